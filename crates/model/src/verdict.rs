//! What became of each hint and each loop of the source. All of it is stored as JSON.

use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::{AnnotationId, LoopId, Severity, StepId};

/// The last word on one pragma, or on a builtin, attribute or qualifier that is a hint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Verdict {
    /// In the user's text. For a hint in a header, the line that includes it, or 0.
    pub line: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Its `location` is in another file than the user's text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_header: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<HintKind>,
    /// Where the copy is that the verdict leads with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// As clang read it, with macros expanded. A pragma that asks for several things has a verdict for each.
    pub text: String,
    pub outcome: Outcome,
    /// Plain sentences. Backticks enclose code.
    pub message: String,
    /// For `lost` and `ignored`: the message without its opening, which says no more than `outcome` and `pass`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The step that decided it. `None` if no pass did.
    pub step: Option<StepId>,
    /// That step's pass.
    pub pass: Option<String>,
    pub annotation: Option<AnnotationId>,
    /// For a warning with no `annotation`: the key that the plainest hint of its kind has in the IR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// A flag for clang with which a second run applied it, such as `-fopenmp-simd`. An `-O` level replaces the pipeline.
    pub cure: Option<String>,
    /// With a profile, the largest count in its statement, or else in its function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// An ignored `restrict` for which no loop was found to pay. There can be hundreds, so summaries tell them together.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub minor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// A pass dropped it before the one that serves it saw it.
    Lost,
    /// LLVM would not or did otherwise, a profile overrode it, or no pass of the pipeline serves it.
    Refused,
    /// Clang put nothing in the IR for it.
    Ignored,
    /// Its loop or statement was removed first.
    Removed,
    /// LLVM stopped first, or only a stage that was not run can settle it.
    Undecided,
    Applied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum HintKind {
    Loop,
    Nontemporal,
    Branch,
    Assumption,
    Annotation,
    Restrict,
    /// An attribute of a function, such as `#[inline]`.
    Function,
}

/// What is known of the source besides its verdicts. A trace before format 3 has none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceNotes {
    pub loops: Vec<LoopAccount>,
    /// In the order of their steps.
    pub remarks: Vec<LoopRemark>,
    /// The user's own headers that hold a hint or a loop.
    pub headers: Vec<Header>,
}

/// What LLVM made of one loop of the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopAccount {
    /// One for each instance of a template.
    pub loops: Vec<LoopId>,
    pub vectorized: bool,
    pub message: String,
    /// The last step that the message tells of.
    pub step: Option<StepId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopRemark {
    pub subject: LoopId,
    pub step: StepId,
    pub kind: ir::RemarkKind,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub file: String,
    pub text: String,
}

/// Of the parameters of a `prof` annotation. `None` for an expectation's weights and a profile of values.
pub fn largest_count(parameters: &str) -> Option<u64> {
    if parameters.contains("VP") || parameters.contains("expected") {
        return None;
    }
    parameters.split([' ', ',', '}']).filter_map(|word| word.parse().ok()).max()
}

impl Verdict {
    /// A `restrict` that works. There can be hundreds, so summaries only count them.
    pub fn is_routine(&self) -> bool {
        self.kind == Some(HintKind::Restrict) && self.outcome == Outcome::Applied
    }
}

impl Outcome {
    /// Less is more telling. A hint that went with its code is the least.
    pub fn rank(self) -> (bool, Outcome) {
        (self == Outcome::Removed, self)
    }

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
