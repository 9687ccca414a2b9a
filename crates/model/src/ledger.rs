//! The analysis's conclusions, as a trace stores them.

use serde::{Deserialize, Serialize};

use crate::cause::Cause;
use crate::location::{Location, SourceLine};
use crate::{
    AnnotationId, BlockId, Class, Evidence, Fate, FindingKind, GlobalId, InstId, LoopChange, LoopId, NodeId, PassId,
    Severity, Stage, StepId, StepState, TextId, Trigger,
};
use ir::{AtomicOrdering, GlobalDelta, GlobalKind, ModuleDelta, Position, Remark, Tables, Unit};

/// What a step leaves for the container as soon as it has been analysed. Steps without changes or
/// remarks leave none.
#[derive(Clone, Debug, Default)]
pub struct StepRecord {
    pub step: StepId,
    pub module: ModuleDelta,
    pub revisions: Vec<Revision>,
    pub remarks: Vec<Remark>,
}

/// One global at one step that changed it. Replaying a global's revisions gives its state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub step: StepId,
    pub delta: GlobalDelta,
    /// The identity of each of the function's loops, in the order of its list of loops, when that
    /// list or an identity changed.
    pub loops: Option<Vec<LoopId>>,
    /// The whole new list for each carrier whose placements changed. A removed instruction loses its
    /// placements without being listed.
    pub placements: Vec<(Carrier, Vec<Placement>)>,
    /// Where this function's instructions came from. `from` can be in another function.
    pub links: Vec<Link>,
    /// The instructions that went elsewhere, as opposed to blocks being merged or split around them.
    pub moved: Vec<InstId>,
    /// At step 0 of a trace of IR: the line in the user's text of each of `delta.instructions`, or 0.
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Carrier {
    Instruction(InstId),
    Global(GlobalId),
}

/// One occurrence of an annotation in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub annotation: AnnotationId,
    pub content: Content,
    /// LLVM will not read it here.
    pub inert: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    /// An attachment's node, or a debug location.
    Node(NodeId),
    /// A loop property's node, and that of the follow-up list that holds it, if any.
    Property {
        node: NodeId,
        within: Option<NodeId>,
    },
    /// The carrier itself, which calls an intrinsic.
    Call,
    Attribute(Position, TextId),
    /// A flag that is one word, such as `nsw`.
    Flag,
    Ordering(AtomicOrdering),
    /// The logarithm of its bytes.
    Alignment(u8),
    /// A debug record of this variable, which stands in front of the carrier or is the carrier.
    Variable(NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub from: InstId,
    pub to: InstId,
    /// `to` is a copy of `from`. Otherwise it took over `from`'s job.
    pub copy: bool,
    pub evidence: Evidence,
}

/// All that is known once the last step is in. Each list is indexed by its id, or in order of steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conclusions {
    pub tables: Tables,
    pub outline: Outline,
    pub ledger: Ledger,
}

/// What ran, and on what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The pipeline as LLVM prints it, fully expanded.
    pub pipeline: String,
    pub passes: Vec<Pass>,
    pub steps: Vec<Step>,
    pub globals: Vec<GlobalEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub annotations: Vec<Annotation>,
    pub events: Vec<Event>,
    pub findings: Vec<Finding>,
    pub loops: Vec<LoopEntry>,
    pub loop_events: Vec<LoopEvent>,
    /// The source files that locations point into.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pass {
    /// What `-passes=` takes, without parameters. Step 0 has `input`, and a rule's step has `rule`.
    pub name: String,
    pub class: String,
    /// With its parameters: `simplifycfg<keep-loops;…>`. For a rule's step, the rules that acted.
    pub text: String,
    /// The adaptors around it, outermost first: `cgscc`, `devirt<4>`, `function<eager-inv>`, `loop-mssa`.
    pub nesting: Vec<String>,
    /// Where `text` begins in [`Outline::pipeline`], in bytes. `None` for a pass that is not printed there.
    pub offset: Option<u32>,
    pub stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub pass: PassId,
    pub unit: Unit,
    pub state: StepState,
    /// The globals that have a revision at this step.
    pub changed: Vec<GlobalId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlobalEntry {
    /// Its last name, unquoted and still mangled. An unnamed global has its id here.
    pub name: String,
    /// `Definition` if it ever had a body.
    pub kind: GlobalKind,
    /// In the user's text.
    pub line: Option<u32>,
    pub born: StepId,
    pub ended: Option<StepId>,
}

/// An annotation as it first appeared. Its copies are further placements of the same entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub key: String,
    pub class: Class,
    /// Its content in short, such as `i32 4`.
    pub parameters: String,
    /// In the user's text: the carrier's line in IR; in C, the line of the statement or loop.
    pub line: Option<u32>,
    pub location: Option<SourceLine>,
    pub function: GlobalId,
    pub carrier: Carrier,
    /// The carrier in words: `the load %val`.
    pub carrier_text: String,
    /// The loop that it governs, or else the innermost one around its carrier.
    pub in_loop: Option<LoopId>,
    pub depth: u32,
    /// The key of the follow-up list that holds it.
    pub within: Option<String>,
    pub born: StepId,
    /// The step that removed its last placement.
    pub ended: Option<StepId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub step: StepId,
    pub annotation: AnnotationId,
    /// Where the annotation is after the step, or where it last was.
    pub function: GlobalId,
    pub fate: Fate,
    pub cause: Cause,
    pub evidence: Evidence,
    pub severity: Severity,
    /// One plain sentence. Backticks enclose code.
    pub message: String,
    /// Its carriers before the step.
    pub from: Vec<Carrier>,
    /// Its carriers after the step. For a drop, what lives on without it.
    pub to: Vec<Carrier>,
    /// For a loop property, the loops concerned.
    pub loops: Vec<LoopId>,
    /// The annotation that it was merged into or converted to.
    pub became: Option<AnnotationId>,
    /// Its placements in the whole module after the step.
    pub placements: u32,
    /// The occasion on which a rule could change this event's outcome.
    pub trigger: Option<Trigger>,
    /// Its carrier's line in the user's text at this step. Only if the annotation has no line of its own.
    pub line: Option<u32>,
    /// Its carrier's location at this step. Likewise.
    pub location: Option<SourceLine>,
    /// The functions that erased or replaced its carrier, innermost first, if the run asked for them.
    pub backtrace: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub cause: Cause,
    pub step: StepId,
    pub function: GlobalId,
    pub severity: Severity,
    pub message: String,
    pub annotation: Option<AnnotationId>,
    pub loops: Vec<LoopId>,
    pub block: Option<BlockId>,
    /// The instructions at fault, as they are after the step.
    pub instructions: Vec<InstId>,
    /// Of the loop or instruction that it is about. See [`Ledger::location_of_finding`].
    pub location: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopEntry {
    pub function: GlobalId,
    /// Its header's name when it first appeared, such as `%for.cond`.
    pub name: String,
    /// In the user's text. A copy has its ancestor's.
    pub line: Option<u32>,
    pub location: Option<SourceLine>,
    /// The loop that it came from. `None` for the input's loops.
    pub parent: Option<LoopId>,
    pub born: StepId,
    pub ended: Option<StepId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopEvent {
    pub step: StepId,
    pub function: GlobalId,
    pub subject: LoopId,
    pub change: LoopChange,
    /// The loop that it was copied or split from, fused into, or interchanged with.
    pub other: Option<LoopId>,
    pub evidence: Evidence,
}

impl Content {
    /// For a flag that has a value, that as LLVM prints it: `acquire`, `align 4`.
    pub fn flag_value(self) -> Option<String> {
        match self {
            Content::Ordering(ordering) => Some(ordering.as_str().to_owned()),
            Content::Alignment(logarithm) => Some(format!("align {}", 1u64.checked_shl(logarithm.into())?)),
            _ => None,
        }
    }
}

impl Pass {
    pub const INPUT: &str = "input";
    pub const RULE: &str = "rule";
}

impl Ledger {
    pub fn location(&self, at: Option<SourceLine>) -> Option<Location> {
        let SourceLine { file, line } = at?;
        Some(Location { file: self.files.get(file as usize)?.clone(), line })
    }

    /// In the user's text.
    pub fn line_of(&self, event: &Event) -> Option<u32> {
        self.annotations.get(event.annotation.index())?.line.or(event.line)
    }

    pub fn location_of(&self, event: &Event) -> Option<Location> {
        self.location(event.location.or(self.annotations.get(event.annotation.index())?.location))
    }

    /// Its annotation's, or else its own, or else its loop's.
    pub fn location_of_finding(&self, finding: &Finding) -> Option<Location> {
        let of_annotation = finding.annotation.and_then(|id| self.annotations.get(id.index())?.location);
        let of_loop = || finding.loops.iter().find_map(|id| self.loops.get(id.index())?.location);
        self.location(of_annotation.or(finding.location).or_else(of_loop))
    }
}

impl Outline {
    pub fn pass_of(&self, step: StepId) -> Option<&Pass> {
        self.passes.get(self.steps.get(step.index())?.pass.index())
    }

    pub fn pass_name(&self, step: StepId) -> &str {
        self.pass_of(step).map_or("", |pass| &pass.name)
    }

    pub fn global_name(&self, id: GlobalId) -> &str {
        self.globals.get(id.index()).map_or("", |global| &global.name)
    }
}
