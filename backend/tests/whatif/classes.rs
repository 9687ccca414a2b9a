//! Flags and variables through `check`, `reduce`, restore and `compare`, and a pass that forgets them all.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;
use testkit::{build_plugin, in_checkout, passtrail, stdout_of};

use crate::reduce::run_with_stock_opt;
use crate::{case, json_of, outcome, rows};

static SLOPPY: LazyLock<PathBuf> = LazyLock::new(|| {
    let plugin = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("sloppy.so");
    build_plugin(22, &in_checkout("fixtures/plugin/Sloppy.cpp"), &plugin);
    plugin
});

fn sloppy(command: &str, input: &str) -> std::process::Command {
    let mut run = passtrail();
    run.arg(command).arg(in_checkout("fixtures/plugin/sloppy").join(input)).arg("--plugin").arg(&*SLOPPY);
    run
}

fn warned_keys(report: &Value) -> Vec<&str> {
    let warnings = rows(&report["events"]).filter(|event| event["severity"] == "warning");
    warnings.map(|event| event["key"].as_str().unwrap()).collect()
}

#[test]
fn a_pass_that_forgets_flags_is_warned_of_each_and_a_rule_puts_them_back() {
    let report = json_of(sloppy("trace", "flags.ll").args(["--track", "flags"]));
    let keys: BTreeSet<_> = warned_keys(&report).into_iter().map(|key| &key["flag.".len()..]).collect();
    let all = "afn align arcp atomic contract disjoint exact inbounds ninf nnan nsw nsz nuw reassoc volatile";
    assert_eq!(Vec::from_iter(keys).join(" "), all);
    assert_eq!(warned_keys(&report).len(), rows(&report["annotations"]).count());
    assert_eq!(outcome(sloppy("check", "flags.ll").args(["--key", "flag.nsw"])).0, 1);

    let text = stdout_of(sloppy("trace", "flags.ll").args(["--track", "flags"]));
    assert!(text.contains("dropped flag.ninf, flag.nsz, flag.arcp, "), "{text}");

    let restore = ["--track", "flags", "--rule", "flag.*:dropped=restore", "--emit-ir", "-"];
    let restored = stdout_of(sloppy("trace", "flags.ll").args(restore));
    let input = std::fs::read_to_string(in_checkout("fixtures/plugin/sloppy/flags.ll")).unwrap();
    for line in input.lines().filter(|line| line.starts_with("  ")) {
        assert!(restored.contains(line), "`{line}` is not in {restored}");
    }
}

#[test]
fn a_variable_that_is_killed_or_erased_while_its_value_lives_is_a_warning() {
    let report = json_of(sloppy("trace", "vars.ll").args(["--track", "variables"]));
    let messages: BTreeSet<_> = rows(&report["events"]).map(|event| event["message"].as_str().unwrap()).collect();
    let expected = [
        "The variable `a` is optimized out, though its value, `%a`, lives on.",
        "The variable `sum` is optimized out, though its value, `%s`, lives on.",
    ];
    assert_eq!((messages, warned_keys(&report).len()), (expected.into(), 2));

    let restore = ["--track", "variables", "--rule", "variable:dropped=restore", "--emit-ir", "-"];
    let restored = stdout_of(sloppy("trace", "vars.ll").args(restore));
    assert!(restored.contains("#dbg_value(i32 %a,") && restored.contains("#dbg_value(i32 %s,"), "{restored}");
}

#[test]
fn a_variable_of_a_folded_block_is_restored_after_its_value() {
    for llvm in ["22", "16"] {
        let mut trace = passtrail();
        trace.arg("trace").arg(case("classes/variable-location-dropped")).args([
            "--llvm",
            llvm,
            "--track",
            "variables",
        ]);
        trace.args(["--passes", "sroa,simplifycfg"]);
        let restored = stdout_of(trace.args(["--rule", "variable:dropped=restore", "--emit-ir", "-"]));
        let mut lines = restored.lines().skip_while(|line| !line.contains(" = mul "));
        assert!(lines.nth(1).unwrap().contains("i32 %5, "), "LLVM {llvm}: {restored}");
    }
}

#[test]
fn an_input_without_debug_info_gets_some() {
    let report = json_of(sloppy("trace", "flags.ll").args(["--track", "dbg,variables"]));
    assert!(rows(&report["notes"]).any(|note| note["message"].as_str().unwrap().contains("`debugify`")));
    assert_eq!(warned_keys(&report), ["dbg"; 8]);
    let first = &report["events"][0];
    assert!(first["line"] == 3 && first["location"].is_null(), "{first}");
}

#[test]
fn each_class_is_reduced_to_a_test_that_passes() {
    let cases = [
        ("classes/fast-math-flag-dropped", "slp-vectorizer", "flag.nsz"),
        ("classes/variable-location-dropped", "default<O2>", "variable"),
    ];
    for (name, passes, key) in cases {
        let arguments = ["--passes", passes, "--key", key, "--fate", "dropped"];
        let test = stdout_of(passtrail().arg("reduce").arg(case(name)).args(arguments));
        assert_eq!(test.matches("\ndefine ").count(), 1, "{test}");
        run_with_stock_opt(&test, 22);
    }
}

#[test]
fn a_plugins_loss_is_reduced_to_a_test_that_loads_it() {
    let test = stdout_of(sloppy("reduce", "flags.ll").args(["--key", "flag.exact", "--fate", "dropped"]));
    assert!(test.contains(&format!("-load-pass-plugin={}", SLOPPY.display())), "{test}");
    assert!(!run_with_stock_opt(&test, 22).contains(" exact "));
}

#[test]
fn a_folder_is_compared_for_what_only_the_second_run_loses() {
    let mut compare = passtrail();
    compare.arg("compare").arg(in_checkout("fixtures/plugin/sloppy")).arg("--vs-plugin").arg(&*SLOPPY);
    let compared = json_of(compare.args(["--passes", "verify", "--vs-passes", "sloppy", "--track", "flags"]));
    let counts: Vec<_> = rows(&compared["files"]).map(|file| rows(&file["new_losses"]).count()).collect();
    assert_eq!(counts, [19, 0]);

    let same = stdout_of(sloppy("compare", "").arg("--vs-plugin").arg(&*SLOPPY).args(["--track", "flags"]));
    assert_eq!(same, "In 2 files, the second run drops nothing that the first did not.\n");
}

#[test]
fn the_second_run_can_have_another_toolchain() {
    let older = PathBuf::from(testkit::llvm_tool(19, "opt").get_program()).with_file_name("");
    let mut compare = passtrail();
    compare.arg("compare").arg(case("classes/rotation-clones-flag")).arg("--vs-toolchain").arg(older);
    let text = stdout_of(&mut compare);
    assert!(text.starts_with("- LLVM 22") && text.contains("\n+ LLVM 19"), "{text}");
}
