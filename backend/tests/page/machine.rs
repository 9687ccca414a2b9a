//! Machine code, the Assembly tab and "Did it matter?".

use testkit::server::Server;

use crate::*;

#[test]
fn a_hint_is_followed_to_its_instruction_and_weighed() {
    let server = Server::start();
    let source = include_str!("../../../crates/gallery/inputs/nontemporal-stores.c");
    let request = json!({"source": source, "target": "x86_64-unknown-linux-gnu", "codegen_if_target": true});
    let browser = visit_trace(&server, &request);
    browser.click_text(HEADLINE, "movss");
    browser.wait_for_text(CURRENT_STEP, "x86-isel");

    browser.click("#tab-IR");
    browser.wait_for_text(".ir-diff .line.lit", "MOVSSmr");
    browser.click("#tab-CFG");
    browser.wait_for_text(".graph", "bb.0");
    browser.click("#tab-Loops");
    browser.wait_for_text(".loop-nest", "unroll.disable");
    browser.click("#tab-Assembly");
    browser.wait_for_text(".ir-diff .line.lit", "movss");

    // Without the hint, plain x86-64 stores the float just the same.
    browser.click(".selection > div > .did-it-matter");
    browser.wait_for_text("dialog.matter", "the machine code is the same");
    browser.click("dialog.matter > button");

    browser.click_text(".ir-diff .t-metadata", "unroll.disable");
    browser.wait_for_text(SELECTION, "unroll.disable");
    browser.click(".selection > div > .did-it-matter");
    browser.wait_for_text("dialog.matter .machine-loops", "an estimated");
    assert_eq!(browser.console_errors(), [""; 0]);
}
