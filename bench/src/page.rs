//! The page, in a real browser.

use std::time::Instant;

use serde_json::json;
use testkit::browser::Browser;
use testkit::corpus;
use testkit::server::Server;

use crate::measure::quantile;

/// Records the time from each key press to the frame after the new step is in the document.
const STOPWATCH: &str = "
    window.times = [];
    let pressed;
    addEventListener('keydown', () => { pressed = performance.now(); }, true);
    new MutationObserver(() => {
        const start = pressed;
        pressed = undefined;
        if (start) requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - start)));
    }).observe(document.body, { subtree: true, attributeFilter: ['data-step'] });";

const TRANSFERRED: &str = "
    const entries = [...performance.getEntriesByType('navigation'), ...performance.getEntriesByType('resource')];
    return entries.reduce((sum, entry) => sum + entry.encodedBodySize, 0);";

pub fn time_to_open(url: &str) -> f64 {
    let browser = Browser::start();
    let start = Instant::now();
    browser.open(url);
    browser.wait_for(".step-panel[data-step]");
    start.elapsed().as_secs_f64()
}

pub fn steps() {
    let (server, browser) = (Server::start(), Browser::start());
    browser.resize(1440, 900);
    browser.open(&server.url("/"));
    browser.wait_for(".step-panel[data-step]");
    browser.settle();
    let bytes = browser.eval(TRANSFERRED).as_f64().expect("a number");
    println!("The first visit, with its example, transfers {:.0} kB (target 600).\n", bytes / 1e3);

    let source = corpus::unoptimized_ir(&corpus::zlib_file("inflate.c"), 22, "O2");
    let id = server.trace(&json!({ "source": source, "track": ["trip-counts", "blocks"] }));
    println!("| tab | steps of `inflate` | median ms | 95th percentile ms (target 50) |\n| --- | --: | --: | --: |");
    for (key, tab) in [("1", "CFG"), ("2", "Loops"), ("3", "Metadata"), ("4", "IR")] {
        browser.open(&server.url(&format!("/t/{id}")));
        browser.wait_for(".step-panel[data-step]");
        browser.press("/");
        browser.type_into("dialog input", "inflate");
        browser.settle();
        browser.press("\u{e007}");
        for keys in [key, "g"] {
            browser.settle();
            browser.press(keys);
        }
        browser.settle();
        browser.eval(STOPWATCH);
        const STEPS: usize = 50;
        let recorded = || serde_json::from_value::<Vec<f64>>(browser.eval("return times")).expect("numbers");
        for done in 0..STEPS {
            browser.press("j");
            browser.wait_until("the step is drawn", || recorded().len() > done);
            browser.settle();
        }
        println!("| {tab} | {STEPS} | {:.0} | {:.0} |", quantile(recorded(), 0.5), quantile(recorded(), 0.95));
    }
}
