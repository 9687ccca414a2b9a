//! Finds a function or a pass by name, or an instruction by a pattern or a line.

use api::overview::{Line, Query};
use yew::prelude::*;

use super::lines::tag_chip;
use crate::browser;
use crate::fetch::{Call, use_fetch};
use crate::state::{Action, use_store};
use crate::ui::{Dialog, failure};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub on_close: Callback<()>,
}

#[component]
pub fn Search(props: &Props) -> Html {
    let store = use_store();
    let state = use_state(|| (String::new(), 0));
    let (text, marked) = (*state).clone();
    let found =
        use_fetch::<Vec<Line>>(Call::overview(&store, &Query::Search { text: text.clone(), place: store.place }));
    let hits = found.data.clone().unwrap_or_default();
    let choose = {
        let (hits, on_close) = (hits.clone(), props.on_close.clone());
        Callback::from(move |index: usize| {
            if let Some(hit) = hits.get(index) {
                // A pass's place has no function, so that the one in view can stay if the pass changed it.
                store.dispatch(if hit.place.function.is_some() {
                    Action::Go(hit.place)
                } else {
                    Action::GoToStep(hit.place.step)
                });
                on_close.emit(());
            }
        })
    };
    // Enter may come before the hits for the text, and then waits for them.
    let entered = use_state(|| false);
    use_effect_with(*entered && !found.loading, {
        let (choose, entered) = (choose.clone(), entered.setter());
        move |&is_due| {
            if is_due {
                entered.set(false);
                choose.emit(marked);
            }
        }
    });
    use_effect_with(marked, |_| browser::reveal(".hits [aria-selected=true]"));
    let onkeydown = {
        let (state, count) = (state.clone(), hits.len().max(1));
        move |event: KeyboardEvent| {
            match event.key().as_str() {
                "ArrowDown" => state.set((state.0.clone(), (marked + 1) % count)),
                "ArrowUp" => state.set((state.0.clone(), (marked + count - 1) % count)),
                "Enter" => entered.set(true),
                _ => return,
            }
            event.prevent_default();
        }
    };
    let hit = |(index, hit): (usize, &Line)| {
        html! {
            <li id={format!("hit-{index}")} role="option" aria-selected={(index == marked).to_string()} title={hit.title.clone()}
                onclick={choose.reform(move |_| index)}>
                {tag_chip(hit)}<code class="ellipsis spacer">{&hit.title}</code><span class="aside">{&hit.aside}</span>
            </li>
        }
    };
    html! {
        <Dialog title="Find a function, pass or instruction" class="search" on_close={&props.on_close}>
            <input role="combobox" aria-label="Name" aria-controls="hits" aria-expanded="true" spellcheck="false"
                aria-activedescendant={format!("hit-{marked}")} placeholder="A name, a pattern such as sdiv|srem, or line 12" value={text} {onkeydown}
                oninput={move |event: InputEvent| state.set((browser::value_of(&event), 0))} />
            <ul id="hits" class="hits" role="listbox">{for hits.iter().enumerate().map(hit)}</ul>
            {failure(&found)}
            if hits.is_empty() && !found.loading && found.problem.is_none() { <p class="empty">{"No function, pass or instruction fits."}</p> }
        </Dialog>
    }
}
