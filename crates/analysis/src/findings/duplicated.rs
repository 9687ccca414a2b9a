//! `duplicated`: one loop annotation has come to govern several loops.

use model::ledger::Finding;
use model::{Class, Fate, FindingKind, Trigger};

use super::Scene;

pub fn find(scene: &Scene, list: &mut Vec<Finding>) {
    for event in scene.book.events(&scene.outcome.events).iter().filter(|event| event.fate == Fate::Cloned) {
        let annotation = scene.book.annotation(event.annotation);
        let mut holders = scene.outcome.holders.get(&event.annotation).cloned().unwrap_or_default();
        holders.sort_unstable();
        holders.dedup();
        if annotation.class != Class::LoopProperty || annotation.within.is_some() || holders.len() < 2 {
            continue;
        }
        let key = &annotation.key;
        let message = match event.trigger {
            Some(Trigger::Split) => format!("`{key}` was written for one loop, and now governs both loops of a nest."),
            _ => format!("`{key}` was written for one loop, and now governs {}.", holders.len()),
        };
        let here = holders.iter().filter(|(function, _)| *function == event.function);
        list.push(Finding {
            loops: holders.iter().map(|(_, id)| *id).collect(),
            instructions: here.flat_map(|&(function, id)| scene.latches(function, id)).collect(),
            ..scene.about(FindingKind::Duplicated, event.annotation, event.function, message)
        });
    }
}
