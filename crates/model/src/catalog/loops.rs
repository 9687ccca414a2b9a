//! The properties of a `!llvm.loop` node.

use super::Form::{Flag, Integer, Nodes, Nothing};
use super::Role::{Fact, FollowUp, Invariant, Mark, Prohibition, Request, Setting};
use super::{Entry, Form, Role, Subject, lang_ref, source};
use crate::Class;

const UNROLLERS: &[&str] = &["loop-unroll", "loop-unroll-full"];
const JAMMER: &[&str] = &["loop-unroll-and-jam"];
const VECTORIZER: &[&str] = &["loop-vectorize"];
const DISTRIBUTOR: &[&str] = &["loop-distribute"];
const UNSWITCHER: &[&str] = &["simple-loop-unswitch"];
const TRANSFORMS: &str = "https://llvm.org/docs/TransformMetadata.html";

const fn property(key: &'static str, role: Role, form: Form, docs: &'static str, meaning: &'static str) -> Entry {
    Entry { role, form, subject: Subject::Loop, ..Entry::new(Class::LoopProperty, key, meaning, docs) }
}

/// The keys that turn something on and off. Before LLVM 24 there is only the first, with an `i1` operand.
pub const SWITCHES: &[(&str, &str)] = &[
    ("llvm.loop.vectorize.enable", "llvm.loop.vectorize.disable"),
    ("llvm.loop.vectorize.predicate.enable", "llvm.loop.vectorize.predicate.disable"),
    ("llvm.loop.vectorize.scalable.enable", "llvm.loop.vectorize.scalable.disable"),
    ("llvm.loop.distribute.enable", "llvm.loop.distribute.disable"),
];

pub const ENTRIES: &[Entry] = &[
    property("llvm.loop.mustprogress", Invariant, Nothing, lang_ref!("llvm-loop-mustprogress-metadata"), "The loop ends or has an effect, so a loop without effects may be deleted.").claim(),
    property("llvm.loop.parallel_accesses", Fact, Nodes, lang_ref!("llvm-loop-parallel-accesses-metadata"), "Accesses in these groups do not depend on other trips. The loop is parallel only while every access is in one.").takes("access groups").claim(),
    property("llvm.loop.disable_nonforced", Prohibition, Flag, lang_ref!("llvm-loop-disable-nonforced"), "Only transformations that a property asks for may touch this loop."),
    property("llvm.loop.estimated_trip_count", Mark, Integer, lang_ref!("llvm-loop-estimated-trip-count-metadata"), "How many trips a profile suggests, kept apart from the branch weights.").takes("`i32` count"),
    property("llvm.loop.unroll.enable", Request, Nothing, lang_ref!("llvm-loop-unroll-enable-metadata"), "Unroll the loop: fully if its trip count is known, else in part.").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.full", Request, Nothing, lang_ref!("llvm-loop-unroll-full-metadata"), "Unroll the loop fully, which needs a trip count that is known at compile time.").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.count", Request, Integer, lang_ref!("llvm-loop-unroll-count-metadata"), "Unroll the loop by this factor.").takes("`i32` factor").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.disable", Prohibition, Nothing, lang_ref!("llvm-loop-unroll-disable-metadata"), "Do not unroll. The unroller also leaves this on the loops that it has made.").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.runtime.disable", Prohibition, Nothing, lang_ref!("llvm-loop-unroll-runtime-disable-metadata"), "Do not unroll in a way that needs a remainder loop.").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.followup_all", FollowUp, Nodes, TRANSFORMS, "Properties for every loop that unrolling leaves.").takes("loop properties").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.followup_unrolled", FollowUp, Nodes, TRANSFORMS, "Properties for the unrolled loop.").takes("loop properties").addressed_to(UNROLLERS),
    property("llvm.loop.unroll.followup_remainder", FollowUp, Nodes, TRANSFORMS, "Properties for the unroller's remainder loop.").takes("loop properties").addressed_to(UNROLLERS),
    property("llvm.loop.peeled.count", Mark, Integer, source!("lib/Transforms/Utils/LoopPeel.cpp"), "How many trips have been peeled off, so that peeling stays within its limit.").takes("`i32` count"),
    property("llvm.loop.unroll_and_jam.enable", Request, Nothing, lang_ref!("llvm-loop-unroll-and-jam-enable-metadata"), "Unroll this outer loop and fuse the copies of its inner loop.").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.count", Request, Integer, lang_ref!("llvm-loop-unroll-and-jam-count-metadata"), "Unroll and jam by this factor.").takes("`i32` factor").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.disable", Prohibition, Nothing, lang_ref!("llvm-loop-unroll-and-jam-disable-metadata"), "Do not unroll and jam.").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.followup_all", FollowUp, Nodes, TRANSFORMS, "Properties for every loop that unroll-and-jam leaves.").takes("loop properties").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.followup_outer", FollowUp, Nodes, TRANSFORMS, "Properties for the unrolled outer loop.").takes("loop properties").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.followup_inner", FollowUp, Nodes, TRANSFORMS, "Properties for the jammed inner loop.").takes("loop properties").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.followup_remainder_outer", FollowUp, Nodes, TRANSFORMS, "Properties for the remainder's outer loop.").takes("loop properties").addressed_to(JAMMER),
    property("llvm.loop.unroll_and_jam.followup_remainder_inner", FollowUp, Nodes, TRANSFORMS, "Properties for the remainder's inner loop.").takes("loop properties").addressed_to(JAMMER),
    property("llvm.loop.vectorize.enable", Request, Flag, lang_ref!("llvm-loop-vectorize-enable-metadata"), "Vectorize whatever the cost, and allow floating-point operations to be reordered; if false, do not vectorize.").takes("`i1` true or false").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.disable", Prohibition, Nothing, lang_ref!("llvm-loop"), "Do not vectorize. LLVM 24 writes this in place of `enable` set to false.").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.width", Request, Integer, lang_ref!("llvm-loop-vectorize-width-metadata"), "Vectorize with this many lanes. 1 turns vectorization off.").takes("`i32` lanes").addressed_to(VECTORIZER),
    property("llvm.loop.interleave.count", Request, Integer, lang_ref!("llvm-loop-interleave-count-metadata"), "Run this many trips side by side. 1 turns interleaving off.").takes("`i32` count").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.predicate.enable", Setting, Flag, lang_ref!("llvm-loop-vectorize-predicate-enable-metadata"), "Mask off the spare lanes of the last trip instead of leaving a remainder loop.").takes("`i1` true or false").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.predicate.disable", Setting, Nothing, lang_ref!("llvm-loop"), "Leave a remainder loop instead of masking off spare lanes. LLVM 24 writes this in place of `enable` set to false.").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.scalable.enable", Setting, Flag, lang_ref!("llvm-loop-vectorize-scalable-enable-metadata"), "Use vectors whose length is set by the hardware.").takes("`i1` true or false").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.scalable.disable", Setting, Nothing, lang_ref!("llvm-loop"), "Use vectors of a fixed length. LLVM 24 writes this in place of `enable` set to false.").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.followup_all", FollowUp, Nodes, TRANSFORMS, "Properties for every loop that the vectorizer leaves.").takes("loop properties").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.followup_vectorized", FollowUp, Nodes, TRANSFORMS, "Properties for the vector loop.").takes("loop properties").addressed_to(VECTORIZER),
    property("llvm.loop.vectorize.followup_epilogue", FollowUp, Nodes, TRANSFORMS, "Properties for the scalar remainder loop.").takes("loop properties").addressed_to(VECTORIZER),
    property("llvm.loop.isvectorized", Mark, Flag, source!("lib/Transforms/Vectorize/LoopVectorizationLegality.cpp"), "The vectorizer has dealt with this loop and will leave it alone.").takes("`i32` 1"),
    property("llvm.loop.vectorize.body", Mark, Flag, lang_ref!("llvm-loop-vectorize-body-metadata"), "This is a vector loop. From LLVM 23, the vectorizer says so for the sake of later remarks.").takes("`i32` 1"),
    property("llvm.loop.vectorize.epilogue", Mark, Flag, lang_ref!("llvm-loop-vectorize-epilogue-metadata"), "This is a vector loop's remainder. From LLVM 23, the vectorizer says so for the sake of later remarks.").takes("`i32` 1"),
    property("llvm.loop.distribute.enable", Request, Flag, lang_ref!("llvm-loop-distribute-enable-metadata"), "Split the loop so that its cycles of dependence stand apart from what can be vectorized; if false, do not.").takes("`i1` true or false").addressed_to(DISTRIBUTOR),
    property("llvm.loop.distribute.disable", Prohibition, Nothing, lang_ref!("llvm-loop"), "Do not split the loop. LLVM 24 writes this in place of `enable` set to false.").addressed_to(DISTRIBUTOR),
    property("llvm.loop.distribute.followup_all", FollowUp, Nodes, TRANSFORMS, "Properties for every loop that distribution leaves.").takes("loop properties").addressed_to(DISTRIBUTOR),
    property("llvm.loop.distribute.followup_coincident", FollowUp, Nodes, TRANSFORMS, "Properties for the distributed loops without a cycle of dependence.").takes("loop properties").addressed_to(DISTRIBUTOR),
    property("llvm.loop.distribute.followup_sequential", FollowUp, Nodes, TRANSFORMS, "Properties for the distributed loops with a cycle of dependence.").takes("loop properties").addressed_to(DISTRIBUTOR),
    property("llvm.loop.distribute.followup_fallback", FollowUp, Nodes, TRANSFORMS, "Properties for the undistributed loop that runs when the run-time checks fail.").takes("loop properties").addressed_to(DISTRIBUTOR),
    property("llvm.loop.isdistributed", Mark, Flag, source!("lib/Transforms/Scalar/LoopDistribute.cpp"), "Distribution has dealt with this loop and will leave it alone.").takes("`i32` 1"),
    property("llvm.loop.licm_versioning.disable", Prohibition, Flag, lang_ref!("llvm-loop-licm-versioning-disable-metadata"), "Do not make a second version of the loop for the sake of hoisting.").addressed_to(&["loop-versioning-licm"]),
    property("llvm.licm.disable", Prohibition, Flag, lang_ref!("llvm-licm-disable-metadata"), "Do not hoist or sink code out of this loop.").addressed_to(&["licm"]),
    property("llvm.loop.unswitch.partial.disable", Mark, Flag, source!("lib/Transforms/Scalar/SimpleLoopUnswitch.cpp"), "Do not unswitch this loop again on a condition that is invariant along some paths only.").addressed_to(UNSWITCHER),
    property("llvm.loop.unswitch.injection.disable", Mark, Flag, source!("lib/Transforms/Scalar/SimpleLoopUnswitch.cpp"), "Do not unswitch this loop again on an injected condition.").addressed_to(UNSWITCHER),
    property("llvm.loop.unswitch.nontrivial.disable", Mark, Flag, source!("lib/Transforms/Scalar/SimpleLoopUnswitch.cpp"), "Do not unswitch this loop again in a way that copies it.").addressed_to(UNSWITCHER),
    property("llvm.loop.pipeline.disable", Prohibition, Flag, source!("lib/CodeGen/MachinePipeliner.cpp"), "The code generator must not software-pipeline this loop.").takes("`i1` true or false"),
    property("llvm.loop.pipeline.initiationinterval", Setting, Integer, source!("lib/CodeGen/MachinePipeliner.cpp"), "The code generator should start a trip every so many cycles.").takes("`i32` cycles"),
    property("llvm.loop.align", Setting, Integer, source!("lib/CodeGen/MachineBlockPlacement.cpp"), "The code generator should align the loop's code.").takes("`i32` bytes"),
];
