//! The trail: annotations as rows, and changing passes as columns.

use std::rc::Rc;

use api::overview::{Column, Grouping, Query, TRAIL_ROW_HEIGHT, TrailQuery, TrailRow, TrailView};
use model::Fate;
use web_sys::Element;
use yew::prelude::*;

use super::chart::LiveChart;
use super::columns::{CurrentColumn, Cursor, column, ticks};
use super::lines::visit;
use super::panes::{Maximised, Panes};
use super::{marks, use_page};
use crate::browser;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, Store, use_store};
use crate::ui::{Edge, Icon, VirtualList, failure, icon, picker, use_resize};

const GROUPINGS: [(Grouping, &str); 4] = [
    (Grouping::Key, "By key"),
    (Grouping::Function, "By function"),
    (Grouping::Loop, "By loop"),
    (Grouping::Fate, "By fate"),
];
/// The labels take this share of the width, within these bounds.
const LABEL_SHARE: u32 = 4;
const LABEL_WIDTHS: (u32, u32) = (130, 300);
const SCROLL_BAR: u32 = 12;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub panes: Panes,
}

/// Changes the part of the query that the user sets.
type Edit = Callback<Box<dyn FnOnce(&mut TrailQuery)>>;

#[component]
pub fn Trail(props: &Props) -> Html {
    let store = use_store();
    let (node, width, panes) = (use_node_ref(), use_state_eq(|| 0), &props.panes);
    let is_maximised = panes.maximised() == Some(Maximised::Trail);
    let is_open = is_maximised || !panes.trail.is_folded();
    use_resize(node.clone(), {
        let (node, width) = (node.clone(), width.setter());
        (move |()| width.set(node.cast::<Element>().map_or(0, |node| node.client_width() as u32 / 8 * 8))).into()
    });
    let label_width = (*width / LABEL_SHARE).clamp(LABEL_WIDTHS.0, LABEL_WIDTHS.1);
    let filter = use_state(TrailQuery::default);
    let edit: Edit = {
        let filter = filter.clone();
        Callback::from(move |change: Box<dyn FnOnce(&mut TrailQuery)>| {
            let mut query = (*filter).clone();
            change(&mut query);
            filter.set(query);
        })
    };
    let (page, on_range) = use_page();
    let (scope, selection, room) =
        (store.scope(), store.place.selection, width.saturating_sub(label_width + SCROLL_BAR));
    let query = TrailQuery { scope, selection, width: room, page, ..(*filter).clone() };
    let fetched =
        use_fetch::<TrailView>(Call::overview(&store, &Query::Trail(query)).filter(|_| is_open && *width > 0));

    // The rows are the same at every step, and too many to draw again for each.
    let tracks = use_memo((fetched.data.as_ref().map(Rc::as_ptr), store.place.tab, label_width), |_| {
        let view = fetched.data.clone()?;
        let (count, reveal, store, edit) = (view.rows.total, view.rows.focus, store.clone(), edit.clone());
        let columns: Rc<[Column]> = view.columns.as_slice().into();
        let header = html! {
            <div class="columns">
                {ticks(&view.columns)}
                {for view.columns.iter().map(|each| column(&store, each, false))}<CurrentColumn columns={columns.clone()} />
            </div>
        };
        let backdrop = html! { <Cursor {columns} {label_width} rows={count} /> };
        let row = move |index| view.rows.get(index).map_or(html! { <div /> }, |each| row(&store, &edit, each));
        Some(html! {
            <VirtualList label="Annotations" row_height={TRAIL_ROW_HEIGHT as usize} {count} {row} {reveal} {on_range} {header} {backdrop} />
        })
    });
    let body = match (&fetched.data, failure(&fetched)) {
        (_, Some(failure)) => failure,
        (Some(view), _) if view.rows.total == 0 => {
            let is_filtered = !filter.text.is_empty() || filter.fate.is_some();
            html! { <p class="empty">{if is_filtered { "No annotation fits the filter." } else { "No annotations here." }}</p> }
        }
        _ => Option::clone(&tracks).unwrap_or_default(),
    };
    let style = format!(
        "--labels:{label_width}px;--track:{}px;--rows:{};{}",
        fetched.data.as_ref().map_or(0, |view| view.width),
        store.head.as_ref().map_or(0, |head| head.annotations),
        panes.trail.style("--height"),
    );
    html! {
        <section class={classes!("trail", is_open.then_some("open"), is_maximised.then_some("maximised"))} aria-label="Trail" {style}>
            <div ref={node} class="tracks">{toolbar(&store, panes, is_open, &filter, &edit)}{is_open.then_some(body)}</div>
            if is_open { <LiveChart /> }
            if is_open && !is_maximised { {panes.trail.splitter("Height of the trail", ".trail", Edge::Bottom)} }
        </section>
    }
}

fn toolbar(store: &Store, panes: &Panes, is_open: bool, filter: &TrailQuery, edit: &Edit) -> Html {
    let scope = |label: &'static str, whole: bool| {
        html! {
            <button aria-pressed={(store.whole_module == whole).to_string()} title="What the trail and the steps cover (m)"
                onclick={store.on(move || Action::ShowWholeModule(whole))}>{label}</button>
        }
    };
    let grouping = GROUPINGS.iter().position(|(grouping, _)| *grouping == filter.grouping).unwrap_or(0);
    let on_grouping = edit.reform(|index: usize| Box::new(move |query| query.grouping = GROUPINGS[index].0));
    let fates = std::iter::once("Any fate".to_owned()).chain(Fate::ALL.iter().map(Fate::to_string)).collect();
    let fate = Fate::ALL.iter().position(|&fate| Some(fate) == filter.fate).map_or(0, |index| index + 1);
    let on_fate = edit
        .reform(|index: usize| Box::new(move |query| query.fate = index.checked_sub(1).map(|index| Fate::ALL[index])));
    let folded = panes.clone();
    let oninput = edit.reform(|event: InputEvent| Box::new(move |query| query.text = browser::value_of(&event)));
    html! {
        <div class="bar">
            <button class="quiet small fold" aria-expanded={is_open.to_string()} title="Show or hide the trail (t)"
                onclick={move |_| folded.toggle(&folded.trail)}>
                {icon(if is_open { Icon::Down } else { Icon::Right })}<span class="caption">{"Trail"}</span>
            </button>
            <span class="spacer" />
            if is_open {
                <input type="search" class="small" placeholder="Key, function or loop" aria-label="Filter the trail"
                    value={filter.text.clone()} {oninput} />
                {picker("Fate", fates, fate, on_fate)}
                {picker("Grouping", GROUPINGS.iter().map(|(_, name)| (*name).to_owned()).collect(), grouping, on_grouping)}
            }
            <div class="segmented scope" role="group" aria-label="Scope">{scope("Function", false)}{scope("Module", true)}</div>
            {panes.maximise_button(Maximised::Trail)}
        </div>
    }
}

fn row(store: &Store, edit: &Edit, row: &TrailRow) -> Html {
    let onclick = match (row.group.clone(), row.place) {
        (Some((name, _)), _) => edit.reform(move |_| {
            let name = name.clone();
            Box::new(move |query| match query.toggled.iter().position(|other| *other == name) {
                Some(index) => drop(query.toggled.remove(index)),
                None => query.toggled.push(name),
            })
        }),
        (None, Some(place)) => visit(store, place),
        (None, None) => Callback::noop(),
    };
    let open = row.group.as_ref().map(|(_, open)| *open);
    html! {
        <div class={classes!("track", open.map(|_| "group"), row.indented.then_some("indented"), row.lit.then_some("lit"))}>
            <button class="label" aria-expanded={open.map(|open| open.to_string())} title={format!("{}\n{}", row.label, row.detail)} {onclick}>
                {open.map(|open| icon(if open { Icon::Down } else { Icon::Right }))}
                <code class="ellipsis">{&row.label}</code><span class="aside">{&row.detail}</span>
            </button>
            <div class="line">
                <svg class="strands" aria-hidden="true"><path d={row.path.clone()} /></svg>
                if !row.marks.is_empty() { {marks::drawing(&row.marks)} }
                {for row.marks.iter().map(|mark| marks::button(store, mark))}
            </div>
        </div>
    }
}
