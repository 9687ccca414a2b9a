//! What is read from a trace for people. This crate knows no LLVM, process or HTTP.

pub mod history;
pub mod layout;
pub mod overview;
mod rank;
pub mod step_view;
