//! Pasted IR where the input stage and LLVM meet. The stage alone is tested in the engine.

use model::{Fate, NoteKind};
use testkit::{corpus, llvm_tool, passtrail, stdout_of};

use crate::{LOOP, VERSIONS, assert_says, final_ir, finish, notes, report, trace};

#[test]
fn lines_and_columns_are_the_users() {
    let mail = |ir: &str| {
        format!("You wrote:\n> ```\n{}> ```\n", ir.lines().map(|line| format!("> {line}\n")).collect::<String>())
    };
    let latch = LOOP.lines().position(|line| line.contains("!llvm.loop")).unwrap() as u32 + 3;
    let report = report(&mail(LOOP), "--passes loop-unroll");
    let consumed = report.events.iter().find(|event| event.fate == Fate::Consumed).unwrap();
    assert_eq!(consumed.line, Some(latch));
    trace(&mail(&LOOP.replace("br i1 %more", "brr i1 %more")), "")
        .is_refused(&[&format!("<stdin>:{latch}:5: expected instruction")]);
}

#[test]
fn ir_that_cannot_be_read_says_what_to_do() {
    let newer = LOOP.replace("icmp slt", "icmp samesign slt");
    trace(&newer, "--llvm 16").is_refused(&[
        ":15:",
        "too new for LLVM 16",
        "`samesign` needs LLVM 20",
        "LLVM 22 reads it",
    ]);
    let older = "@a = global i8 0\n@b = global i1 icmp eq (ptr @a, ptr @b)\n";
    trace(older, "").is_refused(&[":2:", "LLVM 16 does"]);
    trace(&LOOP.replace("inbounds i32,", "inbounds %struct.s,"), "")
        .is_refused(&[":11:", "`%struct.s` is not defined"]);
    trace(LOOP.split("  ret").next().unwrap(), "").is_refused(&[":19:", "ends too early"]);
    trace(&LOOP.replace("define", "defne"), "").is_refused(&[":4:1: expected top-level entity"]);
    let file = tempfile::NamedTempFile::new().unwrap();
    finish(llvm_tool(22, "opt").arg("-o").arg(file.path()), b"declare void @f(ptr captures(none))").succeeded();
    let bitcode = std::fs::read(file.path()).unwrap();
    finish(passtrail().args(["trace", "-", "--llvm", "16"]), &bitcode).is_refused(&["too new for LLVM 16"]);
    finish(passtrail().args(["trace", "-"]), &bitcode[..400]).is_refused(&["damaged"]);
}

#[test]
fn a_real_pass_dump_of_cpp_is_completed() {
    for llvm in VERSIONS {
        let source = "extern int table[]; int next(int); struct Guard { ~Guard(); };\n\
                      inline int sum(int n) { Guard g; int s = 0; while (n--) s += next(table[n]); return s; }\n\
                      int (*keep)(int) = sum;";
        let mut clang = llvm_tool(llvm, "clang++");
        clang.args(["-O2", "-g", "-S", "-o", "/dev/null", "-x", "c++", "-", "-mllvm", "-print-after=instcombine"]);
        let dump = finish(clang.args(["-mllvm", "-filter-print-funcs=_Z3sumi"]), source.as_bytes()).succeeded().stderr;
        // A function's dump lacks its types too, which cannot be made up.
        trace(&dump, &format!("--llvm {llvm}")).is_refused(&["%struct.Guard", "-print-module-scope"]);
        let report = report(&dump.replace("%struct.Guard", "i8"), &format!("--llvm {llvm}"));
        assert_says(&notes(&report, NoteKind::Incomplete), &["@_Z4nexti", "@table", "comdat", "!tbaa"]);
        assert_says(&notes(&report, NoteKind::Repaired), &["dumps, took “After InstCombinePass"]);
    }
}

#[test]
fn a_compilers_output_needs_no_repair() {
    let options = engine::input::InputOptions { llvm: 22, ..Default::default() };
    let debug = stdout_of(
        llvm_tool(22, "clang").args(["-O2", "-g", "-S", "-emit-llvm", "-o", "-"]).arg(corpus::zlib_file("adler32.c")),
    );
    for ir in [debug, corpus::unoptimized_ir(&corpus::rust(), 22, "O2")] {
        assert_eq!(engine::input::prepare(&ir, options).unwrap().notes, []);
    }
    for file in corpus::zlib().into_iter().chain(corpus::lz4()).chain([corpus::cpp()]) {
        let prepared = engine::input::prepare(&std::fs::read_to_string(&file).unwrap(), options).unwrap();
        assert_eq!(
            (prepared.notes, prepared.language == model::Language::Cpp),
            (vec![], file == corpus::cpp()),
            "{file:?}"
        );
    }
}

#[test]
fn a_chosen_target_or_cpu_takes_effect() {
    let vectorized = |arguments: &str| final_ir(LOOP, &format!("--passes loop-vectorize {arguments}"));
    assert_says(&vectorized(""), &["<8 x i32>"]);
    assert_says(&vectorized("--cpu x86-64"), &["<4 x i32>", "\"target-cpu\"=\"x86-64\""]);
    trace(LOOP, "--cpu pentium99").is_refused(&["no CPU `pentium99`"]);
    let arm = vectorized("--target aarch64-linux-gnu");
    assert!(arm.contains("<4 x i32>") && !arm.contains("x86") && !arm.contains("f80"), "{arm}");
}

#[test]
fn a_one_byte_encoding_keeps_its_strings() {
    let done = finish(passtrail().args(["trace", "-", "--emit-ir", "-"]), b"@s = constant [1 x i8] c\"\xE9\"\n");
    assert_says(&done.succeeded().stdout, &["c\"\\E9\""]);
}
