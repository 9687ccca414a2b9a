//! Where in the user's text each instruction and global is, and where in the original source.

mod debug_info;
mod locations;
mod text;

use ir::GlobalKind;
use model::location::SourceLine;
use model::probe::Facts;
use model::{GlobalId, InstId, NodeId, StepId};

use self::locations::Locations;
use crate::Map;
use crate::program::nest::LoopRef;
use crate::program::subject::Subject;
use crate::program::{Module, Placed, View};

#[derive(Clone, Debug, Default)]
pub enum Lines {
    #[default]
    None,
    /// `text` is what `opt` reads. `user_lines[n]` is the user's line for its nth line, or 0 if none.
    Ir { text: String, user_lines: Vec<u32> },
    /// The lines of this file, as debug locations give them.
    DebugInfo { file: String },
}

pub struct LineIndex {
    source: Lines,
    instructions: Map<InstId, u32>,
    globals: Map<GlobalId, u32>,
    locations: Locations,
}

impl LineIndex {
    pub fn new(source: Lines) -> Self {
        LineIndex { source, instructions: Map::default(), globals: Map::default(), locations: Locations::default() }
    }

    pub fn note_step(&mut self, step: StepId, module: &Module, facts: &Facts) {
        if step == StepId(0) {
            self.note_input(module.now(), facts);
        }
        for (copy, origin) in &facts.origins {
            if let Some(&line) = self.instructions.get(origin) {
                self.instructions.insert(*copy, line);
            }
        }
    }

    /// A successor has the line of what it stands for.
    pub fn inherit(&mut self, ties: impl Iterator<Item = (InstId, InstId)>) {
        for (from, to) in ties {
            if let Some(&line) = self.instructions.get(&from) {
                self.instructions.entry(to).or_insert(line);
            }
        }
    }

    pub fn forget_removed(&mut self, module: &Module, facts: &Facts) {
        for id in facts.globals.iter().flat_map(|delta| &delta.removed) {
            if module.now().instruction(*id).is_none() {
                self.instructions.remove(id);
            }
        }
    }

    pub fn of_global(&self, id: GlobalId) -> Option<u32> {
        self.globals.get(&id).copied()
    }

    /// Only where the user's text is IR.
    pub fn written(&self, instruction: InstId) -> Option<u32> {
        self.instructions.get(&instruction).copied()
    }

    pub fn of_instruction(&self, view: View, instruction: &Placed) -> Option<u32> {
        match &self.source {
            Lines::DebugInfo { .. } => self.of_location(view, instruction.location?),
            _ => self.instructions.get(&instruction.id).copied(),
        }
    }

    /// In source, a loop ID begins with the location of its loop statement.
    pub fn of_loop_id(&self, view: View, id: NodeId) -> Option<u32> {
        view.tables().operands(id).iter().find_map(|operand| match operand {
            ir::NodeOperand::Node(node) => self.of_location(view, *node),
            _ => None,
        })
    }

    pub fn of_loop(&self, view: View, each: LoopRef) -> Option<u32> {
        let stated = each.facts.id_node.and_then(|id| self.of_loop_id(view, id));
        stated.or_else(|| view.contents(each.facts.header).find_map(|first| self.of_instruction(view, first)))
    }

    pub fn locate_instruction(&self, view: View, instruction: &Placed) -> Option<SourceLine> {
        self.locations.of(view.tables(), instruction.location?)
    }

    pub fn locate_global(&self, view: View, id: GlobalId) -> Option<SourceLine> {
        self.locations.of(
            view.tables(),
            view.header(id)?.metadata.iter().find(|attached| view.tables().text(attached.kind) == "dbg")?.node,
        )
    }

    pub fn locate_loop_id(&self, view: View, id: NodeId) -> Option<SourceLine> {
        view.tables().operands(id).iter().find_map(|operand| match operand {
            ir::NodeOperand::Node(node) => self.locations.of(view.tables(), *node),
            _ => None,
        })
    }

    pub fn locate_loop(&self, view: View, each: LoopRef) -> Option<SourceLine> {
        let stated = each.facts.id_node.and_then(|id| self.locate_loop_id(view, id));
        stated.or_else(|| view.contents(each.facts.header).find_map(|first| self.locate_instruction(view, first)))
    }

    /// Its line in the user's text, and its location.
    pub fn place_of(&self, view: View, subject: Subject) -> (Option<u32>, Option<SourceLine>) {
        match subject {
            Subject::Instruction(each) => (self.of_instruction(view, each), self.locate_instruction(view, each)),
            Subject::Loop(each) => (self.of_loop(view, each), self.locate_loop(view, each)),
            Subject::Global(id) => (self.of_global(id), self.locate_global(view, id)),
            Subject::Block(_) | Subject::Value(..) => (None, None),
        }
    }

    /// As [`Self::place_of`], but what a pass made from nothing is placed by its operands, its block or its function.
    pub fn place_near(&self, view: View, subject: Subject) -> (Option<u32>, Option<SourceLine>) {
        let (instruction, function) = match subject {
            Subject::Instruction(each) => (Some(each), Some(each.function)),
            Subject::Value(function, value) => (view.definition(value), Some(function)),
            Subject::Loop(each) => (view.latch_branches(each).next(), Some(each.function)),
            Subject::Block(id) => (view.terminator(id), view.function_of(id)),
            Subject::Global(_) => (None, None),
        };
        let operands = instruction.into_iter().flat_map(|each| &each.operands).filter_map(|&it| view.definition(it));
        let neighbours = instruction.into_iter().flat_map(|each| view.contents(each.block));
        let nearby = instruction.into_iter().chain(operands).chain(neighbours).take(64).map(Subject::Instruction);
        let mut found = (None, None);
        for each in [subject].into_iter().chain(nearby).chain(function.map(Subject::Global)) {
            let (line, location) = self.place_of(view, each);
            found = (found.0.or(line), found.1.or(location));
        }
        found
    }

    /// The same for a variable's declaration.
    pub fn place_of_node(&self, view: View, node: NodeId) -> (Option<u32>, Option<SourceLine>) {
        (self.of_location(view, node), self.locations.of(view.tables(), node))
    }

    pub fn into_files(self) -> Vec<String> {
        self.locations.into_files()
    }

    fn of_location(&self, view: View, location: NodeId) -> Option<u32> {
        let Lines::DebugInfo { file } = &self.source else { return None };
        debug_info::line_in(view.tables(), location, file)
    }

    fn note_input(&mut self, view: View, facts: &Facts) {
        let headers = facts.globals.iter().filter_map(|delta| Some((delta.id, delta.header.as_ref()?)));
        if let Lines::DebugInfo { file } = &self.source {
            for (id, header) in headers {
                let mut nodes = header.metadata.iter();
                let line = nodes.find_map(|attached| debug_info::line_in(view.tables(), attached.node, file));
                self.globals.extend(line.map(|line| (id, line)));
            }
            return;
        }
        let Lines::Ir { text, user_lines } = std::mem::take(&mut self.source) else { return };
        let user_line = |line: usize| user_lines.get(line).copied().filter(|&line| line > 0);
        let scanned = text::scan(&text);
        let has_debug_calls = text.contains("@llvm.dbg.value");
        let mut unnamed_bodies = scanned.unnamed_bodies.iter();
        for (id, header) in headers {
            let name = crate::program::words::unquoted(&header.name);
            let is_unnamed_body = name.is_empty() && header.kind == GlobalKind::Definition;
            let found = if is_unnamed_body { unnamed_bodies.next() } else { scanned.globals.get(&name) };
            let Some(found) = found else { continue };
            self.globals.extend(user_line(found.line).map(|line| (id, line)));
            // Before LLVM 19, `debugify` adds calls that the text does not have.
            let is_added = |each: &&Placed| !has_debug_calls && view.intrinsic(each) == Some("llvm.dbg.value");
            let body: Vec<_> = view.body(id).filter(|each| !is_added(each)).collect();
            let opcodes: Vec<_> = body.iter().map(|instruction| view.opcode(instruction).as_str()).collect();
            for (instruction, line) in body.iter().zip(text::align(&opcodes, &found.instructions)) {
                self.instructions.extend(line.and_then(user_line).map(|line| (instruction.id, line)));
            }
        }
    }
}
