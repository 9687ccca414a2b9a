//! The benchmarks. Each prints a Markdown table of ratios within this one run, beside its target.

mod classes;
mod codegen;
mod files;
mod measure;
mod page;
mod serving;
mod shapes;

use std::process::ExitCode;

const BENCHMARKS: &[(&str, fn())] = &[
    ("files", files::corpus),
    ("sqlite", files::sqlite),
    ("scale", files::scale),
    ("classes", classes::each_class),
    ("codegen", codegen::against_opt_and_llc),
    ("shapes", shapes::by_cpu_time),
    ("chain", shapes::server_memory),
    ("paste", serving::paste),
    ("class", serving::class),
    ("page", page::steps),
];

fn main() -> ExitCode {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no benchmark `{unknown}`; there are: {}", names.join(", "));
        return ExitCode::from(2);
    }
    testkit::stdout_of(testkit::passtrail().args(["toolchains", "--prepare"]));
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|each| each == name))
    {
        println!("\n## {name}\n");
        run();
    }
    ExitCode::SUCCESS
}
