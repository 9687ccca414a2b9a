//! Gives each vertex its x. Vertices joined by straight edges form rigid columns, which are packed leftwards.

use std::collections::{BTreeMap, VecDeque};

use crate::layout::frame::{Grid, Path, Vertex};

pub const TRUNK_TO_BOX: i32 = 14;
const TRUNK_TO_TRUNK: i32 = 10;
const BOX_TO_BOX: i32 = 20;

/// The column that a vertex is in, named by its top vertex, and how far right of that vertex it lies.
#[derive(Clone, Copy)]
struct Slot {
    column: usize,
    offset: i32,
}

pub fn place(grid: &mut Grid) {
    let count = grid.vertices.len();
    let mut hops: Vec<[(usize, i32); 2]> = grid.paths.iter().flat_map(Path::hops).collect();
    hops.sort_unstable_by_key(|&[(from, start), (to, end)]| {
        let (from, to) = (grid.vertices[from], grid.vertices[to]);
        (from.row, !(from.is_trunk && to.is_trunk), from.rank, to.rank, start, end)
    });
    hops.dedup();
    let slots = straighten(&grid.vertices, &hops);

    // A column does not start to the left of the edge that leads to it.
    let mut leads: Vec<Option<(usize, i32)>> = vec![None; count];
    for &[(from, start), (to, end)] in &hops {
        leads[to].get_or_insert((slots[from].column, slots[from].offset + start - end));
    }
    let mut to_the_right: Vec<Vec<(usize, i32)>> = vec![Vec::new(); count];
    let mut waiting = vec![0; count];
    for pair in grid.rows.iter().flat_map(|row| row.windows(2)) {
        let (left, right) = (slots[pair[0]], slots[pair[1]]);
        let room = grid.vertices[pair[0]].width + gap(grid.vertices[pair[0]], grid.vertices[pair[1]]);
        to_the_right[left.column].push((right.column, left.offset + room - right.offset));
        waiting[right.column] += 1;
    }

    // Straight edges never cross, so "to the right of" has no cycle.
    let tops = grid.rows.iter().flatten().copied().filter(|&vertex| slots[vertex].column == vertex);
    let mut ready: VecDeque<usize> = tops.filter(|&column| waiting[column] == 0).collect();
    let (mut xs, mut settled) = (vec![0; count], vec![false; count]);
    while let Some(column) = ready.pop_front() {
        if let Some((lead, offset)) = leads[column].filter(|&(lead, _)| settled[lead]) {
            xs[column] = xs[column].max(xs[lead] + offset);
        }
        settled[column] = true;
        for &(right, distance) in &to_the_right[column] {
            xs[right] = xs[right].max(xs[column] + distance);
            waiting[right] -= 1;
            ready.extend((waiting[right] == 0).then_some(right));
        }
    }
    let leftmost = slots.iter().map(|slot| xs[slot.column] + slot.offset).min().unwrap_or(0);
    for (vertex, slot) in grid.vertices.iter_mut().zip(slots) {
        vertex.x = xs[slot.column] + slot.offset - leftmost;
    }
}

/// Makes each hop straight, in the order given, unless it meets or crosses one that already is.
fn straighten(vertices: &[Vertex], hops: &[[(usize, i32); 2]]) -> Vec<Slot> {
    let mut slots: Vec<Slot> = (0..vertices.len()).map(|column| Slot { column, offset: 0 }).collect();
    for between_rows in hops.chunk_by(|a, b| vertices[a[0].0].row == vertices[b[0].0].row) {
        let mut straight = BTreeMap::new();
        for &[(from, start), (to, end)] in between_rows {
            let (upper, lower) = (vertices[from].rank, vertices[to].rank);
            let clear_left = straight.range(..=upper).next_back().is_none_or(|(&a, &b)| a < upper && b < lower);
            if clear_left && straight.range(upper..).next().is_none_or(|(_, &b)| b > lower) {
                straight.insert(upper, lower);
                slots[to] = Slot { column: slots[from].column, offset: slots[from].offset + start - end };
            }
        }
    }
    slots
}

fn gap(left: Vertex, right: Vertex) -> i32 {
    match (left.is_trunk, right.is_trunk) {
        (true, true) => TRUNK_TO_TRUNK,
        (false, false) => BOX_TO_BOX,
        _ => TRUNK_TO_BOX,
    }
}
