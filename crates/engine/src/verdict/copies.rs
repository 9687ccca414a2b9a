//! The copies of a source loop. Inlining and unswitching make copies that each speak for it. The loops that take the
//! trips left over by a vector loop or an unrolled one do not: they are short, and LLVM treats them differently.

use std::collections::HashMap;

use ir::Remark;
use model::ledger::{Ledger, LoopEntry};
use model::{LoopChange, LoopId, StepId};

use super::observer::Observer;
use super::remarks::Deed;

pub(super) struct Families<'a> {
    ledger: &'a Ledger,
    observer: &'a Observer,
    children: HashMap<LoopId, Vec<LoopId>>,
    changes: HashMap<LoopId, Vec<(StepId, LoopChange)>>,
}

/// One loop, with all that happened to it and to the loops that it was copied from.
#[derive(Clone)]
pub(super) struct LoopCopy<'a> {
    pub id: LoopId,
    pub entry: &'a LoopEntry,
    /// The source loop first, and itself last.
    pub lineage: Vec<LoopId>,
    /// In order. They stop where it became a remainder.
    pub remarks: Vec<(StepId, &'a Remark)>,
    pub changes: Vec<(StepId, LoopChange)>,
    /// The step after which it ran only the trips left over.
    pub remainder_since: Option<StepId>,
}

/// Each copy holds its ancestors' history, so a hostile nest must not have them all.
const MOST_COPIES: usize = 500;

impl<'a> Families<'a> {
    pub fn new(ledger: &'a Ledger, observer: &'a Observer) -> Self {
        let mut families = Families { ledger, observer, children: HashMap::new(), changes: HashMap::new() };
        for (index, entry) in ledger.loops.iter().enumerate() {
            if let Some(parent) = entry.parent {
                families.children.entry(parent).or_default().push(LoopId::after(index));
            }
        }
        for event in &ledger.loop_events {
            families.changes.entry(event.subject).or_default().push((event.step, event.change));
        }
        families
    }

    /// The loop and its descendants, but for those that were remainders from the start.
    pub fn copies(&self, root: LoopId) -> Vec<LoopCopy<'a>> {
        let mut copies = Vec::from_iter(self.copy(root, None));
        let mut next = 0;
        while next < copies.len() && copies.len() < MOST_COPIES {
            let parent = &copies[next];
            let children = self.children.get(&parent.id).into_iter().flatten();
            let children: Vec<_> = children.filter_map(|&child| self.copy(child, Some(parent))).collect();
            copies.extend(children);
            next += 1;
        }
        copies
    }

    fn copy(&self, id: LoopId, parent: Option<&LoopCopy<'a>>) -> Option<LoopCopy<'a>> {
        let entry = self.ledger.loops.get(id.index())?;
        let own_changes = self.changes.get(&id).map_or(&[][..], Vec::as_slice);
        let remainder_since =
            own_changes.iter().find(|(_, change)| *change == LoopChange::Remainder).map(|&(step, _)| step);
        let mut copy =
            LoopCopy { id, entry, lineage: Vec::new(), remarks: Vec::new(), changes: Vec::new(), remainder_since };
        if let Some(parent) = parent {
            let is_epilogue =
                self.observer.vectorizations.get(&parent.id).is_some_and(|made| made.epilogue == Some(id));
            if is_epilogue
                || remainder_since == Some(entry.born)
                || parent.remainder_since.is_some_and(|step| step < entry.born)
            {
                return None;
            }
            copy.lineage.clone_from(&parent.lineage);
            copy.remarks.extend(parent.remarks.iter().filter(|(step, _)| *step <= entry.born));
            copy.changes.extend(parent.changes.iter().filter(|(step, _)| *step <= entry.born));
        }
        let counts = |step: StepId| remainder_since.is_none_or(|last| step <= last);
        let own_remarks = self.observer.remarks.get(&id).into_iter().flatten();
        copy.lineage.push(id);
        copy.remarks.extend(own_remarks.filter(|(step, _)| counts(*step)).map(|(step, remark)| (*step, remark)));
        copy.changes.extend(own_changes.iter().filter(|(step, _)| counts(*step)));
        Some(copy)
    }
}

impl LoopCopy<'_> {
    pub fn deeds(&self) -> impl Iterator<Item = (StepId, Deed)> {
        self.remarks.iter().filter_map(|&(step, remark)| Some((step, Deed::of(remark)?)))
    }

    pub fn underwent(&self, wanted: LoopChange) -> bool {
        self.changes.iter().any(|&(_, change)| change == wanted)
    }

    /// Whether it was the vectorizer's loop by this step, so that its trips are not the source's.
    pub fn is_vector_loop_at(&self, step: StepId) -> bool {
        self.changes.iter().any(|&(since, change)| change == LoopChange::VectorBody && since < step)
    }

    /// What was done, as a sentence without its full stop.
    pub fn tell(&self, step: StepId, deed: Deed) -> String {
        if !self.is_vector_loop_at(step) {
            return deed.to_string();
        }
        format!("The loop that the vectorizer made was {}", deed.to_string().to_lowercase())
    }
}
