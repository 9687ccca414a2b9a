//! Where features that have routes or tables of their own join the server.

use axum::Router;
use sqlx::AnyPool;
use utoipa::OpenApi as _;
use utoipa::openapi::OpenApi;

use super::AppState;
use crate::labs;

/// In order. A released migration never changes, not even its comments: add another at the end.
pub const MIGRATIONS: &[(&str, &str)] =
    &[("traces and snapshots", include_str!("store/schema.sql")), ("labs and classes", labs::SCHEMA)];

/// The tables that are exported beside the snapshots, each with its columns, and after those it refers to.
pub const TABLES: &[(&str, &[&str])] = labs::TABLES;

pub fn routes() -> Router<AppState> {
    labs::routes().merge(crate::whatif::routes())
}

pub fn openapi() -> Vec<OpenApi> {
    vec![labs::Api::openapi()]
}

/// Removes what has expired.
pub async fn sweep(pool: &AnyPool, now: i64) -> sqlx::Result<()> {
    labs::sweep(pool, now).await
}
