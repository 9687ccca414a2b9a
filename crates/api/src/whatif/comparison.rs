//! Two runs side by side. Each id belongs to the trace of its own side.

use serde::{Deserialize, Serialize};

use model::run::Failure;
use model::{AnnotationId, Fate, GlobalId, LoopId, Severity, StepId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub left: T,
    pub right: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub runs: Sides<RunSummary>,
    /// The answer in plain sentences, the most telling first. Backticks enclose code.
    pub summary: Vec<String>,
    /// `None` if the same passes made the same changes throughout.
    pub parting: Option<Parting>,
    /// Those that fared differently come first, and among them the warnings.
    pub annotations: Vec<AlignedAnnotation>,
    /// Further rows, left out of a long list.
    pub annotations_omitted: u32,
    /// Of the final IR as a whole.
    pub difference: Difference,
    /// The functions as they ended. Those that differ come first.
    pub functions: Vec<AlignedFunction>,
    pub functions_omitted: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    /// What sets this run apart from the other, in short: `LLVM 19`.
    pub label: String,
    pub llvm: String,
    pub passes: String,
    pub rules: Vec<String>,
    /// It was run with rules, or with a pass run turned off.
    pub altered: bool,
    pub last_step: StepId,
    pub failure: Option<Failure>,
}

/// The first change that the two runs do not share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parting {
    /// `None` for a run that changed the function no further.
    pub steps: Sides<Option<StepRef>>,
    pub function: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRef {
    pub step: StepId,
    pub pass: String,
    pub function: GlobalId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlignedAnnotation {
    pub key: String,
    pub parameters: String,
    pub function: String,
    pub line: Option<u32>,
    pub carrier: String,
    /// `None` for a run that never had it.
    pub histories: Sides<Option<History>>,
    pub differs: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub annotation: AnnotationId,
    /// In short: `dropped by instcombine`, `kept`.
    pub outcome: String,
    /// That of its worst event.
    pub severity: Severity,
    pub events: Vec<HistoryEvent>,
    pub events_omitted: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryEvent {
    pub at: StepRef,
    pub fate: Fate,
    pub severity: Severity,
    pub message: String,
}

/// How two pieces of IR differ, whatever their values are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    None,
    /// In metadata, attributes or annotation intrinsics alone.
    Annotations,
    Code,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlignedFunction {
    /// Demangled.
    pub name: String,
    /// `None` for a run that ended without it.
    pub ends: Sides<Option<FinalFunction>>,
    pub difference: Difference,
    /// The final IR with its metadata written in place. Empty if there is no difference.
    pub diff: Vec<DiffRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinalFunction {
    pub id: GlobalId,
    pub blocks: u32,
    pub instructions: u32,
    /// The loop tree, each loop before those in it.
    pub loops: Vec<FinalLoop>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinalLoop {
    pub id: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub header: String,
    pub line: Option<u32>,
    /// Such as `llvm.loop.unroll.count i32 4`.
    pub properties: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiffRow {
    /// The two texts can still differ in the numbers of unnamed values.
    Same(Sides<String>),
    Changed(Sides<Option<String>>),
    /// This many equal rows are not shown.
    Gap(u32),
    /// This many rows, equal or not, are left off the end of a long diff.
    Cut(u32),
}

impl<T> Sides<T> {
    pub fn as_ref(&self) -> Sides<&T> {
        Sides { left: &self.left, right: &self.right }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { left: change(self.left), right: change(self.right) }
    }

    pub fn try_map<U, E>(self, mut change: impl FnMut(T) -> Result<U, E>) -> Result<Sides<U>, E> {
        Ok(Sides { left: change(self.left)?, right: change(self.right)? })
    }

    pub fn zip<U>(self, other: Sides<U>) -> Sides<(T, U)> {
        Sides { left: (self.left, other.left), right: (self.right, other.right) }
    }

    pub fn both(self) -> [T; 2] {
        [self.left, self.right]
    }
}
