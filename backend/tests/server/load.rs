//! The queue: a class at once, shedding, sharing, cancelling and stopping.

use std::io::Write;
use std::net::TcpStream;
use std::thread;

use serde_json::{Value, json};
use testkit::server::{Server, wait_until};

use crate::{children, header, huge_unroll, lost_hint, pause_opt, refusal, start_long_run, text};

#[test]
fn a_class_of_sixty_behind_one_address_is_served() {
    let server = Server::start();
    thread::scope(|scope| {
        for student in 0..60 {
            let server = &server;
            scope.spawn(move || {
                server.trace(&lost_hint("the teacher's"));
                let own = lost_hint(student);
                let trace = finish(server, server.post_json("/page/runs", &own));
                assert_eq!(server.get_json(&format!("/page/traces/{trace}/run"))["request"]["source"], own["source"]);
            });
        }
    });
    assert_eq!(server.metric(r#"runs_total{outcome="done"}"#), 61.0);
    assert_eq!(server.metric("shared_runs_total"), 59.0);
}

#[test]
fn a_full_queue_sheds_load_and_a_run_ends_with_its_last_client() {
    let server = Server::with(&["--workers", "1", "--queue", "1"]);
    let holder = send_and_wait(&server, &huge_unroll(""));
    let opt = pause_opt(&server);
    let sharer = start_long_run(&server, &huge_unroll(""));
    let waiting = server.post_json("/page/runs", &lost_hint("waits"));
    assert_eq!(waiting["progress"]["queued"], true);
    wait_until("the queue to fill", || server.metric("waiting") == 1.0);

    let shed = server.post("/api/v1/traces", &lost_hint("shed"));
    assert!(header(&shed, "retry-after").parse::<u32>().unwrap() > 0);
    assert!(refusal(shed, 429).contains("queue"));

    server.request("DELETE", &sharer).send().unwrap();
    refusal(server.get(&sharer), 404);
    assert_eq!(server.get_json(&format!("/page/runs/{}", text(&waiting["run"])))["progress"]["queued"], true);
    assert_eq!(children(&server), [opt], "one client still waits for it");

    drop(holder);
    finish(&server, waiting);
    assert_eq!(server.metric(r#"runs_total{outcome="cancelled"}"#), 1.0);
    assert!(!children(&server).contains(&opt));
}

#[test]
fn a_stopping_server_finishes_what_it_has() {
    let server = Server::with(&["--workers", "1"]);
    let holder = send_and_wait(&server, &huge_unroll(""));
    pause_opt(&server);
    thread::scope(|scope| {
        let script = scope.spawn(|| server.post_json("/api/v1/traces", &lost_hint("in hand")));
        wait_until("the request to queue", || server.metric("waiting") == 1.0);
        server.signal(libc::SIGTERM);
        wait_until("the server to say that it stops", || server.get("/healthz").status() == 503);
        assert!(refusal(server.post("/api/v1/traces", &lost_hint("late")), 503).contains("stopping"));
        drop(holder);
        assert_eq!(script.join().unwrap()["events"][0]["fate"], "dropped");
    });
    assert!(server.wait().success());
}

#[test]
fn a_ticket_carries_a_refusal_too() {
    let server = Server::with(&["--workers", "1"]);
    let holder = send_and_wait(&server, &huge_unroll(""));
    pause_opt(&server);
    let run = start_long_run(&server, &json!({"source": "define void @f() {\n  ret i32 %nothing\n}\n"}));
    drop(holder);
    wait_until("the run to end", || server.get(&run).status() != 200);
    assert_eq!(server.get(&run).json::<Value>().unwrap()["line"], 2);
}

/// Asks about a run as the page does, and gives its trace.
fn finish(server: &Server, mut status: Value) -> String {
    while status["state"] == "pending" {
        status = server.get_json(&format!("/page/runs/{}", text(&status["run"])));
    }
    text(&status["trace"])
}

/// A client that waits for its answer until it is dropped.
fn send_and_wait(server: &Server, request: &Value) -> TcpStream {
    let mut connection = TcpStream::connect(server.url("").trim_start_matches("http://")).unwrap();
    let body = request.to_string();
    write!(
        connection,
        "POST /api/v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    connection
}
