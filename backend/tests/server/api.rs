//! The routes, their errors, and what the operator sees of them.

use serde_json::{Value, json};
use testkit::server::Server;

use crate::{header, lost_hint, refusal, share, text};

#[test]
fn a_trace_gives_the_report_and_can_be_read() {
    let server = Server::start();
    let report = server.post_json("/api/v1/traces", &lost_hint(""));
    let event = &report["events"][0];
    assert_eq!([&event["pass"], &event["key"], &event["fate"]], ["simplifycfg", "llvm.loop.unroll.disable", "dropped"]);

    let ir = |step: &Value| server.get(&format!("/page/traces/{}/ir/{step}", text(&report["id"])));
    assert!(ir(&json!(0)).text().unwrap().contains("!llvm.loop"));
    assert!(!ir(&event["step"]).text().unwrap().contains("!llvm.loop"));
    assert!(refusal(ir(&json!(9999)), 404).contains("step 9999"));
}

#[test]
fn every_error_is_a_problem_that_names_its_cause() {
    let server = Server::start();
    let trace = |body: Value| server.post("/api/v1/traces", &body);

    let problem: Value = trace(json!({"source": "define void @f() {\n  ret i32 %nothing\n}\n"})).json().unwrap();
    assert_eq!([&problem["status"], &problem["line"]], [422, 2], "{problem}");
    assert!(problem["column"].is_u64(), "{problem}");

    let source = &lost_hint("")["source"];
    assert!(refusal(trace(json!({"source": source, "passes": "simplifycgf"})), 422).contains("simplifycgf"));
    assert!(refusal(trace(json!({"source": source, "llvm": 3})), 422).contains("LLVM 3"));
    assert!(refusal(trace(json!({"source": source, "llvm": "new"})), 422).contains("`llvm`"));
    assert!(refusal(trace(json!({"passes": "gvn"})), 422).contains("`source`"));
    let broken = server.request("POST", "/api/v1/traces").body("{\"source\": ").send().unwrap();
    assert!(refusal(broken, 400).contains("not valid JSON"));

    refusal(server.get("/api/v1/traces"), 405);
    refusal(server.get("/api/v2"), 404);
    refusal(server.get("/api/v1/snapshots/%00'--"), 404);
    refusal(server.get("/page/toolchains/newest"), 400);
    assert!(refusal(server.post("/api/v1/snapshots", &json!({"trace": "0".repeat(32)})), 404).contains("expires"));
}

#[test]
fn a_downloaded_trail_can_be_uploaded_unless_damaged() {
    let (first, second) = (Server::start(), Server::start());
    let id = first.trace(&lost_hint(""));
    let download = first.get(&format!("/page/traces/{id}/trail"));
    assert!(header(&download, "content-disposition").ends_with(".trail\""));
    let mut bytes = download.bytes().unwrap().to_vec();

    let upload = |bytes: &[u8]| second.request("POST", "/page/traces").body(bytes.to_vec()).send().unwrap();
    assert_eq!(upload(&bytes).json::<Value>().unwrap()["trace"], id);
    assert_eq!(second.get_json(&format!("/page/traces/{id}/run"))["request"]["passes"], "simplifycfg");

    assert!(refusal(upload(&bytes[..bytes.len() - 9]), 422).contains("cut short"));
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0x55;
    assert!(refusal(upload(&bytes), 422).contains("damaged"));
}

#[test]
fn serves_the_page_and_lets_its_files_be_cached() {
    let server = Server::start();
    for path in ["/", "/t/any", "/labs", "/labs/class/any"] {
        assert!(server.get(path).text().unwrap().contains("/assets/page.js"), "{path}");
    }
    let packed = server.request("GET", "/assets/index.html").header("accept-encoding", "gzip, zstd;q=0");
    let packed = packed.send().unwrap();
    assert_eq!(header(&packed, "content-encoding"), "gzip");
    let smaller = server.request("GET", "/assets/index.html").header("accept-encoding", "gzip, zstd").send().unwrap();
    assert_eq!(header(&smaller, "content-encoding"), "zstd");
    assert_eq!(zstd::decode_all(smaller).unwrap(), server.get("/").bytes().unwrap());
    let again = server.request("GET", "/assets/index.html").header("if-none-match", header(&packed, "etag"));
    assert_eq!(again.send().unwrap().status(), 304);
    refusal(server.get("/assets/..%2FCargo.toml"), 404);
}

#[test]
fn a_public_server_compresses_its_answers() {
    let server = Server::with(&["--behind-proxy"]);
    let answer = server.request("GET", "/api/v1/openapi.json").header("accept-encoding", "gzip").send().unwrap();
    assert_eq!(header(&answer, "content-encoding"), "gzip");
    let json: Value = serde_json::from_reader(flate2::read::GzDecoder::new(answer)).unwrap();
    assert_eq!(json["info"]["title"], "Passtrail");
}

#[test]
fn openapi_describes_each_public_route_and_resolves() {
    let description = Server::start().get_json("/api/v1/openapi.json");
    let public = ["/api/v1/traces", "/api/v1/snapshots", "/api/v1/snapshots/{id}", "/api/v1/labs", "/healthz"];
    for path in public {
        assert!(description["paths"][path].is_object(), "{path}");
    }
    let all = description.to_string();
    let references: Vec<_> = all.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(references.contains(&"/components/schemas/Event"));
    for reference in references {
        assert!(description.pointer(reference).is_some(), "{reference}");
    }
}

#[test]
fn logs_and_metrics_count_requests_and_hold_no_text_or_id() {
    let server = Server::spawn(Server::command().env("PASSTRAIL_LOG", "trace"));
    let id = share(&server, &lost_hint("classified"));
    server.get(&format!("/s/{id}"));
    server.get("/classified?classified");
    refusal(server.post("/api/v1/traces", &json!({"source": "define classified", "passes": "classified"})), 422);

    assert_eq!(server.get("/healthz").status(), 200);
    assert_eq!(server.metric(r#"runs_total{outcome="done"}"#), 1.0);
    assert_eq!(server.metric(r#"requests_total{route="/api/v1/traces",status="422"}"#), 1.0);
    let log = server.log();
    let events: Vec<Value> = log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert!(events.iter().any(|event| event["route"] == "/s/{id}" && event["status"] == 200), "{log}");
    for told in [log, server.get("/metrics").text().unwrap()] {
        assert!(!told.contains("classified") && !told.contains("skip_blanks") && !told.contains(&id), "{told}");
    }
}
