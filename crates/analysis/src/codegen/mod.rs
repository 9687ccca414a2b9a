//! The ledger in the code generator.
//!
//! Its passes on IR are steps like the optimizer's. From instruction selection on, the IR stands still, and three kinds
//! of annotation have a place in machine code: `memory`, `choices` and `loops` follow one each. Any other has no event.

mod choices;
mod loops;
mod memory;
mod readers;
mod recorder;

use ir::{Remark, Unit};
use model::cause::CodegenCause;
use model::ledger::{Annotation, Event, Pass};
use model::machine::{Assembly, IR_NESTING, MACHINE_NESTING, Revision, State, Target};
use model::probe::{CodegenMessage, CodegenPass, MachineChange};
use model::{AnnotationId, Fate, GlobalId, PassId, Severity, Stage, StepId, StepState};

use self::memory::Former;
use self::readers::Schedule;
use self::recorder::Recorder;
use crate::interrupted::UnfinishedStep;
use crate::ledger::Tracker;
use crate::program::View;
use crate::{Analysis, Error, Fed, Map, wording};

/// What the code generator made.
#[derive(Default)]
pub struct Generated {
    /// Why it could not start.
    pub fault: Option<String>,
    /// Its passes in order, by name. Empty if it did not start.
    pub passes: Vec<String>,
    /// Set if it ran to its end.
    pub assembly: Option<Assembly>,
    /// Each function's last machine code, in order of id.
    pub functions: Vec<(GlobalId, State)>,
}

#[derive(Default)]
pub struct Codegen {
    fault: Option<String>,
    target: Target,
    passes: Vec<CodegenPass>,
    ids: Vec<PassId>,
    /// The pass that is running, as far as the probe could foresee.
    expected: Option<(PassId, Unit)>,
    functions: Map<GlobalId, Followed>,
    /// Those of machine steps. The tracker has the others.
    events: Vec<Event>,
    /// By annotation, the machine instructions that have it.
    counts: Map<AnnotationId, u32>,
    assembly: Option<Assembly>,
}

#[derive(Default)]
struct Followed {
    state: State,
    operands: memory::Operands,
    choices: choices::Choices,
    loops: loops::Loops,
}

impl Analysis {
    pub(crate) fn feed_codegen(&mut self, message: CodegenMessage) -> Result<Fed, Error> {
        match message {
            CodegenMessage::Unavailable(fault) => self.codegen.fault = Some(fault),
            CodegenMessage::Start { target, passes } => self.start_codegen(target, passes)?,
            CodegenMessage::Expect { pass, function } => {
                self.codegen.expected = Some(self.codegen.run(pass, function)?)
            }
            CodegenMessage::Ran { pass, function, facts, machine } => {
                let (id, unit) = self.codegen.run(pass, function)?;
                self.codegen.expected = None;
                let Some(facts) = facts else {
                    self.outline.add_step(id, unit, StepState::Unchanged, Vec::new());
                    return Ok(Fed::default());
                };
                let step = self.outline.next_step();
                let mut fed = self.take_step(id, unit, *facts, self.awaits_edits())?;
                let remarks = fed.record.as_ref().map_or(&[][..], |record| &record.remarks);
                self.unfinished = Some(UnfinishedStep { id: step, pass: id, unit });
                for change in machine {
                    self.outline.note_machine_change(change.delta.function);
                    let at = Position { step, pass: pass as usize, remarks };
                    fed.machine.push(self.codegen.follow(at, self.module.now(), &self.tracker, change));
                }
                self.unfinished = None;
                return Ok(fed);
            }
            CodegenMessage::Assembly { text, starts } => {
                self.codegen.expected = None;
                self.codegen.assembly = Some(Assembly { target: self.codegen.target.clone(), text, starts });
            }
        }
        Ok(Fed::default())
    }

    fn start_codegen(&mut self, target: Target, mut passes: Vec<CodegenPass>) -> Result<(), Error> {
        if self.codegen.has_started() {
            return Err(Error("two code generators"));
        }
        self.end_optimizer();
        for CodegenPass { name, title, on_machine_code } in &mut passes {
            // The assembly printer and a few others are not registered under any name.
            if name.is_empty() {
                *name = title.to_lowercase().replace(' ', "-");
            }
            let nesting = if *on_machine_code { &MACHINE_NESTING[..] } else { &IR_NESTING };
            self.codegen.ids.push(self.outline.add_pass(Pass {
                text: name.clone(),
                name: name.clone(),
                class: title.clone(),
                nesting: nesting.iter().map(|&level| level.into()).collect(),
                offset: None,
                stage: Stage::Codegen,
            }));
        }
        (self.codegen.target, self.codegen.passes) = (target, passes);
        Ok(())
    }

    /// To be called before [`Analysis::finish`].
    pub fn take_generated(&mut self) -> Generated {
        let codegen = &mut self.codegen;
        let mut functions: Vec<_> = codegen.functions.drain().map(|(id, followed)| (id, followed.state)).collect();
        functions.sort_unstable_by_key(|&(id, _)| id);
        let passes = codegen.passes.iter().map(|pass| pass.name.clone()).collect();
        Generated { fault: codegen.fault.take(), passes, assembly: codegen.assembly.take(), functions }
    }
}

#[derive(Clone, Copy)]
struct Position<'a> {
    step: StepId,
    /// An index in the code generator's passes.
    pass: usize,
    remarks: &'a [Remark],
}

impl Codegen {
    pub fn has_started(&self) -> bool {
        !self.passes.is_empty()
    }

    pub fn expected(&self) -> Option<(PassId, Unit)> {
        self.expected
    }

    /// Takes the warning off what the code generator's passes on IR did to annotations that only the optimizer reads,
    /// and adds the events of its machine passes.
    pub fn complete(mut self, events: &mut Vec<Event>, annotations: &[Annotation], outline: &model::ledger::Outline) {
        let first = model::machine::codegen_steps(outline).start;
        let in_codegen = events.iter_mut().rev().take_while(|event| event.step.index() >= first);
        for event in in_codegen.filter(|event| event.severity == Severity::Warning) {
            let pass = outline.steps[event.step.index()].pass;
            let Some(now) = self.ids.iter().position(|&id| id == pass) else { continue };
            let cause = match event.fate {
                Fate::Moved => CodegenCause::MovedUnread,
                Fate::Cloned => CodegenCause::CopiedUnread,
                Fate::Dropped => CodegenCause::DroppedUnread,
                _ => continue,
            };
            if (Schedule { passes: &self.passes, now }).is_spent_in_ir(&annotations[event.annotation.index()].key) {
                (event.severity, event.message) = wording::codegen::word(cause, &event.message, "");
                event.cause = cause.into();
            }
        }
        if !self.events.is_empty() {
            events.append(&mut self.events);
            events.sort_by_key(|event| event.step);
        }
    }

    fn run(&self, pass: u32, function: Option<GlobalId>) -> Result<(PassId, Unit), Error> {
        let id = self.ids.get(pass as usize).ok_or(Error("an unknown pass of the code generator"))?;
        Ok((*id, function.map_or(Unit::Module, Unit::Function)))
    }

    fn follow(&mut self, at: Position, ir: View, tracker: &Tracker, change: MachineChange) -> Revision {
        let MachineChange { delta, accesses } = change;
        let (function, first_event) = (delta.function, self.events.len());
        let schedule = Schedule { passes: &self.passes, now: at.pass };
        let (events, recorded) = (&mut self.events, Map::default());
        let mut out = Recorder { step: at.step, function, schedule, ir, tracker, events, recorded };
        let Followed { state, operands, choices, loops } = self.functions.entry(function).or_default();

        let touched = delta.removed.iter().chain(delta.instructions.iter().map(|instruction| &instruction.id));
        let annotated = touched.filter(|id| state.placements.contains_key(id));
        let former = annotated.filter_map(|&id| {
            let block = state.code.block_of(id).map(|block| block.id);
            Some(Former { instruction: state.code.instruction(id)?.clone(), block })
        });
        let former: Vec<_> = former.collect();
        state.code.apply(&delta);
        let code = &state.code;
        if let Some(accesses) = &accesses {
            operands.select(&mut out, code, accesses);
            choices.select(&mut out, code);
            loops.select(&out);
        } else if code.size() > 0 {
            operands.follow(&mut out, code, &delta, &former);
            choices.follow(&mut out, code, &delta, &former);
        } else {
            // GlobalISel gave up and emptied the function, so selection starts anew.
            (*operands, *choices, *loops) = Default::default();
        }
        operands.note_seen(&delta);
        let origins = delta.loops.is_some().then(|| loops.origins(&out, code));
        loops.follow(&mut out, code, origins.as_deref().unwrap_or(&state.origins), at.remarks);

        let mut placements = Vec::new();
        for instruction in &delta.instructions {
            let mut now: Vec<_> =
                operands.annotations_on(instruction).chain(choices.annotations_on(instruction)).collect();
            now.sort_unstable();
            now.dedup();
            if now != state.placements_on(instruction.id) {
                placements.push((instruction.id, now));
            }
        }
        let replaced = delta.removed.iter().chain(placements.iter().map(|(id, _)| id));
        replaced.flat_map(|&id| state.placements_on(id)).for_each(|&id| *self.counts.entry(id).or_insert(1) -= 1);
        placements.iter().flat_map(|(_, now)| now).for_each(|&id| *self.counts.entry(id).or_default() += 1);
        let revision = Revision { step: at.step, delta, placements, loops: origins };
        state.note(&revision);
        for event in &mut self.events[first_event..] {
            let is_on =
                |origin: &&model::machine::LoopOrigin| origin.finds_id && origin.properties.contains(&event.annotation);
            let on_loops = state.origins.iter().filter(is_on).count() as u32;
            event.placements = on_loops + self.counts.get(&event.annotation).copied().unwrap_or(0);
        }
        revision
    }
}
