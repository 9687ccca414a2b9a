//! The database: SQLite or PostgreSQL, through one set of queries.
//!
//! A transaction begins with a write, because SQLite waits for a lock only then, and not when a reader turns writer.

pub mod archive;
mod salvage;
mod snapshots;
mod tickets;
mod traces;

use std::fs;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Any, AnyPool, AssertSqlSafe, ConnectOptions, SqlSafeStr, Transaction};

pub use salvage::is_damage;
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
pub enum OpenError {
    #[error(
        "the database {database} is damaged ({cause}). Restore a backup, or save what can be read with `passtrail \
         store export`"
    )]
    Damaged { database: String, cause: String },
    #[error("cannot open the database {database}: {cause}")]
    Other { database: String, cause: Cause },
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Store {
    /// Creates an SQLite file that is missing, and brings the tables up to date.
    pub async fn open(database: &Database) -> Result<Store, OpenError> {
        let opened = async { Self::connect(database, SQLITE_SETTINGS).await?.migrate().await }.await;
        opened.map_err(|cause| {
            let first: &(dyn std::error::Error + 'static) = &*cause;
            let mut causes = std::iter::successors(Some(first), |cause| cause.source());
            let damage = causes.find(|cause| cause.downcast_ref().is_some_and(is_damage)).map(ToString::to_string);
            match damage {
                Some(cause) => OpenError::Damaged { database: database.to_string(), cause },
                None => OpenError::Other { database: database.to_string(), cause },
            }
        })
    }

    /// A transaction that overlaps no other of its kind, on any replica. What it counts stays true until it adds to it.
    pub async fn begin_alone(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.pool.begin_with(self.begin_alone_sql()).await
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

    fn begin_alone_sql(&self) -> &'static str {
        if self.file.is_some() { "BEGIN IMMEDIATE" } else { "BEGIN; SELECT pg_advisory_xact_lock(1)" }
    }

    async fn connect(database: &Database, sqlite_settings: &'static str) -> Result<Store, Cause> {
        sqlx::any::install_default_drivers();
        let mut pool = AnyPoolOptions::new().max_connections(8).acquire_timeout(Duration::from_secs(10));
        let (url, file) = match database {
            Database::Postgres(url) => (url.clone(), None),
            Database::Sqlite(path) => {
                let path = create_file(path)?;
                // A file is never out of reach, so a long wait means only that the machine is busy.
                pool = pool.acquire_timeout(Duration::from_secs(60)).test_before_acquire(false).after_connect(
                    move |connection, _| {
                        Box::pin(async move { sqlx::raw_sql(sqlite_settings).execute(connection).await.map(drop) })
                    },
                );
                // Connections stay open, as opening the log again needs room on the disk.
                pool = pool.idle_timeout(None).max_lifetime(None);
                let opened = identity(&path)?;
                (format!("sqlite://{}", percent_encoded(&path)), Some((path, opened)))
            }
        };
        let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
        // A pool retries until it times out, and then no longer knows why.
        let mut first = options.connect().await?;
        if file.is_some() {
            sqlx::raw_sql(sqlite_settings).execute(&mut first).await?;
        }
        let pool = pool.connect_with(options).await?;
        sqlx::Connection::close(first).await?;
        Ok(Store { pool, file })
    }

    async fn migrate(self) -> Result<Store, Cause> {
        match self.migrator().run(&self.pool).await {
            Err(MigrateError::VersionMissing(_)) => Err("a newer version of Passtrail has used it".into()),
            migrated => Ok(migrated.map(|()| self)?),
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
