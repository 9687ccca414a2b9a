//! The ledger, the catalog of annotations, and the accounts of runs. This crate builds for wasm and does no I/O.

pub mod catalog;
pub mod language;
pub mod ledger;
pub mod probe;
pub mod report;
pub mod rule;
pub mod run;
pub mod toolchain;
pub mod verdict;

mod words;

pub use ir::ids::*;
pub use words::*;
