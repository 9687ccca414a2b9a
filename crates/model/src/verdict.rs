//! What became of each pragma in C or C++ source. Verdicts are stored as JSON.

use serde::{Deserialize, Serialize};

use crate::{AnnotationId, Severity, StepId};

/// The last word on one pragma, `__builtin_expect`, `__builtin_assume` or `annotate` attribute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Verdict {
    /// In the user's text.
    pub line: u32,
    /// As the user wrote it: `#pragma unroll 4`. A pragma that asks for several things has a verdict for each.
    pub text: String,
    pub outcome: Outcome,
    /// Plain sentences. Backticks enclose code.
    pub message: String,
    /// The step that decided it.
    pub step: Option<StepId>,
    /// That step's pass.
    pub pass: Option<String>,
    pub annotation: Option<AnnotationId>,
    /// A flag for clang that would change the outcome, such as `-fopenmp-simd`. An `-O` level replaces the pipeline.
    pub cure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// A pass dropped it while its code lived on.
    Lost,
    /// LLVM saw it and would not, or no pass of the pipeline serves it.
    Refused,
    /// Clang put nothing in the IR for it.
    Ignored,
    /// Its loop or statement was removed first.
    Removed,
    /// LLVM crashed or hit a limit before it was settled.
    Undecided,
    Applied,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Outcome::Lost => "lost",
            Outcome::Refused => "refused",
            Outcome::Ignored => "ignored",
            Outcome::Removed => "removed",
            Outcome::Undecided => "undecided",
            Outcome::Applied => "applied",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Outcome::Lost | Outcome::Refused | Outcome::Ignored => Severity::Warning,
            Outcome::Removed | Outcome::Undecided | Outcome::Applied => Severity::Info,
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}
