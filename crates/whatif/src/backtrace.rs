//! Runs a trace again with backtraces on, to name the function that erased one drop's carrier.

use api::whatif::EventRef;
use engine::Engine;
use model::run::TraceRequest;
use trail::Trail;

use crate::{Error, Result, find_event, toolchain_of};

pub fn request(engine: &Engine, trail: &Trail) -> Result<TraceRequest> {
    let llvm = Some(toolchain_of(engine, trail.run(), "a backtrace")?.llvm);
    Ok(TraceRequest { backtrace: true, llvm, ..trail.run().request.clone() })
}

/// `rerun` is the trace of [`request`]. The list is empty if the carrier was neither erased nor replaced.
pub fn frames(original: &Trail, rerun: &Trail, drop: EventRef) -> Result<Vec<String>> {
    let (wanted, _) = find_event(original, drop)?;
    match find_event(rerun, drop) {
        Ok((found, _)) if found.from == wanted.from => Ok(found.backtrace.clone()),
        _ => Err(Error::Refused("a second run did not drop it at this step, so there is no backtrace for it".into())),
    }
}
