//! Arrows from where an annotation or the selected instruction was to where it is.

use api::step_view::{Arrow, Rect};
use model::ledger::Carrier;
use model::{AnnotationId, Fate, InstId, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::step_view::change::Change;

/// More arrows than this show nothing. Those of the selection and of warnings come first.
const MAX_ARROWS: usize = 12;

/// Something in a pane that an arrow can touch: a badge, or without `annotation` a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Anchor {
    /// It is drawn from the earlier side.
    pub before: bool,
    pub instruction: InstId,
    pub annotation: Option<AnnotationId>,
}

pub type Anchors = FxHashMap<Anchor, Rect>;

struct Move {
    from: (InstId, Option<AnnotationId>),
    to: (InstId, Option<AnnotationId>),
    fate: Fate,
    lit: bool,
    routine: bool,
}

pub fn build(change: &Change, sources: &Anchors, targets: &Anchors) -> Vec<Arrow> {
    let mut moves = if change.concealed { Vec::new() } else { moves(change) };
    moves.sort_by_key(|moved| (!moved.lit, moved.routine, moved.fate != Fate::Dropped, moved.from));
    // A loop's properties travel together, and one arrow serves them all.
    let mut seen = FxHashSet::default();
    moves.retain(|moved| seen.insert((moved.from.0, moved.to.0)));
    if moves.len() > MAX_ARROWS / 2 {
        let any_lit = moves[0].lit;
        moves.retain(|moved| moved.lit || !(any_lit || moved.routine));
    }
    let arrow = |moved: &Move| {
        // In an overlay, an instruction that stayed is drawn once, from the later side.
        let find = |anchors: &Anchors, (instruction, annotation), sides: &[bool]| {
            let wanted = sides
                .iter()
                .flat_map(|&before| [annotation, None].map(|annotation| Anchor { before, instruction, annotation }));
            wanted.filter_map(|anchor| anchors.get(&anchor).copied()).next()
        };
        let (from, to) = (find(sources, moved.from, &[true, false])?, find(targets, moved.to, &[false])?);
        (!std::ptr::eq(sources, targets) || from != to).then_some(Arrow { from, to, fate: moved.fate, lit: moved.lit })
    };
    moves.iter().filter_map(arrow).take(MAX_ARROWS).collect()
}

fn moves(change: &Change) -> Vec<Move> {
    let (before, after) = (&change.before, &change.after);
    let instructions = |carriers: &[Carrier]| -> Vec<InstId> {
        let id = |carrier: &Carrier| if let Carrier::Instruction(id) = carrier { Some(*id) } else { None };
        carriers.iter().filter_map(id).collect()
    };
    let mut held: FxHashMap<AnnotationId, Vec<InstId>> = FxHashMap::default();
    for (carrier, placements) in &before.state.placements {
        placements
            .iter()
            .for_each(|placed| held.entry(placed.annotation).or_default().extend(instructions(&[*carrier])));
    }

    let mut moves = Vec::new();
    for event in change.events.iter().filter(|event| !matches!(event.fate, Fate::Added | Fate::Rewritten)) {
        let Some(held) = held.get(&event.annotation) else { continue };
        // Across several steps, the event's own sources may not exist yet on the earlier side.
        let left: Vec<InstId> = instructions(&event.from).into_iter().filter(|&id| before.holds(id)).collect();
        let candidates = if left.is_empty() { held } else { &left };
        for to in instructions(&event.to).into_iter().filter(|&id| after.holds(id)) {
            let ancestor = change.origin(to).map_or(to, |origin| origin.from);
            let sources = match candidates.iter().position(|&id| id == ancestor) {
                Some(index) if event.fate != Fate::Merged => &candidates[index..=index],
                _ => &candidates[..candidates.len().min(MAX_ARROWS)],
            };
            // The original of a copy needs no arrow, unless nothing was copied, as when a loop is split.
            let travels = |from: InstId| match event.fate {
                _ if from != to => true,
                Fate::Cloned => event.to.iter().all(|carrier| event.from.contains(carrier)),
                fate => fate == Fate::Moved || before.state.block_of(from) != after.state.block_of(to),
            };
            for &from in sources.iter().filter(|&&from| travels(from)) {
                moves.push(Move {
                    from: (from, Some(event.annotation)),
                    to: (to, Some(event.became.unwrap_or(event.annotation))),
                    fate: event.fate,
                    lit: before.lit.annotations.contains(&event.annotation),
                    routine: event.severity != Severity::Warning && !change.is_loop_property(event.annotation),
                });
            }
        }
    }
    for &to in after.lit.instructions.iter().filter(|&&id| after.lit.annotations.is_empty() && after.holds(id)) {
        let (from, fate) = match change.origin(to) {
            Some(origin) => (origin.from, if origin.copy { Fate::Cloned } else { Fate::Moved }),
            None if before.state.block_of(to) != after.state.block_of(to) => (to, Fate::Moved),
            None => continue,
        };
        moves.push(Move { from: (from, None), to: (to, None), fate, lit: true, routine: false });
    }
    moves
}
