//! Blocking work that itself waits for the server, as a lab's move waits for runs.
//!
//! It must not take a thread of tokio's blocking pool: with that pool full of waiters, the runs that they wait for
//! would never get a thread. So it has threads, and a queue for them, of its own.

use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use super::client::Client;
use super::{AppState, Problem, THREAD_STACK};

pub const THREADS: usize = 128;
pub const PLACES: usize = 4096;

/// Lets blocking work wait for the server, on behalf of one request.
pub struct Waiter {
    runtime: Handle,
    client: Client,
    /// Closes when the request is dropped.
    request: watch::Receiver<()>,
}

impl AppState {
    pub async fn with_waiter<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Waiter) -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.waiters().turn(0).await?;
        let ((_still_wanted, request), (done, outcome)) = (watch::channel(()), oneshot::channel());
        let waiter = Waiter { runtime: Handle::current(), client: Client::current(), request };
        let thread = std::thread::Builder::new().name("waiter".into()).stack_size(THREAD_STACK);
        let run = move || {
            let _ = done.send(work(&waiter));
            drop(turn);
        };
        thread.spawn(run).map_err(Problem::internal)?;
        outcome.await.map_err(|_| Problem::bug())
    }
}

impl Waiter {
    /// Gives `work` up, and so cancels its run, if the client leaves.
    pub fn wait<T>(&self, work: impl Future<Output = Result<T, Problem>>) -> Result<T, Problem> {
        let mut request = self.request.clone();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = request.changed() => Err(Problem::conflict("The client has left.")),
                done = self.client.owning(work) => done,
            }
        })
    }
}
