//! A request whose input has been read.

use std::path::{Path, PathBuf};

use model::run::TraceRequest;
use model::verdict::Header;

use crate::diagnose::STDIN;
use crate::input::Prepared;
use crate::{Control, Engine, Toolchain};

/// rustc is given a paste as a file of this name.
pub(crate) const PASTED_RUST: &str = "input.rs";

/// An input from the user's own machine. It stands in for the request's `source`.
#[derive(Clone, Debug, Default)]
pub struct Local {
    pub bytes: Vec<u8>,
    /// As clang is to be given it, so that it finds the headers beside it. `None` for standard input.
    pub path: Option<PathBuf>,
    /// Where a build system runs the compiler. Its flags may be meant for GCC, so those that clang lacks are left out.
    pub build_folder: Option<PathBuf>,
    /// Let clang number its values, as it does unless asked for names, so that the final IR compares with its own.
    pub stock_names: bool,
    /// Give no cures, each of which takes a run of its own to prove.
    pub skips_cures: bool,
}

pub(crate) struct Job<'a> {
    pub engine: &'a Engine,
    pub toolchain: &'a Toolchain,
    pub control: &'a Control,
    pub request: &'a TraceRequest,
    pub local: Option<&'a Local>,
    pub prepared: &'a Prepared,
    /// The user's own bytes, if they need no repair and say more than the text: bitcode, or a one-byte encoding.
    pub original: Option<&'a [u8]>,
    /// Whether a file on disk would read the same as the prepared text.
    pub is_as_on_disk: bool,
}

impl<'a> Job<'a> {
    /// What LLVM or the front end is to read.
    pub fn bytes(&self) -> &[u8] {
        self.original.unwrap_or(self.prepared.text.as_bytes())
    }

    /// The file that a front end can be given in place of the text.
    pub fn path_on_disk(&self) -> Option<&'a Path> {
        if !self.is_as_on_disk || !self.prepared.language.is_compiled() {
            return None;
        }
        self.local?.path.as_deref()
    }

    /// Only on the user's own machine. A stranger's text could name any file as its header.
    pub fn read_headers(&self, files: Vec<&str>) -> Vec<Header> {
        const MOST_BYTES: u64 = 4 << 20;
        let Some(local) = self.local.filter(|_| !self.engine.config.untrusted) else { return Vec::new() };
        let mut room = MOST_BYTES;
        let read = |file: &str| {
            let path = local.build_folder.as_deref().unwrap_or(Path::new(".")).join(file);
            room = room.checked_sub(path.metadata().ok().filter(|found| found.is_file())?.len())?;
            Some(Header { file: file.into(), text: String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned() })
        };
        files.into_iter().filter_map(read).collect()
    }

    /// The name by which the compiler knows the input, in messages and in debug info.
    pub fn file_name(&self) -> String {
        let pasted = if self.prepared.language == model::Language::Rust { PASTED_RUST } else { STDIN };
        self.path_on_disk().map_or(pasted.into(), |path| path.to_string_lossy().into())
    }
}
