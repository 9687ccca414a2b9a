//! Where a teacher picks labs, uploads or writes one, previews it and creates a class.

use std::cell::RefCell;
use std::rc::Rc;

use api::lab::{Created, LabCard, NewClass, Seat, Shelf};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::confirm::{Question, use_confirm};
use super::{button, field, on_submit, seat, set, sheet, trouble};
use crate::browser;
use crate::editor::CodeEditor;
use crate::fetch::{Call, Problem, use_fetch};
use crate::ui::{Icon, counted, icon, prose};

const DRAFT: &str = "passtrail.labs.draft";

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The lab begins from this snapshot.
    pub snapshot: Option<String>,
}

/// All but the draft. It is kept for as long as the tab is, or until the class is made, and the draft for good.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Plan {
    title: String,
    chosen: Vec<String>,
    has_draft: bool,
}

enum Status {
    Idle,
    Checking,
    Failed(Problem),
    Faults(Vec<(u32, String)>),
    /// The address of the preview.
    Sound(String),
}

/// The plan, and the way to change it. A change applies to the latest plan, even if it was begun before another.
struct Planner {
    key: String,
    plan: RefCell<Plan>,
    redraw: UseForceUpdateHandle,
}

#[component]
pub fn NewClassPage(props: &Props) -> Html {
    let course = use_fetch::<Shelf>(Some(Call::post("/page/labs/shelf", &Seat::default())));
    // Each snapshot has a draft of its own, so that beginning from one overwrites nothing.
    let key = format!("{DRAFT}.{}", props.snapshot.as_deref().unwrap_or_default());
    let text = use_state(|| browser::recall(&key));
    let redraw = use_force_update();
    let planner = use_memo((), |()| Planner::recall(key.clone(), props.snapshot.is_some(), redraw));
    let plan = planner.plan.borrow().clone();
    // With the text that was sent, of which alone it is true.
    let status = use_state(|| (Status::Idle, None::<String>));
    let (confirm, dialog) = use_confirm();

    let (set_text, including) = (set(&text), planner.clone());
    let write = Callback::from(move |text: Option<String>| {
        browser::remember(&key, text.as_deref());
        including.change(|plan| plan.has_draft = text.is_some());
        set_text.emit(text);
    });
    let (written, report) = (write.clone(), set(&status));
    let fetch_draft = Callback::from(move |url: String| {
        let (written, report) = (written.clone(), report.clone());
        spawn_local(async move {
            match Call::get(url).text().await {
                Ok(text) => written.emit(Some(text)),
                Err(problem) => report.emit((Status::Failed(problem), None)),
            }
        });
    });
    let begin = props.snapshot.as_ref().filter(|_| text.is_none()).map(|id| format!("/page/labs/draft/{id}"));
    let begun = fetch_draft.clone();
    use_effect_with((), move |()| begin.into_iter().for_each(|url| begun.emit(url)));
    let (old, written) = ((*text).clone().unwrap_or_default(), write.clone());
    let replace = Callback::from(move |new: Option<String>| {
        if old.trim().is_empty() || new.as_ref() == Some(&old) {
            return written.emit(new);
        }
        let (title, verb) =
            if new.is_some() { ("Replace your lab?", "Replace it") } else { ("Discard your lab?", "Discard it") };
        let body = html! {
            <>
                <p>{"The text in the editor is kept only in this browser, and cannot be brought back."}</p>
                <div class="row">{download("Download it first", old.clone())}</div>
            </>
        };
        confirm.emit(Question { title, body, verb, act: written.reform(move |()| new.clone()) });
    });
    let uploaded = replace.clone();
    let upload = move |event: Event| {
        let (input, uploaded) = (event.target_unchecked_into::<HtmlInputElement>(), uploaded.clone());
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        spawn_local(async move {
            if let Some(text) = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string()) {
                uploaded.emit(Some(text));
            }
            // So that the same file, once mended, can be chosen again.
            input.set_value("");
        });
    };

    let own_lab = if plan.has_draft { (*text).clone() } else { None };
    let class = NewClass { title: plan.title.clone(), course: plan.chosen.clone(), upload: own_lab, preview: false };
    let preview = NewClass { upload: (*text).clone(), preview: true, ..NewClass::default() };
    let (report, busy, sender) = (set(&status), matches!(status.0, Status::Checking), planner.clone());
    let send = Callback::from(move |class: NewClass| {
        let (report, planner, sent) = (report.clone(), sender.clone(), class.upload.clone());
        if !busy {
            report.emit((Status::Checking, None));
            spawn_local(
                async move { report.emit((create(class, &planner).await.unwrap_or_else(Status::Failed), sent)) },
            );
        }
    });
    let status = match &*status {
        (Status::Faults(_) | Status::Sound(_), sent) if *sent != *text => &Status::Idle,
        (status, _) => status,
    };
    let labs = course.data.as_ref().map_or(&[][..], |shelf| &shelf.labs);
    let minutes: u32 = labs.iter().filter(|lab| plan.chosen.contains(&lab.id)).filter_map(|lab| lab.minutes).sum();
    let error_line = if let Status::Faults(faults) = status { faults.first().map(|(line, _)| *line) } else { None };
    let contents = contents(&class);
    let (previewed, sample) = (send.reform(move |_| preview.clone()), "/page/labs/draft");
    let body = html! {
        <>
            <p class="lab-lead">{"You get a link for your students and a secret one for yourself. Nobody needs an account."}</p>
            <h2>{"Labs from the course "}if minutes > 0 { <span class="muted">{format!("about {minutes} minutes")}</span> }</h2>
            {trouble(course.problem.as_ref())}
            <div class="lab-picks">{for (1..).zip(labs).map(|(number, lab)| pick(number, lab, &planner))}</div>
            <h2>{"A lab of your own"}</h2>
            <p>{prose("A lab is one Markdown file. `docs/labs.md` in Passtrail's source describes it, and the sample has each kind of task.")}</p>
            if let Some(text) = &*text {
                <label class="check lab-include">
                    <input type="checkbox" checked={plan.has_draft} onchange={planner.on(|plan, _| plan.has_draft ^= true)} />
                    {"Include this lab in the class"}
                    if !plan.has_draft { <span class="muted">{"It is your draft, which this browser has kept."}</span> }
                </label>
                <div class="lab-editor" style="--lines: 15">
                    <CodeEditor value={text.clone()} on_change={write.reform(Some)} label="Lab file" {error_line} />
                </div>
            }
            <div class="row wrap">
                <label class="button lab-upload">{"Upload a file"}<input type="file" accept=".md,.txt" class="visually-hidden" onchange={upload} /></label>
                if let Some(text) = &*text {
                    {button("lab-preview", "Check and preview", previewed)}
                    {download("Download", text.clone())}
                    {button("quiet danger", "Discard", replace.reform(|_| None))}
                } else {
                    {button("", "Begin from the sample", fetch_draft.reform(move |_| sample.to_owned()))}
                }
            </div>
            <div role="status" class="stack">{notice(status)}</div>
            <form class="lab-line" onsubmit={on_submit(move || send.emit(class.clone()))}>
                {field("Name of the class", "title", &plan.title, planner.on(|plan, title| plan.title = title))}
                <button class="primary">{"Create the class"}</button>
            </form>
            <p class="muted lab-contents">{contents}</p>
            {dialog}
        </>
    };
    sheet("Create a class", body)
}

impl Planner {
    fn recall(key: String, has_draft: bool, redraw: UseForceUpdateHandle) -> Self {
        let stored = tab_storage().and_then(|storage| serde_json::from_str(&storage.get_item(&key).ok()??).ok());
        Planner { key, plan: RefCell::new(stored.unwrap_or(Plan { has_draft, ..Plan::default() })), redraw }
    }

    fn change(&self, change: impl FnOnce(&mut Plan)) {
        change(&mut self.plan.borrow_mut());
        let json = serde_json::to_string(&*self.plan.borrow()).unwrap_or_default();
        tab_storage().and_then(|storage| storage.set_item(&self.key, &json).ok());
        self.redraw.force_update();
    }

    fn on<E: 'static>(self: &Rc<Self>, change: impl Fn(&mut Plan, E) + 'static) -> Callback<E> {
        let planner = self.clone();
        Callback::from(move |event| planner.change(|plan| change(plan, event)))
    }
}

fn tab_storage() -> Option<web_sys::Storage> {
    browser::window().session_storage().ok()?
}

fn download(label: &str, text: String) -> Html {
    button("", label, Callback::from(move |_| _ = browser::download("lab.md", &text)))
}

fn contents(class: &NewClass) -> String {
    match (class.course.len(), class.upload.is_some()) {
        (0, false) => "The class has no lab yet.".to_owned(),
        (0, true) => "The class gets your own lab.".to_owned(),
        (count, false) => format!("The class gets {} from the course.", counted(count, "lab")),
        (count, true) => format!("The class gets {} from the course, and your own.", counted(count, "lab")),
    }
}

async fn create(class: NewClass, planner: &Planner) -> Result<Status, Problem> {
    Ok(match Call::post("/page/labs/classes", &class).json().await? {
        Created::Faults(faults) => Status::Faults(faults),
        Created::Class { join, first_lab, .. } if class.preview => {
            let seat = seat::join(&Seat { class: Some(join), code: None }, "the author".to_owned()).await?;
            Status::Sound(seat::lab_url(&seat.class, &first_lab))
        }
        Created::Class { secret, .. } => {
            planner.change(|plan| *plan = Plan::default());
            browser::navigate(&format!("/labs/class/{secret}"));
            Status::Idle
        }
    })
}

fn pick(number: u32, lab: &LabCard, planner: &Rc<Planner>) -> Html {
    let (id, checked) = (lab.id.clone(), planner.plan.borrow().chosen.contains(&lab.id));
    let onchange = planner.on(move |plan, _| {
        plan.chosen.retain(|chosen| *chosen != id);
        plan.chosen.extend((!checked).then(|| id.clone()));
    });
    html! {
        <label class="check">
            <input type="checkbox" name={lab.id.clone()} {checked} {onchange} />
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
                {"Every solution passes, and the wrong answers that were tried fail. "}
                <crate::ui::Link to={url.clone()}>{"Open the preview"}</crate::ui::Link>
                {", which lasts a day. Your draft stays here."}
            </span></div>
        },
    }
}
