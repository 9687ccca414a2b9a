//! Which lines of the user's source have instructions in the assembly, and in which functions.
//!
//! An inlined instruction counts for its own line, and for that of each call that it came through.

use std::collections::BTreeMap;
use std::sync::Arc;

use api::overview::{Card, Line};
use api::place::{Place, Selection, Tab};
use api::text::counted;
use model::GlobalId;
use rustc_hash::FxHashMap;
use trail::{MainFile, Result};

use super::View;
use super::lines::clipped;
use super::source::line_starts;

/// Counting replays each function's machine code. In a longer assembly, only the function in view is counted.
const MOST_INSTRUCTIONS: usize = 50_000;
const MAX_FUNCTIONS_IN_CARD: usize = 12;

#[derive(Default)]
pub(crate) struct CodeLines {
    /// By line, and then by function.
    counts: FxHashMap<u32, BTreeMap<GlobalId, usize>>,
    is_partial: bool,
}

impl CodeLines {
    pub fn of(view: &View, in_view: Option<GlobalId>) -> Result<Arc<Self>> {
        let assembly = view.trail.assembly()?.filter(|_| view.trail.run().language.is_compiled());
        let Some(assembly) = assembly else { return Ok(Arc::default()) };
        let is_partial = assembly.starts.len() > MOST_INSTRUCTIONS;
        view.cache.code_lines.get_or_make(if is_partial { in_view } else { None }, || {
            let (file, tables) = (MainFile::of(view.trail)?, view.trail.tables()?);
            let mut found = CodeLines { is_partial, ..CodeLines::default() };
            let emitted: Vec<_> =
                assembly.instructions().filter(|it| !is_partial || Some(it.function) == in_view).collect();
            for body in emitted.chunk_by(|one, next| one.function == next.function) {
                let function = body[0].function;
                let state = view.trail.machine_at(function, view.last_step())?;
                for each in body {
                    let members = state.bundle(each.instruction);
                    let mut lines: Vec<_> = members.flat_map(|it| file.lines_at(tables, it.location)).collect();
                    lines.sort_unstable();
                    lines.dedup();
                    for line in lines {
                        *found.counts.entry(line).or_default().entry(function).or_default() += 1;
                    }
                }
            }
            let weight = found.counts.len() + 1;
            Ok((Arc::new(found), weight))
        })
    }

    /// To the line's instructions: those in the function in view, or else in the one that has the most.
    pub fn link(&self, view: &View, line: u32, at: Place) -> Option<Line> {
        let functions = self.counts.get(&line)?.iter();
        let (&function, &count) = functions.max_by_key(|&(&id, &count)| (Some(id) == at.function, count))?;
        let name = trail::shortened(view.label(function), 80);
        Some(Line {
            tag: format!("{count} asm"),
            title: format!("Show its {} in the assembly of {name}", counted(count, "instruction")),
            place: place_of(line, function, at),
            ..Line::default()
        })
    }
}

/// The inspector's card, with an entry for each function that has the line's instructions.
pub fn card(view: &View, line: u32, at: Place) -> Result<Option<Card>> {
    let Some(mut text) = quoted(view, line) else { return Ok(None) };
    let code = CodeLines::of(view, at.function)?;
    let functions = code.counts.get(&line).into_iter().flatten();
    let entry = |(&function, &count): (&GlobalId, &usize)| Line {
        tag: "asm".into(),
        title: format!("{} in `{}`", counted(count, "instruction"), trail::shortened(view.label(function), 80)),
        place: place_of(line, function, at),
        ..Line::default()
    };
    let lines: Vec<_> = functions.clone().take(MAX_FUNCTIONS_IN_CARD).map(entry).collect();
    if code.is_partial {
        text += " In a trace of this size, only the function in view is searched for its instructions.";
    } else if lines.is_empty() && view.trail.assembly()?.is_some() {
        text += " No instruction in the assembly names this line.";
    }
    let more = (functions.count() - lines.len()) as u32;
    Ok(Some(Card { kind: "Source line".into(), title: format!("Line {line}"), text, lines, more, ..Card::default() }))
}

/// A line of the user's text, as code in a sentence.
pub fn quoted(view: &View, line: u32) -> Option<String> {
    let source = &view.trail.run().request.source;
    let start = line_starts(source).nth(line.checked_sub(1)? as usize)?;
    let text = source[start..].split(['\n', '\r']).next()?.trim();
    Some(format!("`{}`", clipped(text, 160).replace('`', "'")))
}

fn place_of(line: u32, function: GlobalId, at: Place) -> Place {
    Place { function: Some(function), selection: Some(Selection::Line(line)), tab: Tab::Assembly, ..at }
}
