//! Runs a program in a jail, under limits.
