//! The report that `trace --format json` and the API give. Fields may be added, never changed.

use serde::{Deserialize, Serialize};

use crate::cause::Cause;
use crate::location::Location;
use crate::run::{Failure, Note};
use crate::unwatched::Unwatched;
use crate::verdict::Verdict;
use crate::{AnnotationId, Class, Evidence, Fate, FindingKind, Language, LoopChange, LoopId, Severity, Stage, StepId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Report {
    /// The exact version, such as `22.1.0`.
    pub llvm: String,
    pub language: Language,
    /// The pipeline that LLVM was given.
    pub passes: String,
    pub rules: Vec<String>,
    /// A rule acted or a pass run was turned off, so this is not what stock LLVM does.
    pub altered: bool,
    /// The number of the last step.
    pub steps: u32,
    /// Set if LLVM crashed or hit a limit. The rest then covers the steps before.
    pub failure: Option<Failure>,
    pub notes: Vec<Note>,
    /// The classes and stages that the input has or implies, and that this run did not watch.
    pub unwatched: Vec<Unwatched>,
    /// For source: what became of each hint.
    pub verdicts: Vec<Verdict>,
    pub events: Vec<Event>,
    pub findings: Vec<Finding>,
    pub annotations: Vec<Annotation>,
    pub loops: Vec<Loop>,
    /// For Rust: what became of each bounds check that reached LLVM.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bounds_checks: Vec<BoundsCheck>,
}

/// What one step did to one annotation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Event {
    pub step: StepId,
    /// The name that `-passes=` takes, without parameters; `rule` for what a rule did.
    pub pass: String,
    /// Where the annotation is after the step, or where it last was.
    pub function: String,
    pub annotation: AnnotationId,
    pub key: String,
    /// The annotation's line in the input.
    pub line: Option<u32>,
    /// In the original source, if debug info says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    pub fate: Fate,
    /// Why, as a stable name. `message` is its wording.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = String))]
    pub cause: Cause,
    pub stage: Stage,
    pub evidence: Evidence,
    pub severity: Severity,
    pub message: String,
    /// The annotation that it was merged into or converted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub became: Option<AnnotationId>,
    /// With `backtrace`, on a drop whose carrier was erased or replaced: the functions that did it, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backtrace: Vec<String>,
}

/// A sign that an annotation no longer means what it meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Finding {
    pub kind: FindingKind,
    /// Why, as a stable name. `message` is its wording.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = String))]
    pub cause: Cause,
    pub step: StepId,
    /// As in an event; `input` at step 0.
    pub pass: String,
    pub function: String,
    pub annotation: Option<AnnotationId>,
    pub key: Option<String>,
    /// The annotation's line in the input, or else the loop's.
    pub line: Option<u32>,
    /// In the original source, if debug info says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    pub severity: Severity,
    pub message: String,
    pub loops: Vec<LoopId>,
    /// For a warning, the instructions at fault as they read after the step.
    pub instructions: Vec<String>,
}

/// An annotation as it first appeared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Annotation {
    pub id: AnnotationId,
    pub key: String,
    pub kind: Class,
    /// Its content in short, such as `i32 4`.
    pub parameters: String,
    pub line: Option<u32>,
    /// In the original source, if debug info says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    pub function: String,
    /// What holds it, in words.
    pub carrier: String,
    /// The loop that it governs, or else the innermost one around its carrier.
    #[serde(rename = "loop")]
    pub in_loop: Option<LoopId>,
    /// That loop's nesting depth; 0 outside loops.
    pub depth: u32,
    /// The step at which it appeared; 0 for the input's.
    pub born: StepId,
    /// The step that removed its last placement.
    pub ended: Option<StepId>,
}

/// A loop, followed by identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Loop {
    pub id: LoopId,
    pub function: String,
    /// Its header's name when it first appeared.
    pub header: String,
    pub line: Option<u32>,
    /// In the original source, if debug info says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The loop that it was copied or split from.
    pub origin: Option<LoopId>,
    pub born: StepId,
    pub ended: Option<StepId>,
    pub history: Vec<LoopStep>,
    /// For a loop of the input: what became of it, in sentences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// What LLVM said of it. A loop of the input also has what was said of its copies.
    #[serde(default)]
    pub remarks: Vec<LoopRemark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct LoopRemark {
    pub step: StepId,
    pub pass: String,
    /// `passed`, `missed` or `analysis`.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = String))]
    pub kind: ir::RemarkKind,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct LoopStep {
    pub step: StepId,
    pub pass: String,
    pub change: LoopChange,
    /// The loop that it was copied or split from, fused into, or interchanged with.
    pub other: Option<LoopId>,
}

/// The check of one indexing or slicing expression in Rust source, with all its copies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct BoundsCheck {
    pub line: Option<u32>,
    pub location: Location,
    /// Where a copy survives, or else where it was in the input.
    pub function: String,
    pub survives: bool,
    /// The innermost loop of the final IR that runs it.
    #[serde(rename = "loop")]
    pub in_loop: Option<LoopId>,
    pub loop_line: Option<u32>,
    /// The step that removed its last copy.
    pub step: Option<StepId>,
    pub pass: Option<String>,
    pub message: String,
}
