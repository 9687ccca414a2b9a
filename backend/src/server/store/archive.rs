//! All that a store keeps for good, as lines of JSON: a header, each snapshot after its traces, the rows of the other
//! tables, and a last line that shows the file to be whole. It is the same for SQLite and PostgreSQL.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::io::{BufRead, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::salvage::{is_damage, read_table, read_until_damage};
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

pub struct Exported {
    pub counts: Counts,
    /// What a damaged database would not give, a line each.
    pub lost: Vec<String>,
}

/// Writes the store as it was at one moment, while servers go on using it.
pub async fn export(store: &Store, output: impl Write) -> Result<Exported> {
    let begin = if store.file.is_some() { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" };
    let mut moment = store.pool.begin_with(begin).await?;
    let mut export = Export { output, counts: Counts::default(), lost: Vec::new() };
    export.write(&Record::PasstrailStore { version: VERSION })?;
    export.snapshots(&mut moment).await?;
    export.rows(&mut moment).await?;
    export.write(&Record::End(export.counts))?;
    export.output.flush()?;
    Ok(Exported { counts: export.counts, lost: export.lost })
}

struct Export<W> {
    output: W,
    counts: Counts,
    lost: Vec<String>,
}

impl<W: Write> Export<W> {
    async fn snapshots(&mut self, connection: &mut AnyConnection) -> Result<()> {
        let table = read_table(connection, "snapshots", &snapshots::COLUMNS).await?;
        let mut all: Vec<Snapshot> = table.rows.iter().filter_map(|row| snapshots::from_row(row).ok()).collect();
        all.retain(|it| ids::of_snapshot(&it.trace, it.compare.as_deref(), &it.view) == it.id);
        all.sort_by(|one, other| (one.created_at, &one.id).cmp(&(other.created_at, &other.id)));
        if !table.is_whole || all.len() < table.rows.len() {
            self.list_lost_snapshots(connection, &all).await?;
        }

        let mut written = HashSet::new();
        'snapshots: for snapshot in all {
            for trace in snapshot.traces() {
                if written.contains(trace) {
                    continue;
                }
                let Some(bytes) = sound_trace(connection, trace).await? else {
                    self.lost.push(format!("snapshot {}: its trace cannot be read", snapshot.id));
                    continue 'snapshots;
                };
                self.write(&Record::Trace { id: trace.into(), base64: BASE64_STANDARD.encode(bytes) })?;
                written.insert(trace.to_owned());
                self.counts.traces += 1;
            }
            self.write(&Record::Snapshot(snapshot))?;
            self.counts.snapshots += 1;
        }
        Ok(())
    }

    /// The ids come from an index, which may have survived the table.
    async fn list_lost_snapshots(&mut self, connection: &mut AnyConnection, read: &[Snapshot]) -> Result<()> {
        let read: HashSet<_> = read.iter().map(|snapshot| snapshot.id.as_str()).collect();
        let (known, are_all) = read_until_damage(connection, "SELECT id FROM snapshots ORDER BY id".into()).await?;
        let known = known.iter().filter_map(|row| row.try_get::<String, _>(0).ok());
        self.lost
            .extend(known.filter(|id| !read.contains(&**id)).map(|id| format!("snapshot {id}: it cannot be read")));
        if !are_all {
            self.lost.push("snapshots whose ids cannot be read either".into());
        }
        Ok(())
    }

    async fn rows(&mut self, connection: &mut AnyConnection) -> Result<()> {
        // A row whose class or student is lost would make the import fail.
        let mut owners = HashSet::new();
        for (table, columns) in TABLES {
            let read = read_table(connection, table, columns).await?;
            let mut left_out = 0;
            for row in &read.rows {
                let text = |column| row.try_get::<String, _>(column).ok();
                let owner = text("class_id").or_else(|| text("student_id"));
                let has_lost_owner = owner.is_some_and(|owner| !owners.contains(&owner));
                let (Ok(cells), false) = (cells(row, columns), has_lost_owner) else {
                    left_out += 1;
                    continue;
                };
                owners.extend(text("id"));
                self.write(&Record::Row { table: (*table).into(), cells })?;
                self.counts.rows += 1;
            }
            if !read.is_whole {
                self.lost.push(format!("{table}: some of its rows cannot be read"));
            }
            if left_out > 0 {
                self.lost
                    .push(format!("{table}: {left_out} of its rows are garbled, or their class or student is lost"));
            }
        }
        Ok(())
    }

    fn write(&mut self, record: &Record) -> Result<()> {
        serde_json::to_writer(&mut self.output, record)?;
        Ok(self.output.write_all(b"\n")?)
    }
}

/// `None` if it is missing, cannot be read, or is not what its id is the hash of.
async fn sound_trace(connection: &mut AnyConnection, id: &str) -> sqlx::Result<Option<Vec<u8>>> {
    let select = sqlx::query_scalar::<_, Vec<u8>>("SELECT bytes FROM trace_files WHERE id = $1").bind(id);
    match select.fetch_optional(connection).await {
        Ok(bytes) => Ok(bytes.filter(|bytes| ids::of_trace(bytes) == id)),
        Err(sqlx::Error::ColumnDecode { .. }) => Ok(None),
        Err(error) if is_damage(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn cells(row: &AnyRow, columns: &[&str]) -> sqlx::Result<BTreeMap<String, Option<Cell>>> {
    let cell = |column: &str| {
        let number = row.try_get::<Option<i64>, _>(column).map(|number| number.map(Cell::Number));
        number.or_else(|_| row.try_get::<Option<String>, _>(column).map(|text| text.map(Cell::Text)))
    };
    columns.iter().map(|&column| Ok((column.into(), cell(column)?))).collect()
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
