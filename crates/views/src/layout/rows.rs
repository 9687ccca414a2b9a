//! Decides which legs go back, puts each item in a row, and threads trunks through the rows.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::layout::frame::{Frame, Grid, PORT_INSET, Path, Vertex};

/// For each item, the items that its downward legs reach.
type Successors = Vec<Vec<usize>>;

pub fn arrange(frame: &Frame) -> Grid {
    let (goes_back, successors) = break_cycles(frame);
    let item_rows = assign_rows(frame, &successors);
    let last_row = item_rows.iter().max().map_or(1, |row| row + 1);

    let item = |(item, &row): (&crate::layout::frame::Item, _)| Vertex {
        row,
        width: item.width.max(3 * PORT_INSET),
        ..Vertex::default()
    };
    let mut vertices: Vec<Vertex> = frame.items.iter().zip(&item_rows).map(item).collect();
    let mut trunks = HashMap::new();
    let mut trunk_ends = vec![0; vertices.len()];
    let mut paths = Vec::with_capacity(frame.legs.len());
    for (leg, goes_back) in frame.legs.iter().zip(goes_back) {
        let first = leg.from.map_or(0, |item| item_rows[item] + 1);
        let end = leg.to.map_or(last_row + 1, |item| item_rows[item]);
        let passed = (first..end).filter(|_| !goes_back).map(|row| {
            *trunks.entry((leg.target, row)).or_insert_with(|| {
                vertices.push(Vertex { row, is_trunk: true, ..Vertex::default() });
                trunk_ends.push(end);
                vertices.len() - 1
            })
        });
        let ports = leg.from.and_then(|item| frame.items[item].ports.as_ref());
        paths.push(Path {
            vertices: leg.from.into_iter().chain(passed).chain(leg.to).collect(),
            goes_back,
            start: ports.map_or(0, |ports| ports.bottom[&leg.target]),
            end: 0,
        });
    }

    let mut rows = vec![Vec::new(); last_row + 1];
    for (index, vertex) in vertices.iter().enumerate() {
        rows[vertex.row].push(index);
    }
    let mut grid = Grid { vertices, rows, paths };
    order_trunks(&mut grid, &trunk_ends);
    grid
}

/// Legs to the header go back. So does a leg that closes any other cycle, which is then irreducible.
fn break_cycles(frame: &Frame) -> (Vec<bool>, Successors) {
    let count = frame.items.len();
    let mut goes_back = vec![false; frame.legs.len()];
    let mut strong = vec![Vec::new(); count];
    let mut weak = Vec::new();
    for (index, leg) in frame.legs.iter().enumerate() {
        let (Some(from), Some(to)) = (leg.from, leg.to) else { continue };
        if leg.to == frame.header {
            goes_back[index] = true;
        } else if leg.weak {
            weak.push((index, from, to));
        } else {
            strong[from].push((to, index));
        }
    }
    // The search pops from the end, and must not depend on the order of a branch's successors.
    strong.iter_mut().for_each(|legs| legs.sort_by_key(|&leg| Reverse(leg)));

    let mut successors = vec![Vec::new(); count];
    let (mut seen, mut open) = (vec![false; count], vec![false; count]);
    for root in frame.header.into_iter().chain(0..count) {
        let mut stack = if seen[root] { Vec::new() } else { vec![root] };
        while let Some(&item) = stack.last() {
            (seen[item], open[item]) = (true, true);
            match strong[item].pop() {
                Some((to, leg)) if open[to] => goes_back[leg] = true,
                Some((to, _)) => {
                    successors[item].push(to);
                    stack.extend((!seen[to]).then_some(to));
                }
                None => {
                    open[item] = false;
                    stack.pop();
                }
            }
        }
    }
    for (leg, from, to) in weak {
        goes_back[leg] = reachable(&successors, to)[from];
        if !goes_back[leg] {
            successors[from].push(to);
        }
    }
    (goes_back, successors)
}

fn reachable(successors: &Successors, start: usize) -> Vec<bool> {
    let mut reached = vec![false; successors.len()];
    let mut stack = vec![start];
    while let Some(item) = stack.pop() {
        if !std::mem::replace(&mut reached[item], true) {
            stack.extend(&successors[item]);
        }
    }
    reached
}

/// Rows count from 1. An unreachable item sinks to just above what it leads to, or else to the bottom.
fn assign_rows(frame: &Frame, successors: &Successors) -> Vec<usize> {
    let mut waiting = vec![0; successors.len()];
    successors.iter().flatten().for_each(|&to| waiting[to] += 1);
    let mut order: Vec<usize> = (0..successors.len()).filter(|&item| waiting[item] == 0).collect();
    let mut rows = vec![1; successors.len()];
    let mut next = 0;
    while let Some(&item) = order.get(next) {
        next += 1;
        for &to in &successors[item] {
            rows[to] = rows[to].max(rows[item] + 1);
            waiting[to] -= 1;
            order.extend((waiting[to] == 0).then_some(to));
        }
    }
    let bottom = rows.iter().copied().max().unwrap_or(1);
    let reached = reachable(successors, frame.header.unwrap_or(0));
    for &item in order.iter().rev().filter(|&&item| !reached[item]) {
        rows[item] = successors[item].iter().map(|&to| rows[to] - 1).min().unwrap_or(bottom);
    }
    rows
}

/// Items stay in the program's order, and each trunk takes the gap where it crosses the fewest edges.
/// On a tie it goes left, which indents the code that it passes.
fn order_trunks(grid: &mut Grid, trunk_ends: &[usize]) {
    let mut above: Vec<Vec<(usize, i32)>> = vec![Vec::new(); grid.vertices.len()];
    for [from, (to, _)] in grid.paths.iter().flat_map(Path::hops) {
        if above[to].last() != Some(&from) {
            above[to].push(from);
        }
    }
    for row in &mut grid.rows {
        let vertices = &grid.vertices;
        let place = |&(vertex, offset): &(usize, i32)| (vertices[vertex].rank, offset);
        let (trunks, items): (Vec<usize>, Vec<usize>) = row.iter().partition(|&&vertex| vertices[vertex].is_trunk);
        let mut keyed: Vec<_> = items.iter().zip(0..).map(|(&item, gap)| (gap, None, item)).collect();
        for trunk in trunks {
            let continued = above[trunk].iter().find(|(vertex, _)| vertices[*vertex].is_trunk);
            let source = continued.map(place).or_else(|| above[trunk].iter().map(place).min()).unwrap_or_default();
            let (mut crossings, mut best) = (0, (0, 0));
            for (gap, &item) in (1..).zip(&items) {
                crossings += above[item].iter().map(|from| place(from).cmp(&source) as i32).sum::<i32>();
                best = best.min((crossings, gap));
            }
            keyed.push((best.1, Some((source, Reverse(trunk_ends[trunk]))), trunk));
        }
        keyed.sort_by_key(|&(gap, trunk, vertex)| (gap, trunk.is_none(), trunk, vertex));
        *row = keyed.into_iter().map(|(_, _, vertex)| vertex).collect();
        for (rank, &vertex) in row.iter().enumerate() {
            grid.vertices[vertex].rank = rank;
        }
    }
}
