//! Small parts that every view shares. Those without state are plain functions, which cost less code.

mod completer;
mod dialog;
mod icons;
mod list;
mod markup;
mod pane;
mod size;

pub use api::text::{counted, number};
pub use completer::{Choice, Completer};
pub use dialog::Dialog;
pub use icons::{FateIcon, Icon, fate_icon, fate_path, icon, icon_path};
pub use list::{MARGIN as LIST_MARGIN, VirtualList};
pub use markup::{Escaped, Prose, markup, prose};
use model::Fate;
use model::language::Syntax;
pub use pane::{Edge, Pane, use_pane};
pub use size::{use_resize, use_size};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::browser;
use crate::fetch::{Call, Fetched, Problem};

/// A line of IR, C, C++ or Rust in its colours.
pub fn highlighted(line: &str, syntax: Syntax, in_comment: bool) -> Html {
    let token = |(colour, text): (&'static str, &str)| html! { <span class={colour}>{text}</span> };
    api::overview::syntax::tokens(line, syntax, in_comment).into_iter().map(token).collect()
}

/// A drop-down list of texts. It gives the index of the one chosen.
pub fn picker(label: &'static str, options: Vec<String>, chosen: usize, on_pick: Callback<usize>) -> Html {
    let onchange = on_pick.reform(|event: Event| browser::value_of(&event).parse().unwrap_or(0));
    // Once a user has chosen, `selected` no longer moves the choice, so a new choice gets new options.
    let option = |(index, text): (usize, String)| {
        html! { <option key={chosen * 1000 + index} value={index.to_string()} selected={index == chosen}>{text}</option> }
    };
    html! { <select aria-label={label} title={label} {onchange}>{for options.into_iter().enumerate().map(option)}</select> }
}

/// A button with an icon and a name. `class` styles it, and names it for tests.
pub fn button(class: &'static str, glyph: Option<Icon>, label: &str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" {class} {onclick}>{glyph.map(icon)}<span>{label}</span></button> }
}

/// A handler that sets a state to one value.
pub fn setting<T: Clone + 'static, E: 'static>(state: &UseStateHandle<T>, value: T) -> Callback<E> {
    let setter = state.setter();
    Callback::from(move |_| setter.set(value.clone()))
}

pub fn fate_chip(fate: Fate) -> Html {
    html! { <span class={format!("chip fate fate-{fate}")}>{fate_icon(fate)}{fate.as_str()}</span> }
}

/// The lines after the first are LLVM's quotation of the input, with a caret that needs a fixed pitch.
pub fn problem_box(problem: &Problem) -> Html {
    let (cause, quotation) = problem.detail.trim_end().split_once('\n').unwrap_or((&problem.detail, ""));
    html! {
        <div class="notice error" role="alert">
            {icon(Icon::Warning)}<div>{prose(cause)}if !quotation.is_empty() { <pre>{quotation}</pre> }</div>
        </div>
    }
}

/// Why a request failed, if it did, and a way to make it again.
pub fn failure<T>(fetched: &Fetched<T>) -> Option<Html> {
    let retry = button("small retry", None, "Try again", fetched.retry.reform(drop));
    Some(html! { <div class="failure">{problem_box(fetched.problem.as_ref()?)}{retry}</div> })
}

/// A button that shows only an icon.
pub fn icon_button(glyph: Icon, label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" class="quiet square" aria-label={label} title={label} {onclick}>{icon(glyph)}</button> }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    pub label: AttrValue,
    #[prop_or_default]
    pub text: AttrValue,
    /// Fetches the text when pressed, in place of `text`.
    #[prop_or_default]
    pub call: Option<Call>,
}

#[component]
pub fn CopyButton(props: &CopyProps) -> Html {
    let outcome = use_state(|| None);
    let (text, call, setter) = (props.text.clone(), props.call.clone(), outcome.setter());
    let onclick = move |_| {
        let (text, call, setter) = (text.clone(), call.clone(), setter.clone());
        spawn_local(async move {
            let copied = match call {
                Some(call) => match call.text().await {
                    Ok(text) => browser::copy(&text).await,
                    Err(_) => false,
                },
                None => browser::copy(&text).await,
            };
            setter.set(Some(copied));
            gloo_timers::future::TimeoutFuture::new(1800).await;
            setter.set(None);
        });
    };
    let (glyph, label) = match *outcome {
        None => (Icon::Copy, props.label.as_str()),
        Some(true) => (Icon::Check, "Copied"),
        Some(false) => (Icon::Warning, "Could not copy"),
    };
    html! { <button type="button" {onclick}>{icon(glyph)}<span aria-live="polite">{label}</span></button> }
}

#[derive(PartialEq, Properties)]
pub struct LinkProps {
    pub to: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

/// A link to another of the page's own addresses.
#[component]
pub fn Link(props: &LinkProps) -> Html {
    let to = props.to.clone();
    let onclick = move |event: MouseEvent| {
        if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
            event.prevent_default();
            browser::navigate(&to);
        }
    };
    html! { <a href={&props.to} class={props.class.clone()} {onclick}>{props.children.clone()}</a> }
}

/// Hears an event anywhere in the window, with the handler of the latest render.
#[hook]
pub fn use_window_event(name: &'static str, handler: Callback<Event>) {
    let latest = use_mut_ref(Callback::noop);
    *latest.borrow_mut() = handler;
    use_effect_with((), move |()| {
        let options = gloo_events::EventListenerOptions::enable_prevent_default();
        let listener = gloo_events::EventListener::new_with_options(&browser::window(), name, options, move |event| {
            let handler = latest.borrow().clone();
            handler.emit(event.clone());
        });
        move || drop(listener)
    });
}

/// Hears keys pressed outside fields and dialogs. The handler says whether it took the key.
#[hook]
pub fn use_shortcuts(handler: Callback<KeyboardEvent, bool>) {
    let on_key = move |event: Event| {
        let Ok(event) = wasm_bindgen::JsCast::dyn_into::<KeyboardEvent>(event) else { return };
        let is_plain = !(event.ctrl_key() || event.meta_key() || event.alt_key());
        if is_plain && !browser::is_typing(&event) && handler.emit(event.clone()) {
            event.prevent_default();
        }
    };
    use_window_event("keydown", on_key.into());
}
