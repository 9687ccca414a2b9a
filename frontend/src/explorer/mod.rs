//! The explorer of the trace in the nearest session.

use yew::prelude::*;

use crate::state::use_store;

/// Fills its parent, and fits itself to that width.
#[component]
pub fn Explorer() -> Html {
    let store = use_store();
    html! { <div class="explorer">{store.run().map(|run| run.passes.clone())}</div> }
}
