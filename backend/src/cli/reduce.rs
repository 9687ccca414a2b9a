//! `passtrail reduce`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use api::whatif::EventRef;
use model::Fate;
use model::ledger::{Event, Pass};
use model::rule::glob_matches;
use trail::Trail;
use whatif::reduce::{Progress, Reducer};

use super::trace::{RunArgs, printable};
use super::{Exit, Outcome};
use crate::cli::files::{self, print};

const MOST_ALTERNATIVES: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// IR, bitcode, C, C++ or a saved trace
    file: PathBuf,
    #[command(flatten)]
    run: RunArgs,
    /// The annotation's key, such as llvm.loop.unroll.disable
    #[arg(long)]
    key: String,
    /// What happens to it, such as dropped
    #[arg(long)]
    fate: Fate,
    /// Only where this pass does it
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Only in this function: a name, mangled or not, or a glob
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub fn run(mut args: Args) -> Outcome {
    args.run.track.extend(files::class_of_key(&args.key));
    let engine = args.run.engine();
    let trail = match files::trail_of(&args.run, &engine, &args.file) {
        Ok(trail) => trail,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    let event = match (choose(&args, &trail), &trail.run().failure) {
        (Ok(event), _) => event,
        (Err(_), Some(failure)) => {
            eprintln!("passtrail: LLVM stopped before any such event. {}", printable(&failure.message));
            return Ok(Exit::LlvmFailed);
        }
        (Err(cause), None) => return Err(printable(&cause.to_string()).into()),
    };

    let spinner = indicatif::ProgressBar::new_spinner();
    let report = |Progress { tries, lines }| spinner.set_message(format!("{lines} lines after {tries} tries"));
    let engine = &files::engine_to_rerun(engine, &args.file);
    let reduction = super::interrupt::tidying_up(|control| {
        let reduction = Reducer { engine, control, time: None, report: &report }.reduce(&trail, event);
        spinner.finish_and_clear();
        reduction
    });
    let reduction = reduction.map_err(|error| printable(&error.to_string()))?;
    print(|out| out.write_all(reduction.test.as_bytes()))?;
    let caveat = if reduction.minimal { "" } else { " llvm-reduce stopped early, so it could be smaller." };
    eprintln!("Reduced {} lines of IR to {}.{caveat}", reduction.lines_before, reduction.lines_after);
    Ok(Exit::Done)
}

/// The first warning that fits, or else the first event.
fn choose(args: &Args, trail: &Trail) -> whatif::Result<EventRef> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let key_of = |event: &Event| ledger.annotations.get(event.annotation.index()).map_or("", |it| it.key.as_str());
    let is_in_function = |event: &&Event| {
        args.function.as_ref().is_none_or(|glob| {
            let name = outline.global_name(event.function);
            let demangled = trail::demangle(name);
            [name, &demangled, demangled.split('(').next().unwrap_or_default()].iter().any(|it| glob_matches(glob, it))
        })
    };
    let by_llvm = || ledger.events.iter().filter(|event| outline.pass_name(event.step) != Pass::RULE);
    let of_key = || by_llvm().filter(|event| glob_matches(args.key.trim_start_matches('!'), key_of(event)));
    let fitting = of_key()
        .filter(|event| event.fate == args.fate)
        .filter(|event| args.pass.as_ref().is_none_or(|pass| pass == outline.pass_name(event.step)))
        .filter(is_in_function);
    if let Some(event) = fitting.min_by_key(|event| Reverse(event.severity)) {
        return Ok(EventRef { step: event.step, annotation: event.annotation, fate: event.fate });
    }

    let listed = |all: BTreeSet<String>| {
        let more = if all.len() > MOST_ALTERNATIVES { ", …" } else { "" };
        all.into_iter().take(MOST_ALTERNATIVES).collect::<Vec<_>>().join(", ") + more
    };
    let fates =
        of_key().filter(is_in_function).map(|event| format!("{} by {}", event.fate, outline.pass_name(event.step)));
    let keys = by_llvm().filter(|event| event.fate == args.fate).map(|event| key_of(event).to_owned());
    let instead = match (listed(fates.collect()), listed(keys.collect())) {
        (fates, _) if !fates.is_empty() => format!("it is {fates}"),
        (_, keys) if !keys.is_empty() => format!("the keys that are {} somewhere are {keys}", args.fate),
        _ => "nor is anything else".to_owned(),
    };
    let by = args.pass.as_ref().map(|pass| format!(" by {pass}")).unwrap_or_default();
    let place = args.function.as_ref().map(|function| format!(" in `{function}`")).unwrap_or_default();
    Err(whatif::Error::Refused(format!("in this run `{}` is never {}{by}{place}; {instead}", args.key, args.fate)))
}
