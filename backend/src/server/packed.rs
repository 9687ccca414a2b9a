//! Large JSON answers. One is held compressed and shared, and each client unpacks it only as fast as it reads.

use std::io::{self, BufWriter, Cursor, Read};

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::Serialize;

use super::Problem;

/// The fastest, and its window of 512 KiB is what a stalled client costs.
const LEVEL: i32 = 1;
const PIECE: usize = 64 << 10;

pub struct PackedJson(Bytes);

impl PackedJson {
    pub fn of(value: &impl Serialize) -> io::Result<Self> {
        let mut writer = BufWriter::with_capacity(PIECE, zstd::Encoder::new(Vec::new(), LEVEL)?);
        serde_json::to_writer(&mut writer, value)?;
        let packed = writer.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        Ok(PackedJson(packed.into_boxed_slice().into()))
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn response(&self) -> Result<Response, Problem> {
        let mut reader = zstd::Decoder::with_buffer(Cursor::new(self.0.clone())).map_err(Problem::internal)?;
        let pieces = std::iter::from_fn(move || {
            let mut piece = vec![0; PIECE];
            match reader.read(&mut piece) {
                Ok(0) => None,
                Ok(length) => Some(Ok(Bytes::from(piece).slice(..length))),
                Err(error) => Some(Err(error)),
            }
        });
        Ok(([(header::CONTENT_TYPE, "application/json")], Body::from_stream(stream::iter(pieces))).into_response())
    }
}
