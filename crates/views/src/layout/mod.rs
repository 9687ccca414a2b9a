//! Lays out a control-flow graph so that it reads like the program and holds still.
//!
//! Each loop is laid out alone, innermost first, and is then one box in the loop around it. So loops
//! are nested rectangles, and a loop's exits lie below all of it. Within a loop, boxes go in rows by
//! their longest path from the header. A row keeps the program's order, not the successors', because
//! passes swap a branch's successors far more often than they reorder blocks. Nothing is reordered to
//! save a crossing. Edges run only in the gaps between boxes, and those with one target share a
//! trunk. Edges that go back run on the right.
//!
//! This module knows no IR, and the same graph always gives the same layout.

mod align;
mod collapse;
mod columns;
mod fold;
mod frame;
mod nest;
mod rows;
mod wires;

pub use align::{Aligned, align};
pub use fold::{Folding, Group, fold};

/// Indices must be in range, and a region must come after its parent. Any edge is allowed.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In the program's order, the entry first.
    pub nodes: Vec<Node>,
    pub regions: Vec<Region>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// It is widened if its edges need more room.
    pub width: i32,
    pub height: i32,
    /// The innermost region that holds it.
    pub region: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub parent: Option<usize>,
    /// The node that goes on top. Edges to it from within the region go back.
    pub header: usize,
    pub label_width: i32,
    /// Draw it as one box, with nothing inside.
    pub collapsed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Room to leave on the right of its first point.
    pub label_width: i32,
    /// If it closes a cycle, it is the edge that goes back. An overlay's removed edges are weak.
    pub weak: bool,
}

/// Each list matches the graph's. What is hidden in a collapsed region is `None`, as is an empty region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Option<Rect>>,
    pub regions: Vec<Option<Area>>,
    pub edges: Vec<Option<Route>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub rect: Rect,
    /// Where its label can start, in a strip of [`LABEL_HEIGHT`] at the top, clear of every edge.
    pub label_x: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// Corners, from the bottom of the source to the top of the target.
    pub points: Vec<(i32, i32)>,
    pub goes_back: bool,
}

pub const LABEL_HEIGHT: i32 = 20;
pub const COLLAPSED_HEIGHT: i32 = 40;

pub fn layout(graph: &Graph) -> Layout {
    let visible = collapse::Visible::new(graph);
    visible.restore(nest::place(&visible.graph))
}

impl Rect {
    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }
}
