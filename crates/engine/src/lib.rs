//! From a user's text, through real LLVM, to a trace. This crate knows nothing of HTTP or terminals.
//!
//! A request goes through `input` (what did the user mean?), its `language`, `pipeline` and `plan` (which
//! command says that?), `execution` and `watch` (run it and analyse what the probe reports), `diagnose` (what went
//! wrong?) and `verdict` (what became of each hint?). `trace` joins them, and none of them imports it.

pub mod input;

mod backtrace;
mod budget;
mod codegen;
mod control;
mod diagnose;
mod error;
mod execution;
mod job;
mod language;
mod offer;
mod pipeline;
mod plan;
mod tool;
mod toolchain;
mod trace;
mod verdict;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Result};
pub use job::Local;
pub use toolchain::{Plugin, Toolchain, Unusable};
pub use trace::Traced;

/// Runs LLVM. Every method blocks, and any number of threads may share one engine.
pub struct Engine {
    config: Config,
    finder: toolchain::Finder,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Prefixes, `bin` folders or paths of `llvm-config`. They come before those of `PASSTRAIL_TOOLCHAINS`, and the
    /// first is the default.
    pub toolchains: Vec<PathBuf>,
    pub plugins: Vec<Plugin>,
    /// Where probes are built. Defaults to `passtrail` in the user's cache folder.
    pub cache: Option<PathBuf>,
    pub limits: Limits,
    /// Requests come from strangers: accept only passes, options and flags that touch no file and run no program.
    pub untrusted: bool,
    pub jailed: bool,
}

/// For one run of LLVM, and for its analysis as `budget.rs` says. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub time: Option<Duration>,
    /// In bytes.
    pub memory: Option<u64>,
    /// In bytes. The trace is cut at the first step that goes past it.
    pub trace_size: Option<u64>,
}

impl Engine {
    /// Starts nothing, and succeeds with no LLVM installed.
    pub fn new(config: Config) -> Self {
        Engine { finder: toolchain::Finder::new(&config), config }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The toolchains that work now, one for each major version: the default one, then newest first.
    pub fn toolchains(&self) -> Vec<Arc<Toolchain>> {
        self.finder.survey().0
    }

    /// The toolchains that were named or found but cannot work, with what each lacks.
    pub fn unusable_toolchains(&self) -> Vec<Unusable> {
        self.finder.survey().1
    }

    /// The toolchain of a major version, or the default one.
    pub fn toolchain(&self, llvm: Option<u32>) -> Result<Arc<Toolchain>> {
        self.finder.choose(llvm)
    }
}
