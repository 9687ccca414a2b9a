//! `passtrail compare --all-versions`.

use std::io::{self, Write};
use std::sync::Arc;

use api::whatif::Versions;
use engine::Control;
use model::run::TraceRequest;
use trail::Trail;
use whatif::versions::{Attempt, compare, request_for};

use super::Args;
use crate::cli::toolchains::Format;
use crate::cli::trace::{Refusal, printable};
use crate::cli::{Exit, Outcome, files};

const TEXT_ROWS: usize = 20;

pub(super) fn run(args: &Args) -> Outcome {
    let runs = match run_each(args) {
        Ok(runs) => runs,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    let has_failed = |(_, run): &(u32, Result<Trail, Refusal>)| match run {
        Ok(trail) => trail.run().failure.is_some(),
        Err(refusal) => refusal.exit() == Exit::LlvmFailed,
    };
    let exit = if runs.iter().any(has_failed) { Exit::LlvmFailed } else { Exit::Done };
    let attempt = |(llvm, run): (u32, Result<Trail, Refusal>)| Attempt {
        llvm,
        trace: None,
        trail: run.map(Arc::new).map_err(|refusal| refusal.to_string()),
    };
    let most_rows = if args.format == Format::Json { usize::MAX } else { TEXT_ROWS };
    let versions = compare(runs.into_iter().map(attempt).collect(), most_rows)?;
    files::print(|out| match args.format {
        Format::Json => writeln!(out, "{}", serde_json::to_string(&versions)?),
        Format::Text => tell(out, &versions),
    })?;
    Ok(exit)
}

type Runs = Vec<(u32, Result<Trail, Refusal>)>;

/// It is an error only if every version refuses.
fn run_each(Args { file, run, .. }: &Args) -> Result<Runs, Refusal> {
    let engine = run.engine();
    let refusal = |error| Refusal { file: file.clone(), error };
    engine.toolchain(None).map_err(refusal)?;
    // A pipe can be read only once, and a saved trace holds its own input.
    let is_plain = file.is_file() && !files::is_saved_trace(file);
    let first = if is_plain { None } else { Some(files::trail_of(run, &engine, file)?) };
    let engine = files::engine_to_rerun(engine, file);
    let trace = |llvm| {
        let traced = match &first {
            Some(first) => engine.trace(&request_for(first.run(), llvm), &Control::default()).map_err(refusal),
            None => run.trace_request(&engine, file, TraceRequest { llvm: Some(llvm), ..run.request() }),
        };
        Trail::open(traced?.trail).map_err(|error| files::refusal(file, error))
    };
    let mut runs: Runs = engine.toolchains().iter().map(|toolchain| (toolchain.llvm, trace(toolchain.llvm))).collect();
    if !runs.is_empty() && runs.iter().all(|(_, run)| run.is_err()) {
        runs.swap_remove(0).1?;
    }
    Ok(runs)
}

fn tell(out: &mut dyn Write, versions: &Versions) -> io::Result<()> {
    let mut line = |text: String| writeln!(out, "{}", printable(&text));
    line(versions.summary.clone())?;
    for run in &versions.runs {
        if let Some(problem) = &run.problem {
            line(format!("LLVM {} is left out: {}", run.llvm, problem.lines().next().unwrap_or_default()))?;
        }
    }
    for row in &versions.rows {
        let place: Vec<_> = row.function.iter().cloned().chain(row.line.map(|line| format!("line {line}"))).collect();
        line(format!("\n{}  {}", row.subject, place.join(", ")))?;
        for (run, outcome) in versions.runs.iter().zip(&row.outcomes).filter(|(run, _)| run.problem.is_none()) {
            let outcome = outcome.as_ref().map_or("absent".to_owned(), ToString::to_string);
            let change = row.changes.iter().find(|change| change.to == run.llvm);
            let change = change.map(|change| format!("  <- changed {change}")).unwrap_or_default();
            line(format!("  {}  {outcome}{change}", run.llvm))?;
        }
    }
    if versions.rows_omitted > 0 {
        line(format!("\n… and {} more, in --format json", versions.rows_omitted))?;
    }
    Ok(())
}
