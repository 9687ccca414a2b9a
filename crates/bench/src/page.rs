//! The page, in a real browser.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::browser::{Browser, Key};
use testkit::corpus;
use testkit::server::Server;

use crate::measure::quantile;
use crate::summary;

/// For each key press or click, records the time to the end of the frame after the page's last change.
const STOPWATCH: &str = "
    window.times = [];
    const drawn = () => document.querySelector('.step-panel')?.dataset.step;
    let start, before, index = -1;
    for (const type of ['keydown', 'click']) {
        addEventListener(type, () => { [start, before] = [performance.now(), drawn()]; index++; }, true);
    }
    new MutationObserver(() => {
        if (!start || !drawn() || drawn() == before) return;
        requestAnimationFrame(() => setTimeout(() => { times[index] = performance.now() - start; }));
    }).observe(document.body, { subtree: true, attributes: true, childList: true, characterData: true });";

/// A click with no press before it, so that the page has had no warning.
const JUMP: &str = "document.querySelector('.step-row[aria-current] + .step-row').click()";
/// The least time between steps. The next also waits until the page is idle.
const PAUSE: Duration = Duration::from_millis(100);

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
    summary::add("page", "the first visit with its example, compressed", "600 kB", format!("{:.0} kB", bytes / 1e3));

    let source = corpus::unoptimized_ir(&corpus::zlib_file("inflate.c"), 22, "O2");
    let request = json!({ "source": source, "track": ["trip-counts", "blocks"] });
    println!("| tab | steps of `inflate` | by key: median ms, 95th percentile ms (target 50) | by a jump |");
    println!("| --- | --: | --- | --- |");
    let mut worst = [0.0_f64; 2];
    for (key, tab) in [("1", "CFG"), ("2", "Loops"), ("3", "Metadata"), ("4", "IR")] {
        let by_key = time_steps(&browser, &request, key, || browser.press("j"));
        let by_jump = time_steps(&browser, &request, key, || drop(browser.eval(JUMP)));
        let cell = |times: &[f64]| format!("{:.0}, {:.0}", quantile(times.into(), 0.5), quantile(times.into(), 0.95));
        println!("| {tab} | {} | {} | {} |", by_key.len(), cell(&by_key), cell(&by_jump));
        worst = [worst[0].max(quantile(by_key, 0.95)), worst[1].max(quantile(by_jump, 0.95))];
    }
    let measured = format!("{:.0} ms by key, {:.0} by [a jump](#the-page)", worst[0], worst[1]);
    summary::add("page", "a step change on `inflate`, 95th percentile, in the slowest tab", "50 ms", measured);
}

/// Goes through every step that changed `inflate`, in the tab of this key. The server is new, so it has nothing cached.
fn time_steps(browser: &Browser, request: &Value, tab: &str, advance: impl Fn()) -> Vec<f64> {
    let server = Server::start();
    browser.open(&server.url(&format!("/t/{}", server.trace(request))));
    browser.wait_for(".step-panel[data-step]");
    browser.press("/");
    browser.type_into("dialog input", "inflate");
    for keys in [&*Key::Enter, tab, "g"] {
        browser.settle();
        browser.press(keys);
    }
    let position = browser.wait_for_text(".steps .position", "0 of ");
    let steps: usize = position.rsplit(' ').next().and_then(|count| count.parse().ok()).expect("a number of steps");
    browser.settle();
    browser.eval(STOPWATCH);
    let recorded = || serde_json::from_value::<Vec<f64>>(browser.eval("return times")).expect("numbers");
    for done in 0..steps {
        advance();
        std::thread::sleep(PAUSE);
        browser.wait_until("the step is drawn", || recorded().len() > done);
        browser.settle();
    }
    recorded()
}
