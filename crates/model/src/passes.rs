//! What is known of LLVM's passes, by the exact name that `-passes=` takes.
//!
//! Whatever treats one pass differently from another asks this table. A pass that is not here, such as a
//! user's own, is known to do nothing: it is tracked just as fully, and gets no excuse for what it loses.

use crate::rule::glob_matches;

#[derive(Debug, PartialEq, Eq)]
pub struct KnownPass {
    pub name: &'static str,
    transforms: &'static [Transform],
    /// The names under which it reports what it did to a loop.
    loop_remarks: &'static [&'static str],
    /// Globs of the keys that it exists to remove.
    removes: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    Inline,
    /// Unrolls by a factor, and so can serve any request to unroll.
    UnrollPartly,
    UnrollFully,
    UnrollAndJam,
    VectorizeLoops,
    DistributeLoops,
    RotateLoops,
    FlattenLoops,
    /// Leaves an access its `!tbaa` in front of a loop only if the access is sure to have run.
    HoistFromLoops,
    /// Rebuilds addresses and tests from scalar evolution, wherever the expander sees fit.
    ExpandScalarEvolution,
    /// Deduces attributes, and removes those that the deduced ones imply.
    InferAttributes,
    /// Puts a measured profile's weights on branches, in the place of any that they had.
    ApplyProfile,
    /// Gives a branch or select weights that it works out from those of the branches nearby.
    DeriveWeights,
    /// Makes one function of several equal ones.
    MergeFunctions,
    /// Makes one function of several equal regions of code.
    OutlineEqualCode,
    /// Ends an `-O` pipeline's loop passes by warning of the requests that are left.
    WarnOfLeftoverRequests,
    /// Takes poison flags off an instruction, because it changed how the operands are
    /// computed or what the value is needed for.
    ClearFlags,
    /// Splits stack slots whose address does not escape.
    SplitStackSlots,
}

use Transform::*;

const DEBUG_INFO: &[&str] = &["dbg", "heapallocsite", "variable"];
const MEMORY_PROFILE: &[&str] = &["memprof", "callsite", "attribute.memprof"];
const MEMORY_EFFECTS: &[&str] =
    &["attribute.memory", "attribute.readnone", "attribute.readonly", "attribute.writeonly", "attribute.speculatable"];

#[rustfmt::skip]
const PASSES: &[KnownPass] = &[
    pass("always-inline").doing(&[Inline]),
    pass("inline").doing(&[Inline]),
    pass("module-inline").doing(&[Inline]),
    pass("partial-inliner").doing(&[Inline]),
    pass("sample-profile").doing(&[Inline, ApplyProfile]),
    pass("pgo-instr-use").doing(&[ApplyProfile]),
    pass("mergefunc").doing(&[MergeFunctions]),
    pass("iroutliner").doing(&[OutlineEqualCode]),

    pass("attributor").doing(&[InferAttributes]),
    pass("attributor-cgscc").doing(&[InferAttributes]),
    pass("attributor-light").doing(&[InferAttributes]),
    pass("attributor-light-cgscc").doing(&[InferAttributes]),
    pass("function-attrs").doing(&[InferAttributes]),
    pass("inferattrs").doing(&[InferAttributes]),
    pass("openmp-opt").doing(&[InferAttributes]),
    pass("openmp-opt-cgscc").doing(&[InferAttributes]),
    pass("rpo-function-attrs").doing(&[InferAttributes]),

    pass("chr").doing(&[DeriveWeights]),
    pass("jump-threading").doing(&[DeriveWeights]),
    pass("loop-simplify").doing(&[DeriveWeights]),
    pass("simplifycfg").doing(&[DeriveWeights]),

    pass("bdce").doing(&[ClearFlags]),
    pass("instcombine").doing(&[ClearFlags]),
    pass("reassociate").doing(&[ClearFlags]),
    pass("sroa").doing(&[SplitStackSlots]),

    pass("indvars").doing(&[ExpandScalarEvolution, ClearFlags]),
    pass("loop-reduce").doing(&[ExpandScalarEvolution, ClearFlags]),
    pass("loop-distribute").doing(&[DistributeLoops]).remarking(&["loop-distribute"]),
    pass("loop-flatten").doing(&[FlattenLoops]).remarking(&["loop-flatten"]),
    pass("loop-fusion").remarking(&["loop-fusion"]),
    pass("loop-idiom").remarking(&["loop-idiom"]),
    pass("loop-interchange").remarking(&["loop-interchange"]),
    pass("loop-rotate").doing(&[RotateLoops]),
    pass("loop-unroll").doing(&[DeriveWeights, UnrollPartly, UnrollFully]).remarking(&["loop-unroll"]),
    pass("loop-unroll-and-jam").doing(&[UnrollAndJam]).remarking(&["loop-unroll", "loop-unroll-and-jam"]),
    pass("loop-unroll-full").doing(&[UnrollFully]).remarking(&["loop-unroll"]),
    pass("loop-vectorize").doing(&[VectorizeLoops]).remarking(&["loop-vectorize"]),
    pass("loop-versioning-licm").remarking(&["loop-versioning-licm"]),
    pass("licm").doing(&[HoistFromLoops]),
    pass("lnicm").doing(&[HoistFromLoops]),
    pass("simple-loop-unswitch").doing(&[DeriveWeights]),
    pass("lower-expect"),
    pass("transform-warning").doing(&[WarnOfLeftoverRequests]),

    pass("alloc-token").removing(&["alloc_token"]),
    pass("asan").removing(MEMORY_EFFECTS),
    pass("assume-simplify").removing(&["llvm.assume"]),
    pass("codegenprepare").removing(&["llvm.assume"]),
    pass("coro-split").removing(&["attribute.presplitcoroutine"]),
    // Callers pass `poison` for a parameter that only debug info reads.
    pass("deadargelim").removing(&["variable"]),
    pass("drop-unnecessary-assumes").removing(&["llvm.assume"]),
    pass("ee-instrument").removing(&["attribute.instrument-function-*"]),
    pass("forceattrs").removing(&["attribute.*"]),
    pass("hwasan").removing(MEMORY_EFFECTS),
    pass("lower-atomic").removing(&["flag.atomic"]),
    pass("loweratomic").removing(&["flag.atomic"]),
    pass("lowertypetests").removing(&["type", "vcall_visibility", "llvm.assume"]),
    pass("memprof-context-disambiguation").removing(MEMORY_PROFILE),
    pass("memprof-remove-attributes").removing(MEMORY_PROFILE),
    pass("msan").removing(MEMORY_EFFECTS),
    // A collector may move or free any object at a safepoint, which ends these claims.
    pass("rewrite-statepoints-for-gc").removing(&[
        "dereferenceable", "dereferenceable_or_null", "invariant.load", "invariant.group", "noalias",
        "attribute.dereferenceable", "attribute.dereferenceable_or_null", "attribute.memory", "attribute.noalias",
        "attribute.nofree", "attribute.nosync", "attribute.readnone", "attribute.readonly", "attribute.writeonly",
    ]),
    pass("strip").removing(DEBUG_INFO),
    pass("strip-nonlinetable-debuginfo").removing(DEBUG_INFO),
    pass("wholeprogramdevirt").removing(&["vcall_visibility", "llvm.assume"]),
];

/// For a pass that is not in the table, an entry that claims nothing.
pub fn lookup(name: &str) -> &'static KnownPass {
    const UNKNOWN: &KnownPass = &pass("");
    PASSES.iter().find(|pass| pass.name == name).unwrap_or(UNKNOWN)
}

pub fn all() -> &'static [KnownPass] {
    PASSES
}

impl KnownPass {
    pub fn does(&self, transform: Transform) -> bool {
        self.transforms.contains(&transform)
    }

    /// Whether a remark of this emitter tells what the pass did to a loop. A target's advice against
    /// unrolling also counts as "passed", but comes from another emitter.
    pub fn reports_loops_as(&self, emitter: &str) -> bool {
        self.loop_remarks.contains(&emitter)
    }

    pub fn exists_to_remove(&self, key: &str) -> bool {
        self.removes.iter().any(|glob| glob_matches(glob, key))
    }

    const fn doing(self, transforms: &'static [Transform]) -> Self {
        KnownPass { transforms, ..self }
    }

    const fn remarking(self, loop_remarks: &'static [&'static str]) -> Self {
        KnownPass { loop_remarks, ..self }
    }

    const fn removing(self, removes: &'static [&'static str]) -> Self {
        KnownPass { removes, ..self }
    }
}

const fn pass(name: &'static str) -> KnownPass {
    KnownPass { name, transforms: &[], loop_remarks: &[], removes: &[] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_name_and_key_are_excused() {
        assert!(lookup("strip").exists_to_remove("dbg"));
        assert!(!lookup("strip").exists_to_remove("tbaa"));
        assert!(!lookup("strip-mine").exists_to_remove("dbg"));
        assert!(!lookup("my-inline").does(Inline));
    }

    #[test]
    fn every_pass_that_the_catalog_names_is_here() {
        for name in crate::catalog::all().flat_map(|entry| entry.consumers) {
            assert_eq!(lookup(name).name, *name);
        }
    }

    #[test]
    fn each_pass_has_one_row() {
        for pass in all() {
            assert_eq!(all().iter().filter(|other| other.name == pass.name).count(), 1, "{}", pass.name);
        }
    }
}
