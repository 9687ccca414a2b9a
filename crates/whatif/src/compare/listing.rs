//! A global as text that two traces can agree on.
//!
//! It has lines for people, with metadata written in place, and digests for telling whether two
//! globals are the same. The digests know values by their order alone. Debug info is left out of all.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use api::whatif::Difference;
use ir::print::{Names, Printer};
use ir::template::Piece;
use ir::{Attachment, Attribute, GlobalKind, Instruction, Node, NodeOperand, Opcode, Operand, Position};
use model::ledger::Carrier;
use model::{BlockId, InstId, NodeId};
use trail::GlobalState;

/// Calls that say something of the code and do nothing.
const ANNOTATION_CALLS: [&str; 3] = ["llvm.assume", "llvm.experimental.noalias.scope.decl", "llvm.var.annotation"];
const LONGEST_NODE: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Digests {
    pub code: u64,
    pub metadata: u64,
    /// Their spelling changes between LLVM versions.
    pub attributes: u64,
}

pub(super) struct Listing<'a> {
    printer: &'a Printer<'a>,
    global: &'a GlobalState,
    names: Names,
}

impl Digests {
    pub fn difference(self, other: Digests) -> Difference {
        match (self.code == other.code, self == other) {
            (false, _) => Difference::Code,
            (true, false) => Difference::Annotations,
            (true, true) => Difference::None,
        }
    }
}

impl<'a> Listing<'a> {
    pub fn new(printer: &'a Printer<'a>, global: &'a GlobalState) -> Self {
        Listing { printer, global, names: printer.names(global) }
    }

    pub fn lines(&self) -> Vec<String> {
        let Some(header) = &self.global.header else { return Vec::new() };
        let mut lines = vec![self.header_text(&header.template)];
        for block in &self.global.blocks {
            lines.push(format!("{}:", self.block_name(block.id).trim_start_matches('%')));
            for instruction in self.global.instructions_of(block).filter(|it| !self.is_debug_call(it)) {
                let mut text = "  ".to_owned();
                self.printer.operation(instruction, &mut |piece| self.write(piece, &mut text));
                self.write_annotations(instruction, &mut text);
                lines.extend(text.lines().map(|line| line.trim_end().to_owned()));
            }
        }
        lines
    }

    pub fn digests(&self) -> Digests {
        let Some(header) = self.global.header.as_ref().filter(|it| it.kind != GlobalKind::Declaration) else {
            return Digests::default();
        };
        let [mut code, mut metadata, mut attributes] = std::array::from_fn(|_| DefaultHasher::new());
        let mut text = String::new();
        if header.kind != GlobalKind::Definition {
            // Attachments end the line, after a comma each.
            self.header_text(&header.template).split(", !").next().hash(&mut code);
        }
        self.write_attachments(&header.metadata, &mut text);
        text.hash(&mut metadata);
        self.hash_attributes(&header.attributes, &mut attributes);

        let places = self.places_in_code();
        for instruction in self.global.instructions_in_order().filter(|it| !self.is_debug_call(it)) {
            let own = self.printer.tables.shape(instruction.shape).map_or(&[][..], |shape| &shape.attributes);
            self.hash_attributes(own, &mut attributes);
            let is_code = places.contains_key(&instruction.id);
            self.operation_by_place(instruction, own, &places).hash(if is_code { &mut code } else { &mut metadata });
            text.clear();
            self.write_annotations(instruction, &mut text);
            text.hash(&mut metadata);
        }
        Digests { code: code.finish(), metadata: metadata.finish(), attributes: attributes.finish() }
    }

    pub fn block_name(&self, id: BlockId) -> &str {
        self.names.block(id).unwrap_or_default()
    }

    /// Such as `llvm.loop.unroll.count i32 4`.
    pub fn loop_properties(&self, loop_id: NodeId) -> Vec<String> {
        let property = |operand: &NodeOperand| {
            let NodeOperand::Node(node) = *operand else { return None };
            let [NodeOperand::String(name), values @ ..] = self.tuple(node)? else { return None };
            let mut text = self.printer.tables.text(*name).to_owned();
            for value in values {
                text.push(' ');
                self.write_node_operand(*value, node, 2, text.len() + LONGEST_NODE, &mut text);
            }
            Some(text)
        };
        self.tuple(loop_id).unwrap_or_default().iter().filter_map(property).collect()
    }

    /// Numbers every instruction but annotation calls and what is computed for them alone.
    fn places_in_code(&self) -> HashMap<InstId, usize> {
        let sources = |instruction: &'a Instruction| {
            instruction
                .operands
                .iter()
                .filter_map(|it| if let Operand::Instruction(id) = it { Some(*id) } else { None })
        };
        let mut uses = HashMap::<InstId, usize>::new();
        for source in self.global.instructions_in_order().flat_map(sources) {
            *uses.entry(source).or_default() += 1;
        }
        let is_annotation = |instruction: &&Instruction| {
            self.is_debug_call(instruction)
                || self.printer.intrinsic(instruction).is_some_and(|name| ANNOTATION_CALLS.contains(&name))
        };
        let mut pending: Vec<_> = self.global.instructions_in_order().filter(is_annotation).collect();
        let mut left_out = HashSet::new();
        while let Some(instruction) = pending.pop() {
            if !left_out.insert(instruction.id) {
                continue;
            }
            for source in sources(instruction).filter_map(|id| self.global.instruction(id)) {
                let remaining = uses.entry(source.id).and_modify(|count| *count -= 1).or_default();
                let opcode = self.printer.tables.opcode(source);
                let may_act = opcode.is_call() || matches!(opcode, Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg);
                if *remaining == 0 && !may_act {
                    pending.push(source);
                }
            }
        }
        self.global.instructions_in_order().map(|it| it.id).filter(|id| !left_out.contains(id)).zip(0..).collect()
    }

    fn operation_by_place(
        &self,
        instruction: &Instruction,
        own: &[Attribute],
        places: &HashMap<InstId, usize>,
    ) -> String {
        let mut text = String::new();
        self.printer.operation(instruction, &mut |piece| match piece {
            Piece::Instruction(id) => _ = write!(text, "%i{}", places.get(&id).unwrap_or(&usize::MAX)),
            Piece::Block(id) => _ = write!(text, "%b{}", self.global.block_index(id).unwrap_or(usize::MAX)),
            Piece::Argument(number) => _ = write!(text, "%a{number}"),
            piece => self.write(piece, &mut text),
        });
        let inline = own.iter().filter(|attribute| attribute.position != Position::Function);
        for attribute in inline {
            text = text.replacen(&format!(" {} ", self.printer.tables.text(attribute.text)), " ", 1);
        }
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn hash_attributes(&self, attributes: &[Attribute], hasher: &mut DefaultHasher) {
        for attribute in attributes {
            (attribute.position, self.printer.tables.text(attribute.text)).hash(hasher);
        }
    }

    fn header_text(&self, template: &str) -> String {
        let mut text = String::new();
        self.printer.template(template, &mut |piece| self.write(piece, &mut text));
        text.replace(", !dbg …", "").replace(" !dbg …", "").trim_end().to_owned()
    }

    fn write(&self, piece: Piece<'_>, text: &mut String) {
        match piece {
            Piece::Node(id) => self.write_node(id, 2, text.len() + LONGEST_NODE, text),
            Piece::AttributeGroup(_) => {}
            piece => self.names.write(piece, text),
        }
    }

    /// Loop IDs with equal content are not the same to LLVM, which reads one only if every latch has that very node.
    fn write_annotations(&self, instruction: &Instruction, text: &mut String) {
        self.write_attachments(&instruction.metadata, text);
        if self.global.placements_on(Carrier::Instruction(instruction.id)).iter().any(|placement| placement.inert) {
            text.push_str(" ; inert: LLVM does not read it here");
        }
    }

    fn write_attachments(&self, attachments: &[Attachment], text: &mut String) {
        for attachment in attachments {
            let depth = match self.printer.tables.text(attachment.kind) {
                "dbg" | "DIAssignID" => continue,
                // A tag is told by its types' names. Below them are whole structs.
                "tbaa" => 0,
                _ => 3,
            };
            _ = write!(text, ", !{} ", self.printer.tables.text(attachment.kind));
            self.write_node(attachment.node, depth, text.len() + LONGEST_NODE, text);
        }
    }

    fn write_node(&self, id: NodeId, depth: u32, end: usize, text: &mut String) {
        let Some(operands) = self.tuple(id) else { return text.push('…') };
        let is_shown = |operand: &&NodeOperand| match **operand {
            NodeOperand::Node(inner) => inner != id && self.tuple(inner).is_some(),
            _ => true,
        };
        text.push_str("!{");
        for (index, operand) in operands.iter().filter(is_shown).enumerate() {
            text.push_str(if index == 0 { "" } else { ", " });
            if text.len() > end {
                text.push('…');
                break;
            }
            self.write_node_operand(*operand, id, depth, end, text);
        }
        text.push('}');
    }

    fn write_node_operand(&self, operand: NodeOperand, holder: NodeId, depth: u32, end: usize, text: &mut String) {
        let tables = self.printer.tables;
        match operand {
            NodeOperand::Null => text.push_str("null"),
            NodeOperand::String(id) => _ = write!(text, "!\"{}\"", tables.text(id)),
            NodeOperand::Value(id) => text.push_str(&self.printer.template_text(&self.names, tables.text(id))),
            NodeOperand::Node(id) if depth == 0 || id == holder => match self.tuple(id) {
                Some([NodeOperand::String(name), ..]) => _ = write!(text, "!{{!\"{}\"…}}", tables.text(*name)),
                _ => text.push('…'),
            },
            NodeOperand::Node(id) => self.write_node(id, depth - 1, end, text),
        }
    }

    fn tuple(&self, id: NodeId) -> Option<&'a [NodeOperand]> {
        match self.printer.node(id)? {
            Node::Tuple { operands, .. } => Some(operands),
            _ => None,
        }
    }

    /// Older LLVMs have these where newer ones have debug records.
    fn is_debug_call(&self, instruction: &Instruction) -> bool {
        self.printer.intrinsic(instruction).is_some_and(|name| name.starts_with("llvm.dbg."))
    }
}
