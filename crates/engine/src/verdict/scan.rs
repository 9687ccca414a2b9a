//! Finds the pragmas, builtins and attributes in C or C++ source, with the lines on which the IR would show them.
//!
//! It reads the user's own text and not the preprocessor's output, since the pragmas of interest include those that
//! clang drops without a word. A macro that the same text defines counts where it is used.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::ask::{self, Ask};
use crate::input::brief;
use crate::input::c::words::without_comments_or_strings;

/// Bounds on the work for one hint, and on the hints of one file, which macros can multiply.
const LONGEST_BODY: usize = 20_000;
const FARTHEST: usize = 2_000;
const MOST_HINTS: usize = 2_000;
const MOST_LOOKS_AHEAD: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Hint {
    pub line: u32,
    pub text: String,
    pub ask: Ask,
    /// From the hint to its loop's keyword, or to the end of its own parentheses.
    pub lines: RangeInclusive<u32>,
    /// Of its loop's body.
    pub last_line: u32,
    /// Its loop holds another.
    pub is_outer: bool,
}

pub(super) fn hints(text: &str) -> Vec<Hint> {
    if !["pragma", "Pragma", "__builtin_expect", "__builtin_assume", "annotate"].iter().any(|sign| text.contains(sign))
    {
        return Vec::new();
    }
    let code = without_comments_or_strings(text);
    let line_starts = [0].into_iter().chain(code.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut scanner = Scanner {
        text,
        code: &code,
        line_starts,
        macros: HashMap::new(),
        hints: Vec::new(),
        looks_ahead: Cell::new(0),
    };
    let mut at = 0;
    while at < code.len() && scanner.hints.len() < MOST_HINTS {
        let line = at..scanner.logical_end(at);
        scanner.read_line(line.clone());
        at = line.end + 1;
    }
    scanner.hints.dedup();
    scanner.hints
}

struct Scanner<'a> {
    text: &'a str,
    code: &'a str,
    line_starts: Vec<usize>,
    macros: HashMap<&'a str, Macro>,
    hints: Vec<Hint>,
    looks_ahead: Cell<usize>,
}

#[derive(Default)]
struct Macro {
    asks: Vec<Ask>,
    holds_loop: bool,
}

impl<'a> Scanner<'a> {
    fn read_line(&mut self, line: Range<usize>) {
        if !self.code[line.clone()].trim_start().starts_with('#') {
            for word in self.words(line).collect::<Vec<_>>() {
                let holds_loop = self.macros.get(&self.code[word.clone()]).is_some_and(|defined| defined.holds_loop);
                for ask in self.asks_of(word.clone()) {
                    self.add(word.start..self.after_arguments(word.end), ask, holds_loop);
                }
            }
            return;
        }
        let mut words = self.words(line.clone());
        match words.next().map(|word| (&self.code[word.clone()], word.end)) {
            Some(("pragma", end)) => {
                let start = line.start + self.code[line.clone()].find('#').unwrap_or(0);
                let whole = start..line.start + self.code[line.clone()].trim_end().len();
                for ask in ask::of_pragma(&self.code[end..line.end].replace("\\\n", " ")) {
                    self.add(whole.clone(), ask, false);
                }
            }
            Some(("define", _)) => {
                let Some(name) = words.next() else { return };
                let mut defined = Macro::default();
                for word in words {
                    defined.holds_loop |= is_loop_keyword(&self.code[word.clone()]);
                    defined.asks.extend(self.asks_of(word).into_iter().take(8 - defined.asks.len()));
                }
                // Of the two sides of an `#if`, the one with the hint is the one that clang usually takes.
                if !defined.asks.is_empty() {
                    self.macros.insert(&self.code[name], defined);
                }
            }
            _ => {}
        }
    }

    fn asks_of(&self, word: Range<usize>) -> Vec<Ask> {
        let name = &self.code[word.clone()];
        let arguments = || word.end..self.after_arguments(word.end);
        let string = || self.text.get(arguments())?.split('"').nth(1);
        match name {
            "_Pragma" => string().map(ask::of_pragma).unwrap_or_default(),
            "__builtin_expect" | "__builtin_expect_with_probability" if !arguments().is_empty() => vec![Ask::Expect],
            "__builtin_assume" | "__builtin_assume_aligned" if !arguments().is_empty() => vec![Ask::Assume],
            "annotate" | "__annotate__" if self.is_in_attribute(word.start) => {
                vec![Ask::Annotate(string().unwrap_or("").into())]
            }
            _ => self.macros.get(name).map(|defined| defined.asks.clone()).unwrap_or_default(),
        }
    }

    fn add(&mut self, own: Range<usize>, ask: Ask, holds_loop: bool) {
        if self.hints.len() == MOST_HINTS {
            return;
        }
        let line = self.line_of(own.start);
        let keyword = self.next_loop(own.end).filter(|_| ask.is_for_loop() && !holds_loop);
        let last = self.line_of(keyword.clone().map_or(own.end.saturating_sub(1), |keyword| keyword.start));
        let written = self.text.get(own).unwrap_or("").replace("\\\n", " ");
        let written = written.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = brief(&ask::own_part(&written, &ask).unwrap_or(written));
        let body = keyword.map_or(0..0, |keyword| self.body(keyword));
        let is_outer = self.words(body.clone()).any(|word| is_loop_keyword(&self.code[word]));
        let last_line = self.line_of(body.end).max(last);
        self.hints.push(Hint { line, text, ask, lines: line..=last.max(line), last_line, is_outer });
    }

    /// The keyword of the loop that comes next, if only other pragmas come before it.
    fn next_loop(&self, from: usize) -> Option<Range<usize>> {
        let limit = self.code.len().min(from + FARTHEST);
        let end = self.code[from..limit].find([';', '{', '}']).map_or(limit, |at| from + at);
        let is_in_directive = |word: &Range<usize>| {
            let start = self.line_starts[self.line_of(word.start) as usize - 1];
            self.code[start..word.start.min(start + 200)].trim_start().starts_with('#')
        };
        self.words(from..end).find(|word| is_loop_keyword(&self.code[word.clone()]) && !is_in_directive(word))
    }

    /// A loop's block, or the start of its one statement.
    fn body(&self, keyword: Range<usize>) -> Range<usize> {
        let start = self.after_arguments(keyword.end);
        let rest = &self.code[start..self.code.len().min(start + LONGEST_BODY)];
        let is_block = rest.trim_start().starts_with('{');
        let length = if is_block { closing(rest, b'{', b'}') } else { rest.find([';', '{']) };
        start..start + length.unwrap_or(0)
    }

    /// The end of the parentheses that follow a place, or that place if none do.
    fn after_arguments(&self, at: usize) -> usize {
        if self.looks_ahead.replace(self.looks_ahead.get() + 1) > MOST_LOOKS_AHEAD {
            return at;
        }
        let rest = &self.code[at..self.code.len().min(at + FARTHEST)];
        at + if rest.trim_start().starts_with('(') { closing(rest, b'(', b')').unwrap_or(0) } else { 0 }
    }

    fn is_in_attribute(&self, at: usize) -> bool {
        let before = &self.code[at.saturating_sub(200)..at];
        let statement = before.rsplit([';', '{', '}']).next().unwrap_or(before);
        statement.contains("__attribute") || statement.trim_end().ends_with("clang::")
    }

    fn words(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (code, mut at) = (self.code, range.start);
        std::iter::from_fn(move || {
            let start = at + code[at..range.end].find(is_part)?;
            at = code[start..range.end].find(|c| !is_part(c)).map_or(range.end, |length| start + length);
            Some(start..at)
        })
    }

    /// The end of a line, with those that a backslash joins to it.
    fn logical_end(&self, from: usize) -> usize {
        let mut ends = self.code[from..].match_indices('\n').map(|(at, _)| from + at);
        ends.find(|&end| !self.code[..end].ends_with('\\')).unwrap_or(self.code.len())
    }

    fn line_of(&self, at: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= at) as u32
    }
}

fn is_loop_keyword(word: &str) -> bool {
    matches!(word, "for" | "while" | "do")
}

/// The offset after the bracket that closes the first one.
fn closing(text: &str, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    let is_last = |byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        byte == close && depth <= 0
    };
    text.bytes().position(is_last).map(|at| at + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn found(text: &str) -> Vec<(String, RangeInclusive<u32>)> {
        hints(text).into_iter().map(|hint| (hint.text, hint.lines)).collect()
    }

    #[test]
    fn a_pragma_reaches_to_its_loop_past_comments_and_other_pragmas() {
        let text = "#pragma omp parallel for simd // for speed\n/* while */\n  # pragma \\\n unroll 4\nfor (;;) {}\n";
        assert_eq!(found(text), [("#pragma omp parallel for simd".into(), 1..=5), ("# pragma unroll 4".into(), 3..=5)]);
    }

    #[test]
    fn each_change_has_its_own_clauses() {
        let found = found("#pragma clang loop vectorize(enable) unroll_count((N)/2) vectorize_width(4)\ndo;");
        let texts: Vec<_> = found.iter().map(|(text, _)| text.trim_start_matches("#pragma clang loop ")).collect();
        assert_eq!(texts, ["vectorize(enable) vectorize_width(4)", "unroll_count((N)/2)"]);
    }

    #[test]
    fn a_macro_counts_where_it_is_used() {
        let text = "#define likely(x) __builtin_expect(!!(x), 1)\n#define UNROLL _Pragma(\"unroll\")\n\
                    UNROLL\nwhile (likely(a &&\n b)) {}\n";
        assert_eq!(found(text), [("UNROLL".into(), 3..=4), ("likely(a && b)".into(), 4..=5)]);
    }

    #[test]
    fn comments_strings_and_other_pragmas_hold_no_hints() {
        let text = "#pragma once\n// #pragma unroll\nchar *s = \"__builtin_assume(1)\"; void annotate(int);\n";
        assert_eq!(found(text), []);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_scans(parts in prop::collection::vec(prop::sample::select(vec![
            "#pragma ", "#define ", "M", "unroll", "clang loop ", "vectorize_width(", "_Pragma(", "__builtin_expect(",
            "__attribute__((annotate(", "\"", "R\"", "'", "\\", "\n", "(", ")", "{", "}", "for", "/*", "*/", "//", "é", " ",
        ]), 0..40)) {
            let text = parts.concat();
            for hint in hints(&text) {
                prop_assert!(*hint.lines.end() as usize <= text.split('\n').count());
            }
        }
    }
}
