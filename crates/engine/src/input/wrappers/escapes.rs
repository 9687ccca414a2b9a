//! Characters that were spelt another way in transit: terminal colours, HTML entities, and a mail's quoted-printable.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::input::document::Document;

pub(super) fn remove(document: &mut Document) {
    terminal_colours(document);
    quoted_printable(document);
    html(document);
}

fn terminal_colours(document: &mut Document) {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1B\[[0-9;]*[mK]").expect("a valid pattern"));
    let Some(first) = document.lines().position(|line| line.contains('\x1B') && !is_in_string(line, "\x1B")) else {
        return;
    };
    rewrite(document, |line| COLOUR.replace_all(line, "").into());
    document.note_repair(first, "Removed terminal colours.");
}

fn quoted_printable(document: &mut Document) {
    static BYTES: LazyLock<Regex> = LazyLock::new(|| Regex::new("(=[0-9A-F]{2})+").expect("a valid pattern"));
    if document.lines().any(|line| line.contains(" = ")) {
        return;
    }
    let Some(first) = document.lines().position(|line| line.contains(" =3D ")) else { return };
    let mut index = 0;
    while index < document.len() {
        let (start, mut joined) = (index, String::new());
        while let Some(part) = document.line(index).strip_suffix('=').filter(|_| index + 1 < document.len()) {
            joined += part;
            index += 1;
        }
        joined += document.line(index);
        index += 1;
        let decoded = BYTES.replace_all(&joined, |found: &Captures| {
            let bytes: Vec<_> = found[0].split('=').filter_map(|hex| u8::from_str_radix(hex, 16).ok()).collect();
            String::from_utf8_lossy(&bytes).replace(['\n', '\r'], " ")
        });
        document.clear(start..index);
        document.set(start, decoded.into());
    }
    document.note_repair(first, "Decoded a mail's quoted-printable text.");
}

fn html(document: &mut Document) {
    const ENTITIES: &[(&str, &str)] = &[
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&#x27;", "'"),
        ("&nbsp;", " "),
        ("&amp;", "&"),
    ];
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"</?(pre|code|span|div|p|br)( [^<>]*)?/?>").expect("a valid pattern"));
    let opens_code = |line: &str| ["<pre", "<code"].iter().any(|tag| line.trim_start().starts_with(tag));
    let tagged = document.lines().position(opens_code);
    if tagged.is_some() {
        rewrite(document, |line| TAG.replace_all(line, "").into());
    }
    // Escaped text has no plain `<` left, which tells it from a comment or a string that speaks of HTML.
    let has_entity = |line: &str| {
        line.contains('&') && ENTITIES.iter().any(|(entity, _)| line.contains(entity) && !is_in_string(line, entity))
    };
    let escaped = document.lines().position(|line| has_entity(line) && !line.trim_start().starts_with([';', '/', '*']));
    let escaped = escaped.filter(|_| tagged.is_some() || !document.lines().any(|line| line.contains('<')));
    if escaped.is_some() {
        rewrite(document, |line| {
            ENTITIES.iter().fold(line.into(), |line, (entity, plain)| line.replace(entity, plain))
        });
    }
    if let Some(first) = tagged.or(escaped) {
        document.note_repair(first, "Removed HTML markup.");
    }
}

fn is_in_string(line: &str, part: &str) -> bool {
    line.split(part).next().is_some_and(|before| before.matches('"').count() % 2 == 1)
}

fn rewrite(document: &mut Document, change: impl Fn(&str) -> String) {
    for index in 0..document.len() {
        document.set(index, change(document.line(index)));
    }
}
