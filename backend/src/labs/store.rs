//! Queries on the tables of `server/store/labs.sql`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use labs::Progress;
use sqlx::{AnyPool, query, query_as};

use super::code;
use crate::server::{AppState, Problem, now};

const MAX_STUDENTS: i64 = 1000;
/// The bytes that classes take. A student's row counts as 1 KiB.
const ROOM_TAKEN: &str = "SELECT CAST((SELECT COALESCE(SUM(octet_length(markdown)), 0) FROM lab_files) \
                          + (SELECT COALESCE(SUM(octet_length(progress_json)), 0) FROM lab_progress) \
                          + 1024 * (SELECT COUNT(*) FROM lab_students) AS BIGINT)";

const DAY: i64 = 24 * 60 * 60;
/// After the last use. The pages and `docs/labs.md` state both.
const KEEP: i64 = 365 * DAY;
const KEEP_PREVIEW: i64 = DAY;
/// A use is noted at most this often, so that reading seldom writes.
const NOTE_USE: i64 = 60 * 60;

pub struct Class {
    pub id: String,
    pub title: String,
    pub preview: bool,
}

pub struct Student {
    pub id: String,
    pub class: Option<String>,
    pub name: String,
}

/// By lab, then by task.
pub type Work = BTreeMap<String, BTreeMap<String, Progress>>;

pub async fn expire(pool: &AnyPool, now: i64) -> sqlx::Result<()> {
    let classes = "DELETE FROM lab_classes WHERE used_at < $1 OR (preview = 1 AND used_at < $2)";
    query(classes).bind(now - KEEP).bind(now - KEEP_PREVIEW).execute(pool).await?;
    query("DELETE FROM lab_students WHERE class_id IS NULL AND used_at < $1").bind(now - KEEP).execute(pool).await?;
    Ok(())
}

/// `files` holds each lab's id and text.
pub async fn add_class(
    state: &AppState,
    class: &Class,
    secret: &str,
    files: &[(String, String)],
) -> Result<(), Problem> {
    let mut transaction = state.store().begin_alone().await?;
    query("INSERT INTO lab_classes (id, secret_hash, title, preview, used_at) VALUES ($1, $2, $3, $4, $5)")
        .bind(&class.id)
        .bind(code::hash(secret))
        .bind(&class.title)
        .bind(i64::from(class.preview))
        .bind(now())
        .execute(&mut *transaction)
        .await?;
    for (ordinal, (lab, markdown)) in (0i64..).zip(files) {
        query("INSERT INTO lab_files (class_id, lab, ordinal, markdown) VALUES ($1, $2, $3, $4)")
            .bind(&class.id)
            .bind(lab)
            .bind(ordinal)
            .bind(markdown)
            .execute(&mut *transaction)
            .await?;
    }
    let (taken,): (i64,) = query_as(ROOM_TAKEN).fetch_one(&mut *transaction).await?;
    let room = state.config().limits.max_classes;
    if taken as u64 > room.0 {
        return Err(Problem::no_room(format!(
            "This server's room for classes, {room}, is full, so this one was not made. The others go on. Delete one \
             that is over, or ask whoever runs the server to raise --max-classes."
        )));
    }
    Ok(transaction.commit().await?)
}

pub async fn class(pool: &AnyPool, id: &str) -> Result<Class, Problem> {
    // PostgreSQL takes a NUL in a text for an error.
    class_where(pool, "SELECT id, title, preview, used_at FROM lab_classes WHERE id = $1", id.replace('\0', " ")).await
}

pub async fn class_of_teacher(pool: &AnyPool, secret: &str) -> Result<Class, Problem> {
    class_where(pool, "SELECT id, title, preview, used_at FROM lab_classes WHERE secret_hash = $1", code::hash(secret))
        .await
}

async fn class_where(pool: &AnyPool, select: &'static str, key: String) -> Result<Class, Problem> {
    let row: Option<(String, String, i64, i64)> = query_as(select).bind(key).fetch_optional(pool).await?;
    let gone = || Problem::not_found("There is no such class. Check that the link is whole; it may have been deleted.");
    let (id, title, preview, used_at) = row.ok_or_else(gone)?;
    if used_at < now() - NOTE_USE {
        query("UPDATE lab_classes SET used_at = $1 WHERE id = $2").bind(now()).bind(&id).execute(pool).await?;
    }
    Ok(Class { id, title, preview: preview != 0 })
}

pub async fn delete_class(pool: &AnyPool, class: &Class) -> sqlx::Result<()> {
    query("DELETE FROM lab_classes WHERE id = $1").bind(&class.id).execute(pool).await.map(drop)
}

/// The texts of a class's labs, in order; or only that of `lab`.
pub async fn files(pool: &AnyPool, class: &Class, lab: Option<&str>) -> sqlx::Result<Vec<String>> {
    let select = match lab {
        None => query_as("SELECT markdown FROM lab_files WHERE class_id = $1 ORDER BY ordinal").bind(&class.id),
        Some(lab) => query_as("SELECT markdown FROM lab_files WHERE class_id = $1 AND lab = $2")
            .bind(&class.id)
            .bind(lab.replace('\0', " ")),
    };
    Ok(select.fetch_all(pool).await?.into_iter().map(|(markdown,)| markdown).collect())
}

pub async fn lab_ids(pool: &AnyPool, class: &Class) -> sqlx::Result<Vec<String>> {
    let select = query_as("SELECT lab FROM lab_files WHERE class_id = $1 ORDER BY ordinal").bind(&class.id);
    Ok(select.fetch_all(pool).await?.into_iter().map(|(lab,)| lab).collect())
}

pub async fn add_student(state: &AppState, student: &Student) -> Result<(), Problem> {
    let mut transaction = state.store().begin_alone().await?;
    if let Some(class) = &student.class {
        let count = query_as("SELECT COUNT(*) FROM lab_students WHERE class_id = $1").bind(class);
        let (students,): (i64,) = count.fetch_one(&mut *transaction).await?;
        if students >= MAX_STUDENTS {
            return Err(Problem::conflict(format!("This class is full: it has {MAX_STUDENTS} students.")));
        }
    }
    let joined = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as i64);
    query("INSERT INTO lab_students (id, class_id, name, joined_us, used_at) VALUES ($1, $2, $3, $4, $5)")
        .bind(&student.id)
        .bind(student.class.clone())
        .bind(&student.name)
        .bind(joined)
        .bind(now())
        .execute(&mut *transaction)
        .await?;
    Ok(transaction.commit().await?)
}

pub async fn student(pool: &AnyPool, resume_code: &str) -> sqlx::Result<Option<Student>> {
    let id = code::hash(&code::tidy(resume_code));
    let select = query_as("SELECT class_id, name, used_at FROM lab_students WHERE id = $1");
    let row: Option<(Option<String>, String, i64)> = select.bind(&id).fetch_optional(pool).await?;
    let Some((class, name, used_at)) = row else { return Ok(None) };
    if used_at < now() - NOTE_USE {
        query("UPDATE lab_students SET used_at = $1 WHERE id = $2").bind(now()).bind(&id).execute(pool).await?;
    }
    Ok(Some(Student { id, class, name }))
}

/// Each student's id and name, in the order in which they joined.
pub async fn students(pool: &AnyPool, class: &Class) -> sqlx::Result<Vec<(String, String)>> {
    let select = query_as("SELECT id, name FROM lab_students WHERE class_id = $1 ORDER BY joined_us, id");
    select.bind(&class.id).fetch_all(pool).await
}

pub async fn work_of_student(pool: &AnyPool, student: &Student) -> Result<Work, Problem> {
    let select = "SELECT student_id, lab, task, progress_json FROM lab_progress WHERE student_id = $1";
    Ok(work_where(pool, select, &student.id).await?.remove(&student.id).unwrap_or_default())
}

/// By student.
pub async fn work_of_class(pool: &AnyPool, class: &Class) -> Result<BTreeMap<String, Work>, Problem> {
    let select = "SELECT student_id, lab, task, progress_json FROM lab_progress \
                  JOIN lab_students ON lab_students.id = student_id WHERE class_id = $1";
    work_where(pool, select, &class.id).await
}

async fn work_where(pool: &AnyPool, select: &'static str, key: &str) -> Result<BTreeMap<String, Work>, Problem> {
    let rows: Vec<(String, String, String, String)> = query_as(select).bind(key).fetch_all(pool).await?;
    let mut work = BTreeMap::<String, Work>::new();
    for (student, lab, task, json) in rows {
        let progress = Progress::from_json(&json).map_err(Problem::internal)?;
        work.entry(student).or_default().entry(lab).or_default().insert(task, progress);
    }
    Ok(work)
}

/// Applies `change` to the stored progress, and starts over if another request got there first.
pub async fn change_progress(
    pool: &AnyPool,
    student: &Student,
    (lab, task): (&str, &str),
    change: impl Fn(&mut Progress),
) -> Result<Progress, Problem> {
    let select = "SELECT revision, progress_json FROM lab_progress WHERE student_id = $1 AND lab = $2 AND task = $3";
    let upsert = "INSERT INTO lab_progress (student_id, lab, task, revision, progress_json) VALUES ($1, $2, $3, $4, $5) \
                  ON CONFLICT (student_id, lab, task) DO UPDATE \
                  SET revision = excluded.revision, progress_json = excluded.progress_json \
                  WHERE lab_progress.revision + 1 = excluded.revision";
    loop {
        let row: Option<(i64, String)> =
            query_as(select).bind(&student.id).bind(lab).bind(task).fetch_optional(pool).await?;
        let (revision, mut progress) = match row {
            Some((revision, json)) => (revision, Progress::from_json(&json).map_err(Problem::internal)?),
            None => (0, Progress::default()),
        };
        change(&mut progress);
        let write = query(upsert).bind(&student.id).bind(lab).bind(task).bind(revision + 1).bind(progress.to_json());
        if write.execute(pool).await?.rows_affected() == 1 {
            return Ok(progress);
        }
    }
}
