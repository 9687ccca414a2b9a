//! Moving from step to step, with answers that are asked for early and views that draw only what is in sight.

use api::overview::Query;
use api::place::Place;
use model::StepId;
use serde_json::json;
use testkit::browser::Key;
use testkit::corpus;
use testkit::server::Server;

use crate::*;

/// While `window.held` is a list, requests for a step's view wait in it. `window.refused` makes them fail.
const GATE: &str = "const fetch = window.fetch;
    window.fetch = request => !request.url.endsWith('/step') ? fetch(request)
        : window.refused ? Promise.reject(new window.TypeError())
        : window.held ? new Promise(answer => held.push(() => answer(fetch(request)))) : fetch(request);";

/// Whether a row that is not drawn shows at the top of the IR, and at its bottom.
const GAPS_IN_IR: &str = "const list = document.querySelector('.ir-diff'), all = list.lastElementChild;
    const [view, whole, first, last] = [list, all, all.firstElementChild, all.lastElementChild].map(each => each.getBoundingClientRect());
    return [first.top > view.top + 1, last.bottom < Math.min(view.bottom, whole.bottom) - 1]";

/// A browser at the input of a function with hundreds of annotations, and the steps that changed it.
fn visit_input(server: &Server) -> (Browser, Vec<u64>) {
    let source = corpus::unoptimized_ir(&corpus::zlib_file("inffast.c"), 22, "O2");
    let passes = "sroa,simplifycfg,instcombine,loop-rotate,gvn";
    let browser = visit_trace(server, &json!({"source": source, "passes": passes}));
    go_to_input(&browser);
    let steps = browser.texts(".step-row .number").iter().map(|number| number.parse().unwrap()).collect();
    (browser, steps)
}

fn go_to_input(browser: &Browser) {
    browser.press(&Key::Escape);
    browser.press("g");
    wait_for_view(browser, 0);
}

fn wait_for_view(browser: &Browser, step: u64) {
    browser.wait_for(&format!(".step-panel[data-step='{step}']"));
    wait_for_step(browser, step);
}

fn views_fetched(browser: &Browser) -> u64 {
    browser
        .eval("return performance.getEntriesByType('resource').filter(r => r.name.endsWith('/step')).length")
        .as_u64()
        .unwrap()
}

#[test]
fn stepping_shows_what_a_fresh_visit_does() {
    let server = Server::start();
    let (browser, steps) = visit_input(&server);
    let shown = |browser: &Browser| {
        let parts = ".inspector, .step-bar, .loops, .item header, .steps .position, .column[aria-current], .chart";
        (browser.texts(parts), browser.attribute(".tracks .cursor", "style"))
    };
    for tab in ["1", "2", "3", "4"] {
        go_to_input(&browser);
        browser.press(tab);
        for (key, step) in [("j", 1), ("j", 2), ("j", 3), ("k", 2)] {
            browser.press(key);
            wait_for_view(&browser, steps[step]);
        }
        let stepped = shown(&browser);
        browser.reload();
        wait_for_view(&browser, steps[2]);
        assert_eq!(stepped, shown(&browser), "in tab {tab}");
    }
}

#[test]
fn every_step_that_was_shown_is_in_the_history_however_briefly() {
    let server = Server::start();
    let (browser, steps) = visit_input(&server);
    browser.settle();
    // No timer fires, as if each step came before the last one's entry was due.
    browser
        .eval("window.timer = window.setTimeout; window.setTimeout = (work, wait) => wait > 0 ? 0 : timer(work, wait)");
    for step in &steps[1..=2] {
        browser.press("j");
        browser.wait_for(&format!(".step-panel[data-step='{step}']"));
    }
    browser.eval("window.setTimeout = window.timer");
    browser.press("j");
    wait_for_view(&browser, steps[3]);
    for &step in steps[..3].iter().rev() {
        browser.back();
        wait_for_view(&browser, step);
    }

    // Back overtakes an entry that is not yet due, and is not undone by it.
    browser.forward();
    wait_for_view(&browser, steps[1]);
    let (address, length) = (browser.url(), browser.eval("return history.length"));
    browser.eval("window.setTimeout = (work, wait) => wait > 0 ? 0 : timer(work, wait)");
    browser.press("G");
    browser.wait_for(&format!(".step-panel[data-step='{}']", steps.last().unwrap()));
    browser.eval("window.setTimeout = window.timer; history.back()");
    wait_for_view(&browser, 0);
    browser.forward();
    wait_for_view(&browser, steps[1]);
    assert_eq!((browser.url(), browser.eval("return history.length")), (address, length));
}

#[test]
fn each_mark_of_the_trail_is_drawn_under_its_button() {
    let server = Server::start();
    let (browser, _) = visit_input(&server);
    browser.wait_for(".track .mark");
    let script = "return [...document.querySelectorAll('.track .mark')].map(button => {
        const kind = button.parentNode.querySelector(`[class='${button.className.replace('mark', 'marks')}']`);
        const box = button.getBoundingClientRect(), [outlines, glyphs] = kind.children;
        const at = (path, x, y) => new DOMPoint(box.x + x, box.y + y).matrixTransform(path.getScreenCTM().inverse());
        const inner = [4, 6, 8, 10, 12];
        return outlines.isPointInFill(at(outlines, 1, 8)) && outlines.isPointInFill(at(outlines, 15, 8))
            && inner.some(x => inner.some(y => glyphs.isPointInStroke(at(glyphs, x, y))));
    })";
    let drawn: Vec<bool> = serde_json::from_value(browser.eval(script)).unwrap();
    assert!(drawn.len() > 3 && !drawn.contains(&false), "{drawn:?}");
}

#[test]
fn the_next_step_is_ready_and_a_slow_or_failed_one_holds_nothing_up() {
    let server = Server::start();
    let (browser, steps) = visit_input(&server);
    browser.eval(GATE);
    let before = views_fetched(&browser);
    browser.press("j");
    browser.wait_until("the step after next to be read", || views_fetched(&browser) == before + 2);
    browser.settle();

    browser.eval("window.held = []");
    browser.press("j");
    browser.wait_for(&format!(".step-panel[data-step='{}']", steps[2]));

    // The view of the third step is held back. The rest of the page moves on, and the view follows.
    browser.press("j");
    browser.wait_for_text(".this-step .caption", &format!("Step {}", steps[3]));
    assert_eq!(browser.attribute(".step-panel", "data-step"), None);
    browser.eval("for (const send of held) send(); window.held = null");
    wait_for_view(&browser, steps[3]);

    browser.eval("window.refused = true");
    browser.press("G");
    browser.press("2");
    browser.wait_for_text(".step-panel .notice", "The server did not answer");
    browser.press("k");
    browser.settle();
    browser.eval("window.refused = false");
    browser.press("j");
    wait_for_view(&browser, *steps.last().unwrap());
    browser.wait_for(".loop-nest");
}

#[test]
fn views_of_steps_that_were_passed_are_given_up() {
    let server = Server::start();
    let (browser, steps) = visit_input(&server);
    browser.eval(
        "const fetch = window.fetch; window.sent = [];
         window.fetch = request => request.url.endsWith('/step') ? new Promise(() => sent.push(request)) : fetch(request)",
    );
    for step in &steps[1..=3] {
        browser.press("j");
        browser.wait_for_text(".this-step .caption", &format!("Step {step}"));
    }
    let given_up = "return sent.slice(0, 3).map(request => request.signal.aborted)";
    browser
        .wait_until("only the step in view to be waited for", || browser.eval(given_up) == json!([true, true, false]));
}

#[test]
fn whatever_is_in_sight_is_drawn() {
    let server = Server::start();
    let (browser, steps) = visit_input(&server);
    let in_sight = |list: &str, css: &str| {
        let script = "const view = document.querySelector(arguments[0]).getBoundingClientRect();
            const boxes = [...document.querySelectorAll(arguments[1])].map(each => each.getBoundingClientRect());
            return boxes.filter(box => box.bottom > view.top && box.top < view.bottom).length";
        browser.call(script, &[list, css]).as_u64().unwrap()
    };
    browser.press("3");
    browser.settle();
    // A jump asks for the step's view, and then for all the rest in one more request.
    browser.eval("const fetch = window.fetch; window.sent = []; window.fetch = request => (sent.push(request.url), fetch(request))");
    browser.eval("document.querySelector('[aria-current] + .step-row').click()");
    wait_for_view(&browser, steps[1]);
    assert_eq!(browser.eval("return sent.map(url => url.split('/').pop())"), json!(["step", "overviews"]));
    assert_eq!(in_sight(".metadata", ".item .far"), 0);
    assert!(browser.count(".item .far") > 0, "this step has more entries than fit");
    for share in ["0", "0.3", "1", "0.5"] {
        browser.call(
            "const list = document.querySelector('.metadata'); list.scrollTop = arguments[0] * list.scrollHeight",
            &[share],
        );
        browser.settle();
        assert_eq!(in_sight(".metadata", ".item .far"), 0, "scrolled to {share}");
    }

    assert_eq!(browser.count(".step-news .entry"), 6);
    browser.click(".step-news .unfold");
    browser.wait_for_count(".step-news .entry", 30);

    // Each step scrolls the IR to its first change.
    browser.press("4");
    for &step in &steps[2..] {
        browser.press("j");
        wait_for_view(&browser, step);
        assert!(in_sight(".ir-diff", ".ir-row .line:not(.same)") > 0, "at step {step}");
        assert_eq!(in_sight(".ir-diff", ".ir-row:empty"), 0, "at step {step}");
        assert_eq!(browser.eval(GAPS_IN_IR), json!([false, false]), "at step {step}");
    }
    // Rows beyond the edges are drawn only for someone who scrolls.
    browser.settle();
    assert!(browser.count(".ir-row") as u64 <= in_sight(".ir-diff", ".ir-row") + 1);
    browser.eval("document.querySelector('.ir-diff').scrollTop += 50");
    browser.settle();
    assert!(browser.count(".ir-row") as u64 >= in_sight(".ir-diff", ".ir-row") + 4);
    assert_eq!(browser.eval(GAPS_IN_IR), json!([false, false]));

    // One bad question does not take the others with it.
    let id = browser.url().split(['/', '?']).nth(4).unwrap().to_owned();
    let nowhere = Place { step: StepId(u32::MAX), ..Place::default() };
    let questions = [Query::Inspect(nowhere), Query::Inspect(Place::default())];
    let answers = server.request("POST", &format!("/page/traces/{id}/overviews")).json(&questions).send().unwrap();
    let answers = answers.text().unwrap();
    assert!(answers.starts_with("\n{") && answers.contains("The module before any pass."), "{answers}");
}
