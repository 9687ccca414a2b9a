//! One function at one moment, as rows of loops, blocks, instructions and annotations.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use api::place::{Place, Selection, Tab};
use ir::print::{Names, Printer};
use ir::{Block, Instruction, LoopState, NodeOperand, Operand, TripCount};
use model::ledger::{Carrier, Content, Ledger, Outline, Placement};
use model::{BlockId, Class, InstId, StepId};
use trail::{GlobalState, Trail};

use super::{Moment, Row, Source};

pub(crate) struct FunctionAt<'a> {
    step: StepId,
    state: Arc<GlobalState>,
    outline: &'a Outline,
    ledger: &'a Ledger,
    printer: Printer<'a>,
    names: Names,
}

impl<'a> FunctionAt<'a> {
    /// One for each function that has a body then.
    pub fn all(trail: &'a Trail, moment: &Moment) -> Result<Vec<Self>, trail::Error> {
        let Some(step) = moment.step(trail)? else { return Ok(Vec::new()) };
        let at_step = |function| {
            let (state, printer) = (trail.global_at(function, step)?, trail.printer(step)?);
            let names = printer.names(&state);
            Ok(FunctionAt { step, state, outline: trail.outline()?, ledger: trail.ledger()?, printer, names })
        };
        trail.module_at(step)?.definitions().map(at_step).collect()
    }

    pub fn rows(&self, source: Source) -> Vec<Row> {
        match source {
            Source::Loops => self.state.loops.iter().map(|state| self.loop_row(state)).collect(),
            Source::Blocks => self.state.blocks.iter().map(|block| self.block_row(block)).collect(),
            Source::Instructions => self.instruction_rows(),
            Source::Annotations => self.annotation_rows(),
            _ => Vec::new(),
        }
    }

    /// The row that a student means by a selection. A click inside a block or loop means that block
    /// or loop, and a badge means its carrier.
    pub fn row_meant(&self, selection: Selection, source: Source) -> Option<Row> {
        let wider = match (selection, source) {
            (Selection::Annotation(id), _) => {
                let holds = |list: &Vec<Placement>| list.iter().any(|placement| placement.annotation == id);
                let mut carriers = self.state.placements.iter().filter(|(_, list)| holds(list));
                match (carriers.next()?, carriers.next()) {
                    ((Carrier::Instruction(carrier), _), None) => Selection::Instruction(*carrier),
                    _ => return None,
                }
            }
            (Selection::Instruction(id), Source::Blocks | Source::Loops) => Selection::Block(self.state.block_of(id)?),
            (Selection::Block(id), Source::Loops) => Selection::Loop(self.state.loops_around(id).next()?.id),
            _ => return self.rows(source).into_iter().find(|row| row.place.selection == Some(selection)),
        };
        self.row_meant(wider, source)
    }

    /// A loop, block or instruction as the explorer names it. Backticks enclose code.
    pub fn label(&self, selection: Selection) -> Option<String> {
        let block = |id| self.names.block(id).map(|name| format!("`{name}`"));
        match selection {
            Selection::Loop(id) => Some(format!("the loop at {}", block(self.state.loop_by_id(id)?.facts.header)?)),
            Selection::Line(line) => Some(format!("line {line}")),
            Selection::Block(id) => Some(format!("the block {}", block(id)?)),
            Selection::Instruction(id) => {
                let opcode = self.opcode(self.state.instruction(id)?);
                Some(match self.names.instruction(id) {
                    Some(name) => format!("the `{opcode}` `{name}`"),
                    None => format!("the `{opcode}` in {}", block(self.state.block_of(id)?)?),
                })
            }
            Selection::Annotation(_) => None,
        }
    }

    fn row(&self, selection: Selection, tab: Tab, block: Option<BlockId>) -> Row {
        let place =
            Place { step: self.step, base: None, function: Some(self.state.id), selection: Some(selection), tab };
        let depth = block.map_or(0, |block| self.state.loops_around(block).count());
        Row::new(place).word("function", self.outline.global_name(self.state.id)).number("depth", depth)
    }

    fn loop_row(&self, state: &LoopState) -> Row {
        let facts = &state.facts;
        let inside = |block: &&Block| self.state.loops_around(block.id).any(|around| around.id == state.id);
        let blocks: Vec<&Block> = self.state.blocks.iter().filter(inside).collect();
        let instructions = || blocks.iter().flat_map(|block| self.state.instructions_of(block));
        // What LLVM reads for this loop, whatever else sits on its branches.
        let tables = self.printer.tables;
        let properties = facts.id_node.map_or(&[][..], |node| tables.operands(node)).iter().filter_map(|operand| {
            let NodeOperand::Node(node) = operand else { return None };
            let NodeOperand::String(key) = tables.operands(*node).first()? else { return None };
            Some(tables.text(*key))
        });
        let trips = match facts.trip_count {
            TripCount::Known { min_max_terms: 0, .. } => "simple",
            TripCount::Known { .. } => "min-max",
            TripCount::Unknown | TripCount::NotTracked => "unknown",
        };
        self.row(Selection::Loop(state.id), Tab::Cfg, Some(facts.header))
            .with("has", properties)
            .with("contains", instructions().map(|instruction| self.opcode(instruction)))
            .with("calls", instructions().filter_map(|instruction| self.callee(instruction)))
            .number("latches", facts.latches.iter().collect::<BTreeSet<_>>().len())
            .number("blocks", blocks.len())
            .flag("rotated", facts.rotated)
            .flag("parallel", facts.parallel)
            .word("trips", trips)
    }

    fn block_row(&self, block: &Block) -> Row {
        let instructions = || self.state.instructions_of(block);
        let predecessors = self.state.blocks.iter().filter(|other| other.successors.contains(&block.id));
        let is_counter = |id: &InstId| self.state.loops.iter().any(|state| state.facts.counters.contains(id));
        let borrowed: BTreeSet<InstId> = (instructions().filter(|instruction| self.opcode(instruction) != "phi"))
            .flat_map(inputs)
            .filter(|id| self.state.block_of(*id) != Some(block.id) && !is_counter(id))
            .collect();
        self.row(Selection::Block(block.id), Tab::Cfg, Some(block.id))
            .with("has", instructions().flat_map(|instruction| self.keys(instruction)))
            .with("contains", instructions().map(|instruction| self.opcode(instruction)))
            .with("calls", instructions().filter_map(|instruction| self.callee(instruction)))
            .with("role", self.roles(block.id))
            .number("successors", block.successors.iter().collect::<BTreeSet<_>>().len())
            .number("predecessors", predecessors.count())
            .number("borrows", borrowed.len())
    }

    fn instruction_rows(&self) -> Vec<Row> {
        let mut users: HashMap<InstId, Vec<&str>> = HashMap::new();
        for user in self.state.instructions_in_order() {
            inputs(user).for_each(|id| users.entry(id).or_default().push(self.opcode(user)));
        }
        let opcode_of = |id| self.state.instruction(id).map(|instruction| self.opcode(instruction));
        let mut rows = Vec::new();
        for block in &self.state.blocks {
            let roles = self.roles(block.id);
            rows.extend(self.state.instructions_of(block).map(|instruction| {
                let address = match self.opcode(instruction) {
                    "load" => instruction.operands.first(),
                    "store" => instruction.operands.get(1),
                    _ => None,
                };
                let on_stack = matches!(address, Some(Operand::Instruction(id)) if opcode_of(*id) == Some("alloca"));
                self.row(Selection::Instruction(instruction.id), Tab::Ir, Some(block.id))
                    .word("opcode", self.opcode(instruction))
                    .with("has", self.keys(instruction))
                    .with("calls", self.callee(instruction))
                    .with("role", &roles)
                    .with("type", self.printer.tables.shape(instruction.shape).map(|shape| &shape.result))
                    .with("uses", inputs(instruction).filter_map(opcode_of))
                    .with("feeds", users.get(&instruction.id).into_iter().flatten())
                    .flag("stack", on_stack)
            }));
        }
        rows
    }

    fn annotation_rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (carrier, placements) in &self.state.placements {
            let block = match carrier {
                Carrier::Instruction(id) => self.state.block_of(*id),
                Carrier::Global(_) => None,
            };
            for placement in placements {
                let Some(annotation) = self.ledger.annotations.get(placement.annotation.index()) else { continue };
                let value = match placement.content {
                    Content::Node(node) | Content::Property { node, .. } => {
                        self.printer.node_text(&self.names, node, 3)
                    }
                    Content::Attribute(_, text) => self.printer.tables.text(text).to_owned(),
                    Content::Call | Content::Variable(_) => annotation.parameters.clone(),
                    Content::Flag | Content::Ordering(_) | Content::Alignment(_) => {
                        placement.content.flag_value().unwrap_or_default()
                    }
                };
                let row = self.row(Selection::Annotation(placement.annotation), Tab::Cfg, block);
                rows.push(row.word("key", &annotation.key).word("value", &value).flag("inert", placement.inert));
            }
        }
        rows
    }

    fn roles(&self, block: BlockId) -> Vec<&'static str> {
        let mut roles = Vec::from_iter((self.state.block_index(block) == Some(0)).then_some("entry"));
        for LoopState { facts, .. } in &self.state.loops {
            let tests = [
                ("header", facts.header == block),
                ("latch", facts.latches.contains(&block)),
                ("exiting", facts.exiting.contains(&block)),
                ("exit", facts.exits.contains(&block)),
                ("preheader", facts.preheader == Some(block)),
                ("guard", facts.guard.and_then(|guard| self.state.block_of(guard)) == Some(block)),
            ];
            roles.extend(tests.into_iter().filter(|(_, plays)| *plays).map(|(role, _)| role));
        }
        roles
    }

    fn keys(&self, instruction: &Instruction) -> impl Iterator<Item = &str> {
        (self.state.placements_on(Carrier::Instruction(instruction.id)).iter())
            .filter_map(|placement| self.ledger.annotations.get(placement.annotation.index()))
            .filter(|annotation| annotation.class != Class::Location)
            .map(|annotation| annotation.key.as_str())
    }

    fn opcode(&self, instruction: &Instruction) -> &str {
        self.printer.tables.opcode(instruction).as_str()
    }

    fn callee(&self, instruction: &Instruction) -> Option<&str> {
        Some(self.outline.global_name(self.printer.tables.callee(instruction)?))
    }
}

fn inputs(instruction: &Instruction) -> impl Iterator<Item = InstId> {
    instruction.operands.iter().filter_map(|operand| match operand {
        Operand::Instruction(id) => Some(*id),
        _ => None,
    })
}
