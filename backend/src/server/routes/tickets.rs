//! The page's runs, with progress and cancellation.
//!
//! A short run is answered at once. A longer one gets a ticket in the database: the replica that runs it writes its
//! progress there, and lets go of the run when the ticket is deleted or nobody asks about it any more.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use model::api::{self, RunStatus};
use model::run::TraceRequest;
use tokio::time::{sleep, timeout};

use crate::server::runs::Run;
use crate::server::state::InHand;
use crate::server::{AppState, Json, Problem, Traced, now, random_id};

/// How long an unfinished status is held back.
const HOLD: Duration = Duration::from_millis(400);
const READ_INTERVAL: Duration = Duration::from_millis(80);
const WRITE_INTERVAL: Duration = Duration::from_millis(250);
/// In seconds: how often each side shows that it is still there, and after how long the other gives it up.
const HEARTBEAT: i64 = 3;
const SILENCE: i64 = 20;

/// What a ticket holds, as JSON.
type Status = Result<RunStatus, api::Problem>;

pub fn routes() -> Router<AppState> {
    Router::new().route("/page/runs", post(start)).route("/page/runs/{run}", get(ask).delete(cancel))
}

async fn start(State(state): State<AppState>, Json(request): Json<TraceRequest>) -> Result<Json<RunStatus>, Problem> {
    let in_hand = state.take_on()?;
    let run = state.start_run(request)?;
    if let Ok(outcome) = timeout(HOLD, run.outcome()).await {
        return outcome.map(done).map(Json);
    }
    let ticket = random_id();
    let status = pending(&ticket, &run);
    state.store().put_ticket(&ticket, &encode(&Ok(status.clone()))).await?;
    tokio::spawn(attend(state, ticket, run, in_hand));
    Ok(Json(status))
}

async fn ask(State(state): State<AppState>, Path(id): Path<String>) -> Result<Json<RunStatus>, Problem> {
    let asked = Instant::now();
    loop {
        let gone = || Problem::not_found("This run was cancelled. Run it again.");
        let ticket = state.store().ticket(&id).await?.ok_or_else(gone)?;
        let status: Status = serde_json::from_str(&ticket.status).map_err(Problem::internal)?;
        let status = status.map_err(|body| Problem { body })?;
        if matches!(status, RunStatus::Done { .. }) {
            return Ok(Json(status));
        }
        if now() - ticket.told_at > SILENCE {
            return Err(Problem::unavailable("The server that had this run has stopped. Run it again."));
        }
        if now() - ticket.asked_at >= HEARTBEAT {
            state.store().ask_ticket(&id).await?;
        }
        if asked.elapsed() >= HOLD {
            return Ok(Json(status));
        }
        sleep(READ_INTERVAL).await;
    }
}

async fn cancel(State(state): State<AppState>, Path(id): Path<String>) -> Result<StatusCode, Problem> {
    state.store().delete_ticket(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Holds the run for as long as its ticket is wanted. An error lets go of it too, and the page then meets the silence.
async fn attend(state: AppState, id: String, run: Arc<Run>, _in_hand: InHand) -> sqlx::Result<()> {
    let store = state.store();
    loop {
        if let Ok(outcome) = timeout(WRITE_INTERVAL, run.outcome()).await {
            store.tell_ticket(&id, &encode(&outcome.map(done).map_err(|problem| problem.body))).await?;
            // A stopping server waits for this task, and so for the page to hear the outcome and fetch its views.
            sleep(2 * HOLD).await;
            return Ok(());
        }
        let Some(ticket) = store.ticket(&id).await? else { return Ok(()) };
        if now() - ticket.asked_at > SILENCE {
            return store.delete_ticket(&id).await;
        }
        let status = encode(&Ok(pending(&id, &run)));
        if status != ticket.status || now() - ticket.told_at >= HEARTBEAT {
            store.tell_ticket(&id, &status).await?;
        }
    }
}

fn pending(ticket: &str, run: &Run) -> RunStatus {
    RunStatus::Pending { run: ticket.into(), progress: run.progress() }
}

fn done(traced: Traced) -> RunStatus {
    RunStatus::Done { trace: traced.id }
}

fn encode(status: &Status) -> String {
    serde_json::json!(status).to_string()
}
