//! The list of steps.

use api::overview::{Motion, Query, StepList, StepRow, StepsQuery, Tone};
use model::{StepId, StepState};
use yew::prelude::*;

use super::lines::tone_icon;
use super::use_page;
use crate::browser;
use crate::fetch::Call;
use crate::prefetch::use_view;
use crate::state::{Action, use_store};
use crate::ui::{Edge, Icon, Pane, VirtualList, failure, fate_icon, icon, icon_button, number, setting};

const ROW_HEIGHT: usize = 24;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub pane: Pane,
}

#[component]
pub fn Steps(props: &Props) -> Html {
    let store = use_store();
    let all = use_state(|| false);
    let (page, on_range) = use_page();
    let filter = StepsQuery { all: *all, text: store.step_filter.clone(), page, ..StepsQuery::default() };
    let fetched = use_view::<StepList, _>(&store, move |state| {
        let (scope, current, selection) = (state.scope(), state.place.step, state.place.selection);
        Call::overview(state, &Query::Steps(StepsQuery { scope, current, selection, ..filter.clone() }))
    });
    let list = fetched.data.clone();
    let (count, reveal) = list.as_ref().map_or((0, None), |list| (list.total, list.focus));
    let place = store.place;
    let row = move |index| match list.as_ref().and_then(|list| list.get(index)) {
        Some(row) => {
            let (is_current, is_base) = (row.step == place.step, Some(row.step) == place.base);
            html! { <Row row={row.clone()} {is_current} {is_base} /> }
        }
        None => html! { <div /> },
    };
    let (clicked, pressed) = (store.clone(), store.clone());
    let onclick = move |event: MouseEvent| {
        let Some(step) = step_under(&event) else { return };
        clicked.dispatch(if event.shift_key() { Action::SetBase(Some(step)) } else { Action::GoToStep(step) });
    };
    let onpointerdown = move |event: PointerEvent| {
        step_under(&event).into_iter().for_each(|step| pressed.expect(Motion::To(step)));
    };
    let (filtered, is_all) = (store.clone(), *all);
    let motion = |forwards| {
        store.on(move || Action::Move(if is_all { Motion::Step(forwards) } else { Motion::Change(forwards) }))
    };
    html! {
        <nav class="steps" aria-label="Steps" {onclick} {onpointerdown}>
            <div class="bar">
                <h2 class="caption">{"Steps"}</h2>
                <span class="muted spacer ellipsis position">
                    {reveal.map(|index| format!("{} of {}", number(index), number(count.saturating_sub(1))))}
                </span>
                {icon_button(Icon::Up, "Previous step (k)", motion(false))}
                {icon_button(Icon::Down, "Next step (j)", motion(true))}
            </div>
            <div class="bar filter">
                <input type="search" class="small spacer" placeholder="Filter" aria-label="Filter steps by pass or function"
                    value={store.step_filter.clone()} onkeydown={leave_on_enter}
                    oninput={move |event: InputEvent| filtered.dispatch(Action::FilterSteps(browser::value_of(&event)))} />
                <button class="small quiet all" aria-pressed={is_all.to_string()} title="Also list the steps that changed nothing"
                    onclick={setting(&all, !is_all)}>{"Unchanged"}</button>
            </div>
            {failure(&fetched)}
            <VirtualList label="List of steps" {count} row_height={ROW_HEIGHT} {row} {reveal} {on_range} />
            {props.pane.splitter("Width of the steps", ".steps", Edge::Right)}
        </nav>
    }
}

/// The keys that move by step do not work in a field, and Escape would empty this one.
fn leave_on_enter(event: KeyboardEvent) {
    if event.key() == "Enter" {
        event.target_unchecked_into::<web_sys::HtmlElement>().blur().ok();
    }
}

fn step_under(event: &Event) -> Option<StepId> {
    browser::closest(event, ".step-row")?.get_attribute("data-row")?.parse().ok().map(StepId)
}

#[derive(PartialEq, Properties)]
struct RowProps {
    row: StepRow,
    is_current: bool,
    is_base: bool,
}

/// It has no handlers, so a move draws only the two rows that it changes.
#[component]
fn Row(RowProps { row, is_current, is_base }: &RowProps) -> Html {
    let step = row.step;
    let state = match (row.state, row.tone) {
        _ if step == StepId(0) => None,
        (StepState::Skipped, Tone::Altered) => Some("off"),
        (StepState::Skipped | StepState::Crashed, _) => Some(row.state.as_str()),
        _ => None,
    };
    let fates: Vec<_> = row.fates.iter().map(|fate| fate.as_str()).collect();
    let title = format!(
        "Step {step}: {} {}\n{} {}\nShift-click to diff against it",
        row.pass,
        row.unit,
        row.state,
        fates.join(", ")
    );
    html! {
        <button class={classes!("step-row", format!("is-{}", row.state), row.tone.as_str(), row.lit.then_some("lit"))}
            aria-current={is_current.then_some("step")} {title} data-row={step.to_string()}>
            <span class="number">{step.0}</span>
            <span class="ellipsis spacer"><span class="pass">{&row.pass}</span><span class="unit">{&row.unit}</span></span>
            {state.map(|state| html! { <span class="state">{state}</span> })}
            {is_base.then(|| icon(Icon::Pin))}
            {for row.fates.iter().map(|&fate| html! { <span class={format!("glyph fate-{fate}")}>{fate_icon(fate)}</span> })}
            {tone_icon(row.tone)}
        </button>
    }
}
