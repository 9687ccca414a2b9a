//! rustc's errors and warnings, from `--error-format=json`.

use model::NoteKind;
use model::run::Note;
use serde::Deserialize;

use crate::Error;
use crate::input::{self, Prepared};

const MOST_WARNINGS: usize = 20;
const MOST_LINES: usize = 16;
const LONGEST_LINE: usize = 400;

pub(super) struct Diagnostics {
    list: Vec<Diagnostic>,
    /// The name by which rustc knows the input.
    own_file: String,
    /// The lines that are no diagnostic, such as LLVM's last words.
    pub other_text: String,
}

#[derive(Deserialize)]
struct Diagnostic {
    message: String,
    level: String,
    spans: Vec<Span>,
    rendered: Option<String>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    /// In characters.
    column_start: u32,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

/// The macro call that a span came from.
#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Diagnostics {
    pub fn read(stderr: &str, own_file: &str) -> Self {
        let (mut list, mut other_text) = (Vec::new(), String::new());
        for line in stderr.lines() {
            match serde_json::from_str::<Diagnostic>(line) {
                Ok(diagnostic) if diagnostic.is_tally() => {}
                Ok(diagnostic) => list.push(diagnostic),
                Err(_) => other_text.extend([line, "\n"]),
            }
        }
        Diagnostics { list, own_file: own_file.into(), other_text }
    }

    /// The first error, at its place in the user's text, with rustc's own excerpt and advice.
    pub fn error(&self, prepared: &Prepared) -> Option<Error> {
        let mut errors = self.list.iter().filter(|diagnostic| diagnostic.level == "error");
        let first = errors.next()?;
        let place = self.place(first);
        let details = first.rendered.iter().flat_map(|rendered| rendered.trim_end().lines()).skip(1);
        // The arrow names the place once more, unless that is in another file.
        let details = details.filter(|line| !line.trim_start().starts_with(&format!("--> {}:", self.own_file)));
        let mut message = first.message.clone();
        for line in details.take(MOST_LINES) {
            message.extend(['\n'].into_iter().chain(line.chars().take(LONGEST_LINE)));
        }
        match errors.count() {
            0 => {}
            1 => message += "\nOne more error follows.",
            count => message += &format!("\n{count} more errors follow."),
        }
        let column = place.and_then(|span| Some(prepared.user_place(span.line_start, 1)?.1 - 1 + span.column_start));
        Some(Error { line: place.map(|span| span.line_start), column, ..Error::input(message) })
    }

    pub fn warnings(&self) -> Vec<Note> {
        let warnings = self.list.iter().filter(|diagnostic| diagnostic.level == "warning").take(MOST_WARNINGS);
        let note = |warning: &Diagnostic| {
            let line = self.place(warning).map(|span| span.line_start);
            let message = match (line, warning.spans.first()) {
                (None, Some(span)) => format!("{}:{}: {}", span.file_name, span.line_start, warning.message),
                _ => warning.message.clone(),
            };
            input::note(NoteKind::LlvmWarning, line, message)
        };
        warnings.map(note).collect()
    }

    /// Its primary span, or the macro call that led there, if that is in the user's text.
    fn place<'a>(&self, diagnostic: &'a Diagnostic) -> Option<&'a Span> {
        let primary = diagnostic.spans.iter().find(|span| span.is_primary);
        std::iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span))
            .find(|span| span.file_name == self.own_file)
    }
}

impl Diagnostic {
    /// "aborting due to 2 previous errors", "1 warning emitted".
    fn is_tally(&self) -> bool {
        self.spans.is_empty() && (self.message.starts_with("aborting due to") || self.message.ends_with(" emitted"))
    }
}
