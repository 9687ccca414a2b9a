//! What the page shows of one function between two steps.

use serde::{Deserialize, Serialize};

use crate::{GlobalId, StepId};

/// The body of `POST /page/traces/{id}/step`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub span: Span,
}

/// One function, from one step to a later one or the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub function: GlobalId,
    pub base: StepId,
    pub step: StepId,
}
