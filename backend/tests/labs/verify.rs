//! `passtrail lab verify`.

use labs::course;
use labs::draft::SAMPLE;
use testkit::{in_checkout, passtrail, stdout_of};

/// The exit code, and stderr with the file's name taken out.
fn verify(text: &str) -> (i32, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let output = passtrail().args(["lab", "verify"]).arg(file.path()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).replace(&format!("{}: ", file.path().display()), "");
    (output.status.code().unwrap(), stderr)
}

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

#[test]
fn every_built_in_lab_is_true_of_llvm() {
    let printed = stdout_of(passtrail().args(["lab", "verify"]));
    let tasks: usize = course::all().iter().map(|built_in| built_in.lab.tasks.len()).sum();
    assert_eq!(printed.lines().filter(|line| line.contains(" passes; ")).count(), tasks, "{printed}");
    assert!(!printed.contains("was not tried"), "{printed}");
    // The one small change that passes is right too, as a zero has ended the loop by then.
    let passing: Vec<_> = printed.split("If one is wrong").skip(1).collect();
    assert!(matches!(passing[..], [only] if only.contains("if (v < 1) continue;")), "{printed}");
}

#[test]
fn so_are_the_sample_and_the_manual_s_example() {
    let manual = std::fs::read_to_string(in_checkout("docs/labs.md")).unwrap();
    let example = manual.split("````").nth(1).and_then(|block| block.strip_prefix("markdown\n")).unwrap();
    for text in [SAMPLE, example] {
        assert_eq!(verify(text), (0, String::new()));
    }
}

#[test]
fn each_disagreement_with_llvm_has_its_line() {
    let text = SAMPLE
        .replace("role=header)\"", "role=exiting)\"")
        .replace("solution = 1", "solution = 2")
        .replace("change=cloned", "change=fused")
        .replace("unroll.disable)) == 1", "unroll.disable)) >= 1")
        .replace("successors=2)) == 2", "successors=2)) >= 2")
        + "\n```assert\nevents(fate=dropped)\n```\n";
    let expected = [
        (line_of(&text, "role=exiting"), "task `latch`: this wrong answer passes"),
        (line_of(&text, "change=fused"), "this `show:` link finds nothing"),
        (line_of(&text, "id = \"loops\"") - 1, "task `loops`: the solution is `2`, but the trace gives `1`"),
        (line_of(&text, "id = \"prevent\"") - 1, "task `prevent`: the starting state already passes"),
        (line_of(&text, "fate=dropped"), "this claim is not true of the trace"),
    ];
    assert_eq!(verify(&text), (1, expected.map(|(line, message)| format!("line {line}: {message}\n")).concat()));
}

#[test]
fn what_would_hold_whatever_llvm_does_is_a_fault() {
    let text = SAMPLE
        .replace("Click the block whose branch carries the pragma.", " ")
        .replace("opcode=br,role=header", "opcode=br, role=header")
        .replace("fate(events(key=llvm.loop.unroll.disable))", "opcode(instructions(at=end, role=latch))")
        .replace(r#"["cloned", "consumed", "dropped"]"#, r#"["store", "add", "mul"]"#)
        .replace(r#"solution = "cloned""#, r#"solution = "store""#)
        .replace("count(loops(at=end, calls=log))", "count(loops(at=after:licn))")
        .replace("solution = 1", "solution = 0")
        .replace("successors=2)) == 2", "successors=2)) == 2 and not loops(at=end, contains=laod)")
        + "\n```assert\nnot steps(pass=licm)\nnot loops(at=after:gvn)\nnot events(key=llvm.loop.unrol.*)\n```\n";
    let expected = [
        ("role=header) out", "students would see this link as raw text"),
        ("ask = \" \"", "`ask` has no text"),
        ("opcode(instructions", "task `fate`: the choice `add` is right too"),
        ("licn", "task `loops`: LLVM has no pass `licn`"),
        ("laod", "task `prevent`: LLVM has no opcode `laod`"),
        ("after:gvn", "`gvn` does not run here"),
        ("unrol.*", "the key `llvm.loop.unrol.*` is not in the input"),
    ];
    let (exit, stderr) = verify(&text);
    assert_eq!((exit, stderr.lines().count()), (1, expected.len()), "{stderr}");
    for (printed, (place, message)) in stderr.lines().zip(expected) {
        let line = line_of(&text.replace("))", ")"), place);
        assert!(printed.starts_with(&format!("line {line}: {message}")), "{printed}");
    }
}

#[test]
fn small_changes_to_a_solution_show_what_the_goals_let_through() {
    let printed = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        stdout_of(passtrail().args(["lab", "verify"]).arg(file.path()))
    };
    let text = course::find("reading-ir").unwrap().text;
    let without_run: Vec<_> = text.lines().filter(|line| *line != "[run]" && !line.starts_with("calls =")).collect();
    let printed = printed(&without_run.join("\n").replace("%value, 8", "%value, 3"));
    assert!(printed.contains("add a `[run]`") && printed.contains("ptr %p, i64 2"), "{printed}");
}

#[test]
fn a_fault_in_an_input_has_its_line_in_the_lab() {
    let text = SAMPLE.replace("add i64 %k, 1", "add i64 %nothing, 1");
    let (exit, stderr) = verify(&text);
    assert!(exit == 1 && stderr.starts_with(&format!("line {}: input `fill`", line_of(&text, "%nothing"))), "{stderr}");
}

#[test]
fn a_file_that_is_no_lab_is_bad_input() {
    let text = SAMPLE.replace("kind = \"edit\"", "kind = edit");
    let (exit, stderr) = verify(&text);
    assert!(exit == 2 && stderr.starts_with(&format!("line {}: ", line_of(&text, "kind = edit"))), "{stderr}");
    assert_eq!(passtrail().args(["lab", "verify", "no-such-lab"]).output().unwrap().status.code(), Some(2));
}
