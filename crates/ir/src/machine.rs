//! Machine code, from instruction selection to the assembly printer. `probe/codegen/MachineCode.cpp` writes it.
//!
//! It shares only the tables with the IR. Debug instructions, such as `DBG_VALUE`, are left out.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Attachment, BlockId, GlobalId, MachineBlockId, MachineInstId, MemoryOperandId, NodeId, TextId};

/// What one step did to one function's machine code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta {
    pub function: GlobalId,
    /// New or changed.
    pub instructions: Vec<Instruction>,
    pub removed: Vec<MachineInstId>,
    /// New or changed.
    pub blocks: Vec<Block>,
    /// Every block in order, when that changed. Blocks not listed are gone.
    pub order: Option<Vec<MachineBlockId>>,
    /// Every loop, parents first, when any of them changed.
    pub loops: Option<Vec<Loop>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    pub id: MachineInstId,
    /// As LLVM prints it, up to its memory operands.
    pub text: String,
    /// The target's name for it, such as `MOV32rm`.
    pub opcode: TextId,
    /// A bit for each [`Trait`].
    pub traits: u32,
    pub location: Option<NodeId>,
    pub memory: Vec<MemoryOperand>,
}

/// The order is that of the bits in [`Instruction::traits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    Loads,
    Stores,
    Calls,
    /// A conditional or an indirect branch.
    Chooses,
    /// A marker such as `KILL`, or the head of a bundle.
    EmitsNothing,
    /// It is issued together with the instruction before it.
    InBundle,
    /// LLVM 16 has no such flag.
    Unpredictable,
}

/// What LLVM remembers of the memory that an instruction touches. Copies of an instruction share it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryOperand {
    pub id: MemoryOperandId,
    /// As LLVM prints it, without its metadata: `(load (s32) from %ir.p)`.
    pub text: String,
    pub reads: bool,
    pub writes: bool,
    pub nontemporal: bool,
    pub invariant: bool,
    /// It names an IR value, or something of the code generator's own such as a spill slot.
    pub has_address: bool,
    /// Only if its address is an IR value.
    pub extent: Option<Extent>,
    /// `tbaa`, `alias.scope`, `noalias` and `range`.
    pub metadata: Vec<Attachment>,
}

/// Some bytes at a constant distance from a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// Numbers the pointers of one function.
    pub base: u32,
    pub offset: i64,
    /// 0 if it is not known.
    pub size: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub id: MachineBlockId,
    /// The N of `%bb.N`, which passes change.
    pub number: u32,
    /// The IR block that it was made for.
    pub origin: Option<BlockId>,
    /// In bytes.
    pub align: u64,
    pub instructions: Vec<MachineInstId>,
    pub successors: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub to: MachineBlockId,
    /// Out of 2³¹. Unoptimized code has none.
    pub probability: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub header: MachineBlockId,
    /// An earlier index in the same list.
    pub parent: Option<u32>,
    /// Its blocks that are in no inner loop.
    pub blocks: Vec<MachineBlockId>,
    pub latches: Vec<MachineBlockId>,
    /// The `!llvm.loop` node that LLVM finds for it, through the IR blocks behind its own.
    pub id_node: Option<NodeId>,
}

/// One function's machine code at one step. No id in it is checked, and one that names nothing is passed over.
#[derive(Clone, Debug, Default)]
pub struct Function {
    order: Vec<MachineBlockId>,
    blocks: FxHashMap<MachineBlockId, Block>,
    instructions: FxHashMap<MachineInstId, Instruction>,
    homes: FxHashMap<MachineInstId, MachineBlockId>,
    pub loops: Vec<Loop>,
}

impl Instruction {
    pub fn is(&self, what: Trait) -> bool {
        self.traits >> what as u32 & 1 == 1
    }
}

impl Extent {
    pub fn overlaps(self, other: Extent) -> bool {
        let ends_after =
            |extent: Extent, at: i64| i128::from(extent.offset) + i128::from(extent.size.max(1)) > at.into();
        self.base == other.base && ends_after(self, other.offset) && ends_after(other, self.offset)
    }
}

impl Edge {
    pub fn percent(self) -> Option<f64> {
        Some(100.0 * f64::from(self.probability?) / f64::from(1u32 << 31))
    }
}

impl Function {
    pub fn apply(&mut self, delta: &Delta) {
        for id in &delta.removed {
            self.instructions.remove(id);
            self.homes.remove(id);
        }
        self.instructions.extend(delta.instructions.iter().map(|instruction| (instruction.id, instruction.clone())));
        for block in &delta.blocks {
            self.homes.extend(block.instructions.iter().map(|&id| (id, block.id)));
            self.blocks.insert(block.id, block.clone());
        }
        if let Some(order) = &delta.order {
            let mut former = std::mem::take(&mut self.blocks);
            self.blocks = order.iter().filter_map(|id| Some((*id, former.remove(id)?))).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            self.order = order.iter().copied().filter(|&id| seen.insert(id)).collect();
        }
        if let Some(loops) = &delta.loops {
            self.loops.clone_from(loops);
        }
    }

    /// The number of its instructions.
    pub fn size(&self) -> usize {
        self.instructions.len()
    }

    /// In the order of the layout.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.order.iter().filter_map(|id| self.blocks.get(id))
    }

    pub fn block(&self, id: MachineBlockId) -> Option<&Block> {
        self.blocks.get(&id)
    }

    pub fn instruction(&self, id: MachineInstId) -> Option<&Instruction> {
        self.instructions.get(&id)
    }

    pub fn block_of(&self, id: MachineInstId) -> Option<&Block> {
        self.block(*self.homes.get(&id)?)
    }

    pub fn contents<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Instruction> {
        block.instructions.iter().filter_map(|&id| self.instruction(id))
    }

    /// The index of a loop, and then those of the loops around it.
    pub fn outward(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&inner| {
            self.loops.get(inner)?.parent.map(|parent| parent as usize).filter(|&parent| parent < inner)
        })
    }

    /// The blocks of a loop and of the loops in it, in the order of the layout.
    pub fn blocks_in_loop(&self, index: usize) -> impl Iterator<Item = &Block> {
        let within = (index..self.loops.len()).filter(|&inner| self.outward(inner).any(|outer| outer == index));
        let members: rustc_hash::FxHashSet<_> = within.flat_map(|inner| &self.loops[inner].blocks).collect();
        self.blocks().filter(move |block| members.contains(&block.id))
    }
}
