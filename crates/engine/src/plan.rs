//! The command that a request stands for.

use analysis::Lines;
use model::Language;
use model::probe::Generator;
use model::run::Note;

use crate::Result;
use crate::job::Job;
use crate::pipeline::{Pipeline, Reader};
use crate::verdict::source::Source;

pub(crate) struct Plan {
    pub command: sandbox::Command,
    pub lines: Lines,
    pub source: Source,
    /// The pipeline of the link step, which is to follow the compiler's.
    pub link: Option<String>,
    /// How the code generator is to be set up, if it is asked for.
    pub generator: Option<Generator>,
    /// The pipeline in `opt`'s words, by which the probe names each step's parameters.
    pub probe_pipeline: String,
    pub invocation: Invocation,
}

/// What the trace is to say of how it was made. See [`model::run::Run`].
pub(crate) struct Invocation {
    pub language: Language,
    pub passes: String,
    pub command: Vec<String>,
    pub opt_options: Vec<String>,
    pub notes: Vec<Note>,
    pub run_lines: Vec<String>,
}

pub(crate) fn in_opt(job: &Job, module: &[u8], pipeline: Pipeline, lines: Lines) -> Result<Plan> {
    let Pipeline { passes, options, notes } = pipeline;
    crate::pipeline::check_levels(&passes, job.toolchain.llvm)?;
    let arguments: Vec<_> = ["-S".into(), format!("-passes={passes}")].into_iter().chain(options.clone()).collect();
    let command = job.engine.opt_command(job.toolchain, module, job.control)?.args(&arguments);
    let invocation = Invocation {
        language: job.prepared.language,
        passes: passes.clone(),
        command: ["opt".into()].into_iter().chain(arguments).chain(["input.ll".into()]).collect(),
        opt_options: options,
        notes,
        run_lines: Vec::new(),
    };
    let generator = Some(Generator { in_clang: false, level: crate::codegen::level_for(&passes) });
    Ok(Plan { command, lines, source: Source::default(), link: None, generator, probe_pipeline: passes, invocation })
}

pub(crate) fn reader<'a>(job: &Job<'a>, triple: Option<&'a str>) -> Reader<'a> {
    let Job { engine, toolchain, control, .. } = *job;
    Reader { engine, toolchain, control, triple, untrusted: engine.config.untrusted }
}
