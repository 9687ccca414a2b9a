//! The gallery of examples.

use gallery::{Claim, Example, FIRST, SECTIONS};
use yew::prelude::*;

use crate::browser;
use crate::editor::{Draft, history};
use crate::state::{Action, Store};
use crate::ui::{Dialog, Icon, button, fate_chip, icon, icon_button, prose};

const INTRODUCED: &str = "introduced";

/// Tells a newcomer what the first example is, until they dismiss it.
pub fn introduction(store: &Store, draft: &Draft, show_gallery: Callback<MouseEvent>) -> Option<Html> {
    store.run().filter(|run| run.request.source == FIRST.source && !run.request.is_altered())?;
    if draft.is_open || store.comparing || browser::recall(INTRODUCED).is_some() {
        return None;
    }
    let (blank, redraw) = (draft.clone(), draft.clone());
    let dismiss = move |_| {
        browser::remember(INTRODUCED, Some("yes"));
        redraw.show(false);
    };
    Some(html! {
        <div class="strip introduction" role="region" aria-label="Introduction">
            {icon(Icon::Info)}
            <span class="spacer">
                <strong>{"An example."}</strong>
                {" Passtrail runs real LLVM pass by pass, and shows what became of each pragma and each piece of metadata."}
            </span>
            {button("own", None, "Paste your own IR or C", (move |_| blank.replace(gallery::blank_request())).into())}
            {button("", None, "More examples", show_gallery)}
            {icon_button(Icon::Close, "Dismiss", dismiss.into())}
        </div>
    })
}

pub fn dialog(store: &Store, draft: &Draft, on_close: Callback<()>) -> Html {
    let card = |example: &'static Example| {
        let (store, draft, on_close) = (store.clone(), draft.clone(), on_close.clone());
        let onclick = move |_| {
            draft.abandon();
            store.dispatch(Action::RunExample(example));
            on_close.emit(());
        };
        let chip = match example.claim {
            Claim::Fate(fate) | Claim::Tracked(_, fate) => fate_chip(fate),
            claim => html! { <span class="chip">{claim.as_str()}</span> },
        };
        html! { <button class="example" {onclick}><strong>{example.title}</strong><span>{prose(example.blurb)}</span>{chip}</button> }
    };
    let section = |(title, examples): &(&'static str, &'static [Example])| {
        html! { <><h3 class="caption">{*title}</h3><div class="examples">{for examples.iter().map(card)}</div></> }
    };
    let own = history::drafts().into_iter().next().filter(|newest| newest.request.source != draft.request.source).map(
        |stored| {
            let (draft, on_close) = (draft.clone(), on_close.clone());
            let restore = move |_| {
                draft.update(|editor| editor.restore(stored.clone()));
                on_close.emit(());
            };
            button("own-draft", Some(Icon::Edit), "Back to your own draft", restore.into())
        },
    );
    html! { <Dialog title="Examples" class="wide gallery" on_close={on_close.clone()}>{own}{for SECTIONS.iter().map(section)}</Dialog> }
}
