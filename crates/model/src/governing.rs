//! Which annotations govern a loop.

use ir::{BlockId, Loop};

use crate::ledger::{Content, Placement};

/// The properties that LLVM reads for a loop, with those in its follow-up lists, each annotation once. There are none
/// unless every latch carries the same ID. `on_latch` gives the placements on the branch that ends a block.
pub fn governing<'a>(facts: &Loop, on_latch: impl Fn(BlockId) -> Option<&'a [Placement]>) -> Vec<Placement> {
    let mut found: Vec<Placement> = Vec::new();
    if facts.id_node.is_none() {
        return found;
    }
    for placement in facts.latches.iter().filter_map(|&latch| on_latch(latch)).flatten() {
        let is_read = matches!(placement.content, Content::Property { .. }) && !placement.inert;
        if is_read && !found.iter().any(|other| other.annotation == placement.annotation) {
            found.push(*placement);
        }
    }
    found
}
