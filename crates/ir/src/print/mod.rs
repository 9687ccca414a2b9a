//! Prints stored IR as LLVM would.
//!
//! Printing has two halves. A [`Printer`] turns an instruction or a node into [`Piece`]s, which keep
//! the identity of whatever they refer to. [`Names`] spells each piece as LLVM does at that step. A
//! view that wants tokens, or names that hold still across a diff, replaces the second half.

mod module;
mod names;

use std::sync::Arc;

pub use module::{Globals, TooLarge, global_text, module_text};
pub(crate) use names::LocalNames;
pub use names::Names;

use crate::template::{Piece, pieces};
use crate::{Body, Instruction, ModuleState, Node, NodeId, NodeOperand, Operand, Symbol, Tables, TextId};

/// What LLVM prints for a reference to nothing.
pub const BAD_REFERENCE: &str = "<badref>";

/// A line stops here, since a damaged trail can make one repeat a long text any number of times.
const MAX_LINE: usize = 16 << 20;
const MAX_INLINE_NODE: usize = 2000;

/// It never gives [`Piece::Operand`].
#[derive(Clone)]
pub struct Printer<'a> {
    pub tables: &'a Tables,
    pub module: Arc<ModuleState>,
}

struct Line<'a, 'o> {
    tables: &'a Tables,
    out: &'o mut dyn FnMut(Piece<'_>),
    len: usize,
}

impl<'a> Printer<'a> {
    pub fn new(tables: &'a Tables, module: Arc<ModuleState>) -> Self {
        Printer { tables, module }
    }

    /// The node as it is at this step.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.module.revised_nodes.get(&id).or_else(|| self.tables.node(id))
    }

    /// The function that is called directly.
    pub fn callee(&self, instruction: &Instruction) -> Option<&Symbol> {
        self.module.symbol(self.tables.callee(instruction)?)
    }

    /// The base name of the intrinsic that is called, such as `llvm.assume`.
    pub fn intrinsic(&self, instruction: &Instruction) -> Option<&str> {
        self.callee(instruction)?.intrinsic.as_deref()
    }

    /// LLVM's names at this step, within one global.
    pub fn names(&self, global: &Body) -> Names {
        Names::new(self.tables, self.module.clone(), global)
    }

    /// The whole line, without its indentation and debug records.
    pub fn instruction(&self, instruction: &Instruction, out: &mut dyn FnMut(Piece<'_>)) {
        self.operation(instruction, out);
        let mut line = self.line(out);
        if let Some(location) = instruction.location {
            line.text(", !dbg ");
            line.piece(Piece::Node(location));
        }
        for attachment in &instruction.metadata {
            line.text(", !");
            line.stored_text(attachment.kind);
            line.text(" ");
            line.piece(Piece::Node(attachment.node));
        }
    }

    /// The line up to its attachments: `%v = load i32, ptr %p, align 4`.
    pub fn operation(&self, instruction: &Instruction, out: &mut dyn FnMut(Piece<'_>)) {
        let mut line = self.line(out);
        let Some(shape) = self.tables.shape(instruction.shape) else { return line.text(BAD_REFERENCE) };
        if shape.has_result() {
            line.piece(Piece::Instruction(instruction.id));
            line.text(" = ");
        }
        line.template(&shape.template, &instruction.operands);
    }

    pub fn operand(&self, operand: Operand, out: &mut dyn FnMut(Piece<'_>)) {
        self.line(out).operand(operand);
    }

    /// A global's line, a debug record or a trip count.
    pub fn template(&self, template: &str, out: &mut dyn FnMut(Piece<'_>)) {
        self.line(out).template(template, &[]);
    }

    /// What follows `!N = `.
    pub fn node_body(&self, id: NodeId, out: &mut dyn FnMut(Piece<'_>)) {
        let mut line = self.line(out);
        match self.node(id) {
            None => line.text(BAD_REFERENCE),
            Some(Node::Special { template, .. }) => line.template(template, &[]),
            Some(Node::Tuple { distinct, operands }) => {
                line.text(if *distinct { "distinct !{" } else { "!{" });
                for (index, operand) in operands.iter().enumerate() {
                    line.text(if index == 0 { "" } else { ", " });
                    line.node_operand(*operand);
                }
                line.text("}");
            }
            Some(Node::Location { distinct, line: row, column, scope, inlined_at, rest }) => {
                line.text(if *distinct { "distinct " } else { "" });
                line.text(&match column {
                    0 => format!("!DILocation(line: {row}, scope: "),
                    _ => format!("!DILocation(line: {row}, column: {column}, scope: "),
                });
                line.piece(Piece::Node(*scope));
                if let Some(call) = inlined_at {
                    line.text(", inlinedAt: ");
                    line.piece(Piece::Node(*call));
                }
                line.stored_text(*rest);
                line.text(")");
            }
        }
    }

    pub fn instruction_text(&self, names: &Names, instruction: &Instruction) -> String {
        names.spell(|out| self.instruction(instruction, out))
    }

    pub fn operation_text(&self, names: &Names, instruction: &Instruction) -> String {
        names.spell(|out| self.operation(instruction, out))
    }

    pub fn template_text(&self, names: &Names, template: &str) -> String {
        names.spell(|out| self.template(template, out))
    }

    /// A node with the nodes in it written out in place, `depth` levels down, and so with no numbers:
    /// `distinct !{self, !{!"llvm.loop.mustprogress"}}`. A long one is cut short.
    pub fn node_text(&self, names: &Names, id: NodeId, depth: u32) -> String {
        let mut text = String::new();
        self.write_node_in_place(names, id, depth, &mut text);
        if text.len() > MAX_INLINE_NODE {
            text.truncate(text.floor_char_boundary(MAX_INLINE_NODE));
            text.push('…');
        }
        text
    }

    fn write_node_in_place(&self, names: &Names, id: NodeId, depth: u32, text: &mut String) {
        self.node_body(id, &mut |piece| match piece {
            _ if text.len() > MAX_INLINE_NODE => {}
            Piece::Node(inner) if inner == id => text.push_str("self"),
            Piece::Node(_) if depth == 0 => text.push('…'),
            Piece::Node(inner) => self.write_node_in_place(names, inner, depth - 1, text),
            piece => names.write(piece, text),
        });
    }

    fn line<'o>(&self, out: &'o mut dyn FnMut(Piece<'_>)) -> Line<'a, 'o> {
        Line { tables: self.tables, out, len: 0 }
    }
}

impl Line<'_, '_> {
    fn piece(&mut self, piece: Piece<'_>) {
        if self.len <= MAX_LINE {
            self.len += if let Piece::Text(text) = piece { text.len() } else { 1 };
            (self.out)(piece);
        }
    }

    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.piece(Piece::Text(text));
        }
    }

    fn stored_text(&mut self, id: TextId) {
        self.text(self.tables.text(id));
    }

    fn template(&mut self, template: &str, operands: &[Operand]) {
        if self.len > MAX_LINE {
            return;
        }
        for piece in pieces(template) {
            match piece {
                Piece::Operand(index) => match operands.get(index) {
                    Some(operand) => self.operand(*operand),
                    None => self.text(BAD_REFERENCE),
                },
                piece => self.piece(piece),
            }
        }
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Instruction(id) => self.piece(Piece::Instruction(id)),
            Operand::Argument(number) => self.piece(Piece::Argument(number)),
            Operand::Block(id) => self.piece(Piece::Block(id)),
            Operand::Global(id) => self.piece(Piece::Global(id)),
            Operand::Constant(id) => self.template(self.tables.text(id), &[]),
        }
    }

    fn node_operand(&mut self, operand: NodeOperand) {
        match operand {
            NodeOperand::Null => self.text("null"),
            NodeOperand::Node(id) => self.piece(Piece::Node(id)),
            NodeOperand::Value(id) => self.template(self.tables.text(id), &[]),
            NodeOperand::String(id) => {
                self.text("!\"");
                self.stored_text(id);
                self.text("\"");
            }
        }
    }
}
