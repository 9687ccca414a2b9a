//! Successors that are known by their users.
//!
//! If one instruction stands for another, its operands stand for the other's. That carries a match from a store up
//! through a whole expression, however many lanes the pass joined or split:
//!
//! ```llvm
//! %s0 = select i1 %c0, double %a0, double %b0      %s = select <2 x i1> %c, <2 x double> %a, <2 x double> %b
//! %s1 = select i1 %c1, double %a1, double %b1  =>  store <2 x double> %s, ptr %o
//! store double %s0, ptr %o
//! store double %s1, ptr %o1
//! ```

use ir::{Opcode, Operand};
use model::{Evidence, InstId};

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched};
use crate::Set;
use crate::program::Placed;
use crate::program::job::Job;
use crate::step::Step;

/// An old value, and the value that has its place after the step.
type Exchange = (Operand, Operand);

/// `first_tie` is where this function's ties begin.
pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, first_tie: usize) {
    let mut next: Vec<Exchange> = Vec::new();
    for old in &unmatched.gone {
        next.extend(lineage.replacement(old.id).map(|new| (Operand::Instruction(old.id), new)));
    }
    // Passes such as `indvars` build a new test and point the branch at it, with no replacement of uses.
    for &user in &unmatched.altered {
        next.extend(step.before.instruction(user.id).into_iter().flat_map(|was| exchanges(lineage, step, was, user)));
    }
    follow_ties(lineage, step, next, first_tie);
}

/// Goes up from these exchanges and from each tie from `first_tie` on, those that it makes included.
pub fn follow_ties(lineage: &mut Lineage, step: &Step, mut next: Vec<Exchange>, first_tie: usize) {
    let (mut seen, mut next_tie, mut links) = (Set::default(), first_tie, Vec::new());
    loop {
        while let Some(tie) = lineage.ties.get(next_tie) {
            next_tie += 1;
            if let (Some(old), Some(new)) = (step.before.instruction(tie.from), step.after.instruction(tie.to))
                && tie.relation == Relation::Successor
            {
                next.extend(exchanges(lineage, step, old, new));
                links.extend(inner_links(step, old, new).map(|link| (link, new.id)));
            }
        }
        let Some((old, new)) = next.pop() else {
            let Some((link, new)) = links.pop() else { return };
            if lineage.from(link).is_empty() && lineage.replacement(link).is_none() {
                lineage.tie(link, new, Relation::Successor, Evidence::Inferred);
            }
            continue;
        };
        let Some(old) = step.before.definition(old).filter(|old| step.is_gone(old.id)) else { continue };
        if !seen.insert((old.id, new)) {
            continue;
        }
        let is_link = |new: &&Placed| is_reduction_of(step, old, new) && !sums_up_its_loop(lineage, step, old, new);
        let reduction = step.after.definition(new).filter(is_link);
        // The selects behind a reduction are those that made its lanes, and none of its chain.
        if let Some(reduction) = reduction.filter(|_| step.before.job(old) == Job::Select) {
            let test = step.before.condition(old).and_then(|test| step.before.definition(test));
            for link in test.into_iter().filter(|test| step.is_gone(test.id)).chain([old]) {
                lineage.tie(link.id, reduction.id, Relation::Successor, Evidence::Inferred);
            }
            next.extend(step.before.alternatives(old).iter().map(|&way| (way, new)));
            continue;
        }
        let successors = same_operations_behind(lineage, step, old, new);
        for successor in &successors {
            lineage.tie(old.id, successor.id, Relation::Successor, Evidence::Inferred);
        }
        let is_to_integer = matches!(step.before.opcode(old), Opcode::FpToUi | Opcode::FpToSi);
        if successors.is_empty() && (only_repackages(step.before.opcode(old)) || is_to_integer) {
            next.extend(old.operands.iter().map(|&operand| (operand, new)));
        }
        if successors.is_empty() && lineage.replacement(old.id) == Some(new) && step.before.computes(old) {
            next.extend(turned_inside_out(lineage, step, old, new));
        }
        if let Some(reduction) = reduction {
            lineage.tie(old.id, reduction.id, Relation::Successor, Evidence::Inferred);
            next.extend(old.operands.iter().map(|&operand| (operand, new)));
        }
    }
}

/// A chain of one associative operation that was rebuilt shorter. What stands for its end stands for each link that has
/// no successor of its own.
///
/// ```llvm
/// %twice = mul i32 %x, 2
/// %r = mul i32 %twice, 3  =>  %r = mul i32 %x, 6
/// ```
fn inner_links<'a>(step: &'a Step, old: &'a Placed, new: &Placed) -> impl Iterator<Item = InstId> + 'a {
    use Opcode::*;
    let opcode = step.before.opcode(old);
    let is_chain = matches!(opcode, Add | Mul | FAdd | FMul | And | Or | Xor)
        && step.is_new(new.id)
        && step.after.opcode(new) == opcode
        && step.before.shape(old).result == step.after.shape(new).result;
    let inner = old.operands.iter().filter_map(|&operand| step.before.definition(operand));
    inner.filter(move |it| is_chain && step.before.opcode(it) == opcode && step.is_gone(it.id)).map(|it| it.id)
}

/// Where another operation replaced `old`, the two may have changed places.
///
/// ```llvm
/// %x = fmul float %a, %c
/// %y = fmul float %b, %c       %sum = fadd float %a, %b
/// %r = fadd float %x, %y   =>  %r = fmul float %sum, %c
/// ```
fn turned_inside_out(lineage: &Lineage, step: &Step, old: &Placed, new: Operand) -> Vec<Exchange> {
    let inner = old.operands.iter().filter_map(|&operand| step.before.definition(operand));
    let unexplained = inner.filter(|it| {
        step.before.computes(it) && lineage.from(it.id).is_empty() && lineage.replacement(it.id).is_none()
    });
    unexplained.map(|it| (Operand::Instruction(it.id), new)).collect()
}

/// Whether the two compute the same thing, for any number of lanes and any width.
pub fn is_same_operation(step: &Step, old: &Placed, new: &Placed) -> bool {
    let (before, after) = (step.before, step.after);
    let (old_opcode, new_opcode) = (before.opcode(old), after.opcode(new));
    if !(old_opcode.is_call() && new_opcode.is_call()) {
        use Opcode::*;
        // `float2int` does the same arithmetic on integers.
        return old_opcode == new_opcode
            || matches!((old_opcode, new_opcode), (FAdd, Add) | (FSub, Sub) | (FMul, Mul) | (FCmp, ICmp));
    }
    match (before.intrinsic(old), after.intrinsic(new)) {
        (Some(old), Some(new)) => old == new,
        // A library call, and the intrinsic or the vector function that does the same.
        _ if after.shape(new).result_type.lanes > before.shape(old).result_type.lanes => true,
        _ => before.tables().callee(old) == after.tables().callee(new),
    }
}

/// Lanes are packed, unpacked and narrowed, and values are led out of loops, without being computed anew.
pub fn only_repackages(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        ExtractElement
            | InsertElement
            | ShuffleVector
            | ExtractValue
            | InsertValue
            | BitCast
            | Freeze
            | Trunc
            | ZExt
            | SExt
            | AddrSpaceCast
            | Phi
    )
}

/// Whether `new` merely puts together lanes that other new instructions work out as `old` did.
pub fn only_gathers_lanes_of(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    matches!(step.after.opcode(new), Opcode::InsertElement | Opcode::ShuffleVector | Opcode::ExtractElement)
        && !only_repackages(step.before.opcode(old))
        && !same_operations_behind(lineage, step, old, Operand::Instruction(new.id)).is_empty()
}

/// Operands pair by position, unless the two differ in shape or may have been commuted.
fn exchanges(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> Vec<Exchange> {
    let is_gone = |operand: &Operand| matches!(operand, Operand::Instruction(id) if step.is_gone(*id));
    let is_new = |operand: &Operand| matches!(operand, Operand::Instruction(id) if step.is_new(*id));
    let by_position = old.operands.iter().copied().zip(new.operands.iter().copied());
    let mut pairs: Vec<Exchange> = by_position.filter(|(old, new)| is_gone(old) && is_new(new)).collect();
    if old.operands.len() > 4 || new.operands.len() > 5 {
        return pairs;
    }
    for &gone in old.operands.iter().filter(|operand| is_gone(operand)) {
        if let Some(&new) = new.operands.iter().find(|&&new| is_new(&new) && new == lineage.current(gone)) {
            pairs.retain(|&(old, _)| old != gone);
            pairs.push((gone, new));
            continue;
        }
        let opcode = step.before.definition(gone).map(|gone| step.before.opcode(gone));
        let has_its_opcode = |new: Operand| step.after.definition(new).map(|new| step.after.opcode(new)) == opcode;
        if !pairs.iter().any(|&(old, new)| old == gone && has_its_opcode(new)) {
            pairs.extend(new.operands.iter().filter(|operand| is_new(operand)).map(|&new| (gone, new)));
        }
    }
    pairs
}

/// The new instructions that do `old`'s operation, and of which `value` is a repackaging.
fn same_operations_behind<'s>(lineage: &Lineage, step: &Step<'s>, old: &Placed, value: Operand) -> Vec<&'s Placed> {
    let (mut found, mut seen, mut at) = (Vec::new(), vec![value], 0);
    while let Some(&value) = seen.get(at).filter(|_| at < 4 * MOST_CANDIDATES) {
        at += 1;
        let Some(new) = step.after.definition(value).filter(|new| step.is_new(new.id)) else { continue };
        if is_same_operation(step, old, new) {
            if lineage.origin(new.id).is_none() && is_free_to_match(lineage, step, old, new.id) {
                found.push(new);
            }
        } else if only_repackages(step.after.opcode(new)) || reduced_operation(step, new).is_some() {
            let unseen: Vec<_> = new.operands.iter().filter(|operand| !seen.contains(operand)).collect();
            seen.extend(unseen);
        }
    }
    found
}

/// A load's uses also go to a load of other memory, when the first only read back what was stored. So accesses are
/// matched by address, and here only if nothing else explains either.
fn is_free_to_match(lineage: &Lineage, step: &Step, old: &Placed, new: InstId) -> bool {
    // Any chain of phis looks like a repackaging, so one that has a successor gets no second in another block.
    if step.before.opcode(old) == Opcode::Phi {
        return lineage.from(old.id).is_empty()
            || step.after.instruction(new).is_some_and(|new| lineage.is_in_same_place(old, new));
    }
    let vector = step.after.instruction(new).filter(|new| step.after.shape(new).result_type.lanes > 0);
    if vector.is_some_and(|new| sums_up_its_loop(lineage, step, old, new)) {
        return false;
    }
    step.before.job(old) != Job::Access
        || (lineage.to(new).is_empty() && lineage.from(old.id).is_empty() && lineage.replacement(old.id).is_none())
}

/// What sums up a vector loop's parts after the loop is no further successor of the operation in it.
fn sums_up_its_loop(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let first = lineage.from(old.id).first().and_then(|tie| step.after.instruction(tie.to));
    let loop_of = |of: &Placed| step.after.loop_around(of.block).map(|each| each.id);
    first.is_some_and(|first| step.after.shape(first).result_type.lanes > 0 && loop_of(first) != loop_of(new))
}

/// A chain of additions becomes one `llvm.vector.reduce.add`, which stands for every link.
fn is_reduction_of(step: &Step, old: &Placed, new: &Placed) -> bool {
    let own = step.before.intrinsic(old).and_then(|name| name.strip_prefix("llvm."));
    let test = step.before.condition(old).and_then(|test| step.before.definition(test));
    let picks_what_it_compares = step.before.job(old) == Job::Select
        && test.is_some_and(|test| step.before.alternatives(old).iter().all(|way| test.operands.contains(way)));
    step.is_new(new.id)
        && reduced_operation(step, new).is_some_and(|reduced| {
            reduced == own.unwrap_or(step.before.opcode(old).as_str())
                || (picks_what_it_compares && (reduced.ends_with("max") || reduced.ends_with("min")))
        })
}

fn reduced_operation<'s>(step: &Step<'s>, new: &Placed) -> Option<&'s str> {
    step.after.intrinsic(new)?.strip_prefix("llvm.vector.reduce.")
}
