//! A saved trace against plain `opt` and against its pass dumps, on unoptimized IR through `default<O2>`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;
use testkit::server::Server;
use testkit::{build_plugin, corpus, in_checkout, llvm_tool, passtrail};

use crate::measure::{self, Cost};
use crate::summary;

/// What the page tracks unless its user says otherwise.
pub const AS_THE_PAGE: [&str; 2] = ["--track", "trip-counts,blocks"];

const DUMP_CAP: Duration = Duration::from_secs(6);
const COSTS: &str =
    "| input | lines | opt: wall s, CPU s, MB, output kB | trace: wall s, CPU s, MB, saved kB | wall ratio |";
const COSTS_RULE: &str = "| --- | --: | --- | --- | --: |";

/// A source's unoptimized IR, in a folder that also takes the outputs.
pub struct Input {
    pub name: String,
    lines: usize,
    opt: PathBuf,
    folder: TempDir,
}

struct Row {
    name: String,
    wall_ratio: f64,
    as_page: f64,
    size_ratio: f64,
}

impl Input {
    pub fn new(source: &Path, clang_flags: &[&str]) -> Self {
        let ir = corpus::unoptimized_ir_with(source, 22, "O2", clang_flags);
        let folder = tempfile::tempdir().expect("a temporary folder");
        fs::write(folder.path().join("input.ll"), &ir).expect("a writable folder");
        let name = source.file_name().unwrap_or_default().display().to_string();
        Input { name, lines: ir.lines().count(), opt: llvm_tool(22, "opt").get_program().into(), folder }
    }

    pub fn from_c(name: &str, text: &str) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let source = folder.path().join(name);
        fs::write(&source, text).expect("a writable folder");
        Input::new(&source, &[])
    }

    pub fn opt(&self) -> Command {
        let mut opt = Command::new(&self.opt);
        opt.args(["-S", "-passes=default<O2>"]).arg(self.file("input.ll")).arg("-o").arg(self.file("output.ll"));
        opt
    }

    pub fn trace(&self, flags: &[&str]) -> Command {
        let mut trace = passtrail();
        trace.arg("trace").arg(self.file("input.ll")).args(flags).arg("--output").arg(self.file("output.trail"));
        trace
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn bytes(&self, name: &str) -> f64 {
        fs::metadata(self.file(name)).expect("an output").len() as f64
    }

    /// The cells under [`COSTS`]. The trace must be the last one that ran, since its file is weighed.
    fn costs(&self, plain: Cost, traced: Cost) -> String {
        let cell = |cost: Cost, output| {
            format!("{:.2}, {:.2}, {:.0}, {:.0}", cost.wall, cost.cpu, cost.memory, self.bytes(output) / 1e3)
        };
        let (opt, trace) = (cell(plain, "output.ll"), cell(traced, "output.trail"));
        format!("| {} | {} | {opt} | {trace} | {:.2} |", self.name, self.lines, traced.wall / plain.wall)
    }
}

pub fn corpus() {
    println!("{COSTS} as the page | dumps: wall s, CPU s, MB | dumps, MB | dumps / trace |");
    println!("{COSTS_RULE} --: | --- | --: | --: |");
    let buffering = tempfile::Builder::new().suffix(".so").tempfile().expect("a temporary file").into_temp_path();
    build_plugin(22, &in_checkout("crates/bench/Buffered.cpp"), &buffering);
    let sources =
        corpus::zlib().into_iter().chain(corpus::lz4()).chain([corpus::interpreter(), corpus::cpp(), corpus::rust()]);
    let rows: Vec<_> = sources.map(|source| compare(&Input::new(&source, &[]), &buffering)).collect();

    let spread = |ratio: fn(&Row) -> f64| {
        let mean = (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp();
        let worst = rows.iter().max_by(|one, other| ratio(one).total_cmp(&ratio(other))).expect("some files");
        format!("{mean:.2}x; {:.2}x on {}", ratio(worst), worst.name)
    };
    let what = "a saved trace against plain `opt`, wall time";
    summary::add("files", what, "1.4x as a geometric mean, 2x at worst", spread(|row| row.wall_ratio));
    summary::add("files", "the same with what the page tracks", "1.8x, 2.5x at worst", spread(|row| row.as_page));
    let least = rows.iter().min_by(|one, other| one.size_ratio.total_cmp(&other.size_ratio)).expect("some files");
    let measured = format!("1/{:.0} at worst, on {}", least.size_ratio, least.name);
    summary::add("files", "a saved trace against the pass dumps, bytes", "1/50", measured);
}

pub fn sqlite() {
    println!("{COSTS} as the page |\n{COSTS_RULE} --: |");
    let input = Input::new(&corpus::sqlite(), &[]);
    let [plain, as_page, traced] = measure::in_turns([input.opt(), input.trace(&AS_THE_PAGE), input.trace(&[])], 1);
    let (ratio, as_page) = (traced.wall / plain.wall, as_page.wall / plain.wall);
    println!("{} {as_page:.2} |", input.costs(plain, traced));
    let measured = format!("{ratio:.2}x, {as_page:.2}x, {:.0} MB", traced.memory);
    summary::add("sqlite", "sqlite3.c: a trace, with what the page tracks, memory", "2x, 2.5x, 1.5 GB", measured);

    let server = Server::spawn(passtrail().arg("open").arg(input.file("output.trail")).arg("--no-browser"));
    let seconds = crate::page::time_to_open(&server.printed);
    summary::add("sqlite", "until the page shows that trace", "none", format!("{seconds:.1} s"));
}

pub fn scale() {
    println!("{COSTS}\n{COSTS_RULE}");
    let [few, many] = [300, 3000].map(|count| {
        let input = Input::from_c(&format!("functions-{count}.c"), &program(count));
        let [plain, traced] = measure::in_turns([input.opt(), input.trace(&[])], 1);
        println!("{}", input.costs(plain, traced));
        traced
    });
    let measured = format!("{:.1}x and {:.1}x", many.wall / few.wall, many.memory / few.memory);
    summary::add("scale", "ten times as many functions", "12x the time and memory", measured);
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

/// Prints one row. `buffering` is a plugin without which LLVM writes its dumps a few bytes at a time.
fn compare(input: &Input, buffering: &Path) -> Row {
    let dumps = ["-print-before-all", "-print-after-all", "-load"];
    let dumped = measure::run(input.opt().args(dumps).arg(buffering), DUMP_CAP);
    let [plain, as_page, traced] = measure::in_turns([input.opt(), input.trace(&AS_THE_PAGE), input.trace(&[])], 3);
    let row = Row {
        name: input.name.clone(),
        wall_ratio: traced.wall / plain.wall,
        as_page: as_page.wall / plain.wall,
        size_ratio: dumped.printed as f64 / input.bytes("output.trail"),
    };
    println!(
        "{} {:.2} | {over}{:.2}, {:.2}, {:.0} | {over}{:.1} | {over}{:.0} |",
        input.costs(plain, traced),
        row.as_page,
        dumped.wall,
        dumped.cpu,
        dumped.memory,
        dumped.printed as f64 / 1e6,
        row.size_ratio,
        over = if dumped.capped { "over " } else { "" },
    );
    row
}
