//! The conversation with the probe. It is never stored, and changes together with `probe/`.
//!
//! Each frame is a little-endian `u32` length and that many bytes of postcard. The probe reads one
//! [`Config`] from [`CONTROL_FD`] and writes [`Message`]s to [`FACTS_FD`], both pipes. Without them it
//! watches nothing and only offers its passes. The pipeline must end by printing the module
//! (`opt -S`, `clang -S -emit-llvm`), which is when the probe removes its tags.

use serde::{Deserialize, Serialize};

use crate::machine::{Start, Target};
use crate::{BlockId, GlobalId, InstId, NodeId, StepId, TextId};
use ir::{GlobalDelta, ModuleDelta, Operand, Remark, Tables, Unit, machine};

pub const FACTS_FD: i32 = 98;
pub const CONTROL_FD: i32 = 99;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Config {
    /// The `-passes=` text, which the probe expands for [`Message::Input`]. In clang, `default<Ox>`.
    pub pipeline: String,
    pub trip_counts: bool,
    pub counters: bool,
    pub backtraces: bool,
    /// After the input and each pass that changed something, wait for one frame holding a `Vec<Edit>`.
    pub await_edits: bool,
    /// Pass runs to turn off. LLVM does not ask about the passes that it requires.
    pub skip: Vec<StepId>,
    /// A pipeline to run once the module has been printed, as the linker would.
    pub link: Option<String>,
    /// Go on through the code generator, after all else.
    pub codegen: Option<Generator>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// The module before the first pass, and the pipeline as LLVM prints it (empty if it cannot).
    Input {
        pipeline: String,
        facts: Box<Facts>,
    },
    /// A pass or pass manager starts. It is sent before the pass runs, so a crash can be placed.
    Begin(PassRun),
    /// The innermost pass has ended. A manager's end counts as a step only if it brings facts.
    End {
        is_step: bool,
        facts: Option<Box<Facts>>,
    },
    Skipped(PassRun),
    /// What a list of edits changed. It is a step of its own, and no edits are awaited after it.
    Edited(Box<Facts>),
    /// The link step starts, with this pipeline.
    Link(String),
    Codegen(CodegenMessage),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PassRun {
    pub class: String,
    /// The name that `-passes=` takes; empty if LLVM has none for the class.
    pub name: String,
    pub unit: Unit,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// Entries to append to the tables.
    pub tables: Tables,
    pub module: ModuleDelta,
    pub globals: Vec<GlobalDelta>,
    /// For these functions, the delta lists only the loops between those that are kept.
    pub kept_loops: Vec<(GlobalId, KeptLoops)>,
    /// New instructions that carry an older one's tag, as (new, origin).
    pub origins: Vec<(InstId, InstId)>,
    /// Instructions whose uses were all replaced, and by what.
    pub replacements: Vec<(InstId, Operand)>,
    /// Blocks whose uses were all replaced, and by which.
    pub block_replacements: Vec<(BlockId, BlockId)>,
    pub remarks: Vec<Remark>,
    /// Call stacks that are seen for the first time, innermost frame first. Each frame is a line for `llvm-symbolizer`.
    pub stacks: Vec<Vec<String>>,
    /// Instructions that were replaced or erased, each with an index into all stacks so far.
    pub erasures: Vec<(InstId, u32)>,
}

/// How many loops at each end of a function's list are as they were before the step.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct KeptLoops {
    pub front: usize,
    pub back: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    /// Sets an attachment, or removes it.
    Attach { instruction: InstId, kind: TextId, node: Option<NodeId> },
    /// Gives the branches one new loop ID that holds these nodes, or none if there are no nodes.
    SetLoopId { branches: Vec<InstId>, operands: Vec<NodeId> },
    /// Erases the call of an intrinsic such as `llvm.expect`. Its uses get its first argument.
    EraseHint { instruction: InstId },
    /// Gives a flag to an instruction that can take it. `value` is an alignment's logarithm, or an ordering's position.
    SetFlag { instruction: InstId, word: String, value: u32 },
    /// Gives a source variable a location, just in front of an instruction.
    Describe(Description),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub before: InstId,
    pub variable: NodeId,
    pub location: NodeId,
    /// `value` is where the variable is in memory.
    pub is_address: bool,
    pub value: DescribedValue,
    /// The elements of a `!DIExpression`, as LLVM prints them.
    pub expression: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DescribedValue {
    Instruction(InstId),
    Argument(u32),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Generator {
    /// Use clang's own target machine, and its level. Otherwise one is set up as `llc` would.
    pub in_clang: bool,
    pub level: u32,
}

/// A `pass` is an index in those of `Start`. Without a `function` it runs on the module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CodegenMessage {
    /// Why the code generator cannot start.
    Unavailable(String),
    Start {
        target: Target,
        passes: Vec<CodegenPass>,
    },
    /// This is likely to run next. It is sent so that a crash can be placed.
    Expect {
        pass: u32,
        function: Option<GlobalId>,
    },
    /// One step. It has `facts` if it has anything else.
    Ran {
        pass: u32,
        function: Option<GlobalId>,
        facts: Option<Box<Facts>>,
        machine: Vec<MachineChange>,
    },
    Assembly {
        text: String,
        starts: Vec<Start>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodegenPass {
    /// What `llc -stop-after` takes. Empty if the pass is not registered.
    pub name: String,
    pub title: String,
    pub on_machine_code: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineChange {
    pub delta: machine::Delta,
    /// At instruction selection, the memory that the function's IR touches.
    pub accesses: Option<Vec<Access>>,
}

/// A block move has two.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Access {
    pub instruction: InstId,
    pub reads: bool,
    pub writes: bool,
    pub extent: machine::Extent,
}

impl Facts {
    /// Remarks alone are no change.
    pub fn changes_ir(&self) -> bool {
        !self.globals.is_empty() || self.module != ModuleDelta::default()
    }
}
