//! Repairs to textual IR. They need its tokens and no more: parsing is left to LLVM.

mod declarations;
mod dump;
mod metadata;
mod optnone;
mod stray;
mod survey;
mod target;
mod tokens;
mod versions;
mod wrapped;

use ir::lexer;
use model::NoteKind;

pub(crate) use target::{declared_triple, is_same_architecture};

use super::document::Document;
use super::{InputOptions, some_of};
use crate::Result;
use survey::Survey;

pub(super) fn repair(document: &mut Document, options: InputOptions) -> Result<()> {
    dump::choose(document)?;
    versions::choose(document);
    wrapped::remove_comment_tails(document);
    stray::remove(document)?;
    let survey = Survey::of(document, options.llvm);
    if !survey.missing_nodes.is_empty() {
        metadata::remove_dangling(document, &survey.missing_nodes);
    }
    declarations::add(document, &survey);
    note_missing_attributes(document, &survey);
    if survey.has_optnone {
        optnone::remove(document, options.keep_optnone);
    }
    target::retarget(document, options);
    Ok(())
}

/// LLVM reads a group that is not defined as an empty one, and says nothing.
fn note_missing_attributes(document: &mut Document, survey: &Survey) {
    let Some(line) = survey.missing_groups.values().min() else { return };
    let groups = some_of(survey.missing_groups.keys());
    let message = format!(
        "The input uses attribute groups that it does not define: {groups}. They hold the CPU and facts such as \
         `nounwind`, so passes may decide otherwise without them."
    );
    document.note(NoteKind::Incomplete, Some(*line), message);
}

/// The name of the function that a line begins to define, with its `@`.
pub(super) fn defined_function(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix("define")?.strip_prefix(char::is_whitespace)?;
    let name = &rest[rest.find('@')?..];
    Some(&name[..name.find('(')?])
}

/// Whether a line begins a definition or declaration of any kind.
pub(super) fn starts_entity(line: &str) -> bool {
    let line = line.trim_start();
    let mut words = line.split_whitespace();
    match (words.next().unwrap_or(""), words.next().unwrap_or("")) {
        // The name can be on a later line.
        ("define" | "declare", _) => line.contains('@') || !line.ends_with(['.', '?', ':', ',']),
        ("target", next) => next.starts_with("triple") || next.starts_with("datalayout"),
        ("attributes", next) => next.starts_with('#'),
        ("module", "asm") | ("uselistorder" | "uselistorder_bb", _) => true,
        (first, _) if first.starts_with('%') => assigned(line).is_some_and(|rest| rest.starts_with("type")),
        (first, _) => {
            first.starts_with("source_filename") || first.starts_with(['@', '!', '$', '^']) && assigned(line).is_some()
        }
    }
}

/// Whether a line is plainly one of a function's body.
pub(super) fn is_instruction(line: &str) -> bool {
    let line = line.trim_start();
    let starts = ["br label %", "br i1 ", "ret void", "ret i", "ret ptr", "store i", "store ptr", "call void @"];
    starts.iter().any(|start| line.starts_with(start))
        || line.starts_with('%') && assigned(line).is_some_and(|rest| !rest.starts_with("type"))
}

/// What follows the `=` of a line that starts with a name and one.
fn assigned(line: &str) -> Option<&str> {
    let name = line.get(1..)?;
    let rest = match name.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?.1,
        None => name.trim_start_matches(|c: char| c.is_ascii() && lexer::is_name_byte(c as u8)),
    };
    Some(rest.trim_start().strip_prefix('=')?.trim_start())
}
