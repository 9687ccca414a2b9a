//! The rules of a run: a list, presets, and a field for one's own.

use api::whatif::{UNSOUND_CAUTION, presets};
use model::rule::{Rule, glob_matches};
use model::{Action, catalog};
use page_state::editor::with_typed_rule;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::notice;
use crate::browser::value_of;
use crate::ui::{Icon, icon_button, prose};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub rules: Vec<Rule>,
    /// A rule that is still being typed. Whoever runs the request must take it too.
    pub typed: String,
    /// Given both.
    pub on_change: Callback<(Vec<Rule>, String)>,
}

#[component]
pub fn RulesField(Props { rules, typed, on_change }: &Props) -> Html {
    let (field, fault) = (use_node_ref(), use_state_eq(|| None));
    let add = {
        let (rules, on_change, field, fault) = (rules.clone(), on_change.clone(), field.clone(), fault.setter());
        Callback::from(move |()| {
            // Enter can come before the last keys have been drawn, so the field itself is asked.
            let typed = field.cast::<HtmlInputElement>().map(|field| field.value()).unwrap_or_default();
            match with_typed_rule(&rules, &typed) {
                _ if typed.is_empty() => {}
                Ok(rules) => on_change.emit((rules, String::new())),
                Err(_) => fault.set(typed.parse::<Rule>().err().map(|cause| (typed, cause))),
            }
        })
    };
    let fault = fault.as_ref().filter(|(faulty, _)| faulty == typed).map(|(_, cause)| cause.clone());
    let on_enter = add.clone();
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.ctrl_key() && !event.meta_key() {
            event.prevent_default();
            on_enter.emit(());
        }
    };
    let (kept, still_typed) = (rules.clone(), typed.clone());
    let oninput = on_change.reform(move |event: InputEvent| (kept.clone(), value_of(&event)));
    let on_change = on_change.reform(move |rules| (rules, still_typed.clone()));
    let old = rules.clone();
    let on_preset = on_change.reform(move |event: Event| {
        let preset = value_of(&event).parse().ok().and_then(|index: usize| presets().into_iter().nth(index));
        event.target_dyn_into::<HtmlSelectElement>().inspect(|select| select.set_selected_index(0));
        preset.map_or_else(|| old.clone(), |preset| preset.added_to(&old))
    });
    let listed = |rule: &Rule| {
        let others: Vec<Rule> = rules.iter().filter(|other| *other != rule).cloned().collect();
        let remove = icon_button(Icon::Close, "Remove this rule", on_change.reform(move |_| others.clone()));
        html! { <li><code>{rule.to_string()}</code>{remove}</li> }
    };
    html! {
        <div class="field rules" role="group" aria-label="Rules">
            <span>{"What-if rules, applied right after the pass that triggers them"}</span>
            if !rules.is_empty() { <ul>{for rules.iter().map(listed)}</ul> }
            <div class="row wrap">
                <select aria-label="Add a policy" onchange={on_preset}>
                    <option value="" selected=true>{"Add a policy…"}</option>
                    for (index, preset) in presets().into_iter().enumerate() {
                        <option value={index.to_string()} title={preset.description} selected=false>{preset.title}</option>
                    }
                </select>
                <input ref={field} class="mono" aria-label="A rule of your own" placeholder="KEY-GLOB:WHEN=ACTION, as in tbaa:dropped=restore"
                    spellcheck="false" value={typed.clone()} aria-invalid={fault.is_some().to_string()}
                    {oninput} {onkeydown} onblur={add.reform(drop)} />
            </div>
            if let Some(cause) = &fault { <div class="notice error" role="alert"><span>{prose(cause)}</span></div> }
            if rules.iter().any(may_be_unsound) { {notice("warning", UNSOUND_CAUTION)} }
        </div>
    }
}

/// Whether the rule can keep an annotation that LLVM trusts for correctness.
fn may_be_unsound(rule: &Rule) -> bool {
    rule.action != Action::Drop
        && catalog::all().any(|entry| entry.affects_correctness && glob_matches(&rule.keys, entry.key))
}
