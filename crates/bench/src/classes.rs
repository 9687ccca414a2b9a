//! What each class that is tracked on request costs, beside plain `opt` on the same IR.

use std::process::Command;
use std::time::Duration;

use testkit::{corpus, llvm_tool, passtrail};

use crate::measure;

const RUNS: usize = 3;
const CAP: Duration = Duration::from_secs(600);
/// Each class, and the flags for clang that give it something to follow.
const CLASSES: [(&str, &[&str]); 4] =
    [("flags", &[]), ("instructions", &[]), ("dbg", &["-gline-tables-only"]), ("variables", &["-g"])];

pub fn each_class() {
    println!("| input | class | wall ratio without it | with it (target 2.5) | CPU ratio with it |");
    println!("| --- | --- | --: | --: | --: |");
    for source in [corpus::zlib_file("deflate.c"), corpus::zlib_file("inflate.c"), corpus::cpp()] {
        for (class, flags) in CLASSES {
            let file = || tempfile::Builder::new().suffix(".ll").tempfile().expect("a temporary file");
            let (input, output) = (file(), file());
            std::fs::write(&input, corpus::unoptimized_ir_with(&source, 22, "O2", flags)).expect("a writable file");
            let mut opt = llvm_tool(22, "opt");
            opt.args(["-S", "-passes=default<O2>"]).arg(input.path()).arg("-o").arg(output.path());
            let trace = |track: &[&str]| {
                let mut trace = passtrail();
                trace.arg("trace").arg(input.path()).args(track).arg("--output").arg(output.path());
                trace
            };
            let [plain, off, on] = [opt, trace(&[]), trace(&["--track", class])].map(median);
            let name = source.file_name().unwrap_or_default().display();
            let (without, with, cpu) = (off.wall / plain.wall, on.wall / plain.wall, on.cpu / plain.cpu);
            println!("| {name} | `{class}` | {without:.2} | {with:.2} | {cpu:.2} |");
        }
    }
}

fn median(mut command: Command) -> measure::Cost {
    let mut costs: Vec<_> = (0..RUNS).map(|_| measure::run(&mut command, CAP)).collect();
    costs.sort_by(|one, other| one.wall.total_cmp(&other.wall));
    costs.swap_remove(RUNS / 2)
}
