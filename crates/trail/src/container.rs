//! The bytes of a `.trail` file: named streams, cut or packed into compressed chunks.
//!
//! A file is a header, an index and the chunks. The index and each chunk are one zstd frame with a
//! checksum. The index says which pieces of which streams each chunk holds, so a stream is read
//! without the others. `docs/formats.md` gives the layout.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use model::GlobalId;
use serde::{Deserialize, Serialize};

use crate::recent::Recent;
use crate::{Error, Result};

pub const MAGIC: &[u8; 8] = b"\x89TRAIL\r\n";
pub const VERSION: u32 = 3;

const HEADER_LEN: usize = 28;
const MAX_CHUNK: usize = 1 << 20;
/// Short streams share a chunk up to this size: alone, they would hardly compress.
const PACK: usize = 256 << 10;
const LEVEL: i32 = 3;
/// A tenth smaller than `LEVEL` at twice the time, which for a short chunk is under a millisecond.
const SHORT_LEVEL: i32 = 9;
const SHORT_CHUNK: usize = 64 << 10;
/// A file may unpack to `FREE_SIZE` and `MAX_RATIO` times its own size, so a small one cannot fill
/// the memory. The builder pads the rare trace that compresses better.
const FREE_SIZE: u64 = 8 << 20;
const MAX_RATIO: u64 = 32;
const CACHED_CHUNK_BYTES: usize = 8 << 20;

/// The order of the variants is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Stream {
    Run,
    Verdicts,
    Outline,
    Ledger,
    Tables,
    Module,
    Remarks,
    Global(GlobalId),
    SourceNotes,
    Machine(GlobalId),
    Assembly,
}

/// Collects compressed chunks. A stream may be given in several parts, which are read as one.
#[derive(Default)]
pub struct Builder {
    index: Vec<IndexEntry>,
    frames: Vec<u8>,
}

pub struct Container {
    bytes: Arc<[u8]>,
    version: u32,
    chunks: Vec<Chunk>,
    /// Each stream's pieces: a chunk, and a range of its unpacked bytes.
    streams: BTreeMap<Stream, Vec<(usize, Range<usize>)>>,
    unpacked: Recent<usize, Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct IndexEntry {
    stored_len: u32,
    pieces: Vec<(Stream, u32)>,
}

struct Chunk {
    frame: Range<usize>,
    unpacked_len: usize,
}

impl Builder {
    pub fn add(&mut self, parts: impl IntoIterator<Item = (Stream, Vec<u8>)>) {
        let mut compressor = compressor();
        let (mut pieces, mut pack) = (Vec::new(), Vec::new());
        for (stream, bytes) in parts {
            for piece in bytes.chunks(MAX_CHUNK) {
                if !pack.is_empty() && pack.len() + piece.len() > PACK {
                    self.add_chunk(&mut compressor, std::mem::take(&mut pieces), &pack);
                    pack.clear();
                }
                pieces.push((stream, piece.len() as u32));
                pack.extend_from_slice(piece);
            }
        }
        if !pack.is_empty() {
            self.add_chunk(&mut compressor, pieces, &pack);
        }
    }

    pub fn append(&mut self, mut later: Builder) {
        self.index.append(&mut later.index);
        self.frames.append(&mut later.frames);
    }

    pub fn stored_size(&self) -> u64 {
        self.frames.len() as u64
    }

    pub fn finish(self) -> Vec<u8> {
        let index = postcard::to_stdvec(&self.index).expect("postcard writes any list to memory");
        let index_frame = compress(&mut compressor(), &index);
        let pieces = self.index.iter().flat_map(|entry| &entry.pieces);
        let unpacked = index.len() as u64 + pieces.map(|&(_, len)| u64::from(len)).sum::<u64>();
        let least_len = unpacked.saturating_sub(FREE_SIZE).div_ceil(MAX_RATIO) as usize;
        let file_len = least_len.max(HEADER_LEN + index_frame.len() + self.frames.len());

        let mut file = Vec::with_capacity(file_len);
        file.extend(MAGIC);
        file.extend(VERSION.to_le_bytes());
        file.extend((file_len as u64).to_le_bytes());
        file.extend((index_frame.len() as u32).to_le_bytes());
        file.extend((index.len() as u32).to_le_bytes());
        file.extend(index_frame);
        file.extend(self.frames);
        file.resize(file_len, 0);
        file
    }

    fn add_chunk(&mut self, compressor: &mut zstd::bulk::Compressor, pieces: Vec<(Stream, u32)>, bytes: &[u8]) {
        let frame = compress(compressor, bytes);
        self.index.push(IndexEntry { stored_len: frame.len() as u32, pieces });
        self.frames.extend(frame);
    }
}

impl Container {
    pub fn open(bytes: Arc<[u8]>) -> Result<Self> {
        let (version, index_frame, index_len) = read_header(&bytes)?;
        let mut allowance = (FREE_SIZE + MAX_RATIO * bytes.len() as u64)
            .checked_sub(index_len as u64)
            .ok_or_else(|| Error::damaged("its index claims an impossible size"))?;
        let index = bytes.get(index_frame.clone()).and_then(|frame| decompress(frame, index_len));
        let index: Vec<IndexEntry> = index
            .and_then(|index| postcard::from_bytes(&index).ok())
            .ok_or_else(|| Error::damaged("its index cannot be read"))?;

        let (mut chunks, mut streams) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut start = index_frame.end;
        for (number, entry) in index.into_iter().enumerate() {
            let frame = start..start + entry.stored_len as usize;
            let mut unpacked_len = 0;
            for (stream, len) in entry.pieces {
                streams.entry(stream).or_default().push((number, unpacked_len..unpacked_len + len as usize));
                unpacked_len += len as usize;
            }
            if frame.end > bytes.len() || unpacked_len > MAX_CHUNK || unpacked_len as u64 > allowance {
                return Err(Error::damaged(format!("chunk {number} claims an impossible size")));
            }
            allowance -= unpacked_len as u64;
            start = frame.end;
            chunks.push(Chunk { frame, unpacked_len });
        }
        Ok(Container { bytes, version, chunks, streams, unpacked: Recent::new(CACHED_CHUNK_BYTES) })
    }

    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    pub(crate) fn version(&self) -> u32 {
        self.version
    }

    pub fn unpacked_size(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.unpacked_len as u64).sum()
    }

    pub fn streams(&self) -> impl Iterator<Item = Stream> {
        self.streams.keys().copied()
    }

    /// Empty for a stream that was never written.
    pub fn read(&self, stream: Stream) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (chunk, range) in self.streams.get(&stream).into_iter().flatten() {
            bytes.extend_from_slice(&self.chunk(*chunk)?[range.clone()]);
        }
        Ok(bytes)
    }

    pub fn verify_checksums(&self) -> Result<()> {
        (0..self.chunks.len()).try_for_each(|number| self.chunk(number).map(drop))
    }

    fn chunk(&self, number: usize) -> Result<Arc<Vec<u8>>> {
        self.unpacked.get_or_make(number, || {
            let Chunk { frame, unpacked_len } = &self.chunks[number];
            let bytes = decompress(&self.bytes[frame.clone()], *unpacked_len).ok_or_else(|| {
                Error::damaged(format!("bytes {} to {} do not match their checksum", frame.start, frame.end))
            })?;
            Ok((Arc::new(bytes), *unpacked_len))
        })
    }
}

/// The version, where the index is, and its unpacked length.
fn read_header(bytes: &[u8]) -> Result<(u32, Range<usize>, usize)> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::NotATrail);
    }
    let found = bytes.len() as u64;
    let number = |range: Range<usize>| {
        let digits = bytes.get(range).ok_or_else(|| Error::damaged("it is cut short within its header"))?;
        Ok::<_, Error>(digits.iter().rev().fold(0, |number, &digit| number << 8 | u64::from(digit)))
    };
    let version = match number(8..12)? as u32 {
        0 => return Err(Error::damaged("it claims format 0")),
        version @ 1..=VERSION => version,
        found => return Err(Error::Newer { found, known: VERSION }),
    };
    let expected = number(12..20)?;
    if found < expected {
        return Err(Error::Truncated { found, expected });
    }
    if found > expected {
        return Err(Error::damaged(format!("it has {found} bytes, and its header says {expected}")));
    }
    Ok((version, HEADER_LEN..HEADER_LEN + number(20..24)? as usize, number(24..28)? as usize))
}

fn compressor() -> zstd::bulk::Compressor<'static> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL).expect("zstd has this level");
    compressor.set_parameter(zstd::zstd_safe::CParameter::ChecksumFlag(true)).expect("zstd has checksums");
    compressor
}

fn compress(compressor: &mut zstd::bulk::Compressor, bytes: &[u8]) -> Vec<u8> {
    let level = if bytes.len() <= SHORT_CHUNK { SHORT_LEVEL } else { LEVEL };
    compressor.set_parameter(zstd::zstd_safe::CParameter::CompressionLevel(level)).expect("zstd has this level");
    compressor.compress(bytes).expect("zstd sizes its own buffer")
}

fn decompress(frame: &[u8], len: usize) -> Option<Vec<u8>> {
    zstd::bulk::decompress(frame, len).ok().filter(|bytes| bytes.len() == len)
}
