//! Small changes to a solution, of the kinds by which students get a program wrong.
//!
//! Each changes what the program computes, as a rule. `>` never becomes `>=`, which often computes the same.

use ir::lexer::{self, Kind};
use model::Language;

const MAX_MUTANTS: usize = 10;

#[rustfmt::skip]
const IN_IR: &[(&str, &str)] = &[
    ("add", "sub"), ("sub", "add"), ("mul", "add"), ("fadd", "fsub"), ("fsub", "fadd"), ("fmul", "fadd"),
    ("and", "or"), ("or", "and"), ("eq", "ne"), ("ne", "eq"), ("sgt", "slt"), ("slt", "sgt"), ("sge", "sle"),
    ("sle", "sge"), ("ugt", "ult"), ("ult", "ugt"),
];
/// An operator counts only between spaces, where it is no pointer's star and no header's bracket.
#[rustfmt::skip]
const IN_SOURCE: &[(&str, &str)] = &[
    (" + ", " - "), (" - ", " + "), (" * ", " + "), (" / ", " * "), (" < ", " > "), (" > ", " < "), (" <= ", " >= "),
    (" >= ", " <= "), (" == ", " != "), (" != ", " == "), (" && ", " || "), (" || ", " && "), ("  float ", "  int "),
];

pub(super) struct Mutant {
    /// The whole program.
    pub source: String,
    /// Its changed line.
    pub line: String,
}

/// Changes to the lines that the solution wrote come first, and then one to each other line before a second to any.
pub(super) fn of(solution: &str, start: &str, language: Language) -> Vec<Mutant> {
    let lines: Vec<_> = solution.lines().collect();
    let mut ranked = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let is_given = start.lines().any(|given| given == *line);
        let changes = changes(line, language).into_iter().enumerate();
        ranked.extend(changes.map(|(nth, changed)| ((is_given, nth), index, changed)));
    }
    ranked.sort();
    let mutant = |(_, index, line): (_, usize, String)| {
        let mut lines = lines.clone();
        lines[index] = &line;
        Mutant { source: lines.join("\n") + "\n", line: line.trim().to_owned() }
    };
    ranked.into_iter().take(MAX_MUTANTS).map(mutant).collect()
}

fn changes(line: &str, language: Language) -> Vec<String> {
    // Statements are indented. What is not declares something.
    if !line.starts_with([' ', '\t']) || line.trim_start().starts_with(['#', '/']) {
        return Vec::new();
    }
    let mut changed = Vec::new();
    let mut replace =
        |at: usize, old: &str, new: &str| changed.push([&line[..at], new, &line[at + old.len()..]].concat());
    if language.is_compiled() {
        for (old, new) in IN_SOURCE {
            line.match_indices(old).for_each(|(at, _)| replace(at, old, new));
        }
    }
    // IR's lexer finds the numbers of C as well, once a `;` no longer starts a comment.
    let lexed = if language.is_compiled() { line.replace(';', ",") } else { line.to_owned() };
    let mut previous = "";
    for token in lexer::tokens(std::iter::once(&*lexed)) {
        let swap = IN_IR.iter().find(|(old, _)| *old == token.text);
        match (token.kind, swap, token.text.parse::<i32>()) {
            (Kind::Word, Some((old, new)), _) if !language.is_compiled() => replace(token.start, old, new),
            (Kind::Number, _, Ok(number)) if previous != "align" => {
                replace(token.start, token.text, &(i64::from(number) + 1).to_string());
            }
            _ => {}
        }
        previous = token.text;
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(solution: &str, start: &str, language: Language) -> Vec<String> {
        of(solution, start, language).into_iter().map(|mutant| mutant.line).collect()
    }

    #[test]
    fn changes_the_solution_s_own_lines_first() {
        let (given, own) = ("  %a = load i32, ptr %p, align 4\n  %b = mul i32 %a, 2\n", "  %c = add i32 %a, %b\n");
        let expected = ["%c = sub i32 %a, %b", "%b = add i32 %a, 2", "%b = mul i32 %a, 3"];
        assert_eq!(lines(&format!("{given}{own}"), given, Language::Ir), expected);
    }

    #[test]
    fn leaves_the_declarations_and_pragmas_of_c() {
        let source = "int f(int *p) {\n#pragma unroll 4\n  for (; *p < 9; p++);\n}\n";
        assert_eq!(lines(source, "", Language::C), ["for (; *p > 9; p++);", "for (; *p < 10; p++);"]);
    }
}
