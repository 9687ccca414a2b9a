//! A handle on a run, for other threads.

use std::sync::{Arc, Mutex, PoisonError};

/// Its clones share one run.
#[derive(Clone, Debug, Default)]
pub struct Control {
    cancel: sandbox::Cancel,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Pass runs so far.
    pub steps: u32,
    /// The pass now running.
    pub pass: Option<String>,
}

impl Control {
    /// Ends the run, which then gives [`crate::ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn report(&self, progress: Progress) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    /// For programs that are started without the engine.
    pub fn token(&self) -> &sandbox::Cancel {
        &self.cancel
    }
}
