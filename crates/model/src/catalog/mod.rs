//! What is known of each of LLVM's annotations. The analysis, the input check and the page's help all
//! read this one table. A key that is not here is tracked just as fully; it only goes unexplained.

mod flags;
mod hints;
mod loops;
mod metadata;

pub use loops::SWITCHES;

use crate::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: &'static str,
    pub class: Class,
    pub meaning: &'static str,
    /// Its operands, in words.
    pub operands: &'static str,
    /// The operands that the input check insists on.
    pub form: Form,
    pub role: Role,
    pub subject: Subject,
    /// The passes that it addresses. Only these can consume it.
    pub consumers: &'static [&'static str],
    /// The page of LLVM's docs that covers it, or else the source that defines it.
    pub docs: &'static str,
    /// It claims something about the program, so keeping it where it has ceased to hold can miscompile.
    pub affects_correctness: bool,
    /// When instructions are merged, LLVM's `combineMetadata` keeps of it only what they all had.
    pub must_hold_for_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Nothing,
    /// One integer. LLVM crashes on a count that lacks it.
    Integer,
    /// One integer, or nothing, which means true.
    Flag,
    Nodes,
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Asks for a transformation, which is unfulfilled if it never comes.
    Request,
    /// Says how to transform, if at all.
    Setting,
    /// Forbids a transformation. It is obeyed, never consumed.
    Prohibition,
    /// Holds the properties for the loops that a transformation makes.
    FollowUp,
    /// Left by a pass for later passes.
    Mark,
    /// True of every copy of the loop, at any depth.
    Invariant,
    /// Any other statement about the code.
    Fact,
}

/// What an annotation describes, and so which instructions can take it over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Loop,
    /// The value that a load or call gives. It is tied to that value's type.
    Value,
    Access,
    /// Which way a branch, switch or select goes, or how often a call runs.
    Choice,
    Call,
    Global,
    Anything,
}

pub fn all() -> impl Iterator<Item = &'static Entry> {
    loops::ENTRIES.iter().chain(metadata::ENTRIES).chain(hints::ENTRIES).chain(flags::ENTRIES)
}

pub fn lookup(key: &str) -> Option<&'static Entry> {
    all().find(|entry| entry.key == key)
}

/// By the base name of the intrinsic.
pub fn intrinsic(name: &str) -> Option<&'static Entry> {
    hints::ENTRIES.iter().find(|entry| entry.key == name)
}

impl Entry {
    /// Whether `pass` uses it up by acting on it.
    pub fn is_consumed_by(&self, pass: &str) -> bool {
        matches!(self.role, Role::Request | Role::Setting | Role::FollowUp) && self.consumers.contains(&pass)
    }

    const fn new(class: Class, key: &'static str, meaning: &'static str, docs: &'static str) -> Self {
        let (form, role, subject) = (Form::Unchecked, Role::Fact, Subject::Anything);
        Entry {
            key,
            class,
            meaning,
            operands: "none",
            form,
            role,
            subject,
            consumers: &[],
            docs,
            affects_correctness: false,
            must_hold_for_all: false,
        }
    }

    const fn takes(self, operands: &'static str) -> Self {
        Entry { operands, ..self }
    }

    const fn addressed_to(self, consumers: &'static [&'static str]) -> Self {
        Entry { consumers, ..self }
    }

    const fn claim(self) -> Self {
        Entry { affects_correctness: true, ..self.only_if_all_have_it() }
    }

    const fn only_if_all_have_it(self) -> Self {
        Entry { must_hold_for_all: true, ..self }
    }
}

macro_rules! lang_ref {
    ($anchor:literal) => {
        concat!("https://llvm.org/docs/LangRef.html#", $anchor)
    };
}

macro_rules! source {
    ($path:literal) => {
        concat!("https://github.com/llvm/llvm-project/blob/release/22.x/llvm/", $path)
    };
}

use {lang_ref, source};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_has_one_entry() {
        for entry in all() {
            assert_eq!(all().filter(|other| other.key == entry.key).count(), 1, "{}", entry.key);
        }
    }

    #[test]
    fn requests_are_consumed_and_prohibitions_are_not() {
        let consumed = |key, pass| lookup(key).unwrap().is_consumed_by(pass);
        assert!(consumed("llvm.loop.unroll.count", "loop-unroll"));
        assert!(!consumed("llvm.loop.unroll.count", "loop-vectorize"));
        assert!(!consumed("llvm.loop.unroll.disable", "loop-unroll"));
    }
}
