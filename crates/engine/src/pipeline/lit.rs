//! What lit makes of a test's directives before it runs them: continuation lines, `DEFINE`, `REDEFINE` and `%if`.

use crate::{Toolchain, input};

/// No test has a longer command, and each of its words is looked up.
const LONGEST: usize = 10_000;
const MOST_DEFINITIONS: usize = 200;
const DEEPEST: usize = 10;

#[derive(Debug, Default)]
pub(super) struct Script {
    pub commands: Vec<Command>,
    /// The `REQUIRES` that this toolchain is not known to meet.
    pub unmet: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Command {
    pub line: u32,
    pub text: String,
    /// The features of its `%if`s that only a test suite's own configuration could set. They were taken as absent.
    pub unknown_features: Vec<String>,
}

/// The features that a toolchain shows by itself.
pub(crate) struct Features {
    targets: Vec<String>,
    has_asserts: bool,
}

impl Features {
    pub fn of(toolchain: &Toolchain) -> Self {
        Features {
            targets: toolchain.back_ends.iter().map(|name| name.to_ascii_lowercase()).collect(),
            has_asserts: toolchain.options().is_ok_and(|options| options.find("debug-only").is_some()),
        }
    }

    fn has(&self, feature: &str) -> Option<bool> {
        if let Some(target) = feature.strip_suffix("-registered-target") {
            return Some(self.targets.iter().any(|own| own == target));
        }
        match feature {
            "true" | "system-linux" | "shell" | "default_triple" => Some(true),
            "asserts" => Some(self.has_asserts),
            _ => feature.starts_with("system-").then_some(false),
        }
    }

    /// `!` binds tightest, then `&&`, then `||`.
    fn satisfy(&self, condition: &str, unknown: &mut Vec<String>) -> bool {
        let mut condition = condition.to_owned();
        while let Some((open, close)) =
            condition.rfind('(').and_then(|open| Some((open, open + condition[open..].find(')')?)))
        {
            let inner = self.satisfy(&condition[open + 1..close], unknown);
            condition.replace_range(open..=close, if inner { "true" } else { "!true" });
        }
        let mut holds = |term: &str| {
            let feature = term.trim_matches(['!', ' ']);
            let has = self.has(feature).unwrap_or_else(|| {
                unknown.push(feature.into());
                false
            });
            has != (term.matches('!').count() % 2 == 1)
        };
        condition.split("||").any(|all| all.split("&&").all(&mut holds))
    }
}

pub(super) fn read(text: &str, features: &Features) -> Script {
    let (mut script, mut definitions) = (Script::default(), Vec::<(String, String)>::new());
    for (line, keyword, text) in directives(text) {
        match (keyword, text.split_once('=')) {
            ("RUN", _) => {
                let mut unknown_features = Vec::new();
                let text = choose_branches(&substitute(text, &definitions), features, &mut unknown_features);
                script.commands.push(Command { line, text, unknown_features });
            }
            ("REQUIRES", _) => {
                let unmet = text.split(',').filter(|condition| !features.satisfy(condition, &mut Vec::new()));
                script.unmet.extend(unmet.map(|condition| condition.trim().to_owned()));
            }
            (_, Some((name, value))) if name.starts_with("%{") && definitions.len() < MOST_DEFINITIONS => {
                definitions.retain(|(known, _)| known != name.trim());
                definitions.push((name.trim().into(), value.trim().into()));
            }
            _ => {}
        }
    }
    script
}

/// Each with its line and keyword, and its continuation lines joined.
fn directives(text: &str) -> Vec<(u32, &str, String)> {
    let mut joined: Vec<(u32, &str, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let comment = line.trim_start().strip_prefix(';').map(|comment| comment.trim_start_matches([';', ' ', '\t']));
        let Some((keyword @ ("RUN" | "DEFINE" | "REDEFINE" | "REQUIRES"), rest)) =
            comment.and_then(|comment| comment.split_once(':'))
        else {
            continue;
        };
        let rest = input::plain_characters(rest.trim());
        match joined.last_mut().filter(|(_, _, text)| text.ends_with('\\')) {
            Some((_, _, text)) => {
                text.truncate(text.trim_end_matches('\\').trim_end().len());
                text.extend([" ", &rest]);
            }
            None => joined.push((number, keyword, rest)),
        }
    }
    joined.retain(|(_, _, text)| text.len() <= LONGEST);
    joined
}

/// A definition can use another, whose value is the one that holds at the RUN line.
fn substitute(mut text: String, definitions: &[(String, String)]) -> String {
    for _ in 0..DEEPEST {
        if !text.contains("%{") {
            break;
        }
        for (name, value) in definitions {
            if text.len() + text.matches(name).count() * value.len() <= LONGEST {
                text = text.replace(name, value);
            }
        }
    }
    text
}

/// `%if CONDITION %{ … %} %else %{ … %}`. The last `%if` holds no other, so they are taken from the end.
fn choose_branches(text: &str, features: &Features, unknown: &mut Vec<String>) -> String {
    let mut text = text.to_owned();
    while let Some((before, rest)) = text.rsplit_once("%if ") {
        let Some((condition, (then, mut after))) =
            rest.split_once("%{").and_then(|(condition, rest)| Some((condition, rest.split_once("%}")?)))
        else {
            break;
        };
        let mut otherwise = "";
        if let Some(branch) = after
            .trim_start()
            .strip_prefix("%else")
            .and_then(|rest| rest.trim_start().strip_prefix("%{")?.split_once("%}"))
        {
            (otherwise, after) = branch;
        }
        text = format!("{before}{}{after}", if features.satisfy(condition, unknown) { then } else { otherwise });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(text: &str) -> Vec<String> {
        let script = read(text, &Features { targets: vec!["x86".into()], has_asserts: false });
        script.commands.iter().map(|command| command.text.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn a_redefinition_reaches_the_definitions_that_use_it() {
        let test = "; DEFINE: %{n} =\n; DEFINE: %{opt} = opt \\\n; DEFINE: -n=%{n}\n; REDEFINE: %{n} = 2\n; RUN: %{opt}\n\
                    ; REDEFINE: %{n} = 3\n; RUN: %{opt}\n; DEFINE: %{a} = %{a}%{a}%{a}%{a}\n";
        assert_eq!(commands(test), ["opt -n=2", "opt -n=3"]);
    }

    #[test]
    fn conditions_nest_and_combine() {
        let test = "; RUN: %if !(asserts || arm-registered-target) && x86-registered-target %{ a %if asserts %{ b %} \
                    %else %{ c %} %} %else %{ d %} e\n; RUN: %if other %{ opt %}";
        assert_eq!(commands(test), ["a c e", ""]);
    }
}
