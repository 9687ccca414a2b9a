//! The trace container, its reader and its writer.
//!
//! [`Writer`] makes a `.trail` and [`Trail`] reads one. A trail may come from a stranger, so no id
//! in it is trusted: what cannot be replayed is an [`Error`], and any other id may name nothing.

pub mod container;
pub mod recent;
pub mod report;

mod bounds_checks;
mod cut_report;
mod demangle;
mod error;
mod frozen;
mod global_state;
mod machine;
mod outline;
mod reader;
mod source_lines;
mod unwatched;
mod writer;

pub use bounds_checks::bounds_checks;
pub use demangle::{demangle, short_name, shortened};
pub use error::{Error, Result};
pub use global_state::GlobalState;
pub use reader::Trail;
pub use source_lines::{MainFile, location_of};
pub use unwatched::unwatched;
pub use writer::Writer;
