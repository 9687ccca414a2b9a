//! Rust. `default<Ox>` is traced inside rustc itself, whose pipeline gives other code than `opt`'s on rustc's IR.

mod diagnostics;
mod flags;
mod rustc;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use analysis::Lines;
use model::run::Note;
use model::{Language, NoteKind};

use crate::execution::Execution;
use crate::input::{self, rust::public_functions};
use crate::job::{Job, PASTED_RUST};
use crate::pipeline::{self, Pipeline};
use crate::plan::{self, Invocation, Plan};
use crate::{Error, Result, diagnose, verdict};
use diagnostics::Diagnostics;
use flags::Flags;
use rustc::Rustc;

const DEFAULT_PIPELINE: &str = "default<O3>";
/// The newest edition that takes both `#[no_mangle]` and `#[unsafe(no_mangle)]`, as pasted code has either.
const DEFAULT_EDITION: &str = "--edition=2021";

/// The probe takes its tags off when the pipeline prints the module or ends in `name-anon-globals`. rustc prints by
/// itself, and adds that pass only to some pipelines. So it gets a `print` pass, with a filter that matches no function.
const PRINT_NOTHING: [&str; 2] = ["-Cpasses=print", "-Cllvm-args=-filter-print-funcs=."];

struct Compilation<'a> {
    job: &'a Job<'a>,
    rustc: Rustc,
    flags: Flags,
    pipeline: Pipeline,
    /// rustc writes its output to a file first, wherever it is to go. A pasted source is put here too.
    folder: tempfile::TempDir,
}

pub(super) fn run(job: &Job) -> Result<Execution> {
    let rustc = Rustc::find(job.engine)?;
    let toolchain = rustc.toolchain(job.engine, job.request.llvm)?;
    let job = Job { toolchain: &toolchain, ..*job };
    let mut compilation = Compilation::new(&job, rustc)?;
    match compilation.run() {
        Err(error) if !compilation.flags.has("--edition") && asks_for_2024(&error) => {
            compilation.flags.rest.push("--edition=2024".into());
            compilation.run()
        }
        ran => ran,
    }
}

impl<'a> Compilation<'a> {
    fn new(job: &'a Job<'a>, rustc: Rustc) -> Result<Self> {
        let request = job.request;
        let mut flags = Flags::read(&request.flags, job.engine.config.untrusted)?;
        flags.set_target(request.target.as_deref(), request.cpu.as_deref())?;
        let mut pipeline = plan::reader(job, None).read(request.passes.as_deref().unwrap_or(DEFAULT_PIPELINE))?;
        pipeline.options.extend(job.engine.checked_options(job.toolchain, &flags.options)?);
        pipeline.options.extend(job.engine.checked_options(job.toolchain, &request.options)?);
        if let Some(asked) = pipeline::default_level(&pipeline.passes).map(|level| level[1..].to_owned()) {
            let level = flags.level.get_or_insert(asked.clone());
            if *level != asked && request.passes.is_some() {
                let message = format!("The flag `-Copt-level={level}` took the place of `{}`.", pipeline.passes);
                pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
            }
            pipeline.passes = format!("default<O{level}>");
        }
        if request.track.contains(&model::Track::Variables) && !flags.has("-Cdebuginfo") {
            flags.rest.push("-Cdebuginfo=2".into());
            pipeline.notes.push(input::note(
                NoteKind::Pipeline,
                None,
                "Added `-g`, so that there are variables to follow.",
            ));
        }
        let folder = tempfile::Builder::new().prefix("passtrail-rust").tempdir()?;
        if job.path_on_disk().is_none() {
            std::fs::write(folder.path().join(PASTED_RUST), job.bytes())?;
        }
        Ok(Compilation { job, rustc, flags, pipeline, folder })
    }

    fn run(&self) -> Result<Execution> {
        let is_inside = pipeline::default_level(&self.pipeline.passes).is_some();
        let plan = if is_inside { self.inside_rustc()? } else { self.after_rustc()? };
        let mut execution =
            self.job.run_explaining(plan, |stderr| self.diagnostics(stderr).error(self.job.prepared))?;
        if is_inside {
            execution.llvm = self.rustc.llvm.clone();
            let diagnostics = self.diagnostics(&execution.watched.output.stderr);
            execution.invocation.notes.extend(diagnostics.warnings());
            execution.watched.output.stderr = diagnostics.other_text;
        }
        if execution.watched.output.succeeded() {
            execution.invocation.notes.extend(self.functions_without_code(&execution.watched.output.stdout));
        }
        Ok(execution)
    }

    fn inside_rustc(&self) -> Result<Plan> {
        let Pipeline { passes, options, notes } = self.pipeline.clone();
        let mut stock = self.stock_flags();
        stock.extend(options.iter().map(|option| format!("-Cllvm-args={option}")));
        let command = self.command(&stock)?.arg(self.plugin_flag()?).args(PRINT_NOTHING);
        let invocation = Invocation {
            language: Language::Rust,
            passes: passes.clone(),
            command: self.stock_command(stock),
            opt_options: options,
            notes,
            run_lines: Vec::new(),
        };
        let source = verdict::rust::scan(&self.job.prepared.text);
        Ok(Plan {
            command,
            lines: self.lines(),
            source,
            link: None,
            generator: None,
            probe_pipeline: passes,
            invocation,
        })
    }

    fn after_rustc(&self) -> Result<Plan> {
        let job = self.job;
        let mut stock = self.stock_flags();
        stock.push("-Cno-prepopulate-passes".into());
        let output = self.command(&stock)?.output()?;
        let diagnostics = self.diagnostics(&output.stderr);
        if !output.succeeded() {
            let refusal = || diagnose::refusal(&output, job.toolchain, job.engine.config.limits);
            return Err(diagnostics.error(job.prepared).unwrap_or_else(refusal));
        }
        let mut pipeline = self.pipeline.clone();
        let message = format!(
            "rustc runs only its own pipelines, so `{}` ran in `opt`, on the unoptimized IR from `{}`.",
            input::brief(&pipeline.passes),
            self.stock_command(stock).join(" ")
        );
        pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
        pipeline.notes.extend(diagnostics.warnings());
        let plan = plan::in_opt(job, &output.stdout, pipeline, self.lines())?;
        Ok(Plan { source: verdict::rust::scan(&job.prepared.text), ..plan })
    }

    /// All that decides what rustc prints.
    fn stock_flags(&self) -> Vec<String> {
        let mut stock = vec![format!("-Copt-level={}", self.flags.level.as_deref().unwrap_or("3"))];
        let is_program = input::rust::has_main(&self.job.prepared.text);
        let defaults = [
            ("--crate-type", if is_program { "--crate-type=bin" } else { "--crate-type=lib" }),
            ("--edition", DEFAULT_EDITION),
            ("-Cdebuginfo", "-Cdebuginfo=line-tables-only"),
        ];
        stock.extend(defaults.iter().filter(|(name, _)| !self.flags.has(name)).map(|(_, flag)| flag.to_string()));
        // rustc names the crate after the file, and refuses most punctuation in that.
        let stem = self.source().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_refused = |c: char| !c.is_alphanumeric() && c != '_';
        if stem.contains(is_refused) && !self.flags.has("--crate-name") {
            stock.push(format!("--crate-name={}", stem.replace(is_refused, "_")));
        }
        stock.extend(self.flags.rest.iter().cloned());
        stock.extend(["-Ccodegen-units=1", "--emit=llvm-ir=-"].map(Into::into));
        stock
    }

    fn stock_command(&self, flags: Vec<String>) -> Vec<String> {
        let name = self.source().file_name().unwrap_or_default().to_string_lossy().into_owned();
        ["rustc".into()].into_iter().chain(flags).chain([name]).collect()
    }

    fn command(&self, stock: &[String]) -> Result<sandbox::Command> {
        let Job { engine, toolchain, control, .. } = *self.job;
        let mut command = sandbox::Command::new(self.rustc.program()).limits(engine.limits()).cancel(control.token());
        if let Some(mut jail) = engine.jail(toolchain) {
            // `include_str!` reads whatever rustc can, so the jail holds no more than rustc needs to start.
            jail.readable = [self.rustc.libraries()].into_iter().chain(self.plugins()?).collect();
            jail.writable.push(self.folder.path().into());
            command = command.jail(jail);
        }
        if self.job.path_on_disk().is_none() {
            // The trace may be shared, and debug info names the working folder.
            command = command.current_dir(self.folder.path()).arg("-Zremap-cwd-prefix=.");
        }
        // Plugins are an unstable feature. This variable opens those on any rustc, and gives it a nightly's symbols too.
        command = command.env("RUSTC_BOOTSTRAP", "1");
        if self.rustc.mangles_the_old_way() && !self.flags.has("-Csymbol-mangling-version") {
            command = command.args(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]);
        }
        command = command.args(stock).args(["--error-format=json", "--out-dir"]).arg(self.folder.path());
        // A crash would otherwise leave a report in the working folder.
        Ok(command.env("RUSTC_ICE", "0").arg(self.source()))
    }

    /// As rustc is given it, and so as its messages and debug info name it.
    fn source(&self) -> PathBuf {
        match self.job.path_on_disk() {
            Some(path) if path.as_os_str().as_encoded_bytes().starts_with(b"-") => Path::new(".").join(path),
            Some(path) => path.into(),
            None => PASTED_RUST.into(),
        }
    }

    fn lines(&self) -> Lines {
        let on_disk = self.job.path_on_disk().and_then(|path| std::path::absolute(path).ok());
        Lines::DebugInfo { file: on_disk.unwrap_or_else(|| self.source()).to_string_lossy().into() }
    }

    fn diagnostics(&self, stderr: &str) -> Diagnostics {
        Diagnostics::read(stderr, &self.source().to_string_lossy())
    }

    fn plugins(&self) -> Result<Vec<PathBuf>> {
        let toolchain = self.job.toolchain;
        Ok([toolchain.probe()?].into_iter().chain(toolchain.plugins.iter().cloned()).collect())
    }

    fn plugin_flag(&self) -> Result<OsString> {
        let mut flag = OsString::from("-Zllvm-plugins=");
        for path in self.plugins()? {
            if path.to_string_lossy().contains([' ', ',']) {
                let path = path.display();
                return Err(Error::system(format!("rustc loads no plugin whose path has a space or a comma: {path}")));
            }
            flag.extend([path.as_os_str(), " ".as_ref()]);
        }
        Ok(flag)
    }

    /// People paste a short public function, and are puzzled by a module without it.
    fn functions_without_code(&self, final_ir: &[u8]) -> Option<Note> {
        let final_ir = String::from_utf8_lossy(final_ir);
        let described: std::collections::HashSet<_> = (final_ir.split("DISubprogram(name: \"").skip(1))
            .filter_map(|rest| rest.split(['"', '<']).next())
            .collect();
        let mut missing = public_functions(&self.job.prepared.text);
        missing.retain(|(_, name)| !described.contains(name.as_str()));
        let &(line, _) = missing.first()?;
        let message = format!(
            "The module has no code for {}. rustc leaves generic, `#[inline]` and very small functions to the crates \
             that call them; `#[inline(never)]` keeps one that is not generic.",
            input::some_of(missing.iter().map(|(_, name)| name))
        );
        Some(input::note(NoteKind::Incomplete, Some(line), message))
    }
}

fn asks_for_2024(error: &Error) -> bool {
    error.message.contains("Rust 2024") || error.message.contains("edition 2024")
}
