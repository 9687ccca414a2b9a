//! The views of one function between two steps. The server decides what they hold, and these draw it.

use yew::prelude::*;

#[component]
pub fn StepPanel() -> Html {
    html! { <div class="step-panel" /> }
}
