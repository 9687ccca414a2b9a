//! Sentences above and below C or C++ that has no fence around it. Those around IR are `ir::stray`'s.

use super::is_c;
use crate::input::document::Document;

pub fn remove(document: &mut Document) {
    let is_blank = |index: &usize| document.line(*index).trim().is_empty();
    let Some(first_code) = document.lines().position(is_c) else { return };
    let last_code = document.lines().rposition(|line| line.contains([';', '}', '#'])).unwrap_or(first_code);
    // A return type can stand alone on the line above, so only what a blank line sets apart is taken for prose.
    let above = 0..(0..first_code).rfind(is_blank).unwrap_or(0);
    let below = (last_code.max(first_code)..document.len()).find(is_blank).unwrap_or(document.len())..document.len();
    for range in [above, below] {
        let lines = document.lines_in(range.clone()).map(str::trim);
        let is_code = |line: &str| line.contains([';', '{', '}', '\\']) || line.starts_with(['#', '/']);
        let has_comment = lines.clone().any(|line| line.contains("/*") || line.contains("*/"));
        if !has_comment
            && !lines.clone().any(is_code)
            && lines.clone().any(|line| line.ends_with(['.', '?', '!', ':', ',']))
        {
            let first = range.start + lines.clone().take_while(|line| line.is_empty()).count();
            drop(lines);
            document.clear(range);
            document.note_repair(first, "Left out the text around the code.");
        }
    }
}
