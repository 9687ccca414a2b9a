//! A teacher's charts and tables, as HTML. Rendering them here keeps the page small.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use labs::{Lab, Task, escape};

use super::chart;
use super::results::{Results, StudentResults, TaskStatus};
use crate::server::Problem;

const COMMON_ANSWERS: usize = 4;

pub fn html(results: &Results) -> Result<String, Problem> {
    let mut html = String::new();
    for lab in &results.labs {
        html += &lab_section(lab, &results.students)?;
    }
    Ok(html + &student_table(results))
}

fn lab_section(lab: &Lab, students: &[StudentResults]) -> Result<String, Problem> {
    let count = |task, status| students.iter().filter(|student| student.status(lab, task) == status).count() as u32;
    let bars: Vec<[u32; 4]> = lab.tasks.iter().map(|task| TaskStatus::ALL.map(|status| count(task, status))).collect();
    let finished = students.iter().filter(|student| solved(student, lab) == lab.tasks.len()).count();
    let mut rows = String::new();
    for ((number, task), [first, later, trying, _]) in (1..).zip(&lab.tasks).zip(&bars) {
        rows += &format!(
            "<tr data-task=\"{}\"><th>{number}</th><td>{}</td><td>{}</td><td>{trying}</td><td>{}</td></tr>",
            task.id,
            task.ask_html(),
            first + later,
            common_answers(lab, task, students),
        );
    }
    let key = |(index, status): (usize, &TaskStatus)| format!("<li class=\"standing-{index}\">{}</li>", status.words());
    Ok(format!(
        "<section class=\"lab-report\"><h2>{title} <span class=\"muted\">{finished} of {total} finished</span></h2>\
         <figure><div class=\"lab-chart\" role=\"img\" aria-label=\"Students by status, for each task\">{chart}</div>\
         <ul class=\"lab-key\">{keys}</ul></figure><table><thead><tr><th></th><th>Task</th><th>Solved</th>\
         <th>Trying</th><th>Common wrong answers</th></tr></thead><tbody>{rows}</tbody></table></section>",
        title = escape(&lab.title),
        total = students.len(),
        chart = chart::svg(&bars).map_err(Problem::internal)?,
        keys = TaskStatus::ALL.iter().enumerate().map(key).collect::<String>(),
    ))
}

/// Each answer counts once for a student, however often they gave it.
fn common_answers(lab: &Lab, task: &Task, students: &[StudentResults]) -> String {
    let mut tally = BTreeMap::<&String, u32>::new();
    for progress in students.iter().filter_map(|student| student.progress(lab, task)) {
        BTreeSet::from_iter(&progress.wrong).into_iter().for_each(|answer| *tally.entry(answer).or_default() += 1);
    }
    let mut tally = Vec::from_iter(tally);
    tally.sort_by_key(|(_, count)| Reverse(*count));
    let item = |(answer, count): &(&String, u32)| {
        format!("<li><code><bdi>{}</bdi></code> <span class=\"muted\">by {count}</span></li>", escape(answer))
    };
    format!("<ul class=\"lab-wrong\">{}</ul>", tally.iter().take(COMMON_ANSWERS).map(item).collect::<String>())
}

fn student_table(results: &Results) -> String {
    let heads: String = results.labs.iter().map(|lab| format!("<th>{}</th>", escape(&lab.title))).collect();
    let mut rows = String::new();
    for (number, student) in (1..).zip(&results.students) {
        rows += &format!("<tr><td>{number}</td><th><bdi>{}</bdi></th>", escape(&student.name));
        for lab in &results.labs {
            let (solved, tasks) = (solved(student, lab), lab.tasks.len());
            rows += &format!("<td><progress value=\"{solved}\" max=\"{tasks}\"></progress> {solved}/{tasks}</td>");
        }
        rows += "</tr>";
    }
    format!(
        "<section class=\"lab-roster\"><h2>Students</h2><div><table><thead><tr><th></th><th>Name</th>{heads}</tr></thead>\
         <tbody>{rows}</tbody></table></div></section>"
    )
}

fn solved(student: &StudentResults, lab: &Lab) -> usize {
    lab.tasks.iter().filter(|task| student.progress(lab, task).is_some_and(|progress| progress.solved)).count()
}
