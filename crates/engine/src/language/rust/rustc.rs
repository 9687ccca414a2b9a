//! Finds a rustc that the probe can be loaded into. rustc brings its own LLVM and none of its headers, so the probe is
//! that of an installed toolchain of the same major version.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::{Engine, Error, Result, Toolchain};

const ADVICE: &str = "Install a Rust whose LLVM has the major version of an installed toolchain, such as Rust 1.96 for \
                      LLVM 22 (`rustup toolchain install 1.96.0`; conda-forge: `rust`). Put its `rustc` on PATH, or \
                      name it in PASSTRAIL_RUSTC.";

pub(super) struct Rustc {
    sysroot: PathBuf,
    /// Such as `1.96.0`.
    release: String,
    /// The exact version of its own LLVM.
    pub llvm: String,
}

impl Rustc {
    /// The one in `PASSTRAIL_RUSTC`, or else the first that fits a toolchain, beside an `opt` or on `PATH`.
    pub fn find(engine: &Engine) -> Result<Self> {
        let toolchains = engine.toolchains();
        let candidates: Vec<PathBuf> = match env::var_os("PASSTRAIL_RUSTC").filter(|named| !named.is_empty()) {
            Some(named) => vec![named.into()],
            None => {
                let path = env::var_os("PATH").unwrap_or_default();
                let folders = toolchains.iter().map(|toolchain| toolchain.bin.clone()).chain(env::split_paths(&path));
                folders.map(|folder| folder.join("rustc")).filter(|program| program.is_file()).collect()
            }
        };
        let mut fault = None;
        for program in candidates {
            let problem = match Rustc::describe(&program) {
                Some(found) if toolchains.iter().any(|each| Some(each.llvm) == found.major()) => return Ok(found),
                Some(found) => format!("rustc {} has LLVM {}, which is not installed here", found.release, found.llvm),
                None => "the `rustc` here does not run".into(),
            };
            fault.get_or_insert(problem);
        }
        let fault = fault.unwrap_or("there is no `rustc` here".into());
        Err(Error::input(format!("Rust cannot be traced: {fault}. {ADVICE}")))
    }

    /// The toolchain whose probe fits, unless another version was `asked` for.
    pub fn toolchain(&self, engine: &Engine, asked: Option<u32>) -> Result<Arc<Toolchain>> {
        let toolchain = engine.toolchain(self.major())?;
        if let Some(asked) = asked.filter(|&asked| asked != toolchain.llvm) {
            return Err(Error::input(format!(
                "Rust is traced inside rustc, and rustc {} has LLVM {own}, not {asked}: choose LLVM {own}",
                self.release,
                own = toolchain.llvm
            )));
        }
        Ok(toolchain)
    }

    /// The compiler itself. What was found may be rustup's proxy, which cannot start in the jail.
    pub fn program(&self) -> PathBuf {
        self.sysroot.join("bin/rustc")
    }

    /// Its shared libraries and the standard library.
    pub fn libraries(&self) -> PathBuf {
        self.sysroot.join("lib")
    }

    /// A stable rustc up to 1.96 gives symbols the `_ZN` form, where a nightly gives `_R`.
    pub fn mangles_the_old_way(&self) -> bool {
        let minor = self.release.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
        !self.release.contains('-') && minor.is_some_and(|minor| minor <= 96)
    }

    fn major(&self) -> Option<u32> {
        self.llvm.split('.').next()?.parse().ok()
    }

    fn describe(program: &Path) -> Option<Self> {
        let ask = |question: &str| {
            let limits = sandbox::Limits { time: Some(Duration::from_secs(60)), ..Default::default() };
            let output = sandbox::Command::new(program).arg(question).limits(limits).output().ok()?;
            output.succeeded().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let versions = ask("-vV")?;
        let field = |name: &str| versions.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        let sysroot = ask("--print=sysroot")?.trim_end().into();
        Some(Rustc { sysroot, release: field("release: ")?, llvm: field("LLVM version: ")? })
    }
}
