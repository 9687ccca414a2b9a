//! Making, uploading and reading traces.

use std::sync::Arc;

use api::{self, Uploaded};
use api::{overview, step_view};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Request, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use model::StepId;
use model::report::Report;
use model::run::TraceRequest;
use serde::Serialize;
use trail::Trail;
use trail::report::report_within;
use views::overview::Overview;

use crate::server::{AppState, Json, Problem, body};

/// How many times the limit on a trace's size an upload may unpack to.
const UNPACKED_PER_BYTE: u64 = 16;
/// As many as a move to another step asks of the whole trace.
const MAX_QUESTIONS: usize = 4;

#[derive(Serialize, utoipa::ToSchema)]
struct TraceReport {
    /// Names the trace until it expires. `/t/{id}` shows it, and `POST /api/v1/snapshots` keeps it.
    id: String,
    #[serde(flatten)]
    report: Report,
}

pub fn routes() -> Router<AppState> {
    Router::new()
        .route("/api/v1/traces", post(create))
        .route("/page/traces", post(upload))
        .route("/page/traces/{id}/overview", post(overview))
        .route("/page/traces/{id}/overviews", post(overviews))
        .route("/page/traces/{id}/step", post(step))
        .route("/page/traces/{id}/run", get(run))
        .route("/page/traces/{id}/ir/{step}", get(ir))
        .route("/page/traces/{id}/assembly", get(assembly))
        .route("/page/traces/{id}/trail", get(download))
}

/// Runs a pipeline on IR, C, C++ or Rust.
///
/// Closing the connection cancels the run. If LLVM crashes or reaches a limit in a pass, the report covers the steps
/// so far and has a `failure`.
#[utoipa::path(post, path = "/api/v1/traces", operation_id = "create_trace", tag = "traces", request_body = TraceRequest, responses(
    (status = 200, description = "The report", body = TraceReport),
    (status = 400, description = "The body is not JSON", body = api::Problem, content_type = "application/problem+json"),
    (status = 413, description = "The input is too large", body = api::Problem, content_type = "application/problem+json"),
    (status = 422, description = "The input, pipeline or an option cannot be used", body = api::Problem, content_type = "application/problem+json"),
    (status = 429, description = "Too much load; see Retry-After", body = api::Problem, content_type = "application/problem+json"),
))]
pub async fn create(State(state): State<AppState>, Json(request): Json<TraceRequest>) -> Result<Response, Problem> {
    let (trace, room) = (state.trace(request).await?.id, state.config().limits.max_report.0);
    let id = trace.clone();
    let report = move |overview: &Overview| Ok(TraceReport { id, report: report_within(overview.trail(), room)? });
    state.kept_answer(&format!("report {trace}"), &trace, report).await
}

async fn upload(State(state): State<AppState>, request: Request) -> Result<Json<Uploaded>, Problem> {
    let most = state.config().limits.max_trace;
    let too_large = move || {
        Problem::too_large(format!("The trail is over this server's limit of {most}. `passtrail open` can show it."))
    };
    let bytes = body::read(request, most.0, too_large).await?;
    let check = state.read(move || {
        let trail = Trail::open(bytes)?;
        if trail.unpacked_size() > most.0.saturating_mul(UNPACKED_PER_BYTE) {
            return Err(too_large());
        }
        trail.verify()?;
        Ok(Arc::new(trail))
    });
    Ok(Json(Uploaded { trace: state.put_trail(&check.await?).await? }))
}

async fn overview(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(query): Json<overview::Query>,
) -> Result<Response, Problem> {
    state.read_trace(&id, move |overview| Ok(Json(overview.answer(&query)?).into_response())).await
}

/// Gives a line of JSON for each question. One that fails or is too many gets an empty line, or none, and can be asked alone.
async fn overviews(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(queries): Json<Vec<overview::Query>>,
) -> Result<String, Problem> {
    let answer_all = move |overview: &Overview| {
        let line = |query| overview.answer(query).map(|answer| answer.to_string()).unwrap_or_default();
        Ok(queries.iter().take(MAX_QUESTIONS).map(line).collect::<Vec<_>>().join("\n"))
    };
    state.read_trace(&id, answer_all).await
}

async fn step(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(query): Json<step_view::Query>,
) -> Result<Response, Problem> {
    answer(&state, &id, move |trail| views::step_view::answer(trail, &query).map(Json)).await
}

async fn run(State(state): State<AppState>, Path(id): Path<String>) -> Result<Response, Problem> {
    answer(&state, &id, |trail| Ok(Json(trail.run()).into_response())).await
}

async fn assembly(State(state): State<AppState>, Path(id): Path<String>) -> Result<Response, Problem> {
    let absent = || trail::Error::NotFound("assembly".into());
    answer(&state, &id, move |trail| Ok(trail.assembly()?.ok_or_else(absent)?.text.clone())).await
}

async fn ir(State(state): State<AppState>, Path((id, step)): Path<(String, StepId)>) -> Result<Response, Problem> {
    answer(&state, &id, move |trail| trail.module_text(step)).await
}

async fn download(State(state): State<AppState>, Path(id): Path<String>) -> Result<Response, Problem> {
    let bytes = Bytes::from_owner(state.trail(&id).await?.bytes().clone());
    let disposition = format!("attachment; filename=\"passtrail-{id:.8}.trail\"");
    Ok(([(header::CONTENT_DISPOSITION, disposition)], bytes).into_response())
}

/// Both the reading and the encoding of its result are kept off the threads that serve connections.
async fn answer<T: IntoResponse>(
    state: &AppState,
    id: &str,
    read: impl FnOnce(&Trail) -> trail::Result<T> + Send + 'static,
) -> Result<Response, Problem> {
    state.read_trace(id, move |overview| Ok(read(overview.trail())?.into_response())).await
}
