//! Small parts that every view shares. Those without state are plain functions, which cost less code.

mod dialog;
mod icons;
mod list;

pub use dialog::Dialog;
pub use icons::{Icon, fate_icon, fate_path, icon};
pub use list::VirtualList;
use model::Fate;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::api::{Call, Problem};
use crate::browser;

/// A sentence in which backticks enclose code.
pub fn prose(text: &str) -> Html {
    let pieces = text.split('`').count();
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        1 if index + 1 == pieces => html! { {format!("`{piece}")} },
        1 => html! { <code>{piece}</code> },
        _ => html! { {piece} },
    };
    text.split('`').enumerate().map(piece).collect()
}

pub fn fate_chip(fate: Fate) -> Html {
    html! { <span class={format!("chip fate fate-{fate}")}>{fate_icon(fate)}{fate.as_str()}</span> }
}

pub fn problem_box(problem: &Problem) -> Html {
    html! { <div class="notice error" role="alert">{icon(Icon::Warning)}<span>{prose(&problem.detail)}</span></div> }
}

/// `12,345`.
pub fn number(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// `1 step`, `12 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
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
