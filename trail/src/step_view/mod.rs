//! The views of one function between two steps.
