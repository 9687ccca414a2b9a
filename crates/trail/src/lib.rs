//! The trace container, its reader and its writer.
//!
//! [`Writer`] makes a `.trail` and [`Trail`] reads one. A trail may come from a stranger, so no id
//! in it is trusted: what cannot be replayed is an [`Error`], and any other id may name nothing.

pub mod container;
pub mod recent;
pub mod report;

mod cut_report;
mod demangle;
mod error;
mod frozen;
mod global_state;
mod machine;
mod outline;
mod reader;
mod writer;

pub use demangle::{demangle, short_name};
pub use error::{Error, Result};
pub use global_state::GlobalState;
pub use reader::Trail;
pub use writer::Writer;
