//! C and C++ as real builds have them.

use std::fs;

use model::NoteKind;
use testkit::{corpus, llvm_tool, passtrail, stdout_of};

use crate::{assert_says, final_ir, finish, notes, report, trace};

/// The code alone: without debug info, and with metadata numbered afresh.
fn code(ir: &str, llvm: u32) -> Vec<String> {
    let stripped = finish(llvm_tool(llvm, "opt").args(["-S", "-strip-debug"]), ir.as_bytes()).succeeded().stdout;
    // Inlining makes a new loop ID for one that holds locations, and shares one that holds none.
    let loop_id = regex::Regex::new(r"(?m)^(![0-9]+) = distinct !\{![0-9]+(, .*)\}\n").unwrap();
    let ids: Vec<_> =
        loop_id.captures_iter(&stripped).filter(|id| stripped.contains(&format!("!llvm.loop {}\n", &id[1]))).collect();
    let stripped = ids.iter().fold(stripped.clone(), |ir, id| {
        ir.replace(&format!("\n{}", &id[0]), "\n")
            .replace(&format!("!llvm.loop {}\n", &id[1]), &format!("!llvm.loop{}\n", &id[2]))
    });
    let flags = stripped.lines().find(|line| line.starts_with("!llvm.module.flags")).unwrap_or("");
    let is_flag =
        |line: &str| line.starts_with('!') && (line.contains("!{i32 ") && line.contains(", !\"") || line == flags);
    let number = regex::Regex::new(r"![0-9]+").unwrap();
    let mut numbers = Vec::new();
    let mut renumbered = |line: &str| {
        let renumber = |found: &regex::Captures| {
            let index = numbers.iter().position(|known| *known == found[0]);
            let index = index.unwrap_or_else(|| {
                numbers.push(found[0].to_owned());
                numbers.len() - 1
            });
            format!("!{index}")
        };
        number.replace_all(line, renumber).into_owned()
    };
    stripped.lines().filter(|line| !is_flag(line)).map(&mut renumbered).collect()
}

fn assert_equals_stock_clang(file: &std::path::Path, llvm: u32, flags: &[&str]) {
    let mut traced = passtrail();
    traced.arg("trace").arg(file).args(["--llvm", &llvm.to_string(), "--emit-ir", "-", "--"]).args(flags);
    let mut stock = llvm_tool(llvm, "clang");
    stock.args(["-S", "-emit-llvm", "-w", "-o", "-"]).args(flags).arg(file);
    let (traced, stock) = (code(&stdout_of(&mut traced), llvm), code(&stdout_of(&mut stock), llvm));
    let difference = traced.iter().zip(&stock).find(|(traced, stock)| traced != stock);
    assert_eq!((difference, traced.len()), (None, stock.len()), "{file:?} on LLVM {llvm}");
}

#[test]
fn zlib_equals_stock_clangs() {
    for file in corpus::zlib() {
        assert_equals_stock_clang(&file, 22, &["-O2", corpus::C_FLAGS[0]]);
    }
}

#[test]
fn other_levels_flags_and_versions_equal_stock_clangs() {
    assert_equals_stock_clang(&corpus::zlib_file("adler32.c"), 19, &["-O3", "-march=x86-64-v3", "-ffast-math"]);
    assert_equals_stock_clang(&corpus::zlib_file("inftrees.c"), 16, &["-Oz", "-fwrapv"]);
    assert_equals_stock_clang(&corpus::zlib_file("inffast.c"), 22, &["-O2", "-flto=thin"]);
}

#[test]
fn names_for_values_change_no_code() {
    let source = fs::read_to_string(corpus::zlib_file("inftrees.c")).unwrap();
    let include = format!("-- -I{}", corpus::zlib_file("").display());
    let named = final_ir(&source, &format!("{include} -fno-discard-value-names"));
    assert_says(&named, &["%for.body"]);
    let bitcode = tempfile::NamedTempFile::new().unwrap();
    finish(llvm_tool(22, "opt").arg("-o").arg(bitcode.path()), named.as_bytes()).succeeded();
    let unnamed = stdout_of(llvm_tool(22, "opt").args(["-S", "-discard-value-names"]).arg(bitcode.path()));
    assert!(code(&unnamed, 22) == code(&final_ir(&source, &include), 22));
}

#[test]
fn a_compilation_database_gives_the_flags() {
    let root = tempfile::tempdir().unwrap();
    let at = |path: &str| root.path().join(path);
    ["build", "src", "my headers"].iter().for_each(|folder| fs::create_dir(at(folder)).unwrap());
    fs::write(at("my headers/k.h"), "#define K 4\n").unwrap();
    let source = "#include \"k.h\"\nconst char *file = __FILE__;\nvoid f(int *a, int n) {\n#pragma unroll K\n  \
                  for (int i = 0; i < n; i++) a[i] += STEP;\n}\n";
    fs::write(at("src/a.c"), source).unwrap();
    let command =
        "ccache /usr/bin/gcc -I'../my headers' -DSTEP=7 -O1 -fconserve-stack -Werror -MD -MF a.d -o a.o -c ../src/a.c";
    let database = serde_json::json!([{"directory": at("build"), "file": at("src/a.c"), "command": command}]);
    fs::write(at("build/compile_commands.json"), database.to_string()).unwrap();

    let run =
        |file: &str, more: &[&str]| finish(passtrail().current_dir(root.path()).args(["trace", file]).args(more), b"");
    let report = run("src/a.c", &["--compile-commands", "build", "--format", "json", "--emit-ir", "a.ll"]).report();
    assert_eq!((report.passes.as_str(), report.verdicts[0].line), ("default<O1>", 4));
    assert_says(&report.verdicts[0].message, &["Unrolled by 4"]);
    assert_says(&notes(&report, NoteKind::Repaired), &["-fconserve-stack"]);
    assert_says(&fs::read_to_string(at("a.ll")).unwrap(), &["c\"../src/a.c\\00\""]);
    assert_eq!(fs::read_dir(at("build")).unwrap().count(), 1);

    run("src/a.c", &[]).is_refused(&["src/a.c:1:10: 'k.h' file not found", "--compile-commands"]);
    run("a.ll", &["--compile-commands", "build"]).is_refused(&["none of its 1 entries"]);
}

#[test]
fn another_pipeline_runs_in_opt_with_a_note() {
    let source = include_str!("../../../fixtures/cases/source/unroll-pragma/input.c");
    let report = report(source, "--passes sroa,loop-rotate,loop-unroll");
    assert_says(&notes(&report, NoteKind::Pipeline), &["ran in `opt`"]);
    assert_says(&report.verdicts[0].message, &["Unrolled by 4"]);
}

#[test]
fn clangs_errors_and_warnings_have_the_users_lines() {
    trace("```c\nint f(void) {\n  return x;\n}\n```\n", "")
        .is_refused(&["<stdin>:3:10: use of undeclared identifier 'x'"]);
    trace("int x;\n", "-- -fnonesuch").is_refused(&["-fnonesuch"]);
    let report = report("\nint f(void) { return 1 / 0; }\n", "");
    assert_eq!((report.notes[0].kind, report.notes[0].line), (NoteKind::LlvmWarning, Some(2)));
}
