//! Colours for a line of IR or source as a user types it. It only has to look right, on any text.

use ir::lexer::{self, Kind};
use model::language::Syntax;

/// Splits a line into pieces, each with the name of its colour, or with none.
pub fn tokens(line: &str, syntax: Syntax, mut in_comment: bool) -> Vec<(&'static str, &str)> {
    let (mut pieces, mut rest) = (Vec::<(&str, &str)>::new(), line);
    while !rest.is_empty() {
        let start = line.len() - rest.len();
        let (colour, length) = match syntax {
            _ if std::mem::take(&mut in_comment) => ("comment", comment_length(rest, 0)),
            Syntax::C => c_token(rest, line[..start].trim_start().is_empty()),
            Syntax::Rust => rust_token(rest),
            Syntax::Ir => ir_token(rest, start == 0),
        };
        match pieces.last_mut() {
            Some((last, text)) if *last == colour => *text = &line[start - text.len()..start + length],
            _ => pieces.push((colour, &rest[..length])),
        }
        rest = &rest[length..];
    }
    pieces
}

/// Whether text that ends here is inside a block comment. It looks back only so far.
pub fn ends_in_comment(text: &str, syntax: Syntax) -> bool {
    match syntax {
        Syntax::Ir => return false,
        Syntax::C | Syntax::Rust => {}
    }
    let recent = &text.as_bytes()[text.len().saturating_sub(8192)..];
    recent.windows(2).rev().find(|pair| matches!(*pair, b"/*" | b"*/")).is_some_and(|pair| pair == b"/*")
}

/// A guess, for colours alone. The server decides what the text is.
pub fn guess(text: &str) -> Syntax {
    let is_ir = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '>', '+']);
        ["define ", "declare ", "target ", "; ", "source_filename", "%", "@"].iter().any(|word| line.starts_with(word))
    };
    let is_rust = |line: &str| line.starts_with("#[") || line.split(' ').take(5).any(|word| word == "fn");
    if text.lines().take(200).any(is_ir) {
        Syntax::Ir
    } else if text.lines().take(200).any(is_rust) {
        Syntax::Rust
    } else {
        Syntax::C
    }
}

const IR_OPERATIONS: &str = "define declare global constant type attributes target distinct ret br switch indirectbr \
    invoke callbr resume unreachable fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or \
    xor extractelement insertelement shufflevector extractvalue insertvalue alloca load store fence cmpxchg atomicrmw \
    getelementptr trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast \
    icmp fcmp phi select freeze call tail landingpad";
const C_KEYWORDS: &str = "break case class const constexpr continue default delete do else enum extern for goto if \
    inline namespace new operator private public register restrict return sizeof static struct switch template \
    typedef typename union using virtual volatile while";
const C_TYPES: &str = "auto bool char double float int long short signed unsigned void";
const C_LITERALS: &str = "true false nullptr";
const RUST_KEYWORDS: &str = "as async await break const continue crate dyn else enum extern fn for if impl in let loop \
    match mod move mut pub ref return self static struct super trait type unsafe use where while";
const RUST_TYPES: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn ir_token(text: &str, starts_line: bool) -> (&'static str, usize) {
    let (kind, piece) = lexer::pieces(text).next().unwrap_or((Kind::Space, text));
    let colour = match kind {
        Kind::Word | Kind::Number if starts_line && text[piece.len()..].starts_with(':') => "local",
        Kind::Comment => "comment",
        Kind::Local => "local",
        Kind::Global => "global",
        Kind::Metadata | Kind::Hash => "metadata",
        Kind::Number | Kind::String => "literal",
        Kind::Word if lexer::is_type(piece) => "type",
        Kind::Word if lexer::is_constant(piece) => "literal",
        Kind::Word if IR_OPERATIONS.split(' ').any(|known| known == piece) => "keyword",
        Kind::Word | Kind::Space | Kind::Punctuation => "",
    };
    (colour, piece.len())
}

fn c_token(text: &str, starts_line: bool) -> (&'static str, usize) {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    match text.as_bytes() {
        [b'/', b'/', ..] => ("comment", text.len()),
        [b'/', b'*', ..] => ("comment", comment_length(text, 2)),
        [b'#', ..] if starts_line && text[1..].trim_start().starts_with("pragma") => ("metadata", text.len()),
        [b'#', ..] if starts_line => ("keyword", run(text, 1, is_name)),
        [b'"' | b'\'', ..] => ("literal", quoted(text, 0)),
        [b'0'..=b'9', ..] => ("literal", run(text, 0, |byte| is_name(byte) || byte == b'.')),
        [first, ..] if is_name(*first) => {
            let word = &text[..run(text, 0, is_name)];
            let colour = match c_word_colour(word) {
                "" if word.starts_with("__builtin_") || word == "__attribute__" => "metadata",
                "" if word.ends_with("_t") => "type",
                "" if text[word.len()..].starts_with('(') => "global",
                colour => colour,
            };
            (colour, word.len())
        }
        _ => ("", text.ceil_char_boundary(1)),
    }
}

/// Comments, strings, numbers and calls look as they do in C.
fn rust_token(text: &str) -> (&'static str, usize) {
    let (colour, length) = c_token(text, false);
    let (token, is_in) = (&text[..length], |list: &str| list.split(' ').any(|known| known == &text[..length]));
    match text.as_bytes() {
        [b'#', b'[' | b'!', ..] => ("metadata", text.find(']').map_or(text.len(), |end| end + 1)),
        // A lifetime.
        [b'\'', next, ..] if *next != b'\\' && text.chars().nth(2) != Some('\'') => ("", 1),
        // A range after a number.
        [b'0'..=b'9', ..] => (colour, token.find("..").unwrap_or(length)),
        _ if is_in(RUST_KEYWORDS) => ("keyword", length),
        [b'A'..=b'Z', ..] => ("type", length),
        _ if is_in(RUST_TYPES) => ("type", length),
        _ if matches!(colour, "keyword" | "type") => ("", length),
        _ => (colour, length),
    }
}

fn c_word_colour(word: &str) -> &'static str {
    let lists = [("keyword", C_KEYWORDS), ("type", C_TYPES), ("literal", C_LITERALS)];
    lists.iter().find(|(_, list)| list.split(' ').any(|known| known == word)).map_or("", |(colour, _)| colour)
}

fn run(text: &str, from: usize, fits: impl Fn(u8) -> bool) -> usize {
    from + text.bytes().skip(from).take_while(|&byte| fits(byte)).count()
}

/// The end of the string whose opening quote is at `from`.
fn quoted(text: &str, from: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), from + 1);
    while at < bytes.len() && bytes[at] != bytes[from] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

fn comment_length(text: &str, from: usize) -> usize {
    text[from..].find("*/").map_or(text.len(), |end| from + end + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured(line: &str, syntax: Syntax) -> Vec<String> {
        let pieces = tokens(line, syntax, false).into_iter().filter(|(colour, _)| !colour.is_empty());
        pieces.map(|(colour, text)| format!("{colour} {text}")).collect()
    }

    #[test]
    fn colours_ir_and_c() {
        let ir = ["local %\"a b\"", "keyword load", "type i32", "metadata !tbaa", "comment ; x"];
        assert_eq!(coloured("  %\"a b\" = load i32, !tbaa ; x", Syntax::Ir), ir);
        assert_eq!(
            coloured("if (f(1)) /* no */", Syntax::C),
            ["keyword if", "global f", "literal 1", "comment /* no */"]
        );
        assert_eq!(
            coloured("#[cold] fn f<'a>(long: &'a u8) { 0..n; 'x' }", Syntax::Rust),
            ["metadata #[cold]", "keyword fn", "type u8", "literal 0", "literal 'x'"]
        );
        assert!(ends_in_comment("/* a */ b /* c", Syntax::C) && !ends_in_comment("/* a */ b", Syntax::C));
    }

    #[test]
    fn keeps_every_character() {
        for line in ["\"\\é", "'\\", "%é@", "/*/", "#", "!\"", "é*/é", "\"é\"é"] {
            for (syntax, in_comment) in
                [(Syntax::Ir, false), (Syntax::C, false), (Syntax::C, true), (Syntax::Rust, false)]
            {
                assert_eq!(
                    tokens(line, syntax, in_comment).into_iter().map(|(_, text)| text).collect::<String>(),
                    line
                );
            }
        }
    }
}
