//! A verdict on each hint in the source, and an account of each loop. The preprocessor says where the hints are, clang's
//! IR what they ask, the ledger what became of that, and LLVM's remarks why.

mod account;
pub(crate) mod codegen;
mod copies;
pub(crate) mod cure;
mod facts;
mod front_end;
mod heat;
mod hint;
mod loops;
mod observer;
mod obstacles;
mod remarks;
mod restrict;
pub(crate) mod rust;
pub(crate) mod source;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use model::interrupt::checkpoint;
use model::ledger::{Annotation, Conclusions, Event};
use model::location::{Location, SourceLine, plain_path};
use model::passes::Transform;
use model::run::Run;
use model::verdict::{HintKind, Outcome, SourceNotes, Verdict};
use model::{AnnotationId, GlobalId, LoopId, StepId, StepState};

pub(crate) use observer::Observer;

use copies::Families;
use front_end::Emitted;
use heat::Heat;
use hint::{Ask, Change, Hint};

/// A header, or `None` for the main file, and a line of it.
type Place = (Option<String>, u32);

/// All that a verdict can rest on.
pub(crate) struct Evidence<'a> {
    observer: &'a Observer,
    run: &'a Run,
    conclusions: &'a Conclusions,
    final_ir: &'a [u8],
    main_file: String,
    families: Families<'a>,
    emitted: Emitted,
    /// The input's annotations.
    written: BTreeMap<Place, Vec<AnnotationId>>,
    written_loops: BTreeMap<Place, Vec<LoopId>>,
    events: HashMap<AnnotationId, Vec<&'a Event>>,
    /// The steps at which each kind of loop pass ran on each function.
    loop_pass_runs: Vec<(Transform, HashMap<GlobalId, Vec<StepId>>)>,
}

/// What became of one copy of a hint. Templates, inlining and loop cloning make several.
#[derive(Clone, Debug, PartialEq)]
struct Decision {
    outcome: Outcome,
    message: String,
    /// See [`Verdict::reason`].
    reason: Option<String>,
    /// `None` if no pass decided it.
    step: Option<StepId>,
    annotation: Option<AnnotationId>,
    function: Option<GlobalId>,
    /// A flag that is worth trying.
    cure: Option<&'static str>,
    /// See [`Verdict::minor`].
    is_minor: bool,
    /// The hint left the amount to LLVM, which chose none here. That counts only if it chose none in every copy.
    is_llvms_choice: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(
        observer: &'a Observer,
        run: &'a Run,
        conclusions: &'a Conclusions,
        final_ir: &'a [u8],
        main_file: &str,
    ) -> Self {
        let Conclusions { ledger, tables, outline } = conclusions;
        let runs_of = |transform| {
            let passes: Vec<_> = outline.passes.iter().map(|pass| does(&pass.name, transform)).collect();
            let mut runs: HashMap<_, Vec<_>> = HashMap::new();
            for (index, step) in outline.steps.iter().enumerate() {
                let ran = passes[step.pass.index()] && matches!(step.state, StepState::Changed | StepState::Unchanged);
                if let Some(function) = step.unit.function().filter(|_| ran) {
                    runs.entry(function).or_default().push(StepId::after(index));
                }
            }
            (transform, runs)
        };
        let servers = [Change::Vectorize, Change::Unroll, Change::UnrollAndJam, Change::Distribute].map(Change::server);
        let mut evidence = Evidence {
            observer,
            run,
            conclusions,
            final_ir,
            main_file: plain_path(main_file),
            families: Families::new(ledger, observer),
            emitted: Emitted::new(&observer.input, tables),
            written: BTreeMap::new(),
            written_loops: BTreeMap::new(),
            events: HashMap::new(),
            loop_pass_runs: servers.into_iter().flatten().map(|(transform, _)| runs_of(transform)).collect(),
        };
        if observer.source.hints.is_empty() {
            return evidence;
        }
        for (index, entry) in ledger.annotations.iter().enumerate().take_while(|(_, entry)| entry.born == StepId(0)) {
            if let Some(place) = evidence.place(entry.line, entry.location) {
                evidence.written.entry(place).or_default().push(AnnotationId::after(index));
            }
        }
        for (index, entry) in ledger.loops.iter().enumerate().filter(|(_, entry)| entry.born == StepId(0)) {
            if let Some(place) = evidence.place(entry.line, entry.location) {
                evidence.written_loops.entry(place).or_default().push(LoopId::after(index));
            }
        }
        ledger.events.iter().for_each(|event| evidence.events.entry(event.annotation).or_default().push(event));
        evidence
    }

    /// In the order of the source, but with hot code first and `restrict` last.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut found: Vec<(&Hint, Verdict)> = Vec::new();
        let heat = self.heat();
        for hint in &self.observer.source.hints {
            found.extend(self.verdict(hint, &heat).map(|verdict| (hint, verdict)));
        }
        // A clause that fares as its pragma does needs no verdict of its own.
        let vectorizing = found.iter().filter(|(hint, _)| matches!(hint.ask, Ask::Loop(Change::Vectorize, _)));
        let vectorizing: HashMap<_, _> = vectorizing.map(|(_, verdict)| (&verdict.location, verdict)).collect();
        let repeats = |(hint, verdict): &(&Hint, Verdict)| {
            vectorizing.get(&verdict.location).is_some_and(|main| match hint.ask {
                Ask::Predicate => main.outcome == verdict.outcome,
                // `interleave(enable)` is the very property that `vectorize(enable)` is.
                Ask::Loop(Change::Interleave, _) => {
                    (main.annotation, main.outcome) == (verdict.annotation, verdict.outcome)
                        && main.outcome != Outcome::Applied
                }
                _ => false,
            })
        };
        let mut verdicts: Vec<_> =
            found.iter().filter(|each| !repeats(each)).map(|(_, verdict)| verdict.clone()).collect();
        verdicts
            .sort_by_key(|verdict| (verdict.kind == Some(HintKind::Restrict), verdict.minor, Reverse(verdict.count)));
        verdicts
    }

    /// All but the headers' text.
    pub fn source_notes(&self) -> SourceNotes {
        SourceNotes { loops: self.accounts(), remarks: self.loop_remarks(), headers: Vec::new() }
    }

    /// The user's own headers that hold a hint or a loop.
    pub fn headers_to_show(&self, verdicts: &[Verdict]) -> Vec<&str> {
        let ledger = &self.conclusions.ledger;
        let with_loops = ledger
            .loops
            .iter()
            .filter(|entry| entry.parent.is_none())
            .filter_map(|entry| ledger.location(entry.location));
        let places = verdicts.iter().filter_map(|verdict| verdict.location.clone()).chain(with_loops);
        let files: HashSet<_> = places.map(|place| plain_path(&place.file)).collect();
        self.observer.source.headers.iter().filter(|header| files.contains(*header)).map(String::as_str).collect()
    }

    fn verdict(&self, hint: &Hint, heat: &Heat) -> Option<Verdict> {
        checkpoint();
        let mut decisions = Vec::new();
        for id in self.annotations_of(hint) {
            checkpoint();
            let own = match &hint.ask {
                Ask::Loop(change, origin) => self.loop_pragma(id, *change, *origin),
                Ask::Predicate => self.predication(id),
                Ask::Nontemporal | Ask::NontemporalClause | Ask::Unpredictable | Ask::CodeAlign => {
                    self.for_code_generator(id)
                }
                _ => self.fact(id, hint),
            };
            let function = self.annotation(id).map(|entry| entry.function);
            decisions.extend(own.into_iter().map(|decision| Decision {
                annotation: decision.annotation.or(Some(id)),
                function: decision.function.or(function),
                ..decision
            }));
        }
        let mut decision = match self.worst(decisions) {
            Some(decision) => decision,
            None if self.run.language == model::Language::Rust => self.rust_hint(hint),
            None => self.without_annotation(hint)?,
        };
        if hint.ask == Ask::NontemporalClause && decision.outcome == Outcome::Removed {
            let message = "Clang marked only the accesses to the variable itself, which LLVM keeps in a register, and none \
                           to what it points at. `__builtin_nontemporal_store` marks those.";
            decision = Decision { outcome: Outcome::Ignored, message: message.into(), step: None, ..decision };
        }
        let is_keyless = decision.annotation.is_none() && decision.outcome.severity() == model::Severity::Warning;
        Some(Verdict {
            line: if hint.file.is_some() { hint.included_at } else { hint.line },
            location: Some(Location {
                file: hint.file.clone().unwrap_or_else(|| self.main_file.clone()),
                line: hint.line,
            }),
            in_header: hint.file.is_some(),
            kind: Some(hint.ask.kind()),
            function: decision.function.map(|id| self.conclusions.outline.global_name(id).into()),
            text: hint.text.clone(),
            outcome: decision.outcome,
            message: decision.message,
            reason: decision.reason,
            step: decision.step,
            pass: decision.step.map(|step| self.pass(step).into()),
            annotation: decision.annotation,
            key: hint.ask.usual_key().filter(|_| is_keyless).map(Into::into),
            cure: decision.cure.map(Into::into),
            count: heat.of(hint, decision.function),
            minor: decision.is_minor,
        })
    }

    fn annotations_of(&self, hint: &Hint) -> Vec<AnnotationId> {
        // A branch has the line of its statement's start, or of its condition's operator.
        let lines = if hint.ask == Ask::Unpredictable { &hint.extent } else { &hint.lines };
        let here = self.written.range(hint.places(lines));
        let here: Vec<_> = here.flat_map(|(_, ids)| ids).filter_map(|&id| Some((id, self.annotation(id)?))).collect();
        // With a profile of clang's own, a branch's weights are not the attribute's doing.
        let keys = hint.ask.keys().iter().filter(|&&key| key != "prof" || !self.has_front_end_profile());
        let mut found: Vec<(AnnotationId, &Annotation)> = Vec::new();
        for key in keys {
            let mut with_key: Vec<_> = here.iter().filter(|(_, entry)| entry.key == *key).collect();
            // Clang repeats a property in the follow-up lists of the changes before it. It counts where it first stands.
            with_key.sort_by_key(|(_, entry)| entry.within.is_some());
            for &(id, entry) in with_key {
                checkpoint();
                let is_spoken_for = |(_, other): &(_, &Annotation)| match entry.class {
                    model::Class::LoopProperty => (other.function, other.in_loop) == (entry.function, entry.in_loop),
                    _ => other.function == entry.function && other.key != entry.key,
                };
                if !found.iter().any(is_spoken_for) {
                    found.push((id, entry));
                }
            }
        }
        found.into_iter().map(|(id, _)| id).collect()
    }

    /// The worst that befell a copy. One that was merely removed, as the original is after inlining, speaks last.
    fn worst(&self, mut decisions: Vec<Decision>) -> Option<Decision> {
        if decisions.iter().any(|decision| decision.outcome == Outcome::Applied) {
            decisions.retain(|decision| !decision.is_llvms_choice);
        }
        decisions.sort_by_key(|decision| decision.outcome.rank());
        let mut worst = decisions.first()?.clone();
        let Some(other) =
            decisions.iter().find(|other| other.outcome == Outcome::Applied && other.message != worst.message)
        else {
            return Some(worst);
        };
        if let Some(function) =
            worst.function.filter(|&own| Some(own) != other.function && worst.outcome != Outcome::Applied)
        {
            worst.message +=
                &format!(" That is in `{}`.", trail::short_name(self.conclusions.outline.global_name(function)));
        }
        worst.message += &format!(" In another copy of the code: {}", other.message);
        Some(worst)
    }

    /// Before any inlining, only what is written in the main file has a `line`.
    fn place(&self, line: Option<u32>, location: Option<SourceLine>) -> Option<Place> {
        let in_header =
            || self.conclusions.ledger.location(location).map(|place| (Some(plain_path(&place.file)), place.line));
        line.map(|line| (None, line)).or_else(in_header)
    }

    fn lost(&self, event: &Event) -> Decision {
        let message = format!("Lost by `{}`. {}", self.pass(event.step), event.message);
        let lost = Decision::new(Outcome::Lost, Some(event.step), message).in_function(event.function);
        Decision { reason: Some(event.message.clone()), ..lost }
    }

    /// For a decision that only the end of the pipeline can give.
    fn unless_stopped(&self, decision: Decision) -> Decision {
        match self.run.failure {
            Some(_) => Decision::new(Outcome::Undecided, None, "LLVM stopped before this was settled."),
            None => decision,
        }
    }

    /// Clang then gives each function its count before any pass runs.
    fn has_front_end_profile(&self) -> bool {
        let mut headers = self.observer.input.functions.iter().flat_map(|(_, header, _)| &header.metadata);
        self.observer.contents.is_some()
            && headers.any(|attached| self.conclusions.tables.text(attached.kind) == "prof")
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
        Decision {
            outcome,
            message: message.into(),
            reason: None,
            step,
            annotation: None,
            function: None,
            cure: None,
            is_minor: false,
            is_llvms_choice: false,
        }
    }

    fn cured_by(self, flag: &'static str) -> Self {
        Decision { cure: Some(flag), ..self }
    }

    fn in_function(self, function: GlobalId) -> Self {
        Decision { function: Some(function), ..self }
    }
}

fn does(pass: &str, transform: Transform) -> bool {
    model::passes::lookup(pass).does(transform)
}
