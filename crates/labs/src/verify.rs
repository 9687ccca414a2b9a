//! Shows that a lab is true of real LLVM: each solution passes, and each start and mistake does not.

use api::lab::Edit;
use trail::Trail;

use crate::judge::{edit_answer, selection_answer, text_answer};
use crate::lab::{Ask, Change, Input, Kind, Point};
use crate::progress::{Outcome, Response};
use crate::{Error, Fault, Lab, Tracer};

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
    let mut found = Verification { statements: lab.links.len() + lab.claims.len(), ..Verification::default() };
    for (index, input) in lab.inputs.iter().enumerate() {
        match verify_input(lab, index, tracer, &mut found) {
            Err(Error::Input { message, line }) => {
                let within = line.filter(|_| !input.borrowed).unwrap_or(0);
                found.faults.push(Fault::new(input.line + within, format!("input `{}`: {message}", input.name)));
            }
            other => other?,
        }
    }
    found.tasks.sort_by_key(|(id, _)| lab.task(id).map(|task| task.line));
    found.faults.sort_by_key(|fault| fault.line);
    Ok(found)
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
        if link.query.rows(&trail)?.is_empty() {
            found.faults.push(Fault::new(link.line, "this `show:` link finds nothing"));
        }
    }
    for claim in lab.claims.iter().filter(|claim| claim.input == index) {
        if !claim.condition.holds(&trail)? {
            found.faults.push(Fault::new(claim.line, "this claim is not true of the trace"));
        }
    }
    for task in tasks() {
        let mut check = TaskCheck { line: task.line, faults: Vec::new() };
        let shown = match &task.kind {
            Kind::Ask(ask) => check.ask(ask, &trail),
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
struct TaskCheck {
    line: u32,
    faults: Vec<Fault>,
}

impl TaskCheck {
    fn ask(&mut self, ask: &Ask, trail: &Trail) -> Result<String, Error> {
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
        if failing.is_empty() {
            self.fail(self.line, "every answer passes");
        }
        Ok(format!("`{}` passes; {}", ask.solution, do_not(failing.len(), "other answer")))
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
        match judged(&change.solution)? {
            Response::Right => {}
            Response::Unmet(goal) => self.fail(self.line, format!("the solution misses “{}”", change.goals[goal].text)),
            Response::Message(cause) | Response::Invalid { message: cause, .. } => {
                self.fail(self.line, format!("the solution fails: {cause}"));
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
                Response::Invalid { message, .. } => self.fail(wrong.line, format!("this edit cannot run: {message}")),
                _ => {}
            }
        }
        Ok(match change.wrong.len() {
            0 => "the solution passes; the starting state does not".to_owned(),
            1 => "the solution passes; the starting state and 1 wrong edit do not".to_owned(),
            count => format!("the solution passes; the starting state and {count} wrong edits do not"),
        })
    }

    fn fail(&mut self, line: u32, message: impl Into<String>) {
        self.faults.push(Fault::new(line, message));
    }
}

fn do_not(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun} does not") } else { format!("{count} {noun}s do not") }
}
