//! The inspector: the selection with its history, and the step with its news.

use api::overview::{Card, Inspection, Line, Tone};
use api::whatif::Question;
use model::StepId;
use model::ledger::Pass;
use yew::prelude::*;

use super::lines::{cure_button, tag_chip, tone_icon, visit};
use crate::fetch::Fetched;
use crate::state::{Action, Store};
use crate::ui::{Icon, button, failure, icon, icon_button, number, prose, setting};
use crate::whatif::{DidItMatter, EventActions, StepActions};

/// About what fits beside the graph. The rest of a step's news is a click away.
const NEWS_IN_VIEW: usize = 6;

/// `unfolded` is the step whose news is listed in full.
pub fn inspector(store: &Store, inspection: &Fetched<Inspection>, unfolded: &UseStateHandle<Option<StepId>>) -> Html {
    let selection = inspection.data.as_ref().and_then(|found| found.selection.as_ref());
    let step = inspection.data.as_ref().map(|found| &found.step).filter(|_| !store.concealed);
    let in_codegen = inspection.data.as_ref().is_some_and(|found| found.in_codegen);
    html! {
        <aside class="inspector" aria-label="Inspector" tabindex="0">
            {failure(inspection)}
            {selection.map(|card| selection_card(store, card, in_codegen))}
            {step.map(|card| step_card(store, card, in_codegen, unfolded))}
            if store.place.selection.is_none() {
                <p class="hint">{"Select an annotation, loop, block or instruction to follow it."}</p>
            }
        </aside>
    }
}

fn selection_card(store: &Store, card: &Card, in_codegen: bool) -> Html {
    let entry = |line: &Line| {
        // Stock LLVM would not do again what a rule did, so there is nothing to try on it.
        let actions = line.event.clone().filter(|_| line.tone != Tone::Altered).map(|event| {
            html! { <EventActions {event} {in_codegen} key_name={card.title.trim_start_matches('!').to_owned()} /> }
        });
        entry(store, line, line.place.step == store.place.step, actions)
    };
    let docs = card.docs.clone().map(|href| {
        html! { <>{" "}<a {href} target="_blank" rel="noreferrer">{"LLVM's docs "}{icon(Icon::External)}</a></> }
    });
    html! {
        <section class="card selection">
            <div class="bar">
                <span class="caption spacer">{&card.kind}</span>
                {icon_button(Icon::Close, "Clear the selection (Esc)", store.on(|| Action::Select(None)))}
            </div>
            <h2>{&card.title}</h2>
            if let Some(hint) = card.hint.filter(|_| !store.concealed) { <div><DidItMatter question={Question::Hint(hint)} /></div> }
            if !store.concealed { <ol class="history" aria-label="History">{for card.lines.iter().map(entry)}{more(card)}</ol> }
            if !card.text.is_empty() { <p>{prose(&card.text)}{docs}</p> }
            {facts(card)}
        </section>
    }
}

fn step_card(store: &Store, card: &Card, in_codegen: bool, unfolded: &UseStateHandle<Option<StepId>>) -> Html {
    let is_selected = |line: &&Line| line.place.selection.is_some() && line.place.selection == store.place.selection;
    let mut lines: Vec<_> = card.lines.iter().filter(|line| !is_selected(line)).collect();
    let step = Some(store.place.step);
    let rest = if lines.len() > NEWS_IN_VIEW + 1 && **unfolded != step {
        let label = format!("and {} more", number(lines.split_off(NEWS_IN_VIEW).len() + card.more as usize));
        Some(html! { <li>{button("link unfold", None, &label, setting(unfolded, step))}</li> })
    } else {
        more(card)
    };
    html! {
        <section class={classes!("card", "this-step", card.tone.as_str())}>
            <div class="bar"><span class="caption">{&card.kind}</span></div>
            <h2>{tone_icon(card.tone)}{&card.title}</h2>
            if !card.text.is_empty() { <p>{prose(&card.text)}</p> }
            <ul class="step-news">{for lines.into_iter().map(|line| entry(store, line, false, None))}{rest}</ul>
            {facts(card)}
            if !in_codegen { <StepActions is_rule={card.title == Pass::RULE} /> }
        </section>
    }
}

fn entry(store: &Store, line: &Line, is_current: bool, actions: Option<Html>) -> Html {
    html! {
        <li aria-current={is_current.then_some("step")}>
            <button class="entry" onclick={visit(store, line.place)}>
                <span class="head">{tag_chip(line)}<span>{prose(&line.title)}</span><span class="aside">{&line.aside}</span></span>
                {for line.text.lines().map(|text| html! { <span class="text">{prose(text)}</span> })}
            </button>
            {cure_button(store, line)}
            {actions}
        </li>
    }
}

fn more(card: &Card) -> Option<Html> {
    (card.more > 0).then(|| html! { <li class="muted">{format!("and {} more", number(card.more as usize))}</li> })
}

fn facts(card: &Card) -> Html {
    let fact = |(name, value): &(String, String)| html! { <><dt>{name}</dt><dd>{prose(value)}</dd></> };
    html! { <dl class="facts">{for card.facts.iter().map(fact)}</dl> }
}
