//! The list of labs, for the course or for a class, and the ways to join and to resume.

use api::lab::{LabCard, Seat, Shelf};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::confirm::{Question, use_confirm};
use super::{button, field, on_submit, outside_class, scroll_to, seat, set, trouble};
use crate::browser;
use crate::fetch::{Call, Problem, use_fetch};
use crate::ui::{CopyButton, Icon, Link, icon, prose, use_window_event};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub class: Option<String>,
}

#[component]
pub fn ShelfPage(props: &Props) -> Html {
    let mine = use_state_eq(|| seat::recall(&props.class));
    let (name, code) = (use_state(String::new), use_state(String::new));
    let problem = use_state(|| None::<Problem>);
    let joining = use_mut_ref(|| false);
    let fetched = use_fetch::<Shelf>(Some(Call::post("/page/labs/shelf", &*mine)));
    let (confirm, dialog) = use_confirm();
    let class = props.class.clone();
    use_window_event("storage", set(&mine).reform(move |_| seat::recall(&class)));
    let is_gone = fetched.problem.as_ref().is_some_and(|problem| problem.status == 404);
    let class = props.class.clone();
    use_effect_with((fetched.data.clone(), is_gone), move |(shelf, is_gone)| match shelf {
        _ if *is_gone => seat::leave_class(&class),
        Some(shelf) if shelf.student.is_some() && !shelf.preview => seat::enter_class(&class, &shelf.title),
        _ => {}
    });
    let course = |label: &'static str| html! { <Link to={seat::shelf_url(&None)} class="button">{label}</Link> };
    let Some(shelf) = &fetched.data else {
        return html! {
            <div class="lab-sheet">
                {trouble(fetched.problem.as_ref())}
                if is_gone { <div class="row">{course("Go to the public course")}</div> }
            </div>
        };
    };

    let seated = {
        let (mine, problem) = (mine.clone(), problem.clone());
        Callback::from(move |outcome: Result<Seat, Problem>| {
            problem.set(outcome.clone().err());
            let Ok(seat) = outcome else { return };
            seat::remember(&seat);
            if seat.class == mine.class {
                mine.set(seat);
            } else {
                browser::navigate(&seat::shelf_url(&seat.class));
            }
        })
    };
    let (vacant, typed_name, joined) = ((*mine).clone(), (*name).clone(), seated.clone());
    let join = on_submit(move || {
        let (vacant, name, joined, joining) = (vacant.clone(), typed_name.clone(), joined.clone(), joining.clone());
        // A double click must not make two students.
        if !joining.replace(true) {
            spawn_local(async move {
                joined.emit(seat::join(&vacant, name).await);
                joining.replace(false);
            });
        }
    });
    let (asked, take, ask) = (Seat { class: None, code: Some((*code).clone()) }, seated.clone(), confirm.clone());
    let resumed = Callback::from(move |outcome: Result<Seat, Problem>| {
        let replaced = outcome.as_ref().ok().and_then(|new| {
            let old = seat::recall(&new.class).code;
            if old == new.code { None } else { old }
        });
        let Some(replaced) = replaced else { return take.emit(outcome) };
        let act = take.reform(move |()| outcome.clone());
        ask.emit(Question {
            title: "Replace this machine's code?",
            body: only_way_back(&replaced),
            verb: "Replace it",
            act,
        });
    });
    let resume = on_submit(move || {
        let (call, resumed) = (Call::post("/page/labs/resume", &asked), resumed.clone());
        spawn_local(async move { resumed.emit(call.json().await) });
    });
    let vacant = Seat { class: props.class.clone(), code: None };
    let leave = Question {
        title: "Forget your code on this machine?",
        body: only_way_back(mine.code.as_deref().unwrap_or_default()),
        verb: "Forget it",
        act: seated.reform(move |()| Ok(vacant.clone())),
    };
    let leave = confirm.reform(move |_| leave.clone());

    let must_join = props.class.is_some() && shelf.student.is_none();
    let own_code = mine.code.clone().filter(|_| shelf.student.is_some());
    html! {
        <div class="lab-sheet">
            <div class="row wrap">
                <h1 class="spacer">{&shelf.title}</h1>
                <Link to="/labs/glossary" class="button">{"Glossary"}</Link>
                if !must_join { {button("", "Your code", Callback::from(|_| scroll_to("resume")))} }
                if props.class.is_none() { <Link to="/labs/new" class="button">{"Create a class"}</Link> }
                if props.class.is_some() { {course("Public course")} }
            </div>
            if props.class.is_none() { {outside_class()} }
            if must_join {
                <p class="lab-lead">{"Give a name that your teacher will know. Only your teacher sees it, and your answers."}</p>
                <form class="lab-line" onsubmit={join}>
                    {field("Your name", "name", &name, set(&name))}<button class="primary">{"Join the class"}</button>
                </form>
            } else {
                <p class="lab-lead">{match &shelf.student {
                    Some(name) if props.class.is_some() => format!("You are working as {name}."),
                    _ => "A course on what an optimizer does to your code, for anyone who knows C. \
                          Every answer is checked against real LLVM.".to_owned(),
                }}</p>
                <ol class="lab-cards">{for shelf.labs.iter().map(|lab| card(&props.class, lab))}</ol>
            }
            {trouble(problem.as_ref())}
            <div class="lab-boxes" id="resume">
                <section>
                    <h2>{"Continue on another machine"}</h2>
                    if let Some(code) = own_code {
                        <p>{"Your work is saved on the server under this code, until a year after its last use. \
                             Write it down; it is the only way back."}</p>
                        <div class="row wrap">
                            <code class="lab-code">{&code}</code><CopyButton label="Copy" text={code} />
                            {button("quiet", "Forget it on this machine", leave)}
                        </div>
                    } else {
                        <p>{"If you began elsewhere, enter your code."}</p>
                    }
                    <form class="lab-line" onsubmit={resume}>
                        {field("Resume with a code", "code", &code, set(&code))}<button>{"Resume"}</button>
                    </form>
                </section>
            </div>
            {dialog}
        </div>
    }
}

fn only_way_back(code: &str) -> Html {
    html! {
        <>
            <p>{"The work stays on the server, but this code is the only way back to it. Write it down first."}</p>
            <div class="row"><code class="lab-code">{code}</code><CopyButton label="Copy" text={code.to_owned()} /></div>
        </>
    }
}

fn card(class: &Option<String>, lab: &LabCard) -> Html {
    let done = lab.solved == lab.tasks;
    html! {
        <li class={classes!(done.then_some("done"))}>
            <Link to={seat::lab_url(class, &lab.id)}>
                <span><strong>{&lab.title}</strong><span class="muted">{prose(&lab.summary)}</span></span>
                <span class="muted">{lab.minutes.map(|minutes| format!("{minutes} min"))}</span>
                <span class={classes!("chip", done.then_some("ok"))}>
                    {done.then(|| icon(Icon::Check))}{format!("{} of {}", lab.solved, lab.tasks)}
                </span>
            </Link>
        </li>
    }
}
