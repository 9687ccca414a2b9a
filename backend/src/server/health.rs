//! Whether the server can trace, which it learns by tracing an empty function, in the jail and with the probe.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use engine::{Control, Engine, ErrorKind};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use model::run::{FailureKind, TraceRequest};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{AppState, Problem};

/// How long a trial's result stands.
const FRESH: Duration = Duration::from_secs(5);
/// How long `/healthz` waits for a trial before it answers with what the one before found.
const PATIENCE: Duration = Duration::from_secs(3);
/// A trial may have to build the probe. One that takes longer than that ever should means that the server is stuck.
const STUCK: Duration = Duration::from_secs(300);

/// The error is the cause.
type Finding = Result<(), String>;

#[derive(Default)]
pub struct Health(Mutex<Trials>);

#[derive(Default)]
struct Trials {
    fault: Option<String>,
    ended: Option<Instant>,
    under_way: Option<(Instant, Shared<BoxFuture<'static, ()>>)>,
}

impl Health {
    /// A run met a fault of the machine's, so the last trial no longer counts.
    pub fn doubt(&self) {
        self.lock().ended = None;
    }

    fn lock(&self) -> MutexGuard<'_, Trials> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Fails if the default toolchain cannot trace.
pub async fn check(state: &AppState) -> Result<(), Problem> {
    if let Some(trial) = due_trial(state) {
        let _ = timeout(PATIENCE, trial).await;
    }
    let trials = state.health().lock();
    if trials.under_way.as_ref().is_some_and(|(started, _)| started.elapsed() > STUCK) {
        return Err(Problem::unavailable("The server cannot trace: a trial run has not ended in five minutes."));
    }
    match &trials.fault {
        Some(cause) => Err(Problem::unavailable(format!("The server cannot trace: {cause}"))),
        None => Ok(()),
    }
}

/// Tries every toolchain whose probe is built, and logs each fault. The default one's probe is built in the
/// background if need be; the others may never be wanted.
pub async fn check_at_start(state: &AppState) {
    let default = due_trial(state);
    let server = state.clone();
    let others = spawn_blocking(move || {
        let toolchains = server.engine().toolchains();
        for toolchain in toolchains.iter().skip(1).filter(|toolchain| toolchain.has_probe()) {
            if let Err(cause) = try_tracing(server.engine(), Some(toolchain.llvm)) {
                tracing::error!(llvm = toolchain.version, cause, "cannot trace with this LLVM");
            }
        }
        toolchains.first().is_none_or(|default| default.has_probe())
    });
    let all = async {
        if let (Ok(true), Some(default)) = (others.await, default) {
            default.await;
        }
    };
    let _ = timeout(5 * PATIENCE, all).await;
}

/// The trial that is under way, or else a new one if the last is stale.
fn due_trial(state: &AppState) -> Option<Shared<BoxFuture<'static, ()>>> {
    let mut trials = state.health().lock();
    if trials.under_way.is_none() && trials.ended.is_none_or(|ended| ended.elapsed() > FRESH) {
        let task = tokio::spawn(run_trial(state.clone()));
        trials.under_way = Some((Instant::now(), task.map(drop).boxed().shared()));
    }
    trials.under_way.as_ref().map(|(_, trial)| trial.clone())
}

async fn run_trial(state: AppState) {
    let server = state.clone();
    let found = spawn_blocking(move || try_tracing(server.engine(), None)).await;
    let fault = found.unwrap_or_else(|_| Err("it met a bug of its own.".into())).err();
    let mut trials = state.health().lock();
    match (&trials.fault, &fault) {
        (None, Some(cause)) => tracing::error!(cause, "cannot trace; saved traces can still be shown"),
        (Some(_), None) => tracing::info!("can trace again"),
        _ => {}
    }
    *trials = Trials { fault, ended: Some(Instant::now()), under_way: None };
}

/// Running out of time shows a busy machine, not a broken one.
fn try_tracing(engine: &Engine, llvm: Option<u32>) -> Finding {
    let (source, passes) = ("define void @f() {\n  ret void\n}\n".into(), Some("verify".into()));
    match engine.trace(&TraceRequest { source, passes, llvm, ..TraceRequest::default() }, &Control::default()) {
        Ok(traced) => match traced.run.failure {
            Some(failure) if failure.kind != FailureKind::Time => Err(failure.message),
            _ => Ok(()),
        },
        Err(error) if error.kind == ErrorKind::Stopped(FailureKind::Time) => Ok(()),
        Err(error) => Err(error.message),
    }
}
