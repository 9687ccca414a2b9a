//! Making and reading snapshots. Nothing here runs LLVM.

use std::sync::Arc;

use api::{self, NewSnapshot, SnapshotLink};
use axum::Router;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::{get, post};
use model::report::Report;
use model::run::TraceRequest;
use serde::Serialize;
use serde_json::Value;
use trail::report::report_within;
use views::overview::Overview;
use views::overview::snapshot::{self as words, RunSummary};

use crate::server::store::Snapshot;
use crate::server::{AppState, Json, Problem, Purpose, guard, ids, now};

const LONGEST_VIEW: usize = 4096;

#[derive(Serialize, utoipa::ToSchema)]
struct SnapshotReport {
    #[serde(flatten)]
    first: SavedRun,
    /// As it was given.
    view: Value,
    /// States the finding.
    title: String,
    /// The second run of a comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    compare: Option<SavedRun>,
}

#[derive(Serialize, utoipa::ToSchema)]
struct SavedRun {
    /// The trace's id.
    trace: String,
    source: String,
    /// The request but for its `source`. With that, `POST /api/v1/traces` runs it again.
    #[schema(value_type = Object)]
    options: Value,
    report: Report,
}

pub fn routes() -> Router<AppState> {
    Router::new()
        .route("/api/v1/snapshots", post(create))
        .route("/api/v1/snapshots/{id}", get(read))
        .route("/page/snapshots/{id}", get(read_for_page))
}

/// Keeps a trace for good, and gives its permalink.
///
/// Anyone who has the link can read the input. The same trace and view always give the same link.
#[utoipa::path(post, path = "/api/v1/snapshots", operation_id = "create_snapshot", tag = "snapshots", request_body = NewSnapshot, responses(
    (status = 200, description = "The snapshot is on the disk", body = SnapshotLink),
    (status = 404, description = "There is no such trace, or it has expired", body = api::Problem, content_type = "application/problem+json"),
    (status = 413, description = "The view is too large", body = api::Problem, content_type = "application/problem+json"),
    (status = 507, description = "The server's disk or its room for snapshots is full", body = api::Problem, content_type = "application/problem+json"),
))]
pub async fn create(
    State(state): State<AppState>,
    headers: HeaderMap,
    Json(NewSnapshot { trace, mut view, compare }): Json<NewSnapshot>,
) -> Result<Json<SnapshotLink>, Problem> {
    if state.purpose() != Purpose::Serve {
        return Err(Problem::forbidden("A link to `passtrail open` would not last. Drop the file on a server's page."));
    }
    view.sort_all_objects();
    let view = view.to_string();
    if view.len() > LONGEST_VIEW {
        return Err(Problem::too_large(format!("A snapshot's view may have at most {LONGEST_VIEW} bytes.")));
    }

    let id = ids::of_snapshot(&trace, compare.as_deref(), &view);
    let (title, description) = Default::default();
    let mut snapshot = Snapshot { id, trace, compare, view, title, description, created_at: now() };
    let second = second_trace(&state, &snapshot).await?;
    let describe = move |first: &Overview| {
        let runs = summaries(first, second.as_deref())?;
        Ok((words::title(&runs), words::description(&runs)))
    };
    (snapshot.title, snapshot.description) = state.read_trace(&snapshot.trace, describe).await?;
    let room = state.config().limits.max_shared;
    if !state.store().put_snapshot(&snapshot, room.0).await? {
        return Err(Problem::no_room(format!(
            "This server's room for snapshots, {room}, is full, so no link was made. Earlier links still open. Save \
             the .trail file instead, or ask whoever runs the server to raise --max-shared."
        )));
    }
    Ok(Json(SnapshotLink { url: url(&state, &headers, &snapshot), id: snapshot.id }))
}

/// A snapshot's input, view and report.
#[utoipa::path(get, path = "/api/v1/snapshots/{id}", operation_id = "read_snapshot", tag = "snapshots", params(("id" = String, Path)), responses(
    (status = 200, description = "The snapshot", body = SnapshotReport),
    (status = 404, description = "There is no such snapshot", body = api::Problem, content_type = "application/problem+json"),
))]
pub async fn read(State(state): State<AppState>, Path(id): Path<String>) -> Result<Response, Problem> {
    let snapshot = state.snapshot(&id).await?;
    let (key, trace) = (format!("snapshot {id} {}", snapshot.title), snapshot.trace.clone());
    let (second, room) = (second_trace(&state, &snapshot).await?, state.config().limits.max_report.0);
    let answer = move |first: &Overview| {
        let saved_run = |overview: &Overview, trace: &str| {
            let (request, report) = (&overview.trail().run().request, report_within(overview.trail(), room)?);
            Ok(SavedRun { trace: trace.into(), source: request.source.clone(), options: options(request), report })
        };
        let compare = second.zip(snapshot.compare.as_ref()).map(|(second, trace)| saved_run(&second, trace));
        let (first, compare): (trail::Result<_>, _) = (saved_run(first, &snapshot.trace), compare.transpose()?);
        Ok(SnapshotReport { first: first?, compare, view: view(&snapshot), title: snapshot.title })
    };
    state.kept_answer(&key, &trace, answer).await
}

async fn read_for_page(
    State(state): State<AppState>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let snapshot = state.snapshot(&id).await?;
    let (url, view) = (url(&state, &headers, &snapshot), view(&snapshot));
    let (key, trace) = (format!("page {url} {}", snapshot.title), snapshot.trace.clone());
    let second = second_trace(&state, &snapshot).await?;
    let answer = move |first: &Overview| {
        let Snapshot { id, trace, compare, title, .. } = snapshot;
        let markdown = words::markdown(&title, &summaries(first, second.as_deref())?, &url);
        Ok(api::Snapshot { id, url, trace, compare, view, title, markdown })
    };
    state.kept_answer(&key, &trace, answer).await
}

async fn second_trace(state: &AppState, snapshot: &Snapshot) -> Result<Option<Arc<Overview>>, Problem> {
    match &snapshot.compare {
        Some(second) => state.overview(second).await.map(Some),
        None => Ok(None),
    }
}

fn summaries<'a>(first: &'a Overview, second: Option<&'a Overview>) -> trail::Result<Vec<RunSummary<'a>>> {
    std::iter::once(first).chain(second).map(RunSummary::new).collect()
}

fn url(state: &AppState, headers: &HeaderMap, snapshot: &Snapshot) -> String {
    format!("{}/s/{}", guard::own_origin(state.config(), headers), snapshot.id)
}

fn view(snapshot: &Snapshot) -> Value {
    serde_json::from_str(&snapshot.view).unwrap_or_default()
}

fn options(request: &TraceRequest) -> Value {
    let mut options = serde_json::to_value(request).unwrap_or_default();
    options.as_object_mut().map(|fields| fields.remove("source"));
    options
}
