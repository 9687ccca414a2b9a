//! The routes of labs and classes.

use api::lab::{Answer, Deed, Form, Seat};
use api::place::Place;
use labs::draft;
use serde_json::{Value, json};
use testkit::in_checkout;
use testkit::postgres::Postgres;
use testkit::server::Server;

use crate::student::{Class, SAMPLE, Student, source, view};

fn steps_of(server: &Server, trace: &str) -> Vec<String> {
    let bytes = server.get(&format!("/page/traces/{trace}/trail")).bytes().unwrap();
    let trail = trail::Trail::open(bytes.to_vec()).unwrap();
    trail.outline().unwrap().passes.iter().map(|pass| pass.name.clone()).collect()
}

#[test]
fn the_course_is_listed_and_can_be_taken_alone() {
    let server = Server::start();
    let listed = server.get_json("/api/v1/labs");
    assert_eq!(listed[0], json!({"id": "reading-ir", "title": "Reading IR"}));
    assert!(server.get_json("/api/v1/openapi.json")["paths"]["/api/v1/labs"].is_object());

    let seat: Seat = serde_json::from_value(server.post_json("/page/labs/join", &json!({"name": ""}))).unwrap();
    let student = Student { server: &server, seat: seat.clone(), lab: "reading-ir" };
    assert!(student.say("times-two", "SHL ").solved);

    let typed = seat.code.as_ref().unwrap().to_lowercase().replace('-', " ");
    let resumed = server.post_json("/page/labs/resume", &json!({"code": typed}));
    assert_eq!(resumed, json!(seat));
    assert_eq!(server.post_json("/page/labs/shelf", &resumed)["labs"][0]["solved"], 1);
    assert_eq!(server.post("/page/labs/resume", &json!({"code": "0000-0000-0000-0000"})).status(), 404);
}

#[test]
fn a_prediction_s_answer_is_out_of_reach_until_it_is_made() {
    let server = Server::start();
    let student = Class::create(&server, &[], Some(draft::SAMPLE)).enrol(&server, "a", SAMPLE);
    for deed in [Deed::ShowInput("fill".into()), Deed::ShowTask("fate".into()), Deed::ShowLink(0)] {
        let shown = student.make(deed).shown.unwrap();
        assert!(shown.input_only);
        assert_eq!(steps_of(&server, &shown.trace), ["input", "no-op-module", "verify"]);
    }
    // The link in the explanation, and the tasks after the prediction.
    assert!(student.refusal(Deed::ShowLink(1)).contains("no such link"));
    assert!(student.refusal(Deed::Hint("prevent".into())).contains("prediction"));
    assert!(student.refusal(Deed::Answer("fate".into(), Answer::Text("moved".into()))).contains("choices"));

    let turn = student.make(Deed::Answer("fate".into(), Answer::Text("dropped".into())));
    assert!(view(&turn, "fate").response_html.contains("lives on without it") && !turn.lesson.continues);
    assert!(steps_of(&server, &turn.shown.unwrap().trace).contains(&"simple-loop-unswitch".to_owned()));
    assert!(student.refusal(Deed::ShowLink(1)).contains("no such link"));
    assert!(student.say("fate", "cloned").solved);
    assert!(student.follow(1).1.selection.is_some());
}

#[test]
fn a_selection_counts_only_in_the_lab_s_own_run() {
    let server = Server::start();
    let class = Class::create(&server, &[], Some(draft::SAMPLE));
    let student = class.enrol(&server, "a", SAMPLE);
    let (trace, branch) = student.follow(0);
    let point = |trace: &str, place| Deed::Answer("latch".into(), Answer::Point(trace.to_owned(), place));
    let other = server.trace(&json!({"source": "define void @f() {\n  ret void\n}", "passes": "sroa"}));
    assert!(student.refusal(point(&other, branch)).contains("another run"));
    assert!(student.refusal(point(&trace, Place::default())).contains("First click the block"));
    // An instruction stands for its block.
    assert!(view(&student.make(point(&trace, branch)), "latch").response_html.contains("That is the header"));
    assert_eq!(class.csv(&server)[1], "1,a,unswitching,latch,point,unsolved,1,0,the block %head");
}

#[test]
fn an_edit_that_removes_the_loop_or_its_work_does_not_pass() {
    // These goals alone would be met by deleting the loop.
    let lab = draft::SAMPLE
        .replace("unroll.disable)) == 1", "unroll.disable)) <= 1")
        .replace("successors=2)) == 2", "successors=2)) >= 0")
        .replace("<nontrivial>)\"", "<nontrivial>),simplifycfg\"");
    let server = Server::start();
    let student = Class::create(&server, &[], Some(&lab)).enrol(&server, "a", SAMPLE);
    student.say("fate", "cloned");
    let start = source(&student.make(Deed::Read));
    let solved = start.replace("  br i1 %verbose,", "  %first = icmp eq i64 %k, 0\n  br i1 %first,");
    for (edit, reply) in [
        ("define void @fill() {\n  ret void\n}".to_owned(), "Your edit removes a loop from"),
        (solved.replace("@fill", "@other"), "is gone"),
        (solved.replace("  store i64 %k, ptr %slot\n", ""), "Your edit removes a store"),
        (start.replace("br i1 %verbose", "br i1 false"), "the optimizer removes a call to"),
        (start.replace("br i1 %more", "br i1 false"), "the optimizer removes a loop"),
        (start.clone(), "still the same in every iteration"),
    ] {
        let task = student.edit("prevent", edit);
        assert!(!task.solved && task.response_html.contains(reply), "{reply}: {}", task.response_html);
    }
    let broken = student.edit("prevent", start.replace("%k, 1", "%<b>, 1"));
    assert!(matches!(broken.form, Form::Edit { error_line: Some(15), .. }), "{broken:?}");
    assert!(!broken.response_html.contains("<b>"));
    assert!(student.edit("prevent", solved).solved, "a solution other than the author's passes");
    let later = student.edit("prevent", start);
    assert!(later.solved && later.right == Some(false));
}

#[test]
fn students_are_kept_apart_and_their_text_stays_text() {
    let server = Server::start();
    let lab = draft::SAMPLE.replace("count(loops(at=end, calls=log))", "pass(changes(change=cloned))");
    let lab = lab.replace("solution = 1", "solution = \"simple-loop-unswitch\"");
    let (class, other) = (Class::create(&server, &[], Some(&lab)), Class::create(&server, &[], Some(&lab)));
    let (first, second) = (class.enrol(&server, "=1+1", SAMPLE), class.enrol(&server, "<i>b</i>", SAMPLE));
    first.say("fate", "cloned");
    assert!(!first.say("loops", "@sum(a1)<u>").response_html.contains("<u>"));
    assert!(!view(&second.make(Deed::Read), "fate").solved);
    let stray = Student { seat: Seat { class: Some(other.join.clone()), ..first.seat.clone() }, ..first };
    assert!(!stray.make(Deed::Read).seated && stray.refusal(Deed::Hint("latch".into())).contains("unknown"));
    // The join link is no teacher's link.
    assert_eq!(server.get(&format!("/page/labs/classes/{}", class.join)).status(), 404);
    assert_eq!(server.post("/page/labs/join", &json!({"class": class.join, "name": " \t"})).status(), 422);

    assert_eq!(class.csv(&server)[3], "1,'=1+1,unswitching,loops,question,unsolved,1,0,'@sum(a1)<u>");
    let html = server.get_json(&class.route)["html"].as_str().unwrap().to_owned();
    assert!(
        html.contains("&lt;i&gt;b") && html.contains("&lt;u&gt;") && !html.contains("<i>") && !html.contains("<u>")
    );

    assert_eq!(server.request("DELETE", &class.route).send().unwrap().status(), 204);
    assert_eq!(server.post("/page/labs/resume", &json!(second.seat)).status(), 404);
    assert_eq!(server.get(&class.route).status(), 404);
    assert_eq!(server.get(&other.route).status(), 200);
    assert!(!server.log().contains(class.route.rsplit('/').next().unwrap()));
}

#[test]
fn sixty_students_at_once_share_their_runs() {
    let server = Server::start();
    let class = Class::create(&server, &["hoisting"], None);
    std::thread::scope(|scope| {
        for number in 0..60 {
            let (server, class) = (&server, &class);
            scope.spawn(move || {
                let student = class.enrol(server, &format!("student {number}"), "hoisting");
                student.make(Deed::ShowInput("mix".into()));
                student.say("noundef", if number % 3 == 0 { "2" } else { "1" });
                student.say("range", "2");
            });
        }
    });
    assert_eq!(server.metric("run_seconds_count"), 2.0, "the input alone, and with its pipeline");
    let rows = class.csv(&server);
    assert_eq!(rows.iter().filter(|row| row.ends_with(",noundef,predict,solved,1,0,")).count(), 40);
    assert!(
        server.get_json(&class.route)["html"]
            .as_str()
            .unwrap()
            .contains(">2</bdi></code> <span class=\"muted\">by 20<")
    );
}

#[test]
fn answers_sent_at_once_to_two_replicas_are_all_counted() {
    let postgres = Postgres::create();
    let servers = [(); 2].map(|()| Server::with(&["--database", &postgres.url()]));
    let class = Class::create(&servers[0], &["hoisting"], Some(draft::SAMPLE));
    let seat = class.enrol(&servers[1], "a", "hoisting").seat;
    let student = |replica: usize, lab| Student { server: &servers[replica % 2], seat: seat.clone(), lab };
    std::thread::scope(|scope| {
        (0..8).for_each(|n| _ = scope.spawn(move || student(n, "hoisting").say("noundef", "0")))
    });
    assert!(class.csv(&servers[1])[1].starts_with("1,a,hoisting,noundef,predict,unsolved,8,0,"));

    let (trace, place) = student(0, SAMPLE).follow(0);
    assert_eq!(student(1, SAMPLE).answer("latch", Answer::Point(trace, place)).right, Some(false));
    assert_eq!(student(0, "hoisting").make(Deed::Read).next_lab.as_deref(), Some(SAMPLE));
    assert!(student(0, "no\0lab").refusal(Deed::Read).contains("no such lab"));
    servers[0].post_json("/page/labs/join", &json!({"name": "takes the course alone"}));
    assert_eq!(servers[0].request("DELETE", &class.route).send().unwrap().status(), 204);
    assert_eq!(servers[1].post("/page/labs/resume", &json!(seat)).status(), 404);
}

#[test]
fn an_upload_is_verified_and_a_snapshot_begins_a_sound_lab() {
    let server = Server::start();
    let upload = |text: &str| {
        server.post_json("/page/labs/classes", &json!({"title": "", "course": [], "upload": text, "preview": true}))
    };
    let faults = &upload(&draft::SAMPLE.replace("solution = 1", "solution = 2"))["faults"];
    assert!(faults[0][1].as_str().unwrap().contains("the trace gives `1`"), "{faults}");

    let read = |case: &str| std::fs::read_to_string(in_checkout(&format!("fixtures/cases/{case}"))).unwrap();
    let lab = labs::course::find("one-loop-becomes-two").unwrap().text;
    let two_latches = lab.split("```").nth(1).and_then(|block| block.split_once('\n')).unwrap().1;
    for (request, expected) in [
        (json!({"source": read("source/c-nounroll-lost-to-switch/input.c"), "flags": ["-DA=b c"]}), "\"lost\""),
        (json!({"source": two_latches, "passes": "loop-simplify"}), "findings(kind=duplicated)"),
        (json!({"source": read("pasted/markdown-fence/input.txt"), "passes": "no-op-module"}), "count(loops"),
    ] {
        let snapshot: Value = server.post_json("/api/v1/snapshots", &json!({"trace": server.trace(&request)}));
        let text = server.get(&format!("/page/labs/draft/{}", snapshot["id"].as_str().unwrap())).text().unwrap();
        let created = upload(&text);
        assert!(text.contains(expected) && created["class"].is_object(), "{text}\n{created}");
        assert!(!text.split("```task").nth(1).unwrap().contains("mustprogress"), "{text}");
    }
}
