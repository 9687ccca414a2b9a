//! What became of a loop property. The subjects are loops, and the further instruction is a latch's branch.

use model::cause::LoopCause;

use super::{Details, Names, Wording, info, warning};

pub(super) fn word(cause: LoopCause, names: Names) -> Wording {
    let Details { was, now, count, remark, .. } = names.details;
    let (old, new, latch) = (names.old_first(), names.current(), names.instructions());
    let landed = || format!("It landed on a latch of {new}, which it was not written for.");
    match cause {
        LoopCause::AddedByPass => info(format!("The pass put it on {new}.")),
        LoopCause::AddedByRule => info(format!("The rule put it on {new}.")),

        LoopCause::NewLatch if names.are_in_named_blocks() => {
            info(format!("It is now on the loop's new latch, {latch}."))
        }
        LoopCause::NewLatch => info("It is now on the loop's new latch."),
        LoopCause::LoopMoved => info(format!("{old} went into {}, and it went along.", names.current_function())),
        LoopCause::LoopReplaced => info(format!("It now governs {new}, which took its loop's place.")),
        LoopCause::LeftFollowUp => info(format!("It left its follow-up list, and now governs {new}.")),
        LoopCause::ReadAgain => info(format!("LLVM reads it again: it now governs {new}.")),
        LoopCause::LandedOnOtherLoop => warning(landed()),
        LoopCause::LandedHarmlessly => info(landed()),
        LoopCause::InertMoved => info("It is on another branch, where LLVM does not read it either."),

        LoopCause::LoopSplit => info(format!("{old} became a nest, and both loops have it.")),
        LoopCause::LoopVectorized => info("The vector loop and the scalar remainder both have it."),
        LoopCause::LoopCopied if names.changed_function() => {
            info(format!("{old} was copied into {}, and the copy has it too.", names.current_function()))
        }
        LoopCause::LoopCopied => info(format!("{old} became {count} loops, and each has it.")),
        LoopCause::SpreadToOtherLoop => info(format!("It now governs {new} as well as its own loop.")),
        LoopCause::InertCopied => info("Its branch was copied, and LLVM reads it on neither."),

        LoopCause::EqualProperty => info("The loop has an equal property in its place."),
        LoopCause::PropertyChanged if was == now => info("It now refers to other nodes."),
        LoopCause::PropertyChanged => info(format!("It changed from `{was}` to `{now}`.")),
        LoopCause::RequestServed => match remark {
            Some(remark) => info(format!("The pass acted on it: {}.", remark.trim_end_matches('.'))),
            None => info("The pass acted on it, and removed it."),
        },

        LoopCause::FunctionDeleted => info(format!("It went with its function, {}.", names.old_function())),
        LoopCause::UnrolledAway => info(format!("{old} was unrolled away, and it went too.")),
        LoopCause::LoopDeleted => info(format!("{old} was removed, and it went too.")),
        LoopCause::FollowUpUnused => info("It was meant for a loop that the pass did not make."),
        LoopCause::InertDeleted => info("LLVM was not reading it, and now its branch is gone."),

        LoopCause::LatchBecameSwitch => warning(format!("The latch became a switch, which has no loop ID: {latch}.")),
        LoopCause::LatchBecameBranch => {
            warning(format!("The latch's switch became a branch, which has no loop ID: {latch}."))
        }
        LoopCause::LatchReplaced => warning(format!("The loop's latch is now {latch}, which has no loop ID.")),
        LoopCause::IdTakenOff => warning(format!("The loop ID was taken off {latch}, which is still the latch.")),
        LoopCause::IdLeftBehind => warning(format!(
            "The loop has a new latch, {latch}, and its ID stayed on the old one, where LLVM does not read it."
        )),
        LoopCause::BareLatchAdded => warning(format!(
            "The loop has a latch without its ID, {latch}, so LLVM reads the ID on none of its latches."
        )),
        LoopCause::LatchesDisagree => {
            warning(format!("The latches of {new} now carry different IDs, so LLVM reads none of them."))
        }
        LoopCause::IdReplaced => warning(format!("{} got another ID, which does not have it.", names.current_first())),
        LoopCause::FollowUpBuried => warning(format!(
            "Its follow-up list is a loop ID of its own, and the pass nested that in the ID of {new}, where LLVM does not look."
        )),
        LoopCause::LostInFusion => warning(format!("Two loops became one, {new}, which has only the other loop's ID.")),
        LoopCause::MissingOnVectorLoop => warning(format!("The vectorizer made {new}, which does not have it.")),
        LoopCause::BecameIrreducible => {
            warning(format!("{old} got a second entry, so LLVM no longer sees a loop there."))
        }
        LoopCause::RequestOverridden => warning(format!(
            "The pass took it off {} without following it: {}.",
            names.old(),
            remark.as_deref().unwrap_or_default().trim_end_matches('.')
        )),
        LoopCause::SpentRequestDropped => info("The loop lost it, after its pass had acted on it."),
        LoopCause::RemovedByRule => info(format!("The rule took it off {new}.")),
        LoopCause::FollowUpReplacesAll => {
            info("The loop lost it, by design: a follow-up list replaces all of a loop's properties.")
        }
        LoopCause::SettingsCleared => {
            info("The loop lost it, by design: the pass clears its own settings when it has acted.")
        }
        LoopCause::InertDropped => info("LLVM was not reading it, and now its branch has lost it."),
    }
}
