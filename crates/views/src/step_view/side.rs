//! One global at one step, with its names and what the selection lights in it.

use std::sync::Arc;

use ir::print::{BAD_REFERENCE, Names, Printer};
use ir::{Instruction, Opcode, Operand, Shape};
use model::ledger::{Carrier, Placement};
use model::{BlockId, GlobalId, InstId, LoopId, StepId};

use super::lineage::Highlight;
use trail::{GlobalState, Result, Trail};

pub struct DiffSide<'a> {
    pub step: StepId,
    pub state: Arc<GlobalState>,
    pub printer: Printer<'a>,
    pub names: Names,
    pub lit: Highlight,
}

impl<'a> DiffSide<'a> {
    pub fn new(trail: &'a Trail, global: Option<GlobalId>, step: StepId) -> Result<Self> {
        let state = global.map(|global| trail.global_at(global, step)).transpose()?.unwrap_or_default();
        let printer = trail.printer(step)?;
        Ok(DiffSide { step, names: printer.names(&state), state, printer, lit: Highlight::default() })
    }

    pub fn holds(&self, instruction: InstId) -> bool {
        self.state.instructions.contains_key(&instruction)
    }

    pub fn shape(&self, instruction: &Instruction) -> Option<&'a Shape> {
        self.printer.tables.shape(instruction.shape)
    }

    pub fn opcode(&self, instruction: &Instruction) -> Opcode {
        self.printer.tables.opcode(instruction)
    }

    pub fn block_name(&self, block: BlockId) -> &str {
        self.names.block(block).unwrap_or(BAD_REFERENCE)
    }

    /// The name of the block that holds the instruction.
    pub fn home_name(&self, instruction: InstId) -> &str {
        self.state.block_of(instruction).map_or(BAD_REFERENCE, |block| self.block_name(block))
    }

    pub fn terminator(&self, block: BlockId) -> Option<&Instruction> {
        self.state.terminator(block)
    }

    /// What a branch or switch tests, or the terminator itself if no instruction gives that.
    pub fn condition<'s>(&'s self, terminator: &'s Instruction) -> &'s Instruction {
        match (self.opcode(terminator), terminator.operands.first()) {
            (Opcode::Br | Opcode::Switch, Some(Operand::Instruction(id))) => {
                self.state.instruction(*id).unwrap_or(terminator)
            }
            _ => terminator,
        }
    }

    pub fn placements(&self, instruction: InstId) -> &[Placement] {
        self.state.placements_on(Carrier::Instruction(instruction))
    }

    pub fn is_in_loop(&self, block: BlockId, id: LoopId) -> bool {
        self.state.loops_around(block).any(|around| around.id == id)
    }
}
