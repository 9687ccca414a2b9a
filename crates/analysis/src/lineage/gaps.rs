//! Where in a block an instruction is, in terms that hold across a step.
//!
//! Passes put a replacement right beside what it replaces. So the two are in the same *gap*: the same
//! instruction is the next after them of those that the step kept.

use model::{BlockId, InstId};

use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

/// Worked out for a block when it is first asked about.
#[derive(Default)]
pub struct Gaps {
    old: Side,
    new: Side,
}

#[derive(Default)]
struct Side {
    blocks: Set<BlockId>,
    next_kept: Map<InstId, Option<InstId>>,
}

impl Gaps {
    pub fn are_same(&mut self, step: &Step, old: &Placed, new: &Placed) -> bool {
        old.block == new.block
            && self.old.gap(step.before, step.after, old) == self.new.gap(step.after, step.before, new)
    }
}

impl Side {
    fn gap(&mut self, own: View, other: View, placed: &Placed) -> Option<InstId> {
        if self.blocks.insert(placed.block) {
            let mut next = None;
            for &id in own.block(placed.block).iter().flat_map(|block| block.instructions.iter().rev()) {
                if other.instruction(id).is_some_and(|kept| kept.block == placed.block) {
                    next = Some(id);
                } else {
                    self.next_kept.insert(id, next);
                }
            }
        }
        self.next_kept.get(&placed.id).copied().flatten()
    }
}
