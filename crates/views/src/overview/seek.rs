//! Moves through a trace, and picks the function that a step is best seen in.

use api::overview::Motion;
use api::place::{Place, Selection};
use model::{GlobalId, Severity, StepId};

use super::{View, steps, subject};
use trail::Result;

pub fn seek(view: &View, place: Place, motion: Motion, scope: Option<GlobalId>, filter: &str) -> Result<Place> {
    let function = place.function.filter(|&id| view.global(id).is_some());
    let place = Place { step: place.step.min(view.last_step()), function, ..place };
    let next = |steps: Vec<StepId>, forwards| next(steps.into_iter().map(|step| (step, None)), place.step, forwards);
    let target = match motion {
        Motion::Stay => Some((place.step, function)),
        Motion::To(step) => Some((step.min(view.last_step()), None)),
        Motion::Step(forwards) => next(steps::filtered(view, scope, true, filter), forwards),
        Motion::Change(forwards) => next(steps::filtered(view, scope, false, filter), forwards),
        Motion::End(true) => view.steps_in(scope, false).last().map(|&step| (step, None)),
        Motion::End(false) => Some((StepId(0), None)),
        Motion::Event(forwards) => {
            // There is nothing to see in a function at the step that deletes it.
            let is_there = |&(step, function): &Stop| function.is_none_or(|id| !is_deleted(view, id, step));
            self::next(stops(view, place)?.into_iter().filter(is_there), place.step, forwards)
        }
    };
    let (step, chosen) = target.unwrap_or((place.step, function));
    let place = Place { step, base: place.base.map(|base| base.min(view.last_step())), ..place };
    Ok(Place { function: chosen.or_else(|| function_for(view, place)), ..place })
}

type Stop = (StepId, Option<GlobalId>);

fn next(stops: impl Iterator<Item = Stop>, from: StepId, forwards: bool) -> Option<Stop> {
    match forwards {
        true => stops.filter(|(step, _)| *step > from).min_by_key(|(step, _)| *step),
        false => stops.filter(|(step, _)| *step < from).max_by_key(|(step, _)| *step),
    }
}

fn stops(view: &View, place: Place) -> Result<Vec<Stop>> {
    if let Some(selection) = place.selection {
        let history = subject::history(view, selection, place)?;
        return Ok(history.into_iter().map(|line| (line.place.step, line.place.function)).collect());
    }
    let events = view.ledger.events.iter().map(|event| (event.severity, event.step, event.function));
    let findings = view.ledger.findings.iter().map(|finding| (finding.severity, finding.step, finding.function));
    let warnings = events.chain(findings).filter(|(severity, ..)| *severity == Severity::Warning);
    Ok(warnings.map(|(_, step, function)| (step, Some(function))).collect())
}

fn is_deleted(view: &View, function: GlobalId, step: StepId) -> bool {
    view.outline.globals.get(function.index()).and_then(|entry| entry.ended).is_some_and(|ended| ended <= step)
}

fn function_for(view: &View, place: Place) -> Option<GlobalId> {
    // A pinned diff is of one function.
    if place.base.is_some() && place.function.is_some() {
        return place.function;
    }
    let step = view.step(place.step)?;
    let events = view.events_at(place.step);
    let of_selection = match place.selection {
        Some(Selection::Annotation(id)) => {
            let event = events.iter().find(|event| event.annotation == id).map(|event| event.function);
            event.or(view.annotation(id).filter(|_| place.function.is_none()).map(|entry| entry.function))
        }
        Some(Selection::Loop(id)) if place.function.is_none() => view.loop_entry(id).map(|entry| entry.function),
        _ => None,
    };
    let still_in_view = place.function.filter(|function| step.changed.contains(function));
    let in_the_news = events.iter().min_by_key(|event| view.event_rank(event)).map(|event| event.function);
    let candidates = step.unit.function().into_iter().chain(in_the_news).chain(step.changed.iter().copied());
    let concerned = candidates.into_iter().find(|&id| view.is_function(id));
    of_selection.or(still_in_view).or(concerned).or(place.function).or_else(|| view.functions().next())
}
