//! Follows a program to its end: collects its output, and kills it at a limit.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use crate::{Cancel, End, Limit, Limits, Output, usage};

const TICK: Duration = Duration::from_millis(20);
/// How much of stderr's start is kept, and at least as much of its end, where a crash is told.
const STDERR_KEPT: usize = 1 << 20;

pub struct StopConditions {
    pub limits: Limits,
    pub cancels: [Cancel; 2],
    pub has_children: bool,
}

/// Stdout and stderr, in that order.
struct Streams {
    pipes: [Option<File>; 2],
    bytes: [Vec<u8>; 2],
    total: u64,
}

pub fn watch(mut child: Child, conditions: &StopConditions) -> io::Result<Output> {
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut streams = Streams { pipes: pipes.map(|pipe| pipe.map(File::from)), bytes: Default::default(), total: 0 };
    let stopped = follow(child.id(), &mut streams, conditions);

    // The child is not yet reaped, so its number cannot have passed to another group.
    // SAFETY: takes plain integers.
    unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
    let _ = child.kill();
    let status = child.wait()?;

    let [stdout, stderr] = streams.bytes;
    let stderr = String::from_utf8_lossy(&stderr).into_owned();
    let end = stopped?.unwrap_or_else(|| own_end(status, &stderr, &conditions.limits));
    Ok(Output { end, stdout, stderr })
}

/// Returns when the program has ended, or with the reason for which it must.
fn follow(process: u32, streams: &mut Streams, conditions: &StopConditions) -> io::Result<Option<End>> {
    let started = Instant::now();
    let mut measured = started;
    let exit = exit_notice(process);
    let mut ended = false;
    loop {
        let wait = if ended { Duration::ZERO } else { TICK };
        let had_output = streams.read(exit.as_ref(), wait)?;
        if conditions.limits.output.is_some_and(|most| streams.total > most) {
            return Ok(Some(End::Limit(Limit::Output)));
        }
        if ended && !had_output {
            return Ok(None);
        }
        if conditions.cancels.iter().any(Cancel::is_cancelled) {
            return Ok(Some(End::Cancelled));
        }
        if conditions.limits.time.is_some_and(|most| started.elapsed() > most) {
            return Ok(Some(End::Limit(Limit::Time)));
        }
        ended = ended || has_ended(process)?;
        if !ended && measured.elapsed() >= if conditions.has_children { 5 * TICK } else { TICK } {
            measured = Instant::now();
            if let Some(limit) = overuse(process, conditions) {
                return Ok(Some(End::Limit(limit)));
            }
        }
    }
}

fn overuse(process: u32, conditions: &StopConditions) -> Option<Limit> {
    let Limits { memory, processes, .. } = conditions.limits;
    if memory.is_none() && processes.is_none() {
        return None;
    }
    let used = if conditions.has_children { usage::of_group(process) } else { usage::of_process(process) };
    if memory.is_some_and(|most| used.memory > most) {
        return Some(Limit::Memory);
    }
    processes.is_some_and(|most| used.threads > most).then_some(Limit::Processes)
}

/// How a program ended that the watcher did not kill.
fn own_end(status: ExitStatus, stderr: &str, limits: &Limits) -> End {
    let Some(signal) = status.signal() else { return End::Exited(status.code().unwrap_or(-1)) };
    // One allocation too large for the address space never becomes resident, so only the program can tell of it.
    let was_refused_memory = || ["out of memory", "bad_alloc"].iter().any(|words| stderr.contains(words));
    match signal {
        libc::SIGXFSZ => End::Limit(Limit::Output),
        libc::SIGXCPU => End::Limit(Limit::Time),
        _ if limits.memory.is_some() && was_refused_memory() => End::Limit(Limit::Memory),
        _ => End::Signalled(signal),
    }
}

/// A descriptor that becomes readable when the process ends. Without one, the end is noticed a tick later.
fn exit_notice(process: u32) -> Option<OwnedFd> {
    // SAFETY: takes plain integers.
    let notice = unsafe { libc::syscall(libc::SYS_pidfd_open, process, 0) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    (notice >= 0).then(|| unsafe { OwnedFd::from_raw_fd(notice as i32) })
}

/// Asks without reaping.
fn has_ended(process: u32) -> io::Result<bool> {
    // SAFETY: zeroes are a valid `siginfo_t`, and `waitid` leaves its `si_pid` zero if nothing has ended.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        if libc::waitid(libc::P_PID, process, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(info.si_pid() != 0)
    }
}

impl Streams {
    /// Waits for output or for `exit`, and tells whether a pipe had anything to say.
    fn read(&mut self, exit: Option<&OwnedFd>, wait: Duration) -> io::Result<bool> {
        let [stdout, stderr] = self.pipes.each_ref().map(|pipe| pipe.as_ref().map(File::as_raw_fd));
        let mut polled = [stdout, stderr, exit.map(OwnedFd::as_raw_fd)].map(|fd| libc::pollfd {
            fd: fd.unwrap_or(-1),
            events: libc::POLLIN,
            revents: 0,
        });
        // SAFETY: the length is the array's, and `poll` passes over negative descriptors.
        if unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, wait.as_millis() as i32) } < 0 {
            let error = io::Error::last_os_error();
            return if error.kind() == io::ErrorKind::Interrupted { Ok(true) } else { Err(error) };
        }

        let mut buffer = [0; 1 << 16];
        for ((slot, bytes), polled) in self.pipes.iter_mut().zip(&mut self.bytes).zip(&polled) {
            let Some(pipe) = slot.as_mut().filter(|_| polled.revents != 0) else { continue };
            let count = pipe.read(&mut buffer)?;
            bytes.extend_from_slice(&buffer[..count]);
            self.total += count as u64;
            if count == 0 {
                *slot = None;
            }
        }
        let stderr = &mut self.bytes[1];
        if stderr.len() > 3 * STDERR_KEPT {
            stderr.splice(STDERR_KEPT..stderr.len() - STDERR_KEPT, *b"\n[...]\n");
        }
        Ok(polled[..2].iter().any(|polled| polled.revents != 0))
    }
}
