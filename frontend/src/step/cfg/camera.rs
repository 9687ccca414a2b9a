//! Where each pane's graph lies on the screen, and how it holds still from step to step.

use api::step_view::{Cfg, Pane, Rect, Shape, ShapeKind};

/// x and y.
pub type Point = [f64; 2];

/// The strip at the top that holds each pane's title.
pub const TOP: f64 = 22.0;
const MARGIN: f64 = 10.0;
/// A graph that would need less than this to fit is shown in part, at no more than [`READING_SCALE`].
const SMALLEST_READABLE: f64 = 0.74;
/// To show a change whole, the graph may be a little smaller still.
const SMALLEST_FOR_CHANGE: f64 = 0.66;
const READING_SCALE: f64 = 0.9;
const LARGEST_FIT: f64 = 1.3;

/// A part of a pane.
type Area = fn(&Pane) -> Option<Rect>;

#[derive(Clone, Default)]
pub struct Camera {
    pub size: Point,
    pub scale: f64,
    /// For each pane, the screen position of its graph's origin.
    pub origins: Vec<Point>,
    /// How much of the width the first of two panes has beyond its half, as a fraction.
    pub bias: f64,
    /// The user has panned or zoomed, and so a new step must not frame the graph afresh.
    pub steered: bool,
}

impl Camera {
    /// Shows as much as can be read: the whole graph, or the visited change with its neighbours, or the change.
    pub fn frame(cfg: &Cfg, size: Point) -> Self {
        let mut camera = Camera::fit(cfg, size);
        if camera.scale >= SMALLEST_READABLE {
            return camera;
        }
        let readable = [(neighbourhood as Area, SMALLEST_READABLE), (change, SMALLEST_FOR_CHANGE)]
            .into_iter()
            .find_map(|(area, least)| {
                let sized = camera.divided_for(cfg, area);
                let scale = sized.scale_to_show(cfg, area).min(READING_SCALE);
                (scale >= least).then_some(Camera { scale, ..sized })
            });
        camera = readable.unwrap_or_else(|| Camera { scale: SMALLEST_READABLE, ..camera.divided_for(cfg, change) });
        camera.show_change(cfg);
        camera
    }

    pub fn fit(cfg: &Cfg, size: Point) -> Self {
        let whole = |pane: &Pane| Some([0, 0, pane.width, pane.height]);
        let mut camera =
            Camera { size, origins: vec![[0.0; 2]; cfg.panes.len()], ..Camera::default() }.divided_for(cfg, whole);
        camera.scale = camera.scale_to_show(cfg, whole).max(0.005);
        camera.confine(cfg);
        camera
    }

    /// The camera for the next answer on the same function. The selection keeps its place on the screen,
    /// or failing that the block nearest the middle does.
    pub fn carry_over(&self, old: &Cfg, new: &Cfg, same_step: bool, same_selection: bool) -> Self {
        let (Some(old_pane), Some(new_pane)) = (old.panes.last(), new.panes.last()) else { return self.clone() };
        let (old_last, new_last) = (old.panes.len() - 1, new.panes.len() - 1);
        let mut camera = Camera { origins: vec![self.origins[old_last]; new.panes.len()], ..self.clone() };
        let seen = lit(old_pane).filter(|shape| same_selection && self.shows(old_last, shape.rect));
        let tracked = seen.zip(lit(new_pane).or_else(|| lit(&new.panes[0])));
        let rearranged = same_step && old_last != new_last;
        // Opening a box or collapsing a loop must leave the rest where it is.
        let is_elsewhere = same_step && old.around != new.around;
        let is_moving_on = !same_step && tracked.is_none();
        if is_elsewhere || !self.steered && (rearranged || is_moving_on) {
            return Camera::frame(new, self.size);
        }
        match tracked.zip(lit(new_pane)) {
            Some(((was, _), is)) => camera.put(new_last, is.rect, self.locate(old_last, was.rect)),
            None => camera.hold(new_last, new_pane, self, old_last, old_pane),
        }
        match same_step && old_last == 1 && new_last == 1 {
            true => camera.hold(0, &new.panes[0], self, 0, &old.panes[0]),
            false => camera.match_panes(new),
        }
        let lit_panes = || new.panes.iter().enumerate().filter(|(_, pane)| lit(pane).is_some());
        let in_view = |(index, pane): (usize, &Pane)| {
            pane.shapes.iter().any(|shape| shape.lit && camera.shows(index, shape.rect))
        };
        if (tracked.is_some() || !same_selection) && lit_panes().count() > 0 && !lit_panes().any(in_view) {
            camera.find_selection(new);
        }
        if !self.steered {
            camera.confine_loosely(new);
        }
        // Holding still matters less than showing what the step did.
        let shows_change = |(index, pane): (usize, &Pane)| {
            pane.change.is_none_or(|rect| {
                if self.steered { camera.shows(index, rect) } else { camera.shows_whole(index, rect) }
            })
        };
        let is_lost = |(index, pane): (usize, &Pane)| {
            !pane.shapes.is_empty()
                && !pane.shapes.iter().any(|shape| shape.is_box() && camera.shows(index, shape.rect))
        };
        let panes = || new.panes.iter().enumerate();
        let is_redrawn =
            same_step && same_selection && !self.steered && old.panes.len() == new.panes.len() && !is_opened(old, new);
        if !same_step && new.visited.is_some() && !panes().all(shows_change) || panes().any(is_lost) || is_redrawn {
            return Camera::frame(new, self.size);
        }
        camera
    }

    /// Centres each pane on the selection, or else shows the visited change.
    pub fn find_selection(&mut self, cfg: &Cfg) {
        let lead = cfg.panes.iter().enumerate().rev().find_map(|(index, pane)| Some((index, lit(pane)?)));
        let Some((lead, shape)) = lead else {
            *self = Camera::frame(cfg, self.size);
            return;
        };
        self.scale = if self.scale < 0.5 { READING_SCALE } else { self.scale };
        self.centre(lead, shape.rect);
        if let [before, after] = &cfg.panes[..] {
            self.follow(cfg, 1 - lead);
            lit([before, after][1 - lead]).inspect(|twin| self.bring_in(1 - lead, twin.rect));
        }
        self.confine(cfg);
    }

    /// Gives the wider pane more than half of the width, if it needs that to show an area.
    fn divided_for(&self, cfg: &Cfg, area: Area) -> Self {
        let mut camera = Camera { bias: 0.0, ..self.clone() };
        if let [before, after] = &cfg.panes[..] {
            let widths = [before, after].map(|pane| f64::from(area(pane).unwrap_or_default()[2]) + 2.0 * MARGIN);
            if widths[0].max(widths[1]) > self.size[0] / 2.0 {
                camera.bias = (widths[0] / (widths[0] + widths[1]) - 0.5).clamp(-0.2, 0.2);
            }
        }
        camera
    }

    fn scale_to_show(&self, cfg: &Cfg, area: Area) -> f64 {
        let mut scale = LARGEST_FIT;
        for (index, rect) in cfg.panes.iter().enumerate().filter_map(|(index, pane)| Some((index, area(pane)?))) {
            for axis in [0, 1] {
                scale = scale.min(self.room(index)[axis] / f64::from(rect[2 + axis].max(1)));
            }
        }
        scale
    }

    /// Centres each pane on the neighbourhood, and moves it as far as it takes to show the change and then its focus.
    fn show_change(&mut self, cfg: &Cfg) {
        for (index, pane) in cfg.panes.iter().enumerate() {
            self.centre(index, neighbourhood(pane).unwrap_or_default());
            let focus = pane.focus.and_then(|focus| pane.shapes.get(focus)).map(|shape| shape.rect);
            let block =
                focus.and_then(|focus| pane.shapes.iter().find(|shape| shape.is_box() && holds(shape.rect, focus)));
            for rect in [change(pane), block.map(|block| block.rect), focus].into_iter().flatten() {
                self.bring_in(index, rect);
            }
        }
        self.confine(cfg);
    }

    /// Of a box that is larger than the pane, the top left is brought in.
    fn bring_in(&mut self, index: usize, rect: Rect) {
        let (at, room) = (self.locate(index, rect), self.room(index));
        for (axis, start) in [self.span(index).0 + MARGIN, TOP].into_iter().enumerate() {
            let furthest = start + room[axis] - f64::from(rect[2 + axis]) * self.scale;
            self.origins[index][axis] += at[axis].min(furthest).max(start) - at[axis];
        }
    }

    fn shows_whole(&self, index: usize, [x, y, width, height]: Rect) -> bool {
        self.shows(index, [x, y, 0, 0]) && self.shows(index, [x + width, y + height, 0, 0])
    }

    pub fn pan(&mut self, [dx, dy]: Point) {
        self.origins.iter_mut().for_each(|origin| *origin = [origin[0] + dx, origin[1] + dy]);
        self.steered = true;
    }

    /// Zooms about a point of the screen, and about the same point of the other pane.
    pub fn zoom(&mut self, factor: f64, [x, y]: Point) {
        let scale = (self.scale * factor).clamp(0.005, 3.0);
        let ratio = scale / self.scale;
        let (left, width) = self.span(usize::from(x > self.span(0).1));
        for index in 0..self.origins.len() {
            let (span, origin) = (self.span(index), &mut self.origins[index]);
            let x = span.0 + (x - left) / width * span.1;
            *origin = [x + (origin[0] - x) * ratio, y + (origin[1] - y) * ratio];
        }
        (self.scale, self.steered) = (scale, true);
    }

    /// Two large graphs drift apart as they are panned together. This rejoins them once they have.
    pub fn rejoin(&mut self, cfg: &Cfg) {
        if let [before, after] = &cfg.panes[..]
            && let Some((shape, twin)) = self.nearest_shared(1, after, before)
            && self.shows(1, shape)
            && !self.shows(0, twin)
        {
            self.match_panes(cfg);
        }
    }

    /// A pane's left side and width.
    pub fn span(&self, index: usize) -> (f64, f64) {
        let divider = (self.size[0] * (0.5 + self.bias)).round();
        match (self.origins.len(), index) {
            (2, 0) => (0.0, divider),
            (2, _) => (divider, self.size[0] - divider),
            _ => (0.0, self.size[0]),
        }
    }

    pub fn middle(&self, index: usize) -> Point {
        let (left, width) = self.span(index);
        [left + width / 2.0, (TOP + self.size[1]) / 2.0]
    }

    /// The screen position of a box's top left corner.
    pub fn locate(&self, index: usize, [x, y, ..]: Rect) -> Point {
        [self.origins[index][0] + f64::from(x) * self.scale, self.origins[index][1] + f64::from(y) * self.scale]
    }

    /// Whether any of a box is within its pane.
    pub fn shows(&self, index: usize, rect: Rect) -> bool {
        let ([x, y], (left, width)) = (self.locate(index, rect), self.span(index));
        let (right, bottom) = (x + f64::from(rect[2]) * self.scale, y + f64::from(rect[3]) * self.scale);
        x <= left + width && right >= left && y <= self.size[1] && bottom >= TOP
    }

    fn room(&self, index: usize) -> Point {
        [self.span(index).1 - 2.0 * MARGIN, self.size[1] - TOP - MARGIN]
    }

    fn put(&mut self, index: usize, [x, y, ..]: Rect, at: Point) {
        self.origins[index] = [at[0] - f64::from(x) * self.scale, at[1] - f64::from(y) * self.scale];
    }

    /// Of a box that is larger than the pane, the top left is shown.
    fn centre(&mut self, index: usize, rect: Rect) {
        let (middle, room) = (self.middle(index), self.room(index));
        self.put(
            index,
            rect,
            [0, 1].map(|axis| middle[axis] - (f64::from(rect[2 + axis]) * self.scale).min(room[axis]) / 2.0),
        );
    }

    /// Keeps a loop that was just collapsed or expanded where it was, or else the block nearest the middle.
    fn hold(&mut self, index: usize, pane: &Pane, old: &Camera, old_index: usize, old_pane: &Pane) {
        let toggled = loops(old_pane).find_map(|was| {
            Some((was.rect, loops(pane).find(|is| is.target == was.target && is.kind != was.kind)?.rect))
        });
        if let Some((was, is)) = toggled.or_else(|| old.nearest_shared(old_index, old_pane, pane)) {
            self.put(index, is, old.locate(old_index, was));
        }
    }

    fn match_panes(&mut self, cfg: &Cfg) {
        if cfg.panes.len() == 2 {
            self.follow(cfg, 0);
        }
    }

    /// Puts a block of this pane where its twin is in the other.
    fn follow(&mut self, cfg: &Cfg, index: usize) {
        let other = 1 - index;
        let (there, here) = self.nearest_shared(other, &cfg.panes[other], &cfg.panes[index]).unwrap_or_default();
        let [x, y] = self.locate(other, there);
        self.put(index, here, [x + self.middle(index)[0] - self.middle(other)[0], y]);
    }

    /// The block nearest the middle of `pane` that `other` has too, and its box in each.
    fn nearest_shared(&self, index: usize, pane: &Pane, other: &Pane) -> Option<(Rect, Rect)> {
        let middle = self.middle(index);
        let distance = |shape: &Shape| {
            let [x, y] = self.locate(index, shape.rect);
            ((x - middle[0]).abs() + (y - middle[1]).abs()) as u32
        };
        let mut blocks: Vec<&Shape> =
            pane.shapes.iter().filter(|shape| shape.is_box() && shape.target.is_some()).collect();
        std::iter::from_fn(|| Some(blocks.swap_remove((0..blocks.len()).min_by_key(|&at| distance(blocks[at]))?)))
            .take(50)
            .find_map(|shape| Some((shape.rect, other.shapes.iter().find(|twin| twin.target == shape.target)?.rect)))
    }

    /// Shows no more emptiness than it must. A graph with room to spare is centred, at the top.
    fn confine(&mut self, cfg: &Cfg) {
        self.limit(cfg, |axis, _, spare| if axis == 0 { spare / 2.0 } else { 0.0 });
    }

    /// The same, but a graph with room to spare moves only as far as it takes to show all of it.
    fn confine_loosely(&mut self, cfg: &Cfg) {
        self.limit(cfg, |_, offset, spare| offset.clamp(0.0, spare));
    }

    fn limit(&mut self, cfg: &Cfg, when_spare: fn(usize, f64, f64) -> f64) {
        for (index, pane) in cfg.panes.iter().enumerate() {
            let (room, left, origin) = (self.room(index), self.span(index).0, &mut self.origins[index]);
            for (axis, start) in [left + MARGIN, TOP].into_iter().enumerate() {
                let (offset, spare) = (origin[axis] - start, room[axis] - extent(pane)[axis] * self.scale);
                origin[axis] =
                    start + if spare >= 0.0 { when_spare(axis, offset, spare) } else { offset.max(spare).min(0.0) };
            }
        }
    }
}

/// With room for the arrows into it.
fn neighbourhood(pane: &Pane) -> Option<Rect> {
    pane.neighbourhood.map(|[x, y, width, height]| [x, y - 6, width, height + 6])
}

/// Where the change has no block on this side, what it came from stands for it.
fn change(pane: &Pane) -> Option<Rect> {
    pane.change.or(pane.neighbourhood)
}

/// Whether the same part of a function has come to show more blocks, but not all.
fn is_opened(old: &Cfg, new: &Cfg) -> bool {
    let count =
        |cfg: &Cfg, kind| cfg.panes.iter().flat_map(|pane| &pane.shapes).filter(|shape| shape.kind == kind).count();
    count(new, ShapeKind::Block) > count(old, ShapeKind::Block) && count(new, ShapeKind::Folded) > 0
}

pub fn holds([x, y, width, height]: Rect, inner: Rect) -> bool {
    (x..x + width).contains(&inner[0]) && (y..y + height).contains(&inner[1]) && inner[2] <= width && inner[3] <= height
}

fn extent(pane: &Pane) -> Point {
    [pane.width.max(1).into(), pane.height.max(1).into()]
}

fn loops(pane: &Pane) -> impl Iterator<Item = &Shape> {
    pane.shapes.iter().take_while(|shape| matches!(shape.kind, ShapeKind::Loop | ShapeKind::Collapsed))
}

fn lit(pane: &Pane) -> Option<&Shape> {
    let focus = pane.focus.and_then(|focus| pane.shapes.get(focus));
    focus
        .filter(|shape| shape.lit)
        .or_else(|| pane.shapes.iter().find(|shape| shape.lit && shape.kind != ShapeKind::Folded))
}
