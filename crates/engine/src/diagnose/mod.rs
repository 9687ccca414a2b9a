//! What LLVM wrote to stderr, and how it ended, in words for the user.

mod failure;
mod message;

use model::ledger::{Outline, Pass};
use model::run::{FailureKind, Note};
use model::{NoteKind, StepId, StepState};
use sandbox::End;

pub(crate) use failure::{failure, interrupted, too_large};
pub(crate) use message::STDIN;

use crate::{Error, ErrorKind, Limits, Toolchain, input};
use message::messages;

const MOST_WARNINGS: usize = 20;

/// Why a program ended before any pass ran. A place is in the text that the program read.
pub(crate) fn refusal(output: &sandbox::Output, toolchain: &Toolchain, limits: Limits) -> Error {
    if output.end == End::Cancelled {
        return Error::cancelled();
    }
    if let Some((kind, what)) = failure::limit(output, limits) {
        return Error::new(ErrorKind::Stopped(kind), format!("LLVM {what} before its first pass."));
    }
    let told = message::tidy(&output.stderr, toolchain);
    if let Some(fault) = load_failure(&output.stderr, toolchain) {
        return fault;
    }
    if output.succeeded() {
        return Error::input("LLVM ran no pass: a flag or option made it stop before the optimizer");
    }
    let errors: Vec<_> = messages(&told).into_iter().filter(|message| message.is_error).collect();
    if let Some((first, others)) = errors.split_first().filter(|(first, _)| first.place.is_some()) {
        return first.to_error(others.len());
    }
    // `report_fatal_error` aborts too, but it has said what it will not take.
    if failure::signal(output).is_some() && !told.contains("LLVM ERROR") && !told.contains("error in backend") {
        let message = format!("LLVM crashed before its first pass. {}", told.lines().next().unwrap_or(""));
        return Error::new(ErrorKind::Stopped(FailureKind::Crash), message.trim_end());
    }
    let lines = told.lines().filter(|line| !line.starts_with("warning: ") && !line.contains(" --help'"));
    let lines = lines.map(|line| line.trim_start_matches("error: ").trim_start_matches("LLVM ERROR: "));
    Error::input(lines.take(12).collect::<Vec<_>>().join("\n"))
}

/// A library or a plugin that cannot be loaded. LLVM 16 only warns of a plugin that it cannot load, and runs on without it.
pub(crate) fn load_failure(stderr: &str, toolchain: &Toolchain) -> Option<Error> {
    // The dynamic loader begins its complaints with the program's path.
    const LOADER_SIGNS: &[&str] =
        &["error while loading shared libraries", "symbol lookup error", "not found (required by"];
    let first_line = stderr.lines().next()?;
    if first_line.starts_with(&*toolchain.bin.to_string_lossy())
        && LOADER_SIGNS.iter().any(|sign| first_line.contains(sign))
    {
        return Some(Error::system(format!(
            "LLVM {} cannot start: {first_line}. In the jail it has no LD_LIBRARY_PATH, and sees only its own `lib` \
             folder and the system's.",
            toolchain.llvm
        )));
    }
    const SIGNS: &[&str] = &[
        "Failed to load passes from",
        "LLVM ERROR: Could not load library",
        "LLVM ERROR: Plugin entry point",
        "LLVM ERROR: Wrong API version",
        "error: unable to load plugin",
    ];
    let is_sign = |line: &&str| SIGNS.iter().any(|sign| line.starts_with(sign));
    let complaint = stderr.lines().next().filter(is_sign)?;
    let llvm = toolchain.llvm;
    Some(Error::system(format!(
        "LLVM {llvm} cannot load a plugin, which must be built for this very LLVM: {complaint}"
    )))
}

/// A step that was to be turned off, and was not. Its trace would claim that the pass makes no difference.
pub(crate) fn not_turned_off(skip: &[StepId], outline: &Outline, completed: bool) -> Option<Error> {
    skip.iter().find_map(|&id| {
        let cause = match (outline.steps.get(id.index()), outline.pass_name(id)) {
            (Some(step), _) if step.state == StepState::Skipped => return None,
            (None, _) if !completed => return None,
            (None, _) => format!("the run ends at step {}", outline.steps.len().saturating_sub(1)),
            (_, Pass::INPUT) => "it is the input".into(),
            (_, Pass::RULE) => "it is a rule's doing; remove the rule".into(),
            (_, pass) => format!("LLVM marks `{pass}` as required; take it out of the pipeline"),
        };
        Some(Error::input(format!("step {id} cannot be turned off: {cause}")))
    })
}

/// `own_file` is the name by which the program knows the input.
pub(crate) fn warnings(stderr: &str, toolchain: &Toolchain, own_file: &str) -> Vec<Note> {
    let told = message::tidy(stderr, toolchain);
    let mut notes: Vec<Note> = Vec::new();
    let mut add = |line, message| {
        let note = input::note(NoteKind::LlvmWarning, line, message);
        if notes.len() < MOST_WARNINGS && !notes.contains(&note) {
            notes.push(note);
        }
    };
    for warning in messages(&told).into_iter().filter(|message| !message.is_error) {
        let place = warning.place.as_ref();
        match place.filter(|place| place.file != own_file) {
            // The verifier has said why, in the first line.
            _ if warning.text.starts_with("ignoring invalid debug info") => {
                let cause = told.lines().next().unwrap_or("");
                add(None, format!("LLVM discarded the debug info, which is invalid: {cause}."));
            }
            Some(place) => add(None, format!("{}:{}: {}", place.file, place.line, warning.text)),
            None => add(place.map(|place| place.line), warning.text),
        }
    }
    told.lines().filter(|line| line.contains("is not a recognized")).for_each(|line| add(None, line.into()));
    notes
}
