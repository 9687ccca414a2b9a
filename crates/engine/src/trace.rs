//! One request, from its text to its trace.

use std::path::PathBuf;

use model::run::{Note, Run, TraceRequest};
use model::verdict::Outcome;
use model::{Language, NoteKind, StepId};

use crate::input::{self, Decoded, Prepared, Wishes};
use crate::plan::{self, Plan};
use crate::verdict::Court;
use crate::watch::{Halt, Watched, watch};
use crate::{Control, Engine, Error, Result, Toolchain, clang, diagnose};

pub struct Traced {
    /// The `.trail` file.
    pub trail: Vec<u8>,
    pub run: Run,
    /// The module as LLVM printed it at the end. `None` if it never got there.
    pub ir: Option<Vec<u8>>,
}

/// An input from the user's own machine. It stands in for the request's `source`.
#[derive(Clone, Debug, Default)]
pub struct Local {
    pub bytes: Vec<u8>,
    /// As clang is to be given it, so that it finds the headers beside it. `None` for standard input.
    pub path: Option<PathBuf>,
    /// Where a build system runs the compiler. Its flags may be meant for GCC, so those that clang lacks are left out.
    pub build_folder: Option<PathBuf>,
    /// Let clang number its values, as it does unless asked for names, so that [`Traced::ir`] compares with its own.
    pub stock_names: bool,
}

/// A request whose input has been read.
pub(crate) struct Job<'a> {
    pub engine: &'a Engine,
    pub toolchain: &'a Toolchain,
    pub control: &'a Control,
    pub request: &'a TraceRequest,
    pub local: Option<&'a Local>,
    pub prepared: &'a Prepared,
    /// The user's own bytes, if they need no repair and say more than the text: bitcode, or a one-byte encoding.
    pub original: Option<&'a [u8]>,
    /// Whether a file on disk would read the same as the prepared text.
    pub is_as_on_disk: bool,
}

impl Engine {
    /// A crash or a limit after the first pass has begun is no error: the trace ends there, and its run tells why.
    pub fn trace(&self, request: &TraceRequest, control: &Control) -> Result<Traced> {
        self.trace_decoded(request, input::decode_request(&request.source)?, None, control)
    }

    pub fn trace_local(&self, request: &TraceRequest, local: &Local, control: &Control) -> Result<Traced> {
        self.trace_decoded(request, input::decode(&local.bytes)?, Some(local), control)
    }

    fn trace_decoded(
        &self,
        request: &TraceRequest,
        decoded: Decoded,
        local: Option<&Local>,
        control: &Control,
    ) -> Result<Traced> {
        let toolchain = self.toolchain(request.llvm)?;
        let asked = tidy(request)?;
        let mut language = asked.language.or_else(|| clang::language_in(&asked.flags));
        let (text, mut notes, original) = match decoded {
            Decoded::Text { text, notes, legacy_bytes } => (text, notes, legacy_bytes),
            Decoded::Bitcode(bytes) => {
                language = Some(Language::Ir);
                let message = "Disassembled the bitcode; lines are those of its text.";
                let text = self.disassemble(&toolchain, &bytes, control)?;
                (text, vec![input::note(NoteKind::Repaired, None, message)], Some(bytes))
            }
        };
        let wishes = Wishes {
            language,
            llvm: toolchain.llvm,
            target: asked.target.as_deref(),
            cpu: asked.cpu.as_deref(),
            keep_optnone: asked.passes.as_deref().is_some_and(|passes| passes.trim_end_matches('>').ends_with("O0")),
        };
        let prepared = input::prepare(&text, wishes)?;
        let job = Job {
            engine: self,
            toolchain: &toolchain,
            control,
            request: &asked,
            local,
            prepared: &prepared,
            original: original.as_deref().filter(|_| !prepared.repaired),
            is_as_on_disk: !prepared.repaired && (notes.is_empty() || original.is_some()),
        };
        notes.extend(prepared.notes.iter().cloned());
        let ran = match prepared.language {
            Language::Ir => job.run(plan::for_ir(&job)?).map_err(|error| diagnose::explain_ir(error, &job))?,
            Language::C | Language::Cpp => clang::run(&job, language.is_none())?,
        };
        ran.conclude(&job, TraceRequest { source: text, ..request.clone() }, notes)
    }

    fn disassemble(&self, toolchain: &Toolchain, bitcode: &[u8], control: &Control) -> Result<String> {
        let output = self
            .opt(toolchain, ["-S"], bitcode, control)
            .map_err(|error| diagnose::explain_bitcode(error, toolchain))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// A run that got as far as its first pass.
pub(crate) struct Ran {
    pub account: plan::Account,
    watched: Watched,
    court: Court,
}

impl Job<'_> {
    pub fn run(&self, plan: Plan) -> Result<Ran> {
        let Plan { command, lines, probe_pipeline, account } = plan;
        let request = self.request;
        let settings = analysis::Settings { track: request.track.clone(), rules: request.rules.clone(), lines };
        let config = settings.probe_config(&probe_pipeline, &request.skip);
        let limits = self.engine.config.limits;
        let mut court = Court::new(self.prepared);
        let watched = watch(command, settings, &config, limits, self.control, &mut |record| court.hear(record))?;
        if self.control.is_cancelled() {
            return Err(Error::cancelled());
        }
        if let Some(fault) = diagnose::load_failure(&watched.output.stderr, self.toolchain) {
            return Err(fault);
        }
        // `opt` only warns, and goes on with a machine that nobody meant.
        let is_unknown =
            |cpu: &&String| watched.output.stderr.contains(&format!("'{cpu}' is not a recognized processor"));
        if let Some(cpu) = request.cpu.as_ref().filter(is_unknown) {
            let llvm = self.toolchain.llvm;
            return Err(Error::input(format!(
                "LLVM {llvm} knows no CPU `{cpu}` for this target; `llc -mcpu=help` lists them"
            )));
        }
        if let Some(Halt::Garbled(cause)) = watched.halt.as_ref().filter(|_| !watched.analysis.started()) {
            return Err(Error::system(format!("the probe's report cannot be read: {cause}")));
        }
        if !watched.analysis.started() {
            return Err(match watched.halt {
                Some(_) => diagnose::too_large(limits),
                None => diagnose::refusal(&watched.output, self.toolchain, limits),
            });
        }
        Ok(Ran { account, watched, court })
    }

    /// What LLVM is to read.
    pub fn bytes(&self) -> &[u8] {
        self.original.unwrap_or(self.prepared.text.as_bytes())
    }
}

impl Ran {
    fn conclude(self, job: &Job, request: TraceRequest, mut notes: Vec<Note>) -> Result<Traced> {
        let Ran { account, watched: Watched { analysis, writer, output, halt }, court } = self;
        let completed = halt.is_none() && output.succeeded();
        let conclusions = analysis.finish(completed);
        if let Some(error) = diagnose::not_turned_off(&request.skip, &conclusions.outline, completed) {
            return Err(error);
        }
        let limits = job.engine.config.limits;
        let failure =
            (!completed).then(|| diagnose::failure(&output, halt.as_ref(), &conclusions, job.toolchain, limits));

        notes.extend(account.notes);
        notes.extend(diagnose::warnings(&output.stderr, job));
        if failure.is_some() {
            let last = StepId::after(conclusions.outline.steps.len().saturating_sub(1));
            let message = format!("The trace ends at step {last}, before the pipeline does.");
            notes.push(input::note(NoteKind::Truncated, None, message));
        }
        let mut run = Run {
            request,
            llvm: job.toolchain.version.clone(),
            language: account.language,
            passes: account.passes,
            command: account.command,
            opt_options: account.opt_options,
            notes,
            run_lines: account.run_lines,
            failure,
        };
        let verdicts = court.judge(&run, &conclusions, &output.stdout);
        for verdict in verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Ignored) {
            let message = format!("`{}`: {}", verdict.text, verdict.message);
            run.notes.push(input::note(NoteKind::PragmaIgnored, Some(verdict.line), message));
        }
        Ok(Traced { trail: writer.finish(&run, &verdicts, conclusions), run, ir: completed.then_some(output.stdout) })
    }
}

/// The request without its source, and with a form's empty fields taken as absent.
fn tidy(request: &TraceRequest) -> Result<TraceRequest> {
    let filled =
        |field: &Option<String>| field.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(String::from);
    let tidy = TraceRequest {
        source: String::new(),
        passes: filled(&request.passes),
        target: filled(&request.target),
        cpu: filled(&request.cpu),
        llvm: request.llvm,
        language: request.language,
        track: request.track.clone(),
        rules: request.rules.clone(),
        skip: request.skip.clone(),
        flags: request.flags.clone(),
        options: request.options.clone(),
        run_line: request.run_line,
    };
    for (what, example, name) in [("target triple", "aarch64-linux-gnu", &tidy.target), ("CPU", "znver4", &tidy.cpu)] {
        let is_name =
            |name: &str| name.len() < 200 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.".contains(c));
        if let Some(name) = name.as_deref().filter(|name| !is_name(name) || name.starts_with('-') || *name == "help") {
            return Err(Error::input(format!("`{}` is not a {what}, such as `{example}`", input::brief(name))));
        }
    }
    let words = || tidy.flags.iter().chain(&tidy.options).chain(&tidy.passes);
    // Linux takes no argument with a NUL in it, and none above 128 KiB.
    if words().any(|word| word.contains('\0')) || words().map(|word| word.len() + 1).sum::<usize>() > 120_000 {
        return Err(Error::input("the pipeline, flags and options are too long for a command line, or hold a NUL"));
    }
    Ok(tidy)
}
