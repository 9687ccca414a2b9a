//! Traces the units side by side, and gathers their warnings by file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use engine::Engine;
use indicatif::{ProgressBar, ProgressStyle};
use model::NoteKind;
use whatif::check::{CheckedFile, Scope};

use super::units::{Unit, from_here, real_path};
use crate::cli::Exit;
use crate::cli::files;
use crate::cli::trace::{Refusal, RunArgs, printable};

/// A file that was traced, or a header in which such a file has hints.
pub struct Checked {
    pub path: PathBuf,
    pub file: CheckedFile,
    pub exit: Exit,
    pub is_header: bool,
}

pub fn check_all(units: &[Unit], run: &RunArgs, engine: &Engine, scope: &Scope, jobs: usize) -> Vec<Checked> {
    // It draws only on a terminal.
    let bar = if units.len() > 1 { ProgressBar::new(units.len() as u64) } else { ProgressBar::hidden() };
    if let Ok(style) = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}") {
        bar.set_style(style);
    }
    let mut results: Vec<Vec<Checked>> = units.iter().map(|_| Vec::new()).collect();
    let queue = Mutex::new(units.iter().zip(&mut results));
    thread::scope(|threads| {
        for _ in 0..jobs.min(units.len()) {
            threads.spawn(|| {
                while let Some((unit, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    bar.set_message(printable(&unit.path.display().to_string()));
                    let run = RunArgs {
                        run_line: unit.run_line.or(run.run_line),
                        hides_progress: units.len() > 1,
                        ..run.clone()
                    };
                    *result = check(unit, run, engine, scope, &bar).unwrap_or_else(|refusal| {
                        let mut own = Checked::new(&unit.path, false);
                        (own.file.error, own.exit) = (Some(refusal.to_string()), refusal.exit());
                        vec![own]
                    });
                    bar.inc(1);
                }
            });
        }
    });
    bar.finish_and_clear();
    merged(results.into_iter().flatten())
}

/// The unit's own file, and then its headers.
fn check(
    unit: &Unit,
    mut run: RunArgs,
    engine: &Engine,
    scope: &Scope,
    bar: &ProgressBar,
) -> Result<Vec<Checked>, Refusal> {
    run.entry = unit.entry.clone().transpose().map_err(|cause| files::refusal(&unit.path, cause))?;
    run.skips_cures = !scope.hints;
    let trail = files::trail_of(&run, engine, &unit.path)?;
    let mut own = Checked::new(&unit.path, false);
    let traced = trail.run();
    if !scope.hints && scope.keys.is_empty() {
        own.file.unwatched = trail::unwatched(&trail).map_err(|error| files::refusal(&unit.path, error))?;
    }
    if let Some(failure) = &traced.failure {
        (own.file.error, own.exit) =
            (Some(format!("{}: {}", own.file.file, printable(&failure.message))), Exit::LlvmFailed);
    }
    for note in traced.notes.iter().filter(|note| note.kind == NoteKind::RunLine && traced.run_lines.is_empty()) {
        bar.suspend(|| eprintln!("{}", printable(&format!("{}: note: {}", own.file.file, note.message))));
    }

    let folder = run.entry.as_ref().map_or(Path::new("."), |entry| &entry.folder);
    let mut headers: Vec<Checked> = Vec::new();
    // A header whose hints all hold is still one that was checked, as far as a baseline goes.
    for place in trail
        .verdicts()
        .iter()
        .filter(|verdict| scope.hints && verdict.in_header)
        .filter_map(|verdict| verdict.location.as_ref())
    {
        if headers.last().is_none_or(|last| last.path != from_here(&folder.join(&place.file))) {
            headers.push(Checked::new(&from_here(&folder.join(&place.file)), true));
        }
    }
    let mut warnings = whatif::check::warnings(&trail, scope).map_err(|error| files::refusal(&unit.path, error))?;
    if scope.weighs_drops {
        crate::cli::matter::weigh(&run, engine, &unit.path, &trail, &mut warnings)?;
    }
    for mut warning in warnings {
        warning.run_line = unit.run_line;
        let mut header = None;
        if let Some(place) = warning.location.as_mut().filter(|_| traced.language.is_compiled()) {
            let path = folder.join(&place.file);
            // A `#line` can name a file that is not here, such as the grammar that a parser was made from.
            let is_known = path.is_file() || warning.in_header;
            warning.in_header = is_known && real_path(&path) != real_path(&unit.path);
            place.file = if warning.in_header { from_here(&path).display().to_string() } else { own.file.file.clone() };
            header = headers.iter_mut().find(|header| warning.in_header && header.file.file == place.file);
            if header.is_some() {
                warning.line = Some(place.line);
            }
        }
        header.unwrap_or(&mut own).file.warnings.push(warning);
    }
    Ok([own].into_iter().chain(headers).collect())
}

fn merged(all: impl Iterator<Item = Checked>) -> Vec<Checked> {
    let (mut files, mut positions) = (Vec::<Checked>::new(), HashMap::new());
    for each in all {
        let position = *positions.entry(real_path(&each.path)).or_insert(files.len());
        match files.get_mut(position) {
            Some(known) => {
                known.file.merge(each.file);
                (known.exit, known.is_header) = (known.exit.max(each.exit), known.is_header && each.is_header);
            }
            None => files.push(each),
        }
    }
    files
}

impl Checked {
    fn new(path: &Path, is_header: bool) -> Self {
        let file = path.strip_prefix(".").unwrap_or(path).display().to_string();
        Checked { path: path.into(), file: CheckedFile { file, ..CheckedFile::default() }, exit: Exit::Done, is_header }
    }
}
