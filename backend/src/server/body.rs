//! Reads requests' bodies, within limits of size and time.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::{AppState, Problem};

const UPLOAD_TIME: Duration = Duration::from_secs(120);
const DISCARD_TIME: Duration = Duration::from_secs(10);

/// A JSON body. Unlike axum's, it is refused with a [`Problem`], and its `Content-Type` may be anything.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromRequest<AppState> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Problem> {
        // Escapes and base64 make a text longer in JSON. The text itself is measured later.
        let most = state.config().limits.max_input.0.saturating_mul(2).saturating_add(64 << 10);
        let bytes = read(request, most, || state.input_too_large()).await?;
        let mut reader = serde_json::Deserializer::from_slice(&bytes);
        let malformed = |error| Problem::bad_request(format!("The request's body is not valid JSON: {error}."));
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| match error.path().to_string() {
            _ if !error.inner().is_data() => malformed(error.into_inner()),
            path if path == "." => Problem::invalid(format!("The request is wrong: {}.", error.inner())),
            path => Problem::invalid(format!("The request's `{path}` is wrong: {}.", error.inner())),
        })?;
        reader.end().map_err(malformed)?;
        Ok(Json(value))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// A body that is declared to be over `most` bytes is refused before any of it is read.
pub async fn read(request: Request, most: u64, too_large: impl Fn() -> Problem) -> Result<Vec<u8>, Problem> {
    if declared_length(&request).is_some_and(|length| length > most) {
        discard(request);
        return Err(too_large());
    }
    let collect = async {
        let (mut chunks, mut bytes) = (request.into_body().into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(|_| Problem::bad_request("The request's body broke off."))?);
            if bytes.len() as u64 > most {
                discard(Request::new(Body::from_stream(chunks)));
                return Err(too_large());
            }
        }
        Ok(bytes)
    };
    let slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "The request's body took too long to arrive.");
    timeout(UPLOAD_TIME, collect).await.map_err(slow)?
}

pub fn declared_length(request: &Request) -> Option<u64> {
    request.headers().get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// Reads off a refused body in the background. A client that is cut off while it sends sees a reset, not the refusal.
pub fn discard(request: Request) {
    if !request.headers().contains_key(header::EXPECT) {
        let mut chunks = request.into_body().into_data_stream();
        tokio::spawn(timeout(DISCARD_TIME, async move { while let Some(Ok(_)) = chunks.next().await {} }));
    }
}
