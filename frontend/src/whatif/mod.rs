//! Rules, comparisons, reductions and live queries.

mod actions;
mod compare;
mod matter;
mod policies;
mod rerun;
mod rules;
mod scalars;
mod versions;

pub use actions::{EventActions, StepActions};
pub use compare::ComparePage;
pub use matter::DidItMatter;
pub use rules::RulesField;
pub use scalars::ScalarsView;
use serde::de::DeserializeOwned;
use yew::prelude::*;

use crate::fetch::{Call, Fetched, use_fetch};
use crate::ui::{Icon, icon, prose};

/// A request that is made only when the user asks, and forgotten when it no longer applies.
struct OnDemand<T> {
    fetched: Fetched<T>,
    start: Callback<MouseEvent>,
    /// Abandons the request, which ends its run on the server.
    stop: Callback<()>,
}

#[hook]
fn use_on_demand<T>(call: Option<Call>) -> OnDemand<T>
where
    T: DeserializeOwned + 'static,
{
    let asked = use_state(|| None);
    let mut fetched = use_fetch(call.clone().filter(|_| *asked == call));
    fetched.data = fetched.data.filter(|_| !fetched.loading);
    let (starter, stopper) = (asked.setter(), asked.setter());
    let retry = fetched.problem.is_some().then(|| fetched.retry.clone());
    OnDemand {
        fetched,
        start: Callback::from(move |_| {
            starter.set(call.clone());
            retry.iter().for_each(|retry| retry.emit(()));
        }),
        stop: Callback::from(move |()| stopper.set(None)),
    }
}

/// `tone` is a class of `.notice`.
fn notice(tone: &'static str, text: &str) -> Html {
    let glyph = if tone == "warning" { Icon::Warning } else { Icon::Info };
    html! { <div class={classes!("notice", tone)} role="status">{icon(glyph)}<span>{prose(text)}</span></div> }
}
