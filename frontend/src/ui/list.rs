//! A list of rows of one height that draws only those in view.

use std::ops::Range;

use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use super::use_resize;
use crate::browser;

/// Rows drawn beyond each edge. The range also moves in strides of this many, to spare redraws.
pub const MARGIN: usize = 4;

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
    /// Lies under the rows, and scrolls with them.
    #[prop_or_default]
    pub backdrop: Html,
    /// For costly rows that every step replaces. None is drawn beyond the edges until the user scrolls or enters the list.
    #[prop_or_default]
    pub defers_margins: bool,
    #[prop_or_default]
    pub class: Classes,
}

/// The list as it was last measured, in pixels.
#[derive(Clone, Copy)]
struct Viewport {
    top: i32,
    height: i32,
    header: i32,
    has_margins: bool,
}

/// Its parent must bound its height.
#[component]
pub fn VirtualList(props: &Props) -> Html {
    let (node, redraw, height) = (use_node_ref(), use_force_update(), props.row_height);
    let viewport = use_mut_ref(|| Viewport { top: 0, height: 24 * height as i32, header: 0, has_margins: true });
    let measure = {
        let (node, viewport) = (node.clone(), viewport.clone());
        move || {
            let Some(list) = node.cast::<Element>() else { return };
            let (before, mut now) = (*viewport.borrow(), Viewport::of(&list));
            // A zoomed page scrolls to the nearest pixel of the screen.
            now.has_margins = before.has_margins || before.top.abs_diff(now.top) > 1 || has_focus(&node);
            if viewport.replace(now).rows(height) != now.rows(height) {
                redraw.force_update();
            }
        }
    };
    use_resize(
        node.clone(),
        Callback::from({
            let measure = measure.clone();
            move |()| measure()
        }),
    );
    use_memo((props.reveal, props.count), |&(row, count)| {
        // The rows to draw are those in view after the scroll, or they would be drawn twice.
        viewport.borrow_mut().reveal(row, count, height);
        if props.defers_margins && row.is_some() && !has_focus(&node) {
            viewport.borrow_mut().has_margins = false;
        }
        // An effect can come a frame late, and that frame would be blank. This runs before the next.
        let (list, after_reveal) = (node.clone(), measure.clone());
        spawn_local(async move {
            if let Some(list) = list.cast::<Element>() {
                let mut viewport = Viewport::of(&list);
                viewport.reveal(row, count, height).then(|| list.set_scroll_top(viewport.top));
            }
            after_reveal();
        });
    });
    let drawn = viewport.borrow().rows(height);
    let on_range = props.on_range.clone();
    use_effect_with(drawn.clone(), move |range| on_range.emit(range.clone()));

    let rows = drawn.start.min(props.count)..drawn.end.min(props.count);
    // With keys, a row keeps its element, and so the focus, while the list scrolls.
    let row = |index: usize| html! { <key={index}>{props.row.emit(index)}</> };
    let on_focus = measure.clone();
    let style = format!("--row:{height}px;height:{}px;padding-top:{}px", props.count * height, rows.start * height);
    html! {
        <div ref={node} class={classes!("virtual", props.class.clone())} role="group" aria-label={&props.label}
            tabindex="0" onscroll={move |_| measure()} onfocusin={move |event| {
                reveal_focused(&event);
                on_focus();
            }}>
            <div class="virtual-header">{props.header.clone()}</div>
            {props.backdrop.clone()}
            <div class="virtual-rows" {style}>{for rows.map(row)}</div>
        </div>
    }
}

fn has_focus(list: &NodeRef) -> bool {
    list.cast::<Element>().is_some_and(|list| list.matches(":focus-within").unwrap_or(false))
}

/// The browser scrolls to what takes the focus only later, and not at all if a part of it shows.
fn reveal_focused(event: &FocusEvent) {
    if browser::closest(event, ":focus-visible").is_none() {
        return;
    }
    let (Some(row), Some(list)) = (browser::closest(event, ".virtual-rows > *"), browser::closest(event, ".virtual"))
    else {
        return;
    };
    let (viewport, bounds) = (Viewport::of(&list), row.get_bounding_client_rect());
    let top = (bounds.top() - list.get_bounding_client_rect().top()) as i32;
    let below = (top + bounds.height() as i32 - viewport.height).max(0);
    list.set_scroll_top(viewport.top + below + (top - viewport.header).min(0));
}

impl Viewport {
    fn of(list: &Element) -> Self {
        let header = list.first_element_child().map_or(0, |header| header.client_height());
        Viewport { top: list.scroll_top().max(0), height: list.client_height(), header, has_margins: true }
    }

    fn rows(self, row_height: usize) -> Range<usize> {
        if !self.has_margins {
            return self.top as usize / row_height..((self.top + self.height) as usize).div_ceil(row_height);
        }
        let first = self.top as usize / row_height / MARGIN * MARGIN;
        first.saturating_sub(MARGIN)..first + self.height as usize / row_height + 2 * MARGIN
    }

    /// Puts a row that is out of view in the middle, and says whether it did.
    fn reveal(&mut self, row: Option<usize>, count: usize, row_height: usize) -> bool {
        let (height, room) = (row_height as i32, self.height - self.header);
        let is_hidden = |top: &i32| *top < self.top || top + height > self.top + room;
        let wanted = row.map(|row| row as i32 * height).filter(is_hidden);
        let top = wanted.map_or(self.top, |top| top - (room / height - 1).max(0) / 2 * height);
        self.top = top.min(count as i32 * height - room).max(0);
        wanted.is_some()
    }
}
