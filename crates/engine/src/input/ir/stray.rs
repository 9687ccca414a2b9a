//! Lines that are not IR: prose, shell prompts and compiler messages between its definitions, and gaps within them.

use ir::lexer::Lexer;

use super::{is_instruction, starts_entity};
use crate::input::brief;
use crate::input::document::{Document, line_number};
use crate::{Error, Result};

pub(super) fn remove(document: &mut Document) -> Result<()> {
    let mut lexer = Lexer::default();
    let (mut stray, mut remarks) = (Vec::new(), Vec::new());
    // The brackets that are open, and whether the last definition could go on in the next line.
    let (mut open, mut may_continue) = (Vec::new(), false);
    let mut has_body = false;
    for (index, line) in document.lines().enumerate() {
        let text = line.trim();
        if lexer.is_amid_token() || text.starts_with("/*") {
        } else if text.is_empty() || text.starts_with(';') {
            continue;
        } else if open == ["{"] && is_gap(text) {
            let message = format!(
                "`{}` stands for lines that were left out, and LLVM needs the whole function. Paste those lines too, \
                 or delete this one if nothing uses them.",
                brief(text)
            );
            return Err(Error::input(message).at(line_number(index)));
        } else if open.is_empty() && is_instruction(text) && !has_body {
            let message = "this instruction is outside any function. Paste the whole function, from its `define` to \
                           its `}`. If it comes from a pass dump, dump again with `-print-module-scope`.";
            return Err(Error::input(message).at(line_number(index)));
        } else if open.is_empty() && is_stray(text, may_continue) {
            stray.push(index);
            may_continue = false;
            continue;
        }
        let mut remark = None;
        lexer.lex(index, line, |token| {
            let rest = &line[token.start..];
            if remark.is_some()
                || matches!(token.text, "/" | "<") && (rest.starts_with("//") || rest.starts_with("<--"))
            {
                remark = remark.or(Some(token.start));
            } else if token.nesting() > 0 {
                open.push(token.text);
            } else if token.nesting() < 0 {
                open.pop();
            }
        });
        if let Some(start) = remark {
            remarks.push((index, start..line.len()));
            lexer = Lexer::default();
        }
        has_body |= !open.is_empty();
        may_continue = text != "}";
    }

    if let Some(&first) = stray.first() {
        let shown = brief(document.line(first));
        stray.iter().for_each(|&index| document.clear(index..index + 1));
        if document.is_blank() {
            let error = Error::input(format!("expected LLVM IR, but found `{shown}`")).at(line_number(first));
            return Err(Error { column: Some(1), ..error });
        }
        match stray.len() {
            1 => document.note_repair(first, format!("Left out a line that is not IR: “{shown}”")),
            count => document.note_repair(first, format!("Left out {count} lines that are not IR, from “{shown}”")),
        }
    }
    for (index, bytes) in remarks {
        document.erase(index, bytes);
        document.note_repair(index, "Left out remarks that start with `//` or `<--`; IR's comments start with `;`.");
    }
    Ok(())
}

fn is_gap(text: &str) -> bool {
    let inner = text.trim_matches(['[', ']', '<', '>', '(', ')', '/', ' ']);
    inner.starts_with("...") && !text.ends_with([')', '{']) || inner == "..." || matches!(inner, "snip" | "⋮")
}

/// A mistyped definition is not stray: LLVM's error about it is what the user needs.
fn is_stray(text: &str, may_continue: bool) -> bool {
    const KEYWORDS: &[&str] = &["define", "declare", "attributes", "target"];
    if starts_entity(text) || is_instruction(text) || matches!(text, "{" | "}") {
        return false;
    }
    let first = text.split_whitespace().next().unwrap_or("");
    let is_near_keyword = first.len() < 16 && KEYWORDS.iter().any(|word| strsim::damerau_levenshtein(word, first) <= 2);
    let is_broken_name = text.starts_with(['@', '!', '%']) && text.contains(['{', '=']) && !first.eq("%");
    if is_near_keyword && text.contains(['@', '=']) || is_broken_name || text.contains('@') && text.ends_with('{') {
        return false;
    }
    !may_continue || !continues_definition(text)
}

/// Every word that IR can have outside brackets is a keyword in lower case, a number, a name or a string.
fn continues_definition(text: &str) -> bool {
    let code = text.split(['"', ';']).next().unwrap_or(text).trim_end();
    let marks =
        ["--", "- ", "* ", "***", "# ", "##", "$ ", "% ", "...", "</", "==", "[...", "<snip", "{code", "{noformat"];
    let is_sentence = code.ends_with(['.', '?', ':']) || code.contains(": ") || code.contains(['\'', '`', '/']);
    !is_sentence
        && !marks.iter().any(|mark| code.starts_with(mark))
        && !code.starts_with(|c: char| c.is_ascii_uppercase() || !c.is_ascii() || matches!(c, '>' | '~' | '^'))
        && !matches!(code.split(' ').next(), Some("opt" | "clang" | "clang++" | "thanks"))
        || text.starts_with("c\"")
}
