//! Takes chosen annotations out of the input, before any pass sees them.

use std::collections::BTreeMap;

use ir::NodeOperand;
use model::ledger::{Carrier, Content};
use model::probe::Edit;
use model::{AnnotationId, InstId, NodeId};

use crate::ledger::Tracker;
use crate::program::View;

/// An id that names no annotation of the input gives no edit.
pub fn edits(unwanted: &[AnnotationId], input: View, tracker: &Tracker) -> Vec<Edit> {
    let (mut edits, mut branches) = (Vec::new(), BTreeMap::<NodeId, Vec<InstId>>::new());
    let mut properties = Vec::new();
    for &id in unwanted.iter().filter(|id| id.index() < tracker.annotation_count()) {
        for carrier in tracker.carriers(id) {
            let Carrier::Instruction(instruction) = *carrier else { continue };
            let Some(placed) = input.instruction(instruction) else { continue };
            let own = tracker.properties_on(instruction).iter().filter(|placement| placement.annotation == id);
            for (node, _) in own.filter_map(crate::ledger::nodes_of) {
                properties.push((instruction, node));
                branches.entry(input.attachment(placed, "llvm.loop").unwrap_or(node)).or_default().push(instruction);
            }
            match tracker.marks_on(instruction).find(|&(annotation, _)| annotation == id) {
                Some((_, Content::Call)) => edits.push(Edit::EraseHint { instruction }),
                Some((_, Content::Node(_))) => {
                    let key = &tracker.annotation(id).key;
                    let attached = placed.metadata.iter().filter(|attached| input.tables().text(attached.kind) == key);
                    edits.extend(attached.map(|attached| Edit::Attach {
                        instruction,
                        kind: attached.kind,
                        node: None,
                    }));
                }
                _ => {}
            }
        }
    }
    for (loop_id, branches) in branches {
        let kept = input.tables().operands(loop_id).iter().skip(1).filter_map(|operand| match *operand {
            NodeOperand::Node(node) if !properties.contains(&(branches[0], node)) => Some(node),
            _ => None,
        });
        edits.push(Edit::SetLoopId { operands: kept.collect(), branches });
    }
    edits
}
