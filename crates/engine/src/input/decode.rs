//! From bytes to text: encodings, byte-order marks, and files that are not text at all.

use std::borrow::Cow;

use base64::Engine as _;
use encoding_rs::{UTF_8, WINDOWS_1252};
use model::NoteKind;
use model::run::Note;

use super::note;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Decoded {
    Text {
        text: String,
        notes: Vec<Note>,
        /// The file is in a one-byte encoding. LLVM takes its bytes, which is what its strings must keep.
        legacy_bytes: Option<Vec<u8>>,
    },
    Bitcode(Vec<u8>),
}

const BITCODE: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

#[rustfmt::skip]
const OTHER_FILES: &[(&[u8], &str)] = &[
    (b"\x7FELF", "an object file or program, which holds no IR; compile with `clang -S -emit-llvm`"),
    (b"\xCF\xFA\xED\xFE", "an object file or program, which holds no IR; compile with `clang -S -emit-llvm`"),
    (b"!<arch>\n", "an archive; take one bitcode file out of it with `llvm-ar x`"),
    (b"\x1F\x8B", "compressed with gzip; unpack it first"),
    (b"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"),
    (b"\xFD7zXZ", "compressed with xz; unpack it first"),
    (b"PK\x03\x04", "a zip file or an office document; give the code itself, as plain text"),
    (b"%PDF-", "a PDF; give the code itself, as plain text"),
    (b"{\\rtf", "rich text; save it as plain text"),
];

/// A request's `source`, which is text or a file's bytes as a base64 `data:` URL.
pub fn decode_request(source: &str) -> Result<Decoded> {
    let url = source.strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    let Some((_, encoded)) = url.filter(|(media_type, _)| !media_type.contains('\n')) else {
        return decode(source.as_bytes());
    };
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.trim_end());
    decode(&bytes.map_err(|error| Error::input(format!("the `data:` URL is not base64: {error}")))?)
}

pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    if BITCODE.iter().any(|magic| bytes.starts_with(magic)) {
        return Ok(Decoded::Bitcode(bytes.into()));
    }
    if let Some((_, what)) = OTHER_FILES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(Error::input(format!("the input is {what}")));
    }
    let mut notes = Vec::new();
    let mut repaired = |message: String| notes.push(note(NoteKind::Repaired, None, message));
    let (mut text, encoding) = to_text(bytes);
    let mut legacy_bytes = (encoding == WINDOWS_1252.name()).then(|| without_utf8_mark(bytes).to_vec());
    if encoding != UTF_8.name() {
        repaired(format!("Read the text as {encoding}."));
    } else if text.len() != bytes.len() {
        repaired("Removed a byte-order mark.".into());
    }
    refuse_binary(&text)?;
    if text.contains('\r') && !text.trim_end().contains('\n') {
        repaired("Read each carriage return as a line end.".into());
        text = text.replace('\r', "\n").into();
        legacy_bytes = None;
    }
    Ok(Decoded::Text { text: text.trim_start_matches('\u{FEFF}').into(), notes, legacy_bytes })
}

/// The text, and the name of its encoding. A byte-order mark overrides the encoding that `decode` is called on.
fn to_text(bytes: &[u8]) -> (Cow<'_, str>, &'static str) {
    let read_unit = match bytes {
        [0xFF, 0xFE, 0, 0, ..] => u32::from_le_bytes,
        [0, 0, 0xFE, 0xFF, ..] => u32::from_be_bytes,
        _ => {
            let bytes = without_utf8_mark(bytes);
            let (text, encoding, _) = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 }.decode(bytes);
            return (text, encoding.name());
        }
    };
    // `encoding_rs` has only the web's encodings, and UTF-32 is not among them.
    let characters = bytes.as_chunks().0.iter().map(|&unit| char::from_u32(read_unit(unit)).unwrap_or('\u{FFFD}'));
    (characters.collect(), "UTF-32")
}

/// An editor can keep the mark in a file that it saves in another encoding.
fn without_utf8_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

fn refuse_binary(text: &str) -> Result<()> {
    let after_magic = text.trim_start().strip_prefix("BC").and_then(|rest| rest.chars().next());
    let is_odd = |c: char| c == '\u{FFFD}' || c.is_control() && !c.is_whitespace() && c != '\x1B';
    let start = text.trim_end_matches(is_odd).chars().take(2000);
    let odd_count = start.clone().filter(|&c| is_odd(c)).count();
    if after_magic.is_some_and(|c| !c.is_ascii() || odd_count > 0) {
        return Err(Error::input(
            "this is LLVM bitcode that was copied as text, which destroys it. Give the `.bc` file itself, or paste \
             what `llvm-dis` prints.",
        ));
    }
    if odd_count > 8 && odd_count * 20 > start.count() {
        return Err(Error::input(
            "the input is neither text nor LLVM bitcode. If it is a saved trace, show it with `passtrail open`. If it is UTF-16 \
             with no byte-order mark, save it with one, or as UTF-8.",
        ));
    }
    Ok(())
}
