//! Cuts the graph into one frame for each region, and joins the frames' results.
//!
//! Frame 0 is the whole graph, and frame `r + 1` is region `r`. An edge has one leg in each frame that
//! it passes: out of the loops around its source, across the frame that holds both ends, and in to its target.

use crate::layout::frame::{self, Frame, Item, Leg, Placed, Ports};
use crate::layout::{Area, Graph, Layout, Rect, Route};

#[derive(Clone, Copy)]
enum Member {
    Node(usize),
    Frame(usize),
}

/// A frame, and an index among its items.
type Position = (usize, usize);

struct Nest {
    members: Vec<Vec<Member>>,
    node_positions: Vec<Position>,
    frame_positions: Vec<Option<Position>>,
}

pub fn place(graph: &Graph) -> Layout {
    let nest = Nest::new(graph);
    let frames = nest.members.len();

    let mut legs: Vec<Vec<Leg>> = vec![Vec::new(); frames];
    let mut edge_legs: Vec<Vec<(usize, usize)>> = Vec::with_capacity(graph.edges.len());
    for edge in &graph.edges {
        let (mut outward, mut inward) = (nest.positions_of(edge.from), nest.positions_of(edge.to));
        // Both lists end in frame 0. Drop the frames in which both ends are within one item.
        while outward.len() > 1 && inward.len() > 1 && outward.last() == inward.last() {
            outward.pop();
            inward.pop();
        }
        let (Some((shared, from)), Some((_, to))) = (outward.pop(), inward.pop()) else { continue };
        let stops = (outward.into_iter().map(|(frame, item)| (frame, Some(item), None)))
            .chain([(shared, Some(from), Some(to))])
            .chain(inward.into_iter().rev().map(|(frame, item)| (frame, None, Some(item))));
        let legs_of_edge = stops.map(|(frame, from, to)| {
            legs[frame].push(Leg { from, to, target: edge.to, label_width: edge.label_width, weak: edge.weak });
            (frame, legs[frame].len() - 1)
        });
        edge_legs.push(legs_of_edge.collect());
    }

    let mut placed: Vec<Placed> = vec![Placed::default(); frames];
    for index in (0..frames).rev().filter(|&index| !nest.members[index].is_empty()) {
        let item = |member: &Member| match *member {
            Member::Node(node) => {
                Item { width: graph.nodes[node].width, height: graph.nodes[node].height, ports: None }
            }
            Member::Frame(inner) => {
                let inner = &mut placed[inner];
                Item {
                    width: inner.width,
                    height: inner.height,
                    ports: Some(std::mem::take::<Ports>(&mut inner.ports)),
                }
            }
        };
        let region = index.checked_sub(1).map(|region| graph.regions[region]);
        let header =
            region.and_then(|region| nest.positions_of(region.header).into_iter().find(|position| position.0 == index));
        let frame = Frame {
            items: nest.members[index].iter().map(item).collect(),
            legs: std::mem::take(&mut legs[index]),
            header: header.map(|(_, item)| item),
            label_width: region.map(|region| region.label_width),
        };
        placed[index] = frame::place(frame);
    }
    assemble(graph, &nest, &placed, &edge_legs)
}

fn assemble(graph: &Graph, nest: &Nest, placed: &[Placed], edge_legs: &[Vec<(usize, usize)>]) -> Layout {
    let mut nodes = vec![None; graph.nodes.len()];
    let mut regions = vec![None; graph.regions.len()];
    let mut origins = vec![(0, 0); placed.len()];
    for (frame, members) in nest.members.iter().enumerate() {
        let (x, y) = origins[frame];
        for (member, local) in members.iter().zip(&placed[frame].items) {
            let rect = Rect { x: x + local.x, y: y + local.y, ..*local };
            match *member {
                Member::Node(node) => nodes[node] = Some(rect),
                Member::Frame(inner) => {
                    origins[inner] = (rect.x, rect.y);
                    regions[inner - 1] = Some(Area { rect, label_x: rect.x + placed[inner].label_x });
                }
            }
        }
    }
    let route = |legs_of_edge: &Vec<(usize, usize)>| {
        let mut route = Route::default();
        for &(frame, leg) in legs_of_edge {
            let (part, (x, y)) = (&placed[frame].routes[leg], origins[frame]);
            route.goes_back |= part.goes_back;
            for point in &part.points {
                extend(&mut route.points, (x + point.0, y + point.1));
            }
        }
        Some(route)
    };
    let edges = edge_legs.iter().map(route).collect();
    Layout { width: placed[0].width, height: placed[0].height, nodes, regions, edges }
}

/// Adds a point, and keeps only corners.
fn extend(points: &mut Vec<(i32, i32)>, next: (i32, i32)) {
    match points.as_mut_slice() {
        [.., last] if *last == next => {}
        [.., a, b] if (a.0 == b.0 && b.0 == next.0) || (a.1 == b.1 && b.1 == next.1) => *b = next,
        _ => points.push(next),
    }
}

impl Nest {
    /// A frame's members come in the order of their first nodes.
    fn new(graph: &Graph) -> Self {
        let frame_of = |region: Option<usize>| region.map_or(0, |region| region + 1);
        let mut members = vec![Vec::new(); graph.regions.len() + 1];
        let mut frame_positions = vec![None; members.len()];
        let mut position = |frame: usize, member| {
            members[frame].push(member);
            (frame, members[frame].len() - 1)
        };
        let mut node_positions = Vec::with_capacity(graph.nodes.len());
        for (index, node) in graph.nodes.iter().enumerate() {
            let mut frame = frame_of(node.region);
            node_positions.push(position(frame, Member::Node(index)));
            while frame > 0 && frame_positions[frame].is_none() {
                let parent = frame_of(graph.regions[frame - 1].parent);
                frame_positions[frame] = Some(position(parent, Member::Frame(frame)));
                frame = parent;
            }
        }
        Nest { members, node_positions, frame_positions }
    }

    /// The item that holds `node` in each frame around it, innermost first.
    fn positions_of(&self, node: usize) -> Vec<Position> {
        std::iter::successors(Some(self.node_positions[node]), |position| self.frame_positions[position.0]).collect()
    }
}
