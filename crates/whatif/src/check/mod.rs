//! The warnings of a trace, for a CI job to fail on.

mod baseline;
mod sarif;

use std::collections::HashSet;

pub use baseline::Baseline;
use model::rule::glob_matches;
use model::{Severity, StepId};
pub use sarif::sarif;
use serde::Serialize;
use trail::Trail;

use crate::Result;

/// An event or a finding whose severity is `warning`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub line: Option<u32>,
    pub function: String,
    pub key: Option<String>,
    /// A fate or a kind of finding.
    pub kind: &'static str,
    pub step: StepId,
    pub pass: String,
    pub message: String,
    /// The baseline holds it.
    pub accepted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CheckedFile {
    pub file: String,
    /// Why the file could not be checked, or not to its end.
    pub error: Option<String>,
    pub warnings: Vec<Warning>,
}

/// Globs for the keys to check. With none, everything is checked, findings that have no key too.
#[derive(Clone, Debug, Default)]
pub struct Keys(pub Vec<String>);

impl Keys {
    pub fn include(&self, key: Option<&str>) -> bool {
        let fits = |glob: &String| glob_matches(glob.trim_start_matches('!'), key.unwrap_or_default());
        self.0.is_empty() || self.0.iter().any(fits)
    }
}

impl CheckedFile {
    pub fn new_warnings(&self) -> impl Iterator<Item = &Warning> {
        self.warnings.iter().filter(|warning| !warning.accepted)
    }
}

/// In the order of their steps.
pub fn warnings(trail: &Trail, keys: &Keys) -> Result<Vec<Warning>> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let findings = || ledger.findings.iter().filter(|finding| finding.severity == Severity::Warning);
    let explained: HashSet<_> = findings().filter_map(|finding| Some((finding.step, finding.annotation?))).collect();
    let mut warnings = Vec::new();
    for event in ledger.events.iter().filter(|event| event.severity == Severity::Warning) {
        // A copy or a move is a warning because of what a finding says better.
        if event.fate != model::Fate::Dropped && explained.contains(&(event.step, event.annotation)) {
            continue;
        }
        let model::report::Event { line, function, key, fate, step, pass, message, .. } =
            trail::report::event(outline, ledger, event)?;
        warnings.push(Warning {
            line,
            function,
            key: Some(key),
            kind: fate.as_str(),
            step,
            pass,
            message,
            accepted: false,
        });
    }
    for finding in findings() {
        let model::report::Finding { line, function, key, kind, step, pass, message, .. } =
            trail::report::finding(trail, finding)?;
        warnings.push(Warning { line, function, key, kind: kind.as_str(), step, pass, message, accepted: false });
    }
    warnings.retain(|warning| keys.include(warning.key.as_deref()));
    warnings.sort_by_key(|warning| warning.step);
    Ok(warnings)
}

/// All but its place: ``dropped `tbaa` in `f` (gvn, step 12): …``.
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Warning { kind, step, pass, message, .. } = self;
        let key = self.key.as_ref().map(|key| format!(" `{key}`")).unwrap_or_default();
        write!(f, "{kind}{key} in `{}` ({pass}, step {step}): {message}", trail::demangle(&self.function))
    }
}
