//! A lab as its file gives it. It holds the solutions, so nothing here can be serialized.

use std::ops::Range;

use api::lab::{Edit, LabTitle};
use api::place::Tab;
use model::Language;
use model::rule::Rule;
use model::run::TraceRequest;

use crate::condition::{Condition, Query, Question};
use crate::run::Samples;
use crate::{Error, Tracer};

/// A pipeline that runs nothing. Its trace is all that a student gets before a prediction.
const NO_PASSES: &str = "no-op-module";

#[derive(Debug)]
pub struct Lab {
    pub id: String,
    pub title: String,
    pub summary: String,
    pub minutes: Option<u32>,
    pub llvm: u32,
    pub tasks: Vec<Task>,
    pub(crate) parts: Vec<Part>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) links: Vec<Link>,
    pub(crate) claims: Vec<Claim>,
    /// Faults that leave it readable. They fail verification, but a class that already has the lab goes on.
    pub(crate) slips: Vec<Fault>,
}

/// What is wrong with a lab file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Fault {
    pub line: u32,
    pub message: String,
}

#[derive(Debug)]
pub struct Task {
    pub id: String,
    pub line: u32,
    pub(crate) input: usize,
    pub(crate) ask: Prose,
    pub(crate) hints: Vec<Prose>,
    pub(crate) explain: Prose,
    pub(crate) kind: Kind,
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(Prose),
    Input(usize),
    Task(usize),
}

/// Rendered Markdown, and which of the lab's links it holds.
#[derive(Debug, Default)]
pub(crate) struct Prose {
    pub html: String,
    pub links: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Input {
    pub name: String,
    pub line: u32,
    pub request: TraceRequest,
    /// Its source is an earlier input's.
    pub borrowed: bool,
}

/// A `show:` link.
#[derive(Debug)]
pub(crate) struct Link {
    pub line: u32,
    pub input: usize,
    pub query: Query,
    pub tab: Option<Tab>,
}

/// A line of an `assert` block: something that the text says, which only verification reads.
#[derive(Debug)]
pub(crate) struct Claim {
    pub line: u32,
    pub input: usize,
    pub condition: Condition,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Ask(Ask),
    Point(Point),
    Edit(Change),
}

#[derive(Debug)]
pub(crate) struct Ask {
    /// The explorer hides the run until it is answered.
    pub predict: bool,
    pub question: Question,
    pub question_line: u32,
    pub choices: Vec<String>,
    pub solution: String,
    pub wrong: Vec<Wrong<String>>,
}

#[derive(Debug)]
pub(crate) struct Point {
    pub answer: Query,
    pub answer_line: u32,
    pub wrong: Vec<Wrong<Query>>,
}

#[derive(Debug)]
pub(crate) struct Change {
    /// The parts that may be changed, as the input has them.
    pub start: Edit,
    pub goals: Vec<Goal>,
    pub keep: Keep,
    /// The calls on which an edit must do what the solution does.
    pub samples: Option<Samples>,
    pub solution: Edit,
    pub wrong: Vec<Wrong<Edit>>,
}

/// A mistake that the author foresaw.
#[derive(Debug)]
pub(crate) struct Wrong<T> {
    pub line: u32,
    pub answer: T,
    pub says: Prose,
}

#[derive(Debug)]
pub(crate) struct Goal {
    /// That of its condition.
    pub line: u32,
    /// As written, for the teacher's tables.
    pub text: String,
    pub says: Prose,
    pub when: Condition,
    pub otherwise: Prose,
}

/// What an edit of the source must leave in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Keep {
    #[default]
    Work,
    Loop,
}

impl Lab {
    pub fn listing(&self) -> LabTitle {
        LabTitle { id: self.id.clone(), title: self.title.clone() }
    }

    /// Fails if the tracer lacks the lab's LLVM.
    pub fn try_first_input(&self, tracer: &dyn Tracer) -> Result<(), Error> {
        self.inputs.first().map_or(Ok(()), |input| tracer.trace(&input.request).map(drop))
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }
}

impl Fault {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        Fault { line, message: message.into() }
    }
}

impl Task {
    pub fn kind_name(&self) -> &'static str {
        match &self.kind {
            Kind::Ask(Ask { predict: true, .. }) => "predict",
            Kind::Ask(_) => "question",
            Kind::Point(_) => "point",
            Kind::Edit(_) => "edit",
        }
    }

    /// The question, as safe HTML.
    pub fn ask_html(&self) -> &str {
        &self.ask.html
    }

    pub fn is_prediction(&self) -> bool {
        matches!(self.kind, Kind::Ask(Ask { predict: true, .. }))
    }
}

impl Input {
    pub fn language(&self) -> Language {
        self.request.language.unwrap_or(Language::Ir)
    }

    /// The same input with no pass run on it.
    pub fn without_passes(&self) -> TraceRequest {
        TraceRequest { passes: Some(NO_PASSES.to_owned()), rules: Vec::new(), ..self.request.clone() }
    }
}

impl Change {
    /// The run that `edit` asks for. A part that the task does not open stays as it is.
    pub fn request(&self, input: &Input, edit: &Edit) -> Result<TraceRequest, String> {
        let mut request = input.request.clone();
        if let (Some(_), Some(source)) = (&self.start.source, &edit.source) {
            request.source.clone_from(source);
        }
        if let (Some(_), Some(passes)) = (&self.start.passes, &edit.passes) {
            if passes.trim().is_empty() {
                return Err("The pipeline is empty. Name at least one pass.".to_owned());
            }
            request.passes = Some(passes.trim().to_owned());
        }
        if let (Some(_), Some(rules)) = (&self.start.rules, &edit.rules) {
            request.rules = parse_rules(rules)?;
        }
        Ok(request)
    }
}

pub(crate) fn parse_rules(text: &str) -> Result<Vec<Rule>, String> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|rule| !rule.is_empty()).map(str::parse).collect()
}

pub(crate) fn rules_text(rules: &[Rule]) -> String {
    rules.iter().map(Rule::to_string).collect::<Vec<_>>().join(" ")
}

/// A run's pipeline and rules, for a caption.
pub(crate) fn run_text(request: &TraceRequest) -> String {
    let passes = request.passes.as_deref().unwrap_or_default();
    if request.rules.is_empty() { passes.to_owned() } else { format!("{passes} with {}", rules_text(&request.rules)) }
}
