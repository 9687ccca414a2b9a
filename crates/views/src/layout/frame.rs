//! Lays out one region, whose inner regions are already boxes.
//!
//! A vertex is an item, or a trunk: the place where edges to one target pass a row. The first row holds
//! only the trunks that enter the region, and the last only those that leave it.

use std::collections::BTreeMap;

use crate::layout::{Rect, Route, columns, rows, wires};

/// From a node's side to its outermost edge.
pub const PORT_INSET: i32 = 16;
/// With [`PORT_INSET`], this makes a branch's second edge straight when its first is a trunk.
const PORT_SPACING: i32 = PORT_INSET + columns::TRUNK_TO_BOX;

pub struct Frame {
    /// In the program's order.
    pub items: Vec<Item>,
    pub legs: Vec<Leg>,
    pub header: Option<usize>,
    /// `None` for the whole graph, which has no border.
    pub label_width: Option<i32>,
}

pub struct Item {
    pub width: i32,
    pub height: i32,
    /// An inner region's. A node's are chosen here.
    pub ports: Option<Ports>,
}

/// Where edges cross a region's border, by the node at which they end.
#[derive(Clone, Default)]
pub struct Ports {
    pub top: BTreeMap<usize, i32>,
    pub bottom: BTreeMap<usize, i32>,
}

/// The part of an edge that lies in one frame. An end that is `None` is outside it.
#[derive(Clone, Copy)]
pub struct Leg {
    pub from: Option<usize>,
    pub to: Option<usize>,
    /// The node at which the whole edge ends.
    pub target: usize,
    pub label_width: i32,
    pub weak: bool,
}

#[derive(Clone, Default)]
pub struct Placed {
    pub width: i32,
    pub height: i32,
    pub label_x: i32,
    pub items: Vec<Rect>,
    pub routes: Vec<Route>,
    pub ports: Ports,
}

/// Items come first, with their own indices.
#[derive(Clone, Copy, Default)]
pub struct Vertex {
    pub row: usize,
    /// Its index in its row.
    pub rank: usize,
    pub x: i32,
    pub width: i32,
    pub is_trunk: bool,
}

/// A leg, as the vertices that it joins.
pub struct Path {
    /// One for each row on the way down. For a leg that goes back, only its two ends.
    pub vertices: Vec<usize>,
    pub goes_back: bool,
    /// From the left sides of the first and the last vertex.
    pub start: i32,
    pub end: i32,
}

pub struct Grid {
    pub vertices: Vec<Vertex>,
    pub rows: Vec<Vec<usize>>,
    pub paths: Vec<Path>,
}

pub fn place(frame: Frame) -> Placed {
    let mut grid = rows::arrange(&frame);
    choose_ports(&frame, &mut grid);
    columns::place(&mut grid);
    wires::route(&frame, grid)
}

/// A node's edges leave in the order of where they go next, so that they do not cross below it.
fn choose_ports(frame: &Frame, grid: &mut Grid) {
    let mut leaving = vec![Vec::new(); frame.items.len()];
    for (index, leg) in frame.legs.iter().enumerate() {
        if let Some(item) = leg.from.filter(|&item| frame.items[item].ports.is_none()) {
            leaving[item].push(index);
        }
    }
    for (item, mut legs) in leaving.into_iter().enumerate() {
        legs.sort_by_key(|&leg| (grid.paths[leg].goes_back, grid.vertices[grid.paths[leg].vertices[1]].rank));
        let mut next = PORT_INSET;
        for leg in legs {
            grid.paths[leg].start = next;
            let width = &mut grid.vertices[item].width;
            *width = (*width).max(next + PORT_INSET.max(frame.legs[leg].label_width));
            next += PORT_SPACING.max(frame.legs[leg].label_width + 10);
        }
    }
    for (leg, path) in frame.legs.iter().zip(&mut grid.paths) {
        let Some(item) = leg.to else { continue };
        path.end = match &frame.items[item].ports {
            Some(ports) => ports.top[&leg.target],
            None if path.goes_back => grid.vertices[item].width - PORT_INSET,
            None => PORT_INSET,
        };
    }
}

impl Path {
    /// Each move from one row to the next, as (vertex, offset) at both ends.
    pub fn hops(&self) -> impl Iterator<Item = [(usize, i32); 2]> {
        let count = if self.goes_back { 0 } else { self.vertices.len() - 1 };
        (0..count).map(move |hop| {
            let start = if hop == 0 { self.start } else { 0 };
            let end = if hop + 1 == count { self.end } else { 0 };
            [(self.vertices[hop], start), (self.vertices[hop + 1], end)]
        })
    }
}
