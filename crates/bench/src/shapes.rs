//! Small inputs on which tracing can outgrow LLVM, and the server's memory under the worst of them.

use std::io;
use std::time::Duration;

use serde_json::json;
use testkit::server::Server;
use testkit::shapes;

use crate::files::{AS_THE_PAGE, Input};
use crate::{measure, summary};

/// A name, the program of a size, the larger of its two sizes, and `passtrail trace`'s flags.
type Shape = (&'static str, fn(usize) -> String, usize, &'static [&'static str]);

const SHAPES: &[Shape] = &[
    ("loops, as the page", shapes::loops, 2000, &AS_THE_PAGE),
    ("loops", shapes::loops, 1000, &[]),
    ("nest", shapes::nest, 200, &[]),
    ("hints", shapes::hints, 5000, &[]),
    ("switch, as the page", shapes::switch, 2000, &AS_THE_PAGE),
    ("block, as the page", shapes::block, 1000, &AS_THE_PAGE),
    ("globals, as the page", shapes::globals, 3000, &AS_THE_PAGE),
    ("assumes, as the page", shapes::assumes, 1000, &AS_THE_PAGE),
];

pub fn by_cpu_time() {
    println!("| shape | N | opt, CPU s | trace, CPU s | ratio |\n| --- | --: | --: | --: | --: |");
    let mut worst = (0.0, String::new());
    for &(name, program, largest, flags) in SHAPES {
        for size in [largest / 10, largest] {
            let input = Input::from_c("shape.c", &program(size));
            let plain = measure::run(&mut input.opt(), measure::UNCAPPED);
            let traced = measure::run(&mut input.trace(flags), Duration::from_secs_f64(10.0 + 5.0 * plain.wall));
            if traced.capped {
                println!("| {name} | {size} | {:.2} | stopped after {:.0} s | over 5 |", plain.cpu, traced.wall);
                worst = (f64::INFINITY, format!("over 5x, on {name}, {size}"));
                continue;
            }
            let ratio = traced.cpu / plain.cpu;
            println!("| {name} | {size} | {:.2} | {:.2} | {ratio:.1} |", plain.cpu, traced.cpu);
            if ratio > worst.0 {
                worst = (ratio, format!("{ratio:.1}x, on {name}, {size}"));
            }
        }
    }
    summary::add("shapes", "generated C against plain `opt`, CPU time, at worst", "4x", worst.1);
}

/// With the default limits. Sixteen clients ask for the report and stop reading, and a last one reads it all.
pub fn server_memory() {
    let server = Server::spawn(Server::command().env_remove("PASSTRAIL_MAX_TIME"));
    let report = server.post_json("/api/v1/traces", &json!({"source": shapes::chain(300)}));
    let link = server.post_json("/api/v1/snapshots", &json!({"trace": report["id"]}));
    let path = format!("/api/v1/snapshots/{}", link["id"].as_str().expect("an id"));
    let _stalled: Vec<_> = (0..16).map(|_| server.get(&path)).collect();
    let sent = io::copy(&mut server.get(&path), &mut io::sink()).expect("a whole answer");

    let peak = measure::peak_kilobytes(&server.process_id().to_string()).expect("a running server");
    let ending = report["failure"]["message"].as_str().unwrap_or("The run was completed.");
    println!("The report has {} MiB. {ending}", sent >> 20);
    let (what, bound) =
        ("a server's peak memory, with 16 clients stalled", "[its bound](operations.md#what-a-run-can-cost)");
    summary::add("chain", what, bound, format!("{} MiB", peak >> 10));
}
