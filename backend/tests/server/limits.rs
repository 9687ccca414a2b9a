//! What bounds the server's own work: the analysis, the report, and the room for what is kept.

use std::thread;

use serde_json::{Value, json};
use testkit::server::{Server, wait_until};
use testkit::shapes;

use crate::{huge_unroll, lost_hint, pause_opt, refusal, share, snapshot, text};

#[test]
fn the_analysis_stops_at_its_memory_limit_with_the_steps_before() {
    let server = Server::with(&["--max-memory", "32MiB"]);
    let report = server.post_json("/api/v1/traces", &json!({"source": shapes::chain(60)}));
    assert_eq!(report["failure"]["kind"], "memory", "{}", report["failure"]);
    assert!(text(&report["failure"]["message"]).contains("analysis"), "{}", report["failure"]);
    let last = report["steps"].as_u64().unwrap();
    assert!(report["events"].as_array().unwrap().iter().all(|event| event["step"].as_u64().unwrap() < last));
    let ir = server.get(&format!("/page/traces/{}/ir/{last}", text(&report["id"]))).text().unwrap();
    assert!(ir.contains("call void @f58("), "the last step shows what the pass was given");
}

#[test]
fn a_long_report_is_cut_and_keeps_its_warnings() {
    let lost = "void h(const char *s) {\n#pragma clang loop vectorize(enable)\nwhile (*s) s++, g();\n}";
    let request = json!({"source": format!("void g(void);\n{}{lost}", shapes::chain(12))});
    let whole = Server::start().post_json("/api/v1/traces", &request);
    let server = Server::with(&["--max-report", "32KiB"]);
    let body = server.post("/api/v1/traces", &request).bytes().unwrap();
    assert!(whole.to_string().len() > 64 << 10 && body.len() < 33 << 10, "{}", body.len());

    let cut: Value = serde_json::from_slice(&body).unwrap();
    let rows = |report: &Value, list: &str| report[list].as_array().unwrap().clone();
    let is_truncated = |report: &Value| rows(report, "notes").iter().any(|note| note["kind"] == "truncated");
    assert!(is_truncated(&cut) && !is_truncated(&whole));
    let warnings = |report: &Value| {
        let all = [rows(report, "events"), rows(report, "findings")].concat();
        all.into_iter().filter(|row| row["severity"] == "warning").collect::<Vec<_>>()
    };
    assert!(!warnings(&whole).is_empty());
    assert_eq!(warnings(&cut), warnings(&whole));
    assert!(rows(&cut, "events").is_sorted_by_key(|event| event["step"].as_u64()));
    assert!(is_truncated(&snapshot(&server, &share(&server, &request))["report"]));
}

#[test]
fn a_crowd_at_one_link_shares_one_report() {
    let server = Server::start();
    let id = share(&server, &lost_hint(""));
    let made_before = server.metric("answers_made_total");
    thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| (snapshot(&server, &id), server.get_json(&format!("/page/snapshots/{id}"))));
        }
    });
    assert_eq!(server.metric("answers_made_total") - made_before, 2.0);
}

#[test]
fn a_flood_from_one_address_does_not_hold_up_another() {
    let server = Server::with(&["--workers", "1", "--queue", "3", "--behind-proxy"]);
    let start_as = |address: &str, request: Value| {
        let status = server.request("POST", "/page/runs").header("x-forwarded-for", address).json(&request);
        format!("/page/runs/{}", text(&status.send().unwrap().json::<Value>().unwrap()["run"]))
    };
    let first = start_as("192.0.2.1", huge_unroll(0));
    pause_opt(&server);
    let flood = [1, 2, 3].map(|mark| start_as("192.0.2.1", huge_unroll(mark)));
    let small = start_as("192.0.2.2", lost_hint(""));
    refusal(server.get(&flood[2]), 429);

    server.request("DELETE", &first).send().unwrap();
    wait_until("the small run", || server.get_json(&small)["state"] == "done");
    assert_eq!(server.get_json(&flood[1])["progress"]["queued"], true);
}

/// Tokio's blocking pool has 512 threads. Moves that held one each while they waited left none for their run.
#[test]
fn more_lab_moves_than_threads_all_end() {
    let server = Server::with(&["--workers", "1", "--rate", "100000"]);
    let holder = crate::start_long_run(&server, &huge_unroll(""));
    pause_opt(&server);
    let mut read = json!({"seat": {}, "lab": server.get_json("/api/v1/labs")[0]["id"], "deed": "read"});
    let parts = server.post_json("/page/labs/moves", &read)["lesson"]["parts"].clone();
    let input = parts.as_array().unwrap().iter().find_map(|part| part.get("input")).unwrap();
    read["deed"] = json!({"show-input": input["name"]});
    thread::scope(|scope| {
        for _ in 0..600 {
            scope.spawn(|| server.post_json("/page/labs/moves", &read));
        }
        wait_until("the moves to share a run", || server.metric("shared_runs_total") > 50.0);
        server.request("DELETE", &holder).send().unwrap();
    });
}

#[test]
fn snapshots_and_classes_have_a_quota() {
    let server = Server::with(&["--max-shared", "16KiB", "--max-classes", "10KiB"]);
    let first = share(&server, &lost_hint("fits"));
    let second = json!({"trace": server.trace(&lost_hint("does not"))});
    assert!(refusal(server.post("/api/v1/snapshots", &second), 507).contains("--max-shared"));
    assert_eq!(share(&server, &lost_hint("fits")), first, "a link that exists takes no more room");

    let labs = server.get_json("/api/v1/labs");
    let class = |count: usize| {
        let course: Vec<_> = (0..count).map(|index| &labs[index]["id"]).collect();
        server.post("/page/labs/classes", &json!({"title": "Compilers", "course": course, "preview": false}))
    };
    assert!(refusal(class(4), 507).contains("--max-classes"));
    assert_eq!(class(1).status(), 200, "the refused class took no room");
}

#[test]
fn a_class_takes_its_limit_of_students_and_no_more() {
    let server = Server::with(&["--rate", "100000"]);
    let class = json!({"title": "Compilers", "course": [server.get_json("/api/v1/labs")[0]["id"]], "preview": false});
    let join = json!({"class": server.post_json("/page/labs/classes", &class)["class"]["join"], "name": "A"});
    let joined: usize = thread::scope(|scope| {
        let join_many = || (0..65).filter(|_| server.post("/page/labs/join", &join).status() == 200).count();
        let joiners: Vec<_> = (0..16).map(|_| scope.spawn(join_many)).collect();
        joiners.into_iter().map(|joiner| joiner.join().unwrap()).sum()
    });
    assert_eq!(joined, 1000);
    assert!(refusal(server.post("/page/labs/join", &join), 409).contains("full"));
}
