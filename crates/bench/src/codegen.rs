//! A trace through the code generator against plain `opt` and then `llc`, and one without it against `opt` alone.

use std::path::Path;

use testkit::{corpus, llvm_tool, passtrail};

use crate::{measure, summary};

pub fn against_opt_and_llc() {
    println!(
        "| input | opt, llc: wall s | trace off, on: wall s | on / (opt + llc), wall | the same, CPU | (on - off) / llc, CPU | off / opt, wall |"
    );
    println!("| --- | --- | --- | --: | --: | --: | --: |");
    let zlib = ["adler32.c", "deflate.c", "inflate.c", "trees.c"].map(corpus::zlib_file);
    let sources = zlib.into_iter().chain([corpus::interpreter(), corpus::cpp()]);
    let ratios: Vec<_> = sources.map(|source| compare(&source)).collect();
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    let what = "a trace with `--codegen` against `opt` and then `llc`, wall time";
    summary::add("codegen", what, "2x", format!("{mean:.2}x as a geometric mean, {worst:.2}x at worst"));
}

/// Prints one row, and gives its wall ratio.
fn compare(source: &Path) -> f64 {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let [input, optimized, assembly, trail] =
        ["input.ll", "optimized.bc", "output.s", "saved.trail"].map(|name| folder.path().join(name));
    std::fs::write(&input, corpus::unoptimized_ir(source, 22, "O2")).expect("a writable folder");
    let mut commands = [llvm_tool(22, "opt"), llvm_tool(22, "llc"), passtrail(), passtrail()];
    let [opt, llc, off, on] = &mut commands;
    opt.arg("-passes=default<O2>").arg(&input).arg("-o").arg(&optimized);
    llc.arg("-O2").arg(&optimized).arg("-o").arg(&assembly);
    off.arg("trace").arg(&input).arg("--output").arg(&trail);
    on.arg("trace").arg(&input).arg("--output").arg(&trail).arg("--emit-asm").arg(&assembly);

    let [opt, llc, off, on] = measure::in_turns(commands, 3);
    let ratio = on.wall / (opt.wall + llc.wall);
    println!(
        "| {} | {:.2}, {:.2} | {:.2}, {:.2} | {ratio:.2} | {:.2} | {:.2} | {:.2} |",
        source.file_name().unwrap_or_default().display(),
        opt.wall,
        llc.wall,
        off.wall,
        on.wall,
        on.cpu / (opt.cpu + llc.cpu),
        (on.cpu - off.cpu) / llc.cpu,
        off.wall / opt.wall,
    );
    ratio
}
