//! What can be tried on one event, or on one step.

use api::whatif::{
    Difference, EventRef, Policy, Reduction, Restoration, Resumption, UNSOUND_CAUTION, policies, restores,
};
use model::ledger::Event;
use model::run::{Run, TraceRequest};
use model::{Class, Fate, Trigger, catalog};
use yew::prelude::*;

use super::policies::PoliciesDialog;
use super::{OnDemand, notice, use_on_demand};
use crate::browser;
use crate::fetch::Call;
use crate::state::{Action, Store, TraceId, use_store};
use crate::ui::{CopyButton, Dialog, Icon, button, icon, problem_box, prose, setting};

#[derive(PartialEq, Properties)]
pub struct EventProps {
    pub event: Event,
    pub key_name: AttrValue,
    /// It happened after the optimizer, whose final IR and passes are all that restoring compares and reducing runs.
    pub in_codegen: bool,
}

#[component]
pub fn EventActions(EventProps { event, key_name, in_codegen }: &EventProps) -> Html {
    let store = use_store();
    let about = EventRef { step: event.step, annotation: event.annotation, fate: event.fate };
    let call = |route| store.route(route).map(|url| Call::post(url, &about));
    let restoration = use_on_demand::<Restoration>(call("restore"));
    let reduction = use_on_demand::<Reduction>(call("reduce"));
    let backtrace = use_on_demand::<Vec<String>>(call("backtrace"));
    let shows_policies = use_state(|| false);
    let request = store.run().map(|run| &run.request);
    // A rule adds steps, so the number of a step that is turned off would then mean another.
    let can_restore = event.fate == Fate::Dropped && request.is_some_and(|request| request.skip.is_empty());
    let can_change_code = key_name.as_str() != Class::Variable.as_str();
    let restore_label = match request.is_some_and(|request| request.rules.iter().any(|rule| restores(rule, key_name))) {
        _ if restoration.fetched.loading => "Running…",
        true => "Compare with leaving it dropped",
        false => "Restore it and compare",
    };
    let offered = event.trigger.filter(|&when| when != Trigger::Dropped && can_rerun(&store)).map(|when| {
        let list = html! { <>
            <div>{button("small primary all-policies", None, "Compare all policies", setting(&shows_policies, true))}</div>
            {policy_list(&store, policies(when, key_name), key_name)}
        </> };
        match when {
            Trigger::Split => html! { <><h3>{"What should the pass have done?"}</h3>{list}</> },
            _ => html! { <details><summary>{"What if a rule decided?"}</summary>{list}</details> },
        }
    });
    html! {
        <div class="whatif stack">
            {offered.unwrap_or_default()}
            <div class="row wrap">
                if can_restore && !in_codegen && restoration.fetched.data.is_none() {
                    <button type="button" class="small primary" onclick={&restoration.start} disabled={restoration.fetched.loading}
                        title="See whether the final code changes when the annotation is put back">
                        {icon(Icon::Flask)}{restore_label}
                    </button>
                }
                if can_restore && can_change_code { <super::DidItMatter question={api::whatif::Question::Drop(about)} /> }
                if !in_codegen {
                    <button type="button" class="small" onclick={&reduction.start}
                        title="Find the smallest input on which this pass does the same, as a test for a bug report">{"Reduce"}</button>
                }
                if event.fate == Fate::Dropped && backtrace.fetched.data.is_none() {
                    <button type="button" class="small" onclick={&backtrace.start} disabled={backtrace.fetched.loading}
                        title="Run again, and name the function of LLVM that erased or replaced the carrier">
                        {if backtrace.fetched.loading { "Running…" } else { "Which function?" }}
                    </button>
                }
            </div>
            {restored(&store, &restoration)}
            {reduced(&store, &reduction)}
            {frames(&backtrace)}
            if let Some(when) = event.trigger.filter(|_| *shows_policies) {
                <PoliciesDialog event={about} {key_name} policies={policies(when, key_name)} on_close={setting(&shows_policies, false)} />
            }
        </div>
    }
}

#[derive(PartialEq, Properties)]
pub struct StepProps {
    /// The step is a rule's edit, which is no pass run to turn off.
    pub is_rule: bool,
}

#[component]
pub fn StepActions(&StepProps { is_rule }: &StepProps) -> Html {
    let store = use_store();
    let step = store.place.step;
    let resumption = use_on_demand::<Resumption>(store.route(&format!("resume/{step}")).map(Call::get));
    let editor = store.clone();
    use_effect_with(resumption.fetched.data.is_some(), {
        let (data, stop) = (resumption.fetched.data.clone(), resumption.stop.clone());
        move |_| {
            if let Some(resumption) = data {
                let note = resumption.note.replace(". ", ".\n; ");
                let source = format!("; The IR after step {step}.\n; {note}\n{}", resumption.request.source);
                editor.dispatch(Action::Edit(TraceRequest { source, ..resumption.request.clone() }));
                stop.emit(());
            }
        }
    });
    let is_off = store.run().is_some_and(|run| run.request.skip.contains(&step));
    let switch = rerun(&store, move |request| {
        // Later runs will have other numbers, so a later switch would land on the wrong pass.
        request.skip.retain(|&skipped| skipped < step);
        request.skip.extend((!is_off).then_some(step));
    });
    html! {
        <div class="whatif stack">
            <div class="row wrap">
                if step.0 > 0 && !is_rule && can_rerun(&store) {
                    <button type="button" class="small" onclick={switch}
                        title="Run again and compare. Pass runs that were turned off after this one come back on.">
                        {if is_off { "Turn this run back on" } else { "Turn off this run" }}
                    </button>
                }
                <button type="button" class="small" onclick={&resumption.start}
                    title="Take the IR after this step, edit it, and run the rest of the pipeline on it">
                    {icon(Icon::Edit)}{"Edit from here"}
                </button>
            </div>
            {resumption.fetched.problem.as_ref().map(problem_box).unwrap_or_default()}
        </div>
    }
}

/// The page is not sent an input that is too large to edit.
fn can_rerun(store: &Store) -> bool {
    store.run().is_some_and(|run| !run.request.source.is_empty())
}

/// Runs the request in view again on the same LLVM, changed, and compares the two.
fn rerun(store: &Store, change: impl Fn(&mut TraceRequest) + 'static) -> Callback<MouseEvent> {
    let head = store.head.clone();
    store.on(move || {
        let pinned = |run: &Run| TraceRequest { llvm: run.major_version(), ..run.request.clone() };
        let original = head.as_ref().map(|head| pinned(&head.run)).unwrap_or_default();
        let mut request = original.clone();
        change(&mut request);
        request.forget_stale_skips(&original);
        Action::RunAndCompare(request)
    })
}

fn policy_list(store: &Store, policies: Vec<Policy>, key: &str) -> Html {
    let button = |policy: Policy| {
        let (title, description) = (policy.title, policy.description.replace('`', ""));
        let in_force = store.run().is_some_and(|run| policy.rules.iter().all(|rule| run.request.rules.contains(rule)));
        let onclick = rerun(store, move |request| request.rules = policy.added_to(&request.rules));
        html! {
            <button type="button" class="small" title={description} aria-pressed={in_force.to_string()} {onclick}>{title}</button>
        }
    };
    html! { <>
        <div class="row wrap policies">{for policies.into_iter().map(button)}</div>
        if catalog::lookup(key).is_some_and(|entry| entry.affects_correctness) { {notice("warning", UNSOUND_CAUTION)} }
    </> }
}

fn frames(backtrace: &OnDemand<Vec<String>>) -> Html {
    if let Some(problem) = &backtrace.fetched.problem {
        return problem_box(problem);
    }
    let Some(frames) = &backtrace.fetched.data else { return Html::default() };
    if frames.is_empty() {
        return notice("", "Its carrier was neither erased nor replaced, and LLVM gives no sign of any other change.");
    }
    let names: Vec<_> = frames.iter().map(|name| format!("`{name}`")).collect();
    notice("backtrace", &format!("Its carrier was erased or replaced in {}.", names.join(", called from ")))
}

fn restored(store: &Store, restoration: &OnDemand<Restoration>) -> Html {
    if let Some(problem) = &restoration.fetched.problem {
        return problem_box(problem);
    }
    let Some(restored) = &restoration.fetched.data else { return Html::default() };
    let (store, trace) = (store.clone(), TraceId::from(restored.trace.as_str()));
    let compare = move |_| {
        store.dispatch(Action::Open { trace: trace.clone(), place: None });
        store.dispatch(Action::SetBaseline(store.trace.clone()));
        store.dispatch(Action::ShowComparison(true));
    };
    html! { <>
        {notice(if restored.difference == Difference::Code { "altered" } else { "" }, &restored.message)}
        {restored.caution.as_ref().map(|caution| notice("warning", caution)).unwrap_or_default()}
        if restored.restored_at.is_some() {
            <div><button type="button" class="small primary" onclick={compare}>{"See both runs"}</button></div>
        }
    </> }
}

fn reduced(store: &Store, reduction: &OnDemand<Reduction>) -> Html {
    let body = match (&reduction.fetched.problem, reduction.fetched.data.clone()) {
        (Some(_), _) => crate::ui::failure(&reduction.fetched).unwrap_or_default(),
        (_, Some(reduced)) => {
            let verdict = if reduced.minimal { "" } else { " Time ran out, so it could be smaller still." };
            let (before, after) = (reduced.lines_before, reduced.lines_after);
            let summary = format!("From {before} lines to {after}: a lit test for stock `opt`.{verdict}");
            let llvm = store.run().and_then(Run::major_version);
            let request = TraceRequest { source: reduced.test.clone(), llvm, ..TraceRequest::default() };
            let (saved, runner, close) = (reduced.clone(), store.clone(), reduction.stop.clone());
            let trace = move |_| {
                close.emit(());
                runner.dispatch(Action::Run(request.clone()));
            };
            html! { <>
                <span>{prose(&summary)}</span>
                <pre class="reduced" tabindex="0">{&reduced.test}</pre>
                <div class="row wrap">
                    <CopyButton label="Copy" text={reduced.test.clone()} />
                    <button type="button" onclick={move |_| _ = browser::download(&saved.file_name, &saved.test)}>
                        {icon(Icon::Download)}{"Download"}
                    </button>
                    <button type="button" onclick={trace}>{icon(Icon::Play)}{"Trace it"}</button>
                </div>
            </> }
        }
        _ if reduction.fetched.loading => notice(
            "",
            "`llvm-reduce` is cutting the IR down for as long as the pass still does the same. Closing this stops it.",
        ),
        _ => return Html::default(),
    };
    html! { <Dialog title="A minimal reproducer" class="wide" on_close={&reduction.stop}><div class="stack">{body}</div></Dialog> }
}
