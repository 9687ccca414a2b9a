//! Finds the first change that two runs do not share.
//!
//! Each function goes through a series of states. The two series of all functions are walked
//! together, earliest step first, until a pair of states differs. A function that differs from the
//! start has no states in common, so its changes are compared by pass and by what they did to
//! annotations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use api::whatif::{Parting, Sides, StepRef};
use ir::GlobalKind;
use model::ledger::Pass;
use model::{Fate, GlobalId, StepId};
use trail::Trail;

use super::Pair;
use super::listing::Listing;
use crate::Result;

/// The search stops after reading this many instructions, which takes some seconds.
const MOST_WORK: usize = 8_000_000;

pub(super) enum Search {
    Found(Parting),
    Never,
    /// The runs agree up to here.
    GaveUp(StepId),
}

/// One function's way through one run.
struct States<'a> {
    trail: &'a Trail,
    function: GlobalId,
    /// The steps that may still change it, last first.
    ahead: Vec<StepId>,
    /// Its code and metadata. Attributes are left out: LLVM versions spell the same ones differently.
    state: (u64, u64),
}

struct FunctionPair<'a> {
    name: &'a str,
    states: Sides<States<'a>>,
    started_equal: bool,
}

pub(super) fn find(trails: &Sides<&Trail>, pairs: &[Pair], labels: Sides<&str>) -> Result<Search> {
    if trails.left.bytes() == trails.right.bytes() {
        return Ok(Search::Never);
    }
    let mut work = 0;
    let mut functions = start(trails, pairs, &mut work)?;
    let mut queue: BinaryHeap<_> =
        functions.iter().zip(0..).filter_map(|(pair, at)| Some(Reverse((pair.next()?, at)))).collect();
    // A pair is first queued by its next revision, which may change nothing that counts. A mismatch
    // waits here until no pair could still bring an earlier one.
    let mut first: Option<(StepId, Parting)> = None;
    while let Some(Reverse((step, at))) = queue.pop() {
        if first.as_ref().is_some_and(|(parted, _)| *parted <= step) {
            break;
        }
        if work > MOST_WORK {
            return Ok(first.map_or(Search::GaveUp(step), |(_, parting)| Search::Found(parting)));
        }
        let pair: &mut FunctionPair = &mut functions[at];
        let steps = Sides { left: pair.states.left.advance(&mut work)?, right: pair.states.right.advance(&mut work)? };
        let Some(earliest) = steps.left.into_iter().chain(steps.right).min() else { continue };
        if pair.agrees(&steps)? {
            queue.extend(pair.next().map(|step| Reverse((step, at))));
        } else if first.as_ref().is_none_or(|(parted, _)| earliest < *parted) {
            first = Some((earliest, pair.parting(steps, &labels)?));
        }
    }
    Ok(first.map_or(Search::Never, |(_, parting)| Search::Found(parting)))
}

fn start<'a>(trails: &Sides<&'a Trail>, pairs: &'a [Pair], work: &mut usize) -> Result<Vec<FunctionPair<'a>>> {
    let outlines = trails.try_map(Trail::outline)?;
    let mut changes = outlines.map(|outline| {
        let mut changes = vec![Vec::new(); outline.globals.len()];
        for (index, step) in outline.steps.iter().enumerate().skip(1).rev() {
            for id in &step.changed {
                if let Some(steps) = changes.get_mut(id.index()) {
                    steps.push(StepId::after(index));
                }
            }
        }
        changes
    });
    let mut functions = Vec::new();
    for pair in pairs {
        let Sides { left: Some(left), right: Some(right) } = pair.ids else { continue };
        if outlines.left.globals[left.index()].kind != GlobalKind::Definition {
            continue;
        }
        let ahead = Sides { left: &mut changes.left[left.index()], right: &mut changes.right[right.index()] };
        let states = trails.zip(Sides { left, right }).zip(ahead).try_map(|((trail, function), ahead)| {
            let state = state_at(trail, function, StepId(0), work)?;
            Ok::<_, crate::Error>(States { trail, function, ahead: std::mem::take(ahead), state })
        })?;
        functions.push(FunctionPair {
            name: &pair.name,
            started_equal: states.left.state == states.right.state,
            states,
        });
    }
    Ok(functions)
}

fn state_at(trail: &Trail, function: GlobalId, step: StepId, work: &mut usize) -> Result<(u64, u64)> {
    let (printer, state) = (trail.printer(step)?, trail.global_at(function, step)?);
    *work += state.instructions.len() + 50;
    let digests = Listing::new(&printer, &state).digests();
    Ok((digests.code, digests.metadata))
}

impl<'a> States<'a> {
    /// Goes on to the next step that changes the state.
    fn advance(&mut self, work: &mut usize) -> Result<Option<StepId>> {
        while let Some(step) = self.ahead.pop() {
            let state = state_at(self.trail, self.function, step, work)?;
            if std::mem::replace(&mut self.state, state) != state {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    fn fates_at(&self, step: StepId) -> Result<(&'a str, Vec<(&'a str, Fate)>)> {
        let ledger = self.trail.ledger()?;
        let events = &ledger.events[ledger.events.partition_point(|event| event.step < step)..];
        let here = events.iter().take_while(|event| event.step == step).filter(|event| event.function == self.function);
        let mut fates: Vec<_> = here
            .filter_map(|event| Some((ledger.annotations.get(event.annotation.index())?.key.as_str(), event.fate)))
            .collect();
        fates.sort_unstable();
        fates.dedup();
        Ok((self.trail.outline()?.pass_name(step), fates))
    }
}

impl FunctionPair<'_> {
    fn next(&self) -> Option<StepId> {
        self.states.left.ahead.last().into_iter().chain(self.states.right.ahead.last()).min().copied()
    }

    fn agrees(&self, steps: &Sides<Option<StepId>>) -> Result<bool> {
        let Sides { left: Some(left), right: Some(right) } = *steps else { return Ok(false) };
        if self.started_equal {
            return Ok(self.states.left.state == self.states.right.state);
        }
        Ok(self.states.left.fates_at(left)? == self.states.right.fates_at(right)?)
    }

    fn parting(&self, steps: Sides<Option<StepId>>, labels: &Sides<&str>) -> Result<Parting> {
        let steps = self.states.as_ref().zip(steps).try_map(|(walk, step)| {
            let outline = walk.trail.outline()?;
            let at = |step| StepRef { step, pass: outline.pass_name(step).to_owned(), function: walk.function };
            Ok::<_, trail::Error>(step.map(at))
        })?;
        let function = trail::demangle(self.name);
        let change = match (&steps.left, &steps.right) {
            (Some(left), Some(right)) if left.pass == right.pass => {
                let result = if self.started_equal { "gives different IR" } else { "gives different fates" };
                if left.pass == Pass::RULE {
                    ": their rules make different edits.".to_owned()
                } else {
                    format!(": `{}` {result}.", left.pass)
                }
            }
            _ => {
                let next = steps.as_ref().zip(*labels).map(|(step, label)| match step {
                    Some(step) if step.pass == Pass::RULE => format!("With {label}, the next change is a rule's edit."),
                    Some(step) => format!("With {label}, `{}` changes it next.", step.pass),
                    None => format!("With {label}, nothing changes it any more."),
                });
                format!(". {} {}", next.left, next.right)
            }
        };
        let start = if self.started_equal { "" } else { " The function differs from the start." };
        Ok(Parting { message: format!("The runs part in `{function}`{change}{start}"), steps, function })
    }
}
