//! The input: its text, and how it is to be run.

mod code;
mod draft;
mod files;
pub mod history;
mod options;
mod pane;

pub use code::CodeEditor;
pub use draft::{Draft, use_draft};
pub use files::open_file;
pub use options::{Tools, llvm_picker, pipeline_field, use_tools};
pub use pane::pane;
