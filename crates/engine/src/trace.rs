//! One request, from its text to its trace.

use model::ledger::Conclusions;
use model::run::{Note, Run, TraceRequest};
use model::verdict::{Outcome, Verdict};
use model::{Language, NoteKind, StepId};

use crate::execution::Execution;
use crate::input::{self, Decoded, InputOptions};
use crate::job::{Job, Local};
use crate::pipeline::LitTest;
use crate::verdict::{Evidence, cure};
use crate::watch::Watched;
use crate::{Control, Engine, Error, Result, Toolchain, codegen, diagnose, language};

pub struct Traced {
    /// The `.trail` file.
    pub trail: Vec<u8>,
    pub run: Run,
    /// The module as LLVM printed it at the end. `None` if it never got there.
    pub ir: Option<Vec<u8>>,
}

/// A run that has been judged, and not yet written.
struct Concluded {
    writer: trail::Writer,
    run: Run,
    verdicts: Vec<Verdict>,
    conclusions: Conclusions,
    ir: Option<Vec<u8>>,
}

/// A longer run is not repeated to prove a cure, and so has none.
const MOST_STEPS_TO_REPEAT: usize = 200_000;

impl Engine {
    /// A crash or a limit after the first pass has begun is no error: the trace ends there, and its run tells why.
    pub fn trace(&self, request: &TraceRequest, control: &Control) -> Result<Traced> {
        self.trace_decoded(request, &input::decode_request(&request.source)?, None, control)
    }

    pub fn trace_local(&self, request: &TraceRequest, local: &Local, control: &Control) -> Result<Traced> {
        self.trace_decoded(request, &input::decode(&local.bytes)?, Some(local), control)
    }

    /// How many of a lit test's RUN lines can be followed.
    pub fn count_run_lines(&self, bytes: &[u8], llvm: Option<u32>, codegen: bool) -> Result<u32> {
        let Decoded::Text { text, .. } = input::decode(bytes)? else { return Ok(0) };
        Ok(LitTest::read(&text, &*self.toolchain(llvm)?, codegen).run_lines.len() as u32)
    }

    fn trace_decoded(
        &self,
        request: &TraceRequest,
        decoded: &Decoded,
        local: Option<&Local>,
        control: &Control,
    ) -> Result<Traced> {
        let mut concluded = self.run_decoded(request, decoded, local, control)?;
        let is_wanted = !local.is_some_and(|local| local.skips_cures)
            && concluded.conclusions.outline.steps.len() <= MOST_STEPS_TO_REPEAT;
        cure::keep_proven(&mut concluded.verdicts, |flag| {
            let flags = request.flags.iter().cloned().chain([flag.to_owned()]).collect();
            let again = TraceRequest { flags, skip: Vec::new(), ..request.clone() };
            is_wanted
                .then(|| self.run_decoded(&again, decoded, local, control).ok())
                .flatten()
                .map(|again| again.verdicts)
        });
        if control.is_cancelled() {
            return Err(Error::cancelled());
        }
        let Concluded { writer, run, verdicts, conclusions, ir } = concluded;
        Ok(Traced { trail: writer.finish(&run, &verdicts, conclusions), run, ir })
    }

    fn run_decoded(
        &self,
        request: &TraceRequest,
        decoded: &Decoded,
        local: Option<&Local>,
        control: &Control,
    ) -> Result<Concluded> {
        let toolchain = self.toolchain(request.llvm)?;
        let mut asked = tidy(request)?;
        let mut language = asked.language.or_else(|| language::c::language_in(&asked.flags));
        let (text, mut notes, original) = match decoded.clone() {
            Decoded::Text { text, notes, legacy_bytes } => (text, notes, legacy_bytes),
            Decoded::Bitcode(bytes) => {
                language = Some(Language::Ir);
                let message = "Disassembled the bitcode; lines are those of its text.";
                let text = self.disassemble(&toolchain, &bytes, control)?;
                (text, vec![input::note(NoteKind::Repaired, None, message)], Some(bytes))
            }
        };
        let options = InputOptions {
            language,
            llvm: toolchain.llvm,
            target: asked.target.as_deref(),
            cpu: asked.cpu.as_deref(),
            keep_optnone: asked.passes.as_deref().is_some_and(|passes| passes.trim_end_matches('>').ends_with("O0")),
            is_of_build: local.is_some_and(|local| local.build_folder.is_some()),
        };
        let prepared = input::prepare(&text, options)?;
        asked.codegen |= asked.codegen_if_target && codegen::has_target(&asked, &prepared);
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
        let execution = language::run(&job, language.is_none())?;
        let (limits, request) = (self.config.limits, TraceRequest { source: text, ..request.clone() });
        let budget = execution.watched.budget.clone().for_conclusions(limits);
        let concluded = budget.run(|| execution.conclude(&job, request, notes));
        concluded.map_err(|reason| diagnose::interrupted(reason, limits, "after the last pass"))?
    }

    fn disassemble(&self, toolchain: &Toolchain, bitcode: &[u8], control: &Control) -> Result<String> {
        let output = self
            .opt(toolchain, ["-S"], bitcode, control)
            .map_err(|error| language::ir::explain_bitcode(error, toolchain))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Execution {
    fn conclude(self, job: &Job, request: TraceRequest, mut notes: Vec<Note>) -> Result<Concluded> {
        let Execution { invocation, watched: Watched { mut analysis, mut writer, output, halt, .. }, observer, llvm } =
            self;
        let completed = halt.is_none() && output.succeeded();
        let generated = analysis.take_generated();
        let mut conclusions = analysis.finish(completed);
        crate::backtrace::name_frames(job, &mut conclusions.ledger)?;
        if let Some(error) = diagnose::not_turned_off(&request.skip, &conclusions.outline, completed) {
            return Err(error);
        }
        let limits = job.engine.config.limits;
        let failure =
            (!completed).then(|| diagnose::failure(&output, halt.as_ref(), &conclusions, job.toolchain, limits));

        notes.extend(invocation.notes);
        notes.extend(
            (completed && job.request.codegen).then(|| codegen::absence(&generated, job.toolchain.llvm)).flatten(),
        );
        notes.extend(diagnose::warnings(&output.stderr, job.toolchain, &job.file_name()));
        if failure.is_some() {
            let last = StepId::after(conclusions.outline.steps.len().saturating_sub(1));
            let message = format!("The trace ends at step {last}, before the pipeline does.");
            notes.push(input::note(NoteKind::Truncated, None, message));
        }
        let mut run = Run {
            request,
            llvm,
            language: invocation.language,
            passes: invocation.passes,
            command: invocation.command,
            opt_options: invocation.opt_options,
            notes,
            run_lines: invocation.run_lines,
            failure,
        };
        let (mut verdicts, source_notes) = codegen::before_codegen(&run, &mut conclusions, |run, conclusions| {
            let evidence = Evidence::new(&observer, run, conclusions, &output.stdout, &job.file_name());
            let (verdicts, mut source_notes) = (evidence.verdicts(), evidence.source_notes());
            source_notes.headers = job.read_headers(evidence.headers_to_show(&verdicts));
            (verdicts, source_notes)
        });
        if job.request.codegen {
            codegen::settle(&mut verdicts, &run, &conclusions, &generated);
        }
        if let Some(assembly) = generated.assembly.as_ref().filter(|_| completed) {
            writer.add_assembly(assembly);
        }
        writer.add_source_notes(&source_notes);
        for verdict in verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Ignored && !verdict.in_header) {
            let message = format!("`{}`: {}", verdict.text, verdict.message);
            run.notes.push(input::note(NoteKind::PragmaIgnored, Some(verdict.line), message));
        }
        Ok(Concluded { writer, run, verdicts, conclusions, ir: completed.then_some(output.stdout) })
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
        backtrace: request.backtrace,
        flags: request.flags.clone(),
        options: request.options.clone(),
        run_line: request.run_line,
        codegen: request.codegen,
        codegen_if_target: request.codegen_if_target,
        without: request.without.clone(),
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
