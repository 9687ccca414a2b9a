//! The table of source languages. Ask it, or match on the language: what is not IR need not be C.

use crate::Language;

pub struct Row {
    /// As people write it.
    pub title: &'static str,
    /// The names that a Markdown fence may give it. The first is the one to write.
    pub fences: &'static [&'static str],
    /// The file extensions that settle the language.
    pub extensions: &'static [&'static str],
    pub syntax: Syntax,
    /// What turns it into IR. Debug locations then point into the user's own text.
    pub front_end: Option<FrontEnd>,
}

/// How comments, strings and names are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Ir,
    C,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrontEnd {
    Clang,
    Rustc,
}

impl Language {
    pub fn row(self) -> Row {
        match self {
            // A `.ll` is left to its content, since people save whatever they were sent under that name.
            Language::Ir => {
                Row { title: "IR", fences: &["llvm", "ir"], extensions: &[], syntax: Syntax::Ir, front_end: None }
            }
            Language::C => Row {
                title: "C",
                fences: &["c"],
                extensions: &["c", "i"],
                syntax: Syntax::C,
                front_end: Some(FrontEnd::Clang),
            },
            Language::Cpp => Row {
                title: "C++",
                fences: &["c++", "cpp"],
                extensions: &["cpp", "cc", "cxx", "c++", "C", "ii", "hpp"],
                syntax: Syntax::C,
                front_end: Some(FrontEnd::Clang),
            },
            Language::Rust => Row {
                title: "Rust",
                fences: &["rust", "rs"],
                extensions: &["rs"],
                syntax: Syntax::Rust,
                front_end: Some(FrontEnd::Rustc),
            },
        }
    }

    pub fn of_extension(extension: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|language| language.row().extensions.contains(&extension))
    }

    pub fn of_fence(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|language| language.row().fences.contains(&name))
    }

    pub fn fence(self) -> &'static str {
        self.row().fences[0]
    }

    pub fn syntax(self) -> Syntax {
        self.row().syntax
    }

    /// Whether a front end turns it into IR.
    pub fn is_compiled(self) -> bool {
        self.row().front_end.is_some()
    }
}
