//! A pane that the user can resize and fold, and whose state the browser remembers.

use web_sys::Element;
use yew::prelude::*;

use crate::browser;

/// How far an arrow key moves an edge, in pixels.
const KEY_STEP: i32 = 26;
const SMALLEST: i32 = 60;

#[derive(Clone, PartialEq)]
pub struct Pane {
    name: &'static str,
    /// Its width or height if the user has chosen one, and whether it is folded.
    state: UseStateHandle<(Option<i32>, bool)>,
}

/// The side of a pane that can be dragged.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Left,
    Right,
    Bottom,
}

#[hook]
pub fn use_pane(name: &'static str, starts_folded: bool) -> Pane {
    let recalled = || serde_json::from_str(&browser::recall(&format!("pane.{name}"))?).ok();
    Pane { name, state: use_state_eq(|| recalled().unwrap_or((None, starts_folded))) }
}

impl Pane {
    pub fn is_folded(&self) -> bool {
        self.state.1
    }

    pub fn toggle(&self) {
        self.set(self.state.0, !self.is_folded());
    }

    pub fn on_toggle<E: 'static>(&self) -> Callback<E> {
        let pane = self.clone();
        Callback::from(move |_| pane.toggle())
    }

    /// Sets a CSS variable to the chosen size. The style sheet has the default, and the bounds.
    pub fn style(&self, variable: &str) -> String {
        self.state.0.map(|size| format!("{variable}:{size}px;")).unwrap_or_default()
    }

    /// The edge of the element that `selector` finds. Arrow keys move it, and a double click or Home resets it.
    pub fn splitter(&self, label: &'static str, selector: &'static str, edge: Edge) -> Html {
        let pane = self.clone();
        let move_edge = Callback::from(move |(to, by): (Option<[i32; 2]>, i32)| {
            let Some(area) = browser::find(selector).map(|element| element.get_bounding_client_rect()) else { return };
            let [left, top, right, bottom] = [area.left(), area.top(), area.right(), area.bottom()].map(|at| at as i32);
            let size = match edge {
                Edge::Left => right - to.map_or(left, |[x, _]| x) - by,
                Edge::Right => to.map_or(right, |[x, _]| x) + by - left,
                Edge::Bottom => to.map_or(bottom, |[_, y]| y) + by - top,
            };
            pane.set(Some(size.max(SMALLEST)), false);
        });
        let onpointerdown = |event: PointerEvent| {
            event.prevent_default();
            event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id()).ok();
        };
        let drag = move_edge.clone();
        let onpointermove = move |event: PointerEvent| {
            if event.target_unchecked_into::<Element>().has_pointer_capture(event.pointer_id()) {
                drag.emit((Some([event.client_x(), event.client_y()]), 0));
            }
        };
        let (pane, reset) = (self.clone(), self.clone());
        let onkeydown = move |event: KeyboardEvent| {
            match (event.key().as_str(), edge == Edge::Bottom) {
                ("ArrowDown", true) | ("ArrowRight", false) => move_edge.emit((None, KEY_STEP)),
                ("ArrowUp", true) | ("ArrowLeft", false) => move_edge.emit((None, -KEY_STEP)),
                ("Home", _) => pane.set(None, false),
                _ => return,
            }
            event.prevent_default();
        };
        let (class, orientation) = match edge {
            Edge::Left => ("left", "vertical"),
            Edge::Right => ("right", "vertical"),
            Edge::Bottom => ("bottom", "horizontal"),
        };
        html! {
            <div class={classes!("splitter", class)} role="separator" aria-label={label} aria-orientation={orientation}
                aria-valuenow={self.state.0.unwrap_or(0).to_string()} aria-valuemax="4000"
                aria-valuetext={self.state.0.map_or("the usual size".to_owned(), |size| format!("{size} pixels"))}
                title="Drag to resize, or double-click to reset" tabindex="0"
                {onpointerdown} {onpointermove} {onkeydown} ondblclick={move |_| reset.set(None, false)} />
        }
    }

    fn set(&self, size: Option<i32>, is_folded: bool) {
        browser::remember(&format!("pane.{}", self.name), serde_json::to_string(&(size, is_folded)).ok().as_deref());
        self.state.set((size, is_folded));
    }
}
