//! What the end-to-end tests share: a server, a browser and real code.

pub mod browser;
pub mod corpus;
pub mod postgres;
pub mod server;
pub mod shapes;

use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the checkout.
pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The `passtrail` binary that Cargo built for the running test, unless `PASSTRAIL_BINARY` names another.
pub fn binary() -> PathBuf {
    if let Some(chosen) = std::env::var_os("PASSTRAIL_BINARY") {
        return chosen.into();
    }
    let test = std::env::current_exe().expect("a test knows its own path");
    test.ancestors().nth(2).expect("tests run from Cargo's `deps` folder").join("passtrail")
}

pub fn passtrail() -> Command {
    Command::new(binary())
}

/// A program of one LLVM version, such as `opt`. A missing toolchain fails the test.
pub fn llvm_tool(llvm: u32, name: &str) -> Command {
    let listed = passtrail().args(["toolchains", "--format", "json"]).output().expect("passtrail runs");
    let listed: Vec<serde_json::Value> = serde_json::from_slice(&listed.stdout).expect("a list of toolchains");
    let bin = listed.iter().find(|tool| tool["llvm"] == llvm).and_then(|tool| tool["bin"].as_str());
    Command::new(Path::new(bin.unwrap_or_else(|| panic!("no LLVM {llvm}; run the tests with ./x test"))).join(name))
}

/// Compiles one C++ file into a library that this LLVM's `opt` can load.
pub fn build_plugin(llvm: u32, source: &Path, library: &Path) {
    let flags = stdout_of(llvm_tool(llvm, "llvm-config").arg("--cxxflags")).replace("-I/", "-isystem/");
    let mut compiler = Command::new(std::env::var("PASSTRAIL_CXX").unwrap_or("g++".into()));
    compiler.args(flags.split_whitespace()).args(["-Og", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]);
    stdout_of(compiler.arg(source).arg("-o").arg(library));
}

/// Runs a command that must succeed, and gives what it printed.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
