//! Labs and classes: their routes and tables. The `labs` crate decides what is right and what may be seen.

mod chart;
mod code;
mod dashboard;
mod results;
mod store;
mod student;
mod teacher;

use std::time::Duration;

use api::lab::LabTitle;
use axum::Router;
use axum::routing::{get, post};
use engine::{Control, Engine};
use model::run::TraceRequest;

use crate::server::{AppState, Json, Problem, Waiter, now};

const EXPIRY_INTERVAL: Duration = Duration::from_secs(600);

#[derive(utoipa::OpenApi)]
#[openapi(paths(list))]
pub struct Api;

pub fn routes() -> Router<AppState> {
    Router::new()
        .route("/api/v1/labs", get(list))
        .route("/page/labs/glossary", get(async || Json(labs::glossary::terms())))
        .route("/page/labs/shelf", post(student::shelf))
        .route("/page/labs/join", post(student::join))
        .route("/page/labs/resume", post(student::resume))
        .route("/page/labs/moves", post(student::make_move))
        .route("/page/labs/draft", get(async || labs::draft::SAMPLE))
        .route("/page/labs/draft/{snapshot}", get(teacher::draft))
        .route("/page/labs/classes", post(teacher::create))
        .route("/page/labs/classes/{secret}", get(teacher::dashboard).delete(teacher::delete))
        .route("/page/labs/classes/{secret}/results.csv", get(teacher::export))
}

/// Removes the classes and students that have expired, for as long as the server runs.
pub async fn keep_expiring(state: AppState) {
    loop {
        if let Err(error) = store::expire(state.pool(), now()).await {
            tracing::warn!(%error, "cannot remove the classes that have expired");
        }
        tokio::time::sleep(EXPIRY_INTERVAL).await;
    }
}

/// The built-in labs, in the order of the course.
#[utoipa::path(get, path = "/api/v1/labs", operation_id = "labs", tag = "labs", responses((status = 200, description = "The labs", body = Vec<LabTitle>)))]
async fn list() -> Json<Vec<LabTitle>> {
    Json(labs::course::all().iter().map(|built_in| built_in.lab.listing()).collect())
}

/// Runs work that asks for traces. They go through the server's queue, where identical requests share a run.
async fn with_tracer<T: Send + 'static>(
    state: &AppState,
    work: impl FnOnce(&dyn labs::Tracer) -> Result<T, labs::Error> + Send + 'static,
) -> Result<T, Problem> {
    let server = state.clone();
    Ok(state.with_waiter(move |waiter| work(&QueuedTracer { state: server, waiter })).await??)
}

struct QueuedTracer<'a> {
    state: AppState,
    waiter: &'a Waiter,
}

impl labs::Tracer for QueuedTracer<'_> {
    fn trace(&self, request: &TraceRequest) -> Result<labs::Traced, labs::Error> {
        match self.waiter.wait(self.state.trace(request.clone())) {
            Ok(traced) => Ok(labs::Traced { id: traced.id, trail: traced.trail }),
            Err(problem) if problem.is_bad_input() => {
                Err(labs::Error::Input { message: problem.body.detail, line: problem.body.line })
            }
            Err(problem) => Err(labs::Error::Unavailable(Box::new(problem.body))),
        }
    }

    fn execute(&self, llvm: Option<u32>, program: &str) -> Result<labs::Executed, labs::Error> {
        let program = program.to_owned();
        let job = self.state.job(move |engine, control| Ok(execute(engine, llvm, &program, control)?));
        self.waiter.wait(job).map_err(|problem| labs::Error::Unavailable(Box::new(problem.body)))
    }

    fn passes(&self, llvm: Option<u32>) -> Result<Vec<String>, labs::Error> {
        let job = self.state.job(move |engine, _| Ok(passes(engine, llvm)?));
        self.waiter.wait(job).map_err(|problem| labs::Error::Unavailable(Box::new(problem.body)))
    }

    fn find(&self, id: &str) -> Option<labs::Traced> {
        let trail = self.waiter.wait(self.state.trail(id)).ok()?;
        Some(labs::Traced { id: id.to_owned(), trail })
    }
}

pub fn execute(engine: &Engine, llvm: Option<u32>, program: &str, control: &Control) -> engine::Result<labs::Executed> {
    Ok(match engine.run_program(llvm, program, control)? {
        Ok(output) => labs::Executed::Ran { stdout: output.stdout, stderr: output.stderr },
        Err(cause) => labs::Executed::Impossible(cause),
    })
}

pub fn passes(engine: &Engine, llvm: Option<u32>) -> engine::Result<Vec<String>> {
    Ok(engine.offer(llvm)?.passes.into_iter().map(|pass| pass.name).collect())
}

impl From<labs::Error> for Problem {
    fn from(error: labs::Error) -> Self {
        match error {
            labs::Error::Refused(message) => Problem::invalid(message),
            labs::Error::Input { message, .. } => {
                Problem::invalid(format!("This server cannot run the lab: {message}"))
            }
            labs::Error::Unavailable(body) => Problem { body: *body },
            labs::Error::Trail(error) => error.into(),
        }
    }
}
