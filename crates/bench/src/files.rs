//! A saved trace against plain `opt` and against its pass dumps, on unoptimized IR through `default<O2>`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use testkit::server::Server;
use testkit::{build_plugin, corpus, in_checkout, llvm_tool, passtrail};

use crate::measure::{self, Cost};

/// What the page tracks unless its user says otherwise.
pub const AS_THE_PAGE: [&str; 2] = ["--track", "trip-counts,blocks"];

const UNCAPPED: Duration = Duration::from_secs(3600);
const DUMP_CAP: Duration = Duration::from_secs(8);
const SIZE_TARGET: f64 = 50.0;
const DUMP_FLAGS: &[&str] = &["-print-before-all", "-print-after-all"];
const HEAD: &str = "| input | lines | opt: wall s, CPU s, MB, output kB | trace: wall s, CPU s, MB, saved kB | wall ratio | as the page | dumps: wall s, CPU s, MB | dumps, MB | dumps / trace |\n| --- | --: | --- | --- | --: | --: | --- | --: | --: |";

struct Row {
    plain: Cost,
    traced: Cost,
    as_page: Cost,
    size_ratio: f64,
    trail: tempfile::NamedTempFile,
}

pub fn corpus() {
    println!("{HEAD}");
    let sources =
        corpus::zlib().into_iter().chain(corpus::lz4()).chain([corpus::interpreter(), corpus::cpp(), corpus::rust()]);
    let rows: Vec<_> = sources.map(|source| compare(&source, 3)).collect();
    let sum_up = |what: &str, cost: fn(&Row) -> Cost, [mean_target, worst_target]: [f64; 2]| {
        let ratios = || rows.iter().map(|row| cost(row).wall / row.plain.wall);
        let mean = (ratios().map(f64::ln).sum::<f64>() / rows.len() as f64).exp();
        let worst = ratios().fold(0.0, f64::max);
        println!(
            "\n{what}: geometric mean {mean:.2} (target {mean_target}), worst {worst:.2} (target {worst_target})."
        );
    };
    sum_up("Wall ratio", |row| row.traced, [1.4, 2.0]);
    sum_up("With what the page tracks", |row| row.as_page, [1.8, 2.5]);
    let least = rows.iter().map(|row| row.size_ratio).fold(f64::INFINITY, f64::min);
    println!("The dumps are at least {least:.0} times the saved trace (target {SIZE_TARGET}).");
}

pub fn sqlite() {
    println!("{HEAD}");
    let row = compare(&corpus::sqlite(), 1);
    println!(
        "\nWall ratio {:.2} (target 2), {:.2} as the page (target 2.5), and {:.0} MB (target 1,500).",
        row.traced.wall / row.plain.wall,
        row.as_page.wall / row.plain.wall,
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

/// Prints one row. The programs take turns, and each one's run of median wall time counts.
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
    let trace = |flags: &[&str]| {
        let mut trace = passtrail();
        trace.arg("trace").arg(input.path()).args(flags).arg("--output").arg(trail.path());
        trace
    };

    let dumped = measure::run(&mut opt(DUMP_FLAGS), DUMP_CAP);
    // The plain trace goes last, as it is the one whose file is weighed.
    let mut commands = [opt(&[]), trace(&AS_THE_PAGE), trace(&[])];
    let rounds: Vec<_> = (0..runs).map(|_| commands.each_mut().map(|it| measure::run(it, UNCAPPED))).collect();
    let [plain, as_page, traced] = [0, 1, 2].map(|command| {
        let mut costs: Vec<_> = rounds.iter().map(|round| round[command]).collect();
        *costs.select_nth_unstable_by(runs / 2, |a, b| a.wall.total_cmp(&b.wall)).1
    });

    let bytes = |path: &Path| std::fs::metadata(path).expect("an output").len() as f64;
    let cells = |cost: Cost, size: f64| format!("{:.2}, {:.2}, {:.0}, {size:.0}", cost.wall, cost.cpu, cost.memory);
    let (written, saved) = (bytes(output.path()), bytes(trail.path()));
    let (printed, is_bound) = if dumped.capped { weigh_dumps(opt(DUMP_FLAGS), saved) } else { (dumped.printed, false) };
    let (size_ratio, over) = (printed as f64 / saved, |is_bound| if is_bound { "over " } else { "" });
    println!(
        "| {} | {} | {} | {} | {:.2} | {:.2} | {}{:.2}, {:.2}, {:.0} | {bound}{:.1} | {bound}{size_ratio:.0} |",
        source.file_name().unwrap_or_default().display(),
        ir.lines().count(),
        cells(plain, written / 1e3),
        cells(traced, saved / 1e3),
        traced.wall / plain.wall,
        as_page.wall / plain.wall,
        over(dumped.capped),
        dumped.wall,
        dumped.cpu,
        dumped.memory,
        printed as f64 / 1e6,
        bound = over(is_bound),
    );
    Row { plain, traced, as_page, size_ratio, trail }
}

/// The size of dumps that take too long as LLVM writes them, and whether that is only a bound. Buffered, they get the
/// same time again, and more while the target is in doubt.
fn weigh_dumps(mut opt: Command, saved: f64) -> (u64, bool) {
    let library = tempfile::Builder::new().suffix(".so").tempfile().expect("a temporary file").into_temp_path();
    build_plugin(22, &in_checkout("crates/bench/Buffered.cpp"), &library);
    let start = Instant::now();
    let enough = |printed| start.elapsed() > DUMP_CAP * if printed as f64 > SIZE_TARGET * saved { 1 } else { 3 };
    measure::printed_by(opt.arg("-load").arg(&library), enough)
}
