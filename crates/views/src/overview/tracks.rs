//! Draws one row of the trail: lines that fork at a clone, join at a merge and end at a drop.

use std::collections::BTreeMap;
use std::fmt::Write;

use api::overview::{Mark, TRAIL_ROW_HEIGHT, Tone};
use model::ledger::{Event, Finding};
use model::{AnnotationId, Class, Fate, GlobalId, StepId};

use super::View;
use super::columns::Columns;
use super::copy_counts::CopyCounts;
use super::lines::{clipped, event_place, finding_place, finding_tone};
use crate::rank::fate_rank;
use trail::Result;

const MIDDLE: u32 = TRAIL_ROW_HEIGHT / 2;
/// The heights of the lines. Any further copies share these, and a mark gives their number.
const STRANDS: [u32; 3] = [MIDDLE, MIDDLE + 6, MIDDLE - 6];
const BEND: u32 = 18;
const MARK_RADIUS: u32 = 8;

/// What a mark can stand for.
#[derive(Clone, Copy)]
pub enum News<'a> {
    Event(&'a Event),
    Finding(&'a Finding),
}

impl<'a> News<'a> {
    pub fn of(view: &View<'a>, id: AnnotationId, scope: Option<GlobalId>) -> impl Iterator<Item = Self> + use<'a> {
        let in_scope = move |function| scope.is_none_or(|scope| scope == function);
        let events = view.events_of(id).filter(move |event| in_scope(event.function)).map(News::Event);
        events.chain(view.findings_of(id).filter(move |finding| in_scope(finding.function)).map(News::Finding))
    }

    pub fn step(self) -> StepId {
        match self {
            News::Event(event) => event.step,
            News::Finding(finding) => finding.step,
        }
    }

    pub fn tone(self, view: &View) -> Tone {
        match self {
            News::Event(event) => view.event_tone(event),
            News::Finding(finding) => finding_tone(finding),
        }
    }

    fn fate(self) -> Option<Fate> {
        if let News::Event(event) = self { Some(event.fate) } else { None }
    }
}

/// One annotation's lines and marks.
pub fn single(
    view: &View,
    columns: &Columns,
    id: AnnotationId,
    scope: Option<GlobalId>,
) -> Result<(String, Vec<Mark>)> {
    let mut marks = marks(view, columns, News::of(view, id, scope));
    let counts: BTreeMap<_, _> =
        counts(view, id, scope)?.into_iter().map(|(step, count)| (columns.index_of(step), count)).collect();
    let (mut path, mut before) = (String::new(), 0);
    let mut starts = Vec::new();
    for (&column, &count) in &counts {
        let (x, mark) = (columns.centre(column), marks.get_mut(&column).map(|(mark, _)| mark));
        let strands = (count as usize).min(STRANDS.len());
        let joins = mark.as_ref().is_some_and(|mark| mark.fate == Some(Fate::Merged));
        if let Some(mark) = mark {
            if count < before && count > 0 && !joins {
                mark.y = STRANDS[strands.min(STRANDS.len() - 1)];
            }
            if count as usize > STRANDS.len() {
                mark.count = format!("×{count}");
            }
        } else if before == 0 && count > 0 {
            // A dot where it begins.
            write!(path, "M{} {MIDDLE}a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0", x.saturating_sub(3)).ok();
        }
        while starts.len() > strands {
            let start = starts.pop().unwrap_or(x);
            strand(&mut path, starts.len(), start, x, joins);
        }
        starts.resize(strands, x);
        before = count;
    }
    for (index, start) in starts.into_iter().enumerate() {
        strand(&mut path, index, start, columns.width, false);
    }
    Ok((path, marks.into_values().map(|(mark, _)| mark).collect()))
}

/// The marks of several annotations or findings together, each with the number that it stands for.
pub fn summed<'a>(view: &View, columns: &Columns, news: impl Iterator<Item = News<'a>>) -> Vec<Mark> {
    let counted = |(column, (mark, count)): (usize, (Mark, usize))| match count {
        1 => mark,
        _ => {
            let has_room = columns.centre(column + 1).abs_diff(mark.x) > 24 + 6 * count.ilog10();
            let title = format!("{} (and {} more)", mark.title, count - 1);
            Mark { count: if has_room { count.to_string() } else { String::new() }, title, ..mark }
        }
    };
    marks(view, columns, news).into_iter().map(counted).collect()
}

/// A group's line, from the birth of its first member to the end of its last.
pub fn band(view: &View, columns: &Columns, members: &[AnnotationId]) -> String {
    let entries = || members.iter().filter_map(|&id| view.annotation(id));
    let x = |step| columns.centre(columns.index_of(step));
    let start = entries().map(|entry| entry.born).min().map_or(0, x);
    let end = entries().map(|entry| entry.ended.map_or(columns.width, x)).max().unwrap_or(start);
    format!("M{start} {MIDDLE}H{end}")
}

/// A line into a step's mark from another row. `from` and `to` count rows upwards from the one being drawn.
pub fn join(columns: &Columns, step: StepId, from: i32, to: i32) -> String {
    let end = columns.centre(columns.index_of(step));
    let (start, bend) = (end.saturating_sub(2 * BEND), end.saturating_sub(BEND + 2));
    let [from, to] = [from, to].map(|rows| MIDDLE as i32 - rows * TRAIL_ROW_HEIGHT as i32);
    format!("M{start} {from}C{bend} {from} {bend} {to} {} {to}", end.saturating_sub(MARK_RADIUS))
}

/// By column: the most telling piece of news, and how many there are.
fn marks<'a>(view: &View, columns: &Columns, news: impl Iterator<Item = News<'a>>) -> BTreeMap<usize, (Mark, usize)> {
    let mut best = BTreeMap::<usize, (News, Tone, usize)>::new();
    let rank = |news: News| (news.fate().is_none(), news.tone(view), news.fate().map(fate_rank));
    for item in news {
        let (shown, tone, count) = best.entry(columns.index_of(item.step())).or_insert((item, Tone::Plain, 0));
        *shown = std::cmp::min_by_key(*shown, item, |&news| rank(news));
        *tone = item.tone(view).min(*tone);
        *count += 1;
    }
    let mark = |column, news: News, tone| {
        let (word, message, place) = match news {
            News::Event(event) => (event.fate.as_str(), &event.message, event_place(event)),
            News::Finding(finding) => (finding.kind.as_str(), &finding.message, finding_place(finding)),
        };
        let title = format!("{word} at step {}, {}: {}", place.step, view.pass(place.step), clipped(message, 160));
        Mark {
            x: columns.centre(column),
            y: MIDDLE,
            fate: news.fate(),
            tone,
            count: String::new(),
            title: title.replace('`', ""),
            place,
        }
    };
    best.into_iter().map(|(column, (news, tone, count))| (column, (mark(column, news, tone), count))).collect()
}

/// The steps at which the number of an annotation's copies changed, with the new number.
fn counts(view: &View, id: AnnotationId, scope: Option<GlobalId>) -> Result<Vec<(StepId, u32)>> {
    let Some(annotation) = view.annotation(id) else { return Ok(Vec::new()) };
    if scope.is_none() && annotation.class != Class::LoopProperty {
        let changes = view.events_of(id).map(|event| (event.step, event.placements));
        return Ok(std::iter::once((annotation.born, 1)).chain(changes).collect());
    }
    let mut functions = match scope {
        Some(function) => vec![function],
        None => view.events_of(id).map(|event| event.function).chain([annotation.function]).collect(),
    };
    functions.sort_unstable();
    functions.dedup();
    let mut differences = BTreeMap::<StepId, i64>::new();
    for function in functions {
        let mut before = 0;
        for &(step, count) in CopyCounts::of(view, function)?.changes(id) {
            *differences.entry(step).or_default() +=
                i64::from(count) - std::mem::replace(&mut before, i64::from(count));
        }
    }
    let mut total = 0;
    let running = differences.into_iter().map(|(step, difference)| {
        total += difference;
        (step, total as u32)
    });
    Ok(running.collect())
}

fn strand(path: &mut String, index: usize, start: u32, end: u32, joins: bool) {
    let y = STRANDS[index];
    let bend = BEND.min(end.saturating_sub(start) / 2);
    let (out, back) = (start + bend / 2, end - bend / 2);
    write!(path, "M{start} {MIDDLE}C{out} {MIDDLE} {out} {y} {} {y}", start + bend).ok();
    match joins {
        true => write!(path, "H{}C{back} {y} {back} {MIDDLE} {end} {MIDDLE}", end - bend).ok(),
        false => write!(path, "H{end}").ok(),
    };
}
