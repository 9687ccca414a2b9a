//! The marks on a row of the trail.
//!
//! The browser goes over all that is painted at every step. So the marks that look alike are drawn as one, and each has
//! only an invisible button of its own.

use api::overview::{Mark, Tone};
use yew::prelude::*;

use super::lines::{icon_of, visit};
use crate::state::Store;
use crate::ui::{Icon, fate_path, icon_path};

/// Each starts from its centre.
const DISC: &str = "m-7.5 0a7.5 7.5 0 1 0 15 0a7.5 7.5 0 1 0-15 0z";
const SQUARE: &str = "m-7.5-7.5h15v15h-15z";

pub fn drawing(marks: &[Mark]) -> Html {
    let mut kinds = Vec::<Vec<&Mark>>::new();
    for mark in marks {
        match kinds.iter_mut().find(|alike| (alike[0].fate, alike[0].tone) == (mark.fate, mark.tone)) {
            Some(alike) => alike.push(mark),
            None => kinds.push(vec![mark]),
        }
    }
    html! { <svg aria-hidden="true">{for kinds.iter().map(|alike| draw_alike(alike))}</svg> }
}

pub fn button(store: &Store, mark: &Mark) -> Html {
    html! {
        <button class={class("mark", mark)} tabindex="-1" style={format!("left:{}px;top:{}px", mark.x, mark.y)}
            title={mark.title.clone()} aria-label={mark.title.clone()}
            data-count={(!mark.count.is_empty()).then(|| mark.count.clone())} onclick={visit(store, mark.place)} />
    }
}

fn draw_alike(marks: &[&Mark]) -> Html {
    let first = marks[0];
    let outline = if first.tone == Tone::Altered { SQUARE } else { DISC };
    let glyph = first.fate.map_or_else(|| icon_path(icon_of(first.tone).unwrap_or(Icon::Info)), fate_path);
    // A glyph's 16 units take 11 pixels. This is where its grid starts, in tenths of a unit.
    let corner = |centre: u32| i64::from(centre) * 160 / 11 - 80;
    let outlines: String = marks.iter().map(|mark| format!("M{} {}{outline}", mark.x, mark.y)).collect();
    let glyphs: String =
        marks.iter().map(|mark| format!("M{}e-1 {}e-1{glyph}", corner(mark.x), corner(mark.y))).collect();
    html! {
        <g class={class("marks", first)}>
            <path class="outlines" d={outlines} /><path class="glyphs" transform="scale(.6875)" d={glyphs} />
        </g>
    }
}

fn class(name: &'static str, mark: &Mark) -> Classes {
    classes!(name, mark.fate.map(|fate| format!("fate-{fate}")), mark.tone.as_str())
}
