//! The input: its text, and how it is to be run.

mod code;
mod draft;
mod files;
mod options;
mod pane;

pub use code::CodeEditor;
pub use draft::{Draft, stored_draft, use_draft};
pub use files::open_file;
pub use options::{Tools, llvm_picker, pipeline_field, use_tools};
pub use pane::pane;
