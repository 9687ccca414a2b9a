//! Verdicts on hints that only the code generator reads: non-temporal accesses, unpredictable branches, pipelining and
//! the alignment of loops.

use model::AnnotationId;
use model::verdict::Outcome;

use super::{Decision, Evidence};

pub(crate) const AWAITS_CODE_GENERATOR: &str =
    "It is still in the final IR. Only the code generator can settle it: trace that too, with `--codegen`.";

impl Evidence<'_> {
    pub(super) fn for_code_generator(&self, id: AnnotationId) -> Vec<Decision> {
        let mut decisions = self.losses(id, "Removed by");
        if decisions.is_empty() || self.annotation(id).is_some_and(|entry| entry.ended.is_none()) {
            decisions.push(self.unless_stopped(Decision::new(Outcome::Undecided, None, AWAITS_CODE_GENERATOR)));
        }
        decisions
    }
}
