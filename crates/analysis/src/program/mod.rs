//! The module as it is now, and as it was one step ago.
//!
//! Everything is held by id. Applying a step moves what it replaces into a [`Previous`], so a [`View`] of
//! the earlier state costs only as much as the step changed.

pub mod attributes;
pub mod job;
pub mod nest;
pub mod numbers;
pub mod subject;
pub mod words;

use std::sync::Arc;

use ir::{Block, Global, GlobalDelta, Instruction, Opcode, Operand, Shape, Tables};
use model::interrupt::checkpoint;
use model::probe::{Facts, KeptLoops};
use model::{BlockId, GlobalId, InstId, LoopId, NodeId};

use self::nest::{LoopIds, LoopRef, Nest, NestRef};
use self::numbers::Numbers;
use crate::{Error, Map, Set};

#[derive(Default)]
pub struct Module {
    tables: Tables,
    instructions: Map<InstId, Placed>,
    blocks: Map<BlockId, PlacedBlock>,
    globals: Map<GlobalId, GlobalState>,
}

/// The old state of what one step touched. `None` stands for what did not exist.
#[derive(Default)]
pub struct Previous {
    instructions: Map<InstId, Option<Placed>>,
    blocks: Map<BlockId, Option<PlacedBlock>>,
    globals: Map<GlobalId, Option<GlobalState>>,
    /// For each function whose loops changed.
    kept_loops: Map<GlobalId, KeptLoops>,
    touched: Vec<InstId>,
    node_count: usize,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    module: &'a Module,
    previous: Option<&'a Previous>,
    /// Set where unnamed values are to be called by their numbers.
    numbers: Option<&'a Numbers>,
}

#[derive(Clone)]
pub struct Placed {
    instruction: Arc<Instruction>,
    pub block: BlockId,
    pub function: GlobalId,
}

struct PlacedBlock {
    block: Block,
    function: GlobalId,
}

#[derive(Clone, Default)]
struct GlobalState {
    header: Option<Arc<Global>>,
    order: Arc<[BlockId]>,
    nest: Arc<Nest>,
    loop_ids: Arc<LoopIds>,
}

impl std::ops::Deref for Placed {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        &self.instruction
    }
}

impl Previous {
    pub fn touched(&self) -> &[InstId] {
        &self.touched
    }

    /// `None` if nothing changed about the function's loops.
    pub fn kept_loops(&self, function: GlobalId) -> Option<KeptLoops> {
        self.kept_loops.get(&function).copied()
    }

    fn keep(&mut self, id: InstId, old: Option<Placed>) {
        self.instructions.entry(id).or_insert_with(|| {
            self.touched.push(id);
            old
        });
    }
}

impl Module {
    /// Takes the new table entries out of `facts`, makes its lists of loops whole, and leaves the rest.
    pub fn apply(&mut self, facts: &mut Facts) -> Result<Previous, Error> {
        let mut previous = Previous { node_count: self.tables.nodes.len(), ..Previous::default() };
        self.tables.append(std::mem::take(&mut facts.tables));
        let kept_loops: Map<_, _> = facts.kept_loops.drain(..).collect();
        for delta in &mut facts.globals {
            if let (Some(between), Some(&kept)) = (&delta.loops, kept_loops.get(&delta.id)) {
                let old = self.globals.get(&delta.id).map(|state| state.nest.clone()).unwrap_or_default();
                delta.loops = Some(old.spliced(kept, between)?);
            }
        }
        // All that leaves a function goes first, because it may arrive in another.
        for delta in &facts.globals {
            if previous.globals.insert(delta.id, self.globals.get(&delta.id).cloned()).is_some() {
                return Err(Error("one global twice in a step"));
            }
            self.take_out(delta, &mut previous);
        }
        for delta in facts.globals.iter().filter(|delta| !delta.deleted) {
            self.put_in(delta, &mut previous)?;
        }
        Ok(previous)
    }

    pub fn name_loops(&mut self, ids: &Map<GlobalId, Vec<LoopId>>) {
        for (function, ids) in ids {
            if let Some(state) = self.globals.get_mut(function) {
                state.loop_ids = Arc::new(LoopIds::new(ids));
            }
        }
    }

    pub fn now(&self) -> View<'_> {
        View { module: self, previous: None, numbers: None }
    }

    pub fn before<'a>(&'a self, previous: &'a Previous) -> View<'a> {
        View { module: self, previous: Some(previous), numbers: None }
    }

    pub fn into_tables(self) -> Tables {
        self.tables
    }

    fn take_out(&mut self, delta: &GlobalDelta, previous: &mut Previous) {
        for &id in &delta.removed {
            previous.keep(id, self.instructions.remove(&id));
        }
        if !delta.deleted && delta.order.is_none() {
            return;
        }
        let order = self.globals.get(&delta.id).map(|state| state.order.clone()).unwrap_or_default();
        let kept: Set<BlockId> = delta.order.iter().flatten().copied().collect();
        for id in order.iter().filter(|id| !kept.contains(id)) {
            let old = self.blocks.remove(id);
            if delta.deleted {
                for &id in old.iter().flat_map(|old| &old.block.instructions) {
                    previous.keep(id, self.instructions.remove(&id));
                }
            }
            previous.blocks.entry(*id).or_insert(old);
        }
        if delta.deleted {
            self.globals.remove(&delta.id);
            previous.kept_loops.insert(delta.id, KeptLoops::default());
        }
    }

    fn put_in(&mut self, delta: &GlobalDelta, previous: &mut Previous) -> Result<(), Error> {
        let function = delta.id;
        for instruction in &delta.instructions {
            self.tables.shape(instruction.shape).ok_or(Error("an instruction of an unknown shape"))?;
            let block = self.instructions.get(&instruction.id).map_or(BlockId(u32::MAX), |old| old.block);
            let placed = Placed { instruction: instruction.clone(), block, function };
            previous.keep(instruction.id, self.instructions.insert(instruction.id, placed));
        }
        for block in &delta.blocks {
            for id in &block.instructions {
                let placed = self.instructions.get_mut(id).ok_or(Error("a block with an unknown instruction"))?;
                if placed.block != block.id && !previous.instructions.contains_key(id) {
                    previous.keep(*id, Some(placed.clone()));
                }
                placed.block = block.id;
            }
            let old = self.blocks.insert(block.id, PlacedBlock { block: block.clone(), function });
            previous.blocks.entry(block.id).or_insert(old);
        }

        let state = self.globals.entry(function).or_default();
        if let Some(header) = &delta.header {
            state.header = Some(Arc::new(header.clone()));
        }
        if let Some(order) = &delta.order {
            state.order = order.as_slice().into();
        }
        if let Some(loops) = &delta.loops {
            let nest = Nest::new(loops.clone())?;
            previous.kept_loops.insert(function, nest.shared_with(&state.nest));
            state.nest = Arc::new(nest);
            state.loop_ids = Arc::default();
        }
        Ok(())
    }
}

impl<'a> View<'a> {
    pub fn tables(self) -> &'a Tables {
        checkpoint();
        &self.module.tables
    }

    pub fn numbered(self, numbers: &'a Numbers) -> Self {
        View { numbers: Some(numbers), ..self }
    }

    /// Those that exist now, in order of id.
    pub fn globals(self) -> Vec<GlobalId> {
        let mut ids: Vec<_> = self.module.globals.keys().copied().collect();
        ids.sort_unstable();
        ids
    }

    /// Of the state before a step: whether the step changed, moved or removed this instruction.
    pub fn is_touched(self, id: InstId) -> bool {
        self.previous.is_some_and(|previous| previous.instructions.contains_key(&id))
    }

    pub fn had_node(self, node: NodeId) -> bool {
        self.previous.is_none_or(|previous| node.index() < previous.node_count)
    }

    pub fn function_of(self, block: BlockId) -> Option<GlobalId> {
        self.placed_block(block).map(|placed| placed.function)
    }

    pub fn instruction(self, id: InstId) -> Option<&'a Placed> {
        checkpoint();
        match self.previous.and_then(|previous| previous.instructions.get(&id)) {
            Some(old) => old.as_ref(),
            None => self.module.instructions.get(&id),
        }
    }

    /// The instruction that an operand is, if it is one.
    pub fn definition(self, operand: Operand) -> Option<&'a Placed> {
        match operand {
            Operand::Instruction(id) => self.instruction(id),
            _ => None,
        }
    }

    pub fn block(self, id: BlockId) -> Option<&'a Block> {
        self.placed_block(id).map(|placed| &placed.block)
    }

    pub fn header(self, id: GlobalId) -> Option<&'a Global> {
        self.global(id)?.header.as_deref()
    }

    pub fn blocks(self, function: GlobalId) -> impl Iterator<Item = &'a Block> {
        self.global(function).into_iter().flat_map(|state| state.order.iter()).filter_map(move |&id| self.block(id))
    }

    pub fn contents(self, block: BlockId) -> impl Iterator<Item = &'a Placed> {
        self.block(block).into_iter().flat_map(|block| &block.instructions).filter_map(move |&id| self.instruction(id))
    }

    pub fn body(self, function: GlobalId) -> impl Iterator<Item = &'a Placed> {
        self.blocks(function).flat_map(move |block| self.contents(block.id))
    }

    pub fn terminator(self, block: BlockId) -> Option<&'a Placed> {
        self.instruction(*self.block(block)?.instructions.last()?)
    }

    /// The branches that end a loop's latches, which is where LLVM looks for its ID.
    pub fn latch_branches(self, each: LoopRef<'a>) -> impl Iterator<Item = &'a Placed> {
        each.facts.latches.iter().filter_map(move |&latch| self.terminator(latch))
    }

    pub fn latch_ids(self, each: LoopRef<'a>) -> impl Iterator<Item = InstId> {
        self.latch_branches(each).map(|branch| branch.id)
    }

    pub fn shape(self, instruction: &Placed) -> &'a Shape {
        &self.module.tables.shapes[instruction.shape.index()]
    }

    pub fn opcode(self, instruction: &Placed) -> Opcode {
        self.shape(instruction).opcode
    }

    pub fn attachment(self, instruction: &Placed, kind: &str) -> Option<NodeId> {
        self.tables().attachment(instruction, kind)
    }

    pub fn nest(self, function: GlobalId) -> NestRef<'a> {
        NestRef::new(function, self.global(function).map(|state| (&*state.nest, &*state.loop_ids)))
    }

    /// The innermost loop that holds the block.
    pub fn loop_around(self, block: BlockId) -> Option<LoopRef<'a>> {
        self.nest(self.placed_block(block)?.function).around(block)
    }

    /// Whether control can come back to the block, through a loop or an irreducible cycle.
    pub fn is_on_cycle(self, block: BlockId) -> bool {
        let (mut seen, mut next) = (Set::default(), vec![block]);
        while let Some(from) = next.pop() {
            for &to in self.block(from).iter().flat_map(|from| &from.successors) {
                if to == block {
                    return true;
                }
                if seen.insert(to) {
                    next.push(to);
                }
            }
        }
        false
    }

    /// The blocks that can run, given the branches whose condition is a constant.
    pub fn reachable(self, function: GlobalId) -> Set<BlockId> {
        let mut next: Vec<_> = self.blocks(function).take(1).map(|entry| entry.id).collect();
        let mut reached: Set<BlockId> = next.iter().copied().collect();
        while let Some(block) = next.pop().and_then(|id| self.block(id)) {
            let is_branch = self.terminator(block.id).is_some_and(|end| self.opcode(end) == Opcode::Br);
            let ways =
                match (self.terminator(block.id).and_then(|end| self.condition(end)), block.successors.as_slice()) {
                    (Some(Operand::Constant(text)), [if_true, if_false]) if is_branch => {
                        match self.tables().integer(text) {
                            Some(1) => std::slice::from_ref(if_true),
                            Some(0) => std::slice::from_ref(if_false),
                            _ => &block.successors,
                        }
                    }
                    _ => &block.successors,
                };
            next.extend(ways.iter().filter(|&&way| reached.insert(way)));
        }
        reached
    }

    fn placed_block(self, id: BlockId) -> Option<&'a PlacedBlock> {
        checkpoint();
        match self.previous.and_then(|previous| previous.blocks.get(&id)) {
            Some(old) => old.as_ref(),
            None => self.module.blocks.get(&id),
        }
    }

    fn global(self, id: GlobalId) -> Option<&'a GlobalState> {
        checkpoint();
        match self.previous.and_then(|previous| previous.globals.get(&id)) {
            Some(old) => old.as_ref(),
            None => self.module.globals.get(&id),
        }
    }
}
