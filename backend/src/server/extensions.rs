//! Where features that have routes or tables of their own join the server.

use axum::Router;
use sqlx::AnyPool;
use utoipa::openapi::OpenApi;

use super::AppState;

/// In order. A released migration never changes, not even its comments: add another at the end.
pub const MIGRATIONS: &[(&str, &str)] = &[("traces and snapshots", include_str!("store/schema.sql"))];

/// The tables that are exported beside the snapshots, each with its columns, and after those it refers to.
pub const TABLES: &[(&str, &[&str])] = &[];

pub fn routes() -> Router<AppState> {
    Router::new()
}

pub fn openapi() -> Vec<OpenApi> {
    Vec::new()
}

/// Removes what has expired.
pub async fn sweep(_pool: &AnyPool, _now: i64) -> sqlx::Result<()> {
    Ok(())
}
