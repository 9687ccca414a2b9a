//! Copies in a vector loop. The vectorizer builds every instruction anew, so none carries a tag.

use ir::{Opcode, Operand};
use model::remarks::Vectorization;
use model::{BlockId, Evidence, GlobalId, InstId};

use super::operands::{is_same_operation, only_repackages};
use super::{Lineage, LoopLineage, MOST_CANDIDATES, Relation};
use crate::Map;
use crate::program::job::{Access, Job};
use crate::program::nest::LoopRef;
use crate::program::{Placed, View};
use crate::step::Step;

pub fn tie_copies(lineage: &mut Lineage, step: &Step, loops: &LoopLineage, function: GlobalId) {
    for (scalar, made) in loops.vectorized.iter().filter(|((owner, _), _)| *owner == function) {
        let Some(scalar) = step.before.nest(function).by_id(scalar.1) else { continue };
        let originals: Vec<_> = scalar.all_blocks().flat_map(|block| step.before.contents(block)).collect();
        // With a vectorized epilogue there are two.
        let vectors: Vec<_> = made.iter().filter_map(|&header| step.after.nest(function).headed_by(header)).collect();
        // A vectorized outer loop has copies of its inner loops in it.
        let is_inner = |vector: &LoopRef| vector.parent().is_some_and(|outer| made.contains(&outer.facts.header));
        let vectors: Vec<_> = vectors.into_iter().filter(|vector| !is_inner(vector)).collect();
        let mut bodies: Vec<Vec<BlockId>> = vectors.iter().map(|vector| vector.all_blocks().collect()).collect();
        // One that needs a single trip is left with no back edge.
        let is_wide = |each| step.after.access(each).is_some_and(|access| access.wide);
        let straight = made.iter().copied().filter(|&block| !vectors.iter().any(|vector| vector.contains(block)));
        bodies.push(straight.filter(|&block| vectors.is_empty() || step.after.contents(block).any(is_wide)).collect());
        for body in bodies {
            let blocks = body.into_iter().flat_map(|block| step.after.contents(block));
            let mut copies: Vec<_> =
                blocks.filter(|new| step.is_new(new.id) && lineage.origin(new.id).is_none()).collect();
            copies.sort_by_key(|new| new.id);
            tie_accesses(lineage, step, &originals, &copies);
            tie_operations(lineage, step, &originals, &copies);
            tie_converted_branches(lineage, step, &originals, &copies);
        }
        for vector in vectors {
            for (old, new) in step.before.latch_ids(scalar).zip(step.after.latch_ids(vector)) {
                tie(lineage, step, old, new, true);
                // With no scalar loop left, the vector loop's exit test is the only one.
                let test = |view: View, latch| Some(view.definition(view.condition(view.instruction(latch)?)?)?.id);
                if let Some((old, new)) = test(step.before, old).zip(test(step.after, new))
                    && step.is_gone(old)
                {
                    tie(lineage, step, old, new, true);
                }
            }
        }
    }
}

/// Both loops keep the accesses of one object in order, and each is copied the same number of times. An access with
/// more lanes than the loop has stands for an interleave group:
///
/// ```llvm
/// store i32 %ink, ptr %ink.at
/// store i32 %alpha, ptr %alpha.at  =>  store <8 x i32> %interleaved.vec, ptr %ink.at
/// ```
fn tie_accesses(lineage: &mut Lineage, step: &Step, originals: &[&Placed], copies: &[&Placed]) {
    let lanes = |placed: &Placed| step.after.shape(placed).accessed_type.map_or(0, |moved| moved.lanes) as usize;
    let widths = copies
        .iter()
        .map(|new| step.after.shape(new).result_type.lanes as usize)
        .chain(copies.iter().map(|new| lanes(new)));
    let narrowest = widths.filter(|&lanes| lanes > 1).min().unwrap_or(1);
    let width = remarked_width(step).map_or(narrowest, |remarked| remarked.min(narrowest));
    let (originals, copies) = (accesses(step.before, originals), accesses(step.after, copies));
    for copy in &copies {
        let members = (lanes(copy.placed) / width).max(1);
        let candidates = candidates(&originals, copy, members > 1);
        let groups: Vec<_> = candidates.chunks(members).collect();
        let peers: Vec<_> = copies.iter().filter(|other| other.touches_the_same(copy)).collect();
        let rank = peers.iter().position(|other| other.placed.id == copy.placed.id).unwrap_or(0);
        let Some(&group) = groups.get(rank * groups.len() / peers.len().max(1)) else { continue };
        for original in group {
            // Where order alone chose, a mark that only the others have may not be this one's to lose.
            let is_sure = groups.len() == 1
                || peers.len() % groups.len() == 0
                || candidates.iter().all(|other| other.placed.metadata == original.placed.metadata);
            tie(lineage, step, original.placed.id, copy.placed.id, is_sure);
        }
    }
}

/// An operation is a copy of the one whose operands its own are copies of.
///
/// ```llvm
/// %old = load float, ptr %at          %wide.load = load <4 x float>, ptr %at
/// %new = fdiv float 1.0, %old     =>  %0 = fdiv <4 x float> splat (float 1.0), %wide.load
/// ```
fn tie_operations(lineage: &mut Lineage, step: &Step, originals: &[&Placed], copies: &[&Placed]) {
    let is_operation = |view: View, placed: &Placed| !matches!(view.job(placed), Job::Access | Job::Choice | Job::Jump);
    let originals: Vec<_> = originals.iter().copied().filter(|old| is_operation(step.before, old)).collect();
    let mut users: Map<Operand, Vec<&Placed>> = Map::default();
    for &old in &originals {
        old.operands.iter().for_each(|&operand| users.entry(operand).or_default().push(old));
    }
    // A phi of the vector loop may stand for any of the scalar loop's, or for a cast of one.
    let is_phi = |old: &Placed| step.before.opcode(old) == Opcode::Phi;
    let is_cast_of_phi =
        |old: &Placed| old.operands.len() == 1 && step.before.definition(old.operands[0]).is_some_and(is_phi);
    let counters = originals.iter().filter(|old| is_phi(old) || is_cast_of_phi(old));
    let counters: Vec<_> = counters.map(|old| Operand::Instruction(old.id)).take(MOST_CANDIDATES).collect();
    for &new in copies.iter().filter(|new| is_operation(step.after, new) && step.after.opcode(new) != Opcode::Phi) {
        let stood_for: Vec<Operand> =
            new.operands.iter().flat_map(|&operand| originals_of(lineage, step, operand, &counters)).collect();
        let by_operand = stood_for.iter().filter_map(|value| users.get(value)).flatten().take(MOST_CANDIDATES);
        // What is computed from induction variables alone is known only by what the vectorizer copied onto it.
        let shares_a_mark = |old: &Placed| new.metadata.iter().any(|attached| old.metadata.contains(attached));
        let by_mark = originals.iter().filter(|old| !new.metadata.is_empty() && shares_a_mark(old));
        let likeness = |old: &&Placed| {
            let operands = old.operands.iter().filter(|operand| stood_for.contains(operand)).count();
            (old.location == new.location, shares_a_mark(old), operands, lineage.from(old.id).is_empty())
        };
        let candidates = by_operand.chain(by_mark).copied().filter(|old| is_same_operation(step, old, new));
        if let Some(old) = candidates.collect::<Vec<_>>().into_iter().rev().max_by_key(likeness) {
            tie(lineage, step, old.id, new.id, true);
        }
    }
}

/// A branch within the loop becomes selects on a vector of its conditions, or a branch on each lane of that.
fn tie_converted_branches(lineage: &mut Lineage, step: &Step, originals: &[&Placed], copies: &[&Placed]) {
    let branches = originals.iter().filter(|old| step.before.job(old) == Job::Choice && step.is_gone(old.id));
    // A select on the exit test masks the last trip's spare lanes, and the vector latch makes that choice.
    let stays_inside =
        |old: &&&Placed| step.before.loop_around(old.block).is_some_and(|it| !it.facts.exiting.contains(&old.block));
    let by_condition: Map<_, _> =
        branches.filter(stays_inside).filter_map(|old| Some((step.before.condition(old)?, old.id))).collect();
    for &new in copies.iter().filter(|new| step.after.condition(new).is_some()) {
        let conditions = step.after.condition(new).map(|mask| originals_of(lineage, step, mask, &[]));
        let old = conditions.into_iter().flatten().find_map(|condition| by_condition.get(&condition));
        if let Some(&old) = old.filter(|_| lineage.to(new.id).is_empty()) {
            tie(lineage, step, old, new.id, true);
        }
    }
}

/// The scalar values that a value of the vector loop holds: those that it is a copy of, or a broadcast of.
fn originals_of(lineage: &Lineage, step: &Step, value: Operand, counters: &[Operand]) -> Vec<Operand> {
    let (mut found, mut next, mut steps) = (Vec::new(), vec![value], 0);
    while let Some(value) = next.pop().filter(|_| steps < MOST_CANDIDATES) {
        steps += 1;
        match step.after.definition(value).filter(|new| step.is_new(new.id)) {
            Some(new) if !lineage.to(new.id).is_empty() => {
                found.extend(lineage.to(new.id).iter().map(|tie| Operand::Instruction(tie.from)));
            }
            Some(new) if step.after.opcode(new) == Opcode::Phi => found.extend(counters),
            Some(new) if combines_masks(step.after, new) => next.extend(&new.operands),
            Some(new) if only_repackages(step.after.opcode(new)) || step.after.opcode(new) == Opcode::Add => {
                next.extend(&new.operands);
            }
            None if matches!(value, Operand::Instruction(_) | Operand::Argument(_)) => found.push(value),
            _ => {}
        }
    }
    found
}

/// A lane runs under all the conditions on its way, and under the test for the last trip's spare lanes.
fn combines_masks(view: View, new: &Placed) -> bool {
    let result = view.shape(new).result_type;
    matches!(view.opcode(new), Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select)
        && result.bits == u64::from(result.lanes)
}

/// The width that the vectorizer says it used, if it gives only one in this step.
fn remarked_width(step: &Step) -> Option<usize> {
    let mut widths = step.remarks.iter().filter_map(|remark| Vectorization::read(&remark.message)).map(|it| it.width);
    let first = widths.next()?;
    usize::try_from(first).ok().filter(|&width| width > 0 && widths.all(|other| other == first))
}

fn tie(lineage: &mut Lineage, step: &Step, old: InstId, new: InstId, is_sure: bool) {
    let relation = match (is_sure, step.is_gone(old)) {
        (false, _) => Relation::Similar,
        (true, false) => Relation::Copy,
        (true, true) => Relation::Successor,
    };
    lineage.tie(old, new, relation, Evidence::Inferred);
}

struct ObjectAccess<'a> {
    placed: &'a Placed,
    access: Access,
    objects: Vec<Operand>,
}

impl ObjectAccess<'_> {
    fn touches_the_same(&self, other: &ObjectAccess) -> bool {
        self.access.writes.is_some() == other.access.writes.is_some()
            && self.objects.iter().any(|object| other.objects.contains(object))
    }
}

fn accesses<'a>(view: View<'a>, instructions: &[&'a Placed]) -> Vec<ObjectAccess<'a>> {
    let with_objects = |&placed| {
        let access = view.access(placed)?;
        Some(ObjectAccess { placed, access, objects: view.underlying_objects(access.address()?) })
    };
    instructions.iter().filter_map(with_objects).collect()
}

/// The accesses of the same object, narrowed by location and by metadata where that leaves any. A group has the
/// location of one member only, and what its members' metadata have in common.
fn candidates<'a, 'b>(
    originals: &'b [ObjectAccess<'a>],
    copy: &ObjectAccess,
    is_group: bool,
) -> Vec<&'b ObjectAccess<'a>> {
    let mut found: Vec<_> = originals.iter().filter(|original| original.touches_the_same(copy)).collect();
    let same_location = |original: &Placed| original.location == copy.placed.location;
    let shares_a_mark = |original: &Placed| copy.placed.metadata.iter().any(|it| original.metadata.contains(it));
    let tests: [&dyn Fn(&Placed) -> bool; 2] = [&same_location, &shares_a_mark];
    for test in tests {
        if !is_group && found.iter().any(|original| test(original.placed)) {
            found.retain(|original| test(original.placed));
        }
    }
    found
}
