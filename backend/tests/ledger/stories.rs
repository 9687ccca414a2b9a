//! Each input in `fixtures/stories` has its whole ledger beside it, as text that reads well in a diff.
//! `UPDATE_STORIES=1` rewrites those files; check the change against stock `opt`'s output.

use std::fmt::Write;

use testkit::in_checkout;
use trail::Trail;

use crate::audit::{audit, trace};

fn story(trail: &Trail) -> String {
    let (outline, ledger) = (trail.outline().unwrap(), trail.ledger().unwrap());
    let mut lines = Vec::new();
    for event in &ledger.loop_events {
        let name = |id: model::LoopId| format!("{} (loop {id})", ledger.loops[id.index()].name);
        let other = event.other.map_or(String::new(), |other| format!(", with {}", name(other)));
        lines.push((event.step, event.function, format!("{} {}{other}", name(event.subject), event.change)));
    }
    for event in &ledger.events {
        let annotation = &ledger.annotations[event.annotation.index()];
        let line = annotation.line.map_or(String::new(), |line| format!(" (line {line})"));
        let text = format!(
            "{}{line} {}, {}, {}: {}",
            annotation.key, event.fate, event.evidence, event.severity, event.message
        );
        lines.push((event.step, event.function, text));
    }
    for finding in &ledger.findings {
        lines.push((
            finding.step,
            finding.function,
            format!("finding {}, {}: {}", finding.kind, finding.severity, finding.message),
        ));
    }
    lines.sort_by_key(|(step, ..)| *step);
    lines.iter().fold(String::new(), |mut story, (step, function, text)| {
        writeln!(story, "{} @{}: {text}", outline.pass_name(*step), outline.global_name(*function)).unwrap();
        story
    })
}

#[test]
fn each_input_has_the_ledger_that_is_on_file() {
    let mut faults = String::new();
    let mut inputs: Vec<_> =
        std::fs::read_dir(in_checkout("fixtures/stories")).unwrap().map(|entry| entry.unwrap().path()).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    assert!(!inputs.is_empty());
    for input in inputs {
        let ir = std::fs::read_to_string(&input).unwrap();
        let passes = ir.split('\'').nth(1).expect("a RUN line with a quoted pipeline");
        let rules = ir.lines().filter_map(|line| line.strip_prefix("; RULE: "));
        let options: Vec<_> = rules.flat_map(|rule| ["--rule", rule]).collect();
        let name = input.file_name().unwrap().to_string_lossy();
        assert!(audit(&name, &ir, 22, passes, &[]), "stock opt fails on {name}");

        let (told, file) = (story(&trace(&ir, 22, passes, &options).0), input.with_extension("ledger"));
        if std::env::var_os("UPDATE_STORIES").is_some() {
            std::fs::write(&file, &told).unwrap();
        }
        let expected = std::fs::read_to_string(&file).unwrap_or_default();
        if told != expected {
            let diff = similar::TextDiff::from_lines(&expected, &told);
            writeln!(faults, "{name}:\n{}", diff.unified_diff()).unwrap();
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
