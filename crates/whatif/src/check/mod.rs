//! The warnings of a trace, for a CI job to fail on.

mod baseline;
mod sarif;

use std::collections::{HashMap, HashSet};

pub use baseline::Baseline;
use model::location::Location;
use model::rule::glob_matches;
use model::verdict::Verdict;
use model::{Severity, StepId};
pub use sarif::sarif;
use serde::Serialize;
use trail::Trail;

use crate::Result;

/// An event or a finding whose severity is `warning`, or a verdict that is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Its `location` is in another file than the one that was traced, and is the place to show.
    #[serde(skip)]
    pub in_header: bool,
    /// Empty for a hint that is in no function.
    pub function: String,
    pub key: Option<String>,
    /// For a verdict, the hint's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// See [`Verdict::minor`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minor: bool,
    /// See [`Verdict::count`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// A fate, a kind of finding, or an outcome.
    pub kind: &'static str,
    /// 0 for a verdict that no pass gave, whose `pass` is empty.
    pub step: StepId,
    pub pass: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
    /// Which RUN line gave it first, if all were followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_line: Option<u32>,
    /// For a drop, if that was tried: whether the machine code changes when it is put back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes_code: Option<bool>,
    /// The baseline holds it.
    pub accepted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CheckedFile {
    pub file: String,
    /// Why the file could not be checked, or not to its end.
    pub error: Option<String>,
    pub warnings: Vec<Warning>,
    pub unwatched: Vec<model::unwatched::Unwatched>,
}

/// What is checked.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Globs. With none, everything is checked, warnings that have no key too.
    pub keys: Vec<String>,
    /// Verdicts, in place of events and findings.
    pub hints: bool,
    /// Each drop is put back, to see whether the machine code changes.
    pub weighs_drops: bool,
}

impl Scope {
    fn includes(&self, key: Option<&str>) -> bool {
        let fits = |glob: &String| glob_matches(glob.trim_start_matches('!'), key.unwrap_or_default());
        self.keys.is_empty() || self.keys.iter().any(fits)
    }
}

impl CheckedFile {
    pub fn new_warnings(&self) -> impl Iterator<Item = &Warning> {
        self.warnings.iter().filter(|warning| !warning.accepted)
    }

    /// Takes in another run's result for the same file. What both runs warn of counts once.
    pub fn merge(&mut self, other: CheckedFile) {
        let identity = |warning: &Warning| {
            let Warning { line, hint, function, key, kind, pass, .. } = warning.clone();
            (line, hint.is_none().then_some((function, key, kind, pass)), hint)
        };
        let mut unmatched = HashMap::<_, Vec<usize>>::new();
        for (index, warning) in self.warnings.iter().enumerate() {
            unmatched.entry(identity(warning)).or_default().push(index);
        }
        for warning in other.warnings {
            let Some(index) = unmatched.get_mut(&identity(&warning)).and_then(Vec::pop) else {
                self.warnings.push(warning);
                continue;
            };
            // A header's hint may cost something, or be hot, in only one of the files that include it.
            let weight = |warning: &Warning| (!warning.minor, warning.count);
            if weight(&warning) > weight(&self.warnings[index]) {
                self.warnings[index] = warning;
            }
        }
        self.error = self.error.take().or(other.error);
    }
}

impl Warning {
    fn new(kind: &'static str, step: StepId, pass: String, function: String, message: String) -> Self {
        let (line, location, key, hint, cure, run_line) = (None, None, None, None, None, None);
        Warning {
            line,
            location,
            in_header: false,
            minor: false,
            count: None,
            function,
            key,
            hint,
            kind,
            step,
            pass,
            message,
            cure,
            run_line,
            changes_code: None,
            accepted: false,
        }
    }

    /// The file and line to show it at. `own_file` is the one that it was found in.
    pub fn place<'a>(&'a self, own_file: &'a str) -> (&'a str, Option<u32>) {
        match &self.location {
            Some(location) if self.in_header => (&location.file, Some(location.line)),
            _ => (own_file, self.line.filter(|&line| line > 0)),
        }
    }
}

/// Verdicts in their own order, and the rest in the order of their steps.
pub fn warnings(trail: &Trail, scope: &Scope) -> Result<Vec<Warning>> {
    let mut warnings = if scope.hints { of_verdicts(trail)? } else { of_ledger(trail)? };
    warnings.retain(|warning| scope.includes(warning.key.as_deref()));
    Ok(warnings)
}

fn of_verdicts(trail: &Trail) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for verdict in trail.verdicts().iter().filter(|verdict| verdict.outcome.severity() == Severity::Warning) {
        let annotations = &trail.ledger()?.annotations;
        let key = verdict.annotation.and_then(|id| annotations.get(id.index())).map(|entry| entry.key.clone());
        let Verdict { line, location, function, text, outcome, message, step, pass, cure, .. } = verdict.clone();
        let warning = Warning::new(
            outcome.as_str(),
            step.unwrap_or_default(),
            pass.unwrap_or_default(),
            function.unwrap_or_default(),
            message,
        );
        warnings.push(Warning {
            line: Some(line),
            location,
            key: key.or_else(|| verdict.key.clone()),
            hint: Some(text),
            in_header: verdict.in_header,
            minor: verdict.minor,
            count: verdict.count,
            cure,
            ..warning
        });
    }
    Ok(warnings)
}

fn of_ledger(trail: &Trail) -> Result<Vec<Warning>> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let findings = || ledger.findings.iter().filter(|finding| finding.severity == Severity::Warning);
    let explained: HashSet<_> = findings().filter_map(|finding| Some((finding.step, finding.annotation?))).collect();
    let mut warnings = Vec::new();
    for event in ledger.events.iter().filter(|event| event.severity == Severity::Warning) {
        // A copy or a move is a warning because of what a finding says better.
        if event.fate != model::Fate::Dropped && explained.contains(&(event.step, event.annotation)) {
            continue;
        }
        let model::report::Event { line, location, function, key, fate, step, pass, message, .. } =
            trail::report::event(outline, ledger, event)?;
        warnings.push(Warning {
            line,
            location,
            key: Some(key),
            ..Warning::new(fate.as_str(), step, pass, function, message)
        });
    }
    for finding in findings() {
        let model::report::Finding { line, location, function, key, kind, step, pass, message, .. } =
            trail::report::finding(trail, finding)?;
        warnings.push(Warning { line, location, key, ..Warning::new(kind.as_str(), step, pass, function, message) });
    }
    warnings.sort_by_key(|warning| warning.step);
    Ok(warnings)
}

/// All but its place: ``dropped `tbaa` in `f` (gvn, step 12): …``, or ``refused `#pragma unroll`: …``.
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Warning { kind, step, pass, message, .. } = self;
        if let Some(hint) = &self.hint {
            let cure = self.cure.as_ref().map(|flag| format!(" With `{flag}` it is applied.")).unwrap_or_default();
            return write!(f, "{kind} `{hint}`: {message}{cure}");
        }
        let key = self.key.as_ref().map(|key| format!(" `{key}`")).unwrap_or_default();
        let run_line = self.run_line.map(|line| format!("RUN line {line}, ")).unwrap_or_default();
        write!(f, "{kind}{key} in `{}` ({run_line}{pass}, step {step}): {message}", trail::short_name(&self.function))
    }
}
