//! `left-loop`: an annotation on a loop's exit test now survives only outside that loop.

use ir::Operand;
use model::ledger::{Carrier, Event, Finding};
use model::{Class, Fate, FindingKind, Severity};

use super::Scene;
use crate::Set;
use crate::program::nest::LoopRef;
use crate::program::words::listed;
use crate::program::{Placed, View};

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let (before, after) = (scene.step.before, scene.step.after);
    let may_have_left = |event: &&Event| {
        matches!(event.fate, Fate::Dropped | Fate::Deleted | Fate::Moved | Fate::Merged | Fate::Cloned)
            && event.placements > 0
            && scene.book.annotation(event.annotation).class == Class::Metadata
    };
    let mut seen = Set::default();
    for event in scene.book.events(&scene.outcome.events).iter().filter(may_have_left) {
        for old in instructions(before, &event.from).filter_map(|was| loop_left_by(before, was)) {
            let Some(new) = after.nest(old.function).by_id(old.id) else { continue };
            let mut places: Vec<_> = instructions(after, scene.book.carriers(event.annotation)).collect();
            places.retain(|place| place.function == old.function);
            if places.is_empty()
                || places.iter().any(|place| new.contains(place.block))
                || !seen.insert((event.annotation, old.id))
            {
                continue;
            }
            // Weights describe one branch. When that branch leaves the loop, they are right to go with it.
            let went_with_its_test = event.fate != Fate::Dropped && scene.book.entry(event.annotation).is_some();
            let (key, whom) = (scene.key(event.annotation), after.describe_loop(new));
            let names = listed(places.iter().map(|place| after.describe(place)));
            let message =
                format!("`!{key}` was on the exit test of {whom}, and now survives only outside it, on {names}.");
            list.push(Finding {
                severity: if went_with_its_test { Severity::Info } else { Severity::Warning },
                loops: vec![old.id],
                instructions: places.iter().map(|place| place.id).collect(),
                ..scene.about(FindingKind::LeftLoop, event.annotation, old.function, message)
            });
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
            let decides =
                |condition| is_test && view.ingredients(condition, 2).contains(&Operand::Instruction(test.id));
            view.condition(branch).is_some_and(|condition| branch.id == test.id || decides(condition))
        })
    })
}
