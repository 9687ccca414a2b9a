//! The page's routes, on a server that jails LLVM.

use std::fs;

use api::whatif::{Comparison, Difference, Independence, Reduction, Restoration, Resumption, Scalars};
use model::StepId;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use testkit::server::Server;

use crate::reduce::run_with_stock_opt;
use crate::{case, rows};

struct Traced<'a> {
    server: &'a Server,
    id: String,
    report: Value,
}

impl<'a> Traced<'a> {
    fn new(server: &'a Server, request: &Value) -> Self {
        let report = server.post_json("/api/v1/traces", request);
        Traced { server, id: report["id"].as_str().unwrap().to_owned(), report }
    }

    fn case(server: &'a Server, name: &str, passes: &str, llvm: u32) -> Self {
        Self::new(server, &json!({"source": fs::read_to_string(case(name)).unwrap(), "passes": passes, "llvm": llvm}))
    }

    fn drop_of(&self, key: &str) -> Value {
        let event =
            rows(&self.report["events"]).find(|event| event["key"] == key && event["fate"] == "dropped").unwrap();
        json!({"step": event["step"], "annotation": event["annotation"], "fate": "dropped"})
    }

    fn path(&self, rest: &str) -> String {
        format!("/page/traces/{}/{rest}", self.id)
    }

    fn get<T: DeserializeOwned>(&self, rest: &str) -> T {
        serde_json::from_value(self.server.get_json(&self.path(rest))).unwrap()
    }

    fn post<T: DeserializeOwned>(&self, rest: &str, body: &Value) -> T {
        serde_json::from_value(self.server.post_json(&self.path(rest), body)).unwrap()
    }
}

#[test]
fn scalars_show_what_loop_reduce_took_out_of_each_block() {
    let server = Server::start();
    for llvm in [22, 19, 16] {
        let after = |passes: &str| {
            let traced = Traced::case(&server, "findings/expander-hoists-addresses", passes, llvm);
            traced.post::<Scalars>("scalars", &json!({"function": 0, "step": traced.report["steps"], "base": 0})).blocks
        };
        let input = after("verify");
        let address = input.iter().flat_map(|block| &block.values).find(|value| value.name == "%u.at").unwrap();
        assert!(address.expression.as_ref().unwrap().starts_with("{{((4 * %shift) + %u),+,4}"), "{address:?}");

        let reduced = after("loop(loop-reduce)");
        for name in ["%one", "%two"] {
            let block = reduced.iter().find(|block| block.name == name).unwrap();
            assert_eq!(block.independence_before, Some(Independence::Independent));
            assert_eq!(block.independence, Independence::Recomputable);
            assert!(block.takes.iter().any(|it| it.is_new && it.feeds_access && it.from_name == "%row"), "{block:?}");
        }
        let mended = after("function(loop(loop-reduce),independent-blocks)");
        assert!(mended.iter().all(|block| block.independence == Independence::Independent));
    }
}

#[test]
fn a_loaded_value_cannot_be_recomputed_and_unnamed_values_keep_their_numbers() {
    let source = "define void @0() {\n ret void\n}\ndefine i64 @1(ptr %0, i64 %1) {\n %3 = load i64, ptr %0\n \
                  %4 = add i64 %1, 1\n br label %5\n5:\n %6 = mul i64 %3, %4\n ret i64 %6\n}\n";
    let server = Server::start();
    let traced = Traced::new(&server, &json!({"source": source, "passes": "verify"}));
    let block = traced.post::<Scalars>("scalars", &json!({"function": 1, "step": 0})).blocks.remove(1);
    let takes: Vec<_> = block.takes.iter().map(|taken| (taken.scalar.name.as_str(), taken.recomputable)).collect();
    assert_eq!((takes, block.independence), (vec![("%3", false), ("%4", true)], Independence::Dependent));
    assert_eq!(block.values[0].expression.as_deref(), Some("((1 + %1) * %3)"));

    assert_eq!(server.post(&traced.path("scalars"), &json!({"function": 1, "step": 99})).status(), 404);
}

#[test]
fn a_live_query_says_when_its_toolchain_is_absent() {
    let saved = tempfile::NamedTempFile::new().unwrap();
    let mut trace = testkit::passtrail();
    trace.arg("trace").arg(case("fates/sunk-store-loses-tags")).args(["--llvm", "16", "--output"]).arg(saved.path());
    testkit::stdout_of(&mut trace);

    let newest = testkit::llvm_tool(22, "opt");
    let only_newest = std::path::Path::new(newest.get_program()).parent().unwrap();
    let server = Server::spawn(Server::command().env("PASSTRAIL_TOOLCHAINS", only_newest));
    let upload = server.request("POST", "/page/traces").body(fs::read(saved.path()).unwrap());
    let id = upload.send().unwrap().json::<Value>().unwrap()["trace"].as_str().unwrap().to_owned();
    let refusal = server.post(&format!("/page/traces/{id}/scalars"), &json!({"function": 0, "step": 0}));
    assert_eq!(refusal.status(), 422);
    assert!(refusal.text().unwrap().contains("needs LLVM 16."));
}

#[test]
fn restoring_a_drop_tells_whether_the_code_changes() {
    let server = Server::start();
    let tags = Traced::case(&server, "fates/sunk-store-loses-tags", "mldst-motion", 19);
    let restored: Restoration = tags.post("restore", &tags.drop_of("tbaa"));
    assert!(restored.restored_at.is_some() && restored.caution.is_some(), "{restored:?}");
    assert_eq!(restored.difference, Difference::Annotations);
    let comparison: Comparison = tags.get(&format!("compare/{}", restored.trace));
    assert_eq!(comparison.runs.map(|run| run.label).both(), ["no rules", "rule tbaa:dropped=restore"]);

    let source = "int next(void);\nint skip(void) {\n int c;\n#pragma unroll 4\n do c = next();\n \
                  while (c == ',' || c == ';' || c == '|');\n return c;\n}\n";
    let hint = Traced::new(&server, &json!({"source": source, "language": "c"}));
    let restored: Restoration = hint.post("restore", &hint.drop_of("llvm.loop.unroll.count"));
    assert_eq!((restored.difference, &restored.caution), (Difference::Code, &None));
    assert!(restored.message.contains("`skip` changes"), "{}", restored.message);
}

#[test]
fn the_step_that_is_off_is_the_one_that_was_named() {
    let server = Server::start();
    let source = fs::read_to_string(case("fates/switch-latch-drops-loop-hint")).unwrap();
    for llvm in [22, 16] {
        let outline = |skip: &[StepId]| {
            let answer = server.post("/api/v1/traces", &json!({"source": source, "llvm": llvm, "skip": skip}));
            let report: Value = answer.json().unwrap();
            let Some(id) = report["id"].as_str() else { return Err(report["detail"].to_string()) };
            let saved = server.get(&format!("/page/traces/{id}/trail")).bytes().unwrap();
            Ok(trail::Trail::open(&saved[..]).unwrap().outline().unwrap().clone())
        };
        let stock = outline(&[]).unwrap();
        let nesting = |step| &stock.pass_of(step).unwrap().nesting;
        // The first pass inside a wrapper is the one that can be mistaken for it.
        let steps =
            (2..stock.steps.len()).map(StepId::after).filter(|step| nesting(*step) != nesting(StepId(step.0 - 1)));
        let mut turned_off = Vec::new();
        for step in steps {
            match outline(&[step]) {
                Ok(altered) => {
                    assert_eq!(altered.pass_name(step), stock.pass_name(step), "step {step} on LLVM {llvm}");
                    turned_off.push(stock.pass_name(step));
                }
                Err(refusal) => {
                    assert!(refusal.contains(&format!("`{}` as required", stock.pass_name(step))), "{refusal}")
                }
            }
        }
        assert!(turned_off.contains(&"inline"), "{turned_off:?}");
    }
}

#[test]
fn no_run_claims_a_step_to_be_off_that_is_not() {
    let server = Server::start();
    let source = fs::read_to_string(case("fates/switch-latch-drops-loop-hint")).unwrap();
    let passes = "function(simplifycfg,dce,verify,adce)";
    let refusal = |request: Value| {
        let response = server.post("/api/v1/traces", &request);
        assert_eq!(response.status(), 422);
        response.text().unwrap()
    };
    for (step, cause) in [(0, "it is the input"), (3, "marks `verify` as required"), (9, "ends at step 5")] {
        let told = refusal(json!({"source": source, "passes": passes, "skip": [step]}));
        assert!(told.contains(&format!("step {step} cannot be turned off")) && told.contains(cause), "{told}");
    }
    let rules = ["llvm.loop.*:dropped=restore"];
    assert!(refusal(json!({"source": source, "passes": passes, "skip": [2], "rules": rules})).contains("a rule's"));

    // A rule's step would move the switch from `adce` to the pass before it.
    let off = Traced::new(&server, &json!({"source": source, "passes": passes, "skip": [4]}));
    let restored = server.post(&off.path("restore"), &off.drop_of("llvm.loop.unroll.disable"));
    assert!(restored.text().unwrap().contains("step 4 back on first"));
    let saved = tempfile::NamedTempFile::new().unwrap();
    fs::write(&saved, server.get(&off.path("trail")).bytes().unwrap()).unwrap();
    let told = testkit::stdout_of(testkit::passtrail().arg("compare").arg(saved.path()).args(["--vs-rule", rules[0]]));
    assert!(told.contains("step 4 off") && told.contains("all passes on"), "{told}");
}

#[test]
fn a_run_resumed_from_any_step_ends_as_the_whole_run_did() {
    let server = Server::start();
    let passes = "globalopt,function(instcombine,loop-mssa(loop-rotate,licm),simplifycfg<switch-to-lookup>),globaldce";
    let whole = Traced::case(&server, "fates/rotate-moves-hint-and-rescales-weights", passes, 22);
    for step in 0..=whole.report["steps"].as_u64().unwrap() {
        let Resumption { request, .. } = whole.get(&format!("resume/{step}"));
        assert!(
            step == 0 || !request.passes.as_ref().unwrap().contains("globalopt"),
            "step {step}: {:?}",
            request.passes
        );
        let rest = Traced::new(&server, &json!(request));
        assert_eq!(
            whole.get::<Comparison>(&format!("compare/{}", rest.id)).difference,
            Difference::None,
            "step {step}"
        );
    }
}

#[test]
fn the_button_reduces_in_the_jail() {
    let server = Server::start();
    let traced = Traced::case(&server, "fates/sunk-store-loses-tags", "default<O0>,mldst-motion", 16);
    let reduction: Reduction = traced.post("reduce", &traced.drop_of("nontemporal"));
    assert!(reduction.minimal && !reduction.test.contains("!tbaa"), "{reduction:?}");
    assert_eq!(reduction.passes, "function(mldst-motion)");
    assert!(!run_with_stock_opt(&reduction.test, 16).contains("!nontemporal"));
}
