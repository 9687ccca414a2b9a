//! The layout of control-flow graphs.
