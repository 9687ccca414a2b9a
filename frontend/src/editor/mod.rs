//! The input: its text, and how it is to be run.

mod code;

pub use code::CodeEditor;
