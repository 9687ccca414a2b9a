//! Logs and metrics. Neither holds a user's text, nor a path, since an id is the key to that text.

use std::io::IsTerminal;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing_subscriber::EnvFilter;

use super::AppState;
use super::queue::Queue;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    request_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    runs: Family<Labels<1>, Counter>,
    run_seconds: Histogram,
    pub shared_runs: Counter,
    pub answers_made: Counter,
    running: Gauge,
    waiting: Gauge,
}

/// Logs to stderr: as text on a terminal, and otherwise as a line of JSON for each event.
pub fn start_logging(default_level: &str) {
    let filter =
        EnvFilter::try_from_env("PASSTRAIL_LOG").unwrap_or_else(|_| format!("warn,passtrail={default_level}").into());
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    // Its own complaint about a full disk or a closed pipe would go to stderr too, and panic.
    let logger = logger.log_internal_errors(false);
    if std::io::stderr().is_terminal() {
        logger.init();
    } else {
        logger.json().flatten_event(true).init();
    }
    // A panic's message can quote the text at hand.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(place = panic.location().map(ToString::to_string), "a bug ended a request");
    }));
}

pub async fn observe(State(state): State<AppState>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let known = ["GET", "HEAD", "POST", "PUT", "DELETE"];
    let method = known.into_iter().find(|&name| request.method() == name).unwrap_or("other");
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, elapsed) = (response.status().as_u16(), started.elapsed());

    let milliseconds = elapsed.as_millis() as u64;
    // Browsing a trace is a stream of small reads.
    let is_routine = ["/page/", "/assets/", "/healthz", "/metrics"].iter().any(|start| route.starts_with(start));
    match status {
        500.. => tracing::error!(method, route, status, milliseconds, "request"),
        ..400 if is_routine => tracing::debug!(method, route, status, milliseconds, "request"),
        _ => tracing::info!(method, route, status, milliseconds, "request"),
    }
    let metrics = state.metrics();
    metrics.requests.get_or_create(&[("route", route.clone()), ("status", status.to_string())]).inc();
    metrics.request_seconds.get_or_create(&[("route", route)]).observe(elapsed.as_secs_f64());
    response
}

impl Metrics {
    pub fn new() -> Self {
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.004, 4.0, 8));
        let mut all = Metrics {
            registry: Registry::with_prefix("passtrail"),
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(seconds),
            runs: Family::default(),
            run_seconds: seconds(),
            shared_runs: Counter::default(),
            answers_made: Counter::default(),
            running: Gauge::default(),
            waiting: Gauge::default(),
        };
        all.registry.register("requests", "Requests answered", all.requests.clone());
        all.registry.register("request_seconds", "Time to answer a request", all.request_seconds.clone());
        all.registry.register("runs", "Runs of LLVM, by how they ended", all.runs.clone());
        all.registry.register("run_seconds", "Time that a run took, without its wait", all.run_seconds.clone());
        all.registry.register("shared_runs", "Requests that an identical one's run answered", all.shared_runs.clone());
        all.registry.register("answers_made", "Reports and summaries that were not at hand", all.answers_made.clone());
        all.registry.register("running", "Busy workers", all.running.clone());
        all.registry.register("waiting", "Places taken in the queue", all.waiting.clone());
        all
    }

    pub fn count_run(&self, outcome: &'static str, input_bytes: usize, started: Instant) {
        let elapsed = started.elapsed();
        tracing::info!(outcome, input_bytes, milliseconds = elapsed.as_millis() as u64, "run");
        self.runs.get_or_create(&[("outcome", outcome.into())]).inc();
        self.run_seconds.observe(elapsed.as_secs_f64());
    }

    /// In the OpenMetrics format.
    pub fn text(&self, queue: &Queue) -> String {
        self.running.set(queue.running() as i64);
        self.waiting.set(queue.waiting() as i64);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
