//! Comparisons, reductions and live queries.
//!
//! | route | request | response |
//! | --- | --- | --- |
//! | `GET /page/traces/{left}/compare/{right}` | | [`Comparison`] |
//! | `GET /page/traces/{id}/resume/{step}` | | [`Resumption`] |
//! | `POST /page/traces/{id}/restore` | [`EventRef`] of a drop | [`Restoration`] |
//! | `POST /page/traces/{id}/backtrace` | [`EventRef`] of a drop | the names of functions, innermost first |
//! | `POST /page/traces/{id}/matter` | [`Question`] | [`Effect`] |
//! | `POST /page/traces/{id}/policy` | [`PolicyQuery`] | [`PolicyOutcome`] |
//! | `POST /page/traces/{id}/reduce` | [`EventRef`] | [`Reduction`] |
//! | `POST /page/traces/{id}/scalars` | [`ScalarsQuery`] | [`Scalars`] |
//! | `POST /page/traces/{id}/versions` | | [`Versions`] |
//!
//! The `POST` routes run LLVM, and answer when it is done; leaving cancels them. If the server lacks
//! the trace's LLVM they give a 422 that says so. Going to a policy's run or turning off a pass run needs no
//! route: it is a new run, with more `rules` or `skip` in its request.

mod comparison;
mod matter;
mod policy;
mod scalars;
mod versions;

pub use comparison::*;
pub use matter::*;
pub use policy::*;
pub use scalars::*;
use serde::{Deserialize, Serialize};
pub use versions::*;

use model::run::TraceRequest;
use model::{AnnotationId, Fate, StepId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventRef {
    pub step: StepId,
    pub annotation: AnnotationId,
    pub fate: Fate,
}

/// The same run again, with a dropped annotation put back, or left dropped if a rule had put it back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restoration {
    /// The new trace, to open or to compare with the old.
    pub trace: String,
    pub rule: String,
    /// The step at which the rule first acted. `None` if it found nothing to put the annotation on.
    pub restored_at: Option<StepId>,
    pub difference: Difference,
    /// The answer in plain sentences. Backticks enclose code.
    pub message: String,
    /// Set if LLVM trusts this annotation for correctness.
    pub caution: Option<String>,
}

/// A small input on which one pass gives the same fate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduction {
    /// A lit test for stock `opt`. Traced as it is, its RUN line gives the pass.
    pub test: String,
    /// A name to save it under.
    pub file_name: String,
    /// What its RUN line gives to `-passes=`.
    pub passes: String,
    pub lines_before: u32,
    pub lines_after: u32,
    /// False if time ran out, so that it could be smaller still.
    pub minimal: bool,
}

/// A run that goes on from a step's IR, for the user to edit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resumption {
    /// The IR after the step, the same LLVM and options, and the rest of the pipeline.
    pub request: TraceRequest,
    /// How far the new run may be expected to follow the old.
    pub note: String,
}
