//! The characters that web pages and word processors put in place of plain ones.

use std::collections::BTreeSet;

use model::language::Syntax;

use super::document::Document;

/// For pipelines and options, which hold no strings or comments to spare.
pub(crate) fn plain_characters(text: &str) -> String {
    let text = text.replace("&lt;", "<").replace("&gt;", ">");
    let mut plain = String::with_capacity(text.len());
    text.chars().for_each(|c| push(&mut plain, c, replacement(c)));
    plain
}

/// Strings and comments keep their characters, unless the code around them shows that the spaces were changed.
pub(super) fn repair(document: &mut Document, syntax: Syntax) {
    let is_plain = |line: &str| line.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\t'));
    if document.lines().all(is_plain) {
        return;
    }
    if syntax == Syntax::Rust {
        // Its strings span lines and its lifetimes look like quotes, which the scanner would mistake for code.
        let text: String = document.lines().flat_map(|line| [line, "\n"]).collect();
        if super::rust::without_comments_or_strings(&text).chars().all(|c| replacement(c).is_none()) {
            return;
        }
    }
    let mut scanner = Scanner { syntax, in_block_comment: false, found: BTreeSet::new() };
    let mut first = None;
    for index in 0..document.len() {
        let plain = scanner.repair(document.line(index));
        if plain != document.line(index) {
            first = first.or(Some(index));
            document.set(index, plain);
        }
    }
    let Some(first) = first else { return };
    if scanner.found.contains(ODD_SPACES) {
        for index in 0..document.len() {
            document.set(index, document.line(index).replace('\u{A0}', " "));
        }
    }
    let found: Vec<_> = scanner.found.into_iter().collect();
    document.note_repair(first, format!("Put plain characters in place of {}.", found.join(", ")));
}

const ODD_SPACES: &str = "non-breaking spaces";

fn replacement(c: char) -> Option<(&'static str, &'static str)> {
    Some(match c {
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' | '＂' => ("\"", "curly quotes"),
        '‘' | '’' | '‚' | '′' => ("'", "curly quotes"),
        '\u{2010}'..='\u{2015}' | '−' => ("-", "dashes"),
        '…' => ("...", "an ellipsis"),
        '×' => ("x", "a multiplication sign"),
        'ﬁ' => ("fi", "ligatures"),
        'ﬂ' => ("fl", "ligatures"),
        'ﬀ' => ("ff", "ligatures"),
        '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}' | '\u{FEFF}' | '\u{AD}' | '\0' | '\x1A' => {
            ("", "invisible characters")
        }
        _ if c.is_whitespace() && !c.is_ascii() => (" ", ODD_SPACES),
        _ => return None,
    })
}

fn push(text: &mut String, c: char, replacement: Option<(&str, &str)>) {
    match replacement {
        Some((plain, _)) => text.push_str(plain),
        None => text.push(c),
    }
}

struct Scanner {
    syntax: Syntax,
    in_block_comment: bool,
    found: BTreeSet<&'static str>,
}

impl Scanner {
    fn repair(&mut self, line: &str) -> String {
        let (line_comment, is_like_c) = match self.syntax {
            Syntax::Ir => (";", false),
            Syntax::C | Syntax::Rust => ("//", true),
        };
        let mut plain = String::with_capacity(line.len());
        // The quote that is open, and whether it was typed as a plain one.
        let mut quote: Option<(char, bool)> = None;
        let mut escaped = false;
        for (at, c) in line.char_indices() {
            let rest = &line[at..];
            if quote.is_none() {
                if self.in_block_comment {
                    self.in_block_comment = !line[..at + c.len_utf8()].ends_with("*/");
                } else if rest.starts_with(line_comment) {
                    return plain + rest;
                } else {
                    self.in_block_comment = is_like_c && rest.starts_with("/*");
                }
            }
            let is_literal = self.in_block_comment || quote.is_some_and(|(_, is_plain)| is_plain);
            let mut change = replacement(c).filter(|_| !is_literal);
            // Blogs turn `--` into one dash.
            if matches!(c, '–' | '—') && change.is_some() && is_like_c && rest[c.len_utf8()..].starts_with([')', ';'])
            {
                change = Some(("--", "dashes"));
            }
            self.found.extend(change.map(|(_, what)| what));
            push(&mut plain, c, change);

            let now = change.map_or(Some(c), |(text, _)| text.chars().next());
            match (quote, now) {
                _ if self.in_block_comment || escaped => {}
                (Some((open, _)), _) if now == Some(open) => quote = None,
                (None, Some('"')) => quote = Some(('"', change.is_none())),
                (None, Some('\'')) if is_like_c => quote = Some(('\'', change.is_none())),
                _ => {}
            }
            escaped = is_like_c && !escaped && c == '\\';
        }
        plain
    }
}
