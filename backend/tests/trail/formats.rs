//! Trails of every released format must open for ever. Never remake these samples: add new ones.

use std::fs;

use serde_json::Value;
use testkit::in_checkout;
use trail::Trail;

#[test]
fn the_first_format_reads_as_it_did() {
    let sample = |name: &str| fs::read(in_checkout("fixtures/formats").join(name)).unwrap();
    let trail = Trail::open(sample("trace-1.trail")).unwrap();
    trail.verify().unwrap();

    let then: Value = serde_json::from_slice(&sample("trace-1.json")).unwrap();
    assert!(holds(&serde_json::json!(trail::report::report(&trail).unwrap()), &then));
    assert!(trail.remarks().unwrap().iter().any(|(_, remark)| remark.message.contains("unrolled")));

    let last = trail.module_text(trail.last_step().unwrap()).unwrap();
    let printed = String::from_utf8(sample("trace-1.ll")).unwrap();
    assert!(crate::replay::is_the_same_text(&last, &printed), "{last}");
}

/// A report may gain fields, and may change nothing else.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(field, then)| now.get(field).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}
