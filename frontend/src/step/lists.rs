//! The views that are plain lists: loops and remarks.

use api::place::Selection;
use api::step_view::{Answer, Body, Line, Loops, Mark, Section};
use model::{GlobalId, StepId};
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::lines::{labelled_line, lines, pick, tokens};
use super::{Controls, toolbar};

pub fn loops(answer: &Answer, loops: &Loops) -> Html {
    let captions = captions(answer, loops.nests.len());
    let nest = |(nest, caption): (&Vec<Line>, &String)| {
        html! {
            <section aria-label={caption.clone()}>
                <h3 class="caption">{caption}</h3>
                if nest.is_empty() { <p class="muted">{"No loops."}</p> } else { {scroller(answer, "loop-nest", Callback::noop(), nest.iter().map(labelled_line).collect())} }
            </section>
        }
    };
    let fact = |fact: &Section| {
        let cell =
            |side: &Vec<Line>| html! { <td colspan={(3 - fact.sides.len().min(2)).to_string()}>{lines(side)}</td> };
        let changed = fact.title.mark == Mark::Changed;
        html! {
            <tr key={fact.title.text()} class={changed.then_some("changed")}>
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

pub fn captions(answer: &Answer, sides: usize) -> Vec<String> {
    match sides {
        2 if answer.step.0 - answer.base.0 == 1 => vec!["Before".to_owned(), "After".to_owned()],
        2 => vec![format!("At step {}", answer.base), format!("At step {}", answer.step)],
        _ => vec![format!("At step {}", answer.step)],
    }
}

pub fn scroller(answer: &Answer, class: &'static str, onscroll: Callback<Event>, children: Html) -> Html {
    let diff = (answer.function, answer.base, answer.step);
    let subject =
        if let Body::Loops(loops) = &answer.body { loops.subject.as_ref().and_then(|it| it.target) } else { None };
    html! { <Scroller {class} {diff} {subject} selection={answer.selection} {onscroll}>{children}</Scroller> }
}

#[derive(PartialEq, Properties)]
struct ScrollerProps {
    class: &'static str,
    diff: (Option<GlobalId>, StepId, StepId),
    selection: Option<Selection>,
    /// The loop whose facts are shown.
    subject: Option<Selection>,
    onscroll: Callback<Event>,
    children: Html,
}

/// Brings a new selection into view, and for a new diff the loop that changed.
#[component]
fn Scroller(props: &ScrollerProps) -> Html {
    let node = use_node_ref();
    let (shown, subject) = (use_mut_ref(|| None), props.subject.map(pick).unwrap_or_default());
    use_effect_with((props.diff, props.selection, node.clone()), move |(diff, _, node)| {
        let is_new_diff = shown.replace(Some(*diff)) != Some(*diff);
        let Some(list) = node.cast::<Element>() else { return };
        let find = |selector: &str| list.query_selector(selector).ok().flatten();
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        let subject = format!("[data-pick='{subject}']");
        let changed =
            || [".lit", &subject, ""].iter().find_map(|which| find(&format!(".loop-nest > {which}:not(.same)")));
        let selected = || find(".lit:hover").or_else(|| find(".lit"));
        match if is_new_diff { changed().or_else(selected) } else { selected().or_else(changed) } {
            Some(line) => line.scroll_into_view_with_scroll_into_view_options(&options),
            None => list.set_scroll_top(0),
        }
    });
    html! { <div ref={node} class={props.class} onscroll={&props.onscroll}>{props.children.clone()}</div> }
}
