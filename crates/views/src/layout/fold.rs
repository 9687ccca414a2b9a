//! Gathers the nodes that are not shown into a few groups, each of which can be drawn as one box.
//!
//! A region is *open* if it holds a shown node. A group lies within one open region, so a loop that is not open is never
//! cut in two. A node's *level* is the most shown nodes and open headers on a way to it, not counting edges that go back.
//! Nodes that lead on to something shown are grouped by level, so that no box has an edge both to and from a shown node
//! unless a loop does. All other nodes of a region share one box.

use rustc_hash::FxHashMap;

use crate::layout::Graph;

#[derive(Debug, PartialEq)]
pub struct Group {
    /// In the graph's order.
    pub nodes: Vec<usize>,
    pub region: Option<usize>,
}

pub struct Folding {
    pub groups: Vec<Group>,
    /// For each region.
    pub is_open: Vec<bool>,
}

pub fn fold(graph: &Graph, is_shown: &[bool]) -> Folding {
    let around = |node: usize| std::iter::successors(graph.nodes[node].region, |&region| graph.regions[region].parent);
    let mut is_open = vec![false; graph.regions.len()];
    for node in (0..graph.nodes.len()).filter(|&node| is_shown[node]) {
        around(node).for_each(|region| is_open[region] = true);
    }
    let mut is_open_header = vec![false; graph.nodes.len()];
    for (region, _) in graph.regions.iter().zip(&is_open).filter(|(_, is_open)| **is_open) {
        is_open_header[region.header] = true;
    }

    // A loop that is not open is treated as its header, which keeps it in one group.
    let stand_in = |node: usize| {
        let outermost = around(node).take_while(|&region| !is_open[region]).last();
        outermost.map_or(node, |region| graph.regions[region].header)
    };
    let stand_ins: Vec<usize> = (0..graph.nodes.len()).map(stand_in).collect();
    let mut successors = vec![Vec::new(); graph.nodes.len()];
    graph.edges.iter().for_each(|edge| successors[stand_ins[edge.from]].push(stand_ins[edge.to]));
    let order = post_order(&successors);
    let mut position = vec![0; order.len()];
    order.iter().enumerate().for_each(|(index, &node)| position[node] = index);
    for (from, targets) in successors.iter_mut().enumerate() {
        targets.retain(|&to| position[to] < position[from]);
    }

    let (mut levels, mut leads_on) = (vec![0; order.len()], is_shown.to_vec());
    for &node in order.iter().rev() {
        let next = levels[node] + usize::from(is_shown[node] || is_open_header[node]);
        successors[node].iter().for_each(|&to| levels[to] = levels[to].max(next));
    }
    for &node in &order {
        leads_on[node] |= successors[node].iter().any(|&to| leads_on[to]);
    }

    let (mut groups, mut indexes) = (Vec::new(), FxHashMap::default());
    for node in (0..graph.nodes.len()).filter(|&node| !is_shown[node]) {
        let (region, stand_in) = (around(node).find(|&region| is_open[region]), stand_ins[node]);
        let level = leads_on[stand_in].then_some(levels[stand_in] + usize::from(is_open_header[stand_in]));
        let index = *indexes.entry((region, level)).or_insert_with(|| {
            groups.push(Group { nodes: Vec::new(), region });
            groups.len() - 1
        });
        groups[index].nodes.push(node);
    }
    Folding { groups, is_open }
}

/// Every node, after all that it leads to but by an edge that closes a cycle.
fn post_order(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    for root in 0..successors.len() {
        let mut stack = if std::mem::replace(&mut is_seen[root], true) { Vec::new() } else { vec![(root, 0)] };
        while let Some((node, next)) = stack.pop() {
            let Some(&to) = successors[node].get(next) else {
                order.push(node);
                continue;
            };
            stack.push((node, next + 1));
            if !std::mem::replace(&mut is_seen[to], true) {
                stack.push((to, 0));
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Edge, Node, Region};

    /// The groups of a graph with one loop, whose header is the first of `in_loop`.
    fn groups(edges: &[(usize, usize)], in_loop: &[usize], shown: &[usize]) -> Vec<Vec<usize>> {
        let nodes = 0..=edges.iter().map(|&(from, to)| from.max(to)).max().unwrap();
        let node = |node| Node { width: 0, height: 0, region: in_loop.contains(&node).then_some(0) };
        let graph = Graph {
            nodes: nodes.clone().map(node).collect(),
            regions: vec![Region { parent: None, header: in_loop[0], label_width: 0, collapsed: false }],
            edges: edges.iter().map(|&(from, to)| Edge { from, to, label_width: 0, weak: false }).collect(),
        };
        let is_shown: Vec<_> = nodes.map(|node| shown.contains(&node)).collect();
        fold(&graph, &is_shown).groups.into_iter().map(|group| group.nodes).collect()
    }

    /// An entry, a loop around a switch with three cases, and an exit.
    const SWITCH: [(usize, usize); 11] =
        [(0, 1), (1, 2), (2, 3), (2, 4), (2, 5), (3, 6), (4, 6), (5, 6), (6, 1), (1, 7), (7, 8)];

    #[test]
    fn the_other_cases_of_a_switch_share_a_box() {
        assert_eq!(groups(&SWITCH, &[1, 2, 3, 4, 5, 6], &[2, 4, 6]), [vec![0], vec![1], vec![3, 5], vec![7, 8]]);
    }

    #[test]
    fn a_loop_with_nothing_shown_stays_whole() {
        assert_eq!(groups(&SWITCH, &[1, 2, 3, 4, 5, 6], &[7]), [vec![0, 1, 2, 3, 4, 5, 6], vec![8]]);
    }

    #[test]
    fn what_lies_before_and_after_a_shown_node_is_kept_apart() {
        let chain = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 5)];
        assert_eq!(groups(&chain, &[5], &[0, 2, 4]), [vec![1], vec![3], vec![5]]);
    }
}
