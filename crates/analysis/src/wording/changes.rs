//! An annotation on an instruction or a global appeared, or lives on. None of this is a warning.

use std::cmp::Ordering;

use model::cause::ChangeCause;

use super::{Details, Names, Subject, Wording, info};
use crate::program::View;

pub(super) fn word(cause: ChangeCause, names: Names) -> Wording {
    let Details { was, now, count, .. } = names.details;
    let (old, new) = (names.old_first(), names.current());
    let reads_the_same = || names.old() == new;
    info(match cause {
        ChangeCause::AddedByPass => match names.details.new {
            Some(Subject::Block(_)) => format!("The pass added it, in {new}."),
            _ => format!("The pass put it on {new}."),
        },
        ChangeCause::AddedForNoalias => {
            format!("The inliner put it on {new}, to restate a `noalias` parameter of {}.", names.old_function())
        }
        ChangeCause::AddedByRule => format!("The rule put it back on {new}."),

        ChangeCause::CarrierMoved | ChangeCause::CarrierReplaced | ChangeCause::PassedOn
            if names.changed_function() =>
        {
            format!("{old} went into {}, and it went along.", names.current_function())
        }
        ChangeCause::CarrierMoved => format!("{old} moved{}, and it went along.", destination(names)),
        ChangeCause::CarrierReplaced | ChangeCause::PassedOn if reads_the_same() => {
            format!("{old} was rebuilt, and the new one has it.")
        }
        ChangeCause::CarrierReplaced => format!("{old} was replaced by {new}, which has it now."),
        ChangeCause::PassedOn => format!("It passed from {} to {new}.", names.old()),
        ChangeCause::GlobalReplaced => format!("{new} took the place of {old}, and has it now."),

        ChangeCause::CarrierCopied if names.changed_function() => {
            format!("{old} was copied into {}, and it went along.", names.current_function())
        }
        ChangeCause::CarrierCopied if *count == 0 => format!("The pass also gave it to {new}."),
        ChangeCause::CarrierCopied if *count == 2 => format!("{old} became two instructions, and both have it."),
        ChangeCause::CarrierCopied => format!("{old} became {count} instructions, and all have it."),
        ChangeCause::GlobalCopied => format!("{new} is a copy of {old}, and has it too."),

        ChangeCause::CarriersMerged if names.instruction_pair().is_some_and(|(old, new)| old.id == new.id) => {
            format!("{} now also stands for another instruction with such an annotation.", names.current_first())
        }
        ChangeCause::CarriersMerged if reads_the_same() => {
            format!("{old} was merged with another that has such an annotation too.")
        }
        ChangeCause::CarriersMerged => format!("{old} was merged into {new}, which has such an annotation too."),
        ChangeCause::GlobalsMerged => format!("{old} was merged into {new}, which has such an annotation too."),
        ChangeCause::AssumeRepeated => "Another assume states the same fact.".into(),

        ChangeCause::ContentChanged if was == now => format!("On {new} it now refers to other nodes."),
        ChangeCause::ContentChanged => format!("On {new} it changed from `{was}` to `{now}`."),
        ChangeCause::ArgumentsChanged => format!("Its arguments are now `{now}`."),

        ChangeCause::BecameAssume => format!("An assume now states this fact of {}.", names.old()),
        ChangeCause::BecameAttribute => format!("It became the attribute `{}` of {new}.", names.key()),
        ChangeCause::BecameScope => format!("The inliner restated it as an alias scope, on {new}."),
        ChangeCause::BecameMetadata if names.key().starts_with("llvm.loop.") => {
            format!("It became the property `{}` of {new}.", names.key())
        }
        ChangeCause::BecameMetadata => format!("It became `!{}` on {new}.", names.key()),
    })
}

/// " out of its loop to `%entry`".
fn destination(names: Names) -> String {
    let Some((old, new)) = names.instruction_pair() else { return String::new() };
    let depth = |view: View, block| view.loop_around(block).map_or(0, |each| each.depth);
    let way = match depth(names.after, new.block).cmp(&depth(names.before, old.block)) {
        Ordering::Less => " out of its loop",
        Ordering::Greater => " into a loop",
        Ordering::Equal => "",
    };
    format!("{way} to {}", names.after.describe_block(new.block))
}
