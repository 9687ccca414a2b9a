//! The kinds of metadata on instructions, functions and variables.

use super::Subject::{Access, Anything, Call, Choice, Global, Value};
use super::{Entry, Subject, lang_ref, source};
use crate::Class;

const TYPES: &str = "https://llvm.org/docs/TypeMetadata.html";

const fn kind(key: &'static str, subject: Subject, docs: &'static str, meaning: &'static str) -> Entry {
    Entry { subject, ..Entry::new(Class::Metadata, key, meaning, docs) }
}

pub const ENTRIES: &[Entry] = &[
    kind(
        "tbaa",
        Access,
        lang_ref!("tbaa-metadata"),
        "The source-level type of this access. Accesses of unrelated types do not overlap.",
    )
    .takes("base type, access type, offset")
    .claim(),
    kind(
        "tbaa.struct",
        Access,
        lang_ref!("tbaa-struct-metadata"),
        "The fields that a block copy moves, each with its type. The rest is padding.",
    )
    .takes("offset, size and tag of each field")
    .claim(),
    kind(
        "alias.scope",
        Access,
        lang_ref!("noalias-and-alias-scope-metadata"),
        "The scopes that this access belongs to.",
    )
    .takes("scopes")
    .claim(),
    kind(
        "noalias",
        Access,
        lang_ref!("noalias-and-alias-scope-metadata"),
        "This access does not overlap the accesses in these scopes.",
    )
    .takes("scopes")
    .claim(),
    kind(
        "noalias.addrspace",
        Access,
        lang_ref!("noalias-addrspace-metadata"),
        "The memory is in none of these address spaces.",
    )
    .takes("pairs of bounds")
    .claim(),
    kind(
        "llvm.access.group",
        Access,
        lang_ref!("llvm-access-group-metadata"),
        "The groups that this access is in, which a loop's `parallel_accesses` can name.",
    )
    .takes("one empty distinct node, or a list of them")
    .claim(),
    kind(
        "llvm.mem.parallel_loop_access",
        Access,
        source!("lib/Analysis/LoopInfo.cpp"),
        "The older way to say that this access does not depend on other trips of these loops.",
    )
    .takes("loop IDs")
    .claim(),
    kind(
        "invariant.load",
        Access,
        lang_ref!("load-instruction"),
        "The memory holds the same value wherever it can be read.",
    )
    .claim(),
    kind(
        "invariant.group",
        Access,
        lang_ref!("invariant-group-metadata"),
        "Such accesses through the same pointer all see the same value.",
    )
    .claim(),
    kind(
        "nontemporal",
        Access,
        lang_ref!("store-instruction"),
        "The data will not be used again soon, so the access may bypass the cache.",
    )
    .takes("`i32` 1")
    .only_if_all_have_it(),
    kind(
        "mmra",
        Access,
        "https://llvm.org/docs/MemoryModelRelaxationAnnotations.html",
        "Tags that limit which other accesses this one must be ordered with.",
    )
    .takes("pairs of strings")
    .claim(),
    kind(
        "captures",
        Access,
        lang_ref!("captures-metadata"),
        "Which parts of the stored pointer can escape through this store.",
    )
    .takes("names of components")
    .claim(),
    kind(
        "range",
        Value,
        lang_ref!("range-metadata"),
        "The value lies in one of these half-open ranges; otherwise it is poison.",
    )
    .takes("pairs of bounds")
    .claim(),
    kind("nonnull", Value, lang_ref!("load-instruction"), "The pointer is not null; otherwise it is poison.").claim(),
    kind("align", Value, lang_ref!("load-instruction"), "The pointer is aligned so; otherwise it is poison.")
        .takes("`i64` bytes")
        .claim(),
    kind(
        "nofpclass",
        Value,
        lang_ref!("nofpclass-metadata"),
        "The number is in none of these classes, such as NaN; otherwise it is poison.",
    )
    .takes("an `i32` mask")
    .claim(),
    kind("mem.cache_hint", Access, lang_ref!("mem-cache-hint-metadata"), "How the target should cache this access.")
        .takes("pairs of an operand's number and its hints"),
    kind(
        "stack-protector",
        Anything,
        lang_ref!("stack-protector-metadata"),
        "With 0, this stack slot is no reason to protect its function's stack.",
    )
    .takes("`i32` 0 or 1"),
    kind(
        "callgraph",
        Global,
        lang_ref!("callgraph-metadata"),
        "This function's type, for the section that records the call graph.",
    )
    .takes("a type identifier"),
    kind("noundef", Value, lang_ref!("load-instruction"), "The value is neither undef nor poison.").claim(),
    kind(
        "dereferenceable",
        Value,
        lang_ref!("dereferenceable-metadata"),
        "So many bytes can be read through the pointer.",
    )
    .takes("`i64` bytes")
    .claim(),
    kind(
        "dereferenceable_or_null",
        Value,
        lang_ref!("dereferenceable-or-null-metadata"),
        "The pointer is null, or so many bytes can be read through it.",
    )
    .takes("`i64` bytes")
    .claim(),
    kind(
        "nofree",
        Value,
        lang_ref!("nofree-metadata"),
        "What the pointer points to is not freed after this instruction.",
    )
    .claim(),
    kind(
        "prof",
        Choice,
        "https://llvm.org/docs/BranchWeightMetadata.html",
        "Profile data: the weights of a branch's ways, or how often a call or function runs.",
    )
    .takes("a kind, then counts"),
    kind(
        "unpredictable",
        Choice,
        lang_ref!("unpredictable-metadata"),
        "Hardware will not predict this choice, so a select may beat a branch.",
    ),
    kind(
        "make.implicit",
        Choice,
        "https://llvm.org/docs/FaultMaps.html",
        "This null check may be replaced by a fault handler.",
    )
    .claim(),
    kind(
        "irr_loop",
        Anything,
        lang_ref!("irr-loop-metadata"),
        "The profile weight of a header of an irreducible cycle.",
    )
    .takes("a name and an `i64` weight"),
    kind("fpmath", Anything, lang_ref!("fpmath-metadata"), "How far the result may be from the exact one.")
        .takes("`float` ULPs")
        .only_if_all_have_it(),
    kind("annotation", Anything, lang_ref!("annotation-metadata"), "Labels that remarks count instructions by.")
        .takes("strings"),
    kind(
        "nosanitize",
        Anything,
        source!("include/llvm/IR/FixedMetadataKinds.def"),
        "Sanitizers must not instrument this instruction.",
    )
    .only_if_all_have_it(),
    kind(
        "pcsections",
        Anything,
        "https://llvm.org/docs/PCSectionsMetadata.html",
        "Sections in which the code generator records this code's address.",
    )
    .takes("names and constants"),
    kind(
        "coro.outside.frame",
        Anything,
        "https://llvm.org/docs/Coroutines.html",
        "This stack slot stays out of the coroutine's frame.",
    )
    .claim(),
    kind(
        "llvm.preserve.access.index",
        Call,
        lang_ref!("llvm-preserve-struct-access-index-intrinsic"),
        "The source type behind a field access that BPF relocates.",
    )
    .takes("a debug-info type"),
    kind("callees", Call, lang_ref!("callees-metadata"), "The only functions that this indirect call can reach.")
        .takes("functions")
        .claim(),
    kind(
        "callee_type",
        Call,
        lang_ref!("callee-type-metadata"),
        "The types of the functions that this indirect call can reach.",
    )
    .takes("type identifiers")
    .only_if_all_have_it(),
    kind(
        "memprof",
        Call,
        lang_ref!("memprof-metadata"),
        "How this allocation was used in a memory profile, by call stack.",
    )
    .takes("one node for each stack"),
    kind("callsite", Call, lang_ref!("callsite-metadata"), "This call's place in the stacks of a memory profile.")
        .takes("`i64` stack ids"),
    kind(
        "alloc_token",
        Call,
        lang_ref!("alloc-token-metadata"),
        "The type that this call allocates, for allocators that keep types apart.",
    )
    .takes("a type name, and whether it holds a pointer")
    .only_if_all_have_it(),
    kind(
        "heapallocsite",
        Call,
        "https://llvm.org/docs/SourceLevelDebugging.html",
        "The type that this call allocates, for CodeView debug info.",
    )
    .takes("a debug-info type"),
    kind(
        "srcloc",
        Call,
        lang_ref!("inline-asm-metadata"),
        "Where in the source this call or inline assembly came from, for error messages.",
    )
    .takes("cookies of the front end"),
    kind(
        "callback",
        Global,
        lang_ref!("callback-metadata"),
        "This function calls one of its arguments, and passes it these others.",
    )
    .takes("argument positions")
    .claim(),
    kind(
        "type",
        Global,
        TYPES,
        "A type that this global has at an offset, for control-flow integrity and devirtualization.",
    )
    .takes("an offset and a type identifier")
    .claim(),
    kind("vcall_visibility", Global, TYPES, "How far away virtual calls through this table can be made.")
        .takes("`i64` level")
        .claim(),
    kind(
        "kcfi_type",
        Global,
        lang_ref!("kcfi-type-metadata"),
        "The hash of this function's type, which the kernel's indirect calls check.",
    )
    .takes("`i32` hash"),
    kind(
        "func_sanitize",
        Global,
        lang_ref!("func-sanitize-metadata"),
        "The signature that UBSan checks at this function's indirect calls.",
    )
    .takes("two constants"),
    kind(
        "section_prefix",
        Global,
        source!("lib/IR/MDBuilder.cpp"),
        "Puts this global in a hot, cold or start-up section.",
    )
    .takes("a name and a prefix"),
    kind(
        "absolute_symbol",
        Global,
        lang_ref!("absolute-symbol-metadata"),
        "This global's address is an absolute number in this range.",
    )
    .takes("two bounds")
    .claim(),
    kind(
        "associated",
        Global,
        lang_ref!("associated-metadata"),
        "The linker keeps this global for as long as it keeps that one.",
    )
    .takes("a global"),
    kind(
        "implicit.ref",
        Global,
        lang_ref!("implicit-ref-metadata"),
        "The linker keeps that global for as long as it keeps this one.",
    )
    .takes("a global"),
    kind("exclude", Global, lang_ref!("exclude-metadata"), "This global's section stays out of the linked program."),
    Entry::new(
        Class::Location,
        "dbg",
        "The source line and column that this instruction came from.",
        "https://llvm.org/docs/HowToUpdateDebugInfo.html",
    )
    .takes("line, column and scope"),
];
