//! Whether "it has no successor" and "it has no ancestor" are established, or only that matching found none.

use ir::Operand;
use model::{Evidence, GlobalId};

use super::draft::Draft;
use crate::classes::Kind;
use crate::program::Placed;
use crate::program::job::Job;
use crate::{Map, Set};

/// Worked out when first needed.
#[derive(Default)]
pub struct Leftovers {
    /// The jobs of the instructions that are new or moved, and stand for nothing that is known.
    unexplained: Option<Map<GlobalId, Vec<Job>>>,
    removed_nothing: Option<bool>,
    /// The kinds of mark that each function had before the step.
    kinds: Map<GlobalId, Set<Kind>>,
}

impl Draft<'_, '_> {
    /// Established if the step left nothing that could be a successor.
    pub fn evidence_of_no_successor(&mut self, old: &Placed) -> Evidence {
        let (step, lineage) = (self.step, self.lineage);
        if matches!(lineage.replacement(old.id), Some(Operand::Constant(_) | Operand::Global(_))) {
            return Evidence::Observed;
        }
        let unexplained = self.leftovers.unexplained.get_or_insert_with(|| {
            let mut jobs: Map<GlobalId, Vec<Job>> = Map::default();
            for new in step.touched.iter().filter_map(|&id| step.after.instruction(id)) {
                let is_candidate =
                    if step.is_new(new.id) { lineage.origin(new.id).is_none() } else { step.has_moved(new.id) };
                if is_candidate {
                    let known = jobs.entry(new.function).or_default();
                    known.extend(Some(step.after.job(new)).filter(|job| !known.contains(job)));
                }
            }
            jobs
        });
        let job = step.before.job(old);
        let could_succeed = |other: &Job| could_stand_for(*other, job);
        // Code also leaves for functions that the step made.
        let is_home = |function: GlobalId| function == old.function || step.before.header(function).is_none();
        let mut homes = unexplained.iter().filter(|(function, _)| is_home(**function));
        if homes.any(|(_, jobs)| jobs.iter().any(could_succeed)) { Evidence::Inferred } else { Evidence::Observed }
    }

    /// Established if the function had no mark of this kind, or if the pass put it on an instruction that was there
    /// before and removed nothing.
    pub fn evidence_of_no_ancestor(&mut self, new: &Placed, kind: Kind) -> Evidence {
        let step = self.step;
        let removed_nothing = *self
            .leftovers
            .removed_nothing
            .get_or_insert_with(|| step.deltas.iter().all(|delta| delta.removed.is_empty() && !delta.deleted));
        if removed_nothing && !step.is_new(new.id) {
            return Evidence::Observed;
        }
        if !self.leftovers.kinds.contains_key(&new.function) {
            let marks = step.before.body(new.function).flat_map(|old| self.old_marks(old.id));
            let kinds = marks.map(|tracked| tracked.mark.kind).collect();
            self.leftovers.kinds.insert(new.function, kinds);
        }
        let has_foreign_code =
            step.before.header(new.function).is_none() || step.pass.does(model::passes::Transform::Inline);
        if has_foreign_code || self.leftovers.kinds[&new.function].contains(&kind) {
            Evidence::Inferred
        } else {
            Evidence::Observed
        }
    }
}

fn could_stand_for(new: Job, old: Job) -> bool {
    match old {
        Job::Access => matches!(new, Job::Access | Job::Call),
        Job::Choice => matches!(new, Job::Choice | Job::Select),
        Job::Hint | Job::Jump => new == old,
        Job::Call => new != Job::Jump,
        Job::Select => !matches!(new, Job::Jump | Job::Hint),
        Job::Test | Job::Value => matches!(new, Job::Test | Job::Value | Job::Select | Job::Call),
    }
}
