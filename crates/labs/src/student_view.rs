//! A lab as one student may see it now. Everything that leaves for a student's browser is made here.
//!
//! The text stops at an open prediction, and that input's explorer gets a trace in which no pass has
//! run. So the answer is not merely hidden in the page: the page does not have it.

use std::collections::BTreeMap;

use api::lab::{self as wire, Answer, Form, InputView, LabCard, Lesson, Shown, TaskView};
use api::place::{Place, Tab};
use model::run::TraceRequest;
use trail::Trail;

use crate::condition::{Moment, Query, Source};
use crate::judge::{self, refused};
use crate::lab::{Change, Kind, Part, Prose, run_text};
use crate::markdown::{escape, paragraph};
use crate::progress::{Outcome, Response};
use crate::{Error, Lab, Progress, Task, Tracer};

pub struct StudentView<'a> {
    pub lab: &'a Lab,
    /// By task id.
    pub progress: &'a BTreeMap<String, Progress>,
}

impl<'a> StudentView<'a> {
    pub fn card(&self) -> LabCard {
        let Lab { id, title, summary, minutes, tasks, .. } = self.lab;
        LabCard {
            id: id.clone(),
            title: title.clone(),
            summary: summary.clone(),
            minutes: *minutes,
            tasks: tasks.len() as u32,
            solved: tasks.iter().filter(|task| self.of(task).is_some_and(|progress| progress.solved)).count() as u32,
        }
    }

    pub fn lesson(&self) -> Lesson {
        let part = |part: &Part| match part {
            Part::Text(prose) => wire::Part::Html(prose.html.clone()),
            Part::Input(index) => {
                let input = &self.lab.inputs[*index];
                let source = if input.borrowed { String::new() } else { input.request.source.clone() };
                wire::Part::Input(InputView {
                    name: input.name.clone(),
                    source,
                    language: input.language(),
                    run: run_text(&input.request),
                })
            }
            Part::Task(index) => wire::Part::Task(Box::new(self.task_view(*index))),
        };
        let parts: Vec<_> = self.parts().iter().map(part).collect();
        Lesson { card: self.card(), llvm: self.lab.llvm, continues: parts.len() < self.lab.parts.len(), parts }
    }

    /// A task that the student has reached.
    pub fn task(&self, id: &str) -> Result<&'a Task, Error> {
        let reached = self.parts().iter().filter_map(|part| self.task_at(part)).find(|task| task.id == id);
        reached.ok_or_else(|| refused("This lab has no such task, or it follows a prediction that is still open."))
    }

    pub fn judge(&self, id: &str, answer: &Answer, tracer: &dyn Tracer) -> Result<Outcome, Error> {
        let task = self.task(id)?;
        judge::judge(task, &self.lab.inputs[task.input], &self.in_view(task.input), answer, tracer)
    }

    /// An input, as it is before any pass.
    pub fn show_input(&self, name: &str, tracer: &dyn Tracer) -> Result<Shown, Error> {
        let named = |part: &Part| match part {
            Part::Input(index) if self.lab.inputs[*index].name == name => Some(*index),
            _ => None,
        };
        let input = self.parts().iter().find_map(named).ok_or_else(|| refused("This lab has no such input."))?;
        self.show(input, None, tracer)
    }

    pub fn show_link(&self, number: usize, tracer: &dyn Tracer) -> Result<Shown, Error> {
        let mut visible = self.parts().iter().flat_map(|part| match (part, self.task_at(part)) {
            (Part::Text(prose), _) => vec![prose],
            (_, Some(task)) => self.visible_texts(task),
            _ => Vec::new(),
        });
        if !visible.any(|prose| prose.links.contains(&number)) {
            return Err(refused("This lab has no such link."));
        }
        let link = &self.lab.links[number];
        if self.hides_passes(link.input) && !link.query.reads_only_input() {
            return Err(refused("That would give away a prediction that is still open. Make it first."));
        }
        let shown = self.show(link.input, Some(&link.query), tracer)?;
        Ok(Shown { place: shown.place.map(|place| Place { tab: link.tab.unwrap_or(place.tab), ..place }), ..shown })
    }

    /// Where a task is done: a point task's moment with nothing selected, or the student's own edit.
    pub fn show_task(&self, id: &str, tracer: &dyn Tracer) -> Result<Shown, Error> {
        let task = self.task(id)?;
        let input = &self.lab.inputs[task.input];
        match (&task.kind, self.of(task).and_then(|progress| progress.latest.as_ref())) {
            (Kind::Point(point), _) => {
                let shown = self.show(task.input, Some(&point.answer), tracer)?;
                Ok(Shown { place: shown.place.map(|place| Place { selection: None, ..place }), ..shown })
            }
            (Kind::Edit(change), Some(latest @ Outcome { edit: Some(edit), .. })) if latest.ran_an_edit() => {
                let request = change.request(input, edit).map_err(Error::Refused)?;
                let traced = tracer.trace(&request)?;
                let goal = if let Response::Unmet(goal) = latest.response {
                    change.goals.get(goal)
                } else {
                    change.goals.last()
                };
                let place = goal.and_then(|goal| goal.when.first_query()).map(|query| place_of(query, &traced.trail));
                let (place, input) = (place.transpose()?, input.name.clone());
                Ok(Shown { trace: traced.id, place, input_only: false, input, run: run_text(&request), edited: true })
            }
            // A prediction that has been made opens at what it was about.
            (Kind::Ask(ask), Some(_)) if ask.predict && !self.hides_passes(task.input) => {
                self.show(task.input, ask.question.subject(), tracer)
            }
            _ => self.show(task.input, None, tracer),
        }
    }

    fn show(&self, index: usize, query: Option<&Query>, tracer: &dyn Tracer) -> Result<Shown, Error> {
        let input = &self.lab.inputs[index];
        let traced = tracer.trace(&self.in_view(index))?;
        let place = match query {
            Some(query) => place_of(query, &traced.trail)?,
            None => Place { tab: self.first_tab(index), ..Place::default() },
        };
        Ok(Shown {
            trace: traced.id,
            place: Some(place),
            input_only: self.hides_passes(index),
            input: input.name.clone(),
            run: run_text(&input.request),
            edited: false,
        })
    }

    /// The tab that suits the next thing to do with an input.
    fn first_tab(&self, input: usize) -> Tab {
        let unsolved = |task: &&Task| task.input == input && self.of(task).is_none_or(|progress| !progress.solved);
        let subject = self.lab.tasks.iter().find(unsolved).and_then(|task| match &task.kind {
            Kind::Ask(ask) => ask.question.subject(),
            Kind::Point(point) => Some(&point.answer),
            Kind::Edit(_) => None,
        });
        if subject.is_some_and(|query| query.source == Source::Instructions) { Tab::Ir } else { Tab::Cfg }
    }

    /// Up to the first open prediction, and any predictions directly after it.
    fn parts(&self) -> &'a [Part] {
        let parts = &self.lab.parts;
        let open = parts.iter().position(|part| self.task_at(part).is_some_and(|task| self.is_open(task)));
        let Some(open) = open else { return parts };
        let run = parts[open..].iter().take_while(|part| self.task_at(part).is_some_and(Task::is_prediction));
        &parts[..open + run.count()]
    }

    fn task_at(&self, part: &Part) -> Option<&'a Task> {
        match part {
            Part::Task(index) => self.lab.tasks.get(*index),
            _ => None,
        }
    }

    fn of(&self, task: &Task) -> Option<&'a Progress> {
        self.progress.get(&task.id)
    }

    fn is_open(&self, task: &Task) -> bool {
        task.is_prediction() && self.of(task).is_none_or(|progress| progress.attempts == 0)
    }

    fn hides_passes(&self, input: usize) -> bool {
        self.lab.tasks.iter().any(|task| task.input == input && self.is_open(task))
    }

    fn in_view(&self, index: usize) -> TraceRequest {
        let input = &self.lab.inputs[index];
        if self.hides_passes(index) { input.without_passes() } else { input.request.clone() }
    }

    fn hints(&self, task: &'a Task) -> &'a [Prose] {
        &task.hints[..task.hints.len().min(self.of(task).map_or(0, |progress| progress.hints as usize))]
    }

    /// The author's own words in reply to the latest answer.
    fn reply(&self, task: &'a Task) -> Option<&'a Prose> {
        match (&self.of(task)?.latest.as_ref()?.response, &task.kind) {
            (Response::Right, _) => Some(&task.explain),
            (Response::Foreseen(index), Kind::Ask(ask)) => ask.wrong.get(*index).map(|wrong| &wrong.says),
            (Response::Foreseen(index), Kind::Point(point)) => point.wrong.get(*index).map(|wrong| &wrong.says),
            (Response::Unmet(index), Kind::Edit(change)) => change.goals.get(*index).map(|goal| &goal.otherwise),
            _ => None,
        }
    }

    fn visible_texts(&self, task: &'a Task) -> Vec<&'a Prose> {
        let mut visible_texts: Vec<_> =
            [&task.ask].into_iter().chain(self.hints(task)).chain(self.reply(task)).collect();
        if let Kind::Edit(change) = &task.kind {
            visible_texts.extend(change.goals.iter().map(|goal| &goal.says));
        }
        visible_texts
    }

    fn task_view(&self, index: usize) -> TaskView {
        let task = &self.lab.tasks[index];
        let latest = self.of(task).and_then(|progress| progress.latest.as_ref());
        let response = latest.map(|latest| &latest.response);
        let form = match &task.kind {
            Kind::Ask(ask) => Form::Ask { predict: ask.predict, choices: ask.choices.clone() },
            Kind::Point(point) => Form::Point(point.answer.source.singular().to_owned()),
            Kind::Edit(change) => Form::Edit {
                language: self.lab.inputs[task.input].language(),
                start: change.start.clone(),
                latest: latest.and_then(|latest| latest.edit.clone()),
                error_line: if let Some(Response::Invalid { line, .. }) = response { *line } else { None },
                goals: checklist(change, latest),
            },
        };
        let response_html = match response {
            Some(Response::Message(message)) => paragraph(message),
            Some(Response::Invalid { message, line }) => {
                let place = line.map(|line| format!("Line {line}: ")).unwrap_or_default();
                format!("<pre>{place}{}</pre>", escape(message))
            }
            _ => self.reply(task).map(|prose| prose.html.clone()).unwrap_or_default(),
        };
        TaskView {
            id: task.id.clone(),
            number: index as u32 + 1,
            input: self.lab.inputs[task.input].name.clone(),
            ask_html: task.ask.html.clone(),
            form,
            solved: self.of(task).is_some_and(|progress| progress.solved),
            answer: latest.map(|latest| latest.answer.clone()).unwrap_or_default(),
            right: latest.map(Outcome::is_right),
            response_html,
            hints_html: self.hints(task).iter().map(|hint| hint.html.clone()).collect(),
            hints_left: (task.hints.len() - self.hints(task).len()) as u32,
        }
    }
}

/// Each goal as HTML, and whether the latest edit met it.
fn checklist(change: &Change, latest: Option<&Outcome>) -> Vec<(String, Option<bool>)> {
    let met = |at: usize| latest.and_then(|latest| latest.goals.get(at).copied());
    let mut goals: Vec<_> = change.goals.iter().map(|goal| goal.says.html.clone()).collect();
    if change.samples.is_some() {
        let was_not_run = latest.is_some_and(Outcome::is_right) && met(goals.len()).is_none();
        let caveat = if was_not_run { " This server cannot run programs, so that was not checked." } else { "" };
        goals.push(paragraph(&format!("It computes the right thing when it is run on sample arguments.{caveat}")));
    }
    goals.into_iter().enumerate().map(|(at, goal)| (goal, met(at))).collect()
}

/// The query's first row; without one, where such a row would be.
fn place_of(query: &Query, trail: &Trail) -> Result<Place, trail::Error> {
    if let Some(row) = query.rows(trail)?.first() {
        return Ok(row.place);
    }
    let step = query.at.as_ref().unwrap_or(&Moment::End).step(trail)?.unwrap_or_default();
    let tab = match query.source {
        Source::Instructions => Tab::Ir,
        Source::Verdicts => Tab::Source,
        _ => Tab::Cfg,
    };
    Ok(Place { step, tab, ..Place::default() })
}
