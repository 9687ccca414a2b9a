//! Finding LLVM, and loading a user's plugin into it.

use std::fs;
use std::os::unix::fs::symlink;

use engine::{Config, Control, Engine, Plugin};
use model::Fate;
use model::run::TraceRequest;
use serde_json::Value;
use testkit::{build_plugin, in_checkout, passtrail};

use crate::{LOOP, assert_says, bin_folder, finish, report, trace};

#[test]
fn toolchains_are_listed_newest_first_however_they_are_named() {
    let places = [bin_folder(16).join("llvm-config"), "/nonesuch".into(), bin_folder(22), bin_folder(19).join("..")];
    let mut command = passtrail();
    command.args(["toolchains", "--format", "json"]).env("PASSTRAIL_TOOLCHAINS", std::env::join_paths(places).unwrap());
    let done = finish(&mut command, b"").succeeded();
    let listed: Vec<Value> = serde_json::from_str(&done.stdout).unwrap();
    assert_eq!(listed.iter().map(|tool| tool["llvm"].as_u64().unwrap()).collect::<Vec<_>>(), [22, 19, 16]);
    assert_says(&done.stderr, &["/nonesuch does not exist"]);
}

#[test]
fn a_users_own_toolchain_is_the_default_and_nothing_stands_in_for_it() {
    assert!(report(LOOP, "").llvm.starts_with("22."));
    assert!(report(LOOP, &format!("--toolchain {}", bin_folder(19).display())).llvm.starts_with("19."));
    trace(LOOP, "--toolchain /nonesuch").is_refused(&["/nonesuch does not exist"]);
    trace(LOOP, "--llvm 9").is_refused(&["LLVM 9 is not installed", "22, 19, 16"]);
}

#[test]
fn a_toolchain_says_what_it_lacks_and_is_taken_up_once_whole() {
    let (prefix, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let own = prefix.path().canonicalize().unwrap();
    let engine =
        Engine::new(Config { toolchains: vec![own.clone()], cache: Some(cache.path().into()), ..Config::default() });
    let lack = || engine.toolchain(None).err().map(|error| error.message).unwrap_or_default();
    for program in ["llvm-config", "opt"] {
        assert_says(&lack(), &[&format!("has no `{program}`")]);
        symlink(bin_folder(16).join(program), own.join(program)).unwrap();
    }
    let toolchain = engine.toolchain(None).unwrap();
    assert!(toolchain.llvm == 16 && !toolchain.info().clang);
    let error = engine.trace(&TraceRequest { source: "int x;".into(), ..TraceRequest::default() }, &Control::default());
    assert_says(&error.err().unwrap().message, &["needs `clang`"]);
    fs::remove_file(own.join("opt")).unwrap();
    assert_says(&lack(), &["has no `opt`"]);
}

#[test]
fn a_probe_that_cannot_be_built_says_why() {
    let cache = tempfile::tempdir().unwrap();
    let with_compiler = |compiler: &str| {
        finish(
            passtrail().args(["trace", "-"]).env("XDG_CACHE_HOME", cache.path()).env("PASSTRAIL_CXX", compiler),
            LOOP.as_bytes(),
        )
    };
    with_compiler("nonesuch++").is_refused(&["needs a C++ compiler"]);
    with_compiler("false").is_refused(&["the probe does not compile for LLVM 22"]);
}

#[test]
fn a_toolchain_whose_probe_fails_is_never_the_default() {
    // The real LLVM 22, with a flag that no compiler takes.
    let prefix = tempfile::tempdir().unwrap();
    let config = prefix.path().join("llvm-config");
    let script = format!("#!/bin/sh\n'{}/llvm-config' \"$@\" | sed 's/-std=/-nonesuch=/'\n", bin_folder(22).display());
    fs::write(&config, script).unwrap();
    fs::set_permissions(&config, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    symlink(bin_folder(22).join("opt"), prefix.path().join("opt")).unwrap();
    let places = std::env::join_paths([prefix.path(), &bin_folder(19)]).unwrap();
    let run = |arguments: &[&str], input: &str| {
        finish(passtrail().args(arguments).env("PASSTRAIL_TOOLCHAINS", &places), input.as_bytes())
    };

    let done = run(&["trace", "-", "--format", "json"], LOOP).succeeded();
    assert_says(&done.stderr, &["does not compile for LLVM 22", "LLVM 19 is the default instead"]);
    let listed = run(&["toolchains"], "").succeeded().stdout;
    assert!(listed.starts_with("LLVM 19") && listed.contains("its probe failed"), "{listed}");
    run(&["trace", "-", "--llvm", "22"], LOOP).is_refused(&["does not compile for LLVM 22"]);
}

#[test]
fn loop_properties_of_a_newer_llvm_are_known() {
    let ir = "define void @f(i1 %c) {\n  br label %l\nl:\n  br i1 %c, label %l, label %e, !llvm.loop !0\ne:\n  ret void\n}\n\
              !0 = distinct !{!0, !1, !2}\n!1 = !{!\"llvm.loop.vectorize.disable\"}\n\
              !2 = !{!\"llvm.loop.vectorize.scalable.disable\"}\n";
    let report = report(ir, "--passes no-op-module");
    assert!(report.findings.is_empty(), "{:?}", report.findings);
    assert!(report.notes.iter().any(|note| note.message.contains("LLVM 22 does not know that form")));
}

#[test]
fn a_users_plugin_runs_in_opt_in_clang_and_in_the_jail() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("forget.so");
    build_plugin(16, &in_checkout("fixtures/plugin/Forget.cpp"), &plugin);

    let arguments = format!("--llvm 16 --plugin 16={}", plugin.display());
    let in_opt = report(LOOP, &format!("{arguments} --passes forget,globaldce"));
    assert_eq!((in_opt.events[0].pass.as_str(), in_opt.events[0].fate), ("forget", Fate::Dropped));
    let in_clang = report(include_str!("../../../fixtures/cases/source/unroll-pragma/input.c"), &arguments);
    assert_says(&in_clang.verdicts[0].message, &["Lost by `"]);

    let plugins = vec![Plugin { llvm: Some(16), path: plugin }];
    let engine = Engine::new(Config { plugins, jailed: true, untrusted: true, ..Config::default() });
    let request =
        |llvm| TraceRequest { source: LOOP.into(), passes: Some("forget".into()), llvm, ..TraceRequest::default() };
    assert!(engine.trace(&request(Some(16)), &Control::default()).is_ok());
    assert_says(
        &engine.trace(&request(None), &Control::default()).err().unwrap().message,
        &["unknown pass name `forget`"],
    );

    trace(LOOP, &format!("--llvm 16 --plugin {}", in_checkout("LICENSE").display())).is_refused(&["plugin", "LICENSE"]);
}
