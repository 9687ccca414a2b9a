//! A file of real size on a laptop's screen: the graph, the panes, the pin and the Tab key.

use testkit::browser::Key;
use testkit::server::Server;

use crate::*;

/// How many changed blocks of the visited change are drawn whole and legibly, and how many are not.
const CHANGE_IN_VIEW: &str = "
    const drawn = [...document.querySelectorAll('.graph .pane')].flatMap(pane => {
        const canvas = document.querySelector('.cfg-canvas').getBoundingClientRect();
        const [left, width] = [canvas.left + pane.x.baseVal.value, pane.width.baseVal.value];
        return [...pane.querySelectorAll('.block:not(.same) > rect')].map(each => each.getBoundingClientRect()).map(box =>
            box.left >= left && box.right <= left + width && box.top >= canvas.top && box.bottom <= canvas.bottom && box.height > 15);
    });
    return [drawn.filter(is => is).length, drawn.filter(is => !is).length]";

#[test]
fn a_large_function_can_be_read_and_driven() {
    let server = Server::start();
    let source = fs::read_to_string(testkit::in_checkout("fixtures/page/big.c")).unwrap();
    let browser = visit_trace(&server, &json!({"source": source}));
    browser.press("/");
    browser.type_into("dialog input", &format!("interp{}", Key::Enter));
    browser.wait_for_text(".stage .function", "interp");
    browser.press("1");
    shows_the_change(&browser);
    keeps_the_pin_and_the_scope(&browser);
    tab_reaches_every_row(&browser);
    panes_make_room(&browser);
}

fn shows_the_change(browser: &Browser) {
    browser.fill(".steps .filter input", "loop-rotate");
    browser.press(&Key::Enter);
    browser.press("g");
    wait_for_step_view(browser, "input");
    browser.press("j");
    wait_for_step_view(browser, "loop-rotate");
    assert_eq!(browser.eval(CHANGE_IN_VIEW), json!([7, 0]));
    assert_eq!(browser.text(".change-count"), "1 of 1");
    assert!(browser.count(".graph .wire") < 40);
    browser.press("0");
    let blocks = browser.count(".graph .block");
    browser.click_text(".graph .folded > text", "loops");
    browser.wait_until("the box to open", || browser.count(".graph .block") > blocks);

    // Next keeps to the filter, and Loops to the loop that changed.
    browser.press("2j");
    wait_for_step_view(browser, "loop-rotate");
    assert_eq!(browser.texts(".loop-nest .chip"), ["rotated"]);
    let in_view = "const id = document.querySelector('.loop-nest .chip').closest('.line').dataset.pick;
        return [...document.querySelectorAll('.loop-nest')].map(nest => {
        const [list, line] = [nest, nest.querySelector(`.changed[data-pick=${id}]`)].map(each => each.getBoundingClientRect());
        return list.top <= line.top && line.bottom <= list.bottom + 1 })";
    assert_eq!(browser.eval(in_view), json!([true, true]));

    browser.fill(".steps .filter input", "sroa");
    browser.press(&Key::Enter);
    browser.press("1gj");
    wait_for_step_view(browser, "sroa");
    browser.fill(".steps .filter input", "");
    browser.press(&Key::Enter);
    let first = browser.text(".change-count");
    browser.press("c");
    browser.wait_until("the next change", || browser.text(".change-count") != first);
    browser.wait_for(".graph .visited");
}

fn wait_for_step_view(browser: &Browser, pass: &str) {
    browser.wait_for_text(".this-step h2", pass);
    browser.settle();
}

fn keeps_the_pin_and_the_scope(browser: &Browser) {
    browser.press("gbmG");
    browser.wait_for_text(".stage .base", "against");
    browser.settle();
    assert_eq!(browser.text(".stage .function"), "interp");
    browser.click(".track .mark");
    browser.settle();
    browser.reload();
    browser.wait_for_text(".scope [aria-pressed=true]", "Module");
    browser.click(".stage .base");
}

fn tab_reaches_every_row(browser: &Browser) {
    let focused = "const row = document.activeElement.closest('.virtual-rows > *'), list = row?.closest('.virtual');
        if (!row) return null;
        const [box, header, view] = [row, list.firstElementChild, list].map(each => each.getBoundingClientRect());
        const index = Math.round((box.top - header.bottom + list.scrollTop) / box.height);
        return box.top >= header.bottom - 1 && box.bottom <= view.bottom + 1 ? index : -1";
    browser.press("7");
    browser.choose(".trail select[aria-label=Grouping]", "By function");
    for list in [".tracks .virtual", ".source"] {
        browser.settle();
        browser.call("document.querySelector(arguments[0]).scrollTop = 0", &[list]);
        browser.settle();
        browser.call("document.querySelector(arguments[0]).focus()", &[list]);
        let mut last = -1;
        while last < 20 {
            browser.press(&Key::Tab);
            let row = browser.eval(focused).as_i64().unwrap_or_else(|| panic!("Tab left {list} after row {last}"));
            // A verdict takes up several rows of the source.
            assert!(row >= last.max(0) && (row <= last + 1 || list == ".source"), "{list}: from row {last} to {row}");
            last = row;
        }
    }

    let hidden = "const view = document.querySelector('.source').getBoundingClientRect();
        return [...document.querySelectorAll('.source .links .chip')].filter(chip => chip.getBoundingClientRect().right > view.right).length";
    assert_eq!(browser.eval(hidden), 0);
    browser.press("4");
    browser.click_text(".step-panel button", "Split");
    browser.wait_for(".ir-row .line + .line");
    let cut = "return [...document.querySelectorAll('.ir-row .words')].filter(line => line.scrollWidth > line.clientWidth).length";
    assert_eq!(browser.eval(cut), 0);
}

fn panes_make_room(browser: &Browser) {
    let share = || {
        browser.settle();
        let script = "const {width, height} = document.querySelector('.cfg-canvas').getBoundingClientRect();
            return width * height / innerWidth / innerHeight";
        browser.eval(script).as_f64().unwrap()
    };
    browser.press("1");
    let usual = share();
    browser.press("F");
    assert!(share() > 0.75);
    browser.reload();
    assert!(share() > 0.75);
    browser.press("F[]t");
    assert!(share() > 1.7 * usual);
    browser.press("[]t");

    browser.type_into(".steps .splitter", &Key::Right.repeat(2));
    let narrower = share();
    browser.reload();
    assert!(narrower < usual && share() == narrower);

    browser.click(".summary .more");
    browser.type_into(".trail .splitter", &Key::Down.repeat(30));
    browser.settle();
    let room = "return innerHeight - document.querySelector('[role=tablist]').getBoundingClientRect().bottom";
    assert!(browser.eval(room).as_f64().unwrap() > 200.0);
}
