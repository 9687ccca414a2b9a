//! What matters most to a reader. Every view sorts by these orders, in which less is more telling.

use model::ledger::{Annotation, Event};
use model::verdict::Verdict;
use model::{AnnotationId, Class, Fate, FindingKind, Severity, catalog};
use rustc_hash::FxHashSet;

/// How much a reader is likely to care about an annotation, the most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// A pragma, or the like.
    Request,
    /// A key of the user's own, or an intrinsic in the input.
    Deliberate,
    /// What a front end puts on much of the code.
    Routine,
    /// A pass's own mark, or an extra class.
    Background,
}

/// From the most telling to the least.
pub const FATES: [Fate; 9] = [
    Fate::Dropped,
    Fate::Consumed,
    Fate::Cloned,
    Fate::Converted,
    Fate::Merged,
    Fate::Rewritten,
    Fate::Moved,
    Fate::Added,
    Fate::Deleted,
];

pub fn fate_rank(fate: Fate) -> usize {
    FATES.iter().position(|&known| known == fate).unwrap_or(FATES.len())
}

/// Places findings among the fates of [`headline_rank`].
pub fn finding_rank(kind: FindingKind) -> usize {
    match kind {
        FindingKind::Malformed | FindingKind::AppliedTwice | FindingKind::ParallelBroken => 0,
        FindingKind::Stranded | FindingKind::LeftLoop | FindingKind::Unfulfilled => 2,
        FindingKind::Duplicated => 4,
        FindingKind::DepthChanged | FindingKind::TripCountWorse => 6,
        FindingKind::BlockDependent => 8,
    }
}

/// A fate's rank in a list that also holds findings.
pub fn headline_rank(fate: Fate) -> usize {
    2 * fate_rank(fate) + 1
}

/// Warnings first; then what the user wrote before what a front end did; then by fate.
pub fn event_rank(event: &Event, interest: Interest) -> (bool, Interest, usize) {
    (event.severity != Severity::Warning, interest, fate_rank(event.fate))
}

/// The annotations that stand for a hint in the user's source.
pub fn judged(verdicts: &[Verdict]) -> FxHashSet<AnnotationId> {
    verdicts.iter().filter_map(|verdict| verdict.annotation).collect()
}

pub fn interest(annotation: &Annotation, is_judged: bool) -> Interest {
    match annotation.class {
        _ if is_judged => Interest::Request,
        _ if annotation.born.0 > 0 => Interest::Background,
        Class::Attribute | Class::Location | Class::Variable => Interest::Background,
        Class::LoopProperty if annotation.key == "llvm.loop.mustprogress" => Interest::Routine,
        Class::LoopProperty => Interest::Request,
        Class::Intrinsic if !annotation.key.contains("noalias") => Interest::Deliberate,
        _ if catalog::lookup(&annotation.key).is_none() => Interest::Deliberate,
        _ => Interest::Routine,
    }
}
