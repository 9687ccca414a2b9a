//! `parallel-broken`: a loop that LLVM held to be parallel no longer is.

use model::cause::FindingCause;
use model::ledger::Finding;

use super::Context;
use crate::ledger::properties;
use crate::lineage::LoopRelation;
use crate::program::View;
use crate::program::nest::LoopRef;
use crate::wording::Details;

const GROUPS: &str = "llvm.loop.parallel_accesses";
const OLDER_MARK: &str = "llvm.mem.parallel_loop_access";

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let (before, after) = (context.step.before, context.step.after);
    for (old, successor, new) in context.loop_pairs() {
        if !old.facts.parallel || new.facts.parallel || successor.relation == LoopRelation::Remainder {
            continue;
        }
        // LLVM also calls a loop parallel that has an ID and no access at all, which nobody asked for.
        let has_older_marks = || {
            old.all_blocks()
                .flat_map(|block| before.contents(block))
                .any(|access| before.attachment(access, OLDER_MARK).is_some())
        };
        let has_groups = has_property(before, old, GROUPS);
        if !has_groups && !has_older_marks() {
            continue;
        }

        let lost_its_claim = new.facts.id_node.is_none() || (has_groups && !has_property(after, new, GROUPS));
        let at_fault = if lost_its_claim {
            context.latches(successor.function, successor.id)
        } else {
            new.facts.unmarked_accesses.clone()
        };
        let cause = if context.step.is_rule() {
            FindingCause::ParallelEndedByRule
        } else if has_property(after, new, "llvm.loop.isvectorized") {
            FindingCause::ParallelAlreadyUsed
        } else if new.facts.id_node.is_none() {
            FindingCause::ParallelIdLost
        } else if lost_its_claim {
            FindingCause::ParallelPropertyLost
        } else if has_groups {
            FindingCause::AccessOutsideGroups
        } else {
            FindingCause::AccessNotNamingLoop
        };
        let instructions = at_fault.into_iter().filter_map(|id| after.instruction(id)).collect();
        let details = Details { new: Some(new.into()), instructions, ..Details::default() };
        let own = context
            .outcome
            .property_changes
            .iter()
            .find(|change| change.old == old.id && context.key(change.annotation) == GROUPS);
        list.push(Finding {
            annotation: own.map(|change| change.annotation),
            loops: vec![successor.id],
            ..context.finding(cause, successor.function, details)
        });
    }
}

fn has_property(view: View, each: LoopRef, key: &str) -> bool {
    let all = each.facts.id_node.map(|id| properties::read(view, id)).unwrap_or_default();
    all.iter().any(|property| property.within.is_none() && view.first_string(property.node) == Some(key))
}
