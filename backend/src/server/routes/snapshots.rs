//! Making and reading snapshots. Nothing here runs LLVM.

use std::sync::Arc;

use api::{self, NewSnapshot, SnapshotLink};
use axum::Router;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use model::report::Report;
use model::run::TraceRequest;
use serde::Serialize;
use serde_json::Value;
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
    (status = 507, description = "The server's disk is full", body = api::Problem, content_type = "application/problem+json"),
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
    (snapshot.title, snapshot.description) = read_traces(&state, &snapshot, |traces| {
        let runs = summaries(traces)?;
        Ok((words::title(&runs), words::description(&runs)))
    })
    .await?;
    state.store().put_snapshot(&snapshot).await?;
    Ok(Json(SnapshotLink { url: url(&state, &headers, &snapshot), id: snapshot.id }))
}

/// A snapshot's input, view and report.
#[utoipa::path(get, path = "/api/v1/snapshots/{id}", operation_id = "read_snapshot", tag = "snapshots", params(("id" = String, Path)), responses(
    (status = 200, description = "The snapshot", body = SnapshotReport),
    (status = 404, description = "There is no such snapshot", body = api::Problem, content_type = "application/problem+json"),
))]
pub async fn read(State(state): State<AppState>, Path(id): Path<String>) -> Result<Response, Problem> {
    let snapshot = state.snapshot(&id).await?;
    let saved = snapshot.clone();
    let respond = read_traces(&state, &snapshot, move |traces| {
        let saved_run = |(overview, trace): (&Arc<Overview>, &str)| {
            let (request, report) = (&overview.trail().run().request, trail::report::report(overview.trail())?);
            Ok(SavedRun { trace: trace.into(), source: request.source.clone(), options: options(request), report })
        };
        let mut runs = traces.iter().zip(saved.traces()).map(saved_run).collect::<trail::Result<Vec<_>>>()?.into_iter();
        let (first, compare) = (runs.next(), runs.next());
        let (view, title) = (view(&saved), saved.title.clone());
        Ok(first.map(|first| Json(SnapshotReport { first, compare, view, title }).into_response()))
    });
    respond.await?.ok_or_else(Problem::bug)
}

async fn read_for_page(
    State(state): State<AppState>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Json<api::Snapshot>, Problem> {
    let snapshot = state.snapshot(&id).await?;
    let (url, view) = (url(&state, &headers, &snapshot), view(&snapshot));
    let (title, link) = (snapshot.title.clone(), url.clone());
    let markdown =
        read_traces(&state, &snapshot, move |traces| Ok(words::markdown(&title, &summaries(traces)?, &link))).await?;
    let Snapshot { id, trace, compare, title, .. } = snapshot;
    Ok(Json(api::Snapshot { id, url, trace, compare, view, title, markdown }))
}

async fn read_traces<T: Send + 'static>(
    state: &AppState,
    snapshot: &Snapshot,
    read: impl FnOnce(&[Arc<Overview>]) -> trail::Result<T> + Send + 'static,
) -> Result<T, Problem> {
    let mut traces = vec![state.overview(&snapshot.trace).await?];
    if let Some(second) = &snapshot.compare {
        traces.push(state.overview(second).await?);
    }
    state.read(move || Ok(read(&traces)?)).await
}

fn summaries(traces: &[Arc<Overview>]) -> trail::Result<Vec<RunSummary<'_>>> {
    traces.iter().map(|overview| RunSummary::new(overview)).collect()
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
