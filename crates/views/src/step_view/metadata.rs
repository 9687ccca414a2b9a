//! The metadata diff: each annotation's placements and content on both sides.

use std::collections::BTreeMap;

use api::place::Selection;
use api::step_view::{Line, Mark, Metadata, Screen, Section, Style, Token};
use ir::Position;
use model::ledger::{Annotation, Carrier, Content, Event, Placement};
use model::{AnnotationId, Class, Fate, Severity, catalog};
use rustc_hash::FxHashSet;

use super::abridge::{self, Choice, Member};
use super::change::Change;
use super::side::DiffSide;
use super::{code, counted, nodes, rows, shorten};
use crate::rank::event_rank;

const MAX_ENTRIES: usize = 2000;
const MAX_CARRIERS: usize = 8;
const MAX_EVENTS: usize = 6;
/// The height of an entry's title, borders and gap, in lines and rounded down.
const FRAME_LINES: usize = 2;

#[derive(Default)]
struct Entry<'a> {
    sides: [Vec<(Carrier, Placement)>; 2],
    events: Vec<&'a Event>,
}

/// Unchanged annotations are listed if asked for, or if there are no others.
pub fn build(change: &Change, with_unchanged: bool, limit: u32, screen: Option<Screen>) -> Metadata {
    let mut entries: BTreeMap<AnnotationId, Entry> = BTreeMap::new();
    for (index, side) in [&change.before, &change.after].into_iter().enumerate() {
        let instructions = side.state.instructions_in_order().map(|instruction| Carrier::Instruction(instruction.id));
        for carrier in [Carrier::Global(side.state.id)].into_iter().chain(instructions) {
            for placement in side.state.placements_on(carrier) {
                entries.entry(placement.annotation).or_default().sides[index].push((carrier, *placement));
            }
        }
    }
    for event in &change.events {
        entries.entry(event.annotation).or_default().events.push(event);
    }

    let is_lit = |id| change.before.lit.annotations.contains(id) || change.after.lit.annotations.contains(id);
    let on_lit_code = |entry: &Entry| {
        let sides = [&change.before, &change.after].into_iter().zip(&entry.sides);
        sides.into_iter().any(|(side, placed)| placed.iter().any(|(carrier, placed)| is_on_lit(side, *carrier, placed)))
    };
    let changed = entries.values().filter(|entry| entry.differs(change)).count();
    let mut shown: Vec<_> = (entries.iter())
        .map(|(id, entry)| (id, entry, is_lit(id) || on_lit_code(entry)))
        .filter(|(_, entry, lit)| *lit || with_unchanged || changed == 0 || entry.differs(change))
        .collect();
    // The selection keeps its place in the list, so that a click moves nothing, unless that is out of reach.
    shown.sort_by_cached_key(|(id, entry, _)| {
        let interest = change.interest(**id);
        let worst = entry.events.iter().map(|event| event_rank(event, interest)).min();
        (!entry.differs(change), worst.unwrap_or((true, interest, usize::MAX)))
    });
    let limit = (limit as usize).min(MAX_ENTRIES);
    let count = shown.len();
    let beyond = shown.split_off(limit.min(count));
    shown.extend(beyond.into_iter().filter(|(_, _, lit)| *lit).take(MAX_CARRIERS));
    let mut metadata = Metadata {
        changed: changed as u32,
        unchanged: (entries.len() - changed) as u32,
        more: (count - shown.len()) as u32,
        ..Metadata::default()
    };
    // The page scrolls to the selection, so the view begins there.
    let first_lit = shown.iter().position(|(_, _, lit)| *lit).unwrap_or(0);
    let mut room = screen.map_or(usize::MAX, |screen| screen.rows as usize);
    for (index, &(&id, entry, lit)) in shown.iter().enumerate() {
        let Some(annotation) = change.annotation(id) else { continue };
        let title = title(id, annotation, entry, lit);
        if room == 0 {
            metadata.far.push(title);
            continue;
        }
        let section = section(change, title, annotation, entry);
        if let Some(screen) = screen.filter(|_| index >= first_lit) {
            room = room.saturating_sub(least_height(&section, screen.columns as usize));
        }
        metadata.entries.push(section);
    }
    metadata
}

/// The rows that an entry fills at least. Only code is known to wrap, since the width of prose depends on the font.
fn least_height(section: &Section, columns: usize) -> usize {
    let height = |lines: &[Line], columns: usize| -> usize {
        let width = |line: &Line| -> usize {
            line.tokens.iter().filter(|token| code::is_code(token)).map(|token| token.text.chars().count()).sum()
        };
        lines.iter().map(|line| width(line).div_ceil(columns.max(1)).max(1)).sum()
    };
    // Some faces are narrower than the page reckons, and in a narrow view the sides stand one above the other.
    let columns = columns + columns / 8;
    let abreast = section.sides.iter().map(|side| height(side, columns / section.sides.len())).max().unwrap_or(0);
    let stacked = section.sides.iter().map(|side| height(side, columns)).sum();
    FRAME_LINES + section.about.len() + abreast.min(stacked) + height(&section.shared, columns)
}

impl Entry<'_> {
    /// A new loop ID or a new branch around the same content is no change.
    fn differs(&self, change: &Change) -> bool {
        let [before, after] = self.sides.each_ref().map(|placed| placed.iter().map(|(_, placed)| placed.inert));
        !self.events.is_empty() || (!change.concealed && !before.eq(after))
    }

    /// Each side's placements, marked if the other side lacks them.
    fn members(&self, change: &Change) -> [Vec<Member>; 2] {
        let key = |(carrier, placed): &(Carrier, Placement)| (*carrier, placed.content, placed.inert);
        [(&change.before, 0), (&change.after, 1)].map(|(side, index)| {
            let others: FxHashSet<_> = self.sides[1 - index].iter().map(key).collect();
            let member = |placed: &(Carrier, Placement)| Member {
                mark: if others.contains(&key(placed)) { Mark::Same } else { Mark::Changed },
                lit: is_on_lit(side, placed.0, &placed.1),
            };
            self.sides[index].iter().map(member).collect()
        })
    }

    /// By identity, since a long node is not written out whole.
    fn has_same_content(&self) -> bool {
        let content = |(_, placed): &(Carrier, Placement)| match placed.content {
            Content::Property { node, .. } => Content::Node(node),
            other => other,
        };
        let [before, after] = self.sides.each_ref().map(|placed| placed.iter().map(content).collect::<FxHashSet<_>>());
        before == after
    }
}

/// Whether the selected instruction, block or loop carries it.
fn is_on_lit(side: &DiffSide, carrier: Carrier, placement: &Placement) -> bool {
    let Carrier::Instruction(id) = carrier else { return false };
    let Some(block) = side.state.block_of(id).filter(|_| side.lit.annotations.is_empty()) else { return false };
    let is_lit_latch =
        |state: &ir::LoopState| side.lit.loops.contains(&state.id) && state.facts.latches.contains(&block);
    side.lit.instructions.contains(&id)
        || side.lit.blocks.contains(&block)
        || (matches!(placement.content, Content::Property { .. }) && side.state.loops_around(block).any(is_lit_latch))
}

fn title(id: AnnotationId, annotation: &Annotation, entry: &Entry, lit: bool) -> Line {
    let sigil = if matches!(annotation.class, Class::Metadata | Class::Location) { "!" } else { "" };
    let name = match annotation.class {
        Class::Variable => nodes::name(annotation),
        _ => format!("{sigil}{}", annotation.key),
    };
    let mut title = Line::of(Style::Metadata, shorten(&name, 120));
    (title.target, title.lit) = (Some(Selection::Annotation(id)), lit);
    for &fate in Fate::ALL.iter().filter(|&&fate| entry.events.iter().any(|event| event.fate == fate)) {
        title.tokens.push(Token { fate: Some(fate), ..Token::new(Style::Chip, fate.as_str()) });
    }
    title.tokens.extend(annotation.within.as_ref().map(|list| Token::new(Style::Note, format!("in `{list}`"))));
    title.tokens.extend(annotation.line.map(|line| Token::new(Style::Note, format!("line {line}"))));
    title
}

fn section(change: &Change, title: Line, annotation: &Annotation, entry: &Entry) -> Section {
    let mut about = Vec::new();
    for event in entry.events.iter().take(MAX_EVENTS) {
        let mut line = Line::of(Style::Prose, &event.message);
        if event.severity == Severity::Warning {
            line.tokens.insert(0, Token::new(Style::Warning, "warning"));
        }
        line.tokens.extend((!change.is_one_step()).then(|| change.step_link(event.step)));
        about.push(line);
    }
    let unlisted = entry.events.len().saturating_sub(MAX_EVENTS);
    about.extend((unlisted > 0).then(|| Line::of(Style::Note, format!("and {}", counted(unlisted, "more event")))));
    let known = catalog::lookup(&annotation.key);
    about.extend(known.map(|known| Line::of(Style::Note, explain(known))));

    let choices = abridge::choose(&entry.members(change), MAX_CARRIERS);
    let listing = |side, index: usize| placements(side, &annotation.key, &entry.sides[index], &choices[index]);
    let after = listing(&change.after, 1);
    let section = Section { title, about, docs: known.map(|known| known.docs.to_owned()), ..Section::default() };
    if change.is_empty() || !entry.differs(change) {
        let mut lines = [after.carriers, after.contents].concat();
        lines.iter_mut().for_each(rows::join_tokens);
        return Section { sides: vec![lines], ..section };
    }
    let before = listing(&change.before, 0);
    let (mut sides, _) = rows::compare(change, before.carriers, after.carriers);
    let (mut contents, _) = rows::compare(change, before.contents, after.contents);
    let mut shared = Vec::new();
    let reads_the_same = !contents[0].is_empty() && contents[0] == contents[1];
    let is_same = reads_the_same && entry.has_same_content();
    if reads_the_same && !is_same {
        contents[1]
            .push(Line::of(Style::Note, "Not the same metadata as before, though the part shown reads the same."));
    }
    // A single line is read more easily under each carrier than under a heading of its own.
    if is_same && contents[0].len() > 1 {
        shared = contents.swap_remove(0);
    } else {
        sides.iter_mut().zip(contents).for_each(|(lines, contents)| lines.extend(contents));
    }
    if sides[0].is_empty() {
        sides[0].push(Line::of(Style::Note, "Not in this function yet."));
    }
    if entry.sides[1].is_empty() {
        sides[1] = survivors_without(change, entry);
    }
    Section { sides, shared, ..section }
}

fn explain(known: &catalog::Entry) -> String {
    let mut text = known.meaning.to_owned();
    if known.form != catalog::Form::Nothing && known.operands != "none" {
        text.push_str(&format!(" Operands: {}.", known.operands.trim_end_matches('.')));
    }
    if !known.consumers.is_empty() {
        text.push_str(&format!(" It addresses `{}`.", known.consumers.join("`, `")));
    }
    text
}

struct Listing {
    carriers: Vec<Line>,
    /// Each distinct content once.
    contents: Vec<Line>,
}

fn placements(side: &DiffSide, key: &str, placed: &[(Carrier, Placement)], choice: &Choice) -> Listing {
    let mut listing = Listing { carriers: Vec::new(), contents: Vec::new() };
    let mut seen = Vec::new();
    for (carrier, placement) in choice.kept(placed) {
        let mut line = carrier_line(side, *carrier);
        if placement.inert {
            line.tokens.push(Token::new(Style::Warning, "inert").titled("LLVM does not read it here."));
        }
        listing.carriers.push(line);
        let content = match placement.content {
            Content::Node(node) | Content::Property { node, .. } | Content::Variable(node) => {
                nodes::tree(side, key, node)
            }
            Content::Call | Content::Flag | Content::Ordering(_) | Content::Alignment(_) => Vec::new(),
            Content::Attribute(position, text) => {
                let mut line = Line::new(code::lex(side.printer.tables.text(text)));
                line.tokens.push(Token::new(
                    Style::Note,
                    match position {
                        Position::Function => "on the function".to_owned(),
                        Position::Return => "on the result".to_owned(),
                        Position::Parameter(number) => format!("on parameter {number}, counting from 0"),
                    },
                ));
                vec![line]
            }
        };
        if !seen.contains(&content) {
            listing.contents.extend(content.iter().map(|line| Line { depth: line.depth + 1, ..line.clone() }));
            seen.push(content);
        }
    }
    listing.carriers.extend(choice.rest.clone().map(|rest| Line::new(vec![rest])));
    listing
}

fn carrier_line(side: &DiffSide, carrier: Carrier) -> Line {
    let id = match carrier {
        Carrier::Instruction(id) => id,
        Carrier::Global(id) => {
            return Line::of(Style::Global, shorten(&side.names.global(id).unwrap_or_default(), 120));
        }
    };
    let Some(instruction) = side.state.instruction(id) else { return Line::default() };
    let mut parts = rows::unfold(code::operation(side, instruction));
    let mut line = parts.swap_remove(0);
    line.tokens.extend((!parts.is_empty()).then(|| Token::new(Style::Code, "…]")));
    line.lit &= side.lit.annotations.is_empty();
    let depth = side.state.block_of(id).and_then(|block| side.state.loops_around(block).next());
    let depth = depth.map_or(String::new(), |state| format!(", at depth {}", state.depth));
    line.tokens.push(Token::new(Style::Note, format!("in {}{depth}", side.home_name(id))));
    line
}

/// For an annotation that is gone, what lives on without it.
fn survivors_without(change: &Change, entry: &Entry) -> Vec<Line> {
    let drops = entry.events.iter().filter(|event| event.fate == Fate::Dropped);
    let survives = |carrier: &&Carrier| matches!(carrier, Carrier::Instruction(id) if change.after.holds(*id));
    let survivors = drops.flat_map(|event| &event.to).filter(survives).take(MAX_CARRIERS);
    let mut lines: Vec<Line> = survivors.map(|carrier| carrier_line(&change.after, *carrier)).collect();
    let verdict = if lines.is_empty() { "No longer in this function." } else { "It lives on without the annotation." };
    lines.push(Line { depth: u32::from(!lines.is_empty()), ..Line::of(Style::Note, verdict) });
    lines
}
