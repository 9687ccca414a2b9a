//! Snapshots. A row never changes, and its foreign keys keep its traces from expiring.

use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::Store;
use super::traces::UNSHARED;
use crate::server::ids;

/// Also a record of an exported store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: String,
    pub trace: String,
    pub compare: Option<String>,
    /// JSON, as text, so that no later parser changes it.
    pub view: String,
    pub title: String,
    pub description: String,
    pub created_at: i64,
}

impl Store {
    /// Returns once the snapshot and its traces are on the disk.
    pub async fn put_snapshot(&self, snapshot: &Snapshot) -> sqlx::Result<()> {
        let mut connection = self.pool.acquire().await?;
        if self.file.is_none() {
            return insert(&mut connection, snapshot).await;
        }
        // Syncing this commit syncs the whole log, with the traces' earlier ones.
        sqlx::raw_sql("PRAGMA synchronous = FULL").execute(&mut *connection).await?;
        let inserted = insert(&mut connection, snapshot).await;
        sqlx::raw_sql("PRAGMA synchronous = NORMAL").execute(&mut *connection).await?;
        inserted.and_then(|()| self.check_file())
    }

    pub async fn snapshot(&self, id: &str) -> sqlx::Result<Option<Snapshot>> {
        if !ids::is_id(id) {
            return Ok(None);
        }
        find(&mut *self.pool.acquire().await?, id).await
    }

    /// Removes a snapshot, and at once those of its traces that no other holds. Gives the ids of those others.
    pub async fn delete_snapshot(&self, snapshot: &Snapshot) -> sqlx::Result<Vec<String>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("DELETE FROM snapshots WHERE id = $1").bind(&snapshot.id).execute(&mut *transaction).await?;
        let mut others = Vec::new();
        for trace in snapshot.traces() {
            let delete = AssertSqlSafe(format!("DELETE FROM traces WHERE id = $1 AND {UNSHARED}"));
            sqlx::query(delete).bind(trace).execute(&mut *transaction).await?;
            let holders = sqlx::query_scalar::<_, String>("SELECT id FROM snapshots WHERE trace = $1 OR compare = $1");
            others.extend(holders.bind(trace).fetch_all(&mut *transaction).await?);
        }
        transaction.commit().await?;
        if self.file.is_some() {
            // The log holds old copies of the pages that were just wiped.
            sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(others)
    }
}

impl Snapshot {
    pub fn traces(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.trace.as_str()).chain(self.compare.as_deref())
    }
}

pub(super) async fn find(connection: &mut AnyConnection, id: &str) -> sqlx::Result<Option<Snapshot>> {
    let select = "SELECT id, trace, compare, view_json, title, description, created_at FROM snapshots WHERE id = $1";
    let row = sqlx::query_as(select).bind(id).fetch_optional(connection).await?;
    Ok(row.map(|(id, trace, compare, view, title, description, created_at)| Snapshot {
        id,
        trace,
        compare,
        view,
        title,
        description,
        created_at,
    }))
}

pub(super) async fn insert(connection: &mut AnyConnection, snapshot: &Snapshot) -> sqlx::Result<()> {
    let insert = "INSERT INTO snapshots (id, trace, compare, view_json, title, description, created_at) \
                  VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
    let Snapshot { id, trace, compare, view, title, description, created_at } = snapshot;
    let query = sqlx::query(insert).bind(id).bind(trace).bind(compare.as_deref());
    query.bind(view).bind(title).bind(description).bind(created_at).execute(connection).await.map(drop)
}
