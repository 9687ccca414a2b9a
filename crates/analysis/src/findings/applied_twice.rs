//! `applied-twice`: one request was acted on in both an inner and an outer loop that came from one loop.

use model::catalog::Role;
use model::ledger::Finding;
use model::{AnnotationId, FindingKind, LoopId, Severity};

use super::Scene;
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

impl Applications {
    pub fn find(&mut self, scene: &Scene, list: &mut Vec<Finding>) {
        for course in scene.outcome.courses.iter().filter(|course| course.consumed) {
            let is_request = scene.book.entry(course.annotation).is_some_and(|entry| entry.role == Role::Request);
            let Some(old) = scene.step.before.nest(course.function).by_id(course.old).filter(|_| is_request) else {
                continue;
            };
            let now = Application {
                nest: old.outward().map(|each| each.id).collect(),
                line: scene.family.line_of(old.id).collect(),
            };
            let done = self.done.entry(course.annotation).or_default();
            let earlier = done.iter().find(|earlier| earlier.is_nested_with(&now)).map(|earlier| earlier.nest[0]);
            done.push(now);

            // A pass that puts the loop in shape first can split it and act on both halves in one step.
            let deeds = scene.loops.deeds(scene.step, old).filter(|remark| remark.name != "Peeled").count();
            let half = course.heirs.iter().find(|heir| heir.descent == crate::lineage::Descent::Split && deeds > 1);
            let Some(other) = earlier.or(half.map(|heir| heir.id)) else { continue };
            if self.reported.insert(course.annotation) {
                let key = scene.key(course.annotation);
                let message = format!(
                    "`{key}` was acted on in both an inner and an outer loop that came from one loop, so its effect is multiplied."
                );
                list.push(Finding {
                    severity: Severity::Warning,
                    loops: vec![other, old.id],
                    instructions: [other, old.id]
                        .into_iter()
                        .flat_map(|id| scene.latches(course.function, id))
                        .collect(),
                    ..scene.about(FindingKind::AppliedTwice, course.annotation, course.function, message)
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
