//! `depth-changed`: an annotated loop's nesting depth changed.

use model::FindingKind;
use model::ledger::Finding;

use super::Scene;

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let first = list.len();
    for course in scene.outcome.courses.iter().filter(|course| !course.consumed && course.within.is_none()) {
        let Some(old) = scene.step.before.nest(course.function).by_id(course.old) else { continue };
        let holders = scene.outcome.holders.get(&course.annotation).map_or(&[][..], Vec::as_slice);
        for heir in course.heirs.iter().filter(|heir| holders.contains(&(heir.function, heir.id))) {
            let Some(new) = scene.step.after.nest(heir.function).by_id(heir.id).filter(|new| new.depth != old.depth)
            else {
                continue;
            };
            let is_same =
                |other: &Finding| other.annotation == Some(course.annotation) && other.function == heir.function;
            let at = list[first..].iter().position(is_same).map_or(list.len(), |at| first + at);
            if at == list.len() {
                let key = scene.key(course.annotation);
                let message =
                    format!("The loop that `{key}` governs went from depth {} to depth {}.", old.depth, new.depth);
                list.push(scene.about(FindingKind::DepthChanged, course.annotation, heir.function, message));
            }
            list[at].loops.push(heir.id);
            list[at].instructions.extend(scene.latches(heir.function, heir.id));
        }
    }
}
