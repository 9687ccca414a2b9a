//! Findings. The subject is the loop, block or branch concerned, and the further instructions are those at fault.

use model::cause::FindingCause;

use super::{Details, Names, Wording, info, warning};
use crate::program::words::listed;

pub(super) fn word(cause: FindingCause, names: Names) -> Wording {
    let Details { was, now, count, remark, instructions, keys, .. } = names.details;
    let (key, subject, at_fault) = (names.key(), names.current(), names.instructions());

    let copies = || format!("`{key}` was written for one loop, and now governs {count}.");
    let depth = || format!("The loop that `{key}` governs went from depth {was} to depth {now}.");
    let not_parallel = |why: &str| format!("{} is no longer parallel: {why}.", names.current_first());
    let left_loop =
        || format!("`!{key}` was on the exit test of {subject}, and now survives only outside it, on {at_fault}.");
    let unread = |why: &str| {
        format!("LLVM will not read {} on {subject}: {why}.", listed(keys.iter().map(|key| format!("`{key}`"))))
    };
    let worse_count = || {
        let now = if now.is_empty() { "unknown".into() } else { format!("`{now}`") };
        let when = if at_fault.is_empty() { String::new() } else { format!(", when the pass rewrote {at_fault}") };
        format!("The backedge-taken count of {subject} went from `{was}` to {now}{when}.")
    };
    let dependent =
        || format!("The accesses in {subject} computed their own operands, and now take {at_fault} from elsewhere.");

    match cause {
        FindingCause::GovernsNest => {
            warning(format!("`{key}` was written for one loop, and now governs both loops of a nest."))
        }
        FindingCause::GovernsCopies => warning(copies()),
        FindingCause::CopiesCannotMatter => info(copies()),
        FindingCause::NewDepth => warning(depth()),
        FindingCause::DepthCannotMatter => info(depth()),
        FindingCause::ServedInBothLoops => warning(format!(
            "`{key}` was acted on in both an inner and an outer loop that came from one loop, so its effect is multiplied."
        )),

        FindingCause::ParallelIdLost => warning(not_parallel("LLVM finds no ID on its latches")),
        FindingCause::ParallelPropertyLost => warning(not_parallel("its ID has lost `llvm.loop.parallel_accesses`")),
        FindingCause::AccessOutsideGroups => {
            let verb = if instructions.len() == 1 { "is" } else { "are" };
            warning(not_parallel(&format!("{at_fault} {verb} in none of its access groups")))
        }
        FindingCause::AccessNotNamingLoop => {
            warning(not_parallel(&format!("its ID is not named by the `!llvm.mem.parallel_loop_access` of {at_fault}")))
        }
        FindingCause::ParallelAlreadyUsed => info(not_parallel("the vectorizer has already made use of that")),
        FindingCause::ParallelEndedByRule => info(not_parallel("the rule changed its annotations")),

        FindingCause::LostOnExitTest => warning(left_loop()),
        FindingCause::LeftWithExitTest => info(left_loop()),

        FindingCause::NotALoopId => warning(unread("its node does not begin with itself, as a loop ID must")),
        FindingCause::NestedInId => warning(unread("it is in a loop ID that is nested in the loop's own")),
        FindingCause::OnDisagreeingLatch => warning(unread("the loop's latches do not all carry the same ID")),
        FindingCause::OnIrreducibleCycle => warning(unread("its cycle has several entries, and so is no loop")),
        FindingCause::OffTheLatch => warning(unread("that is not a latch")),
        FindingCause::LoopIsGone => info(unread("its loop is gone")),

        FindingCause::IdNotSelfReferent => warning(format!(
            "The loop ID on {subject} does not begin with itself, so LLVM ignores it; write `!0 = distinct !{{!0, …}}`."
        )),
        FindingCause::IdHasStrayOperand => warning(format!(
            "The loop ID on {subject} has an operand that is no property; each must be a node that begins with its name."
        )),
        FindingCause::WrongOperands => {
            let takes = model::catalog::lookup(&key).map_or("none", |entry| entry.operands);
            let found = if now.is_empty() { "none".into() } else { format!("`{now}`") };
            warning(format!("`{key}` has the wrong operands: it takes {takes}, and has {found}."))
        }
        FindingCause::PropertyOutsideId => {
            warning(format!("LLVM ignores `{key}` here: it is a property, which belongs inside a `!llvm.loop` node."))
        }
        FindingCause::MisspeltKey => {
            warning(format!("LLVM does not know `{key}` and ignores it; `{now}` may be meant."))
        }

        FindingCause::RequestRefused => {
            let reason = remark.as_deref().unwrap_or_default().trim_end_matches('.');
            warning(format!("`{key}` on {subject} was never acted on: {reason}."))
        }
        FindingCause::RequestLeftOver => warning(format!("`{key}` on {subject} was never acted on.")),

        FindingCause::CountWorsened => warning(worse_count()),
        FindingCause::CountNoLongerNeeded => info(worse_count()),
        FindingCause::ExpanderSharedScalar => warning(dependent()),
        FindingCause::ScalarShared => info(dependent()),
    }
}
