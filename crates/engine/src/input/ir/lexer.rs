//! IR's tokens. Anything lexes: a character that IR has no use for is a token of its own.

use std::ops::Range;

use crate::input::document::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token<'a> {
    /// A name has its sigil, and a string its quotes.
    pub text: &'a str,
    pub line: usize,
    pub start: usize,
}

/// Where a token is. It outlives the borrow of the document, which can then be changed.
#[derive(Clone, Debug)]
pub(super) struct Span {
    line: usize,
    bytes: Range<usize>,
}

/// Lexes a line at a time, as strings and `/* */` can span lines.
#[derive(Clone, Copy, Default)]
pub(super) struct Lexer {
    /// What ends the string or comment that the last line left open.
    awaited: Option<&'static str>,
}

pub(super) fn tokens<'a>(document: &'a Document) -> Vec<Token<'a>> {
    let (mut lexer, mut tokens) = (Lexer::default(), Vec::new());
    document.lines().enumerate().for_each(|(index, line)| lexer.lex(index, line, |token| tokens.push(token)));
    tokens
}

pub(super) fn erase(document: &mut Document, spans: Vec<Span>) {
    spans.into_iter().for_each(|span| document.erase(span.line, span.bytes));
}

/// The index after the bracket that closes the one at `open`.
pub(super) fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth <= 0
    };
    tokens.iter().skip(open).position(closes).map_or(tokens.len(), |length| open + length + 1)
}

/// The text of the token at an index, or nothing past either end.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'$' | b'\\')
}

impl Lexer {
    pub fn is_amid_token(self) -> bool {
        self.awaited.is_some()
    }

    pub fn lex<'a>(&mut self, index: usize, line: &'a str, mut emit: impl FnMut(Token<'a>)) {
        let bytes = line.as_bytes();
        let mut at = self.awaited.map_or(0, |end| self.skip_to(line, 0, end));
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            let name_end = |from: usize| from + bytes[from..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            at = match (byte, bytes.get(at + 1)) {
                (b' ' | b'\t' | b'\r', _) => {
                    at += 1;
                    continue;
                }
                (b';', _) => return,
                (b'/', Some(b'*')) => {
                    at = self.skip_to(line, at + 2, "*/");
                    continue;
                }
                (b'"', _) => self.skip_to(line, at + 1, "\""),
                (b'@' | b'%' | b'$' | b'!', Some(b'"')) => self.skip_to(line, at + 2, "\""),
                (b'@' | b'%' | b'!' | b'#' | b'^', _) => name_end(at + 1),
                _ if is_name_byte(byte) => name_end(at),
                _ => at + line[at..].chars().next().map_or(1, char::len_utf8),
            };
            emit(Token { text: &line[start..at], line: index, start });
        }
    }

    fn skip_to(&mut self, line: &str, from: usize, end: &'static str) -> usize {
        let found = line[from..].find(end);
        self.awaited = found.is_none().then_some(end);
        found.map_or(line.len(), |at| from + at + end.len())
    }
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        Span { line: self.line, bytes: self.start..self.start + self.text.len() }
    }

    pub fn nesting(&self) -> i32 {
        match self.text.as_bytes() {
            [b'(' | b'[' | b'{' | b'<'] => 1,
            [b')' | b']' | b'}' | b'>'] => -1,
            _ => 0,
        }
    }

    /// The number of `!12`.
    pub fn node(&self) -> Option<u32> {
        self.text.strip_prefix('!')?.parse().ok()
    }
}
