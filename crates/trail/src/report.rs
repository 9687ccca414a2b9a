//! The public report of a trace: its ledger, with names in place of ids.

use ir::RemarkKind;
use model::ledger::{self, Ledger, Outline, Pass};
use model::report::{Annotation, Event, Finding, Loop, LoopRemark, LoopStep, Report};
use model::verdict::SourceNotes;
use model::{AnnotationId, LoopId, Severity, StepState};
use rustc_hash::FxHashMap;

use crate::{Error, Result, Trail};

pub use crate::cut_report::report_within;

pub fn report(trail: &Trail) -> Result<Report> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    Ok(Report {
        verdicts: trail.verdicts().to_vec(),
        events: ledger.events.iter().map(|found| event(outline, ledger, found)).collect::<Result<_>>()?,
        findings: ledger.findings.iter().map(|found| finding(trail, found)).collect::<Result<_>>()?,
        annotations: annotations(outline, ledger).collect(),
        loops: loops(outline, ledger, trail.source_notes()?).collect(),
        bounds_checks: crate::bounds_checks(trail)?,
        ..head(trail)?
    })
}

/// All but the lists that grow with the trace.
pub(crate) fn head(trail: &Trail) -> Result<Report> {
    let (run, outline) = (trail.run(), trail.outline()?);
    let ran = |step: &ledger::Step| outline.passes.get(step.pass.index()).map(|pass| pass.name.as_str());
    let rule_acted = outline.steps.iter().any(|step| step.state == StepState::Changed && ran(step) == Some(Pass::RULE));
    Ok(Report {
        llvm: run.llvm.clone(),
        language: run.language,
        passes: run.passes.clone(),
        rules: run.request.rules.iter().map(ToString::to_string).collect(),
        altered: rule_acted || !run.request.skip.is_empty(),
        steps: trail.last_step()?.0,
        failure: run.failure.clone(),
        notes: run.notes.clone(),
        unwatched: crate::unwatched(trail)?,
        verdicts: Vec::new(),
        events: Vec::new(),
        findings: Vec::new(),
        annotations: Vec::new(),
        loops: Vec::new(),
        bounds_checks: Vec::new(),
    })
}

pub fn event(outline: &Outline, ledger: &Ledger, event: &ledger::Event) -> Result<Event> {
    let annotation = entry(ledger, event.annotation)?;
    Ok(Event {
        step: event.step,
        pass: outline.pass_name(event.step).to_owned(),
        function: outline.global_name(event.function).to_owned(),
        annotation: event.annotation,
        key: annotation.key.clone(),
        line: ledger.line_of(event),
        location: ledger.location_of(event),
        fate: event.fate,
        cause: event.cause,
        stage: outline.pass_of(event.step).map(|pass| pass.stage).unwrap_or_default(),
        evidence: event.evidence,
        severity: event.severity,
        message: event.message.clone(),
        became: event.became,
        backtrace: event.backtrace.clone(),
    })
}

pub fn finding(trail: &Trail, finding: &ledger::Finding) -> Result<Finding> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let annotation = finding.annotation.map(|id| entry(ledger, id)).transpose()?;
    let loop_line = || finding.loops.iter().find_map(|id| ledger.loops.get(id.index())?.line);
    Ok(Finding {
        kind: finding.kind,
        cause: finding.cause,
        location: ledger.location_of_finding(finding),
        step: finding.step,
        pass: outline.pass_name(finding.step).to_owned(),
        function: outline.global_name(finding.function).to_owned(),
        annotation: finding.annotation,
        key: annotation.map(|annotation| annotation.key.clone()),
        line: annotation.and_then(|annotation| annotation.line).or_else(loop_line),
        severity: finding.severity,
        message: finding.message.clone(),
        loops: finding.loops.clone(),
        instructions: instructions_at_fault(trail, finding)?,
    })
}

/// For warnings alone, since each takes a replay of its function.
fn instructions_at_fault(trail: &Trail, finding: &ledger::Finding) -> Result<Vec<String>> {
    if finding.severity != Severity::Warning || finding.instructions.is_empty() {
        return Ok(Vec::new());
    }
    let (printer, function) = (trail.printer(finding.step)?, trail.global_at(finding.function, finding.step)?);
    let names = printer.names(&function);
    let at_fault = finding.instructions.iter().filter_map(|&id| function.instruction(id));
    Ok(at_fault.map(|instruction| printer.operation_text(&names, instruction)).collect())
}

fn entry(ledger: &Ledger, id: AnnotationId) -> Result<&ledger::Annotation> {
    let entry = ledger.annotations.get(id.index());
    entry.ok_or_else(|| Error::damaged(format!("its ledger speaks of annotation {id}, which it does not hold")))
}

pub(crate) fn annotations(outline: &Outline, ledger: &Ledger) -> impl Iterator<Item = Annotation> {
    let describe = |(index, entry): (usize, &ledger::Annotation)| Annotation {
        id: AnnotationId::after(index),
        key: entry.key.clone(),
        kind: entry.class,
        parameters: entry.parameters.clone(),
        line: entry.line,
        location: ledger.location(entry.location),
        function: outline.global_name(entry.function).to_owned(),
        carrier: entry.carrier_text.clone(),
        in_loop: entry.in_loop,
        depth: entry.depth,
        born: entry.born,
        ended: entry.ended,
    };
    ledger.annotations.iter().enumerate().map(describe)
}

pub(crate) fn loops(outline: &Outline, ledger: &Ledger, notes: &SourceNotes) -> impl Iterator<Item = Loop> {
    let mut histories = vec![Vec::new(); ledger.loops.len()];
    for event in &ledger.loop_events {
        if let Some(history) = histories.get_mut(event.subject.index()) {
            history.push(event);
        }
    }
    let accounts =
        notes.loops.iter().flat_map(|account| account.loops.iter().map(move |id| (id.index(), &account.message)));
    let accounts: FxHashMap<_, _> = accounts.collect();
    let mut remarks = vec![Vec::new(); ledger.loops.len()];
    for remark in &notes.remarks {
        let parent = |&id: &LoopId| ledger.loops.get(id.index())?.parent.filter(|&parent| parent < id);
        let root = std::iter::successors(parent(&remark.subject), parent).last();
        for id in root.into_iter().chain([remark.subject]) {
            if let Some(own) = remarks.get_mut(id.index()) {
                own.push(remark);
            }
        }
    }
    let loop_remark = |remark: &&model::verdict::LoopRemark| LoopRemark {
        step: remark.step,
        pass: outline.pass_name(remark.step).into(),
        // A request that is left over at the end is a miss like any other.
        kind: if remark.kind == RemarkKind::Failure { RemarkKind::Missed } else { remark.kind },
        message: remark.message.clone(),
    };
    let loop_step = |event: &&ledger::LoopEvent| LoopStep {
        step: event.step,
        pass: outline.pass_name(event.step).to_owned(),
        change: event.change,
        other: event.other,
    };
    let describe = move |(index, entry): (usize, &ledger::LoopEntry)| Loop {
        id: LoopId::after(index),
        function: outline.global_name(entry.function).to_owned(),
        header: entry.name.clone(),
        line: entry.line,
        location: ledger.location(entry.location),
        origin: entry.parent,
        born: entry.born,
        ended: entry.ended,
        history: histories[index].iter().map(loop_step).collect(),
        account: accounts.get(&index).map(|&message| message.clone()),
        remarks: remarks[index].iter().map(loop_remark).collect(),
    };
    ledger.loops.iter().enumerate().map(describe)
}
