//! A class from start to end, in real browsers.

use testkit::browser::Browser;
use testkit::server::Server;

/// Markup that would show itself in the page if it were not made text.
const MARKUP: &str = "<script>document.title = 'ran'</script>\n\n\
                      <img src=\"/planted\" onerror=\"document.title = 'ran'\"> ![a picture](/planted)\n\n";

/// Clicks the title of a block in the CFG.
fn select_block(browser: &Browser, name: &str) {
    browser.click_text(".lab-explorer g.block > text", name);
    browser.wait_for(".lab-explorer g.block.lit");
}

fn wait_until_solved(browser: &Browser, task: &str) {
    browser.wait_for(&format!("#task-{task}.solved"));
    browser.settle();
}

fn join(browser: &Browser, link: &str, name: &str) {
    browser.open(link);
    browser.fill("input[name=name]", name);
    browser.click_text("button", "Join the class");
    browser.wait_for_text(".lab-lead", name);
    browser.click_text(".lab-cards a", "A branch leaves a loop");
    browser.wait_for_text(".lab-stage > header", "Input only");
}

fn answer_question(browser: &Browser, answer: &str) {
    browser.fill("#task-loops input", answer);
    browser.click_text("#task-loops button", "Check");
}

fn run_edit(browser: &Browser, source: &str) {
    browser.fill("#task-prevent textarea", source);
    browser.click_text("#task-prevent button", "Run and check");
}

fn solution(start: &str) -> String {
    start.replace("  br i1 %verbose,", "  %early = icmp ult i64 %k, 3\n  br i1 %early,")
}

#[test]
fn a_teacher_creates_a_class_and_two_students_finish_its_lab() {
    let server = Server::start();
    let (teacher, student) = (Browser::start(), Browser::start());
    let join_link = create_class(&server, &teacher);

    join(&student, &join_link, "first");
    assert!(student.text(".lab-text").contains("<script>"));
    assert_eq!(student.count(".lab-text :is(script, img)"), 0);
    student.click_text("a.lab-term", "loop");
    student.wait_for_text(".lab-definition", "A cycle in the");
    finish_without_a_mistake(&student);
    student.click_text(".lab-end a", "All labs");
    student.click_text("button", "Forget it on this machine");
    student.click_text("dialog button", "Forget it");

    join(&student, &join_link, "=2+3");
    student.wait_for_text(".lab-score", "0 of 4");
    let code = blunder_through_the_first_tasks(&student);
    teacher.wait_for_text("tr[data-task=fate]", "dropped by 1");
    teacher.wait_for_text(".lab-count", "2 students");
    assert!(teacher.count(".lab-chart svg rect") >= 4);

    // The teacher's browser stands in for another machine.
    let secret_link = teacher.url();
    teacher.open(&server.url("/labs"));
    teacher.fill("input[name=code]", &code.to_lowercase());
    teacher.click_text("button", "Resume");
    teacher.wait_for_text(".lab-lead", "=2+3");
    teacher.click_text(".lab-cards a", "3 of 4");
    blunder_through_the_edit(&teacher);

    teacher.open(&secret_link);
    teacher.wait_for_text(".lab-report h2", "2 of 2 finished");
    teacher.click_text("a", "Export CSV");
    let expected = "\u{feff}student,name,lab,task,kind,result,attempts,hints,wrong_answers
1,first,unswitching,latch,point,solved,1,0,
1,first,unswitching,fate,predict,solved,1,0,
1,first,unswitching,loops,question,solved,1,0,
1,first,unswitching,prevent,edit,solved,1,0,
2,'=2+3,unswitching,latch,point,solved,2,1,the block %head
2,'=2+3,unswitching,fate,predict,solved,2,0,dropped
2,'=2+3,unswitching,loops,question,solved,2,0,2
2,'=2+3,unswitching,prevent,edit,solved,3,0,did not compile | removed the work
";
    assert_eq!(std::fs::read_to_string(teacher.downloaded(".csv")).unwrap(), expected);

    teacher.click_text("button", "Delete the class");
    teacher.click_text("dialog button", "Delete for good");
    teacher.wait_for_text("h1", "The class is deleted");
    student.open(&join_link);
    student.wait_for_text(".labs", "There is no such class");
}

/// Uploads a lab with a fault, mends it, previews it, and gives the class's join link.
fn create_class(server: &Server, teacher: &Browser) -> String {
    let lab = labs::draft::SAMPLE.replacen("This [loop]", &format!("{MARKUP}This [loop]"), 1);
    let faulty = lab.replace("solution = 1", "solution = 7");
    let file = tempfile::Builder::new().suffix(".md").tempfile().unwrap();
    std::fs::write(&file, &faulty).unwrap();

    teacher.open(&server.url("/labs"));
    teacher.click_text("a", "Create a class");
    teacher.type_into(".lab-upload input", file.path().to_str().unwrap());
    teacher.click(".lab-preview");
    let line = faulty.lines().position(|line| line == "id = \"loops\"").unwrap();
    teacher.wait_for_text(".labs .notice.error", &format!("Line {line}: task loops"));
    teacher.fill(".lab-editor textarea", &lab);
    teacher.click(".lab-preview");
    teacher.click_text("a", "Open the preview");
    teacher.wait_for("#task-latch");
    teacher.back();

    teacher.fill("input[name=title]", "Compilers");
    teacher.click_text("button", "Create the class");
    teacher.wait_for_text(".lab-count", "0 students");
    teacher.text(".lab-join")
}

fn finish_without_a_mistake(browser: &Browser) {
    select_block(browser, "latch");
    browser.click("#task-latch .lab-check");
    wait_until_solved(browser, "latch");

    assert_eq!(browser.count("#task-loops"), 0, "the text waits for the prediction");
    assert!(!browser.text(".lab-explorer").contains("cloned"));
    browser.click_text("#task-fate button", "cloned");
    wait_until_solved(browser, "fate");
    let in_view = "const box = document.querySelector('#task-fate .notice').getBoundingClientRect();
                   return box.top >= 0 && box.bottom <= innerHeight";
    browser.wait_until("the reply is in view, though the text has grown", || browser.eval(in_view) == true);
    browser.wait_for_text(".lab-explorer", "cloned");
    browser.click_text("a.lab-show", "a loop for each value");
    browser.wait_for_text(".lab-explorer [role=tab][aria-selected=true]", "Loop");

    answer_question(browser, "1");
    wait_until_solved(browser, "loops");
    run_edit(browser, &solution(&browser.value("#task-prevent textarea")));
    wait_until_solved(browser, "prevent");
    browser.wait_for_text(".lab-stage > header", "Your edit");
    browser.wait_for_text(".lab-end", "You have finished");
}

/// Gives the student's code.
fn blunder_through_the_first_tasks(browser: &Browser) -> String {
    select_block(browser, "head");
    browser.click("#task-latch .lab-check");
    browser.wait_for_text("#task-latch .notice", "That is the header");
    browser.click("#task-latch .lab-more");
    browser.wait_for_text("#task-latch .lab-hint", "jump back");
    select_block(browser, "latch");
    browser.wait_for_text(".lab-explorer g.block.lit", "latch");
    browser.click("#task-latch .lab-check");
    wait_until_solved(browser, "latch");

    browser.click_text("#task-fate button", "dropped");
    browser.wait_for_text("#task-fate .notice", "lives on without it");
    browser.reload();
    browser.wait_for_text("#task-fate .notice", "lives on without it");
    browser.click_text("#task-fate button", "cloned");
    wait_until_solved(browser, "fate");

    answer_question(browser, "2");
    browser.wait_for_text("#task-loops .notice", "smaller than 2");
    answer_question(browser, "1");
    wait_until_solved(browser, "loops");
    browser.text(".lab-lesson article > header code")
}

fn blunder_through_the_edit(browser: &Browser) {
    let start = browser.value("#task-prevent textarea");
    run_edit(browser, &start.replace("%k, 1", "%nothing, 1"));
    browser.wait_for_text("#task-prevent .notice", "%nothing");
    run_edit(browser, "define void @fill() {\n  ret void\n}\n");
    browser.wait_for_text("#task-prevent .notice", "removes a loop");

    // An edit that has not been sent survives a reload too.
    browser.fill("#task-prevent textarea", &solution(&start));
    browser.reload();
    assert_eq!(browser.value("#task-prevent textarea"), solution(&start));
    browser.click_text("#task-prevent button", "Run and check");
    wait_until_solved(browser, "prevent");
}
