//! What should the pass have done? The run is made again under one policy, and followed from the pass on.

use api::whatif::{Consequence, FinalFunction, PolicyOutcome, PolicyQuery, StepRef, policies};
use engine::Engine;
use model::ledger::{Annotation, Event, Ledger, Pass};
use model::run::TraceRequest;
use model::{AnnotationId, Fate, GlobalId, LoopId, Severity, StepId};
use trail::Trail;

use crate::compare::{describe_function, governs};
use crate::{Error, Result, find_event, toolchain_of};

const MAX_CONSEQUENCES: usize = 12;

pub struct Trial {
    pub request: TraceRequest,
    annotation: Annotation,
    id: AnnotationId,
    pass: String,
    fate: Fate,
    /// How many times the pass had given the annotation this fate before. A rule's steps change the steps' numbers.
    earlier: usize,
}

impl Trial {
    pub fn new(engine: &Engine, trail: &Trail, query: PolicyQuery) -> Result<Self> {
        let (event, annotation) = find_event(trail, query.event)?;
        let policy = event.trigger.and_then(|when| policies(when, &annotation.key).into_iter().nth(query.policy));
        let policy = policy.ok_or_else(|| Error::Refused("this event has no such policy".into()))?;
        let original = &trail.run().request;
        let llvm = Some(toolchain_of(engine, trail.run(), "running this again")?.llvm);
        let request =
            TraceRequest { llvm, rules: policy.added_to(&original.rules), skip: Vec::new(), ..original.clone() };
        let pass = trail.outline()?.pass_name(event.step).to_owned();
        let trial =
            Trial { request, annotation: annotation.clone(), id: event.annotation, pass, fate: event.fate, earlier: 0 };
        let earlier = trial.like_events(trail, event.annotation)?.filter(|other| other.step < event.step).count();
        Ok(Trial { earlier, ..trial })
    }

    /// `trail` is the trace of [`Trial::request`], and `trace` is what the page knows it by.
    pub fn conclude(&self, trail: &Trail, trace: String) -> Result<PolicyOutcome> {
        let (outline, ledger) = (trail.outline()?, trail.ledger()?);
        let never =
            || Error::Refused(format!("under this policy the run goes another way before `{}` gets here", self.pass));
        let id = self.find_annotation(ledger).ok_or_else(never)?;
        let event = self.like_events(trail, id)?.nth(self.earlier).ok_or_else(never)?;
        let next = StepId(event.step.0 + 1);
        let (function, step) = (event.function, if outline.pass_name(next) == Pass::RULE { next } else { event.step });
        let at = |step, function| StepRef { step, pass: outline.pass_name(step).to_owned(), function };

        let origin = ledger.annotations[id.index()].in_loop.map(|each| origin_of(ledger, each));
        let is_related = |each: LoopId| Some(origin_of(ledger, each)) == origin;
        let describe = |function: GlobalId, step| -> Result<Option<FinalFunction>> {
            let described = describe_function(&trail.printer(step)?, &*trail.global_at(function, step)?, ledger);
            Ok(described.map(|mut described| {
                described.loops.retain(|each| is_related(each.id));
                described
            }))
        };
        let state = trail.global_at(function, step)?;
        let has_it = |each: LoopId| state.loop_by_id(each).is_some_and(|each| governs(&state, each, id));
        let loops = describe(function, step)?.map(|described| described.loops).unwrap_or_default();

        let mut later = Vec::new();
        let mut tell =
            |step, function, severity, text| later.push(Consequence { at: at(step, function), severity, text });
        for event in ledger.loop_events.iter().filter(|event| event.function == function && is_related(event.subject)) {
            let name = ledger.loops.get(event.subject.index()).map_or("", |entry| &entry.name);
            tell(event.step, function, Severity::Info, format!("Loop `{name}`: {}.", event.change));
        }
        for event in ledger.events.iter().filter(|event| event.annotation == id) {
            tell(event.step, event.function, event.severity, event.message.clone());
        }
        for finding in ledger.findings.iter().filter(|finding| finding.annotation == Some(id)) {
            tell(finding.step, finding.function, finding.severity, finding.message.clone());
        }
        later.retain(|consequence| consequence.at.step > step);
        later.sort_by_key(|consequence| consequence.at.step);
        let later_omitted = later.len().saturating_sub(MAX_CONSEQUENCES) as u32;
        later.truncate(MAX_CONSEQUENCES);
        Ok(PolicyOutcome {
            trace,
            decided_at: at(step, function),
            loops: loops.iter().map(|each| (each.clone(), has_it(each.id))).collect(),
            later,
            later_omitted,
            end: describe(function, trail.last_step()?)?,
            failure: trail.run().failure.as_ref().map(|failure| failure.message.clone()),
        })
    }

    /// The input's annotations have the same ids in every run. One that a pass made may have moved a little.
    fn find_annotation(&self, ledger: &Ledger) -> Option<AnnotationId> {
        let is_alike = |id: &AnnotationId| {
            let (one, other) = (&self.annotation, &ledger.annotations[id.index()]);
            (&one.key, one.function, one.line, &one.carrier_text)
                == (&other.key, other.function, other.line, &other.carrier_text)
        };
        (0..ledger.annotations.len())
            .map(AnnotationId::after)
            .filter(is_alike)
            .min_by_key(|id| id.0.abs_diff(self.id.0))
    }

    fn like_events<'a>(&self, trail: &'a Trail, id: AnnotationId) -> Result<impl Iterator<Item = &'a Event>> {
        let outline = trail.outline()?;
        let events =
            trail.ledger()?.events.iter().filter(move |event| (event.annotation, event.fate) == (id, self.fate));
        Ok(events.filter(move |event| outline.pass_name(event.step) == self.pass))
    }
}

/// The oldest loop that one comes from. A parent is always older, which also ends the walk in a damaged trace.
fn origin_of(ledger: &Ledger, id: LoopId) -> LoopId {
    let parent = |&id: &LoopId| ledger.loops.get(id.index())?.parent.filter(|&parent| parent < id);
    std::iter::successors(Some(id), parent).last().unwrap_or(id)
}
