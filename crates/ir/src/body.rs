//! One global's IR at one step, replayed from its deltas.
//!
//! Replay only points into the deltas, and at the end shares the instructions and loops that are left, so it takes about a
//! millisecond for a function of hundreds of blocks and needs no checkpoints.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::print::LocalNames;
use crate::{Block, BlockId, Global, GlobalDelta, GlobalId, InstId, Instruction, Loop, LoopId};

/// Every instruction is in exactly one block, and a loop's parent comes before it. Operands,
/// successors and the blocks that a loop lists are not checked.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub id: GlobalId,
    /// `None` while the global does not exist.
    pub header: Option<Global>,
    /// In order. The first is the entry.
    pub blocks: Vec<Block>,
    pub instructions: FxHashMap<InstId, Arc<Instruction>>,
    /// Parents first.
    pub loops: Vec<LoopState>,
    block_indexes: FxHashMap<BlockId, usize>,
    homes: FxHashMap<InstId, BlockId>,
    innermost_loops: FxHashMap<BlockId, usize>,
    /// Spelt when it is first printed, after which it must not be edited.
    pub(crate) names: OnceLock<Arc<LocalNames>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoopState {
    pub id: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// `facts.parent` is an index in [`Body::loops`].
    pub facts: Arc<Loop>,
}

#[derive(Default)]
pub struct Replay<'a> {
    header: Option<&'a Global>,
    order: &'a [BlockId],
    blocks: FxHashMap<BlockId, &'a Block>,
    instructions: FxHashMap<InstId, &'a Arc<Instruction>>,
    loops: &'a [Arc<Loop>],
    loop_ids: &'a [LoopId],
}

impl Body {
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
        self.instructions.get(&id).map(Arc::as_ref)
    }

    pub fn block_of(&self, instruction: InstId) -> Option<BlockId> {
        self.homes.get(&instruction).copied()
    }

    pub fn instructions_of<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Instruction> {
        block.instructions.iter().filter_map(|&id| self.instruction(id))
    }

    pub fn instructions_in_order(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| self.instructions_of(block))
    }

    pub fn terminator(&self, block: BlockId) -> Option<&Instruction> {
        self.instruction(*self.block(block)?.instructions.last()?)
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
}

impl<'a> Replay<'a> {
    /// `loop_ids` names the function's loops, if they or their names changed.
    pub fn apply(&mut self, delta: &'a GlobalDelta, loop_ids: Option<&'a [LoopId]>) {
        if delta.deleted {
            *self = Replay::default();
            return;
        }
        self.header = delta.header.as_ref().or(self.header);
        self.order = delta.order.as_deref().unwrap_or(self.order);
        self.loops = delta.loops.as_deref().unwrap_or(self.loops);
        self.loop_ids = loop_ids.unwrap_or(self.loop_ids);
        for id in &delta.removed {
            self.instructions.remove(id);
        }
        self.instructions.extend(delta.instructions.iter().map(|instruction| (instruction.id, instruction)));
        self.blocks.extend(delta.blocks.iter().map(|block| (block.id, block)));
    }

    /// The error says how the deltas contradict each other.
    pub fn finish(mut self, id: GlobalId) -> Result<Body, String> {
        let mut state = Body { id, header: self.header.cloned(), ..Body::default() };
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
        Ok(state)
    }
}
