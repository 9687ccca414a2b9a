//! The form of an edit task: its goals, and the parts of the run that may be changed.

use api::lab::{Answer, Deed, Edit, Form};
use yew::prelude::*;

use super::task::Props;
use super::{button, field, markup, on_submit};
use crate::browser;
use crate::editor::CodeEditor;
use crate::ui::{Icon, icon};

#[component]
pub fn EditForm(Props { desk, task }: &Props) -> Html {
    // What has not been sent is kept in the browser, so that a reload loses nothing.
    let code = desk.state().seat.code.clone().unwrap_or_default();
    let key = format!("passtrail.labs.edit.{code}.{}.{}", desk.lab, task.id);
    let unsent = use_state(|| browser::recall(&key).and_then(|json| serde_json::from_str::<Edit>(&json).ok()));
    let Form::Edit { language, start, latest, error_line, goals } = &task.form else { return Html::default() };
    let edit = unsent.as_ref().or(latest.as_ref()).unwrap_or(start);

    let (setter, stored) = (unsent.setter(), key.clone());
    let replace = Callback::from(move |edit: Edit| {
        browser::remember(&stored, serde_json::to_string(&edit).ok().as_deref());
        setter.set(Some(edit));
    });
    let change = |part: fn(&mut Edit) -> &mut Option<String>| {
        let edit = edit.clone();
        replace.reform(move |text| {
            let mut edit = edit.clone();
            *part(&mut edit) = Some(text);
            edit
        })
    };
    let is_checked = Some(edit) == latest.as_ref();
    if is_checked {
        browser::remember(&key, None);
    }
    let (sent, deed) = (desk.clone(), Deed::Answer(task.id.clone(), Answer::Edit(edit.clone())));
    let goal = |(html, met): &(String, Option<bool>)| {
        let (class, mark, words) = match met {
            Some(true) => ("met", icon(Icon::Check), "Met:"),
            Some(false) => ("unmet", icon(Icon::Close), "Not met:"),
            None => ("open", Html::default(), "Goal:"),
        };
        html! { <li {class}><span>{mark}</span><span class="visually-hidden">{words}</span>{markup(html)}</li> }
    };
    let first = start.clone();
    html! {
        <form class="stack" onsubmit={on_submit(move || sent.make(deed.clone()))}>
            <ul class="lab-goals">{for goals.iter().map(goal)}</ul>
            if let (Some(source), Some(original)) = (&edit.source, &start.source) {
                <div class="lab-editor" style={format!("--lines: {}", original.lines().count())}>
                    <CodeEditor value={source.clone()} on_change={change(|edit| &mut edit.source)} label="Input"
                        language={Some(*language)} error_line={error_line.filter(|_| is_checked)} />
                </div>
            }
            {edit.passes.as_ref().map(|passes| field("Pipeline", "passes", passes, change(|edit| &mut edit.passes)))}
            {edit.rules.as_ref().map(|rules| field("Rules", "rules", rules, change(|edit| &mut edit.rules)))}
            <div class="lab-line">
                <button class="primary">{icon(Icon::Play)}{"Run and check"}</button>
                if edit != start { {button("quiet", "Start over", replace.reform(move |_| first.clone()))} }
            </div>
        </form>
    }
}
