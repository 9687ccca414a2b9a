//! The IR diff. Lines are aligned by the identity of their blocks and instructions.

mod text;

use crate::layout::{Aligned, align};
use api::place::Selection;
use api::step_view::{Ir, IrOptions, Line, Mark, Style};
use model::{BlockId, InstId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::text::{elsewhere, plainly_differs, print};
use super::cfg::block_mark;
use super::change::Change;
use super::rows::{self, Pair};
use super::side::DiffSide;
use super::{code, counted, tally};
use trail::Result;

/// Unchanged lines kept on each side of a change.
const CONTEXT: usize = 3;
/// A function of at most this many lines is never folded.
const SHORT: usize = 40;
/// A function of at most this many lines is printed whole.
const LONG: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Header,
    Label(BlockId),
    Instruction(InstId),
    End,
}

/// An item on either side or both. It is printed only if it is shown, or if nothing else tells whether it differs.
struct Entry {
    items: [Option<Item>; 2],
    mark: Mark,
    lit: bool,
    /// Its lines, if they had to be printed to learn whether they differ.
    printed: Option<Vec<Pair>>,
}

pub fn build(change: &Change, options: &IrOptions) -> Result<Ir> {
    let (mut entries, elsewhere) = (entries(change), elsewhere(change)?);
    let folds = folds(&entries, options);
    let mut builder = RowBuilder { change, options, rows: Vec::new(), changes: Vec::new(), in_change: false };
    let (mut lit_row, mut lit_change_row) = (None, None);
    let opening_entry = opening(&entries, elsewhere.is_empty()).zip(options.rows).filter(|_| options.around.is_none());
    let mut rows_wanted = usize::MAX;
    let mut index = 0;
    while index < entries.len() {
        if let Some(&end) = folds.get(&index) {
            builder.add_fold(&entries, index, end);
            index = end;
            continue;
        }
        let entry = &mut entries[index];
        lit_row = lit_row.or(entry.lit.then_some(builder.rows.len()));
        lit_change_row = lit_change_row.or((entry.lit && entry.mark != Mark::Same).then_some(builder.rows.len()));
        if builder.rows.len() < rows_wanted {
            entry.printed.take().unwrap_or_else(|| print(change, entry)).into_iter().for_each(|pair| builder.add(pair));
        } else {
            builder.add_unprinted(entry);
        }
        if let Some((_, further_rows)) = opening_entry.filter(|&(opening, _)| opening == index) {
            rows_wanted = builder.rows.len() + further_rows as usize;
        }
        index += 1;
    }
    if !elsewhere.is_empty() {
        builder.rows.push(vec![Line::default()]);
        builder.rows.push(vec![Line::of(Style::Comment, "; Elsewhere in the module")]);
        elsewhere.into_iter().for_each(|pair| builder.add(pair));
    }

    let RowBuilder { rows, changes, .. } = builder;
    let count = rows.len();
    let focus = lit_change_row.or(lit_row).map(|row| row as u32).or(changes.first().copied()).unwrap_or(0);
    let window = options.window(focus, count);
    let first = window.start;
    let mut rows: Vec<Vec<Line>> = rows.into_iter().skip(first).take(window.len()).collect();
    rows.iter_mut().flatten().for_each(rows::join_tokens);
    Ok(Ir { count: count as u32, first: first as u32, rows, focus, changes, summary: summary(&entries) })
}

/// The entry that a long diff opens on. Printing takes most of the time, so until the user scrolls, what lies further
/// below it than one answer reaches is only counted, and without the rows that wrapping will add.
fn opening(entries: &[Entry], has_no_other_change: bool) -> Option<usize> {
    if entries.len() <= LONG {
        return None;
    }
    let first = |is_it: fn(&Entry) -> bool| entries.iter().position(is_it);
    first(|entry| entry.lit && entry.mark != Mark::Same)
        .or_else(|| first(|entry| entry.lit))
        .or_else(|| first(|entry| entry.mark != Mark::Same))
        .or(has_no_other_change.then_some(0))
}

fn entries(change: &Change) -> Vec<Entry> {
    let (before, after) = (&change.before, &change.after);
    let (old, new) = (items(before), items(after));
    // An instruction that took over from a dead one stands in its place.
    let mut claimed = FxHashSet::default();
    let mut key = |item: &Item| match *item {
        Item::Instruction(id) => match change.origin(id) {
            Some(origin) if !origin.copy && !after.holds(origin.from) && claimed.insert(origin.from) => {
                Item::Instruction(origin.from)
            }
            _ => *item,
        },
        _ => *item,
    };
    let keys: Vec<Item> = new.iter().map(&mut key).collect();
    let nodes_revised = before.printer.module.revised_nodes != after.printer.module.revised_nodes;
    let is_lit = |side: &DiffSide, item: Option<Item>| match item {
        Some(Item::Label(id)) => {
            let is_lit_header = |state: &ir::LoopState| state.facts.header == id && side.lit.loops.contains(&state.id);
            // A loop's property is on the latch's branch, which may be far below the header.
            let header_of = side.state.loops_around(id).next().filter(|_| side.lit.annotations.is_empty());
            side.lit.blocks.contains(&id) || header_of.is_some_and(is_lit_header)
        }
        Some(Item::Instruction(id)) => side.lit.instructions.contains(&id),
        _ => false,
    };
    let entry = |aligned| {
        let (items, mark) = match aligned {
            Aligned::Before(index) if holds(after, old[index]) => ([Some(old[index]), None], Mark::Moved),
            Aligned::Before(index) => ([Some(old[index]), None], Mark::Removed),
            Aligned::After(index) => ([None, Some(new[index])], arrival(change, new[index])),
            Aligned::Both(left, right) => ([Some(old[left]), Some(new[right])], Mark::Same),
        };
        let lit = is_lit(before, items[0]) || is_lit(after, items[1]);
        let mut entry = Entry { items, mark, lit, printed: None };
        let may_differ = match items {
            [Some(Item::Instruction(old)), Some(Item::Instruction(new))] => {
                let (was, is) = (before.state.instructions.get(&old), after.state.instructions.get(&new));
                let is_edited = was != is;
                if is_edited && was.zip(is).is_some_and(|(was, is)| plainly_differs(change, was, is)) {
                    return Entry { mark: Mark::Changed, ..entry };
                }
                nodes_revised || is_edited || !change.losses(new).is_empty()
            }
            [Some(Item::Label(id)), Some(_)] => {
                before.state.block(id).map(|old| &old.name) != after.state.block(id).map(|new| &new.name)
            }
            _ => mark == Mark::Same,
        };
        entry.printed = may_differ.then(|| print(change, &entry));
        if entry.printed.iter().flatten().flatten().flatten().any(|line| line.mark != Mark::Same) {
            entry.mark = Mark::Changed;
        }
        entry
    };
    align(&old, &keys).into_iter().map(entry).collect()
}

fn items(side: &DiffSide) -> Vec<Item> {
    let mut items: Vec<Item> = side.state.exists().then_some(Item::Header).into_iter().collect();
    for block in &side.state.blocks {
        items.push(Item::Label(block.id));
        items.extend(block.instructions.iter().copied().map(Item::Instruction));
    }
    items.extend((!side.state.blocks.is_empty()).then_some(Item::End));
    items
}

fn holds(side: &DiffSide, item: Item) -> bool {
    match item {
        Item::Label(id) => side.state.block(id).is_some(),
        Item::Instruction(id) => side.holds(id),
        Item::Header | Item::End => false,
    }
}

fn arrival(change: &Change, item: Item) -> Mark {
    match item {
        _ if holds(&change.before, item) => Mark::Moved,
        Item::Instruction(id) if change.origin(id).is_some_and(|origin| origin.copy) => Mark::Cloned,
        Item::Label(id) => {
            change.after.state.block(id).map_or(Mark::Added, |block| block_mark(change, &change.after, block).0)
        }
        _ => Mark::Added,
    }
}

/// The runs of entries to hide, as their ends by their starts.
fn folds(entries: &[Entry], options: &IrOptions) -> FxHashMap<usize, usize> {
    let mut folds = FxHashMap::default();
    if options.whole || entries.len() <= SHORT || entries.iter().all(|entry| entry.mark == Mark::Same) {
        return folds;
    }
    let wanted = entries.iter().enumerate().filter(|(_, entry)| entry.lit || entry.mark != Mark::Same);
    let mut start = 0;
    for index in wanted.map(|(index, _)| index).chain([entries.len() + CONTEXT]) {
        let end = index.saturating_sub(CONTEXT);
        if end >= start + CONTEXT && !options.unfolded.contains(&(start as u32)) {
            folds.insert(start, end);
        }
        start = index + CONTEXT + 1;
    }
    folds
}

fn summary(entries: &[Entry]) -> String {
    // What moved is there twice.
    let count = |mark| {
        entries.iter().filter(|entry| entry.mark == mark && (mark != Mark::Moved || entry.items[1].is_some())).count()
    };
    let marks = [
        (Mark::Added, "added"),
        (Mark::Cloned, "cloned"),
        (Mark::Removed, "removed"),
        (Mark::Moved, "moved"),
        (Mark::Changed, "changed"),
    ];
    tally("line", &marks.map(|(mark, word)| (count(mark), word)))
}

fn is_changed(pair: &Pair) -> bool {
    pair.iter().flatten().any(|line| line.mark != Mark::Same)
}

fn is_number(name: &str) -> bool {
    name.trim_start_matches('%').bytes().all(|byte| byte.is_ascii_digit())
}

impl Item {
    fn selection(self) -> Option<Selection> {
        match self {
            Item::Label(id) => Some(Selection::Block(id)),
            Item::Instruction(id) => Some(Selection::Instruction(id)),
            Item::Header | Item::End => None,
        }
    }
}

/// The rows so far, in one column or two.
struct RowBuilder<'c> {
    change: &'c Change<'c>,
    options: &'c IrOptions,
    rows: Vec<Vec<Line>>,
    changes: Vec<u32>,
    in_change: bool,
}

impl RowBuilder<'_> {
    fn add(&mut self, pair: Pair) {
        let changed = is_changed(&pair);
        self.note_change(changed);
        let wrap = |line: Option<Line>| {
            line.map_or_else(Vec::new, |line| rows::wrap(line, self.options.columns.max(32) as usize))
        };
        let [mut old, mut new] = pair;
        if self.options.split && !self.change.is_empty() {
            let [old, new] = [wrap(old), wrap(new)];
            let count = old.len().max(new.len());
            let mut sides = [old.into_iter(), new.into_iter()];
            self.rows
                .extend((0..count).map(|_| sides.iter_mut().map(|side| side.next().unwrap_or_default()).collect()));
            return;
        }
        if let (Some(old), Some(new)) = (&mut old, &mut new)
            && changed
        {
            (old.mark, new.mark) = (Mark::Removed, Mark::Added);
        }
        let old = old.filter(|_| changed).map(|line| in_later_names(self.change, line));
        self.rows.extend(wrap(old).into_iter().chain(wrap(new)).map(|line| vec![line]));
    }

    /// Keeps room for an entry that will not be sent, and counts its changes as [`Self::add`] would.
    fn add_unprinted(&mut self, entry: &Entry) {
        let mut add = |changed: bool, is_on_both_sides: bool| {
            self.note_change(changed);
            let count = if changed && is_on_both_sides && !self.options.split { 2 } else { 1 };
            self.rows.resize_with(self.rows.len() + count, Vec::new);
        };
        match &entry.printed {
            Some(pairs) => pairs.iter().for_each(|pair| add(is_changed(pair), pair.iter().all(Option::is_some))),
            None => add(entry.mark != Mark::Same, entry.mark == Mark::Changed),
        }
    }

    fn note_change(&mut self, changed: bool) {
        if changed && !self.in_change {
            self.changes.push(self.rows.len() as u32);
        }
        self.in_change = changed;
    }

    fn add_fold(&mut self, entries: &[Entry], start: usize, end: usize) {
        let mut text = counted(end - start, "unchanged line");
        if let Some(Some(Item::Instruction(id))) = entries.get(end).map(|entry| entry.items[1]) {
            text.push_str(&format!(", into `{}`", self.change.after.home_name(id)));
        }
        self.rows.push(vec![Line { fold: Some(start as u32), ..Line::of(Style::Prose, text) }]);
        self.in_change = false;
    }
}

/// In one column, a number must mean one value. So an old line takes the new numbers, and a value that
/// is gone keeps its old number with a prime.
fn in_later_names(change: &Change, mut line: Line) -> Line {
    for token in line.tokens.iter_mut().filter(|token| code::is_code(token) && is_number(&token.text)) {
        let later = match token.target {
            Some(Selection::Instruction(id)) => change.after.names.instruction(id),
            Some(Selection::Block(id)) => change.after.names.block(id),
            _ => continue,
        };
        token.title = format!("{} at step {}", token.text, change.before.step);
        match later.filter(|later| is_number(later)) {
            Some(later) => token.text = later[usize::from(!token.text.starts_with('%'))..].to_owned(),
            None => token.text.push('′'),
        }
    }
    line
}
