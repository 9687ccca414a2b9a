//! What every route has at hand.

use std::sync::Arc;

use engine::{Control, Engine};
use sqlx::AnyPool;
use tokio::sync::{Semaphore, watch};
use tokio::task::spawn_blocking;
use trail::Trail;

use super::config::Config;
use super::health::Health;
use super::observe::Metrics;
use super::queue::{Queue, Turn};
use super::rate::Rate;
use super::runs::Runs;
use super::store::{Snapshot, Store};
use super::tickets::Tickets;
use super::traces::Traces;
use super::{Problem, Purpose, waiting};

#[derive(Clone)]
pub struct AppState(Arc<Shared>);

struct Shared {
    config: Config,
    purpose: Purpose,
    store: Store,
    engine: Engine,
    /// Why no run can be made, for as long as this server lives.
    refusal: Option<String>,
    queue: Queue,
    runs: Runs,
    tickets: Tickets,
    traces: Traces,
    waiters: Queue,
    health: Health,
    readers: Arc<Semaphore>,
    rate: Rate,
    metrics: Metrics,
    /// Whether the server is stopping. Each [`ActiveWork`] is a receiver.
    stopping: watch::Sender<bool>,
}

/// Work that a stopping server waits for, until this is dropped.
pub type ActiveWork = watch::Receiver<bool>;

pub(super) struct CancelOnDrop(pub Control);

impl AppState {
    pub(super) fn new(config: Config, store: Store, engine: Engine, refusal: Option<String>, purpose: Purpose) -> Self {
        let workers = config.limits.workers();
        AppState(Arc::new(Shared {
            queue: Queue::new(workers, config.limits.queue as usize),
            runs: Runs::new(),
            tickets: Tickets::new(),
            traces: Traces::new(),
            waiters: Queue::new(waiting::THREADS, waiting::PLACES),
            health: Health::default(),
            readers: Arc::new(Semaphore::new(config.limits.readers())),
            rate: Rate::per_minute(config.limits.rate),
            metrics: Metrics::new(),
            stopping: watch::Sender::new(false),
            config,
            purpose,
            store,
            engine,
            refusal,
        }))
    }

    /// Runs blocking work with LLVM when the queue gives it a turn. The work's control is cancelled if the client
    /// leaves first.
    pub async fn job<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &Control) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (_active, control) = (self.begin_work()?, CancelOnDrop(Control::default()));
        self.in_turn(self.0.queue.turn(0).await?, &control.0, work).await
    }

    /// Runs blocking work that needs no LLVM, such as reading a trail. It does not wait behind LLVM's runs.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.0.readers.clone().acquire_owned().await.map_err(Problem::internal)?;
        spawn_blocking(move || (work(), turn).0).await?
    }

    pub async fn snapshot(&self, id: &str) -> Result<Snapshot, Problem> {
        let gone = || Problem::not_found("There is no such snapshot here. Check that the link is whole.");
        self.store().snapshot(id).await?.ok_or_else(gone)
    }

    pub async fn snapshot_trail(&self, id: &str) -> Result<Arc<Trail>, Problem> {
        self.trail(&self.snapshot(id).await?.trace).await
    }

    pub fn pool(&self) -> &AnyPool {
        self.0.store.pool()
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub(super) async fn in_turn<T: Send + 'static>(
        &self,
        turn: Turn,
        control: &Control,
        work: impl FnOnce(&Engine, &Control) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (state, control) = (self.clone(), control.clone());
        spawn_blocking(move || (work(state.engine(), &control), turn).0).await?
    }

    pub(super) fn begin_work(&self) -> Result<ActiveWork, Problem> {
        if let Some(reason) = &self.0.refusal {
            return Err(Problem::unavailable(format!("This server cannot trace: {reason}.")));
        }
        let active = self.0.stopping.subscribe();
        let stopping = *active.borrow();
        if stopping { Err(Problem::unavailable("The server is stopping. Try again in a moment.")) } else { Ok(active) }
    }

    /// Takes on no more work, and waits for what is in hand.
    pub(super) async fn drain(&self) {
        self.0.stopping.send_replace(true);
        self.0.stopping.closed().await;
    }

    pub(super) fn input_too_large(&self) -> Problem {
        Problem::too_large(format!(
            "The input is over this server's limit of {}. Trace it with `passtrail trace --output`, and open the \
             .trail file here.",
            self.config().limits.max_input
        ))
    }

    pub fn purpose(&self) -> Purpose {
        self.0.purpose
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub(super) fn queue(&self) -> &Queue {
        &self.0.queue
    }

    pub(super) fn waiters(&self) -> &Queue {
        &self.0.waiters
    }

    pub(super) fn traces(&self) -> &Traces {
        &self.0.traces
    }

    pub(super) fn health(&self) -> &Health {
        &self.0.health
    }

    pub(super) fn runs(&self) -> &Runs {
        &self.0.runs
    }

    pub(super) fn tickets(&self) -> &Tickets {
        &self.0.tickets
    }

    pub(super) fn rate(&self) -> &Rate {
        &self.0.rate
    }

    pub(super) fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
