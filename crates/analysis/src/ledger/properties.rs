//! Reads the properties out of a loop ID.

use ir::NodeOperand;
use model::NodeId;

use crate::program::View;

#[derive(Clone, Copy, Debug)]
pub struct Property {
    pub node: NodeId,
    /// The follow-up list that holds it.
    pub within: Option<NodeId>,
    /// It is in a loop ID that sits inside another, where LLVM does not look. Before version 21 the
    /// follow-up lists that clang writes end up so.
    pub buried: bool,
}

const DEEPEST_LIST: u32 = 8;
const MOST_PROPERTIES: usize = 4096;

pub fn read(view: View, id: NodeId) -> Vec<Property> {
    let mut found = Vec::new();
    collect(view, id, None, false, 0, &mut found);
    found
}

/// LLVM takes a node for a loop ID only if it begins with itself.
pub fn is_loop_id(view: View, node: NodeId) -> bool {
    view.tables().operands(node).first() == Some(&NodeOperand::Node(node))
}

/// A property's first operand after its key, as a number. `true` is 1.
pub fn number(view: View, node: NodeId) -> Option<i64> {
    let NodeOperand::Value(text) = view.tables().operands(node).get(1)? else { return None };
    view.tables().integer(*text)
}

fn collect(view: View, node: NodeId, within: Option<NodeId>, buried: bool, depth: u32, found: &mut Vec<Property>) {
    if depth > DEEPEST_LIST || found.len() >= MOST_PROPERTIES {
        return;
    }
    let (within, buried) = match view.first_string(node) {
        Some(key) => {
            found.push(Property { node, within, buried });
            if !key.contains("followup") {
                return;
            }
            (Some(node), buried)
        }
        None if depth > 0 && !is_loop_id(view, node) => return,
        None if depth > 0 && within.is_none() => (Some(node), true),
        None => (within, buried),
    };
    for operand in view.tables().operands(node).iter().take(MOST_PROPERTIES) {
        match *operand {
            NodeOperand::Node(inner) if inner != node => collect(view, inner, within, buried, depth + 1, found),
            _ => {}
        }
    }
}
