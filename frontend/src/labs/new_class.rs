//! Where a teacher picks labs, uploads or writes one, previews it and creates a class.

use api::lab::{Created, LabCard, NewClass, Seat, Shelf};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{button, field, on_submit, seat, set, sheet, trouble};
use crate::browser;
use crate::editor::CodeEditor;
use crate::fetch::{Call, Problem, use_fetch};
use crate::ui::{Icon, icon, prose};

const DRAFT: &str = "passtrail.labs.draft";

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The lab begins from this snapshot.
    pub snapshot: Option<String>,
}

enum Status {
    Idle,
    Checking,
    Failed(Problem),
    Faults(Vec<(u32, String)>),
    /// The address of the preview.
    Sound(String),
}

#[component]
pub fn NewClassPage(props: &Props) -> Html {
    let course = use_fetch::<Shelf>(Some(Call::post("/page/labs/shelf", &Seat::default())));
    let (title, chosen) = (use_state(String::new), use_state(Vec::<String>::new));
    // Each snapshot has a draft of its own, so that beginning from one overwrites nothing.
    let key = format!("{DRAFT}.{}", props.snapshot.as_deref().unwrap_or_default());
    let text = use_state(|| browser::recall(&key));
    let status = use_state(|| Status::Idle);

    let (set_text, report) = (set(&text), set(&status));
    let write = Callback::from(move |text: Option<String>| {
        browser::remember(&key, text.as_deref());
        set_text.emit(text);
        report.emit(Status::Idle);
    });
    let (written, report) = (write.clone(), set(&status));
    let fetch_draft = Callback::from(move |url: String| {
        let (written, report) = (written.clone(), report.clone());
        spawn_local(async move {
            match Call::get(url).text().await {
                Ok(text) => written.emit(Some(text)),
                Err(problem) => report.emit(Status::Failed(problem)),
            }
        });
    });
    let begin = props.snapshot.as_ref().filter(|_| text.is_none()).map(|id| format!("/page/labs/draft/{id}"));
    let begun = fetch_draft.clone();
    use_effect_with((), move |()| begin.into_iter().for_each(|url| begun.emit(url)));
    let uploaded = write.clone();
    let upload = move |event: Event| {
        let (input, uploaded) = (event.target_unchecked_into::<HtmlInputElement>(), uploaded.clone());
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        spawn_local(async move {
            uploaded.emit(JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string()));
            // So that the same file, once mended, can be chosen again.
            input.set_value("");
        });
    };

    let class =
        NewClass { title: (*title).clone(), course: (*chosen).clone(), upload: (*text).clone(), preview: false };
    let preview = NewClass { upload: class.upload.clone(), preview: true, ..NewClass::default() };
    let (report, busy) = (set(&status), matches!(*status, Status::Checking));
    let send = Callback::from(move |class: NewClass| {
        let report = report.clone();
        if !busy {
            report.emit(Status::Checking);
            spawn_local(async move { report.emit(create(class).await.unwrap_or_else(Status::Failed)) });
        }
    });
    let labs = course.data.as_ref().map_or(&[][..], |shelf| &shelf.labs);
    let minutes: u32 = labs.iter().filter(|lab| chosen.contains(&lab.id)).filter_map(|lab| lab.minutes).sum();
    let error_line = if let Status::Faults(faults) = &*status { faults.first().map(|(line, _)| *line) } else { None };
    let saved = class.upload.clone().unwrap_or_default();
    let (previewed, sample) = (send.reform(move |_| preview.clone()), "/page/labs/draft");
    let body = html! {
        <>
            <p class="lab-lead">{"You get a link for your students and a secret one for yourself. Nobody needs an account."}</p>
            <h2>{"Labs from the course "}if minutes > 0 { <span class="muted">{format!("about {minutes} minutes")}</span> }</h2>
            {trouble(course.problem.as_ref())}
            <div class="lab-picks">{for (1..).zip(labs).map(|(number, lab)| pick(number, lab, &chosen))}</div>
            <h2>{"A lab of your own"}</h2>
            <p>{prose("A lab is one Markdown file. `docs/labs.md` in Passtrail's source describes it, and the sample has each kind of task.")}</p>
            if let Some(text) = &*text {
                <div class="lab-editor" style="--lines: 15">
                    <CodeEditor value={text.clone()} on_change={write.reform(Some)} label="Lab file" {error_line} />
                </div>
            }
            <div class="row wrap">
                <label class="button lab-upload">{"Upload a file"}<input type="file" accept=".md,.txt" class="visually-hidden" onchange={upload} /></label>
                if text.is_some() {
                    {button("lab-preview", "Check and preview", previewed)}
                    {button("", "Download", Callback::from(move |_| _ = browser::download("lab.md", &saved)))}
                    {button("quiet danger", "Discard", write.reform(|_| None))}
                } else {
                    {button("", "Begin from the sample", fetch_draft.reform(move |_| sample.to_owned()))}
                }
            </div>
            <div role="status" class="stack">{notice(&status)}</div>
            <form class="lab-line" onsubmit={on_submit(move || send.emit(class.clone()))}>
                {field("Name of the class", "title", &title, set(&title))}<button class="primary">{"Create the class"}</button>
            </form>
        </>
    };
    sheet("Create a class", body)
}

async fn create(class: NewClass) -> Result<Status, Problem> {
    Ok(match Call::post("/page/labs/classes", &class).json().await? {
        Created::Faults(faults) => Status::Faults(faults),
        Created::Class { join, first_lab, .. } if class.preview => {
            let seat = seat::join(Some(join), "the author".to_owned()).await?;
            Status::Sound(seat::lab_url(&seat.class, &first_lab))
        }
        Created::Class { secret, .. } => {
            browser::navigate(&format!("/labs/class/{secret}"));
            Status::Idle
        }
    })
}

fn pick(number: u32, lab: &LabCard, chosen: &UseStateHandle<Vec<String>>) -> Html {
    let checked = chosen.contains(&lab.id);
    let mut toggled: Vec<String> = chosen.iter().filter(|id| **id != lab.id).cloned().collect();
    toggled.extend((!checked).then(|| lab.id.clone()));
    html! {
        <label class="check">
            <input type="checkbox" name={lab.id.clone()} {checked} onchange={set(chosen).reform(move |_| toggled.clone())} />
            {format!("{number}. {}", lab.title)}<span class="muted">{lab.minutes.map(|minutes| format!("{minutes} min"))}</span>
        </label>
    }
}

fn notice(status: &Status) -> Html {
    let fault = |(line, message): &(u32, String)| {
        html! { <div class="notice error">{icon(Icon::Warning)}<span>{format!("Line {line}: ")}{prose(message)}</span></div> }
    };
    match status {
        Status::Idle => Html::default(),
        Status::Checking => html! { <div class="notice">{"Trying the lab on real LLVM…"}</div> },
        Status::Failed(problem) => trouble(Some(problem)),
        Status::Faults(faults) => faults.iter().map(fault).collect(),
        Status::Sound(url) => html! {
            <div class="notice ok">{icon(Icon::Check)}<span>
                {"Every solution passes, and every wrong answer fails. "}
                <crate::ui::Link to={url.clone()}>{"Open the preview"}</crate::ui::Link>
                {", which lasts a day. Your draft stays here."}
            </span></div>
        },
    }
}
