//! A class's results, and their export as CSV.

use std::sync::Arc;

use labs::{Lab, Progress, Task};

use super::store::{self, Class, Work};
use super::student::labs_of;
use crate::server::{AppState, Problem};

pub struct Results {
    pub labs: Vec<Arc<Lab>>,
    /// In the order in which they joined.
    pub students: Vec<StudentResults>,
}

pub struct StudentResults {
    pub name: String,
    work: Work,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskStatus {
    /// Right at the first attempt.
    FirstTry,
    Solved,
    Trying,
    NotStarted,
}

impl Results {
    pub async fn load(state: &AppState, class: &Class) -> Result<Self, Problem> {
        let labs = labs_of(state, Some(class), None).await?;
        let students = store::students(state.pool(), class).await?;
        let mut work = store::work_of_class(state.pool(), class).await?;
        let student = |(id, name)| StudentResults { name, work: work.remove(&id).unwrap_or_default() };
        Ok(Results { labs, students: students.into_iter().map(student).collect() })
    }

    /// A row for each student and task. Names can repeat, so each student also has a number.
    pub fn csv(&self) -> csv::Result<Vec<u8>> {
        // Without a byte-order mark, Excel does not read the names as UTF-8.
        let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
        writer.write_record([
            "student",
            "name",
            "lab",
            "task",
            "kind",
            "result",
            "attempts",
            "hints",
            "wrong_answers",
        ])?;
        let untouched = Progress::default();
        for (number, student) in (1u32..).zip(&self.students) {
            for (lab, task) in self.labs.iter().flat_map(|lab| lab.tasks.iter().map(move |task| (lab, task))) {
                let progress = student.progress(lab, task).unwrap_or(&untouched);
                let result = match student.status(lab, task) {
                    TaskStatus::FirstTry | TaskStatus::Solved => "solved",
                    TaskStatus::Trying => "unsolved",
                    TaskStatus::NotStarted => "not started",
                };
                writer.write_record([
                    &number.to_string(),
                    &inert(&student.name),
                    &lab.id,
                    &task.id,
                    task.kind_name(),
                    result,
                    &progress.attempts.to_string(),
                    &progress.hints.to_string(),
                    &inert(&progress.wrong.join(" | ")),
                ])?;
            }
        }
        writer.into_inner().map_err(|error| error.into_error().into())
    }
}

impl StudentResults {
    pub fn progress(&self, lab: &Lab, task: &Task) -> Option<&Progress> {
        self.work.get(&lab.id)?.get(&task.id)
    }

    pub fn status(&self, lab: &Lab, task: &Task) -> TaskStatus {
        match self.progress(lab, task) {
            Some(Progress { solved: true, attempts: 1, .. }) => TaskStatus::FirstTry,
            Some(Progress { solved: true, .. }) => TaskStatus::Solved,
            Some(_) => TaskStatus::Trying,
            None => TaskStatus::NotStarted,
        }
    }
}

impl TaskStatus {
    pub const ALL: [TaskStatus; 4] =
        [TaskStatus::FirstTry, TaskStatus::Solved, TaskStatus::Trying, TaskStatus::NotStarted];

    pub fn words(self) -> &'static str {
        match self {
            TaskStatus::FirstTry => "right first time",
            TaskStatus::Solved => "solved later",
            TaskStatus::Trying => "trying",
            TaskStatus::NotStarted => "not started",
        }
    }
}

/// Puts `'` before whatever a spreadsheet would take for a formula. In many countries a spreadsheet
/// splits a line at `;`, so a cell can start there too.
fn inert(text: &str) -> String {
    let mut safe = String::new();
    let mut at_start = true;
    for c in text.chars() {
        if at_start && matches!(c, '=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠') {
            safe.push('\'');
        }
        at_start = c == ';' || c.is_control() || (at_start && (c.is_whitespace() || matches!(c, '"' | '\u{feff}')));
        safe.push(c);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn no_cell_starts_a_formula() {
        for (text, safe) in [
            ("=1+1", "'=1+1"),
            (" @A1", " '@A1"),
            ("-2", "'-2"),
            ("＋1", "'＋1"),
            ("a;\"=1", "a;\"'=1"),
            ("Anne-Marie, a=b", "Anne-Marie, a=b"),
        ] {
            assert_eq!(inert(text), safe);
        }
    }
}
