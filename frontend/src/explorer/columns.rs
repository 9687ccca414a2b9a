//! The trail's columns, and the two parts of it that follow the step.

use std::rc::Rc;

use api::overview::{Column, TRAIL_ROW_HEIGHT};
use yew::prelude::*;

use crate::state::{Action, Store, use_store};

#[derive(PartialEq, Properties)]
pub struct CurrentProps {
    pub columns: Rc<[Column]>,
}

#[derive(PartialEq, Properties)]
pub struct CursorProps {
    pub columns: Rc<[Column]>,
    pub label_width: u32,
    pub rows: usize,
}

pub fn column(store: &Store, column: &Column, is_current: bool) -> Html {
    let step = column.step;
    let among = if column.first < column.last {
        format!(", among steps {} to {}", column.first, column.last)
    } else {
        String::new()
    };
    let tier = column.tier.or(is_current.then_some(1));
    html! {
        <button class={classes!("column", column.tone.as_str(), tier.map(|tier| format!("tier-{tier}")))} tabindex="-1"
            aria-current={is_current.then_some("step")} title={format!("Step {step}: {}{among}", column.name)}
            style={format!("--left:{}px;width:{}px", column.left, column.width)} onclick={store.on(move || Action::GoToStep(step))}>
            {tier.map(|_| html! { <span>{&column.name}</span> })}
        </button>
    }
}

/// Ties each column to its name. One path is painted much faster than a line in each column.
pub fn ticks(columns: &[Column]) -> Html {
    let tick = |column: &Column| {
        format!("M{}.5 30v-{}", column.left + column.width / 2, if column.tier == Some(1) { 17 } else { 3 })
    };
    html! { <svg class="ticks" aria-hidden="true"><path d={columns.iter().map(tick).collect::<String>()} /></svg> }
}

/// Covers the plain heading of the step's column.
#[component]
pub fn CurrentColumn(props: &CurrentProps) -> Html {
    let store = use_store();
    let current = props.columns.iter().find(|column| (column.first..=column.last).contains(&store.place.step));
    current.map(|current| column(&store, current, true)).unwrap_or_default()
}

/// The band behind the step's column, which is kept in view.
#[component]
pub fn Cursor(props: &CursorProps) -> Html {
    let (step, node, labels) = (use_store().place.step, use_node_ref(), props.label_width);
    // A step without a column is shown as the edge after the last one that has one.
    let (left, width) = (props.columns.iter().rfind(|column| column.first <= step))
        .map_or((0, 0), |at| if step <= at.last { (at.left, at.width) } else { (at.left + at.width, 2) });
    use_effect_with((left, width, node.clone()), move |(_, _, node)| {
        let Some(list) = node.get().and_then(|node| node.parent_element()) else { return };
        let (left, right, room) = (left as i32, (left + width) as i32, list.client_width() - labels as i32);
        if left < list.scroll_left() || right > list.scroll_left() + room {
            list.set_scroll_left(left - room / 2);
        }
    });
    let style = format!("left:{}px;width:{width}px;height:{}px", labels + left, props.rows * TRAIL_ROW_HEIGHT as usize);
    html! { <div ref={node} class="cursor" {style} /> }
}
