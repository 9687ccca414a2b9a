use serde_json::json;
use testkit::browser::Key;

use super::{Page, request};

const GRAPH: &str = ".cfg-canvas .graph";

#[test]
fn each_view_shows_a_step_and_the_one_selection() {
    let page = Page::start();
    shows_a_cloned_loop(&page);
    follows_the_selection(&page);
    steers_the_graph(&page);
    holds_the_selection_still(&page);
    shows_remarks(&page);
    shows_markup_as_text(&page);
    shows_what_left_each_block(&page);
}

fn shows_a_cloned_loop(page @ Page { browser, .. }: &Page) {
    page.show(&request("fates/unswitch-clones-loop"), "");
    browser.wait_for_count(".graph .pane", 2);
    page.press_button("Fit");
    browser.wait_for_count(".graph .loop", 3);
    browser.wait_for_text(".graph .block.cloned", "%latch.us");
    browser.wait_for(".graph .arrow.fate-cloned");
    browser.press("o");
    browser.wait_for_count(".graph .pane", 1);
    browser.wait_for(".graph .wire.removed");
    browser.press("o");

    page.tab("Loop");
    browser.wait_for_count(".loop-nest .line", 3);
    browser.wait_for_text(".loop-family .chip", "cloned · simple-loop-unswitch");
    browser.wait_for_text(".loop-facts tr", "icmp ult i64");
    page.tab("Metadata");
    browser.wait_for_text(".metadata .item", "!{!\"llvm.loop.unroll.disable\"}");
    page.tab("IR");
    browser.wait_for_text(".ir-diff .line.cloned", "!nontemporal {i32 1}");
}

fn follows_the_selection(page @ Page { browser, .. }: &Page) {
    browser.click_text(".ir-diff .line.cloned .t-metadata", "!nontemporal");
    browser.settle();
    browser.wait_for_text(".ir-diff .t-metadata.lit", "!nontemporal");
    page.tab("Metadata");
    browser.wait_for_text(".item.lit header", "!nontemporal");
    page.tab("CFG");
    page.press_button("Fit");
    browser.wait_for_count(".graph .badge.lit", 3);

    browser.click_text(".graph .block.cloned > text", "%latch.us");
    browser.wait_until("the block and its origin", || {
        browser.texts(".graph .block.lit > text") == ["%latch", "%latch.us"]
    });
    page.tab("IR");
    browser.wait_for_text(".ir-diff .line.lit", "latch.us:");
    page.tab("Loop");
    browser.wait_for_text(".loop-facts caption", "%head.us");
    browser.click_text(".loop-family .chip", "input");
    browser.wait_for(".step-panel[data-step='0']");
    browser.wait_for_text(".loop-nest .line.lit", "%head");
}

fn steers_the_graph(page @ Page { browser, .. }: &Page) {
    page.tab("CFG");
    browser.press("0");
    let transform = || browser.attribute(".graph .pane > g", "transform");
    let fitted = transform();
    browser.press("-");
    browser.wait_until("the graph to shrink", || transform() != fitted);
    browser.press("0");
    browser.wait_until("the graph to fit", || transform() == fitted);

    let drag = "for (const [type, clientX] of [['pointerdown', 500], ['pointermove', 540], ['pointerup', 540]])
        document.querySelector('.cfg-canvas').dispatchEvent(new PointerEvent(type, {clientX, buttons: 1}))";
    browser.eval(drag);
    browser.wait_until("the graph to follow the drag", || transform() != fitted);

    browser.click(".graph .toggle rect");
    browser.wait_for_text(".graph .collapsed", "3 blocks");
    browser.wait_for_count(".graph .block", 2);
    browser.type_into(".cfg-canvas", "z");
    browser.wait_for_count(".graph .block", 5);
    browser.press(&Key::Down);
    browser.wait_for_text(".graph .block.lit", "%log");

    browser.click("[aria-label='Export as SVG']");
    let svg = std::fs::read_to_string(browser.downloaded(".svg")).unwrap();
    assert!(svg.contains("<style>") && svg.contains("unroll.disable") && !svg.contains("var("));
    let parse =
        "return new DOMParser().parseFromString(arguments[0], 'image/svg+xml').querySelectorAll('.block').length";
    assert_eq!(browser.call(parse, &[&svg]), 5);
}

fn holds_the_selection_still(page @ Page { browser, .. }: &Page) {
    let mut unrolled = request("findings/split-loop-unrolled-twice");
    unrolled["passes"] = json!("loop-simplify,loop-unroll,simplifycfg");
    page.show(&unrolled, "step=1");
    browser.press("0+");
    browser.click_text(".graph .pane:last-of-type .block > text", "%check");
    browser.wait_for(".graph .block.lit");
    let corner = "const {x, y} = document.querySelector('.pane:last-of-type .block.lit rect').getBoundingClientRect();
        return [x, y]";
    let before: [f64; 2] = serde_json::from_value(browser.eval(corner)).unwrap();
    browser.press("j");
    browser.wait_for(".step-panel[data-step='2']");
    let after: [f64; 2] = serde_json::from_value(browser.eval(corner)).unwrap();
    assert!((before[0] - after[0]).abs() < 2.0 && (before[1] - after[1]).abs() < 2.0, "{before:?} to {after:?}");

    page.show(&unrolled, "step=3&base=0");
    browser.wait_for_text(".graph .pane-title", "The input");
    browser.wait_for_text(".graph .pane-title", "After simplifycfg, step 3");
}

fn shows_remarks(page @ Page { browser, .. }: &Page) {
    page.show(&request("fates/unroll-count-consumed"), "step=0&tab=remarks");
    browser.wait_for_text(".remarks", "No remarks at this step");
    page.press_button("All steps");
    browser.wait_for_text(".remarks .line", "unrolled loop by a factor of");
}

fn shows_markup_as_text(page @ Page { browser, .. }: &Page) {
    let source = r#"define void @"<u>f</u>"(ptr %p, i64 %n) {
          br label %"<u>b</u>&amp;"
        "<u>b</u>&amp;":
          %"<u>i" = phi i64 [ 0, %0 ], [ %next, %"<u>b</u>&amp;" ]
          store i64 %"<u>i", ptr %p, !note !2
          %next = add i64 %"<u>i", 1
          %go = icmp ult i64 %next, %n
          br i1 %go, label %"<u>b</u>&amp;", label %done, !llvm.loop !0
        done:
          ret void
        }
        !0 = distinct !{!0, !1}
        !1 = !{!"</text><u>key"}
        !2 = !{!"</title><u>note</u>"}"#;
    page.show(&json!({"source": source, "passes": "break-crit-edges"}), "step=0");
    browser.wait_for_text(GRAPH, "</text><u>key");
    browser.wait_for_text(GRAPH, "</title><u>note</u>");
    for tab in ["CFG", "Loop", "Metadata", "IR", "Scalars"] {
        page.tab(tab);
        browser.wait_for_text(".step-panel", "<u>b</u>&amp;");
        assert_eq!(browser.count("u"), 0);
    }
}

fn shows_what_left_each_block(page @ Page { browser, .. }: &Page) {
    page.show(&request("findings/expander-hoists-addresses"), "");
    page.tab("Scalars");
    let one = browser.wait_for_text(".scalars .item:has(.takes .added) header", "%one");
    assert!(one.contains("was independent"), "{one}");
    browser.wait_for_text(".scalars .item:nth-child(1) .lost", "%u.at = getelementptr");
    browser.wait_for_text(".scalars .item:nth-child(2) .lost", "%v.rc = add");
    browser.wait_for_text(".scalars .takes .line.added", "%lsr.iv");
    browser.wait_for_text(".scalars .takes", ",+,4}");
}

#[test]
fn a_large_function_is_drawn_only_where_it_is_in_view() {
    let page = Page::start();
    let browser = &page.browser;
    let source = testkit::corpus::unoptimized_ir(&testkit::corpus::zlib_file("inflate.c"), 22, "O2");
    let trace = page.server.trace(&json!({"source": source, "passes": "function(sroa,simplifycfg)"}));
    let bytes = page.server.get(&format!("/page/traces/{trace}/trail")).bytes().unwrap();
    let trail = trail::Trail::open(bytes.to_vec()).unwrap();
    let id = model::GlobalId::after(
        trail.outline().unwrap().globals.iter().position(|global| global.name == "inflate").unwrap(),
    );
    let step = trail.revisions(id).unwrap().last().unwrap().step;
    assert!(trail.global_at(id, step).unwrap().blocks.len() > 300);

    browser.open(&page.server.url(&format!("/t/{trace}?step={step}&function={id}")));
    browser.wait_for(".graph .block");
    assert!(browser.count(".graph .block") < 100);
    browser.press("a");
    browser.wait_for(".whole-graph[aria-pressed=true]");
    browser.settle();
    browser.press("0");
    browser.wait_for(".graph .map");
    assert_eq!(browser.count(".graph .block"), 0);

    page.tab("IR");
    page.press_button("All");
    browser.wait_for(".ir-row .line");
    browser.eval("document.querySelector('.ir-diff').scrollTop = 1e7");
    browser.wait_for_text(".ir-row .line", "ret i32");
    let first: u32 = browser.attribute(".ir-row", "data-row").unwrap().parse().unwrap();
    assert!(first > 2000 && browser.count(".ir-row") < 100);
}
