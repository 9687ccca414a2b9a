//! What the lab pages and the server say to each other. None of it holds a condition or a solution.
//!
//! A field named `html` is markup that the server rendered and made safe. All other text is plain.

use serde::{Deserialize, Serialize};

use crate::place::Place;
use model::Language;

/// An entry of `GET /api/v1/labs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct LabTitle {
    pub id: String,
    pub title: String,
}

/// Who is working, and where. It travels in bodies, so that a code is in no URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    /// A class's join token. Without one, the built-in course.
    pub class: Option<String>,
    /// A student's resume code. Without one, no progress yet.
    pub code: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub class: Option<String>,
    pub name: String,
}

/// The labs of a class, or of the course.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shelf {
    pub title: String,
    /// Set if the seat's code is known.
    pub student: Option<String>,
    /// The class is an author's preview.
    pub preview: bool,
    pub labs: Vec<LabCard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabCard {
    pub id: String,
    pub title: String,
    pub summary: String,
    pub minutes: Option<u32>,
    pub tasks: u32,
    pub solved: u32,
}

/// One thing that a student does in a lab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub seat: Seat,
    pub lab: String,
    pub deed: Deed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deed {
    Read,
    ShowInput(String),
    /// The `data-show` number of a link in the text.
    ShowLink(u32),
    /// The place at which a task is done.
    ShowTask(String),
    Hint(String),
    Answer(String, Answer),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Text(String),
    /// The trace that the explorer shows, and the place in it.
    Point(String, Place),
    Edit(Edit),
}

/// The parts of a run that a student may change. `None` is a part that stays as the lab has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub source: Option<String>,
    pub passes: Option<String>,
    /// Separated by white space or commas.
    pub rules: Option<String>,
}

/// The outcome of a [`Move`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub lesson: Lesson,
    pub shown: Option<Shown>,
    /// Whether the seat's code is known.
    pub seated: bool,
    pub next_lab: Option<String>,
    /// Set for a student of a class.
    pub member: Option<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub class_title: String,
    /// The class is an author's preview.
    pub preview: bool,
}

/// What the explorer should show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub trace: String,
    pub place: Option<Place>,
    /// The trace holds the input alone, because a prediction is still open.
    pub input_only: bool,
    pub input: String,
    /// The pipeline, and any rules.
    pub run: String,
    /// It is the student's own edit.
    pub edited: bool,
}

/// As much of a lab as one student may see now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub card: LabCard,
    pub llvm: u32,
    pub parts: Vec<Part>,
    /// More follows an open prediction.
    pub continues: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Html(String),
    Input(InputView),
    Task(Box<TaskView>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputView {
    pub name: String,
    /// Empty if it is that of an earlier input.
    pub source: String,
    pub language: Language,
    pub run: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskView {
    pub id: String,
    pub number: u32,
    /// The name of the input that it is about.
    pub input: String,
    pub ask_html: String,
    pub form: Form,
    pub solved: bool,
    /// The text of the last answer.
    pub answer: String,
    /// Whether it was right. An edit after the task was solved need not be.
    pub right: Option<bool>,
    /// The reply to it; for a right answer, the explanation.
    pub response_html: String,
    pub hints_html: Vec<String>,
    pub hints_left: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Ask {
        predict: bool,
        /// Without choices, the answer is typed.
        choices: Vec<String>,
    },
    /// `block`, `loop` or `instruction`.
    Point(String),
    Edit {
        language: Language,
        start: Edit,
        latest: Option<Edit>,
        /// The line of the latest edit that LLVM refused.
        error_line: Option<u32>,
        /// Each goal's HTML, and whether the latest edit met it.
        goals: Vec<(String, Option<bool>)>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub id: String,
    pub title: String,
    pub html: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewClass {
    pub title: String,
    /// Ids of built-in labs.
    pub course: Vec<String>,
    /// The text of a lab file.
    pub upload: Option<String>,
    /// A short-lived class for its author alone.
    pub preview: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Created {
    Class {
        join: String,
        secret: String,
        first_lab: String,
    },
    /// What is wrong with the uploaded lab, by line.
    Faults(Vec<(u32, String)>),
}

/// What a teacher sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dashboard {
    pub title: String,
    pub join: String,
    pub students: u32,
    /// The charts and tables.
    pub html: String,
}
