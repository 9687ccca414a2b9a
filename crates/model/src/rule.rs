//! A what-if rule, written `KEY-GLOB:WHEN=ACTION`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Action, Trigger};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    pub keys: String,
    pub when: Trigger,
    pub action: Action,
}

/// Whether `key` fits a glob in which `*` is any run of characters and `?` is any one.
pub fn glob_matches(glob: &str, key: &str) -> bool {
    wildmatch::WildMatch::new(glob).matches(key)
}

impl Trigger {
    pub fn actions(self) -> &'static [Action] {
        match self {
            Trigger::Split => &[Action::Keep, Action::Drop, Action::Inner, Action::Outer],
            Trigger::Clone | Trigger::Depth | Trigger::Change => &[Action::Keep, Action::Drop],
            Trigger::Fuse => &[Action::Keep, Action::Drop, Action::Union],
            Trigger::Dropped => &[Action::Restore],
        }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.rsplit_once(':').and_then(|(keys, rest)| Some((keys.trim(), rest.split_once('=')?)));
        let Some((keys, (when, action))) = parts.filter(|(keys, _)| !keys.is_empty()) else {
            return Err(format!(
                "the rule `{text}` is not KEY-GLOB:WHEN=ACTION, such as `llvm.loop.unroll.*:split=inner`"
            ));
        };
        let in_rule = |cause: String| format!("in the rule `{text}`, {cause}");
        let when: Trigger = when.trim().parse().map_err(in_rule)?;
        let Some(&action) = when.actions().iter().find(|known| known.as_str() == action.trim()) else {
            let allowed: Vec<_> = when.actions().iter().map(|action| action.as_str()).collect();
            return Err(in_rule(format!("`{when}` takes one of: {}", allowed.join(", "))));
        };
        Ok(Rule { keys: keys.trim_start_matches('!').to_owned(), when, action })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}={}", self.keys, self.when, self.action)
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> String {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_prints() {
        let rule: Rule = " llvm.loop.* : fuse = union".parse().unwrap();
        assert_eq!(rule.to_string(), "llvm.loop.*:fuse=union");
    }

    #[test]
    fn names_the_fault() {
        let error = |text: &str| text.parse::<Rule>().unwrap_err();
        assert!(error("split=inner").contains("KEY-GLOB:WHEN=ACTION"));
        assert!(error("*:spilt=inner").contains("`spilt` is not"));
        assert!(error("*:clone=inner").contains("`clone` takes one of: keep, drop"));
    }
}
