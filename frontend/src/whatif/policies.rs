//! Every policy for a split, a clone or a fusion, side by side.

use api::place::{Place, Tab};
use api::whatif::{Consequence, EventRef, FinalLoop, Policy, PolicyOutcome, PolicyQuery, StepRef};
use model::Severity;
use yew::prelude::*;

use super::compare::final_loop;
use super::notice;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, Store, use_store};
use crate::ui::{Dialog, Icon, button, counted, failure, icon, prose};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub event: EventRef,
    pub key_name: AttrValue,
    pub policies: Vec<Policy>,
    pub on_close: Callback<()>,
}

#[derive(PartialEq, Properties)]
struct ColumnProps {
    query: PolicyQuery,
    policy: Policy,
    key_name: AttrValue,
    /// The runs are made in turn, which leaves the server's other workers to other people.
    is_due: bool,
    on_done: Callback<()>,
}

#[component]
pub fn PoliciesDialog(props: &Props) -> Html {
    let done = use_state_eq(|| 0);
    let column = |(index, policy): (usize, &Policy)| {
        let (query, is_due, done) = (PolicyQuery { event: props.event, policy: index }, index <= *done, done.clone());
        let on_done = move |()| done.set((index + 1).max(*done));
        html! { <Column {query} policy={policy.clone()} key_name={&props.key_name} {is_due} {on_done} /> }
    };
    html! {
        <Dialog title={format!("What each policy for {} leads to", props.key_name)} class="all-policies" on_close={&props.on_close}>
            <div class="policy-columns">{for props.policies.iter().enumerate().map(column)}</div>
        </Dialog>
    }
}

#[component]
fn Column(props: &ColumnProps) -> Html {
    let store = use_store();
    let call = store.route("policy").filter(|_| props.is_due).map(|url| Call::post(url, &props.query));
    let fetched = use_fetch::<PolicyOutcome>(call);
    let on_done = props.on_done.clone();
    use_effect_with(props.is_due && !fetched.loading, move |&is_done| _ = is_done.then(|| on_done.emit(())));
    let body = match (failure(&fetched), &fetched.data) {
        (Some(failure), _) => failure,
        (_, Some(outcome)) => consequences(&store, outcome, &props.key_name),
        _ => html! { <div><span class="spinner" role="status" aria-label="Running" /></div> },
    };
    html! {
        <section class="policy">
            <div><h3>{props.policy.title}</h3><p class="muted">{prose(props.policy.description)}</p></div>
            {body}
        </section>
    }
}

fn consequences(store: &Store, outcome: &PolicyOutcome, key: &str) -> Html {
    let open = |at: &StepRef| {
        let (store, trace) = (store.clone(), outcome.trace.clone());
        let place = Place { step: at.step, function: Some(at.function), tab: Tab::Loops, ..Place::default() };
        Callback::from(move |_| {
            store.dispatch(Action::Open { trace: trace.as_str().into(), place: Some(place) });
            store.dispatch(Action::SetBaseline(store.trace.clone()));
        })
    };
    let decided = |(each, has_it): &(FinalLoop, bool)| {
        html! {
            <div style={format!("padding-left:{}px", 14 * each.depth.clamp(1, 10) - 14)}>
                {icon(Icon::Loop)}{" "}<code>{&each.header}</code>{" "}
                if *has_it { <span class="chip has-it">{key.trim_start_matches("llvm.loop.")}</span> }
            </div>
        }
    };
    let later = |each: &Consequence| {
        html! {
            <li class={(each.severity == Severity::Warning).then_some("grave")}>
                {button("link", None, &each.at.pass, open(&each.at))}{" "}{prose(&each.text)}
            </li>
        }
    };
    html! { <>
        <div class="decided">
            <h4 class="caption">{"The loops then"}</h4>
            {for outcome.loops.iter().map(decided)}
            if outcome.loops.is_empty() { <p class="muted">{"It is in no loop."}</p> }
        </div>
        <div>
            <h4 class="caption">{"What later passes did"}</h4>
            <ul class="later">
                {for outcome.later.iter().map(later)}
                if outcome.later.is_empty() { <li class="muted">{"Nothing, to it or to its loops."}</li> }
                if outcome.later_omitted > 0 { <li class="muted">{format!("and {} more", outcome.later_omitted)}</li> }
            </ul>
        </div>
        <div class="ending">
            <h4 class="caption">{"At the end"}</h4>
            {outcome.failure.as_ref().map(|failure| notice("warning", failure))}
            <p><b>{outcome.end.as_ref().map_or("The function was deleted".to_owned(), |end| counted(end.instructions as usize, "instruction"))}</b></p>
            {for outcome.end.iter().flat_map(|end| &end.loops).map(final_loop)}
        </div>
        <div>{button("small", None, "Explore this run", open(&outcome.decided_at))}</div>
    </> }
}
