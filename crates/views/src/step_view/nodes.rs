//! Metadata by its content: in a few words, in full, and as a tree with each part explained.

use api::step_view::{Line, Style, Token};
use ir::template::Piece;
use ir::{Node, NodeOperand};

use model::ledger::{Annotation, Content, Placement};
use model::{Class, NodeId, catalog};

use super::side::DiffSide;
use super::{code, shorten};

const MAX_CONTENT: usize = 600;
const MAX_DEPTH: u32 = 5;
const MAX_TREE_LINES: usize = 24;

/// The whole node, with no number that LLVM would change. A node that is only an identity, such as an
/// access group, has its number in the trace.
pub fn content(side: &DiffSide, node: NodeId) -> String {
    let mut text = String::new();
    write_content(side, node, MAX_DEPTH, &mut text);
    shorten(&text, MAX_CONTENT)
}

/// What to print in place of `!12`.
pub fn summary(side: &DiffSide, kind: &str, node: NodeId) -> String {
    let typed = if kind == "tbaa" { access_tag(side, node) } else { None };
    typed.map_or_else(|| shorten(&content(side, node), 64), |tag| format!("{{{}}}", shorten(&tag, 64)))
}

/// `unroll.count 4`, from `!{!"llvm.loop.unroll.count", i32 4}`.
pub fn property(side: &DiffSide, node: NodeId) -> Option<String> {
    let name = name_of(side, node)?;
    let mut text = name.strip_prefix("llvm.loop.").unwrap_or(name).to_owned();
    for operand in operands(side, node).iter().skip(1).take(8) {
        text.push(' ');
        match *operand {
            NodeOperand::Value(_) => text.push_str(operand_text(side, *operand).rsplit(' ').next().unwrap_or_default()),
            NodeOperand::Node(inner) if !operands(side, inner).is_empty() => text.push_str("{…}"),
            _ => text.push_str(&operand_text(side, *operand)),
        }
    }
    Some(text)
}

/// The string that a node starts with.
pub fn name_of<'s>(side: &'s DiffSide, node: NodeId) -> Option<&'s str> {
    match operands(side, node).first()? {
        NodeOperand::String(text) => Some(side.printer.tables.text(*text)),
        _ => None,
    }
}

pub fn operands<'s>(side: &'s DiffSide, node: NodeId) -> &'s [NodeOperand] {
    match side.printer.node(node) {
        Some(Node::Tuple { operands, .. }) => operands,
        _ => &[],
    }
}

/// A placement in a word or two: `unroll.count 4`, `!tbaa`, `assume`.
pub fn label(side: &DiffSide, key: &str, placement: &Placement) -> String {
    match placement.content {
        Content::Property { node, within } => {
            let text = property(side, node).unwrap_or_else(|| short_key(key));
            if within.is_some() { format!("then {text}") } else { text }
        }
        Content::Node(_) => format!("!{key}"),
        Content::Call => short_key(key),
        Content::Flag | Content::Ordering(_) | Content::Alignment(_) => {
            placement.content.flag_value().unwrap_or_else(|| short_key(key))
        }
        Content::Variable(_) => key.to_owned(),
        Content::Attribute(_, text) => side.printer.tables.text(text).to_owned(),
    }
}

/// What to call an annotation where it has no placement, as when it was just lost.
pub fn name(annotation: &Annotation) -> String {
    match annotation.class {
        Class::Metadata => format!("!{}", annotation.key),
        Class::Variable => format!("variable {}", annotation.parameters),
        _ => short_key(&annotation.key),
    }
}

pub fn short_key(key: &str) -> String {
    ["llvm.loop.", "llvm.", "attribute.", "flag."]
        .iter()
        .find_map(|prefix| key.strip_prefix(prefix))
        .unwrap_or(key)
        .to_owned()
}

/// A node as lines, each with what it says in words. One that is named several times is written out once.
pub fn tree(side: &DiffSide, key: &str, node: NodeId) -> Vec<Line> {
    let mut lines = Vec::new();
    expand(side, node, reading(side, key, node), 0, &mut Vec::new(), &mut lines);
    lines
}

fn expand(
    side: &DiffSide,
    node: NodeId,
    note: Option<String>,
    depth: u32,
    written: &mut Vec<NodeId>,
    lines: &mut Vec<Line>,
) {
    let mut children = Vec::new();
    let (mut text, mut is_cut) = (String::new(), false);
    side.printer.node_body(node, &mut |piece| match piece {
        _ if text.len() > MAX_CONTENT => is_cut = true,
        Piece::Node(inner) if inner == node => text.push_str("self"),
        Piece::Node(inner) if operands(side, inner).is_empty() => write_content(side, inner, 0, &mut text),
        Piece::Node(inner) => {
            children.extend((!children.contains(&inner)).then_some(inner));
            text.push_str(&format!("‹{}›", name_of(side, inner).map_or("node".into(), |name| shorten(name, 32))));
        }
        piece => side.names.write(piece, &mut text),
    });
    if operands(side, node).is_empty() {
        text = content(side, node);
    } else if is_cut {
        text.push('…');
    }
    let mut line = Line { depth, ..Line::new(code::lex(&shorten(&text, MAX_CONTENT))) };
    line.tokens.extend(note.map(|note| Token::new(Style::Note, note)));
    lines.push(line);
    written.push(node);
    for child in children {
        if written.contains(&child) {
            continue;
        }
        if lines.len() == MAX_TREE_LINES {
            lines.push(Line { depth: depth + 1, ..Line::of(Style::Note, "and more nodes") });
        } else if lines.len() < MAX_TREE_LINES {
            let known = name_of(side, child).and_then(catalog::lookup);
            expand(side, child, known.map(|entry| entry.meaning.to_owned()), depth + 1, written, lines);
        }
    }
}

/// What this very node says, where its numbers alone are hard to read.
fn reading(side: &DiffSide, key: &str, node: NodeId) -> Option<String> {
    let numbers: Vec<i64> = operands(side, node).iter().filter_map(|operand| number(side, *operand)).collect();
    match key {
        "tbaa" => Some(format!("an access to `{}`", access_tag(side, node)?)),
        "prof" if name_of(side, node) == Some("branch_weights") && numbers.len() > 1 => {
            // The weights are unsigned, but print as signed.
            let weights: Vec<f64> = numbers.iter().map(|&weight| f64::from(weight as u32)).collect();
            let total: f64 = weights.iter().sum();
            let shares: Vec<String> =
                weights.iter().take(8).map(|weight| format!("{:.2}%", 100.0 * weight / total)).collect();
            (total > 0.0).then(|| format!("taken {}", shares.join(", ")))
        }
        "range" => {
            let ranges =
                numbers.chunks_exact(2).take(8).map(|pair| format!("from {} up to but not {}", pair[0], pair[1]));
            Some(ranges.collect::<Vec<_>>().join(", or "))
        }
        _ if operands(side, node).is_empty() && content(side, node).starts_with('#') => {
            Some("an empty node, known by its identity alone".to_owned())
        }
        _ => None,
    }
}

/// `int`, or `int in Point+4` for a field.
fn access_tag(side: &DiffSide, tag: NodeId) -> Option<String> {
    let [NodeOperand::Node(base), NodeOperand::Node(access), offset, ..] = operands(side, tag) else { return None };
    let accessed = name_of(side, *access)?;
    if base == access {
        return Some(accessed.to_owned());
    }
    let base = name_of(side, *base).filter(|name| !name.is_empty()).unwrap_or("struct");
    Some(format!("{accessed} in {base}+{}", number(side, *offset)?))
}

fn number(side: &DiffSide, operand: NodeOperand) -> Option<i64> {
    let NodeOperand::Value(text) = operand else { return None };
    side.printer.tables.integer(text)
}

fn operand_text(side: &DiffSide, operand: NodeOperand) -> String {
    let mut text = String::new();
    write_operand(side, operand, 1, &mut text);
    text
}

fn write_content(side: &DiffSide, id: NodeId, depth: u32, text: &mut String) {
    match side.printer.node(id) {
        Some(Node::Tuple { distinct: true, operands }) if operands.is_empty() => text.push_str(&format!("#{id}")),
        Some(Node::Tuple { operands, .. }) if depth > 0 => {
            text.push('{');
            for (index, operand) in operands.iter().enumerate() {
                if text.len() > MAX_CONTENT {
                    break;
                }
                text.push_str(if index == 0 { "" } else { ", " });
                match *operand {
                    // An alias scope refers to itself in order to be unique.
                    NodeOperand::Node(inner) if inner == id => text.push_str(&format!("#{id}")),
                    operand => write_operand(side, operand, depth - 1, text),
                }
            }
            text.push('}');
        }
        Some(Node::Tuple { operands, .. }) => text.push_str(if operands.is_empty() { "{}" } else { "{…}" }),
        Some(Node::Location { line, column, inlined_at, .. }) => {
            text.push_str(&format!("{line}:{column}{}", if inlined_at.is_some() { " inlined" } else { "" }));
        }
        Some(Node::Special { template, .. }) => text.push_str(&debug_node(template)),
        None => text.push_str(ir::print::BAD_REFERENCE),
    }
}

fn write_operand(side: &DiffSide, operand: NodeOperand, depth: u32, text: &mut String) {
    let stored = |id| shorten(side.printer.tables.text(id), MAX_CONTENT);
    match operand {
        NodeOperand::Null => text.push_str("null"),
        NodeOperand::Node(inner) => write_content(side, inner, depth, text),
        NodeOperand::String(id) => text.push_str(&format!("\"{}\"", stored(id))),
        NodeOperand::Value(id) => text.push_str(&side.printer.template_text(&side.names, &stored(id))),
    }
}

/// `DILocalVariable("i")`.
fn debug_node(template: &str) -> String {
    let (kind, fields) = template.split_once('(').unwrap_or((template, ""));
    let kind = shorten(kind.rsplit('!').next().unwrap_or_default(), 40);
    match fields.split_once("name: \"").and_then(|(_, rest)| rest.split_once('"')) {
        Some((name, _)) => format!("{kind}(\"{}\")", shorten(name, 40)),
        None if fields.contains('\x01') => format!("{kind}(…)"),
        None => format!("{kind}({}", shorten(fields, 80)),
    }
}
