//! The metadata diff. An entry below the fold has only its heading until the list is scrolled near it.

use api::step_view::{Body, Line, Section};
use web_sys::Element;
use yew::prelude::*;

use super::lines::{line, lines};
use super::lists::{captions, scroller};
use super::{ViewProps, toolbar};
use crate::ui::{Icon, counted, icon, number};

const LINE_HEIGHT: usize = 19;
const LEAST_LETTER_WIDTH: usize = 6;
/// An entry's heading, borders and gap.
const FRAME_HEIGHT: usize = 45;
/// Entries are drawn this far below the view, and in strides of this much.
const MARGIN: usize = 150;

#[component]
pub(super) fn MetadataView(ViewProps { answer, controls, size: [width, height] }: &ViewProps) -> Html {
    let scrolled = use_state_eq(|| 0);
    let Body::Metadata(metadata) = &answer.body else { return Html::default() };
    let setter = scrolled.setter();
    let onscroll = move |event: Event| {
        setter.set((event.target_unchecked_into::<Element>().scroll_top().max(0) as usize).next_multiple_of(MARGIN));
    };
    // No height is overestimated, so no entry that is in view is taken for one below it.
    let mut top = 0;
    let mut placed = Vec::new();
    for entry in &metadata.entries {
        let body = least_height(entry, *width);
        placed.push((entry, top, body));
        top += FRAME_HEIGHT + body;
    }
    let first_lit = placed.iter().find(|(entry, ..)| entry.title.lit).map_or(0, |&(_, top, _)| top);
    let reach = first_lit.max(*scrolled) + height + MARGIN;

    let captions = captions(answer, 2);
    let summary = match (metadata.changed as usize, metadata.unchanged as usize) {
        (0, 0) => String::new(),
        (0, same) => format!("{}, none changed", counted(same, "annotation")),
        (changed, 0) => format!("{} changed", counted(changed, "annotation")),
        (changed, same) => format!("{} changed, {} not", counted(changed, "annotation"), number(same)),
    };
    let which = usize::from(controls.options.unchanged);
    let start = html! {
        if metadata.changed > 0 {
            {controls.segmented("Annotations", &["Changed", "All"], which, |options, index| options.unchanged = index == 1)}
        }
    };
    let pager = controls.clone();
    let onclick = move |_| pager.change(|options| options.browsing.further_pages += 1);
    let list = html! { <>
        {for placed.iter().map(|&(each, top, body)| entry(each, &captions, (top >= reach).then_some(body)))}
        if metadata.entries.is_empty() { <p class="empty">{"This function has no annotations here."}</p> }
        if metadata.more > 0 {
            <button type="button" {onclick}>{format!("Show more of the other {}", number(metadata.more as usize))}</button>
        }
    </> };
    html! { <>
        {toolbar(answer, &summary, start, Html::default())}{scroller(answer, "step-scroll metadata", onscroll.into(), list)}
    </> }
}

/// `far` is the room to leave in place of its body.
fn entry(entry: &Section, captions: &[String], far: Option<usize>) -> Html {
    let side = |(side, caption): (&Vec<Line>, &String)| {
        html! { <div>if entry.sides.len() > 1 { <h4 class="caption">{caption}</h4> }{lines(side)}</div> }
    };
    html! {
        <section class={classes!("item", entry.title.lit.then_some("lit"))}>
            <header>
                {line(&entry.title)}
                if let Some(docs) = &entry.docs {
                    <a href={docs.clone()} target="_blank" rel="noreferrer">{"LLVM docs "}{icon(Icon::External)}</a>
                }
            </header>
            if let Some(height) = far {
                <div class="far" style={format!("height:{height}px")} />
            } else {
                <div class="about">{lines(&entry.about)}</div>
                <div class="sides">{for entry.sides.iter().zip(captions).map(side)}</div>
            }
        </section>
    }
}

/// Of what is under its heading, in a panel of this width.
fn least_height(entry: &Section, width: usize) -> usize {
    let side_width = if width as f64 >= super::NARROW { width / entry.sides.len().max(1) } else { width };
    let rows = |line: &Line| {
        let letters: usize = line.tokens.iter().map(|token| token.text.chars().count()).sum();
        (letters * LEAST_LETTER_WIDTH).div_ceil(side_width.max(1)).max(1)
    };
    let tallest = entry.sides.iter().map(|side| side.iter().map(rows).sum::<usize>()).max();
    LINE_HEIGHT * (entry.about.len() + tallest.unwrap_or(0))
}
