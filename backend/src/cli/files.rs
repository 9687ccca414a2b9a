//! What `check`, `compare` and `reduce` share: each takes an input to trace, or a trace that was saved.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use engine::Engine;
use model::Track;
use trail::Trail;

use crate::cli::trace::{Refusal, RunArgs, ignore_closed_pipe};

pub fn trail_of(run: &RunArgs, engine: &Engine, file: &Path) -> Result<Trail, Refusal> {
    if !is_saved_trace(file) {
        return Trail::open(run.trace(engine, file)?.trail).map_err(|error| refusal(file, error));
    }
    let bytes = fs::read(file).map_err(|error| refusal(file, format!("cannot read it: {error}")))?;
    Trail::open(bytes).and_then(|trail| trail.verify().map(|()| trail)).map_err(|error| refusal(file, error))
}

/// Only a plain file is looked into, as a pipe can be read just once.
pub fn is_saved_trace(file: &Path) -> bool {
    let mut start = [0; trail::container::MAGIC.len()];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *trail::container::MAGIC
}

/// A saved trace may be a stranger's, and so may the passes and options that it would give LLVM.
pub fn engine_to_rerun(engine: Engine, file: &Path) -> Engine {
    if !is_saved_trace(file) {
        return engine;
    }
    Engine::new(engine::Config { untrusted: true, jailed: sandbox::check_jail().is_ok(), ..engine.config().clone() })
}

/// The class that must be tracked for a key to have any events.
pub fn class_of_key(glob: &str) -> Option<Track> {
    match glob.trim_start_matches('!') {
        "dbg" => Some(Track::Dbg),
        "variable" => Some(Track::Variables),
        glob if glob.starts_with("flag.") || glob == "flag*" => Some(Track::Flags),
        glob => glob.starts_with("attribute").then_some(Track::Attributes),
    }
}

pub fn refusal(file: &Path, cause: impl ToString) -> Refusal {
    Refusal { file: file.into(), error: engine::Error::input(cause.to_string()) }
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    ignore_closed_pipe(write(&mut out).and_then(|()| out.flush()))
}
