//! Two runs side by side: the baseline on the left, and the trace in view on the right.

use api::place::{Place, Selection, Tab};
use api::whatif::{
    AlignedAnnotation, AlignedFunction, Comparison, DiffRow, Difference, FinalFunction, FinalLoop, History,
    HistoryEvent, RunSummary, StepRef,
};
use model::Severity;
use model::language::Syntax;
use yew::prelude::*;

use super::notice;
use super::rerun::RerunForm;
use super::versions::VersionsCard;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, Store, use_store};
use crate::ui::{Icon, counted, failure, fate_icon, highlighted, icon, prose};

/// The diffs of this many functions are open from the start.
const OPEN_FUNCTIONS: usize = 3;

#[component]
pub fn ComparePage() -> Html {
    let store = use_store();
    let traces = store.baseline.as_ref().zip(store.trace.as_ref());
    let fetched =
        use_fetch::<Comparison>(traces.map(|(left, right)| Call::get(format!("/page/traces/{left}/compare/{right}"))));
    let form = html! { <RerunForm key={store.trace.as_deref().unwrap_or_default()} /> };
    let body = match (failure(&fetched), &fetched.data) {
        _ if store.baseline.is_none() => html! {
            <section class="card">
                <h2>{"Compare this run with another"}</h2>
                <p class="muted">{"Change the version, the pipeline, the rules or the input, and see where the two runs part."}</p>
                {form}
            </section>
        },
        (Some(failure), _) => html! { <>{failure}<section class="card">{form}</section></> },
        (_, Some(comparison)) if !fetched.loading => html! { <>
            {answer(&store, comparison)}
            <details class="card"><summary>{"Compare the run on the right with another"}</summary>{form}</details>
        </> },
        _ => html! { <p class="empty waiting">{"Comparing…"}</p> },
    };
    html! { <div class="compare"><div class="stack">{body}<VersionsCard /></div></div> }
}

fn answer(store: &Store, comparison: &Comparison) -> Html {
    let runs = comparison.runs.as_ref().both();
    let parting = comparison.parting.as_ref().map(|parting| {
        let link = |(side, step): (usize, &Option<StepRef>)| {
            let Some(step) = step else { return Html::default() };
            let text = format!("{}: {}, step {}", ["Left", "Right"][side], step.pass, step.step);
            html! { <button type="button" class="small" onclick={open(store, side, Some(place(step, None, Tab::Ir)))}>{text}</button> }
        };
        html! {
            <section class="card parting">
                <h3 class="caption">{"Where they part"}</h3>
                <div class="row wrap">
                    <span class="spacer">{prose(&parting.message)}</span>
                    {for parting.steps.as_ref().both().into_iter().enumerate().map(link)}
                </div>
            </section>
        }
    });
    let (differing, alike): (Vec<_>, Vec<_>) = comparison.annotations.iter().partition(|row| row.differs);
    let omitted = |count: u32, noun| html! { if count > 0 { <p class="muted">{format!("And {}.", counted(count as usize, noun))}</p> } };
    html! { <>
        <div class="sides">{for runs.into_iter().enumerate().map(|(side, run)| run_card(store, side, run))}</div>
        <section class="card gist" aria-label="The answer">
            {for comparison.summary.iter().map(|sentence| html! { <p>{prose(sentence)}</p> })}
        </section>
        {parting.unwrap_or_default()}
        if !comparison.annotations.is_empty() {
            <section class="card">
                <h3 class="caption">{"Annotations"}</h3>
                if !differing.is_empty() { {fates(store, runs, &differing)} }
                if !alike.is_empty() {
                    <details>
                        <summary>{format!("{} fared alike", counted(alike.len(), "annotation"))}</summary>
                        {fates(store, runs, &alike)}
                    </details>
                }
                {omitted(comparison.annotations_omitted, "more annotation")}
            </section>
        }
        <section class="card">
            <h3 class="caption">{"Final loop trees and IR"}</h3>
            {for comparison.functions.iter().enumerate().map(|(index, aligned)| function(aligned, runs, index < OPEN_FUNCTIONS))}
            {omitted(comparison.functions_omitted, "more function")}
        </section>
    </> }
}

/// Shows one side's run in the explorer, and keeps the other as its baseline.
fn open(store: &Store, side: usize, place: Option<Place>) -> Callback<MouseEvent> {
    let store = store.clone();
    Callback::from(move |_| {
        let traces = [&store.baseline, &store.trace];
        if let Some(trace) = traces[side].clone() {
            store.dispatch(Action::Open { trace, place });
            store.dispatch(Action::SetBaseline(traces[1 - side].clone()));
        }
    })
}

fn place(at: &StepRef, selection: Option<Selection>, tab: Tab) -> Place {
    Place { step: at.step, base: None, function: Some(at.function), selection, tab }
}

fn run_card(store: &Store, side: usize, run: &RunSummary) -> Html {
    html! {
        <section class="card run">
            <div class="row">
                <h2 class="ellipsis" title={run.label.clone()}>{prose(&run.label)}</h2>
                if run.altered { <span class="chip altered">{icon(Icon::Flask)}{"altered run"}</span> }
                <span class="spacer" />
                <button type="button" class="small" onclick={open(store, side, None)}>{"Explore"}</button>
            </div>
            <div class="muted ellipsis" title={run.passes.clone()}>
                {format!("LLVM {}, {}, ", run.llvm, counted(run.last_step.index(), "step"))}<code>{&run.passes}</code>
            </div>
            {for run.rules.iter().filter(|rule| !run.label.contains(*rule)).map(|rule| html! { <div><code>{rule}</code></div> })}
            {run.failure.as_ref().map(|failure| notice("warning", &failure.message)).unwrap_or_default()}
        </section>
    }
}

fn fates(store: &Store, runs: [&RunSummary; 2], rows: &[&AlignedAnnotation]) -> Html {
    let history = |(side, history): (usize, &Option<History>)| {
        let Some(history) = history else { return html! { <td class="muted">{"never there"}</td> } };
        let moment = |moment: &HistoryEvent| {
            let onclick =
                open(store, side, Some(place(&moment.at, Some(Selection::Annotation(history.annotation)), Tab::Cfg)));
            html! {
                <button type="button" class={format!("chip fate-{}", moment.fate)} title={moment.message.clone()} {onclick}>
                    {fate_icon(moment.fate)}{format!("{} · {} {}", moment.fate, moment.at.pass, moment.at.step)}
                </button>
            }
        };
        html! {
            <td>
                <div class={(history.severity == Severity::Warning).then_some("grave")}>{prose(&history.outcome)}</div>
                <div class="row wrap">
                    {for history.events.iter().map(moment)}
                    if history.events_omitted > 0 { <span class="muted">{format!("and {} more", history.events_omitted)}</span> }
                </div>
            </td>
        }
    };
    let row = |row: &&AlignedAnnotation| {
        let line = row.line.map_or(String::new(), |line| format!(", line {line}"));
        html! {
            <tr>
                <th scope="row">
                    <code>{format!("{} {}", row.key, row.parameters)}</code>
                    <div class="muted">{prose(&format!("on {} in `{}`{line}", row.carrier, row.function))}</div>
                </th>
                {for row.histories.as_ref().both().into_iter().enumerate().map(history)}
            </tr>
        }
    };
    html! {
        <table class="fates">
            <thead><tr><td />{for runs.map(|run| html! { <th scope="col">{prose(&run.label)}</th> })}</tr></thead>
            <tbody>{for rows.iter().map(row)}</tbody>
        </table>
    }
}

fn function(function: &AlignedFunction, runs: [&RunSummary; 2], is_early: bool) -> Html {
    let (tone, verdict) = match function.difference {
        Difference::None => ("chip", "the same"),
        Difference::Annotations => ("chip", "only annotations differ"),
        Difference::Code => ("chip warning", "the code differs"),
    };
    let end = |(run, end): (&RunSummary, &Option<FinalFunction>)| {
        let size = end.as_ref().map_or("deleted".to_owned(), size);
        html! {
            <div class="final-loops">
                <div><b>{prose(&run.label)}</b><span class="muted">{format!(": {size}")}</span></div>
                {for end.iter().flat_map(|end| &end.loops).map(final_loop)}
            </div>
        }
    };
    html! {
        <details class="function" open={is_early && function.difference != Difference::None}>
            <summary><code>{&function.name}</code><span class={tone}>{verdict}</span></summary>
            <div class="sides">{for runs.into_iter().zip(function.ends.as_ref().both()).map(end)}</div>
            if !function.diff.is_empty() { <div class="final-diff code">{for function.diff.iter().map(diff_row)}</div> }
        </details>
    }
}

fn size(end: &FinalFunction) -> String {
    let parts = [(end.loops.len(), "loop"), (end.blocks as usize, "block"), (end.instructions as usize, "instruction")];
    parts.map(|(count, noun)| counted(count, noun)).join(", ")
}

pub fn final_loop(found: &FinalLoop) -> Html {
    html! {
        <div style={format!("padding-left:{}px", 16 * found.depth.clamp(1, 20) - 16)}>
            {icon(Icon::Loop)}{" "}<code>{&found.header}</code>
            <span class="muted">{found.line.map_or(String::new(), |line| format!(" line {line}"))}</span>
            {for found.properties.iter().map(|property| html! { <>{" "}<code class="t-metadata">{property.trim_start_matches("llvm.loop.")}</code></> })}
        </div>
    }
}

fn diff_row(row: &DiffRow) -> Html {
    let cell = |class: &'static str, sign: &'static str, text: Option<&String>| match text {
        Some(text) => {
            html! { <div {class}><span class="sign">{sign}</span><span class="words">{highlighted(text, Syntax::Ir, false)}</span></div> }
        }
        None => html! { <div class="line" /> },
    };
    let gap = |count: u32, noun| html! { <div class="gap">{counted(count as usize, noun)}</div> };
    match row {
        DiffRow::Same(sides) => {
            html! { <>{cell("line", "", Some(&sides.left))}{cell("line", "", Some(&sides.right))}</> }
        }
        DiffRow::Changed(sides) => {
            html! { <>{cell("line removed", "−", sides.left.as_ref())}{cell("line added", "+", sides.right.as_ref())}</> }
        }
        DiffRow::Gap(count) => gap(*count, "equal line"),
        DiffRow::Cut(count) => gap(*count, "further line"),
    }
}
