//! Icons, as strokes on a 16 by 16 grid, so that none depends on a font.
//!
//! The paths that the trail's marks show have only relative commands, so that a move in front puts one anywhere.

use std::fmt::{self, Display};

use model::Fate;
use yew::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Check,
    Close,
    Copy,
    Down,
    Download,
    Edit,
    External,
    Flask,
    Info,
    Keyboard,
    Left,
    Link,
    Loop,
    Maximise,
    PaneLeft,
    PaneRight,
    Pin,
    Restore,
    Play,
    Right,
    Search,
    Theme,
    Up,
    Warning,
}

/// As [`fate_icon`], for markup that is written as text.
pub struct FateIcon(pub Fate);

pub fn icon(icon: Icon) -> Html {
    strokes(icon_path(icon))
}

pub fn icon_path(icon: Icon) -> &'static str {
    match icon {
        Icon::Check => "m3 8.5l3.5 3.5 6.5-7.5",
        Icon::Close => "M4 4l8 8M12 4l-8 8",
        Icon::Copy => "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
        Icon::Down => "M4 6l4 4 4-4",
        Icon::Download => "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
        Icon::Edit => "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8z",
        Icon::External => "M9 3h4v4M13 3L7.5 8.5M11.5 9.5V13H3V4.5h3.5",
        Icon::Flask => "m5.5 2h5m-4 0v4.5l-3.5 7h10l-3.5-7v-4.5m-4.7 8h6.4",
        Icon::Info => "m8 1.8a6.2 6.2 0 1 0 .01 0zm0 5.7v3.5m0-6v.1",
        Icon::Keyboard => "M1.5 4h13v8h-13zM4 6.7h.1M6.6 6.7h.1M9.3 6.7h.1M12 6.7h.1M5.5 9.5h5",
        Icon::Left => "M10 4L6 8l4 4",
        Icon::Link => "M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 0 1-4-4l1-1",
        Icon::Loop => "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3H9",
        Icon::Maximise => "M9.5 2.5h4v4M13.5 2.5L9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
        Icon::PaneLeft => "M2 3h12v10H2zM6 3v10",
        Icon::PaneRight => "M2 3h12v10H2zM10 3v10",
        Icon::Restore => "M13.5 6.5h-4v-4M13.5 2.5l-4 4M2.5 9.5h4v4M2.5 13.5l4-4",
        Icon::Pin => "M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14",
        Icon::Play => "M5 3l8 5-8 5z",
        Icon::Right => "M6 4l4 4-4 4",
        Icon::Search => "M7 2.5a4.5 4.5 0 1 0 .01 0zM10.5 10.5L14 14",
        Icon::Theme => "M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z",
        Icon::Up => "M4 10l4-4 4 4",
        Icon::Warning => "m8 2l6.5 11.5h-13zm0 4.5v3m0 2v.1",
    }
}

pub fn fate_icon(fate: Fate) -> Html {
    strokes(fate_path(fate))
}

/// A fate's glyph, for drawing inside other SVG: stroked, not filled.
pub fn fate_path(fate: Fate) -> &'static str {
    match fate {
        Fate::Added => "m8 3.5v9m-4.5-4.5h9",
        Fate::Moved => "m3 8h10m-4-4l4 4-4 4",
        Fate::Cloned => "m2.5 8h4.5l4-4h2.5m-6.5 4l4 4h2.5",
        Fate::Merged => "m13.5 8h-4.5l-4-4h-2.5m6.5 4l-4 4h-2.5",
        Fate::Rewritten => "m2.5 9.5c2.5-7 8.5 4 11-3",
        Fate::Consumed => "m3 8.5l3.5 3.5 6.5-7.5",
        Fate::Converted => "m8 3l5 5-5 5-5-5z",
        Fate::Deleted => "m3.5 8h9",
        Fate::Dropped => "m4 4l8 8m0-8l-8 8",
    }
}

fn strokes(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

impl Display for FateIcon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>"#, fate_path(self.0))
    }
}
