//! The page in a real browser, and the answers that the server gives it, on real LLVM.
#![cfg(feature = "page")]

mod answers;
mod drafts;
mod editing;
mod exploring;
mod large;
mod machine;
mod sharing;
mod stepping;
mod whatif;

use std::fs;

use serde_json::{Value, json};
use testkit::browser::Browser;
use testkit::server::Server;

const EDITOR: &str = ".editor-pane textarea";
const CURRENT_STEP: &str = ".step-row[aria-current] .pass";
const SELECTION: &str = ".inspector .selection h2";
const HEADLINE: &str = ".headline";

/// The input of an acceptance case, such as `fates/dead-loop-deleted/input.ll`.
fn case(path: &str) -> String {
    fs::read_to_string(testkit::in_checkout(&format!("fixtures/cases/{path}"))).unwrap()
}

fn request(name: &str, passes: &str) -> Value {
    json!({"source": case(&format!("{name}/input.ll")), "passes": passes})
}

/// A browser at the front page, once its example has been traced.
fn visit(server: &Server) -> Browser {
    let browser = Browser::start();
    browser.open(&server.url("/"));
    browser.wait_for(HEADLINE);
    browser
}

/// A browser at a trace of its own.
fn visit_trace(server: &Server, request: &Value) -> Browser {
    let browser = Browser::start();
    browser.open(&server.url(&format!("/t/{}", server.trace(request))));
    browser.wait_for(CURRENT_STEP);
    browser
}

fn paste_and_run(browser: &Browser, source: &str, passes: &str) {
    if browser.count(EDITOR) == 0 {
        browser.click(".top .edit");
    }
    browser.fill(EDITOR, source);
    browser.fill("#pipeline", passes);
    browser.click(".top .run");
    browser.settle();
}

fn wait_for_step(browser: &Browser, step: u64) {
    browser
        .wait_until(&format!("step {step}"), || browser.texts(".step-row[aria-current] .number") == [step.to_string()]);
    browser.settle();
}

fn current_step(browser: &Browser) -> u64 {
    browser.settle();
    browser.text(".step-row[aria-current] .number").parse().unwrap()
}
