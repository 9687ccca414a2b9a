//! Scalar evolution on demand: the probe's query pass, run on a step's IR.

use std::collections::{HashMap, HashSet};

use api::whatif::{BlockScalars, Independence, Scalar, Scalars, ScalarsQuery, TakenScalar};
use engine::{Control, Engine, Toolchain};
use ir::{Type, TypeKind};
use model::{GlobalId, StepId};
use serde::Deserialize;
use trail::Trail;

use crate::{Error, Result, toolchain_of};

/// What `probe/scalars/Query.cpp` prints for each block.
#[derive(Deserialize)]
struct BlockAnswer {
    instructions: Vec<InstructionAnswer>,
    takes: Vec<TakenAnswer>,
}

#[derive(Deserialize)]
struct InstructionAnswer {
    counter: bool,
    expression: Option<String>,
    on_exit: Option<String>,
}

#[derive(Deserialize)]
struct TakenAnswer {
    /// The instruction's place in the whole function.
    place: usize,
    recomputable: bool,
    feeds_access: bool,
}

pub fn scalars(engine: &Engine, trail: &Trail, query: ScalarsQuery, control: &Control) -> Result<Scalars> {
    let toolchain = toolchain_of(engine, trail.run(), "scalar evolution is computed on request and")?;
    let at = |step| blocks_at(engine, &toolchain, trail, query.function, step, control);
    let mut blocks = at(query.step)?;
    if let Some(base) = query.base {
        mark_changes(&mut blocks, &at(base)?);
    }
    Ok(Scalars { blocks })
}

fn blocks_at(
    engine: &Engine,
    toolchain: &Toolchain,
    trail: &Trail,
    function: GlobalId,
    step: StepId,
    control: &Control,
) -> Result<Vec<BlockScalars>> {
    trail.check_step(step)?;
    let Some(place) = trail.module_at(step)?.definitions().position(|id| id == function) else { return Ok(Vec::new()) };
    let arguments = [format!("-passes=passtrail-scalars<{place}>"), "-disable-output".to_owned()];
    let output = engine.opt(toolchain, arguments, trail.module_text(step)?.as_bytes(), control)?;
    let answers = serde_json::from_slice(&output.stdout).ok();
    let blocks = answers.map(|answers: Vec<_>| identify(trail, function, step, &answers)).transpose()?;
    blocks.flatten().ok_or_else(|| Error::Refused("LLVM read this step's IR differently from the trace".to_owned()))
}

/// Gives LLVM's answers the trace's ids. `None` if they do not fit the function.
fn identify(
    trail: &Trail,
    function: GlobalId,
    step: StepId,
    answers: &[BlockAnswer],
) -> Result<Option<Vec<BlockScalars>>> {
    let (printer, state) = (trail.printer(step)?, trail.global_at(function, step)?);
    let lengths = state.blocks.iter().map(|block| block.instructions.len());
    if !lengths.eq(answers.iter().map(|answer| answer.instructions.len())) {
        return Ok(None);
    }
    let names = printer.names(&state);
    let block_name = |id| names.block(id).unwrap_or_default().to_owned();
    let by_place: Vec<_> = state.instructions_in_order().zip(answers.iter().flat_map(|of| &of.instructions)).collect();
    let scalar = |instruction, answer: &InstructionAnswer| Scalar {
        text: printer.operation_text(&names, instruction),
        instruction: instruction.id,
        name: names.instruction(instruction.id).unwrap_or_default().to_owned(),
        expression: answer.expression.clone(),
        on_exit: answer.on_exit.clone(),
        counter: answer.counter,
    };
    let taken = |answer: &TakenAnswer| {
        let &(instruction, evolution) = by_place.get(answer.place)?;
        let from = state.block_of(instruction.id)?;
        Some(TakenScalar {
            scalar: scalar(instruction, evolution),
            from,
            from_name: block_name(from),
            recomputable: answer.recomputable,
            feeds_access: answer.feeds_access,
            is_new: false,
        })
    };
    let blocks = state.blocks.iter().zip(answers).map(|(block, answer)| {
        let takes: Vec<_> = answer.takes.iter().map(taken).collect::<Option<_>>()?;
        let values = state.instructions_of(block).zip(&answer.instructions).filter(|(instruction, _)| {
            printer.tables.shape(instruction.shape).is_some_and(|shape| has_evolution(shape.result_type))
        });
        Some(BlockScalars {
            block: block.id,
            name: block_name(block.id),
            independence: independence(&takes),
            independence_before: None,
            values: values.map(|(instruction, answer)| scalar(instruction, answer)).collect(),
            takes,
        })
    });
    Ok(blocks.collect())
}

/// Only integers and pointers have one.
fn has_evolution(result: Type) -> bool {
    matches!(result.kind, TypeKind::Integer | TypeKind::Pointer)
}

fn independence(takes: &[TakenScalar]) -> Independence {
    match takes {
        [] => Independence::Independent,
        _ if takes.iter().all(|taken| taken.recomputable) => Independence::Recomputable,
        _ => Independence::Dependent,
    }
}

fn mark_changes(blocks: &mut [BlockScalars], earlier: &[BlockScalars]) {
    let earlier: HashMap<_, _> = earlier.iter().map(|block| (block.block, block)).collect();
    for block in blocks {
        let Some(before) = earlier.get(&block.block) else { continue };
        let taken_before: HashSet<_> = before.takes.iter().map(|taken| taken.scalar.instruction).collect();
        block.independence_before = Some(before.independence);
        for taken in &mut block.takes {
            taken.is_new = !taken_before.contains(&taken.scalar.instruction);
        }
    }
}
