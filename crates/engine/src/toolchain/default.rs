//! Which toolchain runs a request that names none: the newest whose probe can be built.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Finder, Toolchain, write_whole};
use crate::{Engine, Result};

/// The probe has been compiled against every version up to this one.
const NEWEST_TESTED: u32 = 22;

/// What is known of a toolchain's probe, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// It is built, or its LLVM is one that it is known to compile for.
    Sound,
    /// Its LLVM is newer than any that was tested, and nobody has built it yet.
    Untried,
    Failed,
}

impl Engine {
    /// As [`Engine::toolchain`], but it builds no probe to learn whether the default can work.
    pub fn toolchain_as_listed(&self, llvm: Option<u32>) -> Result<Arc<Toolchain>> {
        self.finder.first_listed(llvm)
    }
}

impl Finder {
    pub fn choose(&self, llvm: Option<u32>) -> Result<Arc<Toolchain>> {
        let listed = self.first_listed(llvm)?;
        if llvm.is_some() || self.has_own() || listed.has_probe() {
            return Ok(listed);
        }
        let Err(fault) = listed.prepare() else { return Ok(listed) };
        let mut others = self.survey().0.into_iter().filter(|other| other.llvm != listed.llvm);
        // If none works, the run reports what is wrong with the first.
        let Some(next) = others.find(|other| other.standing() != Standing::Failed && other.prepare().is_ok()) else {
            return Ok(listed);
        };
        let _ = writeln!(std::io::stderr(), "passtrail: {fault}\npasstrail: LLVM {} is the default instead", next.llvm);
        Ok(next)
    }
}

impl Toolchain {
    /// Builds the probe, and notes a failure for later processes, which then put this toolchain last.
    pub fn prepare(&self) -> Result<()> {
        let built = self.probe().map(drop);
        let _ = match &built {
            Ok(()) => fs::remove_file(self.failure_note()),
            Err(fault) => write_whole(&self.failure_note(), fault.message.as_bytes()),
        };
        built
    }

    /// Why it comes after older toolchains, if it does.
    pub fn caveat(&self) -> Option<&'static str> {
        match self.standing() {
            Standing::Sound => None,
            Standing::Untried => Some("untested version; --prepare tries its probe"),
            Standing::Failed => Some("its probe failed; --prepare tries again"),
        }
    }

    pub(super) fn standing(&self) -> Standing {
        let has_failed = self.failure_note().exists();
        if (!has_failed && self.llvm <= NEWEST_TESTED) || self.has_probe() {
            return Standing::Sound;
        }
        if has_failed { Standing::Failed } else { Standing::Untried }
    }

    fn failure_note(&self) -> PathBuf {
        self.cache.0.join(concat!("probe-failed-", env!("CARGO_PKG_VERSION"), ".txt"))
    }
}
