//! A student's codes in this browser: one for the course, and one for each class.

use api::lab::{Join, Seat};

use crate::browser;
use crate::fetch::{Call, Problem};

thread_local! {
    /// Stands in for a browser that stores nothing.
    static LATEST: std::cell::RefCell<Seat> = std::cell::RefCell::default();
}

pub fn recall(class: &Option<String>) -> Seat {
    let latest = LATEST.with_borrow(|seat| seat.code.clone().filter(|_| seat.class == *class));
    Seat { class: class.clone(), code: latest.or_else(|| browser::recall(&key(class))) }
}

pub fn remember(seat: &Seat) {
    browser::remember(&key(&seat.class), seat.code.as_deref());
    LATEST.set(seat.clone());
}

pub async fn join(class: Option<String>, name: String) -> Result<Seat, Problem> {
    Call::post("/page/labs/join", &Join { class, name }).json().await.inspect(remember)
}

/// The address of the list of labs.
pub fn shelf_url(class: &Option<String>) -> String {
    class.as_ref().map_or_else(|| "/labs".to_owned(), |class| format!("/labs/join/{class}"))
}

pub fn lab_url(class: &Option<String>, lab: &str) -> String {
    class.as_ref().map_or_else(|| format!("/crates/labs/course/{lab}"), |class| format!("/labs/join/{class}/{lab}"))
}

fn key(class: &Option<String>) -> String {
    format!("passtrail.labs.code.{}", class.as_deref().unwrap_or("course"))
}
