//! Rust's bounds checks, for the summary and the source.

use api::overview::{Line, Tone};
use api::place::{Place, Selection, Tab};
use model::StepId;
use model::report::BoundsCheck;

use super::View;

pub const TAG: &str = "bounds check";

/// Those in a loop first, then the other survivors, then those that are gone.
pub fn lines(view: &View) -> Vec<Line> {
    in_order(view).iter().map(|check| line(view, check)).collect()
}

/// A short chip for each, to stand beside its line.
pub fn links(view: &View) -> Vec<Line> {
    let link = |check: &BoundsCheck| {
        let line = line(view, check);
        let (tag, tone) = match (&check.pass, check.in_loop) {
            (Some(pass), _) => (format!("{TAG} removed by {pass}"), line.tone),
            _ if !check.survives => (format!("{TAG} removed"), line.tone),
            (None, Some(_)) => (format!("{TAG} stays in the loop"), Tone::Warning),
            (None, None) => (format!("{TAG} stays"), line.tone),
        };
        Line { tag, tone, title: line.text.replace('`', ""), ..line }
    };
    in_order(view).iter().map(link).collect()
}

fn in_order(view: &View) -> Vec<BoundsCheck> {
    let mut checks = trail::bounds_checks(view.trail).unwrap_or_default();
    checks.sort_by_key(|check| (!check.survives, check.in_loop.is_none()));
    checks
}

fn line(view: &View, check: &BoundsCheck) -> Line {
    let at = check.line.map_or_else(|| check.location.to_string(), |line| format!("line {line}"));
    let function = view.function_named(&check.function);
    let (tone, title) = match check.survives {
        true => (Tone::Plain, format!("The bounds check at {at} stays")),
        false => (Tone::Ok, format!("The bounds check at {at} is gone")),
    };
    Line {
        tag: TAG.into(),
        tone,
        title,
        text: check.message.clone(),
        aside: function.map(|function| view.whereabouts(function, check.line)).unwrap_or_default(),
        source_line: check.line,
        place: Place {
            step: check.step.unwrap_or(StepId::after(view.outline.steps.len().saturating_sub(1))),
            base: None,
            function,
            selection: check.in_loop.map(Selection::Loop),
            tab: Tab::Cfg,
        },
        ..Line::default()
    }
}
