//! Follows the size of an element.

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// The element's inner width and height, once it has any.
#[hook]
pub fn use_size(node: &NodeRef) -> Option<[f64; 2]> {
    let size = use_state_eq(|| None);
    let (measured, setter) = (node.clone(), size.setter());
    let measure = Callback::from(move |()| {
        if let Some(element) = measured.cast::<Element>().filter(|element| element.client_width() > 0) {
            setter.set(Some([element.client_width().into(), element.client_height().into()]));
        }
    });
    use_resize(node.clone(), measure.clone());
    use_effect_with(node.clone(), move |_| measure.emit(()));
    *size
}

/// Calls the first `on_resize` that it was given whenever the element's size changes.
#[hook]
pub fn use_resize(node: NodeRef, on_resize: Callback<()>) {
    use_effect_with(node, move |node| {
        let handler = Closure::<dyn Fn()>::new(move || on_resize.emit(()));
        let observer = ResizeObserver::new(handler.as_ref().unchecked_ref()).ok();
        observer.as_ref().zip(node.cast::<Element>()).inspect(|(observer, list)| observer.observe(list));
        move || {
            observer.inspect(ResizeObserver::disconnect);
            drop(handler);
        }
    });
}
