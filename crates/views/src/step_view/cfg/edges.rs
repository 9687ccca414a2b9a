//! The edges of a pane, and their labels.

use api::step_view::{Mark, Wire};
use ir::Block;
use ir::template::{Piece, pieces};
use model::BlockId;
use rustc_hash::FxHashMap;

use super::{PaneSource, text_width};
use crate::layout::Edge;
use crate::step_view::shorten;
use crate::step_view::side::DiffSide;

/// Adds the edges to the graph, and gives a wire for each, with no path yet.
pub fn build(source: PaneSource, nodes: &FxHashMap<BlockId, usize>, graph: &mut crate::layout::Graph) -> Vec<Wire> {
    let change = source.change;
    let mut wires = Vec::new();
    for side in [source.side].into_iter().chain(source.under) {
        let is_before = change.is_before(side);
        let other = change.other_side(side);
        let is_under = is_before && source.under.is_some();
        for block in &side.state.blocks {
            for (target, label) in successors(side, block) {
                let is_shared = other.state.block(block.id).is_some_and(|twin| twin.successors.contains(&target));
                let ends = nodes.get(&block.id).zip(nodes.get(&target));
                let Some((&from, &to)) = ends.filter(|_| !(is_under && is_shared)) else { continue };
                let mark = match (is_shared, is_before) {
                    (true, _) => Mark::Same,
                    (false, true) => Mark::Removed,
                    (false, false) => Mark::Added,
                };
                graph.edges.push(Edge { from, to, label_width: label_width(&label), weak: is_under });
                let lit = side.lit.blocks.contains(&block.id) || side.lit.blocks.contains(&target);
                wires.push(Wire { label, mark, lit, ..Wire::default() });
            }
        }
    }
    wires
}

/// Leads the edges to the nodes that stand for their ends, and makes one of those that then run together.
pub fn bundle(edges: &[Edge], wires: Vec<Wire>, drawn_as: &[usize], is_box: &[bool]) -> (Vec<Edge>, Vec<Wire>) {
    let mut bundles: Vec<(Edge, Wire, usize)> = Vec::new();
    let mut indexes = FxHashMap::default();
    for (edge, wire) in edges.iter().zip(wires) {
        let (from, to) = (drawn_as[edge.from], drawn_as[edge.to]);
        if from == to && is_box[from] {
            continue;
        }
        let index = *indexes.entry((from, to)).or_insert_with(|| {
            bundles.push((Edge { from, to, ..*edge }, wire.clone(), 0));
            bundles.len() - 1
        });
        let (bundle, shared, count) = &mut bundles[index];
        (bundle.weak, shared.lit, *count) = (bundle.weak && edge.weak, shared.lit || wire.lit, *count + 1);
        if shared.mark != wire.mark {
            shared.mark = Mark::Same;
        }
    }
    let labelled = bundles.into_iter().map(|(edge, mut wire, count)| {
        // A branch's `T` or a switch's case means nothing beside a box.
        if count > 1 || is_box[edge.from] {
            wire.label = if count > 1 { format!("×{count}") } else { String::new() };
        }
        (Edge { label_width: label_width(&wire.label), ..edge }, wire)
    });
    labelled.unzip()
}

fn label_width(label: &str) -> i32 {
    if label.is_empty() { 0 } else { text_width(label, 10) + 4 }
}

/// Gives each wire its path, and drops those that are hidden.
pub fn route(wires: &mut Vec<Wire>, routes: Vec<Option<crate::layout::Route>>) {
    for (wire, route) in wires.iter_mut().zip(routes) {
        let Some(crate::layout::Route { points, goes_back }) = route else { continue };
        // A route starts downwards and turns at every point.
        let turns =
            points.iter().enumerate().skip(1).map(|(index, point)| if index % 2 == 1 { point.1 } else { point.0 });
        wire.path = points.first().into_iter().flat_map(|&(x, y)| [x, y]).chain(turns).collect();
        wire.back = goes_back;
    }
    wires.retain(|wire| !wire.path.is_empty());
}

/// Each successor once, with all the cases that lead to it.
fn successors(side: &DiffSide, block: &Block) -> Vec<(BlockId, String)> {
    let shape = side.terminator(block.id).and_then(|terminator| side.shape(terminator));
    let cases: Vec<&str> = match shape.map(|shape| (shape.opcode, &shape.template)) {
        Some((ir::Opcode::Br, _)) if block.successors.len() == 2 => vec!["T", "F"],
        Some((ir::Opcode::Invoke, _)) => vec!["", "unwind"],
        Some((ir::Opcode::Switch, template)) => {
            let values = pieces(template).filter_map(|piece| match piece {
                Piece::Text(text) => text.strip_suffix(", label ")?.rsplit(' ').next(),
                _ => None,
            });
            // The first of these lies between the condition and the default.
            ["else"].into_iter().chain(values.skip(1)).collect()
        }
        _ => Vec::new(),
    };
    let mut places: FxHashMap<BlockId, usize> = FxHashMap::default();
    let mut targets: Vec<(BlockId, Vec<&str>)> = Vec::new();
    for (index, &target) in block.successors.iter().enumerate() {
        let place = *places.entry(target).or_insert_with(|| {
            targets.push((target, Vec::new()));
            targets.len() - 1
        });
        targets[place].1.extend(cases.get(index));
    }
    let label = |cases: &[&str]| match cases {
        [first, _, _, _, ..] => format!("{first} and {} more", cases.len() - 1),
        _ => cases.join(","),
    };
    targets.into_iter().map(|(target, cases)| (target, shorten(&label(&cases), 24))).collect()
}
