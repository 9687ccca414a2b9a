//! `--did-it-matter`, which `check` and `compare` share.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::Path;

use api::whatif::{CodeComparison, MachineLoop, Sides};
use engine::{Control, Engine};
use model::machine::is_on_machine_code;
use trail::Trail;
use whatif::check::Warning;
use whatif::matter::{Variation, differing_functions, with_codegen};

use super::files;
use super::trace::{Refusal, RunArgs};

const COLUMN_WIDTH: usize = 44;

/// The run that `first` is of, with a variation. Without one, that run through the code generator.
pub fn run_again(
    run: &RunArgs,
    engine: &Engine,
    file: &Path,
    first: &Trail,
    variation: Option<&Variation>,
) -> Result<Trail, Refusal> {
    let vary = |request| match variation {
        Some(variation) => variation.apply(request),
        None => request,
    };
    // A pipe has been read already, and a saved trace holds its own input.
    let traced = if file.is_file() && !files::is_saved_trace(file) {
        run.trace_request(engine, file, vary(run.request()))?
    } else {
        let request = with_codegen(engine, first).map_err(|error| files::refusal(file, error))?;
        let traced = files::engine_to_rerun(run.engine(), file).trace(&vary(request), &Control::default());
        traced.map_err(|error| Refusal { file: file.into(), error })?
    };
    Trail::open(traced.trail).map_err(|error| files::refusal(file, error))
}

/// Tells each drop whether putting it back changes the machine code. That takes one run for each key.
pub fn weigh(
    run: &RunArgs,
    engine: &Engine,
    file: &Path,
    first: &Trail,
    warnings: &mut [Warning],
) -> Result<(), Refusal> {
    let fault = |error: whatif::Error| files::refusal(file, error);
    let outline = first.outline().map_err(|error| fault(error.into()))?;
    let can_be_restored = |warning: &Warning| {
        matches!(warning.kind, "dropped" | "lost") && !outline.pass_of(warning.step).is_some_and(is_on_machine_code)
    };
    let keys: BTreeSet<_> = warnings.iter().filter(|it| can_be_restored(it)).filter_map(|it| it.key.clone()).collect();
    let has_assembly = |trail: &Trail| matches!(trail.assembly(), Ok(Some(_)));
    let is_saved = files::is_saved_trace(file);
    let again =
        (is_saved && !keys.is_empty() && !has_assembly(first)).then(|| run_again(run, engine, file, first, None));
    let again = again.transpose()?;
    let left = again.as_ref().unwrap_or(first);
    for key in keys.into_iter().filter(|_| has_assembly(left)) {
        let variation = Variation::Restore(key.clone());
        let right = run_again(run, engine, file, first, Some(&variation))?;
        if !has_assembly(&right) || !variation.has_acted(&right).map_err(fault)? {
            continue;
        }
        let differing = differing_functions(Sides { left, right: &right }).map_err(fault)?;
        let mut own: Vec<_> =
            warnings.iter_mut().filter(|it| can_be_restored(it) && it.key.as_ref() == Some(&key)).collect();
        // A function that differs and has no drop of its own has had one inlined, and it could be any of them.
        let homes: HashSet<_> = own.iter().map(|warning| warning.function.clone()).collect();
        let has_spread = differing.iter().any(|name| !homes.contains(name));
        for warning in &mut own {
            warning.changes_code = Some(has_spread || differing.contains(&warning.function));
        }
    }
    Ok(())
}

/// The loops that differ, side by side.
pub fn tell_loops(out: &mut dyn Write, code: &CodeComparison, titles: Sides<&str>) -> io::Result<()> {
    for each in &code.loops {
        let line = each.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        writeln!(out, "\nThe loop{line} in `{}`", each.function)?;
        for (title, side) in titles.zip(each.sides.as_ref()).both() {
            writeln!(out, "  {title}: {}", side.as_ref().map_or("no loop is left".into(), MachineLoop::summary))?;
        }
        let Sides { left, right } = each.sides.as_ref().map(|side| side.as_ref().map_or(&[][..], |it| &it.lines));
        writeln!(out)?;
        for row in 0..left.len().max(right.len()) {
            let [left, right] = [left, right].map(|lines| lines.get(row).map_or("", String::as_str));
            writeln!(out, "{}", format!("    {left:COLUMN_WIDTH$} | {right}").trim_end())?;
        }
    }
    Ok(())
}
