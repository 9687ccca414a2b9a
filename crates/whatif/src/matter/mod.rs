//! Did it matter? The run is made again with a drop restored or a hint removed, and the machine code is compared.

mod code;
mod estimate;
mod iterations;

use api::whatif::{CodeComparison, Effect, Question, Sides, UNSOUND_CAUTION, restores};
use engine::{Control, Engine};
use model::ledger::{Annotation, Ledger, Pass};
use model::machine::is_on_machine_code;
use model::rule::Rule;
use model::run::{TraceRequest, WITHOUT_HINT};
use model::{Action, AnnotationId, Fate, Severity, StepId, Trigger};
use trail::Trail;

pub use self::code::{compare_code, differing_functions};
use crate::{Error, Result, counted, find_event, toolchain_of};

/// What the second run does otherwise.
#[derive(Clone, Debug, PartialEq)]
pub enum Variation {
    /// The key is put back wherever it is dropped.
    Restore(String),
    /// These annotations of the input, which make up one hint, are taken out.
    Remove(Vec<AnnotationId>),
}

impl Variation {
    pub fn of(trail: &Trail, question: Question) -> Result<Self> {
        if !trail.run().request.skip.is_empty() {
            let cause = "turn all pass runs back on first: the other run has more steps, so another would be off";
            return Err(Error::Refused(cause.into()));
        }
        match question {
            Question::Hint(id) => hint(trail.ledger()?, id).map(Variation::Remove),
            Question::Drop(drop) => {
                let (event, annotation) = find_event(trail, drop)?;
                let pass = trail.outline()?.pass_of(event.step);
                let refusal = match pass {
                    _ if event.fate != Fate::Dropped => "only a drop can be restored",
                    Some(pass) if pass.name == Pass::RULE => "a rule dropped this annotation, or has put it back",
                    Some(pass) if is_on_machine_code(pass) => "what is dropped in machine code cannot be put back",
                    _ if trail.run().request.rules.iter().any(|rule| restores(rule, &annotation.key)) => {
                        "a rule of this run puts it back already"
                    }
                    _ => return Ok(Variation::Restore(annotation.key.clone())),
                };
                Err(Error::Refused(refusal.into()))
            }
        }
    }

    /// The question that a line of the input raises: about its hint, or that hint's drop, or else about any drop there.
    pub fn at_line(trail: &Trail, line: u32) -> Result<Self> {
        let ledger = trail.ledger()?;
        let here = trail.verdicts().iter().filter(|verdict| verdict.line == line && !verdict.in_header);
        let hinted = here.filter(|verdict| verdict.annotation.is_some()).min_by_key(|verdict| verdict.is_routine());
        let hinted = hinted.and_then(|verdict| verdict.annotation);
        let is_here = |id: AnnotationId| match hinted {
            Some(own) => id == own,
            None => ledger.annotations.get(id.index()).is_some_and(|it| it.line == Some(line)),
        };
        let mut drops =
            ledger.events.iter().filter(|event| event.fate == Fate::Dropped && event.severity == Severity::Warning);
        if let Some(event) = drops.find(|event| is_here(event.annotation)) {
            let drop = api::whatif::EventRef { step: event.step, annotation: event.annotation, fate: event.fate };
            return Self::of(trail, Question::Drop(drop));
        }
        let written = (0..ledger.annotations.len()).map(AnnotationId::after).find(|&id| is_here(id));
        // What a front end adds by itself, such as a type tag, is no hint of the user's.
        let written = written.filter(|_| !trail.run().language.is_compiled());
        let found = hinted.or(written).ok_or_else(|| Error::Refused(format!("line {line} has no hint and no drop")))?;
        Self::of(trail, Question::Hint(found))
    }

    /// The second run's request, given the first's.
    pub fn apply(&self, mut request: TraceRequest) -> TraceRequest {
        match self {
            Variation::Restore(key) => request.rules.push(restoring(key)),
            Variation::Remove(annotations) => request.without.extend(annotations),
        }
        TraceRequest { codegen: true, ..request }
    }

    /// Both runs went through the code generator. `id` is what the page knows the second by.
    pub fn conclude(&self, engine: &Engine, trails: Sides<&Trail>, id: String, control: &Control) -> Result<Effect> {
        let (title, premise) = match self {
            Variation::Restore(key) => ("Restored", format!("With `{key}` put back wherever it is dropped")),
            Variation::Remove(_) => ("Without the hint", "Without the hint".into()),
        };
        let titles = Sides { left: "As it is".into(), right: title.into() };
        let unanswered =
            |message| Ok(Effect { trace: id.clone(), titles: titles.clone(), message, code: None, caution: None });
        for trail in trails.both() {
            if trail.assembly()?.is_none() {
                let run = trail.run();
                let note =
                    run.notes.iter().rfind(|note| note.kind == model::NoteKind::NoTarget).map(|note| &note.message);
                let why = run.failure.as_ref().map(|failure| &failure.message).or(note).cloned().unwrap_or_default();
                return unanswered(format!("There is no machine code to compare. {why}"));
            }
        }
        if !self.has_acted(trails.right)? {
            return unanswered(match self {
                Variation::Restore(key) => {
                    format!("`{key}` could not be put back: nothing was left that can carry it.")
                }
                Variation::Remove(_) => "The hint could not be taken out of the input.".into(),
            });
        }
        let code = compare_code(engine, trails, control)?;
        let is_trusted = |key: &String| model::catalog::lookup(key).is_some_and(|entry| entry.affects_correctness);
        let caution = matches!(self, Variation::Restore(key) if is_trusted(key)).then(|| UNSOUND_CAUTION.to_owned());
        Ok(Effect { trace: id, titles, message: format!("{premise}, {}", outcome(&code)), code: Some(code), caution })
    }

    /// Whether the second run has a step in which the variation changed the IR.
    pub fn has_acted(&self, second: &Trail) -> Result<bool> {
        let is_ours = |pass: &Pass| match self {
            Variation::Restore(key) => pass.text.contains(&restoring(key).to_string()),
            Variation::Remove(_) => pass.text == WITHOUT_HINT,
        };
        Ok(second.outline()?.passes.iter().any(|pass| pass.name == Pass::RULE && is_ours(pass)))
    }
}

/// The request of a run like this one, on the same LLVM, that goes through the code generator.
pub fn with_codegen(engine: &Engine, trail: &Trail) -> Result<TraceRequest> {
    let run = trail.run();
    let llvm = Some(toolchain_of(engine, run, "running this again")?.llvm);
    // With the code generator on, a RUN line that calls `llc` could be followed in place of what ran.
    let may_change_course = !run.language.is_compiled() && run.request.source.contains("llc");
    let is_pinned = may_change_course && trail.assembly()?.is_none();
    let passes = if is_pinned { Some(run.passes.clone()) } else { run.request.passes.clone() };
    Ok(TraceRequest { llvm, codegen: true, passes, ..run.request.clone() })
}

/// "the machine code is the same.", or where it differs.
pub fn outcome(code: &CodeComparison) -> String {
    let Some((first, others)) = code.functions.split_first() else { return "the machine code is the same.".into() };
    let (name, Sides { left, right }) = (trail::demangle(&first.name), first.sizes);
    let sizes = match left == right {
        true => format!("{} either way", counted(left as usize, "instruction")),
        false => format!("{} in place of {left}", counted(right as usize, "instruction")),
    };
    let more = if others.is_empty() {
        String::new()
    } else {
        format!(" So does that of {}.", counted(others.len(), "other function"))
    };
    format!("the machine code of `{name}` differs: {sizes}.{more}")
}

fn restoring(key: &str) -> Rule {
    Rule { keys: key.to_owned(), when: Trigger::Dropped, action: Action::Restore }
}

/// One pragma sets several properties, such as `vectorize.enable` and `vectorize.width`, and a template has copies.
fn hint(ledger: &Ledger, id: AnnotationId) -> Result<Vec<AnnotationId>> {
    let own = ledger.annotations.get(id.index()).ok_or_else(|| trail::Error::NotFound(format!("annotation {id}")))?;
    if let Some(refusal) = own.why_it_stays() {
        return Err(Error::Refused(refusal.into()));
    }
    let family = |entry: &Annotation| entry.key.split('.').take(3).collect::<Vec<_>>().join(".");
    let is_part = |entry: &Annotation| {
        let is_at_its_place = entry.carrier == own.carrier
            || (own.line.is_some() && (entry.line, entry.location) == (own.line, own.location));
        let is_follow_up = entry.within.is_some() || entry.key.contains("followup");
        entry.born == StepId(0) && is_at_its_place && !is_follow_up && family(entry) == family(own)
    };
    Ok((0..).map(AnnotationId).zip(&ledger.annotations).filter(|(_, entry)| is_part(entry)).map(|(id, _)| id).collect())
}
