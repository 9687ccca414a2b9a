//! A text field that offers completions for the word at its end.

use std::rc::Rc;

use yew::prelude::*;

use crate::browser;

const MAX_OFFERS: usize = 40;

#[derive(Clone, PartialEq)]
pub struct Choice {
    pub text: String,
    pub help: String,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub id: &'static str,
    pub label: &'static str,
    pub value: AttrValue,
    pub placeholder: AttrValue,
    /// Completions of one word.
    pub choices: Rc<[Choice]>,
    /// Whole values, offered until the user types.
    #[prop_or_default]
    pub presets: Option<Rc<[Choice]>>,
    pub on_change: Callback<String>,
    /// Enter was pressed with no completion marked.
    pub on_submit: Callback<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Menu {
    Shut,
    Browsing,
    Completing,
}

#[component]
pub fn Completer(props: &Props) -> Html {
    let state = use_state(|| (Menu::Shut, None::<usize>));
    let (menu, marked) = *state;
    let offers = Rc::new(offers(props, menu));
    let set = |menu| super::setting::<_, ()>(&state, (menu, None));
    let (shut, browse, complete) = (set(Menu::Shut), set(Menu::Browsing), set(Menu::Completing));
    let accept = {
        let (offers, on_change, shut) = (offers.clone(), props.on_change.clone(), shut.clone());
        Callback::from(move |index: usize| {
            offers.get(index).inspect(|(value, _)| on_change.emit(value.clone()));
            shut.emit(());
        })
    };
    let on_change = props.on_change.clone();
    let oninput = move |event: InputEvent| {
        on_change.emit(browser::value_of(&event));
        complete.emit(());
    };
    let onkeydown = {
        let (state, accept, on_submit, count) = (state.clone(), accept.clone(), props.on_submit.clone(), offers.len());
        move |event: KeyboardEvent| {
            let round = |index: usize| state.set((menu, Some(index % count)));
            match (event.key().as_str(), marked) {
                ("ArrowDown", _) if count == 0 => state.set((Menu::Browsing, None)),
                ("ArrowDown", _) => round(marked.map_or(0, |index| index + 1)),
                ("ArrowUp", _) if count > 0 => round(marked.unwrap_or(0) + count - 1),
                ("Enter" | "Tab", Some(index)) => accept.emit(index),
                ("Enter", None) => {
                    state.set((Menu::Shut, None));
                    on_submit.emit(());
                }
                ("Escape", _) if count > 0 => state.set((Menu::Shut, None)),
                _ => return,
            }
            event.prevent_default();
        }
    };
    use_effect_with(marked, |_| browser::reveal(".completions [aria-selected=true]"));
    let offer = |(index, (_, choice)): (usize, &(String, Choice))| {
        let accept = accept.clone();
        // A click would come too late: the field would lose the focus first, and shut the menu.
        let onmousedown = move |event: MouseEvent| {
            event.prevent_default();
            accept.emit(index);
        };
        html! {
            <li id={format!("{}-{index}", props.id)} role="option" aria-selected={(marked == Some(index)).to_string()} {onmousedown}>
                <code>{&choice.text}</code><span class="muted ellipsis" title={choice.help.clone()}>{&choice.help}</span>
            </li>
        }
    };
    let list = format!("{}-offers", props.id);
    html! {
        <div class="completer">
            <input id={props.id} class="mono" role="combobox" aria-label={props.label} aria-controls={list.clone()}
                aria-expanded={(!offers.is_empty()).to_string()} aria-autocomplete="list" autocomplete="off" spellcheck="false"
                aria-activedescendant={marked.map(|index| format!("{}-{index}", props.id))}
                value={&props.value} placeholder={&props.placeholder} {oninput} {onkeydown}
                onclick={browse.reform(drop)} onblur={shut.reform(drop)} />
            <ul id={list} class="completions" role="listbox" tabindex="-1" hidden={offers.is_empty()}>
                {for offers.iter().enumerate().map(offer)}
            </ul>
        </div>
    }
}

/// Each offer, with the whole value that it would give.
fn offers(props: &Props, menu: Menu) -> Vec<(String, Choice)> {
    let word_start = props.value.rfind([' ', ',', '(']).map_or(0, |at| at + 1);
    let (head, word) = props.value.split_at(word_start);
    let (choices, head, word) = match (menu, &props.presets) {
        (Menu::Shut, _) => return Vec::new(),
        (_, Some(presets)) if menu == Menu::Browsing || props.value.is_empty() => (presets, "", ""),
        _ => (&props.choices, head, word),
    };
    let begins = |choice: &&Choice| choice.text.starts_with(word) && choice.text != word;
    let holds = |choice: &&Choice| !choice.text.starts_with(word) && choice.text.contains(word);
    let fitting = choices.iter().filter(begins).chain(choices.iter().filter(holds)).take(MAX_OFFERS);
    fitting.map(|choice| (format!("{head}{}", choice.text), choice.clone())).collect()
}
