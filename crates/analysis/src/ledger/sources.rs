//! Marks that no tie explains. Each was put back by a rule, carried over by hand from another instruction, or is new.

use ir::{NodeOperand, Opcode, Operand};
use model::ledger::{Carrier, Content};
use model::passes::Transform;
use model::{AnnotationId, Evidence, GlobalId, InstId, NodeId};

use super::Tracked;
use super::draft::Draft;
use crate::Map;
use crate::classes::{Kind, Mark};
use crate::lineage::{Relation, Tie};
use crate::program::job::Job;
use crate::program::{Placed, View};

/// Where marks went by hand, by their old carrier and kind.
pub type Transfers = Map<(InstId, Kind), Vec<Tie>>;

/// A function's marks before the step, those on instructions that the step touched first.
type OldMarks<'s> = Map<Mark, Vec<(&'s Placed, AnnotationId)>>;

const NEAREST_BLOCKS: usize = 4;
const LONGEST_CHAIN: u32 = 8;
const MOST_SOURCES: usize = 64;

impl<'s> Draft<'_, 's> {
    /// Gives the transfers, and the marks that are new.
    pub fn place_unmatched(&mut self, unmatched: Vec<(&'s Placed, Mark)>) -> (Transfers, Vec<(&'s Placed, Tracked)>) {
        let step = self.step;
        let (mut transfers, mut added, mut opened) = (Transfers::default(), Vec::new(), Map::default());
        let mut old_marks: Map<GlobalId, OldMarks> = Map::default();
        for (new, mark) in unmatched {
            let (mut expected, mut source) = (self.tracker.expected_flags.get(&(new.id, mark)).copied(), None);
            if let Content::Node(node) = mark.content {
                expected = self.tracker.expected.get(&(new.id, node)).copied();
                if expected.is_none() && step.before.had_node(node) {
                    let marks = old_marks.entry(new.function).or_insert_with(|| self.old_marks_in(new.function));
                    source = self.source_of(new, mark, marks.get(&mark).map_or(&[], Vec::as_slice));
                }
            }
            if expected.is_none() && source.is_none() {
                source = self.source_of_weights(new, mark);
            }
            let annotation = match (expected, source) {
                (Some(annotation), _) => annotation,
                (None, Some((old, annotation))) => {
                    transfers.entry((old.id, mark.kind)).or_default().push(by_hand(old, new));
                    annotation
                }
                // What a pass gives to all the successors of one instruction is one annotation.
                (None, None) => {
                    let ancestor = self.lineage.to(new.id).first().map_or(new.id, |tie| tie.from);
                    *opened.entry((ancestor, mark)).or_insert_with(|| {
                        let (key, text) = (mark.kind.key(step.after), mark.text(step.after, Some(new)));
                        self.open(key, mark.kind.class(), text, Carrier::Instruction(new.id))
                    })
                }
            };
            let tracked = Tracked { mark, annotation };
            self.marks.entry(Carrier::Instruction(new.id)).or_default().push(tracked);
            if source.is_none() && !step.is_input() {
                added.push((new, tracked));
            }
        }
        (transfers, added)
    }

    fn old_marks_in(&self, function: GlobalId) -> OldMarks<'s> {
        let mut marks = OldMarks::default();
        let (touched, untouched): (Vec<_>, Vec<_>) =
            self.step.before.body(function).partition(|old| self.step.before.is_touched(old.id));
        for old in touched.into_iter().chain(untouched) {
            for tracked in self.old_marks(old.id) {
                marks.entry(tracked.mark).or_default().push((old, tracked.annotation));
            }
        }
        marks
    }

    /// Weights that a pass works out from another choice's. That choice decides by a value which the new one uses, or
    /// by a phi that the new one's ways lead to.
    fn source_of_weights(&self, new: &Placed, mark: Mark) -> Option<(&'s Placed, AnnotationId)> {
        let (before, after) = (self.step.before, self.step.after);
        let is_weights = matches!(mark.kind, Kind::Metadata(kind) if after.tables().text(kind) == "prof");
        if !is_weights || after.condition(new).is_none() || !self.step.pass.does(Transform::DeriveWeights) {
            return None;
        }
        let values: Vec<_> = new.operands.iter().flat_map(|&operand| after.sources(operand, 1)).collect();
        let mut blocks = vec![self.lineage.places.host(new.block)];
        for at in 0..NEAREST_BLOCKS {
            let ways = blocks.get(at).and_then(|&block| before.block(block)).map(|block| block.successors.clone());
            blocks.extend(ways.into_iter().flatten().take(NEAREST_BLOCKS));
        }
        // The unroller works out the weights of its guards from those of the loop's latch.
        if self.step.pass.does(Transform::UnrollPartly) {
            let unrolled = blocks.iter().find_map(|&block| before.nest(new.function).headed_by(block))?;
            let weights = |old: &'s Placed| {
                Some((old, self.old_marks(old.id).iter().find(|own| own.mark.kind == mark.kind)?.annotation))
            };
            return before.latch_branches(unrolled).find_map(weights);
        }
        blocks.into_iter().filter_map(|block| before.terminator(block)).find_map(|old| {
            // A chain of tests that was taken apart, as for a switch, decides by values from further up.
            let is_taken_apart = self.step.is_gone(old.id) && old.block == self.lineage.places.host(new.block);
            let sources = before.sources(before.condition(old)?, if is_taken_apart { LONGEST_CHAIN } else { 1 });
            let is_phi = |&value: &Operand| before.definition(value).is_some_and(|it| before.opcode(it) == Opcode::Phi);
            let is_related = sources.iter().any(|&value| values.contains(&self.lineage.current(value)))
                || (!self.step.is_new(new.id) && sources.iter().any(is_phi));
            let weights = self.old_marks(old.id).iter().find(|own| own.mark.kind == mark.kind)?;
            is_related.then_some((old, weights.annotation))
        })
    }

    /// Many instructions share one node, so an equal mark is not enough: the two must have to do with each other.
    fn source_of(
        &self,
        new: &Placed,
        mark: Mark,
        equal: &[(&'s Placed, AnnotationId)],
    ) -> Option<(&'s Placed, AnnotationId)> {
        let (before, after) = (self.step.before, self.step.after);
        let candidates = || equal.iter().copied().take(MOST_SOURCES);
        let has_lost_it = |old: &Placed| !self.new_marks(old.id).iter().any(|kept| kept.mark.kind == mark.kind);
        let are_both_accesses = |old: &Placed| before.job(old) == Job::Access && after.job(new) == Job::Access;
        let is_related = |old: &Placed| {
            let old_values: Vec<_> = concerns(before, old).into_iter().map(|it| self.lineage.current(it)).collect();
            concerns(after, new).iter().any(|value| old_values.contains(value))
        };
        let is_only_one = equal.len() == 1 && !is_generic(before, mark) && self.step.is_new(new.id);
        candidates().find(|(old, _)| is_related(old) && (self.step.is_new(new.id) || has_lost_it(old))).or_else(|| {
            let gave_it_up =
                |old: &Placed| has_lost_it(old) && (!are_both_accesses(old) || mark.kind == Kind::Location);
            candidates().find(|(old, _)| gave_it_up(old) || is_only_one)
        })
    }
}

pub fn by_hand(old: &Placed, new: &Placed) -> Tie {
    Tie { from: old.id, to: new.id, relation: Relation::Similar, evidence: Evidence::Inferred }
}

/// The members of a list of scopes or access groups. A lone group is an empty node, and stands for itself.
pub fn members(view: View, list: NodeId) -> Vec<NodeId> {
    let nodes = view.tables().operands(list).iter().filter_map(|operand| match operand {
        NodeOperand::Node(node) => Some(*node),
        _ => None,
    });
    let nodes: Vec<_> = nodes.collect();
    if nodes.is_empty() { vec![list] } else { nodes }
}

/// The objects that an access touches, or else an instruction and the values that it works on.
fn concerns(view: View, instruction: &Placed) -> Vec<Operand> {
    match view.access(instruction) {
        Some(access) => {
            access.reads.into_iter().chain(access.writes).flat_map(|at| view.underlying_objects(at)).collect()
        }
        None => {
            let operands = instruction.operands.iter().take(8).flat_map(|&operand| view.sources(operand, 2));
            operands.chain([Operand::Instruction(instruction.id)]).collect()
        }
    }
}

/// `!{}` says nothing of where it came from.
fn is_generic(view: View, mark: Mark) -> bool {
    let Content::Node(node) = mark.content else { return true };
    matches!(view.tables().node(node), Some(ir::Node::Tuple { distinct: false, operands }) if operands.is_empty())
}
