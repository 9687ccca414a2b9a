//! Annotations that are calls. A removed assume or expectation is dropped if its subject is still in use.

use ir::{Opcode, Operand, ShapeId};
use model::cause::{ChangeCause, LossCause};
use model::{BlockId, Evidence, GlobalId, StepId};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::classes::Kind;
use crate::lineage::is_speculated;
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::wording::{EventCause, Subject};
use crate::{Map, Set};

const ASSUME: &str = "llvm.assume";

/// A function after the step. Worked out when it first loses a hint.
pub struct LiveCode<'s> {
    reachable: Set<BlockId>,
    used: Set<Operand>,
    /// The assumes, by their operands.
    assumes: Map<&'s [Operand], &'s Placed>,
    /// The assumes, by the shape and the operands of their conditions.
    assumed_tests: Map<(ShapeId, Vec<Operand>), &'s Placed>,
    /// For each block that is entered only when a condition is true, that condition.
    guards: Map<BlockId, Operand>,
    /// The blocks that hold a store which marks them as unreachable.
    marked_blocks: Set<BlockId>,
}

impl<'s> Draft<'_, 's> {
    /// A call's content is its arguments. That one of them was renamed or rebuilt is no change.
    pub fn record_hint_rewrite(&mut self, old: &'s Placed, tracked: Tracked, new: &'s Placed) {
        let became_constant = |(was, now): (&Operand, &Operand)| {
            !matches!(was, Operand::Constant(_)) && matches!(now, Operand::Constant(_))
        };
        if old.operands.len() != new.operands.len() || old.operands.iter().zip(&new.operands).any(became_constant) {
            let event = EventBuilder::new(tracked.annotation, ChangeCause::ArgumentsChanged, new.function);
            self.record(event.from(old).to(new).content(String::new(), tracked.mark.text(self.step.after, Some(new))));
        }
    }

    /// Says whether this was an assume or an expectation that was removed from living code.
    pub fn record_hint_loss(&mut self, old: &'s Placed, tracked: Tracked) -> bool {
        let step = self.step;
        let Kind::Intrinsic(key @ (ASSUME | "llvm.expect" | "llvm.expect.with.probability")) = tracked.mark.kind else {
            return false;
        };
        let condition = old.operands.first().map(|&was| self.lineage.current(was));
        if key == ASSUME && matches!(condition, Some(Operand::Constant(it)) if step.after.tables().text(it) == "false")
        {
            self.record(EventBuilder::new(tracked.annotation, LossCause::AssumeFalse, old.function).from(old));
            return true;
        }
        if !self.was_in_living_code(old) {
            return false;
        }
        self.live_code.entry(old.function).or_insert_with(|| LiveCode::of(step.after, old.function));
        let code = &self.live_code[&old.function];
        let event = |cause: EventCause| EventBuilder::new(tracked.annotation, cause, old.function).from(old);

        let operands: Vec<_> = old.operands.iter().map(|&operand| self.lineage.current(operand)).collect();
        let twin = code.assumes.get(&operands[..]).copied().filter(|_| operands.iter().any(is_variable));
        if let Some(twin) = twin.or_else(|| self.assume_of_an_equal_test(old, code))
            && let Some(other) = self.new_marks(twin.id).iter().find(|other| other.mark.kind == tracked.mark.kind)
        {
            let merged = event(ChangeCause::AssumeRepeated.into()).to(twin).became(other.annotation);
            self.record(merged.evidence(Evidence::Inferred));
            return true;
        }
        if step.after.block(old.block).is_some() && !code.reachable.contains(&old.block) {
            return false;
        }
        if key == ASSUME && code.marked_blocks.contains(&old.block) && self.gave_way_to_a_mark(old) {
            self.record(event(LossCause::AssumeFalse.into()).evidence(Evidence::Inferred));
            return true;
        }
        let subjects = if key == ASSUME { step.before.subjects(old) } else { old.operands[..1].to_vec() };
        let mut subjects = subjects.into_iter().map(|subject| self.lineage.current(subject));
        let Some(subject) = subjects.find(|subject| is_variable(subject) && code.used.contains(subject)) else {
            return false;
        };
        let cause = if key == ASSUME { self.why_assume_went(old, tracked, code) } else { LossCause::ExpectUnused };
        let survivor = step.after.definition(subject).map(|placed| placed.id);
        self.record(event(cause.into()).to(Subject::Value(old.function, subject)).carriers(None, survivor));
        true
    }

    /// `early-cse` makes a test `true` once an equal one has been assumed, so the two assumes share no operand.
    fn assume_of_an_equal_test(&self, old: &Placed, code: &LiveCode<'s>) -> Option<&'s Placed> {
        let test = self.step.before.definition(*old.operands.first()?)?;
        let operands: Vec<_> = test.operands.iter().map(|&operand| self.lineage.current(operand)).collect();
        let twin = code.assumed_tests.get(&(test.shape, operands)).copied();
        twin.filter(|twin| twin.shape == old.shape && twin.operands.get(1..) == old.operands.get(1..))
    }

    /// `gvn` marks the very place of an assume that it finds to be false as unreachable.
    fn gave_way_to_a_mark(&self, old: &Placed) -> bool {
        let step = self.step;
        let is_kept = |each: &&Placed| step.after.instruction(each.id).is_some_and(|now| now.block == old.block);
        let previous = step.before.contents(old.block).take_while(|each| each.id != old.id).filter(is_kept).last();
        let rest = step.after.contents(old.block).skip_while(|each| previous.is_some_and(|it| it.id != each.id));
        let mut in_its_place = rest.skip(usize::from(previous.is_some())).take_while(|each| step.is_new(each.id));
        in_its_place.any(|new| step.after.marks_unreachable(new))
    }

    fn why_assume_went(&self, old: &'s Placed, tracked: Tracked, code: &LiveCode) -> LossCause {
        let step = self.step;
        let was = old.operands[0];
        let condition = self.lineage.current(was);
        let facts = step.before.assumed_facts(old);
        let is_stated =
            |&(value, fact): &(Operand, _)| step.after.states(old.function, self.lineage.current(value), fact);
        let is_proved = (condition != was && !is_variable(&condition))
            || code.guards.get(&old.block) == Some(&condition)
            || (!facts.is_empty() && facts.iter().all(is_stated));
        // Its block was folded into one that always runs: the instructions beside it show where that went.
        let is_speculated = || {
            let mut neighbours = step.before.contents(old.block).filter_map(|each| step.after.instruction(each.id));
            let moved = neighbours.find(|now| now.block != old.block && !step.after.shape(now).terminator);
            moved.is_some_and(|now| is_speculated(step, self.lineage, self.loops, &[old], now))
        };
        if is_proved {
            LossCause::AssumeProved
        } else if step.pass.exists_to_remove(ASSUME) {
            LossCause::PassRemovesIt
        } else if is_speculated() {
            LossCause::AssumeSpeculated
        } else if self.tracker.annotation(tracked.annotation).born > StepId(0) {
            LossCause::OwnAssumeRemoved
        } else {
            LossCause::AssumeRemoved
        }
    }

    /// Whether the code around a removed instruction lives on.
    fn was_in_living_code(&self, old: &Placed) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        let ends_unreachable =
            |view: View| view.terminator(old.block).is_some_and(|end| view.opcode(end) == Opcode::Unreachable);
        match after.block(old.block) {
            _ if old.operands.is_empty() => false,
            Some(_) => ends_unreachable(before) || !ends_unreachable(after),
            None => before.contents(old.block).any(|neighbour| !self.step.is_gone(neighbour.id)),
        }
    }
}

impl<'s> LiveCode<'s> {
    fn of(view: View<'s>, function: GlobalId) -> Self {
        let (used, assumes, assumed_tests, guards, marked_blocks) = Default::default();
        let mut code =
            LiveCode { reachable: view.reachable(function), used, assumes, assumed_tests, guards, marked_blocks };
        for instruction in view.body(function).filter(|each| code.reachable.contains(&each.block)) {
            code.used.extend(&instruction.operands);
            if view.marks_unreachable(instruction) {
                code.marked_blocks.insert(instruction.block);
            }
            if view.intrinsic(instruction) == Some(ASSUME) {
                code.assumes.entry(&instruction.operands).or_insert(instruction);
                if let Some(test) = instruction.operands.first().and_then(|&it| view.definition(it))
                    && view.job(test) == Job::Test
                {
                    code.assumed_tests.entry((test.shape, test.operands.to_vec())).or_insert(instruction);
                }
            }
        }
        let mut entered = Set::default();
        for block in view.blocks(function) {
            let branch = view.terminator(block.id).filter(|end| view.opcode(end) == Opcode::Br);
            for (way, &next) in block.successors.iter().enumerate() {
                match branch.and_then(|branch| view.condition(branch)) {
                    Some(condition) if entered.insert(next) && way == 0 => code.guards.insert(next, condition),
                    _ => {
                        entered.insert(next);
                        code.guards.remove(&next)
                    }
                };
            }
        }
        code
    }
}

fn is_variable(operand: &Operand) -> bool {
    matches!(operand, Operand::Instruction(_) | Operand::Argument(_))
}
