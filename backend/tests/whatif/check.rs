use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use testkit::{in_checkout, passtrail};

use crate::{case, outcome, rows};

/// `lossy.ll`, in which simplifycfg drops a loop's hint, and `sound.ll`.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(case("fates/switch-latch-drops-loop-hint"), folder.path().join("lossy.ll")).unwrap();
    fs::copy(case("fates/unchanged-merged-blocks"), folder.path().join("sound.ll")).unwrap();
    folder
}

fn check(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = passtrail();
    command.current_dir(folder).args(["check", "--passes", "simplifycfg"]).args(arguments);
    command
}

#[test]
fn fails_on_a_drop_of_a_chosen_key() {
    let project = project();
    let code = |arguments: &[&str]| outcome(&mut check(project.path(), arguments)).0;
    assert_eq!(code(&["sound.ll"]), 0);
    assert_eq!(code(&["lossy.ll", "--key", "tbaa"]), 0);
    assert_eq!(code(&["lossy.ll", "--key", "tbaa", "--key", "llvm.loop.*"]), 1);

    let (code, stdout, _) = outcome(&mut check(project.path(), &["sound.ll", "lossy.ll"]));
    assert_eq!(code, 1);
    assert!(
        regex::Regex::new(r"(?m)^lossy\.ll:\d+: warning: dropped `llvm\.loop\.\S+` .*simplifycfg")
            .unwrap()
            .is_match(&stdout),
        "{stdout}"
    );
}

#[test]
fn a_bad_file_does_not_hide_the_others() {
    let project = project();
    fs::write(project.path().join("bad.ll"), "define void @f() {\n  ret i32 %x\n}\n").unwrap();
    let (code, stdout, stderr) = outcome(&mut check(project.path(), &["bad.ll", "lossy.ll", "--format", "json"]));
    assert_eq!(code, 2);
    assert!(stderr.contains("bad.ll:2"), "{stderr}");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert!(report["files"][0]["error"].is_string());
    assert_eq!(report["files"][1]["warnings"][0]["kind"], "dropped");
}

#[test]
fn a_baseline_accepts_old_warnings_through_edits_and_no_new_ones() {
    let project = project();
    let (folder, lossy) = (project.path(), project.path().join("lossy.ll"));
    let with_baseline = ["lossy.ll", "--baseline", "accepted.json"];
    let (code, _, stderr) = outcome(&mut check(folder, &with_baseline));
    assert!(code == 2 && stderr.contains("--update-baseline"), "{stderr}");
    assert_eq!(outcome(check(folder, &with_baseline).arg("--update-baseline")).0, 0);

    let text = fs::read_to_string(&lossy).unwrap();
    fs::write(&lossy, format!("\n\ndefine void @other() {{\n  ret void\n}}\n{text}")).unwrap();
    assert_eq!(outcome(&mut check(folder, &with_baseline)).0, 0);
    let from_elsewhere = [lossy.to_str().unwrap(), "--baseline", &format!("{}/accepted.json", folder.display())];
    assert_eq!(outcome(&mut check(Path::new("/"), &from_elsewhere)).0, 0);

    fs::copy(&lossy, folder.join("second.ll")).unwrap();
    let (code, stdout, _) = outcome(check(folder, &with_baseline).arg("second.ll"));
    assert!(code == 1 && stdout.contains("second.ll:") && !stdout.contains("lossy.ll:"), "{stdout}");
}

#[test]
fn the_first_baseline_format_still_opens() {
    let project = project();
    fs::copy(in_checkout("fixtures/formats/baseline-1.json"), project.path().join("accepted.json")).unwrap();
    assert_eq!(outcome(&mut check(project.path(), &["lossy.ll", "--baseline", "accepted.json"])).0, 0);
}

#[test]
fn sarif_points_at_the_line() {
    let project = project();
    let (code, stdout, _) = outcome(&mut check(project.path(), &["lossy.ll", "--format", "sarif"]));
    let log: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((code, &log["version"]), (1, &"2.1.0".into()));
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert!(rows(&run["tool"]["driver"]["rules"]).any(|rule| rule["id"] == result["ruleId"]));
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "lossy.ll");
    let text = fs::read_to_string(project.path().join("lossy.ll")).unwrap();
    let line = text.lines().nth(place["region"]["startLine"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains("switch"), "{line}");
}

/// Two files that share a header with one hopeless pragma and one that nothing uses. `b.c` is built twice, and only its
/// second build has a pragma that clang skips.
fn build() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    };
    write(
        "my include/k.h",
        "int g(int);\nstatic inline void feed(int n) {\n#pragma clang loop vectorize(enable)\nwhile (n--) g(n);\n}\n\
         static inline void unused(int n) {\n#pragma unroll 2\nwhile (n--) g(n);\n}\n",
    );
    write("src/a.c", "#include \"k.h\"\nvoid a(int n) { feed(n); }\n");
    write(
        "src/b.c",
        "void b(int n) {\nfeed(n);\n#ifdef SIMD\n#pragma omp simd\n#endif\nfor (int i = 0; i < n; i++) g(i);\n}\n",
    );
    write("build/flags.rsp", "-I\"../my include\" @more.rsp");
    write("build/more.rsp", "-O1 -MD -MF a.d --coverage");
    write("build/p.h", "#include \"k.h\"\n");
    write("build/p.h.pch", "made by another clang");
    let entry = |file: &str, flags: &str| {
        let command = format!("ccache cc @flags.rsp {flags} -ofile.o -c ../src/{file}");
        serde_json::json!({"directory": root.path().join("build"), "file": format!("../src/{file}"), "command": command})
    };
    let entries =
        [entry("a.c", ""), entry("b.c", "-include p.h"), entry("b.c", "-include-pch p.h.pch -DSIMD"), entry("c.S", "")];
    write("build/compile_commands.json", &Value::from(entries.to_vec()).to_string());
    root
}

#[test]
fn a_whole_build_has_each_hint_once_and_is_left_as_it_was() {
    let root = build();
    let check = |more: &[&str]| {
        outcome(
            passtrail().current_dir(root.path()).args(["check", "--hints", "--compile-commands", "build"]).args(more),
        )
    };
    let (code, stdout, stderr) = check(&["-j", "2"]);
    let lines: Vec<_> = stdout.lines().collect();
    assert_eq!((code, lines.len()), (1, 3), "{stdout}{stderr}");
    assert!(
        lines[0].starts_with("my include/k.h:3: warning: refused `#pragma clang loop vectorize(enable)`"),
        "{stdout}"
    );
    assert!(lines[1].starts_with("src/b.c:4: warning: ignored `#pragma omp simd`"), "{stdout}");
    assert_eq!(lines[2], "Checked 2 files: 2 warnings.");
    assert_eq!(fs::read_dir(root.path().join("build")).unwrap().count(), 5);

    assert_eq!(check(&["src/a.c", "--baseline", "accepted.json", "--update-baseline"]).0, 0);
    let log: Value =
        serde_json::from_str(&check(&["src", "--baseline", "accepted.json", "--format", "sarif"]).1).unwrap();
    let (results, rule) = (&log["runs"][0]["results"], &log["runs"][0]["tool"]["driver"]["rules"][0]);
    assert_eq!((rows(results).count(), &results[0]["ruleId"]), (1, &"ignored".into()));
    assert!(results[0]["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string());
}

#[test]
fn an_ignored_restrict_has_a_line_of_its_own_only_if_a_loop_pays_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("k.h", "struct K { float *restrict to;\nfloat *restrict spare; };\n");
    write(
        "a.c",
        "#include \"k.h\"\nvoid f(int *p) {\nint *restrict a = p;\n*a = 1;\n#pragma unrol\nwhile (*p) p++;\n}\n",
    );
    write("b.c", "#include \"k.h\"\nvoid g(struct K *k, float *x, int n) {\nwhile (n--) k->to[n] += x[n];\n}\n");
    let check =
        |more: &[&str]| outcome(passtrail().current_dir(folder.path()).args(["check", "--hints", "a.c"]).args(more));
    let (code, stdout, _) = check(&["b.c"]);
    let [_, costly, minor, count] = stdout.lines().collect::<Vec<_>>()[..] else { panic!("{stdout}") };
    assert!(code == 1 && costly.starts_with("k.h:1: ") && costly.contains("loop in line 3 of `b.c`"), "{stdout}");
    assert!(minor.starts_with("a.c:3: warning: ignored `restrict`, here and in 1 more line, in 2 files"), "{stdout}");
    assert_eq!(count, "Checked 2 files: 4 warnings.");

    let (code, stdout, _) = check(&["--key", "llvm.loop.unroll.*"]);
    assert!(code == 1 && stdout.starts_with("a.c:5: ") && stdout.ends_with("1 warning.\n"), "{stdout}");
}

#[test]
fn a_builds_files_are_read_as_its_compiler_reads_them() {
    let folder = tempfile::tempdir().unwrap();
    let hopeless = "(int n) {\n#pragma clang loop vectorize(enable)\nwhile (n--) g(n);\n}\n";
    let text = format!(
        "int g(int);\nconst char *help = R\"x(\n# 7 \"no marker\"\n)\" )x\", *r = \"R\";\nvoid a{hopeless}\
         #line 40 \"grammar.y\"\nvoid b{hopeless}"
    );
    fs::write(folder.path().join("a.cpp"), text).unwrap();
    fs::write(folder.path().join("empty.c"), "").unwrap();
    let entry = |file| serde_json::json!({"directory": ".", "file": file, "arguments": ["cc", "-c", file]});
    fs::write(folder.path().join("db.json"), Value::from([entry("a.cpp"), entry("empty.c")]).to_string()).unwrap();
    let (code, stdout, stderr) =
        outcome(passtrail().current_dir(folder.path()).args(["check", "--hints", "--compile-commands", "db.json"]));
    let starts: Vec<_> = stdout.lines().filter_map(|line| line.split(" `").next()).collect();
    let expected = ["a.cpp:6: warning: refused", "grammar.y:41: warning: refused", "Checked 2 files: 2 warnings."];
    assert_eq!((code, starts), (1, expected.into()), "{stderr}");
    assert!(stderr.contains("no -O flag for 2 files"), "{stderr}");
}

#[test]
fn a_folder_is_checked_on_all_its_run_lines() {
    let project = project();
    let lossy = project.path().join("lossy.ll");
    let runs = "; RUN: opt -passes=dce %s\n; RUN: opt -passes=simplifycfg %s\n; RUN: opt -passes=simplifycfg,dce %s\n";
    fs::write(&lossy, format!("{runs}{}", fs::read_to_string(&lossy).unwrap())).unwrap();
    let check = |more: &[&str]| {
        outcome(passtrail().current_dir(project.path()).args(["check", ".", "--key", "llvm.loop.unroll.*"]).args(more))
    };
    assert_eq!(check(&[]).0, 0);
    let (code, stdout, _) = check(&["--all-run-lines"]);
    assert!(
        code == 1 && stdout.contains("(RUN line 2, simplifycfg") && stdout.contains("2 files: 1 warning."),
        "{stdout}"
    );
}
