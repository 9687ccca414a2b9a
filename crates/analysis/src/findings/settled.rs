//! Copies of a loop and changes of its depth are the daily work of an `-O` pipeline, and LLVM's own properties are made
//! to survive them. So these findings are warnings only while nothing has settled what the property comes to.

use model::Severity;
use model::cause::{Cause, FindingCause};
use model::ledger::{Finding, Outline};
use model::passes::{self, Transform};

use super::{Context, Detector};
use crate::Set;
use crate::ledger::Tracker;
use crate::program::Module;

pub struct UnlessSettled {
    find: fn(&Context, &mut Vec<Finding>),
    found: Vec<usize>,
    consumed: Set<model::AnnotationId>,
}

impl UnlessSettled {
    pub fn new(find: fn(&Context, &mut Vec<Finding>)) -> Self {
        UnlessSettled { find, found: Vec::new(), consumed: Set::default() }
    }
}

impl Detector for UnlessSettled {
    fn after_step(&mut self, context: &Context, list: &mut Vec<Finding>) {
        let first = list.len();
        (self.find)(context, list);
        self.found.extend(first..list.len());
        let changes = context.outcome.property_changes.iter();
        self.consumed.extend(changes.filter(|change| change.consumed).map(|change| change.annotation));
    }

    /// A copy that went unserved is then `unfulfilled`, and one that was served twice is `applied-twice`.
    fn at_end(&mut self, _: &Module, tracker: &Tracker, outline: &Outline, list: &mut Vec<Finding>) {
        let is_whole_pipeline =
            outline.passes.iter().any(|pass| passes::lookup(&pass.name).does(Transform::WarnOfLeftoverRequests));
        for &at in &self.found {
            let finding = &mut list[at];
            let is_settled = |id| tracker.entry(id).is_some() && (is_whole_pipeline || self.consumed.contains(&id));
            // Each pair of causes has one sentence.
            let harmless = match finding.cause {
                Cause::Finding(FindingCause::GovernsCopies) => FindingCause::CopiesCannotMatter,
                Cause::Finding(FindingCause::NewDepth) => FindingCause::DepthCannotMatter,
                _ => continue,
            };
            if finding.annotation.is_some_and(is_settled) {
                (finding.cause, finding.severity) = (harmless.into(), Severity::Info);
            }
        }
    }
}
