//! The ledger: every annotation, where it is, and what each step did to it.
//!
//! Placements are held by carrier. A step is entered in two passes: first each new placement is given
//! to the annotation that it descends from, and then each old placement is asked what became of it.
//! Until the step is committed the tracker still holds the old placements, and the [`Draft`] the new ones.

mod absence;
mod concerned;
mod conversions;
mod draft;
mod drops;
mod event_builder;
mod globals;
mod hints;
mod inert;
mod inlining;
mod instructions;
mod loop_drops;
mod loop_fates;
mod loop_ids;
pub mod properties;
mod sources;
#[cfg(test)]
mod tests;
mod variable_restore;
mod variables;

use std::collections::BTreeSet;
use std::ops::Range;

use model::catalog::{Entry, Role};
use model::ledger::{Annotation, Carrier, Content, Event, Placement};
use model::{AnnotationId, GlobalId, InstId, LoopId, NodeId, StepId, Track};

use self::draft::Draft;
use crate::classes::{Classes, Mark};
use crate::lineage::{Lineage, LoopHistory, LoopLineage, LoopSuccessor};
use crate::program::View;
use crate::program::nest::LoopRef;
use crate::step::Step;
use crate::{Map, Set};

#[derive(Default)]
pub struct Tracker {
    classes: Classes,
    annotations: Vec<Annotation>,
    /// By annotation.
    entries: Vec<Option<&'static Entry>>,
    /// By annotation, one for each placement.
    carriers: Vec<Vec<Carrier>>,
    events: Vec<Event>,
    marks: Map<Carrier, Vec<Tracked>>,
    properties: Map<InstId, Vec<Placement>>,
    /// The placements of variables. They and `variables` are kept only if that class is tracked.
    records: Map<InstId, Vec<Placement>>,
    variables: Option<variables::Variables>,
    /// Each function's instructions that have a loop ID.
    tagged: Map<GlobalId, BTreeSet<InstId>>,
    /// A request that was acted on may stay on the loop, and on its copies.
    served: Set<(AnnotationId, LoopId)>,
    /// What a rule is about to put back, by carrier and node.
    expected: Map<(InstId, NodeId), AnnotationId>,
    expected_flags: Map<(InstId, Mark), AnnotationId>,
}

/// A mark, and the annotation that it is a placement of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracked {
    pub mark: Mark,
    pub annotation: AnnotationId,
}

/// What one step did, for the findings and the rules.
#[derive(Default)]
pub struct Outcome {
    pub placements: Map<GlobalId, Vec<(Carrier, Vec<Placement>)>>,
    pub events: Range<usize>,
    pub born: Range<usize>,
    pub property_changes: Vec<PropertyChange>,
    /// The loops that each of those annotations governs now, in the functions that the step touched.
    pub holders: Map<AnnotationId, Vec<(GlobalId, LoopId)>>,
    /// Loop properties that are newly left only on branches where LLVM will not read them.
    pub stranded: Vec<(AnnotationId, InstId)>,
    pub losses: Vec<Loss>,
    /// Likewise for flags, each with the instruction that lacks it.
    pub lost_flags: Vec<(InstId, Tracked)>,
    pub lost_records: Vec<(AnnotationId, model::probe::Description)>,
}

/// One property of one old loop, through one step.
pub struct PropertyChange {
    pub annotation: AnnotationId,
    pub node: NodeId,
    pub within: Option<NodeId>,
    pub function: GlobalId,
    pub old: LoopId,
    pub successors: Vec<LoopSuccessor>,
    /// Those of them that it was dropped from.
    pub dropped_from: Vec<LoopSuccessor>,
    pub consumed: bool,
}

/// An attachment that was dropped, and that would be valid on the instruction that lacks it.
pub struct Loss {
    pub annotation: AnnotationId,
    pub attachment: ir::Attachment,
    pub instruction: InstId,
}

impl Tracker {
    pub fn new(track: &[Track]) -> Self {
        let variables = track.contains(&Track::Variables).then(Default::default);
        Tracker { classes: Classes::new(track), variables, ..Tracker::default() }
    }

    pub fn enter(&mut self, step: &Step, lineage: &Lineage, loops: &LoopLineage, history: &LoopHistory) -> Outcome {
        let mut draft = Draft::new(self, step, lineage, loops, history);
        draft.follow_globals();
        draft.follow_instructions();
        draft.record_unconverted();
        draft.follow_variables();
        let functions = draft.place_loop_properties();
        draft.judge_loop_properties(&functions);
        draft.commit()
    }

    pub fn is_annotated(&self, id: InstId) -> bool {
        self.marks.contains_key(&Carrier::Instruction(id)) || self.properties.contains_key(&id)
    }

    pub fn annotation_count(&self) -> usize {
        self.annotations.len()
    }

    pub fn annotation(&self, id: AnnotationId) -> &Annotation {
        &self.annotations[id.index()]
    }

    pub fn entry(&self, id: AnnotationId) -> Option<&'static Entry> {
        self.entries[id.index()]
    }

    pub fn carriers(&self, id: AnnotationId) -> &[Carrier] {
        &self.carriers[id.index()]
    }

    pub fn events(&self, range: &Range<usize>) -> &[Event] {
        &self.events[range.clone()]
    }

    pub fn events_mut(&mut self, range: &Range<usize>) -> &mut [Event] {
        &mut self.events[range.clone()]
    }

    pub fn is_served(&self, request: AnnotationId, on: LoopId) -> bool {
        self.served.contains(&(request, on))
    }

    /// Whether copies of it, or a change of its depth, cannot matter.
    pub fn is_indifferent(&self, id: AnnotationId) -> bool {
        self.annotation(id).born > StepId(0)
            || self.entry(id).is_some_and(|entry| matches!(entry.role, Role::Invariant | Role::Mark))
    }

    /// The placements on an instruction, loop properties aside.
    pub fn marks_on(&self, id: InstId) -> impl Iterator<Item = (AnnotationId, model::ledger::Content)> {
        self.marks
            .get(&Carrier::Instruction(id))
            .into_iter()
            .flatten()
            .map(|tracked| (tracked.annotation, tracked.mark.content))
    }

    pub fn properties_on(&self, branch: InstId) -> &[Placement] {
        self.properties.get(&branch).map_or(&[], Vec::as_slice)
    }

    /// The properties that LLVM reads for a loop of the committed state, with those in its follow-up lists.
    pub fn governing(&self, view: View, each: LoopRef) -> Vec<Placement> {
        governing(view, each, |branch| self.properties_on(branch))
    }

    pub fn expect(&mut self, restored: Vec<((InstId, NodeId), AnnotationId)>) {
        self.expected = restored.into_iter().collect();
    }

    pub fn expect_flags(&mut self, restored: Vec<(InstId, Tracked)>) {
        self.expected_flags = restored.into_iter().map(|(id, it)| ((id, it.mark), it.annotation)).collect();
    }

    pub fn into_entries(self) -> (Vec<Annotation>, Vec<Event>) {
        (self.annotations, self.events)
    }
}

/// A property placement's node, and its follow-up list's.
pub fn nodes_of(placement: &Placement) -> Option<(NodeId, Option<NodeId>)> {
    match placement.content {
        Content::Property { node, within } => Some((node, within)),
        _ => None,
    }
}

fn governing<'p>(view: View, each: LoopRef, on: impl Fn(InstId) -> &'p [Placement]) -> Vec<Placement> {
    model::governing(each.facts, |latch| Some(on(view.terminator(latch)?.id)))
}
