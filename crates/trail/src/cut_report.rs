//! A report within a size. A small input can have millions of events, so no row is made once the room is used up.

use model::report::Report;
use model::run::Note;
use model::{NoteKind, Severity};
use serde::Serialize;

use crate::report::{annotations, event, finding, head, loops};
use crate::{Result, Trail};

/// The bytes of JSON that are left.
struct Room(u64);

/// The room goes to the verdicts, the bounds checks, the warnings, the other findings and events, the loops and the annotations, in that
/// order. Each list keeps its own order, and a `truncated` note says what is missing.
pub fn report_within(trail: &Trail, bytes: u64) -> Result<Report> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let mut report = head(trail)?;
    let mut room = Room(bytes.saturating_sub(json_len(&report)));
    report.verdicts = room.take(trail.verdicts().iter().cloned().map(Ok))?;
    let bounds_checks = crate::bounds_checks(trail)?;
    report.bounds_checks = room.take(bounds_checks.iter().cloned().map(Ok))?;

    let (mut findings, mut events) = (Vec::new(), Vec::new());
    for severity in [Severity::Warning, Severity::Info] {
        let rows = ledger.findings.iter().enumerate().filter(|(_, row)| row.severity == severity);
        findings.extend(room.take_placed(rows.map(|(place, row)| Ok((place, finding(trail, row)?))))?);
        let rows = ledger.events.iter().enumerate().filter(|(_, row)| row.severity == severity);
        events.extend(room.take_placed(rows.map(|(place, row)| Ok((place, event(outline, ledger, row)?))))?);
    }
    (report.findings, report.events) = (in_order(findings), in_order(events));
    report.loops = room.take(loops(outline, ledger, trail.source_notes()?).map(Ok))?;
    report.annotations = room.take(annotations(outline, ledger).map(Ok))?;

    let lists = [
        ("verdicts", report.verdicts.len(), trail.verdicts().len()),
        ("bounds checks", report.bounds_checks.len(), bounds_checks.len()),
        ("findings", report.findings.len(), ledger.findings.len()),
        ("events", report.events.len(), ledger.events.len()),
        ("loops", report.loops.len(), ledger.loops.len()),
        ("annotations", report.annotations.len(), ledger.annotations.len()),
    ];
    let cut = lists.iter().filter(|(_, kept, all)| kept < all);
    let cut: Vec<_> = cut.map(|(name, kept, all)| format!("{kept} of {all} {name}")).collect();
    if !cut.is_empty() {
        let message = format!(
            "This report reached its size limit, and has {}; warnings came first. The page, and `passtrail trace` on \
             your own machine, have them all.",
            cut.join(", ")
        );
        report.notes.push(Note { kind: NoteKind::Truncated, message, line: None });
    }
    Ok(report)
}

impl Room {
    fn take<T: Serialize>(&mut self, rows: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
        Ok(in_order(self.take_placed(rows.enumerate().map(|(place, row)| Ok((place, row?))))?))
    }

    /// Each row comes with its place in its list. After one that does not fit, nothing does.
    fn take_placed<T: Serialize>(&mut self, rows: impl Iterator<Item = Result<(usize, T)>>) -> Result<Vec<(usize, T)>> {
        let mut taken = Vec::new();
        for row in rows {
            let (place, row) = row?;
            let Some(left) = self.0.checked_sub(json_len(&row) + 1) else {
                self.0 = 0;
                break;
            };
            self.0 = left;
            taken.push((place, row));
        }
        Ok(taken)
    }
}

fn in_order<T>(mut rows: Vec<(usize, T)>) -> Vec<T> {
    rows.sort_by_key(|(place, _)| *place);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn json_len(value: &impl Serialize) -> u64 {
    serde_json::to_vec(value).map_or(0, |json| json.len() as u64)
}
