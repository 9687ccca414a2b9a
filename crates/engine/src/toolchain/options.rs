//! A toolchain's options, as `opt --help-hidden` lists them, and which of them only tune the optimizer.

use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub(crate) struct Options(BTreeMap<String, Listed>);

#[derive(Debug)]
pub(crate) struct Listed {
    /// What follows `=`, such as `uint`. Empty for a switch.
    pub value: String,
    pub needs_value: bool,
    pub help: String,
}

/// Values that cannot be a path or a command. `value` is a choice among words.
const PLAIN_VALUES: &[&str] = &["", "uint", "int", "long", "ulong", "number", "N", "x", "seed", "value"];

/// Options that take free text and are known to be harmless.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "mtriple", "march", "mcpu", "mattr", "target-abi", "data-layout", "aa-pipeline", "force-attribute",
    "force-remove-attribute", "disable-builtin", "enable-builtin", "sve-tail-folding", "internalize-public-api-list",
    "opt-disable", "polly-only-func", "polly-ignore-func", "polly-opt-fusion", "polly-opt-outer-coincidence",
    "polly-opt-maximize-bands", "polly-opt-optimize-only", "polly-opt-simplify-deps",
];

/// Words in the names of options that reach outside the optimizer or change what `opt` prints.
#[rustfmt::skip]
const OUTWARD_WORDS: &[&str] = &[
    "print", "dump", "view", "show", "dot", "display", "debug", "debugify", "trace", "log", "stats", "time", "remarks",
    "help", "color", "file", "files", "filename", "filetype", "dir", "output", "emit", "write", "read",
    "save", "export", "import", "replay", "interactive", "exec", "plugin", "summary", "bc", "bitcode", "pgo", "cspgo",
    "gcov", "passes",
];

/// Passes whose own names hold such a word. What follows the name is still checked.
#[rustfmt::skip]
const FAMILIES: &[&str] = &["pgo-", "no-pgo-", "spec-exec-", "sanitizer-coverage-trace-", "compile-time-mem-idiom-"];

/// `-allow-incomplete-ir` deletes metadata without a word, and LLVM's passes assume that the verifier has run.
#[rustfmt::skip]
const OUTWARD_NAMES: &[&str] = &[
    "S", "f", "o", "p", "h", "O0", "O1", "O2", "O3", "Os", "Oz", "load", "allow-incomplete-ir", "disable-verify",
    "version", "pgo-kind", "run-twice", "enable-new-pm", "bugpoint-enable-legacy-pm", "discard-value-names", "track-memory", "verify-each",
    "module-hash", "unified-lto", "thinlto-split-lto-unit", "verify-each-debuginfo-preserve",
    "verify-debuginfo-preserve",
];

impl Options {
    pub fn parse(help: &str) -> Self {
        let mut options = BTreeMap::new();
        // The legacy passes are listed too, but indented further.
        for line in help.lines().filter_map(|line| line.strip_prefix("  -")) {
            let (usage, help) = line.split_once(" - ").unwrap_or((line, ""));
            let usage = usage.trim_start_matches('-').trim_end();
            let (name, rest) = usage.split_at(usage.find(['=', '[', ' ']).unwrap_or(usage.len()));
            let value = rest.trim_matches(['=', '[', ']', '<', '>', ' ']);
            // An option whose value is optional has two lines.
            let needs_value = !value.is_empty() && !rest.starts_with('[') && !options.contains_key(name);
            options.insert(name.to_owned(), Listed { value: value.into(), needs_value, help: help.trim().into() });
        }
        Options(options)
    }

    /// `name` is without dashes.
    pub fn find(&self, name: &str) -> Option<&Listed> {
        self.0.get(name)
    }

    /// The options that tune the optimizer and can neither touch a file, nor run a program, nor change the output's form.
    pub fn tuning(&self) -> impl Iterator<Item = (&str, &Listed)> {
        self.0.iter().map(|(name, listed)| (name.as_str(), listed)).filter(|(name, _)| self.is_tuning(name))
    }

    pub fn is_tuning(&self, name: &str) -> bool {
        let Some(listed) = self.find(name) else { return false };
        let own_part = FAMILIES.iter().find_map(|family| name.strip_prefix(family)).unwrap_or(name);
        HARMLESS.contains(&name)
            || PLAIN_VALUES.contains(&listed.value.as_str())
                && !OUTWARD_NAMES.contains(&name)
                && !own_part.split(['-', '_']).any(|word| OUTWARD_WORDS.contains(&word))
    }
}
