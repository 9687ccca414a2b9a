use model::{GlobalId, StepId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this is not a .trail file; `passtrail trace --output` makes one")]
    NotATrail,
    #[error("this trail has format {found}, from a newer Passtrail; this one reads up to format {known}")]
    Newer { found: u32, known: u32 },
    #[error("this trail is cut short: it has {found} of its {expected} bytes")]
    Truncated { found: u64, expected: u64 },
    #[error("this trail is damaged: {0}")]
    Damaged(String),
    #[error("the IR at this step is too large to print")]
    TooLarge,
    /// The trail is sound, but the caller asked for something that it does not hold.
    #[error("this trace has no {0}")]
    NotFound(String),
}

impl Error {
    pub fn damaged(cause: impl ToString) -> Self {
        Error::Damaged(cause.to_string())
    }

    pub fn no_step(step: StepId) -> Self {
        Error::NotFound(format!("step {step}"))
    }

    pub fn no_global(global: GlobalId) -> Self {
        Error::NotFound(format!("function or variable number {global}"))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error::damaged(error)
    }
}

impl From<ir::print::TooLarge> for Error {
    fn from(_: ir::print::TooLarge) -> Self {
        Error::TooLarge
    }
}
