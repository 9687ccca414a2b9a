//! Giving the page input: C with its verdicts, files, options, and all that can go wrong.

use serde_json::json;
use testkit::browser::Key;
use testkit::server::{Server, wait_until};

use crate::*;

#[test]
fn a_pragma_has_its_verdict_beside_it_and_a_cure_is_one_click() {
    let server = Server::start();
    let browser = visit(&server);
    paste_and_run(&browser, &case("source/c-nounroll-lost-to-switch/input.c"), "");
    browser.wait_for_text(".source-line[data-line='7']", "#pragma nounroll");
    let verdict = browser.text(".source-line[data-line='7'] + .verdict-row");
    assert!(verdict.contains("lost") && verdict.contains("simplifycfg"), "{verdict}");
    browser.click_text(".source-line[data-line='8'] .links button", "loop");
    browser.wait_for_text(".inspector .selection .caption", "Loop");
    browser.wait_for(".source-line.lit[data-line='8']");

    paste_and_run(&browser, &case("source/omp-simd-without-flag/input.c"), "");
    browser.wait_for_text(".verdict", "ignored");
    browser.click_text(".verdict .cure", "-fopenmp-simd");
    browser.wait_for_text(".verdict", "applied");
    browser.press("e");
    assert_eq!(browser.value("#flags"), "-fopenmp-simd");
}

#[test]
fn bad_input_is_marked_and_kept() {
    let server = Server::start();
    let browser = visit(&server);
    let broken = "define i32 @f() {\n  ret i32 %nowhere\n}\n";
    paste_and_run(&browser, broken, "sroa");
    let error = browser.wait_for_text(".editor-pane .notice.error", "%nowhere");
    assert!(error.contains("line 2, column 11"), "{error}");
    browser.wait_for_text(".code-editor .faulty", "ret i32 %nowhere");
    browser.reload();
    assert_eq!(browser.value(EDITOR), broken);

    let source = case("fates/unroll-count-consumed/input.ll");
    paste_and_run(&browser, &source, "loop-unrol");
    browser.wait_for_text(".editor-pane .notice.error", "loop-unroll");
    browser.fill("#pipeline", "");
    browser.type_into("#pipeline", "sroa,loop-unroll-f");
    browser.wait_for_text(".completions", "loop-unroll-full");
    browser.press(&format!("{}{}", Key::Down, Key::Enter));
    assert_eq!(browser.value("#pipeline"), "sroa,loop-unroll-full");

    // LLVM reads a count that is not there.
    paste_and_run(&browser, &source.replace("count\", i32 4", "count\", !\"four\""), "instnamer,loop-unroll");
    browser.wait_for_text(".headline:first-child", "LLVM crashed in loop-unroll");
    browser.wait_for_text(".step-row[aria-current]", "crashed");

    browser.open(&server.url("/t/0123456789abcdef0123456789abcdef"));
    browser.wait_for(".problem .notice.error");
    browser.click_text(".welcome button", "example");
    browser.click_text(".example", "A dead loop goes");
    browser.wait_for_text(".headline.calm", "No annotation was dropped");

    // An address with a place that the trace lacks is mended.
    browser.wait_until("the example's address", || browser.url().contains("step="));
    browser.open(&format!("{}?step=99999&function=77&annotation=99999", browser.url().split('?').next().unwrap()));
    browser.wait_for(CURRENT_STEP);
    assert_eq!(browser.count(".notice.error"), 0);

    drop(server);
    browser.press("g");
    browser.wait_for_text(".problem", "The server did not answer");
}

#[test]
fn a_long_run_shows_progress_and_can_be_cancelled() {
    let server = Server::with(&["--workers", "1", "--max-memory", "4GiB"]);
    let browser = visit(&server);
    let endless = case("fates/unroll-count-consumed/input.ll").replace("count\", i32 4", "count\", i32 200000");
    browser.click(".top .edit");
    browser.fill(EDITOR, &endless);
    browser.fill("#pipeline", "instcombine,loop-unroll");
    browser.click(".top .run");
    browser.wait_for_text(".progress", "step");
    browser.click(".progress .cancel");
    browser.wait_for_count(".progress", 0);
    wait_until("the run to end", || server.log().contains("cancelled"));
    assert_eq!(browser.value(EDITOR), endless);
    browser.wait_for_text(HEADLINE, "#pragma nounroll");
}

#[test]
fn files_notes_run_lines_and_other_llvms() {
    let server = Server::start();
    let browser = visit(&server);
    let folder = tempfile::tempdir().unwrap();
    let open = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        if browser.count(EDITOR) == 0 {
            browser.click(".top .edit");
        }
        browser.type_into(".editor-pane input[type=file]", folder.path().join(name).to_str().unwrap());
    };

    let stores = case("fates/sunk-store-loses-tags/input.ll");
    let lit = format!("```\n; RUN: opt -S -passes=verify %s\n; RUN: opt -S -passes=mldst-motion %s\n{stores}```\n");
    open("test.ll", lit.as_bytes());
    browser.wait_for_text(".note", "repaired");
    browser.wait_for_text(".headline.calm", "No pass changed the input");
    browser.click(".summary .more");
    browser.click(".note .choose-target");
    browser.click("#target");
    browser.click_text(".completions li", "aarch64");
    assert!(browser.value("#target").starts_with("aarch64"));
    browser.choose("select[aria-label='RUN line']", "mldst-motion");
    browser.wait_for_text(".tally", "merged");
    browser.choose("select[aria-label='LLVM version']", "LLVM 19");
    browser.wait_for_text(".status", "LLVM 19");
    browser.wait_for_text(HEADLINE, "mldst-motion dropped");

    let id = server.trace(&request("fates/dead-loop-deleted", "loop(loop-deletion)"));
    let trail = server.get(&format!("/page/traces/{id}/trail")).bytes().unwrap();
    open("cut.trail", &trail[..trail.len() / 2]);
    browser.wait_for_text(".notice.error", "cut short");
    open("whole.trail", &trail);
    browser.wait_for_text(CURRENT_STEP, "loop-deletion");

    let text = testkit::in_checkout("fixtures/cases/fates/expect-becomes-weights/input.ll");
    let bitcode = testkit::llvm_tool(22, "opt").arg(text).args(["-o", "-"]).output().unwrap().stdout;
    open("input.bc", &bitcode);
    browser.wait_for_text(".track .label", "llvm.expect");
    browser.wait_until("the disassembly", || browser.value(EDITOR).contains("@llvm.expect"));

    let dropped = "const files = new DataTransfer(); files.items.add(new File([arguments[0]], 'a.c'));
        document.body.dispatchEvent(new DragEvent('drop', {dataTransfer: files, bubbles: true, cancelable: true}));";
    browser.call(dropped, &[&case("source/unroll-pragma/input.c")]);
    browser.wait_for_text(".verdict", "applied");
    let checked = "return [...document.querySelectorAll('.options :checked[name]')].map(box => box.name)";
    browser.click(".top .edit");
    browser.wait_for(".options");
    assert_eq!(browser.eval(checked), json!(["trip-counts", "blocks", "codegen"]));
}
