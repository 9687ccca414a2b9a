//! Lines up the annotations of two runs.
//!
//! Two can match only if they share a function, a key and the pass that made them. Within that,
//! rounds of matching ask for less and less, and equals pair up in order.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use api::whatif::{AlignedAnnotation, History, HistoryEvent, Sides, StepRef};
use model::ledger::{Annotation, Event, Outline, Pass};
use model::{AnnotationId, Class, Fate, Severity};
use trail::Trail;

use super::holders::{self, Holders};
use crate::Result;

/// An annotation with what is known of it in its own run.
struct Entry<'a> {
    id: AnnotationId,
    annotation: &'a Annotation,
    outline: &'a Outline,
    /// The text, which unlike the number survives an edit further up.
    source_line: &'a str,
    events: Vec<&'a Event>,
    /// For a loop property, the loops that have it after each step of a rule, and at the end.
    after_rules: Vec<Holders>,
    at_end: Holders,
}

type Row<'e, 'a> = Sides<Option<&'e Entry<'a>>>;

const ROUNDS: [for<'a> fn(&Entry<'a>) -> [&'a str; 3]; 5] = [
    |entry| [entry.source_line, &entry.annotation.parameters, &entry.annotation.carrier_text],
    |entry| [entry.source_line, &entry.annotation.parameters, ""],
    |entry| [&entry.annotation.carrier_text, "", ""],
    |entry| [&entry.annotation.parameters, "", ""],
    |_| ["", "", ""],
];

pub(super) fn align(trails: &Sides<&Trail>, most_events: usize) -> Result<Vec<AlignedAnnotation>> {
    let entries = trails.try_map(entries)?;
    let mut rows: Vec<_> = pair_up(&entries).into_iter().map(|row| (differs(&row), row)).collect();
    rows.sort_by_cached_key(|(differs, row)| {
        let entries = || row.both().into_iter().flatten();
        let is_from_input = entries().any(|entry| entry.annotation.born.0 == 0);
        let is_on_loop = entries().any(|entry| entry.annotation.class == Class::LoopProperty);
        let ends_differently = *differs && row.left.map(Entry::outcome) != row.right.map(Entry::outcome);
        let worst = entries().map(Entry::severity).max();
        Reverse((*differs, is_from_input && ends_differently, worst, is_from_input, is_on_loop))
    });
    let describe = |(differs, row): (bool, Row)| {
        let shown = row.left.or(row.right)?;
        Some(AlignedAnnotation {
            key: shown.annotation.key.clone(),
            parameters: shown.annotation.parameters.clone(),
            function: trail::demangle(shown.function()),
            line: shown.annotation.line,
            carrier: shown.annotation.carrier_text.clone(),
            histories: histories(row, most_events),
            differs,
        })
    };
    Ok(rows.into_iter().filter_map(describe).collect())
}

fn entries(trail: &Trail) -> Result<Vec<Entry<'_>>> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let lines: Vec<_> = trail.run().request.source.lines().collect();
    let text_of = |line: Option<u32>| Some(lines.get((line? as usize).checked_sub(1)?)?.trim());
    let mut entries = Vec::new();
    for annotation in &ledger.annotations {
        let (id, source_line) = (AnnotationId::after(entries.len()), text_of(annotation.line).unwrap_or_default());
        entries.push(Entry {
            id,
            annotation,
            outline,
            source_line,
            events: Vec::new(),
            after_rules: Vec::new(),
            at_end: Holders::default(),
        });
    }
    for event in &ledger.events {
        if let Some(entry) = entries.get_mut(event.annotation.index()) {
            entry.events.push(event);
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.annotation.class == Class::LoopProperty) {
        for event in entry.events.iter().filter(|event| outline.pass_name(event.step) == Pass::RULE) {
            entry.after_rules.push(holders::at(trail, event.function, event.step, entry.id)?);
        }
        if entry.annotation.ended.is_none() {
            let function = entry.events.last().map_or(entry.annotation.function, |event| event.function);
            entry.at_end = holders::at(trail, function, trail.last_step()?, entry.id)?;
        }
    }
    Ok(entries)
}

fn pair_up<'e, 'a>(entries: &'e Sides<Vec<Entry<'a>>>) -> Vec<Row<'e, 'a>> {
    let mut rows: Vec<_> = entries.left.iter().map(|left| Sides { left: Some(left), right: None }).collect();
    let mut unpaired: Vec<_> = entries.right.iter().collect();
    for details in ROUNDS {
        let identity = |entry: &Entry<'a>| {
            let annotation = entry.annotation;
            (entry.function(), annotation.key.as_str(), entry.outline.pass_name(annotation.born), details(entry))
        };
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for row in &mut rows {
            if let Sides { left: Some(left), right: partner @ None } = row {
                waiting.entry(identity(left)).or_default().push_back(partner);
            }
        }
        unpaired.retain(|right| {
            let partner = waiting.get_mut(&identity(right)).and_then(VecDeque::pop_front);
            partner.map(|partner| *partner = Some(*right)).is_none()
        });
    }
    rows.extend(unpaired.into_iter().map(|right| Sides { left: None, right: Some(right) }));
    rows
}

/// If two outcomes read the same though the stories differ, each goes on to where they do.
fn histories(row: Row, most_events: usize) -> Sides<Option<History>> {
    let mut histories = row.map(|entry| entry.map(|entry| entry.history(most_events)));
    if let (Some(left), Some(right)) = (&mut histories.left, &mut histories.right)
        && left.outcome == right.outcome
    {
        let stories = row.map(|entry| entry.map(Entry::story).unwrap_or_default());
        let shared = stories.left.iter().zip(&stories.right).take_while(|(left, right)| left == right).count();
        let is_same_story = stories.left == stories.right && differs(&row);
        for ((history, story), entry) in (Sides { left, right }).zip(stories).zip(row).both() {
            match (story.get(shared), entry.map(|entry| entry.at_end.words.as_str())) {
                (Some((Pass::RULE, fate)), _) => history.outcome += &format!(" and also {fate} by a rule"),
                (Some((pass, fate)), _) => history.outcome += &format!(" and also {fate} by {pass}"),
                (None, Some("")) if is_same_story => history.outcome += ", and ends on no loop",
                (None, Some(loops)) if is_same_story => history.outcome += &format!(", and ends on {loops}"),
                (None, _) => {}
            }
        }
    }
    histories
}

fn differs(row: &Row) -> bool {
    match (row.left, row.right) {
        (Some(left), Some(right)) => left.story() != right.story() || !left.depths().eq(right.depths()),
        _ => true,
    }
}

impl<'a> Entry<'a> {
    fn function(&self) -> &'a str {
        self.outline.global_name(self.annotation.function)
    }

    fn pass(&self, event: &Event) -> &'a str {
        self.outline.pass_name(event.step)
    }

    fn severity(&self) -> Severity {
        self.events.iter().map(|event| event.severity).max().unwrap_or(Severity::Info)
    }

    /// Step numbers differ between pipelines that do the same, so only passes and fates count.
    fn story(&self) -> Vec<(&'a str, Fate)> {
        let mut story: Vec<_> = self.events.iter().map(|event| (self.pass(event), event.fate)).collect();
        story.dedup();
        story
    }

    fn depths(&self) -> impl Iterator<Item = &Vec<u32>> {
        self.after_rules.iter().chain([&self.at_end]).map(|holders| &holders.depths)
    }

    fn history(&self, most_events: usize) -> History {
        let listed = |event: &&Event| HistoryEvent {
            at: StepRef { step: event.step, pass: self.pass(event).to_owned(), function: event.function },
            fate: event.fate,
            severity: event.severity,
            message: event.message.clone(),
        };
        History {
            annotation: self.id,
            outcome: self.outcome(),
            severity: self.severity(),
            events: self.events.iter().take(most_events).map(listed).collect(),
            events_omitted: self.events.len().saturating_sub(most_events) as u32,
        }
    }

    /// Its most telling event, and what a rule did to it.
    fn outcome(&self) -> String {
        let by_pass = self.events.iter().filter(|event| self.pass(event) != Pass::RULE);
        let telling = by_pass.min_by_key(|event| {
            let is_last = Some(event.step) == self.annotation.ended;
            let is_decisive = matches!(event.fate, Fate::Dropped | Fate::Consumed | Fate::Converted);
            Reverse((is_decisive, event.severity, is_last, event.fate != Fate::Added))
        });
        let by_rule = self.events.iter().find(|event| self.pass(event) == Pass::RULE);
        let mut told: Vec<_> = telling.into_iter().chain(by_rule).collect();
        told.sort_by_key(|event| event.step);
        let left_on = self.after_rules.first().filter(|holders| !holders.depths.is_empty());
        let tell = |event: &&&Event| match (self.pass(event), event.fate) {
            (Pass::RULE, Fate::Added) => "restored by a rule".to_owned(),
            (Pass::RULE, _) if let Some(left_on) = left_on => format!("left on {} by a rule", left_on.words),
            (Pass::RULE, fate) => format!("{fate} by a rule"),
            (pass, fate) => format!("{fate} by {pass}"),
        };
        if told.is_empty() { "kept".to_owned() } else { told.iter().map(tell).collect::<Vec<_>>().join(" and ") }
    }
}
