//! What is known of a selection, and its history.

use api::overview::{Card, Line};
use api::place::{Place, Selection};
use api::text::counted;
use model::ledger::{Annotation, Carrier, Finding, Link};
use model::machine::is_on_machine_code;
use model::{AnnotationId, BlockId, Class, Evidence, FindingKind, GlobalId, InstId, LoopId, StepId, catalog};
use rustc_hash::FxHashSet;

use super::lines::{clipped, key_text, place};
use super::{View, code_lines, inspect};
use trail::{GlobalState, MainFile, Result};

const MAX_HISTORY: usize = 60;

pub fn card(view: &View, selection: Selection, at: Place) -> Result<Option<Card>> {
    let card = match (selection, at.function) {
        (Selection::Annotation(id), _) => view.annotation(id).map(|annotation| annotation_card(view, annotation)),
        (Selection::Loop(id), _) => loop_card(view, id, at.step)?,
        (Selection::Block(id), Some(function)) => block_card(view, id, function, at.step)?,
        (Selection::Instruction(id), Some(function)) => instruction_card(view, id, function, at.step)?,
        (Selection::Line(line), _) => return code_lines::card(view, line, at),
        (_, None) => None,
    };
    let Some(mut card) = card else { return Ok(None) };
    let history = history(view, selection, at)?;
    let now = history.partition_point(|line| line.place.step < at.step);
    let from = now.saturating_sub(MAX_HISTORY / 2).min(history.len().saturating_sub(MAX_HISTORY));
    if let Selection::Annotation(id) = selection {
        let is_removable = view.annotation(id).is_some_and(|entry| entry.why_it_stays().is_none());
        card.hint = (is_removable && view.trail.run().request.skip.is_empty()).then_some(id);
    }
    card.more = history.len().saturating_sub(MAX_HISTORY) as u32;
    card.lines = history.into_iter().skip(from).take(MAX_HISTORY).collect();
    Ok(Some(card))
}

/// In order of steps. Each line's title names the pass, and its place keeps the selection.
pub fn history(view: &View, selection: Selection, at: Place) -> Result<Vec<Line>> {
    let mut lines = match (selection, at.function) {
        (Selection::Annotation(id), _) => annotation_history(view, id, at.step)?,
        (Selection::Loop(id), _) => loop_history(view, id, at.step)?,
        (Selection::Block(id), Some(function)) => block_history(view, id, function, at.step)?,
        (Selection::Instruction(id), Some(function)) => instruction_history(view, id, function)?,
        (Selection::Line(_), _) | (_, None) => Vec::new(),
    };
    lines.sort_by_key(|line| line.place.step);
    for line in &mut lines {
        let step = line.place.step;
        let mut aside = vec![format!("step {step}")];
        aside.extend(
            line.place
                .function
                .filter(|_| line.place.function != at.function)
                .map(|id| trail::shortened(view.label(id), 40)),
        );
        aside.extend(line.is_inferred.then(|| "inferred".into()));
        line.title = if step.0 == 0 { String::new() } else { view.actor(step) };
        (line.aside, line.place.selection) = (aside.join(" · "), Some(selection));
    }
    let is_own = |verdict: &&model::verdict::Verdict| verdict.annotation.map(Selection::Annotation) == Some(selection);
    for verdict in view.trail.verdicts().iter().filter(is_own).filter(|verdict| verdict.step.is_none()) {
        let line = view.verdict_line(verdict);
        // No pass gave it, so it names none.
        let place = Place { step: view.last_step(), ..line.place };
        lines.push(Line { title: "At the end".into(), aside: String::new(), place, ..line });
    }
    Ok(lines)
}

fn annotation_card(view: &View, annotation: &Annotation) -> Card {
    let entry = catalog::lookup(&annotation.key);
    let mut facts = Facts::default();
    facts.add("Value", (!annotation.parameters.is_empty()).then(|| format!("`{}`", annotation.parameters)));
    facts.add("Began on", Some(annotation.carrier_text.clone()));
    facts.add("Where", Some(view.whereabouts(annotation.function, annotation.line)));
    facts.add("Loop", annotation.in_loop.map(|id| format!("{}, depth {}", view.loop_code(id), annotation.depth)));
    facts.add("Within", annotation.within.as_ref().map(|list| format!("`{list}`")));
    if let Some(entry) = entry {
        let consumers: Vec<_> = entry.consumers.iter().map(|pass| format!("`{pass}`")).collect();
        facts.add("Operands", Some(entry.operands.to_owned()).filter(|operands| operands != "none"));
        facts.add("Served by", (!consumers.is_empty()).then(|| consumers.join(", ")));
        facts.add("Caution", entry.affects_correctness.then(|| "If it is untrue, LLVM may miscompile.".into()));
    }
    let (kind, unknown) = match annotation.class {
        Class::LoopProperty => ("Loop property", "LLVM does not define this property."),
        Class::Metadata => ("Metadata", "LLVM does not define this kind, so any pass may drop it."),
        Class::Intrinsic => ("Intrinsic", ""),
        Class::Attribute => ("Attribute", ""),
        Class::Location => ("Debug location", ""),
        Class::Flag => ("Flag", ""),
        Class::Variable => ("Source variable", ""),
    };
    Card {
        kind: kind.into(),
        title: key_text(annotation),
        text: entry.map_or(unknown, |entry| entry.meaning).into(),
        docs: entry.map(|entry| entry.docs.to_owned()).filter(|docs| !docs.is_empty()),
        facts: facts.0,
        ..Card::default()
    }
}

fn annotation_history(view: &View, id: AnnotationId, now: StepId) -> Result<Vec<Line>> {
    let Some(annotation) = view.annotation(id) else { return Ok(Vec::new()) };
    let mut lines = Vec::new();
    if annotation.born.0 == 0 {
        lines.push(note("input", annotation.born, annotation.function, String::new()));
    }
    for event in view.events_of(id) {
        // No rule acts on machine code, so there is nothing to try on its events.
        let can_be_tried = event.step == now && !view.outline.pass_of(now).is_some_and(is_on_machine_code);
        lines.push(Line { event: can_be_tried.then(|| event.clone()), ..view.event_line(event) });
        if let Some(successor) = event
            .became
            .filter(|&successor| view.annotation(successor).is_some_and(|successor| successor.key != annotation.key))
        {
            lines.push(note("became", event.step, event.function, view.key_code(successor)));
        }
    }
    let verdicts = view.trail.verdicts().iter().filter(|verdict| verdict.annotation == Some(id));
    let is_judged = verdicts.clone().next().is_some();
    let findings = view.findings_of(id).filter(|finding| !is_judged || finding.kind != FindingKind::Unfulfilled);
    for finding in findings {
        lines.push(finding_line(view, finding, now)?);
    }
    let has_no_event = |step| view.events_of(id).all(|event| event.step != step);
    lines.extend(
        verdicts.filter(|verdict| verdict.step.is_some_and(has_no_event)).map(|verdict| view.verdict_line(verdict)),
    );
    Ok(lines)
}

/// A finding of the current step names its instructions at fault.
fn finding_line(view: &View, finding: &Finding, now: StepId) -> Result<Line> {
    if finding.step == now { inspect::finding_in_full(view, finding) } else { Ok(view.finding_line(finding)) }
}

fn loop_card(view: &View, id: LoopId, step: StepId) -> Result<Option<Card>> {
    let Some(entry) = view.loop_entry(id) else { return Ok(None) };
    let state = view.trail.global_at(entry.function, step)?;
    let mut facts = Facts::default();
    facts.add("Where", Some(view.whereabouts(entry.function, entry.line)));
    facts.add("Came from", entry.parent.map(|parent| view.loop_code(parent)));
    let mut title = entry.name.clone();
    if let Some(now) = state.loop_by_id(id) {
        title = view.trail.printer(step)?.names(&state).block(now.facts.header).map_or(title, str::to_owned);
        facts.add("Began as", (title != entry.name).then(|| format!("`{}`", entry.name)));
        facts.add("Depth", Some(now.depth.to_string()));
        let latch = now.facts.latches.first().and_then(|&latch| state.block(latch)?.instructions.last());
        facts.add("Latch has", latch.and_then(|&branch| carried(view, &state, &[branch])));
    }
    let text = absence(entry.born, entry.ended, step);
    Ok(Some(Card { kind: "Loop".into(), title, text, facts: facts.0, ..Card::default() }))
}

fn loop_history(view: &View, id: LoopId, now: StepId) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let origin = view.ancestry(id).last().and_then(|origin| view.loop_entry(origin));
    lines.extend(
        origin.filter(|entry| entry.born.0 == 0).map(|entry| note("input", entry.born, entry.function, String::new())),
    );
    for event in
        view.ledger.loop_events.iter().filter(|event| event.other == Some(id) || view.are_related(event.subject, id))
    {
        let mut line = view.loop_line(event);
        if event.subject != id {
            line.text = format!("Concerns {}. {}", line.title, line.text);
        }
        lines.push(line);
    }
    let findings =
        view.ledger.findings.iter().filter(|finding| finding.loops.iter().any(|&other| view.are_related(other, id)));
    for finding in findings {
        lines.push(finding_line(view, finding, now)?);
    }
    Ok(lines)
}

fn block_card(view: &View, id: BlockId, function: GlobalId, step: StepId) -> Result<Option<Card>> {
    let revisions = view.trail.revisions(function)?;
    let held = revisions.iter().filter(|revision| revision.delta.blocks.iter().any(|block| block.id == id));
    let Some(seen) = nearest(held.map(|revision| revision.step), step) else { return Ok(None) };
    let now = view.trail.global_at(function, step)?;
    let (state, at) = if now.block(id).is_some() { (now, step) } else { (view.trail.global_at(function, seen)?, seen) };
    let Some(block) = state.block(id) else { return Ok(None) };
    let mut facts = Facts::default();
    facts.add("Holds", Some(counted(block.instructions.len(), "instruction")));
    facts.add(
        "In",
        state.loops_around(id).next().map(|inner| format!("{}, depth {}", view.loop_code(inner.id), inner.depth)),
    );
    facts.add("Carries", carried(view, &state, &block.instructions));
    let title = view.trail.printer(at)?.names(&state).block(id).unwrap_or_default().to_owned();
    Ok(Some(Card {
        kind: "Block".into(),
        title,
        text: seen_at_other_step(at, step),
        facts: facts.0,
        ..Card::default()
    }))
}

fn block_history(view: &View, id: BlockId, function: GlobalId, now: StepId) -> Result<Vec<Line>> {
    let (mut lines, mut members) = (Vec::new(), None::<FxHashSet<InstId>>);
    for revision in view.trail.revisions(function)?.iter() {
        let delta = &revision.delta;
        let gone = delta.deleted || delta.order.as_ref().is_some_and(|order| !order.contains(&id));
        let edited =
            members.as_ref().is_some_and(|members| delta.instructions.iter().any(|new| members.contains(&new.id)));
        let anew = delta.blocks.iter().find(|block| block.id == id);
        let tag = match &members {
            None if anew.is_some() => birth(revision.step),
            Some(_) if gone => "removed",
            Some(_) if edited || anew.is_some() => "changed",
            _ => continue,
        };
        lines.push(note(tag, revision.step, function, String::new()));
        members = anew.map(|block| block.instructions.iter().copied().collect()).or(members).filter(|_| !gone);
    }
    let findings = view.ledger.findings.iter().filter(|finding| finding.block == Some(id));
    for finding in findings {
        lines.push(finding_line(view, finding, now)?);
    }
    Ok(lines)
}

fn instruction_card(view: &View, id: InstId, function: GlobalId, step: StepId) -> Result<Option<Card>> {
    let revisions = view.trail.revisions(function)?;
    let held = revisions.iter().filter(|revision| revision.delta.instructions.iter().any(|new| new.id == id));
    let Some(seen) = nearest(held.map(|revision| revision.step), step) else { return Ok(None) };
    let now = view.trail.global_at(function, step)?;
    let (state, at) =
        if now.instruction(id).is_some() { (now, step) } else { (view.trail.global_at(function, seen)?, seen) };
    let Some(instruction) = state.instruction(id) else { return Ok(None) };
    let printer = view.trail.printer(at)?;
    let names = printer.names(&state);
    let mut facts = Facts::default();
    facts.add("In", state.block_of(id).and_then(|block| Some(format!("`{}`", names.block(block)?))));
    facts.add("Carries", carried(view, &state, &[id]));
    let line = MainFile::of(view.trail)?.line_of(printer.tables, instruction);
    facts.add("From", line.and_then(|line| Some(format!("line {line}: {}", code_lines::quoted(view, line)?))));
    let title = clipped(&printer.operation_text(&names, instruction), 200);
    Ok(Some(Card {
        kind: "Instruction".into(),
        title,
        text: seen_at_other_step(at, step),
        facts: facts.0,
        ..Card::default()
    }))
}

/// Follows the instruction, and then whatever takes over its job.
fn instruction_history(view: &View, id: InstId, function: GlobalId) -> Result<Vec<Line>> {
    let (mut lines, mut followed) = (Vec::new(), FxHashSet::default());
    for revision in view.trail.revisions(function)?.iter() {
        let delta = &revision.delta;
        let mut add = |tag, text: String, evidence| {
            lines.push(Line {
                is_inferred: evidence == Some(Evidence::Inferred),
                ..note(tag, revision.step, function, text)
            });
        };
        if !followed.contains(&id) && delta.instructions.iter().any(|new| new.id == id) {
            let origin = revision.links.iter().find(|link| link.to == id);
            let text = origin.map(|link| if link.copy { "As a copy." } else { "In place of another instruction." });
            add(birth(revision.step), text.unwrap_or_default().into(), origin.map(|link| link.evidence));
            followed.insert(id);
            continue;
        }
        let (copies, successors): (Vec<&Link>, Vec<_>) =
            revision.links.iter().filter(|link| followed.contains(&link.from)).partition(|link| link.copy);
        let removed = delta.removed.iter().any(|gone| followed.contains(gone));
        if let Some(copy) = copies.first() {
            add("copied", format!("{}.", counted(copies.len(), "time")), Some(copy.evidence));
        }
        match successors.first() {
            Some(successor) => add("replaced", String::new(), Some(successor.evidence)),
            None if removed || (delta.deleted && !followed.is_empty()) => add("removed", String::new(), None),
            None if delta.instructions.iter().any(|new| followed.contains(&new.id)) => {
                add("changed", String::new(), None)
            }
            None => {}
        }
        followed.extend(successors.iter().map(|successor| successor.to));
        followed.retain(|kept| !delta.removed.contains(kept));
    }
    Ok(lines)
}

#[derive(Default)]
struct Facts(Vec<(String, String)>);

impl Facts {
    fn add(&mut self, name: &str, value: Option<String>) {
        self.0.extend(value.map(|value| (name.to_owned(), value)));
    }
}

fn note(tag: &str, step: StepId, function: GlobalId, text: String) -> Line {
    Line { tag: tag.into(), text, place: place(step, function, None), ..Line::default() }
}

fn birth(step: StepId) -> &'static str {
    if step.0 == 0 { "input" } else { "created" }
}

/// The keys on some instructions.
fn carried(view: &View, state: &GlobalState, instructions: &[InstId]) -> Option<String> {
    let placements = instructions.iter().flat_map(|&id| state.placements_on(Carrier::Instruction(id)));
    let mut keys: Vec<_> = placements.map(|placement| view.key_code(placement.annotation)).collect();
    keys.sort();
    keys.dedup();
    (!keys.is_empty()).then(|| keys.join(", "))
}

/// The last of some steps up to `step`, or else the first.
fn nearest(steps: impl Iterator<Item = StepId>, step: StepId) -> Option<StepId> {
    steps.min_by_key(|&other| (other > step, other.0.abs_diff(step.0)))
}

fn seen_at_other_step(seen: StepId, step: StepId) -> String {
    if seen == step {
        String::new()
    } else {
        format!("It does not exist at this step. This is how it was at step {seen}.")
    }
}

fn absence(born: StepId, ended: Option<StepId>, step: StepId) -> String {
    match ended {
        _ if step < born => format!("It first appears at step {born}."),
        Some(ended) if ended <= step => format!("It ended at step {ended}."),
        _ => String::new(),
    }
}
