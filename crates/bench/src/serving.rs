//! The server against plain `opt`, on small pastes. Each request is different, so none is answered from the store.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use serde_json::json;
use testkit::server::Server;
use testkit::{corpus, llvm_tool};

use crate::measure::quantile;
use crate::summary;

const SOURCE: &str = "
void scale(float *y, const float *x, int n, float a) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}
int first(const int *p) { return p[0] + 12345; }
";

struct Pastes {
    ir: String,
    opt: OsString,
    server: Server,
}

impl Pastes {
    fn new() -> Self {
        let source = tempfile::Builder::new().suffix(".c").tempfile().expect("a temporary file");
        std::fs::write(&source, SOURCE).expect("a writable file");
        let ir = corpus::unoptimized_ir(source.path(), 22, "O2");
        let pastes = Pastes { ir, opt: llvm_tool(22, "opt").get_program().to_owned(), server: Server::start() };
        assert!(pastes.request(1_000_000), "the server is not tracing");
        pastes
    }

    fn text(&self, number: usize) -> String {
        self.ir.replace("12345", &(number + 1).to_string())
    }

    /// Says whether it succeeded.
    fn request(&self, number: usize) -> bool {
        let response = self.server.post("/api/v1/traces", &json!({ "source": self.text(number) }));
        response.status().is_success() && response.bytes().is_ok()
    }

    fn run_opt(&self, number: usize) -> bool {
        let mut opt = Command::new(&self.opt);
        opt.args(["-S", "-passes=default<O2>"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = opt.spawn().expect("opt starts");
        child.stdin.take().expect("a pipe").write_all(self.text(number).as_bytes()).expect("opt reads");
        child.wait_with_output().expect("opt ends").status.success()
    }
}

pub fn paste() {
    let pastes = Pastes::new();
    let milliseconds = |work: &dyn Fn() -> bool| {
        let start = Instant::now();
        assert!(work());
        start.elapsed().as_secs_f64() * 1e3
    };
    let (plain, served) =
        (0..40).map(|n| (milliseconds(&|| pastes.run_opt(n)), milliseconds(&|| pastes.request(n)))).unzip();
    let (plain, served) = (quantile(plain, 0.5), quantile(served, 0.5));
    let lines = pastes.ir.lines().count();
    let measured = format!("{:.2}x ({served:.0} ms against {plain:.0})", served / plain);
    summary::add(
        "paste",
        &format!("a {lines}-line paste, request to response, jail included"),
        "3x plain `opt`",
        measured,
    );
}

pub fn class() {
    const CLIENTS: usize = 60;
    const RUNS: usize = CLIENTS * 10;
    let pastes = Pastes::new();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    // Gives runs a second, and the number of errors.
    let load = |workers: usize, work: &(dyn Fn(usize) -> bool + Sync)| {
        let (start, errors) = (Instant::now(), AtomicUsize::new(0));
        thread::scope(|scope| {
            for worker in 0..workers {
                let errors = &errors;
                scope.spawn(move || {
                    errors.fetch_add((worker..RUNS).step_by(workers).filter(|&n| !work(n)).count(), Ordering::Relaxed)
                });
            }
        });
        (RUNS as f64 / start.elapsed().as_secs_f64(), errors.into_inner())
    };
    let (plain, _) = load(cores, &|n| pastes.run_opt(n));
    let (served, errors) = load(CLIENTS, &|n| pastes.request(n));
    println!("{RUNS} runs on {cores} cores: opt {plain:.1} a second, and the server {served:.1}.");
    let (what, measured) =
        (format!("{CLIENTS} clients at once, ten times over"), format!("{errors} errors; {:.2}", served / plain));
    summary::add("class", &what, "no errors, half of `opt`'s throughput", measured);
}
