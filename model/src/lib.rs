//! The types that Passtrail stores and sends. This crate builds for wasm and does no I/O.

pub mod api;
pub mod catalog;
pub mod ir;
pub mod lab;
pub mod ledger;
pub mod overview;
pub mod place;
pub mod probe;
pub mod report;
pub mod rule;
pub mod run;
pub mod step_view;
pub mod template;
pub mod toolchain;
pub mod verdict;
pub mod whatif;

mod ids;
mod words;

pub use ids::*;
pub use words::*;
