//! How many copies of each annotation one function holds, step by step.
//!
//! A loop property counts once for each loop that it governs, however many branches carry it. Any other annotation
//! counts once for each placement.

use std::sync::Arc;

use ir::Loop;
use model::ledger::{Carrier, Content, Placement, Revision};
use model::{AnnotationId, BlockId, GlobalId, InstId, StepId};
use rustc_hash::FxHashMap;

use super::View;
use trail::Result;

/// For each annotation, the steps at which its count changed, with the new count.
#[derive(Default)]
pub struct CopyCounts(FxHashMap<AnnotationId, Vec<(StepId, u32)>>);

#[derive(Default)]
struct Replay<'a> {
    loops: &'a [Arc<Loop>],
    terminators: FxHashMap<BlockId, InstId>,
    placements: FxHashMap<Carrier, &'a [Placement]>,
    counts: FxHashMap<AnnotationId, u32>,
    /// The loop properties that are placed, and whatever the latest revision touched.
    unsettled: FxHashMap<AnnotationId, bool>,
}

impl CopyCounts {
    pub fn of(view: &View, function: GlobalId) -> Result<Arc<Self>> {
        view.cache.copy_counts.get_or_make(function, || {
            let revisions = view.trail.revisions(function)?;
            let (mut copies, mut replay) = (CopyCounts::default(), Replay::default());
            for revision in revisions.iter() {
                replay.apply(revision);
                replay.record(revision.step, &mut copies);
            }
            let weight = copies.0.values().map(Vec::len).sum::<usize>() + 10;
            Ok((Arc::new(copies), weight))
        })
    }

    pub fn changes(&self, annotation: AnnotationId) -> &[(StepId, u32)] {
        self.0.get(&annotation).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Replay<'a> {
    fn apply(&mut self, revision: &'a Revision) {
        let delta = &revision.delta;
        let gone: Vec<_> = match delta.deleted {
            true => self.placements.keys().copied().collect(),
            false => delta.removed.iter().copied().map(Carrier::Instruction).collect(),
        };
        gone.into_iter().for_each(|carrier| self.place(carrier, &[]));
        revision.placements.iter().for_each(|(carrier, list)| self.place(*carrier, list));
        self.loops = delta.loops.as_deref().unwrap_or(self.loops);
        self.terminators.extend(delta.blocks.iter().filter_map(|block| Some((block.id, *block.instructions.last()?))));
    }

    fn place(&mut self, carrier: Carrier, list: &'a [Placement]) {
        let before = self.placements.insert(carrier, list).unwrap_or_default();
        for (placements, change) in [(before, -1), (list, 1)] {
            for placement in placements {
                let count = self.counts.entry(placement.annotation).or_default();
                *count = count.saturating_add_signed(change);
                self.unsettled.insert(placement.annotation, matches!(placement.content, Content::Property { .. }));
            }
        }
    }

    fn record(&mut self, step: StepId, copies: &mut CopyCounts) {
        let mut governed = FxHashMap::<AnnotationId, u32>::default();
        let on_latch = |latch| self.placements.get(&Carrier::Instruction(*self.terminators.get(&latch)?)).copied();
        for placement in self.loops.iter().flat_map(|facts| model::governing(facts, on_latch)) {
            *governed.entry(placement.annotation).or_default() += 1;
        }
        self.unsettled.retain(|annotation, &mut is_property| {
            let placed = self.counts.get(annotation).copied().unwrap_or(0);
            let count = if is_property { governed.get(annotation).copied().unwrap_or(0) } else { placed };
            let changes = copies.0.entry(*annotation).or_default();
            if changes.last().map_or(0, |(_, before)| *before) != count {
                changes.push((step, count));
            }
            is_property && placed > 0
        });
    }
}
