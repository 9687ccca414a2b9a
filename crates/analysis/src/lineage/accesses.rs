//! Successors of loads, stores and block moves.
//!
//! A successor touches the same memory. That a load's uses went to another load proves nothing by
//! itself: the first may only have read back what the second had been stored to.

use ir::{Opcode, Operand};
use model::Evidence;

use super::candidates::{Candidates, Direction, Object, address, directions, new_objects};
use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched, merged_stores, sunk};
use crate::Map;
use crate::program::job::{Access, Job};
use crate::program::{Placed, View};
use crate::step::Step;

/// Why a new access is taken for an old one's successor, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grounds {
    /// The same object, in the same place, and one of the two covers several elements.
    ///
    /// ```llvm
    /// store i8 0, ptr %p
    /// store i8 0, ptr %p.1  =>  call void @llvm.memset(ptr %p, i8 0, i64 2, i1 false)
    /// ```
    Overlap,
    /// ```llvm
    /// store i32 %new, ptr %p  ; in a loop  =>  store i32 %last, ptr %p  ; in its exit
    /// ```
    SameAddress,
    /// The same object, and the value goes the same way.
    ///
    /// ```llvm
    /// %v = load i32, ptr %at            %wide = load i64, ptr %p
    /// ret i32 %v                    =>  %v = trunc i64 %wide to i32
    /// ```
    SameFlow,
    /// ```llvm
    /// store i32 %x, ptr %p  ; in one arm        %v = phi i32 [ %x, %a ], [ %y, %b ]
    /// store i32 %y, ptr %p  ; in the other  =>  store i32 %v, ptr %p
    /// ```
    SameAddressAndFlow,
}

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    let gone: Vec<_> = unmatched.gone.iter().filter_map(|&old| Some((old, step.before.access(old)?))).collect();
    for &(old, access) in &gone {
        tie_to_replacement(lineage, step, old, access);
    }
    tie_to_arrivals(lineage, step, unmatched, &gone);
    merged_stores::tie_successors(lineage, step, unmatched);
    for &(old, access) in &gone {
        tie_to_earlier_loads(lineage, step, old, access);
    }
}

/// To the accesses that are new, or new to their block.
fn tie_to_arrivals(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, gone: &[(&Placed, Access)]) {
    let sunk = sunk::tie_successors(lineage, step, unmatched);
    let fresh = unmatched.fresh.iter().filter(|new| !sunk.contains(&new.id));
    let arrivals = fresh.chain(unmatched.altered.iter().filter(|new| step.has_new_block(new)));
    let arrivals: Vec<_> = arrivals.filter_map(|&new| Some((new, step.after.access(new)?))).collect();
    if arrivals.is_empty() {
        return;
    }

    let unexplained: Vec<_> = gone.iter().copied().filter(|(old, _)| lineage.from(old.id).is_empty()).collect();
    let index = Candidates::new(lineage, step, &unexplained);
    let mut by_block: Map<_, Vec<_>> = Map::default();
    arrivals.iter().for_each(|&(new, access)| by_block.entry(new.block).or_default().push(access));
    for &(new, new_access) in &arrivals {
        if step.is_new(new.id) && lineage.to(new.id).iter().any(|tie| tie.evidence == Evidence::Observed) {
            continue;
        }
        let mut directions: Vec<_> =
            directions(new_access).map(|(direction, address)| (direction, new_objects(step, address))).collect();
        // A block move is better known by its other end than by a slot that was remade.
        if directions.iter().any(|(_, objects)| *objects != [Object::RemadeSlot]) {
            directions.retain(|(_, objects)| *objects != [Object::RemadeSlot]);
        }
        for (direction, objects) in directions {
            let candidates = index.nearest(lineage, step, new, direction, &objects);
            let mut graded: Vec<(Grounds, &Placed)> = Vec::new();
            for (old, access) in candidates {
                let grounds = grounds(lineage, step, direction, (old, access), (new, new_access));
                let is_plausible =
                    |grounds: &Grounds| *grounds > Grounds::Overlap || access.wide || objects != [Object::RemadeSlot];
                let is_covered = || {
                    !new_access.could_gather(access)
                        || (direction == Direction::Read && grounds >= Some(Grounds::SameFlow))
                        || may_cover(step, direction, access, new_access, &by_block[&new.block])
                };
                if !graded.iter().any(|(_, other)| other.id == old.id) && is_covered() {
                    graded.extend(grounds.filter(is_plausible).map(|grounds| (grounds, old)));
                }
            }
            // Of several calls for one loop and one object, nothing shows which took which store.
            let shares_its_object = |other: &&Access| {
                other.wide && address(**other, direction).is_some_and(|at| new_objects(step, at) == objects)
            };
            let is_alone = new_access.wide
                && by_block[&new.block].iter().take(MOST_CANDIDATES).filter(shares_its_object).count() == 1;
            tie_best(lineage, step, graded, (new, new_access), is_alone);
        }
    }
}

/// A load whose uses now go to a new load of its object, and that the pass left for another to erase.
///
/// ```llvm
/// %v = load float, ptr %at   =>  %load_initial = load float, ptr %a  ; in the preheader
///                                %store_forwarded = phi float [ %load_initial, %ph ], [ %new, %body ]
/// ```
pub fn tie_bypassed_loads(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    let is_load = |placed: &Placed| step.after.opcode(placed) == Opcode::Load;
    let objects = |load: &Placed| load.operands.first().map(|&address| step.after.underlying_objects(address));
    let mut pairs = Vec::new();
    for &phi in unmatched.fresh.iter().filter(|new| step.after.opcode(new) == Opcode::Phi) {
        let kept = lineage.replaced_by(phi.id).iter().filter_map(|&id| step.after.instruction(id));
        for old in kept.filter(|old| is_load(old) && !step.is_new(old.id)) {
            let ways = step.after.alternatives(phi).iter().filter_map(|&way| step.after.definition(way));
            let loads = ways.filter(|new| step.is_new(new.id) && is_load(new) && objects(new) == objects(old));
            pairs.extend(loads.map(|new| (old.id, new.id)));
        }
    }
    for (old, new) in pairs {
        lineage.tie(old, new, Relation::Copy, Evidence::Inferred);
    }
}

/// A redundant load: its uses went to an older load of the same address.
///
/// ```llvm
/// %a = load i32, ptr %p
/// %b = load i32, ptr %p  =>  %a = load i32, ptr %p
/// ```
fn tie_to_replacement(lineage: &mut Lineage, step: &Step, old: &Placed, access: Access) {
    let Some(new) = lineage.replacement(old.id).and_then(|value| step.after.definition(value)) else { return };
    // A store has no uses, but `simplifycfg` still replaces it by the equal with which it is sunk.
    if access.writes.is_some() && step.before.opcode(old) == step.after.opcode(new) && !step.is_new(new.id) {
        return lineage.tie(old.id, new.id, Relation::Successor, Evidence::Observed);
    }
    let (Some(old_address), Some(new_address)) = (access.reads, step.after.access(new).and_then(|new| new.reads))
    else {
        return;
    };
    // A new load in its very place stands for it at any address, as when it reads a copy's source in place of the copy.
    let is_successor = if step.is_new(new.id) {
        step.after.opcode(new) == Opcode::Load
            && step.before.shape(old).result == step.after.shape(new).result
            && old.name == new.name
            && step.before.underlying_objects(old_address) != step.after.underlying_objects(new_address)
            && lineage.places.share_a_gap(step, old, new)
    } else {
        lineage.is_or_joins(step, old_address, new_address)
    };
    if is_successor {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Observed);
    }
}

/// A load whose uses went to a phi of older loads of its address. LLVM merges its metadata into theirs.
///
/// ```llvm
/// %a = load i32, ptr %p  ; in one arm
/// %b = load i32, ptr %p  ; below both  =>  %b = phi i32 [ %a, %one ], [ %b.pr, %other ]
/// ```
fn tie_to_earlier_loads(lineage: &mut Lineage, step: &Step, old: &Placed, access: Access) {
    let join = lineage.replacement(old.id).and_then(|value| step.after.definition(value));
    let (Some(join), Some(address)) = (join.filter(|join| step.is_new(join.id)), access.reads) else { return };
    let ways = super::ways_through_new_joins(step, Operand::Instruction(join.id));
    for earlier in ways
        .into_iter()
        .filter_map(|way| step.after.definition(way))
        .filter(|it| !step.is_new(it.id) && step.after.opcode(it) == Opcode::Load)
    {
        let is_same =
            |&now: &Operand| lineage.is_same_value(step, address, now, 2) || forks_into(lineage, step, address, now);
        if earlier.operands.first().is_some_and(is_same) {
            lineage.tie(old.id, earlier.id, Relation::Similar, Evidence::Inferred);
        }
    }
}

fn tie_best(
    lineage: &mut Lineage,
    step: &Step,
    graded: Vec<(Grounds, &Placed)>,
    (new, access): (&Placed, Access),
    is_alone: bool,
) {
    let Some(best) = graded.iter().map(|(grounds, _)| *grounds).max() else { return };
    let is_new = step.is_new(new.id);
    // An old access stands for others only if it was hoisted or sunk together with its equals.
    if !is_new && best < Grounds::SameAddressAndFlow {
        return;
    }
    // A wide access gathers all the narrow ones beside it, though only the first has its very address.
    let is_gathered = |old: &Placed| {
        step.before.access(old).is_some_and(|old| access.could_gather(old))
            && (lineage.is_in_same_place(old, new) || (is_alone && does_its_loops_work(step, old, new)))
    };
    let gathers = is_new && graded.iter().any(|(_, old)| is_gathered(old));
    let chosen = graded.into_iter().filter(|(grounds, old)| *grounds == best || (gathers && is_gathered(old)));
    let mut olds: Vec<&Placed> = chosen.map(|(_, old)| old).collect();
    if !gathers && olds.iter().any(|old| lineage.places.share_a_gap(step, old, new)) {
        olds.retain(|old| lineage.places.share_a_gap(step, old, new));
    }
    // Loads that were each rebuilt elsewhere look alike, and pair off in order.
    let is_joined = access
        .reads
        .and_then(|address| step.after.definition(address))
        .is_some_and(|join| step.is_new(join.id) && !step.after.alternatives(join).is_empty());
    if best == Grounds::SameAddress && access.writes.is_none() && !is_joined && !access.wide && !gathers {
        let unclaimed = olds.iter().filter(|old| lineage.from(old.id).is_empty());
        olds = unclaimed
            .clone()
            .find(|old| !old.name.is_empty() && old.name == new.name)
            .or(unclaimed.clone().next())
            .copied()
            .into_iter()
            .collect();
    }
    for &old in &olds {
        let replaced = lineage.replacement(old.id) == Some(Operand::Instruction(new.id));
        // Among several that merely overlap, some may have been dead.
        let is_sure = if is_new {
            best > Grounds::Overlap || olds.len() == 1 || gathers
        } else {
            step.has_moved(new.id) || step.were_in_sibling_blocks(old, new)
        };
        let relation = if is_sure || replaced { Relation::Successor } else { Relation::Similar };
        lineage.tie(old.id, new.id, relation, if replaced { Evidence::Observed } else { Evidence::Inferred });
    }
}

fn grounds(
    lineage: &Lineage,
    step: &Step,
    direction: Direction,
    old: (&Placed, Access),
    new: (&Placed, Access),
) -> Option<Grounds> {
    let ((old, old_access), (new, new_access)) = (old, new);
    let (old_address, new_address) = (address(old_access, direction)?, address(new_access, direction)?);
    let same_address =
        lineage.is_or_joins(step, old_address, new_address) || forks_into(lineage, step, old_address, new_address);
    let same_place = lineage.is_in_same_place(old, new);
    let same_flow = match (direction, old_access.stored, new_access.stored) {
        (Direction::Write, Some(old_value), Some(new_value)) => {
            let is_variable = !matches!(old_value, Operand::Constant(_));
            (lineage.is_or_joins(step, old_value, new_value) && (same_address || same_place || is_variable))
                || (same_place && step.after.sources(new_value, 2).contains(&lineage.current(old_value)))
        }
        (Direction::Write, ..) => {
            same_address && (same_place || step.were_in_sibling_blocks(old, new)) && old_access.wide && new_access.wide
        }
        (Direction::Read, ..) => feeds_replacement(lineage, step, old, new) || fed_a_join(lineage, step, old, new),
    };
    match (same_address, same_flow) {
        (true, true) => Some(Grounds::SameAddressAndFlow),
        (false, true) => Some(Grounds::SameFlow),
        // An unused load has no flow to go by.
        (true, false) if direction == Direction::Read && step.were_in_sibling_blocks(old, new) => {
            Some(Grounds::SameAddressAndFlow)
        }
        // A load whose uses went elsewhere was answered by a plain value.
        _ if direction == Direction::Read && lineage.replacement(old.id).is_some() => None,
        (true, false) => Some(Grounds::SameAddress),
        (false, false) => ((same_place && (old_access.wide || new_access.could_gather(old_access)))
            || does_its_loops_work(step, old, new))
        .then_some(Grounds::Overlap),
    }
}

/// Whether the new access is a block move in front of the old one's loop.
fn does_its_loops_work(step: &Step, old: &Placed, new: &Placed) -> bool {
    step.after.opcode(new) == Opcode::Call
        && step.before.loop_around(old.block).is_some_and(|was| was.facts.preheader == Some(new.block))
}

/// Of several wide accesses from one base, an element belongs to the last that begins at or before it.
fn may_cover(step: &Step, direction: Direction, old: Access, access: Access, in_its_block: &[Access]) -> bool {
    let place = |view: View, access| {
        let (mut base, distance) = view.start_of(access, address(access, direction)?);
        // `a[i + 2]` comes after `a[i]`, by as many elements if the array is one of what is accessed.
        let elements = base.last_mut().filter(|_| !old.wide).map_or(0, |index| view.strip_constant_addend(index));
        Some((base, distance.wrapping_add(elements.wrapping_mul(old.size.cast_signed()))))
    };
    let (Some((base, element)), Some((new_base, start))) = (place(step.before, old), place(step.after, access)) else {
        return true;
    };
    let rivals = in_its_block.iter().filter(|access| access.could_gather(old)).take(MOST_CANDIDATES);
    let mut starts = rivals.filter_map(|&access| place(step.after, access));
    let is_within = access.bytes == 0 || element.abs_diff(start) < access.bytes || !old.wide;
    base != new_base
        || (start <= element && is_within && !starts.any(|(other, at)| other == base && start < at && at <= element))
}

/// Whether the old load's uses now get their value from the new load, through new phis, casts and the like.
fn feeds_replacement(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let mut seen: Vec<Operand> = lineage.replacement(old.id).into_iter().collect();
    let mut next = 0;
    while let Some(&value) = seen.get(next).filter(|_| next < MOST_CANDIDATES) {
        next += 1;
        if value == Operand::Instruction(new.id) {
            return true;
        }
        let Some(link) = step.after.definition(value).filter(|link| step.is_new(link.id)) else { continue };
        if matches!(step.after.job(link), Job::Value | Job::Select) {
            seen.extend(link.operands.iter().filter(|operand| matches!(operand, Operand::Instruction(_))));
        }
    }
    false
}

/// Whether the old load was one way of a phi or select whose uses the new load took over.
///
/// ```llvm
/// %x = load ptr, ptr %p  ; in one arm
/// %y = load ptr, ptr %p  ; in the other
/// %v = phi ptr [ %x, %a ], [ %y, %b ]    =>  %v = load ptr, ptr %p
/// ```
fn fed_a_join(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let mut joins =
        lineage.replaced_by(new.id).iter().take(MOST_CANDIDATES).filter_map(|&id| step.before.instruction(id));
    joins.any(|join| step.before.alternatives(join).contains(&Operand::Instruction(old.id)))
}

/// Whether the old address chose between several, one of which is the new address.
fn forks_into(lineage: &Lineage, step: &Step, old: Operand, new: Operand) -> bool {
    let ways = step.before.definition(old).map_or(&[][..], |fork| step.before.alternatives(fork));
    ways.iter().take(MOST_CANDIDATES).any(|&way| lineage.is_same_value(step, way, new, 2))
}
