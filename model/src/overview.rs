//! What the page shows of a whole trace: summary, steps, trail and histories.

use serde::{Deserialize, Serialize};

use crate::place::Place;
use crate::run::Run;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Query {
    /// Gives a [`Head`].
    Head,
}

/// What the page needs of a trace before it can draw anything else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub run: Run,
    /// With the input, which is step 0.
    pub steps: u32,
    /// Where the worst news is.
    pub start: Place,
}
