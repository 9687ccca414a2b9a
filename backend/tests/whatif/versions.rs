//! `passtrail compare --all-versions`.

use serde_json::json;
use testkit::passtrail;

use crate::{case, json_of, outcome, rows};

#[test]
fn names_the_versions_between_which_a_fate_changed() {
    let input = case("fates/sunk-store-loses-tags");
    let versions = json_of(passtrail().args(["compare", "--all-versions", "--passes", "mldst-motion"]).arg(input));
    let [change] = &versions["rows"][0]["changes"].as_array().unwrap()[..] else { panic!("{versions}") };
    assert!(change["from"].as_u64() >= Some(19) && change["to"].as_u64() <= Some(22), "{versions}");
    assert!(rows(&versions["runs"]).any(|run| *run == json!({"llvm": 16, "problem": null})));
}

#[test]
fn compares_verdicts_and_leaves_out_a_version_that_refuses() {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let source = "void f(float *restrict a, int n) {\n#pragma clang loop vectorize(enable)\n  \
                  for (int i = 0; i < n; i++) {\n#if __clang_major__ == 19\n    void g(void); g();\n\
                  #elif __clang_major__ == 16\n#error too old\n#endif\n    a[i] += 1;\n  }\n}\n";
    std::fs::write(&file, source).unwrap();
    let (exit, stdout, _) = outcome(passtrail().args(["compare", "--all-versions"]).arg(file.path()));
    assert!(exit == 0 && stdout.contains("from refused to applied"), "{stdout}");
    assert!(stdout.contains("LLVM 16 is left out") && stdout.contains("too old"), "{stdout}");
}
