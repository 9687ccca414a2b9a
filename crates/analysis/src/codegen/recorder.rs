//! The events of one machine step in one function.

use ir::machine::Instruction;
use model::cause::CodegenCause;
use model::ledger::{Carrier, Event};
use model::{AnnotationId, Evidence, Fate, GlobalId, InstId, LoopId, StepId};

use super::readers::Schedule;
use crate::Map;
use crate::ledger::Tracker;
use crate::program::View;
use crate::wording;

pub struct Recorder<'a> {
    pub step: StepId,
    pub function: GlobalId,
    pub schedule: Schedule<'a>,
    /// The IR, which stays as instruction selection found it.
    pub ir: View<'a>,
    pub tracker: &'a Tracker,
    pub events: &'a mut Vec<Event>,
    /// Events of one annotation and fate are joined, and the most serious one speaks.
    pub recorded: Map<(AnnotationId, Fate), usize>,
}

/// An annotation, and what it described in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub annotation: AnnotationId,
    /// For a loop property, a latch's branch.
    pub carrier: InstId,
    pub in_loop: Option<LoopId>,
}

impl<'a> Recorder<'a> {
    pub fn key(&self, annotation: AnnotationId) -> &'a str {
        &self.tracker.annotation(annotation).key
    }

    pub fn opcode(&self, instruction: &Instruction) -> String {
        format!("`{}`", self.ir.tables().text(instruction.opcode))
    }

    /// Gives the event's index.
    pub fn record(&mut self, source: Source, cause: CodegenCause, evidence: Evidence, result: &str) -> usize {
        let (fate, from) = (cause.result(), Carrier::Instruction(source.carrier));
        let (severity, message) = self.word(source, cause, result);
        let at = *self.recorded.entry((source.annotation, fate)).or_insert(self.events.len());
        if let Some(joined) = self.events.get_mut(at) {
            if severity > joined.severity {
                (joined.cause, joined.evidence) = (cause.into(), evidence);
                (joined.severity, joined.message) = (severity, message);
            }
            if joined.from.last() != Some(&from) {
                joined.from.push(from);
                joined.loops.extend(source.in_loop);
            }
            return at;
        }
        self.events.push(Event {
            step: self.step,
            annotation: source.annotation,
            function: self.function,
            fate,
            cause: cause.into(),
            evidence,
            severity,
            message,
            from: vec![from],
            to: Vec::new(),
            loops: source.in_loop.into_iter().collect(),
            became: None,
            placements: 0,
            trigger: None,
            line: None,
            location: None,
            backtrace: Vec::new(),
        });
        at
    }

    /// Gives an earlier event another cause of the same fate.
    pub fn revise(&mut self, at: usize, source: Source, cause: CodegenCause, result: &str) {
        let (severity, message) = self.word(source, cause, result);
        let event = &mut self.events[at];
        (event.cause, event.severity, event.message) = (cause.into(), severity, message);
    }

    fn word(&self, source: Source, cause: CodegenCause, result: &str) -> (model::Severity, String) {
        let subject = match source.in_loop {
            Some(id) => self.ir.nest(self.function).by_id(id).map(|each| self.ir.describe_loop(each)),
            None => self.ir.instruction(source.carrier).map(|carrier| self.ir.describe(carrier)),
        };
        wording::codegen::word(cause, &subject.unwrap_or_default(), result)
    }
}
