use std::fs;
use std::path::Path;
use std::process::Command;

use api::whatif::{Comparison, Difference, Sides};
use testkit::{passtrail, stdout_of};

use crate::{case, json_of, outcome};

fn command(input: &Path, arguments: &[&str]) -> Command {
    let mut command = passtrail();
    command.arg("compare").arg(input).args(arguments);
    command
}

fn compare(input: &Path, arguments: &[&str]) -> Comparison {
    serde_json::from_value(json_of(&mut command(input, arguments))).unwrap()
}

fn parting_passes(comparison: &Comparison) -> [Option<&str>; 2] {
    comparison.parting.as_ref().unwrap().steps.as_ref().map(|step| step.as_ref().map(|step| step.pass.as_str())).both()
}

#[test]
fn two_versions_show_a_fix() {
    let (input, arguments) =
        (case("fates/sunk-store-loses-tags"), ["--passes", "mldst-motion", "--llvm", "19", "--vs-llvm", "22"]);
    let comparison = compare(&input, &arguments);
    assert_eq!(parting_passes(&comparison), [Some("mldst-motion"); 2]);
    assert_eq!(comparison.annotations.len(), 4);
    for row in &comparison.annotations {
        let outcomes = row.histories.as_ref().map(|history| history.as_ref().unwrap().outcome.as_str());
        assert_eq!(outcomes, Sides { left: "dropped by mldst-motion", right: "merged by mldst-motion" });
    }
    let text = stdout_of(&mut command(&input, &arguments));
    assert!(
        text.lines().any(|line| line.starts_with('+') && line.contains("store") && line.contains("!nontemporal")),
        "{text}"
    );
}

#[test]
fn a_rule_is_where_the_runs_part() {
    let arguments = ["--passes", "function(loop-simplify,loop-unroll)", "--vs-rule", "llvm.loop.unroll.*:split=inner"];
    let comparison = compare(&case("findings/split-loop-unrolled-twice"), &arguments);
    assert_eq!(parting_passes(&comparison), [Some("loop-unroll"), Some("rule")]);
    assert_eq!(comparison.difference, Difference::Code);
    assert_eq!(comparison.runs.as_ref().map(|run| run.altered).both(), [false, true]);
    let sizes = comparison.functions[0].ends.as_ref().map(|end| end.as_ref().unwrap().instructions);
    assert!(sizes.left > sizes.right);
}

#[test]
fn passes_that_change_only_names_make_no_difference() {
    let arguments = ["--passes", "default<O2>", "--vs-passes", "function(instnamer,verify),default<O2>,strip"];
    let comparison = compare(&case("fates/unswitch-clones-loop"), &arguments);
    assert_eq!((comparison.difference, &comparison.parting), (Difference::None, &None));
    assert!(!comparison.annotations.is_empty() && comparison.annotations.iter().all(|row| !row.differs));
}

#[test]
fn annotations_line_up_across_an_edit() {
    let input = case("fates/sunk-store-loses-tags");
    let edited = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    let text = fs::read_to_string(&input).unwrap().replacen(", !nontemporal !3", "", 1);
    fs::write(edited.path(), format!("; Three\n; more\n; lines\n{text}")).unwrap();

    let comparison = compare(&input, &[edited.path().to_str().unwrap(), "--passes", "verify"]);
    let differing: Vec<_> = comparison.annotations.iter().filter(|row| row.differs).collect();
    assert_eq!(
        differing.iter().map(|row| (row.key.as_str(), row.line)).collect::<Vec<_>>(),
        [("nontemporal", Some(9))]
    );
    assert_eq!((&differing[0].histories.right, comparison.difference), (&None, Difference::Annotations));
}

#[test]
fn a_saved_trace_can_be_a_side() {
    let (input, saved) = (case("fates/sunk-store-loses-tags"), tempfile::NamedTempFile::with_suffix(".trail").unwrap());
    stdout_of(
        passtrail()
            .arg("trace")
            .arg(&input)
            .args(["--passes", "mldst-motion", "--llvm", "16", "--output"])
            .arg(saved.path()),
    );
    let comparison = compare(saved.path(), &["--vs-llvm", "22"]);
    assert!(comparison.runs.left.llvm.starts_with("16.") && comparison.runs.right.llvm.starts_with("22."));
    assert_eq!(comparison.runs.right.passes, comparison.runs.left.passes);
}

#[test]
fn one_run_is_no_comparison() {
    let (code, _, stderr) = outcome(&mut command(&case("fates/sunk-store-loses-tags"), &[]));
    assert!(code == 2 && stderr.contains("--vs-llvm"), "{stderr}");
}

#[test]
fn a_comparison_says_which_loop_of_a_nest_has_the_property() {
    let input = case("fates/two-latches-split-into-nest");
    let [inner, outer] = ["inner", "outer"].map(|half| {
        let saved = tempfile::NamedTempFile::with_suffix(".trail").unwrap();
        let arguments = ["--passes", "loop-simplify", "--rule", &format!("llvm.loop.*:split={half}"), "--output"];
        stdout_of(passtrail().arg("trace").arg(&input).args(arguments).arg(saved.path()));
        saved
    });
    let summary = compare(inner.path(), &[outer.path().to_str().unwrap()]).summary.join(" ");
    assert!(summary.contains("left on the inner loop") && summary.contains("left on the outer loop"), "{summary}");
}

#[test]
fn another_pipeline_takes_the_place_of_a_level_flag() {
    let input = testkit::in_checkout("fixtures/cases/source/unroll-pragma/input.c");
    let comparison = compare(&input, &["--vs-passes", "default<O1>", "--flag", "-O3"]);
    assert_eq!(comparison.runs.map(|run| run.passes).both(), ["default<O3>", "default<O1>"]);
}
