//! One pass over the tokens that finds what is used and never defined. Whole IR needs no other.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use ir::lexer::{Kind, Lexer, Token};

use crate::input::document::Document;

/// From this version on, LLVM declares an intrinsic where it is first called.
const DECLARES_INTRINSICS: u32 = 19;

/// Names are without quotes, and map to the line of their first use.
#[derive(Debug, Default)]
pub(super) struct Survey {
    pub missing_globals: BTreeMap<String, usize>,
    /// Only those used as `%T*`, where no layout is needed.
    pub missing_pointees: BTreeMap<String, usize>,
    pub missing_groups: BTreeMap<String, usize>,
    pub missing_nodes: BTreeSet<u32>,
    /// Comdats are used, and none is defined.
    pub lacks_comdats: bool,
    pub has_optnone: bool,
}

/// For each name, the line of its first use, or `None` once it is defined.
struct Names<T>(HashMap<T, Option<usize>>);

impl Survey {
    pub fn of(document: &Document, llvm: u32) -> Self {
        let (mut globals, mut types, mut groups, mut nodes) = (Names::new(), Names::new(), Names::new(), Names::new());
        let (mut uses_comdat, mut defines_comdat, mut has_optnone, mut in_header) = (false, false, false, false);
        let start = Token { kind: Kind::Space, text: "", line: 0, start: 0 };
        let (mut before_last, mut last) = (start, start);
        let mut lexer = Lexer::default();
        for (index, line) in document.lines().enumerate() {
            lexer.lex(index, line, |token| {
                match (token.text.as_bytes()[0], token.text) {
                    (b'@', "@") => {}
                    (b'@', name) if std::mem::take(&mut in_header) => globals.define(unquoted(name)),
                    (b'@', name) => globals.mention(unquoted(name), index),
                    (b'!', _) => token.node().into_iter().for_each(|node| nodes.mention(node, index)),
                    (b'#', name) if last.text == "attributes" => groups.define(name),
                    (b'#', name) if name[1..].parse::<u32>().is_ok() => groups.mention(name, index),
                    (b'=', _) if last.text.starts_with('@') => globals.define(unquoted(last.text)),
                    (b'=', _) => last.node().into_iter().for_each(|node| nodes.define(node)),
                    (b'*', _) if last.text.starts_with('%') => types.mention(unquoted(last.text), index),
                    (b':', _) if matches!(last.text, "define" | "declare") => in_header = false,
                    (_, "type") if last.text == "=" => types.define(unquoted(before_last.text)),
                    (_, "define" | "declare") => in_header = true,
                    (_, "comdat") if last.text == "=" => defines_comdat = true,
                    (_, "comdat") if last.line == index => uses_comdat = true,
                    (_, "optnone") => has_optnone = true,
                    _ => {}
                }
                (before_last, last) = (last, token);
            });
        }
        let owned = |names: Names<&str>| names.missing().map(|(name, line)| (name.to_owned(), line)).collect();
        let mut missing_globals: BTreeMap<String, usize> = owned(globals);
        missing_globals.retain(|name, _| llvm < DECLARES_INTRINSICS || !name.starts_with("llvm."));
        Survey {
            missing_globals,
            missing_pointees: owned(types),
            missing_groups: owned(groups),
            missing_nodes: nodes.missing().map(|(node, _)| node).collect(),
            lacks_comdats: uses_comdat && !defines_comdat,
            has_optnone,
        }
    }
}

/// A name without its sigil and quotes, so that `@f` and `@"f"` are one.
pub(super) fn unquoted(name: &str) -> &str {
    name.get(1..).unwrap_or("").trim_matches('"')
}

impl<T: Eq + Hash> Names<T> {
    fn new() -> Self {
        Names(HashMap::new())
    }

    fn define(&mut self, name: T) {
        self.0.insert(name, None);
    }

    fn mention(&mut self, name: T, line: usize) {
        self.0.entry(name).or_insert(Some(line));
    }

    fn missing(self) -> impl Iterator<Item = (T, usize)> {
        self.0.into_iter().filter_map(|(name, line)| Some((name, line?)))
    }
}
