//! The text of the IR diff's entries.

use api::place::Selection;
use api::step_view::{Line, Mark, Style, Token};
use ir::template::Piece;
use ir::{GlobalKind, Instruction, Operand};

use super::{Entry, Item, is_number};
use crate::step_view::change::Change;
use crate::step_view::rows::{self, Pair};
use crate::step_view::side::DiffSide;
use crate::step_view::{code, nodes};
use trail::Result;

const MAX_OTHER_GLOBALS: usize = 50;
const MAX_LOSSES: usize = 12;
/// In bytes. No part of a template this long is cut.
const LONGEST_PLAIN: usize = 400;

pub fn print(change: &Change, entry: &Entry) -> Vec<Pair> {
    let [old, new] = [(&change.before, entry.items[0]), (&change.after, entry.items[1])]
        .map(|(side, item)| item.map_or_else(Vec::new, |item| lines(change, side, item)));
    let mut pairs = match entry.items {
        [Some(old_item), Some(new_item)] => {
            // What a line defines is compared by its name, unless that is a mere number.
            let key = |token: &Token| match token.target {
                Some(target) if [old_item, new_item].iter().any(|item| item.selection() == Some(target)) => {
                    if is_number(&token.text) { String::new() } else { token.text.clone() }
                }
                _ => rows::token_key(change, token),
            };
            rows::pair(old, new, &key)
        }
        _ => {
            let marked = |line| Some(Line { mark: entry.mark, ..line });
            // Where a line moved from, only its shadow stays.
            let mut old = old;
            let shadow = old.iter_mut().flat_map(|line| &mut line.tokens).filter(|_| entry.mark == Mark::Moved);
            shadow
                .filter(|token| code::is_code(token) && token.style != Style::Metadata)
                .for_each(|token| token.style = Style::Comment);
            let old = old.into_iter().map(|line| [marked(line), None]);
            old.chain(new.into_iter().map(|line| [None, marked(line)])).collect()
        }
    };
    if let Some(line) = pairs.last_mut().and_then(|pair| pair.iter_mut().flatten().last()) {
        line.tokens.extend(comments(change, entry));
    }
    pairs
}

/// Whether [`print`] would give one line for each, and mark it as changed. This sees most changes, and in doubt says no.
pub fn plainly_differs(change: &Change, old: &Instruction, new: &Instruction) -> bool {
    let (before, after) = (&change.before, &change.after);
    if (old.shape, &old.name, &old.operands) == (new.shape, &new.name, &new.operands) {
        return false;
    }
    let (Some(old_shape), Some(new_shape)) = (before.shape(old), after.shape(new)) else { return false };
    // A node is compared by its content, and a long line is cut short.
    let is_plain = |template: &str| {
        template.len() <= LONGEST_PLAIN
            && !template.contains('\n')
            && !ir::template::pieces(template).any(|piece| matches!(piece, Piece::Node(_)))
    };
    if !(old.records.is_empty()
        && new.records.is_empty()
        && is_plain(&old_shape.template)
        && is_plain(&new_shape.template))
    {
        return false;
    }
    let is_on_both_sides = |id| before.holds(id) && after.holds(id);
    let differs = |(was, is): (&Operand, &Operand)| match (*was, *is) {
        _ if was == is || *was == Operand::Instruction(old.id) || *is == Operand::Instruction(new.id) => false,
        (Operand::Instruction(was), Operand::Instruction(is)) => {
            is_on_both_sides(was)
                || is_on_both_sides(is)
                || before.names.instruction(was) != after.names.instruction(is)
        }
        (Operand::Instruction(id), _) | (_, Operand::Instruction(id)) if is_on_both_sides(id) => true,
        (Operand::Instruction(was), Operand::Argument(is)) => before.names.instruction(was) != after.names.argument(is),
        (Operand::Block(was), Operand::Block(is)) => after.state.block(was).or(before.state.block(is)).is_some(),
        _ => false,
    };
    old_shape.template != new_shape.template
        || old.name != new.name
        || old.operands.iter().zip(&new.operands).any(differs)
}

fn lines(change: &Change, side: &DiffSide, item: Item) -> Vec<Line> {
    match item {
        Item::Header => header(side),
        Item::Label(id) => {
            let mut name = code::block(side, id);
            name.text.remove(0);
            let mut line = Line { target: item.selection(), lit: std::mem::take(&mut name.lit), ..Line::default() };
            line.tokens = vec![name, Token::new(Style::Label, ":")];
            if let Some(state) = side.state.loops_around(id).next().filter(|state| state.facts.header == id) {
                let chip = Token::new(Style::Chip, format!("loop, depth {}", state.depth));
                line.tokens.push(Token {
                    lit: side.lit.loops.contains(&state.id),
                    ..chip.selecting(Selection::Loop(state.id))
                });
            }
            vec![line]
        }
        Item::Instruction(id) => {
            let Some(instruction) = side.state.instruction(id) else { return Vec::new() };
            let records = instruction.records.iter().map(|record| {
                let mut line = code::template(side, record);
                line.tokens.iter_mut().for_each(|token| token.style = Style::Comment);
                line
            });
            let own = rows::unfold(code::instruction(change, side, instruction));
            records.chain(own).map(|line| Line { depth: 1, ..line }).collect()
        }
        Item::End => vec![Line::of(Style::Code, "}")],
    }
}

/// A function's attributes get a line of their own, as they are long and seldom the point.
fn header(side: &DiffSide) -> Vec<Line> {
    let Some(header) = &side.state.header else { return Vec::new() };
    let mut line = code::template(side, &header.template);
    let is_function = ir::template::pieces(&header.template).any(|piece| matches!(piece, Piece::AttributeGroup(_)));
    let mut attributes = Line::of(Style::Comment, "; attributes: ");
    if is_function {
        attributes.tokens.extend(line.tokens.extract_if(.., |token| token.style == Style::Comment));
        line.tokens.pop_if(|last| last.text == " ");
    }
    line.tokens.extend((header.kind == GlobalKind::Definition).then(|| Token::new(Style::Code, " {")));
    is_function.then_some(attributes).into_iter().chain([line]).collect()
}

/// Where a line came from or went to, and what it lost.
fn comments(change: &Change, entry: &Entry) -> Vec<Token> {
    let (before, after) = (&change.before, &change.after);
    let note = |text: String| Token::new(Style::Note, text);
    let mut tokens = Vec::new();
    match entry.items {
        [Some(Item::Instruction(id)), None] if after.holds(id) => {
            let stayed = before.state.block_of(id) == after.state.block_of(id);
            tokens.push(note(if stayed { "reordered".into() } else { format!("moved to {}", after.home_name(id)) }));
        }
        [None, Some(Item::Instruction(id))] if before.holds(id) => {
            let stayed = before.state.block_of(id) == after.state.block_of(id);
            tokens.push(note(if stayed { "reordered".into() } else { format!("moved from {}", before.home_name(id)) }));
        }
        [None, Some(Item::Instruction(id))] => tokens.extend(change.origin(id).map(|origin| {
            let verb = if origin.copy { "copy of" } else { "replaces" };
            let source = match before.state.instruction(origin.from) {
                Some(source) => before.names.instruction(origin.from).map_or_else(
                    || format!("the {} in {}", before.opcode(source), before.home_name(origin.from)),
                    str::to_owned,
                ),
                None => "code in another function".to_owned(),
            };
            let text = format!("{verb} {source}{}", if origin.inferred { ", inferred" } else { "" });
            note(text).selecting(Selection::Instruction(origin.from))
        })),
        _ => {}
    }
    if let Some(Item::Instruction(id)) = entry.items[1] {
        for event in change.losses(id).iter().take(MAX_LOSSES) {
            let name = change.annotation(event.annotation).map(nodes::name).unwrap_or_default();
            let chip =
                Token::new(Style::Chip, format!("{} dropped", name.trim_start_matches('!'))).titled(&event.message);
            let lit = after.lit.annotations.contains(&event.annotation);
            tokens.push(Token {
                fate: Some(event.fate),
                lit,
                ..chip.selecting(Selection::Annotation(event.annotation))
            });
        }
    }
    tokens
}

/// Variables, declarations and named metadata, which have no page of their own to visit.
pub fn elsewhere(change: &Change) -> Result<Vec<Pair>> {
    let is_bodiless = |global: &model::GlobalId| {
        change.outline.globals.get(global.index()).is_some_and(|entry| entry.kind != GlobalKind::Definition)
    };
    let others: Vec<_> = change.other_globals().into_iter().filter(is_bodiless).collect();
    let key = |token: &Token| rows::token_key(change, token);
    let mut pairs = Vec::new();
    for &global in others.iter().take(MAX_OTHER_GLOBALS) {
        let at = |step| DiffSide::new(change.trail, Some(global), step).map(|side| header(&side));
        pairs.extend(rows::pair(at(change.before.step)?, at(change.after.step)?, &key));
    }
    if others.len() > MAX_OTHER_GLOBALS {
        let rest = Line::of(Style::Comment, format!("; and {} more", others.len() - MAX_OTHER_GLOBALS));
        pairs.push([Some(rest.clone()), Some(rest)]);
    }
    if change.before.printer.module.named_metadata != change.after.printer.module.named_metadata {
        let named = |side: &DiffSide| rows::unfold(code::template(side, &side.printer.module.named_metadata));
        pairs.extend(rows::pair(named(&change.before), named(&change.after), &key));
    }
    Ok(pairs)
}
