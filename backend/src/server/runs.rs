//! Runs of LLVM. Identical requests share one, which ends when the last of them leaves.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use api::Progress;
use engine::{Control, ErrorKind};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use model::run::{FailureKind, TraceRequest};
use trail::Trail;
use trail::recent::Recent;

use super::client::Client;
use super::state::CancelOnDrop;
use super::{AppState, Problem, ids};

const REMEMBERED_RUNS: usize = 1024;
/// A shorter run has had no time to take much memory, and the next one can use what it freed.
const HEAVY_RUN: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Traced {
    pub id: String,
    pub trail: Arc<Trail>,
}

/// Both maps are by the hash of the request.
pub struct Runs {
    under_way: Mutex<HashMap<String, Weak<Run>>>,
    /// Traces' ids. This is not stored, so that a new Passtrail never answers with an old one's conclusions.
    finished: Recent<String, str>,
}

/// Each request that waits for the run holds it.
pub struct Run {
    outcome: Shared<BoxFuture<'static, Result<Traced, Problem>>>,
    control: CancelOnDrop,
    has_turn: Arc<AtomicBool>,
    task: tokio::task::AbortHandle,
}

impl AppState {
    /// Runs a request through the queue and stores its trace.
    pub async fn trace(&self, request: TraceRequest) -> Result<Traced, Problem> {
        let _active = self.begin_work()?;
        self.start_run(request)?.outcome().await
    }

    pub(super) fn start_run(&self, request: TraceRequest) -> Result<Arc<Run>, Problem> {
        if input_size(&request.source) > self.config().limits.max_input.0 {
            return Err(self.input_too_large());
        }
        let key = ids::of_trace(&serde_json::to_vec(&request).map_err(Problem::internal)?);
        let mut under_way = self.runs().under_way.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(run) = under_way.get(&key).and_then(Weak::upgrade).filter(|run| !run.task.is_finished()) {
            self.metrics().shared_runs.inc();
            return Ok(run);
        }

        let (control, has_turn) = (Control::default(), Arc::default());
        let work = perform(self.clone(), key.clone(), request, control.clone(), Arc::clone(&has_turn));
        let task = tokio::spawn(Client::current().owning(work));
        let run = Arc::new(Run {
            task: task.abort_handle(),
            outcome: async { task.await? }.boxed().shared(),
            control: CancelOnDrop(control),
            has_turn,
        });
        under_way.retain(|_, run| run.strong_count() > 0);
        under_way.insert(key, Arc::downgrade(&run));
        Ok(run)
    }
}

impl Runs {
    pub fn new() -> Self {
        Runs { under_way: Mutex::default(), finished: Recent::new(REMEMBERED_RUNS) }
    }
}

impl Run {
    pub async fn outcome(&self) -> Result<Traced, Problem> {
        self.outcome.clone().await
    }

    pub fn progress(&self) -> Progress {
        let engine::Progress { steps, pass } = self.control.0.progress();
        Progress { queued: !self.has_turn.load(Ordering::Relaxed), steps, pass }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn perform(
    state: AppState,
    key: String,
    request: TraceRequest,
    control: Control,
    has_turn: Arc<AtomicBool>,
) -> Result<Traced, Problem> {
    if let Some(traced) = remembered(&state, &key, request.llvm).await {
        state.metrics().shared_runs.inc();
        return Ok(traced);
    }
    let turn = state.queue().turn(request.source.len()).await?;
    has_turn.store(true, Ordering::Relaxed);
    let counter = state.clone();
    let run = state.in_turn(turn, &control, move |engine, control| {
        let started = Instant::now();
        let traced = engine.trace(&request, control);
        counter.metrics().count_run(outcome_name(&traced), request.source.len(), started);
        if started.elapsed() > HEAVY_RUN {
            sandbox::heap::release_freed();
        }
        if traced.as_ref().is_err_and(|error| error.kind == ErrorKind::System) {
            counter.health().doubt();
        }
        Ok(Arc::new(Trail::open(traced?.trail)?))
    });
    let trail = run.await?;
    let id = state.put_trail(&trail).await?;
    // A run that met a limit may do better on a quieter machine.
    if trail.run().failure.is_none() {
        state.runs().finished.put(key, id.as_str().into(), 1);
    }
    Ok(Traced { id, trail })
}

/// The trace of an earlier identical request, unless it has expired or the request now means another LLVM.
async fn remembered(state: &AppState, key: &str, llvm: Option<u32>) -> Option<Traced> {
    let id = state.runs().finished.get(key)?.to_string();
    let trail = state.trail(&id).await.ok()?;
    let finder = state.clone();
    let toolchain = tokio::task::spawn_blocking(move || finder.engine().toolchain(llvm)).await.ok()?.ok()?;
    (toolchain.version == trail.run().llvm).then_some(Traced { id, trail })
}

/// A binary file comes as a `data:` URL in base64, and counts at its own size.
fn input_size(source: &str) -> u64 {
    (if source.starts_with("data:") { source.len() / 4 * 3 } else { source.len() }) as u64
}

fn outcome_name(traced: &engine::Result<engine::Traced>) -> &'static str {
    let ending = match traced {
        Ok(traced) => traced.run.failure.as_ref().map(|failure| ErrorKind::Stopped(failure.kind)),
        Err(error) => Some(error.kind),
    };
    match ending {
        None => "done",
        Some(ErrorKind::Input) => "refused",
        Some(ErrorKind::Cancelled) => "cancelled",
        Some(ErrorKind::System) => "error",
        Some(ErrorKind::Stopped(FailureKind::Crash)) => "crash",
        Some(ErrorKind::Stopped(FailureKind::Time)) => "time",
        Some(ErrorKind::Stopped(FailureKind::Memory)) => "memory",
        Some(ErrorKind::Stopped(FailureKind::Size)) => "size",
    }
}
