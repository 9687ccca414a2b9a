//! Errors, as `application/problem+json`.

use std::fmt::Display;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use engine::ErrorKind;

pub const CONTENT_TYPE: &str = "application/problem+json";

#[derive(Clone, Debug)]
pub struct Problem {
    pub body: api::Problem,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default().into();
        Problem { body: api::Problem { status: status.as_u16(), title, detail: detail.into(), ..Default::default() } }
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// The request is well formed, but what it holds cannot be used.
    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    pub fn busy(detail: impl Into<String>, seconds: u32) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, detail).retry_after(seconds)
    }

    pub fn no_room(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::INSUFFICIENT_STORAGE, detail)
    }

    pub fn unavailable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail).retry_after(5)
    }

    /// The server's own fault. The cause is not logged, as it can quote the user's text.
    pub fn internal(cause: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("The server failed: {cause}"))
    }

    /// Stands for a panic.
    pub fn bug() -> Self {
        Self::internal("it met a bug of its own. Please report it, with the input.")
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.body.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    /// Whether the same request would be refused again.
    pub fn is_bad_input(&self) -> bool {
        matches!(self.body.status, 400 | 413 | 422)
    }

    fn retry_after(mut self, seconds: u32) -> Self {
        self.body.retry_after = Some(seconds);
        self
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response =
            (self.status(), [(header::CONTENT_TYPE, CONTENT_TYPE)], axum::Json(&self.body)).into_response();
        if let Some(seconds) = self.body.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(seconds));
        }
        response
    }
}

impl From<sqlx::Error> for Problem {
    fn from(error: sqlx::Error) -> Self {
        tracing::error!(%error, "the database failed");
        // SQLite's codes for a full disk and a failed write, and PostgreSQL's for a full disk.
        let code = error.as_database_error().and_then(|error| error.code());
        if matches!(code.as_deref(), Some("13" | "778" | "4874" | "53100")) {
            let detail =
                "The server's disk is full or cannot be written, so this was not saved. Earlier links are safe.";
            return Self::no_room(detail);
        }
        if super::store::is_damage(&error) {
            return Self::internal("its database is damaged here. Please tell whoever runs it.");
        }
        Self::unavailable("The server cannot use its database, so nothing was read or saved. Try again later.")
    }
}

impl From<trail::Error> for Problem {
    fn from(error: trail::Error) -> Self {
        match error {
            trail::Error::NotFound(_) => Self::not_found(error.to_string()),
            _ => Self::invalid(error.to_string()),
        }
    }
}

impl From<engine::Error> for Problem {
    fn from(error: engine::Error) -> Self {
        let mut problem = match error.kind {
            ErrorKind::Input | ErrorKind::Stopped(_) => Self::invalid(error.to_string()),
            ErrorKind::Cancelled => Self::conflict(error.message),
            ErrorKind::System => Self::internal(error.message),
        };
        (problem.body.line, problem.body.column) = (error.line, error.column);
        problem
    }
}

impl From<tokio::task::JoinError> for Problem {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::bug()
    }
}
