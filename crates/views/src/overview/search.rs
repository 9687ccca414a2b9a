//! Finds functions and passes by name, and then instructions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use api::overview::{Line, Tone};
use api::place::Place;
use api::text::counted;
use model::{GlobalId, StepId, StepState};

use super::lines::clipped;
use super::{View, Words};

const MAX_FUNCTIONS: usize = 60;
const MAX_PASSES: usize = 12;

pub fn search(view: &View, text: &str, place: Place) -> trail::Result<Vec<Line>> {
    let words = Words::new(text);
    let mut functions: Vec<_> =
        view.functions().filter(|&id| words.found_in(&[view.label(id), view.outline.global_name(id)])).collect();
    functions.sort_by_key(|&id| Reverse(view.global(id).map_or(0, |global| global.warnings)));
    let mut hits: Vec<_> = if words.is_empty() { Vec::new() } else { passes(view, &words, place) };
    hits.splice(0..0, functions.into_iter().filter_map(|id| function(view, id, place)));
    hits.sort_by_key(|hit| hit.title != text.trim());
    let mut functions = 0;
    hits.retain(|hit| {
        functions += usize::from(hit.tag == "function");
        hit.tag != "function" || functions <= MAX_FUNCTIONS
    });
    hits.extend(super::instructions::search(view, text, place)?);
    Ok(hits)
}

/// Leads to the function's latest change up to this step, or else to its first.
fn function(view: &View, id: GlobalId, place: Place) -> Option<Line> {
    let (global, entry) = (view.global(id)?, view.outline.globals.get(id.index())?);
    let changed = |step: &&StepId| view.step(**step).is_some_and(|step| step.changed.contains(&id));
    let alive = |step: &&StepId| **step <= place.step && entry.ended.is_none_or(|ended| **step < ended);
    let step = global.steps.iter().filter(changed).rfind(alive).copied().unwrap_or(entry.born);
    let mut facts = vec![counted(global.annotations.len(), "annotation")];
    facts.extend((global.warnings > 0).then(|| counted(global.warnings, "warning")));
    facts.extend(entry.ended.map(|step| format!("deleted at step {step}")));
    Some(Line {
        tag: "function".into(),
        tone: if global.warnings > 0 { Tone::Warning } else { Tone::Plain },
        title: clipped(&global.label, 300),
        aside: facts.join(" · "),
        place: Place { step, function: Some(id), tab: place.tab, ..Place::default() },
        ..Line::default()
    })
}

/// Each leads to the pass's next run that changed something, in this function if it has one.
fn passes(view: &View, words: &Words, place: Place) -> Vec<Line> {
    let matching: Vec<_> = view.outline.passes.iter().map(|pass| words.found_in(&[&pass.name, &pass.class])).collect();
    let mut runs = BTreeMap::<&str, Vec<_>>::new();
    for (index, step) in view.outline.steps.iter().enumerate().skip(1) {
        if matching.get(step.pass.index()) == Some(&true) {
            runs.entry(view.pass(StepId::after(index))).or_default().push((StepId::after(index), step));
        }
    }
    let hits = runs.into_iter().filter_map(|(name, runs)| {
        let (step, _) = runs.iter().min_by_key(|(id, step)| {
            let here = place.function.is_some_and(|function| step.changed.contains(&function));
            (step.state != StepState::Changed, !here, step.unit.function() != place.function, *id <= place.step)
        })?;
        let changed = runs.iter().filter(|(_, step)| step.state == StepState::Changed).count();
        Some(Line {
            tag: "pass".into(),
            title: name.to_owned(),
            aside: format!("{} · {}", counted(runs.len(), "run"), counted(changed, "change")),
            place: Place { step: *step, function: None, ..place },
            ..Line::default()
        })
    });
    hits.take(MAX_PASSES).collect()
}
