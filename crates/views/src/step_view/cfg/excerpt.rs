//! Chooses the part of a function to show: one change, and the blocks next to it.
//!
//! A change is a few changed blocks that lie together, as many as can be read on one screen. Blocks are chosen by
//! their ids, over both sides at once, so that the two panes show the same place.

use std::collections::{BTreeMap, BTreeSet};

use api::step_view::{CfgOptions, Mark};
use model::ledger::Carrier;
use model::{BlockId, LoopId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks;
use crate::layout::{Aligned, align};
use crate::rank::{Interest, event_rank};
use crate::step_view::change::Change;
use crate::step_view::loops;
use crate::step_view::side::DiffSide;

/// A function with no more blocks than this is never folded.
const MAX_UNFOLDED: usize = 12;
/// The height that a change may have on either side if its blocks stand in one column, in pixels at full size.
const MAX_CHANGE_HEIGHT: usize = 460;
/// Of a block with one line under its name and the gap below it, and of each further row.
const BLOCK_HEIGHT: usize = 70;
const ROW_HEIGHT: usize = 18;
const MAX_ROWS: usize = 5;
/// A change does not grow to more successors or predecessors of one block than this, since they stand in one row.
const MAX_ABREAST: usize = 2;
/// A block with more predecessors or successors than this, such as a switch, brings none of them along.
const MAX_FAN: usize = 3;
const MAX_NEIGHBOURS: usize = 6;
/// How many blocks are shown around the selection where nothing changed, and how many a box gives up when opened.
const MAX_NEARBY: usize = 8;

pub struct Excerpt {
    pub changes: Vec<Vec<BlockId>>,
    pub visited: Option<usize>,
    pub around: Option<BlockId>,
    /// The visited change, or else the block in the middle of what is shown.
    pub centre: FxHashSet<BlockId>,
    /// That with its neighbours.
    pub neighbourhood: FxHashSet<BlockId>,
    /// `None` if all are.
    pub shown: Option<FxHashSet<BlockId>>,
    pub is_large: bool,
    /// For each side, the earlier first, the blocks that differ from the other side.
    pub marks: [FxHashMap<BlockId, Mark>; 2],
    graph: BothSides,
}

/// The blocks and edges that either side has.
struct BothSides {
    order: Vec<BlockId>,
    position: FxHashMap<BlockId, usize>,
    successors: FxHashMap<BlockId, Vec<BlockId>>,
    predecessors: FxHashMap<BlockId, Vec<BlockId>>,
}

impl Excerpt {
    pub fn new(change: &Change, options: &CfgOptions) -> Self {
        let graph = BothSides::new(change);
        let marks = [&change.before, &change.after].map(|side| {
            let marks = side.state.blocks.iter().map(|block| (block.id, blocks::mark(change, side, block).0));
            marks.filter(|(_, mark)| *mark != Mark::Same).collect::<FxHashMap<_, _>>()
        });
        let changes = group_changes(change, &graph, marks.iter().flat_map(|marks| marks.keys().copied()).collect());
        let selected: FxHashSet<BlockId> = change.sides().into_iter().flat_map(selected_blocks).collect();
        let first_selected = graph.order.iter().copied().find(|block| selected.contains(block));

        let asked = options.around.filter(|block| graph.position.contains_key(block));
        let visited = match asked {
            Some(block) => changes.iter().position(|blocks| blocks.contains(&block)),
            None => most_telling(change, &changes, &selected),
        };
        let around =
            visited.map(|index| changes[index][0]).or(asked).or(first_selected).or(graph.order.first().copied());
        let (centre, neighbourhood): (FxHashSet<_>, FxHashSet<_>) = match visited {
            Some(index) => {
                let blocks = &changes[index];
                (blocks.iter().copied().collect(), with_neighbours(change, &graph, blocks))
            }
            None => (around.into_iter().collect(), graph.nearby(around, |_| true).into_iter().collect()),
        };

        let is_large = change.sides().iter().any(|side| side.state.blocks.len() > MAX_UNFOLDED);
        let shown = (is_large && !options.whole).then(|| {
            let mut shown = neighbourhood.clone();
            // Where the selection went at this step belongs to the change, if it lies right beside it.
            let is_changed = |block: &&BlockId| marks.iter().any(|marks| marks.contains_key(block));
            let is_beside = |block: &&BlockId| graph.neighbours(**block).any(|next| neighbourhood.contains(&next));
            let reached = graph.order.iter().filter(|block| selected.contains(block) && !neighbourhood.contains(block));
            shown.extend(reached.filter(is_changed).filter(is_beside).take(MAX_FAN));
            shown.extend(&options.unfolded);
            shown
        });
        Excerpt { changes, visited, around, centre, neighbourhood, shown, is_large, marks, graph }
    }

    pub fn shows(&self, block: BlockId) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown.contains(&block))
    }

    pub fn is_changed(&self, block: BlockId) -> bool {
        self.marks.iter().any(|marks| marks.contains_key(&block))
    }

    /// Of the blocks in a box, those that are nearest to the selection if it is there, or else to what is shown.
    pub fn to_unfold(&self, folded: &[BlockId], selected: Option<BlockId>) -> Vec<BlockId> {
        let members: FxHashSet<_> = folded.iter().collect();
        let is_next_to_shown = |block: &BlockId| self.graph.neighbours(*block).any(|other| self.shows(other));
        let mut chosen = Vec::new();
        let next_to_shown = folded.iter().copied().filter(is_next_to_shown);
        for start in selected.into_iter().chain(next_to_shown).chain(folded.iter().copied()) {
            if chosen.len() >= MAX_NEARBY {
                break;
            }
            if !chosen.contains(&start) {
                chosen.extend(
                    self.graph.nearby(Some(start), |block| members.contains(&block) && !chosen.contains(&block)),
                );
            }
        }
        chosen.truncate(MAX_NEARBY);
        chosen
    }
}

/// The blocks that hold the selection. A loop has its header.
pub fn selected_blocks(side: &DiffSide) -> FxHashSet<BlockId> {
    let carriers = side.lit.instructions.iter().filter_map(|&id| side.state.block_of(id));
    let loops = side.lit.loops.iter().filter(|_| side.lit.annotations.is_empty());
    let headers = loops.filter_map(|&id| side.state.loop_by_id(id)).map(|state| state.facts.header);
    side.lit.blocks.iter().copied().chain(carriers).chain(headers).collect()
}

/// Each change grows from one block, along edges, and first within that block's loop.
fn group_changes(change: &Change, graph: &BothSides, mut left: FxHashSet<BlockId>) -> Vec<Vec<BlockId>> {
    let sides = [&change.after, &change.before];
    let loop_of = |block| sides.iter().find_map(|side| side.state.loops_around(block).next()).map(|state| state.id);
    // A loop that was transformed and lives on is what the step is about, so it is not to be cut by its surroundings.
    let transformed: FxHashSet<LoopId> = (change.after.state.loops.iter())
        .filter(|state| loops::mark(change, &change.after, state) == Mark::Changed)
        .map(|state| state.id)
        .collect();
    let changed = graph.order.iter().copied().filter(|block| left.contains(block));
    let (first, rest): (Vec<_>, Vec<_>) =
        changed.partition(|&block| loop_of(block).is_some_and(|id| transformed.contains(&id)));

    let mut changes = BTreeMap::new();
    for seed in first.into_iter().chain(rest) {
        let (mut blocks, mut sizes, home) = (Vec::new(), [0; 2], loop_of(seed));
        let mut waiting = BTreeSet::from([(false, 0, graph.position[&seed])]);
        while let Some((_, distance, position)) = waiting.pop_first() {
            let block = graph.order[position];
            let grown = [0, 1].map(|side| sizes[side] + likely_height(sides[side], block));
            if grown.iter().any(|&size| size > MAX_CHANGE_HEIGHT) || !left.remove(&block) {
                continue;
            }
            sizes = grown;
            blocks.push(block);
            for edges in [&graph.predecessors, &graph.successors] {
                let changed: Vec<_> =
                    edges.get(&block).into_iter().flatten().filter(|next| left.contains(next)).collect();
                if changed.len() <= MAX_ABREAST {
                    waiting.extend(
                        changed.into_iter().map(|next| (loop_of(*next) != home, distance + 1, graph.position[next])),
                    );
                }
            }
        }
        if !blocks.is_empty() {
            changes.insert(graph.position[&seed], blocks);
        }
    }
    changes.into_values().collect()
}

/// A guess that does not depend on the selection, so that a step always has the same changes.
fn likely_height(side: &DiffSide, id: BlockId) -> usize {
    let Some(block) = side.state.block(id) else { return 0 };
    let annotated = block.instructions.iter().filter(|&&id| !side.placements(id).is_empty()).take(MAX_ROWS);
    BLOCK_HEIGHT + ROW_HEIGHT * annotated.count()
}

/// The change that has the selection, or else the worst news, or else the first that gave the graph another shape.
fn most_telling(change: &Change, changes: &[Vec<BlockId>], selected: &FxHashSet<BlockId>) -> Option<usize> {
    let mut news: FxHashMap<BlockId, (bool, (bool, Interest, usize))> = FxHashMap::default();
    for event in &change.events {
        let is_selected = change.sides().iter().any(|side| side.lit.annotations.contains(&event.annotation));
        let rank = (!is_selected, event_rank(event, change.interest(event.annotation)));
        for (side, carriers) in [(&change.before, &event.from), (&change.after, &event.to)] {
            for carrier in carriers {
                if let Carrier::Instruction(id) = carrier
                    && let Some(block) = side.state.block_of(*id)
                {
                    news.entry(block).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
                }
            }
        }
    }
    let is_on = |side: &DiffSide, block: &BlockId| side.state.block(*block).is_some();
    (0..changes.len()).min_by_key(|&index| {
        let blocks = &changes[index];
        let best = blocks.iter().filter_map(|block| news.get(block)).min();
        let has_selections_event = best.is_some_and(|(is_other, _)| !is_other);
        let has_selection = blocks.iter().any(|block| selected.contains(block));
        // Of a loop and its new copies, only the loop itself can be seen on both sides.
        let is_only_new = !blocks.iter().any(|block| is_on(&change.before, block) && news.contains_key(block));
        let is_reshaped = blocks.iter().any(|block| is_on(&change.before, block) != is_on(&change.after, block));
        (!has_selections_event, !has_selection, best.is_none(), best.map(|(_, rank)| *rank), is_only_new, !is_reshaped)
    })
}

/// A change, the blocks next to it, and those that its code came from or went to.
fn with_neighbours(change: &Change, graph: &BothSides, blocks: &[BlockId]) -> FxHashSet<BlockId> {
    let mut chosen: FxHashSet<BlockId> = blocks.iter().copied().collect();
    let counterparts = blocks.iter().filter_map(|&block| blocks::counterpart(change, block));
    chosen.extend(counterparts);
    let mut room = MAX_NEIGHBOURS;
    for &block in blocks {
        for edges in [&graph.predecessors, &graph.successors] {
            let new: Vec<_> = edges.get(&block).into_iter().flatten().filter(|next| !chosen.contains(next)).collect();
            if new.len() <= MAX_FAN.min(room) {
                room -= new.len();
                chosen.extend(new);
            }
        }
    }
    chosen
}

impl BothSides {
    fn new(change: &Change) -> Self {
        let [old, new] = [&change.before, &change.after]
            .map(|side| side.state.blocks.iter().map(|block| block.id).collect::<Vec<_>>());
        let merged = align(&old, &new).into_iter().filter_map(|aligned| match aligned {
            Aligned::Before(index) => change.after.state.block(old[index]).is_none().then_some(old[index]),
            Aligned::After(index) | Aligned::Both(_, index) => Some(new[index]),
        });
        let order: Vec<BlockId> = merged.collect();
        let position: FxHashMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
        let (mut successors, mut predecessors) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        let mut seen = FxHashSet::default();
        for block in change.sides().into_iter().flat_map(|side| &side.state.blocks) {
            for &target in &block.successors {
                if position.contains_key(&block.id) && position.contains_key(&target) && seen.insert((block.id, target))
                {
                    successors.entry(block.id).or_default().push(target);
                    predecessors.entry(target).or_default().push(block.id);
                }
            }
        }
        BothSides { order, position, successors, predecessors }
    }

    fn neighbours(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        [&self.predecessors, &self.successors].into_iter().filter_map(move |edges| edges.get(&block)).flatten().copied()
    }

    /// A block and the few that are nearest to it, without fanning out from a switch or its like.
    fn nearby(&self, start: Option<BlockId>, is_allowed: impl Fn(BlockId) -> bool) -> Vec<BlockId> {
        let mut found: Vec<BlockId> = start.into_iter().collect();
        let mut next = 0;
        while let Some(&block) = found.get(next).filter(|_| found.len() < MAX_NEARBY) {
            next += 1;
            let edges = [&self.predecessors, &self.successors].into_iter().filter_map(|edges| edges.get(&block));
            for &other in edges.filter(|others| others.len() <= MAX_FAN).flatten() {
                if is_allowed(other) && !found.contains(&other) {
                    found.push(other);
                }
            }
        }
        found.truncate(MAX_NEARBY);
        found
    }
}
