//! LLVM's IR as Passtrail holds it. This crate builds for wasm, does no I/O and knows no annotation.

pub mod ids;
pub mod lexer;
pub mod machine;
pub mod pipeline;
pub mod print;
pub mod template;

mod access;
mod body;
mod keywords;
mod module_state;
mod shape;
mod types;

pub use access::SourceLine;
pub use body::{Body, LoopState, Replay};
pub use ids::*;
pub use keywords::*;
pub use module_state::{ModuleRecord, ModuleState, Symbol};
pub use shape::*;
pub use types::*;
