//! Starts a program: what happens between `fork` and `exec`.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Stdio};

use crate::jail::Restrictions;
use crate::{Command, Error, Limits};

/// Address space beyond the memory limit, for mapped libraries and threads' stacks and arenas. The watcher enforces the
/// limit itself; this stops a program that outruns it.
const MAPPING_ROOM: u64 = 1 << 30;

pub fn launch(command: Command) -> Result<process::Child, Error> {
    let failed = |cause| Error::Start { program: command.program.clone(), cause };
    let restrictions = command.jail.as_ref().map(|jail| Restrictions::build(jail, &command.program)).transpose()?;
    // One source could have the number that another is to take.
    let floor = command.inherited.iter().map(|(number, _)| number + 1).max().unwrap_or(0);
    let inherited = command.inherited.into_iter().map(|(number, file)| Ok((number, move_above(file, floor)?)));
    let inherited: Vec<_> = inherited.collect::<io::Result<_>>().map_err(failed)?;

    let mut process = process::Command::new(&command.program);
    if restrictions.is_some() {
        process.env_clear();
    }
    if let Some(folder) = &command.folder {
        process.current_dir(folder);
    }
    process.args(command.args).envs(command.env);
    process.stdin(command.stdin.map_or_else(Stdio::null, Stdio::from)).stdout(Stdio::piped()).stderr(Stdio::piped());

    let (parent, limits) = (process::id(), command.limits);
    let prepare = move || {
        tie_to(parent)?;
        set_limits(&limits)?;
        if let Some(restrictions) = &restrictions {
            restrictions.restrict_files()?;
            // SAFETY: takes plain integers, and closes nothing before `exec`.
            check(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } as i32)?;
        }
        for (number, file) in &inherited {
            // SAFETY: the child makes no further use of whatever had that number.
            check(unsafe { libc::dup2(file.as_raw_fd(), *number) })?;
        }
        restrictions.as_ref().map_or(Ok(()), Restrictions::restrict_calls)
    };
    // SAFETY: `prepare` makes system calls only. It neither allocates nor locks.
    unsafe { process.pre_exec(prepare) };
    process.spawn().map_err(failed)
}

fn move_above(file: OwnedFd, floor: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: `file` is open, and the copy is new, so nothing else owns it.
    unsafe { Ok(OwnedFd::from_raw_fd(check(libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, floor))?)) }
}

fn tie_to(parent: u32) -> io::Result<()> {
    // SAFETY: all three take plain integers.
    unsafe {
        // Inside another jail this is refused, and that jail's group holds the program instead.
        libc::setpgid(0, 0);
        check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))?;
        if libc::getppid() as u32 != parent {
            return Err(io::Error::from_raw_os_error(libc::ESRCH));
        }
    }
    Ok(())
}

fn set_limits(limits: &Limits) -> io::Result<()> {
    let wanted = [
        (libc::RLIMIT_CORE, Some(0)),
        (libc::RLIMIT_AS, limits.memory.map(|bytes| bytes.saturating_add(MAPPING_ROOM))),
        (libc::RLIMIT_FSIZE, limits.output),
        // For a grandchild that has outlived its watcher.
        (libc::RLIMIT_CPU, limits.time.map(|time| time.as_secs().saturating_mul(2).saturating_add(2))),
    ];
    for (resource, most) in wanted {
        let Some(most) = most else { continue };
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a valid `rlimit`.
        unsafe {
            check(libc::getrlimit(resource, &mut limit))?;
            let most = most.min(limit.rlim_max);
            check(libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }))?;
        }
    }
    Ok(())
}

fn check(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
