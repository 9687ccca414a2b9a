//! The user's lines while they are repaired. A line is borrowed until a repair changes it.

use std::borrow::Cow;
use std::ops::Range;

use model::run::Note;
use model::{Language, NoteKind};

use super::{Prepared, note};

pub(super) struct Document<'a> {
    lines: Vec<Cow<'a, str>>,
    shifts: Vec<u32>,
    added: Vec<String>,
    notes: Vec<Note>,
    repaired: bool,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().map(|line| Cow::Borrowed(line.trim_end_matches('\r'))).collect();
        Document { shifts: vec![0; lines.len()], lines, added: Vec::new(), notes: Vec::new(), repaired: false }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, index: usize) -> &str {
        &self.lines[index]
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        self.lines.iter().map(|line| &**line)
    }

    pub fn lines_in(&self, range: Range<usize>) -> impl Iterator<Item = &str> + Clone {
        self.lines[range].iter().map(|line| &**line)
    }

    pub fn is_blank(&self) -> bool {
        self.lines().all(|line| line.trim().is_empty())
    }

    pub fn set(&mut self, index: usize, text: String) {
        self.repaired |= self.lines[index] != text;
        self.lines[index] = text.into();
    }

    pub fn clear(&mut self, range: Range<usize>) {
        range.for_each(|index| self.set(index, String::new()));
    }

    /// Blanks every line outside the ranges, and tells whether one of them held anything.
    pub fn keep_only(&mut self, kept: &[Range<usize>]) -> bool {
        let mut wanted = vec![false; self.len()];
        kept.iter().for_each(|range| wanted[range.clone()].fill(true));
        let mut removed = false;
        for index in (0..self.len()).filter(|&index| !wanted[index]) {
            removed |= !self.line(index).trim().is_empty();
            self.clear(index..index + 1);
        }
        removed
    }

    pub fn cut_start(&mut self, index: usize, bytes: usize) {
        let (cut, kept) = self.line(index).split_at(bytes);
        let (cut, kept) = (cut.chars().count() as u32, kept.to_owned());
        self.shifts[index] += cut;
        self.set(index, kept);
    }

    /// Overwrites bytes with spaces, so that every other offset stays valid.
    pub fn erase(&mut self, index: usize, bytes: Range<usize>) {
        self.repaired = true;
        self.lines[index].to_mut().replace_range(bytes.clone(), &" ".repeat(bytes.len()));
    }

    pub fn add_line(&mut self, line: String) {
        self.repaired = true;
        self.added.push(line);
    }

    pub fn note(&mut self, kind: NoteKind, index: Option<usize>, message: impl Into<String>) {
        let note = note(kind, index.map(line_number), message);
        if !self.notes.iter().any(|earlier| earlier.message == note.message) {
            self.notes.push(note);
        }
    }

    pub fn note_repair(&mut self, index: usize, message: impl Into<String>) {
        self.note(NoteKind::Repaired, Some(index), message);
    }

    pub fn finish(self, language: Language) -> Prepared {
        let all = || self.lines().chain(self.added.iter().map(String::as_str));
        let mut text = String::with_capacity(all().map(|line| line.len() + 1).sum());
        all().for_each(|line| text.extend([line, "\n"]));
        Prepared { text, language, notes: self.notes, repaired: self.repaired, shifts: self.shifts }
    }
}

pub(super) fn line_number(index: usize) -> u32 {
    index as u32 + 1
}
