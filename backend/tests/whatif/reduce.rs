use std::fs;
use std::path::Path;
use std::process::Command;

use testkit::{llvm_tool, passtrail, stdout_of};

use crate::{case, json_of, outcome, rows};

/// Runs a test's RUN line as `lit` would, and gives what stock `opt` printed.
pub fn run_with_stock_opt(test: &str, llvm: u32) -> String {
    let line = test.lines().find_map(|line| line.strip_prefix("; RUN: ")).unwrap();
    stdout_of(&mut shell(line, test, llvm).0);
    stdout_of(&mut shell(line.split_once(" | FileCheck").unwrap().0, test, llvm).0)
}

/// A RUN line, and the file that its `%s` names.
fn shell(line: &str, test: &str, llvm: u32) -> (Command, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    fs::write(file.path(), test).unwrap();
    let opt = llvm_tool(llvm, "opt");
    let bin = Path::new(opt.get_program()).parent().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.env("PATH", format!("{0}:{0}/../libexec/llvm", bin.display()));
    shell.arg("-c").arg(line.replace("%s", file.path().to_str().unwrap()));
    (shell, file)
}

/// The checks hold for today's LLVM, and fail both when no pass runs and when the annotation is kept.
fn assert_fails_once_mended(test: &str, key: &str) {
    run_with_stock_opt(test, 22);
    let checks_hold = |line: &str| shell(line, test, 22).0.output().unwrap().status.success();
    assert!(!checks_hold("opt -S < %s | FileCheck %s"), "passes with no pass:\n{test}");
    let folder = tempfile::tempdir().unwrap();
    let (input, mended) = (folder.path().join("test.ll"), folder.path().join("mended.ll"));
    fs::write(&input, test).unwrap();
    let rule = format!("{key}:dropped=restore");
    let report = json_of(passtrail().arg("trace").arg(input).args(["--rule", &rule, "--emit-ir"]).arg(&mended));
    if report["altered"] == true {
        assert!(!checks_hold(&format!("FileCheck %s < {}", mended.display())), "passes once mended:\n{test}");
    }
}

fn reduce_found(names: impl Fn(&str) -> bool) {
    for folder in fs::read_dir(testkit::in_checkout("fixtures/cases/found")).unwrap().map(|entry| entry.unwrap().path())
    {
        if !names(&folder.file_name().unwrap().to_string_lossy()) {
            continue;
        }
        let case: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let Some((_, wanted)) = case["llvm"].as_object().unwrap().iter().find(|(versions, _)| versions.contains("22"))
        else {
            continue;
        };
        let key = wanted["expect"][0]["key"].as_str().unwrap();
        let mut reduce = passtrail();
        reduce.arg("reduce").arg(folder.join("input.ll")).args(["--passes", case["passes"].as_str().unwrap()]);
        assert_fails_once_mended(&stdout_of(reduce.args(["--key", key, "--fate", "dropped"])), key);
    }
}

#[test]
fn a_loss_that_leaves_its_node_in_the_module_is_checked_at_its_carrier() {
    reduce_found(|name| name == "threading-makes-new-latch");
}

#[test]
#[ignore = "takes minutes; run it with `./x test --test whatif -- --ignored`"]
fn every_found_loss_reduces_to_a_test_that_fails_once_mended() {
    reduce_found(|_| true);
}

#[test]
fn a_lost_pragma_becomes_a_small_lit_test() {
    const KEY: &str = "llvm.loop.unroll.disable";
    let input = case("source/c-nounroll-lost-to-switch");
    let test = stdout_of(passtrail().arg("reduce").arg(input).args(["--key", KEY, "--fate", "dropped"]));
    assert!(test.lines().count() <= 36 && test.contains(&format!("!\"{KEY}\"}}")), "{test}");
    assert!(test.contains("erased or replaced in "), "{test}");
    assert_fails_once_mended(&test, KEY);
    let output = run_with_stock_opt(&test, 22);
    assert!(output.contains("switch i") && !output.contains(KEY), "{output}");

    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    fs::write(file.path(), &test).unwrap();
    let report = json_of(passtrail().arg("trace").arg(file.path()));
    assert!(
        rows(&report["events"])
            .any(|event| event["key"] == KEY && event["fate"] == "dropped" && event["pass"] == "simplifycfg")
    );
}

#[test]
fn a_fate_that_never_happens_is_refused_with_those_that_do() {
    let mut reduce = passtrail();
    reduce.arg("reduce").arg(case("fates/sunk-store-loses-tags")).args(["--passes", "mldst-motion"]);
    let (code, stdout, stderr) = outcome(reduce.args(["--key", "tbaa", "--fate", "dropped"]));
    assert!(code == 2 && stdout.is_empty() && stderr.contains("merged by mldst-motion"), "{stderr}");
}

#[test]
fn an_interrupted_reduction_leaves_no_folder() {
    use std::os::unix::process::ExitStatusExt;

    let folder = tempfile::tempdir().unwrap();
    let files = || fs::read_dir(folder.path()).unwrap().count();
    let mut reduce = passtrail();
    reduce.arg("reduce").arg(case("source/c-nounroll-lost-to-switch")).env("TMPDIR", folder.path());
    let mut child = reduce.args(["--key", "llvm.loop.unroll.disable", "--fate", "dropped"]).spawn().unwrap();
    testkit::server::wait_until("the scratch folder", || files() > 0);
    // SAFETY: a plain system call. The process is our child, and has not been reaped.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    assert_eq!((child.wait().unwrap().signal(), files()), (Some(libc::SIGTERM), 0));
}

#[test]
fn a_backtrace_names_the_function_that_erased_the_carrier() {
    for llvm in ["22", "19", "16"] {
        let mut trace = passtrail();
        trace.arg("trace").arg(case("fates/switch-latch-drops-loop-hint"));
        let report = json_of(trace.args(["--passes", "simplifycfg", "--llvm", llvm, "--backtrace"]));
        let drop = rows(&report["events"]).find(|event| event["fate"] == "dropped").unwrap();
        assert_eq!(drop["backtrace"][0], "llvm::ConstantFoldTerminator", "LLVM {llvm}: {drop}");
    }
}
