//! Tickets: where the replica that runs a trace and the one that is asked about it meet.

use super::Store;
use crate::server::{ids, now};

/// No page still waits for a ticket that it has not asked about for this long.
const FORGOTTEN_AFTER: i64 = 120;

pub struct Ticket {
    pub status: String,
    /// When the running replica last wrote.
    pub told_at: i64,
    /// When the page last read.
    pub asked_at: i64,
}

impl Store {
    pub async fn put_ticket(&self, id: &str, status: &str) -> sqlx::Result<()> {
        let insert = sqlx::query("INSERT INTO tickets (id, status_json, told_at, asked_at) VALUES ($1, $2, $3, $3)");
        insert.bind(id).bind(status).bind(now()).execute(&self.pool).await.map(drop)
    }

    pub async fn ticket(&self, id: &str) -> sqlx::Result<Option<Ticket>> {
        if !ids::is_id(id) {
            return Ok(None);
        }
        let select = sqlx::query_as("SELECT status_json, told_at, asked_at FROM tickets WHERE id = $1").bind(id);
        let row = select.fetch_optional(&self.pool).await?;
        Ok(row.map(|(status, told_at, asked_at)| Ticket { status, told_at, asked_at }))
    }

    pub async fn tell_ticket(&self, id: &str, status: &str) -> sqlx::Result<()> {
        let update = sqlx::query("UPDATE tickets SET status_json = $1, told_at = $2 WHERE id = $3");
        update.bind(status).bind(now()).bind(id).execute(&self.pool).await.map(drop)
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
        let delete = sqlx::query("DELETE FROM tickets WHERE asked_at < $1").bind(now() - FORGOTTEN_AFTER);
        delete.execute(&self.pool).await.map(drop)
    }
}
