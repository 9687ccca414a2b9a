//! The pane that holds the editor and its options.

use model::run::TraceRequest;
use page_state::editor::Editor;
use page_state::settings::Settings;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{CodeEditor, Draft, Tools, history, open_file, options};
use crate::browser;
use crate::fetch::problem;
use crate::state::{Action, Store};
use crate::ui::{Edge, Icon, Pane, button, icon, icon_button, problem_box, prose};

const PLACEHOLDER: &str = "Paste LLVM IR, C, C++ or Rust.\n\nA bug report, a mail or a pass dump will do.\nOr drop a file: text, bitcode or a .trail.";

pub fn pane(store: &Store, draft: &Draft, tools: &Tools, pane: &Pane, show_drafts: Callback<MouseEvent>) -> Html {
    let act = |act: fn(&Draft)| {
        let draft = draft.clone();
        Callback::from(move |_| act(&draft))
    };
    let clear = act(|draft| {
        draft.replace(TraceRequest { llvm: draft.request.llvm, ..gallery::blank_request() });
        browser::focus(".editor-pane textarea");
    });
    let on_change = draft.on(Editor::edit_text);
    let on_file = {
        let (store, draft) = (store.clone(), draft.clone());
        move |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            if let Some(file) = input.files().and_then(|files| files.get(0)) {
                open_file(file, store.clone(), draft.clone());
            }
            input.set_value("");
        }
    };
    let error_line = store.problem.as_ref().filter(|_| draft.is_at_fault(store)).and_then(|problem| problem.line);
    html! {
        <section class="editor-pane" aria-label="Input" style={pane.style("--width")}>
            <div class="bar">
                <h2 class="caption spacer">{"Input"}</h2>
                {button("quiet small show-drafts", None, "Drafts", show_drafts)}
                {button("quiet small clear", None, "Clear", clear)}
                <label class="button quiet small">{"Open a file…"}<input type="file" class="visually-hidden" onchange={on_file} /></label>
                {icon_button(Icon::Close, "Close the editor (e)", act(|draft| draft.show(false)))}
            </div>
            <CodeEditor label="IR, C, C++ or Rust" value={draft.request.source.clone()} language={draft.request.language}
                placeholder={PLACEHOLDER} {error_line} {on_change} />
            if let Some(fault) = &draft.fault {
                {problem_box(&problem(fault))}
            } else if let Some(problem) = &store.problem {
                {problem_box(problem)}
                if store.can_retry() && !draft.is_at_fault(store) { {button("small retry", None, "Try again", store.on(|| Action::Retry))} }
            }
            {after_new_text(draft)}
            if *draft.is_unsaved {
                <div class="notice warning">{icon(Icon::Warning)}{"The browser cannot store this draft, so a reload would lose it."}</div>
            }
            {options::form(draft, tools)}
            {pane.splitter("Width of the editor", ".editor-pane", Edge::Right)}
        </section>
    }
}

/// What became of the text that was here before, and of its settings.
fn after_new_text(draft: &Draft) -> Html {
    let line = |class: &'static str, text: String, label, onclick| {
        html! {
            <div class={classes!("notice", "handover", class)} role="status">
                <span class="spacer">{prose(&text)}</span>{button("link", None, label, onclick)}
            </div>
        }
    };
    let about = |settings: &Settings, class, opening: &str, label, act: fn(&mut Editor)| {
        let text = format!("{opening}: {}.", settings.describe());
        (!settings.is_empty()).then(|| line(class, text, label, draft.on(move |editor, _| act(editor))))
    };
    let bring_back = draft.on(|editor, _| {
        let displaced = history::drafts().into_iter().find(|saved| Some(&saved.id) == editor.displaced.as_ref());
        displaced.into_iter().for_each(|saved| editor.restore(saved));
    });
    html! { <>
        if draft.displaced.is_some() { {line("displaced", "Your earlier text is under Drafts.".into(), "Bring it back", bring_back)} }
        {about(&draft.dropped_settings, "dropped", "Left behind with the earlier text", "Use here too", Editor::use_dropped_settings)}
        {about(&draft.carried_settings, "carried", "Still set", "Reset", Editor::reset_carried_settings)}
    </> }
}
