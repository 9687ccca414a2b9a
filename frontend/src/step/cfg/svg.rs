//! Writes the graph as SVG text, for the page and for export alike.
//!
//! Text is much quicker than virtual nodes for something that is redrawn at every move of the mouse.
//! Whatever comes from a trace goes through [`Escaped`].

use std::fmt::{self, Write};

use api::step_view::{Arrow, Cfg, ICON_WIDTH, Mark, Pane, Rect, Shape, ShapeKind, TEXT_INSET, TITLE_HEIGHT, Wire};
use model::Fate;

use super::camera::{Camera, TOP};
use crate::step::lines::{mark_words, pick};
use crate::ui::{Escaped, fate_path};

/// Below this scale nothing can be read, and the graph is drawn as a map of plain boxes.
pub const MAP_SCALE: f64 = 0.3;
const CORNER: i32 = 5;

/// Only what the camera sees is written.
pub fn draw(cfg: &Cfg, camera: &Camera, style: &str) -> String {
    let mut out = String::new();
    write_graph(&mut out, cfg, camera, style).ok();
    out
}

fn write_graph(out: &mut String, cfg: &Cfg, camera: &Camera, style: &str) -> fmt::Result {
    let [width, height] = camera.size.map(|length| length as i32);
    write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="{width}" height="{height}">{style}"#)?;
    write!(out, r#"<rect class="paper" width="{width}" height="{height}"/>"#)?;
    let top = TOP as i32;
    for (index, pane) in cfg.panes.iter().enumerate() {
        let (left, pane_width) = (camera.span(index).0 as i32, camera.span(index).1 as i32);
        let [x, y] = camera.origins[index].map(|length| length.round() as i32);
        let (x, y, scale) = (x - left, y - top, (camera.scale * 1e4) as i32);
        write!(
            out,
            r#"<svg class="pane" x="{left}" y="{top}" width="{pane_width}" height="{}">"#,
            (height - top).max(0)
        )?;
        write!(out, r#"<g transform="translate({x} {y}) scale({scale}e-4)">"#)?;
        write_pane(out, pane, camera, index)?;
        out.push_str("</g></svg>");
        write!(out, r#"<text class="pane-title" x="{}" y="15">{}</text>"#, left + 10, Escaped(&pane.title))?;
        if let Some(reason) = &pane.absent {
            write!(
                out,
                r#"<text class="absent" x="{}" y="{}">{}</text>"#,
                left + pane_width / 2,
                height / 2,
                Escaped(reason)
            )?;
        }
        if index > 0 {
            write!(out, r#"<path class="divider" d="M{left} 0V{height}"/>"#)?;
        }
    }
    cfg.arrows.iter().try_for_each(|arrow| write_arrow(out, arrow, camera))?;
    out.write_str("</svg>")
}

fn write_pane(out: &mut String, pane: &Pane, camera: &Camera, index: usize) -> fmt::Result {
    let shapes = pane.shapes.iter().filter(|shape| camera.shows(index, shape.rect));
    let (loops, boxes): (Vec<&Shape>, Vec<&Shape>) = shapes.partition(|shape| shape.kind == ShapeKind::Loop);
    let is_seen = |wire: &&Wire| {
        let legs = wire.points().zip(wire.points().skip(1));
        legs.map(|(a, b)| [a[0].min(b[0]), a[1].min(b[1]), (a[0] - b[0]).abs(), (a[1] - b[1]).abs()])
            .any(|leg| camera.shows(index, leg))
    };
    let wires: Vec<&Wire> = pane.wires.iter().filter(is_seen).collect();
    if camera.scale < MAP_SCALE {
        return write_map(out, &loops, &boxes, &wires, camera.scale);
    }
    loops.iter().try_for_each(|shape| write_shape(out, shape))?;
    // Wires share trunks, on which those that say more must lie on top.
    for layer in 0..3 {
        let layer_of = |wire: &Wire| if wire.lit { 2 } else { u8::from(wire.mark != Mark::Same) };
        wires.iter().filter(|wire| layer_of(wire) == layer).try_for_each(|wire| write_wire(out, wire))?;
    }
    boxes.iter().try_for_each(|shape| write_shape(out, shape))
}

/// A few paths for the whole function, and a pin on the selection and on each drop.
fn write_map(out: &mut String, loops: &[&Shape], boxes: &[&Shape], wires: &[&Wire], scale: f64) -> fmt::Result {
    let outlines = |out: &mut String, class: &str, shapes: &mut dyn Iterator<Item = &&Shape>| {
        write!(out, r#"<path class="map {class}" d=""#)?;
        for [x, y, width, height] in shapes.map(|shape| shape.rect) {
            write!(out, "M{x} {y}h{width}v{height}h-{width}z")?;
        }
        out.write_str(r#""/>"#)
    };
    outlines(out, "map-loops", &mut loops.iter())?;
    out.push_str(r#"<path class="map map-wires" d=""#);
    for wire in wires {
        for (index, value) in wire.path.iter().enumerate() {
            write!(out, "{}{value}", if index < 2 { ['M', ' '][index] } else { ['V', 'H'][index % 2] })?;
        }
    }
    out.push_str(r#""/>"#);
    for mark in [Mark::Same, Mark::Changed, Mark::Added, Mark::Cloned, Mark::Removed] {
        outlines(out, mark_words(mark).0, &mut boxes.iter().filter(|shape| shape.is_box() && shape.mark == mark))?;
    }
    let radius = (7.0 / scale) as i32;
    for shape in loops.iter().chain(boxes).filter(|shape| shape.lit || shape.fate == Some(Fate::Dropped)).take(100) {
        let ([x, y, ..], class) = (shape.rect, if shape.lit { "lit" } else { "fate-dropped" });
        write!(out, r#"<circle class="map pin {class}" cx="{x}" cy="{y}" r="{radius}"/>"#)?;
    }
    Ok(())
}

fn write_shape(out: &mut String, shape: &Shape) -> fmt::Result {
    let [x, y, width, height] = shape.rect;
    let (kind, radius, line_height) = match shape.kind {
        ShapeKind::Loop => ("loop", 9, 20),
        ShapeKind::Collapsed => ("loop collapsed", 9, height),
        ShapeKind::Folded => ("folded", 11, TITLE_HEIGHT),
        ShapeKind::Block => ("block", 4, TITLE_HEIGHT),
        ShapeKind::Row => ("instruction", 0, height.min(18)),
        ShapeKind::Badge => ("badge", 8, height),
        ShapeKind::Inert => ("badge inert", 8, height),
    };
    write!(out, r#"<g class="{kind} {}{}"#, mark_words(shape.mark).0, if shape.lit { " lit" } else { "" })?;
    if let Some(fate) = shape.fate {
        write!(out, " fate-{fate}")?;
    }
    if let Some(target) = shape.target {
        write!(out, r#"" data-pick="{}"#, pick(target))?;
    }
    for (index, id) in shape.unfolds.iter().enumerate() {
        write!(out, "{}{id}", if index == 0 { r#"" data-unfold=""# } else { " " })?;
    }
    out.push_str(r#"">"#);
    if shape.visited {
        write!(out, r#"<path class="visited" d="M{x} {y}h{width}v{height}h-{width}z"/>"#)?;
    }
    if !shape.title.is_empty() {
        write!(out, "<title>{}</title>", Escaped(shape.title.trim()))?;
    }
    let inset = i32::from(shape.kind == ShapeKind::Row);
    write!(out, r#"<rect x="{}" y="{y}" width="{}" height="{height}" rx="{radius}"/>"#, x + inset, width - 2 * inset)?;

    let is_badge = matches!(shape.kind, ShapeKind::Badge | ShapeKind::Inert);
    let (mut left, middle) = (x + shape.indent + if is_badge { 5 } else { TEXT_INSET }, y + line_height / 2);
    if let (ShapeKind::Loop | ShapeKind::Collapsed, Some(api::place::Selection::Loop(id))) = (shape.kind, shape.target)
    {
        let (verb, chevron) =
            if shape.kind == ShapeKind::Loop { ("Collapse", "M4 6l4 4 4-4") } else { ("Expand", "M6 4l4 4-4 4") };
        write!(out, r#"<g class="toggle" data-collapse="{id}"><title>{verb} this loop</title>"#)?;
        write!(out, r#"<rect x="{}" y="{}" width="17" height="16" rx="4"/>"#, left - 4, middle - 8)?;
        write_glyph(out, chevron, left, middle)?;
        out.push_str("</g>");
        left += ICON_WIDTH + 2;
    }
    if shape.kind == ShapeKind::Folded {
        write_glyph(out, "M5 6l3-3 3 3M5 10l3 3 3-3", left, middle)?;
        left += ICON_WIDTH;
    }
    let glyph = match shape.mark {
        _ if shape.kind == ShapeKind::Folded => None,
        _ if is_badge => shape.fate,
        Mark::Same => None,
        Mark::Added => Some(Fate::Added),
        Mark::Removed => Some(Fate::Deleted),
        Mark::Changed => Some(Fate::Rewritten),
        Mark::Cloned => Some(Fate::Cloned),
        Mark::Moved => Some(Fate::Moved),
    };
    // A row of code keeps a gutter for its mark, so that the code lines up.
    let has_gutter = shape.kind == ShapeKind::Row;
    if let Some(fate) = glyph.filter(|_| !has_gutter || shape.indent > 0) {
        write_glyph(out, fate_path(fate), if has_gutter { left - ICON_WIDTH } else { left }, middle)?;
        left += if has_gutter { 0 } else { ICON_WIDTH };
    }
    write!(out, r#"<text x="{left}" y="{}">{}"#, middle + 4, Escaped(&shape.text))?;
    if !shape.note.is_empty() {
        let gap = if shape.text.is_empty() { 0 } else { 6 };
        write!(out, r#"<tspan class="aside-text" dx="{gap}">{}</tspan>"#, Escaped(&shape.note))?;
    }
    out.write_str("</text></g>")
}

fn write_glyph(out: &mut String, path: &str, left: i32, middle: i32) -> fmt::Result {
    write!(out, r#"<path class="glyph" transform="translate({} {}) scale(.75)" d="{path}"/>"#, left - 1, middle - 6)
}

fn write_wire(out: &mut String, wire: &Wire) -> fmt::Result {
    let points: Vec<[i32; 2]> = wire.points().collect();
    let (Some([x, y]), Some([end_x, end_y])) = (points.first(), points.last()) else { return Ok(()) };
    let (back, lit) = (if wire.back { " back" } else { "" }, if wire.lit { " lit" } else { "" });
    write!(out, r#"<g class="wire {}{back}{lit}"><path d="M{x} {y}"#, mark_words(wire.mark).0)?;
    for corner in points.windows(3) {
        let [x, y] = corner[1];
        let near = |[other_x, other_y]: [i32; 2]| {
            [x + ((other_x - x) / 2).clamp(-CORNER, CORNER), y + ((other_y - y) / 2).clamp(-CORNER, CORNER)]
        };
        let ([from_x, from_y], [to_x, to_y]) = (near(corner[0]), near(corner[2]));
        write!(out, "L{from_x} {from_y}Q{x} {y} {to_x} {to_y}")?;
    }
    write!(out, r#"L{end_x} {}"/><path class="head" d="M{end_x} {end_y}l-3.5-7h7z"/>"#, end_y - 5)?;
    if wire.mark == Mark::Added {
        write!(out, r#"<path class="plus" d="M{} {}h6m-3-3v6"/>"#, x - 10, y + 7)?;
    }
    if !wire.label.is_empty() {
        write!(out, r#"<text x="{}" y="{}">{}</text>"#, x + 4, y + 11, Escaped(&wire.label))?;
    }
    out.write_str("</g>")
}

/// Arrows can cross from pane to pane, so they are drawn in the screen's coordinates.
fn write_arrow(out: &mut String, arrow: &Arrow, camera: &Camera) -> fmt::Result {
    let last = camera.origins.len() - 1;
    if !camera.shows(0, arrow.from) || !camera.shows(last, arrow.to) {
        return Ok(());
    }
    let right_side = |index, [x, y, width, height]: Rect| {
        camera.locate(index, [x + width, y + height.min(18) / 2, 0, 0]).map(|length| length as i32)
    };
    let [x, y] = right_side(0, arrow.from);
    let x = x.min(camera.span(0).1 as i32);
    let [end_x, end_y] = right_side(last, arrow.to);
    let lit = if arrow.lit { " lit" } else { "" };
    write!(out, r#"<g class="arrow fate-{}{lit}"><circle cx="{x}" cy="{y}" r="2.5"/>"#, arrow.fate)?;
    if last == 0 {
        let bulge = x.max(end_x) + 30 + ((end_y - y).abs() / 6).min(50);
        write!(out, r#"<path d="M{x} {y}C{bulge} {y} {bulge} {end_y} {} {end_y}"/>"#, end_x + 7)?;
        return write!(out, r#"<path class="head" d="M{end_x} {end_y}l8-4v8z"/></g>"#);
    }
    let end_x = camera.locate(last, arrow.to)[0].max(camera.span(last).0) as i32;
    let bend = x.midpoint(end_x);
    write!(out, r#"<path d="M{x} {y}C{bend} {y} {bend} {end_y} {} {end_y}"/>"#, end_x - 7)?;
    write!(out, r#"<path class="head" d="M{end_x} {end_y}l-8-4v8z"/></g>"#)
}
