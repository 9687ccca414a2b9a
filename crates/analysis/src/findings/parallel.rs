//! `parallel-broken`: a loop that LLVM held to be parallel no longer is.

use model::ledger::Finding;
use model::{FindingKind, Severity};

use super::Scene;
use crate::ledger::properties;
use crate::lineage::Descent;
use crate::program::View;
use crate::program::nest::LoopRef;
use crate::program::words::{capitalized, listed};

const GROUPS: &str = "llvm.loop.parallel_accesses";
const OLDER_MARK: &str = "llvm.mem.parallel_loop_access";

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    let (before, after) = (scene.step.before, scene.step.after);
    for (old, heir, new) in scene.successions() {
        if !old.facts.parallel || new.facts.parallel || heir.descent == Descent::Remainder {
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

        let at_fault = &new.facts.unmarked_accesses;
        let names =
            || listed(at_fault.iter().filter_map(|&id| after.instruction(id)).map(|access| after.describe(access)));
        let (cause, instructions) = if new.facts.id_node.is_none() {
            ("LLVM finds no ID on its latches".to_owned(), scene.latches(heir.function, heir.id))
        } else if has_groups && !has_property(after, new, GROUPS) {
            (format!("its ID has lost `{GROUPS}`"), scene.latches(heir.function, heir.id))
        } else if has_groups {
            (
                format!("{} {} in none of its access groups", names(), if at_fault.len() == 1 { "is" } else { "are" }),
                at_fault.clone(),
            )
        } else {
            (format!("its ID is not named by the `!{OLDER_MARK}` of {}", names()), at_fault.clone())
        };
        let is_spent = has_property(after, new, "llvm.loop.isvectorized") || scene.step.is_rule();
        let message = format!("{} is no longer parallel: {cause}.", capitalized(&after.describe_loop(new)));
        let own =
            scene.outcome.courses.iter().find(|course| course.old == old.id && scene.key(course.annotation) == GROUPS);
        list.push(Finding {
            annotation: own.map(|course| course.annotation),
            loops: vec![heir.id],
            instructions,
            ..scene.finding(
                FindingKind::ParallelBroken,
                heir.function,
                if is_spent { Severity::Info } else { Severity::Warning },
                message,
            )
        });
    }
}

fn has_property(view: View, each: LoopRef, key: &str) -> bool {
    let all = each.facts.id_node.map(|id| properties::read(view, id)).unwrap_or_default();
    all.iter().any(|property| property.within.is_none() && view.first_string(property.node) == Some(key))
}
