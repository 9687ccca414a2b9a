//! A mail's or a forum's `>` before each line.

use super::prefixed_code;
use crate::input::document::Document;

/// Takes off one layer, so that each reply's own words go with its layer.
pub(super) fn remove(document: &mut Document) -> bool {
    if prefixed_code(document, mark).is_none() {
        return false;
    }
    let quoted: Vec<_> = document.lines().map(mark).collect();
    let is_quoted = |index: usize| quoted.get(index).is_some_and(Option::is_some);
    let Some(first) = quoted.iter().position(Option::is_some) else { return false };
    for (index, mark) in quoted.iter().enumerate() {
        match mark {
            Some(length) => document.cut_start(index, *length),
            // A mail program that wraps a long line leaves its second half unmarked.
            None if index > 0 && is_quoted(index - 1) && is_quoted(index + 1) => {}
            None => document.clear(index..index + 1),
        }
    }
    document.note_repair(first, "Removed the `>` marks of a quotation.");
    true
}

fn mark(line: &str) -> Option<usize> {
    let rest = line.trim_start().strip_prefix('>')?;
    Some(line.len() - rest.strip_prefix([' ', '\u{A0}']).unwrap_or(rest).len())
}
