use std::fs;
use std::path::Path;
use std::process::Command;

use testkit::{llvm_tool, passtrail, stdout_of};

use crate::{case, json_of, outcome, rows};

/// Runs a test's RUN line as `lit` would, and gives what stock `opt` printed.
pub fn run_with_stock_opt(test: &str, llvm: u32) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    fs::write(file.path(), test).unwrap();
    let opt = llvm_tool(llvm, "opt");
    let bin = Path::new(opt.get_program()).parent().unwrap();
    let run = |line: &str| {
        let path = format!("{0}:{0}/../libexec/llvm", bin.display());
        stdout_of(
            Command::new("/bin/sh").env("PATH", path).arg("-c").arg(line.replace("%s", file.path().to_str().unwrap())),
        )
    };
    let line = test.lines().find_map(|line| line.strip_prefix("; RUN: ")).unwrap();
    run(line);
    run(line.split_once(" | FileCheck").unwrap().0)
}

#[test]
fn a_lost_pragma_becomes_a_small_lit_test() {
    const KEY: &str = "llvm.loop.unroll.disable";
    let input = case("source/c-nounroll-lost-to-switch");
    let test = stdout_of(passtrail().arg("reduce").arg(input).args(["--key", KEY, "--fate", "dropped"]));
    assert!(test.lines().count() <= 30 && test.contains(&format!("!\"{KEY}\"}}")), "{test}");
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
