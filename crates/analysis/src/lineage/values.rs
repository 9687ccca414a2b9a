//! Successors of calls, tests, selects and other values.

use ir::{GlobalKind, Opcode, Operand};
use model::{Evidence, InstId};

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched, operands};
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

const DEEPEST_EQUAL: u32 = 4;

/// Passes such as `newgvn` point each use at an older equal, one by one, and LLVM reports no replacement.
///
/// ```llvm
/// %a = fdiv float %x, %y            %a = fdiv float %x, %y
/// %b = fdiv float %x, %y        =>  %r = fmul float %a, %a
/// %r = fmul float %a, %b
/// ```
pub fn find_unreported_replacements(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    let mut exchanges = Vec::new();
    for &user in &unmatched.altered {
        let was = step.before.instruction(user.id).map_or(&[][..], |was| &was.operands);
        exchanges.extend(was.iter().zip(&user.operands).filter(|(old, new)| old != new));
    }
    exchanges.reverse();
    while let Some((&old, &value)) = exchanges.pop() {
        let (Some(old), Some(new)) = (step.before.definition(old), step.after.definition(value)) else { continue };
        if step.is_gone(old.id)
            && !step.is_new(new.id)
            && lineage.replacement(old.id).is_none()
            && is_equal_but_for_erased_operands(lineage, step, old, new, DEEPEST_EQUAL)
        {
            lineage.note_replacement(old.id, value);
            // What only `old` used went the same way.
            exchanges.extend(old.operands.iter().zip(&new.operands));
        }
    }
}

/// Two values can be equal because their operands are, and the pass then erases those as well.
///
/// ```llvm
/// %b = load i32, ptr %i                  ; as %a
/// %q = getelementptr i32, ptr %t, i32 %b ; as %p
/// store i32 2, ptr %q                =>  store i32 2, ptr %p
/// ```
fn is_equal_but_for_erased_operands(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed, depth: u32) -> bool {
    let is_equal = |(&was, &now): (&Operand, &Operand)| {
        let pair = step.before.definition(was).zip(step.after.definition(now));
        lineage.is_same_value(step, was, now, 0)
            || pair.is_some_and(|(old, new)| {
                step.is_gone(old.id)
                    && !step.is_new(new.id)
                    && step.before.shape(old).result == step.after.shape(new).result
                    && is_equal_but_for_erased_operands(lineage, step, old, new, depth - 1)
            })
    };
    let is_narrow = old.operands.len() == new.operands.len() && old.operands.len() <= 4;
    step.before.opcode(old) == step.after.opcode(new)
        && (has_same_operands(lineage, step, old, new)
            || (depth > 0 && is_narrow && old.operands.iter().zip(&new.operands).all(is_equal)))
}

/// The instruction that took over the uses, if it is new and does the same job, or is an older equal.
///
/// ```llvm
/// %m = mul i32 %x, 8  =>  %m = shl i32 %x, 3
/// ```
pub fn tie_replacements(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    for &old in unmatched.gone.iter().filter(|old| is_value(step.before, old)) {
        let Some(new) = lineage.replacement(old.id).and_then(|value| step.after.definition(value)) else { continue };
        let is_successor = match lineage.origin(new.id) {
            None if step.is_new(new.id) => {
                does_same_job(step, old, new)
                    && !is_successor_of_operand(lineage, step, old, new)
                    && !operands::only_gathers_lanes_of(lineage, step, old, new)
            }
            _ => step.before.opcode(old) == step.after.opcode(new) && has_same_operands(lineage, step, old, new),
        };
        if is_successor {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Observed);
        }
    }
}

/// A phi that its user was folded into is succeeded by the phi that takes over the user's uses.
///
/// ```llvm
/// %v = phi i32 [ %x, %a ], [ 0, %b ]
/// %r = add i32 %v, 1                   =>  %v = phi i32 [ %x.plus, %a ], [ 1, %b ]
/// ```
pub fn tie_folded_phis(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    for &new in unmatched.fresh.iter().filter(|new| step.after.opcode(new) == Opcode::Phi) {
        let users = lineage.replaced_by(new.id).iter().filter_map(|&id| step.before.instruction(id));
        let operands = users.filter(|user| step.before.computes(user)).flat_map(|user| &user.operands);
        let is_folded = |old: &&Placed| {
            step.before.opcode(old) == Opcode::Phi
                && step.is_gone(old.id)
                && old.block == new.block
                && lineage.replacement(old.id).is_none()
        };
        let folded: Vec<_> =
            operands.filter_map(|&operand| step.before.definition(operand)).filter(is_folded).collect();
        for old in folded {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
        }
    }
}

/// `__builtin_assume(a && b)` assumes a phi that is false on one way. `simplifycfg` makes that way's test an assume.
///
/// ```llvm
/// br i1 %a, label %second, label %end                    call void @llvm.assume(i1 %a)
/// %both = phi i1 [ false, %entry ], [ %b, %second ]  =>  call void @llvm.assume(i1 %b)
/// call void @llvm.assume(i1 %both)
/// ```
pub fn tie_split_assumes(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    let is_assume = |view: View, call| view.intrinsic(call) == Some("llvm.assume");
    let mut fresh: Map<Operand, Vec<InstId>> = Map::default();
    for &new in unmatched.fresh.iter().filter(|new| is_assume(step.after, new)) {
        let conditions = new.operands.iter().take(1).flat_map(|&condition| step.after.sources(condition, 1));
        conditions.for_each(|condition| fresh.entry(condition).or_default().push(new.id));
    }
    if fresh.is_empty() {
        return;
    }
    let olds = unmatched.altered.iter().chain(&unmatched.gone).filter_map(|each| step.before.instruction(each.id));
    for old in olds.filter(|old| is_assume(step.before, old)) {
        let phi = old.operands.first().and_then(|&condition| step.before.definition(condition));
        let relation = if step.is_gone(old.id) { Relation::Successor } else { Relation::Copy };
        for &way in phi.into_iter().flat_map(|phi| &phi.operands) {
            let Operand::Block(way) = way else { continue };
            let test = step.before.terminator(way).and_then(|end| step.before.condition(end));
            for &new in test.and_then(|test| fresh.get(&test)).into_iter().flatten() {
                lineage.tie(old.id, new, relation, Evidence::Inferred);
            }
        }
    }
}

/// The rules for what is left once uses and operands have been followed.
pub fn tie_leftovers(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, annotated: impl Fn(InstId) -> bool) {
    let is_open = |lineage: &Lineage, old: &Placed| annotated(old.id) && lineage.from(old.id).is_empty();
    let gone = unmatched.gone.iter().copied().filter(|old| is_value(step.before, old) && is_open(lineage, old));
    let gone: Vec<_> = gone.collect();
    if gone.is_empty() {
        return;
    }
    tie_by_operand_slot(lineage, step, unmatched);
    let mut by_operation: Map<_, Vec<&Placed>> = Map::default();
    for &new in unmatched.fresh.iter().chain(unmatched.altered.iter().filter(|new| step.has_new_block(new))) {
        by_operation.entry(operation(step.after, new)).or_default().push(new);
    }
    for &old in &gone {
        if is_open(lineage, old) {
            let candidates = by_operation.get(&operation(step.before, old)).map_or(&[][..], Vec::as_slice);
            tie_by_content(lineage, step, old, candidates);
        }
    }
    let mut by_block: Map<_, Vec<&Placed>> = Map::default();
    unmatched.fresh.iter().for_each(|&new| by_block.entry(new.block).or_default().push(new));
    for &old in &gone {
        let arrivals = by_block.get(&old.block).map_or(&[][..], Vec::as_slice);
        if is_open(lineage, old) {
            tie_library_call(lineage, step, old, arrivals);
        }
        if is_open(lineage, old) {
            tie_lowered_intrinsic(lineage, step, old, arrivals);
        }
    }
}

/// A user that was pointed at a new value of the same job, with no replacement of uses.
///
/// ```llvm
/// %more = icmp slt i32 %next, %n       %exitcond = icmp ne i32 %next, %n
/// br i1 %more, label %a, label %b  =>  br i1 %exitcond, label %a, label %b
/// ```
fn tie_by_operand_slot(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    for &user in &unmatched.altered {
        let Some(was) = step.before.instruction(user.id).filter(|was| was.operands.len() == user.operands.len()) else {
            continue;
        };
        for (&old, &new) in was.operands.iter().zip(&user.operands) {
            let (Some(old), Some(new)) = (step.before.definition(old), step.after.definition(new)) else { continue };
            let is_exchange = step.is_gone(old.id) && step.is_new(new.id) && lineage.origin(new.id).is_none();
            let is_unexplained = lineage.from(old.id).is_empty() && lineage.to(new.id).is_empty();
            if is_exchange && is_unexplained && is_value(step.before, old) && does_same_job(step, old, new) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

/// The same operation on the same operands, or a call that was remade in place for a new signature.
///
/// ```llvm
/// call void @f(i32 %unused, ptr %p)  =>  call void @f(ptr %p)
/// ```
fn tie_by_content(lineage: &mut Lineage, step: &Step, old: &Placed, candidates: &[&Placed]) {
    let job = step.before.job(old);
    let near = candidates.iter().filter(|new| lineage.is_in_same_place(old, new));
    let far = candidates.iter().filter(|new| !lineage.is_in_same_place(old, new));
    let candidates: Vec<_> = near.take(MOST_CANDIDATES).chain(far.take(MOST_CANDIDATES)).copied().collect();
    let is_unclaimed = |new: &Placed| step.is_new(new.id) && lineage.to(new.id).is_empty();

    let is_equal = |new: &&Placed| {
        // Most stack slots have the same operand, a count of one.
        let is_other_slot = step.before.opcode(old) == Opcode::Alloca && old.shape != new.shape;
        (step.is_new(new.id) || step.has_moved(new.id) || step.were_in_sibling_blocks(old, new))
            && !is_other_slot
            && has_same_operands(lineage, step, old, new)
    };
    let mut equals = candidates.iter().copied().filter(is_equal);
    let mut found: Vec<_> =
        equals.clone().find(|new| is_unclaimed(new)).or_else(|| equals.next()).into_iter().collect();
    if found.is_empty() {
        let remade: Vec<_> = candidates.iter().copied().filter(|new| is_unclaimed(new)).collect();
        found = match job {
            // One assume can become several.
            Job::Hint => {
                let subjects: Vec<_> = step.before.subjects(old).into_iter().map(|it| lineage.current(it)).collect();
                let shares_a_subject = |new: &&Placed| step.after.subjects(new).iter().any(|it| subjects.contains(it));
                remade.into_iter().filter(|new| lineage.is_in_same_place(old, new)).filter(shares_a_subject).collect()
            }
            Job::Call => remade.into_iter().filter(|new| lineage.places.share_a_gap(step, old, new)).take(1).collect(),
            // A stack slot that was split, or given another type.
            _ if step.before.opcode(old) == Opcode::Alloca => {
                let is_piece = |new: &&Placed| {
                    new.name.strip_prefix(&old.name).is_some_and(|rest| rest.is_empty() || rest.starts_with(".sroa."))
                };
                remade.into_iter().filter(|new| !old.name.is_empty() && is_piece(new)).collect()
            }
            _ => Vec::new(),
        };
    }
    for new in found {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
    }
}

/// A library call whose result is unused becomes another, with no replacement of uses.
///
/// ```llvm
/// call i32 (ptr, ...) @printf(ptr @line)  =>  call i32 @puts(ptr @text)
/// ```
fn tie_library_call(lineage: &mut Lineage, step: &Step, old: &Placed, arrivals: &[&Placed]) {
    let is_library =
        |(_, callee): (_, &ir::Global)| callee.kind == GlobalKind::Declaration && callee.intrinsic.is_none();
    if !step.before.callee(old).is_some_and(is_library) {
        return;
    }
    let calls = arrivals.iter().copied().filter(|new| step.after.job(new) == Job::Call);
    let calls: Vec<_> = calls.filter(|new| lineage.to(new.id).is_empty()).collect();
    if let Some(new) = calls.into_iter().find(|new| lineage.places.share_a_gap(step, old, new)) {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
    }
}

/// An intrinsic whose users were rebuilt along with it is known by the arithmetic that now works on its arguments.
///
/// ```llvm
/// %m = call <4 x double> @llvm.matrix.multiply(%a, %b, …)  =>  %block = shufflevector <4 x double> %a, …
///                                                              %0 = fmul <2 x double> %block, %splat
/// ```
fn tie_lowered_intrinsic(lineage: &mut Lineage, step: &Step, old: &Placed, arrivals: &[&Placed]) {
    let shape = step.before.shape(old);
    let is_arithmetic = step.before.job(old) == Job::Call && !shape.reads_memory && !shape.writes_memory;
    if !is_arithmetic || step.before.intrinsic(old).is_none() || lineage.replacement(old.id).is_some() {
        return;
    }
    let mut parts: Set<Operand> = Set::default();
    for argument in step.before.tables().arguments(old).iter().flat_map(|&it| step.before.sources(it, 0)) {
        let successors = step.before.definition(argument).map_or(&[][..], |it| lineage.from(it.id));
        parts.extend(successors.iter().map(|tie| Operand::Instruction(tie.to)).chain([lineage.current(argument)]));
    }
    for &new in arrivals.iter().take(16 * MOST_CANDIDATES) {
        if !step.after.computes(new) || !new.operands.iter().any(|operand| parts.contains(operand)) {
            continue;
        }
        if operands::only_repackages(step.after.opcode(new)) {
            parts.insert(Operand::Instruction(new.id));
        } else if lineage.to(new.id).is_empty() && lineage.places.share_a_gap(step, old, new) {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
        }
    }
}

fn is_value(view: View, instruction: &Placed) -> bool {
    !matches!(view.job(instruction), Job::Access | Job::Choice | Job::Jump)
}

/// Calls go by callee, so that an invoke can succeed a call.
fn operation(view: View, instruction: &Placed) -> (Opcode, Option<model::GlobalId>) {
    match view.job(instruction) {
        Job::Call | Job::Hint => (Opcode::Call, view.tables().callee(instruction)),
        _ => (view.opcode(instruction), None),
    }
}

fn does_same_job(step: &Step, old: &Placed, new: &Placed) -> bool {
    let (before, after) = (step.before, step.after);
    match (before.job(old), after.job(new)) {
        // The value of an inlined call comes from the callee's own code, which is not the call.
        (Job::Call, _) if before.callee(old).is_some_and(|(_, callee)| callee.kind == GlobalKind::Definition) => {
            after.job(new) == Job::Call
                && (before.tables().callee(old) == after.tables().callee(new)
                    || !step.pass.does(model::passes::Transform::Inline))
        }
        (Job::Call, Job::Call) => true,
        (Job::Hint, _) | (_, Job::Hint) => before.hint(old) == after.hint(new),
        _ if before.opcode(old) == after.opcode(new) => true,
        _ if before.opcode(old) == Opcode::Phi => after.job(new) == Job::Select,
        _ => before.computes(old) && after.computes(new),
    }
}

/// An instruction that was simplified to one of its operands has no successor, even if the step rebuilt that operand.
///
/// ```llvm
/// %m = mul i32 %x, 8       %m = shl i32 %x, 3
/// %r = add i32 %m, 0   =>
/// ```
fn is_successor_of_operand(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    step.before.opcode(old) != step.after.opcode(new)
        && old.operands.iter().any(|&operand| lineage.current(operand) == Operand::Instruction(new.id))
}

/// In either order if there are two, and with a new phi allowed for a value that differed between equals.
fn has_same_operands(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let is_same = |(&old, &new): (&Operand, &Operand)| lineage.is_or_joins(step, old, new);
    // A call and an invoke differ in the invoke's two blocks.
    let values =
        |of: &Placed| Vec::from_iter(of.operands.iter().copied().filter(|it| !matches!(it, Operand::Block(_))));
    let (old, new) = (values(old), values(new));
    old.len() == new.len()
        && (old.iter().zip(&new).all(is_same) || (old.len() == 2 && old.iter().zip(new.iter().rev()).all(is_same)))
}
