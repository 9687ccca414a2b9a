//! What a stranger's text can reach through LLVM. The only targets are files that the test makes.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io, thread};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::{Value, json};
use testkit::server::{Server, wait_until};

use crate::{huge_unroll, lost_hint, pause_opt, refusal, start_long_run, status_of, text};

const SECRET: &str = "canary_7f3a91";

#[test]
fn source_cannot_read_a_canary() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let canary = folder.path().join("canary.h").display().to_string();
    fs::write(&canary, format!("int {SECRET}(void) {{ return 1; }}\n")).unwrap();
    let upward = format!("{}{canary}", "../".repeat(12));
    let sources = [
        format!("#include \"{canary}\"\n"),
        format!("#include <{upward}>\n"),
        format!("#define NAME \"{canary}\"\n#include NAME\n"),
        format!("const char data[] = {{\n#embed \"{canary}\"\n}};\n"),
        format!("const char data[] = {{\n#embed <{canary}> limit(40)\n}};\n"),
    ];

    // Outside the server, the same text does read it.
    for (source, sign) in [(&sources[0], SECRET), (&sources[3], "@data")] {
        let file = folder.path().join("input.c");
        fs::write(&file, source).unwrap();
        let ir = testkit::stdout_of(testkit::llvm_tool(22, "clang").args(["-S", "-emit-llvm", "-o", "-"]).arg(file));
        assert!(ir.contains(SECRET) && ir.contains(sign), "{ir}");
    }
    for (source, language) in sources.iter().flat_map(|source| [(source, "c"), (source, "c++")]) {
        let told = refusal(server.post("/api/v1/traces", &json!({"source": source, "language": language})), 422);
        assert!(told.contains("canary.h") && !told.contains(SECRET), "{source} gave {told}");
    }

    // The walls leave the standard headers inside.
    server.trace(&json!({"source": "#include <stdio.h>\nint main(void) { return puts(\"\"); }", "language": "c"}));
    server
        .trace(&json!({"source": "#include <cstring>\nint f(char *s) { return std::strlen(s); }", "language": "c++"}));
}

#[test]
fn no_option_reads_a_canary_or_makes_a_file() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let path = |name| folder.path().join(name).display().to_string();
    let (canary, made, inside) = (path("canary"), path("made"), path(""));
    fs::write(&canary, format!("{SECRET}\n")).unwrap();

    let options = [
        format!("@{canary}"),
        format!("-load={canary}"),
        format!("-load-pass-plugin={canary}"),
        format!("-sample-profile-file={canary}"),
        format!("-internalize-public-api-file={canary}"),
        format!("-forceattrs-csv-path={canary}"),
        format!("-exec-on-ir-change={canary}"),
        format!("-pass-remarks-output={made}"),
        format!("-ir-dump-directory={made}"),
        format!("-o {made}"),
    ];
    let passes = [format!("memprof-use<profile-filename={canary}>"), "dot-cfg".into()];
    let flags = [
        format!("@{canary}"),
        format!("-include{canary}"),
        format!("-imacros {canary}"),
        format!("-I{inside}"),
        format!("--config={canary}"),
        format!("-fplugin={canary}"),
        format!("-fprofile-sample-use={canary}"),
        format!("-fsanitize-ignorelist={canary}"),
        format!("-Wp,-include,{canary}"),
        format!("-Xclang -include -Xclang {canary}"),
        format!("-mllvm -sample-profile-file={canary}"),
    ];

    let (ir, c) = (text(&lost_hint("")["source"]), "int f(int x) { return x; }");
    let mut requests: Vec<Value> = passes.iter().map(|passes| json!({"source": ir, "passes": passes})).collect();
    requests.extend(options.iter().map(|option| json!({"source": ir, "options": [option]})));
    requests.extend(options.iter().map(|option| json!({"source": c, "language": "c", "options": [option]})));
    requests.extend(flags.iter().map(|flag| json!({"source": c, "language": "c", "flags": [flag]})));
    requests.extend(["target", "cpu"].map(|field| json!({"source": c, "language": "c", field: format!("@{canary}")})));
    for request in requests {
        let response = server.post("/api/v1/traces", &request);
        assert_eq!(response.status(), 422, "{request}");
        assert!(!refusal(response, 422).contains(SECRET), "{request}");
    }

    // In a RUN line or a pasted command, an option may be refused or left out, but is never obeyed.
    for option in options {
        let source = format!("; RUN: opt -passes=gvn {option} -S < %s > {made}; cp {canary} {made}\n{ir}");
        for request in [json!({"source": source}), json!({"source": ir, "passes": format!("opt -passes=gvn {option}")})]
        {
            assert!(!server.post("/api/v1/traces", &request).text().unwrap().contains(SECRET), "{request}");
        }
    }
    // The same goes for a build's own flags.
    server
        .post("/api/v1/traces", &json!({"source": c, "language": "c", "flags": [format!("-MD -MF{made} -o {made}")]}));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn llvm_runs_confined_and_dies_with_the_server() {
    let server = Server::spawn(Server::command().env("SERVERS_OWN", SECRET));
    start_long_run(&server, &huge_unroll(""));
    let opt = pause_opt(&server);
    assert!(status_of(opt).contains("Seccomp:\t2"));
    let environment = fs::read_to_string(format!("/proc/{opt}/environ")).unwrap();
    assert!(environment.split_terminator('\0').all(|entry| entry.starts_with("PASSTRAIL_PROBE")), "{environment}");

    server.signal(libc::SIGKILL);
    wait_until("opt to die", || !status_of(opt).contains("VmRSS"));
}

#[test]
fn bombs_end_at_a_limit_while_other_requests_go_on() {
    let server = Server::with(&["--max-time", "10s", "--max-memory", "200MiB"]);
    let levels = (1..=12).map(|level| format!("#define M{level} {}\n", format!("M{} ", level - 1).repeat(10)));
    let bomb = format!("#define M0 1,\n{}int all[] = {{ M12 }};\n", levels.collect::<String>());
    let bomb = json!({"source": bomb, "language": "c"});
    // The probe is built by now, so the bombs' time is LLVM's.
    server.trace(&lost_hint("before"));

    thread::scope(|scope| {
        let macros = scope.spawn(|| refusal(server.post("/api/v1/traces", &bomb), 422));
        let unroll = scope.spawn(|| server.post_json("/api/v1/traces", &huge_unroll("")));
        wait_until("both bombs to start", || server.metric("running") == 2.0 || macros.is_finished());
        server.trace(&lost_hint("meanwhile"));
        assert!(!macros.is_finished() || !unroll.is_finished());

        assert!(macros.join().unwrap().contains("limit"));
        let failure = unroll.join().unwrap()["failure"].clone();
        assert!(["time", "memory"].contains(&text(&failure["kind"]).as_str()), "{failure}");
        assert!(text(&failure["message"]).contains("loop-unroll"), "{failure}");
    });
    server.trace(&lost_hint("after"));
}

#[test]
fn without_a_jail_it_serves_only_this_machine() {
    for exposed in [["--listen", "0.0.0.0:0"], ["--public-url", "https://trail.example.org"]] {
        let output = without_landlock(Server::command().args(exposed)).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr.contains("Landlock") && stderr.contains("loopback"), "{stderr}");
    }
    let server = Server::spawn(without_landlock(&mut Server::command()));
    server.trace(&lost_hint(""));
    assert!(server.log().contains("without a jail"));
}

#[test]
fn without_a_jail_a_container_explains_until_it_is_told_to_trust() {
    let start =
        |what| Server::spawn(without_landlock(Server::command().args(["--behind-proxy", "--without-jail", what])));
    let explaining = start("explain");
    for refused in [explaining.post("/api/v1/traces", &lost_hint("")), explaining.get("/healthz")] {
        let reason = refusal(refused, 503);
        assert!(reason.contains("Landlock") && reason.contains("PASSTRAIL_WITHOUT_JAIL=trust"), "{reason}");
    }
    assert_eq!(explaining.get("/").status(), 200);
    start("trust").trace(&lost_hint(""));
}

/// Makes the kernel answer this process as one that lacks Landlock does.
fn without_landlock(command: &mut Command) -> &mut Command {
    let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let (missing, architecture) =
        (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram =
        SeccompFilter::new(calls, SeccompAction::Allow, missing, architecture).unwrap().try_into().unwrap();
    // SAFETY: applying a filter makes two system calls, and allocates nothing.
    unsafe { command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())) }
}
