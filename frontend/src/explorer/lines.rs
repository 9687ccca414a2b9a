//! The parts that every piece of news shares.

use api::overview::{Line, Tone};
use api::place::{Place, Tab};
use yew::prelude::*;

use crate::state::{Action, Store};
use crate::ui::{Icon, button, fate_icon, icon};

/// Its tag. A warning has a shape of its own, and not only a colour.
pub fn tag_chip(line: &Line) -> Html {
    let glyph = line.fate.map(fate_icon).or_else(|| tone_icon(line.tone));
    let class = classes!("chip", line.fate.map(|fate| format!("fate-{fate}")), line.tone.as_str());
    let alarm = (line.fate.is_some() && line.tone.is_alarming()).then(|| html! { <b aria-label="warning">{"!"}</b> });
    html! { <span {class}>{glyph}{&line.tag}{alarm}</span> }
}

pub fn tone_icon(tone: Tone) -> Option<Html> {
    icon_of(tone).map(icon)
}

pub fn icon_of(tone: Tone) -> Option<Icon> {
    match tone {
        Tone::Error | Tone::Warning => Some(Icon::Warning),
        Tone::Altered => Some(Icon::Flask),
        Tone::Ok => Some(Icon::Check),
        Tone::Plain => None,
    }
}

/// Goes to a place, and leaves the tab only for one that shows the news better.
pub fn jump<E: 'static>(store: &Store, place: Place) -> Callback<E> {
    let shows_changes = matches!(store.place.tab, Tab::Loops | Tab::Metadata | Tab::Ir | Tab::Assembly);
    let tab = if place.tab == Tab::Cfg && shows_changes { store.place.tab } else { place.tab };
    store.on(move || Action::Go(Place { tab, ..place }))
}

/// Goes to a place, in the same tab.
pub fn visit<E: 'static>(store: &Store, place: Place) -> Callback<E> {
    let tab = store.place.tab;
    store.on(move || Action::Go(Place { tab, ..place }))
}

/// Runs again with the flag that a verdict names.
pub fn cure_button(store: &Store, line: &Line) -> Option<Html> {
    let (flag, head) = (line.cure.clone()?, store.head.clone()?);
    let label = format!("Rerun with {flag}");
    let onclick = store.on(move || {
        let mut request = head.run.request.clone();
        if flag.starts_with("-O") {
            request.passes = None;
            request.flags.retain(|flag| !flag.starts_with("-O"));
        }
        request.flags.push(flag.clone());
        request.skip.clear();
        Action::Run(request)
    });
    Some(button("small cure", Some(Icon::Play), &label, onclick))
}

/// Text for a tooltip, which cannot show code as such.
pub fn plain(text: &str) -> String {
    text.replace('`', "")
}
