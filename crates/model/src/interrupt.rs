//! Stopping long work from outside, without a `Result` in every function that it calls.
//!
//! The accessors that any long loop must use call [`checkpoint`], which unwinds once the caller of [`run`] wants the
//! work stopped. Salsa cancels rust-analyzer's queries in the same way.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A checkpoint only counts down, but for one in so many.
const CHECKPOINTS_A_QUESTION: u32 = 1024;

type Question = Box<dyn Fn() -> Option<Interrupted>>;

thread_local! {
    static COUNTDOWN: Cell<u32> = const { Cell::new(0) };
    static MUST_STOP: RefCell<Option<Question>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupted {
    Cancelled,
    Time,
    Memory,
}

/// Runs `work` on this thread until it ends or `must_stop` gives a reason. Whatever it was changing is then half done.
pub fn run<T>(
    must_stop: impl Fn() -> Option<Interrupted> + 'static,
    work: impl FnOnce() -> T,
) -> Result<T, Interrupted> {
    let outer = MUST_STOP.replace(Some(Box::new(must_stop)));
    let done = catch_unwind(AssertUnwindSafe(work));
    MUST_STOP.set(outer);
    done.map_err(|payload| payload.downcast().map_or_else(|panic| resume_unwind(panic), |reason| *reason))
}

/// Does nothing outside [`run`].
#[inline]
pub fn checkpoint() {
    match COUNTDOWN.get().checked_sub(1) {
        Some(left) => COUNTDOWN.set(left),
        None => ask(),
    }
}

#[cold]
fn ask() {
    COUNTDOWN.set(CHECKPOINTS_A_QUESTION);
    if let Some(reason) = MUST_STOP.with_borrow(|question| question.as_ref()?()) {
        // Unlike `panic!`, this calls no hook and prints nothing.
        resume_unwind(Box::new(reason));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_work_at_a_checkpoint_and_only_within_run() {
        let work = || (0..10 * CHECKPOINTS_A_QUESTION).inspect(|_| checkpoint()).sum::<u32>();
        assert_eq!(run(|| Some(Interrupted::Time), work), Err(Interrupted::Time));
        assert_eq!(run(|| None, work), Ok(work()));
    }
}
