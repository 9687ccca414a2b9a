//! `passtrail check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use engine::Engine;
use whatif::check::{Baseline, CheckedFile, Keys};
use whatif::counted;

use super::trace::{RunArgs, printable};
use super::{Exit, Outcome};
use crate::cli::files::{self, print};

#[derive(clap::Args)]
pub struct Args {
    /// IR, bitcode, C, C++ or saved traces
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    /// Check only these keys, such as 'llvm.loop.*' [default: all]
    #[arg(long = "key", value_name = "GLOB")]
    keys: Vec<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Do not fail on the warnings that this file accepts
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Make the baseline accept the warnings that there are now
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn run(mut args: Args) -> Outcome {
    let keys = Keys(args.keys.clone());
    let mut baseline = match &args.baseline {
        Some(path) => read_baseline(path, args.update_baseline)?,
        None => Baseline::default(),
    };
    args.run.track.extend(keys.0.iter().filter_map(|key| files::class_of_key(key)));
    let mut seen = std::collections::HashSet::new();
    args.files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    let (mut checked, exits): (Vec<_>, Vec<_>) = check_all(&args, &keys).into_iter().unzip();

    let mut gone = 0;
    for (file, path) in checked.iter_mut().zip(&args.files) {
        let name = name_in_baseline(path, args.baseline.as_deref());
        match &file.error {
            Some(error) => eprintln!("passtrail: {error}"),
            None if args.update_baseline => baseline.accept(&name, &keys, &file.warnings),
            None => {}
        }
        let unused = baseline.mark(&name, &keys, &mut file.warnings);
        gone += if file.error.is_none() { unused } else { 0 };
    }
    if let Some(path) = args.baseline.as_ref().filter(|_| args.update_baseline) {
        replace(path, &baseline.text()).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }

    print(|out| match args.format {
        Format::Text => tell(out, &checked, gone),
        Format::Json => writeln!(out, "{:#}", serde_json::json!({"files": checked})),
        Format::Sarif => writeln!(out, "{:#}", whatif::check::sarif(&checked)),
    })?;
    let found = checked.iter().any(|file| file.new_warnings().next().is_some());
    Ok(exits.into_iter().fold(if found { Exit::Found } else { Exit::Done }, Exit::max))
}

/// A run keeps two cores busy, with LLVM on one and the analysis on the other.
fn check_all(args: &Args, keys: &Keys) -> Vec<(CheckedFile, Exit)> {
    let engine = args.run.engine();
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)).min(args.files.len());
    let mut results = vec![(CheckedFile::default(), Exit::Done); args.files.len()];
    let queue = Mutex::new(args.files.iter().zip(&mut results));
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((path, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    *result = check(&args.run, &engine, path, keys);
                }
            });
        }
    });
    results
}

fn check(run: &RunArgs, engine: &Engine, path: &Path, keys: &Keys) -> (CheckedFile, Exit) {
    let file = path.strip_prefix(".").unwrap_or(path).display().to_string();
    let found = files::trail_of(run, engine, path).and_then(|trail| {
        let warnings = whatif::check::warnings(&trail, keys).map_err(|error| files::refusal(path, error))?;
        Ok((warnings, trail.run().failure.clone()))
    });
    let (warnings, error, exit) = match found {
        Ok((warnings, None)) => (warnings, None, Exit::Done),
        Ok((warnings, Some(failure))) => {
            (warnings, Some(format!("{file}: {}", printable(&failure.message))), Exit::LlvmFailed)
        }
        Err(refusal) => (Vec::new(), Some(refusal.to_string()), refusal.exit()),
    };
    (CheckedFile { file, error, warnings }, exit)
}

fn tell(out: &mut dyn Write, checked: &[CheckedFile], gone: usize) -> io::Result<()> {
    let mut new = 0;
    for file in checked {
        for warning in file.new_warnings() {
            let line = warning.line.map(|line| format!(":{line}")).unwrap_or_default();
            writeln!(out, "{}", printable(&format!("{}{line}: warning: {warning}", file.file)))?;
            new += 1;
        }
    }
    let whole = checked.iter().filter(|file| file.error.is_none()).count();
    write!(out, "Checked {}: {}", counted(whole, "file"), counted(new, "warning"))?;
    let accepted = checked.iter().map(|file| file.warnings.len()).sum::<usize>() - new;
    if accepted > 0 {
        write!(out, ", and {accepted} that the baseline accepts")?;
    }
    write!(out, ".")?;
    if whole < checked.len() {
        write!(out, " {} could not be checked to the end.", counted(checked.len() - whole, "file"))?;
    }
    if gone > 0 {
        write!(out, " The baseline has {} no longer given; --update-baseline prunes it.", counted(gone, "warning"))?;
    }
    writeln!(out)
}

fn read_baseline(path: &Path, may_be_new: bool) -> Result<Baseline, String> {
    let baseline = match fs::read_to_string(path) {
        Ok(text) => Baseline::parse(&text),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(format!("cannot read it: {error}")),
        Err(_) if may_be_new => Ok(Baseline::default()),
        Err(_) => Err("there is no such baseline; --update-baseline makes one".to_owned()),
    };
    baseline.map_err(|cause| format!("{}: {cause}", path.display()))
}

/// The same from whichever folder the check is run, and wherever the repository is.
fn name_in_baseline(file: &Path, baseline: Option<&Path>) -> String {
    let within_its_folder = || {
        let folder = folder_of(baseline?).canonicalize().ok()?;
        Some(file.canonicalize().ok()?.strip_prefix(folder).ok()?.to_owned())
    };
    within_its_folder().unwrap_or_else(|| file.to_owned()).display().to_string()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// All at once, so that a full disk cannot leave half a baseline.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions =
        fs::metadata(path).map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| old.permissions());
    let mut new = tempfile::Builder::new().permissions(permissions).tempfile_in(folder_of(path))?;
    new.write_all(text.as_bytes())?;
    new.persist(path)?;
    Ok(())
}
