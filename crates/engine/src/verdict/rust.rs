//! Rust's hints: `assert_unchecked`, `#[inline]` and `#[cold]`. The first is an assume like any other. The attributes are
//! judged by the inliner's remarks, and by the calls that are left at the end.

use ir::{Node, Position, RemarkKind};
use model::location::plain_path;
use model::verdict::Outcome;
use model::{GlobalId, StepId};

use super::hint::{Ask, Hint, Inlining};
use super::source::Source;
use super::{Decision, Evidence};
use crate::input::brief;
use crate::input::rust::without_comments_or_strings;

const MOST_HINTS: usize = 20_000;
/// How many bytes may lie between an attribute and its `fn`, or a call's parentheses.
const FARTHEST: usize = 4000;

pub(crate) fn scan(text: &str) -> Source {
    let code = without_comments_or_strings(text);
    let line_ends: Vec<_> = code.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |at: usize| line_ends.partition_point(|&end| end < at) as u32 + 1;
    let ahead = |at: usize| &code[at..code.floor_char_boundary(at + FARTHEST)];
    let hint = |at: usize, length: usize, ask, lines: std::ops::RangeInclusive<u32>| Hint {
        file: None,
        line: line_of(at),
        included_at: 0,
        text: brief(&text[at..at + length].split_whitespace().collect::<Vec<_>>().join(" ")),
        ask,
        extent: lines.clone(),
        lines,
        named_in: Vec::new(),
    };
    let attributes = code.match_indices("#[").filter_map(|(at, _)| {
        let (attribute, rest) = ahead(at).split_once(']')?;
        let ask = match attribute[2..].replace(char::is_whitespace, "").as_str() {
            "inline" => Ask::Inline(Inlining::Suggested),
            "inline(always)" => Ask::Inline(Inlining::Always),
            "inline(never)" => Ask::Inline(Inlining::Never),
            "cold" => Ask::Cold,
            _ => return None,
        };
        // Debug info gives a function the line of its first qualifier or of `fn`.
        let keyword = rest.split(['{', ';']).next()?.find("fn ")?;
        Some(hint(at, attribute.len() + 1, ask, line_of(at)..=line_of(at + attribute.len() + 1 + keyword)))
    });
    let assertions = code.match_indices("assert_unchecked(").filter_map(|(at, _)| {
        let mut depth = 0;
        let length = 1 + ahead(at).find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        })?;
        Some(hint(at, length, Ask::Assume { may_have_effects: false }, line_of(at)..=line_of(at + length - 1)))
    });
    let mut hints: Vec<_> = attributes.chain(assertions).take(MOST_HINTS).collect();
    hints.sort_by_key(|hint| hint.line);
    Source { hints, headers: Vec::new() }
}

/// What happened to the calls of one source function, in all its instances.
struct Calls<'a> {
    inlined: Vec<StepId>,
    left: usize,
    /// The inliner's last word on a call that it left.
    refusal: Option<(StepId, &'a str)>,
}

impl Evidence<'_> {
    /// For a hint that has no annotation.
    pub(super) fn rust_hint(&self, hint: &Hint) -> Decision {
        if matches!(hint.ask, Ask::Assume { .. }) {
            let message = "rustc put no assumption in the IR for it: its condition is a constant, or its function has \
                           no code in this crate.";
            return Decision::new(Outcome::Removed, None, message);
        }
        let instances = self.instances(hint);
        let Some(&first) = instances.first() else { return self.without_instance(hint) };
        let calls = self.calls(&instances);
        let decision = match hint.ask {
            Ask::Inline(Inlining::Never) => self.kept_out_of_line(&calls),
            Ask::Cold => self.cold(first, &calls),
            _ => self.inlined(&calls),
        };
        self.unless_stopped(decision).in_function(first)
    }

    fn without_instance(&self, hint: &Hint) -> Decision {
        let tables = &self.conclusions.tables;
        let is_described = (0..tables.nodes.len()).map(model::NodeId::after).any(|id| {
            matches!(tables.node(id), Some(Node::Special { template, .. }) if template.contains("!DISubprogram("))
                && self.is_declared_by(hint, id)
        });
        if is_described && hint.ask != Ask::Inline(Inlining::Never) && hint.ask != Ask::Cold {
            return Decision::new(Outcome::Applied, None, "rustc inlined its calls itself, before LLVM ran.");
        }
        Decision::new(Outcome::Removed, None, "rustc made no code for the function: nothing in this crate needs any.")
    }

    fn inlined(&self, calls: &Calls) -> Decision {
        let done = calls.inlined.len();
        match (calls.left, calls.refusal) {
            (0, _) if done == 0 => Decision::new(Outcome::Removed, None, "LLVM met no direct call of it to inline."),
            (0, _) => {
                let message = format!("LLVM inlined {}, and none is left.", counted(done));
                Decision::new(Outcome::Applied, calls.inlined.last().copied(), message)
            }
            (left, refusal) => {
                let others = if done > 0 { format!(" It inlined {}.", counted(done)) } else { String::new() };
                let reason =
                    refusal.map_or(": no inliner of this pipeline took it up".into(), |(_, why)| format!(": {why}"));
                let message = format!("LLVM left {}{reason}.{others}", counted(left));
                Decision::new(Outcome::Refused, refusal.map(|(step, _)| step), message)
            }
        }
    }

    fn kept_out_of_line(&self, calls: &Calls) -> Decision {
        match calls.inlined.first() {
            Some(&step) => Decision::new(Outcome::Refused, Some(step), "LLVM inlined a call of it all the same."),
            None => Decision::new(Outcome::Applied, None, "No call of it was inlined."),
        }
    }

    fn cold(&self, function: GlobalId, calls: &Calls) -> Decision {
        let tables = &self.conclusions.tables;
        let headers = self.observer.input.functions.iter().filter(|(id, ..)| *id == function);
        let mut attributes = headers.flat_map(|(_, header, _)| &header.attributes);
        if !attributes.any(|each| each.position == Position::Function && tables.text(each.name) == "cold") {
            return Decision::new(Outcome::Ignored, None, "rustc did not pass it on to LLVM.");
        }
        let mut message = "rustc passed it on as `cold`, so LLVM takes its calls to be rare.".to_owned();
        if !calls.inlined.is_empty() {
            let inlined = counted(calls.inlined.len());
            message += &format!(" LLVM still inlined {inlined}; `#[inline(never)]` keeps it out of its callers.");
        }
        Decision::new(Outcome::Applied, calls.inlined.first().copied(), message)
    }

    /// A generic function has several.
    fn instances(&self, hint: &Hint) -> Vec<GlobalId> {
        let is_instance = |header: &ir::Global| header.metadata.iter().any(|each| self.is_declared_by(hint, each.node));
        self.observer.input.functions.iter().filter(|(_, header, _)| is_instance(header)).map(|(id, ..)| *id).collect()
    }

    /// A closure on the function's first line is no instance of it.
    fn is_declared_by(&self, hint: &Hint, subprogram: model::NodeId) -> bool {
        let tables = &self.conclusions.tables;
        let is_closure = matches!(tables.node(subprogram), Some(Node::Special { template, .. }) if template.contains("name: \"{closure"));
        let declared = tables.source_line(subprogram).filter(|declared| hint.lines.contains(&declared.line));
        !is_closure && declared.is_some_and(|declared| plain_path(declared.file) == self.main_file)
    }

    fn calls(&self, instances: &[GlobalId]) -> Calls<'_> {
        let (outline, tables) = (&self.conclusions.outline, &self.conclusions.tables);
        let mut calls = Calls { inlined: Vec::new(), left: 0, refusal: None };
        let about = |&id: &GlobalId| self.observer.inlinings.get(outline.global_name(id));
        for (step, remark) in instances.iter().filter_map(about).flatten() {
            if remark.kind == RemarkKind::Passed {
                calls.inlined.push(*step);
            } else if let Some((_, why)) = remark.message.split_once(" because ").or(remark.message.split_once("': ")) {
                calls.refusal = calls.refusal.max(Some((*step, why)));
            }
        }
        if let Some(code) = &self.observer.code {
            let living = code.instructions.values().filter(|(function, _)| code.globals.contains_key(function));
            calls.left =
                living.filter(|(_, each)| tables.callee(each).is_some_and(|id| instances.contains(&id))).count();
        }
        calls
    }
}

fn counted(calls: usize) -> String {
    if calls == 1 { "one call of it".into() } else { format!("{calls} calls of it") }
}
