//! Places in the original source, from debug info. Each file's name is kept once.

use std::cell::RefCell;
use std::path::Path;

use ir::Tables;
use model::NodeId;
use model::location::{SourceLine, is_system_file};

use crate::Map;

/// Filled as nodes are asked about, since most never are.
#[derive(Default)]
pub struct Locations(RefCell<Known>);

#[derive(Default)]
struct Known {
    nodes: Map<NodeId, Option<SourceLine>>,
    files: Vec<String>,
    file_numbers: Map<String, u32>,
}

impl Locations {
    /// The innermost inlined frame of a location that is the user's, or where a function is declared.
    pub fn of(&self, tables: &Tables, node: NodeId) -> Option<SourceLine> {
        let Known { nodes, files, file_numbers } = &mut *self.0.borrow_mut();
        *nodes.entry(node).or_insert_with(|| {
            let is_users = |frame: &ir::SourceLine| {
                frame.line > 0 && !is_system_file(&Path::new(frame.directory).join(frame.file).to_string_lossy())
            };
            let frame = tables.inlined_frames(node).find(is_users)?;
            let name = frame.file.trim_start_matches("./");
            let file = *file_numbers.entry(name.to_owned()).or_insert_with(|| {
                files.push(name.to_owned());
                files.len() as u32 - 1
            });
            Some(SourceLine { file, line: frame.line })
        })
    }

    pub fn into_files(self) -> Vec<String> {
        self.0.into_inner().files
    }
}
