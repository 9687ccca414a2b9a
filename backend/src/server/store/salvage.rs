//! Finding damage in an SQLite file, and reading around it.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::Store;
use crate::server::config::Database;

/// With `writable_schema`, SQLite reads a file that is shorter than its header says.
const SETTINGS: &str = "PRAGMA writable_schema = ON; PRAGMA query_only = ON; SELECT count(*) FROM sqlite_schema";
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;

/// A table's rows, as far as they can be read.
pub(super) struct Rows {
    pub rows: Vec<AnyRow>,
    pub is_whole: bool,
}

pub fn is_damage(error: &sqlx::Error) -> bool {
    let sqlite = error.as_database_error().and_then(|error| error.try_downcast_ref::<sqlx::sqlite::SqliteError>());
    let code = sqlite.and_then(|error| sqlx::error::DatabaseError::code(error)?.parse::<i32>().ok());
    // The low byte is the primary code.
    code.is_some_and(|code| matches!(code & 0xff, SQLITE_CORRUPT | SQLITE_NOTADB))
}

impl Store {
    /// For a file that [`Store::open`] found damaged. Nothing is written to it.
    pub async fn open_damaged(database: &Database) -> Result<Store, String> {
        let unreadable = |cause| format!("the database {database} is damaged, and none of it can be read: {cause}");
        Self::connect(database, SETTINGS).await.map_err(unreadable)
    }

    /// Reads the whole of an SQLite file, and gives the first fault in its structure.
    pub async fn find_damage(&self) -> Option<String> {
        self.file.as_ref()?;
        match sqlx::query_scalar::<_, String>("PRAGMA quick_check(1)").fetch_one(&self.pool).await {
            Ok(answer) if answer == "ok" => None,
            Ok(fault) => Some(fault),
            Err(error) => is_damage(&error).then(|| error.to_string()),
        }
    }
}

/// If a scan meets damage, the rows beyond it are fetched one by one, which touches only the pages that each needs.
pub(super) async fn read_table(connection: &mut AnyConnection, table: &str, columns: &[&str]) -> sqlx::Result<Rows> {
    let columns = columns.join(", ");
    let (rows, is_whole) = read_until_damage(connection, format!("SELECT {columns} FROM {table}")).await?;
    if is_whole {
        return Ok(Rows { rows, is_whole });
    }
    let select = format!("SELECT {columns}, rowid AS place FROM {table}");
    let mut by_place = BTreeMap::new();
    for order in ["ASC", "DESC"] {
        for row in read_until_damage(connection, format!("{select} ORDER BY rowid {order}")).await?.0 {
            by_place.insert(row.try_get::<i64, _>("place")?, row);
        }
    }
    // The primary key's index is a tree of its own, and knows the rows that lie between two damaged pages.
    let index = format!("SELECT rowid FROM {table} INDEXED BY sqlite_autoindex_{table}_1");
    for entry in read_until_damage(connection, index).await?.0 {
        let place: i64 = entry.try_get(0)?;
        if !by_place.contains_key(&place) {
            let (found, _) = read_until_damage(connection, format!("{select} WHERE rowid = {place}")).await?;
            by_place.extend(found.into_iter().map(|row| (place, row)));
        }
    }
    Ok(Rows { rows: by_place.into_values().collect(), is_whole })
}

/// The rows, and whether they are all there are.
pub(super) async fn read_until_damage(
    connection: &mut AnyConnection,
    select: String,
) -> sqlx::Result<(Vec<AnyRow>, bool)> {
    let (mut found, mut rows) = (sqlx::query(AssertSqlSafe(select)).fetch(connection), Vec::new());
    loop {
        match found.try_next().await {
            Ok(Some(row)) => rows.push(row),
            Ok(None) => return Ok((rows, true)),
            Err(error) if is_damage(&error) => return Ok((rows, false)),
            Err(error) => return Err(error),
        }
    }
}
