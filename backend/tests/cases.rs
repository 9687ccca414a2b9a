//! Runs every case under `fixtures/cases` through the command line, on each LLVM version that it names.
//!
//! `CASE=text` keeps to the cases whose names hold that text.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use testkit::{in_checkout, llvm_tool, passtrail, stdout_of};

macro_rules! suites {
    ($($name:ident: $suite:literal on $llvm:literal,)*) => {$(
        #[test]
        fn $name() {
            run_suite($suite, $llvm, &[$llvm]);
        }
    )*};
}

suites! {
    fates_22: "fates" on 22,
    fates_19: "fates" on 19,
    fates_16: "fates" on 16,
    findings_22: "findings" on 22,
    findings_19: "findings" on 19,
    findings_16: "findings" on 16,
    found_22: "found" on 22,
    found_19: "found" on 19,
    found_16: "found" on 16,
    rules_22: "rules" on 22,
    rules_19: "rules" on 19,
    rules_16: "rules" on 16,
    source_22: "source" on 22,
    source_19: "source" on 19,
    source_16: "source" on 16,
    codegen_22: "codegen" on 22,
    pasted_22: "pasted" on 22,
    truth_22: "truth" on 22,
    verdicts_22: "verdicts" on 22,
    classes_22: "classes" on 22,
}

/// No case names these versions, so each must behave as on one of its two neighbours.
#[test]
#[ignore = "needs `./x add 17 18 20 21`; run it with `./x exec cargo test --test cases -- --ignored --nocapture`"]
fn added_versions() {
    for (llvm, neighbours) in [(17, [16, 19]), (18, [16, 19]), (20, [19, 22]), (21, [19, 22])] {
        for suite in ["fates", "findings", "found", "rules", "source"] {
            run_suite(suite, llvm, &neighbours);
        }
    }
}

/// Runs the cases that name all of `like`. It is enough that `llvm` does what one of those does.
fn run_suite(suite: &str, llvm: u32, like: &[u32]) {
    let opt = PathBuf::from(llvm_tool(llvm, "opt").get_program());
    let mut folders: Vec<_> =
        entries(&in_checkout("fixtures/cases").join(suite)).filter(|path| path.is_dir()).collect();
    folders.sort();
    let filter = std::env::var("CASE").unwrap_or_default();
    let (mut ran, mut faults) = (0, Vec::new());
    for folder in folders {
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let wanted_of = |version: &u32| {
            let mut groups = case["llvm"].as_object().unwrap().iter();
            Some(groups.find(|(versions, _)| versions.split(' ').any(|each| each == version.to_string()))?.1)
        };
        let Some(mut wants) = like.iter().map(wanted_of).collect::<Option<Vec<_>>>() else { continue };
        wants.dedup();
        ran += 1;
        if name.contains(&filter) {
            // Input that was repaired, and a run that a rule changed, have no stock result to equal.
            let stock_opt = matches!(suite, "fates" | "findings" | "found" | "truth").then_some(opt.as_path());
            let fewest = wants.iter().map(|want| judge(&folder, &case, want, llvm, stock_opt)).min_by_key(Vec::len);
            faults.extend(fewest.iter().flatten().map(|fault| format!("{name}: {fault}")));
        }
    }
    assert!(ran > 0, "no case of `{suite}` names LLVM {llvm}");
    println!("{suite} on LLVM {llvm}: {ran} cases");
    assert!(faults.is_empty(), "{} faults in {ran} cases:\n{}", faults.len(), faults.join("\n"));
}

fn judge(folder: &Path, case: &Value, want: &Value, llvm: u32, stock_opt: Option<&Path>) -> Vec<String> {
    let input = entries(folder).find(|path| path.file_stem().is_some_and(|stem| stem == "input")).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let emitted = scratch.path().join("out.ll");
    let mut trace = passtrail();
    trace.arg("trace").arg(&input).args(["--llvm", &llvm.to_string(), "--format", "json", "--emit-ir"]).arg(&emitted);
    trace.args(case["passes"].as_str().into_iter().flat_map(|passes| ["--passes", passes]));
    let done = trace.args(list(&case["options"]).iter().map(|word| word.as_str().unwrap())).output().unwrap();

    let stderr = String::from_utf8_lossy(&done.stderr);
    let allowed = want["exit"].as_array().cloned().unwrap_or(vec![0.into()]);
    if !allowed.contains(&done.status.code().into()) {
        return vec![format!("{}: {}", done.status, stderr.trim())];
    }
    let mut faults = Vec::new();
    if let Some(pattern) =
        want["stderr"].as_str().filter(|pattern| !regex::Regex::new(pattern).unwrap().is_match(&stderr))
    {
        faults.push(format!("the message lacks /{pattern}/: {}", stderr.trim()));
    }
    if !done.status.success() {
        return faults;
    }

    let report: Value = serde_json::from_slice(&done.stdout).unwrap();
    let missing = list(&want["expect"]).iter().filter(|pattern| first_match(pattern, &report).is_none());
    faults.extend(missing.map(|pattern| format!("missing {pattern}")));
    let forbidden = list(&want["forbid"]).iter().filter_map(|pattern| Some((pattern, first_match(pattern, &report)?)));
    faults.extend(forbidden.map(|(pattern, row)| format!("forbidden {pattern}: {row}")));

    let ir = String::from_utf8_lossy(&fs::read(emitted).unwrap()).into_owned();
    faults.extend(ir.is_empty().then(|| "--emit-ir wrote nothing".into()));
    for (text, count) in want["ir_counts"].as_object().into_iter().flatten() {
        let found = ir.matches(text.as_str()).count();
        faults.extend((*count != found).then(|| format!("`{text}` occurs {found} times in the final IR, not {count}")));
    }
    for (flags, code) in want["check"].as_object().into_iter().flatten() {
        let mut check = passtrail();
        check.arg("check").arg(&input).args(["--llvm", &llvm.to_string()]).args(flags.split_whitespace());
        check.args(case["passes"].as_str().into_iter().flat_map(|passes| ["--passes", passes]));
        let status =
            check.args(list(&case["options"]).iter().map(|word| word.as_str().unwrap())).output().unwrap().status;
        faults.extend(
            (*code != Value::from(status.code())).then(|| format!("`check {flags}` gives {status}, not {code}")),
        );
    }
    // A RUN line or a tuning option would have to be given to stock `opt` too.
    let is_tuned = list(&case["options"]).iter().any(|option| option.as_str().unwrap().starts_with("--option"));
    if let (Some(opt), Some(passes), false) = (stock_opt, case["passes"].as_str(), is_tuned) {
        let passes = format!("-passes={passes}");
        let stock = stdout_of(Command::new(opt).args(["-S", &passes]).arg(&input));
        faults.extend((body(&stock) != body(&ir)).then(|| "the final IR differs from stock opt's".into()));
    }
    faults
}

/// The first event, finding, note or verdict that has every field of the pattern.
fn first_match<'a>(pattern: &Value, report: &'a Value) -> Option<&'a Value> {
    let pattern = pattern.as_object().unwrap();
    let section = ["finding", "note", "verdict"].into_iter().find(|name| pattern.contains_key(*name));
    let rows = list(&report[format!("{}s", section.unwrap_or("event"))]);
    let field = |name: &str| match name {
        "verdict" => "outcome".to_owned(),
        _ if Some(name) == section => "kind".to_owned(),
        _ => name.to_owned(),
    };
    let is_at = |place: &Value, wanted: &Value| {
        let place = format!("/{}:{}", place["file"].as_str().unwrap_or(""), place["line"]);
        place.ends_with(&format!("/{}", wanted.as_str().unwrap()))
    };
    let has = |row: &Value, name: &str, value: &Value| match name {
        "at" => is_at(&row["location"], value),
        "says" => regex::Regex::new(value.as_str().unwrap()).unwrap().is_match(row["message"].as_str().unwrap()),
        _ => row[field(name)] == *value,
    };
    rows.iter().find(|row| pattern.iter().all(|(name, value)| has(row, name, value)))
}

/// The IR without the two lines that only name the input file.
fn body(ir: &str) -> Vec<&str> {
    ir.lines().filter(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename")).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}
