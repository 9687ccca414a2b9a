//! The same views in a browser.

mod views;
mod whatif;

use serde_json::{Value, json};
use testkit::browser::Browser;
use testkit::server::Server;

struct Page {
    browser: Browser,
    server: Server,
}

impl Page {
    fn start() -> Self {
        Page { server: Server::start(), browser: Browser::start() }
    }

    /// Traces a request and opens it at `place`, a URL's query, or else where the page chooses.
    fn show(&self, request: &Value, place: &str) {
        self.browser.open(&self.server.url(&format!("/t/{}?{place}", self.server.trace(request))));
        self.browser.wait_for(".step-panel");
    }

    fn tab(&self, name: &str) {
        self.browser.click_text("[role=tab]", name);
        self.browser.settle();
    }

    fn press_button(&self, text: &str) {
        self.browser.click_text(".step-panel button", text);
        self.browser.settle();
    }
}

fn request(case: &str) -> Value {
    let (source, passes) = crate::case(case);
    json!({"source": source, "passes": passes, "track": ["trip-counts", "blocks"]})
}
