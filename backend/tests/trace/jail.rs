//! The engine as a server has it: jailed, and wary of requests.

use engine::{Config, Control, Engine, ErrorKind, Traced};
use model::Language;
use model::run::TraceRequest;

use crate::{LOOP, VERSIONS, assert_says};

fn engine() -> Engine {
    Engine::new(Config { jailed: true, untrusted: true, ..Config::default() })
}

fn trace(request: TraceRequest) -> engine::Result<Traced> {
    engine().trace(&request, &Control::default())
}

fn request(source: &str, llvm: u32) -> TraceRequest {
    TraceRequest { source: source.into(), llvm: Some(llvm), ..TraceRequest::default() }
}

fn final_ir(request: TraceRequest) -> String {
    String::from_utf8(trace(request).unwrap().ir.unwrap()).unwrap()
}

#[test]
fn standard_headers_work_and_leave_no_path_of_this_machine() {
    let source = "#include <cmath>\n#include <string>\n#include <vector>\n\
                  double f(std::vector<double> &v) { return std::sqrt(v[0]) + v.size(); }\n";
    for llvm in VERSIONS {
        let ir = final_ir(request(source, llvm));
        assert_says(&ir, &["sqrt", "stl_vector.h"]);
        assert!(!ir.contains(crate::bin_folder(llvm).parent().unwrap().to_str().unwrap()));
    }
}

#[test]
fn standard_headers_work_for_every_offered_target() {
    let source = "#include <math.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n\
                  _Static_assert(sizeof(intptr_t) == sizeof(void *) && sizeof(int64_t) == 8, \"\");\n\
                  float f(float x) { return fabsf(x); }\n";
    for llvm in [22, 16] {
        for target in engine().offer(Some(llvm)).unwrap().targets {
            let cpu = target.cpus.last().cloned();
            let traced = trace(TraceRequest { target: Some(target.triple.clone()), cpu, ..request(source, llvm) });
            if target.triple.contains("windows") {
                assert_says(&traced.err().unwrap().message, &["Windows' C library"]);
                continue;
            }
            let traced = traced.unwrap_or_else(|error| panic!("LLVM {llvm}, {}: {error}", target.triple));
            assert_eq!(traced.run.failure, None);
        }
    }
}

#[test]
fn a_file_outside_the_toolchain_cannot_be_included() {
    let folder = tempfile::tempdir().unwrap();
    let canary = folder.path().join("canary.h");
    std::fs::write(&canary, "#error the canary sings\n").unwrap();
    let error = trace(request(&format!("#include \"{}\"\nint x;\n", canary.display()), 22)).err().unwrap();
    assert!(error.kind == ErrorKind::Input && error.line == Some(1) && !error.message.contains("sings"), "{error}");
}

#[test]
fn passes_and_options_that_reach_outside_are_refused() {
    let refused = |request: TraceRequest| {
        let error = trace(request).err().expect("a refusal");
        assert!(error.kind == ErrorKind::Input && error.message.contains("not accepted here"), "{error}");
    };
    for passes in ["dot-cfg", "function(view-cfg)", "memprof-use<profile-filename=x>", "-gvn -print-after-all"] {
        refused(TraceRequest { passes: Some(passes.into()), ..request(LOOP, 22) });
    }
    for option in
        ["-exec-on-ir-change=x", "-load-pass-plugin=x", "-o=x", "-info-output-file=x", "-mcpu=../x", "-disable-verify"]
    {
        refused(TraceRequest { options: vec![option.into()], ..request(LOOP, 22) });
        refused(TraceRequest { flags: vec!["-mllvm".into(), option.into()], ..request("int x;", 22) });
    }
    assert!(trace(TraceRequest { options: vec!["@x".into()], ..request(LOOP, 22) }).is_err());
}

#[test]
fn what_a_run_prints_can_be_asked_for_again() {
    for llvm in VERSIONS {
        let options = vec!["-force-vector-width=2".into()];
        let first = trace(TraceRequest { options, cpu: Some("znver3".into()), ..request(LOOP, llvm) }).unwrap();
        let printed = trail::Trail::open(first.trail).unwrap().outline().unwrap().pipeline.clone();
        let again =
            TraceRequest { passes: Some(printed.clone()), options: first.run.opt_options, ..request(LOOP, llvm) };
        let again = trace(again).unwrap_or_else(|error| panic!("LLVM {llvm}: {error}"));
        assert_eq!((again.run.passes, again.run.failure), (printed, None));
    }
}

#[test]
fn the_offer_lists_what_a_stranger_may_use() {
    for llvm in VERSIONS {
        let offer = engine().offer(Some(llvm)).unwrap();
        let has_pass = |name: &str| offer.passes.iter().any(|pass| pass.name == name);
        assert!(has_pass("licm") && has_pass("default") && has_pass("independent-blocks") && !has_pass("dot-cfg"));
        let has_option = |name: &str| offer.options.iter().any(|option| option.name == name);
        assert!(has_option("-force-vector-width") && has_option("-unroll-count") && !has_option("-print-changed"));
    }
}

#[test]
fn a_language_that_was_guessed_wrong_is_put_right() {
    let traced = trace(request("int twice(int &x) { return x * 2; }\n", 22)).unwrap();
    assert_eq!(traced.run.language, Language::Cpp);
}
