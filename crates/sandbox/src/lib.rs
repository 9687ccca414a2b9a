//! Runs a program under limits, in a jail or not. This crate knows nothing of LLVM or of traces.
//!
//! The jail is Landlock for files, seccomp for everything else, and no capabilities. It needs no user namespaces,
//! which containers usually lack. A program dies with the process that started it.

pub mod heap;

mod jail;
mod launch;
mod syscalls;
mod usage;
mod watch;

use std::ffi::OsString;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub use jail::{Jail, check_jail};

/// One program to run.
pub struct Command {
    program: PathBuf,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    stdin: Option<OwnedFd>,
    inherited: Vec<(RawFd, OwnedFd)>,
    limits: Limits,
    jail: Option<Jail>,
    cancel: Cancel,
}

/// `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// By the wall clock.
    pub time: Option<Duration>,
    /// Bytes of resident memory, not counting mapped files.
    pub memory: Option<u64>,
    /// Processes and threads at one time.
    pub processes: Option<u32>,
    /// Bytes on stdout and stderr together, and in any one file. Whoever reads an inherited pipe must bound that.
    pub output: Option<u64>,
}

/// Ends, from any thread, every program that was or will be started with it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// A running program. Dropping it kills the program.
pub struct Child {
    kill: Cancel,
    watcher: Option<JoinHandle<io::Result<Output>>>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub end: End,
    pub stdout: Vec<u8>,
    /// Its start and its end, if it is very long.
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Limit(Limit),
    /// By [`Cancel::cancel`] or [`Child::kill`].
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Output,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot jail programs here: {0}")]
    Jail(String),
    #[error("cannot run {}: {cause}", program.display())]
    Start { program: PathBuf, cause: io::Error },
    #[error("lost track of a running program: {0}")]
    Watch(#[from] io::Error),
}

impl Command {
    /// A jailed program must be named by its path, as it has no `PATH`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Command {
            program: program.into(),
            args: Vec::new(),
            env: Vec::new(),
            folder: None,
            stdin: None,
            inherited: Vec::new(),
            limits: Limits::default(),
            jail: None,
            cancel: Cancel::default(),
        }
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// A jailed program has only these variables; any other has this process's too.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The jail does not open this folder of itself: list it there too.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// A file or pipe to read as stdin, which is otherwise empty.
    pub fn stdin(mut self, source: impl Into<OwnedFd>) -> Self {
        self.stdin = Some(source.into());
        self
    }

    /// Gives the program `file` as descriptor `number`. Our copy is closed once it starts, so a pipe ends with it.
    pub fn inherit(mut self, number: RawFd, file: impl Into<OwnedFd>) -> Self {
        self.inherited.push((number, file.into()));
        self
    }

    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    pub fn jail(mut self, jail: impl Into<Option<Jail>>) -> Self {
        self.jail = jail.into();
        self
    }

    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// Starts the program. A thread of its own collects its output and enforces the limits, so the caller is free to
    /// block on an inherited pipe.
    pub fn spawn(self) -> Result<Child, Error> {
        let kill = Cancel::default();
        let conditions = watch::StopConditions {
            limits: self.limits,
            cancels: [self.cancel.clone(), kill.clone()],
            has_children: self.jail.as_ref().is_none_or(|jail| jail.may_start_programs),
        };
        let (report, started) = mpsc::channel();
        // The kernel signals a child when the thread that started it ends, so that must be the one that waits for it.
        let watcher = thread::Builder::new().name("sandbox".into()).spawn(move || match launch::launch(self) {
            Ok(child) => {
                let _ = report.send(Ok(()));
                watch::watch(child, &conditions)
            }
            Err(error) => {
                let _ = report.send(Err(error));
                Err(io::ErrorKind::NotFound.into())
            }
        })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Child { kill, watcher: Some(watcher) })
    }

    /// Runs the program to its end.
    pub fn output(self) -> Result<Output, Error> {
        self.spawn()?.wait()
    }
}

impl Child {
    pub fn kill(&self) {
        self.kill.cancel();
    }

    pub fn wait(mut self) -> Result<Output, Error> {
        let joined = self.watcher.take().and_then(|watcher| watcher.join().ok());
        Ok(joined.ok_or_else(|| io::Error::other("its watcher failed"))??)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(watcher) = self.watcher.take() {
            self.kill();
            let _ = watcher.join();
        }
    }
}

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}
