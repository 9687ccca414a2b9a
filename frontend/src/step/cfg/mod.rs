//! The control-flow graph and its controls.

mod camera;
mod export;
mod svg;
mod viewer;

use api::step_view::{Cfg, Detail, Shape, ShapeKind};
use gloo_events::{EventListener, EventListenerOptions};
use model::{BlockId, LoopId};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use self::camera::{Camera, Point};
use self::viewer::Viewer;
pub(super) use self::viewer::graph_of;
use super::{Controls, ViewProps, toolbar};
use crate::browser::{self, closest};
use crate::state::use_store;
use crate::ui::{Icon, icon_button, number, use_shortcuts, use_size};

const DETAILS: [Detail; 3] = [Detail::Names, Detail::Annotations, Detail::Code];
const PAN_STEP: f64 = 60.0;
const HELP: &str = "Control-flow graph. Arrow keys move between blocks and open boxes, Enter goes through a block's contents, z collapses \
                    a loop, and Shift with an arrow pans.";

#[component]
pub(super) fn CfgView(ViewProps { answer, controls, .. }: &ViewProps) -> Html {
    let store = use_store();
    let node = use_node_ref();
    let size = use_size(&node);
    let viewer = use_mut_ref(Viewer::default);
    let redraw = use_force_update();
    let cfg = graph_of(answer);
    let overlay = controls.options.overlay.unwrap_or(size.is_some_and(|[width, _]| width < super::NARROW));

    let command = {
        let (viewer, redraw, controls) = (viewer.clone(), redraw.clone(), controls.clone());
        let answer = answer.clone();
        Callback::from(move |key: String| {
            match key.as_str() {
                "o" => controls.change(|options| options.overlay = Some(!overlay)),
                "a" => controls.change(|options| options.whole_graph = !options.whole_graph),
                "c" | "C" if graph_of(&answer).changes.len() > 1 => {
                    visit_change(&controls, graph_of(&answer), key == "c")
                }
                "f" if let Some(folded) = folded_selection(graph_of(&answer)) => {
                    viewer.borrow_mut().is_finding = true;
                    unfold(&controls, folded.unfolds.clone());
                }
                _ if viewer.borrow_mut().command(&key) => redraw.force_update(),
                _ => return false,
            }
            true
        })
    };
    let on_key = command.clone();
    use_shortcuts(Callback::from(move |event: KeyboardEvent| on_key.emit(event.key())));
    let press = |key: &'static str| {
        let command = command.clone();
        Callback::from(move |_: MouseEvent| _ = command.emit(key.to_owned()))
    };

    // These listeners are the element's own: Yew's sit on the body, where a wheel cannot be cancelled.
    let (steered, moved) = (viewer.clone(), redraw.clone());
    use_effect_with(node.clone(), move |node| {
        let listen = |canvas: Element| {
            ["wheel", "pointerdown", "pointermove", "pointerup", "pointercancel", "mousedown"].map(|name| {
                let (viewer, redraw, target) = (steered.clone(), moved.clone(), canvas.clone());
                EventListener::new_with_options(
                    &canvas,
                    name,
                    EventListenerOptions::enable_prevent_default(),
                    move |event| {
                        let changed = on_pointer(&mut viewer.borrow_mut(), &target, name, event);
                        changed.then(|| redraw.force_update());
                    },
                )
            })
        };
        let listeners = node.cast::<Element>().map(listen);
        move || drop(listeners)
    });
    let onclick = {
        let (viewer, controls) = (viewer.clone(), controls.clone());
        move |event: MouseEvent| {
            let folded = closest(&event, "[data-unfold]").and_then(|folded| folded.get_attribute("data-unfold"));
            let toggled = closest(&event, "[data-collapse]")
                .and_then(|toggle| toggle.get_attribute("data-collapse")?.parse().ok());
            let dragged = std::mem::take(&mut viewer.borrow_mut().dragged);
            if dragged || toggled.is_some() {
                event.stop_propagation();
            }
            if let Some(ids) = folded.filter(|_| !dragged) {
                unfold(&controls, ids.split(' ').filter_map(|id| id.parse().ok()).map(BlockId).collect());
            }
            toggled.filter(|_| !dragged).into_iter().for_each(|id| toggle(&controls, LoopId(id)));
        }
    };
    let onkeydown = {
        let (viewer, controls, around) = (viewer.clone(), controls.clone(), cfg.around);
        move |event: KeyboardEvent| {
            let key = event.key();
            let directions =
                [("ArrowLeft", [-1, 0]), ("ArrowRight", [1, 0]), ("ArrowUp", [0, -1]), ("ArrowDown", [0, 1])];
            let direction = directions.into_iter().find(|(name, _)| *name == key).map(|(_, direction)| direction);
            let (mut next, mut selection, mut toggled) = (None, None, None);
            match (direction, &*key) {
                _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
                (Some(direction), _) if event.shift_key() => {
                    viewer.borrow_mut().camera.pan(direction.map(|part| f64::from(-part) * PAN_STEP));
                    redraw.force_update();
                }
                (Some(direction), _) => next = viewer.borrow().neighbour(direction).cloned(),
                (_, "Enter") => selection = viewer.borrow().next_within(),
                (_, "z") => toggled = viewer.borrow().current_loop(),
                _ => return,
            }
            event.prevent_default();
            match selection.or(next.as_ref().and_then(|shape| shape.target)) {
                Some(selection) => controls.select_in_view(&store, Some(selection), None, around),
                // Walking into a box opens it.
                None => next.into_iter().for_each(|folded| unfold(&controls, folded.unfolds)),
            }
            toggled.into_iter().for_each(|id| toggle(&controls, id));
        }
    };
    let exported = answer.clone();
    let export =
        Callback::from(move |_| _ = export::save(graph_of(&exported), &format!("cfg-step-{}.svg", exported.step)));

    let drawing = size.map(|size| {
        let mut viewer = viewer.borrow_mut();
        viewer.show(answer, size);
        Html::from_html_unchecked(svg::draw(cfg, &viewer.camera, "").into())
    });
    let detail = DETAILS.iter().position(|&detail| detail == controls.options.detail).unwrap_or(0);
    let start = html! { <>
        {controls.segmented("Arrangement", &["Side by side", "Overlay"], overlay.into(), |options, index| options.overlay = Some(index == 1))}
        {controls.segmented("Blocks show", &["Names", "Annotations", "Code"], detail, |options, index| options.detail = DETAILS[index])}
    </> };
    let end = html! { <>
        if !cfg.changes.is_empty() {
            <span class="change-count" role="status" title="Changed blocks that lie together count as one change">
                {format!("{} of {}", cfg.visited.map_or("–".into(), |index| number(index + 1)), number(cfg.changes.len()))}
            </span>
            {icon_button(Icon::Up, "Previous change (C)", press("C"))}
            {icon_button(Icon::Down, "Next change (c)", press("c"))}
        }
        {icon_button(Icon::Download, "Export as SVG", export)}
    </> };
    let zoom_button = |text: &'static str, label: &'static str, key| {
        html! { <button type="button" class="small" aria-label={label} title={label} onclick={press(key)}>{text}</button> }
    };
    html! { <>
        {toolbar(answer, &cfg.summary, start, end)}
        <div class="cfg">
            <div ref={node} class="cfg-canvas" tabindex="0" role="application" aria-label={HELP} {onclick} {onkeydown}>
                {drawing.unwrap_or_default()}
            </div>
            <div class="cfg-zoom">
                if cfg.is_large {
                    <button type="button" class="small whole-graph" aria-pressed={controls.options.whole_graph.to_string()}
                        title="Show the whole function, with nothing folded (a)" onclick={press("a")}>{"All blocks"}</button>
                }
                {zoom_button("−", "Zoom out (-)", "-")}
                {zoom_button("+", "Zoom in (+)", "+")}
                {zoom_button("Fit", "Fit the graph (0)", "0")}
                {zoom_button("Find", "Find the selection, or what changed (f)", "f")}
            </div>
        </div>
    </> }
}

fn visit_change(controls: &Controls, cfg: &Cfg, forwards: bool) {
    controls.change(|options| {
        // The key may come again before the answer does.
        let asked = options.browsing.block.and_then(|block| cfg.changes.iter().position(|&first| first == block));
        let next = match asked.or(cfg.visited) {
            Some(current) if forwards => current + 1,
            Some(current) => current + cfg.changes.len() - 1,
            None => 0,
        };
        (options.browsing.block, options.browsing.unfolded_blocks) =
            (Some(cfg.changes[next % cfg.changes.len()]), Vec::new());
    });
}

/// The box that holds the selection, if none of that is in the open.
fn folded_selection(cfg: &Cfg) -> Option<&Shape> {
    let lit = || cfg.panes.iter().rev().flat_map(|pane| &pane.shapes).filter(|shape| shape.lit);
    lit().next().filter(|_| lit().all(|shape| shape.kind == ShapeKind::Folded))
}

fn unfold(controls: &Controls, blocks: Vec<BlockId>) {
    controls.change(|options| options.browsing.unfolded_blocks.extend(blocks));
}

fn toggle(controls: &Controls, id: LoopId) {
    controls.change(|options| match options.collapsed.1.iter().position(|&collapsed| collapsed == id) {
        Some(index) => _ = options.collapsed.1.remove(index),
        None => options.collapsed.1.push(id),
    });
}

/// Says whether the camera moved.
fn on_pointer(viewer: &mut Viewer, canvas: &Element, name: &str, event: &Event) -> bool {
    let (mouse, bounds) = (event.unchecked_ref::<MouseEvent>(), canvas.get_bounding_client_rect());
    let at: Point = [f64::from(mouse.client_x()) - bounds.left(), f64::from(mouse.client_y()) - bounds.top()];
    let pointer = || event.unchecked_ref::<PointerEvent>().pointer_id();
    match name {
        "wheel" => {
            event.prevent_default();
            let wheel: &WheelEvent = event.unchecked_ref();
            let unit = if wheel.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 20.0 };
            let (dx, dy) = (wheel.delta_x() * unit, wheel.delta_y() * unit);
            // A pinch on a touchpad arrives as a wheel with Ctrl.
            match (mouse.ctrl_key() || mouse.meta_key(), mouse.shift_key() && dx == 0.0) {
                (true, _) => viewer.camera.zoom(1.0 - dy.clamp(-25.0, 25.0) / 120.0, at),
                (_, true) => viewer.camera.pan([-dy, 0.0]),
                _ => viewer.camera.pan([-dx, -dy]),
            }
            viewer.steer(Camera::rejoin);
            true
        }
        "mousedown" => {
            // The graph takes the focus only from Tab, so that after a click the arrow keys still move by step.
            event.prevent_default();
            browser::document().active_element().and_then(|active| active.dyn_into::<HtmlElement>().ok()?.blur().ok());
            false
        }
        "pointerdown" if mouse.button() == 0 => {
            viewer.press(pointer(), at);
            false
        }
        "pointerdown" => false,
        "pointermove" if mouse.buttons() == 0 => viewer.release(pointer()),
        "pointermove" => viewer.drag(pointer(), at).then(|| canvas.set_pointer_capture(pointer())).is_some(),
        _ => viewer.release(pointer()),
    }
}
