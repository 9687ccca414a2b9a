//! A typed pipeline as a tree that can be rewritten, with the levels at which each pass can run.

use ir::pipeline::{self, Parsed};

use crate::toolchain::Levels;
use crate::{Error, Result};

/// Linux takes no longer argument.
const LONGEST: usize = 100_000;

/// A pass, or an adaptor and the passes in it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Element {
    /// With its parameters.
    pub text: String,
    pub inner: Option<Vec<Element>>,
    pub levels: Option<Levels>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Element>> {
    if text.len() > LONGEST {
        return Err(Error::input(format!("the pipeline is longer than {LONGEST} bytes")));
    }
    let Parsed { elements, fault } = pipeline::parse(text);
    if let Some(fault) = fault {
        return Err(Error::input(format!("invalid pipeline `{text}`: {fault}")));
    }
    if elements.is_empty() {
        return Err(Error::input("the pipeline names no pass; try `default<O2>`"));
    }
    Ok(owned(&elements))
}

pub(super) fn print(elements: &[Element]) -> String {
    pipeline::print(&borrowed(elements))
}

fn owned(elements: &[pipeline::Element]) -> Vec<Element> {
    let one = |element: &pipeline::Element| Element {
        // LLVM would end the pass at a comma, even between angle brackets.
        text: element.text.replace(char::is_whitespace, "").replace(',', ";"),
        inner: element.inner.as_deref().map(owned),
        levels: None,
    };
    elements.iter().map(one).collect()
}

fn borrowed(elements: &[Element]) -> Vec<pipeline::Element<'_>> {
    let inner = elements.iter().map(|element| (&element.text, element.inner.as_deref().map(borrowed)));
    inner.map(|(text, inner)| pipeline::Element { text, offset: 0, inner }).collect()
}
