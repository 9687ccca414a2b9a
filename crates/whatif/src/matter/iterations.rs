//! How many iterations of a source loop one iteration of a transformed loop does, by LLVM's own remarks.

use std::sync::LazyLock;

use model::ledger::{Ledger, LoopEvent};
use model::{LoopChange, LoopId, StepId};
use regex::Regex;
use trail::Trail;

use crate::Result;

/// The loop of the input that this one comes from. Two runs of one input give it the same id.
pub fn source_loop(ledger: &Ledger, id: LoopId) -> LoopId {
    ancestry(ledger, id).last().map_or(id, |(root, _)| root)
}

/// `None` if a pass did not say, or the vectors are scalable.
pub fn source_iterations(trail: &Trail, id: LoopId) -> Result<Option<u32>> {
    let (ledger, mut product) = (trail.ledger()?, 1u32);
    for (ancestor, until) in ancestry(ledger, id) {
        let widens = |event: &&LoopEvent| matches!(event.change, LoopChange::VectorBody | LoopChange::Unrolled);
        for event in
            ledger.loop_events.iter().filter(|event| event.subject == ancestor && event.step < until).filter(widens)
        {
            let Some(factor) = factor(trail, event)? else { return Ok(None) };
            product = product.saturating_mul(factor);
        }
    }
    Ok(Some(product))
}

/// The loop and those that it was copied from, each with the step from which its changes no longer pass on.
fn ancestry(ledger: &Ledger, id: LoopId) -> impl Iterator<Item = (LoopId, StepId)> {
    std::iter::successors(Some((id, StepId(u32::MAX))), |&(child, _)| {
        let entry = ledger.loops.get(child.index())?;
        Some((entry.parent.filter(|&parent| parent < child)?, entry.born))
    })
}

fn factor(trail: &Trail, event: &LoopEvent) -> Result<Option<u32>> {
    static FACTORS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:width:|count:|factor of) (\w+)").expect("it is a valid pattern"));
    let before = trail.global_at(event.function, StepId(event.step.0.saturating_sub(1)))?;
    let transformed = if event.change == LoopChange::VectorBody { event.other } else { Some(event.subject) };
    let entry = trail.ledger()?.loops.get(event.subject.index());
    let header = transformed
        .or(entry.and_then(|entry| entry.parent))
        .and_then(|id| before.loop_by_id(id))
        .map(|it| it.facts.header);
    let mut remarks = trail.remarks_at(event.step)?.filter(|remark| remark.block.is_some() && remark.block == header);
    let remark =
        remarks.find(|remark| matches!(remark.name.as_str(), "Vectorized" | "Interleaved" | "PartialUnrolled"));
    let factors = remark.map(|remark| FACTORS.captures_iter(&remark.message).map(|found| found[1].parse::<u32>().ok()));
    Ok(factors.and_then(|mut factors| factors.try_fold(1u32, |product, factor| product.checked_mul(factor?))))
}
