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
