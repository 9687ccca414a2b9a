//! `unfulfilled`: a request was never acted on, and is still there when a pipeline that should serve it ends.

use ir::RemarkKind;
use model::catalog::{Entry, Form, Role};
use model::ledger::{Finding, Outline, Placement};
use model::{AnnotationId, FindingKind, GlobalId, LoopId, Severity, StepId};

use super::Scene;
use crate::ledger::{Book, nodes_of, properties};
use crate::program::{Module, View};
use crate::{Map, Set};

#[derive(Default)]
pub struct Requests {
    /// A request that was acted on may stay on the loop, and on its copies.
    served: Set<(AnnotationId, LoopId)>,
    /// Why the passes that a request addresses last refused it.
    refusals: Map<(AnnotationId, GlobalId), (StepId, String)>,
}

impl Requests {
    pub fn note(&mut self, scene: &Scene) {
        let step = scene.step;
        for course in &scene.outcome.courses {
            if course.consumed || self.served.contains(&(course.annotation, course.old)) {
                self.served.extend(course.heirs.iter().map(|heir| (course.annotation, heir.id)));
            }
        }
        let is_refusal = |kind| matches!(kind, RemarkKind::Missed | RemarkKind::Analysis);
        for remark in step.remarks.iter().filter(|remark| is_refusal(remark.kind) && remark.emitter != "licm") {
            // The vectorizer's reasons point at the block of the instruction at fault.
            let Some(subject) = remark.block.and_then(|block| step.after.loop_around(block)) else { continue };
            for placement in scene.book.governing(step.after, subject) {
                if scene.book.entry(placement.annotation).is_some_and(|entry| entry.is_consumed_by(step.pass)) {
                    let known = self.refusals.entry((placement.annotation, subject.function)).or_default();
                    let is_generic = remark.name == "MissedDetails" || remark.message.contains("-Rpass");
                    if !is_generic && (known.0 != step.id || known.1.is_empty()) {
                        *known = (step.id, remark.message.lines().next().unwrap_or_default().to_owned());
                    }
                }
            }
        }
    }

    pub fn find(&self, module: &Module, book: &Book, outline: &Outline, list: &mut Vec<Finding>) {
        let view = module.now();
        let mut seen = Set::default();
        for each in module.globals().into_iter().flat_map(|function| view.nest(function).iter()) {
            let all = book.governing(view, each);
            for placement in all.iter().filter(|placement| !self.served.contains(&(placement.annotation, each.id))) {
                let annotation = placement.annotation;
                let Some(entry) =
                    book.entry(annotation).filter(|entry| asks_for_something(view, book, entry, placement, &all))
                else {
                    continue;
                };
                let Some(last_chance) =
                    last_chance(outline, entry, each.function).filter(|_| seen.insert((annotation, each.function)))
                else {
                    continue;
                };
                let refusal = self.refusals.get(&(annotation, each.function)).filter(|(_, reason)| !reason.is_empty());
                let reason = refusal.map_or(String::new(), |(_, reason)| format!(": {}", reason.trim_end_matches('.')));
                list.push(Finding {
                    kind: FindingKind::Unfulfilled,
                    step: refusal.map_or(last_chance, |(step, _)| *step),
                    function: each.function,
                    severity: Severity::Warning,
                    message: format!("`{}` on {} was never acted on{reason}.", entry.key, view.describe_loop(each)),
                    annotation: Some(annotation),
                    loops: vec![each.id],
                    block: None,
                    instructions: view.latch_ids(each).collect(),
                });
            }
        }
    }
}

/// A width of 1, or `enable` set to false, forbids where it seems to ask.
fn asks_for_something(view: View, book: &Book, entry: &Entry, placement: &Placement, all: &[Placement]) -> bool {
    let Some((node, None)) = nodes_of(placement) else { return false };
    let sibling = |key: &str| {
        let found = all.iter().filter(|other| book.annotation(other.annotation).key == key).find_map(nodes_of);
        found.filter(|(_, within)| within.is_none()).map(|(node, _)| properties::number(view, node).unwrap_or(1))
    };
    let is_off = entry.consumers == ["loop-vectorize"]
        && (sibling("llvm.loop.isvectorized") == Some(1)
            || sibling("llvm.loop.vectorize.enable") == Some(0)
            || (sibling("llvm.loop.vectorize.width") == Some(1) && sibling("llvm.loop.interleave.count") == Some(1)));
    let least = if entry.form == Form::Integer { 2 } else { 1 };
    entry.role == Role::Request && !is_off && properties::number(view, node).unwrap_or(1) >= least
}

/// The last run on this function of a pass that could have served the request. A whole `-O` pipeline
/// answers for every request, and shows itself by the pass that warns of those left over.
fn last_chance(outline: &Outline, entry: &Entry, function: GlobalId) -> Option<StepId> {
    let last_of = |is_wanted: &dyn Fn(&str) -> bool| {
        let passes: Vec<bool> = outline.passes.iter().map(|pass| is_wanted(&pass.name)).collect();
        outline
            .steps
            .iter()
            .rposition(|step| passes[step.pass.index()] && step.unit.function() == Some(function))
            .map(StepId::after)
    };
    // The full unroller runs early, and leaves partial unrolling to the other.
    let can_serve =
        |pass: &str| entry.consumers.contains(&pass) && (pass != "loop-unroll-full" || entry.key.ends_with(".full"));
    last_of(&can_serve).or_else(|| last_of(&|pass| pass == "transform-warning"))
}
