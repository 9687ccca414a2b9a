//! `applied-twice`: one request was acted on in both an inner and an outer loop that came from one loop.

use model::catalog::Role;
use model::cause::FindingCause;
use model::ledger::Finding;
use model::{AnnotationId, LoopId};

use super::{Context, Detector};
use crate::wording::Details;
use crate::{Map, Set};

/// For each request, the loops in which it was acted on.
#[derive(Default)]
pub struct Applications {
    done: Map<AnnotationId, Vec<Application>>,
    reported: Set<AnnotationId>,
}

struct Application {
    /// The loop and those around it at the time, innermost first.
    nest: Vec<LoopId>,
    /// The loop and those that it was copied or split from.
    line: Vec<LoopId>,
}

impl Detector for Applications {
    fn after_step(&mut self, context: &Context, list: &mut Vec<Finding>) {
        for change in context.outcome.property_changes.iter().filter(|change| change.consumed) {
            let is_request = context.tracker.entry(change.annotation).is_some_and(|entry| entry.role == Role::Request);
            let Some(old) = context.step.before.nest(change.function).by_id(change.old).filter(|_| is_request) else {
                continue;
            };
            let now = Application {
                nest: old.outward().map(|each| each.id).collect(),
                line: context.history.ancestry(old.id).collect(),
            };
            let done = self.done.entry(change.annotation).or_default();
            let earlier = done.iter().find(|earlier| earlier.is_nested_with(&now)).map(|earlier| earlier.nest[0]);
            done.push(now);

            // A pass that puts the loop in shape first can split it and act on both halves in one step.
            let transform_remarks =
                context.loops.transform_remarks(context.step, old).filter(|remark| remark.name != "Peeled").count();
            let half = change
                .successors
                .iter()
                .find(|successor| successor.relation == crate::lineage::LoopRelation::Split && transform_remarks > 1);
            let Some(other) = earlier.or(half.map(|successor| successor.id)) else { continue };
            if self.reported.insert(change.annotation) {
                list.push(Finding {
                    loops: vec![other, old.id],
                    instructions: [other, old.id]
                        .into_iter()
                        .flat_map(|id| context.latches(change.function, id))
                        .collect(),
                    ..context.about(
                        FindingCause::ServedInBothLoops,
                        change.annotation,
                        change.function,
                        Details::default(),
                    )
                });
            }
        }
    }
}

impl Application {
    fn is_nested_with(&self, other: &Application) -> bool {
        let is_inside = |inner: &Application, outer: &Application| inner.nest[1..].contains(&outer.nest[0]);
        self.line.last() == other.line.last() && (is_inside(self, other) || is_inside(other, self))
    }
}
