//! What the server tells of itself.

use api::{self, ServerInfo};
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Extension, Router};
use model::toolchain::{Offer, ToolchainInfo};
use tokio::task::spawn_blocking;
use utoipa::OpenApi;

use super::{snapshots, traces};
use crate::server::{AppState, Json, Problem, Purpose, health};

#[derive(OpenApi)]
#[openapi(
    info(title = "Passtrail", description = "Runs LLVM pass by pass, and tells what became of each annotation."),
    paths(traces::create, snapshots::create, snapshots::read, openapi, healthz, metrics)
)]
struct Api;

pub fn routes(more_api: utoipa::openapi::OpenApi) -> Router<AppState> {
    Router::new()
        .route("/api/v1/openapi.json", get(openapi).layer(Extension(Api::openapi().merge_from(more_api))))
        .route("/healthz", get(healthz))
        .route("/metrics", get(metrics))
        .route("/page/server", get(server))
        .route("/page/toolchains", get(toolchains))
        .route("/page/toolchains/{llvm}", get(offer))
}

/// This description of the API.
#[utoipa::path(get, path = "/api/v1/openapi.json", tag = "operations", responses((status = 200, description = "OpenAPI")))]
async fn openapi(Extension(document): Extension<utoipa::openapi::OpenApi>) -> Json<utoipa::openapi::OpenApi> {
    Json(document)
}

/// Whether the server can do its work.
#[utoipa::path(get, path = "/healthz", operation_id = "health", tag = "operations", responses(
    (status = 200, description = "It is serving, its database answers, and it can trace", body = String),
    (status = 503, description = "It is stopping, has lost its database, or cannot trace", body = api::Problem, content_type = "application/problem+json"),
))]
async fn healthz(State(state): State<AppState>) -> Result<&'static str, Problem> {
    state.begin_work()?;
    state.store().check().await?;
    if state.purpose() == Purpose::Serve {
        health::check(&state).await?;
    }
    Ok("ok\n")
}

/// This replica's metrics, for Prometheus.
#[utoipa::path(get, path = "/metrics", tag = "operations", responses((status = 200, description = "OpenMetrics", body = String)))]
async fn metrics(State(state): State<AppState>) -> impl IntoResponse {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, kind)], state.metrics().text(state.queue()))
}

async fn server(State(state): State<AppState>) -> Json<ServerInfo> {
    let limits = &state.config().limits;
    Json(ServerInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        max_input_bytes: limits.max_input.0,
        max_trace_bytes: limits.max_trace.0,
        max_run_seconds: limits.max_time.as_secs(),
        keep_hours: limits.keep.as_secs().div_ceil(3600),
        can_share: state.purpose() == Purpose::Serve,
    })
}

async fn toolchains(State(state): State<AppState>) -> Result<Json<Vec<ToolchainInfo>>, Problem> {
    let toolchains = spawn_blocking(move || state.engine().toolchains()).await?;
    Ok(Json(toolchains.iter().map(|toolchain| toolchain.info()).collect()))
}

/// The engine asks LLVM only once, so this needs no place in the queue.
async fn offer(State(state): State<AppState>, Path(llvm): Path<u32>) -> Result<Json<Offer>, Problem> {
    Ok(Json(spawn_blocking(move || state.engine().offer(Some(llvm))).await??))
}
