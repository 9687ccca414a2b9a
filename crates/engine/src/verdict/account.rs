//! An account of every loop of the input, with or without a pragma: what LLVM did to it, and what it would not do.

use std::collections::HashMap;

use model::passes::Transform;
use model::verdict::{LoopAccount, LoopRemark};
use model::{LoopChange, LoopId, StepId};

use super::Evidence;
use super::copies::LoopCopy;
use super::remarks::{Deed, is_about_interleaving, reasons};

/// What became of one copy.
struct Story {
    message: String,
    step: Option<StepId>,
    is_vectorized: bool,
    /// Nothing happened to it but that it went, as a function's own loop does once the function is inlined.
    is_merely_removed: bool,
}

impl Evidence<'_> {
    /// The instances of a template share one.
    pub(super) fn accounts(&self) -> Vec<LoopAccount> {
        let ledger = &self.conclusions.ledger;
        let (mut groups, mut positions) = (Vec::<Vec<LoopId>>::new(), HashMap::new());
        let mut earlier_in_line = HashMap::new();
        for (index, entry) in ledger.loops.iter().enumerate().filter(|(_, entry)| entry.parent.is_none()) {
            let rank =
                earlier_in_line.entry((entry.function, entry.location)).and_modify(|rank| *rank += 1).or_insert(0);
            let place =
                entry.location.filter(|_| self.run.language.is_compiled()).map(|place| (place, *rank)).ok_or(index);
            let position = *positions.entry(place).or_insert(groups.len());
            groups.resize(groups.len().max(position + 1), Vec::new());
            groups[position].push(LoopId::after(index));
        }
        groups.into_iter().filter_map(|loops| self.account(loops)).collect()
    }

    pub(super) fn loop_remarks(&self) -> Vec<LoopRemark> {
        let mut all = Vec::new();
        for (&subject, remarks) in &self.observer.remarks {
            let own = remarks.iter().map(|(step, remark)| LoopRemark {
                subject,
                step: *step,
                kind: remark.kind,
                message: remark.message.clone(),
            });
            all.extend(own);
        }
        all.sort_by_key(|remark| (remark.step, remark.subject));
        all
    }

    fn account(&self, loops: Vec<LoopId>) -> Option<LoopAccount> {
        let copies: Vec<_> = loops.iter().flat_map(|&root| self.families.copies(root)).collect();
        // The vector loop goes on with a scalar loop's story.
        let has_vector_loop = |copy: &LoopCopy| {
            model::interrupt::checkpoint();
            let is_made_by_vectorizer =
                |other: &LoopCopy| other.changes.contains(&(other.entry.born, LoopChange::VectorBody));
            copies.iter().any(|other| other.entry.parent == Some(copy.id) && is_made_by_vectorizer(other))
        };
        let mut stories: Vec<_> =
            copies.iter().filter(|copy| !has_vector_loop(copy)).map(|copy| self.story(copy)).collect();
        stories.sort_by_key(|story| (story.is_merely_removed, !story.is_vectorized));
        let first = stories.first()?;
        let other = stories.iter().rfind(|story| !story.is_merely_removed && story.message != first.message);
        Some(LoopAccount {
            vectorized: first.is_vectorized,
            message: other.map_or(first.message.clone(), |other| {
                format!("{} In another copy of the code: {}", first.message, other.message)
            }),
            step: first.step,
            loops,
        })
    }

    fn story(&self, copy: &LoopCopy) -> Story {
        let mut sentences: Vec<(StepId, String)> = Vec::new();
        let mut is_vectorized = false;
        for (step, deed) in copy.deeds() {
            let checks = if let Deed::Vectorized { width, .. } = deed {
                is_vectorized |= width.is_vector();
                self.checks(copy)
            } else {
                ""
            };
            sentences.push((step, format!("{}{checks}.", copy.tell(step, deed))));
        }
        for &(step, change) in &copy.changes {
            match change {
                LoopChange::Interchanged => {
                    sentences.push((step, "Interchanged with the loop next to it in its nest.".into()))
                }
                LoopChange::Fused => sentences.push((step, "Fused into another loop.".into())),
                _ => {}
            }
        }
        if !is_vectorized {
            sentences.extend(self.why_not_vectorized(copy));
        }
        sentences.sort_by_key(|&(step, _)| step);
        sentences.dedup_by(|later, earlier| later.1 == earlier.1);
        let (mut step, is_merely_removed) =
            (sentences.last().map(|&(step, _)| step), sentences.is_empty() && copy.entry.ended.is_some());
        let message = match copy.entry.ended {
            _ if !sentences.is_empty() => {
                sentences.into_iter().map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ")
            }
            Some(end) => {
                step = Some(end);
                format!("Removed by `{}`.", self.pass(end))
            }
            None if self.run.failure.is_some() => "LLVM stopped before this was settled.".into(),
            None if self.runs_of(Transform::VectorizeLoops, copy.entry.function).is_empty() => {
                "Neither vectorized nor unrolled; the vectorizer did not run on its function.".into()
            }
            None => "Neither vectorized nor unrolled.".into(),
        };
        Story { message, step, is_vectorized, is_merely_removed }
    }

    fn why_not_vectorized(&self, copy: &LoopCopy) -> Option<(StepId, String)> {
        let is_vectorizer = |step: StepId| super::does(self.pass(step), Transform::VectorizeLoops);
        if let Some(&(step, _)) = copy.remarks.iter().rfind(|&&(step, _)| is_vectorizer(step)) {
            let said = copy.remarks.iter().filter(|&&(at, remark)| at == step && !is_about_interleaving(remark));
            let why = reasons(said.map(|&(_, remark)| remark));
            return Some((step, why.map_or("Not vectorized.".into(), |why| format!("Not vectorized: {why}"))));
        }
        let step = *self.runs_of(Transform::VectorizeLoops, copy.entry.function).last()?;
        let is_outer = self.observer.outer_loops.contains(&copy.id) && copy.entry.ended.is_none_or(|end| end > step);
        is_outer.then(|| (step, "Not vectorized, as it holds another loop.".into()))
    }

    /// The names of the blocks that guard its vector loop.
    pub(super) fn run_time_checks(&self, copy: &LoopCopy) -> &[String] {
        let made = copy.lineage.iter().find_map(|id| self.observer.vectorizations.get(id));
        made.map_or(&[], |made| &made.checks)
    }

    /// The end of a sentence on a vectorized loop. Without names for values, the blocks do not tell which check it is.
    fn checks(&self, copy: &LoopCopy) -> &'static str {
        let checks = self.run_time_checks(copy);
        if checks.iter().any(|name| name.starts_with("vector.memcheck")) {
            ", behind a check at run time that its pointers do not overlap"
        } else if checks.iter().any(|name| name.starts_with("vector.scevcheck")) {
            ", behind a check at run time of its strides or of overflow in its counters"
        } else if checks.iter().any(String::is_empty) {
            ", behind a check at run time"
        } else {
            ""
        }
    }
}
