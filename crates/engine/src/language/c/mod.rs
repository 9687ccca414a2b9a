//! C and C++. `default<Ox>` is traced inside clang itself, whose `-O2` gives other code than `opt`'s on clang's IR.

mod flags;
mod headers;

use std::ffi::OsString;
use std::path::Path;

use analysis::Lines;
use model::{Language, NoteKind};

pub(crate) use flags::{COMMON_FLAGS, language_in};

use crate::execution::Execution;
use crate::input::{self, some_of};
use crate::job::Job;
use crate::pipeline::{self, Pipeline};
use crate::plan::{self, Invocation, Plan};
use crate::tool::memory_file;
use crate::verdict::source::{self, Source};
use crate::{Error, ErrorKind, Result, diagnose};
use flags::Flags;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    C,
    Cpp,
}

/// One way to compile the input. Each retry changes one thing.
#[derive(Clone)]
struct Attempt {
    dialect: Dialect,
    flags: Flags,
    pipeline: Pipeline,
    /// Read the host's standard headers for a target that has none here.
    borrows_headers: bool,
}

pub(super) fn run(job: &Job, dialect: Dialect, language_is_guessed: bool) -> Result<Execution> {
    let mut attempt = Attempt::first(job, dialect)?;
    let mut ran = attempt.run(job);
    while let Some(retry) = ran.as_ref().err().and_then(|error| attempt.mended(error, job)) {
        attempt = retry;
        ran = attempt.run(job);
    }
    if language_is_guessed && ran.as_ref().is_err_and(|error| error.kind == ErrorKind::Input) {
        attempt.dialect = dialect.other();
        ran = attempt.run(job).or(ran);
    }
    ran.map_err(|error| explain(error, job))
}

impl Dialect {
    fn language(self) -> Language {
        match self {
            Dialect::C => Language::C,
            Dialect::Cpp => Language::Cpp,
        }
    }

    fn other(self) -> Self {
        match self {
            Dialect::C => Dialect::Cpp,
            Dialect::Cpp => Dialect::C,
        }
    }
}

impl Attempt {
    fn first(job: &Job, dialect: Dialect) -> Result<Self> {
        let request = job.request;
        let untrusted = job.engine.config.untrusted;
        let mut flags = Flags::read(&request.flags, untrusted)?;
        flags.set_target(request.target.as_deref(), request.cpu.as_deref(), &job.toolchain.host_triple);
        let typed = request.passes.as_deref().unwrap_or(pipeline::DEFAULT);
        let mut pipeline = plan::reader(job, flags.target.as_deref()).read(typed)?;
        pipeline.options.extend(job.engine.checked_options(job.toolchain, &flags.options)?);
        pipeline.options.extend(job.engine.checked_options(job.toolchain, &request.options)?);
        if let Some(level) = pipeline::default_level(&pipeline.passes) {
            let is_of_build = job.local.is_some_and(|local| local.build_folder.is_some());
            if is_of_build && flags.level.is_none() && request.passes.is_none() {
                let message =
                    format!("The build has no `-O` flag for this file, and leaves it unoptimized. This is `-{level}`.");
                pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
            }
            let flag = flags.level.get_or_insert(format!("-{level}"));
            let own = flags::pipeline_level(flag);
            if own != level && request.passes.is_some() {
                let message = format!("The flag `{flag}` took the place of `{}`.", pipeline.passes);
                pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
            }
            pipeline.passes = format!("default<{own}>");
        }
        if request.track.contains(&model::Track::Variables) && !flags.has_debug_info() {
            flags.rest.push("-g".into());
            pipeline.notes.push(input::note(
                NoteKind::Pipeline,
                None,
                "Added `-g`, so that there are variables to follow.",
            ));
        }
        Ok(Attempt { dialect, flags, pipeline, borrows_headers: false })
    }

    /// Another attempt that may get past the error. There are only so many, as each gives something up for good.
    fn mended(&self, error: &Error, job: &Job) -> Option<Self> {
        let mut retry = self.clone();
        let message = if job.local.is_some_and(|local| local.build_folder.is_some())
            && let Some(unknown) = retry.flags.remove_unknown(&error.message)
        {
            format!("Left out {} of the build's flags, which clang does not take.", some_of(unknown))
        } else {
            // Windows' `long` is narrower than its pointers, which no header of glibc can be told.
            let can_borrow =
                |target: &&String| !self.borrows_headers && !target.contains("-win") && !target.contains("mingw");
            let target = self.flags.target.as_ref().filter(can_borrow).filter(|_| headers::are_missing(error))?;
            retry.borrows_headers = true;
            format!("No standard headers for `{target}` are installed, so those of the host's C library stand in.")
        };
        retry.pipeline.notes.push(input::note(NoteKind::Repaired, None, message));
        Some(retry)
    }

    fn run(&self, job: &Job) -> Result<Execution> {
        let lines = Lines::DebugInfo { file: job.file_name() };
        let plan = match pipeline::default_level(&self.pipeline.passes) {
            Some(level) => self.inside_clang(job, level, lines)?,
            None => self.after_clang(job, lines)?,
        };
        job.run(Plan { source: self.source(job)?, ..plan })
    }

    /// The hints, as the preprocessor shows them. Its errors are left to the compilation, which will meet them too.
    fn source(&self, job: &Job) -> Result<Source> {
        let brings_text = |flag: &String| {
            ["-I", "-i", "--include", "-D", "-Xclang", "-Wp,"].iter().any(|start| flag.starts_with(start))
        };
        let is_own_header =
            |line: &str| line.contains("include") && line.trim_start().starts_with('#') && !line.contains('<');
        let text = &job.prepared.text;
        if !source::may_hold_hints(text) && !text.lines().any(is_own_header) && !self.flags.rest.iter().any(brings_text)
        {
            return Ok(Source::default());
        }
        let mut flags = self.stock_flags(job);
        flags.extend(["-E", "-w"].map(Into::into));
        let output = self.command(job, &flags)?.output()?;
        Ok(source::scan(&String::from_utf8_lossy(&output.stdout)))
    }

    fn inside_clang(&self, job: &Job, level: &str, lines: Lines) -> Result<Plan> {
        let Pipeline { passes, options, mut notes } = self.pipeline.clone();
        let link = self.flags.link_pipeline(level);
        if let Some(link) = &link {
            let message = format!(
                "With `-flto` the optimizer runs again when the program is linked, so `{link}` was traced too, on this \
                 file alone. In a real link, what is inlined from other files or into them can change the outcome."
            );
            notes.push(input::note(NoteKind::Pipeline, None, message));
        }
        let mut stock = self.stock_flags(job);
        stock.extend(options.iter().flat_map(|option| ["-mllvm".into(), option.clone()]));
        let command = self.command(job, &stock)?.args(job.toolchain.load_arguments("-fpass-plugin=")?);
        let invocation = Invocation {
            language: self.dialect.language(),
            passes,
            command: self.stock_command(job, stock),
            opt_options: options.into_iter().chain(self.flags.opt_options(job.toolchain.llvm)).collect(),
            notes,
            run_lines: Vec::new(),
        };
        Ok(Plan {
            command,
            lines,
            source: Source::default(),
            generator: Some(model::probe::Generator {
                in_clang: true,
                level: crate::codegen::level_for(&invocation.passes),
            }),
            link,
            probe_pipeline: format!("{}<{level}>", self.flags.pipeline_name()),
            invocation,
        })
    }

    fn after_clang(&self, job: &Job, lines: Lines) -> Result<Plan> {
        let mut stock = self.stock_flags(job);
        stock.extend(["-Xclang", "-disable-llvm-passes"].map(Into::into));
        let output = self.command(job, &stock)?.output()?;
        if !output.succeeded() {
            return Err(diagnose::refusal(&output, job.toolchain, job.engine.config.limits));
        }
        let mut pipeline = self.pipeline.clone();
        let front_end = self.stock_command(job, stock).join(" ");
        let message = format!(
            "Clang runs only its own pipelines, so `{}` ran in `opt`, on the unoptimized IR from `{front_end}`.",
            input::brief(&pipeline.passes)
        );
        pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
        pipeline.notes.extend(diagnose::warnings(&output.stderr, job.toolchain, &job.file_name()));
        pipeline.options.extend(self.flags.opt_options(job.toolchain.llvm));
        let mut plan = plan::in_opt(job, &output.stdout, pipeline, lines)?;
        plan.invocation.language = self.dialect.language();
        Ok(plan)
    }

    /// All that decides what clang prints.
    fn stock_flags(&self, job: &Job) -> Vec<String> {
        let mut stock = vec![self.flags.level.clone().unwrap_or_else(|| "-O2".into())];
        stock.extend(self.flags.target.iter().map(|target| format!("--target={target}")));
        if !job.local.is_some_and(|local| local.stock_names) {
            stock.push("-fno-discard-value-names".into());
        }
        stock.extend(self.flags.rest.iter().cloned());
        if !self.flags.has_debug_info() {
            stock.push("-gline-tables-only".into());
        }
        stock.extend(["-S", "-emit-llvm"].map(Into::into));
        stock
    }

    fn stock_command(&self, job: &Job, flags: Vec<String>) -> Vec<String> {
        let (driver, pasted) = if self.dialect == Dialect::C { ("clang", "input.c") } else { ("clang++", "input.cpp") };
        let name =
            job.path_on_disk().and_then(Path::file_name).map_or(pasted.into(), |name| name.to_string_lossy().into());
        [driver.into()].into_iter().chain(flags).chain([name]).collect()
    }

    fn command(&self, job: &Job, stock: &[String]) -> Result<sandbox::Command> {
        let Job { engine, toolchain, .. } = *job;
        let has_own_driver = self.dialect == Dialect::Cpp && toolchain.bin.join("clang++").exists();
        let mut command = engine.command(toolchain, if has_own_driver { "clang++" } else { "clang" }, job.control)?;
        if let Some(mut jail) = engine.jail(toolchain) {
            jail.readable.extend(headers::readable(toolchain)?);
            // The trace may be shared, and debug info names each header.
            let prefix = toolchain.bin.parent().unwrap_or(&toolchain.bin);
            command = command.jail(jail).arg(format!("-fdebug-prefix-map={}=/llvm", prefix.display()));
        }
        // The probe's pipes reach only a compiler that runs in the driver's own process.
        command = command.args(stock).args(["-fintegrated-cc1", "-fno-crash-diagnostics", "-fno-color-diagnostics"]);
        command = command.args(["-fdebug-compilation-dir=.", "-Qunused-arguments", "-o", "-"]);
        if self.borrows_headers {
            command = command.args(headers::borrow(toolchain, self.dialect, self.flags.target.as_deref())?);
        }
        if let Some(folder) = job.local.and_then(|local| local.build_folder.as_ref()) {
            command = command.current_dir(folder);
        }
        command = command.args(["-x", self.dialect.language().as_str()]);
        if let Some(path) = job.path_on_disk() {
            let reads_as_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
            return Ok(command.arg(if reads_as_flag { Path::new(".").join(path) } else { path.into() }));
        }
        let beside =
            job.local.and_then(|local| local.path.as_ref()?.parent()).filter(|folder| *folder != Path::new(""));
        let beside = beside.into_iter().flat_map(|folder| [OsString::from("-iquote"), folder.into()]);
        Ok(command.args(beside).arg("-").stdin(memory_file(job.bytes())?))
    }
}

fn explain(mut error: Error, job: &Job) -> Error {
    if let (Some(line), Some(column)) = (error.line, error.column) {
        error.column = job.prepared.user_place(line, column).map(|(_, column)| column);
    }
    if headers::are_missing(&error) {
        error.message += match job.local {
            _ if job.request.target.as_ref().is_some_and(|target| target.contains("-win")) => {
                "\nWindows' C library is not installed here: declare what the code needs from it."
            }
            Some(_) => "\nGive the build's flags after `--`, or its `--compile-commands`.",
            None => "\nOnly the standard headers are here: paste what the code needs from any other, or `clang -E` it.",
        };
    }
    error
}
