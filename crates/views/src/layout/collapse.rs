//! Turns each collapsed region into one node, and the result back into the caller's terms.

use std::collections::HashSet;

use crate::layout::{Area, COLLAPSED_HEIGHT, Edge, Graph, Layout, Node, Region};

pub struct Visible {
    /// Its regions are the original's, and the hidden ones are empty.
    pub graph: Graph,
    /// For each original node, region and edge, its index in `graph`.
    nodes: Vec<Option<usize>>,
    stand_ins: Vec<Option<usize>>,
    edges: Vec<Option<usize>>,
}

impl Visible {
    pub fn new(whole: &Graph) -> Self {
        let mut hidden_by: Vec<Option<usize>> = Vec::with_capacity(whole.regions.len());
        for (index, region) in whole.regions.iter().enumerate() {
            hidden_by.push(region.parent.and_then(|parent| hidden_by[parent]).or(region.collapsed.then_some(index)));
        }

        let mut graph = Graph::default();
        let mut stand_ins = vec![None; whole.regions.len()];
        let (mut nodes, mut drawn_as) = (Vec::new(), Vec::new());
        for node in &whole.nodes {
            let mut add = |node| {
                graph.nodes.push(node);
                graph.nodes.len() - 1
            };
            let collapsed = node.region.and_then(|region| hidden_by[region]);
            let index = match collapsed {
                None => add(*node),
                Some(region) => *stand_ins[region].get_or_insert_with(|| {
                    let Region { parent, label_width, .. } = whole.regions[region];
                    add(Node { width: label_width, height: COLLAPSED_HEIGHT, region: parent })
                }),
            };
            nodes.push(collapsed.is_none().then_some(index));
            drawn_as.push(index);
        }
        graph.regions =
            whole.regions.iter().map(|region| Region { header: drawn_as[region.header], ..*region }).collect();

        let mut leaving = HashSet::new();
        let mut edges = Vec::new();
        for edge in &whole.edges {
            let (from, to) = (drawn_as[edge.from], drawn_as[edge.to]);
            let shown = nodes[edge.from].is_some() || (from != to && leaving.insert((from, to)));
            edges.push(shown.then_some(graph.edges.len()));
            if shown {
                graph.edges.push(Edge { from, to, ..*edge });
            }
        }
        Visible { graph, nodes, stand_ins, edges }
    }

    pub fn restore(&self, mut placed: Layout) -> Layout {
        for (area, stand_in) in placed.regions.iter_mut().zip(&self.stand_ins) {
            if let Some(rect) = stand_in.and_then(|node| placed.nodes[node]) {
                *area = Some(Area { rect, label_x: rect.x });
            }
        }
        placed.nodes = self.nodes.iter().map(|node| placed.nodes[(*node)?]).collect();
        placed.edges = self.edges.iter().map(|edge| placed.edges[(*edge)?].take()).collect();
        placed
    }
}
