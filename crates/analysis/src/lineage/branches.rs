//! Successors of terminators.
//!
//! A choice is succeeded by a choice about the same values. One that was decided, and became a plain
//! jump, has no successor: there is nothing left for its weights to describe.

use ir::Operand;
use model::{Evidence, InstId};

use super::{Lineage, Relation, Unmatched};
use crate::Map;
use crate::program::Placed;
use crate::program::job::Job;
use crate::step::Step;

const CONDITION_DEPTH: u32 = 3;

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, annotated: impl Fn(InstId) -> bool) {
    let is_branch = |old: &Placed| matches!(step.before.job(old), Job::Choice | Job::Jump);
    let gone: Vec<_> = unmatched.gone.iter().copied().filter(|old| is_branch(old)).collect();
    for &old in &gone {
        let new =
            [old.block, lineage.current_block(old.block)].into_iter().find_map(|block| step.after.terminator(block));
        let Some(new) = new.filter(|new| step.is_new(new.id) && lineage.origin(new.id).is_none()) else { continue };
        if takes_over(lineage, step, old, new) {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
        }
    }

    let unexplained = |old: &&Placed| annotated(old.id) && lineage.from(old.id).is_empty();
    let unexplained: Vec<_> = gone.into_iter().filter(unexplained).collect();
    if unexplained.is_empty() {
        return;
    }
    // What is left was folded into another choice, or became a select.
    let mut by_source: Map<Operand, Vec<&Placed>> = Map::default();
    for &new in unmatched.fresh.iter().chain(&unmatched.altered) {
        let Some(condition) = step.after.condition(new) else { continue };
        if step.before.instruction(new.id).is_none_or(|was| step.before.condition(was) != Some(condition)) {
            for source in old_sources(lineage, step, condition) {
                by_source.entry(source).or_default().push(new);
            }
        }
    }
    for old in unexplained {
        let Some(condition) = step.before.condition(old) else { continue };
        let sources = step.before.sources(condition, 1);
        let nearest = sources.iter().find_map(|source| by_source.get(source));
        for new in nearest.into_iter().flatten() {
            let follows = step.before.block(new.block).is_some_and(|block| block.successors.contains(&old.block));
            let is_successor = (step.is_new(new.id) || follows)
                && step.after.job(new) == Job::Choice
                && shares_a_way(lineage, step, old, new);
            lineage.tie(
                old.id,
                new.id,
                if is_successor { Relation::Successor } else { Relation::Similar },
                Evidence::Inferred,
            );
        }
    }
}

fn takes_over(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    match (step.before.condition(old), step.after.condition(new)) {
        (Some(old_condition), Some(new_condition)) => {
            let new_sources = old_sources(lineage, step, new_condition);
            let is_shared =
                |each: &Operand| new_sources.contains(each) || new_sources.contains(&lineage.current(*each));
            step.before.sources(old_condition, CONDITION_DEPTH).iter().any(is_shared)
                || (old.block == new.block && ways(lineage, step, old).all(|way| new.operands.contains(&way)))
        }
        (None, None) => {
            let has_no_way = ways(lineage, step, old).next().is_none();
            old.block == new.block
                && step.before.opcode(old) == step.after.opcode(new)
                && (has_no_way || shares_a_way(lineage, step, old, new))
        }
        _ => false,
    }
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
