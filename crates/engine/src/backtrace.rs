//! Gives names to the frames in a ledger's backtraces, which the probe sends as a file and an offset.

use std::collections::{BTreeMap, BTreeSet};

use model::ledger::Ledger;

use crate::Result;
use crate::job::Job;
use crate::tool::memory_file;

const MOST_FRAMES: usize = 6;
const UNKNOWN: &str = "unknown";

/// What erases and replaces on behalf of others, and so is not where a fix goes.
const PLUMBING: &[&str] = &[
    "passtrail::",
    "llvm::ValueHandleBase::",
    "llvm::Value::",
    "llvm::User::",
    "llvm::Instruction::",
    "llvm::BasicBlock::",
    "llvm::Function::",
    "llvm::iplist",
    "llvm::ilist",
    "llvm::simple_ilist",
    "llvm::SymbolTableList",
    "llvm::ReplaceInstWith",
    "llvm::RecursivelyDelete",
    "llvm::InstCombiner::replaceInstUsesWith",
    "llvm::InstCombinerImpl::replaceInstUsesWith",
    "llvm::InstCombinerImpl::eraseInstFromFunction",
    "eraseTerminatorAndDCECond",
    "EraseTerminatorAndDCECond",
];

pub(crate) fn name_frames(job: &Job, ledger: &mut Ledger) -> Result<()> {
    let frames = ledger.events.iter().flat_map(|event| &event.backtrace).filter(|frame| !frame.is_empty());
    let frames: BTreeSet<String> = frames.cloned().collect();
    if frames.is_empty() {
        return Ok(());
    }
    let input: String = frames.iter().map(|frame| format!("{frame}\n")).collect();
    let symbolizer = job.engine.command(job.toolchain, "llvm-symbolizer", job.control)?;
    let arguments = ["--output-style=GNU", "--no-inlines", "--no-debuginfod", "--demangle"];
    let output = symbolizer.args(arguments).stdin(memory_file(input.as_bytes())?).output()?;
    // Two lines a frame: the function, and its place in LLVM's source.
    let printed = String::from_utf8_lossy(&output.stdout);
    let names: BTreeMap<&String, String> = frames.iter().zip(printed.lines().step_by(2).map(function_name)).collect();
    for event in &mut ledger.events {
        let named = event.backtrace.iter().map(|frame| names.get(frame).map_or(UNKNOWN, String::as_str));
        event.backtrace = within_the_pass(named);
    }
    Ok(())
}

fn within_the_pass<'a>(frames: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_plumbing = |name: &&str| name.contains("::~") || PLUMBING.iter().any(|start| name.starts_with(start));
    let mut kept: Vec<String> = Vec::new();
    for name in frames.skip_while(is_plumbing).take(MOST_FRAMES) {
        // A small pass is inlined into the wrapper through which the pass manager calls it.
        if let Some(wrapped) = name.strip_prefix("llvm::detail::PassModel<") {
            let pass = wrapped.split([',', '>']).nth(1).map(|class| format!("{}::run", class.trim()));
            kept.extend(pass.filter(|_| kept.is_empty()));
            break;
        }
        kept.push(name.to_owned());
    }
    kept.dedup();
    kept
}

/// A symbol without its parameters. A stripped library has none for a static function.
fn function_name(symbol: &str) -> String {
    let symbol = symbol.replace("(anonymous namespace)::", "");
    let mut depth = 0;
    let is_end = |letter: char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == '(' && depth == 0
    };
    match symbol.split(is_end).next().unwrap_or_default() {
        "" | "??" => UNKNOWN.to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backtrace_runs_from_the_first_function_that_decides_to_the_pass() {
        let stack = |symbols: &[&str]| {
            let names: Vec<_> = symbols.iter().map(|symbol| function_name(symbol)).collect();
            within_the_pass(names.iter().map(String::as_str))
        };
        let erase =
            ["passtrail::Record::deleted()", "llvm::LoadInst::~LoadInst()", "llvm::Instruction::eraseFromParent()"];
        let model = "llvm::detail::PassModel<llvm::Function, Wipe, llvm::AnalysisManager<llvm::Function>>::run(int)";
        let pass = ["(anonymous namespace)::Folder::fold(llvm::Value*)", "??", model, "main"];
        assert_eq!(stack(&[&erase[..], &pass].concat()), ["Folder::fold", "unknown"]);
        assert_eq!(stack(&[&erase[..], &[model]].concat()), ["Wipe::run"]);
    }
}
