//! The record that would give a variable back the location that it lost.

use ir::{Opcode, Operand};
use model::probe::{DescribedValue, Description};

use super::draft::Draft;
use crate::classes::variables::Record;
use crate::lineage::Relation;
use crate::program::Placed;

impl Draft<'_, '_> {
    /// `None` unless the record was about one instruction or argument.
    pub fn restoring_record(&self, lost: &Record) -> Option<Description> {
        let mut operands = lost.operands();
        let (Some(operand), None) = (operands.next(), operands.next()) else { return None };
        let (value, definition) = match operand {
            Operand::Argument(number) => (DescribedValue::Argument(number), None),
            Operand::Instruction(id) => {
                let successors = self.lineage.from(id).iter().filter(|tie| tie.relation == Relation::Successor);
                let mut living = [id].into_iter().chain(successors.map(|tie| tie.to));
                let living = living.find_map(|id| self.step.after.instruction(id))?;
                (DescribedValue::Instruction(living.id), Some(living))
            }
            _ => return None,
        };
        let fragment = if lost.fragment.is_empty() { "" } else { "DW_OP_LLVM_fragment" };
        let elements = [lost.operations, fragment, lost.fragment].into_iter().flat_map(|part| part.split(','));
        Some(Description {
            before: self.place_of_record(lost).or_else(|| self.place_after(lost, definition))?.id,
            variable: lost.variable,
            location: lost.location?,
            is_address: lost.value.is_none(),
            value,
            expression: elements.map(str::trim).filter(|element| !element.is_empty()).map(String::from).collect(),
        })
    }

    /// The first instruction after the record that is still in its block.
    fn place_of_record(&self, lost: &Record) -> Option<&Placed> {
        let rest = self.step.before.contents(lost.carrier.block).skip_while(|each| each.id != lost.carrier.id);
        let mut kept = rest.filter_map(|each| self.step.after.instruction(each.id));
        kept.find(|each| each.block == lost.carrier.block && self.can_follow_a_record(each))
    }

    fn place_after(&self, lost: &Record, definition: Option<&Placed>) -> Option<&Placed> {
        let after = self.step.after;
        let Some(definition) = definition else {
            return after.body(lost.carrier.function).find(|each| self.can_follow_a_record(each));
        };
        let mut rest = after.contents(definition.block).skip_while(|each| each.id != definition.id).skip(1);
        rest.find(|each| self.can_follow_a_record(each))
    }

    /// A call of `llvm.dbg.value` may be the very one that killed the location, so the new record goes after it.
    fn can_follow_a_record(&self, instruction: &Placed) -> bool {
        let after = self.step.after;
        !matches!(
            after.opcode(instruction),
            Opcode::Phi | Opcode::LandingPad | Opcode::CatchPad | Opcode::CleanupPad | Opcode::CatchSwitch
        ) && !after.intrinsic(instruction).is_some_and(|name| name.starts_with("llvm.dbg."))
    }
}
