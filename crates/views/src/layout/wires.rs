//! Routes a frame's legs, and gives each row its y.
//!
//! A leg moves sideways only in the channel between two rows. In a channel, all that head for one x form
//! a net and share one track. A leg that goes back climbs a lane to the right of every row that it passes.

use std::collections::BTreeMap;

use crate::layout::frame::{Frame, Grid, Path, Placed, Ports};
use crate::layout::{LABEL_HEIGHT, Rect, Route};

const PADDING: i32 = 10;
const LANE_SPACING: i32 = 12;
const TRACK_SPACING: i32 = 6;
/// Above a channel's tracks there is room for an edge's label, and below them for an arrowhead.
const LABEL_ROOM: i32 = 16;
const ARROW_ROOM: i32 = 12;

/// A sideways move in the channel below a row.
#[derive(Clone, Copy)]
struct Jog {
    row: usize,
    from: i32,
    to: i32,
}

#[derive(Default)]
struct Net {
    sources: Vec<i32>,
    track: i32,
}

pub fn route(frame: &Frame, mut grid: Grid) -> Placed {
    grid.vertices.iter_mut().for_each(|vertex| vertex.x += PADDING);
    let lanes = choose_lanes(frame, &grid);
    let jogs: Vec<Vec<Jog>> =
        frame.legs.iter().zip(&grid.paths).map(|(leg, path)| jogs(&grid, path, lanes.get(&leg.target))).collect();

    let mut channels: Vec<BTreeMap<i32, Net>> = grid.rows.iter().map(|_| BTreeMap::new()).collect();
    for jog in jogs.iter().flatten() {
        channels[jog.row].entry(jog.to).or_default().sources.push(jog.from);
    }
    let last_row = grid.rows.len() - 1;
    let (mut row_tops, mut first_tracks) = (Vec::new(), Vec::new());
    let mut y = 0;
    for (index, (row, channel)) in grid.rows.iter().zip(&mut channels).enumerate().take(last_row) {
        row_tops.push(y);
        y += row.iter().filter_map(|&vertex| frame.items.get(vertex)).map(|item| item.height).max().unwrap_or(0);
        y += match (index, frame.label_width) {
            (0, Some(_)) => LABEL_HEIGHT + 2,
            (0, None) => 0,
            _ => LABEL_ROOM,
        };
        first_tracks.push(y);
        y += (assign_tracks(channel) - 1).max(0) * TRACK_SPACING + ARROW_ROOM;
    }
    let height = y;

    let rect = |(item, vertex): (&crate::layout::frame::Item, &crate::layout::frame::Vertex)| Rect {
        x: vertex.x,
        y: row_tops[vertex.row],
        width: vertex.width,
        height: item.height,
    };
    let items: Vec<Rect> = frame.items.iter().zip(&grid.vertices).map(rect).collect();
    let mut ports = Ports::default();
    let mut routes = Vec::with_capacity(jogs.len());
    for ((leg, path), jogs) in frame.legs.iter().zip(&grid.paths).zip(&jogs) {
        let (start, end) = ends(&grid, path);
        let mut points = vec![(start, leg.from.map_or(0, |item| items[item].bottom()))];
        for jog in jogs {
            let y = first_tracks[jog.row] + channels[jog.row][&jog.to].track * TRACK_SPACING;
            points.extend([(jog.from, y), (jog.to, y)]);
        }
        points.push((end, leg.to.map_or(height, |item| items[item].y)));
        ports.top.extend(leg.from.is_none().then_some((leg.target, start)));
        ports.bottom.extend(leg.to.is_none().then_some((leg.target, end)));
        routes.push(Route { points, goes_back: path.goes_back });
    }

    let label_x = ports.top.values().max().map_or(0, |x| x + 2);
    let rights = grid.vertices.iter().map(|vertex| vertex.x + vertex.width).chain(lanes.values().copied());
    let width = (rights.max().unwrap_or(0) + PADDING).max(label_x + frame.label_width.unwrap_or(0));
    Placed { width, height, label_x, items, routes, ports }
}

fn ends(grid: &Grid, path: &Path) -> (i32, i32) {
    let (first, last) = (path.vertices[0], path.vertices[path.vertices.len() - 1]);
    (grid.vertices[first].x + path.start, grid.vertices[last].x + path.end)
}

fn jogs(grid: &Grid, path: &Path, lane: Option<&i32>) -> Vec<Jog> {
    let row = |vertex: usize| grid.vertices[vertex].row;
    if let (true, Some(&lane)) = (path.goes_back, lane) {
        let (start, end) = ends(grid, path);
        let out = Jog { row: row(path.vertices[0]), from: start, to: lane };
        return vec![out, Jog { row: row(path.vertices[1]) - 1, from: lane, to: end }];
    }
    let x = |(vertex, offset): (usize, i32)| grid.vertices[vertex].x + offset;
    let moves = path.hops().map(|[from, to]| Jog { row: row(from.0), from: x(from), to: x(to) });
    moves.filter(|jog| jog.from != jog.to).collect()
}

/// One lane for each node that legs go back to. Shorter lanes lie inside longer ones.
fn choose_lanes(frame: &Frame, grid: &Grid) -> BTreeMap<usize, i32> {
    let mut spans: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for (leg, path) in frame.legs.iter().zip(&grid.paths).filter(|(_, path)| path.goes_back) {
        let (from, to) = (grid.vertices[path.vertices[0]].row, grid.vertices[path.vertices[1]].row);
        let span = spans.entry(leg.target).or_insert((to, to));
        *span = (span.0.min(from), span.1.max(from));
    }
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by_key(|(_, (top, bottom))| bottom - top);

    let right_of = |row: &Vec<usize>| row.last().map_or(0, |&last| grid.vertices[last].x + grid.vertices[last].width);
    let mut rights: Vec<i32> = grid.rows.iter().map(right_of).collect();
    let lanes = spans.into_iter().map(|(target, (top, bottom))| {
        // A lane reaches into the channels at both ends, which it shares with the rows beyond them.
        let passed = &mut rights[top - 1..=bottom + 1];
        let own_rows = &passed[1..passed.len() - 1];
        let x = own_rows.iter().max().map_or(0, |right| right + LANE_SPACING);
        passed.iter_mut().for_each(|right| *right = x.max(*right));
        (target, x)
    });
    lanes.collect()
}

/// Stacks the nets that overlap, and returns how many tracks that took.
fn assign_tracks(channel: &mut BTreeMap<i32, Net>) -> i32 {
    let mut nets: Vec<(i32, &mut Net)> = channel.iter_mut().map(|(&target, net)| (target, net)).collect();
    for (_, net) in &mut nets {
        net.sources.sort_unstable();
        net.sources.dedup();
    }
    // Of nets that run the same way, the one that starts further along goes on top, so that they do not cross.
    nets.sort_by_key(|(target, net)| if net.sources[0] < *target { (1, -net.sources[0]) } else { (0, net.sources[0]) });

    let mut laid: Vec<(i32, i32, i32)> = Vec::new();
    while !nets.is_empty() {
        // A net that comes down where another goes on must turn first, or the two would look like one.
        let is_free = |index: usize| {
            let comes_down_there = |net: &Net| net.sources.binary_search(&nets[index].0).is_ok();
            nets.iter().enumerate().all(|(other, (_, net))| other == index || !comes_down_there(net))
        };
        let (target, net) = nets.remove((0..nets.len()).find(|&index| is_free(index)).unwrap_or(0));
        let (left, right) = (target.min(net.sources[0]), target.max(net.sources[net.sources.len() - 1]));
        let overlapped = laid.iter().filter(|other| other.0 < right + TRACK_SPACING && left < other.1 + TRACK_SPACING);
        net.track = overlapped.map(|other| other.2 + 1).max().unwrap_or(0);
        laid.push((left, right, net.track));
    }
    laid.iter().map(|net| net.2 + 1).max().unwrap_or(0)
}
