//! Stored traces: keeping them open, reading them, and remembering the answers that are costly to make.

use std::sync::Arc;

use axum::response::Response;
use serde::Serialize;
use tokio::sync::Semaphore;
use trail::Trail;
use views::overview::Overview;

use super::memo::Memo;
use super::packed::PackedJson;
use super::{AppState, Problem, ids};

/// The bytes that the open trails may unpack to, together, and the least that one counts for.
const OPEN_TRAILS: usize = 128 << 20;
const LEAST_TRAIL: usize = 1 << 20;
/// Compressed.
const KEPT_ANSWERS: usize = 32 << 20;
const LEAST_ANSWER: usize = 4 << 10;

pub struct Traces {
    open: Memo<OpenTrace>,
    answers: Memo<PackedJson>,
}

struct OpenTrace {
    overview: Arc<Overview>,
    /// Half of the server's readers, so that a crowd at one heavy link leaves the rest to the other links.
    readers: Arc<Semaphore>,
}

impl Traces {
    pub fn new() -> Self {
        Traces { open: Memo::new(OPEN_TRAILS), answers: Memo::new(KEPT_ANSWERS) }
    }
}

impl AppState {
    pub async fn trail(&self, id: &str) -> Result<Arc<Trail>, Problem> {
        Ok(self.overview(id).await?.trail().clone())
    }

    pub async fn overview(&self, id: &str) -> Result<Arc<Overview>, Problem> {
        Ok(self.open(id).await?.overview.clone())
    }

    /// Runs blocking work on one trace, within that trace's share of the readers.
    pub async fn read_trace<T: Send + 'static>(
        &self,
        id: &str,
        work: impl FnOnce(&Overview) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let open = self.open(id).await?;
        let share = open.readers.clone().acquire_owned().await.map_err(Problem::internal)?;
        self.read(move || (work(&open.overview), share).0).await
    }

    /// Streams a large answer about a trace, which is made once for all who ask with the same `key`.
    pub async fn kept_answer<T: Serialize>(
        &self,
        key: &str,
        trace: &str,
        make: impl FnOnce(&Overview) -> Result<T, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let (state, trace) = (self.clone(), trace.to_owned());
        let pack = async move {
            let pack = |overview: &Overview| PackedJson::of(&make(overview)?).map_err(Problem::internal);
            let packed = state.read_trace(&trace, pack).await?;
            state.metrics().answers_made.inc();
            let weight = packed.size().max(LEAST_ANSWER);
            Ok((packed, weight))
        };
        self.traces().answers.get_or_make(key, pack).await?.response()
    }

    /// Stores a trail until it expires, and gives its id.
    pub async fn put_trail(&self, trail: &Arc<Trail>) -> Result<String, Problem> {
        let id = ids::of_trace(trail.bytes());
        self.store().put_trace(&id, trail.bytes()).await?;
        let (open, weight) = self.opened(trail.clone());
        self.traces().open.put(&id, open, weight);
        Ok(id)
    }

    /// The store is asked each time, as another replica or the operator may have removed the trace.
    async fn open(&self, id: &str) -> Result<Arc<OpenTrace>, Problem> {
        let gone = || Problem::not_found("There is no such trace. One that is not shared expires; run it again.");
        if !self.store().use_trace(id).await? {
            return Err(gone());
        }
        let (state, own_id) = (self.clone(), id.to_owned());
        let load = async move {
            let bytes = state.store().trace_file(&own_id).await?.ok_or_else(gone)?;
            let trail = state.read(|| Ok(Trail::open(bytes)?)).await?;
            Ok(state.opened(Arc::new(trail)))
        };
        self.traces().open.get_or_make(id, load).await
    }

    /// With its weight in the cache.
    fn opened(&self, trail: Arc<Trail>) -> (OpenTrace, usize) {
        // One that outweighs the cache must not be pushed out by each small one, and reopened for every step.
        let weight = (trail.unpacked_size() as usize).clamp(LEAST_TRAIL, OPEN_TRAILS / 2);
        let readers = Arc::new(Semaphore::new(self.config().limits.readers() / 2));
        (OpenTrace { overview: Arc::new(Overview::new(trail)), readers }, weight)
    }
}
