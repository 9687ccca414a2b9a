//! The classic answers to "what should the pass have done?", as rules.

use model::rule::Rule;
use model::{Action, Severity, Trigger};
use serde::{Deserialize, Serialize};

use super::{EventRef, FinalFunction, FinalLoop, StepRef};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub title: &'static str,
    pub description: &'static str,
    pub rules: Vec<Rule>,
}

/// Asks for the run in which one of an event's [`policies`] decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PolicyQuery {
    pub event: EventRef,
    pub policy: usize,
}

/// What came of a policy. Its ids are those of the new trace, and its loops only those that come from the event's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyOutcome {
    pub trace: String,
    /// The event's step, or the rule's that follows it.
    pub decided_at: StepRef,
    /// The loop tree after that step, and for each loop whether it has the annotation.
    pub loops: Vec<(FinalLoop, bool)>,
    /// What later passes did to those loops and to the annotation, in order.
    pub later: Vec<Consequence>,
    pub later_omitted: u32,
    /// `None` if the function was deleted.
    pub end: Option<FinalFunction>,
    /// Why LLVM did not finish.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consequence {
    pub at: StepRef,
    pub severity: Severity,
    /// Backticks enclose code.
    pub text: String,
}

/// For whoever keeps or restores an annotation that LLVM trusts for correctness.
pub const UNSOUND_CAUTION: &str = "LLVM trusts this annotation for correctness, and a pass may drop it because it no longer \
     holds. Keeping it can then be unsound: the final code may be wrong.";

const LOOP_KEYS: &str = "llvm.loop.*";

/// The policies for every loop property, to start a run with.
pub fn presets() -> Vec<Policy> {
    let splits = [Action::Keep, Action::Drop, Action::Outer, Action::Inner];
    let mut presets: Vec<_> = splits.map(|action| policy(LOOP_KEYS, Trigger::Split, action)).into();
    presets.push(split_by_key());
    presets.extend([Trigger::Clone, Trigger::Depth, Trigger::Change].map(|when| policy(LOOP_KEYS, when, Action::Drop)));
    presets.push(policy(LOOP_KEYS, Trigger::Fuse, Action::Union));
    presets
}

/// The policies to offer on an event that has this trigger and key.
pub fn policies(when: Trigger, key: &str) -> Vec<Policy> {
    let mut policies: Vec<_> = when.actions().iter().map(|&action| policy(key, when, action)).collect();
    if when == Trigger::Split {
        policies.push(split_by_key());
    }
    policies
}

/// Whether a rule puts this key back where it is dropped.
pub fn restores(rule: &Rule, key: &str) -> bool {
    rule.action == Action::Restore && model::rule::glob_matches(&rule.keys, key)
}

impl Policy {
    /// `rules` with this policy's in place of those that speak of the same keys and occasion.
    pub fn added_to(&self, rules: &[Rule]) -> Vec<Rule> {
        let overlap = |old: &Rule, new: &Rule| {
            let covers = model::rule::glob_matches;
            old.when == new.when && (covers(&old.keys, &new.keys) || covers(&new.keys, &old.keys))
        };
        let kept = rules.iter().filter(|old| !self.rules.iter().any(|new| overlap(old, new)));
        kept.chain(&self.rules).cloned().collect()
    }
}

fn policy(keys: &str, when: Trigger, action: Action) -> Policy {
    let (title, description) = match (when, action) {
        (Trigger::Split, Action::Keep) => ("Both loops keep it", "When a loop becomes a nest, both loops have it."),
        (Trigger::Split, Action::Drop) => ("Neither loop keeps it", "When a loop becomes a nest, it is removed."),
        (_, Action::Inner) => ("Only the inner loop", "When a loop becomes a nest, the outer loop loses it."),
        (_, Action::Outer) => ("Only the outer loop", "When a loop becomes a nest, the inner loop loses it."),
        (Trigger::Clone, Action::Drop) => {
            ("Invalidate on any clone", "When its loop or code is copied, it is removed.")
        }
        (Trigger::Depth, Action::Drop) => {
            ("Invalidate on a change of depth", "When its loop's nesting depth changes, it is removed.")
        }
        (Trigger::Fuse, Action::Drop) => ("Invalidate on fusion", "When loops are fused, it is removed."),
        (_, Action::Drop) => ("Invalidate on any change", "When a pass changes its loop at all, it is removed."),
        (_, Action::Union) => ("Keep both loops' hints", "A fused loop has the properties of both loops."),
        (_, Action::Restore) => ("Restore it", "When a pass drops it, it is put back on what lives on."),
        (_, Action::Keep) => ("Keep it", "It stays as the pass left it."),
    };
    Policy { title, description, rules: vec![Rule { keys: keys.to_owned(), when, action }] }
}

fn split_by_key() -> Policy {
    let rule = |keys: &str, action| Rule { keys: keys.to_owned(), when: Trigger::Split, action };
    Policy {
        title: "By key",
        description: "When a loop becomes a nest, unroll hints go to the inner loop, and `isvectorized` and \
                      `parallel_accesses` to both.",
        rules: vec![
            rule("llvm.loop.unroll.*", Action::Inner),
            rule("llvm.loop.isvectorized", Action::Keep),
            rule("llvm.loop.parallel_accesses", Action::Keep),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_a_rule_that_can_be_typed() {
        for rule in presets().iter().flat_map(|preset| &preset.rules) {
            assert_eq!(rule.to_string().parse().as_ref(), Ok(rule));
        }
    }

    #[test]
    fn a_policy_replaces_its_rival_and_leaves_other_rules() {
        let old = ["llvm.loop.*:split=drop", "tbaa:dropped=restore"].map(|text| text.parse().unwrap());
        let new = policy("llvm.loop.unroll.count", Trigger::Split, Action::Inner).added_to(&old);
        let new: Vec<_> = new.iter().map(Rule::to_string).collect();
        assert_eq!(new, ["tbaa:dropped=restore", "llvm.loop.unroll.count:split=inner"]);
    }
}
