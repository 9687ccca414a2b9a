//! One step, as every stage of the analysis sees it: the IR before and after, and what ran.

use ir::{GlobalDelta, Remark};
use model::ledger::Pass;
use model::passes::{self, KnownPass};
use model::probe::Facts;
use model::{BlockId, GlobalId, InstId, StepId};

use crate::lines::LineIndex;
use crate::program::job::Job;
use crate::program::nest::LoopRef;
use crate::program::numbers::Numbers;
use crate::program::{Module, Placed, Previous, View};

pub struct Step<'a> {
    pub id: StepId,
    pub pass: &'static KnownPass,
    is_rule: bool,
    pub before: View<'a>,
    pub after: View<'a>,
    pub deltas: &'a [GlobalDelta],
    pub remarks: &'a [Remark],
    /// Every instruction that is new, changed, gone or in another block.
    pub touched: &'a [InstId],
    pub lines: &'a LineIndex,
    previous: &'a Previous,
    /// Of unnamed values, before and after.
    pub numbers: (Numbers, Numbers),
}

impl<'a> Step<'a> {
    pub fn new(
        id: StepId,
        pass: &str,
        module: &'a Module,
        previous: &'a Previous,
        facts: &'a Facts,
        lines: &'a LineIndex,
    ) -> Self {
        let (before, after) = (module.before(previous), module.now());
        Step {
            id,
            pass: passes::lookup(pass),
            is_rule: pass == Pass::RULE,
            before,
            after,
            deltas: &facts.globals,
            remarks: &facts.remarks,
            touched: previous.touched(),
            lines,
            previous,
            numbers: Default::default(),
        }
    }

    pub fn is_input(&self) -> bool {
        self.id == StepId(0)
    }

    pub fn is_rule(&self) -> bool {
        self.is_rule
    }

    /// The function's loops in one of the two views, but for those at either end of its list that the step left alone.
    pub fn changed_loops(&self, view: View<'a>, function: GlobalId) -> impl Iterator<Item = LoopRef<'a>> + use<'a> {
        self.previous.kept_loops(function).into_iter().flat_map(move |kept| view.nest(function).between(kept))
    }

    pub fn is_new(&self, id: InstId) -> bool {
        self.before.instruction(id).is_none() && self.after.instruction(id).is_some()
    }

    pub fn is_gone(&self, id: InstId) -> bool {
        self.after.instruction(id).is_none()
    }

    pub fn has_new_block(&self, new: &Placed) -> bool {
        self.before.instruction(new.id).is_some_and(|old| old.block != new.block)
    }

    /// Whether `old` and the survivor `new` were in two arms of one choice, from which equals are hoisted and sunk.
    pub fn were_in_sibling_blocks(&self, old: &Placed, new: &Placed) -> bool {
        let Some(was) = self.before.instruction(new.id).filter(|was| was.block != old.block) else { return false };
        let ways = |block| self.before.block(block).map_or(&[][..], |block| &block.successors);
        let share_a_parent = ways(new.block).contains(&old.block) && ways(new.block).contains(&was.block);
        share_a_parent || ways(old.block).iter().any(|way| ways(was.block).contains(way))
    }

    /// Whether the instruction went elsewhere, as opposed to blocks being merged or split around it.
    pub fn has_moved(&self, id: InstId) -> bool {
        let (Some(old), Some(new)) = (self.before.instruction(id), self.after.instruction(id)) else {
            return false;
        };
        if old.function != new.function {
            return true;
        }
        if old.block == new.block {
            return false;
        }
        let (old_loop, new_loop) = (self.before.loop_around(old.block), self.after.loop_around(new.block));
        let left_a_living_loop = old_loop.is_some_and(|old_loop| {
            self.after.nest(new.function).by_id(old_loop.id).is_some_and(|same| !same.contains(new.block))
        });
        let entered_an_old_loop = new_loop.is_some_and(|new_loop| {
            let same = self.before.nest(old.function).by_id(new_loop.id);
            same.is_some_and(|same| !same.contains(old.block) && self.after.block(old.block).is_some())
        });
        if left_a_living_loop || entered_an_old_loop {
            return true;
        }
        if self.after.block(old.block).is_none() {
            return self.was_speculated(old.block, new.block);
        }
        let old_end = self.before.terminator(old.block).map(|end| end.id);
        let end_is_in = old_end.and_then(|end| self.after.instruction(end)).map(|end| end.block);
        if end_is_in == Some(new.block) {
            return false;
        }
        if self.before.block(new.block).is_some() {
            return true;
        }
        // A new block is a half of the old one if it took the old one's end away, or leads straight to it.
        let leads_back = self.after.block(new.block).is_some_and(|block| block.successors == [old.block]);
        end_is_in == Some(old.block) && !leads_back
    }

    /// A block that is gone was merged, unless the choice that led to it lives on as a select.
    fn was_speculated(&self, gone: BlockId, into: BlockId) -> bool {
        let leads_there = self.before.block(into).is_some_and(|block| block.successors.contains(&gone));
        let choice = self.before.terminator(into).filter(|_| leads_there).and_then(|end| self.before.condition(end));
        let selects_by_it =
            |select: &Placed| self.after.job(select) == Job::Select && self.after.condition(select) == choice;
        choice.is_some() && self.after.contents(into).any(|select| self.is_new(select.id) && selects_by_it(select))
    }
}
