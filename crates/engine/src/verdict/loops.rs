//! Verdicts on loop pragmas. The IR says what was asked, and LLVM's remarks on each copy of the loop what was done.

use ir::{NodeOperand, Opcode, Predicate, Remark};
use model::ledger::Event;
use model::passes::Transform;
use model::verdict::Outcome;
use model::{AnnotationId, Fate, LoopChange, Severity, StepId};

use super::copies::LoopCopy;
use super::hint::{Change, Origin};
use super::remarks::{self, Deed, Width, is_about_interleaving, reasons};
use super::{Decision, Evidence};

/// What clang's properties ask of one loop.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub id: AnnotationId,
    pub change: Change,
    /// A width, count or factor.
    pub amount: Option<u32>,
    pub scalable: bool,
    /// `unroll(full)`.
    pub in_full: bool,
}

/// The vectorizer takes a larger width or count for no hint at all.
const WIDEST: u32 = 64;
const MOST_INTERLEAVED: u32 = 16;

impl Evidence<'_> {
    pub(super) fn loop_pragma(&self, id: AnnotationId, change: Change, origin: Origin) -> Vec<Decision> {
        let key = self.annotation(id).map_or("", |entry| &entry.key);
        let value = self.value(id);
        let amount = value.filter(|_| key.ends_with(".count") || key.ends_with(".width"));
        let scalable =
            change == Change::Vectorize && self.sibling_value(id, "llvm.loop.vectorize.scalable.enable") == Some(1);
        let is_switched_off = value == Some(0) && !key.ends_with("scalable.enable");
        if change == Change::Pipeline {
            return self.for_code_generator(id);
        }
        if key.ends_with(".disable") || is_switched_off || (amount == Some(1) && !scalable) {
            return self.prohibition(id, change);
        }
        let amount = amount.filter(|_| origin != Origin::OpenMpAnyWidth);
        self.request(Request { id, change, amount, scalable, in_full: key.ends_with(".full") })
    }

    /// `vectorize_predicate`.
    pub(super) fn predication(&self, id: AnnotationId) -> Vec<Decision> {
        let is_wanted = self.value(id) == Some(1);
        let request = Request { id, change: Change::Vectorize, amount: None, scalable: false, in_full: false };
        let mut decisions = Vec::new();
        for copy in self.copies_for(id) {
            let Some((made, (step, _))) = self.observer.vectorizations.get(&copy.id).zip(answer(&copy, request.change))
            else {
                continue;
            };
            let is_masked = made.body.iter().any(|each| self.is_lane_mask(each));
            let remainder = self.observer.remarks.get(&copy.id).into_iter().flatten();
            let has_remainder = copy.entry.ended.is_none()
                || remainder.into_iter().any(|(at, remark)| *at > step && Deed::of(remark).is_some());
            let (outcome, message) = match (is_wanted, is_masked) {
                (true, true) => (Outcome::Applied, "Vectorized, with the spare lanes of the last trip masked off."),
                (true, false) if !has_remainder => {
                    (Outcome::Applied, "Vectorized, and no trips are left over to mask.")
                }
                (true, false) => {
                    (Outcome::Refused, "Vectorized, but with a scalar loop for the trips left over, and no mask.")
                }
                (false, true) => (Outcome::Refused, "The vector loop masks off its spare lanes all the same."),
                (false, false) => {
                    (Outcome::Applied, "Obeyed: the loop was vectorized without masking off spare lanes.")
                }
            };
            decisions.push(Decision::new(outcome, Some(step), message).in_function(copy.entry.function));
        }
        if !decisions.is_empty() {
            return decisions;
        }
        if is_wanted {
            return self.request(request);
        }
        vec![self.unless_stopped(Decision::new(Outcome::Applied, None, "Obeyed: the loop was not vectorized at all."))]
    }

    fn request(&self, request: Request) -> Vec<Decision> {
        let losses = self.losses_before_service(request.id, request.change);
        let mut decisions: Vec<_> = losses.iter().map(|event| self.lost(event)).collect();
        let copies = self.copies_for(request.id);
        for copy in &copies {
            let has_lost_it = |event: &&Event| event.loops.iter().any(|id| copy.lineage.contains(id));
            if !losses.iter().any(has_lost_it) {
                decisions.extend(self.fate_of_copy(request, copy).map(|own| own.in_function(copy.entry.function)));
            }
        }
        // Distribution sets apart what cannot be vectorized, so that the rest can be.
        let is_distributed = copies.iter().any(|copy| copy.underwent(LoopChange::Distributed));
        if is_distributed && decisions.iter().any(|decision| decision.outcome == Outcome::Applied) {
            decisions.retain(|decision| decision.outcome != Outcome::Refused);
        }
        if decisions.is_empty() {
            let step = copies.iter().find_map(|copy| copy.remainder_since);
            let message = match step {
                Some(_) => "The vectorizer left no loop for it but the one for the trips left over.",
                None => "What clang made of it is not a loop, as it never repeats.",
            };
            decisions.push(Decision::new(Outcome::Removed, step, message));
        }
        decisions
    }

    fn fate_of_copy(&self, request: Request, copy: &LoopCopy) -> Option<Decision> {
        if let Some((step, deed)) = answer(copy, request.change) {
            return Some(self.acted(request, copy, step, deed));
        }
        let tries = self.servings(request.change, copy.entry.function);
        // A pass that ran before the loop became a remainder, as `loop-distribute` does, saw the source's loop.
        let was_there = |&&step: &&StepId| {
            copy.entry.born < step
                && copy.entry.ended.is_none_or(|end| step <= end)
                && copy.remainder_since.is_none_or(|since| step < since)
        };
        match (tries.iter().rfind(was_there), copy.entry.ended) {
            (Some(&step), _) => Some(self.refused(request, copy, step)),
            (None, _) if copy.remainder_since.is_some() => None,
            // The loop that it was copied from has had the answer.
            (None, _) if copy.lineage.len() > 1 && tries.first().is_some_and(|&step| step <= copy.entry.born) => None,
            (None, Some(step)) => Some(Decision::new(Outcome::Removed, Some(step), self.removal(copy, step))),
            (None, None) => Some(self.unless_stopped(self.unserved(request.change))),
        }
    }

    /// The decision on a request that its pass acted on, which is not always to do what was asked.
    fn acted(&self, request: Request, copy: &LoopCopy, step: StepId, deed: Deed) -> Decision {
        let Request { change, amount, scalable, in_full, .. } = request;
        let done = copy.tell(step, deed);
        let other_than = |asked: String| Some(format!("{done}, and not {asked} as asked."));
        let shortfall = match (deed, change) {
            (Deed::Vectorized { width, .. }, Change::Vectorize) => {
                match amount.map(|lanes| Width { lanes, scalable }) {
                    _ if !width.is_vector() => Some(format!("{done}, but not vectorized.")),
                    Some(asked) if asked != width => {
                        Some(format!("Vectorized with width {width}, and not {asked} as asked."))
                    }
                    None if scalable && !width.scalable => other_than("with scalable vectors".into()),
                    _ => None,
                }
            }
            (Deed::Vectorized { interleave: 1, .. }, _) => Some(format!("{done}, but not interleaved.")),
            (Deed::Vectorized { interleave, .. }, _) => match amount.filter(|&asked| asked != interleave) {
                Some(asked) => Some(format!("Interleaved by {interleave}, and not by {asked} as asked.")),
                None => return Decision::new(Outcome::Applied, Some(step), format!("Interleaved by {interleave}.")),
            },
            (Deed::Unrolled { .. }, _) if in_full => other_than("fully".into()),
            (Deed::Unrolled { factor, .. }, _) => {
                amount.filter(|&asked| asked != factor).and_then(|asked| other_than(format!("by {asked}")))
            }
            // A loop of no more trips than the factor cannot be unrolled any further.
            (Deed::FullyUnrolled { trips, .. }, _) => {
                amount.filter(|&asked| asked < trips).and_then(|asked| other_than(format!("by {asked}")))
            }
            _ => None,
        };
        let Some(shortfall) = shortfall else { return Decision::new(Outcome::Applied, Some(step), format!("{done}.")) };
        let said = self.said(copy, change, step);
        let why =
            self.awaited(request, copy).or_else(|| invalid_amount(request)).or_else(|| reasons(said.iter().copied()));
        let why = why.or_else(|| {
            self.obstacle(request, copy).map(|reading| format!("LLVM does not say why. Our reading: {reading}"))
        });
        let mut message = why.map_or(shortfall.clone(), |why| format!("{shortfall} {}", capitalized(&why)));
        let is_llvms_choice = change == Change::Interleave && amount.is_none();
        if is_llvms_choice {
            message += " `interleave(enable)` leaves the count to LLVM; `interleave_count` sets it.";
        }
        Decision {
            cure: said.into_iter().find_map(remarks::cure),
            is_llvms_choice,
            ..Decision::new(Outcome::Refused, Some(step), message)
        }
    }

    fn refused(&self, request: Request, copy: &LoopCopy, step: StepId) -> Decision {
        let refusal = |step, why: &str| {
            Decision::new(Outcome::Refused, step, format!("Not {}: {why}", request.change.participle()))
        };
        if let Some(why) = self.awaited(request, copy) {
            return refusal(None, &why);
        }
        let said = self.said(copy, request.change, step);
        if let Some(why) = reasons(said.iter().copied()) {
            return Decision { cure: said.into_iter().find_map(remarks::cure), ..refusal(Some(step), &why) };
        }
        let message = match self.obstacle(request, copy) {
            Some(reading) => {
                format!("Not {}, and LLVM does not say why. Our reading: {reading}", request.change.participle())
            }
            None => format!(
                "Not {}. LLVM does not say why, and the loop shows no obstacle that we know.",
                request.change.participle()
            ),
        };
        Decision::new(Outcome::Refused, Some(step), message)
    }

    /// For a loop that the serving pass never ran on.
    fn unserved(&self, change: Change) -> Decision {
        let refusal = |why: &str| Decision::new(Outcome::Refused, None, format!("Not {}: {why}", change.participle()));
        let Some((transform, name)) = change.server() else { return refusal("no pass serves it.") };
        if self.is_unoptimized() {
            return refusal("no loop pass runs at `-O0`.").cured_by("-O2");
        }
        if self.conclusions.outline.passes.iter().any(|pass| super::does(&pass.name, transform)) {
            return refusal(&format!("`{name}` did not run on its function, as it does not on one that is `optnone`."));
        }
        let refusal = refusal(&format!("this pipeline does not run `{name}`."));
        let is_off = change == Change::UnrollAndJam && self.run.passes.starts_with("default<");
        if is_off { refusal.cured_by("-mllvm=-enable-unroll-and-jam") } else { refusal }
    }

    fn prohibition(&self, id: AnnotationId, change: Change) -> Vec<Decision> {
        let copies = self.copies_for(id);
        let defiance = copies.iter().find_map(|copy| copy.deeds().find(|(_, deed)| deed.makes(change)));
        let then =
            |(step, _): (StepId, Deed)| format!("The loop was then {} by `{}`.", change.participle(), self.pass(step));
        if let Some(loss) = self.losses_before_service(id, change).first() {
            let mut lost = self.lost(loss);
            if let Some(defiance) = defiance.filter(|(step, _)| *step > loss.step) {
                lost.message += &format!(" {}", then(defiance));
            }
            return vec![lost];
        }
        if let Some((step, deed)) = defiance {
            return vec![Decision::new(Outcome::Refused, Some(step), format!("{deed} all the same."))];
        }
        let met_its_pass = |copy: &LoopCopy| {
            copy.entry
                .ended
                .is_none_or(|end| self.servings(change, copy.entry.function).first().is_some_and(|&step| step <= end))
        };
        match copies
            .last()
            .filter(|_| !copies.iter().any(met_its_pass))
            .and_then(|copy| Some((copy, copy.entry.ended?)))
        {
            Some((copy, step)) => vec![Decision::new(Outcome::Removed, Some(step), self.removal(copy, step))],
            None => {
                let obeyed = format!("Obeyed: the loop was not {}.", change.participle());
                vec![self.unless_stopped(Decision::new(Outcome::Applied, None, obeyed))]
            }
        }
    }

    /// A request that its pass has seen is spent, and dropping it then loses nothing. Nor does a remainder need it.
    fn losses_before_service(&self, id: AnnotationId, change: Change) -> Vec<&Event> {
        let copies = self.copies_for(id);
        let is_spent =
            |event: &Event| self.servings(change, event.function).first().is_some_and(|&step| step <= event.step);
        let speaks = |event: &Event| {
            let has_it = |copy: &LoopCopy| {
                event.loops.contains(&copy.id) && copy.remainder_since.is_none_or(|step| event.step <= step)
            };
            event.loops.is_empty() || copies.iter().any(has_it)
        };
        let drops = self
            .events_of(id)
            .iter()
            .filter(|event| event.fate == Fate::Dropped && event.severity == Severity::Warning);
        drops.copied().filter(|event| !is_spent(event) && speaks(event)).collect()
    }

    pub(super) fn removal(&self, copy: &LoopCopy, step: StepId) -> String {
        let is_cause = |deed: &Deed| matches!(deed, Deed::FullyUnrolled { .. } | Deed::Idiom(_));
        let cause = copy.deeds().map(|(_, deed)| deed).filter(is_cause).last();
        let cause = cause.map(|deed| format!(" {deed}.")).unwrap_or_default();
        format!("Its loop was removed first, by `{}`.{cause}", self.pass(step))
    }

    /// The remarks of the serving pass that bear on this change.
    fn said<'r>(&self, copy: &LoopCopy<'r>, change: Change, step: StepId) -> Vec<&'r Remark> {
        let bears = |remark: &Remark| change != Change::Vectorize || !is_about_interleaving(remark);
        copy.remarks.iter().filter(|&&(at, remark)| at == step && bears(remark)).map(|&(_, remark)| remark).collect()
    }

    /// Clang puts the later of two requests in the follow-up list of the earlier, where it waits.
    fn awaited(&self, request: Request, copy: &LoopCopy) -> Option<String> {
        let earlier = self.annotation(request.id)?.within.as_deref()?.strip_prefix("llvm.loop.")?.split('.').next()?;
        let change = match earlier {
            "vectorize" => Change::Vectorize,
            "distribute" => Change::Distribute,
            "unroll_and_jam" => Change::UnrollAndJam,
            _ => Change::Unroll,
        };
        let why = format!("clang ties it to the loop's `{earlier}` request, which was not carried out.");
        answer(copy, change).is_none().then_some(why)
    }

    fn servings(&self, change: Change, function: model::GlobalId) -> &[StepId] {
        change.server().map_or(&[], |(transform, _)| self.runs_of(transform, function))
    }

    pub(super) fn runs_of(&self, transform: Transform, function: model::GlobalId) -> &[StepId] {
        let runs = self.loop_pass_runs.iter().find(|(known, _)| *known == transform);
        runs.and_then(|(_, runs)| runs.get(&function)).map_or(&[], Vec::as_slice)
    }

    fn copies_for(&self, id: AnnotationId) -> Vec<LoopCopy<'_>> {
        self.annotation(id).and_then(|entry| entry.in_loop).map_or(Vec::new(), |root| self.families.copies(root))
    }

    /// A property's one integer operand.
    fn value(&self, id: AnnotationId) -> Option<u32> {
        let tables = &self.conclusions.tables;
        match tables.operands(*self.observer.input.properties.get(&id)?).get(1) {
            Some(NodeOperand::Value(value)) => tables.integer(*value)?.try_into().ok(),
            Some(_) => None,
            // From LLVM 24, an `enable` has no operand.
            None => self.annotation(id)?.key.ends_with(".enable").then_some(1),
        }
    }

    fn sibling_value(&self, id: AnnotationId, key: &str) -> Option<u32> {
        let own = self.annotation(id)?.in_loop;
        let is_sibling = |other: &&AnnotationId| {
            self.annotation(**other).is_some_and(|entry| entry.in_loop == own && entry.key == key)
        };
        self.value(*self.observer.input.properties.keys().filter(is_sibling).min()?)
    }

    /// What a vector loop with no remainder tells its live lanes by.
    fn is_lane_mask(&self, instruction: &ir::Instruction) -> bool {
        let (tables, outline) = (&self.conclusions.tables, &self.conclusions.outline);
        let callee = tables.callee(instruction).map_or("", |id| outline.global_name(id));
        let compares_lanes = tables.shape(instruction.shape).is_some_and(|shape| {
            (shape.opcode, shape.predicate) == (Opcode::ICmp, Some(Predicate::Ule)) && shape.result_type.lanes > 0
        });
        compares_lanes
            || ["llvm.get.active.lane.mask", "llvm.experimental.get.vector.length"]
                .iter()
                .any(|name| callee.starts_with(name))
    }
}

fn answer(copy: &LoopCopy, change: Change) -> Option<(StepId, Deed)> {
    copy.deeds().find(|(_, deed)| deed.answers(change))
}

fn invalid_amount(request: Request) -> Option<String> {
    let (what, most) = match request.change {
        Change::Vectorize => ("width", WIDEST),
        Change::Interleave => ("count", MOST_INTERLEAVED),
        _ => return None,
    };
    request.amount.filter(|&amount| !amount.is_power_of_two() || amount > most)?;
    Some(format!("The vectorizer takes only a {what} that is a power of two, up to {most}."))
}

fn capitalized(sentence: &str) -> String {
    let first = sentence.ceil_char_boundary(1);
    sentence[..first].to_uppercase() + &sentence[first..]
}
