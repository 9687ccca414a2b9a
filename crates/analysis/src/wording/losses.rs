//! An annotation on an instruction or a global is gone. A drop is a warning unless its cause shows it to be by design.

use model::cause::LossCause;

use super::{Names, Subject, Wording, info, warning};

pub(super) fn word(cause: LossCause, names: Names) -> Wording {
    let (old, new) = (names.old_first(), names.current());
    let by_design = |reason: &str| info(format!("{}, by design: {reason}.", what_happened(names)));
    let despite = |reason: &str| warning(format!("{}: {reason}.", what_happened(names)));
    match cause {
        LossCause::FunctionDeleted => info(format!("It went with its function, {}.", names.old_function())),
        LossCause::GlobalDeleted => info(format!("It went with {}.", names.old())),
        LossCause::BodyDeleted => info(format!("It went with the body of {new}.")),
        LossCause::ParameterDeleted => info(format!("It went with a parameter of {new}.")),
        LossCause::ResultDeleted => info(format!("It went with the result of {new}.")),
        LossCause::CarrierDeleted => info(format!("{old} was removed, and it went too.")),
        LossCause::AssumeFalse => info("The assume is false here, so LLVM takes its code to be unreachable."),
        LossCause::CallInlined => info(format!("{old} was inlined, and it went with the call.")),
        LossCause::ChoiceDeleted => info(format!("{old} is gone, and with it the choice that it described.")),
        LossCause::ReplacedByValue => info(format!("{old} was replaced by a plain value, and it went too.")),
        LossCause::SuccessorCannotCarry => info(format!("{old} became something that it cannot describe.")),

        LossCause::TakenOff | LossCause::NotCopied | LossCause::NotCarriedOver => {
            warning(format!("{}.", what_happened(names)))
        }
        LossCause::LostInMerge => despite("every instruction that went into it had the same one"),
        LossCause::UnknownKindMerged => {
            despite("LLVM drops metadata that it does not know when it merges instructions")
        }
        LossCause::UnknownKindMoved => {
            despite("LLVM drops metadata that it does not know when it speculates an instruction")
        }
        LossCause::HintLostInMerge => {
            despite("the merged instructions differed, but this is no claim, and could have been combined")
        }
        LossCause::HintLostInSpeculation => despite("it was speculated, but this is no claim, and could have stayed"),
        LossCause::GlobalLostIt => warning(format!("{new} lives on without it.")),
        LossCause::AssumeRemoved => warning(format!("The assume was removed while {new} is still in use.")),
        LossCause::ExpectUnused => {
            warning(format!("The hint about {new} was removed, and no branch got weights from it."))
        }

        LossCause::RemovedByRule => info(format!("The rule took it off {new}.")),
        LossCause::PassRemovesIt => by_design("removing it is this pass's job"),
        LossCause::Speculated => by_design("it may now run where it did not before, and there the claim need not hold"),
        LossCause::SpeculatedBesideEqual => by_design("it was speculated, to where an equal load still says the same"),
        LossCause::InputsDisagree => by_design("a merged instruction keeps only what held for all that it stands for"),
        LossCause::NewUse => by_design("the value has a new use, for which the claim need not hold"),
        LossCause::TypeChanged => by_design("it described a value of another type"),
        LossCause::BlockCopySplit => by_design("it describes a whole block copy"),
        LossCause::LifetimeMarker => by_design("a lifetime marker is no real access"),
        LossCause::ObjectsMerged => by_design("two stack slots became one, so what told them apart no longer holds"),
        LossCause::LocationsMerged => by_design("one instruction cannot have the lines of two"),
        LossCause::LocationMoved => by_design("in its new place the line would mislead a debugger or a profile"),
        LossCause::OperandsChanged => by_design("it now works on other operands, for which the claim need not hold"),
        LossCause::Widened => by_design("it now covers more memory than the claim was about"),
        LossCause::OnlyForLoads => by_design("LLVM defines it for loads alone"),
        LossCause::CallBecameDirect => by_design("the call is now direct, so there is nothing to say of its targets"),
        LossCause::ChoicePerLane => by_design("a select that chooses for each lane is never a branch"),
        LossCause::OutsideLoops => by_design("it is no longer in any loop"),
        LossCause::StillStated => by_design("the callee or the value itself says as much"),
        LossCause::ValueUnused => by_design("nothing uses that value any more, so it may become poison"),
        LossCause::NotTrueOfCallee => by_design("a function keeps only what also holds for the code inlined into it"),
        LossCause::InferredAttributeLost => info(format!("{}. An earlier pass had inferred it.", what_happened(names))),
        LossCause::LostByInlining => info(format!("{old} was inlined, and nothing says this of {new} any more.")),
        LossCause::StrongerAttribute => by_design("this pass puts stronger attributes in the place of weaker ones"),
        LossCause::AssumeProved => by_design("LLVM can prove it without help"),
        LossCause::AssumeSpeculated => by_design("its block now runs where the fact need not hold"),
        LossCause::OwnAssumeRemoved => {
            info(format!("The assume about {new}, which an earlier pass had added, was removed."))
        }
    }
}

/// A drop's first clause: who lacks the annotation now, and how that one is related to its old carrier.
pub(super) fn what_happened(names: Names) -> String {
    if let Some(Subject::Value(..)) = names.details.new {
        return format!("The assume about {} was removed", names.current());
    }
    let Some((old, new)) = names.instruction_pair().filter(|(old, new)| old.id != new.id) else {
        return format!("{} lost it", names.current_first());
    };
    if names.after.instruction(old.id).is_some() {
        format!("A copy of {} lacks it", names.old())
    } else if names.before.instruction(new.id).is_some() {
        format!("{} was merged into another, which lacks it", names.old_first())
    } else if names.old() == names.current() {
        format!("{} was rebuilt without it", names.old_first())
    } else {
        format!("{} was replaced by {}, which lacks it", names.old_first(), names.current())
    }
}
