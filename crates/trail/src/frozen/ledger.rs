//! The steps and conclusions of formats 1 and 2.

use ir::ids::*;
use model::Stage;
use model::cause::Cause;
use model::ledger as today;

use super::Frozen;
use super::program::{GlobalDelta, GlobalKind, Position, Unit};

structs! {
    Revision as today::Revision {
        step: StepId, delta: GlobalDelta, loops: Option<Vec<LoopId>>, placements: Vec<(Carrier, Vec<Placement>)>,
        links: Vec<Link>,
    } + { moved: Vec::new(), lines: Vec::new(), }
    Placement as today::Placement { annotation: AnnotationId, content: Content, inert: bool, }
    Link as today::Link { from: InstId, to: InstId, copy: bool, evidence: Evidence, }

    // Format 1 has the outline in rows, and format 2 in columns.
    Outline as today::Outline { pipeline: String, passes: Vec<Pass>, steps: Vec<Step>, globals: Vec<GlobalEntry>, }
    Columns as crate::outline::Columns {
        pipeline: String, wordings: Vec<Wording>, lens: Vec<u32>, classes: Vec<String>, nestings: Vec<Vec<String>>,
        strides: Vec<i32>, units: Vec<Unit>, outcomes: Vec<(StepState, Vec<GlobalId>)>, globals: Vec<GlobalEntry>,
    } + { stages: vec![Stage::Optimizer; classes.len()], }
    Pass as today::Pass { name: String, class: String, text: String, nesting: Vec<String>, offset: Option<u32>, }
    + { stage: Stage::Optimizer, }
    Step as today::Step { pass: PassId, unit: Unit, state: StepState, changed: Vec<GlobalId>, }
    GlobalEntry as today::GlobalEntry {
        name: String, kind: GlobalKind, line: Option<u32>, born: StepId, ended: Option<StepId>,
    }

    Ledger as today::Ledger {
        annotations: Vec<Annotation>, events: Vec<Event>, findings: Vec<Finding>, loops: Vec<LoopEntry>,
        loop_events: Vec<LoopEvent>,
    } + { files: Vec::new(), }
    Annotation as today::Annotation {
        key: String, class: Class, parameters: String, line: Option<u32>, function: GlobalId, carrier: Carrier,
        carrier_text: String, in_loop: Option<LoopId>, depth: u32, within: Option<String>, born: StepId,
        ended: Option<StepId>,
    } + { location: None, }
    Event as today::Event {
        step: StepId, annotation: AnnotationId, function: GlobalId, fate: Fate, evidence: Evidence, severity: Severity,
        message: String, from: Vec<Carrier>, to: Vec<Carrier>, loops: Vec<LoopId>, became: Option<AnnotationId>,
        placements: u32, trigger: Option<Trigger>,
    } + { cause: Cause::Unrecorded, line: None, location: None, backtrace: Vec::new(), }
    Finding as today::Finding {
        kind: FindingKind, step: StepId, function: GlobalId, severity: Severity, message: String,
        annotation: Option<AnnotationId>, loops: Vec<LoopId>, block: Option<BlockId>, instructions: Vec<InstId>,
    } + { cause: Cause::Unrecorded, location: None, }
    LoopEntry as today::LoopEntry {
        function: GlobalId, name: String, line: Option<u32>, parent: Option<LoopId>, born: StepId,
        ended: Option<StepId>,
    } + { location: None, }
    LoopEvent as today::LoopEvent {
        step: StepId, function: GlobalId, subject: LoopId, change: LoopChange, other: Option<LoopId>,
        evidence: Evidence,
    }
}

enums! {
    Carrier as today::Carrier { Instruction(id: InstId), Global(id: GlobalId), }
    Content as today::Content {
        Node(id: NodeId), Property { node: NodeId, within: Option<NodeId> }, Call,
        Attribute(position: Position, text: TextId),
    }
    Wording as crate::outline::Wording {
        Quoted { gap: i32 }, Spelled { name: String, text: String, offset: Option<u32> },
    }
    Fate as model::Fate { Added, Moved, Cloned, Merged, Rewritten, Consumed, Converted, Deleted, Dropped, }
    Evidence as model::Evidence { Observed, Inferred, }
    Severity as model::Severity { Info, Warning, }
    FindingKind as model::FindingKind {
        Duplicated, DepthChanged, AppliedTwice, ParallelBroken, LeftLoop, Stranded, Malformed, Unfulfilled,
        TripCountWorse, BlockDependent,
    }
    StepState as model::StepState { Changed, Unchanged, Skipped, Crashed, }
    Class as model::Class { LoopProperty, Metadata, Intrinsic, Attribute, Location, }
    LoopChange as model::LoopChange {
        Created, Rotated, Cloned, SplitOuter, SplitInner, Peeled, Unrolled, VectorBody, Remainder, Distributed, Fused,
        Interchanged, Inlined, UnrolledAway, Deleted,
    }
    Trigger as model::Trigger { Split, Clone, Depth, Change, Fuse, Dropped, }
}
