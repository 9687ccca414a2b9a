//! Whether an instruction may now run on a path where nothing that it stands for ran before.
//!
//! LLVM must take claims such as `!tbaa` and `!noundef` off an instruction that it speculates. That another block
//! holds it is not enough: a load that is hoisted out of a loop's header would have run anyway.

use ir::Opcode;
use model::BlockId;
use model::passes::Transform;

use super::{Lineage, LoopLineage};
use crate::Set;
use crate::program::{Placed, View};
use crate::step::Step;

pub fn is_speculated(step: &Step, lineage: &Lineage, loops: &LoopLineage, olds: &[&Placed], new: &Placed) -> bool {
    let before = step.before;
    // A block's end is where a path is chosen, and is never moved onto another.
    if step.after.shape(new).terminator {
        return false;
    }
    if let Some(foreign) = olds.iter().find(|old| old.function != new.function) {
        // A load that `argpromotion` gives to the callers runs on every call.
        let is_promoted =
            before.opcode(foreign) == Opcode::Load && step.is_new(new.id) && lineage.origin(new.id).is_none();
        let entry = before.blocks(foreign.function).next();
        return is_promoted && entry.is_some_and(|entry| can_avoid(before, entry.id, olds, None));
    }
    if olds.iter().any(|old| kept_its_type_tag_out_of_a_loop(step, old, new)) {
        return false;
    }
    if olds.iter().any(|old| chose_its_address(step, lineage, old, new)) {
        return true;
    }
    // In a vector loop, what a branch guarded runs on every trip unless it is masked.
    if let Some(((_, scalar), _)) = loops.vectorized.iter().find(|(_, made)| made.contains(&new.block)) {
        let Some(scalar) = before.nest(new.function).by_id(*scalar) else { return false };
        let is_unguarded = step.after.opcode(new) != Opcode::Call
            && step
                .after
                .loop_around(new.block)
                .is_none_or(|vector| new.block == vector.facts.header || vector.facts.latches.contains(&new.block));
        return is_unguarded && can_avoid(before, scalar.facts.header, olds, Some(scalar.facts.header));
    }
    let place = lineage.places.host(new.block);
    let entry = before.blocks(new.function).next().map(|block| block.id);
    let has_not_run_yet = || entry.is_some_and(|entry| leads_to(before, entry, place, olds));
    if place == new.block {
        return can_avoid(before, place, olds, None) && has_not_run_yet();
    }
    if olds.iter().any(|old| took_the_place_of(step, place, old.block, new.block)) {
        return false;
    }
    // A new block, such as one on a split edge, lies on only some of the ways out of its host.
    let mut ways_on = old_blocks_after(step, new.block).into_iter();
    !holds_any(place, olds) && ways_on.any(|next| can_avoid(before, next, olds, None)) && has_not_run_yet()
}

/// Whether the way out of `host` that led to a block which is gone now leads to the new one.
fn took_the_place_of(step: &Step, host: BlockId, old: BlockId, new: BlockId) -> bool {
    let Some((was, now)) = step.before.block(host).zip(step.after.block(host)) else { return false };
    step.after.block(old).is_none()
        && was.successors.len() == now.successors.len()
        && was.successors.iter().zip(&now.successors).any(|way| way == (&old, &new))
}

/// `licm` keeps `!tbaa` only if it proves that the access would have run, as when the first trip cannot leave early.
fn kept_its_type_tag_out_of_a_loop(step: &Step, old: &Placed, new: &Placed) -> bool {
    step.pass.does(Transform::HoistFromLoops)
        && step.before.loop_around(old.block).is_some_and(|each| each.facts.preheader == Some(new.block))
        && step.after.attachment(new, "tbaa").is_some()
}

/// ```llvm
/// %at = select i1 %c, ptr @a, ptr @b      %a = load i32, ptr @a
/// %v = load i32, ptr %at              =>  %b = load i32, ptr @b
/// ```
fn chose_its_address(step: &Step, lineage: &Lineage, old: &Placed, new: &Placed) -> bool {
    let address = |view: View, placed| view.access(placed).and_then(|access| access.reads);
    let (Some(old_address), Some(new_address)) = (address(step.before, old), address(step.after, new)) else {
        return false;
    };
    let is_select = |view: View, address| {
        let base = view.base_and_offset(address).0;
        base.first().and_then(|&base| view.definition(base)).is_some_and(|it| view.opcode(it) == Opcode::Select)
    };
    let stayed_in_its_block = lineage.current_block(old.block) == new.block || old.block == new.block;
    stayed_in_its_block && is_select(step.before, old_address) && !is_select(step.after, new_address)
}

/// Whether control can go from the end of `from` out of the function, or round to `until`, and meet none of `olds`.
fn can_avoid(view: View, from: BlockId, olds: &[&Placed], until: Option<BlockId>) -> bool {
    let (mut seen, mut next) = (Set::default(), vec![from]);
    while let Some(block) = next.pop().and_then(|id| view.block(id)) {
        let mut ahead = view.contents(block.id).take_while(|each| olds.iter().all(|old| old.id != each.id));
        if block.id != from && until.is_none() && ahead.any(|each| may_not_return(view, each)) {
            return true;
        }
        if holds_any(block.id, olds) {
            continue;
        }
        if block.successors.is_empty() || until.is_some_and(|until| block.successors.contains(&until)) {
            return true;
        }
        next.extend(block.successors.iter().filter(|&&successor| seen.insert(successor)));
    }
    false
}

fn leads_to(view: View, from: BlockId, to: BlockId, olds: &[&Placed]) -> bool {
    let (mut seen, mut next) = (Set::default(), vec![from]);
    while let Some(block) = next.pop().and_then(|id| view.block(id)) {
        if block.id == to {
            return true;
        }
        if !holds_any(block.id, olds) {
            next.extend(block.successors.iter().filter(|&&successor| seen.insert(successor)));
        }
    }
    false
}

fn old_blocks_after(step: &Step, block: BlockId) -> Vec<BlockId> {
    let (mut seen, mut next, mut found) = (Set::default(), vec![block], Vec::new());
    while let Some(block) = next.pop().and_then(|id| step.after.block(id)) {
        for &successor in block.successors.iter().filter(|&&successor| seen.insert(successor)) {
            if step.before.block(successor).is_some() { &mut found } else { &mut next }.push(successor);
        }
    }
    found
}

fn holds_any(block: BlockId, olds: &[&Placed]) -> bool {
    olds.iter().any(|old| old.block == block)
}

fn may_not_return(view: View, call: &Placed) -> bool {
    view.opcode(call).is_call()
        && !["willreturn", "nounwind"]
            .iter()
            .all(|name| view.call_attribute(call, ir::Position::Function, name).is_some())
}
