//! The metadata diff. An entry below the view has only its heading until the list is scrolled near it.

use api::step_view::{Body, Line, Section};
use web_sys::Element;
use yew::prelude::*;

use super::lines::{line, lines};
use super::lists::{captions, scroller};
use super::{ViewProps, toolbar};
use crate::browser;
use crate::ui::{Icon, counted, icon, number};

/// The bodies are asked for when the first entry without one is this near the view, in pixels.
const MARGIN: f64 = 300.0;

#[component]
pub(super) fn MetadataView(ViewProps { answer, controls, .. }: &ViewProps) -> Html {
    let Body::Metadata(metadata) = &answer.body else { return Html::default() };
    let scrolled = controls.clone();
    let onscroll = move |event: Event| {
        let list = event.target_unchecked_into::<Element>();
        let reach = list.get_bounding_client_rect().bottom() + MARGIN;
        let is_near = browser::find(".metadata .far").is_some_and(|far| far.get_bounding_client_rect().top() < reach);
        if is_near && list.scroll_top() > 0 && !scrolled.options.browsing.has_scrolled {
            scrolled.change(|options| options.browsing.has_scrolled = true);
        }
    };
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
    let onclick = move |_| {
        pager.change(|options| {
            options.browsing.further_pages += 1;
            options.browsing.has_scrolled = true;
        })
    };
    let far = metadata.far.iter().map(|title| entry(title, None, &captions));
    let list = html! { <>
        {for metadata.entries.iter().map(|each| entry(&each.title, Some(each), &captions)).chain(far)}
        if metadata.entries.is_empty() { <p class="empty">{"This function has no annotations here."}</p> }
        if metadata.more > 0 {
            <button type="button" {onclick}>{format!("Show more of the other {}", number(metadata.more as usize))}</button>
        }
    </> };
    html! { <>
        {toolbar(answer, &summary, start, Html::default())}{scroller(answer, "step-scroll metadata", onscroll.into(), list)}
    </> }
}

fn entry(title: &Line, body: Option<&Section>, captions: &[String]) -> Html {
    let has_two_sides = body.is_some_and(|body| body.sides.len() > 1);
    let side = |(side, caption): (&Vec<Line>, &String)| {
        html! { <div>if has_two_sides { <h3 class="caption">{caption}</h3> }{lines(side)}</div> }
    };
    html! {
        <section class={classes!("item", title.lit.then_some("lit"))}>
            <header>
                {line(title)}
                if let Some(docs) = body.and_then(|body| body.docs.clone()) {
                    <a href={docs} target="_blank" rel="noreferrer">{"LLVM docs "}{icon(Icon::External)}</a>
                }
            </header>
            if let Some(body) = body {
                <div class="about">{lines(&body.about)}</div>
                <div class="sides">{for body.sides.iter().zip(captions).map(side)}</div>
                if !body.shared.is_empty() {
                    <div class="shared"><h3 class="caption">{"On both sides"}</h3>{lines(&body.shared)}</div>
                }
            } else {
                <div class="far" />
            }
        </section>
    }
}
