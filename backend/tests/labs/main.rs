//! Labs and classes, on real LLVM.

mod browser;
mod classes;
mod stored;
mod student;
mod verify;
