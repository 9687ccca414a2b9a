//! Why a loop lacks a property that it had.

use ir::Opcode;
use model::AnnotationId;
use model::cause::LoopCause;
use model::ledger::Placement;

use super::draft::Draft;
use super::loop_fates::LoopAfter;
use super::loop_ids::loop_id;
use super::nodes_of;
use crate::lineage::LoopRelation;
use crate::program::Placed;
use crate::program::nest::LoopRef;

impl<'s> Draft<'_, 's> {
    /// Whether the annotation is on the loop's latches, where it may yet be inert.
    pub fn is_on_latches(&self, new: LoopRef, annotation: AnnotationId) -> bool {
        self.step.after.latch_ids(new).any(|branch| self.carries(branch, annotation))
    }

    pub fn is_fusion(&self, successor: &LoopAfter) -> bool {
        self.loops.sources(self.step, successor.new).len() > 1
    }

    /// The cause, and the latch that is at fault.
    pub fn loop_drop_cause(
        &self,
        old: LoopRef,
        annotation: AnnotationId,
        siblings: &[Placement],
        successor: &LoopAfter<'s>,
    ) -> (LoopCause, Option<&'s Placed>) {
        let after = self.step.after;
        if self.step.is_rule() {
            return (LoopCause::RemovedByRule, None);
        }
        if self.tracker.is_served(annotation, old.id) {
            return (LoopCause::SpentRequestDropped, None);
        }
        if successor.new.facts.id_node.is_some() {
            return (self.why_new_id_lacks_it(old, annotation, siblings, successor), None);
        }
        match after.latch_branches(successor.new).find(|latch| loop_id(after, latch).is_none()) {
            Some(bare) => (self.why_latch_is_bare(old, annotation, successor.new, bare), Some(bare)),
            None => (LoopCause::LatchesDisagree, None),
        }
    }

    /// For a loop that has no successor.
    pub fn loop_end_cause(&self, old: LoopRef) -> LoopCause {
        let after = self.step.after;
        let is_bare_cycle = |block| after.loop_around(block).is_none() && after.is_on_cycle(block);
        let is_entered = || {
            let mut outside = after.blocks(old.function).filter(|block| !old.contains(block.id));
            outside.any(|block| block.successors.iter().any(|&next| old.contains(next)))
        };
        let is_unrolled =
            |remark: &ir::Remark| remark.name == "FullyUnrolled" && remark.block == Some(old.facts.header);
        if after.header(old.function).is_none() {
            LoopCause::FunctionDeleted
        } else if old.parent().is_none() && old.facts.blocks.iter().any(|&block| is_bare_cycle(block)) && is_entered() {
            LoopCause::BecameIrreducible
        } else if self.step.remarks.iter().any(is_unrolled) {
            LoopCause::UnrolledAway
        } else {
            LoopCause::LoopDeleted
        }
    }

    fn why_new_id_lacks_it(
        &self,
        old: LoopRef,
        annotation: AnnotationId,
        siblings: &[Placement],
        successor: &LoopAfter,
    ) -> LoopCause {
        let has_acted = self.loops.transform_remarks(self.step, old).next().is_some();
        let is_addressed =
            self.tracker.entry(annotation).is_some_and(|entry| entry.consumers.contains(&self.step.pass.name));
        if self.is_on_latches(successor.new, annotation) {
            LoopCause::FollowUpBuried
        } else if self.uses_follow_up(old, siblings) || self.got_outer_follow_up(old, successor.new) {
            LoopCause::FollowUpReplacesAll
        } else if self.is_fusion(successor) {
            LoopCause::LostInFusion
        } else if has_acted && is_addressed {
            LoopCause::SettingsCleared
        } else if successor.link.relation == LoopRelation::VectorBody {
            LoopCause::MissingOnVectorLoop
        } else {
            LoopCause::IdReplaced
        }
    }

    /// Unroll-and-jam gives an inner loop what the outer loop's follow-up list says.
    fn got_outer_follow_up(&self, old: LoopRef, new: LoopRef) -> bool {
        let outer = old.parent().map(|outer| self.tracker.governing(self.step.before, outer)).unwrap_or_default();
        let is_listed = |each: &&Placement| nodes_of(each).is_some_and(|(_, within)| within.is_some());
        outer.iter().filter(is_listed).any(|each| self.is_on_latches(new, each.annotation))
    }

    fn why_latch_is_bare(&self, old: LoopRef, annotation: AnnotationId, new: LoopRef, bare: &Placed) -> LoopCause {
        let (before, after) = (self.step.before, self.step.after);
        let was_switch = before.latch_branches(old).all(|was| before.opcode(was) == Opcode::Switch);
        if after.latch_branches(new).any(|latch| loop_id(after, latch).is_some()) {
            LoopCause::BareLatchAdded
        } else if before.latch_ids(old).any(|was| self.carries(was, annotation)) {
            LoopCause::IdLeftBehind
        } else if after.opcode(bare) == Opcode::Switch && !was_switch {
            LoopCause::LatchBecameSwitch
        } else if was_switch && after.opcode(bare) == Opcode::Br {
            LoopCause::LatchBecameBranch
        } else if before.latch_ids(old).any(|was| was == bare.id) {
            LoopCause::IdTakenOff
        } else {
            LoopCause::LatchReplaced
        }
    }

    fn carries(&self, branch: model::InstId, annotation: AnnotationId) -> bool {
        self.new_properties(branch).iter().any(|each| each.annotation == annotation)
    }
}
