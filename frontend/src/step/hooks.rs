//! What the views need to know from the browser: their size, and the keys pressed anywhere on the page.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

use crate::browser;

/// The element's inner width and height, once it has any.
#[hook]
pub fn use_size(node: &NodeRef) -> Option<[f64; 2]> {
    let size = use_state_eq(|| None);
    let setter = size.setter();
    use_effect_with(node.clone(), move |node| {
        let element = node.cast::<Element>();
        let measured = element.clone();
        let measure = move || {
            if let Some(element) = measured.as_ref().filter(|element| element.client_width() > 0) {
                setter.set(Some([element.client_width().into(), element.client_height().into()]));
            }
        };
        measure();
        let handler = Closure::<dyn Fn()>::new(measure);
        let observer = ResizeObserver::new(handler.as_ref().unchecked_ref()).ok();
        observer.as_ref().zip(element).inspect(|(observer, element)| observer.observe(element));
        move || {
            observer.inspect(ResizeObserver::disconnect);
            drop(handler);
        }
    });
    *size
}

/// Offers `handle` each plain key that is pressed outside a field or dialog. It says whether it used the key.
#[hook]
pub fn use_keys(handle: Callback<String, bool>) {
    use_effect(move || {
        let options = EventListenerOptions::enable_prevent_default();
        let listener = EventListener::new_with_options(&browser::document(), "keydown", options, move |event| {
            let event: &KeyboardEvent = event.unchecked_ref();
            let typing = closest(event, "input, textarea, select, dialog").is_some();
            let plain = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.default_prevented());
            if plain && !typing && handle.emit(event.key()) {
                event.prevent_default();
            }
        });
        move || drop(listener)
    });
}

/// The nearest element at or around the event's target that fits the selector.
pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}
