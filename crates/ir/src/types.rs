//! The IR as the probe reports it and a trace stores it: tables that only grow, and deltas by identity.
//!
//! These types travel as postcard, which goes by position: the order of fields and variants is the
//! format, and `probe/` writes the same order. A *template* is a [`crate::template`] string. A *name*
//! is as LLVM prints it after the sigil, quoted if need be, and empty for an unnamed value.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{BlockId, GlobalId, InstId, NodeId, Shape, ShapeId, TextId};

/// What instructions share. Each step appends to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    pub texts: Vec<String>,
    pub shapes: Vec<Shape>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    Tuple {
        distinct: bool,
        operands: Vec<NodeOperand>,
    },
    Location {
        distinct: bool,
        line: u32,
        column: u32,
        scope: NodeId,
        inlined_at: Option<NodeId>,
        /// Further fields as printed, such as `, isImplicitCode: true`.
        rest: TextId,
    },
    /// Any other debug-info node.
    Special {
        /// Such as `distinct !DISubprogram(…)`.
        template: String,
        /// For a function, a lexical block or a variable. See [`Tables::source_line`].
        declared: Option<Declaration>,
    },
}

/// The texts are plain, with no escapes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub file: TextId,
    pub directory: TextId,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NodeOperand {
    Null,
    Node(NodeId),
    /// The escaped text between the quotes of `!"…"`.
    String(TextId),
    /// A template for anything else, such as `i32 4`.
    Value(TextId),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    pub id: InstId,
    pub name: String,
    pub shape: ShapeId,
    /// In LLVM's order, so a call's callee is last. A phi's incoming blocks follow its values. A
    /// switch has its condition and then its successors; its case values are in the shape.
    pub operands: Vec<Operand>,
    /// The `!dbg` attachment, which prints before the others.
    pub location: Option<NodeId>,
    pub metadata: Vec<Attachment>,
    /// Templates of the debug records (`#dbg_value(…)`) that print before it.
    pub records: Vec<String>,
    /// The bytes that a getelementptr's constant indices add to its base. See [`Tables::constant_offset`]. A load or
    /// store whose address is a constant getelementptr has those of that.
    pub offset: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Instruction(InstId),
    Argument(u32),
    Block(BlockId),
    Global(GlobalId),
    /// A template for a constant, inline assembly or metadata.
    Constant(TextId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// The kind as printed, without `!`.
    pub kind: TextId,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribute {
    pub position: Position,
    /// `align`, `target-cpu`…
    pub name: TextId,
    /// As printed: `align 4`.
    pub text: TextId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Position {
    Function,
    Return,
    Parameter(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub id: BlockId,
    pub name: String,
    pub instructions: Vec<InstId>,
    /// In the terminator's order, with repeats.
    pub successors: Vec<BlockId>,
}

/// What LLVM's loop analyses say of one loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub header: BlockId,
    /// An earlier index in the same list.
    pub parent: Option<u32>,
    /// Its blocks that are in no inner loop.
    pub blocks: Vec<BlockId>,
    pub latches: Vec<BlockId>,
    pub exiting: Vec<BlockId>,
    pub exits: Vec<BlockId>,
    pub preheader: Option<BlockId>,
    /// The `!llvm.loop` node that LLVM reads for this loop.
    pub id_node: Option<NodeId>,
    pub simplified: bool,
    pub rotated: bool,
    pub parallel: bool,
    /// In a loop with parallel marks, the accesses that lack them.
    pub unmarked_accesses: Vec<InstId>,
    /// The branch that decides whether a rotated loop is entered.
    pub guard: Option<InstId>,
    pub trip_count: TripCount,
    /// The header's integer phis that step evenly. Only when blocks are tracked.
    pub counters: Vec<InstId>,
}

/// A backedge-taken count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TripCount {
    NotTracked,
    Unknown,
    Known { template: String, min_max_terms: u32 },
}

/// All of a global but a function's body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    pub kind: GlobalKind,
    pub name: String,
    /// Its whole line, attachments included. For a definition, the line up to ` {`.
    pub template: String,
    /// A line such as `$name = comdat any`, which several globals may share.
    pub comdat: Option<TextId>,
    /// The names of a defined function's arguments.
    pub arguments: Vec<String>,
    pub metadata: Vec<Attachment>,
    pub attributes: Vec<Attribute>,
    /// An intrinsic's name without its types, such as `llvm.memcpy`.
    pub intrinsic: Option<String>,
    /// False for anything but a function.
    pub returns_void: bool,
}

/// Modules print variables, aliases, ifuncs and then functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GlobalKind {
    Variable,
    Alias,
    IFunc,
    Declaration,
    Definition,
}

/// What one step did to one global.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlobalDelta {
    pub id: GlobalId,
    /// The global is gone, with all that it held; the other fields are then empty.
    pub deleted: bool,
    pub header: Option<Global>,
    /// Instructions that are new to this function, or changed. The states that a trail replays share them.
    pub instructions: Vec<Arc<Instruction>>,
    /// Instructions that were deleted or went to another function.
    pub removed: Vec<InstId>,
    /// Blocks that are new, or whose name, list of instructions or successors changed.
    pub blocks: Vec<Block>,
    /// Every block in order, when that changed. Blocks not listed are gone.
    pub order: Option<Vec<BlockId>>,
    /// Every loop, parents first, when anything about any of them changed. Steps share those that did not.
    pub loops: Option<Vec<Arc<Loop>>>,
}

/// What one step did to the module outside its globals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModuleDelta {
    /// The source name, data layout, triple and module assembly, as lines of IR.
    pub preamble: Option<String>,
    /// Definitions (`%pair = type { i32, i32 }`) of types seen for the first time.
    pub types: Vec<String>,
    /// A template of all named metadata, a line each.
    pub named_metadata: Option<String>,
    /// Every global in order. Without it, new globals go last, in the order of their deltas.
    pub order: Option<Vec<GlobalId>>,
    /// Nodes that LLVM changed in place. They replace the table's entry from this step on.
    pub revised_nodes: Vec<(NodeId, Node)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    /// The emitter's own name for itself, which is not always the pass's.
    pub emitter: String,
    /// `Vectorized`, `CantComputeNumberOfIterations`…
    pub name: String,
    pub function: Option<GlobalId>,
    /// The block that it is about. For a loop, its header.
    pub block: Option<BlockId>,
    /// From debug info; 0 without.
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RemarkKind {
    Passed,
    Missed,
    Analysis,
    Failure,
}

/// What a pass ran on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Module,
    /// A cycle of the call graph, by its first function.
    Scc(GlobalId),
    Function(GlobalId),
    /// A function and the loop's header before the pass.
    Loop(GlobalId, BlockId),
}

impl Tables {
    pub fn append(&mut self, mut more: Tables) {
        self.texts.append(&mut more.texts);
        self.shapes.append(&mut more.shapes);
        self.nodes.append(&mut more.nodes);
    }
}

impl Unit {
    pub fn function(self) -> Option<GlobalId> {
        match self {
            Unit::Module => None,
            Unit::Scc(id) | Unit::Function(id) | Unit::Loop(id, _) => Some(id),
        }
    }
}
