//! A sample call as a lab writes it, such as `scale(i32[3, 5], i32[0; 8], -2)`.

use std::str::FromStr;

const MAX_ELEMENTS: usize = 4096;
const MAX_LENGTH: usize = 400;

#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// As written.
    pub text: String,
    pub function: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    /// It takes the type of its parameter.
    Number(Number),
    Array(Element, Vec<Number>),
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub(crate) enum Number {
    Integer(i64),
    Real(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Element {
    /// Of so many bytes.
    Integer(usize),
    Float,
    Double,
}

impl FromStr for Call {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.len() > MAX_LENGTH {
            return Err(format!("a call may have at most {MAX_LENGTH} characters"));
        }
        let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let (function, list) = parts.ok_or_else(|| format!("`{text}` is no call; write one as `f(3, i32[1, 2])`"))?;
        let mut in_array = false;
        let separates = |c: char| {
            in_array = (in_array || c == '[') && c != ']';
            c == ',' && !in_array
        };
        let arguments = match list.trim() {
            "" => Vec::new(),
            list => list.split(separates).map(argument).collect::<Result<_, _>>()?,
        };
        Ok(Call { text: text.to_owned(), function: function.trim().to_owned(), arguments })
    }
}

fn argument(text: &str) -> Result<Argument, String> {
    let Some((element, list)) = text.trim().strip_suffix(']').and_then(|text| text.split_once('[')) else {
        return number(text).map(Argument::Number);
    };
    let element = match element.trim() {
        "i8" => Element::Integer(1),
        "i16" => Element::Integer(2),
        "i32" => Element::Integer(4),
        "i64" => Element::Integer(8),
        "float" => Element::Float,
        "double" => Element::Double,
        _ => return Err("an array starts with i8, i16, i32, i64, float or double, as in `i32[1, 2]`".to_owned()),
    };
    let values = match list.split_once(';') {
        Some((value, count)) => match count.trim().parse() {
            Ok(count @ ..=MAX_ELEMENTS) => vec![number(value)?; count],
            _ => return Err(format!("an array may have 0 to {MAX_ELEMENTS} elements")),
        },
        None => list.split(',').map(number).collect::<Result<_, _>>()?,
    };
    if matches!(element, Element::Integer(_)) && values.iter().any(|value| matches!(value, Number::Real(_))) {
        return Err(format!("`{}` may hold only whole numbers", text.trim()));
    }
    Ok(Argument::Array(element, values))
}

fn number(text: &str) -> Result<Number, String> {
    let text = text.trim();
    let parsed = text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Real));
    parsed.map_err(|_| format!("`{text}` is neither a number nor an array such as `i32[1, 2]`"))
}

impl Number {
    pub fn as_real(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Real(value) => value,
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Number::Integer(value) => value.fmt(f),
            Number::Real(value) => value.fmt(f),
        }
    }
}

/// Passtrail runs only on little-endian machines.
impl Element {
    pub fn size(self) -> usize {
        match self {
            Element::Integer(size) => size,
            Element::Float => 4,
            Element::Double => 8,
        }
    }

    pub fn bytes_of(self, value: Number) -> Vec<u8> {
        match (self, value) {
            (Element::Integer(size), Number::Integer(value)) => value.to_le_bytes()[..size].to_vec(),
            (Element::Double, _) => value.as_real().to_le_bytes().to_vec(),
            _ => (value.as_real() as f32).to_le_bytes().to_vec(),
        }
    }

    /// The value in the first [`Element::size`] bytes.
    pub fn text_of(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().take(self.size()).rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size() as u32;
        match self {
            Element::Integer(_) => ((bits << unused) as i64 >> unused).to_string(),
            Element::Float => f32::from_bits(bits as u32).to_string(),
            Element::Double => f64::from_bits(bits).to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_and_arrays() {
        let call: Call = "f(-2, i16[1, -3], float[0.5; 3])".parse().unwrap();
        let [Argument::Number(Number::Integer(-2)), Argument::Array(short, listed), Argument::Array(_, repeated)] =
            &call.arguments[..]
        else {
            panic!("{call:?}")
        };
        assert_eq!(short.text_of(&short.bytes_of(listed[1])), "-3");
        assert_eq!(repeated, &[Number::Real(0.5); 3]);
    }

    #[test]
    fn names_the_fault() {
        for (text, expected) in [
            ("f", "is no call"),
            ("f(x)", "`x` is neither"),
            ("f([1])", "an array starts with"),
            ("f(i32[1.5])", "only whole numbers"),
            ("f(i32[0; 99999])", "0 to 4096"),
        ] {
            assert!(text.parse::<Call>().unwrap_err().contains(expected), "{text}");
        }
    }
}
