//! Lines from debug info.

use ir::template::{self, Piece};
use ir::{Node, Tables};
use model::NodeId;

use crate::program::words::unquoted;

const DEEPEST_INLINING: usize = 64;

/// The line of a location, or of a function's own node, in `file`. For code that was inlined from a
/// header, that is the line of the call.
pub fn line_in(tables: &Tables, mut node: NodeId, file: &str) -> Option<u32> {
    for _ in 0..DEEPEST_INLINING {
        match tables.node(node)? {
            Node::Location { line, scope, .. } if *line > 0 && is_in(tables, *scope, file) => return Some(*line),
            Node::Location { inlined_at, .. } => node = (*inlined_at)?,
            Node::Special(text) if is_in(tables, node, file) => {
                return text.split_once(", line: ")?.1.split([',', ')']).next()?.parse().ok();
            }
            _ => return None,
        }
    }
    None
}

fn is_in(tables: &Tables, scope: NodeId, file: &str) -> bool {
    let name = || {
        let Piece::Node(file) = template::pieces(field(tables, scope, "file: ")?).next()? else { return None };
        let quoted = field(tables, file, "filename: ")?;
        Some(unquoted(quoted.get(..quoted.get(1..)?.find('"')? + 2)?))
    };
    // Clang splits an absolute path into the part that it shares with the working folder, and the rest.
    name().is_some_and(|name| std::path::Path::new(file).ends_with(name.trim_start_matches("./")))
}

/// A debug-info node's text from the value of one field on.
fn field<'a>(tables: &'a Tables, node: NodeId, label: &str) -> Option<&'a str> {
    match tables.node(node)? {
        Node::Special(text) => Some(text.split_once(label)?.1),
        _ => None,
    }
}
