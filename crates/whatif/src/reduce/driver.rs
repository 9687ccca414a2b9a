//! Runs `llvm-reduce`.
//!
//! Its test is one line of shell that names the candidate on one pipe and reads the answer from
//! another. So every candidate is traced from this process, in the engine's own jail and limits, and
//! the best one so far is at hand if time runs out.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Instant;

use engine::Toolchain;
use sandbox::{Command, End};

use super::Reducer;
use super::oracle::Oracle;
use crate::Result;

/// The shell knows only descriptors of one digit.
const ASK: i32 = 8;
const ANSWER: i32 = 9;
const SHELL: &str = "/bin/sh";
const LONGEST_PATH: u64 = 4096;

/// Makes `best` as small as it can. True if `llvm-reduce` ran to its end.
pub(super) fn shrink(reducer: &Reducer, toolchain: &Toolchain, oracle: &mut Oracle, best: &mut String) -> Result<bool> {
    let scratch = tempfile::Builder::new().prefix("passtrail-reduce-").tempdir()?;
    fs::write(scratch.path().join("input.ll"), &best)?;
    let (questions, ask) = io::pipe()?;
    let (answer, mut answers) = io::pipe()?;
    let child =
        command(reducer, toolchain, scratch.path())?.inherit(ASK, ask).inherit(ANSWER, answer.try_clone()?).spawn()?;

    let started = Instant::now();
    // Printing can lengthen a text, and so can a reduction that adds arguments, but not by much.
    let longest = 2 * best.len() as u64 + (1 << 16);
    let mut questions = BufReader::new(questions);
    loop {
        let mut path = String::new();
        if questions.by_ref().take(LONGEST_PATH).read_line(&mut path)? == 0 {
            break;
        }
        if reducer.time.is_some_and(|time| started.elapsed() > time) {
            return Ok(false);
        }
        let accepted = match read_candidate(scratch.path(), path.trim_end(), longest) {
            Some(candidate) if oracle.accepts(&candidate, best)? => {
                *best = candidate;
                true
            }
            _ => false,
        };
        answers.write_all(if accepted { b"0\n" } else { b"1\n" })?;
    }
    let output = child.wait()?;
    if output.end == End::Cancelled {
        return Err(engine::Error::new(engine::ErrorKind::Cancelled, "the reduction was cancelled").into());
    }
    Ok(output.succeeded())
}

fn command(reducer: &Reducer, toolchain: &Toolchain, scratch: &Path) -> Result<Command> {
    let jail = reducer.engine.jail(toolchain).map(|mut jail| {
        jail.readable.push(SHELL.into());
        jail.writable.push(scratch.into());
        jail.may_start_programs = true;
        jail
    });
    let test = format!("echo \"$0\" >&{ASK} && read answer <&{ANSWER} && exit \"$answer\"");
    let command = reducer.engine.command(toolchain, "llvm-reduce", reducer.control)?;
    let command = command.jail(jail).current_dir(scratch).env("TMPDIR", scratch);
    Ok(command.args([
        &format!("--test={SHELL}"),
        "--test-arg=-c",
        &format!("--test-arg={test}"),
        "-o=output.ll",
        "input.ll",
    ]))
}

/// The name comes from a jailed program, so it counts only if it is a plain file in that program's own folder.
fn read_candidate(scratch: &Path, path: &str, longest: u64) -> Option<String> {
    let path = scratch.join(Path::new(path).file_name()?);
    let file: File = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    file.metadata().ok().filter(|about| about.is_file() && about.len() <= longest)?;
    io::read_to_string(file.take(longest)).ok()
}
