//! A trace with the indexes that the overview needs, which are built once. An id that names nothing finds nothing.

use std::sync::OnceLock;

use ir::{GlobalKind, Unit};
use model::ledger::{Annotation, Event, Finding, Ledger, LoopEntry, LoopEvent, Outline, Pass, Step};
use model::{AnnotationId, GlobalId, LoopId, Severity, StepId, StepState};
use rustc_hash::FxHashMap;

use super::code_lines::CodeLines;
use super::copy_counts::CopyCounts;
use super::source::SourceIndex;
use crate::rank::{Interest, interest, judged};
use trail::recent::Recent;
use trail::{Result, Trail, demangle};

/// In changes of a count.
const CACHED_COUNT_ENTRIES: usize = 500_000;
const CACHED_SOURCE_LINES: usize = 100_000;

pub(super) struct Cache {
    index: OnceLock<Index>,
    pub(super) source: OnceLock<SourceIndex>,
    pub(super) code_lines: Recent<Option<GlobalId>, CodeLines>,
    pub(super) copy_counts: Recent<GlobalId, CopyCounts>,
}

#[derive(Default)]
struct Index {
    globals: Vec<GlobalIndex>,
    annotations: Vec<AnnotationIndex>,
    findings_of: FxHashMap<AnnotationId, Vec<usize>>,
    /// The functions in which a step's findings are warnings. A pass that refuses a request changes nothing.
    warned_at: FxHashMap<StepId, Vec<GlobalId>>,
    function_count: usize,
}

#[derive(Default)]
pub struct GlobalIndex {
    /// Demangled.
    pub label: String,
    /// The steps that ran on it or changed it.
    pub steps: Vec<StepId>,
    /// Those that began in it or came to it.
    pub annotations: Vec<AnnotationId>,
    pub warnings: usize,
}

struct AnnotationIndex {
    events: Vec<u32>,
    interest: Interest,
    warned: bool,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub trail: &'a Trail,
    pub outline: &'a Outline,
    pub ledger: &'a Ledger,
    pub(super) cache: &'a Cache,
    index: &'a Index,
}

impl<'a> View<'a> {
    pub(super) fn new(trail: &'a Trail, cache: &'a Cache) -> Result<Self> {
        let (outline, ledger) = (trail.outline()?, trail.ledger()?);
        let index = cache.index.get_or_init(|| Index::new(trail, outline, ledger));
        Ok(Self { trail, outline, ledger, cache, index })
    }

    pub fn last_step(&self) -> StepId {
        StepId::after(self.outline.steps.len().saturating_sub(1))
    }

    pub fn step(&self, step: StepId) -> Option<&'a Step> {
        self.outline.steps.get(step.index())
    }

    pub fn pass(&self, step: StepId) -> &'a str {
        self.outline.pass_name(step)
    }

    pub fn is_rule(&self, step: StepId) -> bool {
        self.pass(step) == Pass::RULE
    }

    /// The steps of one function, or of the module. Without `all`, only the input and the steps that changed it,
    /// crashed on it, were switched off or gave a warning.
    pub fn steps_in(&self, scope: Option<GlobalId>, all: bool) -> Vec<StepId> {
        let skip = &self.trail.run().request.skip;
        let matters = |id: &StepId| {
            let Some(step) = self.step(*id) else { return false };
            let changed = step.state == StepState::Changed && scope.is_none_or(|scope| step.changed.contains(&scope));
            let switched_off = step.state == StepState::Skipped && skip.contains(id);
            let warned = self.index.warned_at.get(id).is_some_and(|at| scope.is_none_or(|scope| at.contains(&scope)));
            all || id.0 == 0 || changed || switched_off || warned || step.state == StepState::Crashed
        };
        let Some(function) = scope else {
            return (0..self.outline.steps.len()).map(StepId::after).filter(matters).collect();
        };
        let mut steps = self.global(function).map(|global| global.steps.clone()).unwrap_or_default();
        let is_module_wide = |(_, step): &(usize, &Step)| step.unit == Unit::Module;
        steps.extend(self.outline.steps.iter().enumerate().filter(is_module_wide).map(|(id, _)| StepId::after(id)));
        steps.sort_unstable();
        steps.dedup();
        steps.retain(matters);
        steps
    }

    pub fn global(&self, id: GlobalId) -> Option<&'a GlobalIndex> {
        self.index.globals.get(id.index())
    }

    pub fn label(&self, id: GlobalId) -> &'a str {
        self.global(id).map_or("", |global| &global.label)
    }

    pub fn is_function(&self, id: GlobalId) -> bool {
        self.outline.globals.get(id.index()).is_some_and(|entry| entry.kind == GlobalKind::Definition)
    }

    pub fn function_count(&self) -> usize {
        self.index.function_count
    }

    pub fn functions(&self) -> impl Iterator<Item = GlobalId> {
        (0..self.outline.globals.len()).map(GlobalId::after).filter(|&id| self.is_function(id))
    }

    pub fn annotation(&self, id: AnnotationId) -> Option<&'a Annotation> {
        self.ledger.annotations.get(id.index())
    }

    pub fn annotations_in(&self, scope: Option<GlobalId>) -> Vec<(AnnotationId, &'a Annotation)> {
        let entry = |id| Some((id, self.annotation(id)?));
        match scope {
            Some(id) => {
                self.global(id).iter().flat_map(|global| &global.annotations).copied().filter_map(entry).collect()
            }
            None => (0..self.ledger.annotations.len()).map(AnnotationId::after).filter_map(entry).collect(),
        }
    }

    pub fn interest(&self, id: AnnotationId) -> Interest {
        self.index.annotations.get(id.index()).map_or(Interest::Background, |entry| entry.interest)
    }

    /// Sorts annotations for a reader. Warnings on routine tags must not bury a pragma.
    pub fn rank(&self, id: AnnotationId) -> (bool, bool, Interest) {
        let warned = self.index.annotations.get(id.index()).is_some_and(|entry| entry.warned);
        (self.interest(id) > Interest::Deliberate, !warned, self.interest(id))
    }

    pub fn events_of(&self, id: AnnotationId) -> impl Iterator<Item = &'a Event> + use<'a> {
        let events = &self.ledger.events;
        self.index
            .annotations
            .get(id.index())
            .into_iter()
            .flat_map(|entry| &entry.events)
            .map(|&at| &events[at as usize])
    }

    pub fn findings_of(&self, id: AnnotationId) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let findings = &self.ledger.findings;
        self.index.findings_of.get(&id).into_iter().flatten().map(|&at| &findings[at])
    }

    pub fn events_at(&self, step: StepId) -> &'a [Event] {
        at_step(&self.ledger.events, step, |event| event.step)
    }

    pub fn findings_at(&self, step: StepId) -> impl Iterator<Item = &'a Finding> + use<'a> {
        self.ledger.findings.iter().filter(move |finding| finding.step == step)
    }

    pub fn loop_events_at(&self, step: StepId) -> &'a [LoopEvent] {
        at_step(&self.ledger.loop_events, step, |event| event.step)
    }

    pub fn loop_entry(&self, id: LoopId) -> Option<&'a LoopEntry> {
        self.ledger.loops.get(id.index())
    }

    /// A loop and those that it came from. A parent is always older, which also ends the walk in a damaged trace.
    pub fn ancestry(&self, id: LoopId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(Some(id), |&id| self.loop_entry(id)?.parent.filter(|&parent| parent < id))
    }

    /// Whether one loop is the other, or came from it.
    pub fn are_related(&self, one: LoopId, other: LoopId) -> bool {
        self.ancestry(one.max(other)).any(|id| id == one.min(other))
    }
}

impl Index {
    fn new(trail: &Trail, outline: &Outline, ledger: &Ledger) -> Self {
        let global = |name: &str| GlobalIndex { label: demangle(name), ..GlobalIndex::default() };
        let mut index =
            Index { globals: outline.globals.iter().map(|entry| global(&entry.name)).collect(), ..Self::default() };
        for (id, step) in outline.steps.iter().enumerate() {
            for function in step.unit.function().iter().chain(&step.changed) {
                index.update(*function, |global| global.steps.push(StepId::after(id)));
            }
        }
        let judged = judged(trail.verdicts());
        for (id, annotation) in ledger.annotations.iter().enumerate() {
            index.annotations.push(AnnotationIndex {
                events: Vec::new(),
                interest: interest(annotation, judged.contains(&AnnotationId::after(id))),
                warned: false,
            });
            index.update(annotation.function, |global| global.annotations.push(AnnotationId::after(id)));
        }
        for (at, event) in ledger.events.iter().enumerate() {
            let Some(annotation) = index.annotations.get_mut(event.annotation.index()) else { continue };
            annotation.events.push(at as u32);
            index.update(event.function, |global| global.annotations.push(event.annotation));
            index.note(event.severity, event.function, Some(event.annotation));
        }
        for (at, finding) in ledger.findings.iter().enumerate() {
            if let Some(annotation) = finding.annotation {
                index.findings_of.entry(annotation).or_default().push(at);
            }
            if finding.severity == Severity::Warning {
                index.warned_at.entry(finding.step).or_default().push(finding.function);
            }
            index.note(finding.severity, finding.function, finding.annotation);
        }
        index.function_count = outline.globals.iter().filter(|entry| entry.kind == GlobalKind::Definition).count();
        for global in &mut index.globals {
            global.steps.dedup();
            global.annotations.sort_unstable();
            global.annotations.dedup();
        }
        index
    }

    fn update(&mut self, id: GlobalId, change: impl FnOnce(&mut GlobalIndex)) {
        if let Some(global) = self.globals.get_mut(id.index()) {
            change(global);
        }
    }

    fn note(&mut self, severity: Severity, function: GlobalId, annotation: Option<AnnotationId>) {
        if severity == Severity::Warning {
            self.update(function, |global| global.warnings += 1);
            if let Some(annotation) = annotation.and_then(|id| self.annotations.get_mut(id.index())) {
                annotation.warned = true;
            }
        }
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            index: OnceLock::new(),
            source: OnceLock::new(),
            code_lines: Recent::new(CACHED_SOURCE_LINES),
            copy_counts: Recent::new(CACHED_COUNT_ENTRIES),
        }
    }
}

fn at_step<T>(sorted: &[T], step: StepId, step_of: impl Fn(&T) -> StepId) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| step_of(item) < step)..];
    &rest[..rest.partition_point(|item| step_of(item) <= step)]
}
