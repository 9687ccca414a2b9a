//! Debug locations.

use ir::Node;
use model::cause::LossCause;
use model::ledger::Content;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::{Placed, View};

pub struct Locations;

impl Rules for Locations {
    /// Line 0 is how LLVM writes "no line" where a location is required.
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>) {
        if let Some(node) = instruction.location
            && matches!(view.tables().node(node), Some(Node::Location { line: 1.., .. }))
        {
            marks.push(Mark { kind: Kind::Location, content: Content::Node(node) });
        }
    }

    fn text(&self, view: View, mark: Mark, _: Option<&Placed>) -> String {
        line_and_column(view, mark.content).map(|(line, column)| format!("{line}:{column}")).unwrap_or_default()
    }

    /// Inlining gives every location a new chain of callers, and that is no change of line.
    fn says_the_same(&self, view: View, one: Content, other: Content) -> bool {
        line_and_column(view, one) == line_and_column(view, other)
    }

    /// The survivor of two equal instructions has a line of its own.
    fn still_describes(&self, site: &DropSite) -> bool {
        site.relation.is_none() || (!site.is_kept_elsewhere && site.step.is_new(site.new.id))
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        if site.is_merge() {
            LossCause::LocationsMerged
        } else if site.is_in_another_block() {
            LossCause::LocationMoved
        } else {
            site.unexplained()
        }
    }
}

fn line_and_column(view: View, content: Content) -> Option<(u32, u32)> {
    let Content::Node(node) = content else { return None };
    match view.tables().node(node)? {
        Node::Location { line, column, .. } => Some((*line, *column)),
        _ => None,
    }
}
