//! The views of a function once it is machine code, and of its assembly.
//!
//! They are made of the same lines and shapes as the IR's views, so the page draws both alike. A machine instruction
//! cannot be selected itself: a click selects the IR instruction, block, loop or annotation that it stands for.

pub mod assembly;
mod graph;
mod listing;
mod nest;

use std::sync::Arc;

use api::place::Selection;
use api::step_view::{Body, Line, Style, Token, View};
use ir::machine::{Block, Instruction};
use model::machine::State;
use model::{AnnotationId, InstId, NodeId, StepId};
use rustc_hash::FxHashMap;
use trail::{MainFile, Result};

use super::change::Change;
use super::nodes;
use super::side::DiffSide;

/// A function's machine code on each side of a diff. Before instruction selection it is empty.
pub struct MachineChange<'c> {
    change: &'c Change<'c>,
    before: Arc<State>,
    after: Arc<State>,
    is_changed: bool,
    ties: Ties<'c>,
}

/// Leads from machine code to the IR that it was selected from, and says what the selection lights.
struct Ties<'c> {
    change: &'c Change<'c>,
    ir: &'c DiffSide<'c>,
    /// The first IR instruction with each debug location.
    by_location: FxHashMap<NodeId, InstId>,
    file: MainFile,
    /// The source lines of the selected instructions.
    lit_lines: Vec<u32>,
}

impl<'c> MachineChange<'c> {
    /// `None` unless the function is machine code at the later side.
    pub fn of(change: &'c Change<'c>) -> Result<Option<Self>> {
        let Some(function) = change.function else { return Ok(None) };
        let revisions = change.trail.machine_revisions(function)?;
        if revisions.first().is_none_or(|first| first.step > change.after.step) {
            return Ok(None);
        }
        Ok(Some(MachineChange {
            change,
            before: change.trail.machine_at(function, change.before.step)?,
            after: change.trail.machine_at(function, change.after.step)?,
            is_changed: revisions.iter().any(|revision| change.covers(revision.step)),
            ties: Ties::new(change, &change.after)?,
        }))
    }

    /// `None` for a view that is the same for IR and machine code.
    pub fn body(&self, view: &View) -> Option<Body> {
        match view {
            View::Cfg(options) => Some(Body::Cfg(graph::build(self, options))),
            View::Loops => Some(Body::Loops(nest::build(self))),
            View::Ir(options) => Some(Body::Ir(listing::build(self, options))),
            _ => None,
        }
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Both sides, or only the later if they are the same or the earlier is still IR.
    fn sides(&self) -> Vec<(&State, StepId)> {
        let earlier = (self.is_changed && self.has_earlier_code()).then_some((&*self.before, self.change.before.step));
        earlier.into_iter().chain([(&*self.after, self.change.after.step)]).collect()
    }

    fn has_earlier_code(&self) -> bool {
        self.before.code.blocks().next().is_some()
    }
}

impl<'c> Ties<'c> {
    fn new(change: &'c Change<'c>, ir: &'c DiffSide<'c>) -> Result<Self> {
        let mut by_location = FxHashMap::default();
        for instruction in ir.state.instructions_in_order() {
            instruction.location.map(|location| by_location.entry(location).or_insert(instruction.id));
        }
        let file = MainFile::of(change.trail)?;
        let mut ties = Ties { change, ir, by_location, file, lit_lines: Vec::new() };
        if let Some(Selection::Instruction(_)) = change.selection {
            let selected = ir.lit.instructions.iter().filter_map(|&id| ir.state.instruction(id));
            ties.lit_lines = selected.filter_map(|instruction| ties.line_of(instruction.location)).collect();
        }
        Ok(ties)
    }

    /// In the user's text.
    fn line_of(&self, location: Option<NodeId>) -> Option<u32> {
        self.file.lines_at(self.ir.printer.tables, location).next()
    }

    fn target(&self, state: &State, instruction: &Instruction) -> Option<Selection> {
        let by_location = instruction.location.and_then(|location| self.by_location.get(&location).copied());
        let annotation = || state.placements_on(instruction.id).first().copied().map(Selection::Annotation);
        let block = || state.code.block_of(instruction.id)?.origin.map(Selection::Block);
        let line = || self.line_of(instruction.location).map(Selection::Line);
        by_location.map(Selection::Instruction).or_else(annotation).or_else(line).or_else(block)
    }

    fn lights(&self, state: &State, instruction: &Instruction) -> bool {
        let lit = &self.ir.lit;
        let placed = state.placements_on(instruction.id);
        match self.change.selection {
            Some(Selection::Instruction(_)) => {}
            Some(Selection::Line(line)) => {
                return self.file.lines_at(self.ir.printer.tables, instruction.location).any(|own| own == line);
            }
            _ => return placed.iter().any(|id| lit.annotations.contains(id)),
        }
        let stands_for = |&id: &InstId| {
            let has_its_location = |it: &ir::Instruction| it.location.is_some() && it.location == instruction.location;
            self.ir.state.instruction(id).is_some_and(has_its_location)
                || self.ir.placements(id).iter().any(|placement| placed.contains(&placement.annotation))
        };
        self.line_of(instruction.location).is_some_and(|line| self.lit_lines.contains(&line))
            || lit.instructions.iter().any(stands_for)
    }

    fn lights_block(&self, block: &Block) -> bool {
        block.origin.is_some_and(|origin| self.ir.lit.blocks.contains(&origin))
    }

    fn lights_loop(&self, state: &State, index: usize) -> bool {
        state.origins.get(index).and_then(|origin| origin.id).is_some_and(|id| self.ir.lit.loops.contains(&id))
    }

    /// `!tbaa`, or `unroll.disable` for a loop's property. It selects the annotation, and shows its latest fate.
    fn annotation(&self, id: AnnotationId) -> Token {
        let entry = self.change.annotation(id);
        let text = match entry {
            Some(entry) if entry.class == model::Class::LoopProperty => nodes::short_key(&entry.key),
            _ => format!("!{}", entry.map_or("", |entry| &entry.key)),
        };
        let mut token = Token::new(Style::Metadata, text).selecting(Selection::Annotation(id));
        token.title = entry.map(|entry| entry.parameters.clone()).unwrap_or_default();
        token.lit = self.ir.lit.annotations.contains(&id);
        token
    }

    /// "loop, line 4".
    fn loop_name(&self, state: &State, index: usize) -> String {
        match state.origins.get(index).and_then(|origin| origin.id) {
            Some(id) => match self.change.ledger.loops.get(id.index()).and_then(|entry| entry.line) {
                Some(line) => format!("loop, line {line}"),
                None => "loop".into(),
            },
            None => "loop of the code generator's".into(),
        }
    }

    /// A loop's name, and then the properties that LLVM finds for it.
    fn loop_line(&self, state: &State, index: usize) -> Line {
        let origin = state.origins.get(index);
        let mut tokens = vec![Token::new(Style::Chip, self.loop_name(state, index))];
        for &id in origin.iter().filter(|origin| origin.finds_id).flat_map(|origin| &origin.properties) {
            tokens.extend([Token::new(Style::Code, " "), self.annotation(id)]);
        }
        let target = origin.and_then(|origin| origin.id).map(Selection::Loop);
        Line { target, lit: self.lights_loop(state, index), ..Line::new(tokens) }
    }
}

fn block_name(state: &State, id: model::MachineBlockId) -> String {
    state.code.block(id).map_or_else(|| ir::print::BAD_REFERENCE.into(), |block| format!("%bb.{}", block.number))
}

/// By block, the index of the innermost loop that holds it.
fn innermost_loops(state: &State) -> FxHashMap<model::MachineBlockId, usize> {
    let loops = state.code.loops.iter().enumerate();
    loops.flat_map(|(index, each)| each.blocks.iter().map(move |&block| (block, index))).collect()
}

/// Registers, blocks, symbols and numbers, in MIR's syntax or an assembler's. `opcode` is the word to stress.
fn lex(text: &str, opcode: &str) -> Vec<Token> {
    const LONGEST: usize = 2000;
    let is_word = |c: char| c.is_alphanumeric() || "%$@&._".contains(c);
    let mut tokens = Vec::new();
    let mut rest = &text[..text.floor_char_boundary(LONGEST)];
    while let Some(first) = rest.chars().next() {
        let (piece, tail) = rest.split_at(rest.find(|c| is_word(c) != is_word(first)).unwrap_or(rest.len()));
        let style = match first {
            _ if piece == opcode => Style::Keyword,
            _ if piece.starts_with("%bb.") || piece.contains("LBB") => Style::Label,
            _ if piece.trim_start_matches('$').starts_with(|c: char| c.is_ascii_digit()) => Style::Literal,
            '%' | '$' => Style::Local,
            '@' | '&' => Style::Global,
            _ if matches!(piece, "implicit" | "def" | "killed" | "dead" | "undef" | "renamable") => Style::Comment,
            _ => Style::Code,
        };
        tokens.push(Token::new(style, piece));
        rest = tail;
    }
    tokens
}
