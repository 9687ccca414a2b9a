//! Small inputs on which tracing can outgrow LLVM, and the server's memory under the worst of them.

use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use serde_json::json;
use testkit::server::Server;
use testkit::{corpus, llvm_tool, passtrail, shapes};

use crate::files::AS_THE_PAGE;
use crate::measure;

const CAP: Duration = Duration::from_secs(60);

/// A name, the program of a size, the larger of its two sizes, and `passtrail trace`'s flags.
type Shape = (&'static str, fn(usize) -> String, usize, &'static [&'static str]);

const SHAPES: &[Shape] = &[
    ("loops, as the page", shapes::loops, 2000, &AS_THE_PAGE),
    ("loops", shapes::loops, 1000, &[]),
    ("nest", shapes::nest, 200, &[]),
    ("hints", shapes::hints, 5000, &[]),
];

pub fn by_cpu_time() {
    println!("| shape | N | opt, CPU s | trace, CPU s | ratio (target 4) |\n| --- | --: | --: | --: | --: |");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let [source, input, output] = ["shape.c", "shape.ll", "output"].map(|name| folder.path().join(name));
    let opt = llvm_tool(22, "opt").get_program().to_owned();
    for &(name, program, largest, flags) in SHAPES {
        for size in [largest / 10, largest] {
            fs::write(&source, program(size)).expect("a writable folder");
            fs::write(&input, corpus::unoptimized_ir(&source, 22, "O2")).expect("a writable folder");
            let plain =
                measure::run(Command::new(&opt).args(["-S", "-passes=default<O2>", "-o"]).args([&output, &input]), CAP);
            let traced =
                measure::run(passtrail().arg("trace").args(flags).arg("--output").args([&output, &input]), CAP);
            if traced.capped || plain.capped {
                println!("| {name} | {size} | {:.2} | | stopped after {} s |", plain.cpu, CAP.as_secs());
            } else {
                println!("| {name} | {size} | {:.2} | {:.2} | {:.1} |", plain.cpu, traced.cpu, traced.cpu / plain.cpu);
            }
        }
    }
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
    println!("`chain 300` gives a report of {} MiB, and the server's peak is {} MiB. {ending}", sent >> 20, peak >> 10);
}
