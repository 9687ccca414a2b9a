//! Several accesses of one address that were sunk from each arm of a choice into the block where the arms join.
//!
//! Their address and their place do not tell them apart. But passes sink from the bottom of an arm upward, so the last
//! new access stands for the last of each arm.
//!
//! ```llvm
//! store i8 %a1, ptr @c  ; in one arm
//! store i8 %a2, ptr @c                   store i8 %first, ptr @c
//! store i8 %b1, ptr @c  ; in the other   store i8 %second, ptr @c
//! store i8 %b2, ptr @c               =>
//! ```

use std::collections::{BTreeMap, BTreeSet};

use ir::{Opcode, Operand};
use model::{BlockId, Evidence, InstId};

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched};
use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

/// A block's loads or stores of each address, in order.
type Runs = Map<(Opcode, Operand), Vec<InstId>>;

/// Gives the new accesses that it explained.
pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) -> Set<InstId> {
    let blocks_of = |view: View, all: &[&Placed]| -> BTreeSet<BlockId> {
        all.iter().filter(|each| target(view, each).is_some()).map(|each| each.block).collect()
    };
    let joins = blocks_of(step.after, &unmatched.fresh);
    let mut arms: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
    for arm in blocks_of(step.before, &unmatched.gone) {
        if let Some(&[join]) = step.before.block(arm).map(|arm| &arm.successors[..])
            && joins.contains(&join)
        {
            arms.entry(join).or_default().push(arm);
        }
    }

    let mut explained = Set::default();
    for (join, arms) in arms.into_iter().filter(|(_, arms)| (2..MOST_CANDIDATES).contains(&arms.len())) {
        let is_unexplained = |old: InstId| step.is_gone(old) && lineage.from(old).is_empty();
        let arms: Vec<Runs> = arms.into_iter().map(|arm| runs(step.before, arm, is_unexplained)).collect();
        let arrived = runs(step.after, join, |new| step.is_new(new) && lineage.to(new).is_empty());
        let mut arrived: Vec<_> = arrived.into_iter().collect();
        arrived.sort_by_key(|(_, run)| run[0]);
        for (target, news) in arrived {
            let olds: Vec<_> = arms.iter().filter_map(|arm| arm.get(&target)).collect();
            let is_ambiguous = olds.len() > 1 && olds.iter().any(|run| run.len() > 1);
            if !is_ambiguous || olds.iter().any(|run| run.len() < news.len()) {
                continue;
            }
            for (&old, &new) in olds.iter().flat_map(|run| run.iter().rev().zip(news.iter().rev())) {
                lineage.tie(old, new, Relation::Successor, Evidence::Inferred);
            }
            explained.extend(news);
        }
    }
    explained
}

fn runs(view: View, block: BlockId, is_wanted: impl Fn(InstId) -> bool) -> Runs {
    let mut runs = Runs::default();
    for each in view.contents(block).filter(|each| is_wanted(each.id)) {
        if let Some(target) = target(view, each) {
            runs.entry(target).or_default().push(each.id);
        }
    }
    runs
}

fn target(view: View, access: &Placed) -> Option<(Opcode, Operand)> {
    let opcode = view.opcode(access);
    matches!(opcode, Opcode::Load | Opcode::Store).then(|| Some((opcode, view.access(access)?.address()?)))?
}
