//! Finds the hints in what clang's preprocessor prints, where macros are expanded, `_Pragma` has become `#pragma`, and
//! what an `#if` hides is gone. The AST would not do: it lacks the pragmas that clang skips without a word.

mod pointers;
mod pragma;
mod tokens;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::hint::{Ask, Declared, Hint};
use crate::input::brief;
use pointers::Pointer;
use tokens::Tokens;

/// Bounds on the tokens that are looked at for one hint, and on the hints of one file, which macros can multiply.
const FARTHEST: usize = 500;
const MOST_HINTS: usize = 40_000;

/// The hints of a file and of its own headers.
#[derive(Default)]
pub(crate) struct Source {
    pub hints: Vec<Hint>,
    /// The headers that it includes, but for the system's.
    pub headers: Vec<String>,
}

/// Whether a text that includes only system headers is worth preprocessing.
pub(crate) fn may_hold_hints(text: &str) -> bool {
    let signs = ["pragma", "Pragma", "__builtin_", "likely", "assume", "restrict", "annotate", "code_align"];
    signs.iter().any(|sign| text.contains(sign))
}

/// What one of clang's own pragmas asks for first. It is given without `#pragma`.
pub(super) fn meaning_of(pragma: &str) -> Option<Ask> {
    let asks = pragma::asks(&format!("#pragma {pragma}"));
    asks.into_iter().map(|(ask, _)| ask).find(|ask| !matches!(ask, Ask::Unknown(_)))
}

pub(crate) fn scan(preprocessed: &str) -> Source {
    let mut scanner =
        Scanner { tokens: Tokens::read(preprocessed), hints: Vec::new(), pointers: Vec::new(), candidates: 0 };
    for index in 0..scanner.tokens.len() {
        if scanner.candidates + scanner.hints.len() < MOST_HINTS {
            scanner.read(index);
        }
    }
    scanner.find_loops_of_pointers();
    // A header with no guard can be read twice.
    let mut seen = HashSet::new();
    scanner.hints.retain(|hint| seen.insert((hint.file.clone(), hint.line, hint.text.clone())));
    Source { hints: scanner.hints, headers: scanner.tokens.included.into_iter().collect() }
}

struct Scanner {
    tokens: Tokens,
    /// The pragmas and qualifiers that were looked into, of which not all are hints.
    candidates: usize,
    hints: Vec<Hint>,
    pointers: Vec<Pointer>,
}

impl Scanner {
    fn read(&mut self, at: usize) {
        let tokens = &self.tokens;
        let ask = match tokens.word(at) {
            directive if directive.starts_with("#pragma") => return self.pragma(at),
            "restrict" | "__restrict" | "__restrict__" => return self.restrict(at),
            "likely" | "unlikely" | "__likely__" | "__unlikely__" if self.is_attribute(at) => return self.likely(at),
            _ if tokens.word(at + 1) != "(" => return,
            "__builtin_expect" | "__builtin_expect_with_probability" => Ask::Expect,
            "__builtin_unpredictable" => Ask::Unpredictable,
            "__builtin_nontemporal_load" | "__builtin_nontemporal_store" => Ask::Nontemporal,
            "__builtin_assume_aligned" => Ask::Assume { may_have_effects: false },
            "__builtin_assume" | "__assume" => self.assumption(at),
            // With a string, it is OpenMP's attribute for functions.
            "assume" | "__assume__" if self.is_attribute(at) && tokens.word(at + 2) != "\"" => self.assumption(at),
            "annotate" | "__annotate__" if self.is_attribute(at) => {
                Ask::Annotate(tokens.span(at + 2, at + 3).trim_matches('"').into())
            }
            "code_align" if self.is_attribute(at) => Ask::CodeAlign,
            _ => return,
        };
        let end = tokens.partner(at + 1).unwrap_or(at);
        let text = tokens.span(at, end);
        let last = if ask == Ask::CodeAlign { self.next_loop(at).unwrap_or(end) } else { end };
        let lines = self.lines(at, last);
        let extent = self.lines(self.statement_start(at), last);
        self.add(at, text, ask, lines, extent);
    }

    fn pragma(&mut self, at: usize) {
        self.candidates += 1;
        let keyword = self.next_loop(at);
        for (ask, text) in pragma::asks(&self.tokens.span(at, at)) {
            if keyword.is_none() && matches!(ask, Ask::Unknown(_)) {
                continue;
            }
            let keyword = keyword.unwrap_or(at);
            let extent = self.lines(at, self.statement_end(keyword));
            let lines = if ask == Ask::NontemporalClause { extent.clone() } else { self.lines(at, keyword) };
            self.add(at, text, ask, lines, extent);
        }
    }

    fn likely(&mut self, at: usize) {
        let open = self.tokens.parent(at).map_or(at, |inner| inner.saturating_sub(1));
        let close = self.tokens.partner(open).unwrap_or(at);
        let condition = self.labelled_condition(open, close);
        let lines = condition.map_or_else(|| self.lines(at, close + 1), |(keyword, end)| self.lines(keyword, end));
        let text = self.tokens.span(open, close);
        self.add(at, text, Ask::Likely { labels_branch: condition.is_some() }, lines.clone(), lines);
    }

    /// From the keyword to the end of the condition whose outcome an attribute labels.
    fn labelled_condition(&self, open: usize, close: usize) -> Option<(usize, usize)> {
        let tokens = &self.tokens;
        let is_label = |word| matches!(word, "case" | "default");
        let keyword = match tokens.before(open) {
            ")" => tokens.partner(open - 1)?.checked_sub(1)?,
            "else" => {
                let mut elses = 0;
                tokens.earlier(open).find(|&before| {
                    elses += i32::from(tokens.word(before) == "else") - i32::from(tokens.word(before) == "if");
                    elses == 0
                })?
            }
            _ if is_label(tokens.word(close + 1)) => {
                let body = tokens.parent(open)?;
                tokens.partner(body.checked_sub(1)?)?.checked_sub(1).filter(|&at| tokens.word(at) == "switch")?
            }
            _ => return None,
        };
        let branches = matches!(tokens.word(keyword), "if" | "while" | "for" | "switch");
        Some((keyword, tokens.partner(keyword + 1).filter(|_| branches)?))
    }

    fn assumption(&self, at: usize) -> Ask {
        let tokens = &self.tokens;
        let mut condition = (at + 2..tokens.partner(at + 1).unwrap_or(at)).take(FARTHEST);
        let is_call =
            |index| tokens.word(index) == "(" && is_name(tokens.before(index)) && tokens.before(index) != "sizeof";
        let is_step = |index| matches!(tokens.word(index), "+" | "-") && tokens.before(index) == tokens.word(index);
        Ask::Assume { may_have_effects: condition.any(|index| is_call(index) || is_step(index)) }
    }

    fn restrict(&mut self, at: usize) {
        self.candidates += 1;
        let tokens = &self.tokens;
        let is_qualifier = |word: &str| matches!(word, "const" | "volatile");
        let Some(mark) = (0..at).rev().take(3).find(|&before| !is_qualifier(tokens.word(before))) else { return };
        // `float a[restrict]` has its name first, and `float (*restrict m)[8]` brackets of its own.
        let (name, anchor) = match (tokens.word(mark), tokens.before(mark)) {
            ("[", _) => (mark.wrapping_sub(1), mark),
            ("*" | "&", before) => {
                let name = (at + 1..at + 4).find(|&after| !is_qualifier(tokens.word(after))).unwrap_or(at);
                (name, if before == "(" { mark - 1 } else { at })
            }
            _ => return,
        };
        let mut statement = self.statement_start(anchor)..anchor;
        let is_type = statement.any(|index| matches!(tokens.word(index), "typedef" | "using"));
        if !is_name(tokens.word(name)) || is_type {
            return;
        }
        let (declared, first) = match tokens.parent(anchor) {
            Some(open) if tokens.word(open) == "(" && !matches!(tokens.before(open), "for" | "if") => {
                (Declared::Parameter, self.statement_start(open))
            }
            // A function that returns such a pointer.
            _ if tokens.word(name + 1) == "(" => return,
            Some(open) if self.opens_record(open) => (Declared::Member, at),
            Some(open) if !self.opens_namespace(open) => (Declared::Local, at),
            _ => (Declared::Global, at),
        };
        let (ask, text) = (Ask::Restrict(declared), format!("{} {}", tokens.word(at), tokens.word(name)));
        let (lines, place) = (self.lines(first, at), tokens.place(at));
        let file = self.file_of(at);
        let braces = tokens.parent(anchor).and_then(|open| Some(open..tokens.partner(open)?));
        let scope = match (declared, braces) {
            (Declared::Member, Some(braces)) => braces,
            // One that a `for` declares lives on in the loop's body.
            (Declared::Local, Some(braces)) if tokens.word(braces.start) == "(" => {
                name..self.statement_end(braces.start)
            }
            (Declared::Local, Some(braces)) => name..braces.end,
            _ => name..tokens.len(),
        };
        match self.hints.last_mut().filter(|last| (&last.ask, last.line, &last.file) == (&ask, place.line, &file)) {
            Some(last) => last.text = brief(&format!("{}, {text}", last.text)),
            None => self.add(at, text, ask, lines.clone(), lines),
        }
        if declared != Declared::Parameter {
            let names_class = |&index: &usize| matches!(self.tokens.before(index), "struct" | "class" | "union");
            let class = (declared == Declared::Member)
                .then(|| (self.statement_start(scope.start)..=scope.start).rfind(names_class).unwrap_or(scope.start));
            self.pointers.push(Pointer { hint: self.hints.len() - 1, name, scope, class });
        }
    }

    fn opens_record(&self, open: usize) -> bool {
        let mut head = (self.statement_start(open)..open).map(|index| self.tokens.word(index));
        let is_function = self.tokens.earlier(open).take(3).any(|index| {
            let name = self.tokens.partner(index).map_or("", |open| self.tokens.before(open));
            self.tokens.word(index) == ")" && !matches!(name, "__attribute__" | "alignas")
        });
        self.tokens.word(open) == "{" && !is_function && head.any(|word| matches!(word, "struct" | "class" | "union"))
    }

    /// `namespace n {` or `extern "C" {`.
    fn opens_namespace(&self, open: usize) -> bool {
        let mut head = (self.statement_start(open)..open).map(|index| self.tokens.word(index));
        self.tokens.word(open) == "{" && (self.tokens.before(open) == "\"" || head.any(|word| word == "namespace"))
    }

    /// Whether a word stands directly in `[[…]]` or `__attribute__((…))`.
    fn is_attribute(&self, at: usize) -> bool {
        let tokens = &self.tokens;
        tokens.parent(at).is_some_and(|open| match (tokens.word(open), tokens.before(open)) {
            ("[", "[") => true,
            ("(", "(") => tokens.before(open - 1).starts_with("__attribute"),
            _ => false,
        })
    }

    /// The keyword of the loop that comes next, if only pragmas, attributes and labels come before it.
    fn next_loop(&self, from: usize) -> Option<usize> {
        let ahead = (from + 1..self.tokens.len()).take(FARTHEST);
        let mut statement = ahead.take_while(|&index| !matches!(self.tokens.word(index), ";" | "{" | "}"));
        statement.find(|&index| matches!(self.tokens.word(index), "for" | "while" | "do"))
    }

    fn statement_start(&self, mut at: usize) -> usize {
        let limit = at.saturating_sub(FARTHEST);
        while at > limit
            && !matches!(self.tokens.before(at), ";" | "{" | "}")
            && !self.tokens.before(at).starts_with('#')
        {
            at -= 1;
        }
        at
    }

    fn statement_end(&self, start: usize) -> usize {
        let mut at = start;
        for _ in 0..FARTHEST {
            at = self.tokens.partner(at).unwrap_or(at).max(at);
            if matches!(self.tokens.word(at), ";" | "}" | "") {
                break;
            }
            at += 1;
        }
        at
    }

    fn lines(&self, first: usize, last: usize) -> RangeInclusive<u32> {
        let (start, end) = (self.tokens.place(first), self.tokens.place(last));
        if start.file != end.file {
            return end.line..=end.line;
        }
        start.line..=self.tokens.last_line(last).max(start.line)
    }

    fn file_of(&self, at: usize) -> Option<String> {
        let file = self.tokens.place(at).file;
        self.tokens.files.get(file).filter(|_| file > 0).cloned()
    }

    fn add(&mut self, at: usize, text: String, ask: Ask, lines: RangeInclusive<u32>, extent: RangeInclusive<u32>) {
        let tokens::Place { line, included_at, .. } = self.tokens.place(at);
        let (file, text) = (self.file_of(at), brief(&text));
        self.hints.push(Hint { file, line, included_at, text, ask, lines, extent, named_in: Vec::new() });
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn hints(text: &str) -> Vec<Hint> {
        scan(&format!("# 1 \"a.c\"\n{text}")).hints
    }

    #[test]
    fn a_header_has_its_own_lines_and_the_system_has_no_hints() {
        let found = hints(
            "\n# 1 \"./caf\\303\\251.h\" 1\n\n#pragma unroll\n#pragma omp simd\nfor (;;) {\n}\n\
             # 1 \"/x/stdio.h\" 1 3\nint f(char *restrict s);\n# 3 \"a.c\" 2\nchar *s = \"__builtin_assume(1)\";\n",
        );
        let first = &found[0];
        assert_eq!((first.file.as_deref(), first.line, first.included_at), (Some("café.h"), 2, 2));
        assert_eq!((first.lines.clone(), first.extent.clone(), found.len()), (2..=4, 2..=5, 2));
    }

    #[test]
    fn a_likelihood_belongs_to_the_condition_that_it_labels() {
        let found = hints(
            "if (a)\n if (b) f();\n else g();\nelse [[likely]] h();\nswitch (c) {\n[[unlikely]] case 1: f();\n\
             case 2: [[likely]] h(); }\n",
        );
        let labels = |hint: &Hint| (hint.ask == Ask::Likely { labels_branch: true }).then_some(*hint.lines.start());
        assert_eq!(found.iter().map(labels).collect::<Vec<_>>(), [Some(1), Some(5), None]);
    }

    #[test]
    fn a_restrict_pointer_is_known_by_where_it_is_declared() {
        let found = hints(
            "struct S *f(int a[restrict], float (*restrict m)[8]) {\nint *const __restrict p; }\n\
             struct S { int *restrict u; };\ntypedef int *restrict P;\nint restrict, *restrict g;\n",
        );
        let found: Vec<_> = found.iter().map(|hint| (hint.text.as_str(), hint.ask.clone())).collect();
        let expected = [
            ("restrict a, restrict m", Declared::Parameter),
            ("__restrict p", Declared::Local),
            ("restrict u", Declared::Member),
            ("restrict g", Declared::Global),
        ];
        assert_eq!(found, expected.map(|(text, declared)| (text, Ask::Restrict(declared))));
    }

    #[test]
    fn a_restrict_pointer_knows_the_loops_that_name_it() {
        let found = hints(
            "struct S { int *restrict u; };\nnamespace n { int *restrict g; }\nvoid f(S *s, int *u) { {\n\
             int *restrict p = u;\nfor (;;)\nwhile (*p) *u = *g;\n}\nfor (;;) { s->u[0] = s->p + p; } }\n\
             void S::m() { while (*u); }\n",
        );
        let lines = |hint: &Hint| hint.named_in.iter().map(|(_, line)| *line).collect::<Vec<_>>();
        assert_eq!(found.iter().map(lines).collect::<Vec<_>>(), [[8, 9], [6, 5], [6, 5]]);
        assert_eq!(found[1].ask, Ask::Restrict(Declared::Global));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_scans(parts in prop::collection::vec(prop::sample::select(vec![
            "\n#pragma ", "\n# 0 \"h\\\" 1\n", "unroll", "clang loop ", "vectorize_width(", "[[likely]]", "__builtin_expect(",
            "__attribute__((annotate(", "\"", "R\"", "'", "\\", "\n", "(", ")", "{", "}", "for", "*restrict ", "[", "else ",
            ":", "é", " ", "if",
        ]), 0..40)) {
            for hint in hints(&parts.concat()) {
                prop_assert!(!hint.lines.is_empty());
            }
        }
    }
}
