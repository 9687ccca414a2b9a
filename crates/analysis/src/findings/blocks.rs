//! `block-dependent`: a block's loads and stores were computed within it from arguments, constants and
//! integer loop counters, and now need a scalar from another block.

use ir::{Opcode, Operand};
use model::BlockId;
use model::cause::FindingCause;
use model::ledger::Finding;
use model::passes::Transform;

use super::Context;
use crate::Set;
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::wording::{Details, Subject};

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let (step, before, after) = (context.step, context.step.before, context.step.after);
    let mut blocks: Vec<BlockId> =
        step.touched.iter().filter_map(|&id| after.instruction(id)).map(|placed| placed.block).collect();
    blocks.extend(step.deltas.iter().flat_map(|delta| &delta.blocks).map(|block| block.id));
    blocks.sort_unstable();
    blocks.dedup();
    for block in blocks.into_iter().filter(|&block| before.block(block).is_some()) {
        let accesses = |view| accesses_in(view, block);
        if accesses(before).next().is_none() || !foreign_scalars(before, block, accesses(before)).is_empty() {
            continue;
        }
        // What a merged block brought along was never independent here.
        let was_here = |access: &&Placed| {
            let ancestors = context.lineage.to(access.id).iter().map(|tie| tie.from).chain([access.id]);
            ancestors.filter_map(|id| before.instruction(id)).any(|old| old.block == block)
        };
        let scalars = foreign_scalars(after, block, accesses(after).filter(was_here));
        let Some(first) = scalars.first() else { continue };

        let around = after.loop_around(block);
        // For passes such as `licm` and `gvn`, sharing scalars between blocks is the point.
        let is_side_effect = around.is_some() && step.pass.does(Transform::ExpandScalarEvolution);
        let cause = if is_side_effect { FindingCause::ExpanderSharedScalar } else { FindingCause::ScalarShared };
        let details = Details { new: Some(Subject::Block(block)), instructions: scalars.clone(), ..Details::default() };
        list.push(Finding {
            loops: around.map(|each| each.id).into_iter().collect(),
            block: Some(block),
            ..context.finding(cause, first.function, details)
        });
    }
}

fn accesses_in<'a>(view: View<'a>, block: BlockId) -> impl Iterator<Item = &'a Placed> {
    view.contents(block).filter(move |placed| view.job(placed) == Job::Access)
}

/// What the accesses need from other blocks. A phi's value comes from another block even when it is here.
fn foreign_scalars<'a>(view: View<'a>, block: BlockId, accesses: impl Iterator<Item = &'a Placed>) -> Vec<&'a Placed> {
    let mut next: Vec<Operand> = accesses.flat_map(|access| access.operands.iter().copied()).collect();
    let (mut seen, mut foreign) = (Set::default(), Vec::new());
    while let Some(operand) = next.pop() {
        let Some(scalar) = view.definition(operand).filter(|scalar| seen.insert(scalar.id)) else { continue };
        let is_counter = || view.loop_around(scalar.block).is_some_and(|each| each.facts.counters.contains(&scalar.id));
        match view.opcode(scalar) {
            // The address of a stack slot is as fixed as that of a global.
            Opcode::Alloca => {}
            Opcode::Phi if is_counter() => {}
            opcode if opcode != Opcode::Phi && scalar.block == block => next.extend(&scalar.operands),
            _ => foreign.push(scalar),
        }
    }
    foreign.sort_by_key(|scalar| scalar.id);
    foreign
}
