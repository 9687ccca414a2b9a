//! Machine code, the Assembly tab and "Did it matter?".

use testkit::browser::Key;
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
    browser.wait_for_text(".this-step", "x86-isel");
    let offered = browser.text(".inspector");
    assert!(["Turn off", "Edit from here", "Reduce"].iter().all(|action| !offered.contains(action)), "{offered}");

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
    browser.click("dialog.matter > button");

    // From a line of source to its instructions, and from an instruction back to its line.
    let number = source.lines().position(|line| line.contains("__builtin_nontemporal_store(")).unwrap() + 1;
    browser.click("#tab-Source");
    browser.click_text(&format!(".source-line[data-line='{number}'] .chip"), "asm");
    browser.wait_for_text(SELECTION, &format!("Line {number}"));
    browser.wait_for_text(".ir-diff .line.lit", "mov");
    browser.press(&Key::Escape);
    browser.wait_for_count(".ir-diff .line.lit", 0);
    browser.click_text(".ir-diff .t-comment", &format!("line {number}"));
    browser.wait_for_text(".card.selection", "__builtin_nontemporal_store");
    browser.click("#tab-Source");
    browser.wait_for_text(".source-line.lit", "__builtin_nontemporal_store");
    assert_eq!(browser.console_errors(), [""; 0]);
}
