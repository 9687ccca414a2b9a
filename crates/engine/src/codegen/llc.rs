//! Makes `opt` read a module as `llc` does, for a RUN line that gives it to `llc` alone.
//!
//! `llc` puts the target's data layout in place of the module's before it parses, and the layout decides every
//! alignment that the text leaves out. `opt` keeps the module's, and knows no target from `-march` alone.

use model::NoteKind;

use crate::job::Job;
use crate::pipeline::Pipeline;

/// The options that a data layout depends on.
const OF_THE_TARGET: [&str; 5] = ["-mtriple=", "-march=", "-mcpu=", "-mattr=", "-target-abi="];

/// `declared` is the module's own triple.
pub(crate) fn read_as_llc(job: &Job, pipeline: &mut Pipeline, declared: Option<&str>) {
    // `llc` always has a target: that of `-march`, or else the host.
    pipeline.notes.retain(|note| note.kind != NoteKind::NoTarget);
    let layout = data_layout(job, &pipeline.options, declared);
    pipeline.options.extend(layout.map(|layout| format!("-data-layout={layout}")));
}

/// `None` if `llc` cannot say. The run itself then tells what is wrong with the target.
fn data_layout(job: &Job, options: &[String], declared: Option<&str>) -> Option<String> {
    let module = declared.map(|triple| format!("target triple = \"{triple}\"\n")).unwrap_or_default();
    let target = options.iter().filter(|option| OF_THE_TARGET.iter().any(|name| option.starts_with(name)));
    let llc = job.engine.command_reading(job.toolchain, "llc", module.as_bytes(), job.control).ok()?;
    // Stopped early, it prints the module.
    let output = llc.args(target).args(["-stop-after=pre-isel-intrinsic-lowering", "-o", "-"]).output().ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let layout = printed.lines().find_map(|line| line.trim().strip_prefix("target datalayout = "))?;
    Some(layout.trim_matches('"').to_owned())
}
