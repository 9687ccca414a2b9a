//! One installed LLVM. What it says about itself is kept in the cache folder, so a run starts no process to ask again.

mod default;
mod find;
mod options;
mod passes;
mod probe;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io};

use model::toolchain::ToolchainInfo;

pub(crate) use find::Finder;
pub use find::Unusable;
pub(crate) use options::Options;
pub(crate) use passes::{Levels, Passes, split_parameters};

use crate::{Error, Result};

pub struct Toolchain {
    /// The major version.
    pub llvm: u32,
    /// Such as `22.1.0`.
    pub version: String,
    /// The folder that holds `opt`.
    pub bin: PathBuf,
    pub(crate) host_triple: String,
    /// LLVM's names for its back ends: `X86`, `AArch64`…
    pub(crate) back_ends: Vec<String>,
    pub(crate) plugins: Vec<PathBuf>,
    cxxflags: Vec<String>,
    include_folder: PathBuf,
    library_folder: PathBuf,
    cache: Cache,
    passes: OnceLock<Passes>,
    options: OnceLock<Options>,
    headers: OnceLock<Vec<PathBuf>>,
    /// Held while the probe is built. A failure is remembered for a while, as each try is slow.
    probe_failure: Mutex<Option<(Instant, Error)>>,
    /// The probe's inode, length and time of change, when its checksum was last found right.
    checked_probe: Mutex<Option<(u64, u64, i64, i64)>>,
}

/// A pass plugin, written `PATH`, or `N=PATH` to load it into LLVM N alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    pub llvm: Option<u32>,
    pub path: PathBuf,
}

/// A toolchain's own folder in the cache.
struct Cache(PathBuf);

impl Toolchain {
    pub fn info(&self) -> ToolchainInfo {
        ToolchainInfo { llvm: self.llvm, version: self.version.clone(), clang: self.bin.join("clang").exists() }
    }

    /// The path of one of its programs, such as `llvm-reduce`.
    pub fn program(&self, name: &str) -> Result<PathBuf> {
        let path = self.bin.join(name);
        if !path.exists() {
            let package = if name == "clang" { "clang" } else { "llvm" };
            let llvm = self.llvm;
            return Err(Error::input(format!(
                "this needs `{name}`, which LLVM {llvm} lacks here (on Debian it is in the package `{package}-{llvm}`)"
            )));
        }
        Ok(path)
    }

    /// The arguments that load the probe and the user's plugins into `opt`.
    pub fn plugin_arguments(&self) -> Result<Vec<OsString>> {
        self.load_arguments("-load-pass-plugin=")
    }

    pub(crate) fn load_arguments(&self, flag: &str) -> Result<Vec<OsString>> {
        let plugins = std::iter::once(self.probe()?).chain(self.plugins.iter().cloned());
        Ok(plugins.map(|path| OsString::from_iter([flag.as_ref(), path.as_os_str()])).collect())
    }

    pub(crate) fn passes(&self) -> Result<&Passes> {
        once(&self.passes, || {
            Ok(Passes::parse(&self.cache.ask("passes", &self.bin.join("opt"), &["--print-passes"])?))
        })
    }

    pub(crate) fn options(&self) -> Result<&Options> {
        once(&self.options, || {
            Ok(Options::parse(&self.cache.ask("options", &self.bin.join("opt"), &["--help-hidden"])?))
        })
    }

    /// Where clang looks for standard headers on the host, in its order.
    pub(crate) fn header_folders(&self) -> Result<&[PathBuf]> {
        let folders = once(&self.headers, || {
            // Not cached on disk: headers come and go with other packages than LLVM's.
            let told = run(&self.program("clang")?, &["-v", "-fsyntax-only", "-x", "c++", "-"])?.stderr;
            let list = told.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
            Ok(list.map_while(|line| line.strip_prefix(' ')).filter_map(|path| fs::canonicalize(path).ok()).collect())
        });
        Ok(folders?)
    }

    /// What its programs must read in order to start.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let folders = [self.bin.clone(), self.bin.with_file_name("lib"), self.library_folder.clone()];
        folders.into_iter().chain([self.cache.0.clone()]).chain(self.plugins.iter().cloned()).collect()
    }

    pub(crate) fn cache_folder(&self) -> &Path {
        &self.cache.0
    }
}

impl FromStr for Plugin {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let versioned = text.split_once('=').and_then(|(llvm, path)| Some((llvm.parse().ok()?, path)));
        let (llvm, path) = versioned.map_or((None, text), |(llvm, path)| (Some(llvm), path));
        let path = fs::canonicalize(path).map_err(|error| format!("cannot read the plugin {path}: {error}"))?;
        Ok(Plugin { llvm, path })
    }
}

impl Cache {
    /// What a program prints, from the cache if it has been asked before.
    fn ask(&self, name: &str, program: &Path, arguments: &[&str]) -> Result<String> {
        let path = self.0.join(name).with_extension("txt");
        if let Some(answer) = fs::read_to_string(&path).ok().filter(|answer| !answer.is_empty()) {
            return Ok(answer);
        }
        let answer = String::from_utf8_lossy(&run(program, arguments)?.stdout).into_owned();
        // A cache that cannot be written only costs time here. Building the probe reports it.
        let _ = write_whole(&path, answer.as_bytes());
        Ok(answer)
    }
}

/// Writes a file so that no other process can see a part of it.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let readable_by_all = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    let mut file = tempfile::Builder::new().permissions(readable_by_all).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// Runs a program that sees nothing of any request, and must succeed.
fn run(program: &Path, arguments: &[&str]) -> Result<sandbox::Output> {
    let limits = sandbox::Limits { time: Some(Duration::from_secs(60)), ..Default::default() };
    let output = sandbox::Command::new(program).args(arguments).limits(limits).output()?;
    if !output.succeeded() {
        let cause = output.stderr.lines().next().unwrap_or("it printed no reason");
        return Err(Error::system(format!("`{} {}` failed: {cause}", program.display(), arguments.join(" "))));
    }
    Ok(output)
}

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}

fn short_hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    use sha2::Digest;
    let mut hash = sha2::Sha256::new();
    for part in parts {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
