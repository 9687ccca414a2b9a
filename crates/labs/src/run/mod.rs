//! Runs an edit and the lab's solution on the same sample calls, and finds a call on which they differ.
//!
//! What runs is the input's IR, before any pass, so the optimizer cannot hide a fault or make use of one.

mod call;
mod program;
mod record;
mod signature;

use model::StepId;
use trail::Trail;

use call::Argument;
pub(crate) use call::{Call, Number};
use program::{MARGIN, MAX_BRANCHES};
use record::{End, Observed};
use signature::Signature;

use crate::judge::{Executed, refused};
use crate::{Error, Tracer};

/// A counter-example lists no more calls than this.
const MAX_CALLS_SHOWN: usize = 8;

/// A task's `[run]`.
#[derive(Debug)]
pub(crate) struct Samples {
    pub calls: Vec<Call>,
    /// Functions without a body whose calls, with their arguments, are part of what the program does.
    pub watch: Vec<String>,
    pub returns: Vec<Replies>,
}

/// What a function without a body returns, one value after another.
#[derive(Debug)]
pub(crate) struct Replies {
    /// The function, or the call, as written.
    pub text: String,
    pub function: String,
    /// The first arguments of the calls that this is for.
    pub arguments: Vec<Number>,
    /// At least one.
    pub values: Vec<Number>,
}

pub(crate) enum Comparison {
    Same,
    /// With a sentence for the student, in which backticks enclose code.
    Differs(String),
    /// This machine cannot run programs, for the reason given.
    NotRun(String),
}

enum Ran {
    Calls(Vec<Observed>),
    /// The program is at fault.
    Unrunnable(String),
    NotHere(String),
}

impl Replies {
    /// `key` is `next` or `gain(2)`.
    pub fn new(key: &str, values: Vec<Number>) -> Result<Self, String> {
        let call: Call = if key.contains('(') { key.parse()? } else { format!("{key}()").parse()? };
        let number = |argument: &Argument| match argument {
            Argument::Number(number) => Ok(*number),
            Argument::Array(..) => Err(format!("`{key}` may have only numbers as arguments")),
        };
        let arguments = call.arguments.iter().map(number).collect::<Result<_, _>>()?;
        if values.is_empty() {
            return Err(format!("`{key}` needs at least one value to return"));
        }
        Ok(Replies { text: key.to_owned(), function: call.function, arguments, values })
    }
}

impl Samples {
    /// What is wrong with the solution or the samples is an [`Error::Refused`].
    pub fn compare(&self, solution: &Trail, edit: &Trail, tracer: &dyn Tracer) -> Result<Comparison, Error> {
        let llvm = solution.run().request.llvm;
        let (reference, module) = (solution.module_text(StepId(0))?, edit.module_text(StepId(0))?);
        let known = stand_ins(&reference);
        let mut named = self.watch.iter().chain(self.returns.iter().map(|replies| &replies.function));
        if let Some(name) = named.find(|name| known.iter().all(|function| function.name != **name)) {
            return Err(refused(format!("`[run]` names `{name}`, but the solution declares no such function")));
        }
        let expected = match self.run(&reference, llvm, tracer)? {
            Ran::Calls(calls) => calls,
            Ran::Unrunnable(cause) => return Err(refused(format!("the solution cannot be run: {cause}"))),
            Ran::NotHere(cause) => return Ok(Comparison::NotRun(cause)),
        };
        for (call, observed) in self.calls.iter().zip(&expected) {
            if let Some(failure) = failure(observed.end) {
                return Err(refused(format!("on `{}`, the solution {failure}", call.text)));
            }
        }
        let found = match self.run(&module, llvm, tracer)? {
            Ran::Calls(calls) => calls,
            Ran::Unrunnable(cause) => return Ok(Comparison::Differs(format!("Your program cannot be run: {cause}."))),
            Ran::NotHere(cause) => return Ok(Comparison::NotRun(cause)),
        };
        let mut pairs = self.calls.iter().zip(expected.iter().zip(&found));
        let Some(difference) = pairs.find_map(|(call, (expected, found))| self.difference(call, expected, found))
        else {
            return Ok(Comparison::Same);
        };
        let mut sentences = vec![difference];
        sentences.extend(self.returns.iter().map(|replies| {
            let values: Vec<_> = replies.values.iter().map(Number::to_string).collect();
            format!("Here `{}` returns {}.", replies.text, values.join(", then "))
        }));
        let is_new = |function: &&Signature| known.iter().all(|other| other.name != function.name);
        let has_result = |function: &&Signature| function.result != signature::Scalar::Void;
        let added = stand_ins(&module);
        let added = added.iter().filter(is_new).filter(has_result);
        sentences.extend(added.map(|it| format!("`{}` has no body here, so it returns 0.", it.name)));
        Ok(Comparison::Differs(sentences.join(" ")))
    }

    /// [`Ran::Calls`] has one entry for each sample.
    fn run(&self, module: &str, llvm: Option<u32>, tracer: &dyn Tracer) -> Result<Ran, Error> {
        let program = match program::build(module, self) {
            Ok(program) => program,
            Err(cause) => return Ok(Ran::Unrunnable(cause)),
        };
        let (stdout, stderr) = match tracer.execute(llvm, &program)? {
            Executed::Ran { stdout, stderr } => (stdout, stderr),
            Executed::Impossible(cause) => return Ok(Ran::NotHere(cause)),
        };
        let mut calls = record::read(&stdout);
        if calls.is_empty() {
            let first = stderr.lines().next().unwrap_or("`lli` stopped before its first call");
            return Ok(Ran::Unrunnable(first.rsplit("error: ").next().unwrap_or(first).to_owned()));
        }
        calls.resize_with(self.calls.len(), Observed::default);
        Ok(Ran::Calls(calls))
    }

    fn difference(&self, call: &Call, expected: &Observed, found: &Observed) -> Option<String> {
        let text = &call.text;
        if let Some(failure) = failure(found.end) {
            return Some(format!("On `{text}`, your program {failure}."));
        }
        if expected.result != found.result {
            let [expected, found] = [expected, found].map(|it| it.result.as_deref().unwrap_or("nothing"));
            return Some(format!("`{text}` should return {expected}, but yours returns {found}."));
        }
        if expected.watched != found.watched {
            let same = expected.watched.iter().zip(&found.watched).take_while(|(a, b)| a == b).count();
            let from = (same + 1).saturating_sub(MAX_CALLS_SHOWN);
            let [expected, found] = [expected, found].map(|it| self.listed(&it.watched, from));
            return Some(format!("`{text}` should call {expected}, but yours calls {found}."));
        }
        let arrays = (1..).zip(&call.arguments).filter_map(|(position, argument)| match argument {
            Argument::Array(element, values) => Some((position, *element, values.len())),
            Argument::Number(_) => None,
        });
        for (index, (position, element, length)) in arrays.enumerate() {
            let [expected, found] = [expected, found].map(|it| it.arrays.get(index).map_or(&[][..], Vec::as_slice));
            let at = |bytes: &[u8], index| element.text_of(bytes.get(MARGIN + index * element.size()..).unwrap_or(&[]));
            if let Some(index) = (0..length).find(|&index| at(expected, index) != at(found, index)) {
                let (expected, found) = (at(expected, index), at(found, index));
                return Some(format!(
                    "After `{text}`, argument {position} should hold {expected} at index {index}, but yours holds {found}."
                ));
            }
            if expected != found {
                return Some(format!("On `{text}`, your program stores outside argument {position}."));
            }
        }
        None
    }

    fn listed(&self, calls: &[(usize, Vec<String>)], from: usize) -> String {
        let text = |(place, arguments): &(usize, Vec<String>)| {
            format!("`{}({})`", self.watch.get(*place).map_or("", String::as_str), arguments.join(", "))
        };
        let mut shown = Vec::from_iter((from > 0).then(|| "…".to_owned()));
        shown.extend(calls.iter().skip(from).take(MAX_CALLS_SHOWN).map(text));
        shown.extend((calls.len() > from + MAX_CALLS_SHOWN).then(|| "…".to_owned()));
        if shown.is_empty() { "nothing".to_owned() } else { shown.join(", ") }
    }
}

fn stand_ins(module: &str) -> Vec<Signature> {
    module.lines().filter_map(Signature::of_line).filter(program::needs_stand_in).collect()
}

fn failure(end: End) -> Option<String> {
    Some(match end {
        End::Returned => return None,
        End::Crashed => "crashes".to_owned(),
        End::FalseAssumption => "assumes something that is false, which is undefined behaviour".to_owned(),
        End::Unreachable => "reaches `unreachable`".to_owned(),
        End::Endless => format!("is still running after {MAX_BRANCHES} branches"),
    })
}
