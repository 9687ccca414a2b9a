//! Finds instructions for the search, as `passtrail history` does: by a line, or by a pattern that fits at any step.

use api::overview::Line;
use api::place::{Place, Selection, Tab};
use model::GlobalId;
use regex::RegexBuilder;
use trail::Result;

use super::View;
use super::lines::clipped;
use crate::history::{self, Choice, Life};

const MAX_HITS: usize = 40;
const SHORTEST_PATTERN: usize = 2;
const LARGEST_PATTERN_BYTES: usize = 1 << 20;
/// How many versions of instructions one keystroke may look at, beyond those of the function in view.
const BUDGET: usize = 300_000;

pub fn search(view: &View, text: &str, place: Place) -> Result<Vec<Line>> {
    let Some(choice) = choice(text.trim()) else { return Ok(Vec::new()) };
    let mut functions = history::definitions(view.trail)?;
    functions.sort_by_key(|&id| Some(id) != place.function);
    let (mut hits, mut spent) = (Vec::new(), 0);
    for function in functions {
        if hits.len() >= MAX_HITS || spent > BUDGET {
            break;
        }
        spent += view.trail.revisions(function)?.iter().map(|each| each.delta.instructions.len()).sum::<usize>();
        let mut lives = history::lives(view.trail, &choice, &[function], &[function])?;
        lives.retain(|life| life.is_chosen);
        lives.sort_by_key(|life| !is_there(life, place));
        hits.extend(lives.iter().take(MAX_HITS - hits.len()).map(|life| hit(view, life, function, place)));
    }
    Ok(hits)
}

/// `line 12` or `:12`, else a regular expression, else the text itself: IR is full of brackets.
fn choice(text: &str) -> Option<Choice> {
    if let Some(line) = text.strip_prefix("line ").or(text.strip_prefix(':')).and_then(|line| line.trim().parse().ok())
    {
        return Some(Choice::Line(line));
    }
    if text.len() < SHORTEST_PATTERN {
        return None;
    }
    let build = |pattern: &str| RegexBuilder::new(pattern).size_limit(LARGEST_PATTERN_BYTES).build();
    let literal = regex::escape(text);
    build(text)
        .and_then(|_| build(&format!("{literal}|(?:{text})")))
        .or_else(|_| build(&literal))
        .ok()
        .map(Choice::Pattern)
}

fn is_there(life: &Life, place: Place) -> bool {
    life.born <= place.step && life.ended.is_none_or(|ended| place.step < ended)
}

/// It leads to this step if the instruction is there, and else to the nearest that made or removed it.
fn hit(view: &View, life: &Life, function: GlobalId, place: Place) -> Line {
    let step = place.step.max(life.born).min(life.ended.unwrap_or(place.step.max(life.born)));
    let ends = life.steps.iter().filter(|each| {
        each.change == history::Change::Created
            || (each.change >= history::Change::Replaced && Some(each.step) == life.ended)
    });
    let ends = ends.map(|each| format!("{} by {}", each.change.as_str(), view.pass(each.step)));
    Line {
        tag: "instruction".into(),
        title: clipped(&life.text, 200),
        aside: [trail::shortened(view.label(function), 24)].into_iter().chain(ends).collect::<Vec<_>>().join(" · "),
        place: Place {
            step,
            base: None,
            function: Some(function),
            selection: Some(Selection::Instruction(life.id)),
            tab: Tab::Ir,
        },
        ..Line::default()
    }
}
