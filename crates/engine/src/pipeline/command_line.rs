//! An `opt` command line, with `-passes=` or with the old style's one flag for each pass.

use super::current_name;
use crate::{Result, Toolchain};

#[derive(Debug, Default, PartialEq)]
pub(super) struct CommandLine {
    pub passes: Vec<String>,
    /// A word each, as `-name` or `-name=value`. They are unchecked, and some may be misspelt passes.
    pub options: Vec<String>,
}

/// Flags about input, output and checking, which say nothing of the optimization.
#[rustfmt::skip]
const IRRELEVANT: &[&str] = &[
    "S", "f", "o", "disable-output", "enable-new-pm", "bugpoint-enable-legacy-pm", "opaque-pointers", "analyze",
    "verify-each", "verify-dom-info", "verify-loop-info", "verify-memoryssa", "verify-scev", "verify-loop-lcssa",
    "debug", "debug-only", "debug-pass", "debug-pass-manager", "stats",
];

/// The legacy pass manager had to be told of analyses.
#[rustfmt::skip]
const OLD_ANALYSES: &[&str] = &[
    "basicaa", "basiccg", "barrier", "tti", "targetlibinfo", "assumption-cache-tracker", "profile-summary-info",
    "lazy-block-freq", "lazy-branch-prob", "loop-accesses", "lcssa-verification", "scoped-noalias", "globalsmodref-aa",
];

/// The legacy pass manager computed this analysis for them. The new one must be told to, or they crash.
const NEED_PROFILE_SUMMARY: &[&str] = &["codegenprepare", "select-optimize"];

pub(super) fn is_one(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.clone().next().is_some_and(is_opt) || words.any(|word| word.starts_with('-'))
}

/// `opt`, `opt-17`, `%opt` or `build/bin/opt`.
pub(super) fn is_opt(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%').trim_end_matches(".exe");
    program.strip_prefix("opt").is_some_and(|rest| rest.chars().all(|c| c == '-' || c.is_ascii_digit()))
}

pub(super) fn read(words: &[String], toolchain: &Toolchain) -> Result<CommandLine> {
    let (passes, options) = (toolchain.passes()?, toolchain.options()?);
    let is_whole_command = words.first().is_some_and(|first| is_opt(first));
    let mut line = CommandLine::default();
    let mut named_pipeline = None;
    let mut words = words.iter().skip(usize::from(is_whole_command)).take_while(|word| *word != "|");
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else {
            let is_file = word.contains(['/', '%']) || word.ends_with(".ll") || word.ends_with(".bc");
            if !is_whole_command && !is_file && !word.starts_with(['<', '>']) {
                line.passes.push(word.clone());
            }
            continue;
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let takes_next_word = matches!(name, "o" | "p" | "passes" | "debug-only")
            || options.find(name).is_some_and(|option| option.needs_value);
        let value = if value.is_none() && takes_next_word { words.next().map(String::as_str) } else { value };
        let bare = flag.trim_end_matches(',');
        match value {
            // As with any option, the last one counts.
            Some(value) if matches!(name, "passes" | "p") => match named_pipeline {
                Some(index) => line.passes[index] = value.into(),
                None => {
                    named_pipeline = Some(line.passes.len());
                    line.passes.push(value.into());
                }
            },
            _ if name.is_empty() || IRRELEVANT.contains(&name) || OLD_ANALYSES.contains(&name) => {}
            None if passes.levels(&current_name(bare, passes)).is_some() => {
                line.passes.extend(NEED_PROFILE_SUMMARY.contains(&bare).then(|| "require<profile-summary>".into()));
                line.passes.push(bare.into());
            }
            None if passes.is_analysis(name) => {}
            Some(value) => line.options.push(format!("-{name}={value}")),
            None => line.options.push(format!("-{name}")),
        }
    }
    Ok(line)
}
