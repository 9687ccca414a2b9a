//! What-if actions after a failure, and the policies side by side.

use testkit::server::Server;

use crate::*;

/// The next request whose address holds `window.refused` fails.
const GATE: &str = "const fetch = window.fetch;
    window.fetch = request => window.refused && request.url.includes(window.refused)
        ? (window.refused = null, Promise.reject(new window.TypeError())) : fetch(request);";

#[test]
fn each_action_can_be_retried_and_says_what_differs() {
    let server = Server::start();
    let browser = visit_trace(&server, &request("found/inlining-splits-shared-id", "always-inline"));
    browser.eval(GATE);
    let refuse = |route: &str| browser.call("window.refused = arguments[0]", &[route]);

    refuse("/restore");
    browser.click_text(".whatif button", "Restore it");
    browser.wait_for_text(".whatif .notice.error", "did not answer");
    browser.click_text(".whatif button", "Restore it");
    browser.wait_for_text(".whatif .notice", "only its annotations differ");
    assert_eq!(browser.count(".notice.error"), 0);

    refuse("/compare/");
    browser.click_text(".whatif button", "See both runs");
    browser.click(".compare .retry");
    browser.wait_for_text(".final-diff .removed", "inert");
    browser.click(".compare > .stack > details > summary");
    browser.click_text(".rerun button", "Run and compare");
    browser.wait_for_text(".rerun .notice.error", "This is the run in view");

    // A rule's step offers nothing that would fail, and a restored run is compared with the stock one.
    browser.click(".compare .run:last-child button");
    browser.click_text(".whatif button", "leaving it dropped");
    browser.wait_for_text(".whatif .notice", "only its annotations differ");
    browser.click(".step-row.altered");
    browser.wait_for_text(".this-step h2", "rule");
    assert_eq!(browser.texts(".whatif button"), ["Edit from here"]);
    refuse("/resume/");
    browser.click_text(".whatif button", "Edit from here");
    browser.wait_for(".whatif .notice.error");
    browser.click_text(".whatif button", "Edit from here");
    assert!(browser.value(EDITOR).contains("The IR after step"));

    let split = server.trace(&request("findings/split-loop-unrolled-twice", "loop-simplify,loop-unroll"));
    browser.open(&server.url(&format!("/t/{split}?step=1&function=0")));
    browser.click_text(".graph .badge > text", "unroll.count");
    browser.click("button.all-policies");
    browser.wait_for_count(".policy .ending", 5);
    let holders = "return [...document.querySelectorAll('.policy .decided')]
        .map(tree => [...tree.querySelectorAll('div')].map(loop => +!!loop.querySelector('.has-it')).join(''))";
    assert_eq!(browser.eval(holders), json!(["11", "00", "01", "10", "01"]));
    browser.wait_for_text(".policy:first-child .grave", "loop-unroll");
    browser.click_text(".policy:nth-child(3) button", "Explore");
    browser.wait_for_text(".strip.altered", "split=inner");
}
