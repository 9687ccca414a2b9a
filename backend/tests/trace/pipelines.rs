//! Pipelines, options and RUN lines as people type them.

use model::NoteKind;

use crate::{LOOP, VERSIONS, assert_says, final_ir, notes, report, trace};

#[test]
fn typed_pipelines_become_ones_that_opt_runs() {
    let readings = [
        ("instcombine,loop-rotate", "instcombine,loop-rotate"),
        ("licm,loop-rotate", "licm,loop-rotate"),
        ("instcombine,licm", "function(instcombine,loop-mssa(licm))"),
        ("loop(loop-rotate,licm)", "function(loop(loop-rotate),loop-mssa(licm))"),
        ("sroa inline\nindvars globaldce", "function(sroa),cgscc(inline),function(loop(indvars)),globaldce"),
        ("default<O1>,loop(indvars)", "default<O1>,function(loop(indvars))"),
        ("-O3", "default<O3>"),
        ("default&lt;oz&gt;", "default<Oz>"),
        ("-basic-aa -mem2reg –lowerswitch -loop-unswitch", "mem2reg,LOWER,simple-loop-unswitch<nontrivial>"),
        ("opt -S -passes=“sroa,gvn” in.ll -o out.ll", "sroa,gvn"),
    ];
    for llvm in VERSIONS {
        for (typed, expected) in readings {
            let report = report(LOOP, &format!("--llvm {llvm} --passes '{typed}'"));
            let expected = expected.replace("LOWER", if llvm == 16 { "lowerswitch" } else { "lower-switch" });
            assert_eq!(report.passes, expected, "LLVM {llvm}");
            assert_eq!(notes(&report, NoteKind::Pipeline).is_empty(), typed == expected, "{typed}");
        }
    }
}

#[test]
fn a_wrong_pipeline_says_what_was_meant() {
    let refusals: [(&str, &[&str]); 8] = [
        ("--passes loop-vectorise", &["`loop-vectorise`", "`loop-vectorize`"]),
        ("--passes SimplifyCFGPass", &["`simplifycfg`"]),
        ("--passes 'function(gvn'", &["never closed"]),
        ("--passes 'gvn<post>'", &["'post'", "no-pre"]),
        ("--passes '-sroa -loop-unrol'", &["-loop-unroll"]),
        ("--passes infer-alignment --llvm 16", &["LLVM 22 has it"]),
        ("--option=-force-vector-widht=4", &["-force-vector-width"]),
        ("--option=-force-vector-width=wide", &["wide"]),
    ];
    for (arguments, parts) in refusals {
        trace(LOOP, arguments).is_refused(parts);
    }
}

#[test]
fn options_tune_the_passes() {
    for arguments in
        ["--passes loop-vectorize --option=-force-vector-width=2", "--passes '-loop-vectorize -force-vector-width 2'"]
    {
        assert_says(&final_ir(LOOP, arguments), &["<2 x i32>"]);
    }
}

#[test]
fn run_lines_give_passes_target_and_options_and_are_never_executed() {
    let folder = tempfile::tempdir().unwrap();
    let canary = folder.path().join("canary").display().to_string();
    let untargeted: String =
        LOOP.lines().skip(2).map(|line| format!("{line}\n").replace("\"target-cpu\"=\"x86-64-v3\"", "")).collect();
    let test = format!(
        "; RUN: touch {canary} && llc < %s\n\
         ; RUN: opt < %s -passes='loop-vectorize' -mtriple aarch64 \\\n\
         ; RUN:   -force-vector-width=2 -pass-remarks-output={canary} -S 2>&1 | FileCheck %s\n\
         ; RUN: opt -passes=loop-simplify %s | opt -S -loop-unroll -o {canary}\n{untargeted}"
    );
    assert_says(&final_ir(&test, ""), &["<2 x i32>", "target triple = \"aarch64\""]);
    let first = report(&test, "");
    assert_says(&notes(&first, NoteKind::RunLine), &["1 of 2", "Left out", "-pass-remarks-output"]);
    assert_eq!((first.notes[0].line, notes(&first, NoteKind::NoTarget)), (Some(2), String::new()));
    assert_eq!(report(&test, "--run-line 2").passes, "loop-simplify,loop-unroll");
    assert_eq!(report(&test, "--passes gvn").passes, "gvn");
    trace(&test, "--run-line 3").is_refused(&["no RUN line 3", "has 2"]);
    trace(&format!("; RUN: opt -passes=dot-cfg %s\n{LOOP}"), "").is_refused(&["<stdin>:1:", "dot-cfg"]);
    assert!(!folder.path().join("canary").exists());
}

#[test]
fn a_targets_own_pass_is_known() {
    let report =
        report("define void @f() {\n  ret void\n}\n", "--target amdgcn --passes amdgpu-promote-alloca,globaldce");
    assert_eq!(report.passes, "function(amdgpu-promote-alloca),globaldce");
}

#[test]
fn a_note_says_how_a_run_differs_from_lits() {
    let told = |directives: &str| notes(&report(&format!("{directives}\n{LOOP}"), ""), NoteKind::RunLine);
    assert_says(&told("; RUN: llc -mtriple=x86_64 < %s"), &["No RUN line calls `opt`", "default<O2>", "llc"]);
    assert_says(
        &told(
            "; REQUIRES: asserts\n; RUN: opt -passes=dce %s | opt -passes=loop-unroll -unroll-count=2 %if mine %{ -S %}",
        ),
        &["`-unroll-count=2` held for every pass", "`mine` as absent", "requires `asserts`"],
    );
}
