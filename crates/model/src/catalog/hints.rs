//! The intrinsics that act as annotations. A call's key is its callee's name less the type suffix.

use super::{Entry, lang_ref};
use crate::Class;

const fn call(key: &'static str, docs: &'static str, meaning: &'static str) -> Entry {
    Entry::new(Class::Intrinsic, key, meaning, docs)
}

pub const ENTRIES: &[Entry] = &[
    call("llvm.assume", lang_ref!("llvm-assume-intrinsic"), "The condition, and what its bundles say, holds here.")
        .takes("an `i1` condition, and bundles such as `align`")
        .claim(),
    call(
        "llvm.expect",
        lang_ref!("llvm-expect-intrinsic"),
        "The value is most likely the given one. It becomes branch weights.",
    )
    .takes("a value and its likely value")
    .addressed_to(&["lower-expect"]),
    call(
        "llvm.expect.with.probability",
        lang_ref!("llvm-expect-with-probability-intrinsic"),
        "The value is the given one with this probability. It becomes branch weights.",
    )
    .takes("a value, its likely value and a `double`")
    .addressed_to(&["lower-expect"]),
    call("llvm.annotation", lang_ref!("llvm-annotation-intrinsic"), "Labels an integer value for other tools.")
        .takes("a value, a label, a file and a line"),
    call("llvm.var.annotation", lang_ref!("llvm-var-annotation-intrinsic"), "Labels a local variable for other tools.")
        .takes("an address, a label, a file, a line and arguments"),
    call(
        "llvm.ptr.annotation",
        lang_ref!("llvm-ptr-annotation-intrinsic"),
        "Labels a pointer, such as one to a field, for other tools.",
    )
    .takes("a pointer, a label, a file, a line and arguments"),
    call(
        "llvm.codeview.annotation",
        lang_ref!("llvm-codeview-annotation-intrinsic"),
        "Labels this place in the code in CodeView debug info.",
    )
    .takes("a node of strings"),
    call(
        "llvm.experimental.noalias.scope.decl",
        lang_ref!("llvm-experimental-noalias-scope-decl-intrinsic"),
        "An alias scope begins here, so a copy of this code needs a scope of its own.",
    )
    .takes("a list of one scope")
    .claim(),
];
