//! Successors of calls, tests, selects and other values.

use ir::{GlobalKind, Opcode, Operand};
use model::{Evidence, InstId};

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched};
use crate::Map;
use crate::program::Placed;
use crate::program::job::Job;
use crate::step::Step;

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, annotated: impl Fn(InstId) -> bool) {
    let is_value = |old: &&Placed| !matches!(step.before.job(old), Job::Access | Job::Choice | Job::Jump);
    let gone: Vec<_> = unmatched.gone.iter().copied().filter(is_value).collect();
    for &old in &gone {
        let Some(new) = lineage.replacement(old.id).and_then(|value| step.after.definition(value)) else { continue };
        let is_successor = match lineage.origin(new.id) {
            None if step.is_new(new.id) => does_same_job(step, old, new),
            _ => step.before.opcode(old) == step.after.opcode(new) && has_same_operands(lineage, step, old, new),
        };
        if is_successor {
            lineage.tie(old.id, new.id, Relation::Successor, Evidence::Observed);
        }
    }

    let unexplained = |lineage: &Lineage, old: &Placed| annotated(old.id) && lineage.from(old.id).is_empty();
    if !gone.iter().any(|old| unexplained(lineage, old)) {
        return;
    }
    tie_by_operand_slot(lineage, step, unmatched);
    let mut by_job: Map<(Opcode, Option<Operand>), Vec<&Placed>> = Map::default();
    for &new in unmatched.fresh.iter().chain(unmatched.altered.iter().filter(|new| step.has_moved(new.id))) {
        by_job.entry(job_key(step.after, new)).or_default().push(new);
    }
    for &old in &gone {
        if unexplained(lineage, old) {
            let candidates = by_job.get(&job_key(step.before, old)).map_or(&[][..], Vec::as_slice);
            tie_by_content(lineage, step, old, candidates);
        }
    }
    for &old in &gone {
        if unexplained(lineage, old) {
            tie_by_place(lineage, step, old);
        }
    }
}

/// Passes such as `indvars` build a new test and point the branch at it, with no replacement of uses.
fn tie_by_operand_slot(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched) {
    for &user in &unmatched.altered {
        let Some(was) = step.before.instruction(user.id).filter(|was| was.operands.len() == user.operands.len()) else {
            continue;
        };
        for (&old, &new) in was.operands.iter().zip(&user.operands) {
            let (Some(old), Some(new)) = (step.before.definition(old), step.after.definition(new)) else { continue };
            let is_exchange = step.is_gone(old.id) && step.is_new(new.id) && lineage.origin(new.id).is_none();
            if is_exchange && step.before.job(old) != Job::Access && does_same_job(step, old, new) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

fn tie_by_content(lineage: &mut Lineage, step: &Step, old: &Placed, candidates: &[&Placed]) {
    let job = step.before.job(old);
    let near = candidates.iter().filter(|new| lineage.is_in_same_place(old, new));
    let far = candidates.iter().filter(|new| !lineage.is_in_same_place(old, new));
    let candidates: Vec<_> = near.take(MOST_CANDIDATES).chain(far.take(MOST_CANDIDATES)).copied().collect();
    let is_unclaimed = |new: &Placed| step.is_new(new.id) && lineage.to(new.id).is_empty();

    let equal = |new: &&Placed| has_same_operands(lineage, step, old, new);
    let mut equals = candidates.iter().copied().filter(equal);
    let mut found: Vec<_> =
        equals.clone().find(|new| is_unclaimed(new)).or_else(|| equals.next()).into_iter().collect();
    if found.is_empty() && matches!(job, Job::Call | Job::Hint) {
        let subjects: Vec<_> = step.before.subjects(old).into_iter().map(|subject| lineage.current(subject)).collect();
        let remade = candidates.iter().copied().filter(|new| is_unclaimed(new) && lineage.is_in_same_place(old, new));
        // One assume can become several. A call is remade once, when its callee's signature changes.
        found = match job {
            Job::Hint => {
                remade.filter(|new| step.after.subjects(new).iter().any(|each| subjects.contains(each))).collect()
            }
            _ => remade.collect(),
        };
    }
    if job == Job::Call && !found.iter().any(|new| has_same_operands(lineage, step, old, new)) {
        found.retain(|new| lineage.gaps.are_same(step, old, new));
        found.truncate(1);
    }
    for new in found {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
    }
}

/// A library call whose result is unused becomes another, such as `printf` and `puts`, with no replacement of uses.
fn tie_by_place(lineage: &mut Lineage, step: &Step, old: &Placed) {
    if step
        .before
        .callee(old)
        .is_none_or(|(_, callee)| callee.kind != GlobalKind::Declaration || callee.intrinsic.is_some())
    {
        return;
    }
    let calls = step.after.contents(old.block).filter(|new| step.is_new(new.id) && step.after.job(new) == Job::Call);
    let calls: Vec<_> = calls.filter(|new| lineage.to(new.id).is_empty()).collect();
    if let Some(new) = calls.into_iter().find(|new| lineage.gaps.are_same(step, old, new)) {
        lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
    }
}

/// Calls go by callee, so that an invoke can succeed a call.
fn job_key(view: crate::program::View, instruction: &Placed) -> (Opcode, Option<Operand>) {
    match view.job(instruction) {
        Job::Call | Job::Hint => (Opcode::Call, view.callee(instruction).map(|(id, _)| Operand::Global(id))),
        _ => (view.opcode(instruction), None),
    }
}

fn does_same_job(step: &Step, old: &Placed, new: &Placed) -> bool {
    let (before, after) = (step.before, step.after);
    match (before.job(old), after.job(new)) {
        // The value of an inlined call comes from the callee's own code, which is not the call.
        (Job::Call, Job::Call) => match before.callee(old) {
            Some((id, callee)) if callee.kind == GlobalKind::Definition => {
                after.callee(new).is_some_and(|new| new.0 == id)
            }
            _ => true,
        },
        (Job::Hint, Job::Hint) => before.hint(old) == after.hint(new),
        (Job::Value, Job::Value) => {
            let is_arithmetic = |instruction: &Placed| {
                const OTHERS: &[Opcode] = &[
                    Opcode::Phi,
                    Opcode::Alloca,
                    Opcode::GetElementPtr,
                    Opcode::ExtractElement,
                    Opcode::InsertElement,
                    Opcode::InsertValue,
                ];
                instruction.operands.len() == 2 && !OTHERS.contains(&after.opcode(instruction))
            };
            before.opcode(old) == after.opcode(new) || (is_arithmetic(old) && is_arithmetic(new))
        }
        (old_job, new_job) => old_job == new_job,
    }
}

/// In either order if there are two, and with a new phi allowed for a value that differed between equals.
fn has_same_operands(lineage: &Lineage, step: &Step, old: &Placed, new: &Placed) -> bool {
    let is_same = |(&old, &new): (&Operand, &Operand)| lineage.is_or_joins(step, old, new);
    old.operands.len() == new.operands.len()
        && (old.operands.iter().zip(&new.operands).all(is_same)
            || (old.operands.len() == 2 && old.operands.iter().zip(new.operands.iter().rev()).all(is_same)))
}
