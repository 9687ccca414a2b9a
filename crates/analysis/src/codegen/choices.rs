//! Follows branch weights and `!unpredictable` from the IR's branches and selects to the instructions that choose.
//!
//! Passes rebuild a block's branches whenever they touch them. A new one succeeds an old one that had its debug
//! location, or else its block.

use ir::Opcode;
use ir::machine::{Block, Delta, Function, Instruction, Trait};
use model::cause::CodegenCause as Cause;
use model::{AnnotationId, BlockId, Evidence, MachineInstId};

use super::memory::Former;
use super::recorder::{Recorder, Source};
use crate::Map;
use crate::program::Placed;

const MOST_EDGES_TOLD: usize = 4;

#[derive(Default)]
pub struct Choices {
    tied: Map<MachineInstId, Vec<Source>>,
}

impl Choices {
    pub fn annotations_on(&self, instruction: &Instruction) -> impl Iterator<Item = AnnotationId> {
        self.tied.get(&instruction.id).into_iter().flatten().map(|source| source.annotation)
    }

    pub fn select(&mut self, out: &mut Recorder, code: &Function) {
        let mut made_for: Map<Option<BlockId>, Vec<&Block>> = Map::default();
        code.blocks().for_each(|block| made_for.entry(block.origin).or_default().push(block));
        let ir = out.ir;
        for choice in ir.body(out.function).filter(|placed| ir.condition(placed).is_some()) {
            let blocks = made_for.get(&Some(choice.block)).map_or(&[][..], Vec::as_slice);
            for (annotation, _) in out.tracker.marks_on(choice.id) {
                if matches!(out.key(annotation), "prof" | "unpredictable") {
                    self.select_one(out, code, blocks, choice, annotation);
                }
            }
        }
    }

    fn select_one(
        &mut self,
        out: &mut Recorder,
        code: &Function,
        blocks: &[&Block],
        choice: &Placed,
        id: AnnotationId,
    ) {
        let source = Source { annotation: id, carrier: choice.id, in_loop: None };
        let is_select = out.ir.opcode(choice) == Opcode::Select;
        let stands_for_it = |new: &&Instruction| match (is_select, new.is(Trait::Chooses)) {
            (false, is_branch) => is_branch,
            // Where a target has no conditional move, a select becomes a branch.
            (true, true) => choice.location.is_some() && new.location == choice.location,
            (true, false) => {
                new.location == choice.location && (new.location.is_some() || new.is(Trait::Unpredictable))
            }
        };
        let made: Vec<_> = blocks.iter().flat_map(|block| code.contents(block)).filter(stands_for_it).collect();
        made.iter().for_each(|new| self.tied.entry(new.id).or_default().push(source));

        if out.key(id) == "unpredictable" {
            match (made.iter().find(|new| new.is(Trait::Unpredictable)), made.first()) {
                (Some(flagged), _) => out.record(source, Cause::BecameFlag, Evidence::Inferred, &out.opcode(flagged)),
                (None, Some(plain)) if !is_select => {
                    out.record(source, Cause::DroppedWhenDone, Evidence::Inferred, &out.opcode(plain))
                }
                (None, _) => out.record(source, Cause::DroppedWhenDone, Evidence::Inferred, "machine code"),
            };
            return;
        }
        // A select's weights are for the passes on IR that may make it a branch.
        if is_select {
            return;
        }
        let fork = made.first().and_then(|branch| code.block_of(branch.id));
        match fork.map(|block| probabilities(code, block)) {
            Some(Some(edges)) => out.record(source, Cause::BecameProbabilities, Evidence::Observed, &edges),
            Some(None) => out.record(source, Cause::DroppedWhenDone, Evidence::Observed, &out.opcode(made[0])),
            None => out.record(source, Cause::NoMachineInstruction, Evidence::Inferred, ""),
        };
    }

    /// `code` is as the step left it.
    pub fn follow(&mut self, out: &mut Recorder, code: &Function, delta: &Delta, former: &[Former]) {
        if self.tied.is_empty() {
            return;
        }
        let choosers = delta.instructions.iter().filter(|new| new.is(Trait::Chooses) || new.is(Trait::Unpredictable));
        let (mut by_location, mut by_block) = (Map::<_, Vec<_>>::default(), Map::<_, Vec<_>>::default());
        for new in choosers {
            by_location.entry(new.location).or_default().push(new);
            by_block
                .entry((code.block_of(new.id).map(|block| block.id), new.is(Trait::Chooses)))
                .or_default()
                .push(new);
        }
        let mut ties = Vec::new();
        for Former { instruction: old, block } in former {
            let Some(sources) = self.tied.get(&old.id) else { continue };
            let on_its_line = old.location.and_then(|_| by_location.get(&old.location));
            let is_chooser = old.is(Trait::Chooses) || old.is(Trait::Unpredictable);
            let in_its_block = by_block.get(&(*block, old.is(Trait::Chooses))).filter(|_| is_chooser);
            let successors = match code.instruction(old.id) {
                Some(same) => vec![same],
                None => on_its_line.or(in_its_block).cloned().unwrap_or_default(),
            };
            ties.extend(successors.iter().map(|new| (new.id, sources.clone())));
            if !old.is(Trait::Unpredictable) || successors.iter().any(|new| new.is(Trait::Unpredictable)) {
                continue;
            }
            for &source in sources {
                match successors.first() {
                    _ if out.key(source.annotation) != "unpredictable" => continue,
                    Some(new) => out.record(source, Cause::DroppedWhenDone, Evidence::Inferred, &out.opcode(new)),
                    None => out.record(source, Cause::MachineCarrierDeleted, Evidence::Inferred, &out.opcode(old)),
                };
            }
        }
        delta.removed.iter().for_each(|id| drop(self.tied.remove(id)));
        for (id, sources) in ties {
            let tied = self.tied.entry(id).or_default();
            let new: Vec<_> = sources.into_iter().filter(|source| !tied.contains(source)).collect();
            tied.extend(new);
        }
    }
}

/// "99.95% to `%bb.2`, 0.05% to `%bb.1`".
fn probabilities(code: &Function, block: &Block) -> Option<String> {
    let told = block.successors.iter().take(MOST_EDGES_TOLD);
    let edges = told.map(|edge| Some(format!("{:.2}% to `%bb.{}`", edge.percent()?, code.block(edge.to)?.number)));
    Some(edges.collect::<Option<Vec<_>>>()?.join(", "))
}
