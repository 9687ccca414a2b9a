//! Takes screenshots of a running server, such as those in the docs. The arguments are steps, done in order:
//!
//! ```text
//! cargo run -p passtrail-testkit --example screenshot -- http://127.0.0.1:8080 a.png dark 1600x900 keys=jj b.png
//! ```

use passtrail_testkit::browser::{Browser, Theme};

const STEPS: &str = "URL, FILE.png, light, dark, WIDTHxHEIGHT, keys=KEYS, wait=CSS, click=CSS, click=CSS|TEXT, \
                     fill=CSS|TEXT, paste=CSS|FILE, eval=SCRIPT";

fn main() {
    let browser = Browser::start();
    for step in std::env::args().skip(1) {
        let (verb, rest) = step.split_once('=').unwrap_or((&step, ""));
        let (css, text) = rest.split_once('|').unwrap_or((rest, ""));
        match verb {
            "light" => browser.set_theme(Theme::Light),
            "dark" => browser.set_theme(Theme::Dark),
            "keys" => browser.press(rest),
            "wait" => browser.wait_for(rest),
            "click" => browser.click_text(css, text),
            "fill" => browser.fill(css, text),
            "paste" => browser.fill(css, &std::fs::read_to_string(text).expect("the file can be read")),
            "eval" => println!("{}", browser.eval(rest)),
            _ if step.starts_with("http://") => browser.open(&step),
            _ if step.ends_with(".png") => browser.screenshot(&step),
            _ => {
                let (width, height) = size(&step).unwrap_or_else(|| panic!("`{step}` is none of: {STEPS}"));
                browser.resize(width, height);
            }
        }
        if browser.url().starts_with("http") {
            browser.settle();
        }
    }
}

fn size(text: &str) -> Option<(u32, u32)> {
    let (width, height) = text.split_once('x')?;
    width.parse().ok().zip(height.parse().ok())
}
