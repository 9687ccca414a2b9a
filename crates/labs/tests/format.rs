//! What needs no LLVM: the file format, and what a student is sent.

use std::collections::BTreeMap;

use passtrail_labs::{Lab, Progress, StudentView, course, draft, glossary};
use proptest::prelude::*;

fn lesson_json(lab: &Lab, progress: &BTreeMap<String, Progress>) -> String {
    serde_json::to_string(&StudentView { lab, progress }.lesson()).unwrap()
}

/// Makes one replacement in the sample, and checks that the fault is on the line that holds `place`.
#[track_caller]
fn assert_fault(old: &str, new: &str, place: &str, message: &str) {
    assert!(draft::SAMPLE.contains(old), "the sample has no `{old}`");
    let text = draft::SAMPLE.replacen(old, new, 1);
    let line = text.lines().position(|line| line.contains(place)).unwrap() as u32 + 1;
    for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let fault = text.parse::<Lab>().unwrap_err();
        assert!(fault.line == line && fault.message.contains(message), "wanted line {line}, `{message}`; got {fault}");
    }
}

#[test]
fn a_fault_has_its_line() {
    assert_fault("+++", "---", "---", "between two `+++`");
    assert_fault("format = 1", "format = 2\nnew = true", "format = 2", "reads format 1");
    assert_fault("minutes = 5", "minuets = 5", "minuets", "unknown field `minuets`");
    assert_fault("id = \"unswitching\"", "id = \"=A1\"", "=A1", "must start with a letter");
    assert_fault("term:loop)", "term:hoop)", "term:hoop", "no term `hoop`");
    assert_fault("#loops", "#lops", "#lops", "`lops` is no tab");
    assert_fault("input=fill", "input=fill pases=sroa", "pases", "no setting `pases`");
    assert_fault("input=fill", "input=fill rules=a:spilt=drop", "spilt", "`spilt` is not");
    assert_fault("```task", "```tsak", "```tsak", "`tsak` is no kind of block");
    assert_fault("kind = \"point\"", "kind = \"pint\"", "pint", "unknown variant `pint`");
    assert_fault("id = \"fate\"", "id = 'latch'", "'latch'", "already a task");
    assert_fault("role=latch", "name=latch", "name=latch", "no field `name`");
    assert_fault("solution = \"cloned\"", "solution = \"merged\"", "merged", "not among the choices");
    assert_fault("solution = 1", "solution = 1\nkeep = \"loop\"", "keep =", "has no `keep`");
    assert_fault("solution = 1", "solution = 1\ninput = \"nil\"", "nil", "no input named `nil`");
    assert_fault(
        "solution = 1",
        "solution = 1\nexplain = \"\"\"\nOne.\n[Two](ftp://a)\"\"\"",
        "ftp:",
        "must start with",
    );
    assert_fault("[\"  br i1 %verbose,\"", "[\"  br i1\"", "replace =", "occurs 2 times");
    assert_fault("[solution]", "[solution]\npasses = \"sroa\"", "[solution]", "`change` does not list");
    assert_fault("when = \"count(loops", "when = \"count(lops", "lops", "expected one of");
    assert_fault("solution = 1", "solution = 1\ninput = fill", "input = fill", "in quotes: `input = \"fill\"`");
    assert_fault("input=fill", "input = fill", "input = fill", "no spaces around the `=`");
    assert_fault("disable\"}\n```", "disable\"}", "input=fill", "never closed");
    assert_fault("[solution]", "[run]\ncalls = [\"fill(x)\"]\n[solution]", "fill(x)", "`x` is neither");
}

#[test]
fn blanks_around_the_settings_do_no_harm() {
    let lab: Lab = format!("\n{}", draft::SAMPLE.replace("+++", "+++ ")).parse().unwrap();
    assert_eq!(lab.tasks[0].line, draft::SAMPLE.parse::<Lab>().unwrap().tasks[0].line + 1);
}

#[test]
fn a_stored_lab_opens_with_the_slips_that_it_was_accepted_with() {
    let text = draft::SAMPLE.trim_end().trim_end_matches('`').replace("opcode=br,role", "opcode=br, role");
    assert!(text.parse::<Lab>().is_err());
    assert_eq!(Lab::from_stored(&text).unwrap().tasks.len(), 4);
}

#[test]
fn a_task_inside_a_quote_is_refused_rather_than_shown() {
    assert_fault("```task", "> ```task\n> solution = 1\n> ```\n\n```task", "> ```task", "cannot be inside");
}

#[test]
fn a_prediction_cannot_follow_what_gives_it_away() {
    let text = draft::SAMPLE.replace("kind = \"question\"", "kind = \"predict\"");
    assert!(text.parse::<Lab>().is_ok());
    let fault = text.replace("blocks(at=input", "blocks(at=end").parse::<Lab>().unwrap_err();
    assert!(fault.message.contains("hides the run that line"), "{fault}");
}

#[test]
fn the_text_stops_at_an_open_prediction_and_holds_no_secret() {
    let lab: Lab = draft::SAMPLE.parse().unwrap();
    let mut progress = BTreeMap::new();
    let sent = lesson_json(&lab, &progress);
    assert!(sent.contains("What will the pass do") && !sent.contains("How many loops call"));
    for secret in ["role=latch", "events(", "jump back to the header", "That is the header", "a loop for each value"] {
        assert!(!sent.contains(secret), "{secret}");
    }

    let mut made = Progress::default();
    made.attempts = 1;
    progress.insert("fate".to_owned(), made);
    progress.entry("latch".to_owned()).or_default().take_hint(lab.task("latch").unwrap());
    let sent = lesson_json(&lab, &progress);
    assert!(sent.contains("Change the branch") && sent.contains("jump back to the header"));
    for secret in ["count(", "trunc", "Make it depend", "still the same in every"] {
        assert!(!sent.contains(secret), "{secret}");
    }
}

#[test]
fn the_course_is_whole() {
    assert!(course::all().len() >= 10);
    for built_in in course::all() {
        let lab = &built_in.lab;
        assert_eq!(course::find(&lab.id).map(|found| found.file), Some(built_in.file), "an id is used twice");
        assert!(!lab.summary.is_empty() && lab.minutes.is_some() && lab.tasks.len() >= 3, "{}", lab.id);
        let mut progress = Progress::default();
        for task in &lab.tasks {
            progress.hints = 0;
            (0..2).for_each(|_| progress.take_hint(task));
            assert_eq!(progress.hints, 2, "`{}` of {} needs graded hints", task.id, lab.id);
        }
    }
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/course")).unwrap();
    let numbered = files.filter(|file| file.as_ref().unwrap().file_name().as_encoded_bytes()[0].is_ascii_digit());
    assert_eq!(numbered.count(), course::all().len(), "a lab's file is not in the course");
    assert!(glossary::terms().iter().all(|term| term.html.starts_with("<p>")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_gives_a_lab_or_a_line(
        cuts in prop::collection::vec((0..draft::SAMPLE.len(), 0..40usize, "[`\"'\\[\\]()=+#/é\n\r\\\\ ]{0,4}"), 1..4),
    ) {
        let mut text: Vec<char> = draft::SAMPLE.chars().collect();
        for (at, length, insert) in cuts {
            text.splice(at.min(text.len())..(at + length).min(text.len()), insert.chars());
        }
        let text = String::from_iter(text);
        if let Err(fault) = text.parse::<Lab>() {
            prop_assert!((1..=text.lines().count() as u32 + 1).contains(&fault.line), "{}", fault);
        }
    }
}
