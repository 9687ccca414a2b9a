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
