//! Labs and classes, on real LLVM.

mod browser;
mod classes;
mod mishaps;
mod runs;
mod stored;
mod student;
mod verify;
