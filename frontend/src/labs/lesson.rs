//! A lab's text, with the explorer beside it.

use api::lab::{Deed, InputView, Lesson, Part, Term};
use web_sys::Element;
use yew::prelude::*;

use super::desk::{Desk, task_of, use_desk};
use super::task::Task;
use super::{GLOSSARY, back, button, markup, outside_class, scroll_to, seat, set, trouble};
use crate::browser;
use crate::explorer::Explorer;
use crate::fetch::{Call, use_fetch};
use crate::state::{Store, use_store};
use crate::ui::{Icon, Link, highlighted, icon, icon_button, use_shortcuts};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub class: Option<String>,
    pub lab: String,
}

#[component]
pub fn LessonPage(props: &Props) -> Html {
    let (store, desk) = (use_store(), use_desk(&props.class, &props.lab));
    let term = use_state(|| None::<String>);
    let defined = term.clone();
    use_shortcuts(Callback::from(move |event: KeyboardEvent| {
        let closes = event.key() == "Escape" && defined.is_some();
        if closes {
            defined.set(None);
        }
        closes
    }));
    let declined = use_state(|| None);
    let terms = use_fetch::<Vec<Term>>(Some(Call::get(GLOSSARY))).data.unwrap_or_default();
    let state = desk.state();
    let resumed_at = state.pending.iter().find_map(task_of).map(|id| format!("task-{id}"));
    use_effect_with(state.lesson.is_some(), move |_| resumed_at.iter().for_each(|id| scroll_to(id)));

    let failure = state.failure.as_ref().filter(|(deed, _)| task_of(deed).is_none()).map(|(_, problem)| problem);
    let way_back = back(seat::shelf_url(&props.class), "All labs");
    let Some(lesson) = &state.lesson else {
        return html! { <div class="lab-sheet">{way_back}{trouble(failure)}</div> };
    };
    let (clicked, open_term) = (desk.clone(), set(&term));
    let onclick = move |event: MouseEvent| {
        let link = event.target_dyn_into::<Element>().and_then(|target| target.closest("a").ok()?);
        let data = |name| link.as_ref()?.get_attribute(name);
        match (data("data-show").and_then(|number| number.parse().ok()), data("data-term")) {
            (Some(number), _) => clicked.make(Deed::ShowLink(number)),
            (_, Some(id)) => open_term.emit(Some(id)),
            _ => return,
        }
        event.prevent_default();
    };
    // Without keys Yew pairs a list off from its end, and a lesson that grows would hand one task's state to another.
    let part = |(index, part): (usize, &Part)| {
        let drawn = match part {
            Part::Html(html) => markup(html),
            Part::Input(input) => input_block(&desk, input),
            Part::Task(task) => html! { <Task desk={desk.clone()} task={(**task).clone()} /> },
        };
        html! { <div key={index}>{drawn}</div> }
    };
    let parts: Html = lesson.parts.iter().enumerate().map(part).collect();
    let (card, to_edit) = (&lesson.card, store.to_edit.as_ref().map(std::rc::Rc::as_ptr));
    // A student who moves to another step needs the list of steps again.
    let shown_step = state.shown.as_ref().and_then(|shown| shown.place).map(|place| place.step);
    let is_pointing = state.pointing.is_some() && shown_step == Some(store.place.step);
    html! {
        <div class="lab-lesson">
            <article {onclick}>
                <header class="row">
                    {way_back}<span class="spacer" />
                    if let Some(code) = state.seat.code.as_ref().filter(|_| state.seated) {
                        <code class="muted" title="Your code. With it you can continue on another machine.">{code}</code>
                    }
                    <span class="chip lab-score">{format!("{} of {} done", card.solved, card.tasks)}</span>
                </header>
                if let Some(member) = &state.member {
                    <header class="lab-member muted">
                        <span class="ellipsis"><strong>{&member.class_title}</strong>{format!(" · working as {}", member.name)}</span>
                    </header>
                }
                <div class="lab-text">
                    if props.class.is_none() { {outside_class()} }
                    <h1>{&card.title}</h1>
                    {parts}
                    {ending(lesson, &props.class, state.next_lab.as_deref())}
                </div>
                if let Some(entry) = terms.iter().find(|entry| Some(&entry.id) == term.as_ref()) {
                    <aside class="lab-definition" role="status">
                        <div class="row">
                            <h2 class="spacer">{&entry.title}</h2>
                            {icon_button(Icon::Close, "Close the definition", set(&term).reform(|_| None))}
                        </div>
                        {markup(&entry.html)}
                    </aside>
                }
            </article>
            <section class={classes!("lab-stage", is_pointing.then_some("pointing"))} aria-label="Explorer">
                {caption(&desk, &store, lesson.llvm, is_pointing)}
                {trouble(failure)}
                if to_edit != *declined {
                    <div class="notice row">
                        <span class="spacer">{"A lab has no editor for this. "}
                            <a href={format!("/t/{}", store.trace.as_deref().unwrap_or_default())} target="_blank">
                                {"Open the run in the full explorer."}
                            </a>
                        </span>
                        {icon_button(Icon::Close, "Dismiss", set(&declined).reform(move |_| to_edit))}
                    </div>
                }
                <div class="lab-explorer">
                    // A new key frames the graph afresh, in the room that it now has.
                    if store.trace.is_some() { <><Explorer key={state.pointing.as_deref().unwrap_or_default()} embedded=true /></> }
                </div>
            </section>
        </div>
    }
}

fn input_block(desk: &Desk, input: &InputView) -> Html {
    let line = |line| html! { <>{highlighted(line, input.language.syntax(), false)}{"\n"}</> };
    html! {
        <figure class="lab-input">
            <figcaption class="row">
                <strong>{&input.name}</strong><code class="spacer">{&input.run}</code>
                {button("small", "Show", desk.on(Deed::ShowInput(input.name.clone())))}
            </figcaption>
            if !input.source.is_empty() { <pre class="code" tabindex="0">{for input.source.lines().map(line)}</pre> }
        </figure>
    }
}

/// Says which run the explorer shows.
fn caption(desk: &Desk, store: &Store, llvm: u32, is_pointing: bool) -> Html {
    let state = desk.state();
    let Some(shown) = &state.shown else { return html! { <header class="muted">{"Running LLVM…"}</header> } };
    // A what-if in the explorer leads to a run that the lab knows nothing of.
    let strayed = store.trace.as_deref() != Some(&shown.trace);
    let unfolded = desk.clone();
    html! {
        <header class="row">
            {button("small lab-return", "Back to the text", Callback::from(|_| browser::reveal(".lab-lesson > article")))}
            <strong>{&shown.input}</strong>
            <code class="ellipsis spacer" title={shown.run.clone()}>{&shown.run}</code>
            if shown.input_only {
                <span class="chip warning">{"Input only, until you predict"}</span>
            } else if shown.edited || strayed {
                <span class="chip altered">{if strayed { "Your what-if" } else { "Your edit" }}</span>
                {button("small", "Back to the lab's run", desk.on(Deed::ShowInput(shown.input.clone())))}
            } else if is_pointing {
                {button("small", "Show the steps", Callback::from(move |_| unfolded.stop_pointing()))}
            }
            <span class="muted">{format!("LLVM {llvm}")}</span>
        </header>
    }
}

fn ending(lesson: &Lesson, class: &Option<String>, next: Option<&str>) -> Html {
    if lesson.continues {
        return html! { <p class="lab-end muted">{"The lab continues after your prediction."}</p> };
    }
    let finished = lesson.card.solved == lesson.card.tasks;
    let (to, label) = next.map_or((seat::shelf_url(class), "All labs"), |lab| (seat::lab_url(class, lab), "Next lab"));
    html! {
        <p class="lab-end row">
            if finished { <span class="chip ok">{icon(Icon::Check)}{"You have finished this lab"}</span> }
            <span class="spacer" />
            <Link {to} class={classes!("button", finished.then_some("primary"))}>{label}</Link>
        </p>
    }
}
