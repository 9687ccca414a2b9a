//! The run in view on every installed LLVM, and the version in which each verdict or fate changed.

use api::whatif::{VersionOutcome, VersionRow, VersionRun, Versions};
use model::Severity;
use yew::prelude::*;

use super::{notice, use_on_demand};
use crate::fetch::Call;
use crate::state::{Action, Store, use_store};
use crate::ui::{Icon, button, problem_box, prose};

#[component]
pub fn VersionsCard() -> Html {
    let store = use_store();
    let asked = use_on_demand::<Versions>(store.route("versions").map(|url| Call::post(url, &())));
    let body = match (&asked.fetched.data, asked.fetched.loading) {
        (Some(versions), _) => answer(&store, versions),
        (None, true) => html! {
            <div class="row">
                <span class="spinner" role="status" aria-label="Running" />
                <span>{"Running each version in turn…"}</span>
                {button("small", None, "Stop", asked.stop.reform(drop))}
            </div>
        },
        (None, false) => html! { <>
            <p class="muted">{"Run this input on each installed version, and see in which one a verdict or a fate changed."}</p>
            {asked.fetched.problem.as_ref().map(problem_box)}
            <p>{button("", Some(Icon::Play), "Run on every version", asked.start.clone())}</p>
        </> },
    };
    html! { <section class="card versions"><h2>{"Across versions of LLVM"}</h2>{body}</section> }
}

fn answer(store: &Store, versions: &Versions) -> Html {
    let left_out = |run: &VersionRun| {
        let cause = run.problem.as_ref()?.lines().next()?;
        Some(notice("warning", &format!("LLVM {} is left out: {cause}", run.llvm)))
    };
    let finished = || versions.runs.iter().filter(|run| run.problem.is_none());
    html! { <>
        <p role="status"><strong>{prose(&versions.summary)}</strong></p>
        {for versions.runs.iter().filter_map(left_out)}
        if !versions.rows.is_empty() {
            <div class="scrolls">
                <table class="fates">
                    <thead><tr><td />{for finished().map(|run| html! { <th>{format!("LLVM {}", run.llvm)}</th> })}</tr></thead>
                    <tbody>{for versions.rows.iter().map(|each| row(store, &versions.runs, each))}</tbody>
                </table>
            </div>
        }
        if versions.rows_omitted > 0 { <p class="muted">{format!("And {} more.", versions.rows_omitted)}</p> }
    </> }
}

fn row(store: &Store, runs: &[VersionRun], row: &VersionRow) -> Html {
    let cell = |(run, outcome): (&VersionRun, &Option<VersionOutcome>)| {
        let (Some(outcome), Some(trace)) = (outcome, &run.trace) else {
            return html! { <td class="muted">{"absent"}</td> };
        };
        let (store, trace, place) = (store.clone(), trace.clone(), outcome.place);
        let open = Callback::from(move |_| store.dispatch(Action::Open { trace: trace.as_str().into(), place }));
        let class = if outcome.severity == Severity::Warning { "link grave" } else { "link" };
        let change = row.changes.iter().find(|change| change.to == run.llvm);
        html! {
            <td class={change.map(|_| "changed")}>
                {button(class, None, &outcome.to_string(), open)}
                {change.map(|change| html! { <div class="muted">{format!("changed {change}")}</div> })}
            </td>
        }
    };
    let place: Vec<_> = row.function.iter().cloned().chain(row.line.map(|line| format!("line {line}"))).collect();
    html! {
        <tr>
            <th><code>{&row.subject}</code><div class="muted">{place.join(", ")}</div></th>
            {for runs.iter().zip(&row.outcomes).filter(|(run, _)| run.problem.is_none()).map(cell)}
        </tr>
    }
}
