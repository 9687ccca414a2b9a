//! Saved traces of real LLVM runs: what they replay to, and what damage does to their reader.

mod damage;
mod formats;
mod many_loops;
mod positions;
mod replay;
mod typed;

use std::path::Path;

use testkit::{passtrail, stdout_of};
use trail::Trail;

fn trace(input: &Path, llvm: u32, passes: &str, options: &[&str]) -> Trail {
    let saved = tempfile::NamedTempFile::new().unwrap();
    let mut command = passtrail();
    command.arg("trace").arg(input).args(["--llvm", &llvm.to_string(), "--passes", passes]).args(options);
    stdout_of(command.arg("--output").arg(saved.path()));
    Trail::open(std::fs::read(saved.path()).unwrap()).unwrap()
}
