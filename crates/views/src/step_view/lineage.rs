//! Follows the selection to any step: to its descendants if the step is later, and its ancestors if earlier.

use api::place::Selection;
use model::ledger::{Carrier, Ledger, Link, Revision};
use model::{AnnotationId, BlockId, InstId, LoopChange, LoopId, StepId};
use rustc_hash::FxHashSet;
use trail::{MainFile, Result, Trail};

use super::side::DiffSide;

#[derive(Default)]
pub struct Highlight {
    pub annotations: FxHashSet<AnnotationId>,
    pub loops: FxHashSet<LoopId>,
    pub blocks: FxHashSet<BlockId>,
    /// For an annotation, its carriers.
    pub instructions: FxHashSet<InstId>,
}

impl Highlight {
    pub fn new(selection: Selection, side: &DiffSide, revisions: &[Revision], trail: &Trail) -> Result<Self> {
        let ledger = trail.ledger()?;
        Ok(match selection {
            Selection::Annotation(id) => Self::of_annotation(id, side, ledger),
            Selection::Loop(id) => Highlight { loops: loop_relatives(id, side.step, ledger), ..Highlight::default() },
            Selection::Block(id) => Highlight { blocks: block_relatives(id, side, revisions), ..Highlight::default() },
            Selection::Instruction(id) => {
                Highlight { instructions: related([id], side.step, revisions), ..Highlight::default() }
            }
            Selection::Line(line) => Self::of_line(line, side, &MainFile::of(trail)?),
        })
    }

    fn of_line(line: u32, side: &DiffSide, file: &MainFile) -> Self {
        let is_from_it = |it: &&ir::Instruction| file.lines_at(side.printer.tables, it.location).any(|own| own == line);
        let instructions = side.state.instructions_in_order().filter(is_from_it).map(|it| it.id).collect();
        Highlight { instructions, ..Highlight::default() }
    }

    fn of_annotation(id: AnnotationId, side: &DiffSide, ledger: &Ledger) -> Self {
        let became = ledger.events.iter().filter_map(|event| Some((event.step, event.annotation, event.became?)));
        let mut lit = Highlight { annotations: follow([id], side.step, became), ..Highlight::default() };
        for (carrier, placements) in &side.state.placements {
            if let Carrier::Instruction(instruction) = carrier
                && placements.iter().any(|placement| lit.annotations.contains(&placement.annotation))
            {
                lit.instructions.insert(*instruction);
            }
        }
        for state in &side.state.loops {
            if side.state.governing(state).iter().any(|placement| lit.annotations.contains(&placement.annotation)) {
                lit.loops.insert(state.id);
            }
        }
        lit
    }
}

pub fn links(revisions: &[Revision]) -> impl DoubleEndedIterator<Item = (StepId, &Link)> + Clone {
    revisions.iter().flat_map(|revision| revision.links.iter().map(|link| (revision.step, link)))
}

/// The instructions themselves, and what stands for them at `step`.
pub fn related(seeds: impl IntoIterator<Item = InstId>, step: StepId, revisions: &[Revision]) -> FxHashSet<InstId> {
    follow(seeds, step, links(revisions).map(|(step, link)| (step, link.from, link.to)))
}

/// Follows (step, from, to) forwards up to `step`, and backwards down to it. The two walks stay apart, so
/// that a copy does not light its siblings.
fn follow<T: Copy + Eq + std::hash::Hash>(
    seeds: impl IntoIterator<Item = T>,
    step: StepId,
    links: impl DoubleEndedIterator<Item = (StepId, T, T)> + Clone,
) -> FxHashSet<T> {
    let mut descendants: FxHashSet<T> = seeds.into_iter().collect();
    let mut ancestors = descendants.clone();
    for (_, from, to) in links.clone().take_while(|link| link.0 <= step) {
        if descendants.contains(&from) {
            descendants.insert(to);
        }
    }
    for (_, from, to) in links.rev().take_while(|link| link.0 > step) {
        if ancestors.contains(&to) {
            ancestors.insert(from);
        }
    }
    descendants.extend(ancestors);
    descendants
}

fn loop_relatives(id: LoopId, step: StepId, ledger: &Ledger) -> FxHashSet<LoopId> {
    let births = (0..).zip(&ledger.loops).filter_map(|(id, entry)| Some((entry.born, entry.parent?, LoopId(id))));
    let fusions = ledger.loop_events.iter().filter(|event| event.change == LoopChange::Fused);
    let mut links: Vec<_> =
        births.chain(fusions.filter_map(|event| Some((event.step, event.subject, event.other?)))).collect();
    links.sort_by_key(|link| link.0);
    follow([id], step, links.iter().copied())
}

/// Blocks have no links of their own. One is followed by the copies of its terminators, and while it does
/// not exist, by the instructions that it held last or will hold first.
fn block_relatives(id: BlockId, side: &DiffSide, revisions: &[Revision]) -> FxHashSet<BlockId> {
    let versions: Vec<_> = (revisions.iter())
        .filter_map(|revision| Some((revision.step, revision.delta.blocks.iter().find(|block| block.id == id)?)))
        .collect();
    let homes = |instructions: FxHashSet<InstId>| instructions.into_iter().filter_map(|id| side.state.block_of(id));
    if side.state.block(id).is_some() {
        let terminators: FxHashSet<InstId> =
            versions.iter().filter_map(|(_, block)| block.instructions.last().copied()).collect();
        let copies = links(revisions).filter(|(step, link)| link.copy && *step <= side.step);
        let copies = follow(terminators.clone(), side.step, copies.map(|(step, link)| (step, link.from, link.to)));
        return homes(&copies - &terminators).chain([id]).collect();
    }
    let nearest = versions.iter().rfind(|(step, _)| *step <= side.step).or(versions.first());
    homes(related(nearest.into_iter().flat_map(|(_, block)| block.instructions.clone()), side.step, revisions))
        .collect()
}
