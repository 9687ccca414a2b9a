//! The output of `clang -E` as tokens, each with the file and line that it came from. System headers are left out.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use model::location::{is_system_file, plain_path};

use crate::input::c::words::without_comments_or_strings;

/// Of tokens, and of lines. SQLite as one file has under half as many, and macros can make any number.
const MOST: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Tokens {
    text: String,
    /// The first is the main file.
    pub files: Vec<String>,
    /// The files that an `#include` opened. Others are only named by a `#line`.
    pub included: BTreeSet<String>,
    indexes: HashMap<String, usize>,
    list: Vec<Token>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub file: usize,
    pub line: u32,
    pub included_at: u32,
}

/// A word, a mark, or a whole directive.
struct Token {
    bytes: Range<usize>,
    place: Place,
    /// The opening bracket around it.
    parent: Option<usize>,
    /// For a bracket, the other of its pair.
    partner: Option<usize>,
}

/// `# 12 "file.h" 1 3`.
struct LineMarker {
    line: u32,
    file: String,
    enters: bool,
    is_system: bool,
}

impl Tokens {
    pub fn read(preprocessed: &str) -> Self {
        let (mut tokens, mut places) = (Tokens::default(), Vec::new());
        let (mut place, mut is_skipped) = (Place::default(), false);
        let mut raw_string_end = None;
        for line in preprocessed.lines().take(MOST) {
            let marker = if raw_string_end.is_some() { None } else { LineMarker::parse(line) };
            let Some(marker) = marker else {
                if !is_skipped {
                    tokens.text.extend([line, "\n"]);
                    places.push(place);
                    raw_string_end = open_raw_string(line, raw_string_end);
                }
                // Clang does not count the line ends in a raw string, and prints as many again after it.
                place.line = place.line.saturating_add(raw_string_end.is_none().into());
                continue;
            };
            if place.file == 0 {
                // `<built-in>` holds what `-include` names, and a `#line` includes nothing.
                place.included_at = if marker.enters && !marker.file.starts_with('<') { place.line } else { 0 };
            }
            (place.file, place.line) = (tokens.file_index(&marker.file), marker.line);
            is_skipped = place.file != 0 && (marker.is_system || is_system_file(&marker.file));
            if marker.enters && !is_skipped {
                tokens.included.insert(marker.file);
            }
        }
        tokens.cut(&places);
        tokens.pair_brackets();
        tokens
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Empty past either end.
    pub fn word(&self, index: usize) -> &str {
        self.list.get(index).and_then(|token| self.text.get(token.bytes.clone())).unwrap_or("")
    }

    pub fn before(&self, index: usize) -> &str {
        self.word(index.wrapping_sub(1))
    }

    /// The text from one token to another, on one line.
    pub fn span(&self, first: usize, last: usize) -> String {
        let bytes =
            self.list.get(first).zip(self.list.get(last)).map(|(first, last)| first.bytes.start..last.bytes.end);
        let words = bytes.and_then(|bytes| self.text.get(bytes)).unwrap_or("").split_whitespace();
        words.take(100).collect::<Vec<_>>().join(" ")
    }

    pub fn place(&self, index: usize) -> Place {
        self.list.get(index).map(|token| token.place).unwrap_or_default()
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.list.get(index)?.parent
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        self.list.get(index)?.partner
    }

    /// The last line that a token can be from. What follows a macro's arguments is printed on the macro's first line.
    pub fn last_line(&self, index: usize) -> u32 {
        let own = self.place(index);
        let later = self.list.iter().skip(index).take(super::FARTHEST).find(|token| token.place != own);
        later
            .filter(|later| later.place.file == own.file)
            .map_or(own.line, |later| own.line.max(later.place.line.saturating_sub(1)))
    }

    /// The tokens before this one within its brackets, nearest first. A group counts as its closing bracket.
    pub fn earlier(&self, index: usize) -> impl Iterator<Item = usize> {
        let step = move |&at: &usize| {
            let start = self.partner(at).filter(|&open| open < at).unwrap_or(at);
            start.checked_sub(1).filter(|&before| Some(before) != self.parent(index))
        };
        std::iter::successors(Some(index), step).skip(1).take(super::FARTHEST)
    }

    fn file_index(&mut self, file: &str) -> usize {
        *self.indexes.entry(file.into()).or_insert_with(|| {
            self.files.push(file.into());
            self.files.len() - 1
        })
    }

    fn cut(&mut self, places: &[Place]) {
        let code = without_comments_or_strings(&self.text);
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let mut line_start = 0;
        for (line, &place) in code.split_inclusive('\n').zip(places) {
            let mut rest = line.trim_start();
            while !rest.is_empty() && self.list.len() < MOST {
                let length = match rest.find(|c| !is_part(c)).unwrap_or(rest.len()) {
                    _ if rest.starts_with('#') => rest.trim_end().len(),
                    word => word.max(1),
                };
                let start = line_start + line.len() - rest.len();
                self.list.push(Token { bytes: start..start + length, place, parent: None, partner: None });
                rest = rest[length..].trim_start();
            }
            line_start += line.len();
        }
    }

    fn pair_brackets(&mut self) {
        let mut open = Vec::new();
        for index in 0..self.len() {
            if matches!(self.word(index), ")" | "]" | "}")
                && let Some(partner) = open.pop()
            {
                self.list[index].partner = Some(partner);
                self.list[partner].partner = Some(index);
            }
            self.list[index].parent = open.last().copied();
            if matches!(self.word(index), "(" | "[" | "{") {
                open.push(index);
            }
        }
    }
}

impl LineMarker {
    fn parse(line: &str) -> Option<Self> {
        let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
        let (name, flags) = rest.rsplit_once('"')?;
        let file = plain_path(&unescaped(name));
        Some(LineMarker {
            line: number.parse().ok()?,
            file,
            enters: flags.contains('1'),
            is_system: flags.contains('3'),
        })
    }
}

/// What will close the raw string that is open at the end of a line, given the same for its start.
fn open_raw_string(line: &str, end: Option<String>) -> Option<String> {
    let rest = match &end {
        Some(closing) => match line.split_once(closing) {
            Some((_, rest)) => rest,
            None => return end,
        },
        None => line,
    };
    if !rest.contains("R\"") {
        return None;
    }
    let code = without_comments_or_strings(rest);
    let opening = code.trim_end().strip_suffix("R\"")?.len() + 2;
    Some(format!("){}\"", rest.get(opening..)?.split_once('(')?.0))
}

/// Clang writes a name as a C string, with any byte outside ASCII in octal.
fn unescaped(mut name: &str) -> String {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = name.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let length = if octal.is_some() { 3 } else { escape.ceil_char_boundary(1) };
        match octal {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(escape[..length].bytes()),
        }
        name = &escape[length..];
    }
    bytes.extend(name.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
