//! Verdicts on hints that state something and ask for no change: expectations, assumptions and `annotate`.

use ir::NodeOperand;
use model::ledger::Event;
use model::passes::Transform;
use model::verdict::Outcome;
use model::{AnnotationId, Fate, NodeId, Severity};

use super::hint::{Ask, Hint};
use super::observer::ANNOTATION_SECTION;
use super::{Decision, Evidence};

/// Of the annotations that one hint can become or be merged into.
const MOST_FORMS: usize = 64;

impl Evidence<'_> {
    pub(super) fn fact(&self, first: AnnotationId, hint: &Hint) -> Vec<Decision> {
        let ask = &hint.ask;
        let is_expectation = matches!(ask, Ask::Expect | Ask::Likely { .. });
        if let Some(event) = self.unused_expectation(first).filter(|_| is_expectation) {
            let message = "No branch, `switch` or `select` tests its value directly, so it does nothing: `lower-expect` runs \
                           before variables are promoted and calls are inlined. Put it around the condition itself.";
            return vec![Decision::new(Outcome::Refused, Some(event.step), message)];
        }
        // An expectation on `a || b` becomes weights on each branch that leads there, so a hint has a tree of forms.
        let (mut forms, mut next, mut decisions) = (vec![(first, None)], 0, Vec::new());
        if is_expectation && let Some(event) = self.events_of(first).iter().find(|event| event.fate == Fate::Converted)
        {
            forms.extend(self.weights_added_beside(event, hint).map(|id| (id, Some(*event))));
        }
        while let Some(&(id, conversion)) = forms.get(next).filter(|_| next < MOST_FORMS) {
            next += 1;
            let by_profile = if is_expectation { self.met_profile(id) } else { None };
            if let Some(decision) = by_profile.or_else(|| self.cleared_away(id)) {
                decisions.push(Decision { annotation: Some(id), ..decision });
                continue;
            }
            let ended = self.annotation(id).and_then(|entry| entry.ended);
            let goes_on = |event: &&Event| match event.fate {
                Fate::Converted => Some(event.step) == ended,
                Fate::Merged => Some(event.step) == ended || is_expectation,
                _ => false,
            };
            let removed = if conversion.is_some() { "What it had become was removed by" } else { "Removed by" };
            let losses = self.losses(id, removed);
            let successors: Vec<_> = self.events_of(id).iter().copied().filter(goes_on).collect();
            if ended.is_none() || (losses.is_empty() && successors.is_empty()) {
                decisions.push(self.standing(id, conversion, ask));
            }
            for event in successors {
                let conversion = conversion.or((event.fate == Fate::Converted).then_some(event));
                match event.became.filter(|&other| other != id) {
                    Some(other) if forms.iter().any(|&(known, _)| known == other) => {}
                    Some(other) => forms.push((other, conversion)),
                    None if ended.is_some() => decisions.push(self.standing(id, conversion, ask)),
                    None => {}
                }
            }
            decisions.extend(losses.into_iter().map(|loss| Decision { annotation: Some(id), ..loss }));
        }
        if is_expectation { self.with_any_weights_left(decisions) } else { decisions }
    }

    /// The weights that the converting pass put on other branches of the same expression. The ledger does not tie them
    /// to the expectation if a `!!` or a comparison stands between.
    fn weights_added_beside(&self, conversion: &Event, hint: &Hint) -> impl Iterator<Item = AnnotationId> {
        let (events, places) = (&self.conclusions.ledger.events, hint.places(&hint.lines));
        let from_step = &events[events.partition_point(|event| event.step < conversion.step)..];
        let is_beside = move |entry: &model::ledger::Annotation| {
            (entry.key.as_str(), entry.function) == ("prof", conversion.function)
                && self.place(entry.line, entry.location).is_some_and(|place| places.contains(&place))
        };
        let of_step = from_step.iter().take_while(|event| event.step == conversion.step);
        let added = of_step.filter(|event| event.fate == Fate::Added).map(|event| event.annotation);
        added.filter(move |&id| self.annotation(id).is_some_and(&is_beside))
    }

    /// Passes copy weights freely, as onto the `select` that joins two conditions. An expectation that was served holds
    /// while any of them is left.
    fn with_any_weights_left(&self, mut decisions: Vec<Decision>) -> Vec<Decision> {
        let with = |outcome| decisions.iter().find(|decision| decision.outcome == outcome);
        let Some(mut applied) = with(Outcome::Applied).cloned() else { return decisions };
        let loss = with(Outcome::Lost).and_then(|loss| loss.step);
        applied.message.extend(loss.map(|step| format!(" `{}` dropped a copy of its weights.", self.pass(step))));
        decisions.retain(|decision| decision.outcome == Outcome::Refused);
        decisions.push(applied);
        decisions
    }

    /// The decision on a form that no pass took away. `conversion` is the first on the way to it.
    fn standing(&self, id: AnnotationId, conversion: Option<&Event>, ask: &Ask) -> Decision {
        let is_expectation = matches!(ask, Ask::Expect | Ask::Likely { .. });
        let weights = self.annotation(id).filter(|entry| entry.key == "prof").map(|entry| &entry.parameters);
        let step = conversion.map(|event| event.step);
        self.unless_stopped(match (conversion, weights) {
            (_, Some(weights)) => {
                Decision::new(Outcome::Applied, step, format!("It became branch weights: `{weights}`."))
            }
            (Some(_), None) if is_expectation => Decision::new(Outcome::Applied, step, "It became branch weights."),
            (None, None) if is_expectation => {
                Decision::new(Outcome::Refused, None, "No pass of this pipeline reads it; `lower-expect` does.")
            }
            (Some(event), None) => Decision::new(Outcome::Applied, step, &event.message),
            (None, None) if matches!(ask, Ask::Assume { .. }) => {
                Decision::new(Outcome::Applied, None, "The assumption stayed to the end, for every pass to use.")
            }
            (None, None) => Decision::new(Outcome::Applied, None, "It is still in the final IR."),
        })
    }

    /// An assumption that lasted until the pass whose job is to remove those that have served.
    fn cleared_away(&self, id: AnnotationId) -> Option<Decision> {
        let entry = self.annotation(id).filter(|entry| entry.key == "llvm.assume")?;
        let step = entry.ended.filter(|&step| model::passes::lookup(self.pass(step)).exists_to_remove(&entry.key))?;
        let was_lost = self.losses(id, "").iter().any(|loss| loss.outcome == Outcome::Lost);
        let message =
            format!("The assumption was there for every pass to use, until `{}` cleared it away.", self.pass(step));
        (!was_lost).then(|| Decision::new(Outcome::Applied, None, message))
    }

    /// A decision for each drop that an engineer should look at, and one for the harmless end, if it came to that.
    pub(super) fn losses(&self, id: AnnotationId, removed: &str) -> Vec<Decision> {
        let is_loss = |event: &&&Event| event.fate == Fate::Dropped && event.severity == Severity::Warning;
        let lost = self.events_of(id).iter().filter(is_loss).map(|event| self.lost(event));
        let ended = self.annotation(id).and_then(|entry| entry.ended);
        let last = self.events_of(id).iter().rfind(|event| matches!(event.fate, Fate::Deleted | Fate::Dropped));
        let last = last.filter(|event| Some(event.step) == ended && !is_loss(event)).map(|event| {
            Decision::new(
                Outcome::Removed,
                Some(event.step),
                format!("{removed} `{}`. {}", self.pass(event.step), event.message),
            )
        });
        lost.chain(last).collect()
    }

    /// The drop of an expectation by the very pass that reads it.
    fn unused_expectation(&self, id: AnnotationId) -> Option<&Event> {
        let readers = model::catalog::lookup(&self.annotation(id)?.key)?.consumers;
        let is_refusal = |event: &&Event| {
            (event.fate, event.severity) == (Fate::Dropped, Severity::Warning)
                && readers.contains(&self.pass(event.step))
        };
        self.events_of(id).iter().copied().find(is_refusal)
    }

    /// A profile's counts replace the weights that an expectation gave.
    fn met_profile(&self, id: AnnotationId) -> Option<Decision> {
        let contents = self.observer.contents.as_ref()?.get(&id)?;
        let is_replacement = |event: &&&Event| {
            matches!(event.fate, Fate::Rewritten | Fate::Dropped)
                && super::does(self.pass(event.step), Transform::ApplyProfile)
        };
        let step = self.events_of(id).iter().find(is_replacement)?.step;
        let expected =
            contents.iter().rfind(|(at, _)| *at < step).map_or(Vec::new(), |&(_, node)| self.likeliest(node));
        let counted = contents.iter().find(|(at, _)| *at == step).map_or(Vec::new(), |&(_, node)| self.likeliest(node));
        Some(if counted.iter().any(|index| expected.contains(index)) {
            Decision::new(
                Outcome::Applied,
                Some(step),
                "The profile's counts took the place of its weights, and agree with it.",
            )
        } else {
            Decision::new(
                Outcome::Refused,
                Some(step),
                "The profile overrode it: by its counts, the branch does not go as expected.",
            )
        })
    }

    /// Which of a node's branch weights are the largest. The cases of a switch that have no attribute tie.
    fn likeliest(&self, node: NodeId) -> Vec<usize> {
        let tables = &self.conclusions.tables;
        let weights = tables.operands(node).iter().filter_map(|operand| match operand {
            // A weight is unsigned, and prints as signed.
            NodeOperand::Value(value) => Some(tables.integer(*value)? as u32),
            _ => None,
        });
        let largest = weights.clone().max();
        weights.enumerate().filter(|&(_, weight)| Some(weight) == largest).map(|(index, _)| index).collect()
    }

    /// On a function, global or field, `annotate` leaves no call in its own line. Its string shows that it is there.
    pub(super) fn annotation_string(&self, text: &str) -> Option<Decision> {
        let string = format!("c\"{}\\00\"", escaped(text));
        let holds = |line: &str| line.contains(ANNOTATION_SECTION) && line.contains(&string);
        self.observer.input.annotation_strings.iter().find(|line| holds(line))?;
        Some(self.unless_stopped(if String::from_utf8_lossy(self.final_ir).lines().any(holds) {
            Decision::new(Outcome::Applied, None, "It is still in the final IR.")
        } else {
            Decision::new(Outcome::Removed, None, "It went with the code that it was on.")
        }))
    }
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| if byte.is_ascii() { char::from(byte).into() } else { format!("\\{byte:02X}") }).collect()
}
