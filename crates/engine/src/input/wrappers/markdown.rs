//! Fenced code in a bug report or a chat message.

use std::ops::Range;

use model::Language;

use super::signs_beneath;
use crate::input::detect::Signs;
use crate::input::document::{Document, line_number};
use crate::input::ir;

struct Block {
    /// From the opening fence's line to the closing one's, either of which can hold code too.
    lines: Range<usize>,
    signs: Signs,
}

pub(super) fn remove(document: &mut Document, language: Option<Language>) -> bool {
    let blocks = blocks(document);
    if blocks.is_empty() {
        return false;
    }
    let mut is_fenced = vec![false; document.len()];
    blocks.iter().for_each(|block| is_fenced[block.lines.clone()].fill(true));
    let outside = Signs::of(document.lines().zip(is_fenced).filter(|(_, fenced)| !fenced).map(|(line, _)| line));

    let wants_ir = language.is_none_or(|language| language == Language::Ir);
    let with_ir = blocks.iter().position(|block| block.signs.ir_functions > 0 && wants_ir);
    let with_c = blocks.iter().position(|block| block.signs.c_lines > 0);
    // A block with no function may still be what LLVM should be asked about.
    let longest = (0..blocks.len()).max_by_key(|&index| blocks[index].lines.len());
    let Some(chosen) = with_ir.or(with_c).or(longest) else { return false };
    // A comment in a source file can hold a fenced example.
    let is_in_comment =
        document.lines_in(0..blocks[chosen].lines.start).any(|line| line.trim_start().starts_with("/*"));
    let is_most = blocks[chosen].lines.len() * 2 > document.len() && outside.ir_functions == 0;
    if is_in_comment || !(outside == Signs::default() || blocks[chosen].signs.outweigh(outside) || is_most) {
        return false;
    }

    // Reports often give a function, and then its metadata in a block of its own.
    let continues = |block: &&Block| {
        with_ir.is_some()
            && block.signs.ir_functions == 0
            && document.lines_in(block.lines.clone()).any(ir::starts_entity)
    };
    let rest = blocks[chosen + 1..].iter().take_while(continues);
    let kept: Vec<_> = [&blocks[chosen]].into_iter().chain(rest).map(|block| block.lines.clone()).collect();
    let had_text = document.keep_only(&kept);
    kept.iter().for_each(|lines| remove_fences(document, lines.clone()));

    let (first, last) = (kept[0].start, kept[kept.len() - 1].end - 1);
    let message = if blocks.len() > kept.len() {
        let (count, first, last) = (blocks.len(), line_number(first), line_number(last));
        format!("Of {count} Markdown code blocks, took the code in lines {first} to {last}.")
    } else if had_text {
        "Removed a Markdown fence and the text around it.".into()
    } else {
        "Removed a Markdown fence.".into()
    };
    document.note_repair(first, message);
    true
}

fn blocks(document: &Document) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut open = None;
    let mut close = |lines: Range<usize>| {
        let opening = document.line(lines.start);
        let opening = code_after_fence(&opening[fence_after_words(opening).unwrap_or(0)..]);
        let code = opening.into_iter().chain(document.lines_in(lines.start + 1..lines.end));
        let code = code.map(|line| &line[..closing_fence(line).unwrap_or(line.len())]);
        blocks.push(Block { signs: signs_beneath(code), lines });
    };
    for (index, line) in document.lines().enumerate() {
        match open {
            None if code_after_fence(line).is_some_and(|code| code.trim_end().ends_with("```")) => {
                close(index..index + 1)
            }
            None if code_after_fence(line).is_some() || fence_after_words(line).is_some() => open = Some(index),
            Some(start) if code_after_fence(line).is_some() || closing_fence(line).is_some() => {
                close(start..index + 1);
                open = None;
            }
            _ => {}
        }
    }
    if let Some(start) = open {
        close(start..document.len());
    }
    blocks
}

/// If the line starts with a fence, the code on it. A lone word there names the language.
fn code_after_fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    // Clang underlines with tildes too, but with more of them, or with a caret.
    let is_tildes = line.starts_with("~~~") && !line.starts_with("~~~~~") && !line.contains('^');
    if !line.starts_with("```") && !is_tildes {
        return None;
    }
    let rest = line.trim_start_matches(['`', '~']);
    let code = ["llvm ", "ll ", "c ", "cpp ", "c++ "].iter().find_map(|name| rest.strip_prefix(name)).unwrap_or(rest);
    Some(if code.trim().contains([' ', '#']) && !rest.contains("title=") { code } else { "" })
}

/// Where a fence opens at the end of a sentence, as in "This is the IR: ```llvm". Chat programs take that for one.
fn fence_after_words(line: &str) -> Option<usize> {
    let start = closing_fence(line)?;
    let is_sentence =
        line.trim_start_matches("**").starts_with(char::is_alphabetic) && !line[..start].contains(['{', '}']);
    let rest = line[start..].trim_start_matches('`');
    // Words in backticks within a sentence are no block.
    (is_sentence && rest.split_once("```").is_none()).then_some(start)
}

/// Where a line has a fence that is in no string or comment.
fn closing_fence(line: &str) -> Option<usize> {
    let start = line.find("```")?;
    let before = &line[..start];
    let is_quoted = before.matches('"').count() % 2 == 1
        || before.trim_start().starts_with([';', '/', '*']) && !line.starts_with("**");
    (!is_quoted || line.trim_end().ends_with("```")).then_some(start)
}

fn remove_fences(document: &mut Document, lines: Range<usize>) {
    let last = lines.end - 1;
    // What is in an indented fence is indented with it.
    let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let indent = spaces(document.line(lines.start));
    lines.clone().for_each(|index| document.cut_start(index, indent.min(spaces(document.line(index)))));
    document.cut_start(lines.start, fence_after_words(document.line(lines.start)).unwrap_or(0));
    let opening = document.line(lines.start);
    document.cut_start(lines.start, opening.len() - code_after_fence(opening).map_or(0, str::len));
    let closing = document.line(last);
    let code = if code_after_fence(closing).is_some() {
        ""
    } else {
        &closing[..closing_fence(closing).unwrap_or(closing.len())]
    };
    document.set(last, code.into());
}
