//! What the inspector says of a step and of the selection.

use api::overview::{Card, Inspection, Line, Tone};
use api::place::Place;
use api::text::counted;
use ir::Unit;
use model::ledger::Finding;
use model::machine::codegen_steps;
use model::{StepId, StepState};

use super::lines::clipped;
use super::{View, steps, subject};
use trail::{Error, Result};

const MAX_LINES: usize = 30;
const MAX_INSTRUCTIONS_AT_FAULT: usize = 4;

pub fn inspect(view: &View, place: Place) -> Result<Inspection> {
    Ok(Inspection {
        function: place.function.map(|function| trail::shortened(view.label(function), 300)).unwrap_or_default(),
        step: step_card(view, place)?,
        in_codegen: codegen_steps(view.outline).contains(&place.step.index()),
        selection: place.selection.map(|selection| subject::card(view, selection, place)).transpose()?.flatten(),
    })
}

/// A finding's line, with the instructions at fault.
pub fn finding_in_full(view: &View, finding: &Finding) -> Result<Line> {
    let mut line = view.finding_line(finding);
    if !finding.instructions.is_empty() {
        let (printer, function) =
            (view.trail.printer(finding.step)?, view.trail.global_at(finding.function, finding.step)?);
        let names = printer.names(&function);
        for instruction in
            finding.instructions.iter().take(MAX_INSTRUCTIONS_AT_FAULT).filter_map(|&id| function.instruction(id))
        {
            line.text += &format!("\n`{}`", clipped(&printer.operation_text(&names, instruction), 100));
        }
        if finding.instructions.len() > MAX_INSTRUCTIONS_AT_FAULT {
            line.text += &format!("\nand {} more", finding.instructions.len() - MAX_INSTRUCTIONS_AT_FAULT);
        }
    }
    Ok(line)
}

fn step_card(view: &View, place: Place) -> Result<Card> {
    let id = place.step;
    let (step, pass) = view.step(id).zip(view.outline.pass_of(id)).ok_or_else(|| Error::no_step(id))?;
    let tone = steps::tone(view, id);
    let (lines, more) = news(view, place)?;
    let text = match step.state {
        StepState::Crashed => {
            view.trail.run().failure.as_ref().map(|failure| failure.message.clone()).unwrap_or_default()
        }
        StepState::Skipped if tone == Tone::Altered => "This pass run was switched off. Stock LLVM runs it.".into(),
        StepState::Skipped => "LLVM skipped this pass run.".into(),
        _ if id.0 == 0 => "The module before any pass.".into(),
        _ if tone == Tone::Altered => "A what-if rule did this. Stock LLVM does not.".into(),
        StepState::Unchanged => "It changed nothing.".into(),
        StepState::Changed if lines.is_empty() => "It changed the code, but no annotation.".into(),
        StepState::Changed => String::new(),
    };
    let mut facts = Vec::new();
    if id.0 > 0 {
        facts.push(("Ran on".into(), unit_text(view, id, step.unit)?));
    }
    if step.changed.len() > 1 && id.0 > 0 {
        facts.push(("Changed".into(), counted(step.changed.len(), "global")));
    }
    if !pass.nesting.is_empty() {
        facts.push(("Within".into(), format!("`{}`", pass.nesting.join(" › "))));
    }
    if pass.text != pass.name && !pass.text.is_empty() {
        facts.push(("In full".into(), format!("`{}`", pass.text.replace(';', ";\u{200b}"))));
    }
    Ok(Card {
        kind: format!("Step {id}"),
        title: pass.name.clone(),
        tone,
        text,
        docs: None,
        hint: None,
        facts,
        lines,
        more,
    })
}

fn unit_text(view: &View, step: StepId, unit: Unit) -> Result<String> {
    let name = |function| format!("`{}`", trail::shortened(view.label(function), 100));
    Ok(match unit {
        Unit::Module => "the module".into(),
        Unit::Scc(function) => format!("the call-graph cycle of {}", name(function)),
        Unit::Function(function) => name(function),
        Unit::Loop(function, header) => {
            let before = StepId(step.0 - 1);
            let names = view.trail.printer(before)?.names(&*view.trail.global_at(function, before)?);
            format!("loop `{}` of {}", names.block(header).unwrap_or_default(), name(function))
        }
    })
}

/// What the step did, with the function in view first, and how many more things it did.
fn news(view: &View, place: Place) -> Result<(Vec<Line>, u32)> {
    let elsewhere = |function| Some(function) != place.function;
    let mut findings: Vec<_> = view.findings_at(place.step).collect();
    findings.sort_by_key(|finding| elsewhere(finding.function));
    let mut events: Vec<_> = view.events_at(place.step).iter().collect();
    events.sort_by_key(|event| (elsewhere(event.function), view.event_rank(event)));
    let loop_events = view.loop_events_at(place.step);

    let mut lines =
        findings.iter().take(MAX_LINES).map(|found| finding_in_full(view, found)).collect::<Result<Vec<_>>>()?;
    lines.extend(loop_events.iter().take(MAX_LINES / 3).map(|event| view.loop_line(event)));
    lines.extend(events.iter().take(MAX_LINES).map(|event| view.event_line(event)));
    lines.sort_by_key(|line| (!line.tone.is_alarming(), line.place.function != place.function));
    lines.truncate(MAX_LINES);
    let more = findings.len() + loop_events.len() + events.len() - lines.len();
    Ok((lines, more as u32))
}
