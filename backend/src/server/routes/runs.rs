//! The page's runs, with progress and cancellation.

use api::RunStatus;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use model::run::TraceRequest;

use crate::server::{AppState, Json, Problem, tickets};

pub fn routes() -> Router<AppState> {
    Router::new().route("/page/runs", post(start)).route("/page/runs/{run}", get(ask).delete(cancel))
}

async fn start(State(state): State<AppState>, Json(request): Json<TraceRequest>) -> Result<Json<RunStatus>, Problem> {
    tickets::start(&state, request).await.map(Json)
}

async fn ask(State(state): State<AppState>, Path(id): Path<String>) -> Result<Json<RunStatus>, Problem> {
    tickets::ask(&state, &id).await.map(Json)
}

async fn cancel(State(state): State<AppState>, Path(id): Path<String>) -> Result<StatusCode, Problem> {
    tickets::cancel(&state, &id).await.map(|()| StatusCode::NO_CONTENT)
}
