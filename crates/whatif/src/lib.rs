//! Checks, comparisons, reductions and live queries over traces. This crate knows nothing of HTTP or terminals.

pub mod backtrace;
pub mod check;
pub mod compare;
pub mod matter;
pub mod policy;
pub mod reduce;
mod regressions;
pub mod restore;
pub mod resume;
pub mod scalars;
pub mod versions;

pub use regressions::new_losses;

use std::sync::Arc;

use api::whatif::EventRef;
use engine::{Engine, Toolchain};
use model::ledger::{Annotation, Event};
use model::run::Run;
use trail::Trail;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Trail(#[from] trail::Error),
    /// The question has no answer for this trace. The text says why.
    #[error("{0}")]
    Refused(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Error::Engine(error.into())
    }
}

impl From<sandbox::Error> for Error {
    fn from(error: sandbox::Error) -> Self {
        Error::Engine(error.into())
    }
}

/// The LLVM that made a trace, since another may not read its IR or may answer differently.
fn toolchain_of(engine: &Engine, run: &Run, purpose: &str) -> Result<Arc<Toolchain>> {
    let toolchain = run.major_version().and_then(|major| engine.toolchain(Some(major)).ok());
    toolchain.ok_or_else(|| Error::Refused(format!("{purpose} needs LLVM {}, which is not installed here", run.llvm)))
}

fn find_event(trail: &Trail, wanted: EventRef) -> Result<(&Event, &Annotation)> {
    let EventRef { step, annotation, fate } = wanted;
    let ledger = trail.ledger()?;
    let matching =
        ledger.events.iter().filter(|event| (event.step, event.annotation, event.fate) == (step, annotation, fate));
    let worst = matching.min_by_key(|event| std::cmp::Reverse(event.severity));
    let found = worst.zip(ledger.annotations.get(annotation.index()));
    Ok(found.ok_or_else(|| trail::Error::NotFound(format!("`{fate}` of annotation {annotation} at step {step}")))?)
}

/// `1 function`, `2 functions`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
