//! Why a loop lacks a property that it had, in a sentence.

use model::ledger::Placement;
use model::{AnnotationId, Fate, Severity};

use super::draft::Draft;
use super::drops::strips_on_purpose;
use super::loop_fates::Heiress;
use super::loop_ids::loop_id;
use crate::lineage::Descent;
use crate::program::nest::LoopRef;
use crate::program::words::capitalized;

impl Draft<'_, '_> {
    pub fn is_buried_in(&self, new: LoopRef, annotation: AnnotationId) -> bool {
        self.step
            .after
            .latch_ids(new)
            .any(|branch| self.new_properties(branch).iter().any(|each| each.annotation == annotation))
    }

    pub fn is_fusion(&self, heiress: &Heiress) -> bool {
        self.loops.sources(self.step, heiress.new).len() > 1
    }

    pub fn drop_reason(
        &self,
        old: LoopRef,
        annotation: AnnotationId,
        siblings: &[Placement],
        heiress: &Heiress,
    ) -> (Severity, String) {
        let (before, after, new) = (self.step.before, self.step.after, heiress.new);
        let warning = |message: &str| (Severity::Warning, message.to_owned());
        if self.step.is_rule() {
            return (Severity::Info, format!("The rule took it off {}.", after.describe_loop(new)));
        }
        if strips_on_purpose(self.step.pass) {
            return (Severity::Info, "The loop lost it, by design: removing it is this pass's job.".into());
        }
        let ends: Vec<_> = after.latch_branches(new).collect();
        if new.facts.id_node.is_some() {
            let has_acted = self.loops.deeds(self.step, old).next().is_some();
            let is_addressed =
                self.book.entry(annotation).is_some_and(|entry| entry.consumers.contains(&self.step.pass));
            return if self.is_buried_in(new, annotation) {
                warning(
                    "Its follow-up list is a loop ID of its own, and the pass nested that in the new ID, where LLVM does not look.",
                )
            } else if self.uses_follow_up(old, siblings) {
                (
                    Severity::Info,
                    "The loop lost it, by design: a follow-up list replaces all of a loop's properties.".into(),
                )
            } else if self.is_fusion(heiress) {
                warning("Two loops became one, which has only the other loop's ID.")
            } else if has_acted && is_addressed {
                (
                    Severity::Info,
                    "The loop lost it, by design: the pass clears its own settings when it has acted.".into(),
                )
            } else if heiress.heir.descent == Descent::VectorBody {
                warning("The vector loop does not have it.")
            } else {
                warning("The loop got another ID, which does not have it.")
            };
        }
        let Some(bare) = ends.iter().find(|end| loop_id(after, end).is_none()) else {
            return warning("The loop's latches now carry different IDs, so LLVM reads none of them.");
        };
        let was_switch = before.latch_branches(old).all(|was| before.opcode(was) == ir::Opcode::Switch);
        let still_carried =
            before.latch_ids(old).any(|was| self.new_properties(was).iter().any(|each| each.annotation == annotation));
        let message = if ends.iter().any(|end| loop_id(after, end).is_some()) {
            format!(
                "The loop has a latch without its ID, {}, so LLVM reads the ID on none of its latches.",
                after.describe(bare)
            )
        } else if still_carried {
            format!(
                "The loop has a new latch, {}, and its ID stayed on the old one, where LLVM does not read it.",
                after.describe(bare)
            )
        } else if after.opcode(bare) == ir::Opcode::Switch && !was_switch {
            "The latch became a switch, which has no loop ID.".to_owned()
        } else if was_switch && after.opcode(bare) == ir::Opcode::Br {
            "The latch's switch became a branch, which has no loop ID.".to_owned()
        } else if before.latch_ids(old).any(|was| was == bare.id) {
            format!("The loop ID was taken off {}, which is still the latch.", after.describe(bare))
        } else {
            format!("The loop's latch is now {}, which has no loop ID.", after.describe(bare))
        };
        (Severity::Warning, message)
    }

    pub fn end_reason(&self, old: LoopRef) -> (Fate, Severity, String) {
        let (before, after) = (self.step.before, self.step.after);
        let depth_now = |block| after.loop_around(block).map_or(0, |each| each.depth);
        let is_irreducible = old.parent().is_none()
            && old.facts.blocks.iter().any(|&block| depth_now(block) == 0 && after.is_on_cycle(block));
        let is_reachable = || {
            after
                .blocks(old.function)
                .any(|block| !old.contains(block.id) && block.successors.iter().any(|&next| old.contains(next)))
        };
        let subject = before.describe_loop(old);
        if is_irreducible && is_reachable() {
            return (
                Fate::Dropped,
                Severity::Warning,
                format!("{} got a second entry, so LLVM no longer sees a loop there.", capitalized(&subject)),
            );
        }
        let is_unrolled = self
            .step
            .remarks
            .iter()
            .any(|remark| remark.name == "FullyUnrolled" && remark.block == Some(old.facts.header));
        let message = match after.header(old.function) {
            None => format!("It went with its function, {}.", before.global_name(old.function)),
            Some(_) if is_unrolled => format!("{} was unrolled away, and it went too.", capitalized(&subject)),
            Some(_) => format!("{} was removed, and it went too.", capitalized(&subject)),
        };
        (Fate::Deleted, Severity::Info, message)
    }
}
