//! One task: its question, the means to answer, the reply and the hints.

use api::lab::{Answer, Deed, Form, TaskView};
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::desk::{Desk, task_of};
use super::edit::EditForm;
use super::{button, field, markup, on_submit, set, trouble};
use crate::state::use_store;
use crate::ui::{Icon, icon};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub desk: Desk,
    pub task: TaskView,
}

#[component]
pub fn Task(Props { desk, task }: &Props) -> Html {
    let store = use_store();
    let typed = use_state(String::new);
    let state = desk.state();
    let answer = |answer| Deed::Answer(task.id.clone(), answer);
    let is_mine = |deed: &Deed| task_of(deed) == Some(&task.id);
    let show = desk.on(Deed::ShowTask(task.id.clone()));
    let in_view = |shown: &api::lab::Shown| shown.input == task.input && !shown.edited;
    let in_view = state.shown.as_ref().is_some_and(in_view);

    let (kind, form) = match &task.form {
        Form::Ask { predict, choices } => {
            let choice = |choice: &String| {
                let (chosen, onclick) = (*choice == task.answer, desk.on(answer(Answer::Text(choice.clone()))));
                html! {
                    <button type="button" class="lab-choice" aria-pressed={chosen.to_string()} disabled={task.solved} {onclick}>
                        {choice}
                    </button>
                }
            };
            let (sent, deed) = (desk.clone(), answer(Answer::Text((*typed).clone())));
            let form = html! {
                <form class="lab-line" onsubmit={on_submit(move || sent.make(deed.clone()))}>
                    {for choices.iter().map(choice)}
                    if choices.is_empty() && !task.solved {
                        {field("Your answer", "answer", &typed, set(&typed))}<button class="primary">{"Check"}</button>
                    }
                    if !in_view && !task.solved { {button("quiet lab-aside", "Show the input", show)} }
                </form>
            };
            (if *predict { "Predict" } else { "Find out" }, form)
        }
        Form::Point(noun) => {
            let trace = store.trace.as_deref().unwrap_or_default().to_owned();
            let check = desk.on(answer(Answer::Point(trace, store.place)));
            let ready = in_view && store.place.selection.is_some();
            let is_there = state.pointing.as_ref() == Some(&task.id);
            let form = html! {
                if !task.solved {
                    <div class="lab-line">
                        {button(if is_there || ready { "lab-where" } else { "lab-where primary" }, "Show me where", show)}
                        {button(if ready { "lab-check primary" } else { "lab-check" }, &format!("Check the selected {noun}"), check)}
                    </div>
                }
            };
            ("Point", form)
        }
        Form::Edit { .. } => ("Edit", html! { <EditForm desk={desk.clone()} task={task.clone()} /> }),
    };

    let checking = state.pending.iter().any(|deed| is_mine(deed) && matches!(deed, Deed::Answer(..)));
    let failure = state.failure.as_ref().filter(|(deed, _)| is_mine(deed)).map(|(_, problem)| problem);
    // A reply can land below the fold.
    let (status, was_checking) = (use_node_ref(), use_mut_ref(|| false));
    let replied = status.clone();
    use_effect_with(checking, move |checking| {
        if let (true, Some(status)) = (was_checking.replace(*checking), replied.cast::<Element>()) {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            status.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
    let hint = |(index, html): (usize, &String)| {
        html! { <div class="lab-hint"><span class="caption">{format!("Hint {}", index + 1)}</span>{markup(html)}</div> }
    };
    html! {
        <section id={format!("task-{}", task.id)} class={classes!("lab-task", task.solved.then_some("solved"))}>
            <header class="row">
                <span class="caption spacer">{format!("Task {} · {kind}", task.number)}</span>
                if task.solved {
                    <span class="chip ok">{icon(Icon::Check)}{"Done"}</span>
                } else if task.hints_left > 0 {
                    {button("small quiet lab-more", &format!("Hint ({} left)", task.hints_left), desk.on(Deed::Hint(task.id.clone())))}
                }
            </header>
            {markup(&task.ask_html)}
            if !task.solved { {for task.hints_html.iter().enumerate().map(hint)} }
            {form}
            <div role="status" ref={status}>
                if checking {
                    <div class="notice muted">{"Checking…"}</div>
                } else if failure.is_some() {
                    {trouble(failure)}
                } else {
                    {reply(task, in_view && !store.concealed)}
                }
            </div>
        </section>
    }
}

fn reply(task: &TaskView, revealed: bool) -> Html {
    let Some(right) = task.right else { return Html::default() };
    let (class, glyph) = if right { ("notice ok", Icon::Check) } else { ("notice warning", Icon::Warning) };
    let verdict = match (&task.form, right) {
        (Form::Edit { .. }, true) => "That does it.".to_owned(),
        (Form::Edit { .. }, false) => "Not yet.".to_owned(),
        (_, true) => format!("Yes: {}.", task.answer),
        (Form::Point(_), false) => "Not that one.".to_owned(),
        (Form::Ask { predict: true, .. }, false) if revealed => {
            format!("“{}” is not it. See what happened, then answer again.", task.answer)
        }
        (_, false) => format!("“{}” is not it.", task.answer),
    };
    html! { <div {class}>{icon(glyph)}<div><strong>{verdict}</strong>{markup(&task.response_html)}</div></div> }
}
