//! Why LLVM stopped in the middle of its pipeline.

use model::interrupt::Interrupted;
use model::ledger::Conclusions;
use model::run::{Failure, FailureKind};
use model::{FindingKind, StepState};
use sandbox::{End, Limit};

use super::message;
use crate::budget::analysis_memory;
use crate::watch::Halt;
use crate::{Error, ErrorKind, Limits, Toolchain};

pub(crate) fn failure(
    output: &sandbox::Output,
    halt: Option<&Halt>,
    conclusions: &Conclusions,
    toolchain: &Toolchain,
    limits: Limits,
) -> Failure {
    let place = running_pass(conclusions);
    let (kind, message) = match (halt, limit(output, limits)) {
        (Some(Halt::TraceSize), _) => (FailureKind::Size, format!("The trace {} {place}.", outgrew(limits))),
        (Some(Halt::Analysis(reason)), _) => analysis_limit(*reason, limits, &place),
        (Some(Halt::Garbled(cause)), _) => {
            (FailureKind::Crash, format!("Passtrail lost track of LLVM {place}: {cause}. That is a bug in Passtrail."))
        }
        // The time went to all the passes so far, and the one at hand may have taken next to none of it.
        (None, Some((FailureKind::Time, what))) => (
            FailureKind::Time,
            format!(
                "LLVM and Passtrail's watching of it {what}, over all the steps so far. They were stopped {place}."
            ),
        ),
        (None, Some((kind, what))) => (kind, format!("LLVM {what} {place}.")),
        (None, None) => (FailureKind::Crash, crash(output, &place, conclusions, toolchain)),
    };
    Failure { kind, message }
}

pub(crate) fn too_large(limits: Limits) -> Error {
    Error::new(ErrorKind::Stopped(FailureKind::Size), format!("The trace {} with the input alone.", outgrew(limits)))
}

/// For an analysis that was stopped with no steps to show.
pub(crate) fn interrupted(reason: Interrupted, limits: Limits, place: &str) -> Error {
    if reason == Interrupted::Cancelled {
        return Error::cancelled();
    }
    let (kind, message) = analysis_limit(reason, limits, place);
    Error::new(ErrorKind::Stopped(kind), message)
}

fn analysis_limit(reason: Interrupted, limits: Limits, place: &str) -> (FailureKind, String) {
    let (kind, limit) = if reason == Interrupted::Memory {
        (FailureKind::Memory, format!("its memory limit of {}", size(analysis_memory(limits).unwrap_or(0))))
    } else {
        (FailureKind::Time, format!("the time limit of {} s", limits.time.unwrap_or_default().as_secs_f32()))
    };
    (kind, format!("Passtrail's analysis ran past {limit} {place}."))
}

/// The limit that a program hit, and words for that to follow "LLVM".
pub(super) fn limit(output: &sandbox::Output, limits: Limits) -> Option<(FailureKind, String)> {
    let is_out_of_memory =
        ["LLVM ERROR: out of memory", "'std::bad_alloc'"].iter().any(|sign| output.stderr.contains(sign));
    Some(match output.end {
        End::Limit(Limit::Time) => (
            FailureKind::Time,
            format!("ran past the time limit of {} s", limits.time.unwrap_or_default().as_secs_f32()),
        ),
        End::Limit(Limit::Memory) => {
            (FailureKind::Memory, format!("ran past the memory limit of {}", size(limits.memory.unwrap_or(0))))
        }
        End::Limit(Limit::Output) => (FailureKind::Size, "printed more than the limit allows".into()),
        End::Limit(Limit::Processes) => (FailureKind::Memory, "started more threads than the limit allows".into()),
        _ if is_out_of_memory && signal(output).is_some() => (FailureKind::Memory, "ran out of memory".into()),
        _ => return None,
    })
}

/// Clang catches the signal, and exits with a code that stands for it.
pub(super) fn signal(output: &sandbox::Output) -> Option<i32> {
    match output.end {
        End::Signalled(signal) => Some(signal),
        End::Exited(code @ 129..) => Some(code - 128),
        _ if output.stderr.contains("Stack dump:") => Some(0),
        _ => None,
    }
}

fn crash(output: &sandbox::Output, place: &str, conclusions: &Conclusions, toolchain: &Toolchain) -> String {
    let told = message::tidy(&output.stderr, toolchain);
    let is_cause = |line: &&str| line.contains("LLVM ERROR") || line.contains("Assertion") || line.contains("error: ");
    let cause = told.lines().find(is_cause).map(|line| line.trim_start_matches("LLVM ERROR: ").trim_end_matches('.'));
    // The code generator reports some errors and goes on, and reads a module's inline assembly before any pass.
    let outline = &conclusions.outline;
    let is_between_passes = outline.steps.last().is_some_and(|step| step.state != StepState::Crashed);
    let is_generating = outline.passes.iter().any(|pass| pass.stage == model::Stage::Codegen);
    let place = if is_generating && is_between_passes { "in the code generator" } else { place };
    let mut message = match (cause, signal(output)) {
        // The verifier has said what is broken, in the first line.
        (Some(cause), _) if cause.contains("Broken ") => {
            format!("LLVM found its own output invalid {place}: {}", told.lines().next().unwrap_or(cause))
        }
        (Some(cause), _) => format!("LLVM gave up {place}: {cause}."),
        (None, Some(libc::SIGSEGV)) => format!("LLVM crashed with a segmentation fault {place}."),
        (None, Some(libc::SIGKILL)) => format!("LLVM was killed {place}, perhaps for want of memory."),
        (None, _) => format!("LLVM crashed {place}."),
    };
    if told.contains("did not reach a fixpoint") && !message.contains("no-verify-fixpoint") {
        message += " That check is for LLVM's own tests: write `instcombine<no-verify-fixpoint>`.";
    }
    if is_generating && ["incbin file", "include file"].iter().any(|what| message.contains(what)) {
        message += " Passtrail lets inline assembly read no file, whether or not it exists.";
    }
    message + &likely_cause(conclusions).unwrap_or_default()
}

/// A malformed annotation in the function at hand. LLVM's verifier lets most of them through.
fn likely_cause(conclusions: &Conclusions) -> Option<String> {
    let Conclusions { outline, ledger, .. } = conclusions;
    let function = outline.steps.last()?.unit.function();
    let malformed = || ledger.findings.iter().filter(|finding| finding.kind == FindingKind::Malformed);
    let annotation = |finding: &model::ledger::Finding| ledger.annotations.get(finding.annotation?.index());
    // A misspelt key is merely ignored.
    let is_read = |finding: &&_| annotation(finding).is_none_or(|entry| model::catalog::lookup(&entry.key).is_some());
    let finding = malformed().filter(is_read).find(|finding| function.is_none_or(|own| own == finding.function))?;
    let name = annotation(finding).map_or("annotation".into(), |entry| match entry.line {
        Some(line) => format!("`{}` in line {line}", entry.key),
        None => format!("`{}`", entry.key),
    });
    Some(format!(" The likely cause is the malformed {name}. {}", finding.message))
}

fn running_pass(conclusions: &Conclusions) -> String {
    let outline = &conclusions.outline;
    let Some(step) = outline.steps.last() else { return "before its first pass".into() };
    let number = model::StepId::after(outline.steps.len() - 1);
    let when = if step.state == StepState::Crashed { "in" } else { "after" };
    let function = step.unit.function().map(|id| format!(" on `{}`", trail::demangle(outline.global_name(id))));
    format!("{when} `{}`{} (step {number})", outline.pass_name(number), function.unwrap_or_default())
}

fn outgrew(limits: Limits) -> String {
    limits.trace_size.map_or("grew too large".into(), |limit| format!("grew past the limit of {}", size(limit)))
}

fn size(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
}
