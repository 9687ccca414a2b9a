//! `malformed`: a broken loop ID, a known property with bad operands, or a near miss of a known name.

use ir::{Node, NodeOperand};
use model::catalog::{self, Entry, Form};
use model::cause::FindingCause;
use model::ledger::{Carrier, Finding};
use model::{AnnotationId, Class, NodeId};

use super::Context;
use crate::ledger::{nodes_of, properties};
use crate::program::View;
use crate::wording::Details;
use crate::{Map, Set};

pub fn find(context: &Context, list: &mut Vec<Finding>) {
    let after = context.step.after;
    let mut seen = Set::default();
    for branch in
        context.step.touched.iter().filter(|_| context.step.is_input()).filter_map(|&id| after.instruction(id))
    {
        let id = after.attachment(branch, "llvm.loop").filter(|&id| seen.insert(id));
        if let Some(fault) = id.and_then(|id| fault_of_id(after, id)) {
            let details = Details { new: Some(branch.into()), ..Details::default() };
            let finding = context.finding(fault, branch.function, details);
            list.push(Finding { instructions: vec![branch.id], block: Some(branch.block), ..finding });
        }
    }

    let mut suggestions: Map<&str, Option<&Entry>> = Map::default();
    for id in context.outcome.born.clone().map(AnnotationId::after) {
        let annotation = context.tracker.annotation(id);
        let key = annotation.key.as_str();
        let carrier = match annotation.carrier {
            Carrier::Instruction(id) => Some(id),
            Carrier::Global(_) => None,
        };
        let (cause, now) = match (context.tracker.entry(id), annotation.class) {
            (Some(entry), Class::LoopProperty) => {
                let placements = carrier.into_iter().flat_map(|branch| context.tracker.properties_on(branch));
                let node = placements.filter(|each| each.annotation == id).find_map(nodes_of);
                if node.is_none_or(|(node, _)| has_form(after, node, entry.form)) {
                    continue;
                }
                (FindingCause::WrongOperands, annotation.parameters.clone())
            }
            (None, Class::LoopProperty | Class::Metadata) => {
                let is_first = !suggestions.contains_key(key);
                match *suggestions.entry(key).or_insert_with(|| near_miss(key, annotation.class)) {
                    _ if !is_first && annotation.class == Class::Metadata => continue,
                    None => continue,
                    Some(entry) if entry.key == key => (FindingCause::PropertyOutsideId, String::new()),
                    Some(entry) => (FindingCause::MisspeltKey, entry.key.to_owned()),
                }
            }
            _ => continue,
        };
        list.push(Finding {
            loops: annotation.in_loop.into_iter().collect(),
            instructions: carrier.into_iter().collect(),
            ..context.about(cause, id, annotation.function, Details { now, ..Details::default() })
        });
    }
}

fn fault_of_id(view: View, id: NodeId) -> Option<FindingCause> {
    if !properties::is_loop_id(view, id) {
        return Some(FindingCause::IdNotSelfReferent);
    }
    let is_faulty = |operand: &NodeOperand| match *operand {
        NodeOperand::Node(node) => {
            let is_tuple = matches!(view.tables().node(node), Some(Node::Tuple { .. }));
            is_tuple && view.first_string(node).is_none() && !properties::is_loop_id(view, node)
        }
        NodeOperand::Null => false,
        NodeOperand::String(_) | NodeOperand::Value(_) => true,
    };
    let operands = view.tables().operands(id);
    operands.iter().any(is_faulty).then_some(FindingCause::IdHasStrayOperand)
}

fn has_form(view: View, node: NodeId, form: Form) -> bool {
    let operands = view.tables().operands(node).get(1..).unwrap_or_default();
    let number = properties::number(view, node).filter(|_| operands.len() == 1);
    match form {
        Form::Nothing => operands.is_empty() || number.is_some(),
        Form::Integer => number.is_some_and(|number| number >= 0),
        Form::Flag => operands.is_empty() || number.is_some(),
        Form::Nodes => operands.iter().all(|operand| matches!(operand, NodeOperand::Node(_))),
        Form::Unchecked => true,
    }
}

/// The known key that this one is a slip of. A name that is merely similar is taken for a fork's own.
fn near_miss(key: &str, class: Class) -> Option<&'static Entry> {
    let plain = |key: &str| key.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
    let (own, is_property) = (plain(key), class == Class::LoopProperty);
    let allowed = match own.len() {
        20.. if own.starts_with("llvm") => 2,
        7.. => 1,
        _ => 0,
    };
    let candidates = catalog::all().filter(|entry| entry.class == class || entry.class == Class::LoopProperty);
    let distance = |entry: &Entry| {
        let known = plain(entry.key);
        let lacks_prefix =
            is_property && ["llvm", "llvmloop"].iter().any(|prefix| known.strip_prefix(prefix) == Some(&own));
        let lacks_loop =
            is_property && own.strip_prefix("llvm").is_some_and(|rest| known.strip_prefix("llvmloop") == Some(rest));
        if lacks_prefix || lacks_loop { 0 } else { strsim::osa_distance(&own, &known) }
    };
    let short_enough = candidates.filter(|_| own.len() < 100);
    short_enough
        .map(|entry| (distance(entry), entry))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, entry)| entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_slips_from_other_names() {
        let meant = |key| near_miss(key, Class::LoopProperty).map(|entry| entry.key);
        for slip in [
            "llvm.loop.unroll_count",
            "llvm.loop.unrol.count",
            "llvm.unroll.count",
            "unroll.count",
            "LLVM.loop.unroll.count",
        ] {
            assert_eq!(meant(slip), Some("llvm.loop.unroll.count"), "{slip}");
        }
        assert_eq!(meant("llvm.loop.vectorise.enabled"), Some("llvm.loop.vectorize.enable"));
        for own in ["llvm.loop.acme.bounded", "acme.loop.budget", "llvm.loop.fusion.disable", "demo.tag"] {
            assert_eq!(meant(own), None, "{own}");
        }
        assert_eq!(near_miss("non_temporal", Class::Metadata).map(|entry| entry.key), Some("nontemporal"));
        assert_eq!(near_miss("ranges", Class::Metadata), None);
    }
}
