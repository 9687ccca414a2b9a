//! `independent-blocks`.

use std::fs;
use std::path::Path;

use testkit::{in_checkout, llvm_tool, passtrail, stdout_of};

use crate::{case, json_of, rows};

#[test]
fn the_program_computes_what_it_did() {
    let folder = tempfile::tempdir().unwrap();
    let (before, after) = (folder.path().join("before.ll"), folder.path().join("after.ll"));
    for llvm in [22, 19, 16] {
        let mut clang = llvm_tool(llvm, "clang");
        clang.args(["-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-S", "-emit-llvm", "-o"]);
        stdout_of(clang.arg(&before).arg(in_checkout("fixtures/scalars/kernels.c")));
        let execute = |module: &Path| stdout_of(llvm_tool(llvm, "lli").arg(module));
        let expected = execute(&before);
        assert_eq!(expected.lines().count(), 8);

        for preparation in ["function(sroa)", "default<O1>,function(loop(loop-reduce))", "default<O2>"] {
            let passes = format!("{preparation},function(independent-blocks,verify)");
            let mut trace = passtrail();
            trace.arg("trace").arg(&before).args(["--llvm", &llvm.to_string(), "--passes", &passes]);
            stdout_of(trace.arg("--emit-ir").arg(&after));
            let recomputed = fs::read_to_string(&after).unwrap().matches(".local").count();
            assert!(recomputed >= 10, "LLVM {llvm}, {passes}: only {recomputed} recomputed values");
            assert_eq!(execute(&after), expected, "LLVM {llvm}, {passes}");
        }
    }
}

#[test]
fn the_trail_shows_its_clones_and_their_undoing() {
    let input = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    let text = "
        define void @f(ptr %p, i64 %n, i64 %shift) {
        entry:
          %offset = mul i64 %shift, 3, !index !0
          %first = getelementptr i8, ptr %p, i64 %offset
          store i8 0, ptr %first
          br label %body
        body:
          %i = phi i64 [ 0, %entry ], [ %next, %body ]
          %sum = add i64 %offset, %i
          %at = getelementptr i8, ptr %p, i64 %sum
          store i8 1, ptr %at
          %next = add i64 %i, 1
          %more = icmp ne i64 %next, %n
          br i1 %more, label %body, label %done
        done:
          ret void
        }
        !0 = !{}";
    fs::write(input.path(), text).unwrap();
    let events = |passes: &str| {
        let report = json_of(passtrail().arg("trace").arg(input.path()).args(["--passes", passes]));
        let told = |event: &serde_json::Value| {
            format!("{} {} {}", event["pass"], event["fate"], event["evidence"]).replace('"', "")
        };
        rows(&report["events"]).map(told).collect::<Vec<_>>()
    };
    let cloned = "independent-blocks cloned observed";
    assert_eq!(events("independent-blocks,loop-mssa(licm)"), [cloned, "licm moved observed"]);
    let undone = events("independent-blocks,gvn");
    assert!(undone[0] == cloned && undone[1].starts_with("gvn "), "{undone:?}");
}

#[test]
fn it_mends_what_loop_reduce_did() {
    let dependent_steps = |passes: &str| {
        let mut trace = passtrail();
        trace
            .arg("trace")
            .arg(case("findings/expander-hoists-addresses"))
            .args(["--track", "blocks", "--passes", passes]);
        let report = json_of(&mut trace);
        let found = rows(&report["findings"]).filter(|finding| finding["kind"] == "block-dependent");
        found.map(|finding| finding["pass"].as_str().unwrap().to_owned()).collect::<std::collections::BTreeSet<_>>()
    };
    // `licm` could not make a block dependent unless it had become independent again.
    assert!(dependent_steps("function(loop(loop-reduce),independent-blocks,loop-mssa(licm))").contains("licm"));
    assert!(!dependent_steps("function(loop(loop-reduce),loop-mssa(licm))").contains("licm"));
}
