//! A snapshot in words: the title and description of its link's preview, and Markdown for a bug report.

use std::collections::HashSet;
use std::fmt::Write;

use api::overview::Line;
use model::run::Run;
use trail::Result;

use super::{Overview, View, summary};
use crate::rank::FATES;

const LONGEST_TITLE: usize = 160;
const LONGEST_DESCRIPTION: usize = 400;
const LISTED: usize = 10;
/// A longer input is left to the link.
const LONGEST_QUOTE: usize = 6000;

/// What there is to say of one trace of a snapshot.
pub struct RunSummary<'a> {
    run: &'a Run,
    /// The page's headlines that warn, worst first.
    warnings: Vec<Warning>,
    /// The first warning's headline, or else how many annotations met each fate.
    headline: String,
}

/// Backticks enclose code.
struct Warning {
    headline: String,
    explanation: String,
}

/// States the finding, and for a comparison that of each side.
pub fn title(sides: &[RunSummary]) -> String {
    let title = match sides {
        [first, second] => {
            let [one, other] = contrast(first, second);
            format!("{one}: {}; {other}: {}", first.headline, second.headline)
        }
        _ => sides.iter().map(|side| format!("{} (LLVM {})", side.headline, side.run.llvm)).collect(),
    };
    let label = if sides.iter().any(RunSummary::is_altered) { "What-if run, not stock LLVM. " } else { "" };
    plain(&format!("{label}{title}"), LONGEST_TITLE)
}

pub fn description(sides: &[RunSummary]) -> String {
    let describe = |side: &RunSummary| {
        let explanation = side.warnings.first().map_or("", |warning| &warning.explanation);
        format!("{explanation} LLVM {}, {}.", side.run.llvm, side.run.passes)
    };
    plain(&sides.iter().map(describe).collect::<Vec<_>>().join(" "), LONGEST_DESCRIPTION)
}

/// `title` is the one that was stored with the snapshot.
pub fn markdown(title: &str, sides: &[RunSummary], url: &str) -> String {
    let mut text = format!("### {}\n\nEvery step, in Passtrail: <{url}>\n", prose(title));
    let mut quoted = None;
    for side in sides {
        let run = side.run;
        let _ = writeln!(text, "\n**LLVM {}**, {}\n", prose(&run.llvm), code(&run.passes));
        if side.is_altered() {
            let rules = run.request.rules.iter().map(|rule| format!("rule {}", code(&rule.to_string())));
            let changes: Vec<_> = rules.chain(run.request.skip.iter().map(|step| format!("step {step} off"))).collect();
            let _ = writeln!(text, "This is a what-if run, not what stock LLVM does: {}.\n", changes.join(", "));
        }
        let warnings = &side.warnings;
        if warnings.is_empty() {
            let _ = writeln!(text, "- {}.", side.headline);
        }
        for warning in warnings.iter().take(LISTED) {
            let _ = writeln!(text, "- {}. {}", prose(&warning.headline), prose(&warning.explanation));
        }
        if warnings.len() > LISTED {
            let _ = writeln!(text, "- And {} more.", warnings.len() - LISTED);
        }

        let command = shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_default();
        let _ = write!(text, "\nWith stock LLVM:\n\n{}", fenced("sh", &command));
        let source = &run.request.source;
        if source.len() <= LONGEST_QUOTE && quoted.replace(source) != Some(source) {
            let language = run.language.fence();
            let _ = write!(text, "\n<details><summary>Input</summary>\n\n{}\n</details>\n", fenced(language, source));
        }
    }
    text
}

/// Names for two runs, by the first thing in which they differ.
fn contrast(first: &RunSummary, second: &RunSummary) -> [String; 2] {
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

impl<'a> RunSummary<'a> {
    pub fn new(overview: &'a Overview) -> Result<Self> {
        let view = &View::new(&overview.trail, &overview.cache)?;
        let lines = summary::headlines(view).into_iter().filter(|line| line.tone.is_alarming());
        let mut warnings: Vec<_> = lines
            .map(|line| Warning { headline: format!("{}{}", line.title, place(view, &line)), explanation: line.text })
            .collect();
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.headline.clone()));
        let headline = warnings.first().map_or_else(|| tally(view), |warning| warning.headline.clone());
        Ok(RunSummary { run: overview.trail.run(), warnings, headline })
    }

    fn is_altered(&self) -> bool {
        self.run.request.is_altered()
    }
}

fn tally(view: &View) -> String {
    let fates: HashSet<_> = view.ledger.events.iter().map(|event| (event.fate, event.annotation)).collect();
    let counts = FATES.map(|fate| (fate, fates.iter().filter(|one| one.0 == fate).count()));
    let counts: Vec<_> =
        counts.iter().filter(|(_, count)| *count > 0).map(|(fate, count)| format!("{count} {fate}")).collect();
    if counts.is_empty() { "No annotation changed".into() } else { format!("No warnings; {}", counts.join(", ")) }
}

/// ` in `f` at line 7`, as far as that is known.
fn place(view: &View, line: &Line) -> String {
    let function = line.place.function.map(|id| plain(view.label(id), 60)).filter(|name| !name.is_empty());
    let parts = [function.map(|name| format!(" in `{name}`")), line.source_line.map(|line| format!(" at line {line}"))];
    let place: String = parts.into_iter().flatten().collect();
    if line.repeats > 0 && !place.is_empty() { format!(", first{place}") } else { place }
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
