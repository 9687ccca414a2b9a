//! An instruction that lacks a mark which it, or an instruction that it stands for, had before the step.
//!
//! A drop is by design only if the IR shows why. The questions here are that evidence.

use ir::{Opcode, Operand};
use model::catalog::Entry;
use model::cause::LossCause;

use super::Mark;
use crate::lineage::{Lineage, LoopLineage, Relation, is_speculated};
use crate::program::{Placed, View};
use crate::step::Step;

const MOST_SIBLINGS: usize = 16;

pub struct DropSite<'a, 's> {
    pub step: &'a Step<'s>,
    pub lineage: &'a Lineage,
    pub loops: &'a LoopLineage,
    pub mark: Mark,
    pub entry: Option<&'static Entry>,
    /// A pass made the annotation; the input did not have it.
    pub was_added_by_a_pass: bool,
    pub old: &'s Placed,
    pub new: &'s Placed,
    /// `None` if the two are one instruction.
    pub relation: Option<Relation>,
    /// Another instruction that stands for `old` has the mark.
    pub is_kept_elsewhere: bool,
    /// Each instruction that went into `new`, with its mark of this kind.
    pub inputs: Vec<(&'s Placed, Option<Mark>)>,
}

impl DropSite<'_, '_> {
    pub fn is_merge(&self) -> bool {
        self.inputs.len() > 1
    }

    /// Whether one of the merged instructions lacked the mark, or said something else.
    pub fn inputs_disagree(&self) -> bool {
        let agrees = |input: Option<Mark>| input.is_some_and(|input| input.says_the_same(self.mark, self.step.after));
        self.is_merge() && !self.inputs.iter().all(|&(_, input)| agrees(input))
    }

    pub fn is_in_another_block(&self) -> bool {
        self.old.block != self.new.block && (self.step.is_new(self.new.id) || self.step.has_new_block(self.new))
    }

    /// Whether it may now run where none of its inputs ran. A pass that makes several successors, such as a store for
    /// each exit of a loop, gives all of them the same metadata, so one that is speculated speaks for the rest.
    pub fn is_speculated(&self) -> bool {
        // A path on which another load of that address made the same claim is no new path.
        self.runs_on_a_new_path(|_| true)
    }

    /// Whether it is speculated but for equal loads that live on unchanged. LLVM does not look for those.
    pub fn is_speculated_beside_an_equal(&self) -> bool {
        let is_unchanged =
            |twin: &Placed| self.step.after.instruction(twin.id).is_some_and(|now| now.metadata == twin.metadata);
        self.runs_on_a_new_path(|twin| !is_unchanged(twin))
    }

    fn runs_on_a_new_path(&self, counts: impl Fn(&Placed) -> bool) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        if !self.step.is_new(self.new.id) && !self.step.has_new_block(self.new) {
            return false;
        }
        let mut olds: Vec<_> = self.inputs.iter().map(|(old, _)| *old).collect();
        if before.opcode(self.old) == Opcode::Load {
            olds.extend(self.lineage.twins(self.step, self.old).into_iter().filter(|twin| counts(twin)));
        }
        let siblings = self.lineage.from(self.old.id).iter().filter_map(|tie| after.instruction(tie.to));
        let siblings =
            siblings.filter(|it| after.opcode(it) == Opcode::Store && self.step.is_new(it.id) && it.id != self.new.id);
        let mut all = [self.new].into_iter().chain(siblings.take(MOST_SIBLINGS));
        all.any(|new| is_speculated(self.step, self.lineage, self.loops, &olds, new))
    }

    /// Whether something now uses its value that did not before. A value that could be poison, unnoticed, no longer may.
    pub fn has_new_use(&self) -> bool {
        !self.step.is_new(self.new.id) && self.lineage.has_new_use(self.step, self.new.id)
    }

    /// Whether the same instruction now works on other values, and not merely on their replacements.
    pub fn has_new_operands(&self) -> bool {
        self.relation.is_none() && (0..self.old.operands.len()).any(|index| self.has_new_operand(index))
    }

    /// Whether a successor computes from other values, and has not taken over the old one's uses.
    pub fn has_another_result(&self) -> bool {
        let is_same = |(&was, &now): (&Operand, &Operand)| self.is_same_value(was, now);
        self.relation == Some(Relation::Successor)
            && self.step.before.computes(self.old)
            && self.lineage.replacement(self.old.id).is_none()
            && !self.old.operands.iter().zip(&self.new.operands).all(is_same)
            && self.step.after.shape(self.new).result_type.lanes == self.step.before.shape(self.old).result_type.lanes
    }

    pub fn has_new_operand(&self, index: usize) -> bool {
        let (Some(&was), Some(&now)) = (self.old.operands.get(index), self.new.operands.get(index)) else {
            return true;
        };
        let behind = self.step.before.strip_no_ops(was);
        ![was, behind].into_iter().any(|same| same == now || self.lineage.current(same) == now)
    }

    /// Whether an operand after the step is what one was before it, or a vector that holds that.
    pub fn is_same_value(&self, was: Operand, now: Operand) -> bool {
        let DropSite { step, lineage, .. } = *self;
        let defined = step.after.definition(now);
        let stands_for_it =
            defined.is_some_and(|new| lineage.to(new.id).iter().any(|tie| Operand::Instruction(tie.from) == was));
        let is_gathered = match defined {
            Some(new) => matches!(step.after.opcode(new), Opcode::InsertElement | Opcode::ShuffleVector),
            None => matches!((was, now), (Operand::Constant(_), Operand::Constant(_))),
        };
        let is_vectorized =
            step.after.shape(self.new).result_type.lanes > step.before.shape(self.old).result_type.lanes;
        lineage.is_same_value(step, was, now, 1) || (is_vectorized && (stands_for_it || is_gathered))
    }

    pub fn has_new_type(&self) -> bool {
        self.step.before.shape(self.old).result != self.step.after.shape(self.new).result
    }

    /// Whether it touches a stack slot that has taken another's place.
    pub fn touches_a_merged_slot(&self) -> bool {
        let after = self.step.after;
        let is_merged_slot = |slot: &Placed| {
            after.opcode(slot) == Opcode::Alloca
                && !self.step.is_new(slot.id)
                && !self.lineage.replaced_by(slot.id).is_empty()
        };
        let mut objects = self.new.operands.iter().flat_map(|&operand| after.underlying_objects(operand));
        objects.any(|object| after.definition(object).is_some_and(is_merged_slot))
    }

    /// Whether it reads or writes more than all its inputs did together, and not as a vector of them.
    pub fn is_widened(&self) -> bool {
        let bits = |view: View, placed| view.shape(placed).accessed_type.map(|moved| moved.bits);
        let had: Option<u64> = self.inputs.iter().map(|(old, _)| bits(self.step.before, old)).sum();
        let is_in_vector_loop = self.loops.vectorized.iter().any(|(_, made)| made.contains(&self.new.block));
        !is_in_vector_loop && had.zip(bits(self.step.after, self.new)).is_some_and(|(had, has)| has > had)
    }

    pub fn became_a_direct_call(&self) -> bool {
        let is_indirect = matches!(self.old.operands.last(), Some(Operand::Instruction(_) | Operand::Argument(_)));
        let is_direct = self.step.after.tables().callee(self.new).is_some();
        is_direct && (is_indirect || self.entry.is_some_and(|entry| entry.key != "prof"))
    }

    /// The cause of a drop that nothing explains.
    pub fn unexplained(&self) -> LossCause {
        match self.relation {
            _ if self.is_merge() && !self.inputs_disagree() => LossCause::LostInMerge,
            None => LossCause::TakenOff,
            Some(Relation::Copy) => LossCause::NotCopied,
            Some(Relation::Successor | Relation::Similar) => LossCause::NotCarriedOver,
        }
    }
}
