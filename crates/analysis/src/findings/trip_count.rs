//! `trip-count-worse`: a backedge-taken count became unknown or gained a min or max.

use ir::TripCount;
use model::cause::FindingCause;
use model::ledger::Finding;

use super::Context;
use crate::lineage::LoopRelation;
use crate::wording::Details;

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let (step, before, after) = (context.step, context.step.before, context.step.after);
    for (old, successor, new) in
        context.loop_pairs().filter(|(_, successor, _)| successor.relation == LoopRelation::Same)
    {
        let TripCount::Known { template, min_max_terms: had } = &old.facts.trip_count else { continue };
        let now = match &new.facts.trip_count {
            TripCount::Unknown => String::new(),
            TripCount::Known { template, min_max_terms } if min_max_terms > had => {
                after.expand(successor.function, template, &[])
            }
            _ => continue,
        };

        // The tests that decide the count: the loop's exits, and what guards its entry.
        let exits = new.facts.exiting.iter().filter_map(|&block| after.terminator(block));
        let enters = |block: &&ir::Block| {
            block.successors.iter().any(|&next| next == new.facts.header || Some(next) == new.facts.preheader)
        };
        let guards = after.blocks(successor.function).filter(enters).filter_map(|block| after.terminator(block.id));
        let tests = exits
            .chain(guards)
            .filter_map(|branch| after.condition(branch))
            .flat_map(|condition| after.sources(condition, 1));
        let mut at_fault: Vec<_> = tests
            .filter_map(|test| after.definition(test))
            .filter(|test| before.instruction(test.id).is_none_or(|was| **was != ***test))
            .collect();
        at_fault.sort_by_key(|test| test.id);
        at_fault.dedup_by_key(|test| test.id);

        let was = before.expand(old.function, template, &[]);
        // Once a loop has been unrolled or vectorized, no pass needs its count any more.
        let is_marked =
            |placement: &model::ledger::Placement| context.tracker.annotation(placement.annotation).born.0 > 0;
        let is_transformed = context.loops.transform_remarks(step, old).next().is_some()
            || context.tracker.governing(after, new).iter().any(is_marked);
        let cause = if is_transformed { FindingCause::CountNoLongerNeeded } else { FindingCause::CountWorsened };
        let details = Details { new: Some(new.into()), instructions: at_fault, was, now, ..Details::default() };
        list.push(Finding { loops: vec![successor.id], ..context.finding(cause, successor.function, details) });
    }
}
