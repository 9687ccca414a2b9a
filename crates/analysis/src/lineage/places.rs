//! Where an instruction is, in terms that hold across a step.
//!
//! Passes put a replacement right beside what it replaces. So the two are in the same *gap*: the same instruction is
//! the next after them of those that the step kept. Where the replacement needs control flow, the pass splits the
//! block, and the new blocks have the old one as their *host*.

use model::{BlockId, InstId};

use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

#[derive(Default)]
pub struct Places {
    old: Gaps,
    new: Gaps,
    hosts: Map<BlockId, BlockId>,
}

/// Worked out for a block when it is first asked about.
#[derive(Default)]
struct Gaps {
    blocks: Set<BlockId>,
    next_kept: Map<InstId, Option<InstId>>,
}

impl Places {
    /// A block that leads to a new one has changed, so the deltas hold every way in.
    pub fn find_hosts(&mut self, step: &Step) {
        let changed = step.deltas.iter().flat_map(|delta| &delta.blocks);
        let mut next: Vec<_> =
            changed.filter(|block| step.before.block(block.id).is_some()).map(|block| (block.id, block.id)).collect();
        let mut at = 0;
        while let Some(&(block, host)) = next.get(at) {
            at += 1;
            for &successor in step.after.block(block).iter().flat_map(|block| &block.successors) {
                if step.before.block(successor).is_none() && !self.hosts.contains_key(&successor) {
                    self.hosts.insert(successor, host);
                    next.push((successor, host));
                }
            }
        }
    }

    /// The nearest old block from which a new one is reached. An old block is its own host.
    pub fn host(&self, block: BlockId) -> BlockId {
        self.hosts.get(&block).copied().unwrap_or(block)
    }

    pub fn share_a_gap(&mut self, step: &Step, old: &Placed, new: &Placed) -> bool {
        old.block == new.block && self.old_gap(step, old) == self.new_gap(step, new)
    }

    /// A gap is known by the kept instruction that ends it.
    pub fn old_gap(&mut self, step: &Step, old: &Placed) -> Option<InstId> {
        self.old.gap(step.before, step.after, old)
    }

    pub fn new_gap(&mut self, step: &Step, new: &Placed) -> Option<InstId> {
        self.new.gap(step.after, step.before, new)
    }
}

impl Gaps {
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
