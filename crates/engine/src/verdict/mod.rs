//! A verdict on each pragma. The source says what was asked, the ledger what became of it, and LLVM's remarks why.

mod ask;
mod facts;
mod loops;
mod remarks;
mod scan;

use std::collections::HashMap;

use ir::Remark;
use model::ledger::{Annotation, Conclusions, Event, StepRecord};
use model::run::Run;
use model::verdict::{Outcome, Verdict};
use model::{AnnotationId, Fate, Language, Severity, StepId};

use crate::input::Prepared;
use ask::Ask;
use scan::Hint;

/// Gathers, while LLVM runs, what the ledger will not hold.
pub(crate) struct Observer {
    hints: Vec<Hint>,
    remarks: Vec<(StepId, Remark)>,
    /// The input's variables that hold the strings of `annotate` attributes.
    annotation_strings: Vec<String>,
}

impl Observer {
    pub fn new(input: &Prepared) -> Self {
        let hints = match input.language {
            Language::Ir => Vec::new(),
            Language::C | Language::Cpp => scan::hints(&input.text),
        };
        Observer { hints, remarks: Vec::new(), annotation_strings: Vec::new() }
    }

    pub fn observe(&mut self, record: &StepRecord) {
        if self.hints.is_empty() {
            return;
        }
        // The vectorizer gives no name when it explains a loop that has a pragma.
        let about_loops =
            record.remarks.iter().filter(|remark| remark.emitter.is_empty() || remark.emitter.starts_with("loop-"));
        self.remarks.extend(about_loops.map(|remark| (record.step, remark.clone())));
        if record.step == StepId(0) {
            let headers = record.revisions.iter().filter_map(|revision| revision.delta.header.as_ref());
            let strings = headers.filter(|header| header.template.contains(facts::ANNOTATION_SECTION));
            self.annotation_strings.extend(strings.map(|header| header.template.clone()));
        }
    }

    pub fn verdicts(&self, run: &Run, conclusions: &Conclusions, final_ir: &[u8]) -> Vec<Verdict> {
        if self.hints.is_empty() {
            return Vec::new();
        }
        let mut evidence =
            Evidence { observer: self, run, conclusions, final_ir, by_key: HashMap::new(), events: HashMap::new() };
        for (index, annotation) in conclusions.ledger.annotations.iter().enumerate() {
            if annotation.born == StepId(0) {
                evidence.by_key.entry(&annotation.key).or_default().push(AnnotationId::after(index));
            }
        }
        conclusions
            .ledger
            .events
            .iter()
            .for_each(|event| evidence.events.entry(event.annotation).or_default().push(event));
        self.hints.iter().map(|hint| evidence.verdict(hint)).collect()
    }
}

struct Evidence<'a> {
    observer: &'a Observer,
    run: &'a Run,
    conclusions: &'a Conclusions,
    final_ir: &'a [u8],
    /// The input's annotations.
    by_key: HashMap<&'a str, Vec<AnnotationId>>,
    events: HashMap<AnnotationId, Vec<&'a Event>>,
}

/// What became of one copy of a hint. Templates, inlining and loop cloning make several.
#[derive(Clone, Debug, PartialEq)]
struct Decision {
    outcome: Outcome,
    message: String,
    step: Option<StepId>,
    annotation: Option<AnnotationId>,
    cure: Option<&'static str>,
}

impl<'a> Evidence<'a> {
    fn verdict(&self, hint: &Hint) -> Verdict {
        let mut decisions = Vec::new();
        for id in self.annotations_of(hint) {
            let own = match &hint.ask {
                Ask::Request { change, amount, .. } => self.request(id, hint, *change, *amount),
                Ask::Prohibition(change) => self.prohibition(id, *change),
                _ => self.fact(id, &hint.ask),
            };
            decisions.extend(
                own.into_iter().map(|decision| Decision { annotation: decision.annotation.or(Some(id)), ..decision }),
            );
        }
        let decision = worst(decisions).unwrap_or_else(|| self.absent(hint));
        Verdict {
            line: hint.line,
            text: hint.text.clone(),
            outcome: decision.outcome,
            message: decision.message,
            step: decision.step,
            pass: decision.step.map(|step| self.pass(step).into()),
            annotation: decision.annotation,
            cure: decision.cure.map(Into::into),
        }
    }

    fn annotations_of(&self, hint: &Hint) -> Vec<AnnotationId> {
        let is_here = |id: &&AnnotationId| {
            self.annotation(**id).and_then(|entry| entry.line).is_some_and(|line| hint.lines.contains(&line))
        };
        let with_key =
            |key: &&str| self.by_key.get(key).into_iter().flatten().filter(is_here).copied().collect::<Vec<_>>();
        let found = hint.ask.keys().iter().map(with_key).find(|found| !found.is_empty()).unwrap_or_default();
        // Clang repeats a property in the follow-up lists of the changes before it. It counts where it first stands.
        let is_direct = |id: &AnnotationId| self.annotation(*id).is_some_and(|entry| entry.within.is_none());
        if found.iter().any(is_direct) { found.into_iter().filter(is_direct).collect() } else { found }
    }

    fn absent(&self, hint: &Hint) -> Decision {
        let has_flag = |start: &str| self.run.request.flags.iter().any(|flag| flag.contains(start));
        let ignored = |message: &str| Decision::new(Outcome::Ignored, None, message);
        let has_loop =
            self.conclusions.ledger.loops.iter().any(|entry| entry.line.is_some_and(|line| hint.lines.contains(&line)));
        match &hint.ask {
            Ask::Request { is_openmp: true, .. } if !has_flag("-fopenmp") => {
                ignored("It never reached the IR: clang skips OpenMP pragmas without `-fopenmp-simd`.")
                    .cured_by("-fopenmp-simd")
            }
            Ask::Foreign(own) => {
                ignored(&format!("Clang does not know this pragma, and skips it. Its own is `#pragma {own}`."))
            }
            Ask::Expect if self.is_unoptimized() => {
                ignored("It never reached the IR: clang leaves it out at `-O0`.").cured_by("-O2")
            }
            Ask::Annotate(text) if let Some(decision) = self.annotation_string(text) => decision,
            Ask::Assume
                if self
                    .run
                    .notes
                    .iter()
                    .any(|note| note.line == Some(hint.line) && note.message.contains("-Wassume")) =>
            {
                ignored("It never reached the IR: clang discards an assumption whose condition has side effects.")
            }
            ask if ask.is_for_loop() && has_loop => ignored(
                "It never reached the IR: clang put nothing on this loop for it. An `#if` may hide it, or another \
                 pragma may override it.",
            ),
            _ => ignored(
                "It never reached the IR: clang generated no such code. It may be hidden by an `#if`, in a function \
                 or template that nothing uses, or folded as a constant.",
            ),
        }
    }

    /// A decision for each drop that an engineer should look at, and one for the harmless end, if it came to that.
    fn losses(&self, id: AnnotationId, removed: &str) -> Vec<Decision> {
        let is_loss = |event: &&&Event| event.fate == Fate::Dropped && event.severity == Severity::Warning;
        let lost = self.events_of(id).iter().filter(is_loss).map(|event| {
            Decision::new(
                Outcome::Lost,
                Some(event.step),
                format!("Lost by `{}`. {}", self.pass(event.step), event.message),
            )
        });
        let ended = self.annotation(id).and_then(|entry| entry.ended);
        let last = self.events_of(id).iter().rfind(|event| matches!(event.fate, Fate::Deleted | Fate::Dropped));
        let last = last.filter(|event| Some(event.step) == ended && !is_loss(event)).map(|event| {
            Decision::new(
                Outcome::Removed,
                Some(event.step),
                format!("{removed} `{}`. {}", self.pass(event.step), event.message),
            )
        });
        lost.chain(last).collect()
    }

    /// For a hint that is still in the IR when LLVM stops.
    fn undecided(&self) -> Option<Decision> {
        self.run
            .failure
            .as_ref()
            .map(|_| Decision::new(Outcome::Undecided, None, "LLVM stopped before this was settled."))
    }

    fn is_unoptimized(&self) -> bool {
        self.run.passes == "default<O0>"
    }

    fn annotation(&self, id: AnnotationId) -> Option<&'a Annotation> {
        self.conclusions.ledger.annotations.get(id.index())
    }

    fn events_of(&self, id: AnnotationId) -> &[&'a Event] {
        self.events.get(&id).map_or(&[], Vec::as_slice)
    }

    fn pass(&self, step: StepId) -> &'a str {
        self.conclusions.outline.pass_name(step)
    }
}

impl Decision {
    fn new(outcome: Outcome, step: Option<StepId>, message: impl Into<String>) -> Self {
        Decision { outcome, message: message.into(), step, annotation: None, cure: None }
    }

    fn cured_by(self, flag: &'static str) -> Self {
        Decision { cure: Some(flag), ..self }
    }
}

/// The worst that befell a copy. One that was merely removed, as the original is after inlining, speaks last.
fn worst(mut decisions: Vec<Decision>) -> Option<Decision> {
    decisions.sort_by_key(|decision| (decision.outcome == Outcome::Removed, decision.outcome));
    let mut worst = decisions.first()?.clone();
    let other = decisions.iter().find(|other| other.outcome == Outcome::Applied && other.message != worst.message);
    if let Some(other) = other {
        worst.message += &format!(" In another copy of the code: {}", other.message);
    }
    Some(worst)
}
