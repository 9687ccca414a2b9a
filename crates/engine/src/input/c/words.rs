//! Just enough of C's lexing to tell code from comments and strings.

/// The text with the insides of comments and literals turned to spaces. Every offset and line stays as it was.
pub(crate) fn without_comments_or_strings(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut code = bytes.to_vec();
    let find = |from: usize, end: &str| text.get(from..).and_then(|rest| rest.find(end)).map(|at| from + at);
    let mut at = 0;
    while at < bytes.len() {
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let (blank, next) = match (bytes[at], bytes.get(at + 1)) {
            (b'/', Some(b'/')) => {
                let end = find(at, "\n").unwrap_or(bytes.len());
                (at..end, end)
            }
            (b'/', Some(b'*')) => {
                let end = find(at + 2, "*/").map_or(bytes.len(), |end| end + 2);
                (at..end, end)
            }
            (b'"', _) if before == b'R' => {
                let delimiter: String = text[at + 1..].chars().take(16).take_while(|&c| c != '(').collect();
                let end = find(at + 1, &format!("){delimiter}\"")).map_or(bytes.len(), |end| end + delimiter.len() + 1);
                (at + 1..end, end + 1)
            }
            // `1'000` is a number.
            (b'\'', _) if before.is_ascii_hexdigit() && !text[..at].ends_with("u8") => (at..at, at + 1),
            (quote @ (b'"' | b'\''), _) => {
                let mut end = at + 1;
                while bytes.get(end).is_some_and(|&byte| byte != quote && byte != b'\n') {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                (at + 1..end.min(bytes.len()), end + 1)
            }
            _ => (at..at, at + 1),
        };
        code[blank].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        at = next;
    }
    // What is left of another script can only be part of a name.
    code.into_iter().map(|byte| if byte.is_ascii() { byte as char } else { '_' }).collect()
}
