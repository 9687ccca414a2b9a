//! Pipelines as people type them, turned into what `-passes=` takes. One that `opt` accepts is never changed.

mod command_line;
mod lit;
mod llc;
mod nest;
mod options;
mod run_line;
mod syntax;

use std::collections::HashMap;
use std::sync::LazyLock;

use model::NoteKind;
use model::run::Note;
use model::toolchain::PassLevel;
use regex::Regex;

pub(crate) use options::checked as checked_options;
pub(crate) use run_line::LitTest;

use crate::toolchain::{Levels, Passes, split_parameters};
use crate::{Control, Engine, Error, Result, Toolchain, diagnose, input};
use syntax::Element;

pub(crate) const DEFAULT: &str = "default<O2>";

/// What `opt` is to be given.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pipeline {
    pub passes: String,
    /// Options that were typed among the passes. They have been checked.
    pub options: Vec<String>,
    pub notes: Vec<Note>,
}

/// Reads pipelines for one toolchain.
pub(crate) struct Reader<'a> {
    pub engine: &'a Engine,
    pub toolchain: &'a Toolchain,
    pub control: &'a Control,
    /// Some passes exist only for one target.
    pub triple: Option<&'a str>,
    /// Refuse passes and options that touch files or run programs.
    pub untrusted: bool,
}

/// Names that LLVM has changed. Any of a group stands for the one that the toolchain has.
const SYNONYMS: &[&[&str]] = &[
    &["function-attrs", "functionattrs"],
    &["rpo-function-attrs", "rpo-functionattrs"],
    &["lower-switch", "lowerswitch"],
    &["lower-invoke", "lowerinvoke"],
    &["lower-atomic", "loweratomic"],
    &["simplifycfg", "simplify-cfg"],
    &["simple-loop-unswitch<nontrivial>", "loop-unswitch"],
    &["early-cse<memssa>", "early-cse-memssa"],
    &["loop-unroll", "unroll"],
    &["loop-rotate", "rotate"],
    &["loop-reduce", "strength-reduce"],
    &["sroa", "scalarrepl"],
    &["instsimplify", "constprop"],
    &["ipsccp", "ipconstprop"],
    &["loop-extract<single>", "loop-extract-single"],
    &["alignment-from-assumptions", "align-from-assumptions"],
];

impl Reader<'_> {
    pub fn read(&self, typed: &str) -> Result<Pipeline> {
        let plain = input::plain_characters(typed);
        let plain = plain.trim();
        let mut pipeline = Pipeline::default();
        let text = if command_line::is_one(plain) {
            let words = shlex::split(&plain.replace("\\\n", " "))
                .ok_or_else(|| Error::input(format!("the pipeline `{plain}` has a quote that is never closed")))?;
            let line = command_line::read(&words, self.toolchain)?;
            pipeline.options = checked_options(&line.options, self.toolchain, self.untrusted)?;
            if line.passes.is_empty() { DEFAULT.into() } else { line.passes.join(",") }
        } else {
            plain.trim_matches(['\'', '"', '`']).to_owned()
        };
        pipeline.passes = self.nested(&text)?;
        let without_spaces = |text: &str| text.replace(char::is_whitespace, "");
        if without_spaces(&pipeline.passes) != without_spaces(typed) {
            let message = format!("Read `{}` as the pipeline `{}`.", input::brief(typed), pipeline.passes);
            pipeline.notes.push(Note { kind: NoteKind::Pipeline, message, line: None });
        }
        Ok(pipeline)
    }

    /// The text for `-passes=`, from a list that may be flat and may use old names.
    pub fn nested(&self, text: &str) -> Result<String> {
        let mut elements = syntax::parse(text)?;
        self.resolve(&mut elements, &mut HashMap::new())?;
        Ok(syntax::print(&nest::nest(elements)))
    }

    /// `unlisted` holds what `opt` has said of the passes that its list lacks.
    fn resolve(&self, elements: &mut [Element], unlisted: &mut HashMap<String, Levels>) -> Result<()> {
        let passes = self.toolchain.passes()?;
        for element in elements {
            if element.inner.is_none() {
                element.text = current_name(&element.text, passes);
            }
            if self.untrusted && !is_contained(&element.text) {
                return Err(Error::input(format!(
                    "the pass `{}` is not accepted here, as it could read or write files",
                    element.text
                )));
            }
            element.levels = match &mut element.inner {
                Some(inner) => {
                    self.resolve(inner, unlisted)?;
                    nest::adaptor_levels(&element.text, inner)
                }
                None => passes.levels(&element.text),
            };
            let name = split_parameters(&element.text).0;
            element.levels = element.levels.or_else(|| unlisted.get(name).copied());
            if element.levels.is_none() {
                let levels = self.ask_opt(element)?.ok_or_else(|| self.unknown(&element.text, passes))?;
                unlisted.insert(name.into(), levels);
                element.levels = Some(levels);
            }
        }
        Ok(())
    }

    /// Plugins, Polly and targets add passes that `--print-passes` does not list. `opt` shows their level by the
    /// adaptors that it puts around them.
    fn ask_opt(&self, element: &Element) -> Result<Option<Levels>> {
        let command = self.engine.opt_command(self.toolchain, b"", self.control)?;
        let passes = format!("-passes={}", syntax::print(std::slice::from_ref(element)));
        let triple = self.triple.map(|triple| format!("-mtriple={triple}"));
        let output = command.args([&passes, "-print-pipeline-passes", "-disable-output"]).args(triple).output()?;
        if self.control.is_cancelled() {
            return Err(Error::cancelled());
        }
        if let Some(fault) = diagnose::load_failure(&output.stderr, self.toolchain) {
            return Err(fault);
        }
        // It then fails to parse what it printed, if the pass has told LLVM no name for its class.
        let printed = String::from_utf8_lossy(&output.stdout);
        let adaptors = [
            ("function(loop(", PassLevel::Loop),
            ("function(loop-mssa(", PassLevel::Loop),
            ("function(", PassLevel::Function),
            ("cgscc(", PassLevel::Cgscc),
            ("", PassLevel::Module),
        ];
        let level = adaptors.into_iter().find(|(adaptor, _)| !printed.is_empty() && printed.starts_with(adaptor));
        Ok(level.map(|(_, level)| Levels::only(level)))
    }

    fn unknown(&self, text: &str, passes: &Passes) -> Error {
        let (name, _) = split_parameters(text);
        let llvm = self.toolchain.llvm;
        let name = if matches!(name, "print" | "verify" | "require" | "invalidate") { text } else { name };
        if nest::is_adaptor(name) {
            return Error::input(format!("`{name}` needs passes to run, as in `{name}(…)`"));
        }
        let mut message = format!("unknown pass name `{name}` in LLVM {llvm}.");
        let names = passes.iter().map(|(name, _)| name).filter(|name| is_contained(name));
        let has_it = |other: &&std::sync::Arc<Toolchain>| other.passes().is_ok_and(|list| list.find(name).is_some());
        if let Some(other) = self.engine.toolchains().iter().find(has_it) {
            message += &format!(" LLVM {} has it.", other.llvm);
        } else if passes.is_analysis(name) {
            message += &format!(" That is an analysis, which `require<{name}>` runs.");
        } else if name.starts_with("polly") {
            message += " Polly's passes need an LLVM that is built with Polly, as Debian's is.";
        } else if let Some(near) = nearest(name, names) {
            message += &format!(" Did you mean `{near}`?");
        }
        Error::input(message)
    }
}

/// Whether a pass, with its parameters, stays within the module: it touches no file and starts no program.
pub(crate) fn is_contained(text: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let parameter = r"[A-Za-z0-9_-]*(=[A-Za-z0-9_-]+)?";
        Regex::new(&format!("^[A-Za-z0-9_-]+(<{parameter}(;{parameter})*>)*$")).expect("a valid pattern")
    });
    const OUTWARD: &[&str] =
        &["dot", "view", "show", "dump", "export", "import", "jscop", "gcov", "filename", "ir2vec"];
    const READ_PROFILES: &[&str] = &["sample-profile", "pgo-instr-use", "memprof-use"];
    PLAIN.is_match(text)
        && !READ_PROFILES.contains(&split_parameters(text).0)
        && !text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| OUTWARD.contains(&word))
}

/// From LLVM 23, `opt` aborts on a pipeline for size. Clang's `-Os` lives on, as attributes.
pub(crate) fn check_levels(passes: &str, llvm: u32) -> Result<()> {
    let is_for_size = |word: &&str| llvm >= 23 && matches!(*word, "Os" | "Oz");
    let Some(level) = passes.split(['<', ';', '>']).find(is_for_size) else { return Ok(()) };
    let attribute = if level == "Os" { "optsize" } else { "minsize" };
    Err(Error::input(format!(
        "LLVM {llvm} has no pipeline for `{level}`. Use `O2`, on functions that have the attribute `{attribute}`."
    )))
}

/// The level of a pipeline that is just `default<Ox>`, such as `O2`.
pub(crate) fn default_level(passes: &str) -> Option<&str> {
    let level = passes.strip_prefix("default<")?.strip_suffix('>')?;
    ["O0", "O1", "O2", "O3", "Os", "Oz"].contains(&level).then_some(level)
}

fn current_name(text: &str, passes: &Passes) -> String {
    let level = text.strip_prefix("default<").and_then(|rest| rest.strip_suffix('>'));
    let level = level.map(|level| level.trim_start_matches(['-', 'O', 'o'])).or_else(|| text.strip_prefix(['O', 'o']));
    if let Some(level @ ("0" | "1" | "2" | "3" | "s" | "z")) = level {
        return format!("default<O{level}>");
    }
    if text == "default" {
        return DEFAULT.into();
    }
    let group = SYNONYMS.iter().find(|group| passes.levels(text).is_none() && group.contains(&text));
    group.and_then(|group| group.iter().find(|name| passes.find(name).is_some())).map_or(text, |name| name).into()
}

/// The name that a slip of the hand, a part of a name, or a class such as `LoopUnrollPass` most likely means.
fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| name.to_ascii_lowercase().replace(['-', '_'], "");
    let typed = letters(typed.trim_end_matches("Pass"));
    let allowed = (typed.len() / 3).max(1);
    let scored = names.filter(|_| typed.len() < 100).filter_map(|name| {
        let known = letters(name);
        let distance = strsim::damerau_levenshtein(&typed, &known);
        let is_part = typed.len() >= 4 && known.contains(&typed);
        (distance <= allowed || is_part).then_some((distance, name))
    });
    scored.min().map(|(_, name)| name)
}

#[cfg(test)]
#[test]
fn levels_for_size_end_with_llvm_22() {
    assert!(check_levels("default<Oz>", 22).is_ok() && check_levels("default<O2>", 23).is_ok());
    assert!(check_levels("sroa,thinlto<Oz>", 23).unwrap_err().message.contains("`minsize`"));
}
