//! Says which old loop each of a function's loops is, or came from.
//!
//! Names and loop IDs play no part. A loop is known by its header, else by the old instructions in it,
//! else by the origins of the copies in it.

use model::passes::Transform;
use model::{BlockId, GlobalId, LoopId};

use super::{Lineage, LoopRelation};
use crate::program::nest::LoopRef;
use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

/// For each of the function's loops after the step, its ancestor before it.
pub fn ancestors<'a>(
    step: &Step<'a>,
    lineage: &Lineage,
    function: GlobalId,
) -> Vec<Option<(LoopRef<'a>, LoopRelation)>> {
    let (old_nest, new_nest) = (step.before.nest(function), step.after.nest(function));
    let same_header = |new: LoopRef| old_nest.headed_by(new.facts.header).map(|old| (old, LoopRelation::Same));
    let mut found: Vec<_> = new_nest.iter().map(same_header).collect();
    let mut kept: Map<LoopId, usize> =
        found.iter().enumerate().filter_map(|(at, old)| Some(((*old)?.0.id, at))).collect();

    for new in new_nest.iter() {
        if found[new.index].is_some() {
            continue;
        }
        let survivors = tally(step, new, |placed| step.before.instruction(placed.id));
        let unclaimed = survivors.iter().find(|old| old.function == function && !kept.contains_key(&old.id));
        found[new.index] = if let Some(&old) = unclaimed.filter(|old| is_same_loop(step, **old, new, &survivors)) {
            kept.insert(old.id, new.index);
            Some((old, LoopRelation::Same))
        } else if let Some(&old) = survivors.first() {
            let twin = kept.get(&old.id).and_then(|&index| new_nest.get(index));
            let is_nest = twin.is_some_and(|twin| twin.encloses(new) || new.encloses(twin));
            Some((old, if is_nest { LoopRelation::Split } else { LoopRelation::Copy }))
        } else {
            let origins = tally(step, new, |placed| step.before.instruction(lineage.origin(placed.id)?));
            origins.first().map(|&old| (old, LoopRelation::Copy))
        };
        // A loop of nothing but branches, all of which were rebuilt, is known by its old header among its blocks.
        let mut held = new.facts.blocks.iter().filter_map(|&block| old_nest.headed_by(block));
        if found[new.index].is_none()
            && let Some(old) = held.find(|old| !kept.contains_key(&old.id))
        {
            kept.insert(old.id, new.index);
            found[new.index] = Some((old, LoopRelation::Same));
        }
    }

    // Where both halves of a split have new headers or new latches only, the old header's edges tell.
    for new in new_nest.iter() {
        if found[new.index].is_none() {
            let inner = new_nest.iter().filter(|inner| inner.parent().is_some_and(|parent| parent.index == new.index));
            let mut olds =
                inner.filter_map(|inner| found[inner.index].filter(|(_, relation)| *relation == LoopRelation::Same));
            let split = olds.find(|(old, _)| old.facts.latches.iter().any(|&latch| new.contains(latch)));
            found[new.index] = split.map(|(old, _)| (old, LoopRelation::Split));
        }
    }
    found
}

/// The loop that has taken in a loop that is gone: its neighbour, or the other half of a nest.
pub fn fused_into<'a>(step: &Step<'a>, old: LoopRef<'a>, ids: &[LoopId]) -> Option<LoopRef<'a>> {
    let (old_nest, new_nest) = (step.before.nest(old.function), step.after.nest(old.function));
    let was = |new: LoopRef| old_nest.by_id(*ids.get(new.index)?);
    let was_around = |new: LoopRef| was(new).is_some_and(|outer| outer.encloses(old));

    for latch in step.before.latch_branches(old) {
        let Some(now) = step.after.instruction(latch.id) else { continue };
        let is_new_duty = |new: &LoopRef| was(*new).is_some_and(|was| !was.facts.latches.contains(&latch.block));
        let targets_header = now.operands.len() == latch.operands.len();
        if let Some(new) = new_nest.latched_by(now.block).find(is_new_duty).filter(|_| targets_header) {
            // Unrolling an inner loop away can leave its last branch leading to the outer header.
            if !was_around(new) || !(step.pass.does(Transform::UnrollFully) || step.pass.does(Transform::UnrollAndJam))
            {
                return Some(new);
            }
        }
    }
    let own = old.facts.blocks.iter().flat_map(|&block| step.before.contents(block));
    let mut homes = own.filter_map(|placed| new_nest.around(step.after.instruction(placed.id)?.block));
    if let Some(new) =
        homes.find(|&new| was(new).is_some() && (!was_around(new) || step.pass.does(Transform::FlattenLoops)))
    {
        return Some(new);
    }
    // An outer loop of nothing but empty blocks leaves no instruction, only more ways back to the inner header.
    new_nest.iter().find(|&new| {
        was(new).is_some_and(|inner| {
            inner.parent().is_some_and(|parent| parent.id == old.id)
                && new.facts.latches.len() > inner.facts.latches.len()
        })
    })
}

/// The new blocks between a loop's preheader and the old code, which is where its vector loops are.
pub fn blocks_made_for(step: &Step, scalar: LoopRef) -> Set<BlockId> {
    let is_entry = |block: &&ir::Block| block.successors.contains(&scalar.facts.header) && !scalar.contains(block.id);
    let mut next: Vec<_> = step.before.blocks(scalar.function).filter(is_entry).map(|block| block.id).collect();
    let mut made = Set::default();
    while let Some(block) = next.pop() {
        for &successor in step.after.block(block).iter().flat_map(|block| &block.successors) {
            if step.before.block(successor).is_none() && made.insert(successor) {
                next.push(successor);
            }
        }
    }
    made
}

/// An inner loop that was unrolled away also leaves instructions behind, in a loop that is not it.
fn is_same_loop(step: &Step, old: LoopRef, new: LoopRef, survivors: &[LoopRef]) -> bool {
    let holds_header = step
        .before
        .contents(old.facts.header)
        .any(|placed| step.after.instruction(placed.id).is_some_and(|now| new.contains(now.block)));
    holds_header || survivors.first().is_some_and(|first| first.id == old.id) || new.contains(old.facts.header)
}

/// The old loops that a new loop's own instructions lead back to, the likeliest first: one whose latch
/// is this loop's latch, and then by the number of instructions.
fn tally<'a>(step: &Step<'a>, new: LoopRef<'a>, source: impl Fn(&Placed) -> Option<&'a Placed>) -> Vec<LoopRef<'a>> {
    let mut votes: Vec<(LoopRef, bool, usize)> = Vec::new();
    for &block in &new.facts.blocks {
        for placed in step.after.contents(block) {
            let Some(old) = source(placed) else { continue };
            let is_latch = step.after.shape(placed).terminator && new.facts.latches.contains(&block);
            let latched = is_latch.then(|| latched_loop(step.before, old)).flatten();
            let Some(old_loop) = latched.or_else(|| step.before.loop_around(old.block)) else { continue };
            match votes.iter_mut().find(|(each, ..)| each.id == old_loop.id) {
                Some((_, by_latch, count)) => (*by_latch, *count) = (*by_latch || latched.is_some(), *count + 1),
                None => votes.push((old_loop, latched.is_some(), 1)),
            }
        }
    }
    votes.sort_by_key(|&(_, by_latch, count)| std::cmp::Reverse((by_latch, count)));
    votes.into_iter().map(|(old, ..)| old).collect()
}

fn latched_loop<'a>(view: View<'a>, branch: &Placed) -> Option<LoopRef<'a>> {
    view.nest(branch.function).latched_by(branch.block).next()
}
