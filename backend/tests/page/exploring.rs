//! Reading a trace: the summary, the trail, the keys and the address.

use api::overview::{Head, Page, Query, SourceView};
use api::place::Place;
use serde_json::json;
use testkit::browser::Key;
use testkit::corpus;
use testkit::server::Server;

use crate::*;

#[test]
fn a_first_visit_has_the_answer_and_can_be_walked_by_keys() {
    let server = Server::start();
    let browser = visit(&server);
    browser.wait_for_text(".headline:first-child", "simplifycfg lost #pragma nounroll");
    browser.wait_for_text(SELECTION, "llvm.loop.unroll.disable");
    browser.wait_for(".track.lit .mark.fate-dropped");
    browser.wait_for(".graph .badge.lit");
    assert_eq!(browser.url(), server.url("/"), "the front page is not bookmarked as a trace that expires");
    let foreign = "return performance.getEntriesByType('resource').map(r => r.name).filter(n => !n.startsWith(origin))";
    assert_eq!(browser.eval(foreign), json!([]));

    browser.click(".introduction .square");
    browser.wait_for_count(".introduction", 0);

    let lost_at = current_step(&browser);
    browser.press("J");
    wait_for_step(&browser, lost_at + 1);
    browser.press("p");
    wait_for_step(&browser, lost_at);
    browser.press("g");
    wait_for_step(&browser, 0);
    // Keys that come faster than the server answers all count.
    browser.press("jjjk");
    let second: u64 = browser.texts(".step-row .number")[2].parse().unwrap();
    wait_for_step(&browser, second);

    browser.click(".headline:first-child .news");
    wait_for_step(&browser, lost_at);
    browser.press("4");
    browser.wait_for_text("[role=tab][aria-selected=true]", "IR");
    browser.back();
    browser.wait_for_text("[role=tab][aria-selected=true]", "CFG");
    browser.back();
    wait_for_step(&browser, second);
    browser.forward();
    wait_for_step(&browser, lost_at);
    browser.reload();
    wait_for_step(&browser, lost_at);
    browser.wait_for_text(SELECTION, "llvm.loop.unroll.disable");

    browser.press("bG");
    browser.wait_for_text(".stage .base", &format!("against {lost_at}"));
    browser.press("b");
    browser.press(&Key::Escape);
    browser.wait_for_count(SELECTION, 0);
    browser.press("?");
    browser.wait_for_text("dialog[open]", "The selection's next or previous event");
    browser.press(&Key::Escape);
    browser.wait_for_count("dialog", 0);

    // The chart and the trail lead to their steps, and the trail can be filtered.
    browser.press("g");
    wait_for_step(&browser, 0);
    browser.click(".chart .plot");
    browser.wait_until("the chart's step", || current_step(&browser) > 0);
    browser.choose(".trail select[aria-label=Fate]", "consumed");
    browser.fill(".trail input", "unroll");
    browser.wait_for_count(".track", 1);
    browser.click(".track .mark.fate-consumed");
    browser.wait_for_text(CURRENT_STEP, "loop-unroll");
    browser.wait_for_text(".stage .function", "drain");

    browser.press("x");
    browser.wait_for_text("dialog .command", "-O2");
    browser.click("dialog a[download$='.ll']");
    assert!(fs::read_to_string(browser.downloaded(".ll")).unwrap().contains("@drain("));
}

#[test]
fn pasted_ir_shows_the_hint_on_both_loops_of_the_new_nest() {
    let server = Server::start();
    let browser = visit(&server);
    paste_and_run(&browser, &case("fates/two-latches-split-into-nest/input.ll"), "loop-simplify");
    browser.wait_for_text(HEADLINE, "loop-simplify put llvm.loop.unroll.count on several loops");
    browser.wait_for_text(CURRENT_STEP, "loop-simplify");
    browser.wait_for(".track.lit .mark.fate-cloned");
    browser.wait_for_text(".history", "cloned");

    // On the right of the graph, each of the two loops is the innermost one around one badge.
    let script = "const after = [...document.querySelectorAll('.graph .pane')].pop();
        const boxes = css => [...after.querySelectorAll(css)].map(e => e.querySelector('rect').getBoundingClientRect());
        const loops = boxes('g.loop');
        const around = b => loops.filter(l => l.left <= b.left && b.right <= l.right && l.top <= b.top && b.bottom <= l.bottom);
        return boxes('g.badge.lit').map(badge => around(badge).length).sort();";
    browser.wait_for(".graph .badge.lit");
    assert_eq!(browser.eval(script), json!([1, 2]));

    // The gallery replaces the draft, which is not lost.
    browser.click(".show-examples");
    browser.click_text(".example", "Rotated loops");
    browser.wait_for_text(HEADLINE, "instcombine worsened a trip count");
    browser.wait_for_text("[role=tab][aria-selected=true]", "Loops");
    browser.click(".show-examples");
    browser.click(".own-draft");
    assert!(browser.value(EDITOR).contains("@count_lines"));
}

#[test]
fn markup_in_names_and_metadata_stays_text() {
    let markup = "<img src=x onerror=boom()><b>";
    let source = case("fates/switch-latch-drops-loop-hint/input.ll").replace("llvm.loop.unroll.disable", markup)
        + &format!("define void @\"{markup}\"() {{\n\"{markup}\":\n  ret void, !acme !{{!\"{markup}\"}}\n}}\n")
        + "define i32 @_ZN3geo4areaEid(i32 %a, double %b) {\n  ret i32 %a\n}\n";
    let server = Server::start();
    let browser = visit_trace(&server, &json!({"source": source, "passes": "simplifycfg"}));
    for place in [HEADLINE, ".track .label", SELECTION, ".series"] {
        browser.wait_for_text(place, markup);
    }
    let injected = "img:not(.brand img), main b:empty";
    for (name, shown) in [("", "the first function"), ("onerror", markup), ("geo::ar", "geo::area(int, double)")] {
        if !name.is_empty() {
            browser.press("/");
            browser.type_into("dialog input", &format!("{name}{}", Key::Enter));
            browser.wait_for_text(".stage .function", shown);
        }
        for tab in ["1", "2", "3", "4", "5", "7"] {
            browser.press(tab);
            browser.settle();
            assert_eq!(browser.count(injected), 0, "in tab {tab} of {shown}");
        }
    }
    browser.wait_for_text(".source-line", markup);
}

#[test]
fn deflate_can_be_browsed() {
    let source = corpus::unoptimized_ir(&corpus::zlib_file("deflate.c"), 22, "O2");
    let server = Server::start();
    let browser = visit_trace(&server, &json!({"source": source}));
    browser.press("/");
    browser.type_into("dialog input", &format!("deflate{}", Key::Enter));
    // The page may have opened on this function, and a key that is pressed too soon would go into the search.
    browser.wait_until("the search to close", || browser.count("dialog[open]") == 0);
    browser.wait_until("deflate", || browser.texts(".stage .function") == ["deflate"]);
    browser.press("g");
    wait_for_step(&browser, 0);
    for tab in ["1", "2", "3", "4", "5", "7"] {
        let before = current_step(&browser);
        browser.press(&format!("{tab}j"));
        browser.wait_until("the next change", || current_step(&browser) > before);
        assert_eq!(browser.texts(".stage .function"), ["deflate"]);
        assert_eq!(browser.count(".notice.error"), 0);
    }

    // Thousands of steps, tags and lines, of which only those in view are drawn.
    browser.press("m");
    browser.click(".steps .all");
    browser.click_text(".track.group .label", "!tbaa");
    browser.wait_for(".track.indented ~ .track.indented");
    browser.eval("for (const list of document.querySelectorAll('.virtual')) list.scrollTop = list.scrollHeight");
    let last = browser.text(".steps .position").split(' ').next_back().unwrap().replace(',', "");
    assert!(last.parse::<u32>().unwrap() > 2000);
    browser.wait_for_text(".step-row .number", &last);
    browser.wait_for(&format!(".source-line[data-line='{}']", source.lines().count()));
    for rows in [".step-row", ".track", ".source-line"] {
        assert!(browser.count(rows) < 60, "{} of {rows}", browser.count(rows));
    }
}

#[test]
fn flags_variables_and_bounds_checks_are_told_in_their_own_words() {
    let server = Server::start();
    let ask = |title: &str, query: Query| {
        let mut examples = gallery::SECTIONS.iter().flat_map(|(_, examples)| *examples);
        let id = server.trace(&json!(examples.find(|example| example.title.starts_with(title)).unwrap().request()));
        server.post_json(&format!("/page/traces/{id}/overview"), &json!(query))
    };
    let head: Head = serde_json::from_value(ask("Two fast selects", Query::Head)).unwrap();
    let warnings: Vec<_> =
        head.headlines.iter().filter(|line| line.tone.is_alarming()).map(|line| &line.title).collect();
    assert_eq!(warnings, ["`slp-vectorizer` dropped `reassoc nnan ninf nsz arcp contract afn`, in two places"]);

    let source = "void f(int *p, int *q) {\n  int *restrict a = p;\n  int *restrict b = q;\n  *a = *b;\n}\n";
    let id = server.trace(&json!({ "source": source }));
    let head = server.post_json(&format!("/page/traces/{id}/overview"), &json!(Query::Head));
    assert_eq!(head["headlines"][0]["title"], "`restrict` never reached the IR, in 2 places");

    let chips = |title: &str, word: &str| -> Vec<(u32, String)> {
        let query = Query::Source { place: Place::default(), page: Page { from: 0, count: 100 } };
        let source: SourceView = serde_json::from_value(ask(title, query)).unwrap();
        let chips = source.rows.iter().flat_map(|row| row.links.iter().map(|link| (row.number, link.tag.clone())));
        chips.filter(|(_, tag)| tag.contains(word)).collect()
    };
    assert_eq!(chips("Who optimized", "optimized out"), [(5, "discount optimized out by simplifycfg".into())]);
    let (stays, gone) = ("bounds check stays in the loop".to_owned(), "bounds check removed by ipsccp".to_owned());
    assert_eq!(chips("Bounds checks", "bounds"), [(4, gone.clone()), (5, stays), (13, gone)]);
}
