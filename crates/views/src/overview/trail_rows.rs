//! Chooses, groups and orders the trail's rows.

use std::collections::BTreeMap;

use api::overview::{Grouping, TrailQuery, TrailRow, TrailView};
use api::place::Selection;
use api::text::counted;
use model::ledger::{Annotation, Carrier, Finding};
use model::{AnnotationId, Class, FindingKind, Severity, StepId};
use rustc_hash::FxHashMap;

use super::columns::{Columns, NamePriority};
use super::lines::{clipped, event_place, finding_place, place, short_key};
use super::tracks::{self, News};
use super::{View, Words, paged};
use crate::rank::Interest;
use trail::Result;

/// A larger group starts shut. So does any group of routine keys.
const MAX_OPEN_GROUP: usize = 6;
/// Annotations that merge are joined by a line if they are at most this many rows apart.
const MAX_JOIN_ROWS: usize = 6;
/// With no more annotations than this, nothing can be buried, and keys are not grouped.
const MAX_UNGROUPED: usize = 12;

struct Group {
    /// Unique among groups.
    name: String,
    label: String,
    members: Vec<AnnotationId>,
}

enum Row<'a> {
    Group {
        group: &'a Group,
        open: bool,
    },
    Annotation {
        id: AnnotationId,
        indented: bool,
    },
    /// Findings of one kind that concern no annotation.
    Findings(FindingKind, Vec<&'a Finding>),
}

pub fn trail(view: &View, query: &TrailQuery) -> Result<TrailView> {
    let words = Words::new(&query.text);
    let mut shown = view.annotations_in(query.scope);
    shown.retain(|&(id, annotation)| passes_filter(view, query, &words, id, annotation));
    shown.sort_by_cached_key(|&(id, _)| view.rank(id));
    let groups = groups(view, query, &shown);
    let findings = loose_findings(view, query, &words);

    let mut priorities: BTreeMap<StepId, NamePriority> =
        view.steps_in(query.scope, false).into_iter().map(|step| (step, None)).collect();
    let annotated =
        shown.iter().flat_map(|&(id, _)| News::of(view, id, query.scope).map(move |news| (news, view.interest(id))));
    let loose = findings.values().flatten().map(|finding| (News::Finding(finding), Interest::Routine));
    for (news, interest) in annotated.chain(loose) {
        let (priority, new) = (priorities.entry(news.step()).or_default(), (news.tone(view), interest));
        *priority = Some(priority.map_or(new, |old| old.min(new)));
    }
    let columns = Columns::new(view, &priorities, query.width);

    let rows = arrange(view, query, &groups, findings);
    let is_selected =
        |row: &Row| matches!(row, Row::Annotation { id, .. } if query.selection == Some(Selection::Annotation(*id)));
    let rows = paged(query.page, rows.len(), rows.iter().position(is_selected), |index| {
        let mut row = draw(view, query, &columns, &rows[index])?;
        row.path += &joins(view, &columns, &rows[index.saturating_sub(MAX_JOIN_ROWS)..=index]);
        Ok(row)
    })?;
    Ok(TrailView { width: columns.width, columns: columns.list, rows })
}

fn passes_filter(view: &View, query: &TrailQuery, words: &Words, id: AnnotationId, annotation: &Annotation) -> bool {
    let in_loop = annotation.in_loop.and_then(|id| view.loop_entry(id)).map_or("", |entry| &entry.name);
    let has_fate =
        |fate| News::of(view, id, query.scope).any(|news| matches!(news, News::Event(event) if event.fate == fate));
    words.found_in(&[&annotation.key, &annotation.parameters, view.label(annotation.function), in_loop])
        && query.fate.is_none_or(has_fate)
}

fn loose_findings<'a>(view: &View<'a>, query: &TrailQuery, words: &Words) -> BTreeMap<FindingKind, Vec<&'a Finding>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for finding in view.ledger.findings.iter().filter(|finding| finding.annotation.is_none() && query.fate.is_none()) {
        let in_scope = query.scope.is_none_or(|scope| scope == finding.function);
        if in_scope && words.found_in(&[finding.kind.as_str(), view.label(finding.function)]) {
            kinds.entry(finding.kind).or_default().push(finding);
        }
    }
    kinds
}

/// In the order of their first members.
fn groups(view: &View, query: &TrailQuery, shown: &[(AnnotationId, &Annotation)]) -> Vec<Group> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), FxHashMap::default());
    for &(id, annotation) in shown {
        let origin = annotation.in_loop.and_then(|id| view.ancestry(id).last());
        let worst = || view.telling_event(id, query.scope).map_or("untouched", |event| event.fate.as_str());
        let identity = match query.grouping {
            Grouping::Key => (annotation.key.as_str(), None),
            Grouping::Function => ("function", Some(annotation.function.0)),
            Grouping::Loop => ("loop", origin.map(|id| id.0)),
            Grouping::Fate => (worst(), None),
        };
        let position = *positions.entry(identity).or_insert_with(|| {
            let label = match (query.grouping, origin.and_then(|id| view.loop_entry(id))) {
                (Grouping::Key, _) => short_key(annotation),
                (Grouping::Function, _) => trail::shortened(view.label(annotation.function), 100),
                (Grouping::Loop, Some(entry)) => {
                    format!("{} in {}", entry.name, view.whereabouts(entry.function, entry.line))
                }
                (Grouping::Loop, None) => "outside loops".into(),
                (Grouping::Fate, _) => identity.0.into(),
            };
            groups.push(Group { name: format!("{identity:?}"), label, members: Vec::new() });
            groups.len() - 1
        });
        groups[position].members.push(id);
    }
    groups
}

fn arrange<'a>(
    view: &View,
    query: &TrailQuery,
    groups: &'a [Group],
    findings: BTreeMap<FindingKind, Vec<&'a Finding>>,
) -> Vec<Row<'a>> {
    // Runs of rows that belong together, each with the rank of its first.
    let mut runs = Vec::new();
    for (kind, findings) in findings {
        let is_calm = findings.iter().all(|finding| finding.severity == Severity::Info);
        let interest = if is_calm { Interest::Background } else { Interest::Deliberate };
        runs.push(((true, is_calm, interest), vec![Row::Findings(kind, findings)]));
    }
    let is_small = groups.iter().map(|group| group.members.len()).sum::<usize>() <= MAX_UNGROUPED;
    for group in groups {
        let (size, rank) = (group.members.len(), view.rank(group.members[0]));
        let is_routine = view.interest(group.members[0]) > Interest::Deliberate;
        if query.grouping == Grouping::Key && (is_small || size <= if is_routine { 1 } else { MAX_OPEN_GROUP }) {
            runs.extend(group.members.iter().map(|&id| (view.rank(id), vec![Row::Annotation { id, indented: false }])));
            continue;
        }
        let starts_open = groups.len() == 1 || (size <= MAX_OPEN_GROUP && query.grouping != Grouping::Key);
        let open = starts_open != query.toggled.contains(&group.name);
        let mut rows = vec![Row::Group { group, open }];
        // A shut group still shows the selection, and the first few pragmas in it.
        let stays = |index, id| {
            let is_pragma = view.interest(id) == Interest::Request && query.grouping != Grouping::Key;
            (is_pragma && index < MAX_OPEN_GROUP && !starts_open) || query.selection == Some(Selection::Annotation(id))
        };
        let members = group.members.iter().enumerate().filter(|&(index, &id)| open || stays(index, id));
        rows.extend(members.map(|(_, &id)| Row::Annotation { id, indented: true }));
        runs.push((rank, rows));
    }
    runs.sort_by_key(|(rank, _)| *rank);
    runs.into_iter().flat_map(|(_, rows)| rows).collect()
}

fn draw(view: &View, query: &TrailQuery, columns: &Columns, row: &Row) -> Result<TrailRow> {
    Ok(match *row {
        Row::Group { group, open } => TrailRow {
            label: group.label.clone(),
            detail: counted(group.members.len(), "annotation"),
            group: Some((group.name.clone(), open)),
            lit: !open
                && !matches!(query.selection, Some(Selection::Annotation(_)))
                && group.members.iter().any(|&id| is_lit(view, query.selection, id)),
            path: tracks::band(view, columns, &group.members),
            marks: tracks::summed(view, columns, group.members.iter().flat_map(|&id| News::of(view, id, query.scope))),
            ..TrailRow::default()
        },
        Row::Findings(kind, ref findings) => TrailRow {
            label: kind.to_string(),
            detail: counted(findings.len(), "finding"),
            place: findings.first().map(|finding| finding_place(finding)),
            lit: findings
                .iter()
                .any(|finding| query.selection.is_some() && finding_place(finding).selection == query.selection),
            marks: tracks::summed(view, columns, findings.iter().map(|finding| News::Finding(finding))),
            ..TrailRow::default()
        },
        Row::Annotation { id, indented } => {
            let Some(annotation) = view.annotation(id) else { return Ok(TrailRow::default()) };
            let (path, marks) = tracks::single(view, columns, id, query.scope)?;

            let untouched = place(annotation.born, annotation.function, Some(Selection::Annotation(id)));
            TrailRow {
                label: label(annotation),
                detail: detail(view, query, annotation),
                group: None,
                indented,
                place: Some(view.telling_event(id, query.scope).map_or(untouched, event_place)),
                lit: is_lit(view, query.selection, id),
                path,
                marks,
            }
        }
    })
}

/// The lines that join the last of these rows with those above it, where one annotation became the other.
fn joins(view: &View, columns: &Columns, rows: &[Row]) -> String {
    let [above @ .., Row::Annotation { id: own, .. }] = rows else { return String::new() };
    let became =
        |one, successor| view.events_of(one).find(|event| event.became == Some(successor)).map(|event| event.step);
    let key = |id| view.annotation(id).map(|annotation| &annotation.key);
    let mut path = String::new();
    for (distance, row) in (1..).zip(above.iter().rev()) {
        // A line across the rows of other keys would seem to concern them.
        if let Row::Annotation { id: other, .. } = row
            && (distance == 1 || key(*other) == key(*own))
        {
            path.extend(became(*own, *other).map(|step| tracks::join(columns, step, 0, distance)));
            path.extend(became(*other, *own).map(|step| tracks::join(columns, step, distance, 0)));
        }
    }
    path
}

fn label(annotation: &Annotation) -> String {
    // `i32 4` says no more than `4`.
    let value = annotation.parameters.strip_prefix('i').and_then(|rest| rest.split_once(' '));
    let value =
        value.filter(|(bits, _)| bits.parse::<u32>().is_ok()).map_or(&*annotation.parameters, |(_, value)| value);
    let is_worth_room = !value.is_empty()
        && value != "true"
        && !value.starts_with('!')
        && (value.len() <= 14 || annotation.class == Class::Metadata);
    if is_worth_room { format!("{} {}", short_key(annotation), clipped(value, 30)) } else { short_key(annotation) }
}

fn detail(view: &View, query: &TrailQuery, annotation: &Annotation) -> String {
    let is_obvious = query.scope == Some(annotation.function) || view.function_count() == 1;
    match annotation.line {
        Some(line) => format!("line {line}"),
        None if is_obvious => String::new(),
        None => trail::shortened(view.label(annotation.function), 28),
    }
}

/// Whether an annotation is the selection, or belongs to the selected loop or instruction.
fn is_lit(view: &View, selection: Option<Selection>, id: AnnotationId) -> bool {
    let Some(annotation) = view.annotation(id) else { return false };
    match selection {
        Some(Selection::Annotation(selected)) => selected == id,
        Some(Selection::Loop(selected)) => {
            let mut loops = annotation.in_loop.iter().chain(view.events_of(id).flat_map(|event| &event.loops));
            annotation.class == Class::LoopProperty && loops.any(|&other| view.are_related(other, selected))
        }
        Some(Selection::Instruction(selected)) => {
            let carrier = Carrier::Instruction(selected);
            annotation.carrier == carrier || view.events_of(id).any(|event| event.to.contains(&carrier))
        }
        Some(Selection::Block(_) | Selection::Line(_)) | None => false,
    }
}
