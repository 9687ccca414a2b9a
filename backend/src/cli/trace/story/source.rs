//! The parts of the story that speak of a programmer's source: its hints, its loops, and what its front end added.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;

use model::location::Location;
use model::report::Report;
use model::verdict::{Outcome, Verdict, largest_count};

use super::{Item, MOST_WARNINGS, Story, Tone, counted, printable};

const MOST_LOOPS: usize = 15;
const MOST_GROUPS: usize = 8;

/// How often code ran, by the largest count of a profile in its line, or else in its function. All 0 with no profile.
#[derive(Default)]
pub(super) struct Heat<'a> {
    lines: HashMap<&'a Location, u64>,
    functions: HashMap<&'a str, u64>,
}

impl<'a> Heat<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut heat = Heat::default();
        let profile = || report.annotations.iter().filter(|entry| entry.key == "prof");
        // An expectation has weights too, but gives no function a count.
        if !profile().any(|entry| entry.parameters.contains("function_entry_count")) {
            return heat;
        }
        for entry in profile() {
            let Some(count) = largest_count(&entry.parameters) else { continue };
            let raise = |known: &mut u64| *known = count.max(*known);
            raise(heat.functions.entry(&entry.function).or_default());
            if let Some(location) = &entry.location {
                raise(heat.lines.entry(location).or_default());
            }
        }
        heat
    }

    /// Sorts the hottest first.
    pub fn rank(&self, function: &str, location: Option<&Location>) -> Reverse<u64> {
        Reverse(location.and_then(|own| self.lines.get(own)).or(self.functions.get(function)).copied().unwrap_or(0))
    }
}

impl Story<'_> {
    pub(super) fn verdicts(&mut self) -> io::Result<()> {
        let all = self.report.verdicts.iter();
        let (quiet, mut verdicts): (Vec<_>, Vec<_>) = all.partition(|verdict| verdict.is_routine() && !self.style.all);
        let minor: Vec<_> = verdicts.extract_if(.., |verdict| verdict.minor && !self.style.all).collect();
        verdicts
            .sort_by_key(|verdict| (verdict.outcome.rank(), Reverse(verdict.count), verdict.in_header, verdict.kind));
        self.heading("Pragmas and other hints", self.report.verdicts.len())?;
        let shown = self.most(MOST_WARNINGS);
        for verdict in verdicts.iter().take(shown) {
            let tone = match verdict.outcome {
                Outcome::Lost => Tone::Bad,
                Outcome::Applied => Tone::Good,
                _ => Tone::Doubtful,
            };
            let outcome = self.paint(tone, &format!("{:<8}", verdict.outcome));
            writeln!(self.out, "  {outcome} {}", printable(&format!("{}: {}", place(verdict), verdict.text)))?;
            let cure =
                verdict.cure.as_ref().map(|flag| format!(" With `--flag={flag}` it is applied.")).unwrap_or_default();
            self.paragraph(&format!("{}{cure}", verdict.message), 11, 11)?;
        }
        self.left_out(verdicts.len().saturating_sub(shown))?;
        if let Some(first) = minor.first() {
            let outcome = self.paint(Tone::Doubtful, &format!("{:<8}", Outcome::Ignored));
            let (lines, first) = (counted(minor.len(), "line"), printable(&place(first)));
            writeln!(self.out, "  {outcome} `restrict` on what is no parameter, in {lines}, from {first}")?;
            self.paragraph(
                "Clang heeds it only on a function's parameters. We found no loop that pays for that.",
                11,
                11,
            )?;
        }
        if !quiet.is_empty() {
            let outcome = self.paint(Tone::Good, &format!("{:<8}", Outcome::Applied));
            writeln!(self.out, "  {outcome} `restrict` on parameters, in {}", counted(quiet.len(), "line"))?;
        }
        Ok(())
    }

    /// The loops of the standard library have no location, and are left out.
    pub(super) fn loops(&mut self) -> io::Result<()> {
        let mut seen = HashSet::new();
        let loops = self.report.loops.iter().filter(|_| self.report.language.is_compiled());
        let mut loops: Vec<_> = loops
            .filter_map(|entry| Some((entry, entry.location.as_ref()?, entry.account.as_ref()?)))
            .filter(|&(_, location, account)| seen.insert((location, account)))
            .collect();
        loops.sort_by_key(|&(entry, location, _)| {
            (self.heat.rank(&entry.function, Some(location)), entry.line.is_none(), location)
        });
        self.heading("Loops", loops.len())?;
        let shown = self.most(MOST_LOOPS);
        for (entry, location, account) in loops.iter().take(shown) {
            let place = entry.line.map_or_else(|| location.to_string(), |line| format!("line {line}"));
            self.paragraph(&format!("{place}, in {}: {account}", trail::short_name(&entry.function)), 2, 6)?;
        }
        self.left_out(loops.len().saturating_sub(shown))
    }

    pub(super) fn bounds_checks(&mut self) -> io::Result<()> {
        let mut checks: Vec<_> = self.report.bounds_checks.iter().collect();
        checks.sort_by_key(|check| (!check.survives, check.in_loop.is_none()));
        let surviving = checks.iter().filter(|check| check.survives).count();
        self.heading(&format!("Bounds checks: {surviving} of {} stay", checks.len()), checks.len())?;
        let shown = self.most(MOST_LOOPS);
        for check in checks.iter().take(shown) {
            let place = check.line.map_or_else(|| check.location.to_string(), |line| format!("line {line}"));
            let (fate, function) = (if check.survives { "stays" } else { "gone" }, trail::short_name(&check.function));
            self.paragraph(&format!("{fate}: {place}, in {function}. {}", check.message), 2, 6)?;
        }
        self.left_out(checks.len().saturating_sub(shown))
    }

    /// Warnings on what nobody wrote, such as type tags. A programmer cannot mend them, so each cause is told once.
    pub(super) fn front_end_warnings(&mut self, items: &[Item]) -> io::Result<()> {
        let mut groups = BTreeMap::<_, Vec<&Item>>::new();
        items.iter().for_each(|item| groups.entry((item.pass, item.word, item.cause)).or_default().push(item));
        let heat = |item: &Item| self.heat.rank(item.function, item.location);
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.iter_mut().for_each(|group| group.sort_by_key(|item| heat(item)));
        groups.sort_by_key(|group| (heat(group[0]), Reverse(group.len())));
        self.heading("Warnings on the front end's own annotations", groups.len())?;
        let shown = self.most(MOST_GROUPS);
        for group in groups.iter().take(shown) {
            let (first, keys) = (group[0], group.iter().filter_map(|item| item.key).collect::<BTreeSet<_>>());
            let keys = self.paint(Tone::Bold, &Vec::from_iter(keys).join(", "));
            let times = if group.len() > 1 { format!(", {} times, first", group.len()) } else { String::new() };
            let (word, pass) = (self.paint(Tone::Doubtful, first.word), printable(first.pass));
            writeln!(
                self.out,
                "  {word} {keys} by {pass}{times} in {} at step {}",
                printable(&self.place(first)),
                first.step
            )?;
            self.paragraph(first.message, 6, 6)?;
        }
        self.left_out(groups.iter().skip(shown).map(Vec::len).sum())
    }
}

fn place(verdict: &Verdict) -> String {
    match &verdict.location {
        Some(location) if verdict.in_header => location.to_string(),
        _ => format!("line {}", verdict.line),
    }
}
