//! What became of a source variable. "Optimized out" is what a debugger says of one without a location.

use model::cause::VariableCause;

use super::{Names, Subject, Wording, info, warning};
use crate::program::words::capitalized;

pub fn word(cause: VariableCause, names: Names) -> Wording {
    let variable = capitalized(&names.key());
    let value = match names.details.old {
        Some(Subject::Value(function, value)) => names.before.value_name(function, value),
        _ => None,
    };
    let value = value.map_or("its value".into(), |name| format!("its value, `{name}`,"));
    let out = |reason: &str| format!("{variable} is optimized out{reason}.");
    match cause {
        VariableCause::Described => info(format!("{variable} got a location.")),
        VariableCause::Copied => {
            info(format!("{variable} was copied with its code into {}.", names.current_function()))
        }
        VariableCause::Salvaged => {
            info(format!("{variable} was salvaged: a debugger now computes it from other values."))
        }
        VariableCause::Split => info(format!("{variable} was split into pieces, each with a location of its own.")),
        VariableCause::LeftMemory => info(format!("{variable} is now found in values, and no longer in memory.")),

        VariableCause::FunctionDeleted => info(format!("{variable} went with its function.")),
        VariableCause::CodeDeleted => info(format!("{variable} went with its code.")),
        VariableCause::ValueDeleted => info(out(&format!(": {value} is gone"))),
        VariableCause::PartlyDeleted => info(out(" in part of its scope, where its value is gone")),

        VariableCause::LocationLost => warning(out(&format!(", though {value} lives on"))),
        VariableCause::PartlyLost => warning(out(&format!(" in part of its scope, though {value} lives on"))),
        VariableCause::BlockFolded => info(out(&format!(
            ", though {value} lives on. The block that set it was folded away, and elsewhere the record could show a \
             value that the program never gave it"
        ))),
        VariableCause::PassRemovesIt => info(out(", by design: removing debug info is this pass's job")),
    }
}
