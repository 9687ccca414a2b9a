//! Shows that a lab is true of real LLVM: each solution passes, and each start and mistake does not.

mod mutants;
mod names;

use api::lab::Edit;
use trail::Trail;

use crate::condition::{Query, Question};
use crate::judge::{edit_answer, selection_answer, solution_trace, text_answer};
use crate::lab::{Ask, Change, Input, Keep, Kind, Point};
use crate::progress::{Outcome, Response};
use crate::run::Comparison;
use crate::{Error, Fault, Lab, Task, Tracer};

#[derive(Debug, Default)]
pub struct Verification {
    /// Each sound task's id, and what was shown of it.
    pub tasks: Vec<(String, String)>,
    /// How many links and claims were tried.
    pub statements: usize,
    /// In order of lines.
    pub faults: Vec<Fault>,
}

/// An `Err` is the tracer's trouble, and says nothing about the lab.
pub fn verify(lab: &Lab, tracer: &dyn Tracer) -> Result<Verification, Error> {
    let statements = lab.links.len() + lab.claims.len();
    let mut found = Verification { statements, faults: lab.slips.clone(), ..Verification::default() };
    let mut refusals = Vec::new();
    for (index, input) in lab.inputs.iter().enumerate() {
        match verify_input(lab, index, tracer, &mut found) {
            // An input that borrows a faulty text, or needs the same missing LLVM, has no fault of its own.
            Err(Error::Input { message, line }) if refusals.contains(&(message.clone(), line)) => {}
            Err(Error::Input { message, line }) => {
                let within = line.filter(|_| !input.borrowed).unwrap_or(0);
                let fault = format!("input `{}`: {}", input.name, without_excerpt(&message));
                found.faults.push(Fault::new(input.line + within, fault));
                refusals.push((message, line));
            }
            other => other?,
        }
    }
    found.tasks.sort_by_key(|(id, _)| lab.task(id).map(|task| task.line));
    found.faults.sort_by_key(|fault| fault.line);
    Ok(found)
}

/// Judges small changes of a sound task's solution, and says which of them pass. Only the author can tell whether such a
/// program is wrong. `None` if the task does not open the source, or lets the program do anything.
pub fn try_mutants(lab: &Lab, task: &Task, tracer: &dyn Tracer) -> Result<Option<String>, Error> {
    let Kind::Edit(change @ Change { keep: Keep::Work, .. }) = &task.kind else { return Ok(None) };
    let (Some(solution), Some(start)) = (&change.solution.source, &change.start.source) else { return Ok(None) };
    let input = &lab.inputs[task.input];
    let (mut tried, mut passing) = (0, Vec::new());
    for mutant in mutants::of(solution, start, input.language()) {
        let edit = Edit { source: Some(mutant.source), ..change.solution.clone() };
        match edit_answer(change, input, &edit, tracer)?.response {
            Response::Invalid { .. } => continue,
            Response::Right => passing.push(mutant.line),
            _ => {}
        }
        tried += 1;
    }
    let remedy = if change.samples.is_some() { "a call to `[run]`" } else { "a `[run]`" };
    Ok(match (tried, passing.len()) {
        (0, _) => None,
        (_, 0) => Some(format!("small changes to the solution that pass: none of {tried}")),
        (_, count) => Some(format!(
            "small changes to the solution that pass: {count} of {tried}. If one is wrong, add {remedy} or a goal.\n  {}",
            passing.join("\n  ")
        )),
    })
}

/// A compiler's excerpt is numbered by the lines of the input, which are not those of the lab.
fn without_excerpt(message: &str) -> String {
    let is_excerpt = |line: &&str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
    message.lines().filter(|line| !is_excerpt(line)).collect::<Vec<_>>().join("\n")
}

fn verify_input(lab: &Lab, index: usize, tracer: &dyn Tracer, found: &mut Verification) -> Result<(), Error> {
    let input = &lab.inputs[index];
    let trail = tracer.trace(&input.request)?.trail;
    if let Some(failure) = &trail.run().failure {
        return Err(Error::Input { message: failure.message.clone(), line: None });
    }
    let tasks = || lab.tasks.iter().filter(|task| task.input == index);
    let without_passes =
        tasks().any(|task| task.is_prediction()).then(|| tracer.trace(&input.without_passes())).transpose()?;
    for link in lab.links.iter().filter(|link| link.input == index) {
        let mut check = Check { line: link.line, faults: Vec::new() };
        if check.names(link.line, [&link.query], &[&trail], tracer)? && link.query.rows(&trail)?.is_empty() {
            check.fail(link.line, "this `show:` link finds nothing");
        }
        found.faults.append(&mut check.faults);
    }
    for claim in lab.claims.iter().filter(|claim| claim.input == index) {
        let mut check = Check { line: claim.line, faults: Vec::new() };
        if check.names(claim.line, claim.condition.queries(), &[&trail], tracer)? && !claim.condition.holds(&trail)? {
            check.fail(claim.line, "this claim is not true of the trace");
        }
        found.faults.append(&mut check.faults);
    }
    for task in tasks() {
        let mut check = Check { line: task.line, faults: Vec::new() };
        let shown = match &task.kind {
            Kind::Ask(ask) => check.ask(ask, &trail, tracer),
            Kind::Point(point) if !check.names(point.answer_line, [&point.answer], &[&trail], tracer)? => {
                Ok(String::new())
            }
            Kind::Point(point) => {
                // Before a prediction, students point in a trace without passes.
                if let Some(without_passes) = without_passes.as_ref().filter(|_| point.answer.reads_only_input()) {
                    check.point(point, &without_passes.trail)?;
                }
                check.point(point, &trail)
            }
            Kind::Edit(change) => check.edit(change, input, tracer),
        };
        match shown {
            Ok(shown) if check.faults.is_empty() => found.tasks.push((task.id.clone(), shown)),
            Ok(_) => {}
            Err(Error::Refused(cause) | Error::Input { message: cause, .. }) => check.fail(task.line, cause),
            Err(other) => return Err(other),
        }
        for Fault { line, message } in check.faults {
            let fault = Fault::new(line, format!("task `{}`: {message}", task.id));
            if !found.faults.contains(&fault) {
                found.faults.push(fault);
            }
        }
    }
    Ok(())
}

/// Each answer goes through the code that judges a student's.
struct Check {
    line: u32,
    faults: Vec<Fault>,
}

impl Check {
    /// Whether every name in the queries stands for something.
    fn names<'a>(
        &mut self,
        line: u32,
        queries: impl IntoIterator<Item = &'a Query>,
        trails: &[&Trail],
        tracer: &dyn Tracer,
    ) -> Result<bool, Error> {
        let mut unknown = std::collections::BTreeSet::new();
        for query in queries {
            unknown.extend(names::unknown(query, trails, tracer)?);
        }
        unknown.iter().for_each(|fault| self.fail(line, fault));
        Ok(unknown.is_empty())
    }

    fn ask(&mut self, ask: &Ask, trail: &Trail, tracer: &dyn Tracer) -> Result<String, Error> {
        if !self.names(ask.question_line, ask.question.queries(), &[trail], tracer)? {
            return Ok(String::new());
        }
        let is_right = |text: &str| text_answer(ask, text, trail).map(|outcome| outcome.is_right());
        if !is_right(&ask.solution)? {
            let answers = Vec::from_iter(ask.question.answers(trail)?);
            let real = if answers.is_empty() { "no answer".to_owned() } else { format!("`{}`", answers.join("`, `")) };
            self.fail(self.line, format!("the solution is `{}`, but the trace gives {real}", ask.solution));
        }
        let mut failing = Vec::new();
        for wrong in &ask.wrong {
            if is_right(&wrong.answer)? {
                self.fail(wrong.line, format!("the wrong answer `{}` passes", wrong.answer));
            } else if let (Question::Field(field, _), []) = (&ask.question, &ask.choices[..])
                && let Some(fault) = names::misspelt(field, &wrong.answer, &[trail], tracer)?
            {
                self.fail(wrong.line, fault);
            }
        }
        let is_foreseen = |choice: &String| ask.wrong.iter().any(|wrong| wrong.answer == *choice);
        for choice in ask.choices.iter().filter(|choice| **choice != ask.solution && !is_foreseen(choice)) {
            if is_right(choice)? && is_right(&ask.solution)? {
                let advice = "narrow the query, or leave that choice out";
                self.fail(ask.question_line, format!("the choice `{choice}` is right too; {advice}"));
            }
        }
        let others = match (&ask.choices[..], ask.solution.parse::<u32>()) {
            ([], Ok(number)) => vec![number.wrapping_add(1).to_string()],
            ([], Err(_)) => vec!["none".to_owned()],
            (choices, _) => choices.to_vec(),
        };
        for answer in ask.wrong.iter().map(|wrong| &wrong.answer).chain(&others) {
            if !is_right(answer)? && !failing.contains(answer) {
                failing.push(answer.clone());
            }
        }
        if failing.is_empty() && self.faults.is_empty() {
            self.fail(self.line, "every answer passes");
        }
        let mut typed = ask.question.answers(trail)?;
        typed.retain(|answer| ask.choices.is_empty() && !answer.eq_ignore_ascii_case(&ask.solution));
        let also =
            if typed.is_empty() { String::new() } else { format!(" (or `{}`)", Vec::from_iter(typed).join("`, `")) };
        Ok(format!("`{}`{also} passes; {}", ask.solution, do_not(failing.len(), "other answer")))
    }

    fn point(&mut self, point: &Point, trail: &Trail) -> Result<String, Error> {
        let noun = point.answer.source.singular();
        let (right, wrong): (Vec<_>, Vec<_>) =
            point.answer.unfiltered().rows(trail)?.into_iter().partition(|row| point.answer.admits(row));
        let judged = |rows: &[crate::condition::Row]| {
            let selection = rows.first().and_then(|row| row.place.selection);
            selection.map(|selection| selection_answer(point, selection, trail)).transpose()
        };
        let solution = judged(&right)?.filter(Outcome::is_right);
        if solution.is_none() {
            self.fail(self.line, format!("no {noun} fits the answer"));
        } else if judged(&wrong)?.is_none_or(|outcome| outcome.is_right()) {
            self.fail(self.line, format!("every {noun} fits the answer"));
        }
        for mistake in &point.wrong {
            if right.iter().any(|row| mistake.answer.admits(row)) {
                self.fail(mistake.line, "this wrong answer passes");
            } else if !wrong.iter().any(|row| mistake.answer.admits(row)) {
                self.fail(mistake.line, format!("no {noun} fits this wrong answer"));
            }
        }
        let more = if right.len() > 1 { format!(" (and {} more)", right.len() - 1) } else { String::new() };
        let label = solution.map(|outcome| outcome.answer).unwrap_or_default();
        Ok(format!("{label}{more} passes; {}", do_not(wrong.len(), &format!("other {noun}"))))
    }

    fn edit(&mut self, change: &Change, input: &Input, tracer: &dyn Tracer) -> Result<String, Error> {
        let judged = |edit: &Edit| edit_answer(change, input, edit, tracer).map(|outcome| outcome.response);
        // A goal may name what only the start, or only a wrong edit, has.
        let mut runs = vec![tracer.trace(&input.request)?.trail];
        for edit in [&change.solution].into_iter().chain(change.wrong.iter().map(|wrong| &wrong.answer)) {
            match change.request(input, edit).map(|request| tracer.trace(&request)) {
                Ok(Ok(traced)) => runs.push(traced.trail),
                Err(_) | Ok(Err(Error::Input { .. })) => {}
                Ok(Err(other)) => return Err(other),
            }
        }
        let (runs, response) = (Vec::from_iter(runs.iter().map(|trail| &**trail)), judged(&change.solution)?);
        if matches!(response, Response::Right | Response::Unmet(_)) {
            for goal in &change.goals {
                self.names(goal.line, goal.when.queries(), &runs, tracer)?;
            }
        }
        match response {
            _ if !self.faults.is_empty() => return Ok(String::new()),
            Response::Right => {}
            Response::Unmet(goal) => self.fail(self.line, format!("the solution misses “{}”", change.goals[goal].text)),
            Response::Message(cause) | Response::Invalid { message: cause, .. } => {
                self.fail(self.line, format!("the solution fails: {}", without_excerpt(&cause)));
                return Ok(String::new());
            }
            Response::Foreseen(_) => {}
        }
        if judged(&change.start)? == Response::Right {
            self.fail(self.line, "the starting state already passes");
        }
        for wrong in &change.wrong {
            match judged(&wrong.answer)? {
                Response::Right => self.fail(wrong.line, "this wrong edit passes"),
                // A slip of the author's would otherwise pass for proof that the goals are tight.
                Response::Invalid { message, .. } => {
                    self.fail(wrong.line, format!("this edit cannot run: {}", without_excerpt(&message)));
                }
                _ => {}
            }
        }
        let mut not_run = String::new();
        if let Some(samples) = &change.samples {
            let solution = solution_trace(change, input, tracer)?.trail;
            if let Comparison::NotRun(cause) = samples.compare(&solution, &solution, tracer)? {
                not_run = format!("; `[run]` was not tried: {cause}");
            }
        }
        let shown = match change.wrong.len() {
            0 => "the solution passes; the starting state does not".to_owned(),
            1 => "the solution passes; the starting state and 1 wrong edit do not".to_owned(),
            count => format!("the solution passes; the starting state and {count} wrong edits do not"),
        };
        Ok(shown + &not_run)
    }

    fn fail(&mut self, line: u32, message: impl Into<String>) {
        self.faults.push(Fault::new(line, message));
    }
}

fn do_not(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun} does not") } else { format!("{count} {noun}s do not") }
}
