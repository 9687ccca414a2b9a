//! Loop properties that govern no loop. They have the fate of the branches that carry them.

use model::cause::LoopCause;
use model::ledger::Placement;
use model::{AnnotationId, GlobalId, InstId};

use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::{Map, Set};

impl Draft<'_, '_> {
    /// Finds what is newly stranded, and records the fates of properties that governed no loop before the step.
    pub fn judge_inert(&mut self, function: GlobalId, formerly: &[InstId], concerned: &Set<AnnotationId>) {
        let step = self.step;
        let now = self.tracker.tagged.get(&function).into_iter().flatten();
        let old = gather(formerly.iter().map(|&branch| (branch, self.tracker.properties_on(branch))), concerned);
        let new = gather(now.map(|&branch| (branch, self.new_properties(branch))), concerned);

        let mut annotations: Vec<_> =
            old.iter().chain(&new).filter(|(_, (is_read, _))| !is_read).map(|(id, _)| *id).collect();
        annotations.sort_unstable();
        annotations.dedup();
        for annotation in annotations {
            let event = |cause: LoopCause| EventBuilder::new(annotation, cause, function);
            match (old.get(&annotation), new.get(&annotation)) {
                (Some((true, _)), Some((_, branches))) => self.outcome.stranded.push((annotation, branches[0])),
                (None, Some((_, branches))) if self.is_new_annotation(annotation) => {
                    self.outcome.stranded.push((annotation, branches[0]))
                }
                (None, Some((_, branches))) => {
                    self.record(event(LoopCause::InertCopied).carriers(None, branches.clone()));
                }
                (Some((false, was)), Some((false, branches)))
                    if branches.iter().any(|branch| !was.contains(branch)) =>
                {
                    let cause = if branches.len() > was.len() { LoopCause::InertCopied } else { LoopCause::InertMoved };
                    self.record(event(cause).carriers(was.clone(), branches.clone()));
                }
                (Some((false, was)), Some((false, branches))) => {
                    let has_lost_it = |branch: &&InstId| !branches.contains(branch) && !step.is_gone(**branch);
                    let bare: Vec<InstId> = was.iter().filter(has_lost_it).copied().collect();
                    if !bare.is_empty() {
                        self.record(event(LoopCause::InertDropped).carriers(bare.clone(), bare));
                    }
                }
                (Some((false, was)), None) => {
                    let successors = |&id: &InstId| self.lineage.from(id).iter().map(|tie| tie.to).chain([id]);
                    let survivors: Vec<_> = was
                        .iter()
                        .flat_map(successors)
                        .filter(|&id| step.after.instruction(id).is_some_and(|new| new.function == function))
                        .collect();
                    let cause = if survivors.is_empty() { LoopCause::InertDeleted } else { LoopCause::InertDropped };
                    self.record(event(cause).carriers(was.clone(), survivors));
                }
                _ => {}
            }
        }
    }
}

/// For each of the annotations, whether LLVM reads it anywhere, and its branches.
fn gather<'a>(
    branches: impl Iterator<Item = (InstId, &'a [Placement])>,
    annotations: &Set<AnnotationId>,
) -> Map<AnnotationId, (bool, Vec<InstId>)> {
    let mut found: Map<AnnotationId, (bool, Vec<InstId>)> = Map::default();
    for (branch, placements) in branches {
        for placement in placements.iter().filter(|placement| annotations.contains(&placement.annotation)) {
            let (is_read, carriers) = found.entry(placement.annotation).or_default();
            *is_read |= !placement.inert;
            carriers.push(branch);
        }
    }
    found
}
