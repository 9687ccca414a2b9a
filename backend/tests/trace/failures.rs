//! Crashes, limits and cancellation.

use std::time::Duration;

use engine::{Config, Control, Engine, ErrorKind, Limits};
use model::StepState;
use model::report::Report;
use model::run::{FailureKind, TraceRequest};
use trail::Trail;

use crate::{Done, LOOP, VERSIONS, assert_says, trace};

/// The unroller copies the body for as long as it is let.
fn endless() -> String {
    LOOP.replace("i32 4}", "i32 8000000}").replace("%k.next, %len", "%k.next, 8000000")
}

const UNROLL: &str = "--passes loop-simplify,loop-unroll --option=-pragma-unroll-threshold=4000000000 --format json";

#[track_caller]
fn failed(done: &Done, kind: FailureKind) -> Report {
    assert_eq!(done.code, Some(3), "{}", done.stderr);
    let report: Report = serde_json::from_str(&done.stdout).unwrap();
    assert_eq!(report.failure.as_ref().map(|failure| failure.kind), Some(kind), "{}", done.stderr);
    report
}

#[test]
fn a_crash_keeps_the_steps_before_it_and_names_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (saved, ir) = (folder.path().join("t.trail"), folder.path().join("t.ll"));
    let source = LOOP.replace(", i32 4}", "}");
    for llvm in VERSIONS {
        let files = format!("--output {} --emit-ir {}", saved.display(), ir.display());
        let done = trace(&source, &format!("--llvm {llvm} --passes lcssa,loop-unroll --format json {files}"));
        failed(&done, FailureKind::Crash);
        assert_says(&done.stderr, &["in `loop-unroll` on `total`", "`llvm.loop.unroll.count` in line 16"]);
        let trail = Trail::open(std::fs::read(&saved).unwrap()).unwrap();
        let states: Vec<_> = trail.outline().unwrap().steps.iter().skip(1).map(|step| step.state).collect();
        assert_eq!(states, [StepState::Changed, StepState::Crashed]);
        assert_says(&std::fs::read_to_string(&ir).unwrap(), &["%acc.next.lcssa"]);
    }
}

#[test]
fn memory_ends_a_run_in_the_pass_that_took_it() {
    let done = trace(&endless(), &format!("{UNROLL} --memory-limit 100"));
    failed(&done, FailureKind::Memory);
    assert_says(&done.stderr, &["memory limit of 100 MiB in `loop-unroll`"]);
}

#[test]
fn time_ends_a_run() {
    // On a loaded machine the limit can come before the first pass, and then there is no report.
    let done = trace(&endless(), &format!("{UNROLL} --time-limit 1.5"));
    assert_eq!(done.code, Some(3), "{}", done.stderr);
    assert_says(&done.stderr, &["time limit of 1.5 s"]);
}

#[test]
fn a_limit_in_the_front_end_leaves_no_steps() {
    let macros: String = (1..40).map(|level| format!("#define M{level} M{0}+M{0}\n", level - 1)).collect();
    let done = trace(&format!("#define M0 x\n{macros}int f(int x) {{ return M39; }}\n"), "--memory-limit 150");
    assert_eq!((done.code, done.stdout.as_str()), (Some(3), ""), "{}", done.stderr);
    assert_says(&done.stderr, &["before its first pass"]);
}

#[test]
fn a_trace_is_cut_at_its_size_limit() {
    let limits = Limits { trace_size: Some(20 << 10), ..Limits::default() };
    let request = TraceRequest {
        source: LOOP.replace("i32 4}", "i32 2000}"),
        passes: Some("lcssa,loop-unroll".into()),
        ..TraceRequest::default()
    };
    let traced = Engine::new(Config { limits, ..Config::default() }).trace(&request, &Control::default()).unwrap();
    assert_eq!((traced.run.failure.unwrap().kind, traced.ir), (FailureKind::Size, None));
    assert_eq!(Trail::open(traced.trail).unwrap().outline().unwrap().pass_name(model::StepId(1)), "lcssa");
}

#[test]
fn a_run_shows_its_pass_and_can_be_cancelled() {
    let request = TraceRequest {
        source: endless(),
        passes: Some("-loop-unroll -pragma-unroll-threshold=4000000000".into()),
        ..TraceRequest::default()
    };
    let (engine, control) = (Engine::new(Config::default()), Control::default());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| engine.trace(&request, &control));
        while control.progress().pass.as_deref() != Some("loop-unroll") && !run.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        control.cancel();
        assert_eq!(run.join().unwrap().err().map(|error| error.kind), Some(ErrorKind::Cancelled));
    });
}
