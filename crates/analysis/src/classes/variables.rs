//! Source variables, as debug records describe them. Before LLVM 19 a record is a call of `llvm.dbg.*`, with the same
//! fields as its arguments.
//!
//! A record belongs to a point in the program and not to the instruction that it precedes, so it is no [`super::Mark`].
//! `ledger::variables` follows it by its variable.

use std::iter::successors;

use ir::template::{self, Piece};
use ir::{Node, Operand};
use model::NodeId;

use crate::program::{Placed, View};

/// Of scopes and of inlined calls. Broken debug info can make either a cycle.
const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub variable: NodeId,
    pub location: Option<NodeId>,
    /// The inlined call whose copy of the variable it describes.
    pub inlined_at: Option<NodeId>,
    /// What the variable's value is computed from, unless the record says that it has none.
    pub value: Option<&'a str>,
    /// Where it is in memory.
    pub address: Option<&'a str>,
    /// The operations of its `!DIExpression`, without the fragment.
    pub operations: &'a str,
    /// The part of the variable that it describes; empty for the whole.
    pub fragment: &'a str,
    pub carrier: &'a Placed,
}

/// The records in front of an instruction, or the one that it is.
pub fn records<'a>(view: View<'a>, carrier: &'a Placed) -> Vec<Record<'a>> {
    if let Some(kind) = view.intrinsic(carrier).and_then(|name| name.strip_prefix("llvm.dbg.")) {
        let field = |argument: &Operand| match *argument {
            Operand::Constant(text) => view.tables().text(text),
            _ => "",
        };
        let fields: Vec<_> = view.tables().arguments(carrier).iter().map(field).collect();
        return Vec::from_iter(read(view, carrier, kind, &fields, carrier.location));
    }
    let record = |text: &'a String| {
        let (kind, inside) = text.strip_prefix("#dbg_")?.strip_suffix(')')?.split_once('(')?;
        let fields = fields(inside);
        read(view, carrier, kind, &fields, node_in(fields.last()?))
    };
    carrier.records.iter().filter_map(record).collect()
}

pub fn name(view: View<'_>, variable: NodeId) -> &str {
    let Some(Node::Special { template, .. }) = view.tables().node(variable) else { return "" };
    template
        .strip_prefix("distinct ")
        .unwrap_or(template)
        .strip_prefix("!DILocalVariable(name: \"")
        .map_or("", |rest| rest.split('"').next().unwrap_or(rest))
}

impl<'a> Record<'a> {
    /// A record without a location ends the one before it: from there on the variable is "optimized out".
    pub fn is_location(&self) -> bool {
        self.value.is_some() || self.address.is_some()
    }

    /// Whether a debugger can still stop where the variable is visible.
    pub fn has_code_in_scope(&self, view: View) -> bool {
        let Some(scope) = enclosing_scope(view, self.variable) else { return true };
        let frame = |node: NodeId| match view.tables().node(node)? {
            Node::Location { scope, inlined_at, .. } => Some((*scope, *inlined_at)),
            _ => None,
        };
        let is_within =
            |inner| successors(Some(inner), |&it| enclosing_scope(view, it)).take(DEEPEST).any(|it| it == scope);
        let is_in_scope = |location| {
            let mut frames = successors(frame(location), |&(_, call)| frame(call?)).take(DEEPEST);
            frames.any(|(inner, call)| call == self.inlined_at && is_within(inner))
        };
        let code = view.body(self.carrier.function);
        let code = code.filter(|each| !view.intrinsic(each).is_some_and(|name| name.starts_with("llvm.dbg.")));
        let mut locations = code.filter_map(|each| each.location).peekable();
        locations.peek().is_none() || locations.any(is_in_scope)
    }

    pub fn says_the_same(&self, other: &Record) -> bool {
        (self.value, self.address, self.operations, self.fragment)
            == (other.value, other.address, other.operations, other.fragment)
    }

    /// The instructions and arguments that its value, or else its address, refers to. A constant has none.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + 'a {
        template::pieces(self.value.or(self.address).unwrap_or("")).filter_map(|piece| match piece {
            Piece::Instruction(id) => Some(Operand::Instruction(id)),
            Piece::Argument(number) => Some(Operand::Argument(number)),
            _ => None,
        })
    }
}

fn read<'a>(
    view: View,
    carrier: &'a Placed,
    kind: &str,
    fields: &[&'a str],
    location: Option<NodeId>,
) -> Option<Record<'a>> {
    let &[first, variable, expression, ..] = fields else { return None };
    let (value, address) = match kind {
        "value" | "declare_value" => (Some(first), None),
        "declare" | "addr" => (None, Some(first)),
        "assign" => (Some(first), fields.get(4).copied()),
        _ => return None,
    };
    let expression = expression.trim_start_matches("!DIExpression(").trim_end_matches(')');
    let (operations, fragment) = expression.split_once("DW_OP_LLVM_fragment").unwrap_or((expression, ""));
    let inlined_at = match location.and_then(|location| view.tables().node(location)) {
        Some(Node::Location { inlined_at, .. }) => *inlined_at,
        _ => None,
    };
    Some(Record {
        variable: node_in(variable)?,
        location,
        inlined_at,
        value: value.filter(|field| is_defined(field)),
        address: address.filter(|field| is_defined(field)),
        operations: operations.trim_end_matches([',', ' ']),
        fragment,
        carrier,
    })
}

fn enclosing_scope(view: View, node: NodeId) -> Option<NodeId> {
    let Node::Special { template, .. } = view.tables().node(node)? else { return None };
    node_in(template.split_once("scope: ")?.1)
}

/// LLVM kills a location by putting `poison`, `undef` or an empty node in the place of any of its values.
fn is_defined(field: &str) -> bool {
    let values = field.strip_prefix("!DIArgList(").and_then(|list| list.strip_suffix(')')).unwrap_or(field);
    let is_killed = |value: &&str| value.ends_with(" poison") || value.ends_with(" undef");
    field != "!{}" && node_in(field).is_none() && !fields(values).iter().any(is_killed)
}

/// Splits at the commas that are in no brackets and no string.
fn fields(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let separates = |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && !is_quoted
    };
    text.split(separates).map(str::trim_start).collect()
}

fn node_in(field: &str) -> Option<NodeId> {
    match template::pieces(field).next()? {
        Piece::Node(id) => Some(id),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_killed_value_kills_the_location() {
        for defined in
            ["i32 \x01i5;", "i32 0", "!DIArgList()", "<2 x i32> <i32 1, i32 poison>", "!DIArgList(i8 1, i8 2)"]
        {
            assert!(is_defined(defined), "{defined}");
        }
        for killed in ["i32 poison", "ptr undef", "!{}", "\x01m3;", "!DIArgList(i32 poison, i32 \x01a0;)"] {
            assert!(!is_defined(killed), "{killed}");
        }
    }
}
