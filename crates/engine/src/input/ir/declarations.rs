//! Functions, variables and types that are used and not declared. Each is declared with what its use shows, and no more.

use std::collections::HashSet;

use ir::lexer::{self, Token};
use model::NoteKind;

use super::survey::{Survey, unquoted};
use super::tokens::{Span, after_group, erase, text_at};
use crate::input::document::Document;
use crate::input::some_of;

/// More tokens than ever stand between `call` and its callee.
const LONGEST_CALL_HEAD: usize = 100;
/// A call whose brackets never close must not cost the rest of the text.
const LONGEST_ARGUMENTS: usize = 1000;

pub(super) fn add(document: &mut Document, survey: &Survey) {
    if survey.lacks_comdats {
        remove_comdats(document);
    }
    if let Some(&line) = survey.missing_pointees.values().min() {
        survey
            .missing_pointees
            .keys()
            .for_each(|name| document.add_line(format!("{} = type opaque", spelt('%', name))));
        let names = some_of(survey.missing_pointees.keys().map(|name| format!("%{name}")));
        document.note(NoteKind::Incomplete, Some(line), format!("Took the undefined types {names} as opaque."));
    }
    if survey.missing_globals.is_empty() {
        return;
    }

    let tokens = lexer::tokens(document.lines());
    let is_missing =
        |token: &Token| token.text.starts_with('@') && survey.missing_globals.contains_key(unquoted(token.text));
    let uses = || (0..tokens.len()).filter(|&index| is_missing(&tokens[index]));
    let (mut declared, mut lines, mut names) = (HashSet::new(), Vec::new(), Vec::new());
    // A function whose address is taken before it is called is still a function.
    let calls = uses().filter(|&index| text_at(&tokens, index + 1) == "(");
    for index in calls.chain(uses()) {
        let token = tokens[index];
        if declared.insert(unquoted(token.text)) {
            lines.push(function(&tokens, index).unwrap_or_else(|| variable(&tokens, index)));
            names.push((token.line, token.text.to_owned()));
        }
    }
    lines.into_iter().for_each(|line| document.add_line(line));

    names.sort();
    let (intrinsics, others): (Vec<_>, Vec<_>) = names.into_iter().partition(|(_, name)| name.starts_with("@llvm."));
    if let Some(&(line, _)) = intrinsics.first() {
        let names = some_of(intrinsics.iter().map(|(_, name)| name));
        document.note_repair(line, format!("Declared {names}, as this LLVM does not declare intrinsics by itself."));
    }
    if let Some(&(line, _)) = others.first() {
        let names = some_of(others.iter().map(|(_, name)| name));
        let message = format!(
            "The input uses {names} without a declaration. Each was declared from its use, with no attributes or \
             contents, so LLVM assumes the worst of it."
        );
        document.note(NoteKind::Incomplete, Some(line), message);
    }
}

fn function(tokens: &[Token], callee: usize) -> Option<String> {
    let tokens = &tokens[..tokens.len().min(callee + LONGEST_ARGUMENTS)];
    let name = tokens[callee].text;
    if text_at(tokens, callee.wrapping_sub(2)) == "personality" {
        return Some(format!("declare i32 {name}(...)"));
    }
    if text_at(tokens, callee + 1) != "(" {
        return None;
    }
    let is_call = |&index: &usize| matches!(tokens[index].text, "call" | "invoke");
    let mut at = (callee.saturating_sub(LONGEST_CALL_HEAD)..callee).rfind(is_call)? + 1;
    // A call whose convention differs from its callee's is undefined behaviour, and would be deleted.
    let mut convention = String::new();
    let result = loop {
        if let Some(end) = type_end(&tokens[..callee], at) {
            break at..end;
        }
        let word = tokens[..callee].get(at)?.text;
        if word == "cc" {
            convention = format!("cc {} ", text_at(tokens, at + 1));
        } else if word.ends_with("cc")
            || ["spir_", "amdgpu_", "ptx_", "aarch64_"].iter().any(|start| word.starts_with(start))
        {
            convention = format!("{word} ");
        }
        at = if word == "(" { after_group(tokens, at) } else { at + 1 };
    };
    let parameters = if text_at(tokens, result.end) == "(" {
        joined(&tokens[result.end..after_group(tokens, result.end)])
    } else {
        format!("({})", argument_types(tokens, callee + 1)?.join(", "))
    };
    Some(format!("declare {convention}{} {name}{parameters}", joined(&tokens[result])))
}

fn argument_types(tokens: &[Token], open: usize) -> Option<Vec<String>> {
    let (mut types, mut at) = (Vec::new(), open + 1);
    while text_at(tokens, at) != ")" {
        let end = type_end(tokens, at)?;
        types.push(joined(&tokens[at..end]));
        at = end;
        while !matches!(tokens.get(at)?.text, "," | ")") {
            at = if tokens[at].nesting() > 0 { after_group(tokens, at) } else { at + 1 };
        }
        at += usize::from(tokens[at].text == ",");
    }
    Some(types)
}

/// Where the type that starts at a token ends, if one starts there.
fn type_end(tokens: &[Token], start: usize) -> Option<usize> {
    let first = tokens.get(start)?.text;
    let mut end = match first {
        "{" | "[" | "<" => after_group(tokens, start),
        "target" => after_group(tokens, start + 1),
        _ if lexer::is_type(first) || first.starts_with('%') => start + 1,
        _ => return None,
    };
    loop {
        end = match text_at(tokens, end) {
            "*" => end + 1,
            "addrspace" => after_group(tokens, end + 1),
            "(" if text_at(tokens, after_group(tokens, end)) == "*" => after_group(tokens, end),
            _ => return Some(end),
        }
    }
}

/// An array of no length claims no size and no alignment.
fn variable(tokens: &[Token], index: usize) -> String {
    let before = |distance: usize| text_at(tokens, index.wrapping_sub(distance));
    let space = if before(4) == "addrspace" { format!("addrspace({}) ", before(2)) } else { String::new() };
    let is_per_thread = (1..8).any(|distance| before(distance).starts_with("@llvm.threadlocal.address"));
    let storage = if is_per_thread { "thread_local " } else { "" };
    format!("{} = external {storage}{space}global [0 x i8]", tokens[index].text)
}

/// A comdat only tells the linker which copy to keep.
fn remove_comdats(document: &mut Document) {
    let tokens = lexer::tokens(document.lines());
    let (mut spans, mut first) = (Vec::new(), None);
    for index in (1..tokens.len()).filter(|&index| tokens[index].text == "comdat") {
        let start = index - usize::from(tokens[index - 1].text == ",");
        let end = if text_at(&tokens, index + 1) == "(" { tokens.len().min(index + 4) } else { index + 1 };
        spans.extend(tokens[start..end].iter().map(Span::of));
        first = first.or(Some(tokens[index].line));
    }
    erase(document, spans);
    document.note(NoteKind::Incomplete, first, "Left out each `comdat`, as the input defines none.");
}

fn spelt(sigil: char, name: &str) -> String {
    if name.bytes().all(lexer::is_name_byte) { format!("{sigil}{name}") } else { format!("{sigil}\"{name}\"") }
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}
