//! Lays out the trail's columns: every one gets room, and the most important get their names.

use std::collections::BTreeMap;

use api::overview::{Column, Tone};
use model::StepId;

use super::{View, steps};
use crate::rank::Interest;

/// Beyond this many steps, neighbours share a column, and all columns fit the room.
const MAX_COLUMNS: usize = 160;
const MARKED_WIDTH: u32 = 20;
const QUIET_WIDTH: u32 = 3;
const MAX_WIDTH: u32 = 220;
/// Room at each end for half of a name.
const MARGIN: u32 = 14;
const NAME_CHAR_WIDTH: u32 = 6;

/// How much a step deserves a name in the header. A step with no marks has none.
pub type NamePriority = Option<(Tone, Interest)>;

pub struct Columns {
    pub list: Vec<Column>,
    pub width: u32,
}

impl Columns {
    pub fn new(view: &View, priorities: &BTreeMap<StepId, NamePriority>, room: u32) -> Self {
        let steps: Vec<_> = priorities.iter().map(|(&step, &priority)| (step, priority)).collect();
        let (input, rest) = steps.split_at(steps.len().min(1));
        let most = if rest.len() > MAX_COLUMNS {
            (room.saturating_sub(2 * MARGIN) / MARKED_WIDTH).clamp(9, 200) as usize - 1
        } else {
            MAX_COLUMNS
        };
        let runs = std::iter::once(input).chain(rest.chunks(rest.len().div_ceil(most).max(1)));
        let (mut list, priorities): (Vec<_>, Vec<_>) = runs.filter_map(|run| column(view, run)).unzip();
        let width = spread(&mut list, room.min(10_000));
        name(&mut list, &priorities, width);
        Self { list, width }
    }

    /// The index of the column that holds a step, or else of the last one before it.
    pub fn index_of(&self, step: StepId) -> usize {
        self.list.partition_point(|column| column.first <= step).saturating_sub(1)
    }

    pub fn centre(&self, index: usize) -> u32 {
        self.list.get(index).map_or(0, |column| column.left + column.width / 2)
    }
}

fn column(view: &View, run: &[(StepId, NamePriority)]) -> Option<(Column, NamePriority)> {
    let (first, last) = (run.first()?.0, run.last()?.0);
    let (step, priority) = *run.iter().min_by_key(|(_, priority)| (priority.is_none(), *priority))?;
    let priority = if first.0 == 0 { Some((Tone::Error, Interest::Request)) } else { priority };
    let (name, tone) = (view.pass(step).to_owned(), steps::tone(view, step));
    let width = if priority.is_some() || tone != Tone::Plain { MARKED_WIDTH } else { QUIET_WIDTH };
    Some((Column { first, last, step, name, left: 0, width, tier: None, tone }, priority))
}

/// Widens the columns to fill the room, and gives the whole width.
fn spread(columns: &mut [Column], room: u32) -> u32 {
    let least: u32 = columns.iter().map(|column| column.width).sum();
    let filled = room.saturating_sub(2 * MARGIN).max(least);
    let mut left = MARGIN;
    for column in columns {
        column.left = left;
        column.width = (column.width * filled / least).min(MAX_WIDTH);
        left += column.width;
    }
    room.max(left + MARGIN)
}

fn name(columns: &mut [Column], priorities: &[NamePriority], width: u32) {
    let mut order: Vec<_> = (0..columns.len()).collect();
    order.sort_by_key(|&index| (columns[index].tone == Tone::Plain, priorities[index].is_none(), priorities[index]));
    let mut taken: [Vec<(u32, u32)>; 2] = Default::default();
    for index in order {
        let column = &mut columns[index];
        let (centre, half) =
            (column.left + column.width / 2, column.name.chars().count() as u32 * NAME_CHAR_WIDTH / 2 + 5);
        let span = (centre.saturating_sub(half), centre + half);
        let is_free = |tier: &Vec<(u32, u32)>| tier.iter().all(|other| other.1 <= span.0 || span.1 <= other.0);
        // The lower tier is nearer the marks. A column without marks gets a name only if that is plainly its own.
        let tiers = if priorities[index].is_some() || column.tone != Tone::Plain {
            2
        } else {
            usize::from(column.width >= half)
        };
        if let Some(tier) = taken[..tiers].iter().position(is_free).filter(|_| span.1 <= width + 3 * MARGIN) {
            taken[tier].push(span);
            column.tier = Some(tier as u32);
        }
    }
}
