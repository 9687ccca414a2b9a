//! Names for the IR's parts in messages. An unnamed value has its number only in a view that is
//! [numbered](View::numbered).

use ir::template::{self, Piece};
use ir::{Node, NodeOperand, Opcode, Operand};
use model::{BlockId, GlobalId, NodeId};

use super::nest::LoopRef;
use super::{Placed, View};

const LONGEST_TEXT: usize = 80;

/// A printed name without its quotes and escapes.
pub fn unquoted(name: &str) -> String {
    let Some(mut rest) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = if code.is_some() { &escape[2..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    bytes.extend(rest.bytes());
    // A leading \x01 only tells the code generator not to mangle the name.
    String::from_utf8_lossy(&bytes).trim_start_matches('\x01').to_owned()
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

/// "a", "a and b", or "a, b, c and 2 more".
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > 4 {
        let more = items.split_off(3).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

fn shortened(mut text: String) -> String {
    if text.len() > LONGEST_TEXT {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        text.push('…');
    }
    text
}

impl<'a> View<'a> {
    /// "the load `%val`", "the store to `%p`", "the branch in `%latch`".
    pub fn describe(self, instruction: &Placed) -> String {
        let name = |value| self.value_name(instruction.function, value);
        let in_its_block = |noun: String| match name(Operand::Block(instruction.block)) {
            Some(block) => format!("{noun} in `{block}`"),
            None => noun,
        };
        if let Some((id, _)) = self.callee(instruction) {
            let call = match self.intrinsic(instruction) {
                Some(name @ ("llvm.memcpy" | "llvm.memmove" | "llvm.memset" | "llvm.assume")) => {
                    format!("the {}", name.trim_start_matches("llvm."))
                }
                _ => format!("the call to {}", self.global_name(id)),
            };
            return if self.numbers.is_some() { in_its_block(call) } else { call };
        }
        let noun = match self.opcode(instruction) {
            Opcode::Br => "branch",
            Opcode::ICmp | Opcode::FCmp => "test",
            Opcode::GetElementPtr => "address",
            other => other.as_str(),
        };
        if let Some(name) = name(Operand::Instruction(instruction.id)) {
            return format!("the {noun} `{name}`");
        }
        let access = self.access(instruction).unwrap_or_default();
        let addresses = [("to", access.writes), ("from", access.reads)];
        match addresses.iter().find_map(|(word, address)| Some((word, name((*address)?)?))) {
            Some((word, address)) => format!("the {noun} {word} `{address}`"),
            None => in_its_block(format!("the {noun}")),
        }
    }

    pub fn describe_block(self, id: BlockId) -> String {
        let name = self.function_of(id).and_then(|function| self.value_name(function, Operand::Block(id)));
        name.map_or("an unnamed block".into(), |name| format!("`{name}`"))
    }

    pub fn describe_loop(self, each: LoopRef) -> String {
        let header = self.value_name(each.function, Operand::Block(each.facts.header));
        header.map_or("the loop".into(), |header| format!("the loop at `{header}`"))
    }

    pub fn global_name(self, id: GlobalId) -> String {
        match self.header(id) {
            Some(header) if !header.name.is_empty() => format!("`@{}`", shortened(header.name.clone())),
            _ => "an unnamed global".into(),
        }
    }

    /// `%x` or `@g`, if the value has a name.
    pub fn value_name(self, function: GlobalId, operand: Operand) -> Option<String> {
        let (sigil, name) = match operand {
            Operand::Instruction(id) => ('%', &self.instruction(id)?.name),
            Operand::Argument(index) => ('%', self.header(function)?.arguments.get(index as usize)?),
            Operand::Block(id) => ('%', &self.block(id)?.name),
            Operand::Global(id) => ('@', &self.header(id)?.name),
            Operand::Constant(text) => return Some(self.expand(function, self.tables().text(text), &[])),
        };
        if name.is_empty() {
            return Some(format!("%{}", self.numbers?.of(self, function, operand)?));
        }
        Some(format!("{sigil}{name}"))
    }

    /// A template with its holes filled, in short. `operands` are those of the instruction whose shape it is.
    pub fn expand(self, function: GlobalId, template: &str, operands: &[Operand]) -> String {
        let mut text = String::new();
        for piece in template::pieces(template) {
            let operand = match piece {
                Piece::Text(plain) => {
                    text += plain;
                    continue;
                }
                Piece::Node(_) => {
                    text += "!…";
                    continue;
                }
                Piece::AttributeGroup(_) => continue,
                Piece::Operand(index) => operands.get(index).copied(),
                Piece::Instruction(id) => Some(Operand::Instruction(id)),
                Piece::Argument(index) => Some(Operand::Argument(index)),
                Piece::Block(id) => Some(Operand::Block(id)),
                Piece::Global(id) => Some(Operand::Global(id)),
            };
            text += operand.and_then(|operand| self.value_name(function, operand)).as_deref().unwrap_or("%_");
        }
        shortened(text)
    }

    /// A node's operands from `first` on, in short. A type tag reads as the name of its access type.
    pub fn node_text(self, key: &str, node: NodeId, first: usize) -> String {
        let tables = self.tables();
        if key == "tbaa"
            && let [NodeOperand::Node(base), NodeOperand::Node(accessed), ..] = tables.operands(node)
            && let (Some(base), Some(accessed)) = (self.first_string(*base), self.first_string(*accessed))
        {
            return shortened(if base == accessed { accessed.into() } else { format!("{accessed} in {base}") });
        }
        let mut text = String::new();
        self.write_node(&mut text, node, first, 2);
        shortened(text)
    }

    /// The string that a node begins with: a loop property's key, a type's name.
    pub fn first_string(self, node: NodeId) -> Option<&'a str> {
        self.tables().first_string(node)
    }

    fn write_node(self, text: &mut String, node: NodeId, first: usize, depth: u32) {
        let tables = self.tables();
        match tables.node(node) {
            Some(Node::Location { line, column, .. }) => *text += &format!("{line}:{column}"),
            Some(Node::Special { template, .. }) => *text += template.split('(').next().unwrap_or_default(),
            _ => {}
        }
        let operands = tables.operands(node).iter().skip(first).filter(|&&operand| operand != NodeOperand::Node(node));
        for (index, operand) in operands.enumerate() {
            if text.len() > LONGEST_TEXT {
                return;
            }
            *text += if index > 0 { ", " } else { "" };
            match *operand {
                NodeOperand::Null => *text += "null",
                NodeOperand::String(string) => *text += &format!("\"{}\"", tables.text(string)),
                NodeOperand::Value(value) => *text += &self.expand(GlobalId(0), tables.text(value), &[]),
                NodeOperand::Node(_) if depth == 0 => *text += "…",
                NodeOperand::Node(inner) => {
                    *text += "{";
                    self.write_node(text, inner, 0, depth - 1);
                    *text += "}";
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unquotes_names() {
        assert_eq!(unquoted("plain.name"), "plain.name");
        assert_eq!(unquoted(r#""\01a \22b\22\\ \C3\A9""#), "a \"b\"\\ é");
        assert_eq!(unquoted(r#""\""#), "\\");
    }

    #[test]
    fn lists_a_few_and_counts_the_rest() {
        let list = |count: u8| listed((0..count).map(|number| number.to_string()));
        assert_eq!([list(0), list(1), list(2), list(6)], ["", "0", "0 and 1", "0, 1, 2 and 3 more"]);
    }
}
