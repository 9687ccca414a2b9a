//! `passtrail store`.

use std::fs;
use std::process::Output;

use serde_json::json;
use testkit::server::Server;

use crate::{lost_hint, refusal, share, snapshot, sqlite_in, store_command, text};

#[test]
fn a_store_moves_whole() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let server = Server::with(&["--database", &database]);
    let link = share(&server, &lost_hint(""));
    moves_both_ways(&database, &server, &link);
}

/// Exports `database` to a new SQLite file, deletes `link` and a class from it, and imports them back.
pub fn moves_both_ways(database: &str, server: &Server, link: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (copy, file) = (sqlite_in(folder.path()), folder.path().join("export").display().to_string());
    let saved = snapshot(server, link);
    let lab = server.get_json("/api/v1/labs")[0]["id"].clone();
    let class = json!({"title": "Compilers", "course": [lab], "preview": false});
    let class = server.post_json("/page/labs/classes", &class)["class"].clone();
    server.post_json("/page/labs/join", &json!({"class": class["join"], "name": "1234"}));
    server.post_json("/page/labs/join", &json!({"name": "Without a class"}));

    succeeds(store_command(database, &["export", &file]));
    succeeds(store_command(&copy, &["import", &file]));
    assert_eq!(store_command(&copy, &["export", "-"]).stdout, fs::read(&file).unwrap());
    let moved = Server::with(&["--database", &copy]);
    assert_eq!(snapshot(&moved, link), saved);
    let dashboard = format!("/page/labs/classes/{}", text(&class["secret"]));
    assert_eq!(moved.get_json(&dashboard)["students"], 1);

    succeeds(store_command(database, &["delete", link]));
    refusal(server.get(&format!("/api/v1/snapshots/{link}")), 404);
    server.request("DELETE", &dashboard).send().unwrap();
    refusal(server.get(&dashboard), 404);
    succeeds(store_command(database, &["import", &file]));
    assert_eq!(snapshot(server, link), saved);
    assert_eq!(server.get_json(&dashboard)["students"], 1);
}

#[test]
fn deleting_a_snapshot_takes_its_input_once_no_other_shows_it() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let server = Server::with(&["--database", &database]);
    let trace = server.trace(&lost_hint(""));
    let [first, second] =
        [0, 1].map(|step| server.post_json("/api/v1/snapshots", &json!({"trace": trace, "view": {"step": step}})));

    let told = succeeds(store_command(&database, &["delete", &text(&first["url"])]));
    assert!(told.contains(&text(&second["id"])), "{told}");
    assert_eq!(server.get(&format!("/s/{}", text(&first["id"]))).status(), 404);
    assert_eq!(snapshot(&server, &text(&second["id"]))["trace"], trace);

    succeeds(store_command(&database, &["delete", &text(&second["id"])]));
    refusal(server.get(&format!("/page/traces/{trace}/trail")), 404);
    assert!(fails(store_command(&database, &["delete", &text(&second["id"])])).contains("no snapshot"));
}

#[test]
fn a_damaged_export_imports_nothing() {
    let (source, target) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (database, copy) = (sqlite_in(source.path()), sqlite_in(target.path()));
    assert!(fails(store_command(&database, &["export", "-"])).contains("no database"));
    let server = Server::with(&["--database", &database]);
    share(&server, &lost_hint("one"));
    share(&server, &lost_hint("two"));
    server.trace(&lost_hint("unshared"));
    let export = String::from_utf8(store_command(&database, &["export", "-"]).stdout).unwrap();
    let lines: Vec<_> = export.lines().collect();
    assert_eq!(lines.len(), 6, "a header, two traces, two snapshots and an end");

    let file = target.path().join("export").display().to_string();
    let damages = [
        (lines[..5].join("\n"), "cut short"),
        ([&lines[..3], &lines[5..]].concat().join("\n"), "missing"),
        (export.replacen("\"view\":\"null\"", "\"view\":\"{}\"", 1), "line 3"),
        (export.replacen("\"base64\":\"", "\"base64\":\"AAAA", 1), "line 2"),
        (export.replacen("\"version\":1", "\"version\":2", 1), "newer"),
        ("SQLite format 3".into(), "not what"),
    ];
    for (damaged, cause) in damages {
        fs::write(&file, damaged).unwrap();
        let told = fails(store_command(&copy, &["import", &file]));
        assert!(told.contains(cause), "{cause} in {told}");
    }
    assert!(succeeds(store_command(&copy, &["export", "-"])).contains("0 snapshots"));
}

/// The samples are of one store: a comparison, and a class with one student.
#[test]
fn the_first_formats_still_open() {
    let sample = |name: &str| testkit::in_checkout(&format!("fixtures/formats/{name}"));
    let (export, folder) = (sample("store-export-1.jsonl"), tempfile::tempdir().unwrap());
    let imported = sqlite_in(folder.path());
    succeeds(store_command(&imported, &["import", &export.display().to_string()]));
    fs::copy(sample("store-1.sqlite"), folder.path().join("old.db")).unwrap();
    let migrated = format!("sqlite://{}/old.db", folder.path().display());

    for database in [imported, migrated] {
        assert!(succeeds(store_command(&database, &["export", "-"])).contains("1 snapshot, 2 traces and 3 rows"));
        let saved = snapshot(&Server::with(&["--database", &database]), "a060049a21a83b39cadfec30bbe569d1");
        assert_eq!(saved["view"], json!({"step": 1, "selection": {"annotation": 0}, "tab": "metadata"}));
        assert_eq!([&saved["report"]["llvm"], &saved["compare"]["report"]["llvm"]], ["19.1.7", "22.1.0"]);
        assert_eq!(saved["report"]["events"][0]["fate"], "dropped");
    }
}

#[track_caller]
fn succeeds(output: Output) -> String {
    ends_with(0, output)
}

#[track_caller]
fn fails(output: Output) -> String {
    ends_with(2, output)
}

#[track_caller]
fn ends_with(code: i32, output: Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    stderr
}
