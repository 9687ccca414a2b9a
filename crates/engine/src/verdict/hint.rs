//! A hint in the source. Its spelling says only which kind it is: how much it asks for is read from the IR.

use std::ops::RangeInclusive;

use model::passes::Transform;
use model::verdict::HintKind;

use super::Place;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hint {
    /// `None` for the main file.
    pub file: Option<String>,
    pub line: u32,
    /// For a hint in a header, the line of the main file that includes it, or 0.
    pub included_at: u32,
    pub text: String,
    pub ask: Ask,
    /// Where debug info puts what clang makes of it: for a loop pragma, from itself to its loop's keyword.
    pub lines: RangeInclusive<u32>,
    /// The whole loop or statement.
    pub extent: RangeInclusive<u32>,
    /// For a `restrict` that clang ignores, the loops that name its pointer.
    pub named_in: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ask {
    /// It requests or forbids a change to its loop.
    Loop(Change, Origin),
    /// `vectorize_predicate`.
    Predicate,
    /// `omp tile`, which clang carries out itself.
    Tile,
    /// The `nontemporal` clause of `omp simd`.
    NontemporalClause,
    CodeAlign,
    /// A loop pragma that clang does not know, and the one of its own that was probably meant.
    Unknown(String),
    Expect,
    /// `[[likely]]` or `[[unlikely]]`, and whether it stands where it labels a branch.
    Likely {
        labels_branch: bool,
    },
    Unpredictable,
    Assume {
        may_have_effects: bool,
    },
    Nontemporal,
    Restrict(Declared),
    Annotate(String),
    /// Rust's `#[inline]`.
    Inline(Inlining),
    /// Rust's `#[cold]`.
    Cold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inlining {
    Suggested,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Vectorize,
    Interleave,
    Unroll,
    UnrollAndJam,
    Distribute,
    Pipeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Clang,
    OpenMp,
    /// `omp simd` without `simdlen`. A width in the IR then comes from `safelen`, and is only a limit.
    OpenMpAnyWidth,
}

/// What a `restrict` pointer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    Parameter,
    Member,
    Local,
    Global,
}

impl Hint {
    /// Some lines of its file.
    pub fn places(&self, lines: &RangeInclusive<u32>) -> RangeInclusive<Place> {
        (self.file.clone(), *lines.start())..=(self.file.clone(), *lines.end())
    }
}

impl Ask {
    /// The keys that can stand for it, best first. One hint sets several, of which the first speaks for all.
    pub fn keys(&self) -> &'static [&'static str] {
        match self {
            Ask::Loop(change, _) => change.keys(),
            Ask::Predicate => &["llvm.loop.vectorize.predicate.enable", "llvm.loop.vectorize.predicate.disable"],
            Ask::CodeAlign => &["llvm.loop.align"],
            Ask::Expect => &["llvm.expect", "llvm.expect.with.probability"],
            // Clang gives a switch its weights directly.
            Ask::Likely { labels_branch: true } => &["llvm.expect", "prof"],
            Ask::Unpredictable => &["unpredictable"],
            Ask::Assume { .. } => &["llvm.assume"],
            Ask::Nontemporal | Ask::NontemporalClause => &["nontemporal"],
            Ask::Annotate(_) => &["llvm.var.annotation", "llvm.ptr.annotation"],
            Ask::Likely { labels_branch: false } | Ask::Tile | Ask::Unknown(_) | Ask::Restrict(_) => &[],
            Ask::Inline(_) | Ask::Cold => &[],
        }
    }

    /// The key that clang gives the plainest hint of this kind. It stands in where a hint never reached the IR.
    pub fn usual_key(&self) -> Option<&'static str> {
        match self {
            Ask::Unknown(own) => super::source::meaning_of(own)?.usual_key(),
            Ask::Likely { .. } => Some("llvm.expect"),
            Ask::Restrict(_) => Some("attribute.noalias"),
            ask => {
                let keys = ask.keys();
                let enables = keys.iter().find(|key| key.ends_with(".enable"));
                enables.filter(|_| !matches!(ask, Ask::Loop(Change::Interleave, _))).or(keys.first()).copied()
            }
        }
    }

    pub fn kind(&self) -> HintKind {
        match self {
            Ask::Loop(..) | Ask::Predicate | Ask::Tile | Ask::CodeAlign | Ask::Unknown(_) => HintKind::Loop,
            Ask::Expect | Ask::Likely { .. } | Ask::Unpredictable => HintKind::Branch,
            Ask::Assume { .. } => HintKind::Assumption,
            Ask::Nontemporal | Ask::NontemporalClause => HintKind::Nontemporal,
            Ask::Restrict(_) => HintKind::Restrict,
            Ask::Annotate(_) => HintKind::Annotation,
            Ask::Inline(_) | Ask::Cold => HintKind::Function,
        }
    }
}

impl Change {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Change::Vectorize => &[
                "llvm.loop.vectorize.width",
                "llvm.loop.vectorize.enable",
                "llvm.loop.vectorize.disable",
                "llvm.loop.vectorize.scalable.enable",
            ],
            Change::Interleave => {
                &["llvm.loop.interleave.count", "llvm.loop.vectorize.enable", "llvm.loop.vectorize.disable"]
            }
            Change::Unroll => &[
                "llvm.loop.unroll.count",
                "llvm.loop.unroll.full",
                "llvm.loop.unroll.enable",
                "llvm.loop.unroll.disable",
            ],
            Change::UnrollAndJam => &[
                "llvm.loop.unroll_and_jam.count",
                "llvm.loop.unroll_and_jam.enable",
                "llvm.loop.unroll_and_jam.disable",
            ],
            Change::Distribute => &["llvm.loop.distribute.enable", "llvm.loop.distribute.disable"],
            Change::Pipeline => &["llvm.loop.pipeline.initiationinterval", "llvm.loop.pipeline.disable"],
        }
    }

    /// What the pass does that has the last word on it, and that pass's usual name.
    pub fn server(self) -> Option<(Transform, &'static str)> {
        match self {
            Change::Vectorize | Change::Interleave => Some((Transform::VectorizeLoops, "loop-vectorize")),
            Change::Unroll => Some((Transform::UnrollPartly, "loop-unroll")),
            Change::UnrollAndJam => Some((Transform::UnrollAndJam, "loop-unroll-and-jam")),
            Change::Distribute => Some((Transform::DistributeLoops, "loop-distribute")),
            Change::Pipeline => None,
        }
    }

    pub fn participle(self) -> &'static str {
        match self {
            Change::Vectorize => "vectorized",
            Change::Interleave => "interleaved",
            Change::Unroll => "unrolled",
            Change::UnrollAndJam => "unrolled and jammed",
            Change::Distribute => "distributed",
            Change::Pipeline => "pipelined",
        }
    }
}
