//! The pane that holds the editor and its options.

use model::run::TraceRequest;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{CodeEditor, Draft, Tools, open_file, options};
use crate::browser;
use crate::state::Store;
use crate::ui::{Icon, button, icon, icon_button, problem_box};

const PLACEHOLDER: &str = "Paste LLVM IR, C or C++.\n\nA bug report, a mail or a pass dump will do.\nOr drop a file: text, bitcode or a .trail.";

pub fn pane(store: &Store, draft: &Draft, tools: &Tools) -> Html {
    let act = |act: fn(&Draft)| {
        let draft = draft.clone();
        Callback::from(move |_| act(&draft))
    };
    let clear = act(|draft| {
        draft.replace(TraceRequest { llvm: draft.request.llvm, ..gallery::blank_request() });
        browser::focus(".editor-pane textarea");
    });
    let on_change = {
        let draft = draft.clone();
        move |source| draft.edit(|request| (request.source, request.run_line) = (source, None))
    };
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
    let error_line = store.problem.as_ref().filter(|_| draft.is_at_fault()).and_then(|problem| problem.line);
    html! {
        <section class="editor-pane" aria-label="Input">
            <div class="bar">
                <h2 class="caption spacer">{"Input"}</h2>
                {button("quiet small clear", None, "Clear", clear)}
                <label class="button quiet small">{"Open a file…"}<input type="file" class="visually-hidden" onchange={on_file} /></label>
                {icon_button(Icon::Close, "Close the editor (e)", act(|draft| draft.show(false)))}
            </div>
            <CodeEditor label="IR, C or C++" value={draft.request.source.clone()} language={draft.request.language}
                placeholder={PLACEHOLDER} {error_line} {on_change} />
            {store.problem.as_deref().map(problem_box)}
            if draft.is_unsaved {
                <div class="notice warning">{icon(Icon::Warning)}{"The browser cannot store this draft, so a reload would lose it."}</div>
            }
            {options::form(draft, tools, store.run())}
        </section>
    }
}
