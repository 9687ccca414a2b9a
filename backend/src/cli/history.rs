//! `passtrail history`.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use model::ledger::Outline;
use model::{Evidence, GlobalId, InstId, Track};
use regex::Regex;
use serde_json::{Value, json};
use trail::Trail;
use views::history::{self, Change, Choice, Life, LifeStep};

use super::toolchains::Format;
use super::trace::{RunArgs, ignore_closed_pipe, is_named, printable};
use super::{Exit, Outcome};

const MOST_LIVES: usize = 60;
const MOST_NAMED: usize = 4;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("choice").required(true))]
pub struct Args {
    /// IR, bitcode or source, as you have it; `-` for standard input
    file: PathBuf,
    /// The instructions of this line of the file
    #[arg(long, value_name = "N", group = "choice")]
    line: Option<u32>,
    /// The instructions that match this at any step, such as 'sdiv|srem'
    #[arg(long = "match", value_name = "REGEX", group = "choice", allow_hyphen_values = true)]
    pattern: Option<Regex>,
    /// Choose only in these functions: names, mangled or not, or globs
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    run: RunArgs,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// In the text format, leave no instruction out
    #[arg(long)]
    all: bool,
    /// Flags for clang or rustc
    #[arg(last = true, value_name = "FLAG")]
    compiler_flags: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let mut run = args.run;
    run.flags.extend(args.compiler_flags);
    run.track.push(Track::Instructions);
    let trail = match run.trace(&run.engine(), &args.file) {
        Ok(traced) => Trail::open(traced.trail)?,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    let outline = trail.outline()?;
    let everywhere = history::definitions(&trail)?;
    let is_wanted = |&id: &GlobalId| args.functions.iter().any(|name| is_named(outline.global_name(id), name));
    let chosen_in: Vec<_> =
        everywhere.iter().copied().filter(|id| args.functions.is_empty() || is_wanted(id)).collect();
    if chosen_in.is_empty() && !args.functions.is_empty() {
        return Err(format!("no function is named `{}`", printable(&args.functions.join("` or `"))).into());
    }
    let choice = args.pattern.map_or(Choice::Line(args.line.unwrap_or_default()), Choice::Pattern);
    let lives = history::lives(&trail, &choice, &chosen_in, &everywhere)?;

    let numbers = lives.iter().zip(1..).map(|(life, number)| (life.id, number)).collect();
    let account = Account { outline, lives: &lives, numbers };
    let mut out = BufWriter::new(io::stdout().lock());
    let printed = match args.format {
        Format::Json => writeln!(out, "{}", account.json()),
        Format::Text if lives.is_empty() => match choice {
            Choice::Line(line) => writeln!(out, "No instruction is from line {line}, at any step."),
            Choice::Pattern(_) => writeln!(out, "No instruction matches, at any step."),
        },
        Format::Text => account.text(&mut out, if args.all { usize::MAX } else { MOST_LIVES }),
    };
    ignore_closed_pipe(printed.and_then(|()| out.flush()))?;
    let Some(failure) = &trail.run().failure else { return Ok(Exit::Done) };
    eprintln!("passtrail: {}", printable(&failure.message));
    Ok(Exit::LlvmFailed)
}

struct Account<'a> {
    outline: &'a Outline,
    lives: &'a [Life],
    /// From 1, in the order of `lives`.
    numbers: HashMap<InstId, usize>,
}

impl Account<'_> {
    fn json(&self) -> Value {
        let step = |each: &LifeStep| {
            json!({
                "step": each.step,
                "pass": self.outline.pass_name(each.step),
                "change": each.change.as_str(),
                "function": self.outline.global_name(each.function),
                "text": each.text,
                "successors": each.successors.iter().filter_map(|id| self.numbers.get(id)).collect::<Vec<_>>(),
                "evidence": each.evidence,
            })
        };
        let life = |life: &Life| {
            json!({
                "id": self.numbers.get(&life.id),
                "text": life.text,
                "function": self.outline.global_name(life.function),
                "line": life.line,
                "location": life.location,
                "origin": life.origin.and_then(|id| self.numbers.get(&id)),
                "steps": life.steps.iter().map(step).collect::<Vec<_>>(),
            })
        };
        json!({ "instructions": self.lives.iter().map(life).collect::<Vec<_>>() })
    }

    fn text(&self, out: &mut dyn Write, most: usize) -> io::Result<()> {
        for (life, number) in self.lives.iter().take(most).zip(1..) {
            let line = life.line.map(|line| format!(", line {line}")).unwrap_or_default();
            let gap = if number > 1 { "\n" } else { "" };
            writeln!(out, "{gap}[{number}] {}\n    in {}{line}", printable(&life.text), self.function(life.function))?;
            for each in &life.steps {
                let inferred = if each.evidence == Evidence::Inferred { " (inferred)" } else { "" };
                let (pass, what) = (printable(self.outline.pass_name(each.step)), self.sentence(life, each));
                writeln!(out, "    step {}, {pass}: {what}{inferred}", each.step)?;
            }
            if life.ended.is_none() {
                writeln!(out, "    {}", if life.steps.is_empty() { "no pass touched it" } else { "there at the end" })?;
            }
        }
        match self.lives.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(out, "\n… and {more} more; --all tells them, and --function narrows the choice."),
        }
    }

    fn sentence(&self, life: &Life, step: &LifeStep) -> String {
        let text = printable(step.text.as_deref().unwrap_or("another block"));
        let elsewhere = if step.function == life.function {
            String::new()
        } else {
            format!(" in {}", self.function(step.function))
        };
        match step.change {
            Change::Created => match life.origin.and_then(|id| self.numbers.get(&id)) {
                Some(origin) => format!("created from [{origin}]"),
                None => "created".into(),
            },
            Change::Changed => format!("changed to {text}"),
            Change::Moved => format!("moved to {text}{elsewhere}"),
            Change::Cloned => format!("cloned as {}{elsewhere}", self.numbered(&step.successors)),
            Change::Replaced => format!("replaced by {}{elsewhere}", self.numbered(&step.successors)),
            Change::Removed if self.has_ended(step) => "removed with its function".into(),
            Change::Removed => "removed".into(),
        }
    }

    fn has_ended(&self, step: &LifeStep) -> bool {
        self.outline.globals.get(step.function.index()).is_some_and(|entry| entry.ended == Some(step.step))
    }

    fn numbered(&self, ids: &[InstId]) -> String {
        let numbers = ids.iter().take(MOST_NAMED).filter_map(|id| self.numbers.get(id));
        let more = (ids.len() > MOST_NAMED).then(|| format!("and {} more", ids.len() - MOST_NAMED));
        numbers.map(|number| format!("[{number}]")).chain(more).collect::<Vec<_>>().join(" ")
    }

    fn function(&self, id: GlobalId) -> String {
        printable(&trail::demangle(self.outline.global_name(id)))
    }
}
