//! The warnings that a team has accepted.
//!
//! An entry has no line or step, which any edit would shift. It has a count instead, so that one more
//! warning of an accepted kind is still new.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Scope, Warning};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    counts: BTreeMap<Identity, u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Identity {
    file: String,
    function: String,
    key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    kind: String,
    pass: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    identity: Identity,
    count: u32,
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        #[derive(Deserialize)]
        struct Contents {
            accepted: Vec<Entry>,
        }
        let not_one = |error: serde_json::Error| format!("this is not a baseline: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(not_one)?;
        if version != VERSION {
            return Err(format!("this baseline has version {version}, and this Passtrail reads version {VERSION}"));
        }
        let mut baseline = Baseline::default();
        for entry in serde_json::from_str::<Contents>(text).map_err(not_one)?.accepted {
            let count = baseline.counts.entry(entry.identity).or_default();
            *count = count.saturating_add(entry.count);
        }
        Ok(baseline)
    }

    /// JSON, sorted and with an entry a line, so that it reads well in a review.
    pub fn text(&self) -> String {
        let line = |(identity, &count): (&Identity, &u32)| {
            let entry = serde_json::to_string(&Entry { identity: identity.clone(), count });
            format!("\n    {}", entry.expect("an entry has only string keys"))
        };
        let lines: Vec<_> = self.counts.iter().map(line).collect();
        format!("{{\n  \"version\": {VERSION},\n  \"accepted\": [{}\n  ]\n}}\n", lines.join(","))
    }

    /// Marks the accepted ones among a file's warnings, and tells how many accepted ones it no longer has.
    pub fn mark(&self, file: &str, scope: &Scope, warnings: &mut [Warning]) -> usize {
        let checked = self.counts.iter().filter(|(identity, _)| identity.is_within(file, scope));
        let mut unused: BTreeMap<_, _> = checked.map(|(identity, &count)| (identity, count)).collect();
        for warning in warnings {
            if let Some(count) = unused.get_mut(&Identity::of(file, warning)).filter(|count| **count > 0) {
                *count -= 1;
                warning.accepted = true;
            }
        }
        unused.values().map(|&count| count as usize).sum()
    }

    /// Accepts these warnings in place of the file's old ones. Other files and keys keep theirs.
    pub fn accept(&mut self, file: &str, scope: &Scope, warnings: &[Warning]) {
        self.counts.retain(|identity, _| !identity.is_within(file, scope));
        for warning in warnings {
            *self.counts.entry(Identity::of(file, warning)).or_default() += 1;
        }
    }
}

impl Identity {
    pub(super) fn of(file: &str, warning: &Warning) -> Self {
        Identity {
            file: file.to_owned(),
            // A header's hint is one warning, whichever function or pass happens to speak for it.
            function: if warning.hint.is_some() { String::new() } else { warning.function.clone() },
            key: warning.key.clone(),
            hint: warning.hint.clone(),
            kind: warning.kind.to_owned(),
            pass: if warning.hint.is_some() { String::new() } else { warning.pass.clone() },
        }
    }

    fn is_within(&self, file: &str, scope: &Scope) -> bool {
        self.file == file && self.hint.is_some() == scope.hints && scope.includes(self.key.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use model::StepId;

    use super::*;

    fn drop_of(key: &str, line: u32) -> Warning {
        let warning = Warning::new("dropped", StepId(line), "gvn".into(), "f".into(), String::new());
        Warning { line: Some(line), key: Some(key.into()), ..warning }
    }

    #[test]
    fn a_moved_warning_stays_accepted_and_one_more_is_new() {
        let mut baseline = Baseline::default();
        baseline.accept("a.ll", &Scope::default(), &[drop_of("tbaa", 3), drop_of("range", 4)]);
        let baseline = Baseline::parse(&baseline.text()).unwrap();

        let mut warnings = [drop_of("tbaa", 30), drop_of("tbaa", 31)];
        assert_eq!(baseline.mark("a.ll", &Scope::default(), &mut warnings), 1);
        assert_eq!(warnings.map(|warning| warning.accepted), [true, false]);
    }

    #[test]
    fn an_update_leaves_other_files_and_keys() {
        let mut baseline = Baseline::default();
        for file in ["a.ll", "b.ll"] {
            baseline.accept(file, &Scope::default(), &[drop_of("tbaa", 3), drop_of("range", 4)]);
        }
        baseline.accept("a.ll", &Scope { weighs_drops: false, keys: vec!["tb*".into()], hints: false }, &[]);
        let left: Vec<_> = baseline.counts.keys().map(|it| (it.file.as_str(), it.key.as_deref().unwrap())).collect();
        assert_eq!(left, [("a.ll", "range"), ("b.ll", "range"), ("b.ll", "tbaa")]);
    }

    #[test]
    fn names_what_is_wrong_with_a_file() {
        assert!(Baseline::parse("{\"version\": 2, \"accepted\": 7}").unwrap_err().contains("version 2"));
        assert!(Baseline::parse("{\"version\": 1,\n\"accepted\": [{}]}").unwrap_err().contains("line 2"));
    }
}
