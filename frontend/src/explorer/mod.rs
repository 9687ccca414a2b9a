//! The explorer of the trace in the nearest session.

mod chart;
mod columns;
mod export;
mod inspector;
mod keys;
mod lines;
mod marks;
mod panes;
mod search;
mod source;
mod stage;
mod steps;
mod summary;
mod trail;

use std::ops::Range;

use api::overview::{Inspection, Page, Query};
use api::place::{Place, Tab};
use api::step_view::Detail;
pub use keys::key_table;
use yew::prelude::*;

use self::panes::{Maximised, use_panes};
use crate::fetch::Call;
use crate::prefetch::use_view;
use crate::state::{Action, Store, use_store};
use crate::ui::{Dialog, Edge, Icon, button, icon_button, problem_box, setting};
use crate::whatif::ComparePage;

/// Lists are fetched in pages of this many rows.
const PAGE_STRIDE: usize = 32;
const PHONE_WIDTH: f64 = 640.0;

#[derive(Clone, Copy, PartialEq)]
enum Popup {
    Search,
    Export,
    Keys,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    /// It stands beside a lesson, which has no editor and asks its reader to point at instructions.
    #[prop_or_default]
    pub embedded: bool,
}

/// Fills its parent, and fits itself to that width.
#[component]
pub fn Explorer(&Props { embedded }: &Props) -> Html {
    let store = use_store();
    html! {
        <div class="explorer">
            {problem_strip(&store)}
            {summary::altered_strip(&store)}
            if store.head.is_some() && store.comparing {
                <div class="comparison"><ComparePage /></div>
            } else if store.head.is_some() {
                <Loaded key={store.trace.as_deref().unwrap_or_default()} {embedded} />
            } else if store.problem.is_none() && store.trace.is_some() {
                <div class="empty"><span class="spinner" role="status" aria-label="Loading" /></div>
            }
        </div>
    }
}

/// Why the last run or request failed.
fn problem_strip(store: &Store) -> Html {
    let Some(problem) = &store.problem else { return html! {} };
    let dismiss =
        store.head.is_some().then(|| icon_button(Icon::Close, "Dismiss", store.on(|| Action::DismissProblem)));
    let label = if store.has_expired() { "Run it again" } else { "Try again" };
    let retry = store.can_retry().then(|| button("small retry", None, label, store.on(|| Action::Retry)));
    html! { <div class="problem">{problem_box(problem)}{retry}{dismiss}</div> }
}

#[component]
fn Loaded(&Props { embedded }: &Props) -> Html {
    let store = use_store();
    let (popup, unfolded) = (use_state(|| None), use_state(|| None));
    let panes = use_panes(embedded);
    let on_popup = {
        let popup = popup.setter();
        use_callback((), move |which, ()| popup.set(Some(which)))
    };
    keys::use_keys(store.clone(), on_popup.clone(), panes.clone());

    // A place from an address is checked first, and may be mended.
    let is_checked = store.motions.first() != Some(&api::overview::Motion::Stay);
    let was_checked = use_mut_ref(|| false);
    *was_checked.borrow_mut() |= is_checked;
    let is_ready = *was_checked.borrow();
    let inspection = use_view::<Inspection, _>(&store, move |state| {
        Call::overview(state, &Query::Inspect(Place { tab: Tab::default(), base: None, ..state.place }))
            .filter(|_| is_ready)
    });
    use_effect_with(inspection.data.as_ref().map(std::rc::Rc::as_ptr), |_| {
        // On a phone the whole page would scroll.
        if crate::browser::size().0 > PHONE_WIDTH {
            crate::browser::reveal(".history > [aria-current]");
        }
    });
    if !is_ready {
        return html! {};
    }
    let function = inspection.data.as_ref().map(|found| AttrValue::from(found.function.clone())).unwrap_or_default();
    let detail = if embedded { Detail::Code } else { Detail::default() };
    let (has_steps, has_inspector) = (!store.concealed && panes.shows(&panes.steps), panes.shows(&panes.inspector));
    let (maximised, style) = (panes.maximised(), panes.steps.style("--steps") + &panes.inspector.style("--inspector"));
    let on_close = setting(&popup, None);
    html! {
        <>
            if !store.concealed && maximised.is_none() { <summary::Summary has_editor={!embedded} pane={panes.summary.clone()} /> }
            if !store.concealed && maximised != Some(Maximised::Stage) { <trail::Trail panes={panes.clone()} /> }
            if store.concealed || maximised != Some(Maximised::Trail) {
                <div class={classes!("panes", store.concealed.then_some("concealed"), (has_steps && has_inspector).then_some("with-both"))} {style}>
                    if has_steps { <steps::Steps pane={panes.steps.clone()} /> }
                    <stage::Stage {function} {on_popup} {detail} panes={panes.clone()} />
                    if has_inspector {
                        <div class="inspector-pane">
                            {panes.inspector.splitter("Width of the inspector", ".inspector-pane", Edge::Left)}
                            {inspector::inspector(&store, &inspection, &unfolded)}
                        </div>
                    }
                </div>
            }
            {match *popup {
                Some(Popup::Search) => html! { <search::Search {on_close} /> },
                Some(Popup::Export) => export::dialog(&store, on_close),
                Some(Popup::Keys) => html! { <Dialog title="Keys" class="keys" {on_close}>{key_table()}</Dialog> },
                None => html! {},
            }}
        </>
    }
}

/// The page of a list to fetch, and the handler that tells it which rows are in view.
#[hook]
fn use_page() -> (Page, Callback<Range<usize>>) {
    let page = use_state_eq(|| Page { from: 0, count: 3 * PAGE_STRIDE });
    let setter = page.setter();
    let on_range = move |rows: Range<usize>| {
        // Half a stride to spare on either side lets Tab go on while the next page is on its way.
        let from = rows.start.saturating_sub(PAGE_STRIDE / 2) / PAGE_STRIDE * PAGE_STRIDE;
        setter.set(Page { from, count: (rows.len().div_ceil(PAGE_STRIDE) + 2).max(3) * PAGE_STRIDE });
    };
    (*page, on_range.into())
}
