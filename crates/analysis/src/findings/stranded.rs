//! `stranded`: a loop ID is left only where LLVM will not read it.

use model::cause::FindingCause;
use model::ledger::Finding;

use super::Context;
use crate::ledger::properties::is_loop_id;
use crate::wording::Details;

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let after = context.step.after;
    let mut branches: Vec<_> = context.outcome.stranded.iter().map(|(_, branch)| *branch).collect();
    branches.sort_unstable();
    branches.dedup();
    for branch in branches.into_iter().filter_map(|id| after.instruction(id)) {
        let mut annotations: Vec<_> =
            context.outcome.stranded.iter().filter(|(_, on)| *on == branch.id).map(|(id, _)| *id).collect();
        annotations.sort_by_key(|&id| context.tracker.is_indifferent(id));
        let id = after.attachment(branch, "llvm.loop");
        let latched =
            after.nest(branch.function).latched_by(branch.block).next().filter(|_| after.shape(branch).terminator);
        let was_dropped_from_its_loop = context
            .outcome
            .property_changes
            .iter()
            .any(|change| annotations.contains(&change.annotation) && !change.dropped_from.is_empty());
        let cause = match latched {
            _ if id.is_some_and(|id| !is_loop_id(after, id)) => FindingCause::NotALoopId,
            Some(each) if each.facts.id_node.is_some() => FindingCause::NestedInId,
            Some(_) => FindingCause::OnDisagreeingLatch,
            None if after.loop_around(branch.block).is_none() && after.is_on_cycle(branch.block) => {
                FindingCause::OnIrreducibleCycle
            }
            None if was_dropped_from_its_loop || context.step.is_input() => FindingCause::OffTheLatch,
            None => FindingCause::LoopIsGone,
        };
        let keys = annotations.iter().map(|&id| context.key(id).to_owned()).collect();
        list.push(Finding {
            annotation: Some(annotations[0]),
            loops: after.loop_around(branch.block).map(|each| each.id).into_iter().collect(),
            block: Some(branch.block),
            instructions: vec![branch.id],
            ..context.finding(cause, branch.function, Details { new: Some(branch.into()), keys, ..Details::default() })
        });
    }
}
