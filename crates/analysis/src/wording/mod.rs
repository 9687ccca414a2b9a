//! Makes each cause's severity and sentence. Nothing else in the analysis writes either, and nothing reads a sentence.
//!
//! The stages that decide give a cause and the [`Details`] that its sentence names. Backticks enclose code.

mod changes;
pub mod codegen;
mod findings;
mod flags;
mod loops;
mod losses;
mod variables;

use ir::Operand;
use model::cause::{Cause, ChangeCause, FindingCause, FlagCause, LoopCause, LossCause, VariableCause};
use model::{Fate, Severity};

use crate::program::numbers::Numbers;
use crate::program::words::{capitalized, listed};
use crate::program::{Placed, View};
use crate::step::Step;

pub use crate::program::subject::Subject;

pub struct Wording {
    pub severity: Severity,
    pub sentence: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventCause {
    Change(ChangeCause),
    Loss(LossCause),
    Loop(LoopCause),
    Flag(FlagCause),
    Variable(VariableCause),
}

/// What a sentence can name. A cause uses only some of it.
#[derive(Clone, Default)]
pub struct Details<'s> {
    /// As it was before the step.
    pub old: Option<Subject<'s>>,
    /// As it is after the step.
    pub new: Option<Subject<'s>>,
    /// Further instructions, as they are after the step.
    pub instructions: Vec<&'s Placed>,
    pub keys: Vec<String>,
    /// The content before and after, in short.
    pub was: String,
    pub now: String,
    pub count: usize,
    /// LLVM's own words, from a remark.
    pub remark: Option<String>,
}

/// Details, with the IR that they are found in.
#[derive(Clone, Copy)]
struct Names<'a, 's> {
    before: View<'s>,
    after: View<'s>,
    details: &'a Details<'s>,
}

pub fn event<'s>(cause: EventCause, step: &Step<'s>, details: &Details<'s>) -> Wording {
    with_names((step.before, step.after), &step.numbers, details, |names| match cause {
        EventCause::Change(cause) => changes::word(cause, names),
        EventCause::Loss(cause) => losses::word(cause, names),
        EventCause::Loop(cause) => loops::word(cause, names),
        EventCause::Flag(cause) => flags::word(cause, names),
        EventCause::Variable(cause) => variables::word(cause, names),
    })
}

pub fn finding<'s>(
    cause: FindingCause,
    views: (View<'s>, View<'s>),
    numbers: &(Numbers, Numbers),
    details: &Details<'s>,
) -> Wording {
    with_names(views, numbers, details, |names| findings::word(cause, names))
}

/// A warning must identify its instructions, so it is worded again with the numbers of unnamed values.
fn with_names(
    (before, after): (View, View),
    numbers: &(Numbers, Numbers),
    details: &Details,
    word: impl Fn(Names) -> Wording,
) -> Wording {
    let plain = word(Names { before, after, details });
    if plain.severity == Severity::Info {
        return plain;
    }
    word(Names { before: before.numbered(&numbers.0), after: after.numbered(&numbers.1), details })
}

impl EventCause {
    pub fn fate(self) -> Fate {
        match self {
            EventCause::Change(cause) => cause.result(),
            EventCause::Loss(cause) => cause.result(),
            EventCause::Loop(cause) => cause.result(),
            EventCause::Flag(cause) => cause.result(),
            EventCause::Variable(cause) => cause.result(),
        }
    }

    pub fn stored(self) -> Cause {
        match self {
            EventCause::Change(cause) => cause.into(),
            EventCause::Loss(cause) => cause.into(),
            EventCause::Loop(cause) => cause.into(),
            EventCause::Flag(cause) => cause.into(),
            EventCause::Variable(cause) => cause.into(),
        }
    }
}

impl From<ChangeCause> for EventCause {
    fn from(cause: ChangeCause) -> Self {
        EventCause::Change(cause)
    }
}

impl From<LossCause> for EventCause {
    fn from(cause: LossCause) -> Self {
        EventCause::Loss(cause)
    }
}

impl From<LoopCause> for EventCause {
    fn from(cause: LoopCause) -> Self {
        EventCause::Loop(cause)
    }
}

impl From<FlagCause> for EventCause {
    fn from(cause: FlagCause) -> Self {
        EventCause::Flag(cause)
    }
}

impl From<VariableCause> for EventCause {
    fn from(cause: VariableCause) -> Self {
        EventCause::Variable(cause)
    }
}

impl<'s> Names<'_, 's> {
    fn old(self) -> String {
        self.details.old.map_or("it".into(), |old| old.describe(self.before))
    }

    fn current(self) -> String {
        self.details.new.map_or("it".into(), |new| new.describe(self.after))
    }

    /// For the start of a sentence.
    fn old_first(self) -> String {
        capitalized(&self.old())
    }

    fn current_first(self) -> String {
        capitalized(&self.current())
    }

    fn old_function(self) -> String {
        self.details.old.and_then(Subject::function).map(|id| self.before.global_name(id)).unwrap_or_default()
    }

    fn current_function(self) -> String {
        self.details.new.and_then(Subject::function).map(|id| self.after.global_name(id)).unwrap_or_default()
    }

    fn changed_function(self) -> bool {
        self.details.old.and_then(Subject::function) != self.details.new.and_then(Subject::function)
    }

    fn instruction_pair(self) -> Option<(&'s Placed, &'s Placed)> {
        Some((self.details.old?.instruction()?, self.details.new?.instruction()?))
    }

    fn instructions(self) -> String {
        listed(self.details.instructions.iter().map(|instruction| self.after.describe(instruction)))
    }

    /// Of the further instructions. A branch has no name but its block's.
    fn are_in_named_blocks(self) -> bool {
        let is_named = |each: &&Placed| self.after.value_name(each.function, Operand::Block(each.block)).is_some();
        self.details.instructions.iter().all(is_named)
    }

    fn key(self) -> String {
        self.details.keys.first().cloned().unwrap_or_default()
    }
}

fn info(sentence: impl Into<String>) -> Wording {
    Wording { severity: Severity::Info, sentence: sentence.into() }
}

fn warning(sentence: impl Into<String>) -> Wording {
    Wording { severity: Severity::Warning, sentence: sentence.into() }
}
