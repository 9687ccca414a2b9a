//! The terms that labs link to, from `course/glossary.md`: a `## Title` for each, then its text.

use std::sync::LazyLock;

use api::lab::Term;

use crate::markdown::{Links, Text};

const FILE: &str = include_str!("../course/glossary.md");

pub fn terms() -> &'static [Term] {
    static TERMS: LazyLock<Vec<Term>> = LazyLock::new(|| entries().map(render).collect());
    &TERMS
}

pub(crate) fn has(id: &str) -> bool {
    entries().any(|(title, _)| id_of(title) == id)
}

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILE.split("\n## ").skip(1).filter_map(|entry| entry.split_once('\n'))
}

fn id_of(title: &str) -> String {
    title.to_lowercase().replace(' ', "-")
}

fn render((title, body): (&str, &str)) -> Term {
    let text = Text::new(body, 1);
    let html = text.render(text.events(), &mut TermsOnly).unwrap_or_else(|fault| panic!("glossary, {title}: {fault}"));
    Term { id: id_of(title), title: title.to_owned(), html }
}

struct TermsOnly;

impl Links for TermsOnly {
    fn has_term(&self, id: &str) -> bool {
        has(id)
    }

    fn show(&mut self, _: &str, _: u32) -> Result<usize, String> {
        Err("the glossary has no input to show".to_owned())
    }
}
