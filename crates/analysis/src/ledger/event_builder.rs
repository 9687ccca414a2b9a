//! An event before it has its step and its words.

use model::ledger::Carrier;
use model::{AnnotationId, Evidence, GlobalId, InstId, LoopId, Trigger};

use crate::program::Placed;
use crate::wording::{Details, EventCause, Subject};

pub struct EventBuilder<'s> {
    pub annotation: AnnotationId,
    pub cause: EventCause,
    pub function: GlobalId,
    pub evidence: Evidence,
    pub from: Vec<Carrier>,
    pub to: Vec<Carrier>,
    pub loops: Vec<LoopId>,
    pub became: Option<AnnotationId>,
    pub trigger: Option<Trigger>,
    pub details: Details<'s>,
}

impl<'s> EventBuilder<'s> {
    pub fn new(annotation: AnnotationId, cause: impl Into<EventCause>, function: GlobalId) -> Self {
        let (from, to, loops, became, trigger, details) = Default::default();
        let (cause, evidence) = (cause.into(), Evidence::Observed);
        EventBuilder { annotation, cause, function, evidence, from, to, loops, became, trigger, details }
    }

    /// What had the annotation before the step: an instruction or a global, which carried it, or a loop.
    pub fn from(mut self, old: impl Into<Subject<'s>>) -> Self {
        let old = old.into();
        note(old, &mut self.from, &mut self.loops);
        self.details.old = Some(old);
        self
    }

    /// What has the annotation after the step, or lives on without it.
    pub fn to(mut self, new: impl Into<Subject<'s>>) -> Self {
        let new = new.into();
        note(new, &mut self.to, &mut self.loops);
        self.details.new = Some(new);
        self
    }

    /// Something from before the step that the sentence names, and that was no carrier.
    pub fn about(mut self, old: Subject<'s>) -> Self {
        self.details.old = Some(old);
        self
    }

    /// Further carriers, which the sentence does not name.
    pub fn carriers(mut self, from: impl IntoIterator<Item = InstId>, to: impl IntoIterator<Item = InstId>) -> Self {
        self.from.extend(from.into_iter().map(Carrier::Instruction));
        self.to.extend(to.into_iter().map(Carrier::Instruction));
        self
    }

    pub fn naming(mut self, instruction: Option<&'s Placed>) -> Self {
        self.details.instructions.extend(instruction);
        self
    }

    pub fn content(mut self, was: String, now: String) -> Self {
        (self.details.was, self.details.now) = (was, now);
        self
    }

    pub fn key(mut self, key: String) -> Self {
        self.details.keys.push(key);
        self
    }

    pub fn count(mut self, count: usize) -> Self {
        self.details.count = count;
        self
    }

    pub fn remark(mut self, remark: Option<String>) -> Self {
        self.details.remark = remark;
        self
    }

    pub fn evidence(self, evidence: Evidence) -> Self {
        EventBuilder { evidence, ..self }
    }

    pub fn became(self, other: AnnotationId) -> Self {
        EventBuilder { became: (other != self.annotation).then_some(other), ..self }
    }

    pub fn trigger(self, trigger: Option<Trigger>) -> Self {
        EventBuilder { trigger, ..self }
    }
}

fn note(subject: Subject, carriers: &mut Vec<Carrier>, loops: &mut Vec<LoopId>) {
    match subject {
        Subject::Instruction(instruction) => carriers.push(Carrier::Instruction(instruction.id)),
        Subject::Global(id) => carriers.push(Carrier::Global(id)),
        Subject::Loop(each) => loops.push(each.id),
        Subject::Block(_) | Subject::Value(..) => {}
    }
}
