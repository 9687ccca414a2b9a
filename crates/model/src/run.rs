//! What a user asks for, and the account of the run that heads its trace. Both are stored as JSON.

use serde::{Deserialize, Serialize};

use crate::rule::Rule;
use crate::{AnnotationId, Language, NoteKind, StepId, Track};

/// The text of the `rule` step that takes out what [`TraceRequest::without`] names.
pub const WITHOUT_HINT: &str = "without the hint";

/// The body of `POST /api/v1/traces`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct TraceRequest {
    /// IR, C, C++ or Rust, as the user has it. Bitcode, or text in any encoding, comes as a base64 `data:` URL.
    pub source: String,
    /// Defaults to the input's RUN line, else `default<O2>`.
    pub passes: Option<String>,
    /// A major version. Defaults to the newest.
    pub llvm: Option<u32>,
    /// Detected if absent.
    pub language: Option<Language>,
    #[serde(default)]
    pub track: Vec<Track>,
    #[serde(default)]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Vec<String>))]
    pub rules: Vec<Rule>,
    /// Pass runs to turn off.
    #[serde(default)]
    pub skip: Vec<StepId>,
    /// Name the functions that erased or replaced the carrier of each dropped annotation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub backtrace: bool,
    /// A target triple.
    pub target: Option<String>,
    pub cpu: Option<String>,
    /// Flags for clang, such as `-ffast-math`.
    #[serde(default)]
    pub flags: Vec<String>,
    /// LLVM's tuning options, such as `-force-vector-width=4`.
    #[serde(default)]
    pub options: Vec<String>,
    /// Which of a lit test's RUN lines to follow, from 1.
    pub run_line: Option<u32>,
    /// Go on through the code generator, to the assembly.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub codegen: bool,
    /// Annotations of the input to take out before the first pass, by their ids in a run of the same request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<AnnotationId>,
    /// The same as `codegen`, but only if the input has a target, as C and C++ always do. The page asks for this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub codegen_if_target: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Note {
    pub kind: NoteKind,
    pub message: String,
    /// In the user's text.
    pub line: Option<u32>,
}

/// What was run, and how it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its `source` is the text that lines point into: decoded, and disassembled if it was bitcode.
    pub request: TraceRequest,
    /// The exact version, such as `22.1.0`.
    pub llvm: String,
    pub language: Language,
    /// The pipeline that LLVM was given.
    pub passes: String,
    /// The stock command that reproduces the run, a word each, with no path of the tracing machine.
    pub command: Vec<String>,
    /// The options that `opt` needs beside `-passes=` to go on from a step's IR as this run did.
    pub opt_options: Vec<String>,
    pub notes: Vec<Note>,
    /// The input's RUN lines that can be followed. `TraceRequest::run_line` counts among these.
    #[serde(default)]
    pub run_lines: Vec<String>,
    /// Set if LLVM crashed or hit a limit. The last step is then the pass that was running.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Crash,
    Time,
    Memory,
    Size,
}

impl Run {
    pub fn major_version(&self) -> Option<u32> {
        self.llvm.split('.').next()?.parse().ok()
    }
}

impl TraceRequest {
    /// Whether rules or switched-off passes make the run differ from stock LLVM's.
    pub fn is_altered(&self) -> bool {
        !self.rules.is_empty() || !self.skip.is_empty() || !self.without.is_empty()
    }

    /// Removes `original`'s `-O` flag if the pipeline has been changed to another level, since clang would obey the
    /// flag. What `-Ofast` means beside its level stays.
    pub fn forget_stale_level(&mut self, original: &TraceRequest) {
        let names_level = self.passes.as_deref().is_some_and(|passes| passes.trim().starts_with("default<"));
        if !names_level || self.passes == original.passes {
            return;
        }
        let is_stale = |flag: &String| flag.starts_with("-O") && original.flags.contains(flag);
        let removed: Vec<_> = self.flags.extract_if(.., |flag| is_stale(flag)).collect();
        if removed.last().is_some_and(|flag| flag == "-Ofast") {
            self.flags.push("-ffast-math".into());
        }
    }

    /// Turns every pass run back on if anything but `skip` differs from `original`. A step's number names a pass run
    /// only while the steps before it are the same, and a rule adds steps too.
    pub fn forget_stale_skips(&mut self, original: &TraceRequest) {
        let skip = std::mem::replace(&mut self.skip, original.skip.clone());
        let is_same_run = *self == TraceRequest { backtrace: self.backtrace, ..original.clone() };
        self.skip = if is_same_run { skip } else { Vec::new() };
    }
}
