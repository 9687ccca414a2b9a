//! Builds the outline: the passes, their steps and the globals.
//!
//! The passes that are running form a stack, and each frame has its place in the printed pipeline.

use ir::{GlobalDelta, GlobalKind, Unit};
use model::ledger::{GlobalEntry, Outline, Pass, Step};
use model::passes::{self, Transform};
use model::probe::PassRun;
use model::{GlobalId, PassId, Stage, StepId, StepState};

use crate::lines::LineIndex;
use crate::pipeline::{self, Node};
use crate::program::words::unquoted;
use crate::{Error, Map};

const DEEPEST_NESTING: usize = 200;
/// The probe numbers globals as it meets them, and some die before it reports them.
const WIDEST_GAP: usize = 100_000;

#[derive(Default)]
pub struct OutlineBuilder {
    outline: Outline,
    nodes: Vec<Node>,
    /// For each node, the child after the one that ran last.
    cursors: Vec<usize>,
    frames: Vec<Frame>,
    /// The last pass that changed each global.
    last_changed_by: Map<GlobalId, PassId>,
    stage: Stage,
    /// By enclosing node, own node and class.
    passes: Map<(usize, Option<usize>, String), PassId>,
}

struct Frame {
    pass: PassId,
    unit: Unit,
    /// Where the passes that it runs are printed.
    inside: usize,
    /// It prints around the passes that it runs.
    nests: bool,
}

impl OutlineBuilder {
    pub fn start(&mut self, pipeline: String) -> PassId {
        self.nodes = pipeline::parse(&pipeline);
        self.cursors = vec![0; self.nodes.len()];
        self.outline.pipeline = pipeline;
        self.add_pass(Pass { name: Pass::INPUT.into(), text: Pass::INPUT.into(), ..Pass::default() })
    }

    /// The link step's pipeline goes on from the compiler's.
    pub fn start_link(&mut self, pipeline: &str) {
        let first = self.nodes[0].children.len();
        self.outline.pipeline.extend([",", pipeline]);
        self.nodes = pipeline::parse(&self.outline.pipeline);
        self.cursors = vec![0; self.nodes.len()];
        self.cursors[0] = first.min(self.nodes[0].children.len());
        self.passes.clear();
        self.stage = Stage::Link;
    }

    pub fn begin(&mut self, run: PassRun) -> Result<(), Error> {
        if self.frames.len() > DEEPEST_NESTING {
            return Err(Error("passes nested too deeply"));
        }
        let parent = self.frames.last().map_or(0, |frame| frame.inside);
        let name = pipeline::name_of_class(&run.class).unwrap_or(pipeline::name_of(&run.name));
        let name = if name.is_empty() { &run.class } else { name };
        let node = pipeline::find(&self.nodes, parent, self.cursors[parent], name).map(|position| {
            self.cursors[parent] = position + 1;
            self.nodes[parent].children[position]
        });
        let inside = node.filter(|&node| !self.nodes[node].children.is_empty());
        if let Some(inside) = inside {
            self.cursors[inside] = 0;
        }

        let key = (parent, node, run.class.clone());
        let pass = self.passes.get(&key).copied().unwrap_or_else(|| {
            let text_of = |frame: &Frame| self.nodes[frame.inside].text.clone();
            let nesting = self.frames.iter().filter(|frame| frame.nests).map(text_of).collect();
            let text = node.map_or(name, |node| &self.nodes[node].text).to_owned();
            let offset = node.and_then(|node| u32::try_from(self.nodes[node].offset).ok());
            let pass = self.add_pass(Pass {
                name: pipeline::name_of(&text).into(),
                class: run.class.clone(),
                text,
                nesting,
                offset,
                stage: self.stage,
            });
            self.passes.insert(key, pass);
            pass
        });
        self.frames.push(Frame { pass, unit: run.unit, inside: inside.unwrap_or(parent), nests: inside.is_some() });
        Ok(())
    }

    pub fn end(&mut self) -> Result<(PassId, Unit), Error> {
        self.frames.pop().map(|frame| (frame.pass, frame.unit)).ok_or(Error("the end of a pass that had not begun"))
    }

    /// The pass of a step in which `rules` edit what the step before left.
    pub fn rule_pass(&mut self, rules: String) -> (PassId, Unit) {
        let unit = self.outline.steps.last().and_then(|step| step.unit.function()).map_or(Unit::Module, Unit::Function);
        let last = self.outline.steps.last().and_then(|step| self.outline.passes.get(step.pass.index()));
        let stage = last.map(|pass| pass.stage).unwrap_or_default();
        let pass = Pass { name: Pass::RULE.into(), text: rules, stage, ..Pass::default() };
        let known = self.outline.passes.iter().position(|other| *other == pass);
        (known.map_or_else(|| self.add_pass(pass), PassId::after), unit)
    }

    /// The inliner empties a dead function and leaves it for the call-graph adaptor to erase. That step is the inliner's.
    pub fn pass_to_credit(&mut self, pass: PassId, deltas: &[GlobalDelta]) -> PassId {
        let own = &self.outline.passes[pass.index()];
        if own.class != "ModuleToPostOrderCGSCCPassAdaptor" {
            self.last_changed_by.extend(deltas.iter().map(|delta| (delta.id, pass)));
            return pass;
        }
        let earlier = deltas.iter().filter_map(|delta| self.last_changed_by.get(&delta.id));
        let mut earlier = earlier.map(|id| &self.outline.passes[id.index()]).filter(|it| !it.nesting.is_empty());
        let Some(cause) =
            earlier.clone().find(|it| passes::lookup(&it.name).does(Transform::Inline)).or(earlier.next())
        else {
            return pass;
        };
        self.add_pass(Pass { class: own.class.clone(), ..cause.clone() })
    }

    pub fn add_step(&mut self, pass: PassId, unit: Unit, state: StepState, changed: Vec<GlobalId>) {
        self.outline.steps.push(Step { pass, unit, state, changed });
    }

    /// The last step changed this function's machine code.
    pub fn note_machine_change(&mut self, function: GlobalId) {
        let Some(step) = self.outline.steps.last_mut() else { return };
        step.state = StepState::Changed;
        if !step.changed.contains(&function) {
            step.changed.push(function);
        }
    }

    /// Notes the globals that the coming step adds, renames or deletes.
    pub fn note_globals(&mut self, deltas: &[GlobalDelta], lines: &LineIndex) -> Result<(), Error> {
        let step = self.next_step();
        let globals = &mut self.outline.globals;
        for delta in deltas {
            if delta.id.index() > globals.len() + WIDEST_GAP {
                return Err(Error("a global out of turn"));
            }
            while globals.len() <= delta.id.index() {
                let name = globals.len().to_string();
                globals.push(GlobalEntry {
                    name,
                    kind: GlobalKind::Declaration,
                    line: None,
                    born: step,
                    ended: Some(step),
                });
            }
            let entry = &mut globals[delta.id.index()];
            entry.ended = delta.deleted.then_some(step);
            let Some(header) = &delta.header else { continue };
            if !header.name.is_empty() {
                entry.name = unquoted(&header.name);
            }
            if entry.kind != GlobalKind::Definition {
                entry.kind = header.kind;
            }
            entry.line = lines.of_global(delta.id);
        }
        Ok(())
    }

    pub fn next_step(&self) -> StepId {
        StepId::after(self.outline.steps.len())
    }

    pub fn running(&self) -> Option<&str> {
        Some(&self.outline.passes[self.frames.last()?.pass.index()].name)
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    pub fn into_outline(self) -> Outline {
        self.outline
    }

    pub fn add_pass(&mut self, pass: Pass) -> PassId {
        self.outline.passes.push(pass);
        PassId::after(self.outline.passes.len() - 1)
    }
}
