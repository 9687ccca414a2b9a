//! Shrinks the IR before a step to a small input on which that one pass gives the same fate.

mod checks;
mod driver;
mod lit;
mod oracle;

use std::io::{Seek, Write};
use std::time::Duration;

use api::whatif::{EventRef, Reduction};
use engine::{Control, Engine, Toolchain};
use model::ledger::Pass;
use model::{Class, StepId};
use trail::Trail;

use self::oracle::{Occurrence, Oracle};
use crate::{Error, Result, find_event, toolchain_of};

/// How a reduction is going.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub tries: usize,
    /// Of the smallest input so far.
    pub lines: usize,
}

pub struct Reducer<'a> {
    pub engine: &'a Engine,
    pub control: &'a Control,
    /// After this long, the smallest input so far is the result.
    pub time: Option<Duration>,
    pub report: &'a dyn Fn(Progress),
}

impl Reducer<'_> {
    pub fn reduce(&self, trail: &Trail, wanted: EventRef) -> Result<Reduction> {
        let (event, annotation) = find_event(trail, wanted)?;
        let pass = trail.outline()?.pass_of(event.step).ok_or(trail::Error::no_step(event.step))?;
        if pass.name == Pass::RULE {
            return Err(Error::Refused("a rule did this, not LLVM, so stock `opt` cannot show it".to_owned()));
        }
        if pass.stage == model::Stage::Codegen {
            return Err(Error::Refused(
                "the code generator did this, and only what a pass of `opt` does can be reduced".into(),
            ));
        }
        let toolchain = toolchain_of(self.engine, trail.run(), "reducing")?;
        let mut oracle = Oracle::new(self, &toolchain, trail.run(), pass, event, annotation);

        let before = trail.module_text(StepId(event.step.0.saturating_sub(1)))?;
        let lines_before = before.lines().count() as u32;
        let mut text = starting_point(trail, &mut oracle, pass, before)?;
        // Each try takes as long as the whole module does, so the other functions go first.
        let function = trail.outline()?.global_name(event.function);
        for with_callees in [true, false] {
            oracle.try_instead(&mut text, |text| self.extract(&toolchain, text, function, with_callees))?;
        }
        if !matches!(annotation.class, Class::Location | Class::Variable) {
            oracle.try_instead(&mut text, self.opt(&toolchain, &["-strip-debug"]))?;
        }
        let minimal = driver::shrink(self, &toolchain, &mut oracle, &mut text)?;

        // What the whole input needed, the small one may not.
        let bare = Pass { text: pass.name.clone(), ..pass.clone() };
        oracle.choose_passes(&[pipelines(&bare), pipelines(pass)].concat(), &text)?;
        oracle.try_instead(&mut text, self.opt(&toolchain, &["-passes=instnamer"]))?;
        for unneeded in ["source_filename", "target triple", "target datalayout", "  uselistorder", "uselistorder"] {
            oracle.try_instead(&mut text, |text| Ok(lit::tidy(text, unneeded)))?;
        }
        oracle.try_without_options(&text)?;

        let arguments =
            [vec![format!("-passes={}", oracle.passes()), "-S".to_owned()], oracle.checked_options()?].concat();
        let output = self.engine.opt(&toolchain, &arguments, text.as_bytes(), self.control)?;
        let mut options = self.plugins_needed(&toolchain, &arguments, &text)?;
        options.extend_from_slice(oracle.options());
        let fallback = || Occurrence { message: event.message.clone(), ..Occurrence::default() };
        let test = lit::Test {
            llvm: &toolchain.version,
            pass: &pass.name,
            annotation,
            fate: event.fate,
            occurrence: &oracle.occurrence(&text)?.unwrap_or_else(fallback),
            passes: oracle.passes(),
            options: &options,
            input: &text,
            output: &String::from_utf8_lossy(&output.stdout),
            untouched: &self.opt(&toolchain, &[])(&text)?,
        };
        Ok(Reduction {
            test: test.text(),
            file_name: test.file_name(),
            passes: oracle.passes().to_owned(),
            lines_before,
            lines_after: text.lines().count() as u32,
            minimal,
        })
    }

    /// The options that load the user's plugins, if stock `opt` cannot run the test without them.
    fn plugins_needed(&self, toolchain: &Toolchain, arguments: &[String], text: &str) -> Result<Vec<String>> {
        let plugins = self.engine.plugin_names(toolchain);
        if plugins.is_empty() {
            return Ok(Vec::new());
        }
        let stock =
            self.engine.command(toolchain, "opt", self.control)?.args(arguments).stdin(input_file(text)?).output()?;
        let ours = self.engine.opt(toolchain, arguments, text.as_bytes(), self.control)?;
        let is_needed = !stock.succeeded() || stock.stdout != ours.stdout;
        Ok(plugins.iter().filter(|_| is_needed).map(|plugin| format!("-load-pass-plugin={plugin}")).collect())
    }

    /// The text as it is if the toolchain has no `llvm-extract`, or that finds no such function.
    fn extract(&self, toolchain: &Toolchain, text: &str, function: &str, with_callees: bool) -> Result<String> {
        let command = self.engine.command(toolchain, "llvm-extract", self.control).ok();
        let Some(command) = command.filter(|_| !function.contains('\0')) else { return Ok(text.to_owned()) };
        let command = command.args(["-S", "--keep-const-init", &format!("--func={function}")]);
        let output = command.args(with_callees.then_some("--recursive")).stdin(input_file(text)?).output()?;
        Ok(if output.succeeded() { String::from_utf8_lossy(&output.stdout).into_owned() } else { text.to_owned() })
    }

    fn opt<'a>(&'a self, toolchain: &'a Toolchain, arguments: &'a [&str]) -> impl Fn(&str) -> Result<String> + 'a {
        move |text| {
            let arguments = arguments.iter().copied().chain(["-S"]);
            let output = self.engine.opt(toolchain, arguments, text.as_bytes(), self.control)?;
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
    }
}

fn input_file(text: &str) -> Result<std::fs::File> {
    let mut input = tempfile::tempfile()?;
    input.write_all(text.as_bytes())?;
    input.rewind()?;
    Ok(input)
}

/// Ways to run one pass alone, simplest first. Within a pipeline, a pass also sees those analyses of
/// the module that earlier passes happened to leave behind.
fn pipelines(pass: &Pass) -> Vec<String> {
    let adaptors = pass.nesting.iter().map(|adaptor| adaptor.split('<').next().unwrap_or_default());
    let mut plain: Vec<_> =
        adaptors.filter(|name| matches!(*name, "cgscc" | "function" | "loop" | "loop-mssa")).collect();
    plain.dedup();
    if plain.contains(&"function") {
        plain.retain(|name| *name != "cgscc");
    }
    // A loop adaptor runs these two on the function before its own passes.
    if matches!(pass.name.as_str(), "loop-simplify" | "lcssa") {
        plain.retain(|name| !name.starts_with("loop"));
    }
    let exact: Vec<_> = pass.nesting.iter().map(String::as_str).collect();
    let within = |adaptors: &[&str]| adaptors.iter().rfold(pass.text.clone(), |inner, name| format!("{name}({inner})"));
    let analyses = "require<globals-aa>,require<profile-summary>";
    vec![within(&plain), format!("{analyses},{}", within(&plain)), format!("{analyses},{}", within(&exact))]
}

/// Chooses the pipeline and gives the IR to shrink. Some fates depend on more than the IR's text: on
/// what analyses had cached, or on the order of use lists. Only the whole pipeline shows those.
fn starting_point(trail: &Trail, oracle: &mut Oracle, pass: &Pass, before: String) -> Result<String> {
    if oracle.choose_passes(&pipelines(pass), &before)? {
        return Ok(before);
    }
    oracle.allow_any_cause();
    if oracle.choose_passes(&pipelines(pass), &before)? {
        return Ok(before);
    }
    let input = trail.module_text(StepId(0))?;
    if oracle.choose_passes(std::slice::from_ref(&trail.run().passes), &input)? {
        return Ok(input);
    }
    Err(Error::Refused(format!(
        "stock `opt` does not do this again, neither with `{}` alone on the IR before that step nor with the whole \
         pipeline on the input",
        pass.name
    )))
}
