//! Just enough of Rust's lexing to recognise it, and to tell its code from comments and strings.

use std::sync::LazyLock;

use regex::Regex;

pub(super) fn starts_function(line: &str) -> bool {
    static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        let qualifiers = r#"(#\[.*\] *|pub(\([a-z]+\))? +|const +|async +|unsafe +|extern +("[A-Za-z-]+" +)?)*"#;
        Regex::new(&format!(r"^[ \t]*{qualifiers}fn +[A-Za-z0-9_]+ *[(<]")).expect("a valid pattern")
    });
    line.contains("fn ") && FUNCTION.is_match(line)
}

pub(crate) fn has_main(text: &str) -> bool {
    let code = without_comments_or_strings(text);
    let is_at_top = |at: usize| code[..at].matches('{').count() == code[..at].matches('}').count();
    code.match_indices("fn main(").take(8).any(|(at, _)| is_at_top(at))
}

/// The line and the name of each `pub fn`.
pub(crate) fn public_functions(text: &str) -> Vec<(u32, String)> {
    let code = without_comments_or_strings(text);
    let public =
        (1..).zip(code.lines()).filter(|(_, line)| line.trim_start().starts_with("pub ") && starts_function(line));
    public.filter_map(|(number, line)| Some((number, function_name(line)?.to_owned()))).collect()
}

/// The name after the first `fn`.
pub(crate) fn function_name(code: &str) -> Option<&str> {
    let (_, rest) = code.split_once("fn ")?;
    rest.trim_start().split(|c: char| !is_in_name(c)).next().filter(|name| !name.is_empty())
}

/// The text with comments and the insides of literals turned to spaces. Every offset and line stays as it was.
pub(crate) fn without_comments_or_strings(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some(first) = text[code.len()..].chars().next() {
        let rest = &text[code.len()..];
        // What stays in front, how much is blanked, and what stays behind.
        let (open, blank, close) = match first {
            '/' if rest.starts_with("//") => (0, rest.find('\n').unwrap_or(rest.len()), 0),
            '/' if rest.starts_with("/*") => (0, block_comment_length(rest), 0),
            '"' => (1, string_length(&code, &rest[1..]), 1),
            '\'' => character_length(&rest[1..]).map_or((1, 0, 0), |length| (1, length, 1)),
            _ => (first.len_utf8(), 0, 0),
        };
        code += &rest[..open];
        code.extend(rest[open..open + blank].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        code += rest.get(open + blank..open + blank + close).unwrap_or("");
    }
    code
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Block comments nest.
fn block_comment_length(text: &str) -> usize {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0);
    while at < bytes.len() {
        match bytes.get(at..at + 2) {
            Some(b"/*") => (at, depth) = (at + 2, depth + 1),
            Some(b"*/") if depth == 1 => return at + 2,
            Some(b"*/") => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    text.len()
}

/// Up to the closing quote. The code `before` the opening one says whether the string is raw.
fn string_length(before: &str, inside: &str) -> usize {
    let prefix = before.trim_end_matches('#');
    if prefix.ends_with('r') {
        return inside.find(&format!("\"{}", &before[prefix.len()..])).unwrap_or(inside.len());
    }
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    inside.find(closes).unwrap_or(inside.len())
}

/// Up to the closing quote. `None` for a lifetime or a label, which has none.
fn character_length(inside: &str) -> Option<usize> {
    if inside.starts_with('\\') {
        return Some(2 + inside.get(2..)?.find('\'')?);
    }
    let length = inside.chars().next()?.len_utf8();
    inside[length..].starts_with('\'').then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_what_is_not_code() {
        let text = "fn f<'a>(x: &'a str) { /* a /* b */ “c” */ g('\"', '\\'', r#\"\"é\"#, \"\\\"\n\"); } // d";
        let code = without_comments_or_strings(text);
        assert_eq!(code.len(), text.len());
        assert_eq!(code.replace(' ', ""), "fnf<'a>(x:&'astr){g('','',r#\"\"#,\"\n\");}");
        for cut in (0..text.len()).filter_map(|end| text.get(..end)) {
            assert_eq!(without_comments_or_strings(cut).len(), cut.len());
        }
    }

    #[test]
    fn finds_functions() {
        let text =
            "// fn main() {}\npub const fn one() {}\nmod m { fn main() {} }\n  pub fn two<T>() {}\nfn three() {}";
        assert_eq!(public_functions(text), [(2, "one".into()), (4, "two".into())]);
        assert!(!has_main(text) && has_main("fn main() {}"));
    }
}
