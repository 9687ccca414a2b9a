//! Makes a chosen target or CPU count. `-mtriple` leaves the module's data layout, and `-mcpu` yields to a function's own.

use ir::lexer;
use model::NoteKind;

use super::tokens::{Span, erase, text_at};
use crate::input::InputOptions;
use crate::input::document::Document;

pub(super) fn retarget(document: &mut Document, options: InputOptions) {
    if options.target.is_none() && options.cpu.is_none() {
        return;
    }
    let declared = declared_triple(document.lines()).map(str::to_owned);
    let moves = options.target.zip(declared.as_deref()).filter(|(new, old)| !is_same_architecture(new, old));
    if moves.is_none() && options.cpu.is_none() {
        return;
    }
    let tokens = lexer::tokens(document.lines());
    let (mut spans, mut first) = (Vec::new(), None);
    for (index, token) in tokens.iter().enumerate() {
        let length = match (token.text, text_at(&tokens, index + 1)) {
            ("\"target-cpu\"" | "\"tune-cpu\"" | "\"target-features\"", "=") => 3,
            ("target", "datalayout") if moves.is_some() => 4,
            _ => continue,
        };
        spans.extend(tokens[index..].iter().take(length).map(Span::of));
        first = first.or(Some(token.line));
    }
    erase(document, spans);
    remove_empty_groups(document);
    let message = match (moves, options.cpu) {
        (Some((new, old)), _) => format!(
            "The IR was written for `{old}`. Left out its data layout and CPU to run it for `{new}`; sizes and calling \
             conventions that its front end chose stay as they are."
        ),
        (None, Some(cpu)) if first.is_some() => format!("Put `{cpu}` in place of the CPU that the functions name."),
        _ => return,
    };
    document.note(NoteKind::Repaired, first, message);
}

pub(crate) fn declared_triple<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut lines =
        lines.filter_map(|line| line.trim_start().strip_prefix("target")?.trim_start().strip_prefix("triple"));
    lines.find_map(|rest| rest.split('"').nth(1)).filter(|triple| !triple.is_empty())
}

pub(crate) fn is_same_architecture(one: &str, other: &str) -> bool {
    let architecture = |triple: &str| triple.split('-').next().unwrap_or("").replace("arm64", "aarch64");
    architecture(one) == architecture(other)
}

/// LLVM refuses a group that holds nothing, and reads an undefined one as empty.
fn remove_empty_groups(document: &mut Document) {
    let tokens = lexer::tokens(document.lines());
    let empty = tokens.windows(5).filter(|group| group[0].text == "attributes" && group[4].text == "}");
    let spans = empty.flatten().map(Span::of).collect();
    erase(document, spans);
}
