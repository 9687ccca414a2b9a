//! The classes of annotation that sit on an instruction or a global, which is all but loop properties and variables.
//!
//! One occurrence of such an annotation is a [`Mark`]. The ledger follows all marks alike, and asks a mark's
//! class whatever differs. A new class is a file here, a [`Kind`], and a row in [`row`].

mod attributes;
mod drop_site;
mod flags;
mod intrinsics;
mod locations;
mod metadata;
pub mod variables;

use ir::{Global, Position};
use model::cause::LossCause;
use model::ledger::Content;
use model::{Class, TextId, Track};

use crate::program::{Placed, View};
use crate::wording::EventCause;

pub use self::drop_site::DropSite;
pub use self::flags::FlagKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    pub kind: Kind,
    pub content: Content,
}

/// Two marks of one kind can be the same annotation, whatever their content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Metadata(TextId),
    Intrinsic(&'static str),
    Attribute(Position, TextId),
    Location,
    Flag(FlagKind),
}

pub trait Rules {
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>);

    fn read_global(&self, _view: View, _header: &Global, _marks: &mut Vec<Mark>) {}

    /// The content in short. `carrier` is needed where an instruction is its own content.
    fn text(&self, view: View, mark: Mark, carrier: Option<&Placed>) -> String;

    fn says_the_same(&self, _view: View, one: Content, other: Content) -> bool {
        one == other
    }

    /// Whether an instruction that lacks the mark is still what the mark described. If so, it was dropped.
    fn still_describes(&self, site: &DropSite) -> bool;

    fn drop_cause(&self, site: &DropSite) -> LossCause;

    /// For a class with a group of causes of its own. It is asked before [`Rules::drop_cause`].
    fn own_drop_cause(&self, _site: &DropSite) -> Option<EventCause> {
        None
    }

    /// For a change of content that is worse than a mere change.
    fn rewrite_cause(&self, _site: &DropSite, _now: Content) -> Option<EventCause> {
        None
    }
}

/// A class's rules, and the flag that turns it on. A class without a flag is always tracked.
fn row(class: Class) -> Option<(&'static dyn Rules, Option<Track>)> {
    match class {
        Class::LoopProperty | Class::Variable => None,
        Class::Metadata => Some((&metadata::Metadata, None)),
        Class::Intrinsic => Some((&intrinsics::Intrinsics, None)),
        Class::Attribute => Some((&attributes::Attributes, Some(Track::Attributes))),
        Class::Location => Some((&locations::Locations, Some(Track::Dbg))),
        Class::Flag => Some((&flags::Flags, Some(Track::Flags))),
    }
}

/// The classes that one run tracks.
#[derive(Default)]
pub struct Classes(Vec<&'static dyn Rules>);

impl Classes {
    pub fn new(track: &[Track]) -> Self {
        let rows = Class::ALL.iter().filter_map(|&class| row(class));
        Classes(
            rows.filter(|(_, flag)| flag.is_none_or(|flag| track.contains(&flag))).map(|(rules, _)| rules).collect(),
        )
    }

    pub fn on_instruction(&self, view: View, instruction: &Placed) -> Vec<Mark> {
        let mut marks = Vec::new();
        self.0.iter().for_each(|rules| rules.read_instruction(view, instruction, &mut marks));
        marks
    }

    pub fn on_global(&self, view: View, header: &Global) -> Vec<Mark> {
        let mut marks = Vec::new();
        self.0.iter().for_each(|rules| rules.read_global(view, header, &mut marks));
        marks
    }
}

impl Kind {
    pub fn class(self) -> Class {
        match self {
            Kind::Metadata(_) => Class::Metadata,
            Kind::Intrinsic(_) => Class::Intrinsic,
            Kind::Attribute(..) => Class::Attribute,
            Kind::Location => Class::Location,
            Kind::Flag(_) => Class::Flag,
        }
    }

    pub fn key(self, view: View) -> String {
        match self {
            Kind::Metadata(kind) => view.tables().text(kind).to_owned(),
            Kind::Intrinsic(key) => key.to_owned(),
            Kind::Attribute(_, name) => format!("attribute.{}", view.tables().text(name)),
            Kind::Location => "dbg".to_owned(),
            Kind::Flag(kind) => format!("flag.{}", kind.as_str()),
        }
    }

    pub fn rules(self) -> &'static dyn Rules {
        row(self.class()).expect("every kind of mark has a class with rules").0
    }

    /// When a signature loses or gains parameters, the others are `renumbered`.
    pub fn fits(self, other: Kind, renumbered: bool) -> bool {
        match (self, other) {
            (Kind::Attribute(Position::Parameter(_), name), Kind::Attribute(Position::Parameter(_), other))
                if renumbered =>
            {
                name == other
            }
            _ => self == other,
        }
    }
}

impl Mark {
    pub fn text(self, view: View, carrier: Option<&Placed>) -> String {
        self.kind.rules().text(view, self, carrier)
    }

    pub fn says_the_same(self, other: Mark, view: View) -> bool {
        self.kind.rules().says_the_same(view, self.content, other.content)
    }
}
