//! `left-loop`: an annotation on a loop's exit test now survives only outside that loop.

use ir::Operand;
use model::cause::FindingCause;
use model::ledger::{Carrier, Event, Finding};
use model::{Class, Fate};

use super::Context;
use crate::Set;
use crate::program::nest::LoopRef;
use crate::program::{Placed, View};
use crate::wording::Details;

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let (before, after) = (context.step.before, context.step.after);
    let may_have_left = |event: &&Event| {
        matches!(event.fate, Fate::Dropped | Fate::Deleted | Fate::Moved | Fate::Merged | Fate::Cloned)
            && event.placements > 0
            && context.tracker.annotation(event.annotation).class == Class::Metadata
    };
    let mut seen = Set::default();
    for event in context.tracker.events(&context.outcome.events).iter().filter(may_have_left) {
        for old in instructions(before, &event.from).filter_map(|was| loop_left_by(before, was)) {
            let Some(new) = after.nest(old.function).by_id(old.id) else { continue };
            let mut places: Vec<_> = instructions(after, context.tracker.carriers(event.annotation)).collect();
            places.retain(|place| place.function == old.function);
            if places.is_empty()
                || places.iter().any(|place| new.contains(place.block))
                || !seen.insert((event.annotation, old.id))
            {
                continue;
            }
            // Weights describe one branch. When that branch leaves the loop, they are right to go with it.
            let went_with_its_test = event.fate != Fate::Dropped && context.tracker.entry(event.annotation).is_some();
            let cause = if went_with_its_test { FindingCause::LeftWithExitTest } else { FindingCause::LostOnExitTest };
            let details = Details { new: Some(new.into()), instructions: places, ..Details::default() };
            list.push(Finding { loops: vec![old.id], ..context.about(cause, event.annotation, old.function, details) });
        }
    }
}

fn instructions<'a>(view: View<'a>, carriers: &[Carrier]) -> impl Iterator<Item = &'a Placed> {
    carriers.iter().filter_map(move |carrier| match carrier {
        Carrier::Instruction(id) => view.instruction(*id),
        Carrier::Global(_) => None,
    })
}

/// The loop whose exit test this is: an exiting branch, or a comparison that decides one.
fn loop_left_by<'a>(view: View<'a>, test: &Placed) -> Option<LoopRef<'a>> {
    let is_test = view.job(test) == crate::program::job::Job::Test;
    if !is_test && !view.shape(test).terminator {
        return None;
    }
    view.loop_around(test.block)?.outward().find(|each| {
        each.facts.exiting.iter().filter_map(|&block| view.terminator(block)).any(|branch| {
            let decides = |condition| is_test && view.sources(condition, 2).contains(&Operand::Instruction(test.id));
            view.condition(branch).is_some_and(|condition| branch.id == test.id || decides(condition))
        })
    })
}
