//! `passtrail compare`.

mod versions;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use api::whatif::{AlignedAnnotation, AlignedFunction, Comparison, DiffRow, Difference, FinalFunction, Sides};
use engine::{Control, Engine, Plugin};
use model::rule::Rule;
use model::run::TraceRequest;
use trail::Trail;
use whatif::compare::Bounds;
use whatif::counted;
use whatif::matter::{Variation, compare_code};

use super::toolchains::Format;
use super::trace::{Refusal, RunArgs, printable};
use super::{Exit, Outcome, check, matter, regressions};
use crate::cli::files::{self, print};

const TEXT_BOUNDS: Bounds = Bounds { annotations: 40, events: 0, functions: 20, diff_rows: 400 };

#[derive(clap::Args)]
pub struct Args {
    /// IR, bitcode, source, a saved trace, or a folder of inputs
    file: PathBuf,
    /// The second run's input [default: the same]
    second_file: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Take out the hint on this line, or put back what was dropped there, and compare the machine code; implies --codegen
    #[arg(long, value_name = "LINE", conflicts_with_all = ["second_file", "SecondRun"])]
    did_it_matter: Option<u32>,
    /// Run it on every installed LLVM, and tell in which a verdict or a fate changed
    #[arg(long, conflicts_with_all = ["second_file", "llvm", "did_it_matter", "SecondRun"])]
    all_versions: bool,
    #[command(flatten)]
    second: SecondRun,
    /// Flags for clang or rustc, in both runs
    #[arg(last = true, value_name = "FLAG")]
    compiler_flags: Vec<String>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The second run")]
struct SecondRun {
    /// This LLVM instead
    #[arg(long, value_name = "N")]
    vs_llvm: Option<u32>,
    /// This LLVM of your own instead: its prefix, bin folder or llvm-config
    #[arg(long, value_name = "PATH", conflicts_with = "vs_llvm")]
    vs_toolchain: Option<PathBuf>,
    /// These pass plugins instead
    #[arg(long, value_name = "[N=]PATH")]
    vs_plugin: Vec<Plugin>,
    /// This pipeline instead
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    vs_passes: Option<String>,
    /// This rule as well
    #[arg(long, value_name = "RULE")]
    vs_rule: Vec<Rule>,
    /// This option of LLVM's as well
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    vs_option: Vec<String>,
    /// This flag for clang as well
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    vs_flag: Vec<String>,
}

#[derive(serde::Serialize)]
struct WithLosses<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    new_losses: &'a [model::report::Event],
    /// If both runs went through the code generator.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a api::whatif::CodeComparison>,
}

pub fn run(mut args: Args) -> Outcome {
    args.run.flags.append(&mut args.compiler_flags);
    if args.all_versions {
        return versions::run(&args);
    }
    if let Some(line) = args.did_it_matter {
        args.run.codegen = true;
        return did_it_matter(&args, line);
    }
    if args.second_file.is_none() && args.second == SecondRun::default() {
        return Err("say how the second run differs: give a second file, or a flag such as --vs-llvm, --vs-passes or --vs-toolchain".into());
    }
    let first = args.run.engine();
    let second = args.second.engine(&first);
    if args.file.is_dir() {
        if args.second_file.as_ref().is_some_and(|second| !second.is_dir()) {
            return Err("a folder can be compared with itself or with another folder, and not with a file".into());
        }
        return regressions::run(&check::files_in(&args.file)?, args.format, |file| {
            let own = file.strip_prefix(&args.file).unwrap_or(file);
            let second_file = args.second_file.as_ref().map(|folder| folder.join(own));
            trails(&args, Sides { left: &first, right: &second }, file, second_file.as_deref())
        });
    }
    let trails = match trails(&args, Sides { left: &first, right: &second }, &args.file, args.second_file.as_deref()) {
        Ok(trails) => trails,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    let bounds = if matches!(args.format, Format::Json) { Bounds::NONE } else { TEXT_BOUNDS };
    let comparison = whatif::compare::compare(trails.as_ref(), bounds)?;
    let new_losses = whatif::new_losses(trails.as_ref())?;
    let has_assembly = trails.as_ref().try_map(Trail::assembly)?.both().iter().all(Option::is_some);
    let code =
        has_assembly.then(|| compare_code(&args.run.engine(), trails.as_ref(), &Control::default())).transpose()?;
    print(|out| match args.format {
        Format::Json => writeln!(
            out,
            "{}",
            serde_json::to_string(&WithLosses {
                comparison: &comparison,
                new_losses: &new_losses,
                code: code.as_ref()
            })?
        ),
        Format::Text => {
            let mut text = Vec::new();
            tell(&mut text, &comparison)?;
            if let Some(code) = &code {
                writeln!(text, "\nIn the second run, {}", whatif::matter::outcome(code))?;
                matter::tell_loops(&mut text, code, Sides { left: "-", right: "+" })?;
            }
            if args.second.is_another_build() && !new_losses.is_empty() {
                writeln!(text, "\nDropped only in the second run")?;
                regressions::tell_losses(&mut text, &args.file.display().to_string(), &new_losses)?;
            }
            out.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes())
        }
    })?;
    let failed = comparison.runs.as_ref().both().iter().any(|run| run.failure.is_some());
    Ok(if failed { Exit::LlvmFailed } else { Exit::Done })
}

fn did_it_matter(args: &Args, line: u32) -> Outcome {
    let Args { run, file, .. } = args;
    let engine = run.engine();
    let both_runs = || {
        let mut left = files::trail_of(run, &engine, file)?;
        if files::is_saved_trace(file) && !matches!(left.assembly(), Ok(Some(_))) {
            left = matter::run_again(run, &engine, file, &left, None)?;
        }
        let variation = Variation::at_line(&left, line).map_err(|error| files::refusal(file, error))?;
        let right = matter::run_again(run, &engine, file, &left, Some(&variation))?;
        Ok::<_, Refusal>((variation, Sides { left, right }))
    };
    let (variation, trails) = match both_runs() {
        Ok(both) => both,
        Err(refusal) => {
            eprintln!("passtrail: {refusal}");
            return Ok(refusal.exit());
        }
    };
    let effect = variation.conclude(&engine, trails.as_ref(), String::new(), &Control::default())?;
    print(|out| match args.format {
        Format::Json => writeln!(out, "{}", serde_json::to_string(&effect)?),
        Format::Text => {
            let mut text = Vec::new();
            effect.caution.iter().chain([&effect.message]).rev().try_for_each(|line| writeln!(text, "{line}"))?;
            let titles = effect.titles.as_ref().map(String::as_str);
            effect.code.iter().try_for_each(|code| matter::tell_loops(&mut text, code, titles))?;
            out.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes())
        }
    })?;
    let failed = trails.as_ref().both().iter().any(|trail| trail.run().failure.is_some());
    Ok(if failed { Exit::LlvmFailed } else { Exit::Done })
}

fn trails(
    args: &Args,
    engines: Sides<&Engine>,
    first_file: &Path,
    second_file: Option<&Path>,
) -> Result<Sides<Trail>, Refusal> {
    let left = files::trail_of(&args.run, engines.left, first_file)?;
    let (engine, file) = (engines.right, second_file.unwrap_or(first_file));
    let is_saved = files::is_saved_trace(file);
    let traced = if !is_saved && (second_file.is_some() || file.is_file()) {
        args.run.trace_request(engine, file, args.second.vary(args.run.request()))?
    } else {
        // A pipe has been read already, and a saved trace holds its own input.
        let saved = second_file.map(|file| files::trail_of(&args.run, engine, file)).transpose()?;
        let run = match saved {
            Some(right) if args.second == SecondRun::default() => return Ok(Sides { left, right }),
            Some(saved) => saved.run().clone(),
            None => left.run().clone(),
        };
        let request = args.second.vary(TraceRequest { llvm: run.major_version(), ..run.request });
        let traced =
            files::engine_to_rerun(Engine::new(engine.config().clone()), file).trace(&request, &Control::default());
        traced.map_err(|error| Refusal { file: file.into(), error })?
    };
    Ok(Sides { left, right: Trail::open(traced.trail).map_err(|error| files::refusal(file, error))? })
}

impl SecondRun {
    fn is_another_build(&self) -> bool {
        self.vs_toolchain.is_some() || !self.vs_plugin.is_empty()
    }

    fn engine(&self, first: &Engine) -> Engine {
        let mut config = first.config().clone();
        if let Some(toolchain) = &self.vs_toolchain {
            config.toolchains = vec![toolchain.clone()];
        }
        if !self.vs_plugin.is_empty() {
            config.plugins = self.vs_plugin.clone();
        }
        Engine::new(config)
    }

    fn vary(&self, first: TraceRequest) -> TraceRequest {
        let mut request = first.clone();
        request.llvm = if self.vs_toolchain.is_some() { None } else { self.vs_llvm.or(request.llvm) };
        request.passes = self.vs_passes.clone().or(request.passes);
        request.rules.extend_from_slice(&self.vs_rule);
        request.options.extend_from_slice(&self.vs_option);
        request.flags.extend_from_slice(&self.vs_flag);
        request.forget_stale_level(&first);
        request.forget_stale_skips(&first);
        request
    }
}

fn tell(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    const MARKS: Sides<char> = Sides { left: '-', right: '+' };
    for (mark, run) in MARKS.zip(comparison.runs.as_ref()).both() {
        let altered = if run.altered { "; altered, not stock LLVM" } else { "" };
        writeln!(out, "{mark} {} ({}{altered})", run.label, counted(run.last_step.index(), "step"))?;
    }
    writeln!(out, "\n{}", comparison.summary.join("\n"))?;
    if let Some(parting) = &comparison.parting {
        let steps =
            MARKS.zip(parting.steps.as_ref()).map(|(mark, at)| Some(format!("{mark} step {}", at.as_ref()?.step)));
        writeln!(out, "{} [{}]", parting.message, steps.both().into_iter().flatten().collect::<Vec<_>>().join(", "))?;
    }

    let differing: Vec<_> = comparison.annotations.iter().filter(|row| row.differs).collect();
    tell_annotations(out, &differing)?;
    if comparison.annotations_omitted > 0 && differing.len() == comparison.annotations.len() {
        writeln!(out, "… --format json has the rest.")?;
    }
    let differing: Vec<_> = comparison.functions.iter().filter(|it| it.difference != Difference::None).collect();
    for function in &differing {
        tell_function(out, function)?;
    }
    if comparison.functions_omitted > 0 && differing.len() == comparison.functions.len() {
        writeln!(out, "\n… --format json has the other functions.")?;
    }
    Ok(())
}

fn tell_annotations(out: &mut dyn Write, rows: &[&AlignedAnnotation]) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let cells = |row: &&AlignedAnnotation| {
        let [left, right] = row.histories.as_ref().map(|it| it.as_ref().map_or("absent", |it| &it.outcome)).both();
        let line = row.line.map(|line| format!(", line {line}")).unwrap_or_default();
        [row.key.clone(), format!("- {left}"), format!("+ {right}"), format!("{}{line}", row.function)]
    };
    let table: Vec<_> = rows.iter().map(cells).collect();
    let [a, b, c] = [0, 1, 2].map(|column| table.iter().map(|row| row[column].len()).max().unwrap_or(0).min(60));
    writeln!(out, "\nAnnotations that fare differently")?;
    table.iter().try_for_each(|[key, left, right, place]| writeln!(out, "  {key:a$}  {left:b$}  {right:c$}  {place}"))
}

fn tell_function(out: &mut dyn Write, function: &AlignedFunction) -> io::Result<()> {
    writeln!(out, "\nFinal `{}`", function.name)?;
    tell_shape(out, '-', function.ends.left.as_ref())?;
    tell_shape(out, '+', function.ends.right.as_ref())?;
    writeln!(out)?;
    // Changed rows are side by side, and a terminal wants each side's lines together.
    let is_change = |row: &DiffRow| matches!(row, DiffRow::Changed(_));
    for rows in function.diff.chunk_by(|a, b| is_change(a) && is_change(b)) {
        let mut added = Vec::new();
        for row in rows {
            match row {
                DiffRow::Same(lines) => writeln!(out, "  {}", lines.right)?,
                DiffRow::Changed(lines) => {
                    lines.left.iter().try_for_each(|line| writeln!(out, "- {line}"))?;
                    added.extend(&lines.right);
                }
                DiffRow::Gap(count) => writeln!(out, "  … {}", counted(*count as usize, "equal line"))?,
                DiffRow::Cut(count) => {
                    writeln!(out, "  … {}, in --format json", counted(*count as usize, "more line"))?
                }
            }
        }
        added.iter().try_for_each(|line| writeln!(out, "+ {line}"))?;
    }
    Ok(())
}

fn tell_shape(out: &mut dyn Write, mark: char, function: Option<&FinalFunction>) -> io::Result<()> {
    let Some(function) = function else { return writeln!(out, "{mark} absent") };
    let sizes =
        [(function.blocks, "block"), (function.instructions, "instruction"), (function.loops.len() as u32, "loop")];
    if function.blocks > 0 {
        writeln!(out, "{mark} {}", sizes.map(|(count, noun)| counted(count as usize, noun)).join(", "))?;
    }
    for each in &function.loops {
        let properties =
            if each.properties.is_empty() { String::new() } else { format!(": {}", each.properties.join(", ")) };
        writeln!(out, "{mark} {}loop {}{properties}", "  ".repeat(each.depth.min(40) as usize), each.header)?;
    }
    Ok(())
}
