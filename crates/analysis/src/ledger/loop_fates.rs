//! The fates of loop properties. A property has the fate of the loop that it governs, however many
//! branches carry it; only one that governs no loop has the fate of its branch.

use model::catalog::Role;
use model::cause::LoopCause;
use model::ledger::Placement;
use model::remarks::Vectorization;
use model::{AnnotationId, Evidence, GlobalId, InstId, LoopId, NodeId, Trigger};

use super::concerned::Concerned;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::{PropertyChange, governing, nodes_of, properties};
use crate::Set;
use crate::lineage::{LoopRelation, LoopSuccessor};
use crate::program::nest::LoopRef;

/// A loop's successor, as it is after the step.
#[derive(Clone)]
pub struct LoopAfter<'s> {
    pub link: LoopSuccessor,
    pub new: LoopRef<'s>,
    properties: Vec<Placement>,
}

/// One property of one loop, as it was before the step.
#[derive(Clone, Copy)]
struct OldProperty<'a, 's> {
    old: LoopRef<'s>,
    annotation: AnnotationId,
    node: NodeId,
    within: Option<NodeId>,
    siblings: &'a [Placement],
}

/// That a pass acted on a request, with its own words for that if it gave any.
struct Served(Option<String>);

impl LoopAfter<'_> {
    /// The annotation's node on this loop, and its follow-up list's.
    fn holding(&self, annotation: AnnotationId) -> Option<(NodeId, Option<NodeId>)> {
        self.properties.iter().find(|new| new.annotation == annotation).and_then(nodes_of)
    }
}

impl<'s> Draft<'_, 's> {
    pub fn judge_loop_properties(&mut self, functions: &[(GlobalId, Vec<InstId>)]) {
        let step = self.step;
        let mut olds: Vec<LoopRef> = Vec::new();
        olds.extend(self.loops.old.iter().filter_map(|(function, id, _)| step.before.nest(*function).by_id(*id)));
        let all = functions.iter().flat_map(|(function, _)| step.before.nest(*function).iter());
        olds.extend(all.filter(|old| self.loops.successors(old.id).is_none()));
        let Concerned { annotations, loops: concerned } = self.concerned(&olds);

        let mut accounted: Set<(AnnotationId, LoopId)> = Set::default();
        for &old in olds.iter().filter(|old| concerned.contains(&old.id)) {
            let itself = [LoopSuccessor { function: old.function, id: old.id, relation: LoopRelation::Same }];
            let successors = self.loops.successors(old.id).unwrap_or(&itself);
            let siblings = &self.tracker.governing(step.before, old);
            if siblings.is_empty() {
                continue;
            }
            let successors: Vec<_> = successors.iter().filter_map(|&successor| self.loop_after(successor)).collect();
            for placement in siblings {
                let (annotation, Some((node, within))) = (placement.annotation, nodes_of(placement)) else { continue };
                let mut inner = if within.is_some() { self.inner_holders(old, annotation) } else { Vec::new() };
                if !inner.is_empty() {
                    inner.extend(successors.iter().filter(|each| each.holding(annotation).is_some()).cloned());
                }
                let successors = if inner.is_empty() { &successors } else { &inner };
                accounted.extend(successors.iter().map(|successor| (annotation, successor.link.id)));
                self.judge(OldProperty { old, annotation, node, within, siblings }, successors);
            }
        }
        let is_settled =
            |new: &LoopRef| !concerned.contains(&new.id) && step.before.nest(new.function).by_id(new.id).is_some();
        let news = functions.iter().flat_map(|(function, _)| step.after.nest(*function).iter());
        self.record_takeovers(news.filter(|new| !is_settled(new)), &accounted);
        for (function, formerly) in functions {
            self.judge_inert(*function, formerly, &annotations);
        }
    }

    pub fn new_properties(&self, branch: InstId) -> &[Placement] {
        self.properties.get(&branch).map_or_else(|| self.tracker.properties_on(branch), Vec::as_slice)
    }

    /// A pass that finds a follow-up list gives its loops what that says, and nothing else.
    pub fn uses_follow_up(&self, old: LoopRef, siblings: &[Placement]) -> bool {
        siblings.iter().any(|sibling| {
            self.tracker.entry(sibling.annotation).is_some_and(|entry| entry.role == Role::FollowUp)
                && self.served(old, sibling.annotation, false).is_some()
        })
    }

    fn loop_after(&self, link: LoopSuccessor) -> Option<LoopAfter<'s>> {
        let new = self.step.after.nest(link.function).by_id(link.id)?;
        Some(LoopAfter { link, new, properties: governing(self.step.after, new, |branch| self.new_properties(branch)) })
    }

    fn judge(&mut self, property: OldProperty<'_, 's>, successors: &[LoopAfter<'s>]) {
        let OldProperty { old, annotation, node, within, .. } = property;
        let holders: Vec<_> = successors.iter().filter(|each| each.holding(annotation).is_some()).collect();
        let list = self.outcome.holders.entry(annotation).or_default();
        list.extend(holders.iter().map(|holder| (holder.link.function, holder.link.id)));

        let is_on_old_loop = holders.iter().any(|holder| holder.link.relation == LoopRelation::Same);
        let served = if within.is_none() { self.served(old, annotation, !is_on_old_loop) } else { None };
        let consumed = served.is_some();
        let mut dropped_from = Vec::new();
        if consumed || self.tracker.is_served(annotation, old.id) {
            self.tracker.served.extend(successors.iter().map(|each| (annotation, each.link.id)));
        }
        if let Some(Served(remark)) = served {
            let is_followed = remark.as_ref().is_none_or(|remark| self.vectorizer_followed(property, remark));
            let cause = if is_followed { LoopCause::RequestServed } else { LoopCause::RequestOverridden };
            self.record(self.loop_event(property, cause, None).remark(remark));
            for holder in holders.iter().filter(|_| holders.len() > 1) {
                self.record_loop_survival(property, holder, &holders);
            }
        } else {
            for holder in &holders {
                self.record_loop_survival(property, holder, &holders);
            }
            // The unroller's remainder starts without properties. The vectorizer's own loop should have them all.
            let should_have_it = |each: &&LoopAfter| match each.link.relation {
                LoopRelation::Remainder => false,
                LoopRelation::VectorBody if within.is_none() => each.holding(annotation).is_none(),
                _ => holders.is_empty(),
            };
            let lacking: Vec<_> = successors.iter().filter(should_have_it).collect();
            for successor in &lacking {
                if self.record_lack(property, successor) {
                    dropped_from.push(successor.link);
                }
            }
            if holders.is_empty() && lacking.is_empty() {
                self.record(self.loop_event(property, self.loop_end_cause(old), None));
            }
        }
        self.outcome.property_changes.push(PropertyChange {
            annotation,
            node,
            within,
            function: old.function,
            old: old.id,
            successors: successors.iter().map(|each| each.link).collect(),
            dropped_from,
            consumed,
        });
    }

    fn loop_event(
        &self,
        property: OldProperty<'_, 's>,
        cause: LoopCause,
        successor: Option<&LoopAfter<'s>>,
    ) -> EventBuilder<'s> {
        let old = property.old;
        let function = successor.map_or(old.function, |each| each.link.function);
        let event = EventBuilder::new(property.annotation, cause, function);
        let event = event.from(old).carriers(self.step.before.latch_ids(old), None);
        let Some(LoopAfter { link, new, .. }) = successor else { return event };
        let evidence = if link.relation == LoopRelation::VectorBody { Evidence::Inferred } else { Evidence::Observed };
        event.to(*new).carriers(None, self.step.after.latch_ids(*new)).evidence(evidence)
    }

    /// Says whether the property was dropped from this loop, which does not have it.
    fn record_lack(&mut self, property: OldProperty<'_, 's>, successor: &LoopAfter<'s>) -> bool {
        let OldProperty { old, annotation, node, within, siblings } = property;
        let is_equal = |new: &&Placement| nodes_of(new).is_some_and(|(other, _)| other == node);
        if let Some(equal) = successor.properties.iter().find(is_equal) {
            self.record(self.loop_event(property, LoopCause::EqualProperty, Some(successor)).became(equal.annotation));
            return false;
        }
        if within.is_some() && self.uses_follow_up(old, siblings) && !self.is_on_latches(successor.new, annotation) {
            self.record(self.loop_event(property, LoopCause::FollowUpUnused, None));
            return false;
        }
        let (cause, latch) = self.loop_drop_cause(old, annotation, siblings, successor);
        let is_fusion = successor.link.relation == LoopRelation::Fusion || self.is_fusion(successor);
        let trigger = if is_fusion { Trigger::Fuse } else { Trigger::Dropped };
        let event = self.loop_event(property, cause, Some(successor)).naming(latch);
        self.record(event.trigger(within.is_none().then_some(trigger)));
        true
    }

    fn record_loop_survival(&mut self, property: OldProperty<'_, 's>, holder: &LoopAfter<'s>, holders: &[&LoopAfter]) {
        let (before, after) = (self.step.before, self.step.after);
        let (old, LoopAfter { link, new, .. }) = (property.old, holder);
        let Some((new_node, new_within)) = holder.holding(property.annotation) else { return };
        let has_new_latch = || after.latch_ids(*new).any(|branch| !before.latch_ids(old).any(|was| was == branch));
        if holders.len() > 1 && link.relation != LoopRelation::Same {
            let (cause, trigger) = match link.relation {
                LoopRelation::Split => (LoopCause::LoopSplit, Trigger::Split),
                LoopRelation::VectorBody => (LoopCause::LoopVectorized, Trigger::Clone),
                _ => (LoopCause::LoopCopied, Trigger::Clone),
            };
            let is_original =
                |other: &&&LoopAfter| other.link.relation == LoopRelation::Same && link.function == old.function;
            let originals = holders.iter().filter(is_original).flat_map(|other| after.latch_ids(other.new));
            let event = self.loop_event(property, cause, Some(holder)).carriers(None, originals);
            self.record(event.count(holders.len()).trigger(Some(trigger)));
        } else if property.within.is_some() && new_within.is_none() {
            self.record(self.loop_event(property, LoopCause::LeftFollowUp, Some(holder)));
        } else if holders.len() == 1 && has_new_latch() {
            let cause = match link.relation {
                _ if link.function != old.function => LoopCause::LoopMoved,
                LoopRelation::Same => LoopCause::NewLatch,
                _ => LoopCause::LoopReplaced,
            };
            self.record(self.loop_event(property, cause, Some(holder)).naming(after.latch_branches(*new).next()));
        }
        if new_node != property.node {
            let (was, now) = (before.node_text("", property.node, 1), after.node_text("", new_node, 1));
            self.record(self.loop_event(property, LoopCause::PropertyChanged, Some(holder)).content(was, now));
        }
    }

    /// A pass that acted on a request says so in a remark, or removes the request.
    fn served(&self, old: LoopRef, annotation: AnnotationId, is_removed: bool) -> Option<Served> {
        if !self.tracker.entry(annotation)?.is_consumed_by(self.step.pass.name) {
            return None;
        }
        if let Some(remark) =
            self.loops.transform_remarks(self.step, old).find(|remark| is_removed || remark.name != "Peeled")
        {
            return Some(Served(Some(remark.message.clone())));
        }
        // A pass that has acted writes a new ID. A loop with none at all lost it some other way.
        let has_id = |successor: &LoopSuccessor| {
            self.loop_after(*successor).is_some_and(|each| each.new.facts.id_node.is_some())
        };
        (is_removed && self.loops.successors(old.id)?.iter().any(has_id)).then_some(Served(None))
    }

    /// The vectorizer removes all its requests, also a width or a count that it did not use. Only its remark says what it did.
    fn vectorizer_followed(&self, property: OldProperty, remark: &str) -> bool {
        let (Some(asked), Some(done)) =
            (properties::number(self.step.before, property.node), Vectorization::read(remark))
        else {
            return true;
        };
        match self.tracker.annotation(property.annotation).key.as_str() {
            "llvm.loop.vectorize.width" => asked == 0 || asked == done.width,
            "llvm.loop.interleave.count" => asked == 0 || asked == done.interleave,
            "llvm.loop.vectorize.scalable.enable" => asked == 0 || done.is_scalable,
            _ => true,
        }
    }

    /// A follow-up list can be meant for an inner loop, as unroll-and-jam's is.
    fn inner_holders(&self, old: LoopRef<'s>, annotation: AnnotationId) -> Vec<LoopAfter<'s>> {
        let had_it =
            |inner| self.tracker.governing(self.step.before, inner).iter().any(|it| it.annotation == annotation);
        let inner = old.inner_loops().filter(|&inner| !had_it(inner));
        let links = inner.flat_map(|inner| self.loops.successors(inner.id).unwrap_or_default());
        links.filter_map(|&link| self.loop_after(link)).filter(|each| each.holding(annotation).is_some()).collect()
    }

    /// Records the properties that have come to govern a loop that does not descend from theirs.
    fn record_takeovers(&mut self, loops: impl Iterator<Item = LoopRef<'s>>, accounted: &Set<(AnnotationId, LoopId)>) {
        let after = self.step.after;
        if self.step.is_rule() {
            return;
        }
        for new in loops {
            for Placement { annotation, .. } in governing(after, new, |branch| self.new_properties(branch)) {
                if accounted.contains(&(annotation, new.id)) {
                    continue;
                }
                let holders = self.outcome.holders.entry(annotation).or_default();
                holders.push((new.function, new.id));
                let has_others = holders.len() > 1;
                if self.is_new_annotation(annotation) {
                    continue;
                }
                let event = |cause| {
                    EventBuilder::new(annotation, cause, new.function).to(new).carriers(None, after.latch_ids(new))
                };
                if !self.outcome.property_changes.iter().any(|change| change.annotation == annotation) {
                    self.record(event(LoopCause::ReadAgain));
                    continue;
                }
                let is_harmless = self.tracker.is_indifferent(annotation);
                self.record(event(if is_harmless {
                    LoopCause::LandedHarmlessly
                } else {
                    LoopCause::LandedOnOtherLoop
                }));
                if has_others {
                    self.record(event(LoopCause::SpreadToOtherLoop).trigger(Some(Trigger::Clone)));
                }
            }
        }
    }
}
