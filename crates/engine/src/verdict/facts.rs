//! Verdicts on hints that state something and ask for no change: expectations, assumptions and `annotate`.

use model::verdict::Outcome;
use model::{AnnotationId, Fate};

use super::ask::Ask;
use super::{Decision, Evidence};

pub(super) const ANNOTATION_SECTION: &str = "section \"llvm.metadata\"";
/// A hint can change its form more than once, but never in a circle.
const MOST_FORMS: usize = 8;

impl Evidence<'_> {
    pub(super) fn fact(&self, first: AnnotationId, ask: &Ask) -> Vec<Decision> {
        let (mut id, mut conversion, mut decisions) = (first, None, Vec::new());
        for _ in 0..MOST_FORMS {
            let ended = self.annotation(id).and_then(|entry| entry.ended);
            let mut events = self.events_of(id).iter();
            let successor =
                events.rfind(|event| matches!(event.fate, Fate::Converted | Fate::Merged) && Some(event.step) == ended);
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
        decisions.push(self.undecided().unwrap_or_else(|| match (ask, conversion) {
            (Ask::Expect, Some(event)) => {
                let weights =
                    self.annotation(id).map(|entry| format!(": `{}`", entry.parameters)).filter(|_| id != first);
                Decision::new(
                    Outcome::Applied,
                    Some(event.step),
                    format!("It became branch weights{}.", weights.unwrap_or_default()),
                )
            }
            (Ask::Expect, None) => {
                Decision::new(Outcome::Refused, None, "No pass of this pipeline reads it; `lower-expect` does.")
            }
            (_, Some(event)) => Decision::new(Outcome::Applied, Some(event.step), &event.message),
            (Ask::Assume, None) => {
                Decision::new(Outcome::Applied, None, "The assumption stayed to the end, for every pass to use.")
            }
            (_, None) => Decision::new(Outcome::Applied, None, "It is still in the final IR."),
        }));
        decisions
    }

    /// On a function, global or field, `annotate` leaves no call in its own line. Its string shows that it is there.
    pub(super) fn annotation_string(&self, text: &str) -> Option<Decision> {
        let holds =
            |line: &str| line.contains(ANNOTATION_SECTION) && line.contains(&format!("c\"{}\\00\"", escaped(text)));
        self.observer.annotation_strings.iter().find(|line| holds(line))?;
        Some(self.undecided().unwrap_or_else(|| {
            if String::from_utf8_lossy(self.final_ir).lines().any(holds) {
                Decision::new(Outcome::Applied, None, "It is still in the final IR.")
            } else {
                Decision::new(Outcome::Removed, None, "It went with the code that it was on.")
            }
        }))
    }
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| if byte.is_ascii() { char::from(byte).into() } else { format!("\\{byte:02X}") }).collect()
}
