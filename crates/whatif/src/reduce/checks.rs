//! The CHECK lines of a reduced test. They hold the carrier as the pass leaves it, to the end of its line, so they fail
//! once the pass keeps the annotation there, and they fail if the pass does not run.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

static NODE: LazyLock<Regex> = LazyLock::new(|| Regex::new("!([0-9]+)").expect("a valid pattern"));

/// Where in the output the fate shows.
pub(super) struct Focus<'a> {
    /// As LLVM prints it, with its `@`.
    pub global: &'a str,
    /// The places of the carriers among the function's instructions.
    pub carriers: &'a [usize],
    /// The attachment that holds the annotation, if one does.
    pub attachment: Option<&'a str>,
}

/// A line of `opt`'s output, and whether it must come right after the one before.
#[derive(Clone, Copy)]
struct Check<'a> {
    line: &'a str,
    is_next: bool,
}

/// `untouched` is the input as `opt` prints it with no pass. The smallest set of lines that tells the two apart is used.
pub(super) fn checks(output: &str, untouched: &str, focus: &Focus) -> String {
    let definition = definition(output, focus.global);
    let whole = |lines: &[&'_ str]| -> Vec<usize> { (0..lines.len()).collect() };
    let mut candidates = Vec::new();
    if !focus.carriers.is_empty() && !definition.is_empty() {
        candidates.push(pick(&definition, &carrier_lines(&definition, focus.carriers)));
    }
    if !definition.is_empty() {
        candidates.push(pick(&definition, &whole(&definition)));
    }
    for checks in &mut candidates {
        let nodes = focus.attachment.map(|kind| nodes_of(output, checks, kind)).unwrap_or_default();
        checks.extend(nodes.into_iter().map(|line| Check { line, is_next: false }));
    }
    let chosen = candidates.into_iter().find(|checks| !could_match(checks, untouched)).unwrap_or_else(|| {
        let module: Vec<_> = code_lines(output).collect();
        module.iter().map(|&line| Check { line, is_next: false }).collect()
    });
    let mut named = HashSet::new();
    let mut text: String = chosen.iter().map(|check| render(check, &mut named)).collect();
    if definition.is_empty() && untouched.contains(focus.global) {
        text = format!("; CHECK-NOT: {}{{{{[ (]}}}}\n", escaped(focus.global));
    }
    text
}

/// Without comments, blank lines and the file's name.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let without_comment = |line| -> &str {
        let is_label = !str::starts_with(line, [' ', '!', '@']) && !str::contains(line, '"');
        if is_label { str::split(line, ';').next().unwrap_or(line).trim_end() } else { line }
    };
    text.lines()
        .filter(|line| !line.starts_with("source_filename"))
        .map(without_comment)
        .filter(|line| !line.is_empty())
}

fn definition<'a>(text: &'a str, global: &str) -> Vec<&'a str> {
    let is_variable = |line: &str| line.starts_with(&format!("{global} = "));
    let is_function = |line: &str| line.starts_with("de") && line.contains(&format!("{global}("));
    let mut lines = code_lines(text).skip_while(|line| !is_variable(line) && !is_function(line));
    let first = lines.next();
    let has_body = first.is_some_and(|line| line.starts_with("define"));
    first.into_iter().chain(lines.take_while(|&line| has_body && line != "}")).collect()
}

/// The function's own line, and each carrier's lines after those that lead to it from the label of its block.
fn carrier_lines(definition: &[&str], carriers: &[usize]) -> Vec<usize> {
    let (mut lines, mut label, mut instruction) = (vec![0], None, None);
    for (at, line) in definition.iter().enumerate().skip(1) {
        let text = line.trim_start();
        if !line.starts_with(' ') {
            label = Some(at);
            continue;
        }
        if text.starts_with('#') {
            continue;
        }
        if !line.starts_with("   ") && !text.starts_with(']') {
            instruction = Some(instruction.map_or(0, |count| count + 1));
        }
        if instruction.is_some_and(|count| carriers.contains(&count)) {
            lines.extend(label.take());
            lines.push(at);
        }
    }
    lines
}

fn pick<'a>(definition: &[&'a str], lines: &[usize]) -> Vec<Check<'a>> {
    // LLVM leaves a blank line before each label.
    let follows = |at: usize| at > 0 && lines.contains(&(at - 1)) && (at == 1 || definition[at].starts_with(' '));
    lines.iter().map(|&at| Check { line: definition[at], is_next: follows(at) }).collect()
}

/// The nodes that the checked lines attach under this kind, and the properties in them.
fn nodes_of<'a>(output: &'a str, checks: &[Check], kind: &str) -> Vec<&'a str> {
    let attached = checks.iter().filter_map(|check| NODE.captures(check.line.split_once(&format!("!{kind} "))?.1));
    let mut numbers: HashSet<String> = attached.map(|found| found[1].to_owned()).collect();
    let defined = |numbers: &HashSet<String>| -> Vec<&'a str> {
        let is_wanted = |line: &&str| {
            NODE.captures(line).is_some_and(|found| line.starts_with(&found[0]) && numbers.contains(&found[1]))
        };
        output.lines().filter(is_wanted).collect()
    };
    if kind == "llvm.loop" {
        let inner = defined(&numbers).into_iter().flat_map(|line| NODE.captures_iter(line));
        numbers.extend(inner.map(|found| found[1].to_owned()).collect::<Vec<_>>());
    }
    defined(&numbers)
}

/// Takes any node for any other, so it errs toward a match.
fn could_match(checks: &[Check], text: &str) -> bool {
    let masked = |line: &str| NODE.replace_all(line, "!").split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<String> = code_lines(text).map(masked).collect();
    let mut rest = &lines[..];
    checks.chunk_by(|_, next| next.is_next).all(|run| {
        let run: Vec<String> = run.iter().map(|check| masked(check.line)).collect();
        let found = rest
            .windows(run.len())
            .position(|window| window.iter().zip(&run).all(|(line, check)| line.ends_with(check)));
        rest = &rest[found.map_or(0, |at| at + run.len())..];
        found.is_some()
    })
}

fn render(check: &Check, named: &mut HashSet<String>) -> String {
    let line = escaped(check.line.trim());
    // A loop ID names itself, and FileCheck lets a line use a variable that it has just defined.
    let pattern = NODE.replace_all(&line, |found: &Captures| match named.insert(found[1].to_owned()) {
        true => format!("[[M{}:![0-9]+]]", &found[1]),
        false => format!("[[M{}]]", &found[1]),
    });
    let is_label = !check.line.starts_with([' ', '!', '@']) && check.line.ends_with(':');
    let directive = if check.is_next { "CHECK-NEXT:" } else { "CHECK:     " };
    if pattern.ends_with('{') {
        // A third brace would become part of the pattern for the line's end.
        format!("; {directive} {pattern}\n")
    } else if is_label {
        format!("; {directive} {{{{^}}}}{pattern}\n")
    } else {
        format!("; {directive} {pattern}{{{{$}}}}\n")
    }
}

/// FileCheck reads `{{` and `[[` as the start of a pattern and of a variable.
fn escaped(text: &str) -> String {
    text.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}")
}
