//! The code generator's part of a run: what the probe is to do, and what the assembly says of each hint.

mod instructions;
mod llc;
mod verdicts;

use analysis::Generated;
use model::language::FrontEnd;
use model::ledger::{Conclusions, Ledger, Outline};
use model::machine::codegen_steps;
use model::run::{Note, Run, TraceRequest};
use model::{Language, NoteKind};

pub(crate) use llc::read_as_llc;
pub(crate) use verdicts::settle;

use crate::input::Prepared;
use crate::{input, pipeline};

/// The level of `llc` that goes with a pipeline: that of a `default<Ox>`, and else 2.
pub(crate) fn level_for(passes: &str) -> u32 {
    match pipeline::default_level(passes) {
        Some("O0") => 0,
        Some("O1") => 1,
        Some("O3") => 3,
        _ => 2,
    }
}

/// Whether the request or its input says what machine the code is for, in a language whose code generator is watched.
pub(crate) fn has_target(request: &TraceRequest, input: &Prepared) -> bool {
    let is_in_run_line = |line: &str| line.contains("RUN:") && (line.contains("llc ") || line.contains("-mtriple"));
    let is_in_ir = || input::declared_triple(input.text.lines()).is_some() || input.text.lines().any(is_in_run_line);
    match input.language {
        Language::Ir => request.target.is_some() || request.cpu.is_some() || is_in_ir(),
        language => language.row().front_end == Some(FrontEnd::Clang),
    }
}

/// Says why a code generator that was asked for did not start. Only inside rustc is none even tried.
pub(crate) fn absence(generated: &Generated, llvm: u32) -> Option<Note> {
    if !generated.passes.is_empty() {
        return None;
    }
    let message = match &generated.fault {
        Some(fault) => format!("The trace ends with the optimizer: in LLVM {llvm}, {fault}."),
        None => "The trace ends with the optimizer: rustc's code generator cannot be watched. To follow `llc` from \
                 here, save the final IR (`--emit-ir`) and trace that with `--codegen --passes verify`."
            .into(),
    };
    Some(input::note(NoteKind::NoTarget, None, message))
}

/// Calls `judge` with the run and its conclusions as they stood when the optimizer ended. The code generator removes assumes and
/// spent loop IDs, which is no news of the pragmas behind them.
pub(crate) fn before_codegen<T>(
    run: &Run,
    conclusions: &mut Conclusions,
    judge: impl FnOnce(&Run, &Conclusions) -> T,
) -> T {
    let Conclusions { outline, ledger, .. } = &*conclusions;
    let first = codegen_steps(outline).start;
    if first == outline.steps.len() {
        return judge(run, conclusions);
    }
    let is_earlier = |step: model::StepId| step.index() < first;
    let mut earlier: Ledger = ledger.clone();
    earlier.events.retain(|event| is_earlier(event.step));
    earlier.loop_events.retain(|event| is_earlier(event.step));
    let ends = earlier.annotations.iter_mut().map(|entry| &mut entry.ended);
    for ended in ends.chain(earlier.loops.iter_mut().map(|entry| &mut entry.ended)) {
        *ended = ended.filter(|&step| is_earlier(step));
    }
    let mut shorter: Outline = outline.clone();
    shorter.steps.truncate(first);
    let lent = Conclusions { tables: std::mem::take(&mut conclusions.tables), outline: shorter, ledger: earlier };
    let judged = judge(&Run { failure: None, ..run.clone() }, &lent);
    conclusions.tables = lent.tables;
    judged
}
