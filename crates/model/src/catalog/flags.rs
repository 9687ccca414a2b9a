//! What an instruction says of itself, and source variables.

use super::{Entry, lang_ref};
use crate::Class;

const fn flag(key: &'static str, meaning: &'static str, docs: &'static str) -> Entry {
    Entry::new(Class::Flag, key, meaning, docs)
}

const fn fast_math(key: &'static str, meaning: &'static str) -> Entry {
    flag(key, meaning, lang_ref!("fast-math-flags")).claim()
}

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    flag("flag.nuw", "The result does not wrap as an unsigned number.", lang_ref!("add-instruction")).claim(),
    flag("flag.nsw", "The result does not wrap as a signed number.", lang_ref!("add-instruction")).claim(),
    flag("flag.exact", "The division or shift leaves no remainder.", lang_ref!("sdiv-instruction")).claim(),
    flag("flag.disjoint", "No bit is set in both operands, so it is also an addition.", lang_ref!("or-instruction")).claim(),
    flag("flag.nneg", "The operand is not negative.", lang_ref!("zext-to-instruction")).claim(),
    flag("flag.samesign", "The operands have the same sign.", lang_ref!("icmp-instruction")).claim(),
    flag("flag.inbounds", "The address stays within its object.", lang_ref!("getelementptr-instruction")).claim(),
    flag("flag.nusw", "Adding the signed offset does not wrap the address.", lang_ref!("getelementptr-instruction")).claim(),
    fast_math("flag.reassoc", "The operations may be regrouped, though that changes rounding."),
    fast_math("flag.nnan", "No operand or result is a NaN."),
    fast_math("flag.ninf", "No operand or result is infinite."),
    fast_math("flag.nsz", "The sign of a zero does not matter."),
    fast_math("flag.arcp", "A division may become a multiplication by the reciprocal."),
    fast_math("flag.contract", "It may be fused with another operation, as in a multiply-add."),
    fast_math("flag.afn", "A function may be replaced by an approximation."),
    flag("flag.volatile", "The access must be made as it is written.", lang_ref!("volatile-memory-accesses")),
    flag("flag.atomic", "The access is atomic.", lang_ref!("atomic-memory-ordering-constraints")).takes("the ordering"),
    flag("flag.align", "The address is a multiple of this.", lang_ref!("load-instruction")).takes("bytes").claim(),
    Entry::new(
        Class::Variable,
        "variable",
        "Where a debugger finds a source variable. Without a location it is optimized out.",
        "https://llvm.org/docs/SourceLevelDebugging.html#debug-records",
    ),
];
