//! `passtrail check`.

mod traces;
mod units;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use whatif::check::{Baseline, CheckedFile, Scope};
use whatif::counted;

use super::trace::{RunArgs, printable};
use super::{Exit, Outcome};
use crate::cli::files::{self, print};
use traces::Checked;

#[derive(clap::Args)]
pub struct Args {
    /// IR, bitcode, source, saved traces, or folders [default: the whole build of --compile-commands]
    #[arg(required_unless_present = "compile_commands", value_name = "FILE|FOLDER")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    /// Fail on the source's hints that were refused, lost or ignored, and on nothing else
    #[arg(long)]
    hints: bool,
    /// Put each drop back, and list first those that then change the machine code; implies --codegen
    #[arg(long)]
    did_it_matter: bool,
    /// Follow every RUN line of a lit test, not only the first
    #[arg(long, conflicts_with_all = ["run_line", "passes"])]
    all_run_lines: bool,
    /// How many files to trace at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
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
    let scope = Scope { keys: args.keys.clone(), hints: args.hints, weighs_drops: args.did_it_matter };
    args.run.codegen |= args.did_it_matter;
    let mut baseline = match &args.baseline {
        Some(path) => read_baseline(path, args.update_baseline)?,
        None => Baseline::default(),
    };
    // A verdict needs no class but those that are always tracked.
    args.run.track.extend(scope.keys.iter().filter(|_| !scope.hints).filter_map(|key| files::class_of_key(key)));
    let engine = args.run.engine();
    let mut units = match &args.run.compile_commands {
        Some(database) => units::of_build(&args.files, database)?,
        None => units::of_files(&args.files)?,
    };
    if args.all_run_lines {
        units = units::with_all_run_lines(units, &engine, args.run.llvm, args.run.codegen);
    }
    let names_level = |flags: &[String]| flags.iter().any(|flag| flag.starts_with("-O"));
    let entries = units.iter().filter_map(|unit| unit.entry.as_ref()?.as_ref().ok());
    let unoptimized = entries.filter(|entry| !names_level(&entry.flags)).count();
    if unoptimized > 0 && args.run.passes.is_none() && !names_level(&args.run.flags) {
        let files = counted(unoptimized, "file");
        eprintln!(
            "passtrail: the build has no -O flag for {files}, which it leaves unoptimized; -O2 is checked instead"
        );
    }
    let jobs = args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let mut all = traces::check_all(&units, &args.run, &engine, &scope, jobs);

    let mut gone = 0;
    // A file that failed may hold the only use of a header's hint.
    let is_whole = all.iter().all(|each| each.file.error.is_none());
    for Checked { path, file, is_header, .. } in &mut all {
        let name = name_in_baseline(path, args.baseline.as_deref());
        let is_settled = file.error.is_none() && (is_whole || !*is_header);
        if let Some(error) = &file.error {
            eprintln!("passtrail: {error}");
        }
        if args.update_baseline && is_settled {
            baseline.accept(&name, &scope, &file.warnings);
        }
        let unused = baseline.mark(&name, &scope, &mut file.warnings);
        gone += if is_settled { unused } else { 0 };
    }
    all.retain(|each| !each.is_header || !each.file.warnings.is_empty());
    let headers = all.iter().filter(|each| each.is_header).count();
    let (checked, exits): (Vec<_>, Vec<_>) = all.into_iter().map(|each| (each.file, each.exit)).unzip();
    if let Some(path) = args.baseline.as_ref().filter(|_| args.update_baseline) {
        replace(path, &baseline.text()).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }

    print(|out| match args.format {
        Format::Text => tell(out, &checked, headers, gone),
        Format::Json => writeln!(out, "{:#}", serde_json::json!({"files": checked})),
        Format::Sarif => writeln!(out, "{:#}", whatif::check::sarif(&checked)),
    })?;
    let found = checked.iter().any(|file| file.new_warnings().next().is_some());
    Ok(exits.into_iter().fold(if found { Exit::Found } else { Exit::Done }, Exit::max))
}

/// The inputs in a folder, and in those below it.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, String> {
    Ok(units::of_files(&[folder.into()])?.into_iter().map(|unit| unit.path).collect())
}

fn tell(out: &mut dyn Write, checked: &[CheckedFile], headers: usize, gone: usize) -> io::Result<()> {
    let (mut ranked, mut in_headers, mut minor) = (Vec::new(), HashSet::new(), BTreeMap::<_, Vec<_>>::new());
    for file in checked {
        for warning in file.new_warnings() {
            let (path, line) = warning.place(&file.file);
            // Every file that includes a header can have its warning.
            if warning.in_header
                && !in_headers.insert((path, line, warning.kind, &warning.key, &warning.hint, &warning.pass))
            {
                continue;
            }
            if warning.minor {
                minor.entry(path).or_default().push(line.unwrap_or(0));
                continue;
            }
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let (rank, effect) = match warning.changes_code {
                Some(true) => (0, " Putting it back changes the machine code."),
                None => (1, ""),
                Some(false) => (2, " The machine code is the same with it put back."),
            };
            let text = printable(&format!("{path}{line}: warning: {warning}{effect}"));
            ranked.push(((rank, Reverse(warning.count)), text));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.iter().try_for_each(|(_, line)| writeln!(out, "{line}"))?;
    tell_minor(out, &minor)?;
    let new = ranked.len() + minor.values().map(Vec::len).sum::<usize>();
    let failed = checked.iter().filter(|file| file.error.is_some()).count();
    let whole = checked.len() - headers - failed;
    write!(out, "Checked {}: {}", counted(whole, "file"), counted(new, "warning"))?;
    let accepted = checked.iter().flat_map(|file| &file.warnings).filter(|warning| warning.accepted).count();
    if accepted > 0 {
        write!(out, ", and {accepted} that the baseline accepts")?;
    }
    write!(out, ".")?;
    let unwatched: BTreeSet<_> = checked.iter().flat_map(|file| &file.unwatched).copied().collect();
    if new == 0 && !unwatched.is_empty() {
        write!(out, " {}", model::unwatched::sentence(&Vec::from_iter(unwatched)))?;
    }
    if failed > 0 {
        write!(out, " {} could not be checked to the end.", counted(failed, "file"))?;
    }
    if gone > 0 {
        write!(out, " The baseline has {} no longer given; --update-baseline prunes it.", counted(gone, "warning"))?;
    }
    writeln!(out)
}

/// Code that puts `restrict` on locals does so all over. Those with no known cost call for one decision, and take one line.
fn tell_minor(out: &mut dyn Write, lines: &BTreeMap<&str, Vec<u32>>) -> io::Result<()> {
    let Some((path, own)) = lines.first_key_value() else { return Ok(()) };
    let others = match (lines.values().map(Vec::len).sum::<usize>() - 1, lines.len()) {
        (0, _) => String::new(),
        (more, 1) => format!(" and in {} of this file", counted(more, "more line")),
        (more, files) => format!(" and in {}, in {files} files", counted(more, "more line")),
    };
    writeln!(
        out,
        "{}:{}: warning: ignored `restrict`, here{others}: clang heeds it only on a function's parameters. We found no \
         loop that pays for that, so a --baseline may as well accept it. --format json lists each.",
        printable(path),
        own[0]
    )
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
