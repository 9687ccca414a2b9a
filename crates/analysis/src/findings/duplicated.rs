//! `duplicated`: one loop annotation has come to govern several loops.

use model::cause::{FindingCause, LoopCause};
use model::ledger::Finding;
use model::{Class, Fate, Trigger};

use super::Context;
use crate::wording::Details;

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    for event in context.tracker.events(&context.outcome.events).iter().filter(|event| event.fate == Fate::Cloned) {
        let annotation = context.tracker.annotation(event.annotation);
        let mut holders = context.outcome.holders.get(&event.annotation).cloned().unwrap_or_default();
        holders.sort_unstable();
        holders.dedup();
        if annotation.class != Class::LoopProperty || annotation.within.is_some() || holders.len() < 2 {
            continue;
        }
        let cause = match event.trigger {
            _ if context.tracker.is_indifferent(event.annotation) => FindingCause::CopiesCannotMatter,
            _ if event.cause == LoopCause::LoopVectorized.into()
                && context.tracker.entry(event.annotation).is_some() =>
            {
                FindingCause::CopiesCannotMatter
            }
            Some(Trigger::Split) => FindingCause::GovernsNest,
            _ => FindingCause::GovernsCopies,
        };
        let details = Details { count: holders.len(), ..Details::default() };
        let here = holders.iter().filter(|(function, _)| *function == event.function);
        list.push(Finding {
            loops: holders.iter().map(|(_, id)| *id).collect(),
            instructions: here.flat_map(|&(function, id)| context.latches(function, id)).collect(),
            ..context.about(cause, event.annotation, event.function, details)
        });
    }
}
