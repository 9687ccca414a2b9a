//! The form that makes a second run to compare with the one in view.

use model::language::FrontEnd;
use model::run::{Run, TraceRequest};
use model::toolchain::ToolchainInfo;
use yew::prelude::*;

use super::RulesField;
use crate::browser::value_of;
use crate::editor::CodeEditor;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, use_store};
use crate::ui::{Icon, icon};

#[component]
pub fn RerunForm() -> Html {
    let store = use_store();
    let toolchains = use_fetch::<Vec<ToolchainInfo>>(Some(Call::get("/page/toolchains"))).data.unwrap_or_default();
    let edited = use_state(|| None::<TraceRequest>);
    let Some(run) = store.run() else { return Html::default() };
    let original = as_run(run);
    let request = (*edited).clone().unwrap_or_else(|| original.clone());

    let edit = |change: fn(&mut TraceRequest, String)| {
        let (request, edited) = (request.clone(), edited.setter());
        Callback::from(move |text| {
            let mut request = request.clone();
            change(&mut request, text);
            edited.set(Some(request));
        })
    };
    let (with_rules, setter) = (request.clone(), edited.setter());
    let on_rules = Callback::from(move |rules| setter.set(Some(TraceRequest { rules, ..with_rules.clone() })));
    let onsubmit = {
        let (store, mut request) = (store.clone(), request.clone());
        request.forget_stale_skips(&original);
        move |event: SubmitEvent| {
            event.prevent_default();
            store.dispatch(Action::RunAndCompare(request.clone()));
        }
    };
    let usable = toolchains.iter().filter(|toolchain| match run.language.row().front_end {
        Some(FrontEnd::Clang) => toolchain.clang,
        None => true,
    });
    let version = |toolchain: &ToolchainInfo| {
        let selected = request.llvm == Some(toolchain.llvm);
        html! { <option value={toolchain.llvm.to_string()} {selected}>{format!("LLVM {}", toolchain.version)}</option> }
    };
    html! {
        <form class="rerun stack" {onsubmit}>
            <div class="row wrap">
                <label class="field">
                    <span>{"Version"}</span>
                    <select name="llvm" onchange={edit(|request, text| request.llvm = text.parse().ok()).reform(|event| value_of(&event))}>
                        {for usable.map(version)}
                    </select>
                </label>
                <label class="field spacer">
                    <span>{"Pipeline"}</span>
                    <input name="passes" class="mono" spellcheck="false" value={request.passes.clone()}
                        oninput={edit(|request, text| request.passes = Some(text)).reform(|event: InputEvent| value_of(&event))} />
                </label>
            </div>
            <RulesField rules={request.rules.clone()} on_change={on_rules} />
            <details>
                <summary>{"Change the input"}</summary>
                <div class="rerun-input">
                    <CodeEditor value={request.source.clone()} label="The other run's input" language={run.language}
                        on_change={edit(|request, text| request.source = text)} />
                </div>
            </details>
            <div><button class="primary" disabled={store.job.is_some()}>{icon(Icon::Play)}{"Run and compare"}</button></div>
        </form>
    }
}

/// The request with the version and pipeline that it turned out to mean.
fn as_run(run: &Run) -> TraceRequest {
    let llvm = run.major_version();
    TraceRequest { llvm, passes: run.request.passes.clone().or(Some(run.passes.clone())), ..run.request.clone() }
}
