//! Gives each property on each branch to its annotation.
//!
//! A loop ID is not an identity: loops share IDs, and passes rebuild them. So a property descends from
//! the nearest old placement of the same node, or else of the same key, and "nearest" goes by the
//! lineage of the branch and of its loops.

use std::collections::BTreeSet;

use model::cause::{ChangeCause, LoopCause};
use model::ledger::{Carrier, Content, Placement};
use model::{AnnotationId, Class, GlobalId, InstId, LoopId, NodeId};

use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::nodes_of;
use super::properties::{self, Property};
use crate::Map;
use crate::program::nest::LoopRef;
use crate::program::{Placed, View};

/// The annotations opened in this step, so that the latches of one loop share them.
type Opened = Map<(Option<LoopId>, NodeId, NodeId, Option<NodeId>), AnnotationId>;

pub fn loop_id(view: View, branch: &Placed) -> Option<NodeId> {
    view.attachment(branch, "llvm.loop")
}

/// Whether LLVM takes the branch's loop ID for that of a loop. A loop has one only if all its latches carry it.
fn is_read(view: View, branch: &Placed) -> bool {
    let mut latched = view.nest(branch.function).latched_by(branch.block);
    view.shape(branch).terminator && latched.any(|each| each.facts.id_node.is_some())
}

impl<'s> Draft<'_, 's> {
    /// Gives the functions whose loops or loop IDs changed, each with its branches that had an ID before.
    pub fn place_loop_properties(&mut self) -> Vec<(GlobalId, Vec<InstId>)> {
        let step = self.step;
        let mut changes: Map<GlobalId, Vec<(InstId, bool)>> =
            self.loops.ids.keys().map(|&id| (id, Vec::new())).collect();
        for &id in step.touched {
            for (view, is_tagged) in [(step.before, false), (step.after, true)] {
                if let Some(branch) = view.instruction(id).filter(|branch| loop_id(view, branch).is_some()) {
                    changes.entry(branch.function).or_default().push((id, is_tagged));
                }
            }
        }

        let mut functions = Vec::new();
        for function in step.deltas.iter().map(|delta| delta.id) {
            let Some(changes) = changes.remove(&function) else { continue };
            let mut tagged = self.tracker.tagged.remove(&function).unwrap_or_default();
            let formerly: Vec<_> = tagged.iter().copied().collect();
            let latches =
                |view: View<'s>| step.changed_loops(view, function).flat_map(move |each| view.latch_ids(each));
            let touched = changes.iter().map(|&(id, _)| id);
            let in_doubt: BTreeSet<_> = touched.chain(latches(step.before)).chain(latches(step.after)).collect();
            for (id, is_tagged) in changes {
                if is_tagged {
                    tagged.insert(id);
                } else {
                    tagged.remove(&id);
                    self.properties.entry(id).or_default();
                }
            }
            let mut opened = Opened::default();
            for branch in in_doubt.intersection(&tagged).filter_map(|&id| step.after.instruction(id)) {
                if !step.before.is_touched(branch.id) && is_read(step.before, branch) == is_read(step.after, branch) {
                    continue;
                }
                let placements = self.place_on(branch, &formerly, &mut opened);
                self.properties.insert(branch.id, placements);
            }
            if !tagged.is_empty() {
                self.tracker.tagged.insert(function, tagged);
            }
            functions.push((function, formerly));
        }
        functions
    }

    fn place_on(&mut self, branch: &'s Placed, formerly: &[InstId], opened: &mut Opened) -> Vec<Placement> {
        let view = self.step.after;
        let Some(id) = loop_id(view, branch) else { return Vec::new() };
        let is_end = view.shape(branch).terminator;
        let latched: Vec<_> = view.nest(branch.function).latched_by(branch.block).filter(|_| is_end).collect();
        let is_read = is_read(view, branch);
        let home = latched.first().copied().or_else(|| view.loop_around(branch.block));
        let ancestors =
            self.ancestors(branch, id, if latched.is_empty() { home.as_slice() } else { &latched }, formerly);

        let mut placements: Vec<Placement> = Vec::new();
        for property in properties::read(view, id) {
            let key = (home.map(|each| each.id), id, property.node, property.within);
            let known = self.relation(property, &ancestors, &placements).or_else(|| opened.get(&key).copied());
            let annotation = known.unwrap_or_else(|| self.open_property(branch, id, property, home));
            opened.entry(key).or_insert(annotation);
            let content = Content::Property { node: property.node, within: property.within };
            placements.push(Placement { annotation, content, inert: !is_read || property.buried });
        }
        placements
    }

    /// The old placements that a branch's properties can descend from, nearest first.
    fn ancestors(&self, branch: &Placed, id: NodeId, loops: &[LoopRef], formerly: &[InstId]) -> Vec<Placement> {
        let before = self.step.before;
        let has_this_id = |old: &InstId| before.instruction(*old).and_then(|old| loop_id(before, old)) == Some(id);
        if has_this_id(&branch.id) {
            return self.tracker.properties_on(branch.id).to_vec();
        }
        let mut near = vec![branch.id];
        near.extend(self.lineage.to(branch.id).iter().map(|tie| tie.from));
        for old in loops.iter().flat_map(|&each| self.loops.sources(self.step, each)) {
            near.extend(before.latch_ids(old));
        }
        // The very node, on any old branch, is better evidence than a like property nearby.
        let mut far: Vec<_> = formerly.iter().copied().filter(has_this_id).collect();
        far.sort_by_key(|&old| !self.step.is_gone(old));
        let same_node = near.iter().copied().filter(has_this_id).chain(far);
        let own = same_node.chain(near.iter().copied()).flat_map(|old| self.tracker.properties_on(old));
        // An outer loop's follow-up list can be meant for this one.
        let olds = loops.iter().flat_map(|&each| self.loops.sources(self.step, each));
        let outer = olds.filter_map(LoopRef::parent).flat_map(|outer| before.latch_ids(outer));
        let is_follow_up = |each: &&Placement| nodes_of(each).is_some_and(|(_, within)| within.is_some());
        own.chain(outer.flat_map(|old| self.tracker.properties_on(old)).filter(is_follow_up)).copied().collect()
    }

    fn relation(&self, property: Property, ancestors: &[Placement], taken: &[Placement]) -> Option<AnnotationId> {
        let view = self.step.after;
        let key = view.first_string(property.node);
        let tests: [&dyn Fn(NodeId, Option<NodeId>) -> bool; 4] = [
            &|node, within| node == property.node && within == property.within,
            &|node, within| node == property.node && within.is_some(),
            &|node, _| node == property.node,
            &|node, within| view.first_string(node) == key && within.is_some() == property.within.is_some(),
        ];
        let is_free = |old: &&Placement| !taken.iter().any(|new| new.annotation == old.annotation);
        let found = tests.iter().find_map(|test| {
            ancestors.iter().filter(is_free).find(|old| nodes_of(old).is_some_and(|(node, within)| test(node, within)))
        });
        found.map(|old| old.annotation)
    }

    /// An estimated trip count restates the weights of the latch of the loop that it came from.
    fn weights_behind(&self, property: AnnotationId, new: LoopRef) -> Option<(&'s Placed, AnnotationId)> {
        let key = |id| self.tracker.annotation(id).key.as_str();
        if key(property) != "llvm.loop.estimated_trip_count" || self.step.is_rule() {
            return None;
        }
        let mut latches =
            self.loops.sources(self.step, new).into_iter().flat_map(|old| self.step.before.latch_branches(old));
        latches.find_map(|latch| {
            Some((latch, self.old_marks(latch.id).iter().find(|own| key(own.annotation) == "prof")?.annotation))
        })
    }

    fn open_property(
        &mut self,
        branch: &'s Placed,
        id: NodeId,
        property: Property,
        home: Option<LoopRef<'s>>,
    ) -> AnnotationId {
        let view = self.step.after;
        let (annotation, cause) = match self.tracker.expected.get(&(branch.id, property.node)) {
            Some(&annotation) => (annotation, LoopCause::AddedByRule),
            None => {
                let key = view.first_string(property.node).unwrap_or_default().to_owned();
                let parameters = view.node_text(&key, property.node, 1);
                let annotation = self.open(key, Class::LoopProperty, parameters, Carrier::Instruction(branch.id));
                let loop_line = home.and_then(|each| self.history.entry(each.id)?.line);
                let entry = &mut self.tracker.annotations[annotation.index()];
                entry.line = self.step.lines.of_loop_id(view, id).or(entry.line).or(loop_line);
                entry.location = self.step.lines.locate_loop_id(view, id).or(entry.location);
                (entry.in_loop, entry.depth) = (home.map(|each| each.id), home.map_or(0, |each| each.depth));
                entry.within = property.within.and_then(|list| view.first_string(list).map(str::to_owned));
                (annotation, LoopCause::AddedByPass)
            }
        };
        if let Some((latch, weights)) = home.and_then(|each| self.weights_behind(annotation, each)) {
            let event = EventBuilder::new(weights, ChangeCause::BecameMetadata, branch.function).from(latch).to(branch);
            self.record_conversion_to(event, annotation);
            return annotation;
        }
        let event = EventBuilder::new(annotation, cause, branch.function).to(branch);
        self.record(match home {
            Some(each) => event.to(each),
            None => event,
        });
        annotation
    }
}
