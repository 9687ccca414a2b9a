//! The page's examples, whose texts are in `inputs/`. A test of the page checks that each one shows what it claims.

use model::run::TraceRequest;
use model::verdict::Outcome;
use model::{Fate, FindingKind, Track};

pub struct Example {
    pub title: &'static str,
    pub blurb: &'static str,
    pub claim: Claim,
    /// The pass that does what is claimed. Empty if none does.
    pub pass: &'static str,
    /// Empty for the default.
    pub passes: &'static str,
    pub source: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Claim {
    Fate(Fate),
    Finding(FindingKind),
    Verdict(Outcome),
    /// A fate in a class that is tracked only on request.
    Tracked(Track, Fate),
}

/// A request as the page starts it.
pub fn blank_request() -> TraceRequest {
    TraceRequest { track: vec![Track::TripCounts, Track::Blocks], codegen_if_target: true, ..TraceRequest::default() }
}

impl Example {
    pub fn request(&self) -> TraceRequest {
        let passes = Some(self.passes.to_owned()).filter(|passes| !passes.is_empty());
        let mut request = TraceRequest { source: self.source.to_owned(), passes, ..blank_request() };
        if let Claim::Tracked(class, _) = self.claim {
            request.track.push(class);
        }
        request
    }
}

impl Claim {
    pub fn as_str(self) -> &'static str {
        match self {
            Claim::Fate(fate) | Claim::Tracked(_, fate) => fate.as_str(),
            Claim::Finding(kind) => kind.as_str(),
            Claim::Verdict(outcome) => outcome.as_str(),
        }
    }
}

/// What a first visit shows.
pub const FIRST: &Example = &PRAGMAS[0];

pub const SECTIONS: &[(&str, &[Example])] = &[
    ("Pragmas in C", PRAGMAS),
    ("Five problems with loop annotations", PROBLEMS),
    ("The nine fates", FATES),
    ("Losses found in real code", LOSSES),
    ("Flags, variables and Rust", OTHERS),
];

const PRAGMAS: &[Example] = &[
    Example {
        title: "Three pragmas, one lost",
        blurb: "At `-O2` a loop's test becomes a switch, and `#pragma nounroll` goes without a word.",
        claim: Claim::Verdict(Outcome::Lost),
        pass: "simplifycfg",
        passes: "",
        source: include_str!("../inputs/three-pragmas.c"),
    },
    Example {
        title: "The vectorizer says no",
        blurb: "A float sum with a `break` is refused, with LLVM's reason.",
        claim: Claim::Verdict(Outcome::Refused),
        pass: "",
        passes: "",
        source: include_str!("../inputs/early-exit-refuses-vectorize.c"),
    },
    Example {
        title: "A pragma that needs a flag",
        blurb: "Without `-fopenmp-simd`, `omp simd` never reaches the IR. One click cures it.",
        claim: Claim::Verdict(Outcome::Ignored),
        pass: "",
        passes: "",
        source: include_str!("../inputs/omp-simd-without-flag.c"),
    },
    Example {
        title: "From a hint to an instruction",
        blurb: "Two non-temporal stores reach the code generator. One becomes `movnti`, and one a plain `movss`.",
        claim: Claim::Verdict(Outcome::Refused),
        pass: "x86-isel",
        passes: "",
        source: include_str!("../inputs/nontemporal-stores.c"),
    },
    Example {
        title: "Gone before its turn",
        blurb: "One loop becomes a `memset` and one is unrolled away, before the vectorizer runs.",
        claim: Claim::Verdict(Outcome::Removed),
        pass: "",
        passes: "",
        source: include_str!("../inputs/pragmas-end-four-ways.c"),
    },
];

const PROBLEMS: &[Example] = &[
    Example {
        title: "Does it still mean anything?",
        blurb: "An outer loop is unrolled away, and leaves three copies of the inner loop at another depth.",
        claim: Claim::Finding(FindingKind::DepthChanged),
        pass: "loop-unroll-full",
        passes: "loop(loop-unroll-full)",
        source: include_str!("../inputs/outer-loop-unrolled-away.ll"),
    },
    Example {
        title: "Where a pragma lives",
        blurb: "Every tag is still there, but new stack accesses stop the loop from being parallel.",
        claim: Claim::Finding(FindingKind::ParallelBroken),
        pass: "reg2mem",
        passes: "reg2mem",
        source: include_str!("../inputs/reg2mem-breaks-parallel.ll"),
    },
    Example {
        title: "Rotated loops",
        blurb: "`instcombine` rewrites the guard of a rotated loop, and its trip count gains an `smax`.",
        claim: Claim::Finding(FindingKind::TripCountWorse),
        pass: "instcombine",
        passes: "function(loop(loop-rotate),instcombine,loop(indvars))",
        source: include_str!("../inputs/guard-rewrite-worsens-count.ll"),
    },
    Example {
        title: "Independent blocks",
        blurb: "Each store computed its own address, until `loop-reduce` tied it to other blocks.",
        claim: Claim::Finding(FindingKind::BlockDependent),
        pass: "loop-reduce",
        passes: "loop(loop-reduce)",
        source: include_str!("../inputs/expander-hoists-addresses.ll"),
    },
    Example {
        title: "One loop becomes two",
        blurb: "A loop with two latches becomes a nest. Both halves unroll by 4, so the body is copied 16 times.",
        claim: Claim::Finding(FindingKind::Duplicated),
        pass: "loop-simplify",
        passes: "loop-simplify,loop-unroll",
        source: include_str!("../inputs/split-loop-unrolled-twice.ll"),
    },
];

const FATES: &[Example] = &[
    Example {
        title: "A latch loses its hint",
        blurb: "A switch becomes a branch, and the loop lives on without its loop ID.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "simplifycfg",
        passes: "simplifycfg",
        source: include_str!("../inputs/switch-latch-drops-loop-hint.ll"),
    },
    Example {
        title: "Unswitching copies a loop",
        blurb: "An invariant flag is tested once, before two loops that each have the hint.",
        claim: Claim::Fate(Fate::Cloned),
        pass: "simple-loop-unswitch",
        passes: "loop-mssa(simple-loop-unswitch<nontrivial>)",
        source: include_str!("../inputs/unswitch-clones-loop.ll"),
    },
    Example {
        title: "The vectorizer obliges",
        blurb: "It uses up its own hints, and copies a property that it does not know.",
        claim: Claim::Fate(Fate::Consumed),
        pass: "loop-vectorize",
        passes: "loop-vectorize",
        source: include_str!("../inputs/vectorize-consumes-enable.ll"),
    },
    Example {
        title: "Rotation moves the latch",
        blurb: "The hint follows the back edge to the new test at the bottom.",
        claim: Claim::Fate(Fate::Moved),
        pass: "loop-rotate",
        passes: "loop(loop-rotate)",
        source: include_str!("../inputs/rotate-moves-hint-and-rescales-weights.ll"),
    },
    Example {
        title: "Two stores sink into one",
        blurb: "LLVM 22 keeps their tags. Compare with LLVM 19, which drops them.",
        claim: Claim::Fate(Fate::Merged),
        pass: "mldst-motion",
        passes: "mldst-motion",
        source: include_str!("../inputs/sunk-store-loses-tags.ll"),
    },
    Example {
        title: "Two loads, one weaker tag",
        blurb: "The hoisted load gets the common ancestor of two types, and the union of two ranges.",
        claim: Claim::Fate(Fate::Rewritten),
        pass: "simplifycfg",
        passes: "simplifycfg<hoist-common-insts>",
        source: include_str!("../inputs/hoisted-loads-generalise-tags.ll"),
    },
    Example {
        title: "A fact outlives its load",
        blurb: "The load goes, and its `!nonnull` is restated as an `llvm.assume`.",
        claim: Claim::Fate(Fate::Converted),
        pass: "mem2reg",
        passes: "mem2reg",
        source: include_str!("../inputs/nonnull-becomes-assume.ll"),
    },
    Example {
        title: "Peeling leaves a mark",
        blurb: "The first trip is copied out, and the loop gets `llvm.loop.peeled.count`.",
        claim: Claim::Fate(Fate::Added),
        pass: "loop-unroll",
        passes: "loop-unroll",
        source: include_str!("../inputs/peel-clones-first-iteration.ll"),
    },
    Example {
        title: "A dead loop goes",
        blurb: "A loop with no effect is removed, and its hints with it. Nothing is lost.",
        claim: Claim::Fate(Fate::Deleted),
        pass: "loop-deletion",
        passes: "loop(loop-deletion)",
        source: include_str!("../inputs/dead-loop-deleted.ll"),
    },
];

const LOSSES: &[Example] = &[
    Example {
        title: "Threading makes a new latch",
        blurb: "`jump-threading` splits a loop's back edge, and the loop ID stays on what is no longer the latch.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "jump-threading",
        passes: "jump-threading",
        source: include_str!("../inputs/threading-makes-new-latch.ll"),
    },
    Example {
        title: "A known test is folded",
        blurb: "`jump-threading` knows the latch's condition, and the branch that replaces it has no loop ID.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "jump-threading",
        passes: "jump-threading",
        source: include_str!("../inputs/threading-folds-latch-test.ll"),
    },
    Example {
        title: "A latch's switch is folded",
        blurb: "`jump-threading` knows which case a latch's switch takes, and the branch that replaces it has no loop ID.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "jump-threading",
        passes: "jump-threading",
        source: include_str!("../inputs/threading-folds-latch-switch.ll"),
    },
    Example {
        title: "Two exit tests become one",
        blurb: "`simplifycfg` folds the latch into the test before it, and the joint branch has no loop ID.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "simplifycfg",
        passes: "simplifycfg",
        source: include_str!("../inputs/latch-merges-into-exit-test.ll"),
    },
    Example {
        title: "A second latch has no ID",
        blurb: "`simplifycfg` threads the `||` of a loop's test. The new back edge has no loop ID, so LLVM reads none.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "simplifycfg",
        passes: "simplifycfg",
        source: include_str!("../inputs/short-circuit-adds-bare-latch.ll"),
    },
    Example {
        title: "Inlining with debug info",
        blurb: "Two latches share a loop ID. With debug info the inliner makes a new ID for each, so LLVM reads neither.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "always-inline",
        passes: "always-inline",
        source: include_str!("../inputs/inlining-splits-shared-id.ll"),
    },
    Example {
        title: "Byte loads are joined",
        blurb: "`aggressive-instcombine` joins two equally tagged loads into one without `!tbaa`.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "aggressive-instcombine",
        passes: "aggressive-instcombine",
        source: include_str!("../inputs/joined-loads-lose-tags.ll"),
    },
    Example {
        title: "Byte stores are joined",
        blurb: "`aggressive-instcombine` joins two equally tagged stores into one without `!tbaa`.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "aggressive-instcombine",
        passes: "aggressive-instcombine",
        source: include_str!("../inputs/joined-stores-lose-tags.ll"),
    },
    Example {
        title: "Stores become a memset",
        blurb: "`memcpyopt` turns two stores with one tag into a `memset` with none.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "memcpyopt",
        passes: "memcpyopt",
        source: include_str!("../inputs/stores-become-bare-memset.ll"),
    },
    Example {
        title: "A load is read twice",
        blurb: "`gvn` takes a narrow load's value from a wide one, and strips the wide one's `!tbaa`.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "gvn",
        passes: "gvn",
        source: include_str!("../inputs/narrower-load-strips-wider.ll"),
    },
    Example {
        title: "A copy of a copy",
        blurb: "`memcpyopt` copies straight from the source, and the new call has no `!noalias`.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "memcpyopt",
        passes: "memcpyopt",
        source: include_str!("../inputs/forwarded-memcpy-loses-scopes.ll"),
    },
    Example {
        title: "A hint that is returned",
        blurb: "`lower-expect` runs before inlining, so a `__builtin_expect` that a function returns reaches no branch.",
        claim: Claim::Fate(Fate::Dropped),
        pass: "lower-expect",
        passes: "lower-expect",
        source: include_str!("../inputs/expect-without-branch.ll"),
    },
];

const OTHERS: &[Example] = &[
    Example {
        title: "Two fast selects become a strict one",
        blurb: "`slp-vectorizer` makes one vector `select` of two, with none of their seven fast-math flags.",
        claim: Claim::Tracked(Track::Flags, Fate::Dropped),
        pass: "slp-vectorizer",
        passes: "slp-vectorizer",
        source: include_str!("../inputs/vector-select-loses-fast-math.ll"),
    },
    Example {
        title: "Who optimized it out?",
        blurb: "One variable is salvaged. Another loses its location when `simplifycfg` turns its `if` into a `select`.",
        claim: Claim::Tracked(Track::Variables, Fate::Dropped),
        pass: "simplifycfg",
        passes: "",
        source: include_str!("../inputs/variables-optimized-out.c"),
    },
    Example {
        title: "Bounds checks in Rust",
        blurb: "LLVM proves one check needless, `assert_unchecked` removes another, and a third stays in the loop.",
        claim: Claim::Verdict(Outcome::Applied),
        pass: "",
        passes: "",
        source: include_str!("../inputs/bounds-checks.rs"),
    },
];
