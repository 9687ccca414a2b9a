//! The server, as its users and its operator meet it: a real process, with real LLVM and real databases.

mod api;
mod deployment;
mod durability;
mod guards;
mod health;
mod jail;
mod limits;
mod links;
mod load;
mod openapi;
mod replicas;
mod salvage;
mod store;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use reqwest::blocking::Response;
use serde_json::{Value, json};
use testkit::server::Server;

/// A request in which simplifycfg drops a loop's hint. `mark` goes in a comment, and makes it a trace of its own.
fn lost_hint(mark: impl std::fmt::Display) -> Value {
    json!({"source": format!("{}; {mark}\n", case("fates/switch-latch-drops-loop-hint")), "passes": "simplifycfg"})
}

/// A request that LLVM would need hours and terabytes for.
fn huge_unroll(mark: impl std::fmt::Display) -> Value {
    let source = case("fates/unroll-count-consumed").replace("count\", i32 4", "count\", i32 100000000");
    json!({"source": format!("{source}; {mark}\n"), "passes": "instcombine,loop-unroll"})
}

fn case(name: &str) -> String {
    fs::read_to_string(testkit::in_checkout(&format!("fixtures/cases/{name}/input.ll"))).unwrap()
}

/// Traces and shares, and gives the snapshot's id.
fn share(server: &Server, request: &Value) -> String {
    text(&server.post_json("/api/v1/snapshots", &json!({"trace": server.trace(request)}))["id"])
}

fn snapshot(server: &Server, id: &str) -> Value {
    server.get_json(&format!("/api/v1/snapshots/{id}"))
}

/// Starts a long run as the page does, and gives the path at which to ask about it.
fn start_long_run(server: &Server, request: &Value) -> String {
    let status = server.post_json("/page/runs", request);
    assert_eq!(status["state"], "pending");
    format!("/page/runs/{}", text(&status["run"]))
}

/// Checks that a response is a problem with this status, and gives its detail.
#[track_caller]
fn refusal(response: Response, status: u16) -> String {
    let (given, kind) = (response.status(), header(&response, "content-type"));
    let body = response.text().unwrap();
    assert_eq!((given.as_u16(), kind.as_str()), (status, "application/problem+json"), "{body}");
    text(&serde_json::from_str::<Value>(&body).unwrap()["detail"])
}

fn header(response: &Response, name: &str) -> String {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap()).into()
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).into()
}

fn sqlite_in(folder: &Path) -> String {
    format!("sqlite://{}", folder.join("a store?.db").display())
}

fn store_command(database: &str, arguments: &[&str]) -> Output {
    testkit::passtrail().arg("store").args(arguments).args(["--database", database]).output().unwrap()
}

fn without_llvm(command: &mut Command) -> &mut Command {
    command.env("PASSTRAIL_TOOLCHAINS", "/no/llvm/here")
}

/// The processes that the server has started and not yet reaped.
fn children(server: &Server) -> Vec<u32> {
    let parent = format!("PPid:\t{}\n", server.process_id());
    let processes =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    processes.filter(|&process| status_of(process).contains(&parent)).collect()
}

/// Waits for the server to be running `opt` in a jail, and gives that process.
fn jailed_opt(server: &Server) -> u32 {
    let mut found = None;
    testkit::server::wait_until("a jailed opt", || {
        let is_it = |status: String| status.starts_with("Name:\topt") && status.contains("NoNewPrivs:\t1");
        found = children(server).into_iter().find(|&process| is_it(status_of(process)));
        found.is_some()
    });
    found.unwrap()
}

/// Stops the server's `opt`, so that it holds its worker for as long as the test likes and never reaches a limit.
fn pause_opt(server: &Server) -> u32 {
    let opt = jailed_opt(server);
    // SAFETY: a plain system call, on a process that this test's server runs for this test's request.
    unsafe { libc::kill(opt as i32, libc::SIGSTOP) };
    opt
}

fn status_of(process: u32) -> String {
    fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default()
}
