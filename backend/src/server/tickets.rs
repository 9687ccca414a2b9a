//! Tickets: one page's interest in a run that is too long to answer at once.
//!
//! The replica that has the run answers for it from memory. For the others it copies all its tickets to the database,
//! in one transaction a tick however many pages wait. It lets go of a run when the ticket is deleted, or when no page
//! has asked any replica about it for a while.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use api::{self, RunStatus};
use futures_util::FutureExt;
use model::run::TraceRequest;
use tokio::time::{sleep, timeout};

use super::runs::Run;
use super::state::ActiveWork;
use super::{AppState, Problem, Traced, now, random_id};

/// How long an unfinished status is held back.
const HOLD: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(200);
/// After how many seconds without a sign of the page or the replica the other gives it up.
const ABANDONED_AFTER: i64 = 30;

pub struct Tickets {
    replica: String,
    held: Mutex<HashMap<String, OwnTicket>>,
}

struct OwnTicket {
    run: Arc<Run>,
    asked_at: i64,
    /// The status that the database has.
    told: String,
    active: ActiveWork,
}

/// What the database holds, as JSON.
type Status = Result<RunStatus, api::Problem>;

impl Tickets {
    pub fn new() -> Self {
        Tickets { replica: random_id(), held: Mutex::default() }
    }

    fn held(&self) -> MutexGuard<'_, HashMap<String, OwnTicket>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn start(state: &AppState, request: TraceRequest) -> Result<RunStatus, Problem> {
    let active = state.begin_work()?;
    let (id, run) = (random_id(), state.start_run(request)?);
    let status = await_status(&id, &run).await?;
    if matches!(status, RunStatus::Pending { .. }) {
        let told = encode(&Ok(status.clone()));
        state.store().put_ticket(&id, &state.tickets().replica, &told).await?;
        state.tickets().held().insert(id, OwnTicket { run, asked_at: now(), told, active });
    }
    Ok(status)
}

pub async fn ask(state: &AppState, id: &str) -> Result<RunStatus, Problem> {
    let own = state.tickets().held().get_mut(id).map(|held| {
        held.asked_at = now();
        held.run.clone()
    });
    match own {
        Some(run) => await_status(id, &run).await,
        None => ask_database(state, id).await,
    }
}

pub async fn cancel(state: &AppState, id: &str) -> Result<(), Problem> {
    state.tickets().held().remove(id);
    Ok(state.store().delete_ticket(id).await?)
}

/// Keeps the database in step with this replica's tickets, for ever.
pub async fn keep_synced(state: AppState) {
    loop {
        sleep(TICK).await;
        // The page's own requests report a lost database. Runs go on meanwhile, but not for a page that has left.
        if sync_tickets(&state).await.is_err() {
            state.tickets().held().retain(|_, held| now() - held.asked_at <= ABANDONED_AFTER);
        }
    }
}

async fn await_status(id: &str, run: &Run) -> Result<RunStatus, Problem> {
    status(id, run, timeout(HOLD, run.outcome()).await.ok()).map_err(|body| Problem { body })
}

async fn ask_database(state: &AppState, id: &str) -> Result<RunStatus, Problem> {
    let asked = Instant::now();
    loop {
        let gone = || Problem::not_found("This run was cancelled. Run it again.");
        let ticket = state.store().ticket(id).await?.ok_or_else(gone)?;
        let status: Status = serde_json::from_str(&ticket.status).map_err(Problem::internal)?;
        let status = status.map_err(|body| Problem { body })?;
        if matches!(status, RunStatus::Done { .. }) {
            return Ok(status);
        }
        if now() - ticket.told_at > ABANDONED_AFTER {
            return Err(Problem::unavailable("The server that had this run has stopped. Run it again."));
        }
        if now() - ticket.asked_at > ABANDONED_AFTER / 6 {
            state.store().ask_ticket(id).await?;
        }
        if asked.elapsed() >= HOLD {
            return Ok(status);
        }
        sleep(TICK).await;
    }
}

async fn sync_tickets(state: &AppState) -> sqlx::Result<()> {
    struct Seen {
        id: String,
        news: Option<String>,
        is_over: bool,
    }
    let see = |(id, held): (&String, &OwnTicket)| {
        let status = status(id, &held.run, held.run.outcome().now_or_never());
        let is_over = !matches!(status, Ok(RunStatus::Pending { .. }));
        Seen { id: id.clone(), news: Some(encode(&status)).filter(|status| *status != held.told), is_over }
    };
    let tickets = state.tickets();
    let seen: Vec<_> = tickets.held().iter().map(see).collect();
    if seen.is_empty() {
        return Ok(());
    }
    let news: Vec<_> =
        seen.iter().filter_map(|seen| Some((seen.id.as_str(), seen.news.as_deref()?, seen.is_over))).collect();
    let asked_elsewhere = state.store().sync_tickets(&tickets.replica, &news).await?;

    let mut abandoned = Vec::new();
    for Seen { id, news, is_over } in seen {
        let mut all = tickets.held();
        let Some(mut held) = all.remove(&id) else { continue };
        let Some(&asked_at) = asked_elsewhere.get(&id) else { continue };
        held.asked_at = held.asked_at.max(asked_at);
        held.told = news.unwrap_or(held.told);
        if is_over {
            // A stopping server waits a little longer, for the page to hear the outcome and fetch its views.
            tokio::spawn(sleep(2 * HOLD).map(move |()| drop(held.active)));
        } else if now() - held.asked_at > ABANDONED_AFTER {
            abandoned.push(id);
        } else {
            all.insert(id, held);
        }
    }
    for id in abandoned {
        state.store().delete_ticket(&id).await?;
    }
    Ok(())
}

fn status(id: &str, run: &Run, outcome: Option<Result<Traced, Problem>>) -> Status {
    match outcome {
        None => Ok(RunStatus::Pending { run: id.into(), progress: run.progress() }),
        Some(Ok(traced)) => Ok(RunStatus::Done { trace: traced.id }),
        Some(Err(problem)) => Err(problem.body),
    }
}

fn encode(status: &Status) -> String {
    serde_json::json!(status).to_string()
}
