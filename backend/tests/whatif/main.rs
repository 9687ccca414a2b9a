//! `compare`, `check`, `reduce`, `independent-blocks` and the live queries, on real LLVM.

mod blocks;
mod check;
mod classes;
mod compare;
mod reduce;
mod routes;
mod versions;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// The input of a case such as `fates/unroll-count-consumed`.
fn case(name: &str) -> PathBuf {
    let folder = testkit::in_checkout("fixtures/cases").join(name);
    ["input.ll", "input.c"].map(|file| folder.join(file)).into_iter().find(|path| path.exists()).expect("a case")
}

fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&testkit::stdout_of(command.args(["--format", "json"]))).unwrap()
}

/// The exit code, stdout and stderr.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter()
}
