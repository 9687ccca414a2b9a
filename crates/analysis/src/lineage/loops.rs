//! The family tree of loops. A loop keeps its id while it lives; a copy or a new half gets an id of its
//! own, with the loop that it came from as its parent.

use ir::{Remark, RemarkKind};
use model::ledger::{LoopEntry, LoopEvent};
use model::passes::Transform;
use model::{BlockId, Evidence, GlobalId, LoopChange, LoopId};

use super::Lineage;
use super::loop_matching::{ancestors, blocks_made_for, fused_into};
use crate::program::View;
use crate::program::nest::LoopRef;
use crate::step::Step;
use crate::{Map, Set};

#[derive(Default)]
pub struct LoopHistory {
    entries: Vec<LoopEntry>,
    events: Vec<LoopEvent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopRelation {
    Same,
    Copy,
    /// The new half of a loop that became a nest.
    Split,
    /// Another loop, which took this one in.
    Fusion,
    VectorBody,
    /// The unroller's loop for the trips that are left over.
    Remainder,
}

/// A loop after the step that stands for one before it.
#[derive(Clone, Copy, Debug)]
pub struct LoopSuccessor {
    pub function: GlobalId,
    pub id: LoopId,
    pub relation: LoopRelation,
}

/// What one step did to loops.
#[derive(Default)]
pub struct LoopLineage {
    /// The identities of the loops of each function whose list of loops changed.
    pub ids: Map<GlobalId, Vec<LoopId>>,
    /// The old loops that changed, and any others that were copied, each with its successors.
    pub old: Vec<(GlobalId, LoopId, Vec<LoopSuccessor>)>,
    /// The vectorized loops, each with the blocks that were made for it.
    pub vectorized: Vec<((GlobalId, LoopId), Set<BlockId>)>,
    positions: Map<LoopId, usize>,
    /// For each new loop, the old ones that it stands for.
    sources: Map<LoopId, Vec<(GlobalId, LoopId)>>,
}

impl LoopHistory {
    pub fn follow(&mut self, step: &Step, lineage: &Lineage) -> LoopLineage {
        let mut loops = LoopLineage::default();
        for remark in
            step.remarks.iter().filter(|remark| remark.emitter == "loop-vectorize" && remark.kind == RemarkKind::Passed)
        {
            if let Some(scalar) = remark.block.and_then(|header| step.before.loop_around(header)) {
                loops.vectorized.push(((scalar.function, scalar.id), blocks_made_for(step, scalar)));
            }
        }
        let changed =
            || step.deltas.iter().filter(|delta| delta.deleted || delta.loops.is_some()).map(|delta| delta.id);
        for function in changed() {
            for old in step.changed_loops(step.before, function) {
                loops.successors_mut(old);
            }
        }
        self.note_remarked(step, &mut loops);
        for function in changed() {
            self.match_function(step, lineage, function, &mut loops);
        }
        for function in changed() {
            self.end_the_unmatched(step, function, &mut loops);
        }
        loops
    }

    pub fn entry(&self, id: LoopId) -> Option<&LoopEntry> {
        self.entries.get(id.index())
    }

    /// The loop and its ancestors, youngest first.
    pub fn ancestry(&self, id: LoopId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(Some(id), |&id| self.entry(id)?.parent)
    }

    pub fn into_entries(self) -> (Vec<LoopEntry>, Vec<LoopEvent>) {
        (self.entries, self.events)
    }

    fn match_function(&mut self, step: &Step, lineage: &Lineage, function: GlobalId, loops: &mut LoopLineage) {
        let nest = step.after.nest(function);
        let mut ancestors = ancestors(step, lineage, function);
        // The loops that the step left alone have the headers that they had.
        let mut ids: Vec<_> = ancestors.iter().map(|old| old.map_or(LoopId(u32::MAX), |(old, _)| old.id)).collect();
        for new in step.changed_loops(step.after, function) {
            let ancestor = &mut ancestors[new.index];
            let made_for = loops.vectorized.iter().find(|(_, blocks)| blocks.contains(&new.facts.header));
            if let Some(((_, scalar), _)) =
                made_for.filter(|_| ancestor.is_none_or(|(_, relation)| relation == LoopRelation::Copy))
            {
                *ancestor = step.before.nest(function).by_id(*scalar).map(|old| (old, LoopRelation::VectorBody));
            }
            if let Some((old, relation @ LoopRelation::Copy)) = ancestor
                && is_remainder(step, *old, new)
            {
                *relation = LoopRelation::Remainder;
            }
            let id = match *ancestor {
                Some((old, LoopRelation::Same)) => old.id,
                other => self.add_entry(step, new, other.map(|(old, _)| old.id)),
            };
            if let Some((old, relation)) = *ancestor {
                loops.add_successor(step, old, LoopSuccessor { function, id, relation });
            }
            ids[new.index] = id;
        }

        for new in step.changed_loops(step.after, function).filter(|_| !step.is_input()) {
            let subject = ids[new.index];
            let Some((old, relation)) = ancestors[new.index] else {
                self.add_event(step, function, subject, LoopChange::Created, None);
                continue;
            };
            let is_outer = || {
                ids.iter()
                    .position(|&id| id == old.id)
                    .and_then(|at| nest.get(at))
                    .is_some_and(|twin| new.encloses(twin))
            };
            let change = match relation {
                LoopRelation::Same | LoopRelation::Fusion => {
                    self.note_kept(step, old, new, &ids, loops);
                    continue;
                }
                LoopRelation::Split => {
                    let (outer, inner) = (LoopChange::SplitOuter, LoopChange::SplitInner);
                    let (own, twins) = if is_outer() { (outer, inner) } else { (inner, outer) };
                    self.add_event(step, function, old.id, twins, Some(subject));
                    own
                }
                LoopRelation::VectorBody => LoopChange::VectorBody,
                LoopRelation::Remainder => LoopChange::Remainder,
                LoopRelation::Copy if step.pass.does(Transform::DistributeLoops) => LoopChange::Distributed,
                LoopRelation::Copy if step.pass.does(Transform::Inline) => LoopChange::Inlined,
                LoopRelation::Copy => LoopChange::Cloned,
            };
            self.add_event(step, function, subject, change, Some(old.id));
        }
        loops.ids.insert(function, ids);
    }

    /// A loop of one block that is unrolled with no remainder has all the facts that it had. Only a remark tells.
    fn note_remarked(&mut self, step: &Step, loops: &mut LoopLineage) {
        let transforms = step.remarks.iter().filter(|remark| remark.kind == RemarkKind::Passed);
        for remark in transforms.filter(|remark| step.pass.reports_loops_as(&remark.emitter)) {
            let Some((function, header)) = remark.function.zip(remark.block) else { continue };
            let pair = step.before.nest(function).headed_by(header).zip(step.after.nest(function).headed_by(header));
            if let Some((old, new)) = pair.filter(|(old, _)| loops.successors(old.id).is_none()) {
                loops.successors_mut(old).push(LoopSuccessor { function, id: old.id, relation: LoopRelation::Same });
                self.note_kept(step, old, new, &[], loops);
            }
        }
    }

    fn note_kept(&mut self, step: &Step, old: LoopRef, new: LoopRef, ids: &[LoopId], loops: &LoopLineage) {
        let remarked = |names| remark_on(step, old, names).is_some();
        let nest = step.after.nest(new.function);
        let was_inside = |outer: &LoopRef| old.parent().is_some_and(|parent| parent.id == ids[outer.index]);
        let swapped = (new.depth < old.depth)
            .then(|| nest.iter().filter(was_inside).find(|&inner| new.encloses(inner)))
            .flatten();
        if let Some(inner) = swapped.map(|inner| ids[inner.index]) {
            self.add_event(step, new.function, old.id, LoopChange::Interchanged, Some(inner));
            self.add_event(step, new.function, inner, LoopChange::Interchanged, Some(old.id));
        }
        let change = if loops.vectorized.iter().any(|((_, scalar), _)| *scalar == old.id) {
            LoopChange::Remainder
        } else if remarked(&["Peeled"]) {
            LoopChange::Peeled
        } else if remarked(&["PartialUnrolled"]) {
            LoopChange::Unrolled
        } else if remarked(&["Distribute"]) {
            LoopChange::Distributed
        } else if step.pass.does(Transform::RotateLoops)
            && old.facts.exiting.contains(&old.facts.header)
            && old.facts.header != new.facts.header
        {
            LoopChange::Rotated
        } else {
            return;
        };
        self.add_event(step, new.function, old.id, change, None);
    }

    fn end_the_unmatched(&mut self, step: &Step, function: GlobalId, loops: &mut LoopLineage) {
        let ids = loops.ids.get(&function).cloned().unwrap_or_default();
        let changed = step.changed_loops(step.after, function);
        let kept: Set<LoopId> = changed.filter_map(|new| ids.get(new.index).copied()).collect();
        for old in step.changed_loops(step.before, function).filter(|old| !kept.contains(&old.id)) {
            if let Some(entry) = self.entries.get_mut(old.id.index()) {
                entry.ended = Some(step.id);
            }
            let unrolled = remark_on(step, old, &["FullyUnrolled"]).is_some();
            let fused_into = if unrolled { None } else { fused_into(step, old, &ids).map(|new| ids[new.index]) };
            if let Some(id) = fused_into {
                loops.add_successor(step, old, LoopSuccessor { function, id, relation: LoopRelation::Fusion });
            }
            let change = match fused_into {
                Some(_) => LoopChange::Fused,
                None if unrolled => LoopChange::UnrolledAway,
                None => LoopChange::Deleted,
            };
            self.add_event(step, function, old.id, change, fused_into);
        }
    }

    fn add_entry(&mut self, step: &Step, new: LoopRef, parent: Option<LoopId>) -> LoopId {
        let inherited = parent.and_then(|parent| self.entry(parent)?.line);
        let line = inherited.or_else(|| step.lines.of_loop(step.after, new));
        let inherited = parent.and_then(|parent| self.entry(parent)?.location);
        let location = inherited.or_else(|| step.lines.locate_loop(step.after, new));
        let name = match step.after.block(new.facts.header) {
            Some(header) if !header.name.is_empty() => format!("%{}", header.name),
            _ => format!("loop {}", self.entries.len()),
        };
        self.entries.push(LoopEntry {
            function: new.function,
            name,
            line,
            location,
            parent,
            born: step.id,
            ended: None,
        });
        LoopId::after(self.entries.len() - 1)
    }

    fn add_event(
        &mut self,
        step: &Step,
        function: GlobalId,
        subject: LoopId,
        change: LoopChange,
        other: Option<LoopId>,
    ) {
        let evidence = if change == LoopChange::VectorBody { Evidence::Inferred } else { Evidence::Observed };
        self.events.push(LoopEvent { step: step.id, function, subject, change, other, evidence });
    }
}

impl LoopLineage {
    /// Empty for a loop that is gone. `None` for one that the step left alone.
    pub fn successors(&self, old: LoopId) -> Option<&[LoopSuccessor]> {
        Some(&self.old[*self.positions.get(&old)?].2)
    }

    /// The old loops that a loop stands for: itself first, if it was there.
    pub fn sources<'a>(&self, step: &Step<'a>, new: LoopRef) -> Vec<LoopRef<'a>> {
        let itself = [(new.function, new.id)];
        let sources = self.sources.get(&new.id).map_or(&itself[..], Vec::as_slice);
        sources.iter().filter_map(|&(function, id)| step.before.nest(function).by_id(id)).collect()
    }

    /// The remarks by which the pass says that it transformed this old loop, or a half that it split off it.
    pub fn transform_remarks<'a>(&self, step: &Step<'a>, old: LoopRef) -> impl Iterator<Item = &'a Remark> {
        let is_about = move |block| match step.before.loop_around(block) {
            Some(subject) => subject.id == old.id,
            None => step
                .after
                .loop_around(block)
                .is_some_and(|new| self.sources(step, new).iter().any(|each| each.id == old.id)),
        };
        let is_transform =
            |remark: &&Remark| remark.kind == RemarkKind::Passed && step.pass.reports_loops_as(&remark.emitter);
        step.remarks.iter().filter(is_transform).filter(move |remark| remark.block.is_some_and(is_about))
    }

    fn add_successor(&mut self, step: &Step, old: LoopRef, successor: LoopSuccessor) {
        let is_untouched = !self.positions.contains_key(&old.id);
        let successors = self.successors_mut(old);
        if is_untouched && step.after.nest(old.function).by_id(old.id).is_some() {
            successors.push(LoopSuccessor { function: old.function, id: old.id, relation: LoopRelation::Same });
        }
        successors.push(successor);
        self.sources.entry(successor.id).or_default().push((old.function, old.id));
    }

    fn successors_mut(&mut self, old: LoopRef) -> &mut Vec<LoopSuccessor> {
        let position = *self.positions.entry(old.id).or_insert_with(|| {
            self.old.push((old.function, old.id, Vec::new()));
            self.old.len() - 1
        });
        &mut self.old[position].2
    }
}

/// Where the loop around it is unrolled in the same step, the unrolled loop is copied too. A remainder has one body.
fn is_remainder(step: &Step, old: LoopRef, copy: LoopRef) -> bool {
    let size = |view: View, each: LoopRef| each.facts.blocks.iter().flat_map(|&block| view.contents(block)).count();
    let is_unrolled = |each| remark_on(step, each, &["PartialUnrolled", "FullyUnrolled", "Peeled"]).is_some();
    let unrolled = step.after.nest(old.function).headed_by(old.facts.header);
    let is_like_unrolled = || unrolled.is_none_or(|it| size(step.after, it) == size(step.after, copy));
    remark_on(step, old, &["PartialUnrolled"]).is_some()
        && !(old.outward().skip(1).any(is_unrolled) && is_like_unrolled())
}

/// A remark by which the pass says that it transformed this loop.
fn remark_on<'a>(step: &Step<'a>, old: LoopRef, names: &[&str]) -> Option<&'a Remark> {
    step.remarks.iter().find(|remark| {
        remark.kind == RemarkKind::Passed
            && remark.block == Some(old.facts.header)
            && names.contains(&remark.name.as_str())
    })
}
