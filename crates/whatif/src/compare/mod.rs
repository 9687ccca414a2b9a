//! Two runs side by side.
//!
//! Ids mean nothing across traces, so functions are matched by name, annotations by where they came
//! from, and IR by its text with names and numbers taken out.

mod annotations;
mod finals;
mod holders;
mod listing;
mod parting;

use std::collections::HashMap;

use api::whatif::{AlignedAnnotation, Comparison, Difference, RunSummary, Sides};
use model::run::Run;
use model::{GlobalId, StepId};
use trail::Trail;

pub(crate) use self::finals::describe as describe_function;
pub(crate) use self::holders::governs;
use self::parting::Search;
use crate::{Result, counted};

const NO_RULES: &str = "no rules";

/// How much of the long lists to keep.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub annotations: usize,
    pub events: usize,
    pub functions: usize,
    /// For all functions together.
    pub diff_rows: usize,
}

impl Bounds {
    pub const PAGE: Bounds = Bounds { annotations: 500, events: 12, functions: 100, diff_rows: 4000 };
    pub const NONE: Bounds =
        Bounds { annotations: usize::MAX, events: usize::MAX, functions: usize::MAX, diff_rows: usize::MAX };
}

pub fn compare(trails: Sides<&Trail>, bounds: Bounds) -> Result<Comparison> {
    let runs = trails.zip(labels(trails.as_ref().map(|trail| trail.run()))).try_map(summarize)?;
    let pairs = paired_globals(&trails)?;
    let mut annotations = annotations::align(&trails, bounds.events)?;
    let finals = finals::compare(&trails, &pairs, bounds)?;
    let search = parting::find(&trails, &pairs, runs.as_ref().map(|run| in_a_sentence(run, &runs)))?;

    let mut summary = failures(&runs);
    let fates = tell_annotations(&annotations, &runs);
    match finals.difference() {
        Difference::Code => summary.extend([vec![finals.sentence()], fates].concat()),
        _ => summary.extend([fates, vec![finals.sentence()]].concat()),
    }
    let parting = match search {
        Search::Found(parting) => Some(parting),
        Search::Never => None,
        Search::GaveUp(step) => {
            summary.push(format!("The runs agree up to step {step}; they are too long to follow further."));
            None
        }
    };
    let annotations_omitted = annotations.len().saturating_sub(bounds.annotations) as u32;
    annotations.truncate(bounds.annotations);
    Ok(Comparison {
        runs,
        summary,
        parting,
        annotations,
        annotations_omitted,
        difference: finals.difference(),
        functions_omitted: finals.omitted,
        functions: finals.functions,
    })
}

/// The globals whose final IR differs, by their demangled names.
pub(crate) fn final_differences(trails: Sides<&Trail>) -> Result<Vec<(String, Difference)>> {
    let no_detail = Bounds { functions: 0, diff_rows: 0, ..Bounds::PAGE };
    Ok(finals::compare(&trails, &paired_globals(&trails)?, no_detail)?.differing)
}

/// A global of either run, and its namesake in the other.
struct Pair {
    name: String,
    ids: Sides<Option<GlobalId>>,
}

fn paired_globals(trails: &Sides<&Trail>) -> Result<Vec<Pair>> {
    let mut pairs: Vec<Pair> = Vec::new();
    let mut unpaired = HashMap::<&str, Vec<usize>>::new();
    // A name can pass from a deleted global to a new one, so namesakes pair up from the last.
    for (index, global) in trails.left.outline()?.globals.iter().enumerate() {
        unpaired.entry(&global.name).or_default().push(index);
        pairs.push(Pair { name: global.name.clone(), ids: Sides { left: Some(GlobalId::after(index)), right: None } });
    }
    for (index, global) in trails.right.outline()?.globals.iter().enumerate().rev() {
        let right = Some(GlobalId::after(index));
        match unpaired.get_mut(global.name.as_str()).and_then(Vec::pop) {
            Some(left) => pairs[left].ids.right = right,
            None => pairs.push(Pair { name: global.name.clone(), ids: Sides { left: None, right } }),
        }
    }
    Ok(pairs)
}

fn summarize((trail, label): (&Trail, String)) -> Result<RunSummary> {
    let run = trail.run();
    Ok(RunSummary {
        label,
        llvm: run.llvm.clone(),
        passes: run.passes.clone(),
        rules: run.request.rules.iter().map(ToString::to_string).collect(),
        altered: run.request.is_altered(),
        last_step: trail.last_step()?,
        failure: run.failure.clone(),
    })
}

/// Each run by the settings in which it differs from the other.
fn labels(runs: Sides<&Run>) -> Sides<String> {
    const LONGEST: usize = 48;
    let mut parts = Sides::<Vec<String>>::default();
    for (left, right) in settings(runs.left).into_iter().zip(settings(runs.right)).filter(|(a, b)| a != b) {
        parts.left.push(left);
        parts.right.push(right);
    }
    if runs.left.request.source != runs.right.request.source {
        parts.left.push("the first input".to_owned());
        parts.right.push("the second input".to_owned());
    }
    let labels = parts.map(|parts| match parts.join(", ") {
        label if label.len() > LONGEST => format!("{}…", &label[..label.floor_char_boundary(LONGEST)]),
        label => label,
    });
    if labels.left != labels.right {
        labels
    } else {
        Sides { left: "the first run".into(), right: "the second run".into() }
    }
}

fn settings(run: &Run) -> [String; 7] {
    let request = &run.request;
    let listed = |words: Vec<String>, none: &str| if words.is_empty() { none.to_owned() } else { words.join(" ") };
    let turned_off = |step: &StepId| format!("step {step} off");
    [
        format!("LLVM {}", run.llvm),
        run.passes.clone(),
        listed(request.rules.iter().map(|rule| format!("rule {rule}")).collect(), NO_RULES),
        listed(request.skip.iter().map(turned_off).collect(), "all passes on"),
        listed([&request.flags[..], &request.options[..]].concat(), "no options"),
        request.target.clone().unwrap_or_else(|| "default target".to_owned()),
        request.cpu.clone().unwrap_or_else(|| "default CPU".to_owned()),
    ]
}

/// A rule's text is too long to repeat, and if one side has none there is no doubt which is meant.
fn in_a_sentence<'a>(run: &'a RunSummary, runs: &Sides<RunSummary>) -> &'a str {
    let is_only_one = runs.left.label == NO_RULES || runs.right.label == NO_RULES;
    match run.rules.len() {
        1 if is_only_one => "the rule",
        2.. if is_only_one => "the rules",
        _ => &run.label,
    }
}

fn failures(runs: &Sides<RunSummary>) -> Vec<String> {
    let failed = |run: &RunSummary| {
        let cause = run.failure.as_ref()?.message.lines().next().unwrap_or_default();
        Some(format!("One run ({}) stopped at step {}, and is compared as it stood: {cause}", run.label, run.last_step))
    };
    runs.as_ref().both().into_iter().filter_map(failed).collect()
}

fn tell_annotations(rows: &[AlignedAnnotation], runs: &Sides<RunSummary>) -> Vec<String> {
    let differing = rows.iter().take_while(|row| row.differs).count();
    let Some(first) = rows.first() else { return vec!["Neither run has any annotations.".to_owned()] };
    if differing == 0 {
        return vec!["Every annotation fares the same in both runs.".to_owned()];
    }
    let told = first.histories.as_ref().zip(runs.as_ref()).map(|(history, run)| {
        format!("With {}, it is {}.", in_a_sentence(run, runs), history.as_ref().map_or("absent", |it| &it.outcome))
    });
    let place = first.line.map_or_else(|| format!("in `{}`", first.function), |line| format!("line {line}"));
    let mut sentences = vec![format!("`{}` ({place}) fares differently. {} {}", first.key, told.left, told.right)];
    if differing > 1 {
        sentences.push(format!("In all, {differing} of {} fare differently.", counted(rows.len(), "annotation")));
    }
    sentences
}
