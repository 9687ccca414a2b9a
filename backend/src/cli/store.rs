//! `passtrail store`.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use super::replacement::Replacement;
use super::{Exit, Outcome};
use crate::server::config::{Database, DatabaseArg};
use crate::server::store::archive::{self, Counts, Exported};
use crate::server::store::{OpenError, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArg,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Remove a snapshot for good, with the traces that only it holds
    Delete {
        /// Its id or its link
        snapshot: String,
    },
    /// Write every snapshot and class to a file, which either kind of database can import
    Export {
        /// The file to write, or - for stdout
        file: PathBuf,
    },
    /// Add an exported file to the database; what is already there stays
    Import {
        /// The file to read, or - for stdin
        file: PathBuf,
    },
}

pub fn run(args: Args) -> Outcome {
    let database = args.database.resolve()?;
    // A misspelt name must not yield an empty backup.
    if matches!(&database, Database::Sqlite(path) if !path.exists()) && !matches!(args.task, Task::Import { .. }) {
        return Err(format!("there is no database at {database}").into());
    }
    crate::server::block_on(async {
        let store = match (Store::open(&database).await, &args.task) {
            (Err(OpenError::Damaged { .. }), Task::Export { .. }) => Store::open_damaged(&database).await?,
            (opened, _) => opened?,
        };
        let done = match &args.task {
            Task::Delete { snapshot } => delete(&store, snapshot).await.map(|told| (told, Exit::Done)),
            Task::Export { file } => export(&store, file).await,
            Task::Import { file } => import(&store, file).await.map(|told| (told, Exit::Done)),
        };
        store.pool().close().await;
        let (told, exit) = done?;
        eprintln!("{}", super::trace::printable(&told));
        Ok(exit)
    })
}

async fn delete(store: &Store, link: &str) -> Result<String, Box<dyn Error>> {
    let id = link.rsplit_once("/s/").map_or(link, |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
    let Some(snapshot) = store.snapshot(id).await? else { return Err(format!("there is no snapshot `{id}`").into()) };
    let others = store.delete_snapshot(&snapshot).await?;
    if others.is_empty() {
        return Ok("Deleted the snapshot and its input.".into());
    }
    Ok(format!("Deleted the snapshot. Its input stays, as these snapshots show it too:\n{}", others.join("\n")))
}

async fn export(store: &Store, file: &Path) -> Result<(String, Exit), Box<dyn Error>> {
    let mut kept_at = file.to_owned();
    let write = async {
        if file == "-" {
            return archive::export(store, BufWriter::new(io::stdout())).await;
        }
        let replacement = Replacement::of(file, 0o600)?;
        let exported = archive::export(store, BufWriter::new(replacement.file())).await?;
        // An earlier backup may hold what is now lost.
        if !exported.lost.is_empty() && file.is_file() {
            kept_at.as_mut_os_string().push(".partial");
            replacement.keep_as(&kept_at)?;
        } else {
            replacement.finish()?;
        }
        Ok(exported)
    };
    let Exported { counts, lost } =
        write.await.map_err(|error| format!("cannot export to {}: {error}", file.display()))?;
    if lost.is_empty() {
        return Ok((format!("Exported {}.", in_words(counts)), Exit::Done));
    }
    let (saved, lost) = (in_words(counts), lost.join("\n  "));
    let told = format!("The database is damaged. Exported {saved} to {}, and left out:\n  {lost}", kept_at.display());
    Ok((told, Exit::Found))
}

async fn import(store: &Store, file: &Path) -> Result<String, Box<dyn Error>> {
    let read = async {
        if file == "-" {
            return archive::import(store, io::stdin().lock()).await;
        }
        archive::import(store, BufReader::new(File::open(file)?)).await
    };
    let counts = read.await.map_err(|error| format!("nothing was imported from {}: {error}", file.display()))?;
    Ok(format!("Imported {}.", in_words(counts)))
}

fn in_words(Counts { snapshots, traces, rows }: Counts) -> String {
    let count = |number: u64, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    format!("{}, {} and {} of classes", count(snapshots, "snapshot"), count(traces, "trace"), count(rows, "row"))
}
