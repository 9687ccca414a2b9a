//! The answer before the first click: what happened, worst first.

use std::collections::{BTreeMap, BTreeSet};

use api::overview::{Head, Line, Motion, Tally, Tone};
use api::place::{Place, Tab};
use api::text::counted;
use model::ledger::{Event, Finding};
use model::run::{FailureKind, Run};
use model::{AnnotationId, Class, Fate, FindingKind, GlobalId, NoteKind, Severity, StepId, StepState};
use rustc_hash::FxHashSet;

use super::lines::event_place;
use super::{View, bounds_checks, seek};
use crate::rank::{FATES, Interest, finding_rank, headline_rank};
use trail::Result;

const MAX_HEADLINES: usize = 80;
/// Up to this many alike events on annotations that the user wrote get a headline each.
const MAX_SINGLED_OUT: usize = 3;
const MAX_EDITABLE_BYTES: usize = 8 << 20;
/// With more changed steps of the optimizer than this, the page starts with one function in view.
const MAX_WHOLE_MODULE_STEPS: usize = 100;

/// Alarming news first; then what the user wrote before what a front end did; then by kind.
type Order = (bool, Interest, Tone, usize, StepId);

pub fn head(view: &View) -> Result<Head> {
    let mut headlines = headlines(view);
    let more = headlines.len().saturating_sub(MAX_HEADLINES) as u32;
    headlines.truncate(MAX_HEADLINES);
    let changed_before = |end: usize| {
        view.outline.steps.iter().take(end).skip(1).filter(|step| step.state == StepState::Changed).count()
    };
    let optimizer_end = model::machine::codegen_steps(view.outline).start;
    let mut start = match headlines.first() {
        Some(line) => seek::seek(view, line.place, Motion::Stay, None, "")?,
        None => seek::seek(view, Place::default(), Motion::Change(true), None, "")?,
    };
    let has_verdicts = view.trail.verdicts().iter().any(|verdict| !verdict.is_routine());
    let has_bounds_checks = headlines.iter().any(|line| line.tag == bounds_checks::TAG);
    if (has_verdicts || has_bounds_checks) && view.trail.run().failure.is_none() {
        start.tab = Tab::Source;
    }
    Ok(Head {
        run: run_for_page(view),
        steps: view.outline.steps.len() as u32,
        changed_steps: changed_before(view.outline.steps.len()) as u32,
        functions: view.function_count() as u32,
        annotations: view.ledger.annotations.len() as u32,
        start,
        unwatched: model::unwatched::sentence(&trail::unwatched(view.trail)?),
        has_assembly: view.trail.assembly()?.is_some(),
        whole_module: changed_before(optimizer_end) <= MAX_WHOLE_MODULE_STEPS,
        headlines,
        more,
        tally: FATES.into_iter().filter_map(|fate| tally(view, fate)).collect(),
    })
}

fn run_for_page(view: &View) -> Run {
    let mut run = view.trail.run().clone();
    let has_verdict = |line| view.trail.verdicts().iter().any(|verdict| Some(verdict.line) == line);
    run.notes.retain(|note| note.kind != NoteKind::PragmaIgnored || !has_verdict(note.line));
    if run.request.source.len() > MAX_EDITABLE_BYTES {
        run.request.source = String::new();
    }
    run
}

fn tally(view: &View, fate: Fate) -> Option<Tally> {
    let events = || view.ledger.events.iter().filter(|event| event.fate == fate);
    let place = event_place(events().min_by_key(|event| view.event_rank(event))?);
    let annotations = events().map(|event| event.annotation).collect::<FxHashSet<_>>().len() as u32;
    Some(Tally { fate, annotations, place })
}

pub fn headlines(view: &View) -> Vec<Line> {
    let verdicts = view.trail.verdicts();
    let mut news: Vec<(Order, Line)> = Vec::new();
    let (minor, major): (Vec<_>, Vec<_>) =
        view.distinct_verdicts().filter(|(_, verdict)| !verdict.is_routine()).partition(|(_, verdict)| verdict.minor);
    for &(index, verdict) in major.iter().chain(minor.first()) {
        let mut line = view.verdict_line(verdict);
        // The title has said the rest.
        line.text = verdict.reason.clone().unwrap_or(line.text);
        if verdict.minor && minor.len() > 1 {
            line.title = format!("`restrict` never reached the IR, in {}", counted(minor.len(), "place"));
            line.text =
                "clang heeds `restrict` only on a function's parameters. We found no loop that pays for that.".into();
            line.repeats = minor.len() as u32 - 1;
        }
        let interest = if verdict.minor { Interest::Routine } else { Interest::Request };
        news.push(((!line.tone.is_alarming(), interest, line.tone, 0, StepId::after(index)), line));
    }
    for (index, line) in bounds_checks::lines(view).into_iter().enumerate() {
        // A check that stays is what a Rust programmer came to see, though it is no fault of LLVM's.
        let urgency = if line.tone == Tone::Ok { Tone::Plain } else { Tone::Warning };
        // The first of those even goes before the warnings about what rustc itself put on the code.
        let leads = index == 0 && urgency == Tone::Warning;
        let interest = if leads { Interest::Deliberate } else { Interest::Request };
        news.push(((!leads, interest, urgency, 1, StepId::after(index)), line));
    }
    let mut working = verdicts.iter().filter(|verdict| verdict.is_routine());
    if let Some(first) = working.next() {
        let title = format!("`restrict` holds on parameters, in {}", counted(working.count() + 1, "line"));
        let line = Line { title, ..view.verdict_line(first) };
        news.push(((true, Interest::Background, line.tone, 0, StepId(0)), line));
    }

    // A verdict says all that there is to say of its step, and a finding more than the copy or move behind it.
    let mut told: FxHashSet<(AnnotationId, StepId)> =
        verdicts.iter().filter_map(|verdict| verdict.annotation.zip(verdict.step)).collect();
    let judged: FxHashSet<_> = verdicts
        .iter()
        .filter(|verdict| !verdict.in_header && !verdict.is_routine())
        .map(|verdict| verdict.line)
        .collect();
    let annotations: FxHashSet<_> = verdicts.iter().filter_map(|verdict| verdict.annotation).collect();
    let is_judged = |id| {
        let line = view.annotation(id).and_then(|annotation| annotation.line);
        annotations.contains(&id) || line.is_some_and(|line| judged.contains(&line))
    };
    let mut findings = BTreeMap::<_, Vec<&Finding>>::new();
    for finding in &view.ledger.findings {
        if finding.kind != FindingKind::Unfulfilled || !finding.annotation.is_some_and(is_judged) {
            let key = finding.annotation.and_then(|id| view.annotation(id)).map(|annotation| &annotation.key);
            findings.entry((finding.kind, finding.severity, view.pass(finding.step), key)).or_default().push(finding);
        }
    }
    news.extend(findings.values().flat_map(|alike| finding_headlines(view, alike)));
    let explained = |finding: &&Finding| matches!(finding.kind, FindingKind::Duplicated | FindingKind::DepthChanged);
    told.extend(
        view.ledger.findings.iter().filter(explained).filter_map(|found| Some((found.annotation?, found.step))),
    );

    // A loop ID goes as a whole, so the routine properties that a lost pragma takes along are no further news.
    let lost = verdicts.iter().filter_map(|verdict| verdict.annotation).flat_map(|id| view.events_of(id));
    let lost: FxHashSet<_> =
        lost.filter(|event| event.fate == Fate::Dropped).map(|event| (event.step, &event.from)).collect();
    let goes_along = |event: &Event| {
        view.interest(event.annotation) > Interest::Deliberate && lost.contains(&(event.step, &event.from))
    };

    let mut events = BTreeMap::<_, Vec<&Event>>::new();
    for event in &view.ledger.events {
        let Some(annotation) = view.annotation(event.annotation) else { continue };
        let is_loss = event.fate == Fate::Dropped && !is_judged(event.annotation);
        if (is_loss || !told.contains(&(event.annotation, event.step))) && !goes_along(event) {
            events.entry((event.fate, event.severity, view.pass(event.step), &annotation.key)).or_default().push(event);
        }
    }
    // `fast` is seven flags, so the flags that met one fate on the same instructions are told together.
    let (flags, others): (Vec<_>, Vec<_>) = events.values().partition(|alike| is_of_class(view, alike[0], Class::Flag));
    let mut together = BTreeMap::<_, Vec<&[&Event]>>::new();
    for alike in flags {
        let carriers: Vec<_> = alike.iter().map(|event| (event.step, &event.from, &event.to)).collect();
        together.entry((alike[0].fate, alike[0].severity, carriers)).or_default().push(alike);
    }
    news.extend(together.values().flat_map(|flags| event_headlines(view, flags[0], Some(&flag_names(view, flags)))));
    news.extend(others.into_iter().flat_map(|alike| event_headlines(view, alike, None)));

    news.sort_by_key(|(order, _)| *order);
    failure(view).into_iter().chain(news.into_iter().map(|(_, line)| line)).collect()
}

fn is_of_class(view: &View, event: &Event, class: Class) -> bool {
    view.annotation(event.annotation).is_some_and(|annotation| annotation.class == class)
}

/// As an instruction spells them.
fn flag_names(view: &View, flags: &[&[&Event]]) -> String {
    let in_order: BTreeSet<_> = flags.iter().map(|alike| alike[0].annotation).collect();
    let annotations = in_order.into_iter().filter_map(|id| view.annotation(id));
    let names: Vec<_> = annotations.map(|annotation| annotation.key.trim_start_matches("flag.")).collect();
    format!("`{}`", names.join(" "))
}

/// `subject` stands in for the events' key.
fn event_headlines(view: &View, alike: &[&Event], subject: Option<&str>) -> Vec<(Order, Line)> {
    let headline = |alike: &[&Event]| {
        let first = *alike.iter().min_by_key(|event| view.event_rank(event))?;
        let mut line = view.event_line(first);
        let verb = if first.fate == Fate::Rewritten { "rewrote" } else { first.fate.as_str() };
        let has_others = || alike.iter().any(|event| view.key_code(event.annotation) != line.title);
        let subject = match subject {
            Some(subject) => subject,
            None if is_of_class(view, first, Class::Variable) && has_others() => "variables",
            None => &line.title,
        };
        line.title = format!("{} {verb} {subject}", view.actor(first.step));
        add_extent(&mut line, alike.iter().map(|event| event.function));
        let calm = first.severity == Severity::Info;
        Some(((calm, view.interest(first.annotation), line.tone, headline_rank(first.fate), first.step), line))
    };
    let is_deliberate = alike.iter().all(|event| view.interest(event.annotation) <= Interest::Deliberate);
    alike
        .chunks(if is_deliberate && alike.len() <= MAX_SINGLED_OUT { 1 } else { alike.len() })
        .filter_map(headline)
        .collect()
}

fn finding_headlines(view: &View, alike: &[&Finding]) -> Vec<(Order, Line)> {
    let headline = |alike: &[&Finding]| {
        let first = alike[0];
        let mut line = view.finding_line(first);
        let (actor, subject) = (view.actor(first.step), &line.title);
        let title = match first.kind {
            FindingKind::Malformed if subject.is_empty() => "A loop ID is malformed".into(),
            FindingKind::Malformed => format!("{subject} is malformed"),
            FindingKind::AppliedTwice => format!("{actor} applied {subject} twice"),
            FindingKind::ParallelBroken => format!("{actor} stopped a loop from being parallel"),
            FindingKind::Stranded if first.step.0 == 0 => "The input has a loop ID that LLVM will not read".into(),
            FindingKind::Stranded => format!("{actor} left a loop ID where LLVM will not read it"),
            FindingKind::LeftLoop => format!("{actor} left {subject} only outside its loop"),
            FindingKind::Unfulfilled => format!("No pass acted on {subject}"),
            FindingKind::Duplicated => format!("{actor} put {subject} on several loops"),
            FindingKind::DepthChanged => format!("{actor} took {subject} to another depth"),
            FindingKind::TripCountWorse => format!("{actor} worsened a trip count"),
            FindingKind::BlockDependent => format!("{actor} tied a block to others"),
        };
        line.title = title;
        add_extent(&mut line, alike.iter().map(|finding| finding.function));
        let interest = first.annotation.map_or(Interest::Routine, |id| view.interest(id));
        ((first.severity == Severity::Info, interest, line.tone, finding_rank(first.kind), first.step), line)
    };
    let is_deliberate =
        alike.iter().all(|found| found.annotation.is_some_and(|id| view.interest(id) <= Interest::Deliberate));
    alike.chunks(if is_deliberate && alike.len() <= MAX_SINGLED_OUT { 1 } else { alike.len() }).map(headline).collect()
}

/// Says how often, and in how many functions, if a headline stands for more than its one example.
fn add_extent(line: &mut Line, functions: impl ExactSizeIterator<Item = GlobalId>) {
    let times = functions.len();
    line.repeats = times.saturating_sub(1) as u32;
    match times {
        0 | 1 => {}
        2 => line.title += ", in two places",
        _ => line.title += &format!(", {}", counted(times, "time")),
    }
    let functions = functions.collect::<FxHashSet<_>>().len();
    if functions > 1 {
        line.aside = format!("{}, first {}", counted(functions, "function"), line.aside);
    }
}

fn failure(view: &View) -> Option<Line> {
    let failure = view.trail.run().failure.as_ref()?;
    let (tag, what) = match failure.kind {
        FailureKind::Crash => ("crashed", "LLVM crashed"),
        FailureKind::Time => ("stopped", "LLVM ran out of time"),
        FailureKind::Memory => ("stopped", "LLVM ran out of memory"),
        FailureKind::Size => ("stopped", "The trace grew too large"),
    };
    let step = view.last_step();
    let function = view.step(step).and_then(|step| step.unit.function());
    let when = if step.0 == 0 { "before the first pass".into() } else { format!("in {}", view.actor(step)) };
    Some(Line {
        tag: tag.into(),
        tone: Tone::Error,
        title: format!("{what} {when}; these are the steps so far"),
        text: failure.message.clone(),
        aside: function.map(|function| view.whereabouts(function, None)).unwrap_or_default(),
        place: Place { step, function, ..Place::default() },
        ..Line::default()
    })
}
