//! What `check` is to trace: each file once for each of its entries in a build, or each of its RUN lines.

use std::path::{Path, PathBuf};
use std::{fs, io};

use engine::Engine;
use model::Language;

use crate::cli::trace::compile_commands::{Database, Entry, Listed};

#[derive(Debug, PartialEq)]
pub struct Unit {
    /// As the user would name it.
    pub path: PathBuf,
    /// `Err` if the build has none that can be used.
    pub entry: Option<Result<Entry, String>>,
    pub run_line: Option<u32>,
}

/// `named` holds files and folders. With none, it is the whole build.
pub fn of_build(named: &[PathBuf], database: &Path) -> Result<Vec<Unit>, String> {
    let database = Database::read(database)?;
    let unit = |path, entry| Unit { path, entry: Some(entry), run_line: None };
    let listed = |each: &Listed| unit(from_here(&each.path()), each.entry());
    let mut units: Vec<_> = database.sources().filter(|_| named.is_empty()).map(listed).collect();
    for path in named {
        if let Some(folder) = path.canonicalize().ok().filter(|path| path.is_dir()) {
            units.extend(database.sources().filter(|each| each.path().starts_with(&folder)).map(listed));
            continue;
        }
        match database.entries_for(path) {
            Ok(entries) => units.extend(entries.into_iter().map(|each| unit(path.clone(), each.entry()))),
            Err(cause) => units.push(unit(path.clone(), Err(cause))),
        }
    }
    if units.is_empty() {
        return Err(format!(
            "the build has no C or C++ file{}",
            if named.is_empty() { "" } else { " in those folders" }
        ));
    }
    let mut seen = std::collections::HashSet::new();
    units.retain(|unit| seen.insert((real_path(&unit.path), format!("{:?}", unit.entry))));
    Ok(units)
}

pub fn of_files(named: &[PathBuf]) -> Result<Vec<Unit>, String> {
    let mut files = Vec::new();
    for path in named {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let count = files.len();
        add_folder(path, &mut files).map_err(|error| format!("{}: cannot read it: {error}", path.display()))?;
        if files.len() == count {
            return Err(format!("{}: this folder holds no IR, bitcode or source file", path.display()));
        }
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(real_path(file)));
    Ok(files.into_iter().map(|path| Unit { path, entry: None, run_line: None }).collect())
}

pub fn with_all_run_lines(units: Vec<Unit>, engine: &Engine, llvm: Option<u32>, codegen: bool) -> Vec<Unit> {
    let each = |unit: Unit| {
        // What cannot be read is reported when it is traced.
        let bytes = if unit.entry.is_none() && unit.path.is_file() { fs::read(&unit.path).ok() } else { None };
        match bytes.and_then(|bytes| engine.count_run_lines(&bytes, llvm, codegen).ok()) {
            None | Some(0) => vec![unit],
            Some(count) => {
                (1..=count).map(|line| Unit { path: unit.path.clone(), entry: None, run_line: Some(line) }).collect()
            }
        }
    };
    units.into_iter().flat_map(each).collect()
}

/// A path relative to the current folder, if it is in there.
pub fn from_here(path: &Path) -> PathBuf {
    let path = real_path(path);
    let here = real_path(Path::new("."));
    path.strip_prefix(here).map_or_else(|_| path.clone(), Into::into)
}

pub fn real_path(path: &Path) -> PathBuf {
    let by_its_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(by_its_folder).unwrap_or_else(|| path.into())
}

/// Leaves out hidden folders, links to folders, and headers.
fn add_folder(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        let extension = path.extension().and_then(|end| end.to_str()).unwrap_or("");
        if entry.file_type()?.is_dir() {
            add_folder(&path, files)?;
        } else if matches!(extension, "ll" | "bc")
            || (extension != "hpp" && Language::of_extension(extension).is_some())
        {
            files.push(path);
        }
    }
    Ok(())
}
