//! Lets a unit test state a function and a step's changes to it, as the probe would report them.
//!
//! These tests pin the analysis's decisions on given facts. What LLVM really does is the business of the
//! stories and cases in `fixtures/`.

use ir::{
    Attachment, Block, Global, GlobalDelta, GlobalKind, Instruction, Node, Opcode, Operand, Shape, Tables, Type,
    TypeKind, Unit,
};
use model::cause::Cause;
use model::probe::{Facts, Message, PassRun};
use model::{BlockId, Evidence, GlobalId, InstId, NodeId, Severity, ShapeId, TextId};

use crate::{Analysis, Settings};

pub const I32: Type = Type { kind: TypeKind::Integer, bits: 32, lanes: 0, scalable: false };
pub const PAIR: Type = Type { kind: TypeKind::Aggregate, bits: 64, lanes: 0, scalable: false };

/// One function. Its first block is 0, and its arguments are whatever a test uses.
#[derive(Clone, Default)]
pub struct Function {
    tables: Tables,
    body: Vec<(BlockId, Instruction)>,
    next_id: u32,
    origins: Vec<(InstId, InstId)>,
    replacements: Vec<(InstId, Operand)>,
}

#[derive(Debug, PartialEq)]
pub struct Recorded {
    pub key: String,
    pub cause: Cause,
    pub severity: Severity,
    pub evidence: Evidence,
}

impl Function {
    pub fn load(&mut self, block: u32, loaded: Type, address: Operand) -> Operand {
        let shape = Shape { result_type: loaded, accessed_type: Some(loaded), ..shape(Opcode::Load) };
        self.add(block, shape, &[address])
    }

    pub fn compute(&mut self, block: u32, opcode: Opcode, operands: &[Operand]) -> Operand {
        self.add(block, Shape { result_type: I32, ..shape(opcode) }, operands)
    }

    /// Ends a block. With no ways it returns the value, and with two the value is its condition.
    pub fn end(&mut self, block: u32, value: Option<Operand>, ways: &[u32]) -> Operand {
        let opcode = if ways.is_empty() { Opcode::Ret } else { Opcode::Br };
        let operands: Vec<_> = value.into_iter().chain(ways.iter().map(|&way| Operand::Block(BlockId(way)))).collect();
        self.add(block, Shape { terminator: true, ..shape(opcode) }, &operands)
    }

    /// Every attachment of one kind has the same node.
    pub fn attach(&mut self, to: Operand, kind: &str) {
        if !self.tables.texts.iter().any(|text| text == kind) {
            self.tables.texts.push(kind.into());
            self.tables.nodes.push(Node::Tuple { distinct: false, operands: Vec::new() });
        }
        let at = self.tables.texts.iter().position(|text| text == kind).unwrap();
        self.entry(to).1.metadata.push(Attachment { kind: TextId::after(at), node: NodeId::after(at) });
    }

    pub fn wipe(&mut self, carrier: Operand) {
        self.entry(carrier).1.metadata.clear();
    }

    pub fn move_to(&mut self, instruction: Operand, block: u32) {
        self.entry(instruction).0 = BlockId(block);
    }

    pub fn copy(&mut self, original: Operand) -> Operand {
        let (block, instruction) = self.entry(original).clone();
        let id = self.new_id();
        self.origins.push((id, instruction.id));
        self.body.push((block, Instruction { id, ..instruction }));
        Operand::Instruction(id)
    }

    pub fn erase(&mut self, old: Operand) {
        self.body.retain(|(_, each)| Operand::Instruction(each.id) != old);
    }

    /// Replaces all uses of `old`, and erases it.
    pub fn replace(&mut self, old: Operand, new: Operand) {
        let id = self.entry(old).1.id;
        self.replacements.push((id, new));
        self.erase(old);
        let uses = self.body.iter_mut().flat_map(|(_, user)| &mut user.operands);
        uses.filter(|operand| **operand == old).for_each(|operand| *operand = new);
    }

    /// The events of one step in which `pass` makes these changes.
    pub fn run(&self, pass: &str, change: impl FnOnce(&mut Function)) -> Vec<Recorded> {
        let mut after = self.clone();
        change(&mut after);
        let run = PassRun { class: pass.into(), name: pass.into(), unit: Unit::Function(GlobalId(0)) };
        let messages = [
            Message::Input { pipeline: pass.into(), facts: self.facts_since(&Function::default()) },
            Message::Begin(run),
            Message::End { is_step: true, facts: Some(after.facts_since(self)) },
        ];
        let mut analysis = Analysis::new(Settings::default());
        for message in messages {
            analysis.feed(message).unwrap();
        }
        let ledger = analysis.finish(true).ledger;
        let events = ledger.events.iter().map(|event| Recorded {
            key: ledger.annotations[event.annotation.index()].key.clone(),
            cause: event.cause,
            severity: event.severity,
            evidence: event.evidence,
        });
        events.collect()
    }

    fn add(&mut self, block: u32, shape: Shape, operands: &[Operand]) -> Operand {
        let id = self.new_id();
        let (name, location, metadata, records, offset) = Default::default();
        let (operands, shape_id) = (operands.to_vec(), ShapeId::after(self.tables.shapes.len()));
        let instruction = Instruction { id, name, shape: shape_id, operands, location, metadata, records, offset };
        self.tables.shapes.push(shape);
        self.body.push((BlockId(block), instruction));
        Operand::Instruction(id)
    }

    fn new_id(&mut self) -> InstId {
        self.next_id += 1;
        InstId(self.next_id)
    }

    fn entry(&mut self, value: Operand) -> &mut (BlockId, Instruction) {
        self.body.iter_mut().find(|(_, each)| Operand::Instruction(each.id) == value).unwrap()
    }

    fn blocks(&self) -> Vec<Block> {
        let mut sorted: Vec<_> = self.body.iter().collect();
        sorted.sort_by_key(|(block, each)| (*block, self.tables.shapes[each.shape.index()].terminator));
        let block = |members: &[&(BlockId, Instruction)]| {
            let ways = members[members.len() - 1].1.operands.iter().filter_map(|operand| match operand {
                Operand::Block(way) => Some(*way),
                _ => None,
            });
            let instructions = members.iter().map(|(_, each)| each.id).collect();
            Block { id: members[0].0, name: String::new(), instructions, successors: ways.collect() }
        };
        sorted.chunk_by(|one, other| one.0 == other.0).map(block).collect()
    }

    fn facts_since(&self, earlier: &Function) -> Box<Facts> {
        let (name, template, comdat, arguments, metadata, attributes, intrinsic) = Default::default();
        let (kind, returns_void) = (GlobalKind::Definition, false);
        let header = Global { kind, name, template, comdat, arguments, metadata, attributes, intrinsic, returns_void };
        let now = || self.body.iter().map(|(_, each)| each);
        let was = || earlier.body.iter().map(|(_, each)| each);
        let delta = GlobalDelta {
            header: earlier.body.is_empty().then_some(header),
            instructions: now().filter(|&new| was().all(|old| old != new)).cloned().map(Into::into).collect(),
            removed: was().map(|old| old.id).filter(|&id| now().all(|new| new.id != id)).collect(),
            order: Some(self.blocks().iter().map(|block| block.id).collect()),
            blocks: self.blocks(),
            ..GlobalDelta::default()
        };
        let tables = Tables {
            texts: self.tables.texts[earlier.tables.texts.len()..].to_vec(),
            shapes: self.tables.shapes[earlier.tables.shapes.len()..].to_vec(),
            nodes: self.tables.nodes[earlier.tables.nodes.len()..].to_vec(),
        };
        let (origins, replacements) = (self.origins.clone(), self.replacements.clone());
        Box::new(Facts { tables, globals: vec![delta], origins, replacements, ..Facts::default() })
    }
}

fn shape(opcode: Opcode) -> Shape {
    Shape { opcode, ..Shape::default() }
}
