//! Moves among a document's tokens, and erases them.

use std::ops::Range;

use ir::lexer::Token;

use crate::input::document::Document;

/// Where a token is. It outlives the borrow of the document, which can then be changed.
#[derive(Clone, Debug)]
pub(super) struct Span {
    line: usize,
    bytes: Range<usize>,
}

impl Span {
    pub fn of(token: &Token) -> Self {
        Span { line: token.line, bytes: token.bytes() }
    }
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
