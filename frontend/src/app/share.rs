//! Makes a permalink, and says what can be done with one.

use std::rc::Rc;

use api::{NewSnapshot, ServerInfo, Snapshot, SnapshotLink};
use serde_json::Value;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::editor::{Draft, Tools};
use crate::fetch::{Call, Problem};
use crate::state::{Action, Store, use_store};
use crate::ui::{CopyButton, Dialog, Icon, button, counted, icon, picker, problem_box};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub server: Rc<ServerInfo>,
    /// The editor holds something other than the trace in view.
    pub is_edited: bool,
    pub on_close: Callback<()>,
}

#[derive(Clone)]
enum Stage {
    Asking(Option<Problem>),
    Saving,
    Made(Rc<Snapshot>),
}

#[component]
pub fn Share(props: &Props) -> Html {
    let store = use_store();
    let stage = use_state(|| Stage::Asking(None));
    let confirm = {
        let (store, stage) = (store.clone(), stage.setter());
        Callback::from(move |_| {
            let (store, stage) = (store.clone(), stage.clone());
            stage.set(Stage::Saving);
            spawn_local(async move {
                stage.set(make(&store).await.map_or_else(|problem| Stage::Asking(Some(problem)), Stage::Made));
            });
        })
    };
    let is_altered = store.run().is_some_and(|run| run.request.is_altered());
    let body = match &*stage {
        _ if !props.server.can_share => html! {
            <>
                <p>{"This server ends with its command, so a link would not last. Send the trace itself instead."}</p>
                <div class="row">{download(&store)}</div>
            </>
        },
        Stage::Made(snapshot) => html! {
            <>
                <p><strong>{&snapshot.title}</strong></p>
                <div class="row">
                    <input class="mono spacer permalink" readonly=true aria-label="Permalink" value={snapshot.url.clone()} />
                    <CopyButton label="Copy link" text={snapshot.url.clone()} />
                </div>
                <div class="row wrap">{uses(&store, snapshot)}</div>
            </>
        },
        Stage::Asking(_) | Stage::Saving => html! {
            <>
                if props.is_edited { {earlier_run(&store)} }
                <p>
                    {"A permalink keeps "}<strong>{if props.is_edited { "that run's input" } else { "your input" }}</strong>
                    {", its options, the whole trace and this view on the server "}<strong>{"for good"}</strong>
                    {". Anyone who has the link can read them, and only the server's operator can delete them."}
                </p>
                <p class="muted">{format!("Without one, this trace is deleted after {} unused.", lifetime(&props.server))}</p>
                if let Stage::Asking(Some(problem)) = &*stage { {problem_box(problem)} }
                <div class="row">
                    <span class="spacer" />
                    {button("", None, "Cancel", props.on_close.reform(drop))}
                    <button class="primary confirm" disabled={matches!(*stage, Stage::Saving)} onclick={confirm}>
                        {if props.is_edited { "Share the earlier run" } else { "Make a permalink" }}
                    </button>
                </div>
            </>
        },
    };
    html! {
        <Dialog title="Share" class="share" on_close={&props.on_close}>
            <div class="stack">
                if is_altered {
                    <div class="notice altered">{icon(Icon::Flask)}{"This run was altered from stock LLVM, and the link says so."}</div>
                }
                {body}
            </div>
        </Dialog>
    }
}

/// Says that what would be shared is not what the editor holds.
fn earlier_run(store: &Store) -> Html {
    let source = store.run().map_or("", |run| &run.request.source);
    let start: Vec<_> = source.lines().filter(|line| !line.trim().is_empty()).take(4).collect();
    html! {
        <div class="notice warning earlier-run">
            {icon(Icon::Warning)}
            <div>
                {"What is in the editor has not been traced. A link would show the earlier run, whose input begins:"}
                <pre>{start.join("\n").chars().take(400).collect::<String>()}</pre>
            </div>
        </div>
    }
}

/// The strip above a snapshot.
pub fn strip(store: &Store, draft: &Draft, tools: &Tools, snapshot: &Snapshot) -> Html {
    let Some(head) = store.head.clone() else { return html! {} };
    let text = format!(" Traced with LLVM {}. It never changes.", head.run.llvm);
    let (toolchains, store_for_run) = (tools.toolchains.clone(), store.clone());
    let names = std::iter::once("Rerun on…".to_owned())
        .chain(toolchains.iter().map(|tool| format!("LLVM {}", tool.version)))
        .collect();
    let rerun = move |index: usize| {
        if let Some(tool) = index.checked_sub(1).and_then(|index| toolchains.get(index)) {
            let mut request = head.run.request.clone();
            if tool.version != head.run.llvm {
                request.skip.clear();
            }
            request.llvm = Some(tool.llvm);
            store_for_run.dispatch(Action::Run(request));
        }
    };
    let draft = draft.clone();
    html! {
        <div class="strip snapshot" role="region" aria-label="Snapshot">
            {icon(Icon::Link)}
            <span class="spacer"><strong>{"Snapshot."}</strong>{text}</span>
            {button("edit", Some(Icon::Edit), "Edit and rerun", (move |_| draft.show(true)).into())}
            {(!tools.toolchains.is_empty()).then(|| picker("Rerun on another LLVM", names, 0, rerun.into()))}
            {uses(store, snapshot)}
        </div>
    }
}

/// How long a trace lasts that nobody shared.
pub fn lifetime(server: &ServerInfo) -> String {
    match server.keep_hours as usize {
        hours if hours >= 48 && hours % 24 == 0 => counted(hours / 24, "day"),
        hours => counted(hours, "hour"),
    }
}

async fn make(store: &Store) -> Result<Rc<Snapshot>, Problem> {
    let mut view: Value =
        serde_json::from_str(&serde_json::to_string(&store.place).unwrap_or_default()).unwrap_or_default();
    if let Some(scope) = store.unusual_scope() {
        view["scope"] = scope.into();
    }
    let new = NewSnapshot {
        trace: store.trace.as_deref().unwrap_or_default().to_owned(),
        view,
        compare: store.baseline.as_deref().filter(|_| store.comparing).map(str::to_owned),
    };
    let link: SnapshotLink = Call::post("/api/v1/snapshots", &new).json().await?;
    let snapshot = Call::get(format!("/page/snapshots/{}", link.id)).json().await?;
    crate::browser::navigate(&format!("/s/{}", link.id));
    Ok(Rc::new(snapshot))
}

fn uses(store: &Store, snapshot: &Snapshot) -> Html {
    html! {
        <>
            <CopyButton label="Markdown summary" text={snapshot.markdown.clone()} />
            {download(store)}
            <a class="button" href={format!("/labs/new/{}", snapshot.id)} title="Begin a lab from this snapshot">{"Begin a lab"}</a>
        </>
    }
}

fn download(store: &Store) -> Html {
    html! { <a class="button trail-file" href={store.route("trail")} download="">{icon(Icon::Download)}{".trail"}</a> }
}
