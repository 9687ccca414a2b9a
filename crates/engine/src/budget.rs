//! The limits on Passtrail's own part of a run. The sandbox keeps LLVM to its limits, but cannot reach into this process.

use std::time::Instant;

use model::interrupt::{self, Interrupted};
use sandbox::heap::held_by_this_thread;

use crate::{Control, Limits};

/// The analysis has this share of LLVM's memory limit. The conclusions may take as much again.
const MEMORY_SHARE: u64 = 2;
/// The analysis stops this share of the time limit after LLVM, so that it is not blamed for LLVM's own slowness.
/// The conclusions then get as much again.
const TIME_SHARE: u32 = 10;

/// For work on the thread that made it.
#[derive(Clone)]
pub(crate) struct Budget {
    control: Control,
    deadline: Option<Instant>,
    most_held: Option<isize>,
}

impl Budget {
    /// For following a run of LLVM that starts now.
    pub fn for_steps(limits: Limits, control: &Control) -> Self {
        let deadline = limits.time.and_then(|time| Instant::now().checked_add(time.checked_add(time / TIME_SHARE)?));
        Budget { control: control.clone(), deadline, most_held: most_held(limits) }
    }

    /// For what follows the last step: the findings at the end, and the verdicts.
    pub fn for_conclusions(self, limits: Limits) -> Self {
        let later = |deadline: Instant| deadline.max(Instant::now()).checked_add(limits.time? / TIME_SHARE);
        Budget { deadline: self.deadline.and_then(later), most_held: most_held(limits), ..self }
    }

    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Result<T, Interrupted> {
        let budget = self.clone();
        interrupt::run(move || budget.overrun(), work)
    }

    pub fn overrun(&self) -> Option<Interrupted> {
        if self.control.is_cancelled() {
            return Some(Interrupted::Cancelled);
        }
        if self.most_held.is_some_and(|most| held_by_this_thread() > most) {
            return Some(Interrupted::Memory);
        }
        self.deadline.is_some_and(|deadline| Instant::now() > deadline).then_some(Interrupted::Time)
    }
}

/// In bytes.
pub(crate) fn analysis_memory(limits: Limits) -> Option<u64> {
    Some(limits.memory? / MEMORY_SHARE)
}

fn most_held(limits: Limits) -> Option<isize> {
    Some(held_by_this_thread().saturating_add_unsigned(analysis_memory(limits)? as usize))
}
