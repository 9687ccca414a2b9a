//! Successors of terminators.
//!
//! A choice is succeeded by a choice about the same values, be that a branch, a switch or a select. One that was
//! decided, and became a plain jump, has no successor: there is nothing left for its weights to describe.

use ir::{Opcode, Operand};
use model::passes::Transform;
use model::{Evidence, GlobalId, InstId};

use super::{Lineage, LoopLineage, LoopRelation, MOST_CANDIDATES, Relation, Unmatched};
use crate::Map;
use crate::program::Placed;
use crate::program::job::Job;
use crate::step::Step;

const CONDITION_DEPTH: u32 = 3;

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, annotated: impl Fn(InstId) -> bool) {
    for &old in unmatched.gone.iter().filter(|old| matches!(step.before.job(old), Job::Choice | Job::Jump)) {
        tie_new_terminator(lineage, step, old);
    }
    for &choice in unmatched.altered.iter().filter(|new| step.after.job(new) == Job::Choice) {
        tie_remade_dead_ends(lineage, step, choice);
    }
    let choices = unmatched.gone.iter().filter(|old| annotated(old.id) && step.before.condition(old).is_some());
    let choices: Vec<&Placed> = choices.copied().collect();
    if choices.is_empty() {
        return;
    }
    let mut by_source: Map<Operand, Vec<&Placed>> = Map::default();
    for &new in unmatched.fresh.iter().chain(&unmatched.altered) {
        let Some(condition) = step.after.condition(new) else { continue };
        let was = step.before.instruction(new.id);
        if was
            .is_none_or(|was| step.before.condition(was) != Some(condition) || was.operands.len() != new.operands.len())
        {
            for source in old_sources(lineage, step, condition) {
                by_source.entry(source).or_default().push(new);
            }
        }
    }
    tie_flow_branches(lineage, step, unmatched, &choices);
    for old in choices {
        let Some(condition) = step.before.condition(old) else { continue };
        let candidates = |source: Operand| by_source.get(&source).or_else(|| by_source.get(&lineage.current(source)));
        let Some(nearest) = step.before.sources(condition, 1).into_iter().find_map(candidates) else { continue };
        let is_explained = !lineage.from(old.id).is_empty();
        for &new in nearest.iter().take(4 * MOST_CANDIDATES) {
            if is_same_choice_in_another_form(lineage, step, old, new)
                || (!is_explained && is_select_on_other_values(lineage, step, old, new))
                || is_part_of_lowered_switch(lineage, step, old, new)
            {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            } else if !is_explained && step.before.job(old) == Job::Choice {
                let relation =
                    if has_absorbed(lineage, step, old, new) { Relation::Successor } else { Relation::Similar };
                lineage.tie(old.id, new.id, relation, Evidence::Inferred);
            }
        }
    }
}

/// Two loops that are fused make the same number of trips, so the latch and the guard that are left decide for both.
pub fn tie_fused_loops(lineage: &mut Lineage, step: &Step, loops: &LoopLineage, function: GlobalId) {
    for (_, old, successors) in loops.old.iter().filter(|(owner, ..)| *owner == function) {
        let Some(fused) = successors.iter().find(|it| it.relation == LoopRelation::Fusion) else { continue };
        let Some(new) = step.after.nest(function).by_id(fused.id) else { continue };
        let olds = [*old, fused.id].into_iter().filter_map(|id| step.before.nest(function).by_id(id));
        let guards = olds.clone().filter_map(|old| old.facts.guard).filter(|&guard| step.is_gone(guard));
        for (old, new) in guards.filter_map(|old| Some((old, new.facts.guard?))) {
            lineage.tie(old, new, Relation::Successor, Evidence::Inferred);
        }
        let latches = olds.flat_map(|old| step.before.latch_branches(old));
        for old in latches.filter(|old| step.is_gone(old.id) && step.before.job(old) == Job::Choice) {
            for new in step.after.latch_branches(new).filter(|new| step.after.job(new) == Job::Choice) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

/// The new terminator of the old one's block, if it decides by the same values or leads the same ways. A jump
/// that is rebuilt to lead elsewhere is still its block's jump.
///
/// ```llvm
/// switch i32 %x, label %a [ i32 7, label %b ]  =>  %is = icmp eq i32 %x, 7
///                                                  br i1 %is, label %b, label %a
/// ```
fn tie_new_terminator(lineage: &mut Lineage, step: &Step, old: &Placed) {
    let new = [old.block, lineage.current_block(old.block)].into_iter().find_map(|block| step.after.terminator(block));
    let Some(new) = new.filter(|new| step.is_new(new.id) && lineage.origin(new.id).is_none()) else { return };
    let takes_over = match (step.before.condition(old), step.after.condition(new)) {
        (Some(old_condition), Some(new_condition)) => {
            let new_sources = old_sources(lineage, step, new_condition);
            let is_shared =
                |each: &Operand| new_sources.contains(each) || new_sources.contains(&lineage.current(*each));
            step.before.sources(old_condition, CONDITION_DEPTH).iter().any(is_shared)
                || (old.block == new.block && ways(lineage, step, old).all(|way| new.operands.contains(&way)))
        }
        (None, None) => {
            old.block == new.block
                && step.before.opcode(old) == step.after.opcode(new)
                && (shares_a_way(lineage, step, old, new)
                    || !(has_swallowed_its_way(lineage, step, old) || ended_an_unrolled_trip(step, old)))
        }
        _ => false,
    };
    if takes_over {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
    }
}

/// `structurizecfg` carries a condition through new phis to a later block, which then makes the choice.
///
/// ```llvm
/// br i1 %c, label %a, label %b  =>  %flow = phi i1 [ %c, %here ], [ true, %other ]
///                                   br i1 %flow, label %a, label %Flow2
/// ```
fn tie_flow_branches(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, choices: &[&Placed]) {
    let open = choices.iter().filter(|old| step.before.job(old) == Job::Choice && lineage.from(old.id).is_empty());
    let by_condition: Map<_, _> = open.filter_map(|old| Some((step.before.condition(old)?, old.id))).collect();
    for &new in unmatched.fresh.iter().filter(|new| !by_condition.is_empty() && step.after.job(new) == Job::Choice) {
        let (mut seen, mut at, mut has_passed_a_phi) = (Vec::from_iter(step.after.condition(new)), 0, false);
        while let Some(&value) = seen.get(at).filter(|_| at < MOST_CANDIDATES) {
            at += 1;
            if let Some(&old) = by_condition.get(&value).filter(|_| has_passed_a_phi) {
                lineage.tie(old, new.id, Relation::Successor, Evidence::Inferred);
            }
            let Some(link) = step.after.definition(value).filter(|link| step.is_new(link.id)) else { continue };
            has_passed_a_phi |= step.after.opcode(link) == Opcode::Phi;
            if matches!(step.after.opcode(link), Opcode::Phi | Opcode::Xor) {
                let unseen: Vec<_> = link.operands.iter().filter(|operand| !seen.contains(operand)).collect();
                seen.extend(unseen);
            }
        }
    }
}

/// Whether the block that a jump led to is now part of the jump's own, whose new terminator then stands for that block's.
fn has_swallowed_its_way(lineage: &Lineage, step: &Step, jump: &Placed) -> bool {
    let mut old_ways = step.before.block(jump.block).into_iter().flat_map(|block| &block.successors);
    let is_here = |each: &Placed| step.after.instruction(each.id).is_some_and(|now| now.block == jump.block);
    old_ways.any(|&way| {
        step.after.block(way).is_none()
            && (lineage.current_block(way) == jump.block || step.before.contents(way).any(is_here))
    })
}

/// The unroller joins a latch to the next trip's copy of the header, and the back edge goes in that merge.
fn ended_an_unrolled_trip(step: &Step, jump: &Placed) -> bool {
    step.pass.does(Transform::UnrollFully) && step.before.nest(jump.function).latched_by(jump.block).next().is_some()
}

/// `sccp` gives a switch whose default cannot be taken a new default, even if the old one held only `unreachable` too.
fn tie_remade_dead_ends(lineage: &mut Lineage, step: &Step, choice: &Placed) {
    let was = step.before.instruction(choice.id).map_or(&[][..], |was| &was.operands);
    for pair in was.iter().zip(&choice.operands) {
        if let (&Operand::Block(old), &Operand::Block(new)) = pair
            && let (Some(old), Some(new)) = (step.before.contents(old).next(), step.after.contents(new).next())
            && [step.before.opcode(old), step.after.opcode(new)] == [Opcode::Unreachable; 2]
            && step.is_gone(old.id)
            && step.is_new(new.id)
        {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
        }
    }
}

/// A branch that became a select, or a select that became a branch.
///
/// ```llvm
/// br i1 %c, label %a, label %b
/// %v = phi i32 [ 1, %a ], [ 2, %b ]  =>  %v = select i1 %c, i32 1, i32 2
/// ```
fn is_same_choice_in_another_form(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let (Some(was), Some(now)) = (step.before.condition(old), step.after.condition(new)) else { return false };
    // A branch on poison is undefined, so a select's condition is frozen first.
    let frozen = step.after.definition(now).filter(|it| step.after.opcode(it) == Opcode::Freeze);
    let now = frozen.and_then(|freeze| freeze.operands.first().copied()).unwrap_or(now);
    step.is_new(new.id)
        && step.before.job(old) != step.after.job(new)
        && (lineage.current(was) == now
            || (step.before.opcode(old) == Opcode::Switch && lineage.is_in_same_place(old, new)))
}

/// A select that its user was pushed through makes the same choice between other values.
///
/// ```llvm
/// %at = select i1 %c, ptr %p, ptr %q
/// %v = load i32, ptr %at               =>  %v = select i1 %c, i32 %p.val, i32 %q.val
/// ```
fn is_select_on_other_values(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let mut replaced = lineage.replaced_by(new.id).iter().filter_map(|&id| step.before.instruction(id));
    [step.before.job(old), step.after.job(new)] == [Job::Select; 2]
        && step.is_new(new.id)
        && step.before.condition(old).map(|was| lineage.current(was)) == step.after.condition(new)
        && replaced.any(|user| {
            step.before.sources(Operand::Instruction(user.id), 2).contains(&Operand::Instruction(old.id))
                || user.operands.contains(&Operand::Instruction(old.id))
        })
}

/// One of the tests that a switch became, in the blocks that were made for it.
fn is_part_of_lowered_switch(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    step.before.opcode(old) == Opcode::Switch
        && step.after.job(new) == Job::Choice
        && step.is_new(new.id)
        && lineage.places.host(new.block) == old.block
}

/// A predecessor's branch that now also makes this one's decision.
///
/// ```llvm
/// br i1 %a, label %second, label %no        %both = select i1 %a, i1 %b, i1 false
/// br i1 %b, label %yes, label %no       =>  br i1 %both, label %yes, label %no
/// ```
fn has_absorbed(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let led_here = step.before.block(new.block).is_some_and(|block| block.successors.contains(&old.block));
    (step.is_new(new.id) || led_here) && step.after.job(new) == Job::Choice && shares_a_way(lineage, step, old, new)
}

/// What a new condition is computed from, with each copy's origin beside it.
fn old_sources(lineage: &Lineage, step: &Step, condition: Operand) -> Vec<Operand> {
    let mut sources = step.after.sources(condition, CONDITION_DEPTH);
    let origin = |each: &Operand| Some(Operand::Instruction(lineage.origin(step.after.definition(*each)?.id)?));
    let origins: Vec<_> = sources.iter().filter_map(origin).collect();
    sources.extend(origins);
    sources
}

fn shares_a_way(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    ways(lineage, step, old).any(|way| new.operands.contains(&way))
}

/// Where an old terminator led, as those blocks are known after the step.
fn ways<'a>(lineage: &'a Lineage, step: &'a Step, old: &'a Placed) -> impl Iterator<Item = Operand> {
    let successors = step.before.block(old.block).into_iter().flat_map(|block| &block.successors);
    successors
        .map(|&way| Operand::Block(if step.after.block(way).is_some() { way } else { lineage.current_block(way) }))
}
