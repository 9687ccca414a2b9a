//! The routes of comparisons, reductions and live queries. `api::whatif` lists them.

use std::sync::Arc;

use api::whatif::{
    Comparison, Effect, EventRef, PolicyOutcome, PolicyQuery, Question, Reduction, Restoration, Resumption, Scalars,
    ScalarsQuery, Sides, Versions,
};
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use model::StepId;
use whatif::compare::Bounds;
use whatif::matter::{Variation, with_codegen};
use whatif::policy::Trial;
use whatif::reduce::Reducer;
use whatif::restore::Experiment;
use whatif::versions::{Attempt, request_for};

use crate::server::{AppState, Json, Problem};

type Answer<T> = Result<Json<T>, Problem>;

pub fn routes() -> Router<AppState> {
    Router::new()
        .route("/page/traces/{id}/compare/{other}", get(compare))
        .route("/page/traces/{id}/resume/{step}", get(resume))
        .route("/page/traces/{id}/restore", post(restore))
        .route("/page/traces/{id}/matter", post(did_it_matter))
        .route("/page/traces/{id}/policy", post(policy))
        .route("/page/traces/{id}/backtrace", post(backtrace))
        .route("/page/traces/{id}/reduce", post(reduce))
        .route("/page/traces/{id}/scalars", post(scalars))
        .route("/page/traces/{id}/versions", post(versions))
}

async fn compare(State(state): State<AppState>, Path((left, right)): Path<(String, String)>) -> Answer<Comparison> {
    let trails = Sides { left: state.trail(&left).await?, right: state.trail(&right).await? };
    state.read(move || Ok(Json(whatif::compare::compare(trails.as_ref().map(Arc::as_ref), Bounds::PAGE)?))).await
}

async fn resume(State(state): State<AppState>, Path((id, step)): Path<(String, String)>) -> Answer<Resumption> {
    let step = step.parse().map(StepId).map_err(|_| Problem::bad_request("A step is a number."))?;
    let trail = state.trail(&id).await?;
    state.read(move || Ok(Json(whatif::resume::resume(&trail, step)?))).await
}

async fn restore(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(drop): Json<EventRef>,
) -> Answer<Restoration> {
    let original = state.trail(&id).await?;
    let trail = original.clone();
    let experiment = state.job(move |engine, _| Ok(Experiment::new(engine, &trail, drop)?)).await?;
    let restored = state.trace(experiment.request.clone()).await?;
    state.read(move || Ok(Json(experiment.conclude(&original, &restored.trail, restored.id)?))).await
}

async fn did_it_matter(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(question): Json<Question>,
) -> Answer<Effect> {
    let shown = state.trail(&id).await?;
    let trail = shown.clone();
    let plan = move |engine: &engine::Engine, _: &engine::Control| {
        Ok((Variation::of(&trail, question)?, with_codegen(engine, &trail)?, trail.assembly()?.is_some()))
    };
    let (variation, request, has_assembly) = state.job(plan).await?;
    let first = if has_assembly { shown } else { state.trace(request.clone()).await?.trail };
    let second = state.trace(variation.apply(request)).await?;
    let conclude = move |engine: &engine::Engine, control: &engine::Control| {
        Ok(Json(variation.conclude(engine, Sides { left: &*first, right: &*second.trail }, second.id, control)?))
    };
    state.job(conclude).await
}

async fn policy(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(query): Json<PolicyQuery>,
) -> Answer<PolicyOutcome> {
    let original = state.trail(&id).await?;
    let trial = state.job(move |engine, _| Ok(Trial::new(engine, &original, query)?)).await?;
    let tried = state.trace(trial.request.clone()).await?;
    state.read(move || Ok(Json(trial.conclude(&tried.trail, tried.id)?))).await
}

async fn reduce(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(event): Json<EventRef>,
) -> Answer<Reduction> {
    let trail = state.trail(&id).await?;
    let work = move |engine: &engine::Engine, control: &engine::Control| {
        let reducer = Reducer { engine, control, time: engine.config().limits.time, report: &|_| {} };
        Ok(Json(reducer.reduce(&trail, event)?))
    };
    state.job(work).await
}

async fn backtrace(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(drop): Json<EventRef>,
) -> Answer<Vec<String>> {
    let original = state.trail(&id).await?;
    let trail = original.clone();
    let request = state.job(move |engine, _| Ok(whatif::backtrace::request(engine, &trail)?)).await?;
    let rerun = state.trace(request).await?;
    state.read(move || Ok(Json(whatif::backtrace::frames(&original, &rerun.trail, drop)?))).await
}

async fn scalars(
    State(state): State<AppState>,
    Path(id): Path<String>,
    Json(query): Json<ScalarsQuery>,
) -> Answer<Scalars> {
    let trail = state.trail(&id).await?;
    state.job(move |engine, control| Ok(Json(whatif::scalars::scalars(engine, &trail, query, control)?))).await
}

/// The runs are made in turn, which leaves the server's other workers to other people.
async fn versions(State(state): State<AppState>, Path(id): Path<String>) -> Answer<Versions> {
    const MOST_ROWS: usize = 100;
    let original = state.trail(&id).await?;
    let mut attempts = Vec::new();
    for toolchain in state.job(|engine, _| Ok(engine.toolchains())).await? {
        let (trace, trail) = match state.trace(request_for(original.run(), toolchain.llvm)).await {
            Ok(traced) => (Some(traced.id), Ok(traced.trail)),
            // A version whose probe fails must not hide the others, but a busy server is to be asked again.
            Err(problem) if matches!(problem.body.status, 429 | 503) => return Err(problem),
            Err(problem) => (None, Err(problem.body.detail)),
        };
        attempts.push(Attempt { llvm: toolchain.llvm, trace, trail });
    }
    state.read(move || Ok(Json(whatif::versions::compare(attempts, MOST_ROWS)?))).await
}

impl From<whatif::Error> for Problem {
    fn from(error: whatif::Error) -> Self {
        match error {
            whatif::Error::Engine(error) => error.into(),
            whatif::Error::Trail(error) => error.into(),
            whatif::Error::Refused(reason) => {
                let mut letters = reason.chars();
                let first = letters.next().map(|first| first.to_ascii_uppercase()).unwrap_or_default();
                Problem::invalid(format!("{first}{}.", letters.as_str()))
            }
        }
    }
}
