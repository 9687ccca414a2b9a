//! The page as a whole: its header and its two halves, the workbench and the labs.

mod address;
mod examples;
mod share;
mod workbench;

use yew::prelude::*;

use crate::browser;
use crate::labs::LabsPage;
use crate::session::Session;
use crate::ui::{Icon, icon_button, use_window_event};

#[component]
pub fn App() -> Html {
    let current = || AttrValue::from(browser::window().location().pathname().unwrap_or_default());
    let path = use_state_eq(current);
    let setter = path.setter();
    use_window_event("popstate", (move |_| setter.set(current())).into());
    if !is_labs(&path) {
        return html! { <Session><workbench::Workbench /></Session> };
    }
    html! {
        <div class="app">
            <header class="top">
                {brand()}
                <nav class="row spacer">
                    <a class="button quiet" href="/">{"Explorer"}</a>
                    <a class="button quiet" href="/labs" aria-current="page">{"Labs"}</a>
                </nav>
                {theme_button()}
            </header>
            <LabsPage path={(*path).clone()} />
        </div>
    }
}

pub fn restore_theme() {
    browser::recall("theme").inspect(|theme| set_theme(theme));
}

fn is_labs(path: &str) -> bool {
    path == "/labs" || path.starts_with("/labs/")
}

fn brand() -> Html {
    html! { <a class="brand" href="/"><img src="/assets/icon.svg" alt="" /><h1>{"Passtrail"}</h1></a> }
}

fn theme_button() -> Html {
    let onclick = |_| {
        let chosen = browser::document().document_element().and_then(|root| root.get_attribute("data-theme"));
        let system = browser::window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let is_dark = chosen.map_or(system.is_some_and(|query| query.matches()), |theme| theme == "dark");
        let theme = if is_dark { "light" } else { "dark" };
        set_theme(theme);
        browser::remember("theme", Some(theme));
    };
    icon_button(Icon::Theme, "Switch between light and dark", onclick.into())
}

fn set_theme(theme: &str) {
    browser::document().document_element().and_then(|root| root.set_attribute("data-theme", theme).ok());
}
