//! The pages of labs and classes. The server judges every answer and renders every text.

mod class;
mod confirm;
mod desk;
mod edit;
mod lesson;
mod new_class;
mod seat;
mod shelf;
mod task;

use api::lab::Term;
use yew::prelude::*;

use crate::fetch::{Call, use_fetch};
use crate::session::Session;
use crate::ui::{Icon, Link, icon};

const GLOSSARY: &str = "/page/labs/glossary";

#[derive(PartialEq, Properties)]
pub struct Props {
    /// `/labs`, or a path under it.
    pub path: AttrValue,
}

#[component]
pub fn LabsPage(props: &Props) -> Html {
    let parts: Vec<&str> = props.path.split('/').filter(|part| !part.is_empty()).skip(1).collect();
    let own = |part: &str| Some(part.to_owned());
    let lesson = |class: Option<String>, lab: &str| {
        html! { <Session concealed=true><lesson::LessonPage {class} lab={lab.to_owned()} /></Session> }
    };
    let page = match parts[..] {
        [] if let Some((class, _)) = seat::own_class() => html! { <shelf::ShelfPage class={Some(class)} /> },
        [] | ["course"] => html! { <shelf::ShelfPage class={None::<String>} /> },
        ["course", lab] => lesson(None, lab),
        ["join", class] => html! { <shelf::ShelfPage class={own(class)} /> },
        ["join", class, lab] => lesson(own(class), lab),
        ["glossary"] => html! { <Glossary /> },
        ["new", ref rest @ ..] => html! { <new_class::NewClassPage snapshot={rest.first().copied().and_then(own)} /> },
        ["class", secret] => html! { <class::ClassPage secret={secret.to_owned()} /> },
        _ => sheet("No such page", html! { <p>{"Check that the link is whole."}</p> }),
    };
    // The key gives each address a state of its own.
    html! { <><main class="labs" key={props.path.as_str()}>{page}</main></> }
}

#[component]
fn Glossary() -> Html {
    let terms = use_fetch::<Vec<Term>>(Some(Call::get(GLOSSARY)));
    let entry =
        |term: &Term| html! { <section id={term.id.clone()}><h2>{&term.title}</h2>{markup(&term.html)}</section> };
    let entries: Html = terms.data.iter().flat_map(|terms| terms.iter()).map(entry).collect();
    use_effect_with(terms.data.is_some(), |_| {
        let id = crate::browser::window().location().hash().unwrap_or_default();
        scroll_to(id.trim_start_matches('#'));
    });
    sheet("Glossary", html! { <>{trouble(terms.problem.as_ref())}{entries}</> })
}

/// A page of one column, with a way back to the course, or to the student's class.
fn sheet(title: &str, body: Html) -> Html {
    html! { <div class="lab-sheet">{back("/labs".to_owned(), "Labs")}<h1>{title}</h1>{body}</div> }
}

/// Tells a student who has a class that the public course is not part of it.
fn outside_class() -> Html {
    let Some((class, title)) = seat::own_class() else { return Html::default() };
    html! {
        <div class="notice warning lab-outside">{icon(Icon::Warning)}<span>
            {"This is the public course, and your teacher does not see these answers. "}
            <Link to={seat::shelf_url(&Some(class))}>{format!("Go back to {title}")}</Link>
        </span></div>
    }
}

fn back(to: String, label: &'static str) -> Html {
    html! { <Link {to} class="lab-back">{icon(Icon::Left)}{label}</Link> }
}

/// HTML that the server has made safe.
fn markup(html: &str) -> Html {
    html! { <div class="lab-prose">{Html::from_html_unchecked(html.to_owned().into())}</div> }
}

fn trouble(problem: Option<&crate::fetch::Problem>) -> Html {
    problem.map(crate::ui::problem_box).unwrap_or_default()
}

fn button(class: &'static str, label: &str, onclick: Callback<MouseEvent>) -> Html {
    crate::ui::button(class, None, label, onclick)
}

fn field(label: &'static str, name: &'static str, value: &str, on_change: Callback<String>) -> Html {
    let oninput = on_change.reform(|event: InputEvent| crate::browser::value_of(&event));
    html! {
        <label class="field"><span>{label}</span>
            <input {name} value={value.to_owned()} {oninput} autocomplete="off" autocapitalize="off" spellcheck="false" />
        </label>
    }
}

fn on_submit(act: impl Fn() + 'static) -> Callback<SubmitEvent> {
    Callback::from(move |event: SubmitEvent| {
        event.prevent_default();
        act();
    })
}

fn set<T: 'static>(state: &UseStateHandle<T>) -> Callback<T> {
    let setter = state.setter();
    Callback::from(move |value| setter.set(value))
}

fn scroll_to(id: &str) {
    crate::browser::document().get_element_by_id(id).inspect(|element| element.scroll_into_view());
}
