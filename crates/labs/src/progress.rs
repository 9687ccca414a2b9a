//! One student's work on one task. It is stored as JSON, so a change to it needs a new `format`.

use api::lab::Edit;
use serde::{Deserialize, Serialize};

use crate::Task;

const FORMAT: u32 = 1;
/// Later wrong answers are counted, but not kept.
const MAX_WRONG: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    format: u32,
    pub solved: bool,
    /// Answers up to and including the first right one.
    pub attempts: u32,
    /// Hints taken before that.
    pub hints: u32,
    pub wrong: Vec<String>,
    pub(crate) latest: Option<Outcome>,
}

/// An answer, judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The answer in one line.
    pub(crate) answer: String,
    pub(crate) response: Response,
    pub(crate) edit: Option<Edit>,
    /// Which goals the edit met, and last whether it passed the sample calls. It stops where the judging did.
    pub(crate) goals: Vec<bool>,
}

/// It points into the lab and holds no HTML, so nothing that is stored reaches a page unescaped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Response {
    Right,
    /// One of the task's `[[wrong]]`.
    Foreseen(usize),
    /// The first goal that was missed.
    Unmet(usize),
    /// Backticks enclose code.
    Message(String),
    /// LLVM refused the edit.
    Invalid {
        message: String,
        line: Option<u32>,
    },
}

impl Progress {
    pub fn from_json(json: &str) -> Result<Self, String> {
        let progress: Progress = serde_json::from_str(json).map_err(|error| format!("stored progress: {error}"))?;
        match progress.format {
            FORMAT => Ok(progress),
            other => Err(format!("stored progress has format {other}, and this Passtrail reads format {FORMAT}")),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("progress is plain data")
    }

    /// A student may go on editing after a right answer. That changes none of their results.
    pub fn record(&mut self, outcome: &Outcome) {
        if !self.solved {
            self.attempts = self.attempts.saturating_add(1);
            self.solved = outcome.is_right();
            if !self.solved && self.wrong.len() < MAX_WRONG {
                self.wrong.push(outcome.answer.clone());
            }
        } else if outcome.edit.is_none() {
            return;
        }
        self.latest = Some(outcome.clone());
    }

    pub fn take_hint(&mut self, task: &Task) {
        if !self.solved && (self.hints as usize) < task.hints.len() {
            self.hints += 1;
        }
    }
}

impl Default for Progress {
    fn default() -> Self {
        Progress { format: FORMAT, solved: false, attempts: 0, hints: 0, wrong: Vec::new(), latest: None }
    }
}

impl Outcome {
    pub(crate) fn new(answer: String, response: Response) -> Self {
        Outcome { answer, response, edit: None, goals: Vec::new() }
    }

    /// Whether there is a trace of the student's own to look at.
    pub fn ran_an_edit(&self) -> bool {
        self.edit.is_some() && !matches!(self.response, Response::Invalid { .. })
    }

    pub(crate) fn is_right(&self) -> bool {
        self.response == Response::Right
    }
}
