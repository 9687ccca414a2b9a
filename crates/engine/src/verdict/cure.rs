//! A flag that LLVM's reason points to may only uncover the next obstacle, so a cure is tried before it is offered.

use std::collections::BTreeSet;

use model::verdict::{Outcome, Verdict};

/// `run_with` gives the verdicts of the same run with one more flag.
pub(crate) fn keep_proven(verdicts: &mut [Verdict], run_with: impl Fn(&str) -> Option<Vec<Verdict>>) {
    let flags: BTreeSet<_> = verdicts.iter().filter_map(|verdict| verdict.cure.clone()).collect();
    for flag in flags {
        let cured = run_with(&flag).unwrap_or_default();
        for verdict in verdicts.iter_mut().filter(|verdict| verdict.cure.as_ref() == Some(&flag)) {
            let again = cured.iter().find(|again| again.location == verdict.location && again.text == verdict.text);
            if again.is_none_or(|again| again.outcome != Outcome::Applied) {
                verdict.cure = None;
            }
        }
    }
}
