//! How often a hint's code ran, by a profile.

use std::collections::{BTreeMap, HashMap};

use model::passes::Transform;
use model::verdict::largest_count;
use model::{GlobalId, StepId};

use super::hint::Hint;
use super::{Evidence, Place, does};

/// The largest count in each line and in each function. Both are empty with no profile.
#[derive(Default)]
pub(super) struct Heat {
    lines: BTreeMap<Place, u64>,
    functions: HashMap<GlobalId, u64>,
}

impl Evidence<'_> {
    pub(super) fn heat(&self) -> Heat {
        let mut heat = Heat::default();
        if self.observer.contents.is_none() {
            return heat;
        }
        // Expectations and loop passes make weights too, which count nothing.
        let is_in_input = self.has_front_end_profile();
        let is_counted =
            |born| if born == StepId(0) { is_in_input } else { does(self.pass(born), Transform::ApplyProfile) };
        let annotations = self.conclusions.ledger.annotations.iter();
        for entry in annotations.filter(|entry| entry.key == "prof" && is_counted(entry.born)) {
            let Some(count) = largest_count(&entry.parameters) else { continue };
            let raise = |known: &mut u64| *known = count.max(*known);
            raise(heat.functions.entry(entry.function).or_default());
            if let Some(place) = self.place(entry.line, entry.location) {
                raise(heat.lines.entry(place).or_default());
            }
        }
        heat
    }
}

impl Heat {
    pub fn of(&self, hint: &Hint, function: Option<GlobalId>) -> Option<u64> {
        let own = self.lines.range(hint.places(&hint.extent)).map(|(_, &count)| count).max();
        own.or_else(|| self.functions.get(&function?).copied())
    }
}
