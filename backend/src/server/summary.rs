//! A snapshot in words: the title and description of its link's preview, and Markdown for a bug report.

use std::collections::HashSet;
use std::fmt::Write;

use model::report::Report;
use model::run::{FailureKind, Run};
use model::verdict::Outcome;
use model::{Class, Fate, FindingKind, Language, Severity};

const LONGEST_TITLE: usize = 160;
const LONGEST_DESCRIPTION: usize = 400;
const LISTED: usize = 10;
/// A longer input is left to the link.
const LONGEST_QUOTE: usize = 6000;

/// One trace of a snapshot.
pub struct Side<'a> {
    pub run: &'a Run,
    pub report: Report,
}

/// Something that an engineer should look at. Backticks enclose code.
struct Point {
    headline: String,
    explanation: String,
}

/// States the finding, and for a comparison that of each side.
pub fn title(sides: &[Side]) -> String {
    let title = match sides {
        [first, second] => {
            let [one, other] = contrast(first, second);
            format!("{one}: {}; {other}: {}", first.headline(), second.headline())
        }
        _ => sides.iter().map(|side| format!("{} (LLVM {})", side.headline(), side.run.llvm)).collect(),
    };
    let label = if sides.iter().any(Side::is_altered) { "What-if run, not stock LLVM. " } else { "" };
    plain(&format!("{label}{title}"), LONGEST_TITLE)
}

pub fn description(sides: &[Side]) -> String {
    let describe = |side: &Side| {
        let explanation = side.points().into_iter().next().map(|point| point.explanation).unwrap_or_default();
        format!("{explanation} LLVM {}, {}.", side.run.llvm, side.run.passes)
    };
    plain(&sides.iter().map(describe).collect::<Vec<_>>().join(" "), LONGEST_DESCRIPTION)
}

pub fn markdown(sides: &[Side], url: &str) -> String {
    let mut text = format!("### {}\n\nEvery step, in Passtrail: <{url}>\n", prose(&title(sides)));
    let mut quoted = None;
    for side in sides {
        let run = side.run;
        let _ = writeln!(text, "\n**LLVM {}**, {}\n", prose(&run.llvm), code(&run.passes));
        if side.is_altered() {
            let rules = run.request.rules.iter().map(|rule| format!("rule {}", code(&rule.to_string())));
            let changes: Vec<_> = rules.chain(run.request.skip.iter().map(|step| format!("step {step} off"))).collect();
            let _ = writeln!(text, "This is a what-if run, not what stock LLVM does: {}.\n", changes.join(", "));
        }
        let points = side.points();
        if points.is_empty() {
            let _ = writeln!(text, "- {}.", side.headline());
        }
        for point in points.iter().take(LISTED) {
            let _ = writeln!(text, "- {}. {}", prose(&point.headline), prose(&point.explanation));
        }
        if points.len() > LISTED {
            let _ = writeln!(text, "- And {} more.", points.len() - LISTED);
        }

        let command = shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_default();
        let _ = write!(text, "\nWith stock LLVM:\n\n{}", fenced("sh", &command));
        let source = &run.request.source;
        if source.len() <= LONGEST_QUOTE && quoted.replace(source) != Some(source) {
            let language = if run.language == Language::Ir { "llvm" } else { run.language.as_str() };
            let _ = write!(text, "\n<details><summary>Input</summary>\n\n{}\n</details>\n", fenced(language, source));
        }
    }
    text
}

/// Names for two runs, by the first thing in which they differ.
fn contrast(first: &Side, second: &Side) -> [String; 2] {
    let sides = [first, second];
    if first.run.llvm != second.run.llvm {
        sides.map(|side| format!("LLVM {}", side.run.llvm))
    } else if first.is_altered() != second.is_altered() {
        sides.map(|side| if side.is_altered() { "Altered" } else { "Stock" }.into())
    } else if first.run.passes != second.run.passes {
        sides.map(|side| plain(&side.run.passes, 30))
    } else {
        ["First run", "Second run"].map(String::from)
    }
}

impl Side<'_> {
    fn is_altered(&self) -> bool {
        self.run.request.is_altered()
    }

    fn headline(&self) -> String {
        self.points().into_iter().next().map_or_else(|| self.tally(), |point| point.headline)
    }

    /// Worst first, and without repeats.
    fn points(&self) -> Vec<Point> {
        let report = &self.report;
        let failure = report.failure.iter().map(|failure| {
            let headline = match failure.kind {
                FailureKind::Crash => format!("LLVM crashed at step {}", report.steps),
                _ => format!("The run reached a limit at step {}", report.steps),
            };
            Point { headline, explanation: failure.message.clone() }
        });

        let verdicts: Vec<_> =
            report.verdicts.iter().filter(|one| one.outcome.severity() == Severity::Warning).collect();
        let verdict_points = |lost: bool| {
            verdicts.iter().filter(move |verdict| (verdict.outcome == Outcome::Lost) == lost).map(|verdict| {
                let pragma = format!("`{}`{}", verdict.text, at_line(Some(verdict.line)));
                let headline = match (verdict.outcome, &verdict.pass) {
                    (Outcome::Lost, Some(pass)) => format!("{pass} dropped {pragma}"),
                    (outcome, _) => format!("{pragma} was {outcome}"),
                };
                Point { headline, explanation: verdict.message.clone() }
            })
        };

        let mut drops: Vec<_> = report.events.iter().collect();
        drops.retain(|event| (event.fate, event.severity) == (Fate::Dropped, Severity::Warning));
        drops.retain(|event| !verdicts.iter().any(|verdict| verdict.annotation == Some(event.annotation)));
        // One lost pragma matters more than any number of lost tags.
        drops.sort_by_key(|event| {
            report.annotations.get(event.annotation.index()).is_none_or(|entry| entry.kind != Class::LoopProperty)
        });
        let drops = drops.into_iter().map(|event| Point {
            headline: format!("{} dropped `{}`{}", event.pass, event.key, place(&event.function, event.line)),
            explanation: event.message.clone(),
        });

        let mut findings: Vec<_> = report.findings.iter().filter(|one| one.severity == Severity::Warning).collect();
        // These two say what might follow, and the others what did.
        findings.sort_by_key(|finding| matches!(finding.kind, FindingKind::Duplicated | FindingKind::DepthChanged));
        let findings = findings.into_iter().map(|finding| Point {
            headline: finding_headline(finding) + &place(&finding.function, finding.line),
            explanation: finding.message.clone(),
        });

        let mut seen = HashSet::new();
        let all = failure.chain(verdict_points(true)).chain(drops).chain(verdict_points(false)).chain(findings);
        all.filter(|point| seen.insert(point.headline.clone())).collect()
    }

    /// For a run with nothing to warn of: how many annotations met each fate.
    fn tally(&self) -> String {
        let fates: HashSet<_> = self.report.events.iter().map(|event| (event.fate, event.annotation)).collect();
        let counts = Fate::ALL.iter().rev().map(|&fate| (fate, fates.iter().filter(|one| one.0 == fate).count()));
        let counts: Vec<_> =
            counts.filter(|&(_, count)| count > 0).map(|(fate, count)| format!("{count} {fate}")).collect();
        if counts.is_empty() { "No annotation changed".into() } else { format!("No warnings; {}", counts.join(", ")) }
    }
}

fn finding_headline(finding: &model::report::Finding) -> String {
    let pass = if finding.step.index() == 0 { "The input" } else { &finding.pass };
    let key = finding.key.as_ref().map_or_else(|| "an annotation".into(), |key| format!("`{key}`"));
    match finding.kind {
        FindingKind::Duplicated => format!("{pass} put {key} on several loops"),
        FindingKind::DepthChanged => format!("{pass} moved {key} to another loop depth"),
        FindingKind::AppliedTwice => format!("{pass} applied {key} twice"),
        FindingKind::ParallelBroken => format!("{pass} broke a parallel loop"),
        FindingKind::LeftLoop => format!("{pass} left {key} outside its loop"),
        FindingKind::Stranded => format!("{pass} left a loop ID where LLVM will not read it"),
        FindingKind::Malformed => format!("{pass} left {key} malformed"),
        FindingKind::Unfulfilled => format!("No pass acted on {key}"),
        FindingKind::TripCountWorse => format!("{pass} made a trip count worse"),
        FindingKind::BlockDependent => format!("{pass} made a block depend on another"),
    }
}

fn place(function: &str, line: Option<u32>) -> String {
    let function = plain(&trail::demangle(function), 60);
    if function.is_empty() { at_line(line) } else { format!(" in `{function}`{}", at_line(line)) }
}

fn at_line(line: Option<u32>) -> String {
    line.map(|line| format!(" at line {line}")).unwrap_or_default()
}

/// One line of at most `longest` characters, without backticks.
fn plain(text: &str, longest: usize) -> String {
    let text = text.replace('`', "").replace(char::is_control, " ");
    match text.trim().char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text.trim()[..end]),
        None => text.trim().into(),
    }
}

/// One line of Markdown in which backticks still enclose code, and no name can become markup or a mention.
fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for (index, part) in text.replace(char::is_control, " ").split('`').enumerate() {
        if index % 2 == 1 {
            escaped += &code(part);
            continue;
        }
        for character in part.chars() {
            match character {
                '\\' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '$' => escaped.extend(['\\', character]),
                '@' | '#' => escaped.extend([character, '\u{2060}']),
                _ => escaped.push(character),
            }
        }
    }
    escaped
}

fn code(text: &str) -> String {
    let text = plain(text, usize::MAX);
    if text.is_empty() { text } else { format!("`{text}`") }
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown() {
        assert_eq!(prose("lost `<b>` in <i>*x*\nand `open"), "lost `<b>` in \\<i\\>\\*x\\* and `open`");
        assert_eq!(fenced("c", "a\n```\nb\n"), "````c\na\n```\nb\n````\n");
        assert_eq!(plain("`é`\0éé", 3), "é é…");
    }
}
