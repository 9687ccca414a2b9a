//! Adds to LLVM's complaint about IR the user's own line, and what to do.

use std::sync::LazyLock;

use regex::Regex;

use crate::job::Job;
use crate::tool::memory_file;
use crate::{Error, ErrorKind, Toolchain};

/// Syntax, and the first LLVM that reads it.
#[rustfmt::skip]
const NEW_SYNTAX: &[(&str, u32)] = &[
    ("nofpclass(", 17), (" nneg ", 18), (" disjoint ", 18), ("dead_on_unwind", 18), (" writable", 18), ("splat (", 18),
    ("#dbg_", 19), (" range(", 19), ("trunc nuw", 19), ("trunc nsw", 19), ("inbounds nuw", 19), (" nusw ", 19),
    ("getelementptr nuw", 19), ("initializes(", 19), (" samesign ", 20), ("captures(", 21), ("errnomem", 21),
    ("dead_on_return", 21), ("ptrtoaddr", 22), ("nocreateundeforpoison", 22),
];

pub(super) fn explain_ir(mut error: Error, job: &Job) -> Error {
    if error.kind != ErrorKind::Input {
        return error;
    }
    let text = &job.prepared.text;
    let is_parse_error = error.line.is_some();
    let is_past_the_end = error.line.is_some_and(|line| line > job.prepared.user_lines());
    if is_past_the_end {
        // The excerpt would show a declaration that was added.
        error.message.truncate(error.message.find('\n').unwrap_or(error.message.len()));
    }
    let advice = match error.line {
        Some(line) => {
            let at_fault = text.lines().nth((line as usize).wrapping_sub(1)).filter(|_| !is_past_the_end);
            syntax_advice(&error.message, at_fault, job)
        }
        None => other_advice(&error.message, job),
    };
    if !is_parse_error {
        locate_verifier_complaint(&mut error, text);
    }
    if let Some(line) = error.line {
        let place = job.prepared.user_place(line, error.column.unwrap_or(1));
        let last_written =
            || (1..=job.prepared.user_lines()).zip(text.lines()).filter(|(_, line)| !line.is_empty()).last();
        error.line = place.map(|(line, _)| line).or_else(|| last_written().map(|(line, _)| line));
        error.column = place.map(|(_, column)| column).filter(|_| is_parse_error);
    }
    if let Some(advice) = advice {
        error.message += &format!("\n{advice}");
    }
    error
}

pub(crate) fn explain_bitcode(mut error: Error, toolchain: &Toolchain) -> Error {
    if matches!(error.kind, ErrorKind::Input | ErrorKind::Stopped(model::run::FailureKind::Crash)) {
        let llvm = toolchain.llvm;
        let advice = match number_after(&error.message, "Producer: 'LLVM") {
            Some(writer) if writer > llvm => {
                format!("It was written by LLVM {writer}, which is too new for LLVM {llvm}.")
            }
            _ => "The file may be damaged or cut short, or from a newer LLVM.".into(),
        };
        error = Error::input(format!("LLVM {llvm} cannot read the bitcode: {}\n{advice}", error.message));
    }
    error
}

fn syntax_advice(message: &str, line: Option<&str>, job: &Job) -> Option<String> {
    let llvm = job.toolchain.llvm;
    let complaint = message.lines().next()?;
    if ["after getelementptr's type", "after load's type"].iter().any(|sign| complaint.contains(sign)) {
        return Some(
            "This is how IR was written before LLVM 3.7. Since then `load` and `getelementptr` name their type \
             first: `load i32, ptr %p` and `getelementptr i32, ptr %p, i64 1`."
                .into(),
        );
    }
    let Some(line) = line.filter(|_| !complaint.contains("end of file")) else {
        return Some("The text ends too early: a function may lack its last lines or its closing `}`.".into());
    };
    if let Some(name) = undefined_type(complaint, line, &job.prepared.text) {
        return Some(format!(
            "The type `{name}` is not defined, and its layout cannot be guessed. Paste its `{name} = type …` line too; \
             a pass dump has it with `-print-module-scope`."
        ));
    }
    let needed =
        NEW_SYNTAX.iter().filter(|&&(syntax, since)| since > llvm && line.contains(syntax)).max_by_key(|new| new.1);
    let needs = needed.map(|(syntax, since)| format!(" `{}` needs LLVM {since}.", syntax.trim_matches([' ', '('])));
    let writer = number_after(&job.prepared.text, "clang version ").filter(|&writer| writer > llvm);
    let written = writer.map(|writer| format!(" It was written by clang {writer}."));
    let why = needs.or(written);
    match (other_reader(job), why) {
        (Some(other), _) if other < llvm => {
            Some(format!("LLVM {llvm} no longer reads this IR. LLVM {other} does: choose that version."))
        }
        (Some(other), why) => Some(format!(
            "This IR is too new for LLVM {llvm}.{} LLVM {other} reads it: choose that version.",
            why.unwrap_or_default()
        )),
        (None, why) => why.map(|why| format!("This IR may be too new for LLVM {llvm}.{why}")),
    }
}

fn other_advice(message: &str, job: &Job) -> Option<String> {
    if ["unrecognized architecture", "No available targets", "unable to get target"]
        .iter()
        .any(|sign| message.contains(sign))
    {
        let (llvm, back_ends) = (job.toolchain.llvm, job.toolchain.back_ends.join(", "));
        return Some(format!(
            "LLVM {llvm} has no such target here. Choose another target, or an LLVM that has this one. It has: {back_ends}."
        ));
    }
    parameter_advice(message, job)
}

/// For "invalid SimplifyCFG pass parameter 'foo'": what the passes that were given `foo` take.
fn parameter_advice(message: &str, job: &Job) -> Option<String> {
    let wrong = message.split('\'').nth(1).filter(|_| message.contains("parameter") || message.contains("level"))?;
    let typed = job.request.passes.as_deref()?;
    let pass = typed
        .split([',', '(', ')', ' '])
        .find(|pass| pass.split_once('<').is_some_and(|(_, rest)| rest.contains(wrong)))?;
    let listed = job.toolchain.passes().ok()?.find(pass)?;
    Some(format!("`{}` takes: {}", pass.split('<').next()?, listed.parameters.replace(';', ", ")))
}

/// The nearest other version that reads the text.
fn other_reader(job: &Job) -> Option<u32> {
    let mut others = job.engine.toolchains();
    others.retain(|other| other.llvm != job.toolchain.llvm);
    others.sort_by_key(|other| other.llvm.abs_diff(job.toolchain.llvm));
    let reads = |other: &Toolchain| {
        let command = job.engine.command(other, "opt", job.control).ok()?.stdin(memory_file(job.bytes()).ok()?);
        Some(command.arg("-disable-output").output().ok()?.succeeded())
    };
    others.iter().find(|other| reads(other) == Some(true)).map(|other| other.llvm)
}

fn undefined_type<'a>(complaint: &str, line: &'a str, text: &str) -> Option<&'a str> {
    static TYPE: LazyLock<Regex> = LazyLock::new(|| {
        let before = r"(?:alloca|load|store|inbounds|nuw|getelementptr|volatile|global|constant|phi| x|byval\(|sret\()";
        Regex::new(&format!(r#"{before} ?(%"[^"]*"|%[-a-zA-Z$._0-9]+)"#)).expect("a valid pattern")
    });
    if !complaint.contains("sized") && !complaint.contains("undefined type") && !complaint.contains("indices") {
        return None;
    }
    let mut names = TYPE.captures_iter(line).take(20).filter_map(|found| Some(found.get(1)?.as_str()));
    names.find(|name| !text.contains(&format!("{name} = type")))
}

/// The verifier names no line, but prints the instructions at fault.
fn locate_verifier_complaint(error: &mut Error, text: &str) {
    const ENDINGS: &[&str] = &["input module is broken", "Broken module found"];
    let is_ending = |line: &&str| ENDINGS.iter().any(|ending| line.contains(ending));
    let shown = || error.message.lines().filter(|line| !is_ending(line));
    if shown().count() == error.message.lines().count() && !error.message.contains("\n  ") {
        return;
    }
    // Attachments are renumbered, and an alignment may have been added.
    let core = |line: &str| {
        line.split([';', '!', '#'])
            .next()?
            .split(", align")
            .next()
            .map(|core| core.trim().trim_end_matches(',').to_owned())
    };
    let place = shown().filter(|line| line.starts_with("  ")).take(2).last().and_then(core).and_then(|wanted| {
        (1..).zip(text.lines()).find(|(_, line)| core(line).is_some_and(|found| found == wanted)).map(|(line, _)| line)
    });
    error.message = format!("the IR is not valid: {}", shown().collect::<Vec<_>>().join("\n"));
    error.line = place;
}

fn number_after(text: &str, before: &str) -> Option<u32> {
    let rest = text.split_once(before)?.1.trim_start();
    rest[..rest.find(|c: char| !c.is_ascii_digit())?].parse().ok()
}
