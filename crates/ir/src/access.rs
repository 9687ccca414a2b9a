//! Questions about an instruction or a node that only the tables can answer. A trace may be damaged, so an id that
//! names nothing gives an empty answer.

use crate::{GlobalId, Instruction, Node, NodeId, NodeOperand, Opcode, Operand, Shape, ShapeId, Tables, TextId};

/// Chains of inlined calls stop here, since a damaged trace can make one a cycle.
const DEEPEST_INLINING: usize = 256;

/// A line of a source file, as debug info names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// Absolute, or relative to `directory`.
    pub file: &'a str,
    pub directory: &'a str,
    /// 0 for code that belongs to no one line.
    pub line: u32,
}

impl Tables {
    pub fn text(&self, id: TextId) -> &str {
        self.texts.get(id.index()).map_or("", String::as_str)
    }

    pub fn shape(&self, id: ShapeId) -> Option<&Shape> {
        self.shapes.get(id.index())
    }

    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index())
    }

    pub fn opcode(&self, instruction: &Instruction) -> Opcode {
        self.shape(instruction.shape).map_or(Opcode::Other, |shape| shape.opcode)
    }

    pub fn has_result(&self, instruction: &Instruction) -> bool {
        self.shape(instruction.shape).is_some_and(Shape::has_result)
    }

    /// The function that a `call` or an `invoke` names directly.
    pub fn callee(&self, instruction: &Instruction) -> Option<GlobalId> {
        match (self.opcode(instruction), instruction.operands.last()?) {
            (Opcode::Call | Opcode::Invoke, &Operand::Global(id)) => Some(id),
            _ => None,
        }
    }

    /// A call's arguments.
    pub fn arguments<'a>(&self, call: &'a Instruction) -> &'a [Operand] {
        let count = self.shape(call.shape).map_or(0, |shape| shape.arguments);
        call.operands.get(..count as usize).unwrap_or_default()
    }

    /// The tag and the operands of each of a call's bundles.
    pub fn bundles<'a>(&'a self, call: &'a Instruction) -> impl Iterator<Item = (&'a str, &'a [Operand])> {
        let mut rest = &call.operands[self.arguments(call).len()..];
        let bundles = self.shape(call.shape).into_iter().flat_map(|shape| &shape.bundles);
        bundles.map_while(move |bundle| Some((self.text(bundle.tag), rest.split_off(..bundle.operands as usize)?)))
    }

    /// The node of the attachment of this kind, such as `llvm.loop`.
    pub fn attachment(&self, instruction: &Instruction, kind: &str) -> Option<NodeId> {
        instruction.metadata.iter().find(|attached| self.text(attached.kind) == kind).map(|attached| attached.node)
    }

    /// The value of an [`Operand::Constant`] or a [`NodeOperand::Value`] that is an integer and fits. It is signed, but
    /// `true` is 1. LLVM has one spelling for each integer, so the text is the value and nothing is stored twice.
    pub fn integer(&self, id: TextId) -> Option<i64> {
        let is_integer_type = |word: &str| word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
        let digits = match self.text(id).split_once(' ') {
            Some((kind, digits)) if is_integer_type(kind) => digits,
            _ => self.text(id),
        };
        match digits {
            "true" => Some(1),
            "false" => Some(0),
            _ => digits.parse().ok(),
        }
    }

    pub fn integer_operand(&self, operand: Operand) -> Option<i64> {
        let Operand::Constant(id) = operand else { return None };
        self.integer(id)
    }

    /// A getelementptr's base and its distance from that in bytes, if all its indices are constant.
    pub fn constant_offset(&self, address: &Instruction) -> Option<(Operand, i64)> {
        let (base, indices) = address.operands.split_first()?;
        let bytes = address.offset?;
        indices.iter().all(|&index| self.integer_operand(index).is_some()).then_some((*base, bytes))
    }

    /// A tuple's operands; empty for any other node.
    pub fn operands(&self, id: NodeId) -> &[NodeOperand] {
        match self.node(id) {
            Some(Node::Tuple { operands, .. }) => operands,
            _ => &[],
        }
    }

    /// The string that a node begins with: a loop property's key, a type's name.
    pub fn first_string(&self, id: NodeId) -> Option<&str> {
        match self.operands(id).first()? {
            NodeOperand::String(text) => Some(self.text(*text)),
            _ => None,
        }
    }

    /// Where a debug location is, or where a function, a lexical block or a variable is declared.
    pub fn source_line(&self, id: NodeId) -> Option<SourceLine<'_>> {
        let (scope, own_line) = match self.node(id)? {
            Node::Location { scope, line, .. } => (*scope, Some(*line)),
            _ => (id, None),
        };
        let Node::Special { declared: Some(declared), .. } = self.node(scope)? else { return None };
        let line = own_line.unwrap_or(declared.line);
        Some(SourceLine { file: self.text(declared.file), directory: self.text(declared.directory), line })
    }

    /// The line of a node, and then that of each call through which it was inlined, innermost first.
    pub fn inlined_frames(&self, id: NodeId) -> impl Iterator<Item = SourceLine<'_>> {
        let caller = |&inner: &NodeId| match self.node(inner)? {
            Node::Location { inlined_at, .. } => *inlined_at,
            _ => None,
        };
        std::iter::successors(Some(id), caller).take(DEEPEST_INLINING).filter_map(|frame| self.source_line(frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_integers_have_a_value() {
        let integer = |text: &str| Tables { texts: vec![text.into()], ..Tables::default() }.integer(TextId(0));
        assert_eq!(["-4", "i32 7", "true", "i1 false"].map(integer), [-4, 7, 1, 0].map(Some));
        for other in ["", "null", "double 1.0", "i32 undef", "splat (i32 4)", "i128 18446744073709551616", "half 1"] {
            assert_eq!(integer(other), None, "{other}");
        }
    }
}
