//! Marks that an instruction or its successor lacks: dropped if what they described lives on, and else deleted.

use ir::Attachment;
use model::catalog::{Entry, Subject};
use model::cause::LossCause;
use model::ledger::Content;
use model::{Evidence, Fate, StepId, Trigger};

use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::instructions::Target;
use super::{Loss, Tracked};
use crate::classes::{DropSite, Kind};
use crate::lineage::Relation;
use crate::program::job::Job;
use crate::program::{Placed, View};

/// Enough to show a merge, however many equal instructions became one.
const MOST_REPLACED: usize = 16;

impl<'a, 's> Draft<'a, 's> {
    pub fn record_loss(&mut self, old: &'s Placed, tracked: Tracked, targets: &[Target<'s>]) {
        let is_kept = targets.iter().any(|target| target.tracked.is_some());
        let mut is_dropped = false;
        for target in targets.iter().filter(|target| target.tracked.is_none()) {
            let site = self.drop_site(old, tracked, target, is_kept);
            if self.is_drop(&site) {
                is_dropped = true;
                self.record_drop(&site, tracked, target);
            }
        }
        let is_handed_on = self.converted.contains(&tracked.annotation) && self.inlined_callee(old).is_some();
        if is_kept || is_dropped || is_handed_on || self.record_hint_loss(old, tracked) {
            return;
        }
        if self.record_lost_claim_on_result(old, tracked) {
            return;
        }
        let cause = if self.step.after.header(old.function).is_none() {
            LossCause::FunctionDeleted
        } else if targets.iter().any(|target| target.relation() != Some(Relation::Similar)) {
            LossCause::SuccessorCannotCarry
        } else if self.inlined_callee(old).is_some() {
            LossCause::CallInlined
        } else if self.step.before.job(old) == Job::Choice {
            LossCause::ChoiceDeleted
        } else if self.lineage.replacement(old.id).is_some() {
            LossCause::ReplacedByValue
        } else {
            LossCause::CarrierDeleted
        };
        let evidence = match (cause, targets.first()) {
            (LossCause::SuccessorCannotCarry, Some(target)) => target.evidence(),
            (LossCause::CallInlined, _) => Evidence::Observed,
            _ => self.evidence_of_no_successor(old),
        };
        self.record(EventBuilder::new(tracked.annotation, cause, old.function).from(old).evidence(evidence));
    }

    pub fn drop_site(&self, old: &'s Placed, tracked: Tracked, target: &Target<'s>, is_kept: bool) -> DropSite<'a, 's> {
        let (before, kind) = (self.step.before, tracked.mark.kind);
        let mut inputs = self.inputs(target.placed, kind);
        // An instruction that takes over the uses of one like it stands for that too, whatever their operands were.
        for &replaced in self.lineage.replaced_by(target.placed.id).iter().take(MOST_REPLACED) {
            let is_alike = before
                .instruction(replaced)
                .is_some_and(|it| before.opcode(it) == self.step.after.opcode(target.placed));
            if is_alike && inputs.iter().all(|(id, _)| *id != replaced) {
                inputs.push((replaced, self.old_marks(replaced).iter().copied().find(|it| it.mark.kind == kind)));
            }
        }
        // A copy that stands for a store also does the work of the load that fed it, though that may live on.
        let is_copy = self
            .step
            .after
            .access(target.placed)
            .is_some_and(|it| it.wide && it.reads.is_some() && it.writes.is_some());
        let fed_by = before.access(old).and_then(|store| before.definition(store.stored?));
        if let Some(load) = fed_by.filter(|it| is_copy && before.opcode(it) == ir::Opcode::Load)
            && inputs.iter().all(|(id, _)| *id != load.id)
        {
            inputs.push((load.id, self.old_marks(load.id).iter().copied().find(|it| it.mark.kind == kind)));
        }
        // What was folded into it from around, such as a cast of its result, was not merged with `old`.
        if matches!(kind, Kind::Metadata(_)) && before.computes(old) {
            let is_peer = |id| before.instruction(id).is_some_and(|it| before.opcode(it) == before.opcode(old));
            inputs.retain(|&(id, mark)| mark.is_some() || is_peer(id));
        }
        let with_mark =
            |(id, input): (_, Option<Tracked>)| Some((before.instruction(id)?, input.map(|input| input.mark)));
        DropSite {
            step: self.step,
            lineage: self.lineage,
            loops: self.loops,
            was_added_by_a_pass: self.tracker.annotation(tracked.annotation).born > StepId(0),
            mark: tracked.mark,
            entry: self.tracker.entry(tracked.annotation),
            old,
            new: target.placed,
            relation: target.relation(),
            is_kept_elsewhere: is_kept,
            inputs: inputs.into_iter().filter_map(with_mark).collect(),
        }
    }

    fn is_drop(&self, site: &DropSite) -> bool {
        if site.relation != Some(Relation::Similar) {
            return site.mark.kind.rules().still_describes(site);
        }
        // A similarity counts only if the survivor lost its own mark, which shows that the two were merged.
        !site.is_kept_elsewhere && self.old_marks(site.new.id).iter().any(|own| own.mark.kind == site.mark.kind)
    }

    fn record_drop(&mut self, site: &DropSite<'_, 's>, tracked: Tracked, target: &Target) {
        let DropSite { step, old, new, .. } = *site;
        let annotation = tracked.annotation;
        let cause = if step.is_rule() {
            LossCause::RemovedByRule.into()
        } else if step.pass.exists_to_remove(&self.tracker.annotation(annotation).key) {
            LossCause::PassRemovesIt.into()
        } else {
            let rules = site.mark.kind.rules();
            rules.own_drop_cause(site).unwrap_or_else(|| rules.drop_cause(site).into())
        };
        let mut event = EventBuilder::new(annotation, cause, new.function).from(old).to(new);
        if let (Kind::Metadata(kind), Content::Node(node)) = (site.mark.kind, site.mark.content)
            && can_restore(step.before, step.after, site.entry, old, new)
        {
            self.outcome.losses.push(Loss { annotation, attachment: Attachment { kind, node }, instruction: new.id });
            event = event.trigger(Some(Trigger::Dropped));
        }
        if matches!(site.mark.kind, Kind::Flag(_)) && cause.fate() == Fate::Dropped && can_restore_flag(site) {
            self.outcome.lost_flags.push((new.id, tracked));
            event = event.trigger(Some(Trigger::Dropped));
        }
        self.record(event.evidence(target.evidence()));
    }
}

/// The verifier ties known kinds to an opcode, a type or a number of successors.
fn can_restore(before: View, after: View, entry: Option<&Entry>, old: &Placed, new: &Placed) -> bool {
    let same_opcode = before.opcode(old) == after.opcode(new);
    let same_result = before.shape(old).result == after.shape(new).result;
    match entry.map(|entry| (entry.subject, entry.key)) {
        None | Some((_, "tbaa" | "noalias" | "alias.scope" | "llvm.access.group")) => true,
        Some((Subject::Access, _)) => same_opcode,
        Some((Subject::Choice, _)) => same_opcode && old.operands.len() == new.operands.len(),
        Some(_) => same_opcode && same_result,
    }
}

/// A vector of the same operation takes the same flags, but an atomic access must keep its type.
fn can_restore_flag(site: &DropSite) -> bool {
    let (old, new) = (site.step.before.shape(site.old), site.step.after.shape(site.new));
    let is_transfer = new.opcode.is_call() && site.step.after.job(site.new) == Job::Access;
    old.opcode == new.opcode
        && !is_transfer
        && (old.accessed_type == new.accessed_type || !matches!(site.mark.content, Content::Ordering(_)))
        && (old.accessed_type.is_none() || matches!(new.opcode, ir::Opcode::Load | ir::Opcode::Store))
}
