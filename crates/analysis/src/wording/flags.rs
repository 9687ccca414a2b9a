//! What only flags meet with. Their other fates are those of any mark.

use model::cause::FlagCause;

use super::losses::what_happened;
use super::{Names, Wording, info, warning};

pub fn word(cause: FlagCause, names: Names) -> Wording {
    let by_design = |reason: &str| info(format!("{}, by design: {reason}.", what_happened(names)));
    match cause {
        FlagCause::OperationChanged => by_design("it is another operation now, of which the flag need not hold"),
        FlagCause::OperandsChanged => by_design("it works on other values now, of which the flag need not hold"),
        FlagCause::OperandLacksIt => by_design("it was folded with an operand that lacks the flag"),
        FlagCause::ClearedOnPurpose => {
            by_design("this pass clears the flag when it changes what the value is computed from or used for")
        }
        FlagCause::AccessChanged => by_design("it has another address or size now"),
        FlagCause::MemoryIsPrivate => by_design("no other thread can see this stack slot"),
        FlagCause::FunctionSaysIt => by_design("it only restated an attribute that the function still has"),
        FlagCause::Implied => info(format!("{} is `inbounds`, which here implies it.", names.current_first())),
        FlagCause::Weakened => {
            let (was, now) = (&names.details.was, &names.details.now);
            warning(format!("It was `{was}`, and {} has only `{now}`.", names.current()))
        }
    }
}
