//! The fates of source variables.
//!
//! A variable is one annotation, and each record that gives it a location is a placement. Every function that holds it,
//! and every inlined call there, has an instance of its own. A step is judged by the records that each instance lost
//! and gained, since records hop to the next instruction whenever theirs is erased.

use std::collections::BTreeMap;

use ir::{Opcode, Operand};
use model::cause::VariableCause;
use model::ledger::{Carrier, Content, Placement};
use model::passes::Transform;
use model::{AnnotationId, BlockId, Class, Fate, GlobalId, InstId, NodeId, Trigger};

use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::Map;
use crate::classes::variables::{self, Record};
use crate::lineage::Relation;
use crate::wording::Subject;

const KEY: &str = "variable";
const DEEPEST_REWRITE: u32 = 4;

#[derive(Default)]
pub struct Variables {
    annotations: Map<NodeId, AnnotationId>,
    /// The carrier of each record that gives an instance a location. One that has lost all keeps its entry.
    carriers: Map<Instance, Vec<InstId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Instance {
    function: GlobalId,
    variable: NodeId,
    inlined_at: Option<NodeId>,
}

/// The records on the instructions that a step touched.
#[derive(Default)]
struct Exchange<'s> {
    old: Vec<Record<'s>>,
    new: Vec<Record<'s>>,
}

impl<'s> Draft<'_, 's> {
    pub fn follow_variables(&mut self) {
        let Some(mut known) = self.tracker.variables.take() else { return };
        let step = self.step;
        let mut exchanges = BTreeMap::<Instance, Exchange>::new();
        for &id in step.touched {
            let (old, new) = (step.before.instruction(id), step.after.instruction(id));
            let is_as_it_was = old.zip(new).is_some_and(|(old, new)| {
                old.function == new.function && old.records == new.records && old.operands == new.operands
            });
            if is_as_it_was {
                continue;
            }
            let old = old.map(|old| variables::records(step.before, old)).unwrap_or_default();
            let new = new.map(|new| variables::records(step.after, new)).unwrap_or_default();
            if old.is_empty() && new.is_empty() {
                continue;
            }
            old.into_iter().for_each(|record| exchanges.entry(instance(&record)).or_default().old.push(record));
            let mut placements = Vec::new();
            for record in new {
                if record.is_location() {
                    let annotation =
                        *known.annotations.entry(record.variable).or_insert_with(|| self.open_variable(&record));
                    placements.push(Placement {
                        annotation,
                        content: Content::Variable(record.variable),
                        inert: false,
                    });
                }
                exchanges.entry(instance(&record)).or_default().new.push(record);
            }
            self.records.insert(id, placements);
        }
        for (instance, exchange) in exchanges {
            let Some(&annotation) = known.annotations.get(&instance.variable) else { continue };
            let is_known = known.carriers.contains_key(&instance);
            let carriers = known.carriers.entry(instance).or_default();
            let had_location = !carriers.is_empty();
            carriers.retain(|&carrier| exchange.old.iter().all(|record| record.carrier.id != carrier));
            carriers.extend(exchange.new.iter().filter(|record| record.is_location()).map(|record| record.carrier.id));
            if had_location {
                self.judge_variable(annotation, instance, exchange, carriers);
            } else if let Some(first) = exchange.new.iter().find(|record| record.is_location()) {
                let is_copy = !is_known && !self.is_new_annotation(annotation);
                let cause = if is_copy { VariableCause::Copied } else { VariableCause::Described };
                self.record(self.variable_event(annotation, cause, instance).to(first.carrier));
            }
        }
        self.tracker.variables = Some(known);
    }

    fn open_variable(&mut self, record: &Record) -> AnnotationId {
        let view = self.step.after;
        let name = variables::name(view, record.variable);
        let id = self.open(KEY.into(), Class::Variable, name.into(), Carrier::Instruction(record.carrier.id));
        let (line, location) = self.step.lines.place_of_node(view, record.variable);
        // In IR, the line that computes its value says more than that of the next instruction.
        let value = record.operands().find_map(|operand| view.definition(operand));
        let value_line = value.and_then(|value| self.step.lines.of_instruction(view, value));
        let entry = &mut self.tracker.annotations[id.index()];
        (entry.line, entry.location) = (line.or(value_line).or(entry.line), location);
        entry.carrier_text =
            if name.is_empty() { "an unnamed variable".into() } else { format!("the variable `{name}`") };
        id
    }

    /// `left` carry the instance's locations after the step.
    fn judge_variable(
        &mut self,
        annotation: AnnotationId,
        instance: Instance,
        exchange: Exchange<'s>,
        left: &[InstId],
    ) {
        let kills = |records: &[Record]| records.iter().filter(|record| !record.is_location()).count();
        let is_killed = kills(&exchange.new) > kills(&exchange.old);
        let was_overwritten = !is_killed && kills(&exchange.new) > 0;
        let Exchange { mut old, mut new } = exchange;
        old.retain(Record::is_location);
        new.retain(Record::is_location);
        cancel(&mut old, &mut new, |old, new| old.says_the_same(new));
        cancel(&mut old, &mut new, |old, new| self.has_only_a_new_name(old, new));
        let Some(&first) = old.first() else { return };

        if let Some(cause) = rewriting(&old, &new) {
            self.record(self.variable_event(annotation, cause, instance).from(first.carrier).to(new[0].carrier));
        }
        let left_memory = !new.is_empty() && old.iter().any(|record| record.address.is_some());
        if left_memory || new.len() >= old.len() {
            return;
        }
        let losses = old.iter().filter_map(|record| {
            let cause = match left {
                [] if was_overwritten && record.operands().next().is_none() => Some(VariableCause::ValueDeleted),
                [] => Some(self.why_last_location_went(record)),
                _ if new.is_empty() => self.why_one_location_went(record, left, is_killed),
                _ => is_killed.then_some(VariableCause::PartlyDeleted),
            };
            Some((cause?, record))
        });
        let worst = losses.max_by_key(|&(cause, _)| (cause.result(), cause == VariableCause::LocationLost));
        let Some((cause, record)) = worst else { return };
        let mut event = self.variable_event(annotation, cause, instance).from(record.carrier);
        if let Some(value) = record.operands().next() {
            event = event.about(Subject::Value(instance.function, value));
            let living = self.step.after.definition(value).map(|living| living.id);
            event = event.carriers(None, living);
        }
        if cause.result() == Fate::Dropped
            && let Some(description) = self.restoring_record(record)
        {
            self.outcome.lost_records.push((annotation, description));
            event = event.trigger(Some(Trigger::Dropped));
        }
        self.record(event);
    }

    fn why_last_location_went(&self, record: &Record) -> VariableCause {
        let step = self.step;
        // The inliner leaves a function that it has made dead with a body of one `unreachable`.
        let first = step.after.body(record.carrier.function).next();
        if first.is_none_or(|first| step.is_new(first.id) && step.after.opcode(first) == Opcode::Unreachable) {
            VariableCause::FunctionDeleted
        } else if !self.value_lives_on(record) {
            VariableCause::ValueDeleted
        } else if step.pass.exists_to_remove(KEY) {
            VariableCause::PassRemovesIt
        } else if step.after.block(record.carrier.block).is_some() && !self.was_emptied(record.carrier.block) {
            if record.has_code_in_scope(step.after) { VariableCause::LocationLost } else { VariableCause::CodeDeleted }
        } else if self.code_lives_on(record.carrier.block) {
            VariableCause::BlockFolded
        } else {
            VariableCause::CodeDeleted
        }
    }

    /// `None` where nothing shows a loss: LLVM erases records that are repeated, overwritten at once, or in dead code.
    fn why_one_location_went(&self, record: &Record, left: &[InstId], is_killed: bool) -> Option<VariableCause> {
        if !self.value_lives_on(record) {
            return is_killed.then_some(VariableCause::PartlyDeleted);
        }
        let after = self.step.after;
        let others = left.iter().filter_map(|&id| after.instruction(id)).flat_map(|it| variables::records(after, it));
        let mut others = others.filter(|other| other.variable == record.variable);
        let is_repeated = others.any(|other| other.says_the_same(record) || self.has_only_a_new_name(record, &other));
        (is_killed && !is_repeated).then_some(VariableCause::PartlyLost)
    }

    fn value_lives_on(&self, record: &Record) -> bool {
        let (before, after, function) = (self.step.before, self.step.after, record.carrier.function);
        let arguments = |view: crate::program::View| view.header(function).map(|header| header.arguments.len());
        let is_equal = |old: InstId, new: InstId| {
            let (old, new) = (before.instruction(old), after.instruction(new));
            old.zip(new).is_some_and(|(old, new)| {
                // One that stands for several, as where the loads of two branches meet, has either's value.
                before.opcode(old) == after.opcode(new)
                    && before.shape(old).result == after.shape(new).result
                    && self.lineage.to(new.id).len() == 1
            })
        };
        record.operands().all(|operand| match operand {
            Operand::Instruction(id) => {
                let mut successors = self.lineage.from(id).iter().filter(|tie| tie.relation == Relation::Successor);
                let is_reused = self.step.pass.does(Transform::ClearFlags) && self.is_recomputed(id, DEEPEST_REWRITE);
                (!self.step.is_gone(id) && !is_reused)
                    || (record.value.is_some() && successors.any(|tie| is_equal(id, tie.to)))
            }
            _ => arguments(before) == arguments(after),
        })
    }

    /// `reassociate` keeps an expression's instructions, and gives them other operands and so other values.
    fn is_recomputed(&self, id: InstId, depth: u32) -> bool {
        let (Some(old), Some(new)) = (self.step.before.instruction(id), self.step.after.instruction(id)) else {
            return false;
        };
        let is_part = |operand: &Operand| match self.step.after.definition(*operand) {
            Some(inner) if depth > 0 && self.step.after.opcode(inner) == self.step.after.opcode(new) => {
                self.is_recomputed(inner.id, depth - 1)
            }
            _ => false,
        };
        new.operands.len() == 2
            && (old.operands.iter().any(|&was| !new.operands.contains(&self.lineage.current(was)))
                || new.operands.iter().any(is_part))
    }

    /// Whether a block that is gone was folded into its neighbours, and not found to be dead.
    fn code_lives_on(&self, block: BlockId) -> bool {
        let before = self.step.before;
        let is_work = |each: &&crate::program::Placed| {
            let is_record = before.intrinsic(each).is_some_and(|name| name.starts_with("llvm.dbg."));
            !is_record && !before.shape(each).terminator && before.opcode(each) != Opcode::Phi
        };
        let mut work = before.contents(block).filter(is_work).peekable();
        work.peek().is_none() || work.any(|each| !self.step.is_gone(each.id) || !self.lineage.from(each.id).is_empty())
    }

    /// A block that stays, after its code was hoisted out or found to be unreachable.
    fn was_emptied(&self, block: BlockId) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        let ends_unreachable = |view: crate::program::View| {
            view.terminator(block).is_some_and(|end| view.opcode(end) == Opcode::Unreachable)
        };
        let function = after.terminator(block).map(|end| end.function);
        let lost_code =
            before.contents(block).any(|each| after.instruction(each.id).is_some_and(|it| it.block != block));
        (after.contents(block).nth(1).is_none() && lost_code)
            || (ends_unreachable(after) && !ends_unreachable(before))
            || function.is_some_and(|function| !after.reachable(function).contains(&block))
    }

    /// The same record, on what replaced its values.
    fn has_only_a_new_name(&self, old: &Record, new: &Record) -> bool {
        let replaced = || old.operands().map(|operand| self.lineage.current(operand));
        (old.operations, old.fragment, old.address.is_some()) == (new.operations, new.fragment, new.address.is_some())
            && replaced().next().is_some()
            && replaced().filter(|it| matches!(it, Operand::Instruction(_) | Operand::Argument(_))).eq(new.operands())
    }

    fn variable_event(&self, annotation: AnnotationId, cause: VariableCause, instance: Instance) -> EventBuilder<'s> {
        let name = self.tracker.annotation(annotation).carrier_text.clone();
        EventBuilder::new(annotation, cause, instance.function).key(name)
    }
}

fn instance(record: &Record) -> Instance {
    Instance { function: record.carrier.function, variable: record.variable, inlined_at: record.inlined_at }
}

/// Takes out each old record together with one new record that stands for it.
fn cancel<'s>(old: &mut Vec<Record<'s>>, new: &mut Vec<Record<'s>>, stands_for: impl Fn(&Record, &Record) -> bool) {
    old.retain(|old| {
        let found = new.iter().position(|new| stands_for(old, new));
        found.map(|at| new.remove(at)).is_none()
    });
}

/// How the new records differ in kind from the old.
fn rewriting(old: &[Record], new: &[Record]) -> Option<VariableCause> {
    let is_new_piece = |new: &Record| !new.fragment.is_empty() && old.iter().all(|old| old.fragment != new.fragment);
    let has_new_operations = |new: &Record| old.iter().all(|old| old.operations != new.operations);
    let is_in_memory = |record: &Record| record.address.is_some();
    if new.iter().any(is_new_piece) {
        Some(VariableCause::Split)
    } else if old.iter().any(is_in_memory) && !new.is_empty() && !new.iter().any(is_in_memory) {
        Some(VariableCause::LeftMemory)
    } else {
        new.iter().any(has_new_operations).then_some(VariableCause::Salvaged)
    }
}
