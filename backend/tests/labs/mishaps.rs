//! What students and teachers do by accident, in a real browser.

use labs::draft::SAMPLE;
use testkit::browser::{Browser, Key};
use testkit::server::Server;

use crate::student::Class;

const CODE_KEY: &str = "passtrail.passtrail.labs.code.course";

/// One browser serves all, as starting it costs more than any of them.
#[test]
fn no_work_is_lost_or_counted_twice() {
    let (server, browser) = (Server::start(), Browser::start());
    browser.resize(1280, 800);
    a_second_tab_takes_the_code_of_the_first(&server, &browser);
    a_teacher_is_asked_before_a_draft_goes(&server, &browser);
    let class = Class::create(&server, &["one-loop-becomes-two"], None);
    a_student_stays_in_their_class(&server, &browser, &class);
    a_double_click_is_one_attempt(&server, &browser, &class);
    the_graph_to_click_is_in_view(&browser);
}

fn a_second_tab_takes_the_code_of_the_first(server: &Server, browser: &Browser) {
    browser.open(&server.url("/labs"));
    browser.click_text(".lab-cards a", "Why hoisting");
    browser.wait_for("#task-noundef");
    browser.reload();
    // What the other tab does at its first answer.
    let seat = server.post_json("/page/labs/join", &serde_json::json!({"name": ""}));
    let code = seat["code"].as_str().unwrap();
    browser.call("localStorage.setItem(arguments[0], arguments[1])", &[CODE_KEY, code]);
    browser.click_text("#task-noundef .lab-choice", "1");
    browser.wait_for("#task-noundef.solved");
    assert_eq!(browser.text(".lab-lesson article > header code"), code);

    browser.click_text("a.lab-term", "poison");
    browser.wait_for(".lab-definition");
    browser.press(&Key::Escape);
    browser.wait_for_count(".lab-definition", 0);

    browser.click_text("a", "All labs");
    browser.click_text("button", "Forget it on this machine");
    browser.wait_for_text("dialog", code);
    browser.click_text("dialog button", "Cancel");
    assert_eq!(browser.call("return localStorage.getItem(arguments[0])", &[CODE_KEY]), code);
}

fn a_teacher_is_asked_before_a_draft_goes(server: &Server, browser: &Browser) {
    browser.open(&server.url("/labs/new"));
    browser.click("input[name=hoisting]");
    browser.fill("input[name=title]", "Monday");
    browser.click_text("button", "Begin from the sample");
    let edited = SAMPLE.replace("A branch leaves", "My branch leaves");
    browser.wait_for(".lab-editor textarea");
    // The text changes while it is being checked.
    let script = "document.querySelector('.lab-preview').click();
        const area = document.querySelector('.lab-editor textarea');
        area.value = arguments[0]; area.dispatchEvent(new Event('input', {bubbles: true}));";
    browser.call(script, &[&edited]);
    browser.settle();
    browser.wait_for_count(".labs .notice", 0);
    browser.click(".lab-preview");
    browser.click_text("a", "Open the preview");
    browser.wait_for("#task-latch");
    browser.back();
    browser.wait_for_text(".lab-contents", "1 lab from the course, and your own");
    assert_eq!(browser.value("input[name=title]"), "Monday");

    let file = tempfile::Builder::new().suffix(".md").tempfile().unwrap();
    std::fs::write(&file, "another").unwrap();
    browser.type_into(".lab-upload input", file.path().to_str().unwrap());
    browser.wait_for_text("dialog", "Replace your lab?");
    browser.click_text("dialog button", "Cancel");
    browser.click_text("button", "Discard");
    browser.click_text("dialog button", "Cancel");
    assert_eq!(browser.value(".lab-editor textarea"), edited);

    browser.click_text("button", "Create the class");
    browser.wait_for_text(".lab-count", "0 students");
    browser.open(&server.url("/labs/new"));
    browser.wait_for_text(".lab-contents", "no lab yet");
    browser.click_text("button", "Discard");
    browser.click_text("dialog button", "Discard it");
    browser.wait_for_count(".lab-editor", 0);
}

fn a_student_stays_in_their_class(server: &Server, browser: &Browser, class: &Class) {
    let lab = server.url(&format!("/labs/join/{}/one-loop-becomes-two", class.join));
    browser.open(&lab);
    browser.wait_for("input[name=name]");
    browser.back();
    browser.wait_for_text("h1", "Create a class");

    browser.open(&lab);
    browser.fill("input[name=name]", "Ada");
    browser.click_text("button", "Join the class");
    browser.wait_for_text(".lab-lead", "Ada");
    for (there, back) in [("Glossary", ".lab-back"), ("Public course", ".lab-outside a")] {
        browser.click_text(".labs a", there);
        browser.click(back);
        browser.wait_for_text(".lab-lead", "Ada");
    }
    browser.open(&server.url("/"));
    browser.click_text("nav a", "Labs");
    browser.click_text(".lab-cards a", "One loop becomes two");
    browser.wait_for_text(".lab-member", "Compilers · working as Ada");
}

fn a_double_click_is_one_attempt(server: &Server, browser: &Browser, class: &Class) {
    browser.click_text("#task-governed .lab-choice", "1");
    browser.wait_for_text("#task-governed .notice", "Joining the two latches");
    browser.click_text("#task-governed .lab-choice", "1");
    browser.click("#task-governed .lab-more");
    browser.wait_for("#task-governed .lab-hint");
    let second_click = "new MouseEvent('click', {bubbles: true, detail: 2})";
    browser.eval(&format!("document.querySelector('#task-governed .lab-more').dispatchEvent({second_click})"));
    browser.settle();
    assert_eq!(class.csv(server)[2], "1,Ada,one-loop-becomes-two,governed,predict,unsolved,1,1,1");
}

fn the_graph_to_click_is_in_view(browser: &Browser) {
    browser.click("#task-inner .lab-where");
    browser.wait_for(".lab-stage.pointing");
    let is_whole = "const canvas = document.querySelector('.cfg-canvas')?.getBoundingClientRect();
        const blocks = [...document.querySelectorAll('.cfg-canvas g.block')].map(it => it.getBoundingClientRect());
        return blocks.length == 7 && canvas.bottom <= innerHeight && blocks.every(it =>
            it.left >= canvas.left && it.right <= canvas.right && it.top >= canvas.top && it.bottom <= canvas.bottom)";
    browser.wait_until("all seven blocks are in view", || browser.eval(is_whole) == true);

    browser.resize(500, 800);
    let top_of = |css: &str| {
        browser
            .call("return document.querySelector(arguments[0]).getBoundingClientRect().top", &[css])
            .as_f64()
            .unwrap()
    };
    browser.click("#task-inner .lab-where");
    browser.wait_until("the explorer comes up", || top_of(".lab-stage") < 150.0);
    browser.click_text(".lab-explorer g.block > text", "skip");
    browser.click(".lab-return");
    browser.wait_until("the text comes back", || top_of(".lab-lesson > article") >= 0.0);
    browser.click("#task-inner .lab-check");
    browser.wait_for("#task-inner.solved");
    browser.wait_for_count(".lab-stage.pointing", 0);
}
