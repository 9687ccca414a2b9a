//! Why there is no trace.

use std::fmt;

use model::run::FailureKind;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause and what to do, without the place. It can span lines.
    pub message: String,
    /// In the user's text, from 1.
    pub line: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request is at fault. That includes asking for an LLVM that is not installed.
    Input,
    /// LLVM crashed or hit a limit before its first pass, so there are no steps to show.
    Stopped(FailureKind),
    Cancelled,
    /// The machine or its toolchain is at fault. The message can name its paths.
    System,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error { kind, message: message.into(), line: None, column: None }
    }

    pub fn input(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Input, message)
    }

    pub fn system(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::System, message)
    }

    pub(crate) fn cancelled() -> Self {
        Error::new(ErrorKind::Cancelled, "the run was cancelled")
    }

    pub(crate) fn at(self, line: u32) -> Self {
        Error { line: Some(line), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (Some(line), Some(column)) => write!(f, "line {line}, column {column}: {}", self.message),
            (Some(line), None) => write!(f, "line {line}: {}", self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl From<sandbox::Error> for Error {
    fn from(error: sandbox::Error) -> Self {
        Error::system(error.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Error::system(format!("cannot run LLVM: {error}"))
    }
}
