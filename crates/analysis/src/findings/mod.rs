//! Findings: whether the annotations still mean what they meant. Each kind has a file.

mod applied_twice;
mod blocks;
mod depth;
mod duplicated;
mod left_loop;
mod malformed;
mod parallel;
mod stranded;
mod trip_count;
mod unfulfilled;

use model::ledger::{Finding, Outline};
use model::{AnnotationId, FindingKind, GlobalId, Severity, Track};

use crate::ledger::{Book, Outcome};
use crate::lineage::{Family, Heir, Lineage, LoopLineage};
use crate::program::Module;
use crate::program::nest::LoopRef;
use crate::step::Step;

#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    tracks_blocks: bool,
    applications: applied_twice::Applications,
    requests: unfulfilled::Requests,
}

/// A step that has been entered in the book.
struct Scene<'a, 's> {
    step: &'a Step<'s>,
    lineage: &'a Lineage,
    loops: &'a LoopLineage,
    family: &'a Family,
    book: &'a Book,
    outcome: &'a Outcome,
}

impl Findings {
    pub fn new(track: &[Track]) -> Self {
        Findings { tracks_blocks: track.contains(&Track::Blocks), ..Findings::default() }
    }

    pub fn after_step(
        &mut self,
        step: &Step,
        lineage: &Lineage,
        loops: &LoopLineage,
        family: &Family,
        book: &Book,
        outcome: &Outcome,
    ) {
        let (scene, list) = (&Scene { step, lineage, loops, family, book, outcome }, &mut self.list);
        malformed::find(scene, list);
        stranded::find(scene, list);
        duplicated::find(scene, list);
        depth::find(scene, list);
        self.applications.find(scene, list);
        parallel::find(scene, list);
        left_loop::find(scene, list);
        trip_count::find(scene, list);
        if self.tracks_blocks {
            blocks::find(scene, list);
        }
        self.requests.note(scene);
    }

    pub fn at_end(&mut self, module: &Module, book: &Book, outline: &Outline) {
        self.requests.find(module, book, outline, &mut self.list);
        self.list.sort_by_key(|finding| finding.step);
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }
}

impl<'s> Scene<'_, 's> {
    fn finding(&self, kind: FindingKind, function: GlobalId, severity: Severity, message: String) -> Finding {
        let (annotation, loops, block, instructions) = Default::default();
        Finding { kind, step: self.step.id, function, severity, message, annotation, loops, block, instructions }
    }

    /// A finding about a loop property, which is a warning unless the property is indifferent.
    fn about(&self, kind: FindingKind, annotation: AnnotationId, function: GlobalId, message: String) -> Finding {
        let severity = if self.book.is_indifferent(annotation) { Severity::Info } else { Severity::Warning };
        Finding { annotation: Some(annotation), ..self.finding(kind, function, severity, message) }
    }

    fn key(&self, annotation: AnnotationId) -> &str {
        &self.book.annotation(annotation).key
    }

    /// Each old loop of a function whose loops changed, with each of its heirs.
    fn successions(&self) -> impl Iterator<Item = (LoopRef<'s>, Heir, LoopRef<'s>)> {
        let step = self.step;
        self.loops.old.iter().flat_map(move |(function, id, heirs)| {
            let old = step.before.nest(*function).by_id(*id);
            heirs.iter().filter_map(move |&heir| Some((old?, heir, step.after.nest(heir.function).by_id(heir.id)?)))
        })
    }

    /// The branches that carry a loop's ID.
    fn latches(&self, function: GlobalId, id: model::LoopId) -> Vec<model::InstId> {
        let after = self.step.after;
        after.nest(function).by_id(id).into_iter().flat_map(|each| after.latch_ids(each)).collect()
    }
}
