//! An `llc` command line. `opt` shares its options, so it is read as a call of `opt` that runs no pass.

/// What runs in `opt` when a RUN line calls `llc` alone.
pub(super) const NO_PASSES: &str = "no-op-module";

/// Flags about output and checking. The first group can have its value in the next word.
const WITH_VALUE: &[&str] = &["filetype", "stop-after", "stop-before"];
const SWITCHES: &[&str] = &["verify-machineinstrs", "asm-verbose", "show-mc-encoding", "simplify-mir"];

/// `llc`, `llc-17` or `build/bin/llc`.
pub(super) fn is_llc(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
    program.strip_prefix("llc").is_some_and(|rest| rest.chars().all(|c| c == '-' || c.is_ascii_digit()))
}

/// The call of `opt` with the same options, and the level that `llc` would run at.
pub(super) fn as_opt(words: &[String]) -> (Vec<String>, u32) {
    let (mut call, mut level) = (vec!["opt".to_owned()], 2);
    // A redirection needs no space before it, and no option of `llc` holds such a sign.
    let mut words = words.iter().skip(1).filter_map(|word| word.split(['<', '>']).next());
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').map_or("", |flag| flag.trim_start_matches('-'));
        let name = flag.split('=').next().unwrap_or(flag);
        match flag.strip_prefix('O').and_then(|digit| digit.trim_start_matches('=').parse().ok()) {
            Some(asked @ 0..=3) => level = asked,
            _ if WITH_VALUE.contains(&flag) => drop(words.next()),
            _ if WITH_VALUE.contains(&name) || SWITCHES.contains(&name) => {}
            _ => call.push(word.to_owned()),
        }
    }
    (call, level)
}
