//! The user's text and settings, through everything that could lose or mistake them.

use testkit::browser::Key;
use testkit::server::Server;

use crate::*;

const OWN: &str = "int own(void) {\n  return N;\n}\n";

#[test]
fn no_text_is_lost_and_no_setting_hides() {
    let server = Server::start();
    let browser = visit(&server);

    // A misspelt rule stops the run, and a quoted flag is one flag.
    browser.click(".top .edit");
    browser.fill(EDITOR, OWN);
    browser.fill("#flags", "-DN=\"1 + 2\"");
    browser.fill(".rules input", "tbaa:droped=restore");
    browser.click(".top .run");
    browser.wait_for_text(".editor-pane > .notice.error", "Nothing was run");
    browser.fill(".rules input", "");
    browser.click(".top .run");
    browser.wait_for_text(".status", "-DN=1 + 2");
    browser.press(&Key::Escape);
    browser.press("G4");
    browser.wait_for_text(".ir-diff", "MOV32ri 3");
    let trace = browser.url();

    // After a failed run, Share says whose input it has.
    browser.click(".top .edit");
    browser.fill(EDITOR, &OWN.replace("return", "retrun"));
    browser.click(".top .run");
    browser.wait_for(".editor-pane > .notice.error");
    browser.click(".show-share");
    browser.wait_for_text("dialog .earlier-run", "return N");
    browser.press(&Key::Escape);

    // An example's pipeline stays behind when text is pasted over it.
    browser.click(".show-examples");
    browser.click_text(".example", "A dead loop goes");
    browser.wait_for_text(CURRENT_STEP, "loop-deletion");
    browser.type_into(EDITOR, " ");
    browser.fill(EDITOR, &case("fates/sunk-store-loses-tags/input.ll"));
    browser.wait_for_text(".handover.dropped", "loop-deletion");
    assert_eq!(browser.value("#pipeline"), "");

    browser.click(".editor-pane .clear");
    browser.click(".handover.displaced button");
    assert!(browser.value(EDITOR).contains("nontemporal"));
    browser.reload();
    browser.click(".show-drafts");
    browser.wait_for_count(".saved-draft", 4);
    browser.click(".drafts li:last-child .saved-draft");
    assert_eq!((browser.value(EDITOR).as_str(), browser.value("#flags").as_str()), (OWN, "'-DN=1 + 2'"));

    // The one draft that earlier versions of the page kept joins the history, and can be taken from it.
    browser.call("localStorage['passtrail.draft'] = arguments[0]", &[&json!({"source": "int old;"}).to_string()]);
    browser.click(".show-drafts");
    browser.click_text(".saved-draft", "int old;");
    browser.click(".show-drafts");
    browser.wait_for_text(".drafts li:first-child", "int old;");
    assert_eq!(browser.count(".saved-draft"), 5);

    // The server has forgotten the trace, but the browser has its draft.
    let id = trace.split("/t/").nth(1).unwrap().split('?').next().unwrap();
    let unknown = "0".repeat(id.len());
    let rename =
        "for (const [key, value] of Object.entries(localStorage)) localStorage[key] = value.replaceAll(...arguments)";
    browser.call(rename, &[id, &unknown]);
    browser.open(&server.url(&format!("/t/{unknown}")));
    browser.click(".welcome .rerun-draft");
    browser.wait_for_text(".status", "-DN=1 + 2");
}
