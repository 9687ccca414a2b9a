//! Lines from debug info.

use std::path::Path;

use ir::{SourceLine, Tables};
use model::NodeId;

/// The line of a location, or of a function's own node, in `file`. For code that was inlined from a
/// header, that is the line of the call.
pub fn line_in(tables: &Tables, node: NodeId, file: &str) -> Option<u32> {
    // Clang splits an absolute path into the part that it shares with the working folder, and the rest.
    let is_in_file = |frame: &SourceLine| {
        // Every Rust crate has a `src/lib.rs`, each in a directory of its own.
        let is_ambiguous = file.ends_with(".rs") && file.starts_with('/') && frame.directory.starts_with('/');
        match is_ambiguous {
            true => Path::new(frame.directory).join(frame.file) == Path::new(file),
            false => Path::new(file).ends_with(frame.file.trim_start_matches("./")),
        }
    };
    tables.inlined_frames(node).find(|frame| frame.line > 0 && is_in_file(frame)).map(|frame| frame.line)
}
