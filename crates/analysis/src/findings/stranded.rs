//! `stranded`: a loop ID is left only where LLVM will not read it.

use model::ledger::Finding;
use model::{FindingKind, Severity};

use super::Scene;
use crate::ledger::properties::is_loop_id;
use crate::program::words::listed;

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let after = scene.step.after;
    let mut branches: Vec<_> = scene.outcome.stranded.iter().map(|(_, branch)| *branch).collect();
    branches.sort_unstable();
    branches.dedup();
    for branch in branches.into_iter().filter_map(|id| after.instruction(id)) {
        let mut annotations: Vec<_> =
            scene.outcome.stranded.iter().filter(|(_, on)| *on == branch.id).map(|(id, _)| *id).collect();
        annotations.sort_by_key(|&id| scene.book.is_indifferent(id));
        let id = after.attachment(branch, "llvm.loop");
        let latched =
            after.nest(branch.function).latched_by(branch.block).next().filter(|_| after.shape(branch).terminator);
        let had_heirs = scene
            .outcome
            .courses
            .iter()
            .any(|course| annotations.contains(&course.annotation) && !course.bereft.is_empty());
        let (cause, is_harmless) = match latched {
            _ if id.is_some_and(|id| !is_loop_id(after, id)) => {
                ("its node does not begin with itself, as a loop ID must", false)
            }
            Some(each) if each.facts.id_node.is_some() => {
                ("it is in a loop ID that is nested in the loop's own", false)
            }
            Some(_) => ("the loop's latches do not all carry the same ID", false),
            None if after.loop_around(branch.block).is_none() && after.is_on_cycle(branch.block) => {
                ("its cycle has several entries, and so is no loop", false)
            }
            None if had_heirs || scene.step.is_input() => ("that is not a latch", false),
            None => ("its loop is gone", true),
        };
        let keys = listed(annotations.iter().map(|&id| format!("`{}`", scene.key(id))));
        let message = format!("LLVM will not read {keys} on {}: {cause}.", after.describe(branch));
        list.push(Finding {
            severity: if is_harmless { Severity::Info } else { Severity::Warning },
            loops: after.loop_around(branch.block).map(|each| each.id).into_iter().collect(),
            block: Some(branch.block),
            instructions: vec![branch.id],
            ..scene.about(FindingKind::Stranded, annotations[0], branch.function, message)
        });
    }
}
