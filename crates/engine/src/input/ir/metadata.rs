//! Metadata that is used and not defined, as in a pass dump or Compiler Explorer's filtered view.
//!
//! What it said cannot be known, so what refers to it is removed. LLVM's `-allow-incomplete-ir` does so without a word.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use ir::lexer::{self, Token};
use model::NoteKind;

use super::tokens::{Span, after_group, erase, text_at};
use crate::input::document::Document;
use crate::input::some_of;

pub(super) fn remove_dangling(document: &mut Document, undefined: &BTreeSet<u32>) {
    let tokens = lexer::tokens(document.lines());
    let lists = lists(&tokens);
    let lost = spread(&tokens, &lists, undefined);
    let is_lost = |token: &Token| token.node().is_some_and(|node| lost.contains(&node));

    let mut erased = vec![false; tokens.len()];
    // The first line on which each kind of thing is removed.
    let mut kinds: BTreeMap<String, usize> = BTreeMap::new();
    for list in &lists {
        if is_lost(&tokens[list.tokens.start]) {
            erased[list.tokens.clone()].fill(true);
        } else if list.is_open_ended && erase_operands(&tokens, list.tokens.clone(), &mut erased, is_lost) {
            let name = tokens[list.tokens.start];
            let what = if name.node().is_some() { "parts of !llvm.loop" } else { name.text };
            kinds.entry(what.into()).or_insert(name.line);
        }
    }
    for (index, token) in tokens.iter().enumerate() {
        if erased[index] || !is_lost(token) {
            continue;
        }
        if let Some((range, kind)) = attachment(&tokens, index).or_else(|| statement(&tokens, index)) {
            erased[range].fill(true);
            kinds.entry(kind.into()).or_insert(token.line);
        }
    }

    let nodes = some_of(undefined.iter().map(|node| format!("!{node}")));
    let mut message = format!("The input uses metadata that it does not define: {nodes}.");
    if !kinds.is_empty() {
        let kinds = some_of(kinds.keys());
        message += &format!(" What it said is unknown, so {kinds} had to be left out where they refer to it.");
    }
    message += " Paste the `!N = …` lines too; Compiler Explorer hides them unless its IR filters are off.";
    let spans = tokens.iter().zip(erased).filter(|(_, erased)| *erased).map(|(token, _)| Span::of(token)).collect();
    erase(document, spans);
    document.note(NoteKind::Incomplete, kinds.into_values().min(), message);
}

/// The definition of a node or of named metadata.
struct List {
    /// From its name to its closing bracket.
    tokens: Range<usize>,
    /// Each operand stands alone, so it is still true without one: a loop ID, or named metadata.
    is_open_ended: bool,
}

fn lists(tokens: &[Token]) -> Vec<List> {
    let loop_ids: HashSet<_> =
        tokens.windows(2).filter(|pair| pair[0].text == "!llvm.loop").filter_map(|pair| pair[1].node()).collect();
    let (mut lists, mut index) = (Vec::new(), 0);
    while let Some(name) = tokens.get(index) {
        let is_definition = name.text.starts_with('!') && text_at(tokens, index + 1) == "=";
        match (index + 2..index + 5).find(|&at| is_definition && matches!(text_at(tokens, at), "{" | "(")) {
            Some(open) => {
                let is_open_ended = name.node().is_none_or(|node| loop_ids.contains(&node));
                let end = after_group(tokens, open);
                lists.push(List { tokens: index..end, is_open_ended });
                index = end;
            }
            None => index += 1,
        }
    }
    lists
}

/// The undefined nodes, and those that mean nothing without them.
fn spread(tokens: &[Token], lists: &[List], undefined: &BTreeSet<u32>) -> HashSet<u32> {
    let mut users: HashMap<u32, Vec<u32>> = HashMap::new();
    for list in lists.iter().filter(|list| !list.is_open_ended) {
        let mut nodes = tokens[list.tokens.clone()].iter().filter_map(Token::node);
        let Some(user) = nodes.next() else { continue };
        nodes.for_each(|used| users.entry(used).or_default().push(user));
    }
    let (mut lost, mut pending) = (HashSet::new(), Vec::from_iter(undefined.iter().copied()));
    while let Some(node) = pending.pop() {
        if lost.insert(node) {
            pending.extend(users.get(&node).into_iter().flatten());
        }
    }
    lost
}

/// Erases each lost operand with one comma beside it, and tells whether there was any.
fn erase_operands(tokens: &[Token], list: Range<usize>, erased: &mut [bool], is_lost: impl Fn(&Token) -> bool) -> bool {
    let mut any = false;
    for index in list.filter(|&index| is_lost(&tokens[index])) {
        any = true;
        erased[index] = true;
        let comma_before = text_at(tokens, index - 1) == "," && !erased[index - 1];
        if comma_before {
            erased[index - 1] = true;
        } else if text_at(tokens, index + 1) == "," {
            erased[index + 1] = true;
        }
    }
    any
}

/// `, !kind !N`, which on a function has no comma.
fn attachment<'a>(tokens: &[Token<'a>], node: usize) -> Option<(Range<usize>, &'a str)> {
    let kind = text_at(tokens, node.checked_sub(1)?);
    let has_comma = text_at(tokens, node.wrapping_sub(2)) == ",";
    (kind.len() > 1 && kind.starts_with('!')).then(|| (node - 1 - usize::from(has_comma)..node + 1, kind))
}

/// A debug record, or a call with no result that takes the node, on a line of its own.
fn statement<'a>(tokens: &[Token<'a>], node: usize) -> Option<(Range<usize>, &'a str)> {
    let same_line = |token: &&Token| token.line == tokens[node].line;
    // No such statement is longer, and a hostile line must not cost its length for each node in it.
    const LONGEST: usize = 100;
    let start = node - tokens[..node].iter().rev().take(LONGEST).take_while(same_line).count();
    let end = node + tokens[node..].iter().take(LONGEST).take_while(same_line).count();
    let kind = match tokens[start].text {
        record if record.starts_with("#dbg_") => record,
        "call" | "tail" => tokens[start..end].iter().find(|token| token.text.starts_with("@llvm."))?.text,
        _ => return None,
    };
    Some((start..end, kind))
}
