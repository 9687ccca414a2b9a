//! The views of one step and the what-if panels: what the server builds, and what a browser shows.

mod answers;
mod damage;
#[cfg(feature = "page")]
mod page;

/// An acceptance case's input and pipeline.
fn case(name: &str) -> (String, String) {
    let read = |file| std::fs::read_to_string(testkit::in_checkout(&format!("fixtures/cases/{name}/{file}"))).unwrap();
    let case: serde_json::Value = serde_json::from_str(&read("case.json")).unwrap();
    (read("input.ll"), case["passes"].as_str().unwrap().to_owned())
}
