//! IR text with holes.
//!
//! LLVM renumbers unnamed values and metadata at every step, so stored text refers to them by
//! identity. A hole is `\x01`, a letter, a decimal number and `;`. LLVM escapes control characters
//! in names and strings, so `\x01` occurs nowhere else.

use crate::{BlockId, GlobalId, InstId, NodeId, TextId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `o`: the instruction's nth operand, without its type. Only in a shape.
    Operand(usize),
    /// `i`: prints as `%name`.
    Instruction(InstId),
    /// `a`: the function's nth argument; prints as `%name`.
    Argument(u32),
    /// `b`: prints as `%name`.
    Block(BlockId),
    /// `g`: prints as `@name`.
    Global(GlobalId),
    /// `m`: prints as `!N`.
    Node(NodeId),
    /// `#`: prints as `#N`, which the module defines as `attributes #N = { TEXT }`.
    AttributeGroup(TextId),
}

/// Splits a template into text and holes. A damaged hole comes out as U+FFFD.
pub fn pieces(template: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = template;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let Some(body) = rest.strip_prefix('\x01') else {
            let (text, tail) = rest.split_at(rest.find('\x01').unwrap_or(rest.len()));
            rest = tail;
            return Some(Piece::Text(text));
        };
        let (piece, tail) = hole(body).unwrap_or((Piece::Text("\u{fffd}"), body));
        rest = tail;
        Some(piece)
    })
}

fn hole(body: &str) -> Option<(Piece<'_>, &str)> {
    let (letter, body) = body.split_at_checked(1)?;
    let digits = body.bytes().take_while(u8::is_ascii_digit).count();
    let number: u32 = body[..digits].parse().ok()?;
    let piece = match letter {
        "o" => Piece::Operand(number as usize),
        "i" => Piece::Instruction(InstId(number)),
        "a" => Piece::Argument(number),
        "b" => Piece::Block(BlockId(number)),
        "g" => Piece::Global(GlobalId(number)),
        "m" => Piece::Node(NodeId(number)),
        "#" => Piece::AttributeGroup(TextId(number)),
        _ => return None,
    };
    Some((piece, body[digits..].strip_prefix(';')?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_text_from_holes() {
        let found: Vec<_> = pieces("call void \x01o1;(i32 \x01o0;) \x01#7;").collect();
        let expected = [
            Piece::Text("call void "),
            Piece::Operand(1),
            Piece::Text("(i32 "),
            Piece::Operand(0),
            Piece::Text(") "),
            Piece::AttributeGroup(TextId(7)),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_damaged_hole_is_text() {
        for damaged in ["\x01", "\x01é1;", "\x01i;", "\x01i99999999999;", "\x01i1"] {
            assert_eq!(pieces(damaged).next(), Some(Piece::Text("\u{fffd}")));
        }
    }
}
