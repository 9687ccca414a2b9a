//! Finds the installed toolchains. Every survey looks at the files again, so one that is installed, rebuilt or
//! removed while a server runs is noticed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs};

use super::{Cache, Plugin, Toolchain, short_hash};
use crate::{Config, Error, Result};

/// The probe needs the new pass manager's instrumentation as it has been since this version.
const OLDEST: u32 = 16;
/// How long before an `llvm-config` that failed is asked again. It may be half installed.
const RETRY: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unusable {
    pub path: PathBuf,
    pub llvm: Option<u32>,
    /// What it lacks, to follow its path: "has no `opt`…".
    pub reason: String,
}

pub(crate) struct Finder {
    own: Vec<PathBuf>,
    listed: Option<Vec<PathBuf>>,
    plugins: Vec<Plugin>,
    cache: PathBuf,
    /// By fingerprint.
    known: Mutex<HashMap<String, Examined>>,
}

type Examined = (Instant, Result<Arc<Toolchain>>);

impl Finder {
    pub fn new(config: &Config) -> Self {
        let listed = variable("PASSTRAIL_TOOLCHAINS")
            .map(|list| env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect());
        let cache = config.cache.clone().unwrap_or_else(|| {
            let home = || env::home_dir().unwrap_or_else(|| "/".into()).join(".cache");
            variable("XDG_CACHE_HOME").unwrap_or_else(home).join("passtrail")
        });
        Finder {
            own: config.toolchains.clone(),
            listed,
            plugins: config.plugins.clone(),
            cache: std::path::absolute(&cache).unwrap_or(cache),
            known: Mutex::default(),
        }
    }

    pub fn survey(&self) -> (Vec<Arc<Toolchain>>, Vec<Unusable>) {
        let (mut usable, mut unusable) = (Vec::<Arc<Toolchain>>::new(), Vec::<Unusable>::new());
        let mut default = None;
        let others = self.listed.clone().unwrap_or_else(system_places);
        for (index, place) in self.own.iter().chain(&others).enumerate() {
            match self.examine(place) {
                Ok(found) if usable.iter().any(|earlier| earlier.llvm == found.llvm) => {}
                Ok(found) => {
                    default = default.or((index < self.own.len()).then_some(found.llvm));
                    usable.push(found);
                }
                Err(fault) if unusable.contains(&fault) => {}
                Err(fault) => unusable.push(fault),
            }
        }
        usable.sort_by_cached_key(|toolchain| {
            (Some(toolchain.llvm) != default, toolchain.standing(), Reverse(toolchain.llvm))
        });
        (usable, unusable)
    }

    /// Whether the user has named a toolchain.
    pub(super) fn has_own(&self) -> bool {
        !self.own.is_empty()
    }

    pub(super) fn first_listed(&self, llvm: Option<u32>) -> Result<Arc<Toolchain>> {
        // Another LLVM must never stand in, unnoticed, for the user's own.
        for fault in self.own.iter().filter_map(|place| self.examine(place).err()) {
            if llvm.is_none() || fault.llvm.is_none() || fault.llvm == llvm {
                return Err(Error::system(fault.to_string()));
            }
        }
        let (usable, unusable) = self.survey();
        if let Some(found) = usable.iter().find(|toolchain| llvm.is_none_or(|llvm| llvm == toolchain.llvm)) {
            return Ok(found.clone());
        }
        if let Some(llvm) = llvm.filter(|_| !usable.is_empty()) {
            let versions: Vec<_> = usable.iter().map(|toolchain| toolchain.llvm.to_string()).collect();
            let state = match unusable.iter().find(|fault| fault.llvm == Some(llvm)) {
                Some(fault) => format!("cannot be used: it {}", fault.reason),
                None => "is not installed here".into(),
            };
            return Err(Error::input(format!("LLVM {llvm} {state}; choose one of: {}", versions.join(", "))));
        }
        let faults: String = unusable.iter().map(|fault| format!("\n  {fault}")).collect();
        Err(Error::system(format!(
            "found no usable LLVM. Install one (on Debian: `apt install llvm-22 llvm-22-dev clang-22 g++`), or name \
             yours with --toolchain or PASSTRAIL_TOOLCHAINS.{faults}"
        )))
    }

    fn examine(&self, place: &Path) -> std::result::Result<Arc<Toolchain>, Unusable> {
        let fault = |path: &Path, llvm, reason: &str| Unusable { path: path.into(), llvm, reason: reason.into() };
        let (bin, config) = locate(place).ok_or_else(|| fault(place, None, "does not exist"))?;
        let config_stamp = stamp(&config).ok_or_else(|| {
            fault(&bin, None, "has no `llvm-config`, which tells how to build the probe (conda-forge: `llvmdev`)")
        })?;
        let opt_stamp = stamp(&bin.join("opt"))
            .ok_or_else(|| fault(&bin, None, "has no `opt` (Debian: `llvm-N`; conda-forge: `llvm-tools`)"))?;
        let fingerprint = short_hash([config_stamp.as_bytes(), opt_stamp.as_bytes()]);

        let toolchain = self
            .remembered(&fingerprint, || self.describe(&bin, &config, &fingerprint))
            .map_err(|error| fault(&bin, None, &format!("does not run: {error}")))?;
        let llvm = toolchain.llvm;
        if llvm < OLDEST {
            return Err(fault(&bin, Some(llvm), &format!("is LLVM {llvm}, and Passtrail needs {OLDEST} or later")));
        }
        match toolchain.lack() {
            Some(lack) => Err(fault(&bin, Some(llvm), &lack)),
            None => Ok(toolchain),
        }
    }

    fn remembered(&self, fingerprint: &str, describe: impl FnOnce() -> Result<Toolchain>) -> Result<Arc<Toolchain>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, found)) = known.get(fingerprint).filter(|(when, found)| found.is_ok() || when.elapsed() < RETRY)
        {
            return found.clone();
        }
        let found = describe().map(Arc::new);
        known.insert(fingerprint.into(), (Instant::now(), found.clone()));
        found
    }

    fn describe(&self, bin: &Path, config: &Path, fingerprint: &str) -> Result<Toolchain> {
        let cache = Cache(self.cache.join("toolchains").join(fingerprint));
        let questions = ["--version", "--cxxflags", "--includedir", "--libdir", "--targets-built", "--host-target"];
        let answers = cache.ask("config", config, &questions)?;
        let odd = || Error::system(format!("{} gave an answer that is not `llvm-config`'s", config.display()));
        let [version, cxxflags, includes, libraries, back_ends, host] = answers.lines().collect::<Vec<_>>()[..] else {
            return Err(odd());
        };
        let llvm = version.split('.').next().and_then(|major| major.parse().ok()).ok_or_else(odd)?;
        let plugins = self.plugins.iter().filter(|plugin| plugin.llvm.is_none_or(|only| only == llvm));
        // An older `llvm-config` does not quote a path that holds spaces.
        let include_flag = format!("-I{includes}");
        let mut cxxflags = shlex::split(&cxxflags.replace(&format!("{include_flag} "), "")).ok_or_else(odd)?;
        cxxflags.insert(0, include_flag);
        let toolchain = Toolchain {
            llvm,
            version: version.into(),
            bin: bin.into(),
            host_triple: host.into(),
            back_ends: back_ends.split_whitespace().map(Into::into).collect(),
            plugins: plugins.map(|plugin| plugin.path.clone()).collect(),
            cxxflags,
            include_folder: includes.into(),
            library_folder: libraries.into(),
            cache,
            passes: Default::default(),
            options: Default::default(),
            headers: Default::default(),
            probe_failure: Default::default(),
            checked_probe: Default::default(),
        };
        if llvm >= OLDEST {
            // This also shows that `opt` starts, which it does not while its libraries are still being installed.
            toolchain.passes()?;
        }
        Ok(toolchain)
    }
}

impl std::fmt::Display for Unusable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.path.display(), self.reason)
    }
}

pub(super) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

/// Debian's and Fedora's versioned folders, then whatever is on `PATH`.
fn system_places() -> Vec<PathBuf> {
    let entries = ["/usr/lib", "/usr/lib64"].into_iter().flat_map(fs::read_dir).flatten().flatten();
    let versioned = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"llvm"));
    let mut places: Vec<_> = versioned.map(|entry| entry.path()).filter(|path| path.join("bin").is_dir()).collect();
    places.sort();
    let path = variable("PATH").unwrap_or_default();
    places.extend(env::split_paths(&path).map(|folder| folder.join("llvm-config")).filter(|config| config.is_file()));
    places
}

/// The folder of programs and the `llvm-config` that a prefix, a `bin` folder or one of its programs stands for.
fn locate(place: &Path) -> Option<(PathBuf, PathBuf)> {
    let place = fs::canonicalize(place).ok()?;
    if place.is_file() {
        let bin = place.parent()?.to_owned();
        let is_config = place.file_name()?.to_string_lossy().contains("llvm-config");
        return Some((bin.clone(), if is_config { place } else { bin.join("llvm-config") }));
    }
    let bin = Some(place.join("bin")).filter(|bin| bin.is_dir()).unwrap_or(place);
    Some((bin.clone(), bin.join("llvm-config")))
}

fn stamp(program: &Path) -> Option<String> {
    let file = fs::metadata(program).ok()?;
    // Whole seconds, which is all that a container image keeps.
    Some(format!("{} {} {}", program.display(), file.len(), file.mtime()))
}
