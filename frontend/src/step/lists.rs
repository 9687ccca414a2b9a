//! The views that are plain lists: loops, metadata and remarks.

use model::step_view::{Answer, Line, Loops, Mark, Metadata, Section};
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::lines::{line, lines, tokens};
use super::{Controls, toolbar};
use crate::ui::{Icon, counted, icon, number};

pub fn loops(answer: &Answer, loops: &Loops) -> Html {
    let captions = captions(answer, loops.nests.len());
    let nest = |(nest, caption): (&Vec<Line>, &String)| {
        html! {
            <section aria-label={caption.clone()}>
                <h3 class="caption">{caption}</h3>
                if nest.is_empty() { <p class="muted">{"No loops."}</p> } else { {scroller(answer, "loop-nest", lines(nest))} }
            </section>
        }
    };
    let fact = |fact: &Section| {
        let cell =
            |side: &Vec<Line>| html! { <td colspan={(3 - fact.sides.len().min(2)).to_string()}>{lines(side)}</td> };
        let changed = fact.title.mark == Mark::Changed;
        html! {
            <tr class={changed.then_some("changed")}>
                <th scope="row">{tokens(&fact.title)}</th>{for fact.sides.iter().map(cell)}
            </tr>
        }
    };
    // What changed comes first.
    let (changed, same): (Vec<&Section>, Vec<&Section>) = loops.facts.iter().partition(|fact| fact.sides.len() > 1);
    html! { <>
        if answer.notice.is_some() { {toolbar(answer, "", Html::default(), Html::default())} }
        <div class="step-scroll loops">
            <div class="sides">{for loops.nests.iter().zip(&captions).map(nest)}</div>
            if let Some(subject) = &loops.subject {
                if !loops.family.is_empty() {
                    <section class="loop-family">
                        <h3><span class="caption">{"Family tree of "}</span>{tokens(subject)}</h3>
                        {lines(&loops.family)}
                    </section>
                }
                <table class="loop-facts">
                    <caption><span class="caption">{"Facts of "}</span>{tokens(subject)}</caption>
                    <colgroup><col class="names" /><col /><col /></colgroup>
                    if !changed.is_empty() {
                        <thead><tr><td class="caption">{"Changed"}</td>
                            {for captions.iter().map(|caption| html! { <th scope="col" class="caption">{caption}</th> })}
                        </tr></thead>
                    }
                    <tbody>{for changed.into_iter().chain(same).map(fact)}</tbody>
                </table>
            }
        </div>
    </> }
}

pub fn metadata(answer: &Answer, metadata: &Metadata, controls: &Controls) -> Html {
    let captions = captions(answer, 2);
    let entry = |entry: &Section| {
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
                <div class="about">{lines(&entry.about)}</div>
                <div class="sides">{for entry.sides.iter().zip(&captions).map(side)}</div>
            </section>
        }
    };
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
        {for metadata.entries.iter().map(entry)}
        if metadata.entries.is_empty() { <p class="empty">{"This function has no annotations here."}</p> }
        if metadata.more > 0 {
            <button type="button" {onclick}>{format!("Show more of the other {}", number(metadata.more as usize))}</button>
        }
    </> };
    html! { <>{toolbar(answer, &summary, start, Html::default())}{scroller(answer, "step-scroll metadata", list)}</> }
}

pub fn remarks(remarks: &[Line], controls: &Controls) -> Html {
    let all = controls.options.all_steps;
    let choices = ["This step", "All steps on this function"];
    html! { <>
        <div class="step-bar">
            {controls.segmented("Remarks of", &choices, all.into(), |options, index| options.all_steps = index == 1)}
        </div>
        <div class="step-scroll remarks">
            {lines(remarks)}
            if remarks.is_empty() {
                <p class="empty">
                    {if all { "No pass made a remark on this function." } else { "No remarks at this step." }}
                    {" A remark is a pass's own account of what it did, or why it did not."}
                </p>
            }
        </div>
    </> }
}

fn captions(answer: &Answer, sides: usize) -> Vec<String> {
    match sides {
        2 if answer.step.0 - answer.base.0 == 1 => vec!["Before".to_owned(), "After".to_owned()],
        2 => vec![format!("At step {}", answer.base), format!("At step {}", answer.step)],
        _ => vec![format!("At step {}", answer.step)],
    }
}

fn scroller(answer: &Answer, class: &'static str, children: Html) -> Html {
    let showing = format!("{:?}", (answer.function, answer.step, answer.selection));
    html! { <Scroller {class} {showing}>{children}</Scroller> }
}

#[derive(PartialEq, Properties)]
struct ScrollerProps {
    class: &'static str,
    showing: String,
    children: Html,
}

/// Brings its first lit line into view whenever `showing` changes.
#[component]
fn Scroller(props: &ScrollerProps) -> Html {
    let node = use_node_ref();
    use_effect_with((props.showing.clone(), node.clone()), |(_, node)| {
        let Some(list) = node.cast::<Element>() else { return };
        let find = |selector| list.query_selector(selector).ok().flatten();
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        match find(".lit:hover").or_else(|| find(".lit")) {
            Some(lit) => lit.scroll_into_view_with_scroll_into_view_options(&options),
            None => list.set_scroll_top(0),
        }
    });
    html! { <div ref={node} class={props.class}>{props.children.clone()}</div> }
}
