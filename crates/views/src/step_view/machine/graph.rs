//! The control-flow graph of machine code, with each edge's probability.

use api::place::Selection;
use api::step_view::{
    Cfg, CfgOptions, Detail, ICON_WIDTH, Mark, Pane, Shape, ShapeKind, TEXT_INSET, TITLE_HEIGHT, Wire,
};
use api::text::counted;
use ir::machine::{Block, Instruction};
use model::machine::State;
use model::{LoopId, StepId};
use rustc_hash::FxHashMap;

use super::{MachineChange, block_name, innermost_loops, nest};
use crate::layout::{self, Graph};
use crate::step_view::cfg::{focus, rect, route, text_width};
use crate::step_view::{shorten, tally};

const ROW_HEIGHT: i32 = 18;
const MOST_ROWS: usize = 24;

/// One pane's code, and that of the other side, if there are two.
#[derive(Clone, Copy)]
struct Side<'c> {
    machine: &'c MachineChange<'c>,
    state: &'c State,
    other: Option<&'c State>,
    /// The mark of what only this side has.
    own: Mark,
    detail: Detail,
}

/// An overlay is the later side alone, with its changes marked.
pub fn build(machine: &MachineChange, options: &CfgOptions) -> Cfg {
    let CfgOptions { detail, overlay, ref collapsed, .. } = *options;
    let states = machine.sides();
    let side = |at: usize| {
        let other = (states.len() > 1).then(|| states[1 - at].0);
        Side { machine, state: states[at].0, other, own: [Mark::Removed, Mark::Added][at], detail }
    };
    let shown = (0..states.len()).skip(if overlay { states.len() - 1 } else { 0 });
    let panes = shown.map(|at| side(at).pane(states[at].1, collapsed)).collect();
    let count = |at: usize, mark| states[at].0.code.blocks().filter(|block| side(at).block_mark(block) == mark).count();
    let last = states.len() - 1;
    let counts = [
        (count(last, Mark::Added), "added"),
        (count(0, Mark::Removed), "removed"),
        (count(last, Mark::Changed), "changed"),
    ];
    let summary = match tally("machine block", &counts) {
        changes if changes.is_empty() => counted(machine.after.code.blocks().count(), "machine block"),
        changes => changes,
    };
    Cfg { panes, summary, ..Cfg::default() }
}

impl Side<'_> {
    fn pane(self, step: StepId, collapsed: &[LoopId]) -> Pane {
        let code = &self.state.code;
        let nodes: FxHashMap<_, usize> = code.blocks().map(|block| block.id).zip(0..).collect();
        let innermost = innermost_loops(self.state);
        let mut graph = Graph::default();
        let loops: Vec<_> = (0..code.loops.len()).map(|index| self.loop_shape(index, collapsed)).collect();
        for (index, (each, shape)) in code.loops.iter().zip(&loops).enumerate() {
            graph.regions.push(layout::Region {
                parent: code.outward(index).nth(1),
                header: nodes.get(&each.header).copied().unwrap_or(0),
                label_width: text_width(&shape.text, 11)
                    + text_width(&shape.note, 11)
                    + 2 * ICON_WIDTH
                    + 3 * TEXT_INSET,
                collapsed: shape.kind == ShapeKind::Collapsed,
            });
        }
        let drawings: Vec<_> = code.blocks().map(|block| self.draw(block)).collect();
        let mut wires = Vec::new();
        for (from, (block, drawing)) in code.blocks().zip(&drawings).enumerate() {
            let [_, _, width, height] = drawing[0].rect;
            graph.nodes.push(layout::Node { width, height, region: innermost.get(&block.id).copied() });
            for edge in &block.successors {
                let Some(&to) = nodes.get(&edge.to) else { continue };
                let share = edge.percent().filter(|_| block.successors.len() > 1);
                let label = share.map(percent).unwrap_or_default();
                let label_width = if label.is_empty() { 0 } else { text_width(&label, 10) + 4 };
                graph.edges.push(layout::Edge { from, to, label_width, weak: false });
                let has_it = |other: &State| {
                    other.code.block(block.id).is_some_and(|twin| twin.successors.iter().any(|it| it.to == edge.to))
                };
                let mark = if self.other.is_none_or(has_it) { Mark::Same } else { self.own };
                wires.push(Wire { label, mark, ..Wire::default() });
            }
        }
        if graph.nodes.is_empty() {
            return Pane {
                title: self.title(step),
                absent: Some("It has no machine code here.".into()),
                ..Pane::default()
            };
        }

        let placed = layout::layout(&graph);
        let areas = loops.into_iter().zip(&placed.regions).filter_map(|(shape, area)| Some((shape, (*area)?)));
        let place_loop = |(shape, area): (Shape, layout::Area)| Shape {
            rect: rect(area.rect),
            indent: area.label_x - area.rect.x,
            ..shape
        };
        let mut shapes: Vec<_> = areas.map(place_loop).collect();
        for (drawing, place) in drawings.into_iter().zip(&placed.nodes) {
            let Some(place) = place else { continue };
            let put =
                |shape: Shape| Shape { rect: [place.x, place.y + shape.rect[1], place.width, shape.rect[3]], ..shape };
            shapes.extend(drawing.into_iter().map(put));
        }
        route(&mut wires, placed.edges);
        let (title, focus) = (self.title(step), focus(&shapes, |_| true));
        Pane {
            title,
            absent: None,
            width: placed.width,
            height: placed.height,
            shapes,
            wires,
            focus,
            ..Pane::default()
        }
    }

    fn title(self, step: StepId) -> String {
        let change = self.machine.change;
        match self.own {
            Mark::Removed if self.other.is_some() && change.is_one_step() => "Before".into(),
            _ if !self.machine.is_changed => format!("Machine code at step {step}"),
            _ => format!("After {}, step {step}", change.outline.pass_name(step)),
        }
    }

    fn loop_shape(self, index: usize, collapsed: &[LoopId]) -> Shape {
        let (state, ties) = (self.state, &self.machine.ties);
        let id = state.origins.get(index).and_then(|origin| origin.id);
        let properties: String = ties.loop_line(state, index).tokens.iter().skip(2).map(|token| &*token.text).collect();
        let is_shared = self.other.is_none_or(|other| nest::twin(state, index, other).is_some());
        Shape {
            kind: if id.is_some_and(|id| collapsed.contains(&id)) { ShapeKind::Collapsed } else { ShapeKind::Loop },
            text: ties.loop_name(state, index),
            note: shorten(&properties, 36),
            title: format!("The machine loop at {}", block_name(state, state.code.loops[index].header)),
            mark: if is_shared { Mark::Same } else { self.own },
            lit: ties.lights_loop(state, index),
            target: id.map(Selection::Loop),
            ..Shape::default()
        }
    }

    /// The block's box and then its rows, each as high as it will be, and from the box's top.
    fn draw(self, block: &Block) -> Vec<Shape> {
        let (state, ties) = (self.state, &self.machine.ties);
        let origin = block.origin.and_then(|id| ties.ir.names.block(id)).map(|name| format!(" {}", shorten(name, 22)));
        let text = format!("bb.{}{}", block.number, origin.unwrap_or_default());
        let is_shown = |instruction: &&Instruction| match self.detail {
            Detail::Names => false,
            Detail::Annotations => !state.placements_on(instruction.id).is_empty() || ties.lights(state, instruction),
            Detail::Code => true,
        };
        let mut rows: Vec<_> =
            state.code.contents(block).filter(is_shown).take(MOST_ROWS).map(|it| self.row(it)).collect();
        let hidden = block.instructions.len().saturating_sub(rows.len());
        if hidden > 0 && self.detail != Detail::Names {
            let note = counted(hidden, if rows.is_empty() { "instruction" } else { "more instruction" });
            rows.push(Shape { kind: ShapeKind::Row, note, ..Shape::default() });
        }
        let (mut width, mut y) = (text_width(&text, 12) + 2 * TEXT_INSET + ICON_WIDTH, TITLE_HEIGHT);
        for row in &mut rows {
            width = width.max(text_width(&row.text, 11) + text_width(&row.note, 11) + row.indent + 3 * TEXT_INSET);
            row.rect = [0, y, 0, ROW_HEIGHT];
            y += ROW_HEIGHT;
        }
        let shape = Shape {
            text,
            rect: [0, 0, width, if rows.is_empty() { y } else { y + 3 }],
            mark: self.block_mark(block),
            lit: ties.lights_block(block),
            target: block.origin.map(Selection::Block),
            ..Shape::default()
        };
        std::iter::once(shape).chain(rows).collect()
    }

    fn row(self, instruction: &Instruction) -> Shape {
        let (state, ties) = (self.state, &self.machine.ties);
        let marks: Vec<_> =
            state.placements_on(instruction.id).iter().take(3).map(|&id| ties.annotation(id).text).collect();
        let (text, indent) = match self.detail {
            Detail::Code => {
                (shorten(&instruction.text.replace("renamable ", "").replace("killed ", ""), 52), ICON_WIDTH)
            }
            _ => (ties.ir.printer.tables.text(instruction.opcode).to_owned(), 0),
        };
        Shape {
            kind: ShapeKind::Row,
            text,
            note: marks.join(" "),
            title: shorten(&instruction.text, 300),
            indent,
            mark: if self.detail == Detail::Code { self.instruction_mark(instruction) } else { Mark::Same },
            lit: ties.lights(state, instruction),
            target: ties.target(state, instruction),
            ..Shape::default()
        }
    }

    fn instruction_mark(self, instruction: &Instruction) -> Mark {
        match self.other.map(|other| other.code.instruction(instruction.id)) {
            Some(None) => self.own,
            Some(Some(twin)) if twin != instruction => Mark::Changed,
            _ => Mark::Same,
        }
    }

    fn block_mark(self, block: &Block) -> Mark {
        let is_changed = |twin: &Block| {
            twin.instructions != block.instructions
                || twin.align != block.align
                || self.state.code.contents(block).any(|instruction| self.instruction_mark(instruction) != Mark::Same)
        };
        match self.other.map(|other| other.code.block(block.id)) {
            Some(None) => self.own,
            Some(Some(twin)) if is_changed(twin) => Mark::Changed,
            _ => Mark::Same,
        }
    }
}

/// With decimals only where rounding would say never or always.
fn percent(share: f64) -> String {
    if (1.0..=99.0).contains(&share) { format!("{share:.0}%") } else { format!("{share:.2}%") }
}
