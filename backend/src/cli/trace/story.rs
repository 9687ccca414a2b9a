//! A report as a story for the terminal: the worst first, and the harmless only counted.

mod source;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use model::catalog::{self, Role};
use model::cause::Cause;
use model::ledger::Outline;
use model::location::Location;
use model::report::{Event, Report};
use model::{Evidence, Fate, Severity, StepId, StepState};

const MOST_WARNINGS: usize = 25;
const MOST_HINT_EVENTS: usize = 20;
const WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Style {
    /// Leave nothing out.
    pub all: bool,
    pub colour: bool,
}

pub fn tell(out: &mut dyn Write, report: &Report, outline: &Outline, style: Style) -> io::Result<()> {
    let mut story = Story { out, report, style, heat: source::Heat::of(report) };
    story.head(outline)?;
    story.notes()?;
    story.verdicts()?;
    story.loops()?;
    story.bounds_checks()?;
    story.warnings()?;
    story.harmless()?;
    story.tally()
}

/// The input's text must not reach the terminal as commands.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && !matches!(c, '\n' | '\t') { '\u{FFFD}' } else { c }).collect()
}

struct Story<'a> {
    out: &'a mut dyn Write,
    report: &'a Report,
    style: Style,
    heat: source::Heat<'a>,
}

/// An event or a finding.
struct Item<'a> {
    word: &'static str,
    key: Option<&'a str>,
    line: Option<u32>,
    location: Option<&'a Location>,
    annotation: Option<model::AnnotationId>,
    cause: Cause,
    function: &'a str,
    pass: &'a str,
    step: StepId,
    message: &'a str,
    backtrace: &'a [String],
    is_inferred: bool,
    details: &'a [String],
}

#[derive(Clone, Copy)]
enum Tone {
    Bold = 1,
    Faint = 2,
    Bad = 31,
    Good = 32,
    Doubtful = 33,
}

impl<'a> Story<'a> {
    fn head(&mut self, outline: &Outline) -> io::Result<()> {
        let Report { llvm, passes, steps, altered, rules, annotations, .. } = self.report;
        let changed = outline.steps.iter().skip(1).filter(|step| step.state == StepState::Changed).count();
        let passes: String = passes.chars().take(WIDTH).chain(passes.chars().nth(WIDTH).map(|_| '…')).collect();
        let title = self.paint(Tone::Bold, &format!("LLVM {llvm}, {passes}"));
        let (steps, annotations) = (counted(*steps as usize, "step"), counted(annotations.len(), "annotation"));
        writeln!(self.out, "{title}: {steps}, of which {changed} changed the IR; {annotations}.")?;
        if *altered {
            writeln!(
                self.out,
                "{}",
                self.paint(Tone::Doubtful, &format!("Not stock LLVM: changed by {}", rules.join(", ")))
            )?;
        }
        Ok(())
    }

    fn notes(&mut self) -> io::Result<()> {
        // The verdicts say the same, in place.
        let notes: Vec<_> =
            self.report.notes.iter().filter(|note| note.kind != model::NoteKind::PragmaIgnored).collect();
        self.heading("Notes", notes.len())?;
        for note in notes {
            let line = note.line.map(|line| format!(", line {line}")).unwrap_or_default();
            self.paragraph(&format!("{}{line}: {}", note.kind, note.message), 2, 4)?;
        }
        Ok(())
    }

    fn warnings(&mut self) -> io::Result<()> {
        let mut items = self.items(Severity::Warning, |_| true);
        // A pragma is one person's explicit wish; a type tag is one of thousands.
        items.sort_by_key(|item| {
            (
                !item.key.is_none_or(is_hint),
                self.heat.rank(item.function, item.location),
                item.word != Fate::Dropped.as_str(),
                item.step,
            )
        });
        if items.is_empty() {
            let until = if self.report.failure.is_some() { " before LLVM stopped" } else { "" };
            let all_clear = self.paint(Tone::Good, &format!("No annotation was lost or damaged{until}."));
            let unwatched = model::unwatched::sentence(&self.report.unwatched);
            return writeln!(self.out, "\n{}", format!("{all_clear} {unwatched}").trim_end());
        }
        // A verdict is the last word on its hint.
        let judged: HashSet<_> = self.report.verdicts.iter().filter_map(|verdict| verdict.annotation).collect();
        let is_summed_up = self.report.language.is_compiled() && !self.style.all;
        let is_judged = |item: &Item| item.annotation.is_some_and(|id| judged.contains(&id));
        items
            .retain(|item| !(is_summed_up && is_judged(item) && item.word == model::FindingKind::Unfulfilled.as_str()));
        let (own, routine): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| !is_summed_up || item.key.is_none_or(is_hint) || is_judged(item));
        self.heading("Warnings", own.len())?;
        self.list(&own, Tone::Bad, MOST_WARNINGS)?;
        self.front_end_warnings(&routine)
    }

    /// A small trace is told whole. Otherwise only what its loop hints came to, unless the verdicts have said that.
    fn harmless(&mut self) -> io::Result<()> {
        let Report { annotations, events, verdicts, .. } = self.report;
        let written = annotations.iter().filter(|entry| entry.born == StepId(0) && verdicts.is_empty());
        let hints: HashSet<_> = written.filter(|entry| is_hint(&entry.key)).map(|entry| entry.id).collect();
        let is_telling = |event: &Event| event.fate != Fate::Moved && hints.contains(&event.annotation);
        let tells_all = self.style.all || events.len() <= MOST_HINT_EVENTS / 2;
        let mut items = self.items(Severity::Info, |event| tells_all || event.is_some_and(is_telling));
        items.sort_by_key(|item| item.step);
        self.heading(if tells_all { "Harmless events" } else { "What became of the loop hints" }, items.len())?;
        self.list(&items, Tone::Good, MOST_HINT_EVENTS)
    }

    fn tally(&mut self) -> io::Result<()> {
        let mut keys: BTreeMap<&str, (usize, BTreeMap<Fate, usize>)> = BTreeMap::new();
        for entry in &self.report.annotations {
            keys.entry(&entry.key).or_default().0 += usize::from(entry.born == StepId(0));
        }
        for event in &self.report.events {
            *keys.entry(&event.key).or_default().1.entry(event.fate).or_default() += 1;
        }
        self.heading("Every key: how many the input has, and all their events", keys.len())?;
        let width = keys.keys().map(|key| key.chars().count()).max().unwrap_or(0).min(48);
        let mut keys: Vec<_> = keys.into_iter().collect();
        keys.sort_by_key(|(key, _)| !is_hint(key));
        for (key, (in_input, fates)) in keys {
            let mut fates: Vec<_> = fates.into_iter().collect();
            fates.sort_by_key(|&(fate, _)| Reverse(fate));
            let fates: Vec<_> = fates.iter().map(|(fate, count)| format!("{count} {fate}")).collect();
            let fates = if fates.is_empty() { self.paint(Tone::Faint, "untouched") } else { fates.join(", ") };
            writeln!(self.out, "  {:<width$} {in_input:>5}  {fates}", printable(key))?;
        }
        Ok(())
    }

    /// The events and findings of one severity. `is_wanted` is given `None` for a finding.
    fn items(&self, severity: Severity, is_wanted: impl Fn(Option<&Event>) -> bool) -> Vec<Item<'a>> {
        let events = self.report.events.iter().filter(|event| event.severity == severity && is_wanted(Some(event)));
        let events = events.map(|event| Item {
            word: event.fate.as_str(),
            key: Some(&event.key),
            line: event.line,
            location: event.location.as_ref(),
            annotation: Some(event.annotation),
            cause: event.cause,
            function: &event.function,
            pass: &event.pass,
            step: event.step,
            message: &event.message,
            backtrace: &event.backtrace,
            is_inferred: event.evidence == Evidence::Inferred,
            details: &[],
        });
        let findings = self.report.findings.iter().filter(|finding| finding.severity == severity && is_wanted(None));
        let findings = findings.map(|finding| Item {
            word: finding.kind.as_str(),
            key: finding.key.as_deref(),
            line: finding.line,
            location: finding.location.as_ref(),
            annotation: finding.annotation,
            cause: finding.cause,
            function: &finding.function,
            pass: &finding.pass,
            step: finding.step,
            message: &finding.message,
            backtrace: &[],
            is_inferred: false,
            details: &finding.instructions,
        });
        events.chain(findings).collect()
    }

    /// Tells the first of each kind: what one pass did to one key in one function.
    fn list(&mut self, items: &[Item], tone: Tone, most: usize) -> io::Result<()> {
        let mut groups: Vec<(&Item, usize)> = Vec::new();
        let mut places = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            let stands_alone = (self.style.all || item.key.is_none_or(is_hint)).then_some(index);
            let place =
                *places.entry((item.word, item.key, item.pass, item.function, stands_alone)).or_insert(groups.len());
            match groups.get_mut(place) {
                Some((_, alike)) => *alike += 1,
                None => groups.push((item, 0)),
            }
        }
        let shown = self.most(most);
        // One rebuilt instruction loses all seven fast-math flags at once.
        let is_flag = |item: &Item| item.key.is_some_and(|key| key.starts_with("flag."));
        let told = |&(item, alike): &(&Item, usize)| (item.word, item.step, item.line, item.message.to_owned(), alike);
        let groups: Vec<_> =
            groups.chunk_by(|one, next| is_flag(one.0) && is_flag(next.0) && told(one) == told(next)).collect();
        for group in groups.iter().take(shown) {
            let (item, alike) = group[0];
            let keys: Vec<_> = group.iter().filter_map(|(item, _)| item.key).collect();
            let key = item.key.map(|_| format!(" {}", self.paint(Tone::Bold, &keys.join(", ")))).unwrap_or_default();
            let place = printable(&self.place(item));
            let when = match item.step {
                StepId(0) => "in the input".into(),
                step => format!("by {} at step {step}", printable(item.pass)),
            };
            let inferred = if item.is_inferred { " (inferred)" } else { "" };
            let alike = if alike > 0 { format!(", and {alike} more alike") } else { String::new() };
            writeln!(self.out, "  {}{key} in {place}, {when}{inferred}{alike}", self.paint(tone, item.word))?;
            self.paragraph(item.message, 6, 6)?;
            if !item.backtrace.is_empty() {
                self.paragraph(&format!("In {}.", item.backtrace.join(", called from ")), 6, 6)?;
            }
            for detail in item.details.iter().take(self.most(3)) {
                writeln!(self.out, "        {}", self.paint(Tone::Faint, detail.trim()))?;
            }
        }
        self.left_out(groups.iter().skip(shown).copied().flatten().map(|(_, alike)| alike + 1).sum())
    }

    /// Its function, and its line in the input or else in the file that it came from.
    fn place(&self, item: &Item) -> String {
        let function = trail::short_name(item.function);
        match (item.line, item.location) {
            (Some(line), Some(location)) if location.line != line => format!("{function}, line {line} ({location})"),
            (Some(line), _) => format!("{function}, line {line}"),
            (None, Some(location)) => format!("{function}, {location}"),
            (None, None) => function,
        }
    }

    fn heading(&mut self, title: &str, entries: usize) -> io::Result<()> {
        if entries == 0 { Ok(()) } else { writeln!(self.out, "\n{}", self.paint(Tone::Bold, title)) }
    }

    fn left_out(&mut self, count: usize) -> io::Result<()> {
        if count == 0 { Ok(()) } else { writeln!(self.out, "  … and {count} more; --all tells them.") }
    }

    fn paragraph(&mut self, text: &str, first_indent: usize, indent: usize) -> io::Result<()> {
        let mut line = " ".repeat(first_indent);
        for (index, word) in printable(text).split_whitespace().enumerate() {
            if index > 0 && line.chars().count() + word.chars().count() >= WIDTH {
                writeln!(self.out, "{}", std::mem::replace(&mut line, " ".repeat(indent)))?;
            } else if index > 0 {
                line.push(' ');
            }
            line += word;
        }
        writeln!(self.out, "{line}")
    }

    fn most(&self, usually: usize) -> usize {
        if self.style.all { usize::MAX } else { usually }
    }

    fn paint(&self, tone: Tone, text: &str) -> String {
        let text = printable(text);
        if self.style.colour { format!("\x1B[{}m{text}\x1B[0m", tone as u8) } else { text }
    }
}

/// A loop property that someone wrote, unlike `mustprogress` or the marks that passes leave.
fn is_hint(key: &str) -> bool {
    key.starts_with("llvm.loop.")
        && catalog::lookup(key).is_none_or(|entry| !matches!(entry.role, Role::Mark | Role::Invariant | Role::FollowUp))
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
