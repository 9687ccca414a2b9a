//! Attributes of functions, parameters, results and calls.

use ir::{Attribute, Global, Position};
use model::cause::LossCause;
use model::ledger::Content;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::{Placed, View};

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
        if site.is_merge() || site.is_in_another_block() {
            return LossCause::CallMergedOrMoved;
        }
        LossCause::AttributeLost
    }
}

fn mark(attribute: &Attribute) -> Mark {
    Mark {
        kind: Kind::Attribute(attribute.position, attribute.name),
        content: Content::Attribute(attribute.position, attribute.text),
    }
}
