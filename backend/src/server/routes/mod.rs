//! The routes. `model::api` lists them all.

mod operations;
mod page;
mod runs;
mod snapshots;
mod traces;

use axum::Router;

use super::AppState;

pub fn all() -> Router<AppState> {
    let parts = [operations::routes(), page::routes(), snapshots::routes(), runs::routes(), traces::routes()];
    parts.into_iter().fold(Router::new(), Router::merge)
}
