//! The command line, a file for each command.

pub mod check;
pub mod compare;
pub mod history;
pub mod lab;
pub mod manual;
pub mod open;
pub mod reduce;
pub mod serve;
pub mod store;
pub mod toolchains;
pub mod trace;

mod files;
mod interrupt;
mod matter;
mod regressions;
mod replacement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// A check found something.
    Found = 1,
    BadInput = 2,
    /// LLVM crashed or hit a limit.
    LlvmFailed = 3,
}

/// An error is printed to stderr, and exits as [`Exit::BadInput`].
pub type Outcome = Result<Exit, Box<dyn std::error::Error>>;
