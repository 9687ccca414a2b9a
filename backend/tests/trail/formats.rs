//! Trails of every released format must open for ever. Never remake these samples: add new ones.

use std::fs;

use serde_json::Value;
use testkit::in_checkout;
use trail::Trail;

/// The samples hold one and the same trace.
#[test]
fn every_format_reads_as_the_first_did() {
    let sample = |name: &str| fs::read(in_checkout("fixtures/formats").join(name)).unwrap();
    let first = Trail::open(sample("trace-1.trail")).unwrap();
    let then: Value = serde_json::from_slice(&sample("trace-1.json")).unwrap();
    let printed = String::from_utf8(sample("trace-1.ll")).unwrap();
    for version in 1..=trail::container::VERSION {
        let bytes = sample(&format!("trace-{version}.trail"));
        assert_eq!(bytes[8..12], version.to_le_bytes());
        let trail = Trail::open(bytes).unwrap();
        trail.verify().unwrap();

        assert!(holds(&serde_json::json!(trail::report::report(&trail).unwrap()), &then), "format {version}");
        assert!(trail.remarks().unwrap().iter().any(|(_, remark)| remark.message.contains("unrolled")));
        assert_eq!(trail.outline(), first.outline(), "format {version}");
        let last = trail.module_text(trail.last_step().unwrap()).unwrap();
        assert!(crate::replay::is_the_same_text(&last, &printed), "{last}");
    }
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
