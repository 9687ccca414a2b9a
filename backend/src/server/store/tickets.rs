//! Tickets: where the replica that runs a trace and the one that is asked about it meet.

use std::collections::HashMap;

use super::Store;
use crate::server::{ids, now};

/// No page still waits for a ticket that has had no news for this many seconds.
const FORGOTTEN_AFTER: i64 = 120;

pub struct Ticket {
    pub status: String,
    /// When the running replica last wrote.
    pub told_at: i64,
    /// When the page last asked another replica.
    pub asked_at: i64,
}

impl Store {
    pub async fn put_ticket(&self, id: &str, replica: &str, status: &str) -> sqlx::Result<()> {
        let insert = "INSERT INTO tickets (id, replica, status_json, told_at, asked_at) VALUES ($1, $2, $3, $4, $4)";
        sqlx::query(insert).bind(id).bind(replica).bind(status).bind(now()).execute(&self.pool).await.map(drop)
    }

    pub async fn ticket(&self, id: &str) -> sqlx::Result<Option<Ticket>> {
        if !ids::is_id(id) {
            return Ok(None);
        }
        let select = sqlx::query_as("SELECT status_json, told_at, asked_at FROM tickets WHERE id = $1").bind(id);
        let row = select.fetch_optional(&self.pool).await?;
        Ok(row.map(|(status, told_at, asked_at)| Ticket { status, told_at, asked_at }))
    }

    /// Shows that the replica is alive, and writes its news: ids, statuses, and whether each is the last. Gives when
    /// each of its tickets was last asked about.
    pub async fn sync_tickets(&self, replica: &str, news: &[(&str, &str, bool)]) -> sqlx::Result<HashMap<String, i64>> {
        let mut transaction = self.pool.begin().await?;
        let beat = sqlx::query_as("UPDATE tickets SET told_at = $1 WHERE replica = $2 RETURNING id, asked_at");
        let asked: Vec<(String, i64)> = beat.bind(now()).bind(replica).fetch_all(&mut *transaction).await?;
        for &(id, status, is_over) in news {
            // A ticket that is over belongs to no replica, and so gets no more signs of life and expires.
            let update = sqlx::query("UPDATE tickets SET status_json = $1, replica = $2 WHERE id = $3");
            update.bind(status).bind(if is_over { "" } else { replica }).bind(id).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(asked.into_iter().collect())
    }

    pub async fn ask_ticket(&self, id: &str) -> sqlx::Result<()> {
        let update = sqlx::query("UPDATE tickets SET asked_at = $1 WHERE id = $2");
        update.bind(now()).bind(id).execute(&self.pool).await.map(drop)
    }

    pub async fn delete_ticket(&self, id: &str) -> sqlx::Result<()> {
        if !ids::is_id(id) {
            return Ok(());
        }
        sqlx::query("DELETE FROM tickets WHERE id = $1").bind(id).execute(&self.pool).await.map(drop)
    }

    pub async fn expire_tickets(&self) -> sqlx::Result<()> {
        let delete = sqlx::query("DELETE FROM tickets WHERE told_at < $1").bind(now() - FORGOTTEN_AFTER);
        delete.execute(&self.pool).await.map(drop)
    }
}
