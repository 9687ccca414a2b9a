//! A code editor.

use model::Language;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub value: AttrValue,
    pub on_change: Callback<String>,
    pub label: AttrValue,
    #[prop_or_default]
    pub language: Option<Language>,
    /// Marked, and scrolled into view.
    #[prop_or_default]
    pub error_line: Option<u32>,
}

/// Fills its parent, which must have a height.
#[component]
pub fn CodeEditor(props: &Props) -> Html {
    let oninput = props.on_change.reform(|event: InputEvent| crate::browser::value_of(&event));
    html! { <textarea aria-label={&props.label} value={&props.value} {oninput} /> }
}
