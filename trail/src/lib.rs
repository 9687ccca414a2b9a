//! The trace container, and the views that are read from it.

pub mod overview;
pub mod report;
pub mod step_view;
