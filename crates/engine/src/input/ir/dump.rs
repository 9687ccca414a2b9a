//! The output of `-print-after-all` and its kin: many dumps, of which one is taken.

use std::collections::HashSet;
use std::ops::Range;

use model::NoteKind;

use super::defined_function;
use crate::input::brief;
use crate::input::document::{Document, line_number};
use crate::{Error, Result};

const ADVICE: &str = "Dump again with `-print-module-scope` (in clang, `-mllvm -print-module-scope`)";

struct Dump {
    /// "After InstCombinePass on f". Output that follows the last dump has none.
    title: Option<String>,
    lines: Range<usize>,
    has_function: bool,
    is_module: bool,
    is_loop: bool,
}

pub(super) fn choose(document: &mut Document) -> Result<()> {
    let dumps = dumps(document);
    let whole: Vec<_> = dumps.iter().filter(|dump| dump.has_function).collect();
    let Some(chosen) = whole.iter().find(|dump| dump.is_module && dump.title.is_some()).or(whole.first()) else {
        let Some(dump) = dumps.iter().find(|dump| dump.is_loop) else { return Ok(()) };
        let message = format!("this is a dump of one loop, which is not a whole function. {ADVICE}.");
        return Err(Error::input(message).at(line_number(dump.lines.start)));
    };
    let mut names = HashSet::new();
    let repeats = dumps.len() > 1 && !document.lines().filter_map(defined_function).all(|name| names.insert(name));
    // `-print-changed` follows the module with banners alone, or with parts of functions.
    let has_scraps = chosen.title.is_some() && dumps.iter().any(|dump| dump.title.is_some() && !dump.has_function);
    if repeats || has_scraps || dumps.iter().any(|dump| dump.is_loop) {
        let banner = usize::from(chosen.title.is_some());
        document.keep_only(std::slice::from_ref(&(chosen.lines.start + banner..chosen.lines.end)));
        let count = dumps.iter().filter(|dump| dump.has_function || dump.is_loop || dump.title.is_some()).count();
        let message = match &chosen.title {
            Some(title) => format!("Of {count} dumps, took “{title}”. To trace another, give it alone."),
            None => format!("Of {count} modules or dumps, took the first. To trace another, give it alone."),
        };
        document.note_repair(chosen.lines.start, message);
    }
    if chosen.title.is_some() && !chosen.is_module {
        let message = format!("A dump of one function lacks its module's target, metadata and attributes. {ADVICE}.");
        document.note(NoteKind::Incomplete, Some(chosen.lines.start), message);
    }
    Ok(())
}

fn dumps(document: &Document) -> Vec<Dump> {
    let new = |title, at| Dump { title, lines: at..at, has_function: false, is_module: false, is_loop: false };
    let (mut dumps, mut open) = (Vec::new(), new(None, 0));
    for (index, line) in document.lines().enumerate() {
        let line = line.trim_start();
        let title = title(line);
        let starts_module = ["; ModuleID", "source_filename", "target datalayout", "target triple"]
            .iter()
            .any(|start| line.starts_with(start));
        if title.is_some() || starts_module && (open.has_function || open.is_loop) {
            dumps.push(std::mem::replace(&mut open, new(title, index)));
        }
        open.lines.end = index + 1;
        open.is_module |= starts_module;
        open.has_function |= defined_function(line).is_some();
        open.is_loop |= !open.has_function && matches!(line.trim_end(), "; Preheader:" | "; Loop:" | "; Exit blocks");
    }
    dumps.push(open);
    // A comment above a function can read like a loop's dump.
    dumps.iter_mut().for_each(|dump| dump.is_loop &= !dump.has_function);
    dumps
}

fn title(line: &str) -> Option<String> {
    let banner = line.trim_start_matches([';', '#', ' ']).strip_prefix("*** IR ")?;
    Some(brief(banner.split("***").next()?.trim_start_matches("Dump")))
}
