//! The views of one function between two steps. The server decides what they hold, and these draw it.

mod cfg;
mod ir;
pub mod lines;
mod lists;
mod metadata;

use std::rc::Rc;

use api::place::{Place, Selection, Tab};
use api::step_view::{Answer, Body, CfgOptions, Detail, IrOptions, Query, Screen, View};
use model::{BlockId, GlobalId, LoopId, StepId};
use yew::prelude::*;

use crate::fetch::Call;
use crate::prefetch::use_view;
use crate::state::{Action, Store, TraceId, use_store};
use crate::ui::{failure, use_size};
use crate::whatif::ScalarsView;

/// Below this width two graphs do not fit side by side.
const NARROW: f64 = 520.0;
const METADATA_PAGE: u32 = 16;

/// How the views are set. It outlasts steps and tabs.
#[derive(Clone, Default, PartialEq)]
struct Options {
    detail: Detail,
    overlay: Option<bool>,
    unchanged: bool,
    all_steps: bool,
    split: bool,
    whole: bool,
    /// The assembly with every line of its file.
    directives: bool,
    whole_graph: bool,
    /// Ids mean something only within their trace.
    collapsed: (Option<TraceId>, Vec<LoopId>),
    browsing: Browsing,
}

/// How far the user has gone into one diff. Another diff starts afresh.
#[derive(Clone, Default, PartialEq)]
struct Browsing {
    trace: Option<TraceId>,
    place: Place,
    unfolded: Vec<u32>,
    around: Option<u32>,
    further_pages: u32,
    /// The user has left the first screenful, so more than that is sent.
    has_scrolled: bool,
    /// In the graph: the block whose change is visited, and those that were taken out of their boxes.
    block: Option<BlockId>,
    unfolded_blocks: Vec<BlockId>,
}

/// The options, and the way to change them.
#[derive(Clone, PartialEq)]
struct Controls {
    options: Options,
    set: UseStateSetter<Options>,
}

#[derive(Properties)]
struct ViewProps {
    answer: Rc<Answer>,
    /// Another answer is on its way.
    #[prop_or_default]
    is_stale: bool,
    controls: Controls,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    /// How much the graph's blocks show at first.
    pub detail: Detail,
}

#[component]
pub fn StepPanel(&Props { detail }: &Props) -> Html {
    let store = use_store();
    let node = use_node_ref();
    let size = use_size(&node);
    let stored = use_state(|| Options { detail, ..Options::default() });
    let options = Options::clone(&stored).at(&store.trace, store.place);

    let Place { function, step, selection, tab, .. } = store.place;
    let fetched = use_view::<Answer, _>(&store, {
        let options = options.clone();
        move |state| {
            let Place { function, step, base, selection, tab } = state.place;
            let view = options.clone().at(&state.trace, state.place).view(tab, size?)?;
            let query = Query { function, step, base, selection, concealed: state.concealed, view };
            Some(Call::post(state.route("step")?, &query))
        }
    });

    let controls = Controls { options, set: stored.setter() };
    let shown_block = fetched.data.as_deref().and_then(|answer| cfg::graph_of(answer).around);
    let onclick = {
        let (store, controls) = (store.clone(), controls.clone());
        move |event: MouseEvent| {
            let Some(click) = lines::Click::of(&event) else { return };
            let place = Place { selection: click.selection.or(selection), ..store.place };
            if let Some(fold) = click.fold {
                controls.change(|options| {
                    options.browsing.unfolded.push(fold);
                    options.browsing.around = click.row;
                });
            } else if click.step.is_some() || click.function.is_some() {
                let function = click.function.map(GlobalId).or(function);
                store.dispatch(Action::Go(Place { function, step: click.step.map_or(step, StepId), ..place }));
            } else {
                controls.select_in_view(&store, place.selection, click.row, shown_block);
            }
        }
    };

    let answer = fetched.data.clone().filter(|answer| tab_of(&answer.body) == tab);
    let body = match (failure(&fetched), answer.clone()) {
        _ if tab == Tab::Scalars => html! { <ScalarsView /> },
        (Some(failure), _) => html! { <div class="empty">{failure}</div> },
        (_, None) => html! { <p class="empty waiting">{"Loading…"}</p> },
        (_, Some(answer)) => match &answer.body {
            Body::Cfg(_) => html! { <cfg::CfgView {answer} {controls} /> },
            Body::Ir(_) | Body::Assembly(_) => html! { <ir::IrView {answer} {controls} is_stale={fetched.loading} /> },
            Body::Loops(loops) => lists::loops(&answer, loops),
            Body::Metadata(_) => html! { <metadata::MetadataView {answer} {controls} /> },
            Body::Remarks(remarks) => lists::remarks(remarks, &controls),
        },
    };
    // `data-step` is the step that has been drawn, for a test or a benchmark to wait for.
    let drawn = answer.filter(|_| !fetched.loading).map(|answer| answer.step.to_string());
    html! {
        <div ref={node} class="step-panel" data-step={drawn} data-view={format!("{tab:?}").to_lowercase()}
            {onclick} onkeydown={lines::on_key}>
            {body}
        </div>
    }
}

fn tab_of(body: &Body) -> Tab {
    match body {
        Body::Cfg(_) => Tab::Cfg,
        Body::Loops(_) => Tab::Loops,
        Body::Metadata(_) => Tab::Metadata,
        Body::Ir(_) => Tab::Ir,
        Body::Remarks(_) => Tab::Remarks,
        Body::Assembly(_) => Tab::Assembly,
    }
}

/// The strip above a view: its controls, and then the notice or else a summary.
fn toolbar(answer: &Answer, summary: &str, start: Html, end: Html) -> Html {
    let status = match &answer.notice {
        Some(notice) => {
            html! { <span class="step-status ellipsis" title={notice.text()}>{lines::tokens(notice)}</span> }
        }
        None => html! { <span class="step-status ellipsis muted" title={summary.to_owned()}>{summary}</span> },
    };
    html! { <div class="step-bar">{start}{status}{end}</div> }
}

impl Options {
    /// Forgets what belonged to another trace, diff or selection.
    fn at(mut self, trace: &Option<TraceId>, place: Place) -> Self {
        if self.collapsed.0 != *trace {
            self.collapsed = (trace.clone(), Vec::new());
        }
        let old = self.browsing.place;
        if self.browsing.trace != *trace || old != (Place { selection: old.selection, ..place }) {
            self.browsing = Browsing { trace: trace.clone(), place, ..Browsing::default() };
        } else if old.selection != place.selection {
            (self.browsing.place, self.browsing.around, self.browsing.block) = (place, None, None);
        }
        self
    }

    fn view(&self, tab: Tab, [width, height]: [f64; 2]) -> Option<View> {
        let Browsing { unfolded, around, further_pages, has_scrolled, block, unfolded_blocks, .. } =
            self.browsing.clone();
        let lines = ir::rows_in(height);
        let rows = Some(ir::rows_to_fetch(lines, around.is_some()));
        Some(match tab {
            Tab::Cfg => View::Cfg(CfgOptions {
                detail: self.detail,
                overlay: self.overlay.unwrap_or(width < NARROW),
                collapsed: self.collapsed.1.clone(),
                whole: self.whole_graph,
                around: block,
                unfolded: unfolded_blocks,
            }),
            Tab::Loops => View::Loops,
            Tab::Metadata => View::Metadata {
                unchanged: self.unchanged,
                limit: METADATA_PAGE * (1 + further_pages),
                screen: (!has_scrolled).then_some(Screen { rows: lines, columns: ir::columns(width) }),
            },
            Tab::Ir => {
                let columns = ir::columns(if self.split { width / 2.0 } else { width });
                View::Ir(IrOptions { split: self.split, columns, whole: self.whole, unfolded, around, rows })
            }
            Tab::Assembly => View::Assembly(IrOptions { whole: self.directives, around, rows, ..IrOptions::default() }),
            Tab::Remarks => View::Remarks { all_steps: self.all_steps },
            Tab::Scalars | Tab::Source => return None,
        })
    }
}

impl Controls {
    fn change(&self, change: impl FnOnce(&mut Options)) {
        let mut options = self.options.clone();
        change(&mut options);
        self.set.set(options);
    }

    /// Selects what is in view, so the list must not scroll from this row, nor the graph leave this block.
    fn select_in_view(&self, store: &Store, selection: Option<Selection>, row: Option<u32>, block: Option<BlockId>) {
        self.change(|options| {
            let browsing = &mut options.browsing;
            (browsing.place, browsing.around, browsing.block) = (Place { selection, ..store.place }, row, block);
        });
        store.dispatch(Action::Select(selection));
    }

    /// Buttons of which one is pressed. `pick` is given the index of the one that is clicked.
    fn segmented(&self, label: &'static str, choices: &[&str], pressed: usize, pick: fn(&mut Options, usize)) -> Html {
        let button = |(index, text): (usize, &&str)| {
            let controls = self.clone();
            let onclick = move |_| controls.change(|options| pick(options, index));
            html! { <button type="button" aria-pressed={(index == pressed).to_string()} {onclick}>{*text}</button> }
        };
        html! { <div class="segmented" role="group" aria-label={label}>{for choices.iter().enumerate().map(button)}</div> }
    }
}

impl PartialEq for ViewProps {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.answer, &other.answer) && self.is_stale == other.is_stale && self.controls == other.controls
    }
}
