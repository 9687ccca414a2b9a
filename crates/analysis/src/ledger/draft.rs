//! A step while it is being entered: the new placements, and one event for each annotation, fate and function.

use model::catalog;
use model::ledger::{Annotation, Carrier, Event, Placement};
use model::location::SourceLine;
use model::{AnnotationId, Class, Fate, GlobalId, InstId, Severity};

use super::absence::Leftovers;
use super::event_builder::EventBuilder;
use super::hints::LiveCode;
use super::{Outcome, Tracked, Tracker};
use crate::classes::{Kind, Mark};
use crate::lineage::{Lineage, LoopHistory, LoopLineage};
use crate::program::View;
use crate::step::Step;
use crate::wording::{self, Details, Subject};
use crate::{Map, Set};

pub struct Draft<'a, 's> {
    pub tracker: &'a mut Tracker,
    pub step: &'a Step<'s>,
    pub lineage: &'a Lineage,
    pub loops: &'a LoopLineage,
    pub history: &'a LoopHistory,
    pub marks: Map<Carrier, Vec<Tracked>>,
    pub properties: Map<InstId, Vec<Placement>>,
    pub records: Map<InstId, Vec<Placement>>,
    pub outcome: Outcome,
    /// Events that a conversion would make untrue: that its source is gone, or that its result is new.
    pub unless_converted: Vec<EventBuilder<'s>>,
    /// The sources and results of this step's conversions.
    pub converted: Set<AnnotationId>,
    pub live_code: Map<GlobalId, LiveCode<'s>>,
    pub leftovers: Leftovers,
    /// The answers of `marked_inputs` for merged instructions.
    pub merges: Map<(InstId, Kind, Mark), (usize, bool)>,
    recorded: Map<(AnnotationId, Fate, GlobalId, Option<AnnotationId>), usize>,
}

impl<'a, 's> Draft<'a, 's> {
    pub fn new(
        tracker: &'a mut Tracker,
        step: &'a Step<'s>,
        lineage: &'a Lineage,
        loops: &'a LoopLineage,
        history: &'a LoopHistory,
    ) -> Self {
        let (events, born) = (tracker.events.len(), tracker.annotations.len());
        let outcome = Outcome { events: events..events, born: born..born, ..Outcome::default() };
        let (marks, properties, recorded, unless_converted, converted, live_code, leftovers) = Default::default();
        Draft {
            tracker,
            step,
            lineage,
            loops,
            history,
            marks,
            properties,
            records: Map::default(),
            outcome,
            unless_converted,
            converted,
            live_code,
            leftovers,
            merges: Map::default(),
            recorded,
        }
    }

    /// Opens an entry for an annotation that first appears on `carrier`.
    pub fn open(&mut self, key: String, class: Class, parameters: String, carrier: Carrier) -> AnnotationId {
        let view = self.step.after;
        let (function, carrier_text, (line, location), around) = match carrier {
            Carrier::Global(id) => (id, view.global_name(id), self.step.lines.place_of(view, id.into()), None),
            Carrier::Instruction(id) => view.instruction(id).map_or_else(Default::default, |placed| {
                let place = self.step.lines.place_of(view, placed.into());
                (placed.function, view.describe(placed), place, view.loop_around(placed.block))
            }),
        };
        self.tracker.entries.push(catalog::lookup(&key).filter(|entry| entry.class == class));
        self.tracker.carriers.push(Vec::new());
        self.tracker.annotations.push(Annotation {
            key,
            class,
            parameters,
            line,
            location,
            function,
            carrier,
            carrier_text,
            in_loop: around.map(|each| each.id),
            depth: around.map_or(0, |each| each.depth),
            within: None,
            born: self.step.id,
            ended: None,
        });
        AnnotationId::after(self.tracker.annotations.len() - 1)
    }

    pub fn is_new_annotation(&self, id: AnnotationId) -> bool {
        id.index() >= self.outcome.born.start
    }

    /// Events of one annotation, fate and function are joined, and the most serious one speaks.
    pub fn record(&mut self, event: EventBuilder<'s>) {
        let step = self.step;
        if step.is_input() {
            return;
        }
        let EventBuilder { annotation, cause, function, evidence, from, to, loops, became, trigger, details } = event;
        let word = || wording::event(cause, step, &details);
        let (fate, cause) = (cause.fate(), cause.stored());
        // Each conversion is the only account of how its result came to be.
        let result = if fate == Fate::Converted { became } else { None };
        let events = &mut self.tracker.events;
        let at = *self.recorded.entry((annotation, fate, function, result)).or_insert(events.len());
        let Some(joined) = events.get_mut(at) else {
            let wording = word();
            let entry = &self.tracker.annotations[annotation.index()];
            let (line, location) = place(step, &details, entry, wording.severity == Severity::Warning);
            events.push(Event {
                step: step.id,
                annotation,
                function,
                fate,
                cause,
                evidence,
                severity: wording.severity,
                message: wording.sentence,
                from,
                to,
                loops,
                became,
                placements: 0,
                trigger,
                line,
                location,
                backtrace: Vec::new(),
            });
            return;
        };
        if cause != joined.cause
            && let wording = word()
            && wording.severity > joined.severity
        {
            (joined.cause, joined.evidence) = (cause, evidence);
            (joined.severity, joined.message) = (wording.severity, wording.sentence);
            (joined.line, joined.location) = place(step, &details, &self.tracker.annotations[annotation.index()], true);
        }
        if fate == Fate::Deleted {
            joined.evidence = joined.evidence.max(evidence);
        }
        joined.from.extend(from);
        joined.to.extend(to);
        joined.loops.extend(loops);
        joined.became = joined.became.or(became);
        joined.trigger = joined.trigger.or(trigger);
    }

    pub fn record_unconverted(&mut self) {
        for event in std::mem::take(&mut self.unless_converted) {
            if !self.converted.contains(&event.annotation) {
                self.record(event);
            }
        }
    }

    pub fn commit(mut self) -> Outcome {
        let mut changed: Vec<Carrier> = Vec::new();
        let mut affected: Vec<AnnotationId> = Vec::new();
        let tracker = self.tracker;
        let mut exchange = |carrier: Carrier, old: Vec<AnnotationId>, new: Vec<AnnotationId>| {
            changed.push(carrier);
            for id in &old {
                let carriers = &mut tracker.carriers[id.index()];
                if let Some(at) = carriers.iter().rposition(|&other| other == carrier) {
                    carriers.swap_remove(at);
                }
            }
            new.iter().for_each(|id| tracker.carriers[id.index()].push(carrier));
            affected.extend(old.into_iter().chain(new));
        };
        let step = self.step;
        let has_new_function = |id| {
            step.before.instruction(id).map(|old| old.function) != step.after.instruction(id).map(|new| new.function)
        };
        for (carrier, new) in self.marks {
            let ids = |list: &[Tracked]| list.iter().map(|tracked| tracked.annotation).collect::<Vec<_>>();
            let old = tracker.marks.get(&carrier).map_or(&[][..], Vec::as_slice);
            if old != new || matches!(carrier, Carrier::Instruction(id) if has_new_function(id)) {
                exchange(carrier, ids(old), ids(&new));
                store(&mut tracker.marks, carrier, new);
            }
        }
        for (branch, new) in self.properties {
            let ids = |list: &[Placement]| list.iter().map(|placement| placement.annotation).collect::<Vec<_>>();
            let old = tracker.properties.get(&branch).map_or(&[][..], Vec::as_slice);
            if old != new || has_new_function(branch) {
                exchange(Carrier::Instruction(branch), ids(old), ids(&new));
                store(&mut tracker.properties, branch, new);
            }
        }
        for (carrier, new) in self.records {
            let ids = |list: &[Placement]| list.iter().map(|placement| placement.annotation).collect::<Vec<_>>();
            exchange(
                Carrier::Instruction(carrier),
                ids(tracker.records.get(&carrier).map_or(&[], Vec::as_slice)),
                ids(&new),
            );
            store(&mut tracker.records, carrier, new);
        }

        for id in affected {
            tracker.annotations[id.index()].ended = tracker.carriers[id.index()].is_empty().then_some(step.id);
        }
        changed.sort_unstable();
        changed.dedup();
        for carrier in changed {
            if let Some(function) = home(step.after, carrier) {
                self.outcome.placements.entry(function).or_default().push((carrier, placements_on(tracker, carrier)));
            }
        }
        for event in &mut tracker.events[self.outcome.events.start..] {
            event.placements = u32::try_from(tracker.carriers[event.annotation.index()].len()).unwrap_or(u32::MAX);
            tidy(&mut event.from);
            tidy(&mut event.to);
            tidy(&mut event.loops);
        }
        tracker.expected.clear();
        tracker.expected_flags.clear();
        self.outcome.events.end = tracker.events.len();
        self.outcome.born.end = tracker.annotations.len();
        self.outcome
    }
}

/// What an event adds to its annotation's own line and location. Code from a system header has neither until it is inlined.
fn place(
    step: &Step,
    details: &Details,
    annotation: &Annotation,
    is_warning: bool,
) -> (Option<u32>, Option<SourceLine>) {
    if annotation.line.is_some() && annotation.location.is_some() {
        return (None, None);
    }
    let of = |view, subject: Option<Subject>| match subject {
        Some(subject) if is_warning => step.lines.place_near(view, subject),
        Some(subject) => step.lines.place_of(view, subject),
        None => (None, None),
    };
    let (new, old) = (of(step.after, details.new), of(step.before, details.old));
    (
        if annotation.line.is_none() { new.0.or(old.0) } else { None },
        if annotation.location.is_none() { new.1.or(old.1) } else { None },
    )
}

fn home(view: View, carrier: Carrier) -> Option<GlobalId> {
    match carrier {
        Carrier::Instruction(id) => view.instruction(id).map(|placed| placed.function),
        Carrier::Global(id) => view.header(id).map(|_| id),
    }
}

fn placements_on(tracker: &Tracker, carrier: Carrier) -> Vec<Placement> {
    let marks = tracker.marks.get(&carrier).into_iter().flatten();
    let mut placements: Vec<_> = marks
        .map(|tracked| Placement { annotation: tracked.annotation, content: tracked.mark.content, inert: false })
        .collect();
    if let Carrier::Instruction(id) = carrier {
        placements.extend(tracker.properties_on(id));
        placements.extend(tracker.records.get(&id).into_iter().flatten());
    }
    placements
}

fn store<K: std::hash::Hash + Eq, V>(map: &mut Map<K, Vec<V>>, key: K, list: Vec<V>) {
    if list.is_empty() {
        map.remove(&key);
    } else {
        map.insert(key, list);
    }
}

fn tidy<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}
