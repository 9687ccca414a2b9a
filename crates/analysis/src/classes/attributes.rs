//! Attributes of functions, parameters, results and calls.

use ir::{Attribute, Global, Position};
use model::cause::LossCause;
use model::ledger::Content;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::attributes::{FACTS, Fact};
use crate::program::{Placed, View};
use model::passes::Transform;

pub struct Attributes;

impl Rules for Attributes {
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>) {
        marks.extend(view.shape(instruction).attributes.iter().map(mark));
    }

    fn read_global(&self, _: View, header: &Global, marks: &mut Vec<Mark>) {
        marks.extend(header.attributes.iter().map(mark));
    }

    fn text(&self, view: View, mark: Mark, _: Option<&Placed>) -> String {
        let Content::Attribute(position, text) = mark.content else { return String::new() };
        match (position, view.tables().text(text)) {
            (Position::Function, text) => text.to_owned(),
            (Position::Return, text) => format!("{text} on the result"),
            (Position::Parameter(index), text) => format!("{text} on parameter {}", u64::from(index) + 1),
        }
    }

    /// A parameter that is renumbered keeps its attributes.
    fn says_the_same(&self, _: View, one: Content, other: Content) -> bool {
        matches!((one, other), (Content::Attribute(_, one), Content::Attribute(_, other)) if one == other)
    }

    fn still_describes(&self, site: &DropSite) -> bool {
        let DropSite { step, old, new, .. } = *site;
        let is_same_call = step.before.callee(old).map(|(id, _)| id) == step.after.callee(new).map(|(id, _)| id);
        let has_same_signature = match site.mark.kind {
            Kind::Attribute(Position::Return, _) => step.before.shape(old).result == step.after.shape(new).result,
            Kind::Attribute(Position::Parameter(_), _) => old.operands.len() == new.operands.len(),
            _ => true,
        };
        (is_same_call || site.relation.is_none()) && has_same_signature
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        let Kind::Attribute(position, name) = site.mark.kind else { return site.unexplained() };
        let (before, after, name) = (site.step.before, site.step.after, site.step.after.tables().text(name));
        let value = match position {
            Position::Parameter(index) => site.new.operands.get(index as usize).copied(),
            _ => None,
        };
        let Content::Attribute(_, text) = site.mark.content else { return site.unexplained() };
        let amount = after.amount_of(text);
        let says_as_much =
            |other: Attribute| other.text == text || (amount.is_some() && after.amount_of(other.text) >= amount);
        let has_gained = || {
            let had = &before.shape(site.old).attributes;
            after.shape(site.new).attributes.iter().any(|new| new.position == position && !had.contains(new))
        };
        match position {
            _ if after.is_lifetime_marker(site.new) => LossCause::LifetimeMarker,
            _ if after.call_attribute(site.new, position, name).is_some_and(says_as_much) => LossCause::StillStated,
            _ if value.is_some_and(|value| after.is_undefined(value)) => LossCause::ValueUnused,
            _ if site.is_speculated() => LossCause::Speculated,
            _ if site.inputs_disagree() => LossCause::InputsDisagree,
            Position::Parameter(index) if site.relation.is_none() && site.has_new_operand(index as usize) => {
                LossCause::OperandsChanged
            }
            Position::Return if site.has_new_operands() => LossCause::OperandsChanged,
            Position::Return if site.has_new_use() => LossCause::NewUse,
            Position::Return if site.lineage.replacement(site.old.id).is_some() && site.relation.is_none() => {
                LossCause::ValueUnused
            }
            _ if has_gained() && site.step.pass.does(Transform::InferAttributes) => LossCause::StrongerAttribute,
            _ if value.is_some_and(|value| {
                FACTS.contains(&name) && after.states(site.new.function, value, Fact { name, amount })
            }) =>
            {
                LossCause::StillStated
            }
            _ if site.was_added_by_a_pass => LossCause::InferredAttributeLost,
            _ => site.unexplained(),
        }
    }
}

fn mark(attribute: &Attribute) -> Mark {
    Mark {
        kind: Kind::Attribute(attribute.position, attribute.name),
        content: Content::Attribute(attribute.position, attribute.text),
    }
}
