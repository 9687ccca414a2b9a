//! LLVM's IR as Passtrail holds it. This crate builds for wasm, does no I/O and knows no annotation.

pub mod ids;
pub mod template;

mod types;

pub use ids::*;
pub use types::*;
