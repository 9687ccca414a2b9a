//! The text of `-passes=`, read more kindly than LLVM does: spaces and line ends separate passes too.

use std::iter::Peekable;
use std::str::Chars;

use crate::toolchain::Levels;
use crate::{Error, Result};

const DEEPEST: usize = 32;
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
    let elements = list(&mut text.chars().peekable(), 0)
        .map_err(|fault| Error::input(format!("invalid pipeline `{text}`: {fault}")))?;
    if elements.is_empty() {
        return Err(Error::input("the pipeline names no pass; try `default<O2>`"));
    }
    Ok(elements)
}

pub(super) fn print(elements: &[Element]) -> String {
    let one = |element: &Element| match &element.inner {
        Some(inner) => format!("{}({})", element.text, print(inner)),
        None => element.text.clone(),
    };
    elements.iter().map(one).collect::<Vec<_>>().join(",")
}

fn list(text: &mut Peekable<Chars>, depth: usize) -> std::result::Result<Vec<Element>, &'static str> {
    let mut elements: Vec<Element> = Vec::new();
    loop {
        match text.peek() {
            None if depth > 0 => return Err("a `(` is never closed"),
            None => return Ok(elements),
            Some(')') if depth == 0 => return Err("a `)` closes nothing"),
            Some(')') => {
                text.next();
                return Ok(elements);
            }
            Some('(') if depth == DEEPEST => return Err("it is nested too deeply"),
            Some('(') => {
                text.next();
                let adaptor = elements.last_mut().filter(|last| last.inner.is_none());
                adaptor.ok_or("a `(` must follow an adaptor such as `function`")?.inner = Some(list(text, depth + 1)?);
            }
            Some(&c) if is_separator(c) => _ = text.next(),
            Some(_) => elements.push(Element { text: name(text)?, inner: None, levels: None }),
        }
    }
}

fn name(text: &mut Peekable<Chars>) -> std::result::Result<String, &'static str> {
    let (mut name, mut open) = (String::new(), 0usize);
    while let Some(c) = text.next_if(|&c| !matches!(c, '(' | ')') && (open > 0 || !is_separator(c))) {
        match c {
            '<' => open += 1,
            '>' => open = open.checked_sub(1).ok_or("a `>` closes nothing")?,
            _ => {}
        }
        if !c.is_whitespace() {
            // LLVM would end the pass at a comma, even between angle brackets.
            name.push(if c == ',' { ';' } else { c });
        }
    }
    if open > 0 { Err("a `<` is never closed") } else { Ok(name) }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}
