//! Traces, by the hash of their bytes. One that no snapshot holds expires.

use std::time::Duration;

use sqlx::{AnyConnection, AssertSqlSafe};

use super::Store;
use crate::server::{ids, now};

/// How stale `used_at` may get, so that browsing a trace is not a stream of writes.
const USE_PRECISION: i64 = 60;

pub(super) const UNSHARED: &str = "NOT EXISTS (SELECT 1 FROM snapshots WHERE trace = traces.id) \
                                   AND NOT EXISTS (SELECT 1 FROM snapshots WHERE compare = traces.id)";

impl Store {
    /// `id` is [`ids::of_trace`] of the bytes.
    pub async fn put_trace(&self, id: &str, bytes: &[u8]) -> sqlx::Result<()> {
        self.check_file()?;
        let mut transaction = self.pool.begin().await?;
        insert(&mut transaction, id, bytes).await?;
        transaction.commit().await
    }

    /// Tells whether the trace is still there, and if so puts off its expiry.
    pub async fn use_trace(&self, id: &str) -> sqlx::Result<bool> {
        if !ids::is_id(id) {
            return Ok(false);
        }
        let query = sqlx::query_scalar::<_, i64>("SELECT used_at FROM traces WHERE id = $1").bind(id);
        let Some(used_at) = query.fetch_optional(&self.pool).await? else { return Ok(false) };
        if now() - used_at > USE_PRECISION {
            // On a full disk this fails, and links must still open.
            let update = sqlx::query("UPDATE traces SET used_at = $1 WHERE id = $2").bind(now()).bind(id);
            let _ = update.execute(&self.pool).await;
        }
        Ok(true)
    }

    pub async fn trace_file(&self, id: &str) -> sqlx::Result<Option<Vec<u8>>> {
        if !ids::is_id(id) {
            return Ok(None);
        }
        sqlx::query_scalar("SELECT bytes FROM trace_files WHERE id = $1").bind(id).fetch_optional(&self.pool).await
    }

    /// Removes the unshared traces that were not used for `keep`, and then the least recently used, until those left
    /// take at most `room` bytes. Gives the number removed.
    pub async fn expire_traces(&self, keep: Duration, room: u64) -> sqlx::Result<u64> {
        let oldest = now().saturating_sub(keep.as_secs().try_into().unwrap_or(i64::MAX));
        let sql = format!(
            "DELETE FROM traces WHERE id IN (SELECT id FROM ( \
                 SELECT id, used_at, SUM(size) OVER (ORDER BY used_at DESC, id) AS total FROM traces WHERE {UNSHARED} \
             ) AS unshared WHERE used_at < $1 OR total > $2)"
        );
        let delete = sqlx::query(AssertSqlSafe(sql)).bind(oldest).bind(i64::try_from(room).unwrap_or(i64::MAX));
        Ok(delete.execute(&self.pool).await?.rows_affected())
    }
}

pub(super) async fn insert(connection: &mut AnyConnection, id: &str, bytes: &[u8]) -> sqlx::Result<()> {
    let entry =
        "INSERT INTO traces (id, size, used_at) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET used_at = $3";
    sqlx::query(entry).bind(id).bind(bytes.len() as i64).bind(now()).execute(&mut *connection).await?;
    let file = "INSERT INTO trace_files (id, bytes) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    sqlx::query(file).bind(id).bind(bytes).execute(connection).await.map(drop)
}
