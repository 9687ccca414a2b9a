//! Any part of the IR that a sentence can name, or that has a line.

use ir::Operand;
use model::GlobalId;

use super::nest::LoopRef;
use super::{Placed, View};

#[derive(Clone, Copy)]
pub enum Subject<'s> {
    Instruction(&'s Placed),
    Loop(LoopRef<'s>),
    Global(GlobalId),
    Block(model::BlockId),
    /// A value of this function.
    Value(GlobalId, Operand),
}

impl<'s> From<&'s Placed> for Subject<'s> {
    fn from(instruction: &'s Placed) -> Self {
        Subject::Instruction(instruction)
    }
}

impl<'s> From<LoopRef<'s>> for Subject<'s> {
    fn from(each: LoopRef<'s>) -> Self {
        Subject::Loop(each)
    }
}

impl From<GlobalId> for Subject<'_> {
    fn from(id: GlobalId) -> Self {
        Subject::Global(id)
    }
}

impl<'s> Subject<'s> {
    pub fn describe(self, view: View) -> String {
        match self {
            Subject::Instruction(instruction) => view.describe(instruction),
            Subject::Loop(each) => view.describe_loop(each),
            Subject::Global(id) => view.global_name(id),
            Subject::Block(id) => view.describe_block(id),
            Subject::Value(function, value) => {
                view.value_name(function, value).map_or("an unnamed value".into(), |name| format!("`{name}`"))
            }
        }
    }

    pub fn function(self) -> Option<GlobalId> {
        match self {
            Subject::Instruction(instruction) => Some(instruction.function),
            Subject::Loop(each) => Some(each.function),
            Subject::Global(id) | Subject::Value(id, _) => Some(id),
            Subject::Block(_) => None,
        }
    }

    pub fn instruction(self) -> Option<&'s Placed> {
        match self {
            Subject::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }
}
