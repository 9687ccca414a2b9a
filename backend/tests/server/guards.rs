//! Refusals that come before any work: other sites, size and rate.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;
use testkit::server::Server;

use crate::{header, lost_hint, refusal};

#[test]
fn other_sites_may_link_here_and_do_nothing_else() {
    let server = Server::start();
    let send = |method, path, headers: &[(&str, &str)]| {
        let request =
            headers.iter().fold(server.request(method, path), |request, &(name, value)| request.header(name, value));
        request.json(&lost_hint("")).send().unwrap()
    };
    let foreign: [&[_]; 6] = [
        &[("origin", "https://other.example")],
        &[("origin", "http://127.0.0.1:1")],
        &[("origin", "null")],
        &[("sec-fetch-site", "same-site")],
        &[("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate"), ("sec-fetch-dest", "iframe")],
        &[("host", "rebound.example"), ("origin", "http://rebound.example"), ("sec-fetch-site", "same-origin")],
    ];
    for headers in foreign {
        refusal(send("POST", "/api/v1/traces", headers), 403);
        refusal(send("GET", "/page/toolchains", headers), 403);
    }

    let link = [("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate"), ("sec-fetch-dest", "document")];
    assert_eq!(send("GET", "/", &link).status(), 200);
    refusal(send("POST", "/api/v1/traces", &link), 403);
    assert_eq!(send("POST", "/api/v1/traces", &[("origin", &server.url(""))]).status(), 200);
    assert_eq!(send("GET", "/", &[("host", "localhost:9000")]).status(), 200);
}

#[test]
fn every_response_has_a_strict_policy() {
    let server = Server::start();
    for path in ["/", "/assets/style.css", "/nothing"] {
        let response = server.get(path);
        let policy = header(&response, "content-security-policy");
        for rule in ["default-src 'none';", "script-src 'self' 'wasm-unsafe-eval';", "frame-ancestors 'none'"] {
            assert!(policy.contains(rule), "{rule} in {policy}");
        }
        assert_eq!(header(&response, "x-content-type-options"), "nosniff");
        assert_eq!(header(&response, "access-control-allow-origin"), "");
    }
}

#[test]
fn a_large_input_is_refused_before_it_is_sent() {
    let server = Server::start();
    assert_eq!(server.get_json("/page/server")["max_input_bytes"], 8 << 20);
    let mut connection = TcpStream::connect(server.url("").trim_start_matches("http://")).unwrap();
    connection
        .write_all(b"POST /api/v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000000\r\n\r\n")
        .unwrap();
    assert!(BufReader::new(connection).lines().next().unwrap().unwrap().starts_with("HTTP/1.1 413"));
}

#[test]
fn sizes_are_limited_as_stated() {
    let server = Server::with(&["--max-input", "4KiB", "--max-trace", "64KiB"]);
    let of_size = |bytes: usize| lost_hint("\"".repeat(bytes - lost_hint("")["source"].as_str().unwrap().len()));
    server.trace(&of_size(4096));
    assert!(refusal(server.post("/api/v1/traces", &of_size(4097)), 413).contains("4 KiB"));
    refusal(server.post("/page/runs", &of_size(4097)), 413);

    // A client that sends it all before it listens still gets the reason.
    let flood = || vec![b' '; 30 << 20];
    refusal(server.request("POST", "/api/v1/traces").body(flood()).send().unwrap(), 413);
    let chunked = reqwest::blocking::Body::new(std::io::Cursor::new(flood()));
    assert!(refusal(server.request("POST", "/page/traces").body(chunked).send().unwrap(), 413).contains("64 KiB"));

    let small = Server::with(&["--max-trace", "8KiB"]);
    let source = crate::case("fates/unroll-count-consumed").replace("count\", i32 4", "count\", i32 512");
    let report = small.post_json("/api/v1/traces", &json!({"source": source, "passes": "loop-unroll,instsimplify"}));
    assert_eq!(report["failure"]["kind"], "size");
}

#[test]
fn each_address_has_its_own_rate() {
    let post_as = |server: &Server, forwarded: &str| {
        server.request("POST", "/api/v1/snapshots").header("x-forwarded-for", forwarded).body("{").send().unwrap()
    };
    let proxied = Server::with(&["--rate", "1", "--behind-proxy"]);
    refusal(post_as(&proxied, "192.0.2.1"), 400);
    let limited = post_as(&proxied, "192.0.2.99, 192.0.2.1");
    assert!((1..=61).contains(&header(&limited, "retry-after").parse::<u32>().unwrap()));
    assert!(refusal(limited, 429).contains("rate"));
    refusal(post_as(&proxied, "192.0.2.2"), 400);

    let direct = Server::with(&["--rate", "1"]);
    refusal(post_as(&direct, "192.0.2.1"), 400);
    refusal(post_as(&direct, "192.0.2.2"), 429);
    assert_eq!(direct.get("/healthz").status(), 200);
}
