//! A saved trace against plain `opt` and against its pass dumps, on unoptimized IR through `default<O2>`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use testkit::server::Server;
use testkit::{corpus, llvm_tool, passtrail};

use crate::measure::{self, Cost};

const UNCAPPED: Duration = Duration::from_secs(3600);
const DUMP_CAP: Duration = Duration::from_secs(8);
const HEAD: &str = "| input | lines | opt: wall s, CPU s, MB, output kB | trace: wall s, CPU s, MB, saved kB | wall ratio | dumps: wall s, CPU s, MB, output MB | dumps / trace |\n| --- | --: | --- | --- | --: | --- | --: |";

struct Row {
    plain: Cost,
    traced: Cost,
    size_ratio: f64,
    dumps_capped: bool,
    trail: tempfile::NamedTempFile,
}

pub fn corpus() {
    println!("{HEAD}");
    let sources = corpus::zlib().into_iter().chain(corpus::lz4()).chain([corpus::cpp(), corpus::rust()]);
    let rows: Vec<_> = sources.map(|source| compare(&source, 3)).collect();
    let ratios = || rows.iter().map(|row| row.traced.wall / row.plain.wall);
    let mean = (ratios().map(f64::ln).sum::<f64>() / rows.len() as f64).exp();
    println!(
        "\nWall ratio: geometric mean {mean:.2} (target 2), worst {:.2} (target 3).",
        ratios().fold(0.0, f64::max)
    );
    let met = rows.iter().filter(|row| row.size_ratio >= 50.0).count();
    let open = rows.iter().filter(|row| row.size_ratio < 50.0 && row.dumps_capped).count();
    println!(
        "The dumps are 50 times the saved trace or more for {met} of {} files; for {open} the cap came first.",
        rows.len()
    );
}

pub fn sqlite() {
    println!("{HEAD}");
    let row = compare(&corpus::sqlite(), 1);
    println!(
        "\nWall ratio {:.2} (target 3), and {:.0} MB (target 1,500).",
        row.traced.wall / row.plain.wall,
        row.traced.memory
    );
    let server = Server::spawn(passtrail().arg("open").arg(row.trail.path()).arg("--no-browser"));
    println!("The page shows it {:.1} s after it is asked for.", crate::page::time_to_open(&server.printed));
}

pub fn scale() {
    println!("{HEAD}");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let [few, many] = [300, 3000].map(|count| {
        let source = folder.path().join(format!("functions-{count}.c"));
        std::fs::write(&source, program(count)).expect("a writable folder");
        compare(&source, 1).traced
    });
    println!(
        "\nTen times the functions: {:.1} times the time, {:.1} times the memory (target 12).",
        many.wall / few.wall,
        many.memory / few.memory
    );
}

/// Half of the functions are helpers that get inlined, and each pair has a global.
fn program(functions: usize) -> String {
    (0..functions / 2).fold(String::new(), |mut text, n| {
        writeln!(
            text,
            "int table{n}[64];
             static int helper{n}(const int *p, int n) {{ int s = 0; for (int i = 0; i < n; i++) s += p[i] ^ {n}; return s; }}
             void entry{n}(int *out, const int *in, int n) {{
               _Pragma(\"nounroll\") for (int i = 0; i < n; i++) if (in[i] > {n}) out[i] = helper{n}(table{n}, in[i] & 63);
             }}"
        )
        .expect("a string takes any text");
        text
    })
}

/// Prints one row. The two programs take turns, and each one's run of median wall time counts.
fn compare(source: &Path, runs: usize) -> Row {
    let ir = corpus::unoptimized_ir(source, 22, "O2");
    let file = |suffix| tempfile::Builder::new().suffix(suffix).tempfile().expect("a temporary file");
    let (input, output, trail) = (file(".ll"), file(".ll"), file(".trail"));
    std::fs::write(&input, &ir).expect("a writable file");
    let program = llvm_tool(22, "opt").get_program().to_owned();
    let opt = |flags: &[&str]| {
        let mut opt = Command::new(&program);
        opt.args(["-S", "-passes=default<O2>"]).args(flags).arg(input.path()).arg("-o").arg(output.path());
        opt
    };
    let mut trace = passtrail();
    trace.arg("trace").arg(input.path()).arg("--output").arg(trail.path());

    let dumped = measure::run(&mut opt(&["-print-before-all", "-print-after-all"]), DUMP_CAP);
    let (mut plain, mut traced): (Vec<_>, Vec<_>) =
        (0..runs).map(|_| (measure::run(&mut opt(&[]), UNCAPPED), measure::run(&mut trace, UNCAPPED))).unzip();
    let median = |costs: &mut Vec<Cost>| *costs.select_nth_unstable_by(runs / 2, |a, b| a.wall.total_cmp(&b.wall)).1;
    let (plain, traced) = (median(&mut plain), median(&mut traced));

    let bytes = |path: &Path| std::fs::metadata(path).expect("an output").len() as f64;
    let cells = |cost: Cost, size: f64| format!("{:.2}, {:.2}, {:.0}, {size:.0}", cost.wall, cost.cpu, cost.memory);
    let (size_ratio, over) = (dumped.printed as f64 / bytes(trail.path()), if dumped.capped { "over " } else { "" });
    println!(
        "| {} | {} | {} | {} | {:.2} | {over}{} | {over}{size_ratio:.0} |",
        source.file_name().unwrap_or_default().display(),
        ir.lines().count(),
        cells(plain, bytes(output.path()) / 1e3),
        cells(traced, bytes(trail.path()) / 1e3),
        traced.wall / plain.wall,
        cells(dumped, dumped.printed as f64 / 1e6),
    );
    Row { plain, traced, size_ratio, dumps_capped: dumped.capped, trail }
}
