//! The user's text and then its headers, with the verdicts, loops, annotations and remarks of each line.

use std::collections::{BTreeMap, BTreeSet};

use api::overview::{Line, Page, SourceRow, SourceView, Tone, syntax};
use api::place::{Place, Selection, Tab};
use api::text::counted;
use ir::RemarkKind;
use model::ledger::Carrier;
use model::location::{Location, plain_path};
use model::verdict::{LoopAccount, Outcome, SourceNotes, Verdict};
use model::{AnnotationId, LoopId};
use rustc_hash::FxHashMap;

use super::code_lines::CodeLines;
use super::lines::{clipped, event_place, place, short_key};
use super::{View, paged};
use crate::rank::Interest;
use trail::{MainFile, Result};

const MAX_LINE_CHARS: usize = 400;
const MAX_ANNOTATIONS_IN_LINE: usize = 2;
/// How much of a verdict's message fits in a row of a pane of the usual width.
const VERDICT_CHARS_IN_ROW: usize = 60;
/// A header is shown only this many lines around what there is to say of it.
const HEADER_CONTEXT: u32 = 6;

/// An index among the trace's headers, or `None` for the user's text, and a line of it.
type Position = (Option<usize>, u32);

#[derive(Default)]
pub(crate) struct SourceIndex {
    rows: Vec<Row>,
    contents: FxHashMap<Position, Contents>,
    /// Those with a verdict, also where the trace lacks their text.
    headers: Vec<String>,
}

#[derive(Clone, Copy)]
enum Row {
    Text {
        at: Position,
        start: usize,
    },
    /// It starts a part of a header.
    Heading(Position),
    Comment {
        comment: Comment,
        span: u32,
    },
    Filler,
}

/// What is told in a box under a line, by its index.
#[derive(Clone, Copy)]
enum Comment {
    Verdict(usize),
    Account(usize),
}

#[derive(Default)]
struct Contents {
    loops: Vec<LoopId>,
    annotations: Vec<AnnotationId>,
    variables: Vec<AnnotationId>,
    bounds_checks: Vec<Line>,
    remarks: Vec<usize>,
    /// The verdicts that are too routine for a box.
    verdicts: Vec<usize>,
}

pub fn source(view: &View, at: Place, page: Page) -> Result<SourceView> {
    view.trail.remarks()?;
    let notes = view.trail.source_notes()?;
    let index = view.cache.source.get_or_init(|| SourceIndex::new(view, notes));
    let lit = match index.selected_in_header(view, at) {
        None => selected_line(view, at)?.map(|line| (None, line)),
        in_header => in_header,
    };
    let function_line = at.function.and_then(|id| Some((None, view.outline.globals.get(id.index())?.line?)));
    let is_line = |row: &Row| matches!(row, Row::Text { at, .. } if Some(*at) == lit.or(function_line));
    let code = CodeLines::of(view, at.function)?;
    paged(page, index.rows.len(), index.rows.iter().position(is_line), |row| {
        Ok(match index.rows[row] {
            Row::Text { at: own, start } => {
                let text = text_of(view, notes, own.0);
                let found = index.contents.get(&own).map(|contents| links(view, contents, at));
                let mut links = found.transpose()?.unwrap_or_default();
                if let (None, line) = own {
                    links.extend(code.link(view, line, at));
                }
                SourceRow {
                    number: own.1,
                    text: clipped(text[start..].split(['\n', '\r']).next().unwrap_or_default(), MAX_LINE_CHARS),
                    in_comment: syntax::ends_in_comment(&text[..start], view.trail.run().language.syntax()),
                    lit: lit == Some(own),
                    links,
                    span: 0,
                }
            }
            Row::Heading((header, line)) => {
                let file = header.map_or("", |header| &index.headers[header]);
                SourceRow { text: format!("{file}:{line}"), ..SourceRow::default() }
            }
            Row::Comment { comment, span } => {
                SourceRow { links: vec![comment.line(view, notes)], span, ..SourceRow::default() }
            }
            Row::Filler => SourceRow::default(),
        })
    })
}

impl SourceIndex {
    fn new(view: &View, notes: &SourceNotes) -> Self {
        let run = view.trail.run();
        let mut index = SourceIndex {
            headers: notes.headers.iter().map(|header| header.file.clone()).collect(),
            ..Self::default()
        };
        let mut comments = index.comments(view, notes);
        for file in [None].into_iter().chain((0..index.headers.len()).map(Some)) {
            let commented: BTreeSet<_> = comments.range((file, 0)..=(file, u32::MAX)).map(|(at, _)| at.1).collect();
            let is_near = |line: u32| {
                commented.range(line.saturating_sub(HEADER_CONTEXT)..=line + HEADER_CONTEXT).next().is_some()
            };
            let text = text_of(view, notes, file);
            let starts = line_starts(text).filter(|_| file.is_none() || !text.is_empty());
            for (number, start) in (1..).zip(starts).filter(|&(number, _)| file.is_none() || is_near(number)) {
                if file.is_some() && (number == 1 || !is_near(number - 1)) {
                    index.rows.extend([Row::Filler, Row::Heading((file, number))]);
                }
                index.rows.push(Row::Text { at: (file, number), start });
                index.add_comments(view, notes, comments.remove(&(file, number)).unwrap_or_default());
            }
        }
        for (at, left) in comments.into_iter().filter(|(at, _)| at.0.is_some()) {
            index.rows.push(Row::Heading(at));
            index.add_comments(view, notes, left);
        }

        for (id, entry) in view.ledger.loops.iter().enumerate().filter(|(_, entry)| entry.parent.is_none()) {
            index.at(index.position(entry.line, view.ledger.location(entry.location))).loops.push(LoopId::after(id));
        }
        for (id, annotation) in view.annotations_in(None) {
            // In C, routine tags are on nearly every line and are no part of what the user wrote.
            let (is_routine, is_calm, interest) = view.rank(id);
            if annotation.class == model::Class::Variable {
                index.at(index.position(annotation.line, view.ledger.location(annotation.location))).variables.push(id);
            } else if interest < Interest::Background && (!run.language.is_compiled() || !is_routine || !is_calm) {
                index
                    .at(index.position(annotation.line, view.ledger.location(annotation.location)))
                    .annotations
                    .push(id);
            }
        }
        for check in super::bounds_checks::links(view) {
            let checks = &mut index.at(check.source_line.map(|line| (None, line))).bounds_checks;
            if checks.len() < MAX_ANNOTATIONS_IN_LINE && checks.iter().all(|other| other.tag != check.tag) {
                checks.push(check);
            }
        }
        // A remark's line comes from debug info, which in pasted IR describes some other file. So does a header's.
        for (at, (_, remark)) in view.trail.remarks().unwrap_or_default().iter().enumerate() {
            let start = remark.function.and_then(|id| view.outline.globals.get(id.index())?.line);
            if run.language.is_compiled() && start.is_some() {
                index.at(Some((None, remark.line))).remarks.push(at);
            }
        }
        index
    }

    fn comments(&mut self, view: &View, notes: &SourceNotes) -> BTreeMap<Position, Vec<Comment>> {
        let mut comments = BTreeMap::<Position, Vec<Comment>>::new();
        let mut told = BTreeSet::new();
        for (index, verdict) in view.distinct_verdicts() {
            let header = verdict.location.clone().filter(|_| verdict.in_header);
            if let Some(header) = header.as_ref().filter(|header| !self.headers.contains(&header.file)) {
                self.headers.push(header.file.clone());
            }
            let at = self.position(header.is_none().then_some(verdict.line), header);
            if verdict.is_routine() {
                self.at(at).verdicts.push(index);
                continue;
            }
            comments.entry(at.unwrap_or_default()).or_default().push(Comment::Verdict(index));
            told.extend(
                verdict.annotation.and_then(|id| view.annotation(id)?.in_loop).map(|own| (own, &verdict.message)),
            );
        }
        for (index, account) in notes.loops.iter().enumerate().filter(|_| view.trail.run().language.is_compiled()) {
            let entry = account.loops.first().and_then(|&id| view.loop_entry(id));
            let at = entry.and_then(|entry| self.position(entry.line, view.ledger.location(entry.location)));
            if let Some(at) = at.filter(|_| !account.loops.iter().any(|&id| told.contains(&(id, &account.message)))) {
                comments.entry(at).or_default().push(Comment::Account(index));
            }
        }
        comments
    }

    fn add_comments(&mut self, view: &View, notes: &SourceNotes, comments: Vec<Comment>) {
        for comment in comments {
            let line = comment.line(view, notes);
            let least = if matches!(comment, Comment::Verdict(_)) { 2 } else { 1 };
            let span = (line.text.len() + line.cure.map_or(0, |_| 30)).div_ceil(VERDICT_CHARS_IN_ROW).clamp(least, 6);
            self.rows.push(Row::Comment { comment, span: span as u32 });
            self.rows.extend(std::iter::repeat_n(Row::Filler, span - 1));
        }
    }

    fn position(&self, line: Option<u32>, location: Option<Location>) -> Option<Position> {
        if let Some(line) = line {
            return Some((None, line));
        }
        let (file, line) =
            location.filter(|_| !self.headers.is_empty()).map(|place| (plain_path(&place.file), place.line))?;
        Some((Some(self.headers.iter().position(|header| *header == file)?), line))
    }

    fn selected_in_header(&self, view: &View, at: Place) -> Option<Position> {
        let (line, location) = match at.selection? {
            Selection::Annotation(id) => {
                match view.trail.verdicts().iter().find(|verdict| verdict.annotation == Some(id)) {
                    Some(verdict) => {
                        return self.position(None, verdict.location.clone().filter(|_| verdict.in_header));
                    }
                    None => view.annotation(id).map(|entry| (entry.line, entry.location))?,
                }
            }
            Selection::Loop(id) => view.loop_entry(id).map(|entry| (entry.line, entry.location))?,
            _ => return None,
        };
        self.position(line, view.ledger.location(location)).filter(|(header, _)| header.is_some())
    }

    fn at(&mut self, at: Option<Position>) -> &mut Contents {
        self.contents.entry(at.unwrap_or_default()).or_default()
    }
}

impl Comment {
    fn line(self, view: &View, notes: &SourceNotes) -> Line {
        match self {
            Comment::Verdict(index) => beside_pragma(view, &view.trail.verdicts()[index]),
            Comment::Account(index) => beside_loop(view, &notes.loops[index]),
        }
    }
}

fn text_of<'a>(view: &View<'a>, notes: &'a SourceNotes, header: Option<usize>) -> &'a str {
    match header {
        None => &view.trail.run().request.source,
        Some(index) => notes.headers.get(index).map_or("", |header| &header.text),
    }
}

/// The pragma is right above, so only the message is shown. That of a loss or a removal names its pass by itself.
fn beside_pragma(view: &View, verdict: &Verdict) -> Line {
    let mut line = view.verdict_line(verdict);
    if let Some(pass) = verdict.pass.as_ref().filter(|_| !matches!(verdict.outcome, Outcome::Lost | Outcome::Removed)) {
        line.text = format!("`{pass}`: {}", line.text);
    }
    line
}

fn beside_loop(view: &View, account: &LoopAccount) -> Line {
    let id = account.loops.first().copied().unwrap_or_default();
    let step = account.step.unwrap_or_default();
    let function =
        view.step(step).and_then(|step| step.unit.function()).or(view.loop_entry(id).map(|entry| entry.function));
    let tab = if account.step.is_some() { Tab::Remarks } else { Tab::Source };
    Line {
        tag: "loop".into(),
        tone: if account.vectorized { Tone::Ok } else { Tone::Plain },
        title: "What LLVM made of this loop".into(),
        text: account.message.clone(),
        place: Place { step, function, selection: Some(Selection::Loop(id)), tab, ..Place::default() },
        ..Line::default()
    }
}

/// A line ends in LF, CR LF or a lone CR.
pub(super) fn line_starts(text: &str) -> impl Iterator<Item = usize> {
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
    for verdict in contents.verdicts.iter().map(|&index| &view.trail.verdicts()[index]) {
        links.push(Line { tag: "restrict".into(), title: verdict.message.clone(), ..view.verdict_line(verdict) });
    }
    links.extend(contents.bounds_checks.iter().cloned());
    links.extend(super::variables::links(view, &contents.variables));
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
        (Some(Selection::Line(line)), _) => return Ok(Some(line)),
        (Some(selection), Some(function)) => (selection, function),
        _ => return Ok(None),
    };
    let (state, tables) = (view.trail.global_at(function, at.step)?, view.trail.tables()?);
    let last = view.trail.global_at(function, view.last_step())?;
    let instructions = match selection {
        Selection::Block(id) => state.block(id).map(|block| block.instructions.clone()).unwrap_or_default(),
        Selection::Instruction(id) => vec![id],
        _ => Vec::new(),
    };
    let file = MainFile::of(view.trail)?;
    Ok(instructions.into_iter().find_map(|id| {
        // What is selected in the assembly is the last step's, and may not exist yet.
        let instruction = state.instruction(id).or(last.instruction(id))?;
        let mut placed = state.placements_on(Carrier::Instruction(id)).iter();
        file.line_of(tables, instruction).or_else(|| placed.find_map(|placement| line_of(placement.annotation)))
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(super::line_starts("a\nb\r\nc\rd\n").collect::<Vec<_>>(), [0, 2, 5, 7]);
    }
}
