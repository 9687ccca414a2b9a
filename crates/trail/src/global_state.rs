//! One global at one step, replayed from its revisions.
//!
//! Replay only points into the revisions, and copies what is left at the end, so it takes about a
//! millisecond for a function of hundreds of blocks and needs no checkpoints.

use std::collections::BTreeMap;

use ir::{Block, Global, Instruction, Loop};
use model::ledger::{Carrier, Placement, Revision};
use model::{BlockId, GlobalId, InstId, LoopId};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// Every instruction is in exactly one block, and a loop's parent comes before it. Operands,
/// successors and the blocks that a loop lists are not checked.
#[derive(Clone, Debug, Default)]
pub struct GlobalState {
    pub id: GlobalId,
    /// `None` while the global does not exist.
    pub header: Option<Global>,
    /// In order. The first is the entry.
    pub blocks: Vec<Block>,
    pub instructions: FxHashMap<InstId, Instruction>,
    /// Parents first.
    pub loops: Vec<LoopState>,
    pub placements: BTreeMap<Carrier, Vec<Placement>>,
    block_indexes: FxHashMap<BlockId, usize>,
    homes: FxHashMap<InstId, BlockId>,
    innermost_loops: FxHashMap<BlockId, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoopState {
    pub id: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// `facts.parent` is an index in [`GlobalState::loops`].
    pub facts: Loop,
}

#[derive(Default)]
struct Replay<'a> {
    header: Option<&'a Global>,
    order: &'a [BlockId],
    blocks: FxHashMap<BlockId, &'a Block>,
    instructions: FxHashMap<InstId, &'a Instruction>,
    loops: &'a [Loop],
    loop_ids: &'a [LoopId],
    placements: FxHashMap<Carrier, &'a [Placement]>,
}

impl GlobalState {
    pub fn exists(&self) -> bool {
        self.header.is_some()
    }

    pub fn block(&self, id: BlockId) -> Option<&Block> {
        self.blocks.get(self.block_index(id)?)
    }

    pub fn block_index(&self, id: BlockId) -> Option<usize> {
        self.block_indexes.get(&id).copied()
    }

    pub fn instruction(&self, id: InstId) -> Option<&Instruction> {
        self.instructions.get(&id)
    }

    pub fn block_of(&self, instruction: InstId) -> Option<BlockId> {
        self.homes.get(&instruction).copied()
    }

    pub fn instructions_of<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Instruction> {
        block.instructions.iter().filter_map(|id| self.instructions.get(id))
    }

    pub fn instructions_in_order(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| self.instructions_of(block))
    }

    pub fn placements_on(&self, carrier: Carrier) -> &[Placement] {
        self.placements.get(&carrier).map_or(&[], Vec::as_slice)
    }

    pub fn loop_by_id(&self, id: LoopId) -> Option<&LoopState> {
        self.loops.iter().find(|state| state.id == id)
    }

    /// The index of the innermost loop that holds the block.
    pub fn loop_index_of(&self, block: BlockId) -> Option<usize> {
        self.innermost_loops.get(&block).copied()
    }

    pub fn parent_of(&self, inner: &LoopState) -> Option<&LoopState> {
        self.loops.get(inner.facts.parent? as usize)
    }

    /// The loops that hold the block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = &LoopState> {
        let innermost = self.loop_index_of(block).and_then(|index| self.loops.get(index));
        std::iter::successors(innermost, |inner| self.parent_of(inner))
    }

    pub(crate) fn replay(id: GlobalId, revisions: &[Revision]) -> Result<Self> {
        let mut replay = Replay::default();
        for revision in revisions {
            replay.apply(revision);
        }
        replay.into_state(id).map_err(|fault| {
            let step = revisions.last().map(|revision| revision.step).unwrap_or_default();
            Error::damaged(format!("in global {id} at step {step}, {fault}"))
        })
    }
}

impl<'a> Replay<'a> {
    fn apply(&mut self, revision: &'a Revision) {
        let delta = &revision.delta;
        if delta.deleted {
            *self = Replay::default();
            return;
        }
        self.header = delta.header.as_ref().or(self.header);
        self.order = delta.order.as_deref().unwrap_or(self.order);
        self.loops = delta.loops.as_deref().unwrap_or(self.loops);
        self.loop_ids = revision.loops.as_deref().unwrap_or(self.loop_ids);
        for id in &delta.removed {
            self.instructions.remove(id);
            self.placements.remove(&Carrier::Instruction(*id));
        }
        self.instructions.extend(delta.instructions.iter().map(|instruction| (instruction.id, instruction)));
        self.blocks.extend(delta.blocks.iter().map(|block| (block.id, block)));
        self.placements.extend(revision.placements.iter().map(|(carrier, list)| (*carrier, list.as_slice())));
    }

    fn into_state(mut self, id: GlobalId) -> Result<GlobalState, String> {
        let mut state = GlobalState { id, header: self.header.cloned(), ..GlobalState::default() };
        state.instructions.reserve(self.instructions.len());
        state.homes.reserve(self.instructions.len());
        for (index, id) in self.order.iter().enumerate() {
            let block = self.blocks.remove(id).ok_or_else(|| format!("block {id} is unknown or listed twice"))?;
            for id in &block.instructions {
                let instruction = self.instructions.remove(id);
                let instruction = instruction.ok_or_else(|| format!("instruction {id} is unknown or listed twice"))?;
                state.instructions.insert(*id, instruction.clone());
                state.homes.insert(*id, block.id);
            }
            state.block_indexes.insert(block.id, index);
            state.blocks.push(block.clone());
        }
        for (index, facts) in self.loops.iter().enumerate() {
            let depth = match facts.parent {
                None => 1,
                Some(parent) => state.loops.get(parent as usize).ok_or("a loop comes before its parent")?.depth + 1,
            };
            let id = self.loop_ids.get(index).copied().unwrap_or(LoopId(u32::MAX));
            state.innermost_loops.extend(facts.blocks.iter().map(|&block| (block, index)));
            state.loops.push(LoopState { id, depth, facts: facts.clone() });
        }
        let is_here = |carrier: &Carrier| match carrier {
            Carrier::Instruction(id) => state.instructions.contains_key(id),
            Carrier::Global(_) => true,
        };
        let placed = self.placements.into_iter().filter(|(carrier, list)| !list.is_empty() && is_here(carrier));
        state.placements = placed.map(|(carrier, list)| (carrier, list.to_vec())).collect();
        Ok(state)
    }
}
