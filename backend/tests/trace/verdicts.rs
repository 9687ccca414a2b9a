//! The verdict beside each pragma. The files in `fixtures/verdicts` say in comments what they expect.

use model::verdict::{Outcome, Verdict};

use crate::{VERSIONS, assert_says, report};

const LOOPS: &str = include_str!("../../../fixtures/verdicts/loops.c");
const FACTS: &str = include_str!("../../../fixtures/verdicts/facts.c");

fn told(verdict: &Verdict) -> String {
    format!("{}: {}, cure {}", verdict.outcome, verdict.message, verdict.cure.as_deref().unwrap_or("none"))
}

fn check(source: &str) {
    let mut faults = Vec::new();
    for llvm in VERSIONS {
        let verdicts = report(source, &format!("--llvm {llvm}")).verdicts;
        for (line, text) in (1..).zip(source.lines()) {
            let expected: Vec<_> =
                text.split_once(" // ").into_iter().flat_map(|(_, list)| list.split(" | ")).collect();
            let found: Vec<_> = verdicts.iter().filter(|verdict| verdict.line == line).map(told).collect();
            let fits = |(expected, found): (&&str, &String)| {
                let (outcome, parts) = expected.split_once(": ").unwrap();
                found.starts_with(outcome) && parts.split(", ").all(|part| found.contains(part))
            };
            if expected.len() != found.len() || !expected.iter().zip(&found).all(fits) {
                faults.push(format!("LLVM {llvm}, line {line}: expected {expected:?}, found {found:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn loop_pragmas() {
    check(LOOPS);
}

#[test]
fn builtins_and_attributes() {
    check(FACTS);
}

#[test]
fn every_cure_cures() {
    let sick: Vec<_> = report(LOOPS, "").verdicts.into_iter().filter(|verdict| verdict.cure.is_some()).collect();
    let flags: Vec<_> = sick.iter().filter_map(|verdict| verdict.cure.as_deref()).collect();
    assert_eq!(flags.len(), 3);
    let cured = report(LOOPS, &format!("-- {}", flags.join(" "))).verdicts;
    for verdict in cured.iter().filter(|verdict| sick.iter().any(|before| before.line == verdict.line)) {
        assert_eq!(verdict.outcome, Outcome::Applied, "{verdict:?}");
    }
}

/// Clang 19 and 16 write the follow-up list in a form that their own vectorizer does not read.
#[test]
fn an_unroll_that_follows_vectorizing_is_lost_before_llvm_22() {
    let source = "void f(float *y, int n) {\n#pragma clang loop vectorize_width(4) unroll_count(3)\n\
                  for (int i = 0; i < n; i++) y[i] += 1;\n}\n";
    for llvm in VERSIONS {
        let mut stock = testkit::llvm_tool(llvm, "clang");
        stock.args(["-O2", "-Rpass=loop-unroll", "-c", "-o", "/dev/null", "-x", "c", "-"]);
        let is_unrolled = crate::finish(&mut stock, source.as_bytes()).stderr.contains("by a factor of 3");
        let outcomes: Vec<_> =
            report(source, &format!("--llvm {llvm}")).verdicts.iter().map(|verdict| verdict.outcome).collect();
        assert_eq!(outcomes, [Outcome::Applied, if is_unrolled { Outcome::Applied } else { Outcome::Lost }]);
        assert_eq!(is_unrolled, llvm == 22);
    }
}

#[test]
fn at_o0_the_cure_is_to_optimize() {
    let source = include_str!("../../../fixtures/cases/source/unroll-pragma/input.c");
    assert_says(&told(&report(source, "--passes -O0").verdicts[0]), &["refused: ", "cure -O2"]);
    assert_eq!(report(source, "--passes -O0 -- -O2").verdicts[0].outcome, Outcome::Applied);
}

#[test]
fn copies_of_a_template_share_one_verdict_that_leads_with_the_worst() {
    let source = "float call(float);\ntemplate <class F> void map(float *y, int n, F f) {\n#pragma clang loop vectorize(enable)\n\
                  for (int i = 0; i < n; i++) y[i] = f(y[i]);\n}\n\
                  void good(float *y, int n) { map(y, n, [](float x) { return x + 1; }); }\n\
                  void bad(float *y, int n) { map(y, n, call); }\n";
    let [verdict] = &report(source, "").verdicts[..] else { panic!("one pragma has one verdict") };
    assert_says(
        &told(verdict),
        &["refused: ", "call instruction", "In another copy of the code: Vectorized with width 4"],
    );
}

#[test]
fn a_count_that_is_left_to_llvm_is_refused_only_if_no_copy_gets_one() {
    let template = "template <int N> void f(float *y) {\n#pragma clang loop interleave(enable)\n\
                    for (int i = 0; i < N; i++) y[i] *= 3;\n}\n";
    let flags = "--cpu x86-64-v3 -- -mllvm -unroll-threshold=0";
    let short = format!("{template}template void f<8>(float *);\n");
    assert_says(&told(&only_verdict(&short, flags)), &["refused: ", "interleave_count"]);
    let both = format!("{short}template void f<4096>(float *);\n");
    assert_says(&told(&only_verdict(&both, flags)), &["applied: ", "Interleaved by"]);
}

fn only_verdict(source: &str, arguments: &str) -> Verdict {
    let mut verdicts = report(source, arguments).verdicts;
    verdicts.retain(|verdict| !verdict.is_routine());
    assert_eq!(verdicts.len(), 1, "{verdicts:?}");
    verdicts.remove(0)
}

#[test]
fn a_cure_that_only_uncovers_the_next_obstacle_is_not_offered() {
    let source = "#include <math.h>\nvoid f(float *y, int n) {\n#pragma clang loop vectorize(enable)\n\
                  for (int i = 1; i < n; i++) y[i] = sqrtf(y[i]) + y[y[i - 1] > 2];\n}\n";
    assert_says(&told(&only_verdict(source, "")), &["refused: ", "-fno-math-errno", "cure none"]);
}

#[test]
fn a_silent_refusal_to_unroll_gets_our_reading() {
    for (declarations, head, body, reading) in [
        ("void g(int);", "while (*p)", "g(*p++);", "no trip count"),
        ("void g(int) __attribute__((convergent));", "for (int i = 0; i < n; i++)", "g(i);", "`convergent`"),
        ("void g(int) __attribute__((noduplicate));", "for (int i = 0; i < 9; i++)", "g(i);", "`noduplicate`"),
        ("int g(int);", "for (int i = 0; i < n; i++)", "{ if (g(i)) return; p[i] = 0; }", "2 exits"),
    ] {
        let source = format!("{declarations}\nvoid f(int *p, int n) {{\n#pragma unroll\n{head} {body}\ng(0);\n}}\n");
        assert_says(&told(&only_verdict(&source, "")), &["refused: ", "Our reading", reading]);
    }
}

#[test]
fn predication_is_judged_by_the_vector_loop() {
    let source = "void f(float *restrict y, int n) {\n#pragma clang loop vectorize_predicate(enable)\n\
                  for (int i = 0; i < n; i++) y[i] *= 3;\n}\n";
    assert_says(&told(&only_verdict(source, "--cpu x86-64-v4")), &["applied: ", "masked off"]);
}

#[test]
fn a_profile_overrides_an_expectation_that_it_contradicts() {
    let folder = tempfile::tempdir().unwrap();
    let (samples, source) = (folder.path().join("samples.txt"), folder.path().join("a.c"));
    std::fs::write(&samples, "f:10000:1000\n 1: 1000\n 2: 990\n 4: 10\n 5: 1000\n").unwrap();
    for (expected, outcome) in [(0, Outcome::Refused), (1, Outcome::Applied)] {
        let text = format!(
            "void a(void), b(void);\nvoid f(int x) {{\nif (__builtin_expect(x > 0, {expected}))\na();\nelse\nb();\n}}\n"
        );
        std::fs::write(&source, text).unwrap();
        let mut trace = testkit::passtrail();
        trace.arg("trace").arg(&source).args(["--format", "json", "--option=-overwrite-existing-weights", "--"]);
        let verdicts =
            crate::finish(trace.arg(format!("-fprofile-sample-use={}", samples.display())), b"").report().verdicts;
        assert_eq!(verdicts[0].outcome, outcome, "{verdicts:?}");
        assert_says(&verdicts[0].message, &["profile"]);
    }
}

#[test]
fn with_a_profile_hot_code_comes_first() {
    let folder = tempfile::tempdir().unwrap();
    let function = |name| {
        format!("void {name}(int n) {{\n#pragma clang loop vectorize(enable)\nfor (int i = 0; i < n; i++)\ng(i);\n}}\n")
    };
    let source = format!("void g(int);\n{}{}", function("cold"), function("hot"));
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    std::fs::write(folder.path().join("samples"), "cold:40:2\n 2: 20\n 3: 18\nhot:20000:2\n 2: 9000\n 3: 8998\n")
        .unwrap();
    let run = |command: &[&str]| {
        let mut passtrail = testkit::passtrail();
        passtrail.current_dir(folder.path()).args(command).args(["a.c", "--flag=-fprofile-sample-use=samples"]);
        crate::finish(&mut passtrail, b"").stdout
    };
    let comes_first = |text: &str, hot, cold| assert!(text.find(hot).unwrap() < text.find(cold).unwrap(), "{text}");
    let story = run(&["trace"]);
    comes_first(&story, "line 8: #pragma", "line 3: #pragma");
    comes_first(&story, "in hot:", "in cold:");
    comes_first(&run(&["check", "--hints"]), "a.c:8:", "a.c:3:");
}

/// With one case unlikely, the others tie, and the profile may favour any of them.
#[test]
fn a_profile_agrees_with_a_case_that_it_finds_unlikely_too() {
    let folder = tempfile::tempdir().unwrap();
    let (samples, source) = (folder.path().join("samples"), folder.path().join("a.cpp"));
    std::fs::write(&samples, "f:10000:1000\n 1: 1000\n 2: 900\n 3: 1\n 4: 99\n").unwrap();
    let text = "void a(), b(), c();\nextern \"C\" void f(int x) {\nswitch (x) {\ncase 1: a(); break;\n\
                [[unlikely]] case 2: b(); break;\ncase 3: c(); }\n}\n";
    std::fs::write(&source, text).unwrap();
    let mut trace = testkit::passtrail();
    trace.arg("trace").arg(&source).args(["--format", "json", "--option=-overwrite-existing-weights", "--"]);
    let report = crate::finish(trace.arg(format!("-fprofile-sample-use={}", samples.display())), b"").report();
    assert_says(&told(&report.verdicts[0]), &["applied: ", "agree"]);
}

#[test]
fn a_likelihood_counts_before_a_case_label_and_not_after_it() {
    let source = "void a(), b();\nvoid f(int x) {\nswitch (x) {\n[[likely]] case 1: a(); break;\n\
                  case 2: [[unlikely]] b(); }\n}\n";
    let outcomes: Vec<_> = report(source, "--language c++").verdicts.iter().map(|verdict| verdict.outcome).collect();
    assert_eq!(outcomes, [Outcome::Applied, Outcome::Ignored]);
}

/// Two loops in one line look like one that was tiled.
#[test]
fn tiling_needs_openmp() {
    let source = "void g(int);\nvoid f(void) {\n#pragma omp tile sizes(4, 4)\n\
                  for (int i = 0; i < 64; i++) for (int j = 0; j < 64; j++) g(i + j);\n}\n";
    assert_says(&told(&only_verdict(source, "--passes -O0")), &["ignored: ", "cure -fopenmp"]);
}

#[test]
fn a_loop_that_the_vectorizer_never_met_says_so() {
    let loops = report("void f(int *p) { while (*p) *p++ = 0; }\n", "--passes -O0").loops;
    assert_says(loops[0].account.as_ref().unwrap(), &["the vectorizer did not run"]);
}

#[test]
fn every_loop_has_an_account() {
    let source = "int g(int);\nvoid f(float *y, float *x, int n) {\nfor (int i = 0; i < n; i++) y[i] += x[i];\n\
                  for (int j = 0; j < n; j++)\nfor (int i = 0; i < n; i++) g(i);\nfor (int i = 0; i < 3; i++) g(i);\n}\n";
    for llvm in VERSIONS {
        let loops = report(source, &format!("--llvm {llvm}")).loops;
        let accounts: Vec<_> = loops.iter().filter_map(|entry| entry.account.as_deref()).collect();
        let expected = ["pointers do not overlap", "holds another loop", "call instruction cannot be", "into 3 copies"];
        assert_eq!(accounts.len(), expected.len());
        expected.iter().for_each(|words| assert_says(&accounts.join("\n"), &[words]));
        let first = loops.iter().find(|entry| entry.line == Some(3)).unwrap();
        assert!(
            first.remarks.iter().any(|remark| remark.pass == "loop-vectorize" && remark.kind == ir::RemarkKind::Passed)
        );
    }
}

#[test]
fn a_loop_that_leaves_no_remainder_has_one_story() {
    let source = "void f(float *y) {\n#pragma unroll 4\nfor (int i = 0; i < 64; i++) y[i] += 1;\n}\n";
    let account = report(source, "").loops.remove(0).account.unwrap();
    assert!(account.ends_with("was unrolled by 4.") && !account.contains("another copy"), "{account}");
}

#[test]
fn the_link_step_serves_what_the_compile_step_leaves() {
    let source = "void f(int *y, int n) {\n#pragma clang loop vectorize_width(8)\nwhile (n--) *y++ *= 3;\n}\n";
    for llvm in VERSIONS {
        let report = report(source, &format!("--llvm {llvm} -- -flto=thin"));
        assert_eq!(report.verdicts[0].outcome, Outcome::Applied);
        assert!(report.events.iter().any(|event| event.stage == model::Stage::Link && event.pass == "loop-vectorize"));
    }
}

#[test]
fn a_vector_library_holds_in_every_pipeline() {
    let source = "#include <math.h>\nvoid f(float *restrict y, int n) {\n#pragma clang loop vectorize_width(4)\n\
                  for (int i = 0; i < n; i++) y[i] = sinf(y[i]);\n}\n";
    for llvm in VERSIONS {
        let passes = "sroa,loop-rotate,instcombine,inject-tli-mappings,loop-vectorize";
        let ir =
            crate::final_ir(source, &format!("--llvm {llvm} --passes {passes} -- -fveclib=libmvec -fno-math-errno"));
        assert_says(&ir, &["call <4 x float> @_ZGVbN4v_sinf"]);
    }
}
