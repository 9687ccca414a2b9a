//! A step while it is being entered: the new placements, and one event for each annotation, fate and function.

use model::catalog;
use model::ledger::{Annotation, Carrier, Event, Placement};
use model::{AnnotationId, Class, Evidence, Fate, GlobalId, InstId, LoopId, Severity, Trigger};

use super::marks::Held;
use super::{Book, Outcome};
use crate::Map;
use crate::lineage::{Family, Lineage, LoopLineage};
use crate::program::View;
use crate::step::Step;

pub struct Draft<'a, 's> {
    pub book: &'a mut Book,
    pub step: &'a Step<'s>,
    pub lineage: &'a Lineage,
    pub loops: &'a LoopLineage,
    pub family: &'a Family,
    pub marks: Map<Carrier, Vec<Held>>,
    pub properties: Map<InstId, Vec<Placement>>,
    pub outcome: Outcome,
    told: Map<(AnnotationId, Fate, GlobalId, Option<AnnotationId>), usize>,
}

/// An event before it has its step.
pub struct Telling(Event);

impl Telling {
    pub fn new(annotation: AnnotationId, fate: Fate, function: GlobalId, message: String) -> Self {
        Telling(Event {
            step: model::StepId(0),
            annotation,
            function,
            fate,
            evidence: Evidence::Observed,
            severity: Severity::Info,
            message,
            from: Vec::new(),
            to: Vec::new(),
            loops: Vec::new(),
            became: None,
            placements: 0,
            trigger: None,
        })
    }

    pub fn between(mut self, from: impl IntoIterator<Item = InstId>, to: impl IntoIterator<Item = InstId>) -> Self {
        self.0.from.extend(from.into_iter().map(Carrier::Instruction));
        self.0.to.extend(to.into_iter().map(Carrier::Instruction));
        self
    }

    pub fn between_globals(mut self, from: Option<GlobalId>, to: Option<GlobalId>) -> Self {
        self.0.from.extend(from.map(Carrier::Global));
        self.0.to.extend(to.map(Carrier::Global));
        self
    }

    pub fn loops(mut self, loops: impl IntoIterator<Item = LoopId>) -> Self {
        self.0.loops.extend(loops);
        self
    }

    pub fn evidence(mut self, evidence: Evidence) -> Self {
        self.0.evidence = evidence;
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub fn became(mut self, other: AnnotationId) -> Self {
        self.0.became = (other != self.0.annotation).then_some(other);
        self
    }

    pub fn trigger(mut self, trigger: Option<Trigger>) -> Self {
        self.0.trigger = trigger;
        self
    }
}

impl<'a, 's> Draft<'a, 's> {
    pub fn new(
        book: &'a mut Book,
        step: &'a Step<'s>,
        lineage: &'a Lineage,
        loops: &'a LoopLineage,
        family: &'a Family,
    ) -> Self {
        let (events, born) = (book.events.len(), book.annotations.len());
        let outcome = Outcome { events: events..events, born: born..born, ..Outcome::default() };
        let (marks, properties, told) = Default::default();
        Draft { book, step, lineage, loops, family, marks, properties, outcome, told }
    }

    /// Opens an entry for an annotation that first appears on `carrier`.
    pub fn open(&mut self, key: String, class: Class, parameters: String, carrier: Carrier) -> AnnotationId {
        let view = self.step.after;
        let (function, carrier_text, line, around) = match carrier {
            Carrier::Global(id) => (id, view.global_name(id), self.step.lines.of_global(id), None),
            Carrier::Instruction(id) => view.instruction(id).map_or_else(Default::default, |placed| {
                let line = self.step.lines.of_instruction(view, placed);
                (placed.function, view.describe(placed), line, view.loop_around(placed.block))
            }),
        };
        self.book.entries.push(catalog::lookup(&key).filter(|entry| entry.class == class));
        self.book.carriers.push(Vec::new());
        self.book.annotations.push(Annotation {
            key,
            class,
            parameters,
            line,
            function,
            carrier,
            carrier_text,
            in_loop: around.map(|each| each.id),
            depth: around.map_or(0, |each| each.depth),
            within: None,
            born: self.step.id,
            ended: None,
        });
        AnnotationId::after(self.book.annotations.len() - 1)
    }

    pub fn is_newborn(&self, id: AnnotationId) -> bool {
        id.index() >= self.outcome.born.start
    }

    /// Events of one annotation, fate and function are joined, and the most serious one speaks.
    pub fn tell(&mut self, Telling(event): Telling) {
        if self.step.is_input() {
            return;
        }
        let events = &mut self.book.events;
        // Each conversion is the only account of how its result came to be.
        let result = event.became.filter(|_| event.fate == Fate::Converted);
        let at = *self.told.entry((event.annotation, event.fate, event.function, result)).or_insert(events.len());
        let Some(joined) = events.get_mut(at) else {
            events.push(Event { step: self.step.id, ..event });
            return;
        };
        if event.severity > joined.severity {
            (joined.severity, joined.message, joined.evidence) = (event.severity, event.message, event.evidence);
        }
        joined.from.extend(event.from);
        joined.to.extend(event.to);
        joined.loops.extend(event.loops);
        joined.became = joined.became.or(event.became);
        joined.trigger = joined.trigger.or(event.trigger);
    }

    pub fn commit(mut self) -> Outcome {
        let mut changed: Vec<Carrier> = Vec::new();
        let mut affected: Vec<AnnotationId> = Vec::new();
        let book = self.book;
        let mut exchange = |carrier: Carrier, old: Vec<AnnotationId>, new: Vec<AnnotationId>| {
            changed.push(carrier);
            for id in &old {
                let carriers = &mut book.carriers[id.index()];
                if let Some(at) = carriers.iter().rposition(|&other| other == carrier) {
                    carriers.swap_remove(at);
                }
            }
            new.iter().for_each(|id| book.carriers[id.index()].push(carrier));
            affected.extend(old.into_iter().chain(new));
        };
        let step = self.step;
        let has_new_function = |id| {
            step.before.instruction(id).map(|old| old.function) != step.after.instruction(id).map(|new| new.function)
        };
        for (carrier, new) in self.marks {
            let ids = |list: &[Held]| list.iter().map(|held| held.annotation).collect::<Vec<_>>();
            let old = book.marks.get(&carrier).map_or(&[][..], Vec::as_slice);
            if old != new || matches!(carrier, Carrier::Instruction(id) if has_new_function(id)) {
                exchange(carrier, ids(old), ids(&new));
                store(&mut book.marks, carrier, new);
            }
        }
        for (branch, new) in self.properties {
            let ids = |list: &[Placement]| list.iter().map(|placement| placement.annotation).collect::<Vec<_>>();
            let old = book.properties.get(&branch).map_or(&[][..], Vec::as_slice);
            if old != new || has_new_function(branch) {
                exchange(Carrier::Instruction(branch), ids(old), ids(&new));
                store(&mut book.properties, branch, new);
            }
        }

        for id in affected {
            book.annotations[id.index()].ended = book.carriers[id.index()].is_empty().then_some(step.id);
        }
        changed.sort_unstable();
        changed.dedup();
        for carrier in changed {
            if let Some(function) = home(step.after, carrier) {
                self.outcome.placements.entry(function).or_default().push((carrier, placements_on(book, carrier)));
            }
        }
        for event in &mut book.events[self.outcome.events.start..] {
            event.placements = u32::try_from(book.carriers[event.annotation.index()].len()).unwrap_or(u32::MAX);
            tidy(&mut event.from);
            tidy(&mut event.to);
            tidy(&mut event.loops);
        }
        book.expected.clear();
        self.outcome.events.end = book.events.len();
        self.outcome.born.end = book.annotations.len();
        self.outcome
    }
}

fn home(view: View, carrier: Carrier) -> Option<GlobalId> {
    match carrier {
        Carrier::Instruction(id) => view.instruction(id).map(|placed| placed.function),
        Carrier::Global(id) => view.header(id).map(|_| id),
    }
}

fn placements_on(book: &Book, carrier: Carrier) -> Vec<Placement> {
    let marks = book.marks.get(&carrier).into_iter().flatten();
    let mut placements: Vec<_> =
        marks.map(|held| Placement { annotation: held.annotation, content: held.mark.content, inert: false }).collect();
    if let Carrier::Instruction(id) = carrier {
        placements.extend(book.properties_on(id));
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
