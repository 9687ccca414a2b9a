//! Markup that is written as text, for what has many small parts and no handlers.
//!
//! The browser parses it in one call, whereas each virtual node takes several calls out of wasm.
//! Whatever comes from a trace goes through [`Escaped`].

use std::fmt::{self, Display};

use yew::prelude::*;

/// A line would break after the hyphen of `-O2` or `loop-unroll`, so code up to this long is kept whole.
const LONGEST_UNBROKEN: usize = 24;

/// Text in an element, or in an attribute between double quotes.
pub struct Escaped<'a>(pub &'a str);

/// A sentence in which backticks enclose code.
pub struct Prose<'a>(pub &'a str);

pub fn markup(text: String) -> Html {
    Html::from_html_unchecked(text.into())
}

/// A sentence in which backticks enclose code.
pub fn prose(text: &str) -> Html {
    if text.contains('`') { markup(Prose(text).to_string()) } else { Html::from(text.to_owned()) }
}

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = 0;
        for (index, byte) in self.0.bytes().enumerate() {
            let replacement = match byte {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'"' => "&quot;",
                b'\t' | b'\n' | b'\r' => continue,
                // XML allows no other control character.
                ..b' ' => "\u{fffd}",
                _ => continue,
            };
            f.write_str(&self.0[start..index])?;
            f.write_str(replacement)?;
            start = index + 1;
        }
        f.write_str(&self.0[start..])
    }
}

impl Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some((words, after)) = rest.split_once('`')
            && let Some((code, after)) = after.split_once('`')
        {
            let class = if code.len() <= LONGEST_UNBROKEN { r#" class="unbroken""# } else { "" };
            write!(f, "{}<code{class}>{}</code>", Escaped(words), Escaped(code))?;
            rest = after;
        }
        Escaped(rest).fmt(f)
    }
}
