//! Verdicts on loop pragmas.

use ir::{Remark, RemarkKind};
use model::verdict::Outcome;
use model::{AnnotationId, Fate, FindingKind, LoopChange, StepId};

use super::ask::Change;
use super::remarks::{amount, reasons};
use super::scan::Hint;
use super::{Decision, Evidence};

const REMOVED: &str = "Its loop was removed first, by";

/// Words in LLVM's reasons, and the flag that takes the obstacle away.
const CURES: &[(&str, &str)] = &[
    ("reorder floating-point operations", "-ffast-math"),
    ("floating-point ops", "-ffast-math"),
    ("-fno-math-errno", "-fno-math-errno"),
    ("-Os/-Oz", "-O2"),
    ("optimizing for size", "-O2"),
];

impl Evidence<'_> {
    pub(super) fn request(&self, id: AnnotationId, hint: &Hint, change: Change, asked: Option<u32>) -> Vec<Decision> {
        let remarks = self.remarks(id, hint, change);
        let mut decisions = self.losses(id, REMOVED);
        if let Some(call) = self.idiom(id, hint) {
            let removals = decisions.iter_mut().filter(|decision| decision.outcome == Outcome::Removed);
            removals.for_each(|decision| {
                decision.message += &format!(" `loop-idiom` had turned its work into a `{call}`.")
            });
        }
        for event in self.events_of(id).iter().filter(|event| event.fate == Fate::Consumed) {
            let said: Vec<_> =
                remarks.iter().filter(|(step, _)| *step == event.step).map(|&(_, remark)| remark).collect();
            decisions.push(acted(change, asked, event.step, &said));
        }
        let findings = self.conclusions.ledger.findings.iter();
        let unfulfilled =
            findings.filter(|found| found.annotation == Some(id)).any(|found| found.kind == FindingKind::Unfulfilled);
        let was_served =
            decisions.iter().any(|decision| decision.outcome != Outcome::Removed && decision.outcome != Outcome::Lost);
        if unfulfilled || !was_served && self.annotation(id).is_some_and(|entry| entry.ended.is_none()) {
            decisions.push(self.undecided().unwrap_or_else(|| self.refused(id, hint, change, &remarks)));
        }
        if decisions.is_empty() {
            decisions.push(self.refused(id, hint, change, &remarks));
        }
        decisions
    }

    pub(super) fn prohibition(&self, id: AnnotationId, change: Change) -> Vec<Decision> {
        let mut decisions = self.losses(id, "Its loop was removed by");
        for lost in decisions.iter_mut().filter(|decision| decision.outcome == Outcome::Lost) {
            if let Some(step) = self.defied(id, change).filter(|&step| Some(step) > lost.step) {
                lost.message += &format!(" The loop was then {} by `{}`.", change.participle(), self.pass(step));
            }
        }
        if decisions.is_empty() {
            let obeyed = || match change {
                Change::Pipeline => {
                    Decision::new(Outcome::Applied, None, "It reached the back end, which is what reads it.")
                }
                _ => {
                    Decision::new(Outcome::Applied, None, format!("Obeyed: the loop was not {}.", change.participle()))
                }
            };
            decisions.push(self.undecided().unwrap_or_else(obeyed));
        }
        decisions
    }

    /// The step at which a forbidden change was made after all.
    fn defied(&self, id: AnnotationId, change: Change) -> Option<StepId> {
        let own = self.annotation(id)?.in_loop?;
        let changes: &[LoopChange] = match change {
            Change::Unroll => &[LoopChange::Unrolled, LoopChange::UnrolledAway],
            Change::Distribute => &[LoopChange::Distributed],
            _ => &[],
        };
        let mut events = self.conclusions.ledger.loop_events.iter();
        events.find(|event| event.subject == own && changes.contains(&event.change)).map(|event| event.step)
    }

    fn refused(&self, id: AnnotationId, hint: &Hint, change: Change, remarks: &[(StepId, &Remark)]) -> Decision {
        if change == Change::Pipeline {
            return Decision::new(Outcome::Applied, None, "It reached the back end, which is what reads it.");
        }
        let not_done = format!("Not {}", change.participle());
        let refusal = |step, why: &str| Decision::new(Outcome::Refused, step, format!("{not_done}: {why}"));
        let entry = self.annotation(id);
        let outline = &self.conclusions.outline;
        let last_try = (0..outline.steps.len()).rev().map(StepId::after).find(|&step| {
            change.passes().contains(&self.pass(step))
                && outline.steps[step.index()].unit.function() == entry.map(|entry| entry.function)
        });
        let reasons = reasons(remarks.iter().map(|&(_, remark)| remark));
        let was_promoted = self
            .events_of(id)
            .iter()
            .any(|event| event.fate == Fate::Moved && change.passes().contains(&self.pass(event.step)));

        if self.is_unoptimized() {
            refusal(None, "no loop pass runs at `-O0`.").cured_by("-O2")
        } else if !outline.passes.iter().any(|pass| change.passes().contains(&pass.name.as_str())) {
            let decision = refusal(None, &format!("this pipeline does not run `{}`.", change.passes()[0]));
            let is_off = change == Change::UnrollAndJam && self.run.passes.starts_with("default<");
            if is_off { decision.cured_by("-mllvm=-enable-unroll-and-jam") } else { decision }
        } else if let Some(earlier) = entry.and_then(|entry| self.awaited(entry)).filter(|_| !was_promoted) {
            refusal(last_try, &format!("clang ties it to the loop's `{earlier}` request, which was not carried out."))
        } else if !reasons.is_empty() {
            with_cure(refusal(remarks.last().map(|&(step, _)| step), &reasons.join(" Also: ")))
        } else if hint.is_outer && matches!(change, Change::Vectorize | Change::Interleave | Change::Distribute) {
            refusal(
                last_try,
                &format!("it holds another loop, and `{}` takes only innermost ones.", change.passes()[0]),
            )
        } else if change == Change::UnrollAndJam {
            let needs = "It needs exactly one inner loop, not vectorized, with the same trip count each time.";
            refusal(last_try, &format!("LLVM gave no reason. {needs}"))
        } else if entry.is_some_and(|entry| entry.key == "llvm.loop.unroll.full") {
            refusal(last_try, "LLVM gave no reason. A full unroll needs a trip count that is a constant, and not huge.")
        } else {
            refusal(last_try, "LLVM gave no reason.")
        }
    }

    /// The change in whose follow-up list a request still waits, such as `vectorize`.
    fn awaited<'e>(&self, entry: &'e model::ledger::Annotation) -> Option<&'e str> {
        let earlier = entry.within.as_deref()?.strip_prefix("llvm.loop.")?.split('.').next()?;
        let passes = model::catalog::lookup(entry.within.as_deref()?)?.consumers;
        let is_done = self.conclusions.ledger.events.iter().any(|event| {
            event.fate == Fate::Consumed
                && passes.contains(&self.pass(event.step))
                && self.annotation(event.annotation).is_some_and(|other| other.in_loop == entry.in_loop)
        });
        (!is_done).then_some(earlier)
    }
}

/// The decision on a request that its pass used up, which is not always to do what was asked.
fn acted(change: Change, asked: Option<u32>, step: StepId, remarks: &[&Remark]) -> Decision {
    let done = remarks.iter().rfind(|remark| remark.kind == RemarkKind::Passed).map_or("", |remark| &remark.message);
    let why = || reasons(remarks.iter().copied()).join(" Also: ");
    let (width, count) = (amount(done, "width:"), amount(done, "interleaved count:"));
    let (mut message, got) = match change {
        Change::Vectorize if width.is_none() && count.is_some() => {
            let message = format!("Interleaved by {}, but not vectorized: {}", count.unwrap_or(""), why());
            return with_cure(Decision::new(Outcome::Refused, Some(step), message.trim_end_matches([' ', ':'])));
        }
        Change::Interleave if count == Some("1") => {
            let message = format!("Vectorized, but not interleaved: {}", why());
            return Decision::new(Outcome::Refused, Some(step), message.trim_end_matches([' ', ':']));
        }
        Change::Vectorize if let Some(width) = width => match count.filter(|&count| count != "1") {
            Some(count) => (format!("Vectorized with width {width}, and interleaved by {count}."), Some(width)),
            None => (format!("Vectorized with width {width}."), Some(width)),
        },
        Change::Interleave if let Some(count) = count => (format!("Interleaved by {count}."), Some(count)),
        Change::Unroll | Change::UnrollAndJam
            if let Some(trips) = amount(done, "loop with").filter(|_| done.starts_with("completely")) =>
        {
            (format!("Fully {}: the loop ran {trips} times.", change.participle()), None)
        }
        Change::Unroll | Change::UnrollAndJam if let Some(factor) = amount(done, "factor of") => {
            let rest = if done.contains("run-time") { ", with a remainder for the trips left over" } else { "" };
            (format!("{} by {factor}{rest}.", capitalized(change.participle())), Some(factor))
        }
        _ => (format!("{}.", capitalized(change.participle())), None),
    };
    if let Some(asked) = asked.filter(|asked| got.is_some_and(|got| got != asked.to_string())) {
        message = format!("{message} The pragma asked for {asked}. {}", why()).trim_end().into();
    }
    Decision::new(Outcome::Applied, Some(step), message)
}

fn with_cure(decision: Decision) -> Decision {
    Decision {
        cure: CURES.iter().find(|(words, _)| decision.message.contains(words)).map(|&(_, flag)| flag),
        ..decision
    }
}

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
