//! Comments that a mail program has wrapped. Wrapped code needs nothing, as a line end is only a space to IR.

use super::starts_entity;
use crate::input::document::Document;

/// Only the two long comments that LLVM itself prints can be told from code once their `;` is on the line before.
pub(super) fn remove_comment_tails(document: &mut Document) {
    let (mut tails, mut in_predecessors, mut in_attributes) = (Vec::new(), false, false);
    for (index, line) in document.lines().enumerate() {
        let text = line.trim();
        let is_predecessors = || {
            let is_block = |word: &str| word.starts_with('%') && word.len() > 1;
            text.trim_start_matches("preds").trim_start().trim_start_matches('=').split_whitespace().all(is_block)
        };
        let is_attributes = || text.starts_with(|c: char| c.is_ascii_lowercase()) && !starts_entity(text);
        let is_tail = !text.is_empty() && (in_predecessors && is_predecessors() || in_attributes && is_attributes());
        tails.extend(is_tail.then_some(index));
        let is_cut = text.ends_with([',', '=', ';']) || text.ends_with("preds");
        let is_label = text.strip_suffix(';').is_some_and(|code| code.is_empty() || code.trim_end().ends_with(':'));
        in_predecessors = is_cut && (is_tail && in_predecessors || text.contains("; preds") || is_label);
        in_attributes = is_tail && in_attributes || text.starts_with("; Function Attrs:");
    }
    tails.iter().for_each(|&index| document.clear(index..index + 1));
    if let Some(&first) = tails.first() {
        document.note_repair(first, "Left out the ends of comments that had been wrapped onto the next line.");
    }
}
