//! The graph on the screen, and what the mouse, fingers and keys do to it.

use std::rc::Rc;

use api::place::Selection;
use api::step_view::{Answer, Body, Cfg, Shape};
use model::LoopId;

use super::camera::{Camera, Point, holds};
use super::svg::MAP_SCALE;

/// A press that moves less than this is a click.
const DRAG_THRESHOLD: f64 = 4.0;
const NO_GRAPH: &Cfg = &Cfg {
    panes: Vec::new(),
    arrows: Vec::new(),
    summary: String::new(),
    changes: Vec::new(),
    visited: None,
    around: None,
    is_large: false,
};

#[derive(Default)]
pub struct Viewer {
    pub camera: Camera,
    answer: Option<Rc<Answer>>,
    /// The pointers that are down, and where each last was.
    pointers: Vec<(i32, Point)>,
    /// The last press became a drag, so its click selects nothing.
    pub dragged: bool,
    /// The selection was in a box, and is to be shown when that has opened.
    pub is_finding: bool,
}

pub fn graph_of(answer: &Answer) -> &Cfg {
    if let Body::Cfg(cfg) = &answer.body { cfg } else { NO_GRAPH }
}

impl Viewer {
    pub fn show(&mut self, answer: &Rc<Answer>, size: Point) {
        let cfg = graph_of(answer);
        let old = self.answer.replace(answer.clone()).filter(|old| old.function == answer.function);
        match old {
            Some(old) if !Rc::ptr_eq(&old, answer) => {
                let same_step = (old.base, old.step) == (answer.base, answer.step);
                self.camera = self.camera.carry_over(graph_of(&old), cfg, same_step, old.selection == answer.selection);
                if std::mem::take(&mut self.is_finding) && same_step {
                    self.camera.find_selection(cfg);
                }
            }
            Some(_) => {}
            None => self.camera = Camera::frame(cfg, size),
        }
        if self.camera.size != size && !self.camera.steered {
            self.camera = Camera::frame(cfg, size);
        } else if self.camera.size != size {
            self.camera.size = size;
            self.steer(Camera::rejoin);
        }
    }

    /// Acts on a key that works wherever the focus is, and says whether it is one.
    pub fn command(&mut self, key: &str) -> bool {
        let middle = self.camera.middle(0);
        match key {
            "+" | "=" => self.camera.zoom(1.25, middle),
            "-" => self.camera.zoom(0.8, middle),
            "0" => self.steer(|camera, cfg| {
                // A fit that the camera would not have chosen itself is the user's to keep.
                let fitted = Camera::fit(cfg, camera.size);
                *camera = Camera { steered: fitted.scale < Camera::frame(cfg, camera.size).scale, ..fitted };
            }),
            "f" => self.steer(Camera::find_selection),
            "c" | "C" => self.steer(|camera, cfg| *camera = Camera::frame(cfg, camera.size)),
            _ => return false,
        }
        true
    }

    pub fn press(&mut self, pointer: i32, at: Point) {
        self.pointers.retain(|(id, _)| *id != pointer);
        self.pointers.push((pointer, at));
        self.dragged = false;
    }

    /// One pointer pans, and two zoom. Says whether the camera moved.
    pub fn drag(&mut self, pointer: i32, to: Point) -> bool {
        let Some(index) = self.pointers.iter().position(|(id, _)| *id == pointer) else { return false };
        let from = self.pointers[index].1;
        let distance = |a: Point, b: Point| (a[0] - b[0]).abs() + (a[1] - b[1]).abs();
        self.dragged |= distance(from, to) > DRAG_THRESHOLD;
        if !self.dragged {
            return false;
        }
        match self.pointers.iter().find(|(id, _)| *id != pointer) {
            Some(&(_, pivot)) => self.camera.zoom(distance(to, pivot).max(1.0) / distance(from, pivot).max(1.0), pivot),
            None => self.camera.pan([to[0] - from[0], to[1] - from[1]]),
        }
        self.pointers[index].1 = to;
        true
    }

    /// Says whether the camera moved.
    pub fn release(&mut self, pointer: i32) -> bool {
        let Some(index) = self.pointers.iter().position(|(id, _)| *id == pointer) else { return false };
        let (_, at) = self.pointers.remove(index);
        // A map has nothing to click on, so a click dives in.
        if !self.dragged && self.camera.scale < MAP_SCALE {
            self.camera.zoom(0.8 / self.camera.scale, at);
            self.dragged = true;
        }
        if self.dragged {
            self.steer(Camera::rejoin);
        }
        self.dragged
    }

    /// The nearest box in a direction from the selection, or the first in view if there is none.
    pub fn neighbour(&self, [dx, dy]: [i32; 2]) -> Option<&Shape> {
        let (index, shapes) = self.last_pane()?;
        let mut boxes = shapes.iter().filter(|shape| shape.is_box());
        let Some(here) = self.current_box() else {
            return boxes.find(|shape| shape.target.is_some() && self.camera.shows(index, shape.rect));
        };
        let cost = |shape: &Shape| {
            let (x, y) = (shape.rect[0] - here.rect[0], shape.rect[1] - here.rect[1]);
            let (along, across) = (x * dx + y * dy, (x * dy + y * dx).abs());
            (along > 0).then_some(if dx == 0 { 2 * along + across } else { along + 4 * across })
        };
        Some(boxes.filter_map(|shape| Some((cost(shape)?, shape))).min_by_key(|(cost, _)| *cost)?.1)
    }

    /// The next instruction or badge in the selected block, and after the last the block itself.
    pub fn next_within(&self) -> Option<Selection> {
        let ((_, shapes), block) = (self.last_pane()?, self.current_box()?);
        let selection = self.answer.as_ref()?.selection;
        let within = shapes.iter().filter(|shape| holds(block.rect, shape.rect)).filter_map(|shape| shape.target);
        within
            .skip_while(|&target| Some(target) != selection)
            .find(|&target| Some(target) != selection)
            .or(block.target)
    }

    /// The innermost loop around the selection.
    pub fn current_loop(&self) -> Option<LoopId> {
        let ((_, shapes), here) = (self.last_pane()?, self.current()?);
        shapes.iter().rev().filter(|shape| holds(shape.rect, here.rect)).find_map(|shape| match shape.target {
            Some(Selection::Loop(id)) => Some(id),
            _ => None,
        })
    }

    pub fn steer(&mut self, steer: impl FnOnce(&mut Camera, &Cfg)) {
        if let Some(answer) = &self.answer {
            steer(&mut self.camera, graph_of(answer));
        }
    }

    fn last_pane(&self) -> Option<(usize, &[Shape])> {
        let panes = &graph_of(self.answer.as_ref()?).panes;
        Some((panes.len().checked_sub(1)?, &panes.last()?.shapes))
    }

    fn current(&self) -> Option<&Shape> {
        let selection = self.answer.as_ref()?.selection;
        self.last_pane()?.1.iter().filter(|shape| shape.lit).min_by_key(|shape| shape.target != selection)
    }

    /// The block that holds the selection, or the first one that it holds.
    fn current_box(&self) -> Option<&Shape> {
        let here = self.current()?.rect;
        self.last_pane()?.1.iter().find(|shape| shape.is_box() && (holds(shape.rect, here) || holds(here, shape.rect)))
    }
}
