//! What a student asks for. A resume code opens that student's work and nobody else's.

use std::collections::BTreeMap;
use std::sync::Arc;

use api::lab::{Deed, Join, Member, Move, Seat, Shelf, Turn};
use axum::extract::State;
use labs::{Lab, StudentView, course};

use super::store::{self, Class, Student};
use super::{code, with_tracer};
use crate::server::{AppState, Json, Problem};

const MAX_NAME: usize = 60;

pub async fn shelf(State(state): State<AppState>, Json(seat): Json<Seat>) -> Result<Json<Shelf>, Problem> {
    let (class, student) = identify(&state, &seat).await?;
    let labs = labs_of(&state, class.as_ref(), None).await?;
    let work = work_of(&state, student.as_ref()).await?;
    let card = |lab: &Arc<Lab>| StudentView { lab, progress: work.get(&lab.id).unwrap_or(&BTreeMap::new()) }.card();
    Ok(Json(Shelf {
        preview: class.as_ref().is_some_and(|class| class.preview),
        title: class.map_or_else(|| "Labs".to_owned(), |class| class.title),
        student: student.map(|student| student.name),
        labs: labs.iter().map(card).collect(),
    }))
}

pub async fn join(State(state): State<AppState>, Json(join): Json<Join>) -> Result<Json<Seat>, Problem> {
    let mut name = String::new();
    if let Some(id) = &join.class {
        store::class(state.pool(), id).await?;
        name = one_line(&join.name, "A name", MAX_NAME)?;
    }
    let resume_code = code::new()?;
    let student = Student { id: code::hash(&resume_code), class: join.class, name };
    store::add_student(&state, &student).await?;
    Ok(Json(Seat { class: student.class, code: Some(resume_code) }))
}

/// The whole seat, from its code alone.
pub async fn resume(State(state): State<AppState>, Json(seat): Json<Seat>) -> Result<Json<Seat>, Problem> {
    let typed = seat.code.unwrap_or_default();
    let unknown = || Problem::not_found("No work is saved under that code. It has 16 letters and digits.");
    let student = store::student(state.pool(), &typed).await?.ok_or_else(unknown)?;
    Ok(Json(Seat { class: student.class, code: Some(code::tidy(&typed)) }))
}

pub async fn make_move(State(state): State<AppState>, Json(made): Json<Move>) -> Result<Json<Turn>, Problem> {
    let (class, student) = identify(&state, &made.seat).await?;
    let lab = labs_of(&state, class.as_ref(), Some(&made.lab)).await?.pop();
    let lab = lab.ok_or_else(|| Problem::not_found("There is no such lab here."))?;
    let mut progress = work_of(&state, student.as_ref()).await?.remove(&lab.id).unwrap_or_default();
    let saved = || student.as_ref().ok_or_else(|| Problem::forbidden("Your code is unknown here. Reload the page."));

    let (asked, mut follows_answer) = (made.deed.clone(), None);
    match made.deed {
        Deed::Hint(id) => {
            let task = StudentView { lab: &lab, progress: &progress }.task(&id)?;
            let changed = store::change_progress(state.pool(), saved()?, (&lab.id, &id), |it| it.take_hint(task));
            let changed = changed.await?;
            progress.insert(id, changed);
        }
        Deed::Answer(id, answer) => {
            let student = saved()?;
            let (known, task, judged) = (progress.clone(), id.clone(), lab.clone());
            let outcome = with_tracer(&state, move |tracer| {
                StudentView { lab: &judged, progress: &known }.judge(&task, &answer, tracer)
            });
            let outcome = outcome.await?;
            let changed =
                store::change_progress(state.pool(), student, (&lab.id, &id), |it| it.record(&outcome)).await?;
            let reveals = changed.attempts == 1 && lab.task(&id).is_some_and(labs::Task::is_prediction);
            if reveals || outcome.ran_an_edit() {
                follows_answer = Some(id.clone());
            }
            progress.insert(id, changed);
        }
        _ => {}
    }

    let ids = match &class {
        Some(class) => store::lab_ids(state.pool(), class).await?,
        None => course::all().iter().map(|built_in| built_in.lab.id.clone()).collect(),
    };
    let (seated, next_lab) = (student.is_some(), ids.into_iter().skip_while(|id| *id != lab.id).nth(1));
    let member = class.zip(student);
    let member =
        member.map(|(class, student)| Member { name: student.name, class_title: class.title, preview: class.preview });
    let turn = with_tracer(&state, move |tracer| {
        let view = StudentView { lab: &lab, progress: &progress };
        let shown = match &asked {
            Deed::ShowInput(name) => Some(view.show_input(name, tracer)?),
            Deed::ShowLink(number) => Some(view.show_link(*number as usize, tracer)?),
            Deed::ShowTask(id) => Some(view.show_task(id, tracer)?),
            // The answer is saved by now. An error here would make the student give it again.
            Deed::Answer(..) => follows_answer.and_then(|id| view.show_task(&id, tracer).ok()),
            Deed::Read | Deed::Hint(_) => None,
        };
        Ok(Turn { lesson: view.lesson(), shown, seated, next_lab, member })
    });
    Ok(Json(turn.await?))
}

/// The labs of a class or of the course, or only the one with that id.
pub async fn labs_of(state: &AppState, class: Option<&Class>, id: Option<&str>) -> Result<Vec<Arc<Lab>>, Problem> {
    let Some(class) = class else {
        let all = course::all().iter().map(|built_in| built_in.lab.clone());
        return Ok(all.filter(|lab| id.is_none_or(|id| lab.id == id)).collect());
    };
    let files = store::files(state.pool(), class, id).await?;
    state
        .read(move || {
            files.iter().map(|file| Lab::from_stored(file).map(Arc::new).map_err(Problem::internal)).collect()
        })
        .await
}

/// Text that a person typed as a name, with its white space tidied.
pub fn one_line(text: &str, what: &str, most: usize) -> Result<String, Problem> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if (1..=most).contains(&line.chars().count()) && !line.contains(char::is_control) {
        return Ok(line);
    }
    Err(Problem::invalid(format!("{what} needs 1 to {most} characters, and no control characters.")))
}

/// A code that is unknown, or is another class's, counts as none.
async fn identify(state: &AppState, seat: &Seat) -> Result<(Option<Class>, Option<Student>), Problem> {
    let class = match &seat.class {
        Some(id) => Some(store::class(state.pool(), id).await?),
        None => None,
    };
    let student = match &seat.code {
        Some(resume_code) => store::student(state.pool(), resume_code).await?,
        None => None,
    };
    Ok((class, student.filter(|student| student.class == seat.class)))
}

async fn work_of(state: &AppState, student: Option<&Student>) -> Result<store::Work, Problem> {
    match student {
        Some(student) => store::work_of_student(state.pool(), student).await,
        None => Ok(store::Work::new()),
    }
}
