//! Saves the whole graph as one SVG file that needs nothing else.

use api::step_view::Cfg;
use web_sys::Element;

use super::camera::{Camera, TOP};
use super::svg;
use crate::browser;

const SHEET: &str = include_str!("../../../../static/41-graph-step.css");
const MARGIN: f64 = 16.0;
/// Room for a pane's title, and for the arrows of an overlay, which bulge to the right.
const LEAST_WIDTH: i32 = 340;
const ARROW_ROOM: i32 = 60;

pub fn save(cfg: &Cfg, name: &str) -> Option<()> {
    let widest = cfg.panes.iter().map(|pane| pane.width + ARROW_ROOM).max()?.max(LEAST_WIDTH);
    let tallest = cfg.panes.iter().map(|pane| pane.height).max()?;
    let width = f64::from(widest) + MARGIN;
    let camera = Camera {
        size: [width * cfg.panes.len() as f64, f64::from(tallest) + TOP + MARGIN],
        scale: 1.0,
        origins: (0..cfg.panes.len()).map(|index| [index as f64 * width + MARGIN, TOP]).collect(),
        ..Camera::default()
    };
    browser::download(name, &svg::draw(cfg, &camera, &format!("<style>{}</style>", plain_sheet()?)))
}

/// The graph's style sheet with the present theme's values in place of its variables, which few SVG viewers know.
fn plain_sheet() -> Option<String> {
    let probe: Element = browser::document().create_element("span").ok()?;
    browser::document().body()?.append_child(&probe).ok()?;
    let value = |name: &str| {
        probe.set_attribute("style", &format!("color:var({name})")).ok()?;
        let property = if matches!(name, "--mono" | "--sans") { name } else { "color" };
        browser::window().get_computed_style(&probe).ok()??.get_property_value(property).ok()
    };
    let mut parts = SHEET.split("var(");
    let mut sheet = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once(')')) {
        sheet.extend([&value(name).unwrap_or_default(), rest]);
    }
    probe.remove();
    Some(sheet)
}
