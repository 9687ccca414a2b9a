//! The IR and the loop trees with which two runs ended.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use api::whatif::{AlignedFunction, DiffRow, Difference, FinalFunction, FinalLoop, Sides};
use ir::GlobalKind;
use ir::print::Printer;
use model::ledger::Ledger;
use similar::{Algorithm, DiffTag};
use trail::{GlobalState, Trail};

use super::listing::Listing;
use super::{Bounds, Pair};
use crate::{Result, counted};

const CONTEXT_ROWS: usize = 3;
/// For all diffs together. Later ones are still right, but coarser.
const DIFF_TIME: Duration = Duration::from_secs(5);

pub(super) struct Finals {
    /// Every global that differs, the worst first.
    pub differing: Vec<(String, Difference)>,
    pub functions: Vec<AlignedFunction>,
    pub omitted: u32,
}

pub(super) fn compare(trails: &Sides<&Trail>, pairs: &[Pair], bounds: Bounds) -> Result<Finals> {
    let printers = trails.try_map(|trail| trail.printer(trail.last_step()?))?;
    let mut judged = Vec::new();
    for pair in pairs {
        let states = final_states(trails, pair)?;
        let digests =
            printers.as_ref().zip(states.as_ref()).map(|(printer, state)| Listing::new(printer, state).digests());
        let difference = digests.left.difference(digests.right);
        let is_function = states.both().iter().any(|state| !state.blocks.is_empty());
        if is_function || difference != Difference::None {
            judged.push((pair, difference, is_function));
        }
    }
    judged.sort_by_key(|&(_, difference, is_function)| Reverse((difference, is_function)));

    let (mut functions, mut rows_left, deadline) = (Vec::new(), bounds.diff_rows, Instant::now() + DIFF_TIME);
    let ledgers = trails.try_map(Trail::ledger)?;
    for &(pair, difference, _) in judged.iter().take(bounds.functions) {
        let states = final_states(trails, pair)?;
        let sides = printers.as_ref().zip(states.as_ref());
        let mut diff = match difference {
            Difference::None => Vec::new(),
            _ => diff(sides.map(|(printer, state)| Listing::new(printer, state).lines()), deadline),
        };
        if diff.len() > rows_left {
            let cut = diff.split_off(rows_left).len();
            diff.push(DiffRow::Cut(cut as u32));
        }
        rows_left = rows_left.saturating_sub(diff.len());
        let ends = sides.zip(ledgers).map(|((printer, state), ledger)| describe(printer, state, ledger));
        functions.push(AlignedFunction { name: trail::demangle(&pair.name), ends, difference, diff });
    }
    let differing = judged.iter().filter(|(_, difference, _)| *difference != Difference::None);
    Ok(Finals {
        differing: differing.map(|(pair, difference, _)| (trail::demangle(&pair.name), *difference)).collect(),
        omitted: (judged.len() - functions.len()) as u32,
        functions,
    })
}

impl Finals {
    pub fn difference(&self) -> Difference {
        self.differing.first().map_or(Difference::None, |(_, difference)| *difference)
    }

    pub fn sentence(&self) -> String {
        let Some((name, worst)) = self.differing.first() else { return "The final IR is the same.".to_owned() };
        let place = match self.differing.iter().filter(|(_, difference)| difference == worst).count() {
            1 => format!("`{name}`"),
            count => format!("`{name}` and {}", counted(count - 1, "other")),
        };
        match worst {
            Difference::Code => format!("The final code differs in {place}{}.", self.sizes().unwrap_or_default()),
            _ => format!("The final code is the same, but its metadata or attributes differ in {place}."),
        }
    }

    /// If just one function differs, and in size.
    fn sizes(&self) -> Option<String> {
        let is_alone = self.differing.get(1).is_none_or(|(_, difference)| *difference != Difference::Code);
        let ends = self.functions.first().filter(|_| is_alone)?.ends.as_ref();
        let sizes =
            ends.try_map(|end| end.as_ref().map(|end| (end.instructions as usize, end.loops.len())).ok_or(())).ok()?;
        let told = sizes.map(|(instructions, loops)| {
            format!("{} and {}", counted(instructions, "instruction"), counted(loops, "loop"))
        });
        (sizes.left != sizes.right).then(|| format!(": {}, against {}", told.left, told.right))
    }
}

fn final_states(trails: &Sides<&Trail>, pair: &Pair) -> trail::Result<Sides<Arc<GlobalState>>> {
    trails.zip(pair.ids).try_map(|(trail, id)| match id {
        Some(id) => trail.global_at(id, trail.last_step()?),
        None => Ok(Arc::default()),
    })
}

pub(crate) fn describe(printer: &Printer, state: &GlobalState, ledger: &Ledger) -> Option<FinalFunction> {
    state.header.as_ref().filter(|header| header.kind != GlobalKind::Declaration)?;
    let listing = Listing::new(printer, state);
    let loops = state.loops.iter().map(|each| FinalLoop {
        id: each.id,
        depth: each.depth,
        header: listing.block_name(each.facts.header).to_owned(),
        line: ledger.loops.get(each.id.index()).and_then(|entry| entry.line),
        properties: each.facts.id_node.map(|node| listing.loop_properties(node)).unwrap_or_default(),
    });
    let (blocks, instructions) = (state.blocks.len() as u32, state.instructions.len() as u32);
    Some(FinalFunction { id: state.id, blocks, instructions, loops: loops.collect() })
}

fn diff(lines: Sides<Vec<String>>, deadline: Instant) -> Vec<DiffRow> {
    let masked = lines.as_ref().map(|lines| lines.iter().map(|line| without_numbers(line)).collect::<Vec<_>>());
    let rows = rows(&lines, &masked, deadline);
    // Without their numbers, `sub %1, %2` and `sub %2, %1` are one line.
    if rows.iter().any(|row| matches!(row, DiffRow::Changed(_))) { rows } else { self::rows(&lines, &lines, deadline) }
}

fn rows(lines: &Sides<Vec<String>>, keys: &Sides<Vec<String>>, deadline: Instant) -> Vec<DiffRow> {
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Patience, &keys.left, &keys.right, Some(deadline));
    let mut rows = Vec::new();
    for (index, operation) in operations.iter().enumerate() {
        let (tag, left, right) = operation.as_tag_tuple();
        let (left, right) = (&lines.left[left], &lines.right[right]);
        if tag != DiffTag::Equal {
            let changed = |at| {
                DiffRow::Changed(Sides { left: left.get(at), right: right.get(at) }.map(Option::<&String>::cloned))
            };
            rows.extend((0..left.len().max(right.len())).map(changed));
            continue;
        }
        let same = |at: usize| DiffRow::Same(Sides { left: left[at].clone(), right: right[at].clone() });
        // The first line, which names the function, always shows.
        let head = if index == 0 { 1 } else { CONTEXT_ROWS };
        let tail = if index + 1 == operations.len() { 0 } else { CONTEXT_ROWS };
        match left.len().saturating_sub(head + tail) {
            0..=2 => rows.extend((0..left.len()).map(same)),
            hidden => {
                rows.extend((0..head).map(same));
                rows.push(DiffRow::Gap(hidden as u32));
                rows.extend((head + hidden..left.len()).map(same));
            }
        }
    }
    rows
}

/// One new instruction renumbers every unnamed value after it, which is no change to their lines.
fn without_numbers(line: &str) -> String {
    let mut parts = line.split('%');
    let is_digit = |character: char| character.is_ascii_digit();
    let mut masked = parts.next().unwrap_or_default().trim_start_matches(is_digit).to_owned();
    for part in parts {
        masked.push('%');
        masked.push_str(part.trim_start_matches(is_digit));
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(left: &[&str], right: &[&str]) -> Vec<Sides<Option<String>>> {
        let lines = Sides { left, right }.map(|lines| lines.iter().map(ToString::to_string).collect());
        let rows = diff(lines, Instant::now() + Duration::from_secs(3600)).into_iter();
        rows.filter_map(|row| if let DiffRow::Changed(sides) = row { Some(sides) } else { None }).collect()
    }

    #[test]
    fn renumbering_is_no_change() {
        let rows = changed(&["%1 = add %0", "2:", "ret %1"], &["%1 = mul %0", "%2 = add %1", "3:", "ret %2"]);
        assert_eq!(rows, [Sides { left: None, right: Some("%1 = mul %0".to_owned()) }]);
    }

    #[test]
    fn a_change_of_numbers_alone_still_shows() {
        assert_eq!(changed(&["%3 = sub %1, %2"], &["%3 = sub %2, %1"]).len(), 1);
    }
}
