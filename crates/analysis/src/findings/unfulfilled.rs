//! `unfulfilled`: a request was never acted on, and is still there when a pipeline that should serve it ends.

use ir::RemarkKind;
use model::catalog::{Entry, Form, Role};
use model::cause::FindingCause;
use model::ledger::{Finding, Outline, Placement};
use model::passes::{self, KnownPass, Transform};
use model::{AnnotationId, GlobalId, StepId};

use super::{Context, Detector, finding};
use crate::ledger::{Tracker, nodes_of, properties};
use crate::program::{Module, View};
use crate::wording::{self, Details};
use crate::{Map, Set};

#[derive(Default)]
pub struct Requests {
    /// Why the passes that a request addresses last refused it.
    refusals: Map<(AnnotationId, GlobalId), (StepId, String)>,
}

impl Detector for Requests {
    fn after_step(&mut self, context: &Context, _: &mut Vec<Finding>) {
        let step = context.step;
        let is_refusal = |kind| matches!(kind, RemarkKind::Missed | RemarkKind::Analysis);
        for remark in step.remarks.iter().filter(|remark| is_refusal(remark.kind) && remark.emitter != "licm") {
            // The vectorizer's reasons point at the block of the instruction at fault.
            let Some(subject) = remark.block.and_then(|block| step.after.loop_around(block)) else { continue };
            for placement in context.tracker.governing(step.after, subject) {
                if context.tracker.entry(placement.annotation).is_some_and(|entry| entry.is_consumed_by(step.pass.name))
                {
                    let known = self.refusals.entry((placement.annotation, subject.function)).or_default();
                    let is_generic = remark.name == "MissedDetails" || remark.message.contains("-Rpass");
                    if !is_generic && (known.0 != step.id || known.1.is_empty()) {
                        *known = (step.id, remark.message.lines().next().unwrap_or_default().to_owned());
                    }
                }
            }
        }
    }

    fn at_end(&mut self, module: &Module, tracker: &Tracker, outline: &Outline, list: &mut Vec<Finding>) {
        let view = module.now();
        let (mut seen, numbers) = (Set::default(), Default::default());
        for each in view.globals().into_iter().flat_map(|function| view.nest(function).iter()) {
            let all = tracker.governing(view, each);
            for placement in all.iter().filter(|placement| !tracker.is_served(placement.annotation, each.id)) {
                let annotation = placement.annotation;
                let Some(entry) =
                    tracker.entry(annotation).filter(|entry| asks_for_something(view, tracker, entry, placement, &all))
                else {
                    continue;
                };
                let Some(last_chance) =
                    last_chance(outline, entry, each.function).filter(|_| seen.insert((annotation, each.function)))
                else {
                    continue;
                };
                let refusal = self.refusals.get(&(annotation, each.function)).filter(|(_, reason)| !reason.is_empty());
                let (cause, step) = match refusal {
                    Some((step, _)) => (FindingCause::RequestRefused, *step),
                    None => (FindingCause::RequestLeftOver, last_chance),
                };
                let details = Details {
                    new: Some(each.into()),
                    keys: vec![entry.key.to_owned()],
                    remark: refusal.map(|(_, reason)| reason.clone()),
                    ..Details::default()
                };
                list.push(Finding {
                    annotation: Some(annotation),
                    loops: vec![each.id],
                    instructions: view.latch_ids(each).collect(),
                    ..finding(
                        cause,
                        step,
                        each.function,
                        wording::finding(cause, (view, view), &numbers, &details),
                        &details,
                    )
                });
            }
        }
    }
}

/// A width of 1, or `enable` set to false, forbids where it seems to ask.
fn asks_for_something(view: View, tracker: &Tracker, entry: &Entry, placement: &Placement, all: &[Placement]) -> bool {
    let Some((node, None)) = nodes_of(placement) else { return false };
    let sibling = |key: &str| {
        let found = all.iter().filter(|other| tracker.annotation(other.annotation).key == key).find_map(nodes_of);
        found.filter(|(_, within)| within.is_none()).map(|(node, _)| properties::number(view, node).unwrap_or(1))
    };
    let is_off = entry.consumers.iter().any(|name| passes::lookup(name).does(Transform::VectorizeLoops))
        && (sibling("llvm.loop.isvectorized") == Some(1)
            || sibling("llvm.loop.vectorize.enable") == Some(0)
            || sibling("llvm.loop.vectorize.disable").is_some()
            || (sibling("llvm.loop.vectorize.width") == Some(1) && sibling("llvm.loop.interleave.count") == Some(1)));
    let least = if entry.form == Form::Integer { 2 } else { 1 };
    entry.role == Role::Request && !is_off && properties::number(view, node).unwrap_or(1) >= least
}

/// The last run on this function of a pass that could have served the request. A whole `-O` pipeline
/// answers for every request, and shows itself by the pass that warns of those left over.
fn last_chance(outline: &Outline, entry: &Entry, function: GlobalId) -> Option<StepId> {
    let last_of = |is_wanted: &dyn Fn(&KnownPass) -> bool| {
        let passes: Vec<bool> = outline.passes.iter().map(|pass| is_wanted(passes::lookup(&pass.name))).collect();
        outline
            .steps
            .iter()
            .rposition(|step| passes[step.pass.index()] && step.unit.function() == Some(function))
            .map(StepId::after)
    };
    // The full unroller runs early, and leaves partial unrolling to the other.
    let only_unrolls_fully =
        |pass: &KnownPass| pass.does(Transform::UnrollFully) && !pass.does(Transform::UnrollPartly);
    let can_serve = |pass: &KnownPass| {
        entry.consumers.contains(&pass.name) && (!only_unrolls_fully(pass) || entry.key == "llvm.loop.unroll.full")
    };
    last_of(&can_serve).or_else(|| last_of(&|pass| pass.does(Transform::WarnOfLeftoverRequests)))
}
