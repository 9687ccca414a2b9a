use serde_json::json;

use super::{Page, request};

#[test]
fn a_question_of_what_if_takes_one_click() {
    let page = Page::start();
    picks_a_policy(&page);
    turns_off_a_pass_run(&page);
    compares_two_versions(&page);
    finds_the_version_that_changed_a_fate(&page);
    restores_and_reduces_a_drop(&page);
}

/// In the final IR of the trace in view.
fn loads(Page { browser, server }: &Page) -> usize {
    let url = browser.url();
    let trace = url.split("/t/").nth(1).unwrap().split('?').next().unwrap();
    let bytes = server.get(&format!("/page/traces/{trace}/trail")).bytes().unwrap();
    let trail = trail::Trail::open(bytes.to_vec()).unwrap();
    trail.module_text(trail.last_step().unwrap()).unwrap().matches("load i32").count()
}

fn picks_a_policy(page @ Page { browser, .. }: &Page) {
    page.show(&request("findings/split-loop-unrolled-twice"), "step=1");
    assert_eq!(loads(page), 16);
    browser.press("0");
    browser.click_text(".graph .badge > text", "unroll.count");
    browser.click_text(".policies button", "Only the inner loop");
    browser.wait_for_text(".compare .run", "llvm.loop.unroll.count:split=inner");
    browser.wait_for_text(".compare .function summary", "the code differs");
    let copies = |side| browser.texts(side).iter().filter(|line| line.contains("load i32")).count();
    assert_eq!(copies(".final-diff .removed") - copies(".final-diff .added"), 12);
    browser.click(".compare .run:last-child button");
    browser.wait_for(".step-panel[data-step]");
    assert_eq!(loads(page), 4);
}

fn turns_off_a_pass_run(page @ Page { browser, .. }: &Page) {
    page.show(&request("fates/switch-latch-drops-loop-hint"), "");
    browser.click_text(".whatif button", "Turn off");
    let row = browser.wait_for_text(".compare .fates tbody tr", "dropped by simplifycfg");
    assert!(row.contains("kept"), "{row}");

    page.show(&request("fates/switch-latch-drops-loop-hint"), "");
    browser.click_text(".whatif button", "Edit from here");
    assert!(browser.value("textarea").contains("icmp eq i32 %tok, 32"));
}

fn compares_two_versions(page @ Page { browser, .. }: &Page) {
    let mut on_19 = request("fates/sunk-store-loses-tags");
    on_19["llvm"] = json!(19);
    page.show(&on_19, "");
    browser.click_text("header button", "Compare");
    browser.type_into(".rules input", "tbaa:lost=restore\u{e007}");
    browser.wait_for_text(".rules [role=alert]", "lost is not a rule's occasion");
    browser.fill(".rules input", "");
    browser.choose(".rerun select[name=llvm]", "LLVM 22");
    browser.click_text(".rerun button", "Run and compare");
    browser.wait_for_text(".compare .fates td:nth-of-type(1)", "dropped by mldst-motion");
    browser.wait_for_text(".compare .fates td:nth-of-type(2)", "merged");
    browser.wait_for_text(".compare .parting", "mldst-motion");
    browser.click(".compare .fates .fate-dropped");
    browser.wait_for(".graph .badge.lit.fate-dropped");
}

fn finds_the_version_that_changed_a_fate(page @ Page { browser, .. }: &Page) {
    page.show(&request("fates/sunk-store-loses-tags"), "");
    browser.click_text("header button", "Compare");
    browser.click_text(".versions button", "Run on every version");
    browser.wait_for_text(".versions td.changed", "changed");
    browser.click_text(".versions td button", "dropped");
    browser.wait_for(".step-panel[data-step]");
}

fn restores_and_reduces_a_drop(Page { browser, .. }: &Page) {
    browser.click_text(".whatif button", "Which function?");
    browser.wait_for_text(".whatif .notice", "called from");
    browser.click_text(".whatif button", "Reduce");
    browser.wait_for_text("dialog .reduced", "RUN: opt");
    browser.click("dialog [aria-label=Close]");
    browser.click_text(".whatif button", "Restore it");
    browser.wait_for_text(".whatif .notice:not(.backtrace)", "only its annotations differ");
    browser.click_text(".whatif button", "See both runs");
    browser.wait_for_text(".compare .run", "dropped=restore");
}
