//! Successors in another function.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};

use ir::{GlobalKind, Opcode, Operand};
use model::passes::Transform;
use model::{Evidence, GlobalId};

use super::{Lineage, MOST_CANDIDATES, Relation};
use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

pub fn tie_successors(lineage: &mut Lineage, step: &Step) {
    tie_promoted_loads(lineage, step);
    if step.pass.does(Transform::OutlineEqualCode) {
        tie_outlined_regions(lineage, step);
    }
    if step.pass.does(Transform::Inline) {
        tie_inlined_invokes(lineage, step);
    }
    if step.pass.does(Transform::MergeFunctions) {
        tie_merged_functions(lineage, step);
    }
}

/// A load that became a parameter is now done by each caller.
///
/// ```llvm
/// define i32 @f(ptr %p) {              define i32 @f(i32 %p.val) {
///   %v = load i32, ptr %p       =>
/// call i32 @f(ptr %q)                  %q.val = load i32, ptr %q
///                                      call i32 @f(i32 %q.val)
/// ```
fn tie_promoted_loads(lineage: &mut Lineage, step: &Step) {
    let (before, after) = (step.before, step.after);
    let mut promoted: Map<GlobalId, Vec<(&Placed, u32)>> = Map::default();
    for (&id, &value) in &lineage.replacements {
        if let (Some(old), Operand::Argument(index)) = (before.instruction(id), value)
            && before.opcode(old) == Opcode::Load
        {
            promoted.entry(old.function).or_default().push((old, index));
        }
    }
    if promoted.is_empty() {
        return;
    }
    promoted.values_mut().for_each(|loads| loads.sort_by_key(|(old, _)| old.id));
    for call in step.touched.iter().filter(|&&id| step.is_new(id)).filter_map(|&id| after.instruction(id)) {
        for &(old, index) in after.tables().callee(call).and_then(|callee| promoted.get(&callee)).into_iter().flatten()
        {
            let argument = call.operands.get(index as usize).and_then(|&argument| after.definition(argument));
            if let Some(new) = argument.filter(|new| step.is_new(new.id) && after.opcode(new) == Opcode::Load) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

/// Code that is inlined through an `invoke` has its calls made into invokes, and those lose their tag.
///
/// ```llvm
/// call void @may_throw()  ; in the callee  =>  invoke void @may_throw() to label %next unwind label %pad
/// ```
fn tie_inlined_invokes(lineage: &mut Lineage, step: &Step) {
    let (before, after) = (step.before, step.after);
    let new = step.touched.iter().filter(|&&id| step.is_new(id) && lineage.to(id).is_empty());
    let invokes: Vec<_> =
        new.filter_map(|&id| after.instruction(id)).filter(|it| after.opcode(it) == Opcode::Invoke).collect();
    if invokes.is_empty() {
        return;
    }
    let gone = step.touched.iter().filter(|&&id| step.is_gone(id)).filter_map(|&id| before.instruction(id));
    let origins = lineage.ties().iter().filter_map(|tie| before.instruction(tie.from)).map(|old| old.function);
    let mut inlined: Vec<GlobalId> = gone.filter_map(|call| before.tables().callee(call)).chain(origins).collect();
    inlined.sort_unstable();
    inlined.dedup();
    let mut calls: Map<Option<GlobalId>, Vec<&Placed>> = Map::default();
    for call in inlined.into_iter().flat_map(|callee| before.body(callee)).filter(|it| before.opcode(it).is_call()) {
        calls.entry(before.tables().callee(call)).or_default().push(call);
    }
    for new in invokes {
        let origin = |id| before.instruction(lineage.origin(id)?);
        let neighbour =
            after.block(new.block).and_then(|block| block.instructions.iter().rev().find_map(|&id| origin(id)));
        let place = |view: View, of: &Placed| view.tables().source_line(of.location?).map(|frame| frame.line);
        let likeness = |old: &&Placed| {
            let is_same = |(was, now): &(&Operand, &Operand)| lineage.is_same_value(step, **was, **now, 0);
            let operands = old.operands.iter().zip(&new.operands).filter(is_same).count();
            let follows = neighbour.is_some_and(|it| it.block == old.block && it.id < old.id);
            (place(before, old) == place(after, new), follows, operands, lineage.from(old.id).is_empty())
        };
        let candidates = calls.get(&after.tables().callee(new)).into_iter().flatten().copied();
        let candidates = candidates.filter(|old| old.function != new.function).take(4 * MOST_CANDIDATES);
        if let Some(old) = candidates.collect::<Vec<_>>().into_iter().rev().max_by_key(likeness) {
            lineage.tie(old.id, new.id, Relation::Copy, Evidence::Inferred);
        }
    }
}

/// Of several regions of equal code, one is moved into a new function. The others are erased for calls of that.
fn tie_outlined_regions(lineage: &mut Lineage, step: &Step) {
    let (before, after) = (step.before, step.after);
    let new_calls = step.touched.iter().filter(|&&id| step.is_new(id)).filter_map(|&id| after.instruction(id));
    let mut calls: BTreeMap<(GlobalId, GlobalId), usize> = BTreeMap::new();
    for call in new_calls {
        if let Some(outlined) = after.tables().callee(call).filter(|&callee| before.header(callee).is_none()) {
            *calls.entry((call.function, outlined)).or_default() += 1;
        }
    }
    // Branches and phis are rebuilt around a region, and markers of lifetime are moved out of it.
    let is_work = |view: View, each: &Placed| {
        !view.shape(each).terminator && view.opcode(each) != Opcode::Phi && !view.is_lifetime_marker(each)
    };
    for ((caller, outlined), count) in calls {
        let moved: Vec<_> = after.body(outlined).filter(|new| !step.is_new(new.id) && is_work(after, new)).collect();
        let is_open = |old: &&Placed| step.is_gone(old.id) && is_work(before, old) && lineage.from(old.id).is_empty();
        let gone: Vec<_> = before.body(caller).filter(is_open).collect();
        let is_alike = |(old, new): (&&Placed, &&Placed)| before.opcode(old) == after.opcode(new);
        let (mut rest, mut left) = (&gone[..], count);
        while let Some(region) = rest.get(..moved.len()).filter(|region| left > 0 && !region.is_empty()) {
            if !region.iter().zip(&moved).all(is_alike) {
                rest = &rest[1..];
                continue;
            }
            for (old, new) in region.iter().zip(&moved) {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
            (rest, left) = (&rest[moved.len()..], left - 1);
        }
    }
}

/// A function that lost its whole body to an equal one is succeeded by that, instruction for instruction.
fn tie_merged_functions(lineage: &mut Lineage, step: &Step) {
    let has_lost_its_body = |function| step.before.body(function).next().is_some_and(|first| step.is_gone(first.id));
    let mut emptied: Map<u64, Vec<GlobalId>> = Map::default();
    for function in step.deltas.iter().map(|delta| delta.id).filter(|&id| has_lost_its_body(id)) {
        emptied.entry(structure(step.before, function, true)).or_default().push(function);
    }
    for survivor in step.after.globals() {
        if step.after.header(survivor).is_none_or(|header| header.kind != GlobalKind::Definition) {
            continue;
        }
        // Its callees may have become thunks. A survivor that the pass made has only the state after the step.
        let as_it_was = if step.before.header(survivor).is_some() && !has_lost_its_body(survivor) {
            step.before
        } else {
            step.after
        };
        for function in emptied.remove(&structure(as_it_was, survivor, true)).unwrap_or_default() {
            lineage.merged_functions.insert(function, survivor);
            for (old, new) in in_flow_order(step.before, function).into_iter().zip(in_flow_order(step.after, survivor))
            {
                lineage.tie(old.id, new.id, Relation::Successor, Evidence::Inferred);
            }
        }
    }
}

/// A hash of what `mergefunc` compares. A callee that is defined here may have been merged too, so it
/// counts by its opcodes and constants alone.
fn structure(view: View, function: GlobalId, with_callees: bool) -> u64 {
    let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
    let instructions = in_flow_order(view, function);
    let places: Map<_, _> = instructions.iter().map(|each| each.id).zip(0usize..).collect();
    for instruction in instructions {
        let shape = view.shape(instruction);
        (shape.opcode, shape.predicate, shape.result_type.bits, instruction.offset).hash(&mut hasher);
        for &operand in &instruction.operands {
            match operand {
                Operand::Argument(_) => operand.hash(&mut hasher),
                Operand::Instruction(id) => places.get(&id).hash(&mut hasher),
                Operand::Constant(_) if shape.opcode != Opcode::GetElementPtr || instruction.offset.is_none() => {
                    operand.hash(&mut hasher)
                }
                Operand::Global(id) if view.body(id).next().is_none() && view.header(id).is_some() => {
                    operand.hash(&mut hasher)
                }
                Operand::Global(callee) if with_callees && callee != function => {
                    structure(view, callee, false).hash(&mut hasher)
                }
                _ => {}
            }
        }
    }
    hasher.finish()
}

/// Equal functions may list their blocks in different orders.
fn in_flow_order<'a>(view: View<'a>, function: GlobalId) -> Vec<&'a Placed> {
    let mut next: Vec<_> = view.blocks(function).take(1).map(|entry| entry.id).collect();
    let (mut seen, mut instructions): (Set<_>, _) = (next.iter().copied().collect(), Vec::new());
    while let Some(block) = next.pop().and_then(|id| view.block(id)) {
        instructions.extend(view.contents(block.id));
        next.extend(block.successors.iter().filter(|&&successor| seen.insert(successor)));
    }
    instructions
}
