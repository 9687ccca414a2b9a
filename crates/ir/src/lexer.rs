//! IR's tokens. Anything lexes: a character that IR has no use for is a token of its own.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Blanks within a line, or one line end.
    Space,
    Comment,
    /// `%name`: a value, a block or a struct type.
    Local,
    /// `@name`.
    Global,
    /// `!name`, `!12`, `!"string"`, or the `!` that opens a tuple.
    Metadata,
    /// `#12`, or a debug record such as `#dbg_value`.
    Hash,
    /// A keyword, a type, a label, a `$comdat` or a summary's `^12`.
    Word,
    Number,
    /// `"text"` or `c"bytes"`.
    String,
    Punctuation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    /// A name has its sigil, and a string its quotes.
    pub text: &'a str,
    /// From 0.
    pub line: usize,
    /// In bytes, within its line.
    pub start: usize,
}

/// Lexes a line at a time, as strings and `/* */` can span lines.
#[derive(Clone, Copy, Default)]
pub struct Lexer {
    /// What ends the string or comment that the last line left open.
    awaited: Option<&'static str>,
}

/// The tokens of these lines, without spaces and comments.
pub fn tokens<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Token<'a>> {
    let (mut lexer, mut tokens) = (Lexer::default(), Vec::new());
    lines.enumerate().for_each(|(index, line)| lexer.lex(index, line, |token| tokens.push(token)));
    tokens
}

/// Cuts a text into pieces that hold every character of it, spaces and comments too.
pub fn pieces(mut text: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, length) = Lexer::default().first_piece(text)?;
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some((kind, piece))
    })
}

/// Whether a name that holds this byte can go without quotes.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'$' | b'\\')
}

/// Whether a word is a whole type, such as `i32` or `ptr`.
pub fn is_type(word: &str) -> bool {
    #[rustfmt::skip]
    const NAMED: &[&str] = &[
        "void", "ptr", "half", "bfloat", "float", "double", "fp128", "x86_fp80", "ppc_fp128", "x86_amx", "x86_mmx",
        "label", "token", "metadata",
    ];
    NAMED.contains(&word) || word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

/// Whether a word is a whole constant, such as `null`.
pub fn is_constant(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer")
}

impl Lexer {
    pub fn is_amid_token(self) -> bool {
        self.awaited.is_some()
    }

    /// Leaves out spaces and comments. Of a string that spans lines, only the part in its first line is given.
    pub fn lex<'a>(&mut self, index: usize, line: &'a str, mut emit: impl FnMut(Token<'a>)) {
        let mut start = self.awaited.map_or(0, |end| self.skip_to(line, 0, end));
        while let Some((kind, length)) = self.first_piece(&line[start..]) {
            if !matches!(kind, Kind::Space | Kind::Comment) {
                emit(Token { kind, text: &line[start..start + length], line: index, start });
            }
            start += length;
        }
    }

    fn first_piece(&mut self, text: &str) -> Option<(Kind, usize)> {
        let bytes = text.as_bytes();
        let run =
            |from: usize, fits: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&byte| fits(byte)).count();
        Some(match *bytes {
            [] => return None,
            [b'\n', ..] => (Kind::Space, 1),
            [b' ' | b'\t' | b'\r', ..] => (Kind::Space, run(1, |byte| matches!(byte, b' ' | b'\t' | b'\r'))),
            [b';', ..] => (Kind::Comment, text.find('\n').unwrap_or(text.len())),
            [b'/', b'*', ..] => (Kind::Comment, self.skip_to(text, 2, "*/")),
            [b'"', ..] => (Kind::String, self.skip_to(text, 1, "\"")),
            [b'c', b'"', ..] => (Kind::String, self.skip_to(text, 2, "\"")),
            [sigil @ (b'@' | b'%' | b'$' | b'!'), b'"', ..] => (kind_of_name(sigil), self.skip_to(text, 2, "\"")),
            [sigil @ (b'@' | b'%' | b'!' | b'#' | b'^'), ..] => (kind_of_name(sigil), run(1, is_name_byte)),
            // The `+` is an exponent's.
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                (Kind::Number, run(1, |byte| is_name_byte(byte) || byte == b'+'))
            }
            [first, ..] if is_name_byte(first) => (Kind::Word, run(1, is_name_byte)),
            _ => (Kind::Punctuation, text.ceil_char_boundary(1)),
        })
    }

    fn skip_to(&mut self, text: &str, from: usize, end: &'static str) -> usize {
        let found = text[from..].find(end);
        self.awaited = found.is_none().then_some(end);
        found.map_or(text.len(), |at| from + at + end.len())
    }
}

impl Token<'_> {
    /// Where it is in its line.
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// 1 for an opening bracket, and -1 for a closing one.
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

fn kind_of_name(sigil: u8) -> Kind {
    match sigil {
        b'%' => Kind::Local,
        b'@' => Kind::Global,
        b'!' => Kind::Metadata,
        b'#' => Kind::Hash,
        _ => Kind::Word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_strings_and_numbers_are_one_token_each() {
        let found = tokens(["%\"a b\" = fadd float -1.0e+00, c\"; x\" #0 ; note"].into_iter());
        let texts: Vec<_> = found.iter().map(|token| token.text).collect();
        assert_eq!(texts, ["%\"a b\"", "=", "fadd", "float", "-1.0e+00", ",", "c\"; x\"", "#0"]);
        assert_eq!([found[0].kind, found[4].kind, found[6].kind], [Kind::Local, Kind::Number, Kind::String]);
    }

    #[test]
    fn a_comment_can_span_lines() {
        let found = tokens("a /* b\nc */ d".lines());
        assert_eq!(found.iter().map(|token| (token.text, token.line)).collect::<Vec<_>>(), [("a", 0), ("d", 1)]);
    }

    #[test]
    fn pieces_keep_every_character() {
        for text in ["\"\\é", "%é@", "/*/", "#", "!\"", "c\"", "; a\n-é", "\"é\"é"] {
            assert_eq!(pieces(text).map(|(_, piece)| piece).collect::<String>(), text);
        }
    }
}
