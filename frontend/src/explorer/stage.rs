//! The middle of the explorer: the tabs, the function in view, and the view itself.

use api::place::Tab;
use api::step_view::Detail;
use yew::prelude::*;

use super::Popup;
use super::panes::{Maximised, Panes};
use super::source::Source;
use crate::browser;
use crate::state::{Action, use_store};
use crate::step::StepPanel;
use crate::ui::{Icon, icon, icon_button};

pub const TABS: [(Tab, &str); 8] = [
    (Tab::Cfg, "CFG"),
    (Tab::Loops, "Loops"),
    (Tab::Metadata, "Metadata"),
    (Tab::Ir, "IR"),
    (Tab::Remarks, "Remarks"),
    (Tab::Scalars, "Scalars"),
    (Tab::Source, "Source"),
    (Tab::Assembly, "Assembly"),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub function: AttrValue,
    pub on_popup: Callback<Popup>,
    pub detail: Detail,
    pub panes: Panes,
}

#[component]
pub fn Stage(props: &Props) -> Html {
    let store = use_store();
    let (place, panes) = (store.place, &props.panes);
    let current = TABS.iter().position(|(tab, _)| *tab == place.tab).unwrap_or(0);
    let tab = |(index, &(tab, name)): (usize, &(Tab, &'static str))| {
        html! {
            <button role="tab" id={format!("tab-{name}")} aria-selected={(index == current).to_string()}
                tabindex={if index == current { "0" } else { "-1" }} title={format!("Key {}", index + 1)}
                onclick={store.on(move || Action::ShowTab(tab))}>{name}</button>
        }
    };
    let dispatch = store.clone();
    let onkeydown = move |event: KeyboardEvent| {
        // After a click the arrows still move by step. They move between tabs only for someone who tabbed here.
        let offset = match event.key().as_str() {
            _ if browser::find("[role=tab]:focus-visible").is_none() => return,
            "ArrowRight" => 1,
            "ArrowLeft" => TABS.len() - 1,
            _ => return,
        };
        let (tab, name) = TABS[(current + offset) % TABS.len()];
        event.prevent_default();
        dispatch.dispatch(Action::ShowTab(tab));
        browser::focus(&format!("#tab-{name}"));
    };
    let pin = match place.base {
        None => icon_button(
            Icon::Pin,
            "Pin this step, to diff other steps against it (b)",
            store.on(move || Action::SetBase(Some(place.step))),
        ),
        Some(base) => html! {
            <button class="small base" aria-pressed="true" title="Unpin (b)" onclick={store.on(|| Action::SetBase(None))}>
                {icon(Icon::Pin)}{format!("against {base}")}{icon(Icon::Close)}
            </button>
        },
    };
    html! {
        <section class="stage" aria-label="Views of this step">
            <div class="bar">
                if !store.concealed { {panes.toggle_button(&panes.steps, Icon::PaneLeft, "Show or hide the steps ([)")} }
                <div role="tablist" aria-label="View" {onkeydown} onmousedown={|event: MouseEvent| event.prevent_default()}>
                    {for TABS.iter().enumerate().map(tab)}
                </div>
                <button class="small function" title={format!("{}\nFind a function, pass or instruction (/)", props.function)}
                    onclick={props.on_popup.reform(|_| Popup::Search)}>
                    {icon(Icon::Search)}<code class="ellipsis">{&props.function}</code>
                </button>
                if !store.concealed {
                    {pin}
                    {icon_button(Icon::Download, "Export (x)", props.on_popup.reform(|_| Popup::Export))}
                }
                {panes.maximise_button(Maximised::Stage)}
                {panes.toggle_button(&panes.inspector, Icon::PaneRight, "Show or hide the inspector (])")}
            </div>
            <div class="view" role="tabpanel" aria-labelledby={format!("tab-{}", TABS[current].1)}>
                if place.tab == Tab::Source {
                    <Source />
                } else if place.function.is_some() || store.motions.is_empty() {
                    <StepPanel detail={props.detail} />
                }
            </div>
        </section>
    }
}
