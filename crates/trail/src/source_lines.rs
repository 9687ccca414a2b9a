//! Where a stored instruction is in the source, by its debug location.

use std::path::Path;

use ir::{Instruction, NodeId, SourceLine, Tables};
use model::location::{Location, is_system_file};
use model::{GlobalId, StepId};

use crate::{Result, Trail};

/// The name and directory that debug info has for the user's text. IR has none: its debug info describes some other file.
pub struct MainFile(Option<(String, String)>);

impl MainFile {
    /// It is the file of any function that the outline gives a line.
    pub fn of(trail: &Trail) -> Result<Self> {
        let (outline, tables) = (trail.outline()?, trail.tables()?);
        if !trail.run().language.is_compiled() {
            return Ok(MainFile(None));
        }
        let Some(index) = outline.globals.iter().position(|entry| entry.line.is_some()) else {
            return Ok(MainFile(None));
        };
        let global = trail.global_at(GlobalId::after(index), StepId(0))?;
        let mut attached = global.header.iter().flat_map(|header| &header.metadata);
        let declared = attached.find_map(|attached| tables.source_line(attached.node));
        Ok(MainFile(declared.map(|declared| (declared.file.into(), declared.directory.into()))))
    }

    /// For code that was inlined from another file, the line of the call.
    pub fn line_of(&self, tables: &Tables, instruction: &Instruction) -> Option<u32> {
        self.lines_at(tables, instruction.location).next()
    }

    /// A location's own line, and then those of the calls through which it was inlined.
    pub fn lines_at(&self, tables: &Tables, location: Option<NodeId>) -> impl Iterator<Item = u32> {
        let is_here = |frame: &SourceLine| {
            self.0.as_ref().is_some_and(|(file, directory)| frame.file == file && frame.directory == directory)
        };
        let frames = location.into_iter().flat_map(|location| tables.inlined_frames(location));
        frames.filter(move |frame| frame.line > 0 && is_here(frame)).map(|frame| frame.line)
    }
}

pub fn location_of(tables: &Tables, instruction: &Instruction) -> Option<Location> {
    let is_system = |frame: &SourceLine| is_system_file(&Path::new(frame.directory).join(frame.file).to_string_lossy());
    let frame = tables.inlined_frames(instruction.location?).find(|frame| frame.line > 0 && !is_system(frame))?;
    Some(Location { file: frame.file.trim_start_matches("./").to_owned(), line: frame.line })
}
