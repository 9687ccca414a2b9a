//! What the first release stored must open for ever. The samples are an export of a class and its CSV.

use std::path::PathBuf;

use api::lab::{Deed, Form};
use serde_json::json;
use tempfile::TempDir;
use testkit::server::{Server, wait_until};
use testkit::{in_checkout, passtrail, stdout_of};

use crate::student::{Class, Student, view};

const TEACHER_ROUTE: &str = "/page/labs/classes/fc5fe7f3ffa3d318dfaa01791a8dd66d";
const FIRST_CODE: &str = "BVKV-VX96-3S0G-TTJN";
/// The sample's time of last use, which keeps it from expiring.
const FAR_FUTURE: &str = "9999999999";

fn sample(name: &str) -> PathBuf {
    in_checkout(&format!("fixtures/formats/{name}"))
}

fn serve_sample(used_at: &str) -> (Server, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let (export, database) = (folder.path().join("export"), format!("sqlite://{}/store.db", folder.path().display()));
    let text = std::fs::read_to_string(sample("class-v1.jsonl")).unwrap();
    std::fs::write(&export, text.replace(FAR_FUTURE, used_at)).unwrap();
    stdout_of(passtrail().args(["store", "--database", &database, "import"]).arg(export));
    (Server::with(&["--database", &database]), folder)
}

#[test]
fn a_lab_of_format_1_still_verifies() {
    stdout_of(passtrail().args(["lab", "verify"]).arg(sample("lab-v1.md")));
}

/// Its lab is in no course, so the class must have kept it.
#[test]
fn a_class_of_format_1_still_opens() {
    let (server, _folder) = serve_sample(FAR_FUTURE);
    let class = Class { join: String::new(), route: TEACHER_ROUTE.to_owned() };
    let expected = std::fs::read_to_string(sample("class-v1.csv")).unwrap();
    assert_eq!(class.csv(&server), Vec::from_iter(expected.lines()));

    let seat = server.post_json("/page/labs/resume", &json!({"code": FIRST_CODE}));
    let student = Student { server: &server, seat: serde_json::from_value(seat).unwrap(), lab: "format-1" };
    let turn = student.make(Deed::Read);
    for (task, reply) in [
        ("latch", "That is the header"),
        ("fate", "a loop for each value"),
        ("loops", "smaller than 3"),
        ("prevent", "still the same"),
        ("policy", "nonsense"),
    ] {
        assert!(view(&turn, task).response_html.contains(reply), "{task}");
    }
    assert!(matches!(view(&turn, "prevent").form, Form::Edit { latest: Some(_), .. }));
    assert!(student.say("loops", "1").solved);
}

#[test]
fn a_class_that_nobody_uses_expires_with_its_students() {
    let (server, _folder) = serve_sample("1000");
    // Any request about the class would count as a use, so ask about a student.
    wait_until("the class is gone", || server.post("/page/labs/resume", &json!({"code": FIRST_CODE})).status() == 404);
    assert_eq!(server.get(TEACHER_ROUTE).status(), 404);
}
