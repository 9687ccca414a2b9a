//! What a second run loses that the first did not, for someone who has changed a pass.
//!
//! Annotations are told apart by where they began, and not by the pass that lost them: a loss that only went from one
//! pass to another is not new. Drops by design count too, since the change may be what made them necessary.

use std::collections::{HashMap, HashSet};

use api::whatif::Sides;
use model::ledger::{Annotation, Event};
use model::{Fate, Severity};
use trail::Trail;

use crate::Result;

/// The second run's first drop of each such annotation, warnings first.
pub fn new_losses(trails: Sides<&Trail>) -> Result<Vec<model::report::Event>> {
    let mut old = HashMap::<_, usize>::new();
    for (origin, _) in losses(trails.left)? {
        *old.entry(origin).or_default() += 1;
    }
    let (outline, ledger) = (trails.right.outline()?, trails.right.ledger()?);
    let mut new = Vec::new();
    for (origin, event) in losses(trails.right)? {
        match old.get_mut(&origin).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            None => new.push(trail::report::event(outline, ledger, event)?),
        }
    }
    new.sort_by_key(|event| (event.severity != Severity::Warning, event.step));
    Ok(new)
}

/// An annotation's function, key and line.
type Origin<'a> = (&'a str, &'a str, Option<u32>);

fn losses(trail: &Trail) -> Result<Vec<(Origin<'_>, &Event)>> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let origin = |entry: &'_ Annotation| outline.global_name(entry.function);
    let mut drops: Vec<_> = ledger.events.iter().filter(|event| event.fate == Fate::Dropped).collect();
    drops.sort_by_key(|event| event.severity != Severity::Warning);
    let mut seen = HashSet::new();
    drops.retain(|event| seen.insert(event.annotation));
    // A stable order lets the other run's losses cancel the harmless ones first.
    let with_origin = drops.into_iter().rev().filter_map(|event| {
        let entry = ledger.annotations.get(event.annotation.index())?;
        Some(((origin(entry), entry.key.as_str(), entry.line), event))
    });
    Ok(with_origin.collect())
}
