//! The views of a whole trace.
