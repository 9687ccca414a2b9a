//! What became of each pragma in C or C++ source.
