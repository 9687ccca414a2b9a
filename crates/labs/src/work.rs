//! Keeps an edit from meeting its goals by removing the program.
//!
//! A function's work is its loops, its calls, and its loads and stores of anything but local variables.
//! An edit must keep whatever both the starting input and the reference solution have: as much of it
//! in the source, and some of it after the pipeline, so that code which is merely made dead counts as gone.

use std::collections::BTreeMap;

use trail::Trail;

use crate::condition::{Moment, Query, Row, Source, Value};
use crate::lab::Keep;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Function,
    Loop,
    /// An opcode or a call, and whether only those inside loops count.
    Operation {
        what: String,
        in_loop: bool,
    },
}

type Work = BTreeMap<(String, Item), u32>;

/// What the edit has lost, as a sentence for the student.
pub(crate) fn lost(keep: Keep, start: &Trail, solution: &Trail, edit: &Trail) -> Result<Option<String>, trail::Error> {
    for moment in [Moment::Input, Moment::End] {
        let [start, solution, edit] = [start, solution, edit].map(|trail| work(trail, &moment));
        let (solution, edit) = (solution?, edit?);
        for (key, count) in start? {
            let (function, item) = &key;
            let counts = matches!((keep, &moment), (Keep::Work, Moment::Input));
            let needed = count.min(solution.get(&key).copied().unwrap_or(0)).min(if counts { u32::MAX } else { 1 });
            let found = edit.get(&key).copied().unwrap_or(0);
            if found < needed && (keep == Keep::Work || !matches!(item, Item::Operation { .. })) {
                return Ok(Some(complaint(function, item, &moment)));
            }
        }
    }
    Ok(None)
}

fn work(trail: &Trail, moment: &Moment) -> Result<Work, trail::Error> {
    let rows = |source| Query { source, at: Some(moment.clone()), filters: Vec::new() }.rows(trail);
    let mut work = Work::new();
    let mut add = |row: &Row, item| *work.entry((row.words("function").concat(), item)).or_default() += 1;
    rows(Source::Loops)?.iter().for_each(|row| add(row, Item::Loop));
    for row in &rows(Source::Instructions)? {
        let what = match (row.words("opcode").concat(), row.words("calls").concat()) {
            (opcode, _) if matches!(&*opcode, "load" | "store") && row.words("stack") == ["no"] => opcode,
            (_, callee) if !callee.is_empty() && !callee.starts_with("llvm.") => format!("call to `{callee}`"),
            _ => continue,
        };
        if !matches!(row.field("depth"), Some(Value::Number(0))) {
            add(row, Item::Operation { what: what.clone(), in_loop: true });
        }
        add(row, Item::Operation { what, in_loop: false });
    }
    rows(Source::Blocks)?.iter().filter(|row| row.words("role").contains(&"entry".to_owned())).for_each(|row| {
        add(row, Item::Function);
    });
    Ok(work)
}

fn complaint(function: &str, item: &Item, moment: &Moment) -> String {
    let thing = match item {
        Item::Function => return format!("The function `{function}` is gone. Keep it, under that name."),
        Item::Loop => format!("a loop from `{function}`"),
        Item::Operation { what, in_loop: true } => format!("a {what} from a loop of `{function}`"),
        Item::Operation { what, in_loop: false } => format!("a {what} from `{function}`"),
    };
    match moment {
        Moment::Input => format!("Your edit removes {thing}. The program must still do its work."),
        _ => format!("After your edit, the optimizer removes {thing}. The program must still do its work."),
    }
}
