//! A store of a constant that was folded into an earlier, wider one, which lives on with another constant.
//!
//! ```llvm
//! store i32 0, ptr %p
//! store i8 7, ptr %p   =>  store i32 7, ptr %p
//! ```

use std::collections::{BTreeMap, BTreeSet};

use ir::{Opcode, Operand};
use model::{BlockId, Evidence, InstId};

use super::{Lineage, Relation, Unmatched};
use crate::Map;
use crate::program::{Placed, View};
use crate::step::Step;

/// The bytes from `start` up to `end`, counted from a base.
struct Extent {
    base: Vec<Operand>,
    start: i64,
    end: i64,
}

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    let has_new_value =
        |now: &&Placed| step.before.instruction(now.id).is_some_and(|was| was.operands.first() != now.operands.first());
    let stores = unmatched.altered.iter().copied().filter(|now| step.after.opcode(now) == Opcode::Store);
    let changed: Map<InstId, BlockId> = stores.filter(has_new_value).map(|now| (now.id, now.block)).collect();
    for block in changed.values().copied().collect::<BTreeSet<_>>() {
        // The changed stores so far, by where they begin.
        let mut earlier: Map<Vec<Operand>, BTreeMap<i64, (InstId, i64)>> = Map::default();
        for old in step.before.contents(block) {
            let Some(Extent { base, start, end }) = constant_store(step.before, old) else { continue };
            if changed.contains_key(&old.id) {
                earlier.entry(base).or_default().insert(start, (old.id, end));
            } else if let Some((_, &(wide, wide_end))) =
                earlier.get(&base).and_then(|it| it.range(..=start).next_back())
                && end <= wide_end
                && step.is_gone(old.id)
                && lineage.from(old.id).is_empty()
            {
                lineage.tie(old.id, wide, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

fn constant_store(view: View, store: &Placed) -> Option<Extent> {
    let (Opcode::Store, &[Operand::Constant(_), address]) = (view.opcode(store), &store.operands[..]) else {
        return None;
    };
    let (base, start) = view.start_of(view.access(store)?, address);
    let bytes = i64::try_from(view.shape(store).accessed_type?.bits.div_ceil(8)).ok()?;
    Some(Extent { base, start, end: start.saturating_add(bytes) })
}
