//! The explorer with all that surrounds it: header, editor, address and sharing.

use api::ServerInfo;
use api::overview::Head;
use gallery::blank_request;
use model::run::TraceRequest;
use page_state::settings::Settings;
use wasm_bindgen::JsCast;
use web_sys::ClipboardEvent;
use yew::prelude::*;

use super::{address, brand, examples, share, theme_button};
use crate::browser;
use crate::editor::{self, Draft, history, use_draft, use_tools};
use crate::explorer::{Explorer, key_table};
use crate::fetch::{Call, use_needed};
use crate::state::{Action, Store, use_store};
use crate::ui::{Dialog, Icon, button, counted, icon, icon_button, number, setting, use_shortcuts, use_window_event};

#[derive(Clone, Copy, PartialEq)]
enum Popup {
    Gallery,
    Drafts,
    Share,
    Keys,
}

#[component]
pub fn Workbench() -> Html {
    let store = use_store();
    let draft = use_draft(store.clone());
    let editor_pane = crate::ui::use_pane("editor", false);
    let snapshot = address::use_address(store.clone());
    let (popup, has_touched_pipeline) = (use_state(|| None), use_state_eq(|| false));
    let tools = use_tools(draft.request.llvm, draft.is_open || *has_touched_pipeline);
    let server = use_needed::<ServerInfo>(Some(Call::get("/page/server")));
    use_input_events(store.clone(), draft.clone());
    use_effect_with(store.head.as_deref().map(title), |title| {
        title.iter().for_each(|title| browser::document().set_title(title))
    });
    use_effect_with(draft.is_open, |_| browser::focus(".editor-pane textarea"));

    let act = |act: fn(&Draft)| {
        let draft = draft.clone();
        Callback::from(move |_| act(&draft))
    };
    let (comparing, has_trace, on_close) = (store.comparing, store.head.is_some(), setting(&popup, None));
    let is_welcoming = !has_trace && store.job.is_none() && (store.problem.is_some() || store.trace.is_none());
    html! {
        <div class={classes!("app", draft.is_open.then_some("editing"))}>
            <header class="top">
                {brand()}
                <div class="run-bar" onfocusin={setting(&has_touched_pipeline, true)}>
                    <button class="edit" aria-pressed={draft.is_open.to_string()} title="Paste or edit IR, C, C++ or Rust (e)"
                        onclick={act(|draft| draft.show(!draft.is_open))}>{icon(Icon::Edit)}{"Edit input"}</button>
                    {editor::llvm_picker(&draft, &tools, store.run())}
                    {editor::pipeline_field(&draft, &tools, store.run())}
                    <button class="primary run" title="Run (Ctrl+Enter)" onclick={act(Draft::run)}>{icon(Icon::Play)}{"Run"}</button>
                </div>
                <nav class="row">
                    {button("quiet show-examples", None, "Examples", setting(&popup, Some(Popup::Gallery)))}
                    <a class="button quiet" href="/labs">{"Labs"}</a>
                    <button class="quiet show-comparison" disabled={!has_trace} aria-pressed={comparing.to_string()}
                        onclick={store.on(move || Action::ShowComparison(!comparing))}>{"Compare"}</button>
                    <button class="show-share" disabled={!has_trace} onclick={setting(&popup, Some(Popup::Share))}>{icon(Icon::Link)}{"Share"}</button>
                    {theme_button()}
                    {icon_button(Icon::Keyboard, "Keys (?)", setting(&popup, Some(Popup::Keys)))}
                </nav>
            </header>
            {snapshot.as_ref().map(|snapshot| share::strip(&store, &draft, &tools, snapshot))}
            {snapshot.is_none().then(|| examples::introduction(&store, &draft, setting(&popup, Some(Popup::Gallery)))).flatten()}
            <main class="workbench">
                {draft.is_open.then(|| editor::pane(&store, &draft, &tools, &editor_pane, setting(&popup, Some(Popup::Drafts))))}
                <div class={classes!("results", is_welcoming.then_some("welcoming"))}>
                    <Explorer />
                    if is_welcoming {
                        <div class="empty welcome">
                            <p>{"Paste LLVM IR, C, C++ or Rust, and see what each pass does to each annotation."}</p>
                            {draft_of_expired_trace(&store, &draft)}
                            {button("", None, "Edit input", act(|draft| draft.show(true)))}
                            {button("", None, "Pick an example", setting(&popup, Some(Popup::Gallery)))}
                        </div>
                    }
                </div>
            </main>
            {status_bar(&store, &draft, server.as_deref().filter(|_| snapshot.is_none()))}
            {match (*popup, server) {
                (Some(Popup::Gallery), _) => examples::dialog(&store, &draft, on_close),
                (Some(Popup::Drafts), _) => history::dialog(&draft, on_close),
                (Some(Popup::Share), Some(server)) => html! { <share::Share {server} is_edited={draft.is_edited} {on_close} /> },
                (Some(Popup::Keys), _) => html! { <Dialog title="Keys" class="keys" {on_close}>{key_table()}</Dialog> },
                _ => html! {},
            }}
        </div>
    }
}

/// Offers to run the text again that a trace was made of, if this browser still has it.
fn draft_of_expired_trace(store: &Store, draft: &Draft) -> Option<Html> {
    let trace = store.trace.as_deref().filter(|_| store.has_expired())?;
    let saved = history::drafts().into_iter().find(|saved| saved.traces.iter().any(|known| known == trace))?;
    let draft = draft.clone();
    let onclick = move |_| {
        draft.update(|editor| editor.restore(saved.clone()));
        draft.run();
    };
    Some(button(
        "primary rerun-draft",
        Some(Icon::Play),
        "Run your draft again, with its latest settings",
        onclick.into(),
    ))
}

/// Input can arrive anywhere on the page: by a key, a paste or a dropped file.
#[hook]
fn use_input_events(store: Store, draft: Draft) {
    let current = draft.clone();
    use_shortcuts(Callback::from(move |event: KeyboardEvent| {
        (event.key() == "e").then(|| current.show(!current.is_open)).is_some()
    }));
    let current = draft.clone();
    let on_key = move |event: Event| match event.dyn_ref::<KeyboardEvent>().filter(|key| !key.default_prevented()) {
        Some(key) if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) => current.run(),
        Some(key) if key.key() == "Escape" => {
            browser::find(".editor-pane :focus, .top :focus, .bar :focus").iter().for_each(|field| drop(field.blur()))
        }
        _ => {}
    };
    use_window_event("keydown", on_key.into());
    let current = draft.clone();
    let on_paste = move |event: Event| {
        let text =
            event.dyn_ref::<ClipboardEvent>().and_then(|event| event.clipboard_data()?.get_data("text/plain").ok());
        if let Some(source) = text.filter(|text| !text.trim().is_empty() && !browser::is_typing(&event)) {
            event.prevent_default();
            current.replace(TraceRequest { source, llvm: current.request.llvm, ..blank_request() });
        }
    };
    use_window_event("paste", on_paste.into());
    use_window_event("dragover", (|event: Event| event.prevent_default()).into());
    let on_drop = move |event: Event| {
        if let Some(file) = event.dyn_ref::<DragEvent>().and_then(|event| event.data_transfer()?.files()?.get(0)) {
            event.prevent_default();
            editor::open_file(file, store.clone(), draft.clone());
        }
    };
    use_window_event("drop", on_drop.into());
}

/// `server` is given for a trace that will expire.
fn status_bar(store: &Store, draft: &Draft, server: Option<&ServerInfo>) -> Html {
    let Some(head) = &store.head else { return html! { <footer class="status" /> } };
    let language = head.run.language.row().title;
    let facts = [
        format!("{language} on LLVM {}", head.run.llvm),
        counted(head.functions as usize, "function"),
        counted(head.annotations as usize, "annotation"),
        format!(
            "{}, {} with changes",
            counted(head.steps.saturating_sub(1) as usize, "step"),
            number(head.changed_steps as usize)
        ),
    ];
    // With the editor shut, these would decide a run unseen. The header shows the pipeline.
    let settings = Settings::bound_to_text(&head.run.request).filter(|name, _| name != "passes").describe();
    let settings = (!settings.is_empty()).then(|| format!(" · {}", settings.replace('`', "")));
    let expiry = server.filter(|server| server.can_share).map(share::lifetime);
    html! {
        <footer class="status">
            <span class="spacer ellipsis">{facts.join(" · ")}{settings}</span>
            if draft.is_edited { <span class="chip warning stale">{"Edited since this run"}</span> }
            {expiry.map(|time| html! { <span class="expiry">{format!("Not shared: deleted after {time} unused")}</span> })}
        </footer>
    }
}

fn title(head: &Head) -> String {
    let altered = if head.run.request.is_altered() { "Altered run: " } else { "" };
    let news =
        head.headlines.first().filter(|line| line.tone.is_alarming()).map_or(&head.run.passes, |line| &line.title);
    format!("{altered}{} · Passtrail", news.replace('`', ""))
}
