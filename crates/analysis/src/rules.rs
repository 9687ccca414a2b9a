//! What-if rules: turns what a pass just did into edits of the real IR.
//!
//! For each annotation, the first rule that names its key and whose occasion has come decides. So
//! `keep` shields an annotation from the rules after it.

use std::collections::BTreeMap;

use ir::NodeOperand;
use model::ledger::{Carrier, Content};
use model::probe::Edit;
use model::rule::{Rule, glob_matches};
use model::{Action, AnnotationId, Class, Fate, GlobalId, InstId, LoopId, NodeId, Trigger};

use crate::Set;
use crate::classes::Kind;
use crate::ledger::{Outcome, PropertyChange, Tracked, Tracker, nodes_of};
use crate::lineage::{LoopLineage, LoopRelation};
use crate::program::nest::LoopRef;
use crate::step::Step;

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// The rules that asked for them.
    pub acting: String,
    /// The annotations that the edits put back, by carrier and node.
    pub restored: Vec<((InstId, NodeId), AnnotationId)>,
    pub restored_flags: Vec<(InstId, Tracked)>,
}

struct Planner<'a, 's> {
    step: &'a Step<'s>,
    loops: &'a LoopLineage,
    tracker: &'a Tracker,
    outcome: &'a Outcome,
    /// The operands that each edited loop's ID is to have.
    ids: BTreeMap<(GlobalId, LoopId), Vec<NodeId>>,
    acting: Vec<String>,
    plan: Plan,
}

pub fn plan(rules: &[Rule], step: &Step, loops: &LoopLineage, tracker: &Tracker, outcome: &Outcome) -> Plan {
    let mut planner =
        Planner { step, loops, tracker, outcome, ids: BTreeMap::new(), acting: Vec::new(), plan: Plan::default() };
    let mut decided = Set::default();
    for rule in rules {
        let applies = |annotation| {
            glob_matches(&rule.keys, &tracker.annotation(annotation).key) && !decided.contains(&annotation)
        };
        let mut met = planner.apply_to_loops(rule, &applies);
        met.extend(planner.apply_to_metadata(rule, &applies));
        met.extend(planner.apply_to_flags(rule, &applies));
        met.extend(planner.apply_to_variables(rule, &applies));
        decided.extend(met);
    }

    let Planner { ids, acting, mut plan, .. } = planner;
    for ((function, id), operands) in ids {
        let branches =
            step.after.nest(function).by_id(id).into_iter().flat_map(|each| step.after.latch_ids(each)).collect();
        plan.edits.push(Edit::SetLoopId { branches, operands });
    }
    Plan { acting: acting.join(", "), ..plan }
}

impl<'s> Planner<'_, 's> {
    /// Gives the annotations whose occasion had come.
    fn apply_to_loops(&mut self, rule: &Rule, applies: &dyn Fn(AnnotationId) -> bool) -> Vec<AnnotationId> {
        let mut met = Vec::new();
        if rule.when == Trigger::Change {
            for each in self.changed_loops() {
                for placement in self.tracker.governing(self.step.after, each) {
                    let is_old = self.tracker.annotation(placement.annotation).born < self.step.id;
                    if let Some((node, None)) = nodes_of(&placement).filter(|_| is_old && applies(placement.annotation))
                    {
                        met.push(placement.annotation);
                        self.set(rule, each, placement.annotation, node, rule.action == Action::Keep);
                    }
                }
            }
            return met;
        }
        let property_changes =
            self.outcome.property_changes.iter().filter(|change| !change.consumed && change.within.is_none());
        for change in property_changes.filter(|change| applies(change.annotation)) {
            let concerned = self.concerned(rule.when, change);
            let innermost = concerned.iter().map(|each| each.depth).max();
            let outermost = concerned.iter().map(|each| each.depth).min();
            for &each in &concerned {
                met.push(change.annotation);
                let wanted = match rule.action {
                    Action::Keep if rule.when != Trigger::Split => continue,
                    Action::Keep | Action::Union | Action::Restore => true,
                    Action::Drop => false,
                    Action::Inner => Some(each.depth) == innermost,
                    Action::Outer => Some(each.depth) == outermost,
                };
                self.set(rule, each, change.annotation, change.node, wanted);
            }
        }
        met
    }

    /// The loops that a rule acts on, if its occasion has come for this property.
    fn concerned(&self, when: Trigger, change: &PropertyChange) -> Vec<LoopRef<'s>> {
        let after = self.step.after;
        let successors = if when == Trigger::Dropped { &change.dropped_from } else { &change.successors };
        let mut loops: Vec<_> =
            successors.iter().filter_map(|successor| after.nest(successor.function).by_id(successor.id)).collect();
        let has_come = match when {
            Trigger::Split => change.successors.iter().any(|successor| successor.relation == LoopRelation::Split),
            Trigger::Clone => {
                let holders = self.outcome.holders.get(&change.annotation).map_or(&[][..], Vec::as_slice);
                let is_clone =
                    |event: &model::ledger::Event| event.annotation == change.annotation && event.fate == Fate::Cloned;
                let events = self.tracker.events(&self.outcome.events).iter().filter(|event| is_clone(event));
                let named: Vec<_> = events.flat_map(|event| &event.loops).collect();
                loops = holders
                    .iter()
                    .filter(|(_, id)| named.contains(&id) || *id == change.old)
                    .filter_map(|&(function, id)| after.nest(function).by_id(id))
                    .collect();
                named.contains(&&change.old) || (!named.is_empty() && loops.len() > 1)
            }
            Trigger::Depth => {
                let depth = self.step.before.nest(change.function).by_id(change.old).map(|old| old.depth);
                loops.retain(|each| Some(each.depth) != depth);
                true
            }
            Trigger::Fuse => {
                loops.retain(|&each| self.loops.sources(self.step, each).len() > 1);
                true
            }
            Trigger::Dropped | Trigger::Change => true,
        };
        if has_come { loops } else { Vec::new() }
    }

    /// The loops in which an instruction or a block changed, and those around them.
    fn changed_loops(&self) -> Vec<LoopRef<'s>> {
        let (before, after) = (self.step.before, self.step.after);
        let mut changed = BTreeMap::new();
        for &id in self.step.touched {
            for (view, placed) in [before, after].into_iter().filter_map(|view| Some((view, view.instruction(id)?))) {
                for each in view.loop_around(placed.block).into_iter().flat_map(LoopRef::outward) {
                    changed.insert(each.id, each.function);
                }
            }
        }
        changed.into_iter().filter_map(|(id, function)| after.nest(function).by_id(id)).collect()
    }

    fn set(&mut self, rule: &Rule, each: LoopRef, annotation: AnnotationId, node: NodeId, wanted: bool) {
        let after = self.step.after;
        let key = (each.function, each.id);
        let mut operands = self.ids.get(&key).cloned().unwrap_or_else(|| {
            let all = each.facts.id_node.map_or(&[][..], |id| after.tables().operands(id));
            let nodes = all.iter().skip(1).filter_map(|operand| match operand {
                NodeOperand::Node(node) => Some(*node),
                _ => None,
            });
            nodes.collect()
        });
        // The pass may have rewritten it, so it is found by what the ledger says that the loop has.
        let governing = self.tracker.governing(after, each);
        let present = governing.iter().find(|placement| placement.annotation == annotation).and_then(nodes_of);
        let node = present.map_or(node, |(node, _)| node);
        if operands.contains(&node) == wanted {
            return;
        }
        if wanted {
            operands.push(node);
            self.plan.restored.extend(after.latch_ids(each).map(|branch| ((branch, node), annotation)));
        } else {
            operands.retain(|&other| other != node);
        }
        self.ids.insert(key, operands);
        self.note(rule);
    }

    fn apply_to_metadata(&mut self, rule: &Rule, applies: &dyn Fn(AnnotationId) -> bool) -> Vec<AnnotationId> {
        let mut met = Vec::new();
        for loss in self.outcome.losses.iter().filter(|loss| rule.when == Trigger::Dropped && applies(loss.annotation))
        {
            met.push(loss.annotation);
            let (instruction, node) = (loss.instruction, loss.attachment.node);
            let is_set = |edit: &Edit| matches!(edit, Edit::Attach { instruction: other, kind, .. } if (*other, *kind) == (instruction, loss.attachment.kind));
            if !self.plan.edits.iter().any(is_set) {
                self.plan.edits.push(Edit::Attach { instruction, kind: loss.attachment.kind, node: Some(node) });
                self.plan.restored.push(((instruction, node), loss.annotation));
                self.note(rule);
            }
        }
        let clones = self
            .tracker
            .events(&self.outcome.events)
            .iter()
            .filter(|event| rule.when == Trigger::Clone && event.fate == Fate::Cloned);
        for event in clones.filter(|event| {
            self.tracker.annotation(event.annotation).class == Class::Metadata && applies(event.annotation)
        }) {
            met.push(event.annotation);
            let mut carriers: Vec<_> =
                event.from.iter().chain(&event.to).filter(|_| rule.action == Action::Drop).collect();
            carriers.sort_unstable();
            carriers.dedup();
            for carrier in carriers {
                let Carrier::Instruction(instruction) = *carrier else { continue };
                let tracked =
                    self.tracker.marks_on(instruction).find(|(annotation, _)| *annotation == event.annotation);
                let Some((_, Content::Node(node))) = tracked else { continue };
                let attached = self.step.after.instruction(instruction).into_iter().flat_map(|placed| &placed.metadata);
                let key = &self.tracker.annotation(event.annotation).key;
                for attached in attached
                    .filter(|attached| attached.node == node && self.step.after.tables().text(attached.kind) == key)
                {
                    self.plan.edits.push(Edit::Attach { instruction, kind: attached.kind, node: None });
                    self.note(rule);
                }
            }
        }
        met
    }

    fn apply_to_flags(&mut self, rule: &Rule, applies: &dyn Fn(AnnotationId) -> bool) -> Vec<AnnotationId> {
        let mut met = Vec::new();
        let lost =
            self.outcome.lost_flags.iter().filter(|(_, it)| rule.when == Trigger::Dropped && applies(it.annotation));
        for &(instruction, tracked) in lost {
            let Kind::Flag(kind) = tracked.mark.kind else { continue };
            let value = match tracked.mark.content {
                Content::Ordering(ordering) => ordering as u32,
                Content::Alignment(logarithm) => logarithm.into(),
                _ => 0,
            };
            met.push(tracked.annotation);
            self.plan.edits.push(Edit::SetFlag { instruction, word: kind.as_str().into(), value });
            self.plan.restored_flags.push((instruction, tracked));
            self.note(rule);
        }
        met
    }

    fn apply_to_variables(&mut self, rule: &Rule, applies: &dyn Fn(AnnotationId) -> bool) -> Vec<AnnotationId> {
        let mut met = Vec::new();
        for (annotation, description) in &self.outcome.lost_records {
            if rule.when == Trigger::Dropped && applies(*annotation) {
                met.push(*annotation);
                self.plan.edits.push(Edit::Describe(description.clone()));
                self.note(rule);
            }
        }
        met
    }

    fn note(&mut self, rule: &Rule) {
        let text = rule.to_string();
        if !self.acting.contains(&text) {
            self.acting.push(text);
        }
    }
}
