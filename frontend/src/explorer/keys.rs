//! The keyboard.

use api::overview::Motion;
use wasm_bindgen::JsCast;
use yew::prelude::*;

use super::Popup;
use super::panes::{Maximised, Panes, focus_next_pane};
use super::stage::TABS;
use crate::state::{Action, Store};
use crate::ui::{use_shortcuts, use_window_event};

const KEYS: &[(&str, &[(&str, &str)])] = &[
    (
        "Move",
        &[
            ("j k → ←", "Next or previous step that changed something"),
            ("J K", "Next or previous step, changed or not"),
            ("n p", "The selection's next or previous event; with none, the next warning"),
            ("g G", "The input, or the last change"),
            ("/", "Find a function, pass or instruction"),
        ],
    ),
    (
        "View",
        &[
            ("1 … 8", "CFG, loops, metadata, IR, remarks, scalars, source, assembly"),
            ("b", "Pin this step as the other side of the diff, or unpin it"),
            ("m", "One function, or the whole module"),
            ("x", "Export the IR, the command or the trace"),
            ("Esc", "Clear the selection"),
        ],
    ),
    (
        "Panes",
        &[
            ("s t [ ]", "Fold or unfold the summary, the trail, the steps or the inspector"),
            ("F T", "Maximise the view of the step, or the trail"),
            ("F6", "Go to the next pane; with Shift, to the previous one"),
            ("← ↑ → ↓", "With a pane's edge in focus, resize the pane"),
        ],
    ),
    (
        "In the CFG",
        &[
            ("+ - 0", "Zoom in, zoom out, fit"),
            ("f", "Back to the selection"),
            ("o", "Side by side, or overlaid"),
            ("a", "All blocks of a large function, or one change"),
            ("c C", "Next or previous change, also in the IR"),
            ("← ↑ → ↓", "With the graph in focus, walk its blocks; with Shift, pan"),
            ("Enter z", "With the graph in focus, go through a block; collapse its loop"),
        ],
    ),
    (
        "Input",
        &[
            ("e", "Open or close the editor"),
            ("Ctrl+Enter", "Run"),
            ("Ctrl+V", "Paste new input, anywhere on the page"),
        ],
    ),
];

#[hook]
pub fn use_keys(store: Store, on_popup: Callback<Popup>, panes: Panes) {
    let on_key = |event: Event| {
        if let Some(key) = event.dyn_ref::<KeyboardEvent>().filter(|key| key.key() == "F6") {
            key.prevent_default();
            focus_next_pane(!key.shift_key());
        }
    };
    use_window_event("keydown", on_key.into());
    use_shortcuts(Callback::from(move |event: KeyboardEvent| {
        let key = event.key();
        let arrow = |forwards| if event.shift_key() { Motion::Step(forwards) } else { Motion::Change(forwards) };
        let motion = |motion| store.dispatch(Action::Move(motion));
        match key.as_str() {
            "?" => on_popup.emit(Popup::Keys),
            "/" => on_popup.emit(Popup::Search),
            "Escape" => store.dispatch(Action::Select(None)),
            digit
                if let Some((tab, _)) = digit.parse().ok().and_then(|digit: usize| TABS.get(digit.checked_sub(1)?)) =>
            {
                store.dispatch(Action::ShowTab(*tab));
            }
            "F" => panes.toggle_maximised(Maximised::Stage),
            "]" => panes.toggle(&panes.inspector),
            _ if store.concealed => return false,
            "ArrowRight" | "ArrowLeft" => motion(arrow(key == "ArrowRight")),
            "j" | "k" => motion(Motion::Change(key == "j")),
            "J" | "K" => motion(Motion::Step(key == "J")),
            "n" | "p" => motion(Motion::Event(key == "n")),
            "g" | "G" => motion(Motion::End(key == "G")),
            "b" => store.dispatch(Action::SetBase(store.place.base.is_none().then_some(store.place.step))),
            "m" => store.dispatch(Action::ShowWholeModule(!store.whole_module)),
            "s" => panes.toggle(&panes.summary),
            "t" => panes.toggle(&panes.trail),
            "[" => panes.toggle(&panes.steps),
            "T" => panes.toggle_maximised(Maximised::Trail),
            "x" => on_popup.emit(Popup::Export),
            _ => return false,
        }
        true
    }));
}

pub fn key_table() -> Html {
    let key = |key: &'static str| {
        if key == "…" {
            html! { {key} }
        } else {
            html! { <kbd>{key}</kbd> }
        }
    };
    let row = |(keys, meaning): &(&'static str, &'static str)| {
        html! { <><dt>{for keys.split(' ').map(key)}</dt><dd>{*meaning}</dd></> }
    };
    let section = |(title, rows): &(&'static str, &[_])| {
        html! { <><h3 class="caption">{*title}</h3><dl class="key-table">{for rows.iter().map(row)}</dl></> }
    };
    // It is long and has no control, so it takes the focus itself, to be scrolled by key.
    html! { <div tabindex="0" role="group" aria-label="List of keys">{for KEYS.iter().map(section)}</div> }
}
