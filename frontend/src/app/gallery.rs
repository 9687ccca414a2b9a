//! The gallery of examples.

use model::overview::gallery::{Claim, Example, SECTIONS};
use yew::prelude::*;

use crate::editor::{Draft, stored_draft};
use crate::state::{Action, Store};
use crate::ui::{Dialog, Icon, button, fate_chip, prose};

pub fn dialog(store: &Store, draft: &Draft, on_close: Callback<()>) -> Html {
    let card = |example: &'static Example| {
        let (store, draft, on_close) = (store.clone(), draft.clone(), on_close.clone());
        let onclick = move |_| {
            draft.abandon();
            store.dispatch(Action::RunExample(example));
            on_close.emit(());
        };
        let chip = match example.claim {
            Claim::Fate(fate) => fate_chip(fate),
            claim => html! { <span class="chip">{claim.as_str()}</span> },
        };
        html! { <button class="example" {onclick}><strong>{example.title}</strong><span>{prose(example.blurb)}</span>{chip}</button> }
    };
    let section = |(title, examples): &(&'static str, &'static [Example])| {
        html! { <><h3 class="caption">{*title}</h3><div class="examples">{for examples.iter().map(card)}</div></> }
    };
    let own = stored_draft().filter(|stored| stored.source != draft.request.source).map(|stored| {
        let (draft, on_close) = (draft.clone(), on_close.clone());
        let restore = move |_| {
            draft.replace(stored.clone());
            on_close.emit(());
        };
        button("own-draft", Some(Icon::Edit), "Back to your own draft", restore.into())
    });
    html! { <Dialog title="Examples" class="wide gallery" on_close={on_close.clone()}>{own}{for SECTIONS.iter().map(section)}</Dialog> }
}
