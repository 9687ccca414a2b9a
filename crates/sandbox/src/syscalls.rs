//! The system calls that a jailed program may make. Any other fails with `ENOSYS`, which also sends glibc from
//! `clone3`, whose flags a filter cannot see, back to `clone`.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Landlock guards those that take a path, but for the ones that only ask about a file.
#[rustfmt::skip]
const FREE: &[c_long] = &[
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_lseek, SYS_close, SYS_close_range,
    SYS_dup, SYS_dup3, SYS_pipe2, SYS_ppoll, SYS_pselect6, SYS_ftruncate, SYS_fsync, SYS_fadvise64,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
    SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
    SYS_mkdirat, SYS_unlinkat, SYS_renameat, SYS_renameat2,
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_sigaltstack, SYS_restart_syscall,
    SYS_futex, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity,
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_times,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getrusage, SYS_getrandom, SYS_sysinfo, SYS_uname,
    SYS_execve, SYS_wait4, SYS_waitid, SYS_pidfd_open, SYS_exit, SYS_exit_group,
];

/// Older forms of the same, which newer architectures lack.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_mkdir, SYS_rmdir,
    SYS_unlink, SYS_rename, SYS_arch_prctl, SYS_getpgrp, SYS_time, SYS_alarm,
];
#[cfg(target_arch = "x86_64")]
const FORKS: &[c_long] = &[SYS_fork, SYS_vfork];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];
#[cfg(not(target_arch = "x86_64"))]
const FORKS: &[c_long] = &[];

pub fn filter(may_start_programs: bool, signals_are_scoped: bool) -> Result<&'static BpfProgram, String> {
    static FILTERS: [OnceLock<Result<BpfProgram, String>>; 2] = [const { OnceLock::new() }; 2];
    let filter = FILTERS[usize::from(may_start_programs)]
        .get_or_init(|| compile(may_start_programs, signals_are_scoped).map_err(|error| error.to_string()));
    filter.as_ref().map_err(String::clone)
}

fn compile(may_start_programs: bool, signals_are_scoped: bool) -> Result<BpfProgram, BackendError> {
    let mut calls: BTreeMap<_, Vec<SeccompRule>> = FREE.iter().chain(OLDER).map(|&call| (call, Vec::new())).collect();

    // Before its third version, Landlock lets `O_RDONLY | O_TRUNC` empty a file that is only readable.
    let opens = [(O_TRUNC, 0), (O_ACCMODE, O_WRONLY), (O_ACCMODE, O_RDWR)];
    calls.insert(SYS_openat, opens.iter().map(|&(mask, is)| masked(2, mask, is)).collect::<Result<_, _>>()?);
    // `F_SETOWN` and the other commands left out can signal another process.
    calls.insert(SYS_fcntl, one_of(1, &[F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_SETPIPE_SZ])?);
    calls.insert(SYS_ioctl, one_of(1, &[TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX].map(|code| code as c_int))?);
    calls.insert(SYS_prctl, one_of(0, &[PR_SET_NAME, PR_GET_NAME, PR_SET_PDEATHSIG])?);
    calls.insert(SYS_prlimit64, one_of(0, &[0])?);

    let namespaces =
        CLONE_NEWNS | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
    let thread = if may_start_programs { 0 } else { CLONE_THREAD };
    calls.insert(SYS_clone, vec![masked(0, namespaces | CLONE_PARENT | thread, thread)?]);
    if may_start_programs {
        calls.extend(FORKS.iter().map(|&call| (call, Vec::new())));
        // Rust's standard library hears of a failed `exec` through a pair of sockets, which reach nothing else.
        let pair = vec![condition(0, -1, AF_UNIX)?, condition(1, 0xf, SOCK_SEQPACKET)?];
        calls.insert(SYS_socketpair, vec![SeccompRule::new(pair)?]);
        calls.insert(SYS_recvfrom, Vec::new());
    }
    // Without these `abort` still ends a program, by a fault.
    if signals_are_scoped {
        calls.extend([SYS_kill, SYS_tgkill].map(|call| (call, Vec::new())));
    }

    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(calls, SeccompAction::Errno(ENOSYS as u32), SeccompAction::Allow, architecture)?.try_into()
}

fn one_of(argument: u8, values: &[c_int]) -> Result<Vec<SeccompRule>, BackendError> {
    values.iter().map(|&value| masked(argument, -1, value)).collect()
}

fn masked(argument: u8, mask: c_int, value: c_int) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(vec![condition(argument, mask, value)?])
}

fn condition(argument: u8, mask: c_int, value: c_int) -> Result<SeccompCondition, BackendError> {
    let test = SeccompCmpOp::MaskedEq((mask as u32).into());
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, (value as u32).into())
}
