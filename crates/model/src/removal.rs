//! Which annotations a second run can do without.

use crate::ledger::{Annotation, Carrier};
use crate::{Class, StepId};

impl Annotation {
    /// Why [`crate::run::TraceRequest::without`] cannot take it out, if it cannot.
    pub fn why_it_stays(&self) -> Option<&'static str> {
        match self.class {
            _ if self.born != StepId(0) => Some("a pass added this annotation, so the input has no hint to take out"),
            _ if self.within.is_some() => {
                Some("this hint is in another's follow-up list, and cannot be taken out alone")
            }
            _ if matches!(self.carrier, Carrier::Global(_)) => {
                Some("only a hint on a loop or an instruction can be taken out")
            }
            Class::LoopProperty | Class::Metadata | Class::Intrinsic => None,
            _ => Some("only a loop property, metadata or a hint's call can be taken out"),
        }
    }
}
