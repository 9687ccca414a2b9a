//! Which pass made a source variable "optimized out", beside the line that declares it.

use api::overview::Line;
use api::place::{Place, Tab};
use model::cause::{Cause, VariableCause};
use model::ledger::Event;
use model::{AnnotationId, Fate};

use super::View;
use super::lines::{clipped, event_place};

const MAX_IN_LINE: usize = 3;

pub fn links(view: &View, variables: &[AnnotationId]) -> Vec<Line> {
    let mut links: Vec<_> = variables.iter().filter_map(|&id| link(view, id)).collect();
    // The instances of a template each have their own.
    links.sort_by(|one, other| (one.tone, &one.tag).cmp(&(other.tone, &other.tag)));
    links.dedup_by(|one, other| one.tag == other.tag);
    links.truncate(MAX_IN_LINE);
    links
}

fn link(view: &View, id: AnnotationId) -> Option<Line> {
    let variable = view.annotation(id)?;
    let is_partial = |event: &Event| {
        // A copy that was inlined elsewhere may live on.
        event.placements > 0
            || matches!(event.cause, Cause::Variable(VariableCause::PartlyDeleted | VariableCause::PartlyLost))
    };
    let losses = view.events_of(id).filter(|event| {
        matches!(event.fate, Fate::Deleted | Fate::Dropped) && event.cause != VariableCause::FunctionDeleted.into()
    });
    let event = losses.max_by_key(|event| (!is_partial(event), event.severity, event.step))?;
    let partly = if is_partial(event) { "partly " } else { "" };
    Some(Line {
        tag: format!("{} {partly}optimized out by {}", clipped(&variable.parameters, 24), view.pass(event.step)),
        fate: Some(event.fate),
        tone: view.event_tone(event),
        title: event.message.replace('`', ""),
        place: Place { tab: Tab::Source, ..event_place(event) },
        ..Line::default()
    })
}
