//! `passtrail trace`.

pub mod compile_commands;
mod functions;
mod run_args;
mod story;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use model::StepId;
use trail::Trail;

pub use functions::is_named;
pub use run_args::{Refusal, RunArgs};
pub use story::printable;

use super::toolchains::Format;
use super::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// IR, bitcode, C, C++ or Rust, as you have it; `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    run: RunArgs,
    /// Report only on these functions: names, mangled or not, or globs
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// In the text format, tell every event, harmless ones too
    #[arg(long)]
    all: bool,
    /// Write LLVM's final IR here
    #[arg(long, value_name = "PATH")]
    emit_ir: Option<PathBuf>,
    /// Write the assembly here; implies --codegen
    #[arg(long, value_name = "PATH")]
    emit_asm: Option<PathBuf>,
    /// Save the whole trace, for `passtrail open`
    #[arg(long, short, value_name = "FILE.trail")]
    output: Option<PathBuf>,
    /// Flags for clang or rustc
    #[arg(last = true, value_name = "FLAG")]
    clang_flags: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    for path in args.emit_ir.iter().chain(&args.emit_asm).chain(&args.output) {
        check_destination(path, &args.file)?;
    }
    let mut run = args.run;
    run.flags.extend(args.clang_flags);
    run.stock_names = args.emit_ir.is_some() || args.emit_asm.is_some();
    run.codegen |= args.emit_asm.is_some();
    let traced = match run.trace(&run.engine(), &args.file) {
        Ok(traced) => traced,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    if let Some(path) = &args.output {
        write(path, &traced.trail)?;
    }
    let trail = Trail::open(traced.trail)?;
    if let Some(path) = &args.emit_ir {
        // After a crash, the IR that the guilty pass or the code generator was given is what a bug report needs.
        let last = StepId::after(model::machine::codegen_steps(trail.outline()?).start.saturating_sub(1));
        write(path, &traced.ir.map_or_else(|| trail.module_text(last).map(String::into_bytes), Ok)?)?;
    }
    let assembly = trail.assembly()?;
    if let Some((path, assembly)) = args.emit_asm.as_ref().zip(assembly) {
        write(path, assembly.text.as_bytes())?;
    }

    let mut report = trail::report::report(&trail)?;
    if !args.functions.is_empty() {
        functions::keep(&mut report, trail.outline()?, &args.functions)?;
    }
    if !args.emit_ir.iter().chain(&args.emit_asm).any(|path| path == Path::new("-")) {
        let mut out = BufWriter::new(io::stdout().lock());
        let printed = match args.format {
            Format::Json => {
                serde_json::to_writer(&mut out, &report).map_err(io::Error::from).and_then(|()| writeln!(out))
            }
            Format::Text => {
                let colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
                story::tell(&mut out, &report, trail.outline()?, story::Style { all: args.all, colour })
            }
        };
        ignore_closed_pipe(printed.and_then(|()| out.flush()))?;
    }
    if args.emit_asm.is_some() && assembly.is_none() && report.failure.is_none() {
        let why = report.notes.iter().rfind(|note| note.kind == model::NoteKind::NoTarget);
        return Err(format!("there is no assembly to write. {}", why.map_or("", |note| &note.message)).into());
    }
    let Some(failure) = &report.failure else { return Ok(Exit::Done) };
    eprintln!("passtrail: {}", story::printable(&failure.message));
    Ok(Exit::LlvmFailed)
}

/// Finds before a long run what would go wrong after it.
fn check_destination(path: &Path, input: &Path) -> Result<(), String> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !folder.is_dir() || path.is_dir() {
        return Err(format!("cannot write {}: it is a folder, or its folder does not exist", path.display()));
    }
    if path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path && path.is_file())) {
        return Err(format!("{} is the input, and would be overwritten", path.display()));
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let written = match path == Path::new("-") {
        true => ignore_closed_pipe(io::stdout().write_all(bytes)),
        false => super::replacement::replace_file(path, bytes),
    };
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// `| head` is no error.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
