//! The IR of formats 1 and 2. They kept only its text, so what views need beside that is read from the text here.

use std::sync::Arc;

use ir::ids::*;
use ir::{Opcode, Type, TypeKind};
use serde::Deserialize;

use super::Frozen;

#[derive(Deserialize)]
pub struct Shared<T>(T);

impl<T: Frozen> Frozen for Shared<T> {
    type Today = Arc<T::Today>;

    fn upgrade(self) -> Self::Today {
        Arc::new(self.0.upgrade())
    }
}

structs! {
    Tables as ir::Tables { texts: Vec<String>, shapes: Vec<Shape>, nodes: Vec<Node>, }
    Instruction as ir::Instruction {
        id: InstId, name: String, shape: ShapeId, operands: Vec<Operand>, location: Option<NodeId>,
        metadata: Vec<Attachment>, records: Vec<String>,
    } + { offset: None, }
    Attachment as ir::Attachment { kind: TextId, node: NodeId, }
    Attribute as ir::Attribute { position: Position, name: TextId, text: TextId, }
    Block as ir::Block { id: BlockId, name: String, instructions: Vec<InstId>, successors: Vec<BlockId>, }
    Loop as ir::Loop {
        header: BlockId, parent: Option<u32>, blocks: Vec<BlockId>, latches: Vec<BlockId>, exiting: Vec<BlockId>,
        exits: Vec<BlockId>, preheader: Option<BlockId>, id_node: Option<NodeId>, simplified: bool, rotated: bool,
        parallel: bool, unmarked_accesses: Vec<InstId>, guard: Option<InstId>, trip_count: TripCount,
        counters: Vec<InstId>,
    }
    Global as ir::Global {
        kind: GlobalKind, name: String, template: String, comdat: Option<TextId>, arguments: Vec<String>,
        metadata: Vec<Attachment>, attributes: Vec<Attribute>,
    } + { intrinsic: intrinsic(&kind, &name), returns_void: returns_void(&kind, &template), }
    GlobalDelta as ir::GlobalDelta {
        id: GlobalId, deleted: bool, header: Option<Global>, instructions: Vec<Shared<Instruction>>,
        removed: Vec<InstId>, blocks: Vec<Block>, order: Option<Vec<BlockId>>, loops: Option<Vec<Shared<Loop>>>,
    }
    ModuleDelta as ir::ModuleDelta {
        preamble: Option<String>, types: Vec<String>, named_metadata: Option<String>, order: Option<Vec<GlobalId>>,
        revised_nodes: Vec<(NodeId, Node)>,
    }
    Symbol as ir::Symbol { kind: GlobalKind, name: String, } + { intrinsic: intrinsic(&kind, &name), }
    ModuleRecord as ir::ModuleRecord {
        step: StepId, delta: ModuleDelta, symbols: Vec<(GlobalId, Option<Symbol>)>,
    }
    Remark as ir::Remark {
        kind: RemarkKind, emitter: String, name: String, function: Option<GlobalId>, block: Option<BlockId>, line: u32,
        column: u32, message: String,
    }
}

enums! {
    NodeOperand as ir::NodeOperand { Null, Node(id: NodeId), String(id: TextId), Value(id: TextId), }
    Operand as ir::Operand {
        Instruction(id: InstId), Argument(number: u32), Block(id: BlockId), Global(id: GlobalId), Constant(id: TextId),
    }
    Position as ir::Position { Function, Return, Parameter(number: u32), }
    TripCount as ir::TripCount { NotTracked, Unknown, Known { template: String, min_max_terms: u32 }, }
    GlobalKind as ir::GlobalKind { Variable, Alias, IFunc, Declaration, Definition, }
    RemarkKind as ir::RemarkKind { Passed, Missed, Analysis, Failure, }
    Unit as ir::Unit { Module, Scc(id: GlobalId), Function(id: GlobalId), Loop(id: GlobalId, header: BlockId), }
}

#[derive(Deserialize)]
pub struct Shape {
    opcode: String,
    result: String,
    template: String,
    terminator: bool,
    attributes: Vec<Attribute>,
}

#[derive(Deserialize)]
pub enum Node {
    Tuple { distinct: bool, operands: Vec<NodeOperand> },
    Location { distinct: bool, line: u32, column: u32, scope: NodeId, inlined_at: Option<NodeId>, rest: TextId },
    Special(String),
}

impl Frozen for Shape {
    type Today = ir::Shape;

    fn upgrade(self) -> ir::Shape {
        let Shape { opcode, result, template, terminator, attributes } = self;
        ir::Shape {
            opcode: Opcode::from_word(&opcode),
            result_type: Type { kind: type_kind(&result), ..Type::default() },
            result,
            template,
            terminator,
            attributes: attributes.upgrade(),
            ..ir::Shape::default()
        }
    }
}

impl Frozen for Node {
    type Today = ir::Node;

    fn upgrade(self) -> ir::Node {
        match self {
            Node::Tuple { distinct, operands } => ir::Node::Tuple { distinct, operands: operands.upgrade() },
            Node::Location { distinct, line, column, scope, inlined_at, rest } => {
                ir::Node::Location { distinct, line, column, scope, inlined_at, rest }
            }
            Node::Special(template) => ir::Node::Special { template, declared: None },
        }
    }
}

fn type_kind(printed: &str) -> TypeKind {
    match printed {
        "void" => TypeKind::Void,
        "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128" => TypeKind::Float,
        _ if printed.starts_with("ptr") || printed.ends_with('*') => TypeKind::Pointer,
        _ if printed.starts_with('i') => TypeKind::Integer,
        _ if printed.starts_with(['%', '{', '[']) || printed.starts_with("<{") => TypeKind::Aggregate,
        _ if printed.starts_with('<') => TypeKind::Vector,
        _ => TypeKind::Other,
    }
}

fn returns_void(kind: &GlobalKind, template: &str) -> bool {
    matches!(kind, GlobalKind::Declaration | GlobalKind::Definition) && template.contains(" void \x01g")
}

/// The name without the types at its end, each of which has a digit: `llvm.memcpy.p0.p0.i64`.
fn intrinsic(kind: &GlobalKind, name: &str) -> Option<String> {
    if !matches!(kind, GlobalKind::Declaration) || !name.starts_with("llvm.") {
        return None;
    }
    let is_type =
        |part: &str| part.starts_with(['p', 'i', 'f', 'v', 'n']) && part.contains(|c: char| c.is_ascii_digit());
    let mut base = name;
    while let Some((rest, _)) = base.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        base = rest;
    }
    Some(base.to_owned())
}
