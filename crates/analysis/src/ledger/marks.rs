//! Marks: all annotations but loop properties, as they are read off an instruction or a global.

use ir::{Attachment, Attribute, Global, Node, Position};
use model::catalog::Entry;
use model::ledger::Content;
use model::{AnnotationId, Class, TextId};

use crate::program::{Placed, View};

#[derive(Clone, Copy, Default)]
pub struct Classes {
    pub attributes: bool,
    pub locations: bool,
}

/// What makes two marks the same kind of annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Metadata(TextId),
    Hint(&'static str),
    Attribute(Position, TextId),
    Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    pub slot: Slot,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub mark: Mark,
    pub annotation: AnnotationId,
}

/// Loop IDs have their own ledger; the others are debug info.
const NOT_MARKS: &[&str] = &["llvm.loop", "dbg", "DIAssignID"];

impl Classes {
    pub fn on_instruction(self, view: View, placed: &Placed) -> Vec<Mark> {
        let mut marks = self.read(view, &placed.metadata, &view.shape(placed).attributes);
        marks.extend(
            view.hint(placed).map(|entry: &Entry| Mark { slot: Slot::Hint(entry.key), content: Content::Call }),
        );
        // Line 0 is how LLVM writes "no line" where a location is required.
        let has_line = |node: &_| matches!(view.tables().node(*node), Some(Node::Location { line: 1.., .. }));
        let location = placed.location.filter(|_| self.locations).filter(has_line);
        marks.extend(location.map(|node| Mark { slot: Slot::Location, content: Content::Node(node) }));
        marks
    }

    pub fn on_global(self, view: View, header: &Global) -> Vec<Mark> {
        self.read(view, &header.metadata, &header.attributes)
    }

    fn read(self, view: View, metadata: &[Attachment], attributes: &[Attribute]) -> Vec<Mark> {
        let metadata = metadata.iter().filter(|attached| !NOT_MARKS.contains(&view.tables().text(attached.kind)));
        let attributes = attributes.iter().filter(|_| self.attributes).map(|attribute| Mark {
            slot: Slot::Attribute(attribute.position, attribute.name),
            content: Content::Attribute(attribute.position, attribute.text),
        });
        metadata
            .map(|attached| Mark { slot: Slot::Metadata(attached.kind), content: Content::Node(attached.node) })
            .chain(attributes)
            .collect()
    }
}

impl Slot {
    /// When a signature loses or gains parameters, the others are `renumbered`.
    pub fn fits(self, other: Slot, renumbered: bool) -> bool {
        match (self, other) {
            (Slot::Attribute(Position::Parameter(_), name), Slot::Attribute(Position::Parameter(_), other))
                if renumbered =>
            {
                name == other
            }
            _ => self == other,
        }
    }

    pub fn class(self) -> Class {
        match self {
            Slot::Metadata(_) => Class::Metadata,
            Slot::Hint(_) => Class::Intrinsic,
            Slot::Attribute(..) => Class::Attribute,
            Slot::Location => Class::Location,
        }
    }

    pub fn key(self, view: View) -> String {
        match self {
            Slot::Metadata(kind) => view.tables().text(kind).to_owned(),
            Slot::Hint(key) => key.to_owned(),
            Slot::Attribute(_, name) => format!("attribute.{}", view.tables().text(name)),
            Slot::Location => "dbg".to_owned(),
        }
    }
}

impl Mark {
    /// Its content in short. `carrier` is needed for a call, which is its own content.
    pub fn text(self, view: View, carrier: Option<&Placed>) -> String {
        match (self.content, carrier) {
            (Content::Node(node), _) => view.node_text(&self.slot.key(view), node, 0),
            (Content::Attribute(position, text), _) => match (position, view.tables().text(text)) {
                (Position::Function, text) => text.to_owned(),
                (Position::Return, text) => format!("{text} on the result"),
                (Position::Parameter(index), text) => format!("{text} on parameter {}", u64::from(index) + 1),
            },
            (_, Some(call)) => {
                let template = &view.shape(call).template;
                let arguments = template.find('(').map_or("", |open| &template[open..]);
                view.expand(call.function, arguments, &call.operands).trim().to_owned()
            }
            _ => String::new(),
        }
    }

    /// Inlining gives every location a new chain of callers, and that is no change of line.
    pub fn says_the_same(self, other: Mark, view: View) -> bool {
        let place = |node| match view.tables().node(node) {
            Some(Node::Location { line, column, .. }) => Some((*line, *column)),
            _ => None,
        };
        match (self.content, other.content) {
            (Content::Node(own), Content::Node(other)) if self.slot == Slot::Location => place(own) == place(other),
            (Content::Attribute(_, own), Content::Attribute(_, other)) => own == other,
            (own, other) => own == other,
        }
    }
}
