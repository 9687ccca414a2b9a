//! The flags that say what to run, shared by every command that traces a file.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, fs, io, thread};

use engine::{Control, Engine, ErrorKind, Local, Traced};
use model::rule::Rule;
use model::run::TraceRequest;
use model::{Language, Track};

use super::compile_commands::{Database, Entry, with_response_files};
use super::story;
use crate::cli::Exit;
use crate::cli::toolchains::ToolchainArgs;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunArgs {
    /// The pipeline, as for `opt -passes=`, or a flat list, or `-O3` [default: the input's RUN line, else default<O2>; O3 for Rust]
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    pub passes: Option<String>,
    /// LLVM's major version [default: the newest]
    #[arg(long, value_name = "N")]
    pub llvm: Option<u32>,
    /// Also track: flags, variables, attributes, dbg, trip-counts, blocks, instructions
    #[arg(long, value_name = "CLASS,…", value_delimiter = ',')]
    pub track: Vec<Track>,
    /// A what-if rule, such as 'llvm.loop.unroll.*:split=inner'
    #[arg(long = "rule", value_name = "KEY-GLOB:WHEN=ACTION")]
    pub rules: Vec<Rule>,
    /// On each drop, name the functions of LLVM or of your plugin that erased or replaced its carrier
    #[arg(long)]
    pub backtrace: bool,
    /// ir, c, c++ or rust [default: by the file's name and content]
    #[arg(long)]
    pub language: Option<Language>,
    /// A target triple, in place of the input's
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// A CPU, in place of the input's
    #[arg(long)]
    pub cpu: Option<String>,
    /// One of LLVM's options, such as -force-vector-width=4
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    pub options: Vec<String>,
    /// A flag for clang or rustc, such as -ffast-math
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub flags: Vec<String>,
    /// Take the file's flags from this compile_commands.json, or from the one in this folder
    #[arg(long, value_name = "PATH")]
    pub compile_commands: Option<PathBuf>,
    /// Which of a lit test's RUN lines to follow, from 1
    #[arg(long, value_name = "N")]
    pub run_line: Option<u32>,
    /// Go on through the code generator, to the assembly
    #[arg(long)]
    pub codegen: bool,
    /// Stop LLVM after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// Stop LLVM when it holds this much memory
    #[arg(long, value_name = "MIB")]
    pub memory_limit: Option<u64>,
    #[command(flatten)]
    pub toolchains: ToolchainArgs,
    #[arg(skip)]
    pub stock_names: bool,
    #[arg(skip)]
    pub skips_cures: bool,
    #[arg(skip)]
    pub hides_progress: bool,
    /// The entry of `compile_commands` to follow, in place of the file's first.
    #[arg(skip)]
    pub entry: Option<Entry>,
}

/// Why a file has no trace. It reads `FILE:LINE:COLUMN: cause`, as editors expect.
#[derive(Debug, thiserror::Error)]
pub struct Refusal {
    pub file: PathBuf,
    pub error: engine::Error,
}

impl RunArgs {
    pub fn engine(&self) -> Engine {
        let memory = self.memory_limit.map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        let limits = engine::Limits { time: self.time_limit, memory, trace_size: None };
        Engine::new(engine::Config { limits, ..self.toolchains.config() })
    }

    /// All but the source.
    pub fn request(&self) -> TraceRequest {
        TraceRequest {
            passes: self.passes.clone(),
            llvm: self.llvm,
            language: self.language,
            track: self.track.clone(),
            rules: self.rules.clone(),
            backtrace: self.backtrace,
            target: self.target.clone(),
            cpu: self.cpu.clone(),
            flags: self.flags.clone(),
            options: self.options.clone(),
            run_line: self.run_line,
            codegen: self.codegen,
            ..TraceRequest::default()
        }
    }

    /// Traces a file, or standard input for `-`.
    pub fn trace(&self, engine: &Engine, file: &Path) -> Result<Traced, Refusal> {
        self.trace_request(engine, file, self.request())
    }

    /// The same, with a variation of [`RunArgs::request`].
    pub fn trace_request(&self, engine: &Engine, file: &Path, mut request: TraceRequest) -> Result<Traced, Refusal> {
        let traced = self.open(file, &mut request).and_then(|local| {
            let control = Control::default();
            let trace = || engine.trace_local(&request, &local, &control);
            if self.hides_progress { trace() } else { with_progress(&control, trace) }
        });
        traced.map_err(|error| Refusal { file: file.into(), error })
    }

    fn open(&self, file: &Path, request: &mut TraceRequest) -> engine::Result<Local> {
        let bytes = read(file).map_err(|error| engine::Error::input(format!("cannot read it: {error}")))?;
        // A pipe cannot be read a second time.
        let path = Some(file.to_owned()).filter(|file| file != Path::new("-") && file.is_file());
        let mut local =
            Local { bytes, path, build_folder: None, stock_names: self.stock_names, skips_cures: self.skips_cures };
        request.flags =
            with_response_files(std::mem::take(&mut request.flags), Path::new(".")).map_err(engine::Error::input)?;
        if let Some(entry) = self.entry_for(file).map_err(engine::Error::input)? {
            // A pipeline that was asked for by name overrides the build's level.
            let flags = entry.flags.into_iter().filter(|flag| request.passes.is_none() || !flag.starts_with("-O"));
            request.flags.splice(0..0, flags.collect::<Vec<_>>());
            request.language = request.language.or((entry.is_cpp && !names_language(request)).then_some(Language::Cpp));
            (local.path, local.build_folder) = (Some(entry.file), Some(entry.folder));
        }
        if !names_language(request) {
            request.language = request.language.or_else(|| Language::of_extension(file.extension()?.to_str()?));
        }
        Ok(local)
    }

    fn entry_for(&self, file: &Path) -> Result<Option<Entry>, String> {
        let (None, Some(database)) = (&self.entry, &self.compile_commands) else { return Ok(self.entry.clone()) };
        let database = Database::read(database)?;
        let entries = database.entries_for(file)?;
        if entries.len() > 1 {
            eprintln!(
                "passtrail: the build compiles this file {} times; this is the first, and `check` takes all",
                entries.len()
            );
        }
        entries.first().map(|first| first.entry()).transpose()
    }
}

impl Refusal {
    pub fn exit(&self) -> Exit {
        if matches!(self.error.kind, ErrorKind::Stopped(_)) { Exit::LlvmFailed } else { Exit::BadInput }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engine::Error { kind, message, line, column } = &self.error;
        if *kind != ErrorKind::System {
            let name = if self.file == Path::new("-") { Path::new("<stdin>") } else { &self.file };
            let place: String = line.iter().chain(column).map(|number| format!(":{number}")).collect();
            write!(f, "{}{place}: ", story::printable(&name.to_string_lossy()))?;
        }
        f.write_str(&story::printable(message))
    }
}

fn names_language(request: &TraceRequest) -> bool {
    request.flags.iter().any(|flag| flag.starts_with("-x"))
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    if file != Path::new("-") {
        return fs::read(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Shows on a terminal how a long run stands.
fn with_progress<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut bar = None;
            while finished.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                let engine::Progress { steps, pass: Some(pass) } = control.progress() else { continue };
                bar.get_or_insert_with(indicatif::ProgressBar::new_spinner)
                    .set_message(format!("step {steps}: {pass}"));
            }
            bar.inspect(indicatif::ProgressBar::finish_and_clear);
        });
        let done = work();
        drop(working);
        done
    })
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| format!("`{text}` is not a number of seconds"))
}
