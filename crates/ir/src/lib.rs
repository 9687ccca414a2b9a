//! LLVM's IR as Passtrail holds it. This crate builds for wasm, does no I/O and knows no annotation.

pub mod ids;
pub mod lexer;
pub mod pipeline;
pub mod template;

mod access;
mod keywords;
mod shape;
mod types;

pub use access::SourceLine;
pub use ids::*;
pub use keywords::*;
pub use shape::*;
pub use types::*;
