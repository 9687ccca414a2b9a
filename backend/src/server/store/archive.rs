//! All that a store keeps for good, as lines of JSON: a header, each snapshot after its traces, the rows of the other
//! tables, and a last line that shows the file to be whole. It is the same for SQLite and PostgreSQL.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::io::{BufRead, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::{Snapshot, Store, snapshots, traces};
use crate::server::ids;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VERSION: u32 = 1;

/// The tables that are exported beside the snapshots, each with its columns, and after those that it refers to.
const TABLES: &[(&str, &[&str])] = &[
    ("lab_classes", &["id", "secret_hash", "title", "preview", "used_at"]),
    ("lab_files", &["class_id", "lab", "ordinal", "markdown"]),
    ("lab_students", &["id", "class_id", "name", "joined_us", "used_at"]),
    ("lab_progress", &["student_id", "lab", "task", "revision", "progress_json"]),
];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Record {
    PasstrailStore { version: u32 },
    Trace { id: String, base64: String },
    Snapshot(Snapshot),
    Row { table: String, cells: BTreeMap<String, Option<Cell>> },
    End(Counts),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cell {
    Number(i64),
    Text(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub snapshots: u64,
    pub traces: u64,
    pub rows: u64,
}

/// Writes the store as it was at one moment, while servers go on using it.
pub async fn export(store: &Store, mut output: impl Write) -> Result<Counts> {
    let begin = if store.file.is_some() { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" };
    let mut moment = store.pool.begin_with(begin).await?;
    let mut counts = Counts::default();
    let mut write = |record: Record| -> Result<()> {
        serde_json::to_writer(&mut output, &record)?;
        Ok(output.write_all(b"\n")?)
    };

    write(Record::PasstrailStore { version: VERSION })?;
    let mut written = HashSet::new();
    let all = sqlx::query_scalar::<_, String>("SELECT id FROM snapshots ORDER BY created_at, id");
    for id in all.fetch_all(&mut *moment).await? {
        let snapshot = snapshots::find(&mut moment, &id).await?.ok_or("a snapshot vanished during the export")?;
        for trace in snapshot.traces().filter(|&trace| written.insert(trace.to_owned())) {
            let file = sqlx::query_scalar::<_, Vec<u8>>("SELECT bytes FROM trace_files WHERE id = $1").bind(trace);
            let base64 = BASE64_STANDARD.encode(file.fetch_one(&mut *moment).await?);
            write(Record::Trace { id: trace.into(), base64 })?;
            counts.traces += 1;
        }
        write(Record::Snapshot(snapshot))?;
        counts.snapshots += 1;
    }

    for (table, columns) in TABLES {
        let select = AssertSqlSafe(format!("SELECT {} FROM {table}", columns.join(", ")));
        let mut rows = sqlx::query(select).fetch(&mut *moment);
        while let Some(row) = rows.try_next().await? {
            let mut cells = BTreeMap::new();
            for &column in *columns {
                let number = row.try_get::<Option<i64>, _>(column).map(|number| number.map(Cell::Number));
                let text = || row.try_get::<Option<String>, _>(column).map(|text| text.map(Cell::Text));
                cells.insert(column.into(), number.or_else(|_| text())?);
            }
            write(Record::Row { table: (*table).into(), cells })?;
            counts.rows += 1;
        }
    }
    write(Record::End(counts))?;
    output.flush()?;
    Ok(counts)
}

/// Adds an export to the store, wholly or not at all. What the store already has stays as it is.
pub async fn import(store: &Store, input: impl BufRead) -> Result<Counts> {
    let mut lines = input.lines().zip(1..);
    let header = lines.next().and_then(|(line, _)| serde_json::from_str(&line.ok()?).ok());
    match header {
        Some(Record::PasstrailStore { version: VERSION }) => {}
        Some(Record::PasstrailStore { version }) => {
            return Err(format!("it is in format {version}, which needs a newer Passtrail").into());
        }
        _ => return Err("it is not what `passtrail store export` writes".into()),
    }

    let mut transaction = store.pool.begin().await?;
    let mut counts = Counts::default();
    while let Some((line, number)) = lines.next() {
        let at_line = |cause: &dyn Error| format!("line {number} is damaged or cannot be stored: {cause}");
        let record = serde_json::from_str(&line.map_err(|error| at_line(&error))?).map_err(|error| at_line(&error))?;
        match record {
            Record::End(stated) if stated != counts => return Err("some of its lines are missing".into()),
            Record::End(_) if lines.any(|(line, _)| !line.is_ok_and(|line| line.trim().is_empty())) => {
                return Err(format!("it goes on after its end, at line {number}").into());
            }
            Record::End(_) => return Ok(transaction.commit().await.map(|()| counts)?),
            record => add(&mut transaction, record, &mut counts).await.map_err(|error| at_line(&*error))?,
        }
    }
    Err("it is cut short".into())
}

async fn add(connection: &mut AnyConnection, record: Record, counts: &mut Counts) -> Result<()> {
    match record {
        Record::Trace { id, base64 } => {
            let bytes = BASE64_STANDARD.decode(base64)?;
            if ids::of_trace(&bytes) != id {
                return Err("the trace does not match its id".into());
            }
            traces::insert(connection, &id, &bytes).await?;
            counts.traces += 1;
        }
        Record::Snapshot(snapshot) => {
            if ids::of_snapshot(&snapshot.trace, snapshot.compare.as_deref(), &snapshot.view) != snapshot.id {
                return Err("the snapshot does not match its id".into());
            }
            snapshots::insert(connection, &snapshot).await?;
            counts.snapshots += 1;
        }
        Record::Row { table, cells } => {
            add_row(connection, &table, cells).await?;
            counts.rows += 1;
        }
        Record::PasstrailStore { .. } | Record::End(_) => return Err("it is out of place".into()),
    }
    Ok(())
}

async fn add_row(connection: &mut AnyConnection, table: &str, cells: BTreeMap<String, Option<Cell>>) -> Result<()> {
    let known = TABLES.iter().find(|(name, _)| *name == table);
    if !known.is_some_and(|(_, columns)| cells.keys().all(|column| columns.contains(&column.as_str()))) {
        return Err("this version has no such table or column".into());
    }
    // A null is left out, since PostgreSQL would want its type.
    let (columns, values): (Vec<_>, Vec<_>) = cells.into_iter().filter_map(|(name, cell)| Some((name, cell?))).unzip();
    let places: Vec<_> = (1..=values.len()).map(|place| format!("${place}")).collect();
    let (columns, places) = (columns.join(", "), places.join(", "));
    let sql = format!("INSERT INTO {table} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING");
    let insert = values.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |insert, value| match value {
        Cell::Number(number) => insert.bind(number),
        Cell::Text(text) => insert.bind(text),
    });
    Ok(insert.execute(connection).await.map(drop)?)
}
