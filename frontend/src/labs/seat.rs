//! A student's codes in this browser: one for the course, and one for each class.

use std::cell::RefCell;

use api::lab::{Join, Seat};
use wasm_bindgen::JsValue;

use crate::browser;
use crate::fetch::{Call, Problem};

const OWN_CLASS: &str = "passtrail.labs.class";

thread_local! {
    /// Stands in for a browser that stores nothing.
    static UNSTORED: RefCell<Seat> = RefCell::default();
}

/// The seat as it is now. Another tab may have changed it.
pub fn recall(class: &Option<String>) -> Seat {
    let unstored = UNSTORED.with_borrow(|seat| seat.code.clone().filter(|_| seat.class == *class));
    Seat { class: class.clone(), code: unstored.or_else(|| browser::recall(&key(class))) }
}

pub fn remember(seat: &Seat) {
    let is_stored = browser::remember(&key(&seat.class), seat.code.as_deref());
    UNSTORED.set(if is_stored { Seat::default() } else { seat.clone() });
    if seat.code.is_none() {
        leave_class(&seat.class);
    }
}

/// The token and name of the class in which this browser last worked. `/labs` leads there.
pub fn own_class() -> Option<(String, String)> {
    browser::recall(OWN_CLASS)?.split_once(' ').map(|(token, title)| (token.to_owned(), title.to_owned()))
}

pub fn enter_class(class: &Option<String>, title: &str) {
    class.as_ref().map(|token| browser::remember(OWN_CLASS, Some(&format!("{token} {title}"))));
}

pub fn leave_class(class: &Option<String>) {
    if own_class().map(|(token, _)| token) == *class {
        browser::remember(OWN_CLASS, None);
    }
}

/// Goes to another address in place of this one, so that Back does not come here only to be sent on again.
pub fn redirect(url: &str) -> Option<()> {
    browser::window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(url)).ok()?;
    browser::window().dispatch_event(&web_sys::Event::new("popstate").ok()?).ok().map(drop)
}

/// Gets a code in place of the one in `seat`, unless another tab has got one meanwhile.
pub async fn join(seat: &Seat, name: String) -> Result<Seat, Problem> {
    let from_other_tab = || Some(recall(&seat.class)).filter(|now| now.code.is_some() && now.code != seat.code);
    if let Some(taken) = from_other_tab() {
        return Ok(taken);
    }
    let joined = Call::post("/page/labs/join", &Join { class: seat.class.clone(), name }).json().await?;
    Ok(from_other_tab().unwrap_or_else(|| {
        remember(&joined);
        joined
    }))
}

/// The address of the list of labs.
pub fn shelf_url(class: &Option<String>) -> String {
    class.as_ref().map_or_else(|| "/labs/course".to_owned(), |class| format!("/labs/join/{class}"))
}

pub fn lab_url(class: &Option<String>, lab: &str) -> String {
    class.as_ref().map_or_else(|| format!("/labs/course/{lab}"), |class| format!("/labs/join/{class}/{lab}"))
}

fn key(class: &Option<String>) -> String {
    format!("passtrail.labs.code.{}", class.as_deref().unwrap_or("course"))
}
