//! Marks that an instruction or its successor lacks: dropped if what they described lives on, and else deleted.

use ir::Attachment;
use model::Trigger;
use model::catalog::{Entry, Subject};
use model::cause::LossCause;
use model::ledger::Content;

use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::hints::Uses;
use super::instructions::Target;
use super::{Loss, Tracked};
use crate::classes::{DropSite, Kind};
use crate::lineage::Relation;
use crate::program::job::Job;
use crate::program::{Placed, View};

impl<'a, 's> Draft<'a, 's> {
    pub fn record_loss(&mut self, old: &'s Placed, tracked: Tracked, targets: &[Target<'s>], uses: &mut Uses) {
        let is_kept = targets.iter().any(|target| target.tracked.is_some());
        let mut is_dropped = false;
        for target in targets.iter().filter(|target| target.tracked.is_none()) {
            let site = self.drop_site(old, tracked, target, is_kept);
            if self.is_drop(&site) {
                is_dropped = true;
                self.record_drop(&site, tracked, target);
            }
        }
        if is_kept || is_dropped || self.record_hint_loss(old, tracked, uses) {
            return;
        }
        let cause = if self.step.after.header(old.function).is_none() {
            LossCause::FunctionDeleted
        } else if targets.iter().any(|target| target.relation() != Some(Relation::Similar)) {
            LossCause::SuccessorCannotCarry
        } else if self.step.before.job(old) == Job::Choice {
            LossCause::ChoiceDeleted
        } else if self.lineage.replacement(old.id).is_some() {
            LossCause::ReplacedByValue
        } else {
            LossCause::CarrierDeleted
        };
        self.record(EventBuilder::new(tracked.annotation, cause, old.function).from(old));
    }

    fn drop_site(&self, old: &'s Placed, tracked: Tracked, target: &Target<'s>, is_kept: bool) -> DropSite<'a, 's> {
        let inputs = self.inputs(target.placed, tracked.mark.kind);
        DropSite {
            step: self.step,
            lineage: self.lineage,
            mark: tracked.mark,
            entry: self.tracker.entry(tracked.annotation),
            old,
            new: target.placed,
            relation: target.relation(),
            is_kept_elsewhere: is_kept,
            inputs: inputs.into_iter().map(|(_, input)| input.map(|input| input.mark)).collect(),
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
            LossCause::RemovedByRule
        } else if step.pass.exists_to_remove(&self.tracker.annotation(annotation).key) {
            LossCause::PassRemovesIt
        } else {
            site.mark.kind.rules().drop_cause(site)
        };
        let mut event = EventBuilder::new(annotation, cause, new.function).from(old).to(new);
        if let (Kind::Metadata(kind), Content::Node(node)) = (site.mark.kind, site.mark.content)
            && can_restore(step.before, step.after, site.entry, old, new)
        {
            self.outcome.losses.push(Loss { annotation, attachment: Attachment { kind, node }, instruction: new.id });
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
