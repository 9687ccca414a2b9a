//! One global at one step: its IR, and the annotations that are placed in it.

use std::collections::BTreeMap;

use ir::{Body, LoopState, Replay};
use model::GlobalId;
use model::ledger::{Carrier, Placement, Revision};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct GlobalState {
    body: Body,
    pub placements: BTreeMap<Carrier, Vec<Placement>>,
}

impl std::ops::Deref for GlobalState {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

impl GlobalState {
    pub fn placements_on(&self, carrier: Carrier) -> &[Placement] {
        self.placements.get(&carrier).map_or(&[], Vec::as_slice)
    }

    /// See [`model::governing`].
    pub fn governing(&self, state: &LoopState) -> Vec<Placement> {
        model::governing(&state.facts, |latch| {
            Some(self.placements_on(Carrier::Instruction(self.terminator(latch)?.id)))
        })
    }

    pub(crate) fn replay(id: GlobalId, revisions: &[Revision]) -> Result<Self> {
        let (mut replay, mut placements) = (Replay::default(), FxHashMap::default());
        for Revision { delta, loops, placements: changed, .. } in revisions {
            replay.apply(delta, loops.as_deref());
            if delta.deleted {
                placements.clear();
                continue;
            }
            for id in &delta.removed {
                placements.remove(&Carrier::Instruction(*id));
            }
            placements.extend(changed.iter().map(|(carrier, list)| (*carrier, list)));
        }
        let body = replay.finish(id).map_err(|fault| {
            let step = revisions.last().map(|revision| revision.step).unwrap_or_default();
            Error::damaged(format!("in global {id} at step {step}, {fault}"))
        })?;
        let is_here = |carrier: &Carrier| match carrier {
            Carrier::Instruction(id) => body.instructions.contains_key(id),
            Carrier::Global(_) => true,
        };
        let placed = placements.into_iter().filter(|(carrier, list)| !list.is_empty() && is_here(carrier));
        Ok(GlobalState { placements: placed.map(|(carrier, list)| (carrier, list.clone())).collect(), body })
    }
}
