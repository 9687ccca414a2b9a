//! Copies in a vector loop. The vectorizer builds its accesses anew, so they carry no tag.

use ir::Operand;
use model::{Evidence, GlobalId};

use super::{Lineage, LoopLineage, Relation, Unmatched};
use crate::program::job::Access;
use crate::program::{Placed, View};
use crate::step::Step;

pub fn tie_copies(lineage: &mut Lineage, step: &Step, loops: &LoopLineage, function: GlobalId, unmatched: &Unmatched) {
    for (scalar, blocks) in loops.vectorized.iter().filter(|((owner, _), _)| *owner == function) {
        let Some(scalar) = step.before.nest(function).by_id(scalar.1) else { continue };
        let originals: Vec<_> =
            accesses(step.before, scalar.all_blocks().flat_map(|block| step.before.contents(block)));
        let copies: Vec<_> =
            accesses(step.after, unmatched.fresh.iter().copied().filter(|new| blocks.contains(&new.block)));
        for copy in &copies {
            let candidates = candidates(&originals, copy);
            let peers: Vec<_> = copies.iter().filter(|other| other.touches_the_same(copy)).collect();
            // Both loops keep the accesses in order, and each access is copied the same number of times.
            let rank = peers.iter().position(|other| other.placed.id == copy.placed.id).unwrap_or(0);
            let Some(original) = candidates.get(rank * candidates.len() / peers.len().max(1)) else { continue };
            let is_sure = candidates.iter().all(|other| other.placed.metadata == original.placed.metadata);
            lineage.tie(
                original.placed.id,
                copy.placed.id,
                if is_sure { Relation::Copy } else { Relation::Similar },
                Evidence::Inferred,
            );
        }
    }
}

struct Rooted<'a> {
    placed: &'a Placed,
    access: Access,
    underlying_objects: Vec<Operand>,
}

impl Rooted<'_> {
    fn touches_the_same(&self, other: &Rooted) -> bool {
        self.access.writes.is_some() == other.access.writes.is_some()
            && self.underlying_objects.iter().any(|root| other.underlying_objects.contains(root))
    }
}

fn accesses<'a>(view: View<'a>, instructions: impl Iterator<Item = &'a Placed>) -> Vec<Rooted<'a>> {
    let rooted = |placed| {
        let access = view.access(placed)?;
        Some(Rooted { placed, access, underlying_objects: view.underlying_objects(access.writes.or(access.reads)?) })
    };
    instructions.filter_map(rooted).collect()
}

/// The accesses of the same object, narrowed by location and by metadata where that leaves any.
fn candidates<'a, 'b>(originals: &'b [Rooted<'a>], copy: &Rooted) -> Vec<&'b Rooted<'a>> {
    let mut found: Vec<_> = originals.iter().filter(|original| original.touches_the_same(copy)).collect();
    let tests: [&dyn Fn(&Placed) -> bool; 2] = [&|original| original.location == copy.placed.location, &|original| {
        copy.placed.metadata.iter().any(|attached| original.metadata.contains(attached))
    }];
    for test in tests {
        if found.iter().any(|original| test(original.placed)) {
            found.retain(|original| test(original.placed));
        }
    }
    found
}
