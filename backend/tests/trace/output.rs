//! What the command prints and saves.

use testkit::passtrail;

use crate::{LOOP, assert_says, finish, report, trace};

const LOST: &str = include_str!("../../../fixtures/cases/source/c-nounroll-lost-to-switch/input.c");

#[test]
fn the_story_starts_with_the_worst_and_demangles() {
    let story = trace(LOST, "--language c++").succeeded().stdout;
    assert_says(
        &story,
        &["lost     line 7: #pragma nounroll", "dropped llvm.loop.unroll.disable in skip_separators(void*)"],
    );
    assert!(story.find("unroll.disable") < story.find("mustprogress") && !story.contains('\x1B'), "{story}");
}

#[test]
fn the_story_keeps_the_inputs_control_characters_from_the_terminal() {
    let story = trace(&LOOP.replace("@total", "@\"\\1B[2J\""), "--passes loop-unroll --all").succeeded().stdout;
    assert!(story.contains("[2J") && !story.contains('\x1B'), "{story}");
}

#[test]
fn a_report_can_keep_to_some_functions() {
    let source = include_str!("../../../fixtures/cases/source/pragmas-end-four-ways/input.c");
    let kept = report(&format!("#define restrict\n{source}"), "--language c++ --function tiny --function 'ch*'");
    assert_eq!(kept.verdicts.iter().map(|verdict| verdict.line).collect::<Vec<_>>(), [9, 14]);
    assert!(
        !kept.events.is_empty()
            && kept.events.iter().all(|event| event.function.contains("tiny") || event.function.contains("chain"))
    );
    trace(source, "--function tinny").is_refused(&["`tinny`", "tiny"]);
}

#[test]
fn a_saved_trace_holds_the_same_report_and_the_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let printed = report(LOST, &format!("--output {}", file.path().display()));
    let saved = trail::Trail::open(std::fs::read(file.path()).unwrap()).unwrap();
    assert_eq!((trail::report::report(&saved).unwrap(), saved.run().request.source.as_str()), (printed, LOST));
}

#[test]
fn bad_paths_are_refused_and_the_input_is_never_overwritten() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), LOOP).unwrap();
    finish(passtrail().arg("trace").arg(file.path()).arg("--emit-ir").arg(file.path()), b"")
        .is_refused(&["is the input"]);
    finish(passtrail().args(["trace", "nonesuch.ll"]), b"").is_refused(&["nonesuch.ll: cannot read"]);
    trace(LOOP, "--output nonesuch/t.trail").is_refused(&["cannot write nonesuch/t.trail"]);
}

#[test]
fn a_full_disk_leaves_the_old_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saved.trail");
    std::fs::write(&file, "the old trace").unwrap();
    // With the signal ignored, a write past this limit fails as one to a full disk does. The input is within it.
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" trace - --output \"$1\"";
    let mut shell = std::process::Command::new("bash");
    let done = finish(shell.args(["-c", limited]).arg(testkit::binary()).arg(&file), b"int f(int a) { return a; }");
    done.is_refused(&["cannot write", "saved.trail"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "the old trace");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn errors_keep_control_characters_from_the_terminal() {
    for command in ["trace", "check", "open", "lab verify"] {
        let done = finish(passtrail().args(command.split(' ')).arg("none\x1B[2J.ll"), b"");
        assert!(
            done.code == Some(2) && !(done.stdout.clone() + &done.stderr).contains('\x1B'),
            "{command}: {}",
            done.stderr
        );
    }
    let done = trace(&LOOP.replace("@total", "@\"\\1B[2J\""), "--function other");
    assert!(done.stderr.contains("[2J") && !done.stderr.contains('\x1B'), "{}", done.stderr);
}

#[test]
fn bash_completes_a_flag_and_each_command_has_a_man_page() {
    let complete = r#"source <("$0" completions bash); COMP_WORDS=(passtrail trace --pas); COMP_CWORD=2
                      _passtrail passtrail --pas trace; echo "${COMPREPLY[*]}""#;
    let mut bash = std::process::Command::new("bash");
    assert_eq!(testkit::stdout_of(bash.args(["-c", complete]).arg(testkit::binary())), "--passes\n");

    let folder = tempfile::tempdir().unwrap();
    testkit::stdout_of(passtrail().arg("man").arg(folder.path()));
    let page = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_says(&page("passtrail.1"), &[".TH passtrail 1", r"passtrail\-trace(1)"]);
    assert_says(&page("passtrail-trace.1"), &[r"\-\-passes"]);
}
