//! The Scalars tab: each value's evolution, and what each block takes from others. It asks LLVM afresh.

use api::place::{Place, Selection};
use api::step_view::{Line, Mark, Style, Token};
use api::whatif::{BlockScalars, Independence, Scalar, Scalars, ScalarsQuery, TakenScalar};
use model::StepId;
use yew::prelude::*;

use crate::browser::value_of;
use crate::fetch::{Call, use_fetch};
use crate::state::use_store;
use crate::step::lines::{line, lines};
use crate::ui::{counted, failure, number};

const PAGE: usize = 30;

#[component]
pub fn ScalarsView() -> Html {
    let store = use_store();
    let Place { function, step, base, selection, .. } = store.place;
    let other = base.unwrap_or(StepId(step.0.saturating_sub(1)));
    let (base, step) = (other.min(step), other.max(step));
    let query = function.map(|function| ScalarsQuery { function, step, base: (base < step).then_some(base) });
    let fetched = use_fetch::<Scalars>(store.route("scalars").zip(query).map(|(url, query)| Call::post(url, &query)));
    // What a pass took out of a block is known only from the step before.
    let has_changes =
        !fetched.loading && fetched.data.as_ref().is_some_and(|scalars| scalars.blocks.iter().any(has_news));
    let query = function.filter(|_| has_changes).map(|function| ScalarsQuery { function, step: base, base: None });
    let earlier = use_fetch::<Scalars>(store.route("scalars").zip(query).map(|(url, query)| Call::post(url, &query)));
    let earlier = earlier.data.as_ref().filter(|_| !earlier.loading).map_or(&[][..], |scalars| &scalars.blocks);
    let filter = use_state(String::new);
    let limit = use_state(|| PAGE);

    let blocks = fetched.data.as_ref().map_or(&[][..], |scalars| &scalars.blocks);
    let fits = |block: &&BlockScalars| {
        block.name.contains(&*filter) || block.values.iter().any(|value| value.name.contains(&*filter))
    };
    // The blocks to which something happened come first, and the selection is never left out.
    let (mut shown, quiet): (Vec<_>, Vec<_>) = blocks.iter().filter(fits).partition(|block| has_news(block));
    let changed = shown.len();
    shown.extend(quiet);
    let beyond = shown.split_off(shown.len().min(*limit));
    shown.splice(0..0, beyond.iter().copied().filter(|block| holds(block, selection)));

    let independent = blocks.iter().filter(|block| block.independence == Independence::Independent).count();
    let mut summary = format!("{} of {} independent", number(independent), counted(blocks.len(), "block"));
    if changed > 0 {
        summary.push_str(&format!("; {} changed since step {base}", number(changed)));
    }
    let (typed, more) = (filter.setter(), limit.clone());
    let body = match failure(&fetched) {
        Some(failure) => html! { <div class="empty">{failure}</div> },
        None if fetched.loading && blocks.is_empty() => html! { <p class="empty waiting">{"Asking LLVM…"}</p> },
        None if blocks.is_empty() => html! { <p class="empty">{"There is no function body at this step."}</p> },
        None if shown.is_empty() => html! { <p class="empty">{"No block or value has that in its name."}</p> },
        None => html! { <>
            {for shown.iter().map(|block| section(block, earlier.iter().find(|old| old.block == block.block), selection, &filter))}
            if !beyond.is_empty() {
                <button type="button" onclick={move |_| more.set(*more + PAGE)}>
                    {format!("Show more of the other {}", counted(beyond.len(), "block"))}
                </button>
            }
        </> },
    };
    html! { <>
        <div class="step-bar">
            <input class="small" type="search" aria-label="Find a block or value" placeholder="Find a block or value"
                value={(*filter).clone()} oninput={move |event: InputEvent| typed.set(value_of(&event))} />
            <span class="step-status ellipsis muted">{if blocks.is_empty() { "" } else { &summary }}</span>
            <span class="chip" title="Scalar evolution is not stored in the trace. LLVM is run on this step's IR.">{"live query"}</span>
        </div>
        <div class="step-scroll scalars" aria-busy={fetched.loading.to_string()}>{body}</div>
    </> }
}

fn has_news(block: &BlockScalars) -> bool {
    block.independence_before.is_some_and(|before| before != block.independence)
        || block.takes.iter().any(|taken| taken.is_new)
}

fn holds(block: &BlockScalars, selection: Option<Selection>) -> bool {
    let is_it = |value: &Scalar| selection == Some(Selection::Instruction(value.instruction));
    selection == Some(Selection::Block(block.block)) || block.values.iter().any(is_it)
}

fn section(block: &BlockScalars, old: Option<&BlockScalars>, selection: Option<Selection>, filter: &str) -> Html {
    let (style, word, meaning) = describe(block.independence);
    let mut title = Line::new(vec![Token::new(Style::Label, &block.name), Token::new(style, word).titled(meaning)]);
    let before = block.independence_before.filter(|&before| before != block.independence);
    title.tokens.extend(before.map(|before| Token::new(Style::Note, format!("was {}", describe(before).1))));
    title.target = Some(Selection::Block(block.block));
    title.lit = title.target == selection;

    let taken = |taken: &TakenScalar| {
        let from = Token::new(Style::Note, format!("from {}", taken.from_name)).selecting(Selection::Block(taken.from));
        let kind = match taken.recomputable {
            true => Token::new(Style::Good, "recomputable")
                .titled("It follows from loop counters, arguments and constants."),
            false => Token::new(Style::Warning, "not recomputable"),
        };
        let used = taken.feeds_access.then(|| Token::new(Style::Chip, "feeds an access"));

        let mut lines = value(&taken.scalar, selection);
        lines[0].tokens.extend([from, kind].into_iter().chain(used));
        lines[0].mark = if taken.is_new { Mark::Added } else { Mark::Same };
        lines
    };
    let takes: Vec<Line> = block.takes.iter().flat_map(taken).collect();
    let is_gone = |old: &&Scalar| block.values.iter().all(|value| value.instruction != old.instruction);
    let gone = old.iter().flat_map(|old| &old.values).filter(is_gone);
    let gone: Vec<Line> =
        gone.map(|scalar| Line { mark: Mark::Removed, ..value(scalar, selection).swap_remove(0) }).collect();
    let wanted = block.values.iter().filter(|scalar| block.name.contains(filter) || scalar.name.contains(filter));
    let values: Vec<Line> = wanted.flat_map(|scalar| value(scalar, selection)).collect();
    let list = |class: &'static str, caption: &'static str, list: &[Line]| {
        html! { if !list.is_empty() { <div {class}><h3 class="caption">{caption}</h3>{lines(list)}</div> } }
    };
    html! {
        <section class={classes!("item", title.lit.then_some("lit"))}>
            <header>{line(&title)}</header>
            {list("lost", "No longer computes", &gone)}
            {list("takes", "Takes from other blocks", &takes)}
            {list("computes", "Computes", &values)}
        </section>
    }
}

/// The instruction, and below it its expression.
fn value(scalar: &Scalar, selection: Option<Selection>) -> Vec<Line> {
    let target = Some(Selection::Instruction(scalar.instruction));
    let rest = scalar.text.strip_prefix(&scalar.name).unwrap_or(&scalar.text);
    let mut tokens = vec![Token::new(Style::Local, &scalar.name), Token::new(Style::Code, rest)];
    tokens.extend(scalar.counter.then(|| Token::new(Style::Chip, "loop counter")));
    let mut lines = vec![Line { target, lit: target == selection, ..Line::new(tokens) }];
    if let Some(expression) = &scalar.expression {
        let help = "Scalar evolution. {a,+,b}<loop> starts at a and grows by b in each iteration of the loop.";
        let mut line =
            Line { depth: 1, ..Line::new(vec![Token::new(Style::Type, format!("= {expression}")).titled(help)]) };
        line.tokens.extend(scalar.on_exit.as_ref().map(|last| Token::new(Style::Note, format!("on exit `{last}`"))));
        lines.push(line);
    }
    lines
}

fn describe(independence: Independence) -> (Style, &'static str, &'static str) {
    match independence {
        Independence::Independent => (Style::Good, "independent", "It takes no scalar from another block."),
        Independence::Recomputable => (Style::Chip, "could be independent", "It could recompute all that it takes."),
        Independence::Dependent => (Style::Warning, "dependent", "It needs a scalar that it cannot recompute."),
    }
}
