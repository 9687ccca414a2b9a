//! Verdicts on hints that state something and ask for no change: expectations, assumptions and `annotate`.

use ir::NodeOperand;
use model::ledger::Event;
use model::passes::Transform;
use model::verdict::Outcome;
use model::{AnnotationId, Fate, NodeId, Severity};

use super::hint::Ask;
use super::observer::ANNOTATION_SECTION;
use super::{Decision, Evidence};

/// A hint can change its form more than once, but never in a circle.
const MOST_FORMS: usize = 8;

impl Evidence<'_> {
    pub(super) fn fact(&self, first: AnnotationId, ask: &Ask) -> Vec<Decision> {
        let is_expectation = matches!(ask, Ask::Expect | Ask::Likely { .. });
        if let Some(event) = self.unused_expectation(first).filter(|_| is_expectation) {
            let message = "No branch, `switch` or `select` tests its value in the same function, and `lower-expect` runs \
                           before any inlining.";
            return vec![Decision::new(Outcome::Refused, Some(event.step), message)];
        }
        let (mut id, mut conversion, mut decisions) = (first, None, Vec::new());
        for _ in 0..MOST_FORMS {
            if let Some(decision) = self.met_profile(id).filter(|_| is_expectation) {
                return vec![Decision { annotation: Some(id), ..decision }];
            }
            let ended = self.annotation(id).and_then(|entry| entry.ended);
            let goes_on =
                |event: &&&Event| matches!(event.fate, Fate::Converted | Fate::Merged) && Some(event.step) == ended;
            let successor = self.events_of(id).iter().rfind(goes_on);
            let removed = if conversion.is_some() { "What it had become was removed by" } else { "Removed by" };
            let losses = self
                .losses(id, removed)
                .into_iter()
                .filter(|loss| successor.is_none() || loss.outcome == Outcome::Lost);
            decisions.extend(losses.map(|loss| Decision { annotation: Some(id), ..loss }));
            conversion = conversion.or(successor.filter(|event| event.fate == Fate::Converted));
            match successor.map(|event| event.became.filter(|&next| next != id)) {
                Some(Some(next)) => id = next,
                None if ended.is_some() && !decisions.is_empty() => return decisions,
                _ => break,
            }
        }
        let weights = self.annotation(id).filter(|entry| entry.key == "prof").map(|entry| &entry.parameters);
        let step = conversion.map(|event| event.step);
        decisions.push(self.unless_stopped(match (conversion, weights) {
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
        }));
        decisions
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
