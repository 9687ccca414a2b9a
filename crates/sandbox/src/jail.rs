//! What a jailed program may reach. The rules are built before the fork, as the child may not allocate.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use seccompiler::BpfProgram;

use crate::{Command, Error, syscalls};

/// A jailed program has no network, no environment, and no file but these, itself and the system's shared libraries.
/// Paths that do not exist are passed over.
#[derive(Clone, Debug, Default)]
pub struct Jail {
    /// Files and folders to read and run.
    pub readable: Vec<PathBuf>,
    /// Folders in which to make, change and remove files.
    pub writable: Vec<PathBuf>,
    /// Whether it may start other programs, which share its jail and its limits.
    pub may_start_programs: bool,
}

/// Tells whether this machine can jail, by trying it.
pub fn check_jail() -> Result<(), Error> {
    let output = Command::new("/bin/true").jail(Jail::default()).output().map_err(|error| match error {
        Error::Jail(_) => error,
        other => Error::Jail(other.to_string()),
    })?;
    if !output.succeeded() {
        return Err(Error::Jail(format!("a trial ended as {:?}: {}", output.end, output.stderr.trim())));
    }
    Ok(())
}

pub(crate) struct Restrictions {
    ruleset: OwnedFd,
    filter: &'static BpfProgram,
}

impl Restrictions {
    pub fn build(jail: &Jail, program: &Path) -> Result<Self, Error> {
        let version = landlock_version();
        let missing = || Error::Jail("the kernel offers no Landlock, which needs Linux 5.13 or later".into());
        if version < 1 {
            return Err(missing());
        }
        let ruleset = ruleset(jail, program).map_err(|error| Error::Jail(error.to_string()))?.ok_or_else(missing)?;
        let filter = syscalls::filter(jail.may_start_programs, version >= SCOPES_SIGNALS).map_err(Error::Jail)?;
        Ok(Restrictions { ruleset, filter })
    }

    /// Runs in the child, between `fork` and `exec`.
    pub fn restrict_files(&self) -> io::Result<()> {
        drop_capabilities()?;
        // SAFETY: both calls take plain integers.
        let failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0) != 0
        };
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    /// Runs in the child, last before `exec`.
    pub fn restrict_calls(&self) -> io::Result<()> {
        seccompiler::apply_filter(self.filter).map_err(|_| io::Error::last_os_error())
    }
}

/// The version from which Landlock keeps signals inside the jail.
const SCOPES_SIGNALS: i64 = 6;

fn landlock_version() -> i64 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) }
}

fn ruleset(jail: &Jail, program: &Path) -> Result<Option<OwnedFd>, RulesetError> {
    let newest = ABI::V6;
    let multiarch = format!("{}-linux-gnu", std::env::consts::ARCH);
    let system = [
        Path::new("/lib").join(&multiarch),
        Path::new("/usr/lib").join(&multiarch),
        "/lib64".into(),
        "/usr/lib64".into(),
        "/etc/ld.so.cache".into(),
        "/dev/urandom".into(),
        program.into(),
    ];
    let write = AccessFs::from_all(newest) & !(AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev);
    // The first version is required. What later ones add, seccomp also denies where they are missing.
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(newest))?
        .scope(Scope::from_all(newest))?
        .create()?
        .add_rules(path_beneath_rules(system.iter().chain(&jail.readable), AccessFs::from_read(newest)))?
        .add_rules(path_beneath_rules(&jail.writable, write))?
        .add_rules(path_beneath_rules(["/dev/null"], write))?;
    Ok(ruleset.into())
}

/// Root keeps only its right to pass file permissions, so that it can read the same toolchains as outside the jail.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE_AND_READ_SEARCH: u32 = 0b110;
    let mut header = [VERSION_3, 0];
    let mut sets = [[0u32; 3]; 2];
    // SAFETY: the arrays have the layout of the kernel's header and its two sets of masks.
    let failed = unsafe {
        libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) != 0 || {
            let kept = [sets[0].map(|mask| mask & DAC_OVERRIDE_AND_READ_SEARCH), [0; 3]];
            libc::syscall(libc::SYS_capset, header.as_mut_ptr(), kept.as_ptr()) != 0
        }
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}
