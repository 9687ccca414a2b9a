//! A bounded queue that is fair between addresses: a few workers, a few places to wait, and a refusal for the rest.
//!
//! A free worker goes to the address that has the fewest, and among those to the one that was served longest ago.
//! A quarter of the workers are out of any one address's reach, so that a newcomer seldom waits at all.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Problem;
use super::client::Client;

const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A large input takes several places, so that the queue's memory is bounded too.
const BYTES_A_PLACE: usize = 1 << 20;

pub struct Queue(Arc<Mutex<State>>);

/// A place in the queue and then a worker, until dropped.
pub struct Turn {
    state: Arc<Mutex<State>>,
    client: Client,
    number: u64,
}

struct State {
    workers: usize,
    places: usize,
    /// Only those that have a turn.
    clients: HashMap<Client, Turns>,
    /// Numbers the turns, and dates each start.
    clock: u64,
}

#[derive(Default)]
struct Turns {
    running: Vec<u64>,
    waiting: VecDeque<Waiting>,
    last_start: u64,
}

struct Waiting {
    number: u64,
    places: usize,
    /// Dropping it refuses the request.
    start: oneshot::Sender<()>,
}

impl Queue {
    pub fn new(workers: usize, places: usize) -> Self {
        Queue(Arc::new(Mutex::new(State { workers, places, clients: HashMap::new(), clock: 0 })))
    }

    /// Waits for a worker, as the current client.
    pub async fn turn(&self, input_bytes: usize) -> Result<Turn, Problem> {
        let (turn, started) = self.join(Client::current(), input_bytes);
        match timeout(LONGEST_WAIT, started).await {
            Ok(Ok(())) => Ok(turn),
            _ => Err(Problem::busy("The server is busy: its queue of runs is full. Try again in a few seconds.", 3)),
        }
    }

    pub fn running(&self) -> usize {
        lock(&self.0).running()
    }

    /// The places that are taken.
    pub fn waiting(&self) -> usize {
        lock(&self.0).places_taken()
    }

    fn join(&self, client: Client, input_bytes: usize) -> (Turn, oneshot::Receiver<()>) {
        let (start, started) = oneshot::channel();
        let mut state = lock(&self.0);
        state.clock += 1;
        let (number, places) = (state.clock, (1 + input_bytes / BYTES_A_PLACE).min(state.places.max(1)));
        state.clients.entry(client).or_default().waiting.push_back(Waiting { number, places, start });
        state.start_next();
        state.refuse_excess();
        (Turn { state: self.0.clone(), client, number }, started)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        let Some(turns) = state.clients.get_mut(&self.client) else { return };
        turns.running.retain(|&number| number != self.number);
        turns.waiting.retain(|waiting| waiting.number != self.number);
        if turns.running.is_empty() && turns.waiting.is_empty() {
            state.clients.remove(&self.client);
        }
        state.start_next();
    }
}

impl State {
    fn running(&self) -> usize {
        self.clients.values().map(|turns| turns.running.len()).sum()
    }

    fn places_taken(&self) -> usize {
        self.clients.values().map(Turns::places_taken).sum()
    }

    fn start_next(&mut self) {
        if self.running() >= self.workers {
            return;
        }
        let most_for_one = self.workers - self.workers / 4;
        let ready =
            self.clients.values_mut().filter(|turns| !turns.waiting.is_empty() && turns.running.len() < most_for_one);
        let Some(turns) = ready.min_by_key(|turns| (turns.running.len(), turns.last_start, turns.waiting[0].number))
        else {
            return;
        };
        let Some(next) = turns.waiting.pop_front() else { return };
        self.clock += 1;
        turns.last_start = self.clock;
        turns.running.push(next.number);
        // If the request has just left, its `Turn` is about to give the worker back.
        let _ = next.start.send(());
    }

    /// The address that takes the most places loses its newest request.
    fn refuse_excess(&mut self) {
        while self.places_taken() > self.places {
            let rank = |turns: &&mut Turns| (turns.places_taken(), turns.waiting.back().map(|newest| newest.number));
            let Some(turns) = self.clients.values_mut().max_by_key(rank) else { return };
            turns.waiting.pop_back();
        }
    }
}

impl Turns {
    fn places_taken(&self) -> usize {
        self.waiting.iter().map(|waiting| waiting.places).sum()
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot::error::TryRecvError;

    use super::*;

    fn join(queue: &Queue, client: u8) -> (Turn, oneshot::Receiver<()>) {
        queue.join(Client::at([192, 0, 2, client].into()), 0)
    }

    #[test]
    fn one_address_leaves_a_worker_for_the_others() {
        let queue = Queue::new(4, 200);
        let _flood: Vec<_> = (0..24).map(|_| join(&queue, 1)).collect();
        assert_eq!((queue.running(), queue.waiting()), (3, 21));
        assert_eq!(join(&queue, 2).1.try_recv(), Ok(()));
    }

    #[test]
    fn addresses_take_turns() {
        let queue = Queue::new(1, 200);
        let mut all: Vec<_> = [1, 1, 1, 2, 2, 3].into_iter().map(|client| (client, join(&queue, client))).collect();
        let mut served = Vec::new();
        while let Some(started) = all.iter_mut().position(|(_, (_, started))| started.try_recv().is_ok()) {
            served.push(all.remove(started).0);
        }
        assert_eq!(served, [1, 2, 3, 1, 2, 1]);
        assert!(lock(&queue.0).clients.is_empty());
    }

    #[test]
    fn a_full_queue_refuses_the_address_that_fills_it() {
        let queue = Queue::new(1, 3);
        let mut flood: Vec<_> = (0..5).map(|_| join(&queue, 1)).collect();
        let mut other = join(&queue, 2);
        let states: Vec<_> = flood.iter_mut().map(|(_, started)| started.try_recv()).collect();
        let (waits, refused) = (Err(TryRecvError::Empty), Err(TryRecvError::Closed));
        assert_eq!(states, [Ok(()), waits.clone(), waits.clone(), refused.clone(), refused]);
        assert_eq!(other.1.try_recv(), waits);
    }
}
