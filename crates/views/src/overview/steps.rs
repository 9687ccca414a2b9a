//! The list of steps.

use api::overview::{Rows, StepList, StepRow, StepsQuery, Tone};
use api::place::Selection;
use ir::Unit;
use model::{GlobalId, StepId, StepState};

use super::lines::finding_tone;
use super::{View, Words, page_range};

const MAX_FATES_IN_ROW: usize = 3;

pub fn list(view: &View, query: &StepsQuery) -> StepList {
    let mut steps = filtered(view, query.scope, query.all, &query.text);
    if let (Err(at), "") = (steps.binary_search(&query.current), query.text.trim()) {
        steps.splice(at..at, view.step(query.current).map(|_| query.current));
    }
    let range = page_range(query.page, steps.len());
    let rows = steps[range.clone()].iter().filter_map(|&id| row(view, query, id)).collect();
    Rows { total: steps.len(), from: range.start, rows, focus: steps.binary_search(&query.current).ok() }
}

/// The steps whose pass or function holds the words of a text.
pub fn filtered(view: &View, scope: Option<GlobalId>, all: bool, text: &str) -> Vec<StepId> {
    let (mut steps, words) = (view.steps_in(scope, all), Words::new(text));
    if !words.is_empty() {
        let function = |id| view.step(id).and_then(|step| step.unit.function()).map_or("", |id| view.label(id));
        steps.retain(|&id| words.found_in(&[view.pass(id), function(id)]));
    }
    steps
}

fn row(view: &View, query: &StepsQuery, id: StepId) -> Option<StepRow> {
    let step = view.step(id)?;
    let in_scope = |function| query.scope.is_none_or(|scope| scope == function);
    let mut events: Vec<_> = view.events_at(id).iter().filter(|event| in_scope(event.function)).collect();
    events.sort_by_key(|event| view.event_rank(event));
    let mut fates = Vec::new();
    for event in &events {
        if fates.len() < MAX_FATES_IN_ROW && !fates.contains(&event.fate) {
            fates.push(event.fate);
        }
    }
    let findings = view.findings_at(id).filter(|finding| in_scope(finding.function)).map(finding_tone);
    let news = events.iter().map(|event| view.event_tone(event)).chain(findings).min().unwrap_or_default();
    let lit = match query.selection {
        Some(Selection::Annotation(annotation)) => events.iter().any(|event| event.annotation == annotation),
        Some(Selection::Loop(selected)) => {
            view.loop_events_at(id).iter().any(|event| view.are_related(event.subject, selected))
        }
        _ => false,
    };
    let unit = match step.unit {
        Unit::Module => String::new(),
        unit if unit.function() == query.scope || view.function_count() == 1 => String::new(),
        Unit::Scc(function) | Unit::Function(function) | Unit::Loop(function, _) => {
            trail::shortened(view.label(function), 28)
        }
    };
    Some(StepRow {
        step: id,
        pass: view.pass(id).to_owned(),
        unit,
        state: step.state,
        tone: tone(view, id).min(news),
        fates,
        lit,
    })
}

/// How a step stands out, whatever it did to annotations.
pub fn tone(view: &View, id: StepId) -> Tone {
    match view.step(id).map(|step| step.state) {
        Some(StepState::Crashed) => Tone::Error,
        Some(StepState::Skipped) if view.trail.run().request.skip.contains(&id) => Tone::Altered,
        _ if view.is_rule(id) => Tone::Altered,
        _ => Tone::Plain,
    }
}
