//! Compiles the embedded probe, once for each toolchain and each version of its source.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use super::find::variable;
use super::{Toolchain, short_hash};
use crate::{Error, Result};

const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/probe_sources.rs"));
/// rustc's LLVM is built without RTTI, and a probe without it loads into the others too.
const FLAGS: &[&str] = &[
    "-O2",
    "-shared",
    "-fPIC",
    "-fno-rtti",
    "-fvisibility-inlines-hidden",
    "-fno-semantic-interposition",
    "-Wall",
    "-Wextra",
];
/// In hexadecimal digits, as [`short_hash`] gives it.
const CHECKSUM_LEN: usize = 16;
const RETRY: Duration = Duration::from_secs(30);

impl Toolchain {
    /// The compiled probe. The first call for a toolchain builds it, which takes about half a minute.
    pub fn probe(&self) -> Result<PathBuf> {
        let probe = self.probe_path();
        if self.has_probe() {
            return Ok(probe);
        }
        let mut failure = self.probe_failure.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, error)) = failure.as_ref().filter(|(when, _)| when.elapsed() < RETRY) {
            return Err(error.clone());
        }
        let built = self.build_once(&probe).unwrap_or_else(|error| {
            Err(Error::system(format!(
                "cannot build the probe in {}: {error}. Set XDG_CACHE_HOME to a folder that can be written.",
                self.cache.0.display()
            )))
        });
        *failure = built.clone().err().map(|error| (Instant::now(), error));
        built.map(|()| probe)
    }

    /// Whether the probe is built and whole. A damaged one would crash LLVM, and the user's input would be blamed.
    pub fn has_probe(&self) -> bool {
        let probe = self.probe_path();
        let Ok(file) = fs::metadata(&probe) else { return false };
        let stamp = Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        let mut checked = self.checked_probe.lock().unwrap_or_else(PoisonError::into_inner);
        if *checked != stamp && fs::read(probe).is_ok_and(|bytes| ends_with_checksum(&bytes)) {
            *checked = stamp;
        }
        *checked == stamp
    }

    /// What is missing for the probe, if it is still to be built.
    pub(super) fn lack(&self) -> Option<String> {
        if self.probe_path().exists() {
            return None;
        }
        if !self.include_folder.join("llvm/Passes/PassBuilder.h").exists() {
            let llvm = self.llvm;
            return Some(format!("lacks LLVM's C++ headers (Debian: `llvm-{llvm}-dev`; conda-forge: `llvmdev`)"));
        }
        let advice = "needs a C++ compiler for its probe, and there is none: install `g++`, or set PASSTRAIL_CXX";
        compiler().is_none().then(|| advice.into())
    }

    fn probe_path(&self) -> PathBuf {
        static HASH: LazyLock<String> = LazyLock::new(|| {
            let sources = SOURCES.iter().flat_map(|&(name, text)| [name.as_bytes(), text]);
            short_hash(sources.chain(FLAGS.iter().map(|flag| flag.as_bytes())))
        });
        self.cache.0.join(format!("probe-{}.so", *HASH))
    }

    /// The outer error is the cache folder's, the inner one the compiler's.
    fn build_once(&self, probe: &Path) -> io::Result<Result<()>> {
        fs::create_dir_all(&self.cache.0)?;
        let lock = fs::File::create(probe.with_extension("lock"))?;
        if lock.try_lock().is_err() {
            say(&format!("waiting for another process to build the probe for LLVM {}", self.version));
            lock.lock()?;
        }
        if self.has_probe() {
            return Ok(Ok(()));
        }
        let why = if probe.exists() { "the cached one is damaged" } else { "only this once" };
        say(&format!("building the probe for LLVM {} ({why})", self.version));
        // A build that was killed has left this folder behind.
        let folder = probe.with_extension("build");
        let _ = fs::remove_dir_all(&folder);
        write_sources(&folder)?;
        let built = folder.join("probe.so");
        let compiled = self.compile(&folder, &built, lock.try_clone()?).and_then(|()| self.check_loads(&built));
        if compiled.is_ok() {
            append_checksum(&built)?;
            fs::rename(built, probe)?;
        }
        let _ = fs::remove_dir_all(folder);
        Ok(compiled)
    }

    /// The compiler gets the lock as its input. It then holds it even if we are killed, and no second one piles on.
    fn compile(&self, folder: &Path, built: &Path, lock: fs::File) -> Result<()> {
        let fault = |cause| Error::system(format!("the probe does not compile for LLVM {}: {cause}", self.version));
        let (program, arguments) = compiler().ok_or_else(|| fault("there is no C++ compiler".into()))?;
        let mut command = Command::new(&program);
        command.args(arguments).current_dir(folder).stdin(lock);
        for flag in &self.cxxflags {
            // LLVM's own headers must not set off the probe's warnings. `/usr/include` must keep its place, last.
            match flag.strip_prefix("-I") {
                Some("/usr/include") => &mut command,
                Some(folder) => command.args(["-isystem", folder]),
                None => command.arg(flag),
            };
        }
        // LLVM's symbols are left undefined, for the `opt` or `clang` that loads the probe to supply.
        let output = command.args(FLAGS).args(["-Iprobe", "unit.cpp", "-o"]).arg(built).output();
        let output = output.map_err(|error| fault(format!("cannot run {}: {error}", program.display())))?;
        let told = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            let errors = told.lines().filter(|line| line.contains("error")).take(12);
            let errors: String = errors.map(|line| format!("\n  {line}")).collect();
            return Err(fault(format!("{} ended with {}{errors}", program.display(), output.status)));
        }
        told.lines().filter(|line| line.starts_with("probe/") && line.contains("warning:")).take(12).for_each(say);
        Ok(())
    }

    fn check_loads(&self, probe: &Path) -> Result<()> {
        let load = format!("-load-pass-plugin={}", probe.display());
        // LLVM 16 only warns of a plugin that it cannot load.
        let cause = match super::run(&self.bin.join("opt"), &[&load, "-passes=verify", "-disable-output"]) {
            Ok(output) if !output.stderr.contains("Failed to load") => return Ok(()),
            Ok(output) => output.stderr,
            Err(error) => error.message,
        };
        Err(Error::system(format!(
            "LLVM {} cannot load the probe: {}\nIts `opt` must be built with plugin support, and PASSTRAIL_CXX must \
             name a compiler whose C++ library is no newer than that of `opt`.",
            self.version,
            cause.trim()
        )))
    }
}

/// The loader ignores bytes after a library's end.
fn append_checksum(library: &Path) -> io::Result<()> {
    let checksum = short_hash([fs::read(library)?.as_slice()]);
    let mut file = fs::OpenOptions::new().append(true).open(library)?;
    file.write_all(checksum.as_bytes())?;
    file.sync_all()
}

fn ends_with_checksum(bytes: &[u8]) -> bool {
    let parts = bytes.split_last_chunk::<CHECKSUM_LEN>();
    parts.is_some_and(|(library, checksum)| short_hash([library]).as_bytes() == checksum)
}

/// One translation unit includes every file, so that LLVM's headers are read once.
fn write_sources(folder: &Path) -> io::Result<()> {
    let mut unit = String::new();
    for (name, text) in SOURCES {
        let path = folder.join("probe").join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
        if name.ends_with(".cpp") {
            unit += &format!("#include \"probe/{name}\"\n");
        }
    }
    fs::write(folder.join("unit.cpp"), unit)
}

/// The program and its first arguments, as `CXX` may be `ccache g++`.
fn compiler() -> Option<(PathBuf, Vec<String>)> {
    let Some(named) = variable("PASSTRAIL_CXX").or_else(|| variable("CXX")) else {
        return ["g++", "c++"].into_iter().find_map(on_path).map(|program| (program, Vec::new()));
    };
    if named.is_file() {
        return Some((std::path::absolute(named).ok()?, Vec::new()));
    }
    let words = shlex::split(named.to_str()?)?;
    let (program, arguments) = words.split_first()?;
    Some((on_path(program)?, arguments.into()))
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&variable("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// Unlike `eprintln!`, it does not panic if stderr is closed.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "passtrail: {line}");
}
