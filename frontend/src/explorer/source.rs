//! The user's text, with a verdict beside each pragma and links from each line.

use api::overview::{Line, Query, SourceRow, SourceView};
use api::place::{Place, Tab};
use model::Language;
use yew::prelude::*;

use super::lines::{cure_button, jump, plain, tag_chip};
use super::use_page;
use crate::fetch::Call;
use crate::prefetch::use_view;
use crate::state::{Action, Store, use_store};
use crate::ui::{VirtualList, button, failure, highlighted, prose};

const ROW_HEIGHT: usize = 20;

#[component]
pub fn Source() -> Html {
    let store = use_store();
    let (page, on_range) = use_page();
    let fetched = use_view::<SourceView, _>(&store, move |state| {
        Call::overview(state, &Query::Source { place: state.place, page })
    });
    let Some(source) = fetched.data.clone() else { return failure(&fetched).unwrap_or_default() };
    let (count, reveal) = (source.total, source.focus);
    let row = move |index| match source.get(index) {
        Some(row) if row.number > 0 => text_row(&store, row),
        Some(SourceRow { links, span, .. }) if !store.concealed && *span > 0 => verdict_row(&store, &links[0], *span),
        Some(row) if !row.text.is_empty() => {
            html! { <div class="source-heading" title={row.text.clone()}>{&row.text}</div> }
        }
        _ => html! { <div /> },
    };
    html! { <VirtualList class="source code" label="Source" {count} row_height={ROW_HEIGHT} {row} {reveal} {on_range} /> }
}

fn text_row(store: &Store, row: &SourceRow) -> Html {
    let syntax = store.run().map_or(Language::Ir, |run| run.language).syntax();
    let link = |line: &Line| {
        let place = line.place;
        html! { <button class="bare" title={line.title.clone()} onclick={store.on(move || Action::Go(place))}>{tag_chip(line)}</button> }
    };
    let links = row.links.iter().filter(|line| !store.concealed || line.tag == "loop");
    html! {
        <div class={classes!("source-line", row.lit.then_some("lit"))} data-line={row.number.to_string()} tabindex="0">
            <span class="number">{row.number}</span>
            <span class="text">{highlighted(&row.text, syntax, row.in_comment)}</span>
            <span class="links">{for links.map(link)}</span>
        </div>
    }
}

fn verdict_row(store: &Store, verdict: &Line, span: u32) -> Html {
    let place = verdict.place;
    let select = store.on(move || Action::Go(Place { tab: Tab::Source, ..place }));
    html! {
        <div class="verdict-row">
            <div class={classes!(if verdict.tag == "loop" { "account" } else { "verdict" }, verdict.tone.as_str())} style={format!("--span:{span}")}>
                <button class="bare" title={plain(&verdict.title)} onclick={select}>{tag_chip(verdict)}</button>
                <span class="words">{prose(&verdict.text)}</span>
                {cure_button(store, verdict)}
                {(place.tab != Tab::Source).then(|| button("small show", None, "Show me", jump(store, place)))}
            </div>
        </div>
    }
}
