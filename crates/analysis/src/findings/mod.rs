//! Findings: whether the annotations still mean what they meant. Each kind has a file, and a row in [`detector`].

mod applied_twice;
mod blocks;
mod depth;
mod duplicated;
mod left_loop;
mod malformed;
mod parallel;
mod settled;
mod stranded;
mod trip_count;
mod unfulfilled;

use model::cause::FindingCause;
use model::ledger::{Finding, Outline};
use model::{AnnotationId, FindingKind, GlobalId, InstId, LoopId, StepId, Track};

use self::settled::UnlessSettled;
use crate::ledger::{Outcome, Tracker};
use crate::lineage::{Lineage, LoopHistory, LoopLineage, LoopSuccessor};
use crate::program::Module;
use crate::program::nest::LoopRef;
use crate::step::Step;
use crate::wording::{self, Details, Wording};

pub struct Findings {
    list: Vec<Finding>,
    detectors: Vec<Box<dyn Detector>>,
}

/// A step that has been entered in the ledger.
pub struct Context<'a, 's> {
    pub step: &'a Step<'s>,
    pub lineage: &'a Lineage,
    pub loops: &'a LoopLineage,
    pub history: &'a LoopHistory,
    pub tracker: &'a Tracker,
    pub outcome: &'a Outcome,
}

trait Detector: Send {
    fn after_step(&mut self, context: &Context, list: &mut Vec<Finding>);

    /// Called only if the pipeline ran to its end.
    fn at_end(&mut self, _module: &Module, _tracker: &Tracker, _outline: &Outline, _list: &mut Vec<Finding>) {}
}

/// A finding that needs no memory of earlier steps is a plain function.
impl<F: Fn(&Context, &mut Vec<Finding>) + Send> Detector for F {
    fn after_step(&mut self, context: &Context, list: &mut Vec<Finding>) {
        self(context, list);
    }
}

/// A kind's detector, and the flag that turns it on. A kind without a flag is always looked for.
fn detector(kind: FindingKind) -> (Box<dyn Detector>, Option<Track>) {
    match kind {
        FindingKind::Duplicated => (Box::new(UnlessSettled::new(duplicated::find)), None),
        FindingKind::DepthChanged => (Box::new(UnlessSettled::new(depth::find)), None),
        FindingKind::AppliedTwice => (Box::new(applied_twice::Applications::default()), None),
        FindingKind::ParallelBroken => (Box::new(parallel::find), None),
        FindingKind::LeftLoop => (Box::new(left_loop::find), None),
        FindingKind::Stranded => (Box::new(stranded::find), None),
        FindingKind::Malformed => (Box::new(malformed::find), None),
        FindingKind::Unfulfilled => (Box::new(unfulfilled::Requests::default()), None),
        FindingKind::TripCountWorse => (Box::new(trip_count::find), Some(Track::TripCounts)),
        FindingKind::BlockDependent => (Box::new(blocks::find), Some(Track::Blocks)),
    }
}

impl Findings {
    pub fn new(track: &[Track]) -> Self {
        let rows = FindingKind::ALL.iter().map(|&kind| detector(kind));
        let wanted = rows.filter(|(_, flag)| flag.is_none_or(|flag| track.contains(&flag)));
        Findings { list: Vec::new(), detectors: wanted.map(|(detector, _)| detector).collect() }
    }

    pub fn after_step(&mut self, context: &Context) {
        for detector in &mut self.detectors {
            detector.after_step(context, &mut self.list);
        }
    }

    pub fn at_end(&mut self, module: &Module, tracker: &Tracker, outline: &Outline) {
        for detector in &mut self.detectors {
            detector.at_end(module, tracker, outline, &mut self.list);
        }
        self.list.sort_by_key(|finding| finding.step);
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }
}

/// A finding whose instructions at fault are those that its sentence names.
fn finding(cause: FindingCause, step: StepId, function: GlobalId, wording: Wording, details: &Details) -> Finding {
    Finding {
        kind: cause.result(),
        cause: cause.into(),
        step,
        function,
        severity: wording.severity,
        message: wording.sentence,
        annotation: None,
        loops: Vec::new(),
        block: None,
        instructions: details.instructions.iter().map(|instruction| instruction.id).collect(),
        location: None,
    }
}

impl<'s> Context<'_, 's> {
    fn finding(&self, cause: FindingCause, function: GlobalId, details: Details<'s>) -> Finding {
        let step = self.step;
        let at_fault = details.instructions.iter().map(|&instruction| instruction.into());
        let location = details.new.into_iter().chain(at_fault).find_map(|it| step.lines.place_near(step.after, it).1);
        let wording = wording::finding(cause, (step.before, step.after), &step.numbers, &details);
        Finding { location, ..finding(cause, step.id, function, wording, &details) }
    }

    /// A finding about one annotation, whose key the sentence can name.
    fn about(
        &self,
        cause: FindingCause,
        annotation: AnnotationId,
        function: GlobalId,
        details: Details<'s>,
    ) -> Finding {
        let details = Details { keys: vec![self.key(annotation).to_owned()], ..details };
        Finding { annotation: Some(annotation), ..self.finding(cause, function, details) }
    }

    fn key(&self, annotation: AnnotationId) -> &str {
        &self.tracker.annotation(annotation).key
    }

    /// Each old loop that changed or was copied, with each of its successors.
    fn loop_pairs(&self) -> impl Iterator<Item = (LoopRef<'s>, LoopSuccessor, LoopRef<'s>)> {
        let step = self.step;
        self.loops.old.iter().flat_map(move |(function, id, successors)| {
            let old = step.before.nest(*function).by_id(*id);
            successors.iter().filter_map(move |&successor| {
                Some((old?, successor, step.after.nest(successor.function).by_id(successor.id)?))
            })
        })
    }

    /// The branches that carry a loop's ID.
    fn latches(&self, function: GlobalId, id: LoopId) -> Vec<InstId> {
        let after = self.step.after;
        after.nest(function).by_id(id).into_iter().flat_map(|each| after.latch_ids(each)).collect()
    }
}
