//! "Did it matter?": one click compares the machine code with that of a run without a drop, or without a hint.

use api::whatif::{Effect, LoopComparison, MachineLoop, Question, Sides};
use yew::prelude::*;

use super::{notice, use_on_demand};
use crate::fetch::Call;
use crate::state::{Action, Store, TraceId, use_store};
use crate::ui::{Dialog, Icon, failure, icon};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub question: Question,
}

#[component]
pub fn DidItMatter(&Props { question }: &Props) -> Html {
    let store = use_store();
    let effect = use_on_demand::<Effect>(store.route("matter").map(|url| Call::post(url, &question)));
    let title = match question {
        Question::Drop(_) => "Run again with it put back, and compare the machine code",
        Question::Hint(_) => "Run again without it, and compare the machine code",
    };
    let body = match (failure(&effect.fetched), &effect.fetched.data) {
        (Some(failure), _) => Some(failure),
        (None, Some(found)) => Some(answer(&store, found)),
        (None, None) => {
            effect.fetched.loading.then(|| notice("", "LLVM is running again, through the code generator."))
        }
    };
    html! { <>
        <button type="button" class="small did-it-matter" {title} onclick={&effect.start}>{icon(Icon::Flask)}{"Did it matter?"}</button>
        if let Some(body) = body {
            <Dialog title="Did it matter?" class="wide matter" on_close={&effect.stop}><div class="stack">{body}</div></Dialog>
        }
    </> }
}

fn answer(store: &Store, effect: &Effect) -> Html {
    let differs = effect.code.as_ref().is_some_and(|code| !code.functions.is_empty());
    let loops = effect.code.iter().flat_map(|code| &code.loops);
    let (store, trace) = (store.clone(), TraceId::from(effect.trace.as_str()));
    let compare = move |_| {
        store.dispatch(Action::Open { trace: trace.clone(), place: None });
        store.dispatch(Action::SetBaseline(store.trace.clone()));
        store.dispatch(Action::ShowComparison(true));
    };
    html! { <>
        {notice(if differs { "altered" } else { "" }, &effect.message)}
        {effect.caution.as_ref().map(|caution| notice("warning", caution))}
        {for loops.clone().map(|each| side_by_side(each, &effect.titles))}
        if loops.count() > 0 {
            <p class="muted">{"Cycles are an estimate, not a measurement: llvm-mca takes every access to hit the cache, and every block to run."}</p>
        }
        if effect.code.is_some() { <div><button type="button" onclick={compare}>{"See both runs"}</button></div> }
    </> }
}

fn side_by_side(each: &LoopComparison, titles: &Sides<String>) -> Html {
    let side = |(title, found): (&String, &Option<MachineLoop>)| {
        let line = |text: &String| format!("{}{text}\n", if text.ends_with(':') { "" } else { "  " });
        html! {
            <section aria-label={title.clone()}>
                <h4>{title}</h4>
                <p>{found.as_ref().map_or("No loop is left.".into(), MachineLoop::summary)}</p>
                if let Some(found) = found { <pre tabindex="0">{found.lines.iter().map(line).collect::<String>()}</pre> }
            </section>
        }
    };
    html! { <>
        <h3>{each.line.map_or("A loop".into(), |line| format!("The loop at line {line}"))}{" in "}<code>{&each.function}</code></h3>
        <div class="machine-loops">{for titles.as_ref().zip(each.sides.as_ref()).both().map(side)}</div>
    </> }
}
