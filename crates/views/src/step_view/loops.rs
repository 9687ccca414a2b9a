//! The loop nest on both sides, and one loop's family tree.

use std::cmp::Reverse;

use api::place::Selection;
use api::step_view::{Line, Loops, Mark, Style, Token};
use model::ledger::{Carrier, Content, LoopEvent};
use model::{BlockId, Evidence, LoopChange, LoopId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::block_mark;
use super::change::Change;
use super::side::DiffSide;
use super::{code, counted, facts, nodes, shorten};
use ir::LoopState;
use trail::{Result, demangle};

const MAX_FAMILY: usize = 100;

pub fn build(change: &Change) -> Result<Loops> {
    let nests: Vec<_> = change.sides().into_iter().map(|side| nest(change, side)).collect();
    let marked = nests.iter().flatten().filter(|line| line.mark != Mark::Same).filter_map(|line| line.target);
    let marked = marked.filter_map(|target| if let Selection::Loop(id) = target { Some(id) } else { None }).collect();
    let Some((side, state)) = subject(change, &marked) else { return Ok(Loops { nests, ..Loops::default() }) };
    let mut title = Line::new(vec![Token::new(Style::Label, side.block_name(state.facts.header))]);
    title.target = Some(Selection::Loop(state.id));
    title.tokens.extend(source_line(change, state.id));
    let family = if change.concealed { Vec::new() } else { family(change, state.id) };
    Ok(Loops { nests, subject: Some(title), family, facts: facts::build(change, state.id)? })
}

/// How a loop on this side differs from the other side.
pub fn mark(change: &Change, side: &DiffSide, state: &LoopState) -> Mark {
    match change.other_side(side).state.loop_by_id(state.id) {
        Some(twin) if twin.facts == state.facts && twin.depth == state.depth => Mark::Same,
        Some(twin) if (twin.facts.header, twin.depth) != (state.facts.header, state.depth) => Mark::Changed,
        Some(_) if news(change, state.id).is_empty() => Mark::Same,
        Some(_) => Mark::Changed,
        None if change.is_before(side) => Mark::Removed,
        None if parent(change, state.id).is_some() => Mark::Cloned,
        None => Mark::Added,
    }
}

/// The nest shows no blocks, so there a loop is also marked for a change in its own.
fn mark_in_nest(change: &Change, side: &DiffSide, state: &LoopState) -> Mark {
    let is_own = |id: &&BlockId| side.state.loops_around(**id).next().is_some_and(|inner| inner.id == state.id);
    let mut own = state.facts.blocks.iter().filter(is_own).filter_map(|&id| side.state.block(id));
    match mark(change, side, state) {
        Mark::Same if own.any(|block| block_mark(change, side, block).0 != Mark::Same) => Mark::Changed,
        mark => mark,
    }
}

/// What happened to a loop between the sides, in a word each.
pub fn news(change: &Change, id: LoopId) -> Vec<&'static str> {
    let mut words: Vec<_> =
        change.loop_events().filter(|event| event.subject == id).map(|event| word(event.change)).collect();
    words.dedup();
    words
}

/// The loop that it came from, which a damaged trail cannot make a cycle of.
pub fn parent(change: &Change, id: LoopId) -> Option<LoopId> {
    change.ledger.loops.get(id.index())?.parent.filter(|&parent| parent < id)
}

fn word(change: LoopChange) -> &'static str {
    match change {
        LoopChange::SplitOuter => "outer half of a split",
        LoopChange::SplitInner => "inner half of a split",
        LoopChange::VectorBody => "vector body",
        LoopChange::UnrolledAway => "unrolled away",
        other => other.as_str(),
    }
}

fn source_line(change: &Change, id: LoopId) -> Option<Token> {
    Some(Token::new(Style::Note, format!("line {}", change.ledger.loops.get(id.index())?.line?)))
}

/// Each loop before those in it, and siblings in the order of their headers.
fn in_order<'s>(side: &'s DiffSide) -> Vec<&'s LoopState> {
    let mut loops: Vec<&LoopState> = side.state.loops.iter().collect();
    loops.sort_by_cached_key(|state| {
        let around = std::iter::successors(Some(*state), |inner| side.state.parent_of(inner));
        let mut path: Vec<_> = around.map(|state| side.state.block_index(state.facts.header)).collect();
        path.reverse();
        path
    });
    loops
}

fn nest(change: &Change, side: &DiffSide) -> Vec<Line> {
    let line = |state: &LoopState| {
        let mark = mark_in_nest(change, side, state);
        let mut tokens = vec![Token::new(Style::Label, shorten(side.block_name(state.facts.header), 60))];
        tokens.extend(source_line(change, state.id));
        if !change.is_before(side) || mark == Mark::Removed {
            tokens.extend(news(change, state.id).into_iter().map(|word| Token::new(Style::Chip, word)));
        }
        let latch = state.facts.latches.first().and_then(|&latch| side.terminator(latch));
        for placement in &side.state.governing(state) {
            if let (Content::Property { within: None, .. }, Some(latch)) = (placement.content, latch) {
                let label = Token::new(Style::Metadata, shorten(&nodes::label(side, "", placement), 48));
                tokens.push(Token::new(Style::Code, " "));
                tokens.push(code::annotate(change, side, Carrier::Instruction(latch.id), placement, label));
            }
        }
        let lit = side.lit.loops.contains(&state.id);
        Line { tokens, mark, depth: state.depth - 1, target: Some(Selection::Loop(state.id)), lit, fold: None }
    };
    in_order(side).into_iter().map(line).collect()
}

/// The selected loop, or the innermost around the selection, or the first that changed, or the first.
fn subject<'c>(change: &'c Change, marked: &FxHashSet<LoopId>) -> Option<(&'c DiffSide<'c>, &'c LoopState)> {
    let all: Vec<(&DiffSide, &LoopState)> = [&change.after, &change.before]
        .into_iter()
        .flat_map(|side| in_order(side).into_iter().map(move |state| (side, state)))
        .collect();
    let holds_lit = |side: &DiffSide, state: &LoopState| {
        let homes = side.lit.instructions.iter().filter_map(|&id| side.state.block_of(id));
        homes.chain(side.lit.blocks.iter().copied()).any(|block| state.facts.blocks.contains(&block))
    };
    let (side, state) = all.into_iter().min_by_key(|(side, state)| {
        let is_selected = change.selection == Some(Selection::Loop(state.id));
        let is_lit = side.lit.loops.contains(&state.id);
        let (is_quiet, inner_first) = (!marked.contains(&state.id), Reverse(state.depth));
        let around_selection = holds_lit(side, state).then_some((is_quiet, inner_first));
        // Code that leaves a loop lands in the loop around it, but the step is about the inner one.
        let other = change.other_side(side);
        let has_same_facts = other.state.loop_by_id(state.id).is_some_and(|twin| twin.facts == state.facts);
        let only_code_changed = (has_same_facts && !is_quiet).then_some(inner_first);
        let news = (mark(change, side, state) == Mark::Same, is_quiet, only_code_changed);
        (!is_selected, !is_lit, around_selection.is_none(), around_selection, news)
    })?;
    // It goes by its later name, if it lives on.
    Some(change.after.state.loop_by_id(state.id).map_or((side, state), |later| (&change.after, later)))
}

/// Every loop that came from the same loop of the input, over the whole run.
fn family(change: &Change, subject: LoopId) -> Vec<Line> {
    let loops = &change.ledger.loops;
    let line_of_descent: FxHashSet<LoopId> = std::iter::successors(Some(subject), |&id| parent(change, id)).collect();
    let mut children: FxHashMap<LoopId, Vec<LoopId>> = FxHashMap::default();
    for id in (0..loops.len()).map(LoopId::after) {
        parent(change, id).into_iter().for_each(|parent| children.entry(parent).or_default().push(id));
    }
    let mut events: FxHashMap<LoopId, Vec<&LoopEvent>> = FxHashMap::default();
    change.ledger.loop_events.iter().for_each(|event| events.entry(event.subject).or_default().push(event));

    let mut lines = Vec::new();
    let mut stack: Vec<(LoopId, u32)> = line_of_descent.iter().min().map(|&root| (root, 0)).into_iter().collect();
    let mut omitted = 0;
    while let Some((id, depth)) = stack.pop() {
        stack.extend(children.get(&id).into_iter().flatten().rev().map(|&child| (child, depth + 1)));
        if lines.len() >= MAX_FAMILY && !line_of_descent.contains(&id) {
            omitted += 1;
            continue;
        }
        lines.extend(member(change, id, events.get(&id).map_or(&[], Vec::as_slice)).map(|line| Line { depth, ..line }));
    }
    lines.extend((omitted > 0).then(|| Line::of(Style::Note, format!("and {}", counted(omitted, "more loop")))));
    lines
}

/// A loop's name and its life, each event a link to its step.
fn member(change: &Change, id: LoopId, events: &[&LoopEvent]) -> Option<Line> {
    let entry = change.ledger.loops.get(id.index())?;
    let target = Selection::Loop(id);
    let now = change.after.state.loop_by_id(id).map(|state| change.after.block_name(state.facts.header));
    let link =
        |token: Token, step| Token { step: Some(step), function: Some(entry.function), ..token.selecting(target) };
    let is_here = change.sides().iter().any(|side| side.state.loop_by_id(id).is_some());
    let name = Token::new(Style::Label, shorten(now.unwrap_or(&entry.name), 60));
    let mut tokens = vec![if is_here { name } else { link(name, entry.born) }];
    if Some(entry.function) != change.function {
        let function = demangle(change.outline.global_name(entry.function));
        tokens.push(Token::new(Style::Note, format!("in @{}", trail::shortened(&function, 40))));
    }
    if entry.born.0 == 0 {
        tokens.push(link(Token::new(Style::Chip, "input"), entry.born));
    }
    for event in events {
        let other = event.other.filter(|_| matches!(event.change, LoopChange::Fused | LoopChange::Interchanged));
        let other = other.and_then(|other| change.ledger.loops.get(other.index()));
        let with = other.map_or(String::new(), |other| format!(" with {}", shorten(&other.name, 32)));
        let inferred = if event.evidence == Evidence::Inferred { "; inferred" } else { "" };
        let pass = change.outline.pass_name(event.step);
        let chip = Token::new(Style::Chip, format!("{}{with} · {pass} {}", word(event.change), event.step));
        let chip = chip.titled(format!("Go to step {}{inferred}", event.step));
        tokens.push(Token { changed: change.covers(event.step), ..link(chip, event.step) });
    }
    let lit = change.sides().iter().any(|side| side.lit.loops.contains(&id) && side.state.loop_by_id(id).is_some());
    Some(Line { tokens, target: Some(target), lit, ..Line::default() })
}
