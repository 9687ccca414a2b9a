//! The public report of a trace.
