//! A list of rows of one height that draws only those in view.

use std::ops::Range;

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// Rows drawn beyond each edge. The range also moves in strides of this many, to spare redraws.
const MARGIN: usize = 8;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub count: usize,
    /// In pixels. Each row must be one element, which is given this height.
    pub row_height: usize,
    pub row: Callback<usize, Html>,
    pub label: AttrValue,
    /// Scrolled into view whenever it changes.
    #[prop_or_default]
    pub reveal: Option<usize>,
    /// Told which rows are drawn, for a list that is fetched in pages.
    #[prop_or_default]
    pub on_range: Callback<Range<usize>>,
    /// Stays above the rows, and scrolls sideways with them.
    #[prop_or_default]
    pub header: Html,
    #[prop_or_default]
    pub class: Classes,
}

/// Its parent must bound its height.
#[component]
pub fn VirtualList(props: &Props) -> Html {
    let node = use_node_ref();
    let drawn = use_state_eq(|| 0..5 * MARGIN);
    let height = props.row_height;
    let measure = {
        let (node, drawn) = (node.clone(), drawn.setter());
        move || {
            let Some(list) = node.cast::<Element>() else { return };
            let first = list.scroll_top().max(0) as usize / height / MARGIN * MARGIN;
            drawn.set(first.saturating_sub(MARGIN)..first + list.client_height() as usize / height + 2 * MARGIN);
        }
    };
    use_resize(
        node.clone(),
        Callback::from({
            let measure = measure.clone();
            move |()| measure()
        }),
    );
    let (list, after_reveal) = (node.clone(), measure.clone());
    use_effect_with((props.reveal, props.count), move |&(row, _)| {
        if let Some((row, list)) = row.zip(list.cast::<Element>()) {
            let header = list.first_element_child().map_or(0, |header| header.client_height());
            let (top, view) = ((row * height) as i32, list.client_height() - header);
            if top < list.scroll_top() || top + height as i32 > list.scroll_top() + view {
                list.set_scroll_top(top - (view / height as i32 - 1).max(0) / 2 * height as i32);
            }
        }
        after_reveal();
    });
    let on_range = props.on_range.clone();
    use_effect_with((*drawn).clone(), move |range| on_range.emit(range.clone()));

    let rows = drawn.start.min(props.count)..drawn.end.min(props.count);
    let style = format!("--row:{height}px;height:{}px;padding-top:{}px", props.count * height, rows.start * height);
    html! {
        <div ref={node} class={classes!("virtual", props.class.clone())} role="group" aria-label={&props.label}
            tabindex="0" onscroll={move |_| measure()}>
            <div class="virtual-header">{props.header.clone()}</div>
            <div class="virtual-rows" {style}>{for rows.map(|index| props.row.emit(index))}</div>
        </div>
    }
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
