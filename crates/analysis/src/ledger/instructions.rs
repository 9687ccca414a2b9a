//! The fates of marks on instructions.

use model::cause::ChangeCause;
use model::ledger::{Carrier, Content};
use model::{AnnotationId, Class, Evidence, InstId, Trigger};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::classes::{Kind, Mark};
use crate::lineage::{Relation, Tie};
use crate::program::Placed;
use crate::wording::Subject;

/// An instruction after the step that stands for one before it: itself, or the far end of a tie.
#[derive(Clone, Copy)]
pub struct Target<'s> {
    pub placed: &'s Placed,
    pub tie: Option<Tie>,
    /// Its mark of the kind in question.
    pub tracked: Option<Tracked>,
}

impl Target<'_> {
    pub fn evidence(&self) -> Evidence {
        self.tie.map_or(Evidence::Observed, |tie| tie.evidence)
    }

    pub fn relation(&self) -> Option<Relation> {
        self.tie.map(|tie| tie.relation)
    }
}

impl<'s> Draft<'_, 's> {
    pub fn follow_instructions(&mut self) {
        let step = self.step;
        let mut unmatched: Vec<(&Placed, Mark)> = Vec::new();
        for &id in step.touched {
            let Some(new) = step.after.instruction(id) else {
                if !self.old_marks(id).is_empty() {
                    self.marks.insert(Carrier::Instruction(id), Vec::new());
                }
                continue;
            };
            let marks = self.tracker.classes.on_instruction(step.after, new);
            if marks.is_empty() && self.old_marks(id).is_empty() {
                continue;
            }
            let mut tracked = Vec::new();
            for mark in marks {
                match self.inherited_annotation(new, mark) {
                    Some(annotation) => tracked.push(Tracked { mark, annotation }),
                    None => unmatched.push((new, mark)),
                }
            }
            self.marks.insert(Carrier::Instruction(id), tracked);
        }
        let (mut transfers, added) = self.place_unmatched(unmatched);
        let inlined = self.inlined_calls();
        self.hand_on_from_calls(&inlined, &added, &mut transfers);
        self.record_new_scopes(&inlined, &added);
        self.record_handed_attributes(&inlined, &added);
        self.record_lost_signatures(&inlined);
        let forms = self.new_forms(&added);

        let givers = transfers.values().flatten().map(|tie| tie.from);
        let mut sources: Vec<_> =
            step.touched.iter().copied().chain(self.lineage.ties().iter().map(|tie| tie.from)).chain(givers).collect();
        sources.retain(|&id| !self.old_marks(id).is_empty());
        sources.sort_unstable();
        sources.dedup();
        for old in sources.into_iter().filter_map(|id| step.before.instruction(id)) {
            for tracked in self.old_marks(old.id).to_vec() {
                let transferred = transfers.get(&(old.id, tracked.mark.kind)).map_or(&[][..], Vec::as_slice);
                let targets = self.targets(old, tracked, transferred);
                self.record_survival(old, tracked, &targets);
                if !self.record_conversion(old, tracked, &targets, &forms) {
                    self.record_loss(old, tracked, &targets);
                }
            }
        }
        for (new, tracked) in added {
            if self.converted.contains(&tracked.annotation) {
                continue;
            }
            let (cause, evidence) = match step.is_rule() {
                true => (ChangeCause::AddedByRule, Evidence::Observed),
                false => (ChangeCause::AddedByPass, self.evidence_of_no_ancestor(new, tracked.mark.kind)),
            };
            let event = EventBuilder::new(tracked.annotation, cause, new.function).to(new).evidence(evidence);
            let is_call = tracked.mark.content == Content::Call;
            self.record(if is_call { event.to(Subject::Block(new.block)) } else { event });
        }
    }

    pub fn old_marks(&self, id: InstId) -> &[Tracked] {
        self.tracker.marks.get(&Carrier::Instruction(id)).map_or(&[], Vec::as_slice)
    }

    pub fn new_marks(&self, id: InstId) -> &[Tracked] {
        self.marks.get(&Carrier::Instruction(id)).map_or_else(|| self.old_marks(id), Vec::as_slice)
    }

    /// The marks of this kind that went into an instruction: its own first, then its ancestors'.
    pub fn inputs(&self, new: &Placed, kind: Kind) -> Vec<(InstId, Option<Tracked>)> {
        let own = self.step.before.instruction(new.id).map(|old| old.id);
        let ancestors = own.into_iter().chain(self.lineage.to(new.id).iter().map(|tie| tie.from));
        let mark_on = |id| {
            let renumbered =
                self.step.before.instruction(id).is_some_and(|old| old.operands.len() != new.operands.len());
            self.old_marks(id).iter().copied().find(|tracked| tracked.mark.kind.fits(kind, renumbered))
        };
        ancestors.map(|id| (id, mark_on(id))).collect()
    }

    /// How many of the inputs had a mark of this kind, and whether one said what `now` does. Each input asks this, and
    /// there can be thousands.
    fn marked_inputs(&mut self, new: &Placed, kind: Kind, now: Mark) -> (usize, bool) {
        let count = |draft: &Self| {
            let marks: Vec<_> = draft.inputs(new, kind).into_iter().filter_map(|(_, tracked)| tracked).collect();
            (marks.len(), marks.iter().any(|input| input.mark.says_the_same(now, draft.step.after)))
        };
        if self.lineage.to(new.id).len() < 2 {
            return count(self);
        }
        let counted = self.merges.get(&(new.id, kind, now)).copied().unwrap_or_else(|| count(self));
        *self.merges.entry((new.id, kind, now)).or_insert(counted)
    }

    fn inherited_annotation(&self, new: &Placed, mark: Mark) -> Option<AnnotationId> {
        let inputs = self.inputs(new, mark.kind);
        let tracked = || inputs.iter().filter_map(|(id, tracked)| Some((*id, (*tracked)?)));
        let best = tracked()
            .find(|(id, tracked)| *id == new.id || tracked.mark.content == mark.content)
            .or_else(|| tracked().next());
        best.map(|(_, tracked)| tracked.annotation)
    }

    fn targets(&self, old: &Placed, tracked: Tracked, transferred: &[Tie]) -> Vec<Target<'s>> {
        let ties = self.lineage.from(old.id).iter().chain(transferred).map(|tie| (tie.to, Some(*tie)));
        let target = |(id, tie): (InstId, Option<Tie>)| {
            let placed = self.step.after.instruction(id)?;
            let renumbered = old.operands.len() != placed.operands.len();
            let fitting =
                || self.new_marks(id).iter().copied().filter(|new| new.mark.kind.fits(tracked.mark.kind, renumbered));
            Some(Target {
                placed,
                tie,
                tracked: fitting().find(|new| new.annotation == tracked.annotation).or_else(|| fitting().next()),
            })
        };
        [(old.id, None)].into_iter().chain(ties).filter_map(target).collect()
    }

    /// Records the places where the mark lives on.
    fn record_survival(&mut self, old: &'s Placed, tracked: Tracked, targets: &[Target<'s>]) {
        let (before, after) = (self.step.before, self.step.after);
        let keepers: Vec<_> = targets.iter().filter_map(|target| Some((target, target.tracked?))).collect();
        let is_cloned = keepers.iter().filter(|(_, new)| new.annotation == tracked.annotation).count() > 1;
        for &(target, new) in &keepers {
            let event = |cause| {
                let event = EventBuilder::new(tracked.annotation, cause, target.placed.function);
                event.from(old).to(target.placed).evidence(target.evidence())
            };
            let (marked, had_its_content) = self.marked_inputs(target.placed, tracked.mark.kind, new.mark);
            if marked > 1 || new.annotation != tracked.annotation {
                self.record(event(ChangeCause::CarriersMerged).became(new.annotation));
            } else if is_cloned && target.tie.is_some() {
                let stays = old.function == target.placed.function && keepers[0].0.tie.is_none();
                let cloned = event(ChangeCause::CarrierCopied).carriers(None, stays.then_some(old.id));
                // An instruction that merely got the mark is not counted as a copy.
                let copies = if target.relation() == Some(Relation::Similar) { 0 } else { keepers.len() };
                self.record(cloned.count(copies).trigger(Some(Trigger::Clone)));
            } else if target.tie.is_some() || self.step.has_moved(old.id) {
                self.record(event(match target.relation() {
                    None => ChangeCause::CarrierMoved,
                    Some(Relation::Similar) => ChangeCause::PassedOn,
                    Some(Relation::Copy | Relation::Successor) => ChangeCause::CarrierReplaced,
                }));
            }

            if new.annotation == tracked.annotation && !tracked.mark.says_the_same(new.mark, after) && !had_its_content
            {
                let (was, now) = (tracked.mark.text(before, Some(old)), new.mark.text(after, Some(target.placed)));
                let site = (new.mark.kind.class() == Class::Flag).then(|| self.drop_site(old, tracked, target, false));
                let worse = site.and_then(|site| new.mark.kind.rules().rewrite_cause(&site, new.mark.content));
                let changed = event(ChangeCause::ContentChanged).content(was, now);
                self.record(EventBuilder { cause: worse.unwrap_or(changed.cause), ..changed });
            } else if target.tie.is_none() && tracked.mark.content == Content::Call {
                self.record_hint_rewrite(old, tracked, target.placed);
            }
        }
    }
}
