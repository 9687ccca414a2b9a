//! A server that cannot trace says so, and does not blame the user.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use testkit::llvm_tool;
use testkit::server::Server;

use crate::{lost_hint, refusal, without_llvm};

#[test]
fn a_server_without_llvm_is_not_healthy() {
    let server = Server::spawn(without_llvm(&mut Server::command()));
    assert!(refusal(server.get("/healthz"), 503).contains("cannot trace"));
    assert!(server.log().contains("cannot trace"), "{}", server.log());
}

#[test]
#[ignore = "builds a probe for its own toolchain, which takes half a minute"]
fn a_library_that_the_jail_hides_is_the_servers_fault() {
    let opt = fs::canonicalize(llvm_tool(22, "opt").get_program()).unwrap();
    // This `opt` has no libraries beside it, and finds them only by a variable, which the jail clears.
    let folder = tempfile::tempdir().unwrap();
    let bin = folder.path().join("bin");
    fs::create_dir(&bin).unwrap();
    fs::copy(&opt, bin.join("opt")).unwrap();
    symlink(opt.with_file_name("llvm-config"), bin.join("llvm-config")).unwrap();
    let libraries = opt.parent().unwrap().with_file_name("lib");
    let mut serve = Server::command();
    serve.arg("--toolchain").arg(&bin).env("LD_LIBRARY_PATH", libraries).env("XDG_CACHE_HOME", folder.path());
    let server = Server::spawn(&mut serve);

    assert!(refusal(server.post("/api/v1/traces", &lost_hint("")), 500).contains("shared libraries"));
    assert!(refusal(server.get("/healthz"), 503).contains("shared libraries"));
}

#[test]
#[ignore = "builds the probe twice, which takes over a minute"]
fn a_damaged_probe_is_built_again() {
    let cache = tempfile::tempdir().unwrap();
    let server = Server::spawn(Server::command().env("XDG_CACHE_HOME", cache.path()));
    server.trace(&lost_hint("before"));
    let probes = probes_in(cache.path());
    assert_eq!(probes.len(), 1);
    fs::OpenOptions::new().write(true).open(&probes[0]).unwrap().set_len(100_000).unwrap();
    server.trace(&lost_hint("after"));
}

fn probes_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { probes_in(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "so")).collect()
}
