//! `block-dependent`: a block's loads and stores were computed within it from arguments, constants and
//! integer loop counters, and now need a scalar from another block.

use ir::Operand;
use model::ledger::Finding;
use model::{BlockId, FindingKind, Severity};

use super::Scene;
use crate::Set;
use crate::program::job::Job;
use crate::program::words::listed;
use crate::program::{Placed, View};

/// The passes that expand scalar evolution, and so tie blocks together as a side effect. For the others,
/// such as `licm` and `gvn`, sharing scalars between blocks is the point.
const EXPANDERS: &[&str] = &["loop-reduce", "indvars"];

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let (step, before, after) = (scene.step, scene.step.before, scene.step.after);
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
            let ancestors = scene.lineage.to(access.id).iter().map(|tie| tie.from).chain([access.id]);
            ancestors.filter_map(|id| before.instruction(id)).any(|old| old.block == block)
        };
        let scalars = foreign_scalars(after, block, accesses(after).filter(was_here));
        let Some(first) = scalars.first() else { continue };

        let around = after.loop_around(block);
        let severity =
            if around.is_some() && EXPANDERS.contains(&step.pass) { Severity::Warning } else { Severity::Info };
        let names = listed(scalars.iter().map(|scalar| after.describe(scalar)));
        let message = format!(
            "The accesses in {} computed their own operands, and now take {names} from elsewhere.",
            after.describe_block(block)
        );
        list.push(Finding {
            loops: around.map(|each| each.id).into_iter().collect(),
            block: Some(block),
            instructions: scalars.iter().map(|scalar| scalar.id).collect(),
            ..scene.finding(FindingKind::BlockDependent, first.function, severity, message)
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
            ir::Opcode::Alloca => {}
            ir::Opcode::Phi if is_counter() => {}
            opcode if opcode != ir::Opcode::Phi && scalar.block == block => next.extend(&scalar.operands),
            _ => foreign.push(scalar),
        }
    }
    foreign.sort_by_key(|scalar| scalar.id);
    foreign
}
