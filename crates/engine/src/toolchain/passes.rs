//! A toolchain's passes, as `opt --print-passes` lists them.

use std::collections::BTreeMap;

use model::toolchain::PassLevel;

#[derive(Debug, Default)]
pub(crate) struct Passes {
    passes: BTreeMap<String, Listed>,
    analyses: BTreeMap<String, Levels>,
}

#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub levels: Levels,
    pub parameters: String,
}

/// The levels at which a name is registered. A few, such as `verify`, have several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Levels(u8);

/// Before LLVM 21 the list leaves these out.
const PIPELINES: &[&str] = &["default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto"];
const PROBE_PASSES: &[&str] = &["independent-blocks"];

impl Passes {
    pub fn parse(list: &str) -> Self {
        let mut this = Passes::default();
        let mut heading = "";
        for line in list.lines() {
            let Some(entry) = line.strip_prefix("  ") else {
                heading = line;
                continue;
            };
            let level = match heading.split(' ').next() {
                Some("Module") => PassLevel::Module,
                Some("CGSCC") => PassLevel::Cgscc,
                Some("Function") => PassLevel::Function,
                Some("Loop" | "LoopNest") => PassLevel::Loop,
                _ => continue,
            };
            if heading.contains("analyses") {
                this.analyses.entry(entry.into()).or_default().add(level);
            } else {
                let (name, parameters) = if heading.contains("params") { split_parameters(entry) } else { (entry, "") };
                this.add(name, level, parameters);
            }
        }
        PIPELINES.iter().for_each(|name| this.add(name, PassLevel::Module, "O0;O1;O2;O3;Os;Oz"));
        PROBE_PASSES.iter().for_each(|name| this.add(name, PassLevel::Function, ""));
        this
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Listed)> {
        self.passes.iter().map(|(name, listed)| (name.as_str(), listed))
    }

    /// The entry for a pass as it is written in a pipeline, parameters and all.
    pub fn find(&self, text: &str) -> Option<&Listed> {
        self.passes.get(text).or_else(|| {
            // `print<nonesuch>` is not `print` with a parameter.
            let (name, _) = split_parameters(text);
            self.passes.get(name).filter(|_| !matches!(name, "print" | "verify"))
        })
    }

    pub fn levels(&self, text: &str) -> Option<Levels> {
        match split_parameters(text) {
            ("require" | "invalidate", analysis) if analysis != "all" => self.analyses.get(analysis).copied(),
            _ => self.find(text).map(|listed| listed.levels),
        }
    }

    pub fn is_analysis(&self, name: &str) -> bool {
        self.analyses.contains_key(name)
    }

    fn add(&mut self, name: &str, level: PassLevel, parameters: &str) {
        let listed = self.passes.entry(name.into()).or_default();
        listed.levels.add(level);
        if listed.parameters.is_empty() {
            listed.parameters = parameters.into();
        }
    }
}

impl Levels {
    pub fn only(level: PassLevel) -> Self {
        Levels(1 << level as u8)
    }

    /// The level that `opt` takes the name at inside `context`, if it can go there.
    pub fn within(self, context: PassLevel) -> Option<PassLevel> {
        let all = [PassLevel::Module, PassLevel::Cgscc, PassLevel::Function, PassLevel::Loop];
        all.into_iter().find(|&level| level >= context && self.0 & Levels::only(level).0 != 0)
    }

    fn add(&mut self, level: PassLevel) {
        self.0 |= Levels::only(level).0;
    }
}

/// `gvn<pre>` is `gvn` with `pre`, and `print<da><normalized-results>` is `print<da>` with the rest.
pub(crate) fn split_parameters(text: &str) -> (&str, &str) {
    match text.find("><").map(|at| at + 1).or_else(|| text.find('<')) {
        Some(at) => (&text[..at], text[at + 1..].strip_suffix('>').unwrap_or(&text[at + 1..])),
        None => (text, ""),
    }
}
