//! What the page and the server say to each other. This crate builds for wasm and does no I/O.
//!
//! Its root holds the bodies of HTTP requests and responses. Every route answers an error with a [`Problem`].
//!
//! The routes under `/api/v1` are public and fixed. Those under `/page` serve the page alone, and change with it.
//!
//! | route | request | response |
//! | --- | --- | --- |
//! | `POST /api/v1/traces` | [`TraceRequest`](model::run::TraceRequest) | the report, with the trace's `id` |
//! | `POST /api/v1/snapshots` | [`NewSnapshot`] | [`SnapshotLink`] |
//! | `GET /api/v1/snapshots/{id}` | | `source`, `view` and `report` |
//! | `GET /page/server` | | [`ServerInfo`] |
//! | `GET /page/toolchains` | | a list of [`model::toolchain`]'s summaries, newest first |
//! | `GET /page/toolchains/{llvm}` | | that toolchain's passes and targets |
//! | `POST /page/runs` | [`TraceRequest`](model::run::TraceRequest) | [`RunStatus`] |
//! | `GET /page/runs/{run}` | | [`RunStatus`] |
//! | `DELETE /page/runs/{run}` | | 204: the run is cancelled |
//! | `POST /page/traces` | the bytes of a `.trail` file | [`Uploaded`] |
//! | `POST /page/traces/{id}/overview` | [`crate::overview`]'s `Query` | its answer |
//! | `POST /page/traces/{id}/step` | [`crate::step_view`]'s `Query` | its answer |
//! | `GET /page/traces/{id}/run` | | [`Run`](model::run::Run) |
//! | `GET /page/traces/{id}/ir/{step}` | | the module after that step, as text |
//! | `GET /page/traces/{id}/trail` | | the `.trail` file, as a download |
//! | `GET /page/snapshots/{id}` | | [`Snapshot`] |
//!
//! The page itself is served at `/`, `/t/{trace}`, `/s/{snapshot}`, `/compare` and everything under `/labs`.

pub mod lab;
pub mod overview;
pub mod place;
pub mod step_view;
pub mod text;
pub mod whatif;

use serde::{Deserialize, Serialize};

/// An error, sent as `application/problem+json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Problem {
    pub status: u16,
    /// The name of the status.
    pub title: String,
    /// The cause, and what to do about it.
    pub detail: String,
    /// In the user's text, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// Seconds to wait before trying again, as in the `Retry-After` header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u32>,
}

impl Problem {
    /// Whether the same request could succeed later. The status is 0 if no answer came.
    pub fn may_pass(&self) -> bool {
        matches!(self.status, 0 | 408 | 429 | 500..)
    }
}

/// What the page tells users about this server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerInfo {
    pub version: String,
    pub max_input_bytes: u64,
    pub max_trace_bytes: u64,
    pub max_run_seconds: u64,
    /// How long a trace that nobody shared is kept after it was last run or opened.
    pub keep_hours: u64,
    /// False under `passtrail open`, whose store ends with it, so that a link would not last.
    pub can_share: bool,
}

/// How a run stands.
///
/// The server holds back an unfinished status for a moment, so ask again at once and without a timer. A run that
/// nobody asks about for a while is cancelled. Bad input is a [`Problem`], from whichever request learns of it. A run
/// in which LLVM crashed or hit a limit is `Done`: its trace tells of the failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum RunStatus {
    Pending { run: String, progress: Progress },
    Done { trace: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// It still waits for a free worker.
    pub queued: bool,
    /// Pass runs so far.
    pub steps: u32,
    /// The pass now running.
    pub pass: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uploaded {
    pub trace: String,
}

/// Asks that a trace be kept for good.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct NewSnapshot {
    /// The `id` of a trace.
    pub trace: String,
    /// Where the page opens, such as `{"step": 12, "tab": "ir"}`. It is kept as given.
    #[serde(default)]
    pub view: serde_json::Value,
    /// The `id` of a second trace, to set beside the first.
    pub compare: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct SnapshotLink {
    pub id: String,
    /// The permalink, in full.
    pub url: String,
}

/// What the page needs to open a snapshot. Its traces never expire.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: String,
    pub url: String,
    pub trace: String,
    pub compare: Option<String>,
    /// A [`crate::place::Place`] if the page made the snapshot, but any JSON if a script did.
    pub view: serde_json::Value,
    /// States the finding.
    pub title: String,
    /// A summary for a bug report, with the link.
    pub markdown: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
