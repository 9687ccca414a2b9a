//! How a class stands on one lab: a stacked bar for each task, as SVG.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Stand-ins, in the order of `TaskStatus::ALL`. The style sheet gives each its colour in the theme.
const FILLS: [RGBColor; 4] = [RGBColor(0, 0, 1), RGBColor(0, 0, 2), RGBColor(0, 0, 3), RGBColor(0, 0, 4)];
const WIDTH: u32 = 480;
const ROW: u32 = 30;
const AXIS: u32 = 26;

/// `bars` holds, for each task, how many students have each status.
pub fn svg(bars: &[[u32; 4]]) -> Result<String, Box<dyn std::error::Error>> {
    let students = bars.iter().map(|bar| bar.iter().sum::<u32>()).max().unwrap_or(0).max(1);
    let rows = bars.len() as u32;
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, rows * ROW + AXIS)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_right(14)
            .x_label_area_size(AXIS)
            .y_label_area_size(58)
            .build_cartesian_2d(0.0..f64::from(students), f64::from(rows)..0.0)?;
        let whole = |x: &f64| if x.fract() == 0.0 { format!("{x:.0}") } else { String::new() };
        let font = ("sans-serif", 15).into_font();
        let labels = students.min(6) as usize + 1;
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .disable_y_axis()
            .x_labels(labels)
            .x_label_formatter(&whole)
            .label_style(font.clone())
            .draw()?;
        let anchored = |horizontal| TextStyle::from(font.clone()).pos(Pos::new(horizontal, VPos::Center));
        for (row, bar) in (0u32..).zip(bars) {
            let (top, mut left) = (f64::from(row), 0.0);
            let (x, y) = chart.backend_coord(&(0.0, top + 0.5));
            area.draw_text(&format!("Task {}", row + 1), &anchored(HPos::Right), (x - 8, y))?;
            for (&count, fill) in bar.iter().zip(FILLS).filter(|(count, _)| **count > 0) {
                let right = left + f64::from(count);
                chart
                    .plotting_area()
                    .draw(&Rectangle::new([(left, top + 0.12), (right, top + 0.88)], fill.filled()))?;
                // A number that would not fit its part of the bar is in the table.
                if count * 36 >= students {
                    let middle = ((left + right) / 2.0, top + 0.5);
                    chart.plotting_area().draw(&Text::new(count.to_string(), middle, anchored(HPos::Center)))?;
                }
                left = right;
            }
        }
        area.present()?;
    }
    Ok(svg)
}
