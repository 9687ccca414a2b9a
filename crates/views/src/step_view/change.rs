//! The two sides of a diff, and what leads from one to the other.

use std::sync::Arc;

use api::place::Selection;
use api::step_view::{Query, Style, Token};
use model::ledger::{Annotation, Carrier, Event, Ledger, LoopEvent, Outline, Revision};
use model::{AnnotationId, Class, Evidence, Fate, GlobalId, InstId, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::{self, Highlight};
use super::side::DiffSide;
use crate::rank::{self, Interest};
use trail::{Error, Result, Trail};

pub struct Change<'a> {
    pub trail: &'a Trail,
    pub outline: &'a Outline,
    pub ledger: &'a Ledger,
    pub function: Option<GlobalId>,
    pub selection: Option<Selection>,
    pub concealed: bool,
    pub before: DiffSide<'a>,
    pub after: DiffSide<'a>,
    /// All of the function's, not only those between the sides.
    pub revisions: Arc<[Revision]>,
    /// Those between the sides that touch this function. None if concealed.
    pub events: Vec<&'a Event>,
    judged: FxHashSet<AnnotationId>,
    origins: FxHashMap<InstId, Origin>,
    /// The most telling event of each annotation on each carrier that it left, and on each that it reached.
    left: FxHashMap<(AnnotationId, Carrier), &'a Event>,
    reached: FxHashMap<(AnnotationId, Carrier), &'a Event>,
    /// For each instruction, the annotations that it lives on without.
    losses: FxHashMap<InstId, Vec<&'a Event>>,
}

/// Where an instruction that is new since the earlier side came from. That can be in another function.
#[derive(Clone, Copy)]
pub struct Origin {
    pub from: InstId,
    pub copy: bool,
    pub inferred: bool,
}

impl<'a> Change<'a> {
    pub fn new(trail: &'a Trail, query: &Query) -> Result<Self> {
        let (outline, ledger) = (trail.outline()?, trail.ledger()?);
        let other = query.base.unwrap_or(StepId(query.step.0.saturating_sub(1)));
        let (base, step) = (other.min(query.step), other.max(query.step));
        trail.check_step(step)?;
        let function = query.function;
        let revisions = match function {
            Some(global) if global.index() >= outline.globals.len() => return Err(Error::no_global(global)),
            Some(global) => trail.revisions(global)?,
            None => Arc::from([]),
        };
        let side = |step| -> Result<DiffSide> {
            let mut side = DiffSide::new(trail, function, step)?;
            if let Some(selection) = query.selection {
                side.lit = Highlight::new(selection, &side, &revisions, trail)?;
            }
            Ok(side)
        };
        let mut change = Change {
            trail,
            outline,
            ledger,
            function,
            selection: query.selection,
            concealed: query.concealed,
            before: side(base)?,
            after: side(step)?,
            revisions,
            events: Vec::new(),
            judged: rank::judged(trail.verdicts()),
            origins: FxHashMap::default(),
            left: FxHashMap::default(),
            reached: FxHashMap::default(),
            losses: FxHashMap::default(),
        };
        change.find_origins();
        if !query.concealed {
            change.find_events();
        }
        Ok(change)
    }

    pub fn is_one_step(&self) -> bool {
        self.after.step.0 - self.before.step.0 == 1
    }

    pub fn covers(&self, step: StepId) -> bool {
        self.before.step < step && step <= self.after.step
    }

    /// No step between the sides changed the function.
    pub fn is_empty(&self) -> bool {
        !self.revisions.iter().any(|revision| self.covers(revision.step))
    }

    pub fn is_before(&self, side: &DiffSide) -> bool {
        std::ptr::eq(side, &self.before)
    }

    pub fn other_side(&self, side: &DiffSide) -> &DiffSide<'a> {
        if self.is_before(side) { &self.after } else { &self.before }
    }

    /// Both sides, or only the later if they are the same.
    pub fn sides(&self) -> Vec<&DiffSide<'a>> {
        if self.is_empty() { vec![&self.after] } else { vec![&self.before, &self.after] }
    }

    /// What else changed between the sides.
    pub fn other_globals(&self) -> Vec<GlobalId> {
        let steps = self.outline.steps.get(self.before.step.index() + 1..=self.after.step.index()).unwrap_or_default();
        let mut seen: FxHashSet<GlobalId> = self.function.into_iter().collect();
        steps.iter().flat_map(|step| &step.changed).copied().filter(|&global| seen.insert(global)).collect()
    }

    pub fn origin(&self, instruction: InstId) -> Option<Origin> {
        self.origins.get(&instruction).copied()
    }

    pub fn annotation(&self, id: AnnotationId) -> Option<&'a Annotation> {
        self.ledger.annotations.get(id.index())
    }

    pub fn interest(&self, id: AnnotationId) -> Interest {
        self.annotation(id).map_or(Interest::Background, |entry| rank::interest(entry, self.judged.contains(&id)))
    }

    pub fn is_loop_property(&self, id: AnnotationId) -> bool {
        self.annotation(id).is_some_and(|annotation| annotation.class == Class::LoopProperty)
    }

    /// What became of a placement on the earlier side, or what made one on the later side.
    pub fn event_at(&self, side: &DiffSide, annotation: AnnotationId, carrier: Carrier) -> Option<&'a Event> {
        let events = if self.is_before(side) { &self.left } else { &self.reached };
        events.get(&(annotation, carrier)).copied()
    }

    /// The drops that an instruction of the later side lives on without.
    pub fn losses(&self, instruction: InstId) -> &[&'a Event] {
        self.losses.get(&instruction).map_or(&[], Vec::as_slice)
    }

    pub fn loop_events(&self) -> impl Iterator<Item = &'a LoopEvent> {
        self.ledger.loop_events.iter().filter(|event| !self.concealed && self.covers(event.step))
    }

    /// `licm, step 12`, which goes there when clicked.
    pub fn step_link(&self, step: StepId) -> Token {
        let text = format!("{}, step {step}", self.outline.pass_name(step));
        Token { step: Some(step), ..Token::new(Style::Note, text) }
    }

    fn find_origins(&mut self) {
        let mut origins: FxHashMap<InstId, Origin> = FxHashMap::default();
        let between = lineage::links(&self.revisions).filter(|(step, _)| self.covers(*step));
        for (_, link) in between.filter(|(_, link)| !self.before.holds(link.to)) {
            let earlier = origins.get(&link.from).copied();
            origins.entry(link.to).or_insert(Origin {
                from: earlier.map_or(link.from, |origin| origin.from),
                copy: link.copy || earlier.is_some_and(|origin| origin.copy),
                inferred: link.evidence == Evidence::Inferred || earlier.is_some_and(|origin| origin.inferred),
            });
        }
        self.origins = origins;
    }

    fn find_events(&mut self) {
        let all = &self.ledger.events;
        let first = all.partition_point(|event| event.step <= self.before.step);
        for event in all[first..].iter().take_while(|event| event.step <= self.after.step) {
            let on = |side: &DiffSide, carriers: &[Carrier]| {
                carriers.iter().any(|carrier| side.state.placements.contains_key(carrier))
            };
            if Some(event.function) != self.function && !on(&self.before, &event.from) && !on(&self.after, &event.to) {
                continue;
            }
            self.events.push(event);
            for (carriers, events) in [(&event.from, &mut self.left), (&event.to, &mut self.reached)] {
                let annotations = [event.annotation].into_iter().chain(event.became);
                for key in annotations.flat_map(|id| carriers.iter().map(move |&carrier| (id, carrier))) {
                    let known = events.entry(key).or_insert(event);
                    // Both events are of one annotation, so its interest does not decide.
                    *known = std::cmp::min_by_key(*known, event, |event| rank::event_rank(event, Interest::Routine));
                }
            }
            for carrier in event.to.iter().filter(|_| event.fate == Fate::Dropped) {
                let kept = self.after.state.placements_on(*carrier).iter();
                if let Carrier::Instruction(id) = *carrier
                    && !kept.map(|placement| placement.annotation).any(|id| id == event.annotation)
                {
                    // One chip serves for all that were to be merged into the same attachment.
                    let key =
                        |event: &Event| self.ledger.annotations.get(event.annotation.index()).map(|entry| &entry.key);
                    let losses = self.losses.entry(id).or_default();
                    match losses.iter_mut().find(|known| key(known) == key(event)) {
                        Some(known) if self.after.lit.annotations.contains(&event.annotation) => *known = event,
                        Some(_) => {}
                        None => losses.push(event),
                    }
                }
            }
        }
    }
}
