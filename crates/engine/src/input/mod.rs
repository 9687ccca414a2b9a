//! From what a person pasted to what LLVM reads. Nothing here starts a process.
//!
//! No repair moves a line: what is removed leaves a blank, and what is added goes at the end. So line N of the result
//! is line N of the user's text. Text that LLVM reads as it is gets no repair.

pub(crate) mod c;
pub(crate) mod rust;

mod decode;
mod detect;
mod document;
mod ir;
mod typography;
mod wrappers;

use model::run::Note;
use model::{Language, NoteKind};

pub use decode::{Decoded, decode, decode_request};
pub(crate) use ir::{declared_triple, is_same_architecture};
pub(crate) use typography::plain_characters;

use crate::{Error, Result};
use document::Document;

/// What the request says of how to read the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputOptions<'a> {
    pub language: Option<Language>,
    /// The major version that will read it.
    pub llvm: u32,
    pub target: Option<&'a str>,
    pub cpu: Option<&'a str>,
    /// The pipeline is meant for `-O0` code.
    pub keep_optnone: bool,
    /// A build compiles it as it stands, so it is no paste, and may be empty.
    pub is_of_build: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    pub text: String,
    pub language: Language,
    pub notes: Vec<Note>,
    /// Whether `text` differs from the user's in more than its line ends.
    pub repaired: bool,
    /// For each of the user's lines, how many characters were cut from its start.
    shifts: Vec<u32>,
}

pub fn prepare(text: &str, options: InputOptions) -> Result<Prepared> {
    let mut document = Document::new(text);
    if let Some(language @ (Language::C | Language::Cpp)) = options.language.filter(|_| options.is_of_build) {
        return Ok(document.finish(language));
    }
    if document.is_blank() {
        return Err(Error::input("the input is empty: give LLVM IR, C, C++ or Rust"));
    }
    wrappers::unwrap(&mut document, options.language);
    let language = options.language.map_or_else(|| detect::language(&document), Ok)?;
    typography::repair(&mut document, language.syntax());
    match language {
        Language::Ir => ir::repair(&mut document, options)?,
        Language::C | Language::Cpp => c::prose::remove(&mut document),
        Language::Rust => {}
    }
    Ok(document.finish(language))
}

impl Prepared {
    /// How many lines are the user's. Any after them were added.
    pub fn user_lines(&self) -> u32 {
        self.shifts.len() as u32
    }

    /// Where a place in `text` is in the user's text.
    pub fn user_place(&self, line: u32, column: u32) -> Option<(u32, u32)> {
        let index = line.checked_sub(1)? as usize;
        let shift = self.shifts.get(index)?;
        // LLVM counts bytes, and editors count characters.
        let text = self.text.lines().nth(index).unwrap_or("");
        let before = text.get(..column.saturating_sub(1) as usize);
        Some((line, before.map_or(column, |before| before.chars().count() as u32 + 1).saturating_add(*shift)))
    }
}

pub(crate) fn note(kind: NoteKind, line: Option<u32>, message: impl Into<String>) -> Note {
    Note { kind, message: message.into(), line }
}

/// "`a`, `b` and 3 more".
pub(crate) fn some_of(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 5;
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| format!("`{}`", brief(&name.to_string()))).collect();
    match names.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

/// A user's text, cut to a length that a message can hold.
pub(crate) fn brief(text: &str) -> String {
    const LONGEST: usize = 100;
    let mut kept: String = text.trim().chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.trim().chars().nth(LONGEST).is_some() {
        kept.push('…');
    }
    kept
}
