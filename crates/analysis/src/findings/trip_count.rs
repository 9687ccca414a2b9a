//! `trip-count-worse`: a backedge-taken count became unknown or gained a min or max.

use ir::TripCount;
use model::ledger::Finding;
use model::{FindingKind, Severity};

use super::Scene;
use crate::lineage::Descent;
use crate::program::words::listed;

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let (step, before, after) = (scene.step, scene.step.before, scene.step.after);
    for (old, heir, new) in scene.successions().filter(|(_, heir, _)| heir.descent == Descent::Same) {
        let TripCount::Known { template, min_max_terms: had } = &old.facts.trip_count else { continue };
        let now = match &new.facts.trip_count {
            TripCount::Unknown => "unknown".to_owned(),
            TripCount::Known { template, min_max_terms } if min_max_terms > had => {
                format!("`{}`", after.expand(heir.function, template, &[]))
            }
            _ => continue,
        };

        // The tests that decide the count: the loop's exits, and what guards its entry.
        let exits = new.facts.exiting.iter().filter_map(|&block| after.terminator(block));
        let enters = |block: &&ir::Block| {
            block.successors.iter().any(|&next| next == new.facts.header || Some(next) == new.facts.preheader)
        };
        let guards = after.blocks(heir.function).filter(enters).filter_map(|block| after.terminator(block.id));
        let tests = exits
            .chain(guards)
            .filter_map(|branch| after.condition(branch))
            .flat_map(|condition| after.ingredients(condition, 1));
        let mut at_fault: Vec<_> = tests
            .filter_map(|test| after.definition(test))
            .filter(|test| before.instruction(test.id).is_none_or(|was| **was != ***test))
            .collect();
        at_fault.sort_by_key(|test| test.id);
        at_fault.dedup_by_key(|test| test.id);

        let was = before.expand(old.function, template, &[]);
        let cause = match listed(at_fault.iter().map(|test| after.describe(test))) {
            names if names.is_empty() => names,
            names => format!(", when the pass rewrote {names}"),
        };
        let message =
            format!("The backedge-taken count of {} went from `{was}` to {now}{cause}.", after.describe_loop(new));
        // Once a loop has been unrolled or vectorized, no pass needs its count any more.
        let is_marked = |placement: &model::ledger::Placement| scene.book.annotation(placement.annotation).born.0 > 0;
        let is_transformed =
            scene.loops.deeds(step, old).next().is_some() || scene.book.governing(after, new).iter().any(is_marked);
        list.push(Finding {
            loops: vec![heir.id],
            instructions: at_fault.iter().map(|test| test.id).collect(),
            ..scene.finding(
                FindingKind::TripCountWorse,
                heir.function,
                if is_transformed { Severity::Info } else { Severity::Warning },
                message,
            )
        });
    }
}
