//! A unified diff, of which the new side is taken.

use std::ops::Range;

use model::NoteKind;

use super::{prefixed_code, signs_beneath};
use crate::input::document::Document;
use crate::input::{brief, ir};

pub(super) fn remove(document: &mut Document) -> bool {
    let files = files(document);
    let new_side = |file: &&File| {
        let lines = file.hunks.iter().flat_map(|hunk| document.lines_in(hunk.clone()));
        let signs = signs_beneath(lines.filter_map(|line| line.strip_prefix(['+', ' '])));
        (signs.ir_functions > 0, signs.c_lines > 0)
    };
    // A patch to LLVM changes C++ and adds a test: the test is what is meant.
    let chosen = files.iter().find(|file| new_side(file).0).or_else(|| files.iter().find(|file| new_side(file).1));
    let Some(file) = chosen.or(files.first()) else { return remove_bare_marks(document) };

    document.keep_only(&file.hunks);
    file.hunks.iter().for_each(|hunk| take_new_side(document, hunk.clone()));
    let first = file.hunks[0].start - 1;
    match &file.name {
        Some(name) if files.len() > 1 => document.note_repair(first, format!("Took the diff's new side of `{name}`.")),
        _ => document.note_repair(first, "Took the new side of a diff."),
    }
    if file.hunks.len() > 1 {
        document.note(NoteKind::Incomplete, Some(first), "The diff lacks the lines between its hunks.");
    }
    true
}

struct File {
    name: Option<String>,
    /// The lines of each hunk, without its header. There is at least one.
    hunks: Vec<Range<usize>>,
}

fn files(document: &Document) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    let (mut name, mut is_new_file, mut index) = (None, true, 0);
    while index < document.len() {
        let line = document.line(index);
        index += 1;
        if let Some(path) = line.strip_prefix("+++ ") {
            (name, is_new_file) = (Some(brief(path.trim_start_matches("b/"))), true);
        }
        if !line.starts_with("@@ -") {
            continue;
        }
        // The header's counts are not relied on, as people trim and edit diffs.
        let is_in_hunk = |&index: &usize| {
            let line = document.line(index);
            let next_is_header = index + 1 < document.len() && document.line(index + 1).starts_with("+++ ");
            let ends_it = line == "-- " || line.starts_with("--- ") && next_is_header;
            !ends_it && (line.is_empty() || line.starts_with([' ', '\u{A0}', '+', '-', '\\']))
        };
        let hunk = index..index + (index..document.len()).take_while(is_in_hunk).count();
        index = hunk.end;
        match files.last_mut().filter(|_| !is_new_file) {
            Some(file) => file.hunks.push(hunk),
            None => files.push(File { name: name.take(), hunks: vec![hunk] }),
        }
        is_new_file = false;
    }
    files
}

/// Marks with no header, as copied from a review page.
fn remove_bare_marks(document: &mut Document) -> bool {
    let is_marked_ir = |line: &str| line.strip_prefix(['+', '-']).is_some_and(ir::is_instruction);
    let added = |line: &str| line.starts_with('+').then_some(1);
    if !document.lines().any(is_marked_ir) && prefixed_code(document, added).is_none() {
        return false;
    }
    let first = document.lines().position(|line| line.starts_with(['+', '-'])).unwrap_or(0);
    take_new_side(document, 0..document.len());
    document.note_repair(first, "Took the new side of a diff.");
    true
}

fn take_new_side(document: &mut Document, lines: Range<usize>) {
    for index in lines {
        match document.line(index).chars().next() {
            Some('-' | '\\') => document.clear(index..index + 1),
            Some(mark @ ('+' | ' ' | '\u{A0}')) => document.cut_start(index, mark.len_utf8()),
            _ => {}
        }
    }
}
