//! Puts events, findings and verdicts into words, each with the place that shows it best.

use api::overview::{Line, Tone};
use api::place::{Place, Selection, Tab};
use model::ledger::{Annotation, Event, Finding, LoopEvent};
use model::verdict::{Outcome, Verdict};
use model::{AnnotationId, Class, Evidence, Fate, FindingKind, GlobalId, LoopChange, LoopId, Severity, StepId};

use rustc_hash::FxHashSet;

use super::View;
use crate::rank;

pub fn place(step: StepId, function: GlobalId, selection: Option<Selection>) -> Place {
    Place { step, function: Some(function), selection, ..Place::default() }
}

/// A key as it is written in IR.
pub fn key_text(annotation: &Annotation) -> String {
    let sigil = if matches!(annotation.class, Class::Metadata | Class::Location) { "!" } else { "" };
    format!("{sigil}{}", annotation.key)
}

/// A key for where room is short.
pub fn short_key(annotation: &Annotation) -> String {
    annotation.key.strip_prefix("llvm.loop.").map_or_else(|| key_text(annotation), str::to_owned)
}

/// Cuts text that no screen has room for.
pub fn clipped(text: &str, length: usize) -> String {
    text.char_indices().nth(length).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn finding_tone(finding: &Finding) -> Tone {
    if finding.severity == Severity::Warning { Tone::Warning } else { Tone::Plain }
}

pub fn event_place(event: &Event) -> Place {
    place(event.step, event.function, Some(Selection::Annotation(event.annotation)))
}

pub fn finding_place(finding: &Finding) -> Place {
    let (block, first_loop) =
        (finding.block.map(Selection::Block), finding.loops.first().copied().map(Selection::Loop));
    let (tab, selection) = match finding.kind {
        FindingKind::TripCountWorse => (Tab::Loops, first_loop),
        FindingKind::BlockDependent => (Tab::Scalars, block),
        _ => (Tab::Cfg, finding.annotation.map(Selection::Annotation)),
    };
    Place { tab, ..place(finding.step, finding.function, selection.or(first_loop).or(block)) }
}

impl<'a> View<'a> {
    pub fn event_tone(&self, event: &Event) -> Tone {
        match (event.severity, event.fate) {
            _ if self.is_rule(event.step) => Tone::Altered,
            (Severity::Warning, Fate::Dropped) => Tone::Error,
            (Severity::Warning, _) => Tone::Warning,
            (Severity::Info, _) => Tone::Plain,
        }
    }

    /// Sorts events for a reader, the most telling first.
    pub fn event_rank(&self, event: &Event) -> impl Ord + use<> {
        (rank::event_rank(event, self.interest(event.annotation)), event.step)
    }

    /// The event that best sums up an annotation's life: its worst, or else its end.
    pub fn telling_event(&self, id: AnnotationId, scope: Option<GlobalId>) -> Option<&'a Event> {
        let ended = self.annotation(id)?.ended;
        let events = self.events_of(id).filter(|event| scope.is_none_or(|scope| scope == event.function));
        events.min_by_key(|event| {
            (event.severity != Severity::Warning, Some(event.step) != ended, self.event_rank(event))
        })
    }

    /// A pragma that asks for several things often meets one end in all of them, which is told once.
    pub fn distinct_verdicts(&self) -> impl Iterator<Item = (usize, &'a Verdict)> + use<'a> {
        let mut seen = FxHashSet::default();
        let verdicts = self.trail.verdicts().iter().enumerate();
        verdicts
            .filter(move |(_, verdict)| seen.insert((verdict.line, &verdict.location, &verdict.text, &verdict.message)))
    }

    /// Its title is the annotation's key.
    pub fn event_line(&self, event: &Event) -> Line {
        let inferred = if event.evidence == Evidence::Inferred { " · inferred" } else { "" };
        Line {
            tag: event.fate.to_string(),
            fate: Some(event.fate),
            tone: self.event_tone(event),
            title: self.key_code(event.annotation),
            text: event.message.clone(),
            aside: self.whereabouts(event.function, self.ledger.line_of(event)) + inferred,
            is_inferred: event.evidence == Evidence::Inferred,
            source_line: self.ledger.line_of(event),
            place: event_place(event),
            ..Line::default()
        }
    }

    /// Its title is what the finding is about.
    pub fn finding_line(&self, finding: &Finding) -> Line {
        let first_loop = finding.loops.first().copied();
        let loop_line = || self.loop_entry(first_loop?)?.line;
        let source_line = finding.annotation.and_then(|id| self.line_of(id)).or_else(loop_line);
        let subject = finding.annotation.map(|id| self.key_code(id)).or(first_loop.map(|id| self.loop_code(id)));
        Line {
            tag: finding.kind.to_string(),
            tone: finding_tone(finding),
            title: subject.unwrap_or_default(),
            text: finding.message.clone(),
            aside: self.whereabouts(finding.function, source_line),
            source_line,
            place: finding_place(finding),
            ..Line::default()
        }
    }

    pub fn loop_line(&self, event: &LoopEvent) -> Line {
        let relation = match event.change {
            LoopChange::Fused | LoopChange::Interchanged => "With",
            _ => "From",
        };
        let other = event.other.filter(|&other| other != event.subject);
        Line {
            tag: event.change.to_string(),
            tone: if self.is_rule(event.step) { Tone::Altered } else { Tone::Plain },
            title: self.loop_code(event.subject),
            text: other.map(|other| format!("{relation} {}.", self.loop_code(other))).unwrap_or_default(),
            aside: self.whereabouts(event.function, self.loop_entry(event.subject).and_then(|entry| entry.line)),
            place: place(event.step, event.function, Some(Selection::Loop(event.subject))),
            ..Line::default()
        }
    }

    pub fn verdict_line(&self, verdict: &Verdict) -> Line {
        let (actor, asked) =
            (format!("`{}`", verdict.pass.as_deref().unwrap_or_default()), format!("`{}`", verdict.text));
        let (tone, title) = match (verdict.outcome, verdict.pass.is_some()) {
            (Outcome::Lost, true) => (Tone::Error, format!("{actor} lost {asked}")),
            (Outcome::Lost, false) => (Tone::Error, format!("{asked} was lost")),
            (Outcome::Refused, true) => (Tone::Warning, format!("{actor} refused {asked}")),
            (Outcome::Refused, false) => (Tone::Warning, format!("No pass served {asked}")),
            (Outcome::Ignored, _) => (Tone::Warning, format!("{asked} never reached the IR")),
            (Outcome::Removed, _) => (Tone::Plain, format!("{asked} went with its code")),
            (Outcome::Undecided, _) => (Tone::Plain, format!("{asked} was not settled")),
            (Outcome::Applied, true) => (Tone::Ok, format!("{actor} applied {asked}")),
            (Outcome::Applied, false) => (Tone::Ok, format!("{asked} holds")),
        };
        let annotation = verdict.annotation.and_then(|id| self.annotation(id));
        let deciding =
            verdict.annotation.and_then(|id| self.events_of(id).find(|event| Some(event.step) == verdict.step));
        // A refusal is no event, and may befall a copy that was inlined elsewhere.
        let ran_on = verdict.step.and_then(|step| self.step(step)?.unit.function());
        let function = deciding.map(|event| event.function).or(ran_on).or(annotation.map(|entry| entry.function));
        let header = verdict.location.as_ref().filter(|_| verdict.in_header);
        let function = function.or_else(|| self.function_named(verdict.function.as_deref()?));
        let function = function.or_else(|| self.function_around(verdict.line).filter(|_| header.is_none()));

        Line {
            tag: verdict.outcome.to_string(),
            tone,
            title,
            text: verdict.message.clone(),
            aside: header.map_or_else(
                || self.whereabouts(function.unwrap_or(GlobalId(u32::MAX)), Some(verdict.line)),
                ToString::to_string,
            ),
            place: Place {
                step: verdict.step.unwrap_or_default(),
                base: None,
                function,
                selection: verdict.annotation.map(Selection::Annotation),
                tab: match (verdict.outcome, verdict.step) {
                    (_, None) => Tab::Source,
                    (Outcome::Refused, _) => Tab::Remarks,
                    _ => Tab::Cfg,
                },
            },
            source_line: header.is_none().then_some(verdict.line),
            cure: verdict.cure.clone(),
            ..Line::default()
        }
    }

    /// Who acted at a step, as the subject of a sentence.
    pub fn actor(&self, step: StepId) -> String {
        match step.0 {
            0 => "The input".into(),
            _ if self.is_rule(step) => "A rule".into(),
            _ => format!("`{}`", self.pass(step)),
        }
    }

    pub fn key_code(&self, id: AnnotationId) -> String {
        match self.annotation(id) {
            Some(annotation) if annotation.class == Class::Variable => format!("variable `{}`", annotation.parameters),
            Some(annotation) => format!("`{}`", key_text(annotation)),
            None => String::new(),
        }
    }

    pub fn loop_code(&self, id: LoopId) -> String {
        let name = self.loop_entry(id).map_or("", |entry| &entry.name);
        // A loop whose header has no name is called `loop 5`.
        if name.starts_with('%') { format!("loop `{name}`") } else { name.to_owned() }
    }

    pub fn whereabouts(&self, function: GlobalId, line: Option<u32>) -> String {
        let parts = [Some(trail::shortened(self.label(function), 60)), line.map(|line| format!("line {line}"))];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    pub fn function_named(&self, name: &str) -> Option<GlobalId> {
        self.functions().find(|&id| self.outline.global_name(id) == name)
    }

    fn line_of(&self, id: AnnotationId) -> Option<u32> {
        self.annotation(id)?.line
    }

    /// The last function that begins at or before a line of the user's text.
    fn function_around(&self, line: u32) -> Option<GlobalId> {
        let start = |id: GlobalId| Some((self.outline.globals[id.index()].line.filter(|&start| start <= line)?, id));
        self.functions().filter_map(start).max().map(|(_, id)| id)
    }
}
