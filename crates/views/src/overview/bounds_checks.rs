//! Rust's bounds checks, for the summary and the source.

use api::overview::{Line, Tone};
use api::place::{Place, Selection, Tab};
use model::StepId;
use model::report::BoundsCheck;

use super::View;

pub const TAG: &str = "bounds check";

/// Those in a loop first, then the other survivors, then those that are gone.
pub fn lines(view: &View) -> Vec<Line> {
    let mut checks = trail::bounds_checks(view.trail).unwrap_or_default();
    checks.sort_by_key(|check| (!check.survives, check.in_loop.is_none()));
    checks.iter().map(|check| line(view, check)).collect()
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
