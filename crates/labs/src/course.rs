//! The built-in labs, in order.

use std::sync::{Arc, LazyLock};

use crate::Lab;

pub struct BuiltIn {
    /// Its path in the repository.
    pub file: &'static str,
    pub text: &'static str,
    pub lab: Arc<Lab>,
}

macro_rules! files {
    ($($name:literal,)*) => {
        [$((concat!("crates/labs/course/", $name), include_str!(concat!("../course/", $name))),)*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "01-reading-ir.md",
    "02-control-flow.md",
    "03-loop-tree.md",
    "04-pragma-to-metadata.md",
    "05-ledger.md",
    "06-where-a-pragma-lives.md",
    "07-rotated-loops.md",
    "08-independent-blocks.md",
    "09-one-loop-becomes-two.md",
    "10-hoisting.md",
    "11-ignored-vectorize.md",
    "12-find-and-reduce.md",
    "13-hint-to-instruction.md",
];

pub fn all() -> &'static [BuiltIn] {
    static COURSE: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
        let read = |&(file, text): &(&'static str, &'static str)| {
            let lab = text.parse().unwrap_or_else(|fault| panic!("{file}, {fault}"));
            BuiltIn { file, text, lab: Arc::new(lab) }
        };
        FILES.iter().map(read).collect()
    });
    &COURSE
}

pub fn find(id: &str) -> Option<&'static BuiltIn> {
    all().iter().find(|built_in| built_in.lab.id == id)
}
