//! The benchmarks. They print the Markdown tables of `docs/performance.md`, and their progress on stderr.

mod classes;
mod codegen;
mod files;
mod measure;
mod page;
mod serving;
mod shapes;
mod summary;

use std::process::ExitCode;
use std::time::Instant;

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
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|each| each == name);
    let parts: Vec<_> = BENCHMARKS.iter().filter(|(name, _)| is_chosen(name)).collect();
    let start = Instant::now();
    let clock = || format!("[{} min {} s]", start.elapsed().as_secs() / 60, start.elapsed().as_secs() % 60);
    for (index, (name, run)) in parts.iter().enumerate() {
        eprintln!("{} {name}, part {} of {}", clock(), index + 1, parts.len());
        println!("\n## {name}\n");
        run();
    }
    summary::print();
    eprintln!("{} done", clock());
    ExitCode::SUCCESS
}
