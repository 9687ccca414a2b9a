//! A store of a constant that was folded into an earlier, wider one, which lives on with another constant.
//!
//! ```llvm
//! store i32 0, ptr %p
//! store i8 7, ptr %p   =>  store i32 7, ptr %p
//! ```

use ir::{Opcode, Operand};
use model::Evidence;

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched};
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
    let mut by_base: Map<Vec<Operand>, Vec<_>> = Map::default();
    for &now in &unmatched.altered {
        let Some(was) = step.before.instruction(now.id).filter(|was| was.operands.first() != now.operands.first())
        else {
            continue;
        };
        if let Some(Extent { base, start, end }) = constant_store(step.before, was) {
            by_base.entry(base).or_default().push((now.id, start, end));
        }
    }
    for &old in unmatched.gone.iter().filter(|_| !by_base.is_empty()) {
        let Some(narrow) = constant_store(step.before, old).filter(|_| lineage.from(old.id).is_empty()) else {
            continue;
        };
        let mut wider = by_base.get(&narrow.base).into_iter().flatten().take(4 * MOST_CANDIDATES);
        if let Some(&(wide, ..)) = wider.find(|&&(_, start, end)| start <= narrow.start && narrow.end <= end) {
            lineage.tie(old.id, wide, Relation::Successor, Evidence::Inferred);
        }
    }
}

fn constant_store(view: View, store: &Placed) -> Option<Extent> {
    let (Opcode::Store, &[Operand::Constant(_), address]) = (view.opcode(store), &store.operands[..]) else {
        return None;
    };
    let (base, start) = view.base_and_offset(address);
    let bytes = i64::try_from(view.shape(store).accessed_type?.bits.div_ceil(8)).ok()?;
    Some(Extent { base, start, end: start.saturating_add(bytes) })
}
