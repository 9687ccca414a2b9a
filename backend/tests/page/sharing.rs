//! Permalinks, as the page makes and opens them.

use testkit::browser::Key;
use testkit::server::Server;

use crate::*;

#[test]
fn a_snapshot_reopens_at_its_step_and_selection_without_its_toolchain() {
    let folder = tempfile::tempdir().unwrap();
    let database = format!("sqlite://{}", folder.path().join("store.db").display());
    let server = Server::with(&["--database", &database]);
    let mut altered = request("findings/split-loop-unrolled-twice", "loop-simplify,loop-unroll");
    altered["rules"] = json!(["llvm.loop.unroll.*:split=inner"]);
    let browser = visit_trace(&server, &altered);
    browser.wait_for_text(".strip.altered", "llvm.loop.unroll.*:split=inner");
    browser.wait_for(".track .mark.altered");
    browser.wait_for_text(".status .expiry", "24 hours");

    // Somewhere other than where the trace opens by itself.
    browser.click_text(".track .label", "demo.tag");
    browser.click(".step-row.altered");
    browser.wait_for_text(CURRENT_STEP, "rule");
    browser.press("3");
    let step = current_step(&browser);

    browser.click(".show-share");
    browser.wait_for_text("dialog", "for good");
    browser.click("dialog .confirm");
    let link = browser.value("dialog .permalink");
    let path = link.strip_prefix(&server.url("")).unwrap().to_owned();
    browser.press(&Key::Escape);
    browser.wait_for(".strip.snapshot");
    assert_eq!(browser.count(".status .expiry"), 0);

    browser.choose(".strip.snapshot select", "LLVM 19");
    browser.wait_for_text(".status", "LLVM 19");
    assert_eq!(browser.count(".strip.snapshot"), 0);

    drop(server);
    let server =
        Server::spawn(Server::command().args(["--database", &database]).env("PASSTRAIL_TOOLCHAINS", "/no/llvm"));
    browser.open(&server.url(&path));
    wait_for_step(&browser, step);
    browser.wait_for_text(SELECTION, "demo.tag");
    browser.wait_for_text("[role=tab][aria-selected=true]", "Metadata");
    browser.wait_for_text(".strip.snapshot", "LLVM 22");
    browser.wait_for(".strip.altered");
    assert_eq!(browser.url(), server.url(&path));

    browser.click(".strip.snapshot .trail-file");
    assert!(trail::Trail::open(fs::read(browser.downloaded(".trail")).unwrap()).is_ok());
    browser.click_text(".strip.snapshot button", "Markdown");
    browser.wait_for_text(".strip.snapshot", "Copied");
    browser.click(".strip.snapshot .edit");
    assert_eq!(browser.value(EDITOR), altered["source"]);
}

/// A browser gives `navigator.clipboard` only to HTTPS and to loopback, and a classroom's server is neither.
#[test]
fn a_link_is_copied_on_plain_http() {
    let server = Server::with(&["--public-url", "http://classroom.test"]);
    let trace = server.trace(&request("fates/switch-latch-drops-loop-hint", "simplifycfg"));
    let browser = Browser::start();
    browser.open(&server.url(&format!("/t/{trace}")).replace("127.0.0.1", "classroom.test"));
    assert_eq!(browser.eval("return isSecureContext"), false);
    browser.click(".show-share");
    browser.click("dialog .confirm");
    let link = browser.value("dialog .permalink");
    browser.click_text("dialog button", "Copy");
    browser.wait_for_text("dialog", "Copied");
    browser.press(&Key::Escape);

    browser.click(".strip.snapshot .edit");
    browser.type_into(EDITOR, &format!("{}v", char::from(Key::Control)));
    assert!(browser.value(EDITOR).contains(&link), "the clipboard should have held {link}");
}
