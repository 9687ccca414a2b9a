//! Rules, comparisons, reductions and live queries.

use model::ledger::Event;
use model::rule::Rule;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct EventProps {
    pub event: Event,
    pub key_name: AttrValue,
}

#[component]
pub fn EventActions(_: &EventProps) -> Html {
    html! {}
}

#[component]
pub fn StepActions() -> Html {
    html! {}
}

#[derive(PartialEq, Properties)]
pub struct RulesProps {
    pub rules: Vec<Rule>,
    pub on_change: Callback<Vec<Rule>>,
}

#[component]
pub fn RulesField(_: &RulesProps) -> Html {
    html! {}
}

#[component]
pub fn ComparePage() -> Html {
    html! {}
}
