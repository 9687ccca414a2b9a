//! The user's text, with the verdicts, loops, annotations and remarks of each line.

use std::collections::BTreeMap;

use api::overview::{Line, Page, SourceRow, SourceView, Tone, syntax};
use api::place::{Place, Selection, Tab};
use api::text::counted;
use ir::{Node, RemarkKind};
use model::ledger::Carrier;
use model::verdict::Verdict;
use model::{AnnotationId, LoopId};
use rustc_hash::FxHashMap;

use super::lines::{clipped, event_place, place, short_key};
use super::{View, paged};
use crate::rank::Interest;
use trail::Result;

const MAX_LINE_CHARS: usize = 400;
const MAX_ANNOTATIONS_IN_LINE: usize = 2;
/// How much of a verdict's message fits in a row of a pane of the usual width.
const VERDICT_CHARS_IN_ROW: usize = 60;

#[derive(Default)]
pub(crate) struct SourceIndex {
    rows: Vec<Row>,
    /// By line number.
    contents: FxHashMap<u32, Contents>,
}

#[derive(Clone, Copy)]
enum Row {
    Text { number: u32, start: usize },
    Verdict { index: usize, span: u32 },
    Filler,
}

#[derive(Default)]
struct Contents {
    loops: Vec<LoopId>,
    annotations: Vec<AnnotationId>,
    remarks: Vec<usize>,
}

pub fn source(view: &View, at: Place, page: Page) -> Result<SourceView> {
    view.trail.remarks()?;
    let index = view.cache.source.get_or_init(|| SourceIndex::new(view));
    let text = &view.trail.run().request.source;
    let lit = selected_line(view, at)?;
    let function_line = at.function.and_then(|id| view.outline.globals.get(id.index())?.line);
    let is_line = |row: &Row| matches!(row, Row::Text { number, .. } if Some(*number) == lit.or(function_line));
    paged(page, index.rows.len(), index.rows.iter().position(is_line), |row| {
        Ok(match index.rows[row] {
            Row::Text { number, start } => SourceRow {
                number,
                text: clipped(text[start..].split(['\n', '\r']).next().unwrap_or_default(), MAX_LINE_CHARS),
                in_comment: syntax::ends_in_comment(&text[..start], view.trail.run().language.syntax()),
                lit: lit == Some(number),
                links: index
                    .contents
                    .get(&number)
                    .map(|contents| links(view, contents, at))
                    .transpose()?
                    .unwrap_or_default(),
                span: 0,
            },
            Row::Verdict { index, span } => SourceRow {
                links: vec![beside_pragma(view, &view.trail.verdicts()[index])],
                span,
                ..SourceRow::default()
            },
            Row::Filler => SourceRow::default(),
        })
    })
}

impl SourceIndex {
    fn new(view: &View) -> Self {
        let (run, mut index) = (view.trail.run(), Self::default());
        let mut verdicts = BTreeMap::<u32, Vec<_>>::new();
        for (at, verdict) in view.distinct_verdicts() {
            verdicts.entry(verdict.line).or_default().push((at, verdict));
        }
        for (number, start) in (1..).zip(line_starts(&run.request.source)) {
            index.rows.push(Row::Text { number, start });
            for (at, verdict) in verdicts.remove(&number).unwrap_or_default() {
                let span = (verdict.message.len() + verdict.cure.as_ref().map_or(0, |_| 30))
                    .div_ceil(VERDICT_CHARS_IN_ROW)
                    .clamp(2, 6);
                index.rows.push(Row::Verdict { index: at, span: span as u32 });
                index.rows.extend(std::iter::repeat_n(Row::Filler, span - 1));
            }
        }
        for (id, entry) in view.ledger.loops.iter().enumerate().filter(|(_, entry)| entry.parent.is_none()) {
            index.at(entry.line).loops.push(LoopId::after(id));
        }
        for (id, annotation) in view.annotations_in(None) {
            // In C, routine tags are on nearly every line and are no part of what the user wrote.
            let (is_routine, is_calm, interest) = view.rank(id);
            if interest < Interest::Background && (!run.language.is_compiled() || !is_routine || !is_calm) {
                index.at(annotation.line).annotations.push(id);
            }
        }
        // A remark's line comes from debug info, which in pasted IR describes some other file. So does a header's.
        for (at, (_, remark)) in view.trail.remarks().unwrap_or_default().iter().enumerate() {
            let start = remark.function.and_then(|id| view.outline.globals.get(id.index())?.line);
            if run.language.is_compiled() && start.is_some() {
                index.at(Some(remark.line)).remarks.push(at);
            }
        }
        index
    }

    fn at(&mut self, line: Option<u32>) -> &mut Contents {
        self.contents.entry(line.unwrap_or(0)).or_default()
    }
}

/// The pragma is right above, so only the message is shown, and it must name the pass.
fn beside_pragma(view: &View, verdict: &Verdict) -> Line {
    let mut line = view.verdict_line(verdict);
    if let Some(pass) = verdict.pass.as_ref().filter(|pass| !verdict.message.contains(*pass)) {
        line.text = format!("`{pass}`: {}", line.text);
    }
    line
}

/// A line ends in LF, CR LF or a lone CR.
fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let ends_line = move |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    std::iter::once(0).chain((0..bytes.len().saturating_sub(1)).filter(ends_line).map(|at| at + 1))
}

fn links(view: &View, contents: &Contents, at: Place) -> Result<Vec<Line>> {
    let mut links = Vec::new();
    let in_source = |place| Place { tab: Tab::Source, ..place };
    for (id, entry) in contents.loops.iter().take(2).filter_map(|&id| Some((id, view.loop_entry(id)?))) {
        let step = if at.function == Some(entry.function) { at.step } else { entry.born };
        let place = in_source(place(step, entry.function, Some(Selection::Loop(id))));
        links.push(Line { tag: "loop".into(), title: format!("The loop {}", entry.name), place, ..Line::default() });
    }
    let mut annotations = contents.annotations.clone();
    annotations.sort_by_key(|&id| view.rank(id));
    annotations.dedup_by_key(|id| view.annotation(*id).map(|annotation| &annotation.key));
    for (id, annotation) in
        annotations.into_iter().take(MAX_ANNOTATIONS_IN_LINE).filter_map(|id| Some((id, view.annotation(id)?)))
    {
        let worst = view.telling_event(id, None);
        let unchanged = place(annotation.born, annotation.function, Some(Selection::Annotation(id)));
        links.push(Line {
            tag: short_key(annotation),
            fate: worst.map(|event| event.fate),
            tone: worst.map(|event| view.event_tone(event)).unwrap_or_default(),
            title: worst
                .map_or("No pass touched it".into(), |event| format!("{} by {}", event.fate, view.pass(event.step))),
            place: in_source(worst.map_or(unchanged, event_place)),
            ..Line::default()
        });
    }
    let all = view.trail.remarks()?;
    let remarks = contents.remarks.iter().map(|&index| &all[index]);
    // The next remark after this step, so that each click shows another.
    if let Some((step, remark)) =
        remarks.min_by_key(|(step, remark)| (*step <= at.step, remark.kind != RemarkKind::Failure))
    {
        links.push(Line {
            tag: counted(contents.remarks.len(), "remark"),
            tone: Tone::Plain,
            title: format!("{}: {}", view.pass(*step), clipped(&remark.message, 300)),
            place: Place { step: *step, function: remark.function, tab: Tab::Remarks, ..at },
            ..Line::default()
        });
    }
    Ok(links)
}

fn selected_line(view: &View, at: Place) -> Result<Option<u32>> {
    let line_of = |id| {
        let verdict = view.trail.verdicts().iter().find(|verdict| verdict.annotation == Some(id));
        verdict.map(|verdict| verdict.line).or_else(|| view.annotation(id)?.line)
    };
    let (selection, function) = match (at.selection, at.function) {
        (Some(Selection::Annotation(id)), _) => return Ok(line_of(id)),
        (Some(Selection::Loop(id)), _) => return Ok(view.loop_entry(id).and_then(|entry| entry.line)),
        (Some(selection), Some(function)) => (selection, function),
        _ => return Ok(None),
    };
    let (state, tables) = (view.trail.global_at(function, at.step)?, view.trail.tables()?);
    let instructions = match selection {
        Selection::Block(id) => state.block(id).map(|block| block.instructions.clone()).unwrap_or_default(),
        Selection::Instruction(id) => vec![id],
        _ => Vec::new(),
    };
    let is_users_source = view.trail.run().language.is_compiled()
        && view.outline.globals.get(function.index()).is_some_and(|entry| entry.line.is_some());
    Ok(instructions.into_iter().find_map(|id| {
        match state.instruction(id)?.location.and_then(|node| tables.node(node)) {
            Some(Node::Location { line, inlined_at: None, .. }) if is_users_source && *line > 0 => Some(*line),
            _ => {
                state.placements_on(Carrier::Instruction(id)).iter().find_map(|placement| line_of(placement.annotation))
            }
        }
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(super::line_starts("a\nb\r\nc\rd\n").collect::<Vec<_>>(), [0, 2, 5, 7]);
    }
}
