//! Markdown to HTML that is safe to put in the page.
//!
//! Only pulldown-cmark's own tags and the three kinds of link below come out. Raw HTML shows as text
//! and a picture as its description, so a lab can neither run script nor make the browser fetch anything.

use std::ops::Range;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::Fault;

/// Any other name after a fence is refused: a misspelt `task` would show its solution as code.
const LANGUAGES: &[&str] = &["", "c", "c++", "cpp", "llvm", "ir", "text", "sh", "console", "diff", "asm", "rust"];

/// A piece of Markdown and its place in a file.
pub(crate) struct Text<'a> {
    pub source: &'a str,
    first_line: u32,
    line_ends: Vec<usize>,
}

/// Gives meaning to the links that stay within Passtrail.
pub(crate) trait Links {
    fn has_term(&self, id: &str) -> bool;
    /// Registers what follows `show:`, and gives its number.
    fn show(&mut self, target: &str, line: u32) -> Result<usize, String>;
}

pub(crate) type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Text<'a> {
    pub fn new(source: &'a str, first_line: u32) -> Self {
        Text { source, first_line, line_ends: source.match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.first_line + self.line_ends.partition_point(|end| *end < offset) as u32
    }

    pub fn events(&self) -> impl Iterator<Item = Spanned<'a>> + use<'a> {
        Parser::new_ext(self.source, Options::ENABLE_TABLES).into_offset_iter()
    }

    /// The lines of the links that Markdown took for text, as it does when the target has a space.
    pub fn raw_links(&self, events: &[Spanned]) -> Vec<u32> {
        let (mut lines, mut in_code) = (Vec::new(), false);
        for (event, span) in events {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Text(text) if !in_code && &**text == "]" && !self.source[..span.start].ends_with('\\') => {
                    let target = self.source[span.end..].trim_start().strip_prefix('(').unwrap_or_default();
                    if ["show:", "term:"].iter().any(|scheme| target.trim_start().starts_with(scheme)) {
                        lines.push(self.line_at(span.start));
                    }
                }
                _ => {}
            }
        }
        lines
    }

    pub fn render(
        &self,
        events: impl IntoIterator<Item = Spanned<'a>>,
        links: &mut dyn Links,
    ) -> Result<String, Fault> {
        let mut safe = Vec::new();
        let mut closers = Vec::new();
        let mut in_comment = false;
        for (event, span) in events {
            let line = self.line_at(span.start);
            safe.push(match event {
                // A comment is the author's note to themself.
                Event::Start(Tag::HtmlBlock) => {
                    in_comment = self.source[span].trim_start().starts_with("<!--");
                    if in_comment { continue } else { Event::Start(Tag::Paragraph) }
                }
                Event::End(TagEnd::HtmlBlock) if std::mem::take(&mut in_comment) => continue,
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                Event::Html(_) if in_comment => continue,
                Event::InlineHtml(text) if text.starts_with("<!--") => continue,
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => continue,
                Event::Start(Tag::Link { dest_url, .. }) => {
                    let (open, close) = link(&dest_url, line, links).map_err(|cause| Fault::new(line, cause))?;
                    closers.push(close);
                    Event::InlineHtml(open.into())
                }
                Event::End(TagEnd::Link) => Event::InlineHtml(closers.pop().unwrap_or_default().into()),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    check_fence(&info).map_err(|cause| Fault::new(line, cause))?;
                    Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                }
                // Alignment would be a style attribute, which the content security policy refuses.
                Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
                // The page's one h1 is the lab's title.
                Event::Start(Tag::Heading { level, .. }) => Event::Html(format!("<{}>", demote(level)).into()),
                Event::End(TagEnd::Heading(level)) => Event::Html(format!("</{}>", demote(level)).into()),
                other => other,
            });
        }
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, safe.into_iter());
        Ok(html)
    }
}

/// Plain text as HTML, fit for an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A plain message, in which backticks enclose code, as a paragraph.
pub(crate) fn paragraph(message: &str) -> String {
    let piece = |(index, text)| if index % 2 == 1 { format!("<code>{}</code>", escape(text)) } else { escape(text) };
    format!("<p>{}</p>", message.split('`').enumerate().map(piece).collect::<String>())
}

fn demote(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}

fn check_fence(info: &str) -> Result<(), String> {
    let language = info.split_whitespace().next().unwrap_or_default();
    if matches!(language, "task" | "assert") || info.contains("input=") {
        return Err("a task, an input or an assert block cannot be inside a list, a quote or another task".to_owned());
    }
    if !LANGUAGES.contains(&language) {
        return Err(format!("`{language}` is no kind of block; use task, assert, {}", LANGUAGES[1..].join(", ")));
    }
    Ok(())
}

fn link(url: &str, line: u32, links: &mut dyn Links) -> Result<(String, &'static str), String> {
    if let Some(id) = url.strip_prefix("term:") {
        if !links.has_term(id) {
            return Err(format!("the glossary has no term `{id}`"));
        }
        let id = escape(id);
        return Ok((format!(r#"<a class="lab-term" href="/labs/glossary#{id}" data-term="{id}">"#), "</a>"));
    }
    if let Some(target) = url.strip_prefix("show:") {
        let number = links.show(target, line)?;
        return Ok((format!(r##"<a class="lab-show" href="#" role="button" data-show="{number}">"##), "</a>"));
    }
    if url.starts_with("https://") || url.starts_with("http://") {
        let url = escape(url);
        return Ok((format!(r#"<a href="{url}" title="{url}" target="_blank" rel="noopener noreferrer">"#), "</a>"));
    }
    Err(format!("the link `{url}` must start with term:, show:, https:// or http://"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    struct AnyLinks;

    impl Links for AnyLinks {
        fn has_term(&self, _: &str) -> bool {
            true
        }

        fn show(&mut self, _: &str, _: u32) -> Result<usize, String> {
            Ok(7)
        }
    }

    fn render(source: &str) -> Result<String, Fault> {
        let text = Text::new(source, 1);
        text.render(text.events(), &mut AnyLinks)
    }

    #[test]
    fn markup_is_text_and_pictures_are_their_descriptions() {
        assert_eq!(render("<script>x</script>").unwrap(), "<p>&lt;script&gt;x&lt;/script&gt;</p>\n");
        assert_eq!(
            render("a <b onclick=x> ![cat](https://a.example/b)").unwrap(),
            "<p>a &lt;b onclick=x&gt; cat</p>\n"
        );
    }

    #[test]
    fn comments_and_the_targets_of_links_stay_behind() {
        let html = render("<!-- it is\nlicm -->\n\n[here](show:events(pass=licm)) <!-- licm -->").unwrap();
        assert!(html.contains(r#"data-show="7""#) && !html.contains("licm"), "{html}");
    }

    #[test]
    fn other_links_are_refused_with_their_line() {
        for url in ["javascript:alert(1)", "data:text/html,x", "//a.example", "/page/x"] {
            assert_eq!(render(&format!("one\n\n[a]({url})")).unwrap_err().line, 3);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn only_known_tags_come_out(pieces in prop::collection::vec(prop::sample::select(vec![
            "<img src=x>", "<script>", "<!--", "-->", "[a](https://a/\"onx=\"y)", "![", "](", ")", "[a](term:\"x)",
            "`", "```", "\n", "\n\n", "> ", "- ", "# ", "|a|\n|:-|\n", "<", ">", "*", "&#60;", "<https://a/>", "é",
        ]), 0..14)) {
            let known = "p a code pre blockquote ul ol li h2 h3 h4 em strong hr br table thead tbody tr th td";
            for tag in render(&pieces.concat()).unwrap_or_default().split('<').skip(1) {
                let tag = tag.split('>').next().unwrap_or_default().trim_matches(['/', ' ']);
                let unquoted: String = tag.split('"').step_by(2).collect();
                let mut words = unquoted.split(' ');
                prop_assert!(words.next().is_some_and(|name| known.split(' ').any(|it| it == name)), "{}", tag);
                let attributes = ["class=", "href=", "data-term=", "title=", "target=", "rel="];
                prop_assert!(words.all(|word| attributes.contains(&word)), "{}", tag);
            }
        }
    }
}
