//! Loop properties that govern no loop. They have the fate of the branches that carry them.

use model::ledger::Placement;
use model::{AnnotationId, Fate, GlobalId, InstId};

use super::draft::{Draft, Telling};
use crate::Map;

impl Draft<'_, '_> {
    /// Finds what is newly stranded, and tells of properties that governed no loop before the step.
    pub fn judge_inert(&mut self, function: GlobalId, formerly: &[InstId]) {
        let step = self.step;
        let now: Vec<InstId> = self.book.tagged.get(&function).into_iter().flatten().copied().collect();
        // For each annotation, whether LLVM reads it anywhere, and its branches.
        let gather = |branches: &[InstId], on: &dyn Fn(InstId) -> Vec<Placement>| {
            let mut found: Map<AnnotationId, (bool, Vec<InstId>)> = Map::default();
            for (branch, placement) in
                branches.iter().flat_map(|&branch| on(branch).into_iter().map(move |each| (branch, each)))
            {
                let (is_read, carriers) = found.entry(placement.annotation).or_default();
                *is_read |= !placement.inert;
                carriers.push(branch);
            }
            found
        };
        let old = gather(formerly, &|branch| self.book.properties_on(branch).to_vec());
        let new = gather(&now, &|branch| self.new_properties(branch).to_vec());

        let mut annotations: Vec<_> =
            old.iter().chain(&new).filter(|(_, (is_read, _))| !is_read).map(|(id, _)| *id).collect();
        annotations.sort_unstable();
        annotations.dedup();
        for annotation in annotations {
            let telling = |fate, message: &str| Telling::new(annotation, fate, function, message.to_owned());
            match (old.get(&annotation), new.get(&annotation)) {
                (Some((true, _)), Some((_, branches))) => self.outcome.stranded.push((annotation, branches[0])),
                (None, Some((_, branches))) if self.is_newborn(annotation) => {
                    self.outcome.stranded.push((annotation, branches[0]))
                }
                (None, Some((_, branches))) => {
                    let message = "Its branch was copied into this function, where LLVM does not read it either.";
                    self.tell(telling(Fate::Cloned, message).between(None, branches.clone()));
                }
                (Some((false, was)), Some((false, branches)))
                    if branches.iter().any(|branch| !was.contains(branch)) =>
                {
                    let (fate, message) = match branches.len() > was.len() {
                        true => (Fate::Cloned, "Its branch was copied, and LLVM reads it on neither."),
                        false => (Fate::Moved, "It is on another branch, where LLVM does not read it either."),
                    };
                    self.tell(telling(fate, message).between(was.clone(), branches.clone()));
                }
                (Some((false, was)), None) => {
                    let heirs = |&id: &InstId| self.lineage.from(id).iter().map(|tie| tie.to).chain([id]);
                    let survivors: Vec<_> = was
                        .iter()
                        .flat_map(heirs)
                        .filter(|&id| step.after.instruction(id).is_some_and(|new| new.function == function))
                        .collect();
                    let (fate, message) = match survivors.is_empty() {
                        true => (Fate::Deleted, "LLVM was not reading it, and now its branch is gone."),
                        false => (Fate::Dropped, "LLVM was not reading it, and now its branch has lost it."),
                    };
                    self.tell(telling(fate, message).between(was.clone(), survivors));
                }
                _ => {}
            }
        }
    }
}
