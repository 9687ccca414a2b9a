//! Several servers on one real PostgreSQL.

use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};
use testkit::postgres::Postgres;
use testkit::server::{Server, wait_until};

use crate::{children, huge_unroll, lost_hint, pause_opt, refusal, share, snapshot, start_long_run, store, text};

#[test]
fn replicas_share_links_and_runs_and_outlast_their_database() {
    let mut postgres = Postgres::create();
    let url = postgres.url();
    let [first, second] = started_together(&url);

    let link = share(&first, &lost_hint("first"));
    assert_eq!(snapshot(&second, &link)["source"], lost_hint("first")["source"]);
    let made_elsewhere =
        json!({"trace": second.trace(&lost_hint("second")), "compare": first.trace(&lost_hint("third"))});
    let other = text(&first.post_json("/api/v1/snapshots", &made_elsewhere)["id"]);
    assert_eq!(snapshot(&second, &other), snapshot(&first, &other));
    assert!(second.get(&format!("/s/{link}")).text().unwrap().contains("simplifycfg dropped"));

    let run = start_long_run(&first, &huge_unroll(""));
    wait_until("progress from the other replica", || second.get_json(&run)["progress"]["steps"] != 0);
    let opt = pause_opt(&first);
    assert_eq!(second.request("DELETE", &run).send().unwrap().status(), 204);
    wait_until("the run to end", || !children(&first).contains(&opt));

    postgres.stop();
    thread::scope(|scope| {
        scope.spawn(|| refusal(first.get("/healthz"), 503));
        assert!(refusal(second.post("/api/v1/snapshots", &made_elsewhere), 503).contains("database"));
    });
    postgres.start();
    assert_eq!(snapshot(&first, &link)["source"], lost_hint("first")["source"]);

    store::moves_both_ways(&url, &second, &link);
    let unshared = first.trace(&lost_hint("unshared"));
    let _sweeper = Server::with(&["--database", &url, "--keep", "1s"]);
    wait_until("the trace to expire", || second.get(&format!("/page/traces/{unshared}/run")).status() == 404);
    assert_ne!(snapshot(&first, &other)["compare"], Value::Null);
}

/// Both meet an empty database at the same moment, as in a first `docker compose up`.
fn started_together(url: &str) -> [Server; 2] {
    thread::scope(|scope| {
        let rivals = [(); 2].map(|()| scope.spawn(|| drop(Server::with(&["--database", url]))));
        rivals.into_iter().for_each(|rival| rival.join().unwrap());
    });
    [(); 2].map(|()| Server::with(&["--database", url]))
}

#[test]
fn an_unreachable_database_is_named_without_its_password() {
    // The port is the test's own, and whoever connects is dropped at once.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().for_each(drop));
    let output =
        Server::command().args(["--database", &format!("postgres://me:hunter2@{address}/db")]).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr.contains(&format!("postgres://{address}/db")) && !stderr.contains("hunter2"), "{stderr}");
}

#[test]
#[cfg(feature = "tls")]
fn postgres_is_reached_over_tls_and_its_certificate_is_checked() {
    let mut postgres = Postgres::create();
    let certificate = postgres.require_tls();
    postgres.stop();
    postgres.start();
    let by_name = postgres.url().replace("127.0.0.1", "localhost");
    let verified = |url: &str| format!("{url}?sslmode=verify-full&sslrootcert={}", certificate.display());

    let link = share(&Server::with(&["--database", &verified(&by_name)]), &lost_hint(""));
    assert_eq!(snapshot(&Server::with(&["--database", &postgres.url()]), &link)["source"], lost_hint("")["source"]);
    for (url, cause) in [
        (format!("{by_name}?sslmode=disable"), "no encryption"),
        (format!("{by_name}?sslmode=verify-full"), "certificate"),
        (verified(&postgres.url()), "certificate"),
    ] {
        let told = String::from_utf8(crate::store_command(&url, &["export", "-"]).stderr).unwrap();
        assert!(told.contains(cause), "{url}: {told}");
    }
}
