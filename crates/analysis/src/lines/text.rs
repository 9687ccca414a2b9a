//! Finds the lines of globals and instructions in IR text, which LLVM's parser does not keep.
//!
//! This is a scan for opcodes and not a parser: LLVM has already accepted the text.

use ir::lexer::Lexer;

use crate::Map;
use crate::program::words::unquoted;

#[derive(Default)]
pub struct Scanned<'a> {
    pub globals: Map<String, Found<'a>>,
    pub unnamed_bodies: Vec<Found<'a>>,
}

#[derive(Default)]
pub struct Found<'a> {
    pub line: usize,
    pub instructions: Vec<Written<'a>>,
}

pub struct Written<'a> {
    opcode: &'a str,
    line: usize,
    /// Newer LLVMs read a call of `llvm.dbg.*` as a record, which is no instruction.
    is_debug_call: bool,
}

/// Opcodes that are never part of another instruction, so they count wherever they stand.
const STATEMENTS: &[&str] = &[
    "store",
    "br",
    "ret",
    "call",
    "invoke",
    "callbr",
    "switch",
    "indirectbr",
    "unreachable",
    "resume",
    "fence",
    "catchret",
    "cleanupret",
];
/// Words that can begin a line, or follow `=`, without being an opcode.
const CONTINUATIONS: &[&str] = &[
    "tail",
    "musttail",
    "notail",
    "to",
    "unwind",
    "cleanup",
    "catch",
    "filter",
    "label",
    "uselistorder",
    "ptr",
    "align",
];

pub fn scan(text: &str) -> Scanned<'_> {
    let mut scanned = Scanned::default();
    let mut lexer = Lexer::default();
    let lex = |(index, line)| {
        let mut tokens = Vec::new();
        lexer.lex(index, line, |token| tokens.push((index, token.text)));
        tokens
    };
    let mut tokens = text.lines().enumerate().flat_map(lex).peekable();
    // A function is open from `define` to the end of its body, or to the next thing at the top level.
    let mut open: Option<(Option<&str>, Found)> = None;
    let (mut depth, mut declaring, mut previous) = (0_usize, false, (usize::MAX, ""));
    while let Some((line, token)) = tokens.next() {
        let next = tokens.peek().map_or("", |&(_, next)| next);
        match token {
            "(" | "[" | "{" | "<" => depth += 1,
            ")" | "]" | "}" | ">" => depth = depth.saturating_sub(1),
            "define" | "declare" if depth == 0 => {
                scanned.close(open.take());
                declaring = token == "declare";
                open = (!declaring).then(|| (None, Found { line, ..Found::default() }));
            }
            _ if token.starts_with('@') && depth == 0 => match &mut open {
                Some((name @ None, _)) => *name = Some(&token[1..]),
                _ if std::mem::take(&mut declaring) || next == "=" => {
                    scanned.globals.insert(unquoted(&token[1..]), Found { line, ..Found::default() });
                }
                _ => {}
            },
            _ if depth == 1 && next != ":" => {
                if let Some((Some(_), found)) = &mut open {
                    let begins = previous.0 != line || ["=", ":", "{"].contains(&previous.1);
                    note_token(found, line, token, begins);
                }
            }
            _ => {}
        }
        previous = (line, token);
    }
    scanned.close(open);
    scanned
}

/// The line of each of a function's instructions.
pub fn align(opcodes: &[&str], written: &[Written]) -> Vec<Option<usize>> {
    const LOOKAHEAD: usize = 8;
    let keeps_debug_calls = written.iter().filter(|each| each.opcode == "call").count()
        == opcodes.iter().filter(|&&opcode| opcode == "call").count();
    let written: Vec<_> = written.iter().filter(|each| keeps_debug_calls || !each.is_debug_call).collect();
    let mut rest = written.as_slice();
    let ancestry = |opcode: &&str| {
        let at = rest.iter().take(LOOKAHEAD).position(|each| each.opcode == *opcode)?;
        let line = rest[at].line;
        rest = &rest[at + 1..];
        Some(line)
    };
    opcodes.iter().map(ancestry).collect()
}

impl<'a> Scanned<'a> {
    fn close(&mut self, function: Option<(Option<&str>, Found<'a>)>) {
        match function {
            Some((Some(name), found)) if name.bytes().all(|byte| byte.is_ascii_digit()) => {
                self.unnamed_bodies.push(found)
            }
            Some((Some(name), found)) => drop(self.globals.insert(unquoted(name), found)),
            _ => {}
        }
    }
}

fn note_token<'a>(found: &mut Found<'a>, line: usize, token: &'a str, begins: bool) {
    let is_word = token.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if STATEMENTS.contains(&token) || (begins && is_word && !CONTINUATIONS.contains(&token)) {
        found.instructions.push(Written { opcode: token, line, is_debug_call: false });
    } else if let Some(last) = found.instructions.last_mut().filter(|_| token.starts_with("@llvm.dbg.")) {
        last.is_debug_call = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_instructions_however_they_are_laid_out() {
        let text = r#"@g = global i32 0 ; define
define { i32 } @"a b"(i32 %x) { entry: %y = add i32 %x, 1
  call void @llvm.dbg.value(metadata i32 %x, metadata !1, metadata !2)
load:
  store ptr getelementptr (i8, ptr @g, i64 1), ptr @g
  switch i32 %x, label %load [
    i32 1, label %load
  ]
  %r = tail call i32 @f("ret")  ret { i32 } zeroinitializer
}
declare i32 @f()"#;
        let scanned = scan(text);
        assert_eq!((scanned.globals["g"].line, scanned.globals["f"].line), (0, 10));
        let written = &scanned.globals["a b"].instructions;
        let lines = align(&["add", "store", "switch", "call", "ret"], written);
        assert_eq!(lines, [1, 4, 5, 8, 8].map(Some));
        assert_eq!(align(&["add", "call", "store", "switch", "call", "ret"], written)[1], Some(2));
    }
}
