//! Finds the versions of LLVM in which a verdict or a fate changed.
//!
//! A hint is known across runs by its line and text, and an annotation of the input by its function, line and key. What
//! passes add is left out, and so is what a front end adds to a source unless some version warns of it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use api::place::{Place, Selection, Tab};
use api::whatif::{VersionChange, VersionOutcome, VersionRow, VersionRun, Versions};
use model::ledger::Event;
use model::run::{Run, TraceRequest};
use model::{AnnotationId, Class, Fate, Severity};
use trail::Trail;

use crate::{Result, counted};

/// One version's run.
pub struct Attempt {
    pub llvm: u32,
    /// Its id, on a server.
    pub trace: Option<String>,
    /// Or why LLVM refused.
    pub trail: std::result::Result<Arc<Trail>, String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    kind: Kind,
    line: Option<u32>,
    function: Option<String>,
    text: String,
    /// Tells apart equal hints on one line, as a macro or a header makes them.
    nth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Hint,
    LoopProperty,
    Other,
    /// The front end wrote it, and the user did not.
    Generated,
}

/// A run's request, for another version. Step numbers mean nothing there, so no pass run stays turned off.
pub fn request_for(run: &Run, llvm: u32) -> TraceRequest {
    TraceRequest { llvm: Some(llvm), skip: Vec::new(), ..run.request.clone() }
}

pub fn compare(mut attempts: Vec<Attempt>, most_rows: usize) -> Result<Versions> {
    attempts.sort_by_key(|attempt| attempt.llvm);
    let mut table: BTreeMap<Subject, Vec<Option<VersionOutcome>>> = BTreeMap::new();
    let mut runs = Vec::new();
    for (column, Attempt { llvm, trace, trail }) in attempts.iter().enumerate() {
        let problem = match trail {
            Ok(trail) => trail.run().failure.as_ref().map(|failure| failure.message.clone()),
            Err(refusal) => Some(refusal.clone()),
        };
        if let (Ok(trail), None) = (trail, &problem) {
            for (subject, mut outcome) in verdicts(trail).into_iter().chain(fates(trail)?) {
                outcome.place.take_if(|_| trace.is_none());
                table.entry(subject).or_insert_with(|| vec![None; attempts.len()])[column] = Some(outcome);
            }
        }
        runs.push(VersionRun { llvm: *llvm, trace: trace.clone(), problem });
    }

    let warns =
        |outcomes: &[Option<VersionOutcome>]| outcomes.iter().flatten().any(|it| it.severity == Severity::Warning);
    table.retain(|subject, outcomes| subject.kind != Kind::Generated || warns(outcomes));
    let compared = table.len();
    let mut subjects = Vec::from_iter(table);
    subjects.sort_by_key(|(subject, outcomes)| (subject.kind != Kind::Hint, !warns(outcomes)));
    let row = |(Subject { text, function, line, .. }, outcomes): (Subject, Vec<_>)| {
        let changes = changes(&runs, &outcomes);
        (!changes.is_empty()).then_some(VersionRow { subject: text, function, line, outcomes, changes })
    };
    let mut rows: Vec<_> = subjects.into_iter().filter_map(row).collect();
    let (summary, rows_omitted) = (summary(&runs, &rows, compared), rows.len().saturating_sub(most_rows) as u32);
    rows.truncate(most_rows);
    Ok(Versions { runs, summary, rows, rows_omitted })
}

fn verdicts(trail: &Trail) -> Vec<(Subject, VersionOutcome)> {
    let mut seen = BTreeMap::new();
    let entry = |verdict: &model::verdict::Verdict| {
        let nth = *seen.entry((verdict.line, verdict.text.clone())).and_modify(|nth| *nth += 1).or_insert(0);
        let line = (verdict.line > 0).then_some(verdict.line);
        let (step, selection) = (verdict.step, verdict.annotation.map(Selection::Annotation));
        let outcome = VersionOutcome {
            outcome: verdict.outcome.to_string(),
            severity: verdict.outcome.severity(),
            pass: verdict.pass.clone(),
            step,
            place: Some(Place { step: step.unwrap_or_default(), selection, tab: Tab::Source, ..Place::default() }),
        };
        (Subject { kind: Kind::Hint, line, function: None, text: verdict.text.clone(), nth }, outcome)
    };
    trail.verdicts().iter().map(entry).collect()
}

fn fates(trail: &Trail) -> Result<Vec<(Subject, VersionOutcome)>> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let judged: BTreeSet<_> = trail.verdicts().iter().filter_map(|verdict| verdict.annotation).collect();
    let mut events = vec![Vec::new(); ledger.annotations.len()];
    for event in ledger.events.iter().filter(|event| is_telling(event)) {
        events.get_mut(event.annotation.index()).into_iter().for_each(|list| list.push(event));
    }
    let mut subjects: BTreeMap<Subject, (AnnotationId, Vec<&Event>)> = BTreeMap::new();
    for (index, (annotation, events)) in ledger.annotations.iter().zip(events).enumerate() {
        let id = AnnotationId::after(index);
        if annotation.born.0 > 0 || judged.contains(&id) {
            continue;
        }
        let kind = match annotation.class {
            _ if trail.run().language.is_compiled() => Kind::Generated,
            Class::LoopProperty => Kind::LoopProperty,
            _ => Kind::Other,
        };
        let function = Some(trail::demangle(outline.global_name(annotation.function)));
        let subject = Subject { kind, line: annotation.line, function, text: annotation.key.clone(), nth: 0 };
        subjects.entry(subject).or_insert((id, Vec::new())).1.extend(events);
    }
    let outcome = |(id, events): (AnnotationId, Vec<&Event>)| {
        let fates = Fate::ALL.iter().filter(|fate| events.iter().any(|event| event.fate == **fate));
        let words: Vec<_> = fates.map(|fate| fate.as_str()).collect();
        let worst = events.iter().min_by_key(|event| Reverse((event.severity, event.fate != Fate::Cloned)));
        let place = Place {
            step: worst.map(|event| event.step).unwrap_or_default(),
            function: worst.map(|event| event.function),
            selection: Some(Selection::Annotation(worst.map_or(id, |event| event.annotation))),
            ..Place::default()
        };
        VersionOutcome {
            outcome: if words.is_empty() { "kept".to_owned() } else { words.join(", ") },
            severity: worst.map_or(Severity::Info, |event| event.severity),
            pass: worst.map(|event| outline.pass_name(event.step).to_owned()),
            step: worst.map(|event| event.step),
            place: Some(place),
        }
    };
    Ok(subjects.into_iter().map(|(subject, found)| (subject, outcome(found))).collect())
}

/// A harmless move, merge or rewrite differs between any two versions, and changes nothing that a user wrote.
fn is_telling(event: &Event) -> bool {
    event.severity == Severity::Warning
        || !matches!(event.fate, Fate::Added | Fate::Moved | Fate::Merged | Fate::Rewritten)
}

fn changes(runs: &[VersionRun], outcomes: &[Option<VersionOutcome>]) -> Vec<VersionChange> {
    let known: Vec<_> =
        runs.iter().zip(outcomes).filter_map(|(run, outcome)| Some((run.llvm, outcome.as_ref()?))).collect();
    let differing = known.windows(2).filter(|pair| pair[0].1.outcome != pair[1].1.outcome);
    differing.map(|pair| VersionChange { from: pair[0].0, to: pair[1].0 }).collect()
}

fn summary(runs: &[VersionRun], rows: &[VersionRow], compared: usize) -> String {
    let finished: Vec<_> = runs.iter().filter(|run| run.problem.is_none()).map(|run| run.llvm.to_string()).collect();
    let Some((last, others @ [_, ..])) = finished.split_last() else {
        let cause = if runs.len() < 2 { "are installed" } else { "ran it to the end" };
        return format!("There is nothing to compare, as fewer than two versions of LLVM {cause}.");
    };
    let versions = format!("LLVM {} and {last}", others.join(", "));
    let Some(first) = rows.first() else {
        return match compared {
            0 => format!("The input has no hint or annotation to compare on {versions}."),
            _ => format!("No verdict or fate differs between {versions}."),
        };
    };
    let outcome_in = |llvm| {
        let found = runs.iter().zip(&first.outcomes).find(|(run, _)| run.llvm == llvm);
        found.and_then(|(_, outcome)| outcome.as_ref()).map_or("", |outcome| &outcome.outcome)
    };
    let tell =
        |change: &VersionChange| format!("from {} to {} {change}", outcome_in(change.from), outcome_in(change.to));
    let changes: Vec<_> = first.changes.iter().map(tell).collect();
    let line = first.line.map(|line| format!(" on line {line}")).unwrap_or_default();
    let rest =
        if rows.len() > 1 { format!(" {} changed too.", counted(rows.len() - 1, "other")) } else { String::new() };
    format!("`{}`{line} went {}.{rest}", first.subject, changes.join(", and "))
}
