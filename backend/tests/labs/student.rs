//! A student who talks to the server as the page does.

use api::lab::{Answer, Deed, Edit, Move, Part, Seat, TaskView, Turn};
use api::place::Place;
use serde_json::{Value, json};
use testkit::server::Server;

/// The lab of `labs::draft::SAMPLE`.
pub const SAMPLE: &str = "unswitching";

pub struct Class {
    pub join: String,
    /// The teacher's route.
    pub route: String,
}

pub struct Student<'a> {
    pub server: &'a Server,
    pub seat: Seat,
    pub lab: &'a str,
}

impl Class {
    pub fn create(server: &Server, course: &[&str], upload: Option<&str>) -> Class {
        let new = json!({"title": "Compilers", "course": course, "upload": upload, "preview": false});
        let created = server.post_json("/page/labs/classes", &new);
        let text = |name: &str| created["class"][name].as_str().unwrap_or_else(|| panic!("{created}")).to_owned();
        Class { join: text("join"), route: format!("/page/labs/classes/{}", text("secret")) }
    }

    pub fn enrol<'a>(&self, server: &'a Server, name: &str, lab: &'a str) -> Student<'a> {
        let seat = server.post_json("/page/labs/join", &json!({"class": self.join, "name": name}));
        Student { server, seat: serde_json::from_value(seat).unwrap(), lab }
    }

    pub fn csv(&self, server: &Server) -> Vec<String> {
        let text = server.get(&format!("{}/results.csv", self.route)).text().unwrap();
        text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
    }
}

impl Student<'_> {
    pub fn make(&self, deed: Deed) -> Turn {
        serde_json::from_value(self.server.post_json("/page/labs/moves", &self.body(deed))).unwrap()
    }

    /// The reason for which a move is refused.
    pub fn refusal(&self, deed: Deed) -> String {
        let response = self.server.post("/page/labs/moves", &self.body(deed));
        assert!(response.status().is_client_error(), "{}", response.status());
        response.json::<Value>().unwrap()["detail"].as_str().unwrap().to_owned()
    }

    pub fn answer(&self, task: &str, answer: Answer) -> TaskView {
        view(&self.make(Deed::Answer(task.to_owned(), answer)), task)
    }

    pub fn say(&self, task: &str, text: &str) -> TaskView {
        self.answer(task, Answer::Text(text.to_owned()))
    }

    pub fn edit(&self, task: &str, source: String) -> TaskView {
        self.answer(task, Answer::Edit(Edit { source: Some(source), ..Edit::default() }))
    }

    /// Where one of the text's links leads.
    pub fn follow(&self, link: u32) -> (String, Place) {
        let shown = self.make(Deed::ShowLink(link)).shown.unwrap();
        (shown.trace, shown.place.unwrap())
    }

    fn body(&self, deed: Deed) -> Value {
        json!(Move { seat: self.seat.clone(), lab: self.lab.to_owned(), deed })
    }
}

pub fn view(turn: &Turn, id: &str) -> TaskView {
    let found = turn.lesson.parts.iter().find_map(|part| match part {
        Part::Task(task) if task.id == id => Some((**task).clone()),
        _ => None,
    });
    found.unwrap_or_else(|| panic!("task `{id}` is not in the lesson"))
}

/// The source of a lesson's first input.
pub fn source(turn: &Turn) -> String {
    let first =
        turn.lesson.parts.iter().find_map(|part| if let Part::Input(input) = part { Some(input) } else { None });
    first.expect("an input").source.clone()
}
