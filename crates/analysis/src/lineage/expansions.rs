//! Accesses and calls that became another kind of instruction: a library call, a target's intrinsic, or several
//! accesses in blocks of their own.
//!
//! ```llvm
//! store float 0.75, ptr %at             =>  call void @llvm.experimental.memset.pattern(ptr %gains, float 0.75, …)
//! %v = load atomic i128, ptr %p seq_cst =>  call void @__atomic_load(i64 16, ptr %p, ptr %slot, i32 5)
//! call i32 @memcmp(ptr %a, ptr %b, 4)   =>  %x = load i32, ptr %a
//!                                           %y = load i32, ptr %b
//! ```

use ir::{GlobalKind, Operand};
use model::{Evidence, InstId};

use super::{Lineage, MOST_CANDIDATES, Relation, Unmatched};
use crate::Map;
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::step::Step;

/// What an instruction does to memory, as far as its operands show.
struct Footprint {
    objects: Vec<Operand>,
    reads: bool,
    writes: bool,
}

pub fn tie_successors(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, annotated: impl Fn(InstId) -> bool) {
    // Where whole blocks became one call, their bare accesses went into it too, and may be why it lacks a claim.
    let matters = |old: &Placed| annotated(old.id) || step.after.block(old.block).is_none();
    let gone = unmatched.gone.iter().filter(|old| matters(old) && lineage.from(old.id).is_empty());
    let gone: Vec<_> = gone.filter_map(|&old| Some((old, footprint(step.before, old)?))).collect();
    if gone.is_empty() {
        return;
    }
    tie_call_slots(lineage, step, unmatched, &gone);
    let mut by_object: Map<Operand, Vec<(&Placed, bool, bool)>> = Map::default();
    for &new in unmatched.fresh.iter().filter(|new| lineage.to(new.id).is_empty()) {
        let Some(Footprint { objects, reads, writes }) = footprint(step.after, new) else { continue };
        objects.into_iter().for_each(|object| by_object.entry(object).or_default().push((new, reads, writes)));
    }
    for (old, was) in gone {
        let objects: Vec<_> = was.objects.iter().map(|&object| lineage.current(object)).collect();
        let candidates = objects.iter().filter_map(|object| by_object.get(object)).flatten();
        let is_plain_pair = |new: &Placed| !step.before.opcode(old).is_call() && !step.after.opcode(new).is_call();
        // A load whose uses went to an older value was answered, not rebuilt.
        let was_answered = step.before.job(old) == Job::Access
            && lineage
                .replacement(old.id)
                .is_some_and(|value| step.after.definition(value).is_none_or(|it| !step.is_new(it.id)));
        for &(new, reads, writes) in candidates.take(4 * MOST_CANDIDATES).filter(|_| !was_answered) {
            let does_the_same = (reads && was.reads) || (writes && was.writes);
            let is_split_off = step.before.block(new.block).is_none() && lineage.places.host(new.block) == old.block;
            // `mergeicmps` puts one `memcmp` in a new block, in the place of a chain of blocks that load.
            let replaces_its_block = step.after.block(old.block).is_none()
                && step.before.block(new.block).is_none()
                && step.before.job(old) == Job::Access
                && step.after.job(new) == Job::Call;
            let is_beside = !is_plain_pair(new)
                && (lineage.places.share_a_gap(step, old, new)
                    || (step.before.job(old) != step.after.job(new) && lineage.is_in_same_place(old, new))
                    || stands_for_its_loop(step, old, new));
            if does_the_same && (is_split_off || is_beside || replaces_its_block) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

/// A call that was pointed at a copy's destination now does the copy's writing.
///
/// ```llvm
/// call void @fill(ptr %tmp)
/// call void @llvm.memcpy(ptr %dst, ptr %tmp, i64 8, i1 false)  =>  call void @fill(ptr %dst)
/// ```
fn tie_call_slots(lineage: &mut Lineage, step: &Step, unmatched: &Unmatched, gone: &[(&Placed, Footprint)]) {
    let destination = |old: &Placed| step.before.access(old)?.writes;
    let mut writers: Map<_, Vec<InstId>> = Map::default();
    for &(old, _) in gone {
        if let Some(address) = destination(old) {
            writers.entry((old.block, address)).or_default().push(old.id);
        }
    }
    for &call in unmatched.altered.iter().filter(|call| step.after.opcode(call).is_call()) {
        let was = step.before.instruction(call.id).map_or(&[][..], |was| &was.operands);
        let redirected: Vec<_> =
            was.iter().zip(&call.operands).filter(|(old, new)| lineage.current(**old) != **new).collect();
        for &old in redirected.into_iter().filter_map(|(_, &new)| writers.get(&(call.block, new))?.last()) {
            lineage.tie(old, call.id, Relation::Successor, Evidence::Inferred);
        }
    }
}

/// `None` for an instruction that touches no memory, and for a call whose body may have been inlined.
fn footprint(view: View, instruction: &Placed) -> Option<Footprint> {
    let objects = |addresses: &[Operand]| {
        let objects = addresses.iter().flat_map(|&address| view.underlying_objects(address));
        objects.filter(|object| !matches!(object, Operand::Constant(_))).collect()
    };
    if let Some(access) = view.access(instruction) {
        let addresses: Vec<_> = access.reads.into_iter().chain(access.writes).collect();
        return Some(Footprint {
            objects: objects(&addresses),
            reads: access.reads.is_some(),
            writes: access.writes.is_some(),
        });
    }
    let (shape, (_, callee)) = (view.shape(instruction), view.callee(instruction)?);
    let is_marker = view.job(instruction) == Job::Hint || view.is_lifetime_marker(instruction);
    if callee.kind != GlobalKind::Declaration || is_marker || !(shape.reads_memory || shape.writes_memory) {
        return None;
    }
    let objects = objects(view.tables().arguments(instruction));
    Some(Footprint { objects, reads: shape.reads_memory, writes: shape.writes_memory })
}

fn stands_for_its_loop(step: &Step, old: &Placed, new: &Placed) -> bool {
    let mut loops = step.before.loop_around(old.block).into_iter().flat_map(|inner| inner.outward());
    step.after.opcode(new).is_call() && loops.any(|each| each.facts.preheader == Some(new.block))
}
