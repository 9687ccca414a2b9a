//! The answer first: what happened in plain words, worst first.

use api::overview::{Head, Line, Tally, Tone};
use model::run::{Note, TraceRequest};
use model::{Fate, NoteKind};
use yew::prelude::*;

use super::lines::{cure_button, jump, plain, tag_chip};
use crate::browser;
use crate::state::{Action, Store, use_store};
use crate::ui::{Icon, Pane, button, counted, fate_icon, icon, number, prose};

/// A shorter window shows two lines, to leave room for the graph.
const HEIGHT_FOR_THREE_LINES: f64 = 800.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub has_editor: bool,
    pub pane: Pane,
}

#[component]
pub fn Summary(Props { has_editor, pane }: &Props) -> Html {
    let store = use_store();
    let expanded = use_state(|| false);
    let Some(head) = &store.head else { return html! {} };
    let choose_target = has_editor.then(|| {
        let head = head.clone();
        store.on(move || Action::Edit(head.run.request.clone()))
    });
    let is_calm = !head.headlines.iter().any(|line| line.tone.is_alarming());
    let is_expanded = *expanded && !pane.is_folded();
    let room = match browser::size().1 {
        _ if pane.is_folded() => 1,
        ..HEIGHT_FOR_THREE_LINES => 2,
        _ => 3,
    };
    // A note can say that the input was not read as meant, so only folding hides the first two.
    let mut notes = if pane.is_folded() { 0 } else { 2 };
    let mut lines = match is_calm {
        true => (room - 1_usize).saturating_sub(usize::from(!head.run.notes.is_empty())),
        false => head.headlines.iter().take(room).rposition(|line| line.tone != Tone::Plain).map_or(1, |last| last + 1),
    };
    let hidden =
        head.headlines.len().saturating_sub(lines) + head.run.notes.len().saturating_sub(notes) + head.more as usize;
    let warnings = head.headlines.iter().skip(lines).filter(|line| line.tone.is_alarming()).count();
    let (glyph, label) = match (is_expanded, hidden, warnings) {
        (true, ..) => (Icon::Up, "Less".into()),
        (_, 0, _) => (Icon::Down, "In full".into()),
        (_, _, 0) => (Icon::Down, format!("{} more", number(hidden))),
        _ => (Icon::Down, format!("{} more, {}", number(hidden), counted(warnings, "warning"))),
    };
    if is_expanded {
        (lines, notes) = (usize::MAX, usize::MAX);
    }
    let unfolded = pane.clone();
    let on_more = Callback::from(move |_| {
        if unfolded.is_folded() {
            unfolded.toggle();
        }
        expanded.set(!is_expanded);
    });
    html! {
        <section class={classes!("summary", is_expanded.then_some("expanded"), format!("lines-{room}"))} aria-label="Summary">
            <button class="quiet square fold" aria-expanded={(!pane.is_folded()).to_string()} aria-label="Fold or unfold the summary (s)"
                title="Fold or unfold the summary (s)" onclick={pane.on_toggle()}>
                {icon(if pane.is_folded() { Icon::Right } else { Icon::Down })}
            </button>
            <ul class="headlines">
                if is_calm { <li class="headline calm">{icon(Icon::Check)}<strong>{calm_words(head)}</strong><span class="muted unwatched">{&head.unwatched}</span></li> }
                {for head.headlines.iter().take(lines).map(|line| headline(&store, line))}
                if is_expanded && head.more > 0 {
                    <li class="note">{format!("{} more are in the trail.", number(head.more as usize))}</li>
                }
                {for head.run.notes.iter().take(notes).map(|each| note(each, choose_target.as_ref()))}
            </ul>
            <div class="tally">
                {for head.tally.iter().map(|count| tally(&store, count))}
                if !head.headlines.is_empty() || !head.run.notes.is_empty() {
                    {button("quiet small more", Some(glyph), &label, on_more)}
                }
            </div>
        </section>
    }
}

/// Says that a run is not stock LLVM's, and why.
pub fn altered_strip(store: &Store) -> Html {
    let Some(head) = store.head.clone().filter(|head| head.run.request.is_altered()) else { return html! {} };
    let request = &head.run.request;
    let mut causes: Vec<_> = request.rules.iter().map(|rule| format!("the rule `{rule}`")).collect();
    causes.extend(request.skip.iter().map(|step| format!("step {step} switched off")));
    let text = format!(" This is not stock LLVM: it ran with {}.", causes.join(", "));
    let stock =
        store.on(move || Action::Run(TraceRequest { rules: Vec::new(), skip: Vec::new(), ..head.run.request.clone() }));
    html! {
        <div class="strip altered" role="note">
            {icon(Icon::Flask)}
            <span class="spacer"><strong>{"Altered run."}</strong>{prose(&text)}</span>
            {button("small", None, "Run stock LLVM", stock)}
        </div>
    }
}

fn calm_words(head: &Head) -> &'static str {
    if head.changed_steps == 0 {
        "No pass changed the input."
    } else if head.annotations == 0 {
        "There are no annotations to follow."
    } else if head.tally.iter().any(|tally| tally.fate == Fate::Dropped) {
        "No warnings. Each drop was by design, or harmless."
    } else {
        "No warnings. No annotation was dropped."
    }
}

fn headline(store: &Store, line: &Line) -> Html {
    html! {
        <li class={classes!("headline", line.tone.as_str())}>
            <button class="news" title={plain(&line.text)} onclick={jump(store, line.place)}>
                {tag_chip(line)}
                <span class="words"><strong>{prose(&line.title)}</strong><span class="muted">{prose(&line.text)}</span></span>
                <span class="aside">{&line.aside}</span>
                <span class="go">{"Show me"}</span>
            </button>
            {cure_button(store, line)}
        </li>
    }
}

fn note(note: &Note, choose_target: Option<&Callback<MouseEvent>>) -> Html {
    let choose_target = choose_target.filter(|_| note.kind == NoteKind::NoTarget).cloned();
    html! {
        <li class="note" title={plain(&note.message)}>
            <span class="chip">{icon(Icon::Info)}{note.kind.as_str()}</span>
            <span class="words">{prose(&note.message)}</span>
            <span class="aside">{note.line.map(|line| format!("line {line}"))}</span>
            {choose_target.map(|onclick| button("link choose-target", None, "Choose a target", onclick))}
        </li>
    }
}

fn tally(store: &Store, tally: &Tally) -> Html {
    let title =
        format!("{} {}. Go to the most telling.", counted(tally.annotations as usize, "annotation"), tally.fate);
    html! {
        <button class={format!("count fate-{}", tally.fate)} {title} onclick={jump(store, tally.place)}>
            {fate_icon(tally.fate)}<b>{number(tally.annotations as usize)}</b>{format!(" {}", tally.fate)}
        </button>
    }
}
