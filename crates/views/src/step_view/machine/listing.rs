//! The diff of a function's machine code. Lines are aligned by the identity of their blocks and instructions.

use api::place::Selection;
use api::step_view::{Ir, IrOptions, Line, Mark, Style, Token};
use api::text::counted;
use ir::machine::{Block, Instruction};
use model::machine::State;
use model::{Fate, MachineBlockId, MachineInstId};

use super::{MachineChange, block_name, lex};
use crate::layout::{Aligned, align};
use crate::step_view::rows::{self, Pair};
use crate::step_view::{code, tally};

/// Unchanged lines kept on each side of a change.
const CONTEXT: usize = 3;
/// A function of at most this many lines is never folded.
const SHORT: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Label(MachineBlockId),
    Instruction(MachineInstId),
}

pub fn build(machine: &MachineChange, options: &IrOptions) -> Ir {
    let pairs = pairs(machine);
    let is_changed = |pair: &Pair| pair.iter().flatten().any(|line| line.mark != Mark::Same);
    let is_wanted: Vec<_> =
        pairs.iter().map(|pair| is_changed(pair) || pair.iter().flatten().any(|it| it.lit)).collect();
    let may_fold = !options.whole && pairs.len() > SHORT && pairs.iter().any(is_changed);
    let is_hidden =
        |at: usize| may_fold && !is_wanted[at.saturating_sub(CONTEXT)..].iter().take(2 * CONTEXT + 1).any(|&it| it);
    let summary = summary(machine, &pairs);

    let (mut rows, mut changes, mut in_change) = (Vec::new(), Vec::new(), false);
    let (count, split) = (pairs.len(), options.split && machine.sides().len() > 1);
    let (mut folded_to, mut opened_to) = (0, 0);
    for (at, pair) in pairs.into_iter().enumerate() {
        let hidden =
            if at < folded_to.max(opened_to) { 0 } else { (at..count).take_while(|&it| is_hidden(it)).count() };
        if hidden >= CONTEXT && !options.unfolded.contains(&(at as u32)) {
            rows.push(vec![Line {
                fold: Some(at as u32),
                ..Line::of(Style::Prose, counted(hidden, "unchanged line"))
            }]);
            folded_to = at + hidden;
        }
        opened_to = opened_to.max(at + hidden);
        let changed = is_changed(&pair);
        if changed && !in_change {
            changes.push(rows.len() as u32);
        }
        in_change = changed;
        if at >= folded_to {
            add_rows(&mut rows, pair, changed, split, options.columns.max(32) as usize);
        }
    }
    window(rows, changes, summary, options)
}

/// The rows around those that the page asks for, or else around the selection or the first change.
pub fn window(rows: Vec<Vec<Line>>, changes: Vec<u32>, summary: String, options: &IrOptions) -> Ir {
    let lit = rows.iter().position(|row| row.iter().any(|line| line.lit));
    let focus = lit.map(|row| row as u32).or(changes.first().copied()).unwrap_or(0);
    let count = rows.len();
    let window = options.window(focus, count);
    let first = window.start;
    let mut rows: Vec<_> = rows.into_iter().skip(first).take(window.len()).collect();
    rows.iter_mut().flatten().for_each(rows::join_tokens);
    Ir { count: count as u32, first: first as u32, rows, focus, changes, summary }
}

fn add_rows(rows: &mut Vec<Vec<Line>>, [mut old, mut new]: Pair, changed: bool, split: bool, columns: usize) {
    if !split && let (Some(old), Some(new), true) = (&mut old, &mut new, changed) {
        (old.mark, new.mark) = (Mark::Removed, Mark::Added);
    }
    let [mut old, mut new] = [old.filter(|_| changed || split), new]
        .map(|line| line.into_iter().flat_map(|line| rows::wrap(line, columns)).collect::<Vec<_>>());
    if split {
        let count = old.len().max(new.len());
        old.resize(count, Line::default());
        new.resize(count, Line::default());
        rows.extend(old.into_iter().zip(new).map(|(old, new)| vec![old, new]));
    } else {
        rows.extend(old.into_iter().chain(new).map(|line| vec![line]));
    }
}

fn pairs(machine: &MachineChange) -> Vec<Pair> {
    let (before, after) = (&*machine.before, &*machine.after);
    let new = items(after);
    // Code that was just selected is all new, and marking every line would say nothing.
    if machine.sides().len() == 1 {
        return new.into_iter().map(|item| [None, print(machine, after, item)]).collect();
    }
    let old = items(before);
    let marked = |state, item, other: &State, mark| {
        let is_elsewhere = match item {
            Item::Label(id) => other.code.block(id).is_some(),
            Item::Instruction(id) => other.code.instruction(id).is_some(),
        };
        print(machine, state, item).map(|line| Line { mark: if is_elsewhere { Mark::Moved } else { mark }, ..line })
    };
    let pair = |aligned| match aligned {
        Aligned::Before(at) => [marked(before, old[at], after, Mark::Removed), None],
        Aligned::After(at) => [None, marked(after, new[at], before, Mark::Added)],
        Aligned::Both(left, right) => {
            let mut pair = [print(machine, before, old[left]), print(machine, after, new[right])];
            if let [Some(old), Some(new)] = &mut pair
                && old.text() != new.text()
            {
                code::mark_changes(&mut old.tokens, &mut new.tokens, |token| token.text.clone());
                (old.mark, new.mark) = (Mark::Changed, Mark::Changed);
            }
            pair
        }
    };
    align(&old, &new).into_iter().map(pair).collect()
}

fn items(state: &State) -> Vec<Item> {
    let of = |block| {
        let instructions = state.code.contents(block).map(|instruction| Item::Instruction(instruction.id));
        std::iter::once(Item::Label(block.id)).chain(instructions)
    };
    state.code.blocks().flat_map(of).collect()
}

fn print(machine: &MachineChange, state: &State, item: Item) -> Option<Line> {
    match item {
        Item::Label(id) => Some(label(machine, state, state.code.block(id)?)),
        Item::Instruction(id) => Some(instruction(machine, state, state.code.instruction(id)?)),
    }
}

/// `bb.2 (%loop, align 16): ; successors: %bb.2 96.88%, %bb.3 3.12%`
fn label(machine: &MachineChange, state: &State, block: &Block) -> Line {
    let origin = block.origin.and_then(|id| machine.ties.ir.names.block(id)).map(str::to_owned);
    let details: Vec<_> =
        origin.into_iter().chain((block.align > 1).then(|| format!("align {}", block.align))).collect();
    let mut tokens = vec![Token::new(Style::Label, format!("bb.{}", block.number))];
    tokens.extend(lex(&if details.is_empty() { ":".into() } else { format!(" ({}):", details.join(", ")) }, ""));
    for (index, edge) in block.successors.iter().take(8).enumerate() {
        let share = edge.percent().filter(|_| block.successors.len() > 1).map(|percent| format!(" {percent:.2}%"));
        let lead = if index == 0 { " ; successors: " } else { ", " };
        tokens.push(Token::new(
            Style::Comment,
            format!("{lead}{}{}", block_name(state, edge.to), share.unwrap_or_default()),
        ));
    }
    let heads_lit_loop =
        |(index, each): (usize, &ir::machine::Loop)| each.header == block.id && machine.ties.lights_loop(state, index);
    let lit = machine.ties.lights_block(block) || state.code.loops.iter().enumerate().any(heads_lit_loop);
    Line { target: block.origin.map(Selection::Block), lit, ..Line::new(tokens) }
}

fn instruction(machine: &MachineChange, state: &State, instruction: &Instruction) -> Line {
    let ties = &machine.ties;
    let mut tokens = lex(&instruction.text, ties.ir.printer.tables.text(instruction.opcode));
    for (index, operand) in instruction.memory.iter().take(8).enumerate() {
        tokens.push(Token::new(Style::Code, if index == 0 { " :: " } else { ", " }));
        tokens.extend(lex(&operand.text, "").into_iter().map(|token| Token { style: Style::Comment, ..token }));
    }
    let is_later = std::ptr::eq(state, &*machine.after);
    for &id in state.placements_on(instruction.id).iter().take(8) {
        // What an instruction is about to lose shows on the earlier side, and what it has gained on the later.
        let is_shown =
            |event: &&&model::ledger::Event| event.annotation == id && (event.fate == Fate::Dropped) != is_later;
        let event = machine.change.events.iter().find(is_shown).filter(|event| event.fate != Fate::Deleted);
        let mut token = ties.annotation(id);
        token.fate = event.map(|event| event.fate);
        token.title.extend(event.map(|event| format!("\n{}", event.message)));
        tokens.extend([Token::new(Style::Code, " "), token]);
    }
    Line {
        depth: 1,
        target: ties.target(state, instruction),
        lit: ties.lights(state, instruction),
        ..Line::new(tokens)
    }
}

fn summary(machine: &MachineChange, pairs: &[Pair]) -> String {
    let count =
        |side: usize, mark| pairs.iter().filter(|pair| pair[side].as_ref().is_some_and(|it| it.mark == mark)).count();
    let counts = [
        (count(1, Mark::Added), "added"),
        (count(0, Mark::Removed), "removed"),
        (count(1, Mark::Moved), "moved"),
        (count(1, Mark::Changed), "changed"),
    ];
    match tally("line", &counts) {
        changes if changes.is_empty() => format!("Machine code: {}", counted(machine.after.code.size(), "instruction")),
        changes => format!("Machine code: {changes}"),
    }
}
