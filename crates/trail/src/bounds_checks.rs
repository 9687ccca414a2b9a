//! What became of each bounds check in Rust source.
//!
//! A check is known by the constant that holds its source position, which rustc hands to the panic. Neither its branch
//! nor its call would do: LLVM rebuilds the one, and merges the calls of several checks into one that takes a phi of
//! those constants. So a check survives for as long as some instruction uses its constant.

use ir::{BlockId, Body, GlobalKind, Instruction, Opcode, Operand, Tables};
use model::ledger::Outline;
use model::location::Location;
use model::report::BoundsCheck;
use model::{GlobalId, InstId, Language, LoopId, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{MainFile, Result, Trail, demangle};

/// How many empty blocks may lie between a check and its panic.
const LONGEST_DETOUR: usize = 16;

struct Check {
    function: GlobalId,
    line: Option<u32>,
    location: Location,
}

#[derive(Default)]
struct Uses {
    /// Those of the last step.
    left: Vec<(GlobalId, InstId)>,
    /// The latest step that took one away. One that took a whole function along, as after inlining, explains less.
    removal: Option<(bool, StepId)>,
}

/// In the order of the source. Empty for any other language.
pub fn bounds_checks(trail: &Trail) -> Result<Vec<BoundsCheck>> {
    if trail.run().language != Language::Rust || trail.run().failure.is_some() {
        return Ok(Vec::new());
    }
    let (outline, ledger, last) = (trail.outline()?, trail.ledger()?, trail.last_step()?);
    let checks = checks_of_input(trail)?;
    let mut uses = follow_uses(trail, &checks)?;
    let mut found = Vec::new();
    for (position, check) in checks {
        let Uses { left, removal } = uses.remove(&position).unwrap_or_default();
        let mut places = Vec::new();
        for (function, user) in left {
            places.push((guarded_loop(&*trail.global_at(function, last)?, trail.tables()?, user, position), function));
        }
        // A copy in a loop costs more than one outside.
        let worst = places.into_iter().max_by_key(|&(in_loop, function)| (in_loop.is_some(), function));
        let in_loop = worst.and_then(|(in_loop, _)| in_loop);
        let step = if worst.is_none() { removal.map(|(_, step)| step) } else { None };
        let loop_line = in_loop.and_then(|id| ledger.loops.get(id.index())?.line);
        let message = match (step, in_loop, loop_line) {
            (Some(step), ..) => format!("`{}` removed it.", outline.pass_name(step)),
            (None, Some(_), Some(line)) => format!("It runs inside the loop at line {line}."),
            (None, Some(_), None) => "It runs inside a loop.".into(),
            (None, None, _) => "It runs outside any loop.".into(),
        };
        found.push((
            position,
            BoundsCheck {
                line: check.line,
                location: check.location,
                function: outline.global_name(worst.map_or(check.function, |(_, function)| function)).to_owned(),
                survives: worst.is_some(),
                in_loop,
                loop_line,
                message,
                step,
                pass: step.map(|step| outline.pass_name(step).to_owned()),
            },
        ));
    }
    found.sort_by_key(|(position, check)| (check.line.is_none(), check.location.clone(), *position));
    Ok(found.into_iter().map(|(_, check)| check).collect())
}

/// By the constant of each. The standard library's own checks, which have no line of the user's, are left out.
fn checks_of_input(trail: &Trail) -> Result<FxHashMap<GlobalId, Check>> {
    let (outline, tables, main_file) = (trail.outline()?, trail.tables()?, MainFile::of(trail)?);
    let checkers: FxHashSet<_> = (0..outline.globals.len())
        .map(GlobalId::after)
        .filter(|&id| checks_bounds(&demangle(outline.global_name(id))))
        .collect();
    let mut checks = FxHashMap::default();
    for function in definitions(outline) {
        let revisions = trail.revisions(function)?;
        let input = revisions.iter().take_while(|revision| revision.step == StepId(0));
        for call in input.flat_map(|revision| &revision.delta.instructions) {
            if tables.callee(call).is_some_and(|callee| checkers.contains(&callee))
                && let Some(&Operand::Global(position)) = tables.arguments(call).last()
                && let Some(location) = crate::location_of(tables, call)
            {
                checks.entry(position).or_insert(Check { function, line: main_file.line_of(tables, call), location });
            }
        }
    }
    Ok(checks)
}

/// The panics of a failed check, and the indexing functions that hand their caller's position on to those.
fn checks_bounds(name: &str) -> bool {
    let is_slice_panic = name.starts_with("core::slice::index::slice_") && name.ends_with("_fail");
    let is_of_slices = ["SliceIndex<[T]>", "alloc::vec::Vec<", "core::slice::index::", "core::array::"];
    let is_indexing = name.ends_with("::index") || name.ends_with("::index_mut");
    name == "core::panicking::panic_bounds_check"
        || is_slice_panic
        || (is_indexing && is_of_slices.iter().any(|part| name.contains(part)))
}

fn follow_uses(trail: &Trail, checks: &FxHashMap<GlobalId, Check>) -> Result<FxHashMap<GlobalId, Uses>> {
    let positions_in = |instruction: &Instruction| -> Vec<GlobalId> {
        let globals = instruction.operands.iter().filter_map(|operand| match operand {
            Operand::Global(id) if checks.contains_key(id) => Some(*id),
            _ => None,
        });
        globals.collect()
    };
    let mut uses = FxHashMap::<GlobalId, Uses>::default();
    for function in definitions(trail.outline()?) {
        let mut users = FxHashMap::<InstId, Vec<GlobalId>>::default();
        for revision in trail.revisions(function)?.iter() {
            let delta = &revision.delta;
            let mut lost: Vec<_> = delta.removed.iter().filter_map(|id| users.remove(id)).flatten().collect();
            if delta.deleted {
                lost.extend(users.drain().flat_map(|(_, positions)| positions));
            }
            for instruction in &delta.instructions {
                let positions = positions_in(instruction);
                lost.extend(users.remove(&instruction.id).into_iter().flatten());
                users.extend((!positions.is_empty()).then_some((instruction.id, positions)));
            }
            lost.retain(|position| !users.values().any(|positions| positions.contains(position)));
            for position in lost {
                let removal = &mut uses.entry(position).or_default().removal;
                *removal = (*removal).max(Some((!delta.deleted, revision.step)));
            }
        }
        for (user, positions) in users {
            positions.into_iter().for_each(|position| uses.entry(position).or_default().left.push((function, user)));
        }
    }
    Ok(uses)
}

/// The innermost loop that holds the check's branch. The panic itself is in no loop, as it never returns.
fn guarded_loop(body: &Body, tables: &Tables, user: InstId, position: GlobalId) -> Option<LoopId> {
    let instruction = body.instruction(user)?;
    let mut blocks: Vec<BlockId> = vec![body.block_of(user)?];
    let mut is_at_branch = false;
    if tables.opcode(instruction) == Opcode::Phi {
        let (values, incoming) = instruction.operands.split_at(instruction.operands.len() / 2);
        let ways = values.iter().zip(incoming).filter_map(|way| match way {
            (&Operand::Global(id), &Operand::Block(block)) if id == position => Some(block),
            _ => None,
        });
        (blocks, is_at_branch) = (ways.collect(), true);
    }
    for _ in 0..LONGEST_DETOUR {
        if let Some(around) = blocks.iter().find_map(|&block| body.loops_around(block).next()) {
            return Some(around.id);
        }
        blocks.retain(|&block| !is_at_branch || body.block(block).is_some_and(|block| block.successors.len() == 1));
        let leading = body.blocks.iter().filter(|block| block.successors.iter().any(|next| blocks.contains(next)));
        (blocks, is_at_branch) = (leading.map(|block| block.id).collect(), true);
    }
    None
}

fn definitions(outline: &Outline) -> impl Iterator<Item = GlobalId> {
    (0..)
        .map(GlobalId)
        .zip(&outline.globals)
        .filter(|(_, entry)| entry.kind == GlobalKind::Definition)
        .map(|(id, _)| id)
}
