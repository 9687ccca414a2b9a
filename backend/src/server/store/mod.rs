//! The database: SQLite or PostgreSQL, through one set of queries.
//!
//! A transaction begins with a write, because SQLite waits for a lock only then, and not when a reader turns writer.

pub mod archive;
mod snapshots;
mod tickets;
mod traces;

use std::fs;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyPool, AssertSqlSafe, ConnectOptions, SqlSafeStr};

pub use snapshots::Snapshot;

use super::config::Database;

/// In order. A released migration never changes, not even its comments: add another at the end.
const MIGRATIONS: &[(&str, &str)] =
    &[("traces and snapshots", include_str!("schema.sql")), ("labs and classes", include_str!("labs.sql"))];

/// With `NORMAL` a commit survives the server's death, though not the machine's. A snapshot asks for more.
const SQLITE_SETTINGS: &str =
    "PRAGMA busy_timeout = 15000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON";

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    /// SQLite's file, and its device and inode.
    file: Option<(PathBuf, (u64, u64))>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot open the database {database}: {cause}")]
pub struct OpenError {
    database: String,
    cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Store {
    /// Creates an SQLite file that is missing, and brings the tables up to date.
    pub async fn open(database: &Database) -> Result<Store, OpenError> {
        Self::connect(database).await.map_err(|cause| OpenError { database: database.to_string(), cause })
    }

    pub fn pool(&self) -> &AnyPool {
        &self.pool
    }

    /// Fails unless the database answers and is still the one that was opened.
    pub async fn check(&self) -> sqlx::Result<()> {
        self.check_file()?;
        sqlx::query("SELECT id FROM snapshots LIMIT 1").fetch_optional(&self.pool).await.map(drop)
    }

    /// SQLite goes on writing to a file that was deleted under it, and what it writes there is lost.
    fn check_file(&self) -> sqlx::Result<()> {
        match &self.file {
            Some((path, opened)) if identity(path).ok() != Some(*opened) => {
                Err(std::io::Error::other("the database's file was removed or replaced").into())
            }
            _ => Ok(()),
        }
    }

    async fn connect(database: &Database) -> Result<Store, Box<dyn std::error::Error + Send + Sync>> {
        sqlx::any::install_default_drivers();
        let mut pool = AnyPoolOptions::new().max_connections(8).acquire_timeout(Duration::from_secs(10));
        let (url, file) = match database {
            Database::Postgres(url) => (url.clone(), None),
            Database::Sqlite(path) => {
                let path = create_file(path)?;
                // A file is never out of reach, so a long wait means only that the machine is busy.
                pool = pool.acquire_timeout(Duration::from_secs(60)).test_before_acquire(false).after_connect(
                    |connection, _| {
                        Box::pin(async move { sqlx::raw_sql(SQLITE_SETTINGS).execute(connection).await.map(drop) })
                    },
                );
                // Connections stay open, as opening the log again needs room on the disk.
                pool = pool.idle_timeout(None).max_lifetime(None);
                let opened = identity(&path)?;
                (format!("sqlite://{}", percent_encoded(&path)), Some((path, opened)))
            }
        };
        let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
        if file.is_none() {
            // A pool retries until it times out, and then no longer knows why.
            sqlx::Connection::close(options.connect().await?).await?;
        }
        let store = Store { pool: pool.connect_with(options).await?, file };
        match store.migrator().run(&store.pool).await {
            Err(MigrateError::VersionMissing(_)) => Err("a newer version of Passtrail has used it".into()),
            migrated => Ok(migrated.map(|()| store)?),
        }
    }

    fn migrator(&self) -> Migrator {
        let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
            let sql = if self.file.is_some() { sql.replace("BYTEA", "BLOB") } else { sql.into() };
            Migration::new(version, name.into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
        });
        Migrator::with_migrations(migrations.collect())
    }
}

/// For its owner alone, as it holds users' unshared work. Connections never create it, so a lost one stays noticed.
fn create_file(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    if !path.exists() {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?;
    }
    Ok(path)
}

fn identity(path: &Path) -> std::io::Result<(u64, u64)> {
    fs::metadata(path).map(|file| (file.dev(), file.ino()))
}

fn percent_encoded(path: &Path) -> String {
    let encode = |&byte: &u8| match byte {
        b'/' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.as_os_str().as_encoded_bytes().iter().map(encode).collect()
}
