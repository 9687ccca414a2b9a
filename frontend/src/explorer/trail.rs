//! The trail: annotations as rows, and changing passes as columns.

use std::rc::Rc;

use api::overview::{Column, Grouping, Mark, Query, TRAIL_ROW_HEIGHT, TrailQuery, TrailRow, TrailView};
use model::Fate;
use web_sys::Element;
use yew::prelude::*;

use super::chart::LiveChart;
use super::columns::{CurrentColumn, Cursor, column};
use super::lines::{tone_icon, visit};
use super::use_page;
use crate::browser;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, Store, use_store};
use crate::ui::{Icon, VirtualList, fate_icon, icon, picker, problem_box, use_resize};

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
    pub open: bool,
    pub on_toggle: Callback<()>,
}

/// Changes the part of the query that the user sets.
type Edit = Callback<Box<dyn FnOnce(&mut TrailQuery)>>;

#[component]
pub fn Trail(props: &Props) -> Html {
    let store = use_store();
    let (node, width, height) = (use_node_ref(), use_state_eq(|| 0), use_state(|| None::<i32>));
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
        use_fetch::<TrailView>(Call::overview(&store, &Query::Trail(query)).filter(|_| props.open && *width > 0));

    // The rows are the same at every step, and too many to draw again for each.
    let tracks = use_memo((fetched.data.as_ref().map(Rc::as_ptr), store.place.tab, label_width), |_| {
        let view = fetched.data.clone()?;
        let (count, reveal, store, edit) = (view.rows.total, view.rows.focus, store.clone(), edit.clone());
        let columns: Rc<[Column]> = view.columns.as_slice().into();
        let header = html! {
            <div class="columns">
                {for view.columns.iter().map(|each| column(&store, each, false))}<CurrentColumn columns={columns.clone()} />
            </div>
        };
        let backdrop = html! { <Cursor {columns} {label_width} rows={count} /> };
        let row = move |index| view.rows.get(index).map_or(html! { <div /> }, |each| row(&store, &edit, each));
        Some(html! {
            <VirtualList label="Annotations" row_height={TRAIL_ROW_HEIGHT as usize} {count} {row} {reveal} {on_range} {header} {backdrop} />
        })
    });
    let body = match (&fetched.data, &fetched.problem) {
        (_, Some(problem)) => problem_box(problem),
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
        height.map(|height| format!("--height:{height}px")).unwrap_or_default(),
    );
    html! {
        <section class={classes!("trail", props.open.then_some("open"))} aria-label="Trail" {style}>
            <div ref={node.clone()} class="tracks">{toolbar(&store, props, &filter, &edit)}{props.open.then_some(body)}</div>
            if props.open { <LiveChart />{splitter(node, height.setter())} }
        </section>
    }
}

fn toolbar(store: &Store, props: &Props, filter: &TrailQuery, edit: &Edit) -> Html {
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
    let oninput = edit.reform(|event: InputEvent| Box::new(move |query| query.text = browser::value_of(&event)));
    html! {
        <div class="bar">
            <button class="quiet small fold" aria-expanded={props.open.to_string()} title="Show or hide the trail (t)"
                onclick={props.on_toggle.reform(drop)}>
                {icon(if props.open { Icon::Down } else { Icon::Right })}<span class="caption">{"Trail"}</span>
            </button>
            <span class="spacer" />
            if props.open {
                <input type="search" class="small" placeholder="Key, function or loop" aria-label="Filter the trail"
                    value={filter.text.clone()} {oninput} />
                {picker("Fate", fates, fate, on_fate)}
                {picker("Grouping", GROUPINGS.iter().map(|(_, name)| (*name).to_owned()).collect(), grouping, on_grouping)}
            }
            <div class="segmented scope" role="group" aria-label="Scope">{scope("Function", false)}{scope("Module", true)}</div>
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
                <svg aria-hidden="true"><path d={row.path.clone()} /></svg>
                {for row.marks.iter().map(|each| mark(store, each))}
            </div>
        </div>
    }
}

fn mark(store: &Store, mark: &Mark) -> Html {
    let glyph = mark.fate.map(fate_icon).or_else(|| tone_icon(mark.tone)).unwrap_or_else(|| icon(Icon::Info));
    html! {
        <button class={classes!("mark", mark.fate.map(|fate| format!("fate-{fate}")), mark.tone.as_str())} tabindex="-1"
            style={format!("left:{}px;top:{}px", mark.x, mark.y)} title={mark.title.clone()} aria-label={mark.title.clone()}
            data-count={(!mark.count.is_empty()).then(|| mark.count.clone())} onclick={visit(store, mark.place)}>{glyph}</button>
    }
}

/// The lower edge, which can be dragged, or moved with the arrow keys.
fn splitter(tracks: NodeRef, height: UseStateSetter<Option<i32>>) -> Html {
    let resize = Callback::from(move |(bottom, change): (Option<i32>, i32)| {
        let Some(area) = tracks.cast::<Element>().map(|tracks| tracks.get_bounding_client_rect()) else { return };
        height.set(Some(bottom.unwrap_or(area.bottom() as i32) + change - area.top() as i32));
    });
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id()).ok();
    };
    let drag = resize.clone();
    let onpointermove = move |event: PointerEvent| {
        if event.target_unchecked_into::<Element>().has_pointer_capture(event.pointer_id()) {
            drag.emit((Some(event.client_y()), 0));
        }
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowDown" => resize.emit((None, TRAIL_ROW_HEIGHT as i32)),
        "ArrowUp" => resize.emit((None, -(TRAIL_ROW_HEIGHT as i32))),
        _ => {}
    };
    html! {
        <div class="splitter" role="separator" aria-label="Height of the trail" tabindex="0"
            {onpointerdown} {onpointermove} {onkeydown} />
    }
}
