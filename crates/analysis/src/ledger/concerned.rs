//! The loops whose properties a step can have done anything to. A loop pass takes a step for each loop of a function,
//! so the others must cost next to nothing.

use ir::RemarkKind;
use model::ledger::Carrier;
use model::{AnnotationId, LoopId};

use super::draft::Draft;
use crate::Set;
use crate::lineage::LoopRelation;
use crate::program::nest::LoopRef;

pub struct Concerned {
    pub annotations: Set<AnnotationId>,
    /// The loops that changed, and all that hold one of the annotations: a property's copies are judged together.
    pub loops: Set<LoopId>,
}

impl Draft<'_, '_> {
    /// Must follow the placing of the properties.
    pub fn concerned(&self, olds: &[LoopRef]) -> Concerned {
        let (before, after) = (self.step.before, self.step.after);
        let transforms = self.step.remarks.iter().filter(|remark| remark.kind == RemarkKind::Passed);
        let remarked =
            transforms.filter_map(|remark| before.loop_around(remark.block?).or(after.loop_around(remark.block?)));
        let mut loops: Set<LoopId> = remarked.map(|each| each.id).collect();
        loops.extend(olds.iter().filter(|&&old| !self.stands_as_it_did(old)).map(|old| old.id));

        let mut annotations = Set::default();
        for &old in olds.iter().filter(|old| loops.contains(&old.id)) {
            annotations.extend(self.tracker.governing(before, old).iter().map(|placement| placement.annotation));
        }
        for (&branch, new) in &self.properties {
            annotations
                .extend(self.tracker.properties_on(branch).iter().chain(new).map(|placement| placement.annotation));
            let placed = after.instruction(branch);
            let latched = placed.into_iter().flat_map(|branch| after.nest(branch.function).latched_by(branch.block));
            loops.extend(latched.map(|each| each.id));
        }
        for &carrier in annotations.iter().flat_map(|&annotation| self.tracker.carriers(annotation)) {
            let Carrier::Instruction(branch) = carrier else { continue };
            let placed = before.instruction(branch);
            let latched = placed.into_iter().flat_map(|branch| before.nest(branch.function).latched_by(branch.block));
            loops.extend(latched.map(|each| each.id));
        }
        Concerned { annotations, loops }
    }

    /// Whether the loop is its own only successor, with the latches, the ID and the depth that it had.
    fn stands_as_it_did(&self, old: LoopRef) -> bool {
        let is_alone = match self.loops.successors(old.id) {
            None => return true,
            Some([only]) => only.relation == LoopRelation::Same && only.function == old.function,
            Some(_) => false,
        };
        is_alone
            && self.step.after.nest(old.function).by_id(old.id).is_some_and(|new| {
                new.depth == old.depth
                    && new.facts.latches == old.facts.latches
                    && new.facts.id_node == old.facts.id_node
                    && new.facts.parallel == old.facts.parallel
            })
    }
}
