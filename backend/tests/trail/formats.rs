//! Trails of every released format must open for ever. Never remake these samples: add new ones.

use std::fs;
use std::path::{Path, PathBuf};

use model::StepId;
use serde_json::{Value, json};
use testkit::in_checkout;
use trail::Trail;

use crate::positions;

/// The samples hold one and the same trace.
#[test]
fn every_format_reads_as_the_first_did() {
    let sample = |name: &str| fs::read(in_checkout("fixtures/formats").join(name)).unwrap();
    let first = Trail::open(sample("trace-1.trail")).unwrap();
    let then: Value = serde_json::from_slice(&sample("trace-1.json")).unwrap();
    let printed = String::from_utf8(sample("trace-1.ll")).unwrap();
    for version in 1..=2u32 {
        let bytes = sample(&format!("trace-{version}.trail"));
        assert_eq!(bytes[8..12], version.to_le_bytes());
        let trail = Trail::open(bytes).unwrap();
        trail.verify().unwrap();

        assert!(holds(&json!(trail::report::report(&trail).unwrap()), &then), "format {version}");
        assert!(trail.remarks().unwrap().iter().any(|(_, remark)| remark.message.contains("unrolled")));
        assert_eq!(trail.outline(), first.outline(), "format {version}");
        let last = trail.module_text(trail.last_step().unwrap()).unwrap();
        assert!(crate::replay::is_the_same_text(&last, &printed), "{last}");
    }
}

/// Each sample has beside it the report and the final IR that the release which wrote it gave.
#[test]
fn each_sample_opens_whole_and_says_what_it_said() {
    for (version, path) in
        [2u32, 3].into_iter().flat_map(|version| samples(version).into_iter().map(move |path| (version, path)))
    {
        let name = path.file_name().unwrap().to_string_lossy();
        let bytes = fs::read(&path).unwrap();
        assert_eq!(bytes[8..12], version.to_le_bytes(), "{name}");
        let trail = Trail::open(bytes).unwrap();
        trail.verify().unwrap();
        trail.remarks().unwrap();

        let now = json!(trail::report::report(&trail).unwrap());
        assert!(holds(&now, &report_beside(&path)), "{name} now says {now:#}");
        let texts = (0..=trail.last_step().unwrap().0).map(|step| trail.module_text(StepId(step)).unwrap());
        let texts: Vec<_> = texts.collect();
        let (last, printed) = (texts.last().unwrap(), fs::read_to_string(path.with_extension("ll")).unwrap());
        assert!(crate::replay::is_the_same_text(last, &printed), "{name} now ends as {last}");
    }
}

#[test]
fn the_format_2_samples_use_every_fate_finding_class_and_loop_change() {
    let reports: Vec<_> = samples(2).iter().map(|path| report_beside(path)).collect();
    let rows = |list: &'static str| reports.iter().flat_map(move |report| report[list].as_array().unwrap());
    let loop_steps = rows("loops").flat_map(|entry| entry["history"].as_array().unwrap());
    for (released, used) in [
        (positions::FATES, Vec::from_iter(rows("events").map(|event| &event["fate"]))),
        (positions::FINDINGS, Vec::from_iter(rows("findings").map(|finding| &finding["kind"]))),
        (positions::CLASSES, Vec::from_iter(rows("annotations").map(|annotation| &annotation["kind"]))),
        (positions::LOOP_CHANGES, Vec::from_iter(loop_steps.map(|step| &step["change"]))),
    ] {
        for word in released.split_whitespace() {
            assert!(used.contains(&&json!(word)), "no sample has `{word}`");
        }
    }
}

fn samples(version: u32) -> Vec<PathBuf> {
    let files = fs::read_dir(in_checkout(&format!("fixtures/formats/trace-{version}")))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "trail")).collect()
}

fn report_beside(sample: &Path) -> Value {
    serde_json::from_slice(&fs::read(sample.with_extension("json")).unwrap()).unwrap()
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
