//! The control-flow graph: each side laid out alone, or the union of both as an overlay.

mod arrows;
mod blocks;
mod edges;
mod excerpt;
mod folds;

use crate::layout::{Aligned, align};
use api::place::Selection;
use api::step_view::{Cfg, CfgOptions, Detail, ICON_WIDTH, Mark, Pane, Rect, Shape, ShapeKind, TEXT_INSET};
use model::{BlockId, LoopId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::arrows::Anchors;
pub use self::blocks::mark as block_mark;
pub(super) use self::edges::route;
use self::excerpt::Excerpt;
use self::folds::Drawn;
use super::change::Change;
use super::side::DiffSide;
use super::{counted, loops, shorten, tally};
use ir::LoopState;

/// The page's monospace faces are at most this wide, in hundredths of their size.
const GLYPH_WIDTH: usize = 61;

/// What one pane shows.
#[derive(Clone, Copy)]
struct PaneSource<'c> {
    change: &'c Change<'c>,
    side: &'c DiffSide<'c>,
    /// In an overlay, the earlier side, of which only what is gone is drawn.
    under: Option<&'c DiffSide<'c>>,
    detail: Detail,
}

pub fn build(change: &Change, options: &CfgOptions) -> Cfg {
    let (detail, overlay, excerpt) = (options.detail, options.overlay, Excerpt::new(change, options));
    let source = |side, under| PaneSource { change, side, under, detail };
    let sources = match change.sides()[..] {
        [before, after] if overlay => vec![source(after, Some(before))],
        ref sides => sides.iter().map(|side| source(*side, None)).collect(),
    };
    let (panes, anchors): (Vec<Pane>, Vec<Anchors>) =
        sources.into_iter().map(|source| pane(source, &excerpt, &options.collapsed)).unzip();
    let arrows = anchors.first().zip(anchors.last()).map(|(from, to)| arrows::build(change, from, to));
    Cfg {
        panes,
        arrows: arrows.unwrap_or_default(),
        summary: summary(change, &excerpt),
        changes: excerpt.changes.iter().map(|blocks| blocks[0]).collect(),
        visited: excerpt.visited,
        around: excerpt.around,
        is_large: excerpt.is_large,
    }
}

fn pane(source: PaneSource, excerpt: &Excerpt, collapsed: &[LoopId]) -> (Pane, Anchors) {
    let blocks = source.blocks();
    let regions = source.loops();
    let nodes: FxHashMap<BlockId, usize> = blocks.iter().map(|(_, id)| *id).zip(0..).collect();
    let region_indexes: FxHashMap<LoopId, usize> = regions.iter().map(|(_, state)| state.id).zip(0..).collect();
    let region_of = |around: &mut dyn Iterator<Item = &LoopState>| {
        around.filter_map(|state| region_indexes.get(&state.id).copied()).next()
    };

    let mut graph = crate::layout::Graph::default();
    let mut shapes: Vec<Shape> = Vec::new();
    for (index, (side, state)) in regions.iter().enumerate() {
        let shape = loop_shape(source, side, state, collapsed.contains(&state.id));
        let mut around = std::iter::successors(side.state.parent_of(state), |inner| side.state.parent_of(inner));
        graph.regions.push(crate::layout::Region {
            parent: region_of(&mut around).filter(|&parent| parent < index),
            header: nodes.get(&state.facts.header).copied().unwrap_or(0),
            label_width: text_width(&shape.text, 11) + text_width(&shape.note, 11) + 2 * ICON_WIDTH + 3 * TEXT_INSET,
            collapsed: shape.kind == ShapeKind::Collapsed,
        });
        shapes.push(shape);
    }
    for (side, id) in &blocks {
        graph.nodes.push(crate::layout::Node {
            width: 0,
            height: 0,
            region: region_of(&mut side.state.loops_around(*id)),
        });
    }
    let wires = edges::build(source, &nodes, &mut graph);
    let Drawn { graph, drawings, mut wires } = folds::draw(source, excerpt, &graph, &blocks, wires);
    let placed = crate::layout::layout(&graph);

    let mut anchors = Anchors::default();
    let mut is_placed = placed.regions.iter().map(Option::is_some);
    for (shape, area) in shapes.iter_mut().zip(&placed.regions) {
        area.inspect(|area| (shape.rect, shape.indent) = (rect(area.rect), area.label_x - area.rect.x));
    }
    let mut hidden = Vec::new();
    let mut contents = Vec::new();
    for ((drawing, node), place) in drawings.into_iter().zip(&graph.nodes).zip(&placed.nodes) {
        match place {
            Some(place) => contents.extend(drawing.put(rect(*place), &mut anchors)),
            None => hidden.push((drawing, node.region)),
        }
    }
    // A collapsed loop stands for all that it hides.
    for (drawing, innermost) in hidden {
        let mut around = std::iter::successors(innermost, |&region| graph.regions[region].parent);
        let Some(shape) = around.find(|&region| placed.regions[region].is_some()).map(|region| &mut shapes[region])
        else {
            continue;
        };
        shape.lit |= drawing.shapes.iter().any(|hidden| hidden.lit);
        if shape.mark == Mark::Same && drawing.shapes[0].mark != Mark::Same {
            shape.mark = Mark::Changed;
        }
        drawing.hide_in(shape.rect, &mut anchors);
    }
    shapes.retain(|_| is_placed.next() == Some(true));
    shapes.extend(contents);
    edges::route(&mut wires, placed.edges);

    let block_of = |shape: &Shape| if let Some(Selection::Block(id)) = shape.target { Some(id) } else { None };
    let is_one_of = |shape: &Shape, blocks: &FxHashSet<BlockId>| block_of(shape).is_some_and(|id| blocks.contains(&id));
    for shape in shapes.iter_mut().filter(|_| excerpt.visited.is_some() && excerpt.changes.len() > 1) {
        shape.visited = is_one_of(shape, &excerpt.centre);
    }
    let [change, neighbourhood] = [&excerpt.centre, &excerpt.neighbourhood]
        .map(|blocks| shapes.iter().filter(|shape| is_one_of(shape, blocks)).map(|shape| shape.rect).reduce(union));
    let central = shapes.iter().filter(|shape| excerpt.visited.is_some() && is_one_of(shape, &excerpt.centre));
    let central: Vec<Rect> = central.map(|shape| shape.rect).collect();
    let focus = focus(&shapes, |shape| {
        excerpt.visited.is_none() || central.iter().any(|&block| union(block, shape.rect) == block)
    });
    let (width, height) = (placed.width, placed.height);
    (
        Pane {
            title: source.title(),
            absent: blocks.is_empty().then(|| source.absence()),
            width,
            height,
            shapes,
            wires,
            focus,
            change,
            neighbourhood,
        },
        anchors,
    )
}

impl<'c> PaneSource<'c> {
    /// Each block in order, with the side to draw it from.
    fn blocks(self) -> Vec<(&'c DiffSide<'c>, BlockId)> {
        let ids = |side: &DiffSide| side.state.blocks.iter().map(|block| block.id).collect::<Vec<_>>();
        let (old, new) = (self.under.map(ids).unwrap_or_default(), ids(self.side));
        let pick = |aligned| match aligned {
            Aligned::Before(index) => {
                self.under.zip(Some(old[index])).filter(|(_, id)| self.side.state.block(*id).is_none())
            }
            Aligned::After(index) | Aligned::Both(_, index) => Some((self.side, new[index])),
        };
        align(&old, &new).into_iter().filter_map(pick).collect()
    }

    /// Parents first. A loop that is gone is drawn only if its blocks went with it.
    fn loops(self) -> Vec<(&'c DiffSide<'c>, &'c LoopState)> {
        let is_gone = |state: &&LoopState| state.facts.blocks.iter().all(|&id| self.side.state.block(id).is_none());
        let gone = self
            .under
            .into_iter()
            .flat_map(|under| under.state.loops.iter().filter(is_gone).map(move |state| (under, state)));
        let mut seen = FxHashSet::default();
        let all = self.side.state.loops.iter().map(|state| (self.side, state)).chain(gone);
        all.filter(|(side, state)| side.state.block(state.facts.header).is_some() && seen.insert(state.id)).collect()
    }

    fn title(self) -> String {
        let Change { before, after, outline, .. } = self.change;
        let of = |side: &DiffSide| match side.step.0 {
            0 => "The input".to_owned(),
            // The pass may have been skipped, or have crashed.
            step if self.change.is_empty() => format!("At step {step}"),
            step => format!("After {}, step {step}", outline.pass_name(side.step)),
        };
        match self.under {
            Some(_) => format!("Steps {} and {}, overlaid", before.step, after.step),
            None if self.change.is_before(self.side) && self.change.is_one_step() => "Before".to_owned(),
            None => of(self.side),
        }
    }

    fn absence(self) -> String {
        let entry = self.change.function.and_then(|id| self.change.outline.globals.get(id.index()));
        let text = match entry {
            None => "This module defines no function.",
            Some(_) if self.side.state.exists() => "It has no body here. The IR tab shows its declaration.",
            Some(entry) if entry.born > self.side.step => "It does not exist yet.",
            Some(_) => "It has been deleted.",
        };
        text.to_owned()
    }
}

fn loop_shape(source: PaneSource, side: &DiffSide, state: &LoopState, collapsed: bool) -> Shape {
    let change = source.change;
    let mark = loops::mark(change, side, state);
    let line = change.ledger.loops.get(state.id.index()).and_then(|entry| entry.line);
    let mut text = line.map_or("loop".to_owned(), |line| format!("loop, line {line}"));
    let mut notes: Vec<String> = Vec::new();
    if collapsed {
        text = format!("loop {}", shorten(side.block_name(state.facts.header), 28));
        let blocks = side.state.blocks.iter().filter(|block| side.is_in_loop(block.id, state.id));
        notes.push(counted(blocks.count(), "block"));
    }
    if !change.is_before(side) || mark == Mark::Removed {
        notes.extend(loops::news(change, state.id).into_iter().take(2).map(str::to_owned));
    }
    let under_lit = source.under.is_some_and(|under| under.lit.loops.contains(&state.id));
    Shape {
        kind: if collapsed { ShapeKind::Collapsed } else { ShapeKind::Loop },
        text,
        note: notes.join(", "),
        title: format!("The loop at {}, depth {}", side.block_name(state.facts.header), state.depth),
        mark,
        // A selected annotation lights its badges, which is clearer than its whole loop.
        lit: (side.lit.loops.contains(&state.id) || under_lit) && side.lit.annotations.is_empty(),
        target: Some(Selection::Loop(state.id)),
        ..Shape::default()
    }
}

pub(super) fn focus(shapes: &[Shape], is_within: impl Fn(&Shape) -> bool) -> Option<usize> {
    let rank = |shape: &Shape| match shape.kind {
        ShapeKind::Badge | ShapeKind::Inert if shape.lit => Some(u8::from(shape.fate.is_none())),
        _ if shape.lit => Some(2),
        _ if shape.fate == Some(model::Fate::Dropped) => Some(3),
        _ if shape.fate.is_some() => Some(4),
        ShapeKind::Block | ShapeKind::Collapsed if shape.mark != Mark::Same => Some(5),
        _ => None,
    };
    let ranked = shapes
        .iter()
        .enumerate()
        .filter(|(_, shape)| is_within(shape))
        .filter_map(|(index, shape)| Some((rank(shape)?, shape.rect[1], index)));
    ranked.min().map(|(_, _, index)| index)
}

fn summary(change: &Change, excerpt: &Excerpt) -> String {
    let [before, after] = &excerpt.marks;
    let count = |marks: &FxHashMap<BlockId, Mark>, wanted| marks.values().filter(|&&mark| mark == wanted).count();
    let counts = [
        (count(after, Mark::Added), "added"),
        (count(after, Mark::Cloned), "cloned"),
        (count(before, Mark::Removed), "removed"),
        (count(after, Mark::Changed), "changed"),
    ];
    match tally("block", &counts) {
        text if !text.is_empty() => text,
        _ if change.before.state.header != change.after.state.header => "Only its header changed: see IR".to_owned(),
        _ => counted(change.after.state.blocks.len(), "block"),
    }
}

fn union(one: Rect, other: Rect) -> Rect {
    let [x, y] = [0, 1].map(|axis| one[axis].min(other[axis]));
    let [right, bottom] = [0, 1].map(|axis| (one[axis] + one[axis + 2]).max(other[axis] + other[axis + 2]));
    [x, y, right - x, bottom - y]
}

pub(super) fn text_width(text: &str, font_size: usize) -> i32 {
    (text.chars().count() * font_size * GLYPH_WIDTH).div_ceil(100) as i32
}

pub(super) fn rect(rect: crate::layout::Rect) -> Rect {
    [rect.x, rect.y, rect.width, rect.height]
}
