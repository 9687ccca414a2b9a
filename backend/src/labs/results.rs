//! A class's results, and their export as CSV.

use std::sync::Arc;

use labs::{Lab, Progress, Task};

use super::store::{self, Class, Work};
use super::student::labs_of;
use crate::server::{AppState, Problem};

pub struct Results {
    pub labs: Vec<Arc<Lab>>,
    /// In the order in which they joined.
    pub students: Vec<Pupil>,
}

pub struct Pupil {
    pub name: String,
    work: Work,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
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
        let pupil = |(id, name)| Pupil { name, work: work.remove(&id).unwrap_or_default() };
        Ok(Results { labs, students: students.into_iter().map(pupil).collect() })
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
        for (number, pupil) in (1u32..).zip(&self.students) {
            for (lab, task) in self.labs.iter().flat_map(|lab| lab.tasks.iter().map(move |task| (lab, task))) {
                let progress = pupil.progress(lab, task).unwrap_or(&untouched);
                let result = match pupil.standing(lab, task) {
                    Standing::FirstTry | Standing::Solved => "solved",
                    Standing::Trying => "unsolved",
                    Standing::NotStarted => "not started",
                };
                writer.write_record([
                    &number.to_string(),
                    &inert(&pupil.name),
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

impl Pupil {
    pub fn progress(&self, lab: &Lab, task: &Task) -> Option<&Progress> {
        self.work.get(&lab.id)?.get(&task.id)
    }

    pub fn standing(&self, lab: &Lab, task: &Task) -> Standing {
        match self.progress(lab, task) {
            Some(Progress { solved: true, attempts: 1, .. }) => Standing::FirstTry,
            Some(Progress { solved: true, .. }) => Standing::Solved,
            Some(_) => Standing::Trying,
            None => Standing::NotStarted,
        }
    }
}

impl Standing {
    pub const ALL: [Standing; 4] = [Standing::FirstTry, Standing::Solved, Standing::Trying, Standing::NotStarted];

    pub fn words(self) -> &'static str {
        match self {
            Standing::FirstTry => "right first time",
            Standing::Solved => "solved later",
            Standing::Trying => "trying",
            Standing::NotStarted => "not started",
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
