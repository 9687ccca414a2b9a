//! The routes. The `api` crate lists them all.

mod operations;
mod page;
mod runs;
mod snapshots;
mod traces;

use axum::Router;
use utoipa::openapi::OpenApi;

use super::AppState;

pub fn all(more_api: OpenApi) -> Router<AppState> {
    let parts = [operations::routes(more_api), page::routes(), snapshots::routes(), runs::routes(), traces::routes()];
    parts.into_iter().fold(Router::new(), Router::merge)
}
