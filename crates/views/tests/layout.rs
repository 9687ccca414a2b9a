//! What every layout must satisfy, on generated graphs.

use passtrail_views::layout::{Edge, Graph, LABEL_HEIGHT, Layout, Node, Rect, Region, layout};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Structured code, from which a reducible graph with natural loops is built.
#[derive(Clone, Debug)]
enum Code {
    Block(i32, i32),
    /// One arm is an `if`, and more than two are a `switch`.
    Branch(Vec<Vec<Code>>),
    Loop(Vec<Code>),
    /// A conditional `continue` of an enclosing loop, which gives it another latch.
    Continue(usize),
    Return,
}

fn code() -> impl Strategy<Value = Vec<Code>> {
    let leaf = prop_oneof![
        4 => (20..240, 20..120).prop_map(|(width, height)| Code::Block(width, height)),
        1 => (0..3usize).prop_map(Code::Continue),
        1 => Just(Code::Return),
    ];
    let statement = leaf.prop_recursive(4, 30, 4, |inner| {
        let body = prop::collection::vec(inner, 1..4);
        prop_oneof![prop::collection::vec(body.clone(), 1..6).prop_map(Code::Branch), body.prop_map(Code::Loop)]
    });
    prop::collection::vec(statement, 1..5)
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    open_loops: Vec<usize>,
    returns: Vec<usize>,
}

impl Builder {
    fn node(&mut self, predecessors: &[usize], width: i32, height: i32) -> usize {
        self.graph.nodes.push(Node { width, height, region: self.open_loops.last().copied() });
        let node = self.graph.nodes.len() - 1;
        predecessors.iter().for_each(|&from| self.graph.edges.push(edge(from, node)));
        node
    }

    fn sequence(&mut self, code: &[Code], mut last: usize) -> usize {
        for statement in code {
            last = self.statement(statement, last);
        }
        last
    }

    fn statement(&mut self, code: &Code, last: usize) -> usize {
        match code {
            Code::Block(width, height) => self.node(&[last], *width, *height),
            Code::Branch(arms) => {
                let mut ends: Vec<usize> = arms.iter().map(|arm| self.sequence(arm, last)).collect();
                ends.extend((arms.len() == 1).then_some(last));
                self.node(&ends, 90, 24)
            }
            Code::Loop(body) => {
                let (parent, header) = (self.open_loops.last().copied(), self.graph.nodes.len());
                self.open_loops.push(self.graph.regions.len());
                self.graph.regions.push(Region { parent, header, label_width: 130, collapsed: false });
                self.node(&[last], 90, 24);
                let latch = self.sequence(body, header);
                self.graph.edges.push(edge(latch, header));
                self.open_loops.pop();
                self.node(&[header], 90, 24)
            }
            Code::Continue(depth) => {
                let node = self.node(&[last], 60, 24);
                let target = self.open_loops.iter().rev().nth(*depth).map(|&region| self.graph.regions[region].header);
                self.graph.edges.extend(target.map(|header| edge(node, header)));
                node
            }
            Code::Return => {
                let node = self.node(&[last], 60, 24);
                self.returns.push(node);
                node
            }
        }
    }
}

fn edge(from: usize, to: usize) -> Edge {
    Edge { from, to, label_width: 10, weak: false }
}

fn structured() -> impl Strategy<Value = Graph> {
    code().prop_map(|code| {
        let mut builder = Builder::default();
        let entry = builder.node(&[], 80, 24);
        let last = builder.sequence(&code, entry);
        let mut ends = std::mem::take(&mut builder.returns);
        ends.push(last);
        builder.node(&ends, 80, 24);
        builder.graph
    })
}

/// Adds unreachable nodes and arbitrary edges, which make irreducible cycles and ways into the middle of a
/// loop, as in an overlay of two graphs. Some loops are collapsed.
fn tangled() -> impl Strategy<Value = Graph> {
    let edges = prop::collection::vec((any::<usize>(), any::<usize>(), any::<bool>()), 0..14);
    (structured(), 0..4usize, edges, any::<[u64; 2]>()).prop_map(|(mut graph, unreachable, edges, collapsed)| {
        graph.nodes.extend(std::iter::repeat_n(Node { width: 70, height: 30, region: None }, unreachable));
        let count = graph.nodes.len();
        graph.edges.extend(edges.iter().map(|&(from, to, weak)| Edge { weak, ..edge(from % count, to % count) }));
        for (index, region) in graph.regions.iter_mut().enumerate() {
            region.collapsed = (collapsed[0] & collapsed[1]) >> (index % 64) & 1 == 1;
        }
        graph
    })
}

fn overlap(a: Rect, b: Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn contains(outer: Rect, inner: Rect) -> bool {
    outer.x <= inner.x && inner.right() <= outer.right() && outer.y <= inner.y && inner.bottom() <= outer.bottom()
}

fn around(graph: &Graph, innermost: Option<usize>) -> Vec<usize> {
    std::iter::successors(innermost, |&region| graph.regions[region].parent).collect()
}

/// A node's own box, or that of the collapsed loop that hides it.
fn box_of(graph: &Graph, placed: &Layout, node: usize) -> Rect {
    match around(graph, graph.nodes[node].region).into_iter().rfind(|&region| graph.regions[region].collapsed) {
        Some(region) => placed.regions[region].unwrap().rect,
        None => placed.nodes[node].unwrap(),
    }
}

fn check(graph: &Graph) {
    let placed = layout(graph);
    let whole = Rect { x: 0, y: 0, width: placed.width, height: placed.height };
    let boxes: Vec<Rect> = (0..graph.nodes.len()).map(|node| box_of(graph, &placed, node)).collect();
    for (a, &rect) in boxes.iter().enumerate() {
        assert!(contains(whole, rect));
        for (b, &other) in boxes.iter().enumerate().take(a) {
            let hidden_together = rect == other && placed.nodes[a].is_none() && placed.nodes[b].is_none();
            assert!(hidden_together || !overlap(rect, other), "nodes {a} and {b} overlap");
        }
    }

    let areas = || placed.regions.iter().enumerate().filter_map(|(region, area)| Some((region, (*area)?)));
    for (region, area) in areas() {
        for (node, &rect) in boxes.iter().enumerate() {
            let belongs = around(graph, graph.nodes[node].region).contains(&region);
            assert!(if belongs { contains(area.rect, rect) } else { !overlap(area.rect, rect) }, "{node} in {region}");
        }
        for (earlier, other) in areas().take_while(|&(earlier, _)| earlier < region) {
            let nested = around(graph, Some(region)).contains(&earlier);
            assert!(if nested { contains(other.rect, area.rect) } else { !overlap(other.rect, area.rect) });
        }
    }

    for (edge, route) in graph.edges.iter().zip(&placed.edges) {
        let Some(route) = route else {
            assert!(placed.nodes[edge.from].is_none(), "an edge from a visible node is missing");
            continue;
        };
        let (first, last) = (route.points[0], route.points[route.points.len() - 1]);
        let (source, target) = (boxes[edge.from], boxes[edge.to]);
        assert!(first.1 == source.bottom() && (source.x..source.right()).contains(&first.0));
        assert!(last.1 == target.y && (target.x..target.right()).contains(&last.0));
        assert!(route.goes_back || route.points.is_sorted_by_key(|point| point.1));
        let own = [edge.from, edge.to].map(|node| around(graph, graph.nodes[node].region)).concat();
        for pair in route.points.windows(2) {
            let ((x, y), (other_x, other_y)) = (pair[0], pair[1]);
            assert!(x == other_x || y == other_y, "a slanted edge");
            let (width, height) = ((x - other_x).abs(), (y - other_y).abs());
            let line = Rect { x: x.min(other_x), y: y.min(other_y), width, height };
            assert!(contains(whole, line));
            assert!(boxes.iter().all(|&rect| !overlap(line, rect)), "{edge:?} runs through a node");
            for (region, area) in areas() {
                assert!(own.contains(&region) || !overlap(line, area.rect), "{edge:?} runs through another loop");
                let width = graph.regions[region].label_width;
                let label = Rect { x: area.label_x, y: area.rect.y, width, height: LABEL_HEIGHT };
                assert!(contains(area.rect, label) && !overlap(line, label), "{edge:?} runs through a label");
            }
        }
    }
}

/// Puts a new node on an edge, as LLVM does: next to the source in the program's order. Returns its index.
fn split_edge(graph: &mut Graph, index: usize) -> usize {
    let Edge { from, to, .. } = graph.edges[index];
    let of_target = around(graph, graph.nodes[to].region);
    let region = around(graph, graph.nodes[from].region).into_iter().find(|region| of_target.contains(region));
    let new = from + 1;
    let shift = |node: &mut usize| *node += usize::from(*node >= new);
    graph.edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]).for_each(shift);
    graph.regions.iter_mut().for_each(|region| shift(&mut region.header));
    graph.nodes.insert(new, Node { width: 150, height: 24, region });
    let to = std::mem::replace(&mut graph.edges[index].to, new);
    graph.edges.push(edge(new, to));
    new
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_overlaps_in_structured_code(graph in structured()) {
        check(&graph);
    }

    #[test]
    fn nothing_overlaps_in_any_graph(graph in tangled()) {
        check(&graph);
    }

    #[test]
    fn only_latches_go_back_and_exits_lie_below_their_loop(graph in structured()) {
        let placed = layout(&graph);
        for (edge, route) in graph.edges.iter().zip(&placed.edges) {
            let goes_back = route.as_ref().unwrap().goes_back;
            prop_assert_eq!(goes_back, edge.to <= edge.from);
            let of_target = around(&graph, graph.nodes[edge.to].region);
            for left in around(&graph, graph.nodes[edge.from].region) {
                let below = placed.nodes[edge.to].unwrap().y > placed.regions[left].unwrap().rect.bottom();
                prop_assert!(goes_back || of_target.contains(&left) || below);
            }
        }
    }

    #[test]
    fn untouched_blocks_keep_their_order(before in structured(), pick in any::<usize>()) {
        let mut after = before.clone();
        let new = split_edge(&mut after, pick % before.edges.len());
        // Passes also invert conditions, which swaps successors.
        after.edges.reverse();
        let old_places = layout(&before).nodes;
        let mut new_places = layout(&after).nodes;
        new_places.remove(new);
        let places: Vec<(Rect, Rect)> = old_places.into_iter().flatten().zip(new_places.into_iter().flatten()).collect();
        for (a, (old, new)) in places.iter().enumerate() {
            for (b, (old_other, new_other)) in places.iter().enumerate().take(a) {
                if before.nodes[a].region == before.nodes[b].region && old.y == old_other.y && new.y == new_other.y {
                    prop_assert_eq!(old.x < old_other.x, new.x < new_other.x);
                }
            }
        }
        for edge in &before.edges {
            let (from, to) = (places[edge.from], places[edge.to]);
            prop_assert_eq!(from.0.y < to.0.y, from.1.y < to.1.y);
        }
    }
}

#[test]
fn an_empty_graph_has_no_size() {
    assert_eq!(layout(&Graph::default()), Layout::default());
}

#[test]
fn a_long_chain_is_one_straight_column() {
    let nodes = vec![Node { width: 80, height: 24, region: None }; 20_000];
    let edges = (1..nodes.len()).map(|to| edge(to - 1, to)).collect();
    let placed = layout(&Graph { nodes, regions: Vec::new(), edges });
    assert!(placed.edges.iter().all(|route| route.as_ref().unwrap().points.len() == 2));
}
