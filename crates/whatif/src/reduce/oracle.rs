//! The test of whether an input still shows the fate: it is traced, and the ledger is read.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use engine::{ErrorKind, Toolchain};
use model::cause::Cause;
use model::ledger::{Annotation, Carrier, Event, Pass};
use model::run::{Run, TraceRequest};
use model::{Class, Language, NoteKind, Track};
use trail::Trail;

use super::{Progress, Reducer};
use crate::{Error, Result};

pub(super) struct Oracle<'a> {
    reducer: &'a Reducer<'a>,
    toolchain: &'a Toolchain,
    pass: &'a Pass,
    event: &'a Event,
    annotation: &'a Annotation,
    /// A pass can give one fate in several ways, and this keeps the reduction from sliding to another.
    cause: Option<Cause>,
    /// All but its source.
    request: TraceRequest,
    /// `llvm-reduce` offers many inputs more than once.
    answers: HashMap<u64, bool>,
    hasher: RandomState,
}

/// The fate as one input shows it.
#[derive(Default)]
pub(super) struct Occurrence {
    pub message: String,
    pub backtrace: Vec<String>,
    /// The function or variable that it is in, as LLVM prints that.
    pub global: String,
    /// The places, among that function's instructions in the output, of those that have it or lack it.
    pub carriers: Vec<usize>,
}

impl<'a> Oracle<'a> {
    pub fn new(
        reducer: &'a Reducer<'a>,
        toolchain: &'a Toolchain,
        run: &Run,
        pass: &'a Pass,
        event: &'a Event,
        annotation: &'a Annotation,
    ) -> Self {
        let track = match annotation.class {
            Class::Attribute => vec![Track::Attributes],
            Class::Location => vec![Track::Dbg],
            Class::Flag => vec![Track::Flags],
            Class::Variable => vec![Track::Variables],
            _ => Vec::new(),
        };
        let request = TraceRequest {
            llvm: Some(toolchain.llvm),
            language: Some(Language::Ir),
            track,
            options: run.opt_options.clone(),
            ..TraceRequest::default()
        };
        Oracle {
            reducer,
            toolchain,
            pass,
            event,
            annotation,
            cause: (event.cause != Cause::Unrecorded).then_some(event.cause),
            request,
            answers: HashMap::new(),
            hasher: RandomState::new(),
        }
    }

    pub fn passes(&self) -> &str {
        self.request.passes.as_deref().unwrap_or_default()
    }

    pub fn options(&self) -> &[String] {
        &self.request.options
    }

    /// A trace may come from a stranger, and with it the options.
    pub fn checked_options(&self) -> Result<Vec<String>> {
        Ok(self.reducer.engine.checked_options(self.toolchain, &self.request.options)?)
    }

    /// Goes on with the first of these pipelines that shows the fate, if any does.
    pub fn choose_passes(&mut self, pipelines: &[String], text: &str) -> Result<bool> {
        let chosen_before = self.request.passes.take();
        for passes in pipelines {
            self.request.passes = Some(passes.clone());
            if self.shows(text)? {
                return Ok(true);
            }
        }
        self.request.passes = chosen_before;
        Ok(false)
    }

    /// For a fate that has another cause once its pass runs alone.
    pub fn allow_any_cause(&mut self) {
        self.cause = None;
    }

    pub fn try_without_options(&mut self, text: &str) -> Result<()> {
        let options = std::mem::take(&mut self.request.options);
        if !self.shows(text)? {
            self.request.options = options;
        }
        Ok(())
    }

    /// Changes the text, unless that loses the fate.
    pub fn try_instead(&mut self, text: &mut String, change: impl Fn(&str) -> Result<String>) -> Result<()> {
        let changed = change(text)?;
        if self.shows(&changed)? {
            *text = changed;
        }
        Ok(())
    }

    /// Whether `candidate` may take the place of `best`. `llvm-reduce` likes to put zero in for an
    /// address or a condition, and a test of what a pass does to such code convinces nobody.
    pub fn accepts(&mut self, candidate: &str, best: &str) -> Result<bool> {
        let accepts = degenerate_lines(candidate) <= degenerate_lines(best) && self.shows(candidate)?;
        let lines = if accepts { candidate } else { best }.lines().count();
        (self.reducer.report)(Progress { tries: self.answers.len(), lines });
        Ok(accepts)
    }

    pub fn occurrence(&self, text: &str) -> Result<Option<Occurrence>> {
        let request = TraceRequest {
            backtrace: self.reducer.engine.command(self.toolchain, "llvm-symbolizer", self.reducer.control).is_ok(),
            ..self.request.clone()
        };
        let Some((trail, event)) = self.trace(request, text)? else { return Ok(None) };
        let function = trail.global_at(event.function, trail.last_step()?)?;
        let in_order = function.instructions_in_order().enumerate();
        let carriers = in_order.filter(|(_, each)| event.to.contains(&Carrier::Instruction(each.id))).map(|(at, _)| at);
        let name = function.header.as_ref().map_or(trail.outline()?.global_name(event.function), |header| &header.name);
        let (global, carriers) = (format!("@{name}"), carriers.collect());
        Ok(Some(Occurrence { message: event.message, backtrace: event.backtrace, global, carriers }))
    }

    fn shows(&mut self, text: &str) -> Result<bool> {
        let question = self.hasher.hash_one((text, &self.request.passes, &self.request.options, &self.cause));
        if let Some(&answer) = self.answers.get(&question) {
            return Ok(answer);
        }
        let answer = self.trace(self.request.clone(), text)?.is_some();
        self.answers.insert(question, answer);
        Ok(answer)
    }

    fn trace(&self, request: TraceRequest, text: &str) -> Result<Option<(Trail, Event)>> {
        let request = TraceRequest { source: text.to_owned(), ..request };
        let traced = match self.reducer.engine.trace(&request, self.reducer.control) {
            Ok(traced) => traced,
            Err(error) if matches!(error.kind, ErrorKind::Input | ErrorKind::Stopped(_)) => return Ok(None),
            Err(error) => return Err(Error::Engine(error)),
        };
        // Stock `opt` makes no repairs.
        let is_repair = |kind| matches!(kind, NoteKind::Repaired | NoteKind::Incomplete | NoteKind::Optnone);
        if traced.run.failure.is_some() || traced.run.notes.iter().any(|note| is_repair(note.kind)) {
            return Ok(None);
        }
        let trail = Trail::open(traced.trail)?;
        let (outline, ledger) = (trail.outline()?, trail.ledger()?);
        let is_the_same = |event: &&Event| {
            (event.fate, outline.pass_name(event.step)) == (self.event.fate, self.pass.name.as_str())
                && event.severity >= self.event.severity
                && self.cause.is_none_or(|cause| cause == event.cause)
                && ledger.annotations.get(event.annotation.index()).is_some_and(|it| it.key == self.annotation.key)
        };
        let event = ledger.events.iter().find(is_the_same).cloned();
        Ok(event.map(|event| (trail, event)))
    }
}

/// The accesses and calls that are undefined whenever they run, and the branches on a constant.
fn degenerate_lines(text: &str) -> usize {
    let is_undefined = |line: &str| {
        ["null", "poison", "undef"].iter().filter(|value| line.contains(*value)).any(|value| {
            line.contains(&format!(", ptr {value}, align"))
                || line.contains(&format!(" {value}("))
                || line.contains("getelementptr") && line.contains(&format!(", ptr {value},"))
                || line.contains("@llvm.mem") && line.contains(&format!("ptr {value},"))
        })
    };
    let is_decided = |line: &str| {
        let mut words = line.split_whitespace();
        matches!((words.next(), words.next()), (Some("br"), Some("i1")) | (Some("switch"), _))
            && words.next().is_some_and(|condition| !condition.starts_with('%'))
    };
    text.lines().filter(|line| is_undefined(line) || is_decided(line)).count()
}

#[cfg(test)]
mod tests {
    use super::degenerate_lines;

    #[test]
    fn null_addresses_and_constant_conditions_are_degenerate() {
        let bad = ["%v = load i8, ptr null, align 1", "br i1 false, label %a, label %b", "switch i8 0, label %a ["];
        let good = ["store ptr null, ptr %p, align 8", "br i1 %c, label %a, label %b", "br label %a", "i8 0, label %a"];
        assert_eq!((degenerate_lines(&bad.join("\n")), degenerate_lines(&good.join("\n"))), (3, 0));
    }
}
