//! The code generator's stage, as a trace stores it: machine code with the annotations that are in it, and the assembly.

use std::collections::BTreeMap;
use std::ops::Range;

use ir::machine::{Delta, Function};
use serde::{Deserialize, Serialize};

use crate::ledger::{Outline, Pass};
use crate::{AnnotationId, GlobalId, LoopId, MachineInstId, Stage, StepId};

/// What [`Pass::nesting`] holds for the code generator's passes on IR, and for instruction selection and all after it.
pub const IR_NESTING: [&str; 1] = ["codegen"];
pub const MACHINE_NESTING: [&str; 2] = ["codegen", "machine"];

/// One function at one step that changed its machine code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub step: StepId,
    pub delta: Delta,
    /// The whole new list for each instruction whose annotations changed. A removed one is not listed.
    pub placements: Vec<(MachineInstId, Vec<AnnotationId>)>,
    /// One for each of the function's loops, when those changed.
    pub loops: Option<Vec<LoopOrigin>>,
}

/// What a machine loop was in the IR.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoopOrigin {
    /// `None` for a loop that the code generator made, as for an atomic operation.
    pub id: Option<LoopId>,
    /// The properties that governed that loop at instruction selection.
    pub properties: Vec<AnnotationId>,
    /// Whether LLVM still finds their ID from this machine loop.
    pub finds_id: bool,
}

/// A function's revisions, replayed.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub code: Function,
    /// The annotations in an instruction's memory operands, and those of the choice that it makes.
    pub placements: BTreeMap<MachineInstId, Vec<AnnotationId>>,
    /// In the order of `code.loops`.
    pub origins: Vec<LoopOrigin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub triple: String,
    /// Empty for the default. A function's own attribute overrides it.
    pub cpu: String,
    /// 0 to 3.
    pub level: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assembly {
    pub target: Target,
    /// The file that stock `llc` or `clang -S` writes.
    pub text: String,
    /// In the order of their lines.
    pub starts: Vec<Start>,
}

/// Where the printer began on one machine instruction, or on one bundle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// From 0.
    pub line: u32,
    pub function: GlobalId,
    pub instruction: MachineInstId,
}

/// One line of the assembly that holds an instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Emitted<'a> {
    /// From 0.
    pub line: usize,
    /// Without its indentation and its comment.
    pub text: &'a str,
    pub function: GlobalId,
    pub instruction: MachineInstId,
}

pub fn is_on_machine_code(pass: &Pass) -> bool {
    pass.nesting == MACHINE_NESTING
}

/// The code generator's steps, which are the last of a trace. Empty if it did not run.
pub fn codegen_steps(outline: &Outline) -> Range<usize> {
    let is_earlier = |step: &crate::ledger::Step| {
        outline.passes.get(step.pass.index()).is_none_or(|pass| pass.stage != Stage::Codegen)
    };
    outline.steps.partition_point(is_earlier)..outline.steps.len()
}

impl State {
    pub fn apply(&mut self, revision: &Revision) {
        self.code.apply(&revision.delta);
        self.note(revision);
    }

    /// All of a revision but its delta.
    pub fn note(&mut self, revision: &Revision) {
        for id in &revision.delta.removed {
            self.placements.remove(id);
        }
        for (id, annotations) in &revision.placements {
            match annotations.is_empty() {
                true => self.placements.remove(id),
                false => self.placements.insert(*id, annotations.clone()),
            };
        }
        if let Some(origins) = &revision.loops {
            self.origins.clone_from(origins);
        }
    }

    pub fn placements_on(&self, id: MachineInstId) -> &[AnnotationId] {
        self.placements.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The instructions that one [`Start`] stands for: itself, and the rest of its bundle.
    pub fn bundle(&self, head: MachineInstId) -> impl Iterator<Item = &ir::machine::Instruction> {
        let is_head = self.code.instruction(head).is_some_and(|it| it.is(ir::machine::Trait::EmitsNothing));
        let block = self.code.block_of(head).filter(|_| is_head);
        let after =
            block.into_iter().flat_map(move |block| self.code.contents(block).skip_while(move |it| it.id != head));
        let members = after.skip(1).take_while(|it| it.is(ir::machine::Trait::InBundle));
        self.code.instruction(head).into_iter().chain(members)
    }
}

impl Assembly {
    /// The lines that hold instructions, each with the machine instruction that it was printed for.
    pub fn instructions(&self) -> impl Iterator<Item = Emitted<'_>> {
        let mut starts = self.starts.iter().peekable();
        let (mut current, comment) = (None, self.target.comment_sign());
        self.text.lines().enumerate().filter_map(move |(line, whole)| {
            while let Some(start) = starts.next_if(|start| start.line as usize <= line) {
                current = Some(start);
            }
            let text = whole.split(comment).next().unwrap_or(whole).trim();
            let is_instruction = whole.starts_with(['\t', ' ']) && !text.starts_with('.') && !text.ends_with(':');
            let Start { function, instruction, .. } = *current?;
            (is_instruction && !text.is_empty()).then_some(Emitted { line, text, function, instruction })
        })
    }
}

impl Target {
    /// `x86_64`, `aarch64`, `riscv64`…
    pub fn architecture(&self) -> &str {
        self.triple.split('-').next().unwrap_or_default()
    }

    /// What begins a comment in this target's assembly.
    pub fn comment_sign(&self) -> &'static str {
        let is = |start: &str| self.architecture().starts_with(start);
        let is_aarch64 = is("aarch64") || is("arm64");
        match () {
            () if is("amdgcn") || is("r600") || is("avr") || is("msp430") => ";",
            () if is_aarch64 && self.triple.contains("-apple") => ";",
            () if is_aarch64 || is("nvptx") || is("hexagon") => "//",
            () if is("arm") || is("thumb") => "@",
            () if is("sparc") || is("lanai") => "!",
            () => "#",
        }
    }
}
