//! The form that makes a second run to compare with the one in view.

use model::language::FrontEnd;
use model::run::{Run, TraceRequest};
use model::toolchain::ToolchainInfo;
use page_state::drafts::SavedDraft;
use page_state::editor::with_typed_rule;
use page_state::words;
use yew::prelude::*;

use super::RulesField;
use crate::browser::value_of;
use crate::editor::{CodeEditor, history};
use crate::fetch::{Call, problem, use_needed};
use crate::state::{Action, use_store};
use crate::ui::{Icon, icon, problem_box};

#[component]
pub fn RerunForm() -> Html {
    let store = use_store();
    let toolchains = use_needed::<Vec<ToolchainInfo>>(Some(Call::get("/page/toolchains"))).unwrap_or_default();
    let edited = use_state(|| None::<TraceRequest>);
    let (flags, rule, fault) = (use_state(|| None::<String>), use_state(String::new), use_state(|| None));
    let draft_id = use_memo((), |()| format!("compared-{}", js_sys::Math::random()));
    let typed = edited.as_ref().filter(|edited| store.run().is_some_and(|run| run.request.source != edited.source));
    // A text that is typed here is the user's own, as one in the editor is.
    use_effect_with(typed.filter(|typed| !typed.source.trim().is_empty()).cloned(), move |typed| {
        if let Some(request) = typed.clone() {
            let (id, saved_at) = (String::clone(&draft_id), js_sys::Date::now() as u64);
            history::save(SavedDraft { family: id.clone(), id, saved_at, traces: Vec::new(), request });
        }
    });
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
    let (with_rules, setter, rule_setter, cleared) = (request.clone(), edited.setter(), rule.setter(), fault.setter());
    let on_rules = Callback::from(move |(rules, typed)| {
        setter.set(Some(TraceRequest { rules, ..with_rules.clone() }));
        rule_setter.set(typed);
        cleared.set(None);
    });
    let flags_text = (*flags).clone().unwrap_or_else(|| words::join(&original.flags));
    let on_flags = move |event: InputEvent| flags.set(Some(value_of(&event)));
    let onsubmit = {
        let (store, fault) = (store.clone(), fault.setter());
        let other = other_run(&original, request.clone(), &flags_text, &rule).map_err(problem);
        move |event: SubmitEvent| {
            event.prevent_default();
            fault.set(other.clone().err());
            other.iter().for_each(|request| store.dispatch(Action::RunAndCompare(request.clone())));
        }
    };
    let usable = toolchains.iter().filter(|toolchain| match run.language.row().front_end {
        Some(FrontEnd::Clang) => toolchain.clang,
        Some(FrontEnd::Rustc) => run.major_version() == Some(toolchain.llvm),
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
                if run.language.is_compiled() {
                    <label class="field spacer">
                        <span>{"Flags for clang or rustc"}</span>
                        <input name="flags" class="mono" spellcheck="false" value={flags_text} oninput={on_flags} />
                    </label>
                }
            </div>
            <RulesField rules={request.rules.clone()} typed={(*rule).clone()} on_change={on_rules} />
            <details>
                <summary>{"Change the input"}</summary>
                <div class="rerun-input">
                    <CodeEditor value={request.source.clone()} label="The other run's input" language={run.language}
                        on_change={edit(|request, text| request.source = text)} />
                </div>
            </details>
            {fault.as_ref().map(problem_box)}
            <div><button class="primary" disabled={store.job.is_some()}>{icon(Icon::Play)}{"Run and compare"}</button></div>
        </form>
    }
}

fn other_run(
    original: &TraceRequest,
    mut request: TraceRequest,
    flags: &str,
    rule: &str,
) -> Result<TraceRequest, String> {
    request.flags = words::split(flags).ok_or("Nothing was run: the flags have a quote that is never closed.")?;
    request.rules = with_typed_rule(&request.rules, rule)?;
    request.passes.take_if(|passes| passes.trim().is_empty());
    request.forget_stale_level(original);
    request.forget_stale_skips(original);
    if request == *original {
        return Err(
            "This is the run in view. Change a setting or the input, to have another to compare it with.".into()
        );
    }
    Ok(request)
}

/// The request with the version and pipeline that it turned out to mean.
fn as_run(run: &Run) -> TraceRequest {
    let llvm = run.major_version();
    TraceRequest { llvm, passes: Some(run.passes.clone()), ..run.request.clone() }
}
