//! A report that shows a function twice, under headings such as "Before:" and "After:". The one before is taken.

use std::collections::HashSet;
use std::ops::Range;

use super::{defined_function, is_instruction, starts_entity};
use crate::input::brief;
use crate::input::document::Document;

const BEFORE: [&str; 5] = ["before", "input", "original", "source", "given"];
const AFTER: [&str; 10] =
    ["after", "output", "result", "becomes", "optimized", "transformed", "expected", "actual", "gives", "produces"];

pub(super) fn choose(document: &mut Document) {
    let labels = remove_labels(document);
    let versions = versions(document, &labels);
    if versions.len() < 2 {
        return;
    }
    let is_before = |lines: &&Range<usize>| {
        let headings = document.lines_in((*lines).clone()).take_while(|line| defined_function(line).is_none());
        let label = labels.iter().find(|(at, _)| lines.contains(at)).map(|(_, label)| label.as_str());
        label
            .or(headings.filter(|line| is_heading(line)).last())
            .is_some_and(|line| says(line, &BEFORE) && !says(line, &AFTER))
    };
    let chosen = versions.iter().find(is_before).unwrap_or(&versions[0]).clone();

    // Declarations and metadata are often given once, above or below both.
    let mut defined: HashSet<_> = document.lines_in(chosen.clone()).filter_map(defined_name).collect();
    let others = (0..document.len()).filter(|index| !chosen.contains(index));
    let shared = others.filter(|&index| {
        let line = document.line(index);
        defined_function(line).is_none() && defined_name(line).is_some_and(|name| defined.insert(name))
    });
    let kept: Vec<_> = shared.map(|index| index..index + 1).chain([chosen.clone()]).collect();
    let start = chosen.clone().find(|&index| defined_function(document.line(index)).is_some()).unwrap_or(chosen.start);
    let name = defined_function(document.line(start)).map(brief).unwrap_or_default();
    let borrowed = if kept.len() > 1 { ", with the definitions that only the others have" } else { "" };
    let (count, line) = (versions.len(), start + 1);
    document.keep_only(&kept);
    document.note_repair(
        start,
        format!(
            "Of {count} versions of `{name}`, took the one at line {line}{borrowed}. To trace another, give it alone."
        ),
    );
}

/// A heading can share its line with the code: `Before: define void @f() {`. Gives the lines that had one, with it.
fn remove_labels(document: &mut Document) -> Vec<(usize, String)> {
    let mut labels = Vec::new();
    for index in 0..document.len() {
        let Some((label, code)) = document.line(index).split_once(':') else { continue };
        if label.starts_with(char::is_alphabetic) && defined_function(code).is_some() && is_heading(label) {
            let label = label.to_owned();
            document.cut_start(index, label.len() + 1);
            document.note_repair(index, "Left out the words before `define`.");
            labels.push((index, label));
        }
    }
    labels
}

/// A new version begins at the last heading before a function is defined again. With no heading there, the second
/// definition is a mistake, of which LLVM is to tell.
fn versions(document: &Document, labels: &[(usize, String)]) -> Vec<Range<usize>> {
    let (mut starts, mut names, mut heading, mut is_in_body) = (vec![0], HashSet::new(), None, false);
    for (index, line) in document.lines().enumerate() {
        if let Some(name) = defined_function(line) {
            let heading = heading.take().or(labels.iter().any(|(at, _)| *at == index).then_some(index));
            if !names.insert(name) {
                let Some(heading) = heading else { return Vec::new() };
                starts.push(heading);
                names = HashSet::from([name]);
            }
            is_in_body = !line.split(';').next().unwrap_or(line).trim_end().ends_with('}');
        } else if is_in_body {
            is_in_body = !line.trim_start().starts_with('}');
        } else if is_heading(line) {
            heading = Some(index);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([document.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

fn is_heading(line: &str) -> bool {
    !starts_entity(line) && !is_instruction(line) && (says(line, &BEFORE) || says(line, &AFTER) || line.trim() == "=>")
}

fn says(line: &str, words: &[&str]) -> bool {
    line.split(|letter: char| !letter.is_alphabetic())
        .any(|word| words.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// What a line outside functions defines, such as `!0`, `@g` or `attributes #1`.
fn defined_name(line: &str) -> Option<&str> {
    let line = Some(line.trim()).filter(|line| starts_entity(line))?;
    if line.starts_with("define") || line.starts_with("declare") {
        let name = &line[line.find('@')?..];
        return name.split('(').next();
    }
    line.split('=').next().map(str::trim)
}
