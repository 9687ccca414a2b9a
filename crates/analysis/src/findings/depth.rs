//! `depth-changed`: an annotated loop's nesting depth changed.

use model::cause::FindingCause;
use model::ledger::Finding;

use super::Context;
use crate::wording::Details;

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let first = list.len();
    for change in context.outcome.property_changes.iter().filter(|change| !change.consumed && change.within.is_none()) {
        let Some(old) = context.step.before.nest(change.function).by_id(change.old) else { continue };
        let holders = context.outcome.holders.get(&change.annotation).map_or(&[][..], Vec::as_slice);
        for successor in
            change.successors.iter().filter(|successor| holders.contains(&(successor.function, successor.id)))
        {
            let Some(new) =
                context.step.after.nest(successor.function).by_id(successor.id).filter(|new| new.depth != old.depth)
            else {
                continue;
            };
            let is_same =
                |other: &Finding| other.annotation == Some(change.annotation) && other.function == successor.function;
            let at = list[first..].iter().position(is_same).map_or(list.len(), |at| first + at);
            if at == list.len() {
                let is_harmless = context.tracker.is_indifferent(change.annotation);
                let cause = if is_harmless { FindingCause::DepthCannotMatter } else { FindingCause::NewDepth };
                let details = Details { was: old.depth.to_string(), now: new.depth.to_string(), ..Details::default() };
                list.push(context.about(cause, change.annotation, successor.function, details));
            }
            list[at].loops.push(successor.id);
            list[at].instructions.extend(context.latches(successor.function, successor.id));
        }
    }
}
