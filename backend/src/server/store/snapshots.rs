//! Snapshots. A row never changes, and its foreign keys keep its traces from expiring.

use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use super::Store;
use super::traces::UNSHARED;
use crate::server::ids;

pub(super) const COLUMNS: [&str; 7] = ["id", "trace", "compare", "view_json", "title", "description", "created_at"];
/// What a snapshot counts for beside its traces, which is about the most that its row can hold.
const ROW_BYTES: i64 = 8 << 10;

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
    /// Returns once the snapshot and its traces are on the disk. False if all snapshots would then take over `room`.
    pub async fn put_snapshot(&self, snapshot: &Snapshot, room: u64) -> sqlx::Result<bool> {
        let mut connection = self.pool.acquire().await?;
        if self.file.is_none() {
            return self.insert_within(&mut connection, snapshot, room).await;
        }
        // Syncing this commit syncs the whole log, with the traces' earlier ones.
        sqlx::raw_sql("PRAGMA synchronous = FULL").execute(&mut *connection).await?;
        let inserted = self.insert_within(&mut connection, snapshot, room).await;
        sqlx::raw_sql("PRAGMA synchronous = NORMAL").execute(&mut *connection).await?;
        inserted.and_then(|fits| self.check_file().map(|()| fits))
    }

    async fn insert_within(
        &self,
        connection: &mut AnyConnection,
        snapshot: &Snapshot,
        room: u64,
    ) -> sqlx::Result<bool> {
        let mut transaction = connection.begin_with(self.begin_alone_sql()).await?;
        if find(&mut transaction, &snapshot.id).await?.is_some() {
            return transaction.commit().await.map(|()| true);
        }
        insert(&mut transaction, snapshot).await?;
        let taken = format!(
            "SELECT CAST((SELECT SUM(size) FROM traces WHERE NOT ({UNSHARED})) \
                         + {ROW_BYTES} * (SELECT COUNT(*) FROM snapshots) AS BIGINT)"
        );
        let taken: i64 = sqlx::query_scalar(AssertSqlSafe(taken)).fetch_one(&mut *transaction).await?;
        if taken as u64 > room {
            return transaction.rollback().await.map(|()| false);
        }
        transaction.commit().await.map(|()| true)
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

async fn find(connection: &mut AnyConnection, id: &str) -> sqlx::Result<Option<Snapshot>> {
    let select = AssertSqlSafe(format!("SELECT {} FROM snapshots WHERE id = $1", COLUMNS.join(", ")));
    sqlx::query(select).bind(id).fetch_optional(connection).await?.as_ref().map(from_row).transpose()
}

pub(super) fn from_row(row: &AnyRow) -> sqlx::Result<Snapshot> {
    Ok(Snapshot {
        id: row.try_get("id")?,
        trace: row.try_get("trace")?,
        compare: row.try_get("compare")?,
        view: row.try_get("view_json")?,
        title: row.try_get("title")?,
        description: row.try_get("description")?,
        created_at: row.try_get("created_at")?,
    })
}

pub(super) async fn insert(connection: &mut AnyConnection, snapshot: &Snapshot) -> sqlx::Result<()> {
    let insert = "INSERT INTO snapshots (id, trace, compare, view_json, title, description, created_at) \
                  VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
    let Snapshot { id, trace, compare, view, title, description, created_at } = snapshot;
    let query = sqlx::query(insert).bind(id).bind(trace).bind(compare.as_deref());
    query.bind(view).bind(title).bind(description).bind(created_at).execute(connection).await.map(drop)
}
