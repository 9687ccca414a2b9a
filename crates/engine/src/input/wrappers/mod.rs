//! What code gets wrapped in on its way to a person. Each file takes off one wrapper, and only on clear signs of it.

mod diff;
mod escapes;
mod gutter;
mod mail;
mod markdown;

use model::Language;

use super::detect::Signs;
use super::document::Document;

const MOST_LAYERS: usize = 12;

/// Wrappers come in any order: a diff in a fence in a quoted mail.
pub(super) fn unwrap(document: &mut Document, language: Option<Language>) {
    escapes::remove(document);
    for _ in 0..MOST_LAYERS {
        let changed = markdown::remove(document, language)
            || mail::remove(document)
            || diff::remove(document)
            || gutter::remove(document);
        if !changed {
            return;
        }
    }
}

/// The length of each line's prefix, if the lines that have one are the code.
fn prefixed_code(document: &Document, prefix: impl Fn(&str) -> Option<usize>) -> Option<Vec<Option<usize>>> {
    document.lines().find_map(&prefix)?;
    let lengths: Vec<_> = document.lines().map(prefix).collect();
    let lines = || document.lines().zip(&lengths);
    let with = signs_beneath(lines().filter_map(|(line, length)| Some(&line[(*length)?..])));
    // Most files fail here, and are not read again.
    if with == Signs::default() {
        return None;
    }
    let without = Signs::of(lines().filter(|(_, length)| length.is_none()).map(|(line, _)| line));
    with.outweigh(without).then_some(lengths)
}

/// The signs of code in lines that may wear further prefixes.
fn signs_beneath<'a>(lines: impl Iterator<Item = &'a str>) -> Signs {
    let is_mark = |c: char| c.is_whitespace() || c.is_ascii_digit() || ">+|│:.)[]-TZ".contains(c);
    Signs::of(lines.map(|line| line.trim_start_matches(is_mark)))
}
