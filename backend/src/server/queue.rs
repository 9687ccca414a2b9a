//! The bounded queue in front of LLVM: a few workers, a few places to wait, and a refusal for everyone else.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::Problem;

const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A large input takes several places, so that the queue's memory is bounded too.
const BYTES_A_PLACE: usize = 1 << 20;

pub struct Queue {
    workers: Arc<Semaphore>,
    places: Semaphore,
    worker_count: usize,
    place_count: usize,
}

/// A free worker, until dropped.
pub type Turn = OwnedSemaphorePermit;

impl Queue {
    pub fn new(worker_count: usize, place_count: usize) -> Self {
        let workers = Arc::new(Semaphore::new(worker_count));
        Queue { workers, places: Semaphore::new(place_count), worker_count, place_count }
    }

    /// Turns are given in the order of asking.
    pub async fn turn(&self, input_bytes: usize) -> Result<Turn, Problem> {
        if let Ok(turn) = self.workers.clone().try_acquire_owned() {
            return Ok(turn);
        }
        let full = || Problem::busy("The server is busy: its queue of runs is full. Try again in a few seconds.", 3);
        let places = (1 + input_bytes / BYTES_A_PLACE).min(self.place_count.max(1));
        let _waiting = self.places.try_acquire_many(places as u32).map_err(|_| full())?;
        timeout(LONGEST_WAIT, self.workers.clone().acquire_owned()).await.ok().and_then(Result::ok).ok_or_else(full)
    }

    pub fn running(&self) -> usize {
        self.worker_count - self.workers.available_permits()
    }

    /// The places that are taken.
    pub fn waiting(&self) -> usize {
        self.place_count - self.places.available_permits()
    }
}
