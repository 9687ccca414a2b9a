//! The text of `-passes=`, as LLVM prints it and as people type it: spaces and line ends separate passes too.

const DEEPEST: usize = 64;

/// A pass, or an adaptor and the passes in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element<'a> {
    /// As written, with its parameters.
    pub text: &'a str,
    /// Where `text` starts in the pipeline.
    pub offset: usize,
    pub inner: Option<Vec<Element<'a>>>,
}

/// What was understood, and the first thing that was wrong. LLVM itself prints text that it cannot read back, for a
/// plugin's pass whose class has no registered name.
#[derive(Debug)]
pub struct Parsed<'a> {
    pub elements: Vec<Element<'a>>,
    pub fault: Option<&'static str>,
}

pub fn parse(text: &str) -> Parsed<'_> {
    let mut parser = Parser { text, at: 0, fault: None };
    Parsed { elements: parser.list(0), fault: parser.fault }
}

pub fn print(elements: &[Element]) -> String {
    let one = |element: &Element| match &element.inner {
        Some(inner) => format!("{}({})", element.text, print(inner)),
        None => element.text.to_owned(),
    };
    elements.iter().map(one).collect::<Vec<_>>().join(",")
}

/// A pass's text up to its first `<`.
pub fn name_of(text: &str) -> &str {
    text.split_once('<').map_or(text, |(name, _)| name)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    fault: Option<&'static str>,
}

impl<'a> Parser<'a> {
    fn list(&mut self, depth: usize) -> Vec<Element<'a>> {
        let mut elements: Vec<Element> = Vec::new();
        while let Some(next) = self.text[self.at..].chars().next() {
            if !ends_name(next) {
                elements.push(self.pass());
                continue;
            }
            self.at += next.len_utf8();
            match next {
                ')' if depth > 0 => return elements,
                ')' => self.fail("a `)` closes nothing"),
                '(' if depth == DEEPEST => self.fail("it is nested too deeply"),
                '(' => match elements.last_mut().filter(|last| last.inner.is_none()) {
                    Some(adaptor) => adaptor.inner = Some(self.list(depth + 1)),
                    None => {
                        self.fail("a `(` must follow an adaptor such as `function`");
                        elements.extend(self.list(depth + 1));
                    }
                },
                _ => {}
            }
        }
        if depth > 0 {
            self.fail("a `(` is never closed");
        }
        elements
    }

    fn pass(&mut self) -> Element<'a> {
        let (offset, mut open) = (self.at, 0_usize);
        for next in self.text[offset..].chars() {
            match next {
                '<' => open += 1,
                '>' if open > 0 => open -= 1,
                '>' => self.fail("a `>` closes nothing"),
                _ if open == 0 && ends_name(next) => break,
                _ => {}
            }
            self.at += next.len_utf8();
        }
        if open > 0 {
            self.fail("a `<` is never closed");
        }
        Element { text: &self.text[offset..self.at], offset, inner: None }
    }

    fn fail(&mut self, fault: &'static str) {
        self.fault.get_or_insert(fault);
    }
}

fn ends_name(next: char) -> bool {
    next.is_whitespace() || matches!(next, ',' | ';' | '(' | ')')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_separate_passes_but_not_parameters() {
        let parsed = parse("sroa function<x, y> (loop(licm); gvn<a;b>)");
        assert_eq!(print(&parsed.elements), "sroa,function<x, y>(loop(licm),gvn<a;b>)");
        assert_eq!((parsed.elements[1].offset, parsed.fault), (5, None));
    }

    #[test]
    fn broken_text_gives_its_first_fault_and_the_rest() {
        let parsed = parse("(anonymous namespace)::Mine,gvn)");
        assert_eq!(parsed.fault, Some("a `(` must follow an adaptor such as `function`"));
        assert_eq!(parsed.elements.last().map(|last| last.text), Some("gvn"));
        assert_eq!(parse("a(b<").fault, Some("a `<` is never closed"));
        assert_eq!(parse(&"a(".repeat(10_000)).fault, Some("it is nested too deeply"));
    }
}
