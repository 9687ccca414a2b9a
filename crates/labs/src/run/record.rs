//! What a run writes: records of two little-endian `i64`, a [`Tag`] and a value.

use super::call::Element;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tag {
    /// A sample call begins.
    Begin,
    /// A watched function is called; the value is its place in the list. Its arguments follow.
    Watched,
    /// The sample call has returned. Its result follows, and then its arrays.
    Returned,
    Integer,
    Float,
    Double,
    /// 0 for null, else 1, as addresses differ from run to run.
    Pointer,
    /// So many bytes follow.
    Array,
    FalseAssumption,
    Unreachable,
    Endless,
}

/// What one sample call did.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Observed {
    pub end: End,
    pub result: Option<String>,
    /// Each array afterwards, with its margins.
    pub arrays: Vec<Vec<u8>>,
    /// Each call's place in the list of watched functions, and its arguments.
    pub watched: Vec<(usize, Vec<String>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum End {
    #[default]
    Crashed,
    Returned,
    FalseAssumption,
    Unreachable,
    Endless,
}

/// One for each call that began. The program was a stranger's, so the bytes may be anything.
pub(super) fn read(mut bytes: &[u8]) -> Vec<Observed> {
    use Tag::*;
    const TAGS: [Tag; 11] =
        [Begin, Watched, Returned, Integer, Float, Double, Pointer, Array, FalseAssumption, Unreachable, Endless];
    let mut calls: Vec<Observed> = Vec::new();
    while let Some((tag, rest)) = bytes.split_first_chunk()
        && let Some((value, rest)) = rest.split_first_chunk::<8>()
        && let Some(&tag) = TAGS.iter().find(|known| **known as i64 == i64::from_le_bytes(*tag))
    {
        bytes = rest;
        if tag == Begin {
            calls.push(Observed::default());
        }
        let Some(call) = calls.last_mut() else { break };
        let number = u64::from_le_bytes(*value) as usize;
        match tag {
            Begin => {}
            Watched => call.watched.push((number, Vec::new())),
            Returned => call.end = End::Returned,
            Integer => call.add_value(Element::Integer(8).text_of(value)),
            Float => call.add_value(Element::Float.text_of(value)),
            Double => call.add_value(Element::Double.text_of(value)),
            Pointer => call.add_value(if number == 0 { "null" } else { "a pointer" }.to_owned()),
            Array => {
                let Some((array, rest)) = bytes.split_at_checked(number) else { break };
                call.arrays.push(array.to_vec());
                bytes = rest;
            }
            FalseAssumption => call.end = End::FalseAssumption,
            Unreachable => call.end = End::Unreachable,
            Endless => call.end = End::Endless,
        }
    }
    calls
}

impl Observed {
    fn add_value(&mut self, text: String) {
        match self.watched.last_mut() {
            Some((_, arguments)) if self.end != End::Returned => arguments.push(text),
            _ => self.result = Some(text),
        }
    }
}
