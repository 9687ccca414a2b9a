//! Snapshots: what they hold, how they unfurl, and what expires without one.

use std::fs;

use serde_json::json;
use testkit::server::{Server, wait_until};

use crate::{case, lost_hint, refusal, share, snapshot, sqlite_in, text, without_llvm};

#[test]
fn a_snapshot_outlives_its_server_and_its_toolchain() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let server = Server::with(&["--database", &database]);
    let mut report = server.post_json("/api/v1/traces", &lost_hint(""));
    let trace = report.as_object_mut().unwrap().remove("id").unwrap();
    let view = json!({"step": 1, "tab": "ir", "selection": {"annotation": 0}, "function": "any"});
    let link = server.post_json("/api/v1/snapshots", &json!({"trace": trace, "view": view}));
    let id = text(&link["id"]);
    assert_eq!(link["url"], server.url(&format!("/s/{id}")));
    drop(server);

    let server = Server::spawn(without_llvm(Server::command().args(["--database", &database])));
    assert_eq!(server.get_json("/page/toolchains"), json!([]));
    let saved = snapshot(&server, &id);
    assert_eq!([&saved["source"], &saved["view"], &saved["report"]], [&lost_hint("")["source"], &view, &report]);
    assert_eq!(saved["options"]["passes"], "simplifycfg");
}

#[test]
fn an_id_comes_from_the_content() {
    let (first, second) = (Server::start(), Server::start());
    let id = share(&first, &lost_hint("one"));
    assert_eq!(id, share(&first, &lost_hint("one")));
    assert_eq!(id, share(&second, &lost_hint("one")));
    assert_ne!(id, share(&first, &lost_hint("other")));

    let at = |view| first.post("/api/v1/snapshots", &json!({"trace": first.trace(&lost_hint("one")), "view": view}));
    assert!(!at(json!({"step": 1})).text().unwrap().contains(&id));
    refusal(at(json!("x".repeat(5000))), 413);
}

#[test]
fn a_link_unfurls_with_its_finding_as_text() {
    let server = Server::with(&["--public-url", "https://trail.example.org/"]);
    let mut request = lost_hint("```");
    request["source"] = text(&request["source"]).replace("@skip_blanks", r#"@"<b>\22\0A""#).into();
    let id = share(&server, &request);

    let page = server.get(&format!("/s/{id}")).text().unwrap();
    let title = "simplifycfg dropped llvm.loop.unroll.disable in &lt;b&gt;";
    assert!(
        page.contains(&format!("<title>{title}")) && page.contains(&format!("og:title\" content=\"{title}")),
        "{page}"
    );
    assert!(!page.contains("<b>"));

    let markdown = text(&server.get_json(&format!("/page/snapshots/{id}"))["markdown"]);
    let link = format!("<https://trail.example.org/s/{id}>");
    for part in [&link, "- `simplifycfg` dropped `llvm.loop.unroll.disable` in `<b>", "```sh\nopt", "````llvm\n"] {
        assert!(markdown.contains(part), "{part} in {markdown}");
    }
    assert_eq!(server.get(&format!("/s/{}", "0".repeat(32))).status(), 404);
}

#[test]
fn a_link_behind_a_proxy_has_the_address_that_the_user_knows() {
    let link = |server: Server| {
        let request = server.request("POST", "/api/v1/snapshots").header("x-forwarded-proto", "https");
        let request = request.header("host", "trail.localhost").json(&json!({"trace": server.trace(&lost_hint(""))}));
        text(&request.send().unwrap().json::<serde_json::Value>().unwrap()["url"])
    };
    let proxied = Server::spawn(Server::command().arg("--behind-proxy").env("PASSTRAIL_PUBLIC_URL", ""));
    assert!(link(proxied).starts_with("https://trail.localhost/s/"));
    assert!(link(Server::start()).starts_with("http://trail.localhost/s/"));
}

#[test]
fn a_class_expires_a_year_after_its_last_use() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let export = folder.path().join("export");
    let class = |id: &str, days_ago: u64| {
        let used_at = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() - days_ago * 86_400;
        let cells = json!({"id": id, "secret_hash": id, "title": id, "preview": 0, "used_at": used_at});
        json!({"row": {"table": "lab_classes", "cells": cells}})
    };
    let (start, end) =
        (json!({"passtrail-store": {"version": 1}}), json!({"end": {"snapshots": 0, "traces": 0, "rows": 2}}));
    fs::write(&export, format!("{start}\n{}\n{}\n{end}\n", class("stale", 366), class("recent", 364))).unwrap();
    assert!(crate::store_command(&database, &["import", export.to_str().unwrap()]).status.success());

    let _server = Server::with(&["--database", &database]);
    let kept = || String::from_utf8(crate::store_command(&database, &["export", "-"]).stdout).unwrap();
    wait_until("the class to expire", || !kept().contains("stale"));
    assert!(kept().contains("recent"));
}

#[test]
fn a_comparison_and_a_what_if_run_say_so() {
    let server = Server::start();
    let title = |first, second| {
        let request = json!({"trace": server.trace(first), "compare": server.trace(second)});
        let saved = snapshot(&server, &text(&server.post_json("/api/v1/snapshots", &request)["id"]));
        assert_eq!(saved["compare"]["trace"], request["compare"]);
        text(&saved["title"])
    };
    let stock = lost_hint("");
    let (mut older, mut restored) = (stock.clone(), stock.clone());
    older["llvm"] = 19.into();
    restored["rules"] = json!(["llvm.loop.*:dropped=restore"]);

    assert!(title(&older, &stock).starts_with("LLVM 19."));
    assert!(title(&stock, &restored).starts_with("What-if run"));
    assert!(text(&snapshot(&server, &share(&server, &restored))["title"]).starts_with("What-if run"));
}

#[test]
fn only_shared_work_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let server = Server::with(&["--database", &database]);
    let [shared, compared, unshared] = ["shared", "compared", "unshared"].map(|mark| server.trace(&lost_hint(mark)));
    let id = text(&server.post_json("/api/v1/snapshots", &json!({"trace": shared, "compare": compared}))["id"]);

    // The first server has the trace open, and must notice that the second removed it.
    let _sweeper = Server::with(&["--database", &database, "--keep", "1s"]);
    wait_until("the trace to expire", || server.get(&format!("/page/traces/{unshared}/run")).status() == 404);
    assert_eq!(snapshot(&server, &id)["compare"]["source"], lost_hint("compared")["source"]);

    let crowded = server.trace(&lost_hint("no room"));
    let _sweeper = Server::with(&["--database", &database, "--max-unshared", "1"]);
    wait_until("the trace to give way", || server.get(&format!("/page/traces/{crowded}/run")).status() == 404);
    assert_eq!(snapshot(&server, &id)["source"], lost_hint("shared")["source"]);
}

#[test]
fn open_shows_a_file_without_llvm_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (file, temporary) = (folder.path().join("saved.trail"), folder.path().join("tmp"));
    let maker = Server::start();
    let id = maker.trace(&json!({"source": case("fates/two-latches-split-into-nest")}));
    fs::write(&file, maker.get(&format!("/page/traces/{id}/trail")).bytes().unwrap()).unwrap();
    fs::create_dir(&temporary).unwrap();
    let mut open = testkit::passtrail();
    without_llvm(open.args(["open", "--no-browser"]).arg(&file).env("TMPDIR", &temporary));

    let server = Server::spawn(&mut open);
    assert_eq!(server.printed, server.url(&format!("/t/{id}")));
    assert!(server.get(&format!("/page/traces/{id}/ir/0")).text().unwrap().contains("define"));
    assert_eq!(server.get_json("/page/server")["can_share"], false);
    refusal(server.post("/api/v1/snapshots", &json!({"trace": id})), 403);
    server.signal(libc::SIGINT);
    assert!(server.wait().success());
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);

    fs::write(&file, "not a trail").unwrap();
    let refused = testkit::passtrail().arg("open").arg(&file).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("saved.trail: this is not a .trail file"));
}
