//! `passtrail trace` and `passtrail toolchains`, and the engine behind them, with real LLVM.

mod builds;
mod codegen;
mod failures;
mod history;
mod jail;
mod output;
mod pasted;
mod pipelines;
mod rust;
mod toolchains;
mod verdicts;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use model::NoteKind;
use model::report::Report;

const VERSIONS: [u32; 3] = [22, 19, 16];
const LOOP: &str = include_str!("../../../fixtures/cases/pasted/clean/input.ll");

struct Done {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// `passtrail trace -` with arguments as a shell would split them.
fn trace(source: &str, arguments: &str) -> Done {
    finish(testkit::passtrail().args(["trace", "-"]).args(shlex::split(arguments).unwrap()), source.as_bytes())
}

fn report(source: &str, arguments: &str) -> Report {
    trace(source, &format!("--format json {arguments}")).report()
}

fn final_ir(source: &str, arguments: &str) -> String {
    trace(source, &format!("--emit-ir - {arguments}")).succeeded().stdout
}

fn finish(command: &mut Command, stdin: &[u8]) -> Done {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refusal of the arguments comes before the input is read.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Done { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

fn bin_folder(llvm: u32) -> PathBuf {
    PathBuf::from(testkit::llvm_tool(llvm, "opt").get_program()).with_file_name("")
}

fn notes(report: &Report, kind: NoteKind) -> String {
    report.notes.iter().filter(|note| note.kind == kind).map(|note| format!("{}\n", note.message)).collect()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

impl Done {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn report(self) -> Report {
        serde_json::from_str(&self.succeeded().stdout).unwrap()
    }

    #[track_caller]
    fn is_refused(&self, parts: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        assert_says(&self.stderr, parts);
    }
}
