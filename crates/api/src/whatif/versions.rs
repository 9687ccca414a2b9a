//! One input on every installed LLVM. `passtrail compare --all-versions --format json` prints this too.

use model::{Severity, StepId};
use serde::{Deserialize, Serialize};

use crate::place::Place;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Versions {
    /// Oldest first.
    pub runs: Vec<VersionRun>,
    /// The answer in a sentence. Backticks enclose code.
    pub summary: String,
    /// The hints and annotations that do not fare alike in all, the most telling first.
    pub rows: Vec<VersionRow>,
    pub rows_omitted: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionRun {
    pub llvm: u32,
    /// On a server, the id of its trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// Why it did not run to the end. It then has no part in any row.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionRow {
    /// A hint's text, or an annotation's key.
    pub subject: String,
    pub function: Option<String>,
    pub line: Option<u32>,
    /// One for each run. `None` where that run has no such hint or annotation, or has a problem.
    pub outcomes: Vec<Option<VersionOutcome>>,
    pub changes: Vec<VersionChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionOutcome {
    /// A verdict, or else the annotation's fates, or `kept`. This alone is compared.
    pub outcome: String,
    pub severity: Severity,
    /// Those of the most telling event.
    pub pass: Option<String>,
    pub step: Option<StepId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

/// Two versions that differ, with none that ran between them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionChange {
    pub from: u32,
    pub to: u32,
}

/// It names one version only if the one before it was run too.
impl std::fmt::Display for VersionChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let VersionChange { from, to } = *self;
        if from + 1 == to { write!(f, "in LLVM {to}") } else { write!(f, "between LLVM {from} and {to}") }
    }
}

impl std::fmt::Display for VersionOutcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.outcome)?;
        self.pass.iter().try_for_each(|pass| write!(f, " ({pass})"))
    }
}
