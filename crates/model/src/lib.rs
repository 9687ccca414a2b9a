//! The ledger, the catalog of annotations, and the accounts of runs. This crate builds for wasm and does no I/O.

pub mod catalog;
pub mod cause;
pub mod interrupt;
pub mod language;
pub mod ledger;
pub mod location;
pub mod machine;
pub mod passes;
pub mod probe;
pub mod remarks;
pub mod report;
pub mod rule;
pub mod run;
pub mod toolchain;
pub mod unwatched;
pub mod verdict;

mod governing;
mod removal;
mod words;

pub use governing::governing;
pub use ir::ids::*;
pub use words::*;
