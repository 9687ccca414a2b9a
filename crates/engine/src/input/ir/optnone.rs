//! At `-O0` clang marks every function `optnone`, and passes then skip it without a word.

use std::collections::HashMap;
use std::ops::Range;

use ir::lexer::{self, Token};
use model::NoteKind;

use super::tokens::{Span, after_group, erase, text_at};
use crate::input::document::Document;
use crate::input::some_of;

/// A defined function, and those of its attributes that bear on optimizing it, from its header and its groups.
struct Function<'a> {
    name: Token<'a>,
    attributes: Vec<Token<'a>>,
}

pub(super) fn remove(document: &mut Document, keep: bool) {
    let tokens = lexer::tokens(document.lines());
    let functions = functions(&tokens);
    let has = |function: &Function, word: &str| function.attributes.iter().any(|token| token.text == word);
    let marked: Vec<_> = functions.iter().filter(|function| has(function, "optnone")).collect();
    let Some(line) = marked.first().map(|function| function.name.line) else { return };
    let names = some_of(marked.iter().map(|function| function.name.text));

    // At `-O0` no function is left for the inliner to decide on. Anywhere else, someone asked for `optnone`.
    let is_unoptimized = functions.iter().all(|function| has(function, "noinline") || has(function, "alwaysinline"));
    let is_lit_test = document.lines().any(|line| line.trim_start_matches([';', ' ']).starts_with("RUN:"));
    if keep || is_lit_test || !is_unoptimized {
        let message = format!("Most passes skip {names}, which is marked `optnone`.");
        return document.note(NoteKind::Optnone, Some(line), message);
    }
    let words =
        marked.into_iter().flat_map(|function| &function.attributes).filter(|token| token.text != "alwaysinline");
    let mut spans: Vec<_> = words.map(Span::of).collect();
    spans.extend(emptied_groups(&tokens));
    erase(document, spans);
    let message = format!(
        "Removed `optnone`, and the `noinline` that comes with it, from {names}, which passes would have skipped. \
         `-O0` output also lacks `!tbaa` and lifetimes: for what the optimizer really gets, give the source, or use \
         `clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm`."
    );
    document.note(NoteKind::Optnone, Some(line), message);
}

fn functions<'a>(tokens: &[Token<'a>]) -> Vec<Function<'a>> {
    let words_in = |range: Range<usize>| {
        let words = tokens[range].iter().filter(|token| matches!(token.text, "optnone" | "noinline" | "alwaysinline"));
        words.take(3).copied().collect::<Vec<_>>()
    };
    let groups: HashMap<_, _> = groups(tokens).map(|group| (tokens[group.start + 1].text, words_in(group))).collect();
    let mut functions = Vec::new();
    let mut rest = 0..tokens.len();
    while rest.any(|index| tokens[index].text == "define") {
        let Some(name) = rest.find(|&index| tokens[index].text.starts_with('@')) else { break };
        rest.start = after_group(tokens, name + 1);
        let header = rest.start..rest.find(|&index| tokens[index].text == "{").unwrap_or(tokens.len());
        let own_groups = tokens[header.clone()].iter().filter_map(|token| groups.get(token.text)).flatten().copied();
        functions.push(Function { name: tokens[name], attributes: own_groups.chain(words_in(header)).collect() });
    }
    functions
}

/// Each `attributes #N = { … }`.
fn groups(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..tokens.len()).filter(|&at| tokens[at].text == "attributes" && text_at(tokens, at + 3) == "{");
    starts.map(|start| {
        let length = tokens[start + 1..].iter().position(|token| matches!(token.text, "}" | "attributes"));
        start..length.map_or(tokens.len(), |length| start + length + 2)
    })
}

/// LLVM refuses a group that holds nothing.
fn emptied_groups(tokens: &[Token]) -> Vec<Span> {
    let is_emptied = |group: &&[Token]| {
        group.iter().any(|token| token.text == "optnone")
            && group.iter().skip(4).all(|token| matches!(token.text, "optnone" | "noinline" | "}"))
    };
    groups(tokens).map(|group| &tokens[group]).filter(is_emptied).flatten().map(Span::of).collect()
}
