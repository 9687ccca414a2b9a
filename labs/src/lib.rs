//! Lab files, and the checking of answers against real traces.
