//! The fixed vocabulary of reports, flags and rules. Each word has one spelling, in text and in JSON.

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$note:meta])* $variant:ident = $word:tt,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("`{word}` is not {}; use one of: {}", $what, [$($word),*].join(", "))),
                }
            }
        }
    )*};
}

words! {
    /// What a step did to an annotation.
    Fate, "a fate" {
        Added = "added",
        Moved = "moved",
        Cloned = "cloned",
        Merged = "merged",
        Rewritten = "rewritten",
        Consumed = "consumed",
        Converted = "converted",
        Deleted = "deleted",
        Dropped = "dropped",
    }

    /// `observed` when identity proves a link, `inferred` when it rests on matching.
    Evidence, "a kind of evidence" {
        Observed = "observed",
        Inferred = "inferred",
    }

    /// `warning` for what an engineer should look at.
    Severity, "a severity" {
        Info = "info",
        Warning = "warning",
    }

    FindingKind, "a finding" {
        Duplicated = "duplicated",
        DepthChanged = "depth-changed",
        AppliedTwice = "applied-twice",
        ParallelBroken = "parallel-broken",
        LeftLoop = "left-loop",
        Stranded = "stranded",
        Malformed = "malformed",
        Unfulfilled = "unfulfilled",
        TripCountWorse = "trip-count-worse",
        BlockDependent = "block-dependent",
    }

    NoteKind, "a note" {
        Repaired = "repaired",
        Incomplete = "incomplete",
        Optnone = "optnone",
        NoTarget = "no-target",
        RunLine = "run-line",
        LlvmWarning = "llvm-warning",
        PragmaIgnored = "pragma-ignored",
        Truncated = "truncated",
        /// The pipeline that ran is not, to the letter, the one that was asked for.
        Pipeline = "pipeline",
    }

    /// The classes that are tracked on request.
    Track, "a class to track" {
        Attributes = "attributes",
        Dbg = "dbg",
        TripCounts = "trip-counts",
        Blocks = "blocks",
        /// Seeks a successor for every instruction, and not only for those with an annotation.
        Instructions = "instructions",
        Flags = "flags",
        Variables = "variables",
    }

    Language, "a language" {
        Ir = "ir",
        C = "c",
        Cpp = "c++",
        Rust = "rust",
    }

    /// The part of the compiler that a pass belongs to.
    Stage, "a stage" {
        Optimizer = "optimizer",
        /// The optimizer's second run, at link time.
        Link = "link",
        Codegen = "codegen",
    }

    StepState, "a step's state" {
        Changed = "changed",
        Unchanged = "unchanged",
        Skipped = "skipped",
        /// LLVM crashed or hit a limit in this pass.
        Crashed = "crashed",
    }

    /// What holds an annotation.
    Class, "a class of annotation" {
        LoopProperty = "loop-property",
        Metadata = "metadata",
        Intrinsic = "intrinsic",
        Attribute = "attribute",
        Location = "location",
        Flag = "flag",
        Variable = "variable",
    }

    /// What a step did to a loop. A loop that is simply kept has no event.
    LoopChange, "a change to a loop" {
        /// It has no ancestor among loops: a cycle became one, or a pass made it.
        Created = "created",
        Rotated = "rotated",
        Cloned = "cloned",
        SplitOuter = "split-outer",
        SplitInner = "split-inner",
        Peeled = "peeled",
        Unrolled = "unrolled",
        VectorBody = "vector-body",
        Remainder = "remainder",
        Distributed = "distributed",
        Fused = "fused",
        Interchanged = "interchanged",
        Inlined = "inlined",
        UnrolledAway = "unrolled-away",
        Deleted = "deleted",
    }

    /// When a rule acts.
    Trigger, "a rule's occasion" {
        Split = "split",
        Clone = "clone",
        Depth = "depth",
        Change = "change",
        Fuse = "fuse",
        Dropped = "dropped",
    }

    /// What a rule does.
    Action, "a rule's action" {
        Keep = "keep",
        Drop = "drop",
        Inner = "inner",
        Outer = "outer",
        Union = "union",
        Restore = "restore",
    }
}

#[expect(clippy::derivable_impls, reason = "the macro takes no attribute for it")]
impl Default for Stage {
    fn default() -> Self {
        Stage::Optimizer
    }
}
