//! Labs: their file format, the built-in course, and the checking of answers against real traces.
//!
//! This crate runs no LLVM and stores nothing. It asks a [`Tracer`] for traces, and is handed a
//! student's [`Progress`].

pub mod course;
pub mod draft;
pub mod glossary;

mod condition;
mod judge;
mod lab;
mod markdown;
mod parse;
mod progress;
mod run;
mod student_view;
mod verify;
mod work;

pub use judge::{Error, Executed, Traced, Tracer};
pub use lab::{Fault, Lab, Task};
pub use markdown::escape;
pub use progress::{Outcome, Progress};
pub use student_view::StudentView;
pub use verify::{Verification, try_mutants, verify};
