//! Turns a pane's graph into the one that is drawn, in which a box stands for each group of blocks that are not shown.

use api::step_view::{ICON_WIDTH, Mark, Shape, ShapeKind, TEXT_INSET, TITLE_HEIGHT, Wire};
use model::BlockId;

use super::blocks::{self, Drawing};
use super::excerpt::{Excerpt, selected_blocks};
use super::{PaneSource, edges, text_width};
use crate::layout::{self, Folding, Graph, Group, Node, Region};
use crate::step_view::side::DiffSide;
use crate::step_view::{counted, shorten};

const NOTE_HEIGHT: i32 = 13;

pub struct Drawn {
    /// It has all the regions of the whole graph. Those that are not open hold no node.
    pub graph: Graph,
    /// For each node and edge.
    pub drawings: Vec<Drawing>,
    pub wires: Vec<Wire>,
}

/// `blocks` and `wires` go with the nodes and edges of `whole`, whose nodes have no sizes yet.
pub fn draw<'c>(
    source: PaneSource<'c>,
    excerpt: &Excerpt,
    whole: &Graph,
    blocks: &[(&'c DiffSide<'c>, BlockId)],
    wires: Vec<Wire>,
) -> Drawn {
    let is_shown: Vec<bool> = blocks.iter().map(|(_, id)| excerpt.shows(*id)).collect();
    let Folding { groups, is_open } = layout::fold(whole, &is_shown);
    let mut group_of = vec![None; blocks.len()];
    for (index, group) in groups.iter().enumerate() {
        group.nodes.iter().for_each(|&node| group_of[node] = Some(index));
    }

    let (mut nodes, mut drawings, mut is_box, mut drawn_as) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (node, &(side, id)) in blocks.iter().enumerate() {
        let group = group_of[node].map(|index| &groups[index]);
        if let Some(first) = group.map(|group| group.nodes[0]).filter(|&first| first < node) {
            drawn_as.push(drawn_as[first]);
            continue;
        }
        let (drawing, region) = match group {
            Some(group) => (folded_box(source, excerpt, whole, blocks, group, &is_open), group.region),
            None => (blocks::draw(source, side, id), whole.nodes[node].region),
        };
        let [_, _, width, height] = drawing.shapes[0].rect;
        drawn_as.push(nodes.len());
        nodes.push(Node { width, height, region });
        drawings.push(drawing);
        is_box.push(group.is_some());
    }
    let region = |(region, &is_open): (&Region, &bool)| Region {
        header: drawn_as.get(region.header).copied().unwrap_or(0),
        collapsed: region.collapsed && is_open,
        ..*region
    };
    let regions = whole.regions.iter().zip(&is_open).map(region).collect();
    let (edges, wires) = edges::bundle(&whole.edges, wires, &drawn_as, &is_box);
    Drawn { graph: Graph { nodes, regions, edges }, drawings, wires }
}

fn folded_box(
    source: PaneSource,
    excerpt: &Excerpt,
    whole: &Graph,
    blocks: &[(&DiffSide, BlockId)],
    group: &Group,
    is_open: &[bool],
) -> Drawing {
    let ids: Vec<BlockId> = group.nodes.iter().map(|&node| blocks[node].1).collect();
    let closed = whole.regions.iter().zip(is_open).filter(|(_, is_open)| !**is_open);
    let loops = closed.filter(|(region, _)| group.nodes.binary_search(&region.header).is_ok()).count();
    let changed = ids.iter().filter(|&&id| excerpt.is_changed(id)).count();
    let note = if changed > 0 { format!("{changed} changed") } else { String::new() };

    let name = |&node: &usize| shorten(blocks[node].0.block_name(blocks[node].1), 30);
    let names: Vec<_> = group.nodes.iter().take(6).map(name).collect();
    let text = match (ids.len(), loops) {
        (1, _) => shorten(&names[0], 18),
        (blocks, 0) => counted(blocks, "block"),
        (blocks, loops) => format!("{}, {}", counted(blocks, "block"), counted(loops, "loop")),
    };
    let width = text_width(&text, 11).max(text_width(&note, 11)) + ICON_WIDTH + 2 * TEXT_INSET;
    let height = TITLE_HEIGHT + if changed > 0 { NOTE_HEIGHT } else { 0 };
    let rect = [0, TITLE_HEIGHT - 4, width, NOTE_HEIGHT];
    let note =
        (changed > 0).then(|| Shape { kind: ShapeKind::Row, rect, note, indent: ICON_WIDTH, ..Shape::default() });
    let selected = selected_blocks(source.side);
    let selected = ids.iter().copied().find(|id| selected.contains(id));
    let folded = Shape {
        kind: ShapeKind::Folded,
        rect: [0, 0, width, height],
        title: format!("{}{}\nClick to open", names.join(", "), if ids.len() > names.len() { ", …" } else { "" }),
        mark: if changed > 0 { Mark::Changed } else { Mark::Same },
        lit: selected.is_some(),
        unfolds: excerpt.to_unfold(&ids, selected),
        text,
        ..Shape::default()
    };
    Drawing::of([folded].into_iter().chain(note).collect())
}
