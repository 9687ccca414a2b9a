//! The list of steps.

use api::overview::{Motion, Query, StepList, StepRow, StepsQuery, Tone};
use model::{StepId, StepState};
use yew::prelude::*;

use super::lines::tone_icon;
use super::use_page;
use crate::browser;
use crate::fetch::Call;
use crate::prefetch::use_view;
use crate::state::{Action, Store, use_store};
use crate::ui::{Icon, VirtualList, fate_icon, icon, icon_button, number, setting};

const ROW_HEIGHT: usize = 24;

#[component]
pub fn Steps() -> Html {
    let store = use_store();
    let (all, text) = (use_state(|| false), use_state(String::new));
    let (page, on_range) = use_page();
    let filter = StepsQuery { all: *all, text: (*text).clone(), page, ..StepsQuery::default() };
    let list = use_view::<StepList, _>(&store, move |state| {
        let (scope, current, selection) = (state.scope(), state.place.step, state.place.selection);
        Call::overview(state, &Query::Steps(StepsQuery { scope, current, selection, ..filter.clone() }))
    })
    .data;
    let (count, reveal) = list.as_ref().map_or((0, None), |list| (list.total, list.focus));
    let row = {
        let store = store.clone();
        move |index| list.as_ref().and_then(|list| list.get(index)).map_or(html! { <div /> }, |step| row(&store, step))
    };
    let (setter, is_all) = (text.setter(), *all);
    let motion = |forwards| {
        store.on(move || Action::Move(if is_all { Motion::Step(forwards) } else { Motion::Change(forwards) }))
    };
    html! {
        <nav class="steps" aria-label="Steps">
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
                    value={(*text).clone()} oninput={move |event: InputEvent| setter.set(browser::value_of(&event))} />
                <button class="small quiet all" aria-pressed={is_all.to_string()} title="Also list the steps that changed nothing"
                    onclick={setting(&all, !is_all)}>{"Unchanged"}</button>
            </div>
            <VirtualList label="List of steps" {count} row_height={ROW_HEIGHT} {row} {reveal} {on_range} />
        </nav>
    }
}

fn row(store: &Store, row: &StepRow) -> Html {
    let (step, is_current) = (row.step, row.step == store.place.step);
    let dispatch = store.clone();
    let onclick = move |event: MouseEvent| {
        dispatch.dispatch(if event.shift_key() { Action::SetBase(Some(step)) } else { Action::GoToStep(step) });
    };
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
            aria-current={is_current.then_some("step")} tabindex={if is_current { "0" } else { "-1" }} {title} {onclick}
            onpointerdown={store.expect(Motion::To(step))}>
            <span class="number">{step.0}</span>
            <span class="ellipsis spacer"><span class="pass">{&row.pass}</span><span class="unit">{&row.unit}</span></span>
            {state.map(|state| html! { <span class="state">{state}</span> })}
            {(store.place.base == Some(step)).then(|| icon(Icon::Pin))}
            {for row.fates.iter().map(|&fate| html! { <span class={format!("glyph fate-{fate}")}>{fate_icon(fate)}</span> })}
            {tone_icon(row.tone)}
        </button>
    }
}
