//! The numbers that LLVM prints for unnamed values. They change at every step and take a walk of the whole function to
//! find, so only warnings use them.

use std::cell::RefCell;

use ir::Operand;
use model::GlobalId;

use super::View;
use crate::Map;

/// For one side of one step.
#[derive(Default)]
pub struct Numbers(RefCell<Map<GlobalId, Map<Operand, usize>>>);

impl Numbers {
    pub fn of(&self, view: View, function: GlobalId, value: Operand) -> Option<usize> {
        self.0.borrow_mut().entry(function).or_insert_with(|| number(view, function)).get(&value).copied()
    }
}

fn number(view: View, function: GlobalId) -> Map<Operand, usize> {
    let arguments = view.header(function).into_iter().flat_map(|header| header.arguments.iter().zip(0..));
    let mut unnamed: Vec<_> =
        arguments.filter(|(name, _)| name.is_empty()).map(|(_, index)| Operand::Argument(index)).collect();
    for block in view.blocks(function) {
        if block.name.is_empty() {
            unnamed.push(Operand::Block(block.id));
        }
        let values = view.contents(block.id).filter(|each| each.name.is_empty() && view.shape(each).has_result());
        unnamed.extend(values.map(|each| Operand::Instruction(each.id)));
    }
    unnamed.into_iter().zip(0..).collect()
}
