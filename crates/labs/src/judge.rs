//! Decides whether an answer is right, by reading real traces.

use std::sync::Arc;

use api::lab::{Answer, Edit};
use api::place::Selection;
use model::Fate;
use model::run::TraceRequest;
use trail::Trail;

use crate::condition::{FunctionAt, Moment, Question, Row, Source};
use crate::lab::{Ask, Change, Input, Kind, Point};
use crate::progress::{Outcome, Response};
use crate::run::Comparison;
use crate::{Task, work};

const MAX_ANSWER: usize = 200;
/// How much longer than the lab's own text an edit may be.
const MAX_GROWTH: usize = 16 * 1024;

/// Runs LLVM. The same request is made often, so an implementation should keep its traces.
pub trait Tracer {
    fn trace(&self, request: &TraceRequest) -> Result<Traced, Error>;

    /// Runs `main` of a module of IR, which a student may have written.
    fn execute(&self, llvm: Option<u32>, program: &str) -> Result<Executed, Error>;

    /// The names that `-passes=` takes.
    fn passes(&self, llvm: Option<u32>) -> Result<Vec<String>, Error>;

    /// A trace that was handed out earlier, perhaps by another server.
    fn find(&self, _id: &str) -> Option<Traced> {
        None
    }
}

#[derive(Clone)]
pub struct Traced {
    pub id: String,
    pub trail: Arc<Trail>,
}

#[derive(Clone)]
pub enum Executed {
    Ran {
        stdout: Vec<u8>,
        stderr: String,
    },
    /// This machine runs no programs, for the reason given.
    Impossible(String),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The move makes no sense, and does not count as an attempt.
    #[error("{0}")]
    Refused(String),
    /// LLVM would not take the input or the pipeline.
    #[error("{message}")]
    Input { message: String, line: Option<u32> },
    /// The tracer could not run now, for a reason of its own.
    #[error("{}", .0.detail)]
    Unavailable(Box<api::Problem>),
    #[error(transparent)]
    Trail(#[from] trail::Error),
}

/// `in_view` is the run of `input` that the student may see, in which a selection was made.
pub(crate) fn judge(
    task: &Task,
    input: &Input,
    in_view: &TraceRequest,
    answer: &Answer,
    tracer: &dyn Tracer,
) -> Result<Outcome, Error> {
    match (&task.kind, answer) {
        (Kind::Ask(ask), Answer::Text(text)) => text_answer(ask, text, &tracer.trace(&input.request)?.trail),
        (Kind::Point(point), Answer::Point(trace, place)) => {
            // Ids mean something only within their trace, and two runs of one request can differ.
            let fresh = tracer.trace(in_view)?;
            let is_same_run = |old: &Traced| old.trail.run() == fresh.trail.run();
            let traced = if fresh.id == *trace { Some(fresh.clone()) } else { tracer.find(trace).filter(is_same_run) };
            let elsewhere = "The explorer is showing another run. Press “Show me where”, and select there.";
            let traced = traced.ok_or_else(|| refused(elsewhere))?;
            let noun = point.answer.source.singular();
            let selection =
                place.selection.ok_or_else(|| refused(format!("First click the {noun} in the explorer.")))?;
            selection_answer(point, selection, &traced.trail)
        }
        (Kind::Edit(change), Answer::Edit(edit)) => edit_answer(change, input, edit, tracer),
        _ => Err(refused("That is not the kind of answer that this task takes.")),
    }
}

pub(crate) fn refused(message: impl Into<String>) -> Error {
    Error::Refused(message.into())
}

pub(crate) fn text_answer(ask: &Ask, text: &str, trail: &Trail) -> Result<Outcome, Error> {
    let given = normal(text);
    if given.is_empty() || text.chars().count() > MAX_ANSWER || given.contains(char::is_control) {
        return Err(refused(format!("An answer is one line of at most {MAX_ANSWER} characters.")));
    }
    if !ask.choices.is_empty() && !ask.choices.iter().any(|choice| normal(choice) == given) {
        return Err(refused("Pick one of the choices."));
    }
    if ask.question.is_numeric() && given.parse::<u32>().is_err() {
        return Err(refused("The answer is a whole number, written in digits."));
    }
    let right: Vec<String> = ask.question.answers(trail)?.iter().map(|answer| normal(answer)).collect();
    let response = if right.contains(&given) {
        Response::Right
    } else if let Some(index) = ask.wrong.iter().position(|it| normal(&it.answer) == given && !it.says.html.is_empty())
    {
        Response::Foreseen(index)
    } else {
        Response::Message(why_not(&ask.question, &given, &right, trail)?)
    };
    let as_offered = ask.choices.iter().find(|choice| normal(choice) == given);
    Ok(Outcome::new(as_offered.cloned().unwrap_or(given), response))
}

/// Case, code quotes, a leading `!` and leading zeros make no difference.
fn normal(text: &str) -> String {
    let text = text.trim().trim_matches('`').trim_start_matches('!').to_lowercase();
    text.parse::<u32>().map_or(text, |number| number.to_string())
}

fn why_not(question: &Question, given: &str, right: &[String], trail: &Trail) -> Result<String, Error> {
    let number = |text: &str| text.parse::<u32>().ok();
    if let (Some(given), [right]) = (number(given), right)
        && let Some(right) = number(right)
    {
        return Ok(format!("The real number is {} than {given}.", if right > given { "larger" } else { "smaller" }));
    }
    let quoted = given.replace('`', "'");
    Ok(match (question, given.parse::<Fate>()) {
        (Question::Field("fate", _), Ok(fate)) => {
            format!("`{fate}` would mean that {}. That is not it.", meaning(fate))
        }
        (Question::Field("pass", _), _) if trail.outline()?.passes.iter().any(|pass| pass.name == given) => {
            format!("`{quoted}` does run here, but it is not the one.")
        }
        (Question::Field("pass", _), _) => {
            format!("No pass named `{quoted}` runs here. Give the name as the list of steps spells it.")
        }
        _ => "The explorer shows what LLVM really does here.".to_owned(),
    })
}

fn meaning(fate: Fate) -> &'static str {
    match fate {
        Fate::Added => "a pass made it from nothing",
        Fate::Moved => "it ends up on another instruction, or in another block",
        Fate::Cloned => "it ends up in several places",
        Fate::Merged => "several became one",
        Fate::Rewritten => "its content changed",
        Fate::Consumed => "it was a request, and a pass acted on it",
        Fate::Converted => "it lives on in another form",
        Fate::Deleted => "it went away together with the code that it described",
        Fate::Dropped => "the code that it described lives on without it",
    }
}

pub(crate) fn selection_answer(point: &Point, selection: Selection, trail: &Trail) -> Result<Outcome, Error> {
    let (source, moment) = (point.answer.source, point.answer.at.as_ref().unwrap_or(&Moment::Input));
    let functions = FunctionAt::all(trail, moment)?;
    let meant = functions.iter().find_map(|function| {
        let row = function.row_meant(selection, source)?;
        Some((function.label(row.place.selection?)?, row))
    });
    let Some((label, row)) = meant else {
        return Err(refused(format!("Select one of the {} that exist {moment}.", source.name())));
    };
    let response = if point.answer.admits(&row) {
        Response::Right
    } else if let Some(index) = point.wrong.iter().position(|it| it.answer.admits(&row) && !it.says.html.is_empty()) {
        Response::Foreseen(index)
    } else {
        Response::Message(format!("You chose {label}, {}. Look for another.", situation(&row, source)))
    };
    Ok(Outcome::new(label.replace('`', ""), response))
}

fn situation(row: &Row, source: Source) -> String {
    let depth = row.words("depth").concat();
    let role = row.words("role").into_iter().find(|role| matches!(&**role, "header" | "latch" | "preheader"));
    match (source, role) {
        (Source::Loops, _) => format!("which has depth {depth}"),
        (Source::Blocks, Some(role)) => format!("which is a loop's {role}"),
        _ if depth == "0" => "which is in no loop".to_owned(),
        _ => format!("which is in a loop of depth {depth}"),
    }
}

pub(crate) fn edit_answer(change: &Change, input: &Input, edit: &Edit, tracer: &dyn Tracer) -> Result<Outcome, Error> {
    let size =
        |edit: &Edit| [&edit.source, &edit.passes, &edit.rules].into_iter().flatten().map(String::len).sum::<usize>();
    if size(edit) > size(&change.start) + MAX_GROWTH {
        return Err(refused(format!("An edit may add at most {} KiB.", MAX_GROWTH / 1024)));
    }
    // Students who typed the same pipeline or rule made the same mistake. Edits of a source never agree
    // to the letter, so they go by what they failed at.
    let typed = change.start.source.is_none().then(|| {
        let parts = [&edit.passes, &edit.rules].into_iter().flatten().flat_map(|text| text.split_whitespace());
        parts.collect::<Vec<_>>().join(" ").chars().filter(|c| !c.is_control()).take(MAX_ANSWER).collect::<String>()
    });
    let outcome = |summary: &str, response| Outcome {
        edit: Some(edit.clone()),
        ..Outcome::new(typed.clone().filter(|text| !text.is_empty()).unwrap_or_else(|| summary.to_owned()), response)
    };
    let request = change.request(input, edit).map_err(|message| Error::Input { message, line: None });
    let trail = match request.and_then(|request| tracer.trace(&request)) {
        Ok(traced) => traced.trail,
        Err(Error::Input { message, line }) => {
            return Ok(outcome("did not compile", Response::Invalid { message, line }));
        }
        Err(other) => return Err(other),
    };
    if let Some(failure) = &trail.run().failure {
        return Ok(outcome("LLVM did not finish", Response::Message(failure.message.clone())));
    }
    if trail.run().request.source != input.request.source {
        let solution = solution_trace(change, input, tracer)?;
        if let Some(lost) = work::lost(change.keep, &tracer.trace(&input.request)?.trail, &solution.trail, &trail)? {
            return Ok(outcome("removed the work", Response::Message(lost)));
        }
    }
    let mut goals = change.goals.iter().map(|goal| goal.when.holds(&trail)).collect::<Result<Vec<_>, _>>()?;
    if let Some(index) = goals.iter().position(|met| !met) {
        let summary = format!("missed: {}", change.goals[index].text.replace('`', ""));
        return Ok(Outcome { goals, ..outcome(&summary, Response::Unmet(index)) });
    }
    if let Some(samples) = &change.samples {
        match samples.compare(&solution_trace(change, input, tracer)?.trail, &trail, tracer)? {
            Comparison::Same => goals.push(true),
            Comparison::Differs(example) => {
                goals.push(false);
                return Ok(Outcome { goals, ..outcome("computes something else", Response::Message(example)) });
            }
            // The checklist then shows that it was not checked.
            Comparison::NotRun(_) => {}
        }
    }
    Ok(Outcome { goals, ..outcome("met every goal", Response::Right) })
}

pub(crate) fn solution_trace(change: &Change, input: &Input, tracer: &dyn Tracer) -> Result<Traced, Error> {
    tracer.trace(&change.request(input, &change.solution).map_err(Error::Refused)?)
}
