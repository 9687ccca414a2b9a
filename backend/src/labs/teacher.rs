//! What a teacher asks for. Whoever has a class's secret link is its teacher.

use api::lab::{Created, Dashboard, NewClass};
use api::overview::{Head, Query};
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use labs::{Fault, Lab, course};
use views::overview::Overview;

use super::results::Results;
use super::store::{self, Class};
use super::student::one_line;
use super::{dashboard, with_tracer};
use crate::server::{AppState, Json, Problem, random_id};

const MAX_TITLE: usize = 120;

pub async fn draft(State(state): State<AppState>, Path(snapshot): Path<String>) -> Result<String, Problem> {
    let overview = Overview::new(state.snapshot_trail(&snapshot).await?);
    let draft = move || {
        let head: Head = serde_json::from_value(overview.answer(&Query::Head)?).map_err(Problem::internal)?;
        Ok(labs::draft::from_trail(overview.trail(), &head.headlines)?)
    };
    state.read(draft).await
}

pub async fn create(State(state): State<AppState>, Json(new): Json<NewClass>) -> Result<Json<Created>, Problem> {
    let title = if new.preview { "Preview".to_owned() } else { one_line(&new.title, "A class's name", MAX_TITLE)? };
    if let Some(unknown) = new.course.iter().find(|id| course::find(id).is_none()) {
        return Err(Problem::invalid(format!("The course has no lab `{unknown}`.")));
    }
    let chosen: Vec<_> = course::all().iter().filter(|built_in| new.course.contains(&built_in.lab.id)).collect();
    let mut files: Vec<_> = chosen.iter().map(|built_in| (built_in.lab.id.clone(), built_in.text.to_owned())).collect();
    if let Some(built_in) = chosen.first().copied() {
        // A server that lacks the course's LLVM should say so now, and not in front of the class.
        with_tracer(&state, |tracer| built_in.lab.try_first_input(tracer)).await?;
    }
    if let Some(text) = new.upload {
        let file = text.replace('\0', "\u{fffd}");
        let id = match with_tracer(&state, move |tracer| examine(&text, tracer)).await? {
            Ok(id) => id,
            Err(faults) => {
                return Ok(Json(Created::Faults(faults.into_iter().map(|it| (it.line, it.message)).collect())));
            }
        };
        if files.iter().any(|(other, _)| *other == id) {
            return Err(Problem::invalid(format!("Your lab has the id `{id}`, as does a chosen lab of the course.")));
        }
        files.push((id, file));
    }
    let first_lab = files.first().ok_or_else(|| Problem::invalid("A class needs at least one lab."))?.0.clone();
    let (class, secret) = (Class { id: random_id(), title, preview: new.preview }, random_id());
    store::add_class(&state, &class, &secret, &files).await?;
    Ok(Json(Created::Class { join: class.id, secret, first_lab }))
}

/// The id of a sound lab, or its faults.
fn examine(text: &str, tracer: &dyn labs::Tracer) -> Result<Result<String, Vec<Fault>>, labs::Error> {
    let lab: Lab = match text.parse() {
        Ok(lab) => lab,
        Err(fault) => return Ok(Err(vec![fault])),
    };
    let faults = labs::verify(&lab, tracer)?.faults;
    Ok(if faults.is_empty() { Ok(lab.id) } else { Err(faults) })
}

pub async fn dashboard(State(state): State<AppState>, Path(secret): Path<String>) -> Result<Json<Dashboard>, Problem> {
    let class = store::class_of_teacher(state.pool(), &secret).await?;
    let results = Results::load(&state, &class).await?;
    let students = results.students.len() as u32;
    let html = state.read(move || dashboard::html(&results)).await?;
    Ok(Json(Dashboard { title: class.title, join: class.id, students, html }))
}

pub async fn export(State(state): State<AppState>, Path(secret): Path<String>) -> Result<impl IntoResponse, Problem> {
    let class = store::class_of_teacher(state.pool(), &secret).await?;
    let results = Results::load(&state, &class).await?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"results.csv\""),
    ];
    Ok((headers, state.read(move || results.csv().map_err(Problem::internal)).await?))
}

pub async fn delete(State(state): State<AppState>, Path(secret): Path<String>) -> Result<StatusCode, Problem> {
    store::delete_class(state.pool(), &store::class_of_teacher(state.pool(), &secret).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}
