//! A function's types, from the line with which LLVM prints its declaration or definition.

use ir::lexer::{self, Kind, Token};

use super::call::Number;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signature {
    /// Without the `@`.
    pub name: String,
    pub has_body: bool,
    /// What a call must repeat before the result's type, such as `fastcc zeroext`.
    pub convention: String,
    pub result: Scalar,
    pub parameters: Vec<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Void,
    /// Of so many bits.
    Integer(u32),
    Float,
    Double,
    Pointer,
    /// A vector, an aggregate or a wider number, which a run can neither pass nor report.
    Other,
}

impl Signature {
    pub fn of_line(line: &str) -> Option<Signature> {
        let has_body = line.starts_with("define ");
        if !has_body && !line.starts_with("declare ") {
            return None;
        }
        let tokens = lexer::tokens(std::iter::once(line));
        let at = tokens.iter().position(|token| token.kind == Kind::Global)?;
        let is_convention = |word: &&str| word.ends_with("cc") || matches!(*word, "zeroext" | "signext");
        let convention: Vec<_> = tokens[..at].iter().map(|token| token.text).filter(is_convention).collect();
        Some(Signature {
            name: tokens[at].text[1..].to_owned(),
            has_body,
            convention: convention.join(" "),
            result: Scalar::named(tokens[at - 1].text),
            parameters: parameters(&tokens[at + 1..]),
        })
    }
}

/// `tokens` begins with the list's opening bracket.
fn parameters(tokens: &[Token]) -> Vec<Scalar> {
    let (mut types, mut depth) = (Vec::new(), 0);
    for pair in tokens.windows(2) {
        depth += pair[0].nesting();
        if depth == 0 {
            break;
        }
        if depth == 1 && matches!(pair[0].text, "(" | ",") && !matches!(pair[1].text, ")" | "...") {
            types.push(Scalar::named(pair[1].text));
        }
    }
    types
}

impl Scalar {
    fn named(word: &str) -> Scalar {
        match (word, word.strip_prefix('i').and_then(|bits| bits.parse().ok())) {
            ("void", _) => Scalar::Void,
            ("float", _) => Scalar::Float,
            ("double", _) => Scalar::Double,
            ("ptr", _) => Scalar::Pointer,
            (_, Some(bits @ 1..=64)) => Scalar::Integer(bits),
            _ => Scalar::Other,
        }
    }

    /// The number as a constant of this type, with the type in front. The only pointer is 0, for null.
    pub fn constant(self, number: Number) -> Option<String> {
        // A decimal constant must be exact in IR, so reals go as the bits of a double.
        match (self, number) {
            (Scalar::Integer(_), Number::Integer(value)) => Some(format!("{self} {value}")),
            (Scalar::Float, _) => Some(format!("float 0x{:016X}", f64::from(number.as_real() as f32).to_bits())),
            (Scalar::Double, _) => Some(format!("double 0x{:016X}", number.as_real().to_bits())),
            (Scalar::Pointer, Number::Integer(0)) => Some("ptr null".to_owned()),
            _ => None,
        }
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Scalar::Void => f.write_str("void"),
            Scalar::Integer(bits) => write!(f, "i{bits}"),
            Scalar::Float => f.write_str("float"),
            Scalar::Double => f.write_str("double"),
            Scalar::Pointer => f.write_str("ptr"),
            Scalar::Other => f.write_str("a type that is no number or pointer"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_past_attributes() {
        let line =
            "declare !dbg !7 fastcc zeroext i1 @f(ptr captures(address, provenance) %p, <4 x i32>, i8 signext, ...) #1";
        let signature = Signature::of_line(line).unwrap();
        assert_eq!((&*signature.convention, signature.result), ("fastcc zeroext", Scalar::Integer(1)));
        assert_eq!(signature.parameters, [Scalar::Pointer, Scalar::Other, Scalar::Integer(8)]);
    }
}
